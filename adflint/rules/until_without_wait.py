"""A poll with no pause between its passes."""

import re
from collections.abc import Iterator

from adflint.analysis.flow import behind_condition, counts
from adflint.analysis.polling import only_checks, pauses
from adflint.analysis.roles import has_word, words
from adflint.model.activities import INTERNAL, UNTIL, Activity
from adflint.model.findings import NOTE, Fault, Label
from adflint.model.pipelines import Pipeline
from adflint.model.properties import as_text, strings_in
from adflint.proofs.goals import Goal, Harm, Remark
from adflint.rules._catalogue import CONTROL_FLOW, rule
from adflint.rules._context import Context
from adflint.simulator.trace import Step, Trace

_MORE_THAN_A_QUERY = r"(?i)\b(?:insert|update|delete|merge|exec|execute|waitfor)\b"
_ASKING_WORDS = ("check*", "poll*", "status", "state")


@rule(CONTROL_FLOW, NOTE, "An Until polls with no Wait between its passes")
def check(pipeline: Pipeline, context: Context) -> Iterator[Fault]:
    for loop in pipeline.of_kind(UNTIL):
        if pauses(loop, context.roles) or not only_checks(loop, context.roles):
            continue
        behind = behind_condition(loop)
        probes = [one for one in behind if one.kind not in INTERNAL]
        if not probes or not all(map(_only_asks, probes)) or any(counts(one, behind) for one in behind):
            continue
        probe = probes[0]
        goal = Goal(pipeline, _asks_again(probe), [probe], answers={loop: (False,)}, explore=True)
        if evidence := context.prove(goal):
            yield Fault(
                NOTE,
                f'"{loop.name}" runs "{probe.name}" again and again with no pause, and each time is billed',
                f'Add a Wait activity inside "{loop.name}", with an On completion arrow from "{probe.name}".',
                evidence,
                loop,
                label="has no Wait",
                related=(probe,),
                labels=(Label(probe.place(), "repeated at once"),),
                details={"probe": probe},
            )


def _only_asks(probe: Activity) -> bool:
    """Whether it leaves things as they are. A call that takes the next message or batch needs no pause."""
    if probe.kind == "getmetadata" or has_word(words(probe.name), _ASKING_WORDS):
        return not any("waitfor" in text.lower() for _, text in strings_in(probe.setting("source")))
    if probe.kind == "lookup":
        changes = any(re.search(_MORE_THAN_A_QUERY, text) for _, text in strings_in(probe.setting("source")))
        return not changes and not probe.setting("source", "sqlReaderStoredProcedureName")
    return as_text(probe.setting("method")).upper() == "GET"


def _asks_again(probe: Activity) -> Harm:
    def harm(trace: Trace) -> list[Step | Remark] | None:
        steps = trace.runs_of(probe)
        if len(steps) < 2 or not steps[0].succeeded:
            return None
        return [steps[0], Remark(steps[1], "it asks again, with no Wait since the last answer")]

    return harm
