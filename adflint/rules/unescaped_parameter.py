"""A text parameter spliced between the quotes of JSON or SQL."""

from collections.abc import Iterator

from adflint.analysis.carrying import routes
from adflint.analysis.splicing import QUOTED, broken, prove_broken_by_error, splices
from adflint.model.findings import WARNING, Fault
from adflint.model.pipelines import Pipeline
from adflint.proofs.goals import Goal
from adflint.rules._catalogue import SECRETS, rule
from adflint.rules._context import Context
from adflint.simulator.scenario import Scenario


@rule(SECRETS, WARNING, "A parameter is spliced into SQL or JSON, so a quote in it breaks or alters it", default=False)
def check(pipeline: Pipeline, context: Context) -> Iterator[Fault]:
    for splice in splices(pipeline):
        activity, reported = splice.activity, set()
        by_error = prove_broken_by_error(splice, context.prover)
        for route in routes(activity, splice.site, context.factory, False):
            own = route.read.kind == "parameter" and not route.calls and not route.read.path
            parameter = pipeline.parameters.get(route.read.name.lower()) if own else None
            if not parameter or parameter.type != "string" or parameter.name in reported:
                continue
            if by_error and by_error[0].last is route.last:
                continue
            base = Scenario(parameters={parameter.name: f"The {QUOTED}"})
            goal = Goal(pipeline, broken(splice, route), [*route.via, activity], follow=route.follow, base=base)
            if evidence := context.prove(goal):
                reported.add(parameter.name)
                yield Fault(
                    WARNING,
                    f'A quote in the parameter "{parameter.name}" breaks or alters the {splice.language} of '
                    f'"{activity.name}": the text is spliced in unescaped',
                    splice.remedy,
                    evidence,
                    activity,
                    splice.place(route.last),
                    "a quote in this text ends the string",
                    key=f"{splice.key}/{parameter.name.lower()}",
                    details={"language": splice.language, "site": splice.site, "read": route.last},
                )
