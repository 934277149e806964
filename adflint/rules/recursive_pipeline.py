"""Pipelines that call each other, or themselves, with no way out."""

from collections.abc import Iterator

from adflint.analysis.recursion import endless_cycle
from adflint.model.activities import Activity
from adflint.model.findings import ERROR, Fault
from adflint.model.pipelines import Pipeline
from adflint.model.wording import quoted
from adflint.proofs.goals import Goal, Harm, Remark
from adflint.rules._catalogue import CONTROL_FLOW, rule
from adflint.rules._context import Context
from adflint.simulator.trace import Step, Trace


@rule(CONTROL_FLOW, ERROR, "Pipelines call each other in a circle, with no way out")
def check(pipeline: Pipeline, context: Context) -> Iterator[Fault]:
    cycle = endless_cycle(pipeline, context.factory)
    if cycle and (evidence := context.prove(Goal(pipeline, _comes_round(cycle[0]), cycle[:1], follow=cycle))):
        call, others = cycle[0], [one.pipeline.name for one in cycle[1:]]
        route = f" through {quoted(others)}" if others else ""
        yield Fault(
            ERROR,
            f'"{pipeline.name}" calls itself{route} without end: no condition stands before "{call.name}"',
            f'Remove "{call.name}", or pick the pipeline that was meant. To repeat work, use an Until.',
            evidence,
            call,
            label="this call comes back here",
            related=tuple(cycle[1:]),
        )


def _comes_round(call: Activity) -> Harm:
    def harm(trace: Trace) -> list[Step | Remark] | None:
        steps = trace.runs_of(call)
        again = next((step for step in steps if step.run.caller), None)
        if not (trace.stopped and again):
            return None
        return [Remark(steps[0], "it starts its child"), Remark(again, "the same call again, inside its own child")]

    return harm
