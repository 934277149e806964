"""A variable is turned into a number while it still holds the empty text that it starts with."""

from collections.abc import Iterator

from adflint.analysis.expression_failures import fails_at
from adflint.analysis.expression_proofs import prove_reaching
from adflint.analysis.reachability import runs_cleanly
from adflint.analysis.survey import Topic, Use, uses
from adflint.analysis.types import fails_on_purpose
from adflint.model.activities import Activity
from adflint.model.findings import WARNING, Fault
from adflint.model.pipelines import Pipeline
from adflint.proofs.goals import Goal, Remark
from adflint.rules._catalogue import EXPRESSIONS, rule
from adflint.rules._context import Context
from adflint.simulator.arguments import first_value
from adflint.simulator.narration import reason
from adflint.simulator.trace import Step, Trace


@rule(EXPRESSIONS, WARNING, "An expression fails because a variable has not been set yet")
def check(pipeline: Pipeline, context: Context) -> Iterator[Fault]:
    for use in uses(pipeline, Topic.TO_NUMBER):
        written, call, _ = use
        reader = written.activity
        for read in written.site.expression.references:
            variable = pipeline.variables.get(read.name.lower()) if read.kind == "variable" else None
            if not (reader and variable and call.start < read.call.start < call.end and first_value(variable) == ""):
                continue
            if _surely_set(reader, variable.name) or fails_on_purpose(reader):
                continue
            if evidence := prove_reaching(context.prover, written, call, _goal(reader, use, variable.name)):
                yield written.fault(
                    WARNING,
                    f'"{reader.name}" fails if "{variable.name}" is still empty: {call.spelling}() needs a number',
                    f'Give "{variable.name}" a default value such as 0 on the Variables tab, or set it first.',
                    evidence,
                    written.at(read.call),
                    variable.name.lower(),
                    "still empty",
                )


def _surely_set(reader: Activity, name: str) -> bool:
    """Whether a run without failures sets it on the way to the reader."""
    lists = {one.scope for one in (reader, *reader.containers)}
    before = [one for one in reader.pipeline.writers(name) if one.scope in lists and reader.follows(one)]
    return any(map(runs_cleanly, before)) and runs_cleanly(reader)


def _goal(reader: Activity, use: Use, name: str) -> Goal:
    fails = fails_at(reader, use.written.site, ("not-a-number",), [use.call.start])

    def harm(trace: Trace) -> list[Remark]:
        steps = [step for step in fails(trace) or () if isinstance(step, Step)]
        unset = [step for step in steps if name.lower() in step.reads and not step.reads[name.lower()].step]
        return [Remark(step, f'nothing has set "{name}"; {reason(step)}') for step in unset]

    return Goal(reader.pipeline, harm, reach=[reader], explore=True)
