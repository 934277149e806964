"""Add a Wait to each pass of a poll."""

from adflint.fixes._drafts import Draft, dependency
from adflint.fixes._outcomes import runs
from adflint.fixes._repairs import NoFix, Repair
from adflint.model.findings import Fault
from adflint.model.properties import as_seconds
from adflint.model.statuses import COMPLETED, SKIPPED
from adflint.model.wording import duration
from adflint.rules._context import Context
from adflint.simulator.trace import Trace

_PAUSE = 30


def add_wait(draft: Draft, fault: Fault, context: Context) -> Repair:
    loop, (probe,) = fault.activity, fault.related
    assert loop is not None
    if (as_seconds(loop.setting("timeout")) or 3 * _PAUSE) <= 2 * _PAUSE:
        raise NoFix(f'the timeout of "{loop.name}" leaves no time for a pause of {_PAUSE} seconds')
    body = loop.branches[0]
    # After a step that ends its path, On completion would hide a failure. A Wait beside it paces the loop as well.
    arrows = [edge for later in probe.successors for edge in later.edges if edge.source is probe]
    follows = probe.scope is body and arrows and not any(edge.conditions & SKIPPED for edge in arrows)
    dependencies = [dependency(probe.name, COMPLETED)] if follows else []
    name = draft.add(body, "Wait between checks", "Wait", dependencies, {"waitTimeInSeconds": _PAUSE})

    def outcome(trace: Trace) -> str:
        steps = [step for run in runs(trace, loop)[:1] for frame in run.frames[:1] for step in frame.steps if step]
        paused = sum(step.end - step.start for step in steps if step.ran and step.activity.kind == "wait")
        return f"each pass waits {duration(paused)}" if paused else f'"{probe.name}" is repeated at once'

    return Repair(f'Added "{name}" of {_PAUSE} seconds to "{loop.name}"', True, outcome)


REPAIRS = (add_wait,)
