"""Error text spliced between the quotes of JSON or SQL. Error messages quote names, so the alert itself fails."""

from collections.abc import Iterator

from adflint.analysis.splicing import prove_broken_by_error, splices
from adflint.model.findings import WARNING, Fault
from adflint.model.pipelines import Pipeline
from adflint.model.wording import quoted
from adflint.rules._catalogue import SECRETS, rule
from adflint.rules._context import Context


@rule(SECRETS, WARNING, "Error text is spliced into JSON or SQL, so a quote in it breaks the alert or the log")
def check(pipeline: Pipeline, context: Context) -> Iterator[Fault]:
    for splice in splices(pipeline):
        if proved := prove_broken_by_error(splice, context.prover):
            route, source, evidence = proved
            activity, language = splice.activity, splice.language
            where = "" if source.pipeline is pipeline else f' in "{source.pipeline.name}"'
            yield Fault(
                WARNING,
                f'"{activity.name}" fails when the error of "{source.name}"{where} has a quote in it: '
                f"the text is spliced into {language} unescaped",
                splice.remedy,
                evidence,
                activity,
                splice.place(route.last),
                "a quote in this text ends the string",
                related=tuple(one for one in (source, *route.via) if one.pipeline is pipeline),
                key=splice.key,
                group=language,
                together=_together,
                details={"language": language, "site": splice.site, "read": route.last},
            )


def _together(faults: list[Fault]) -> str:
    names = list(dict.fromkeys(fault.activity.name for fault in faults if fault.activity))
    language = faults[0].details["language"]
    verb = "fails" if len(names) == 1 else "fail"
    return f"{quoted(names)} {verb} when an error has a quote in it: the text is spliced into {language} unescaped"
