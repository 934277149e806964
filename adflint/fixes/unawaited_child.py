"""Tick Wait on completion."""

from adflint.fixes._drafts import Draft
from adflint.fixes._outcomes import runs
from adflint.fixes._repairs import Repair
from adflint.model.findings import Fault
from adflint.model.statuses import COMPLETED
from adflint.rules._context import Context
from adflint.simulator.trace import Trace

_WAITS = "it waits for the child to finish"


def wait_on_completion(draft: Draft, fault: Fault, context: Context) -> Repair:
    call = fault.activity
    assert call is not None
    draft.insert((*call.pointer, "typeProperties"), "waitOnCompletion", True, after="pipeline")

    def outcome(trace: Trace) -> str:
        steps = runs(trace, call)
        if any(step.status == COMPLETED for step in steps[:1]):
            return f'"{call.name}" may not wait for its child'
        early = any(step.child and step.end < step.child.end for step in steps)
        return f'"{call.name}" ends while its child runs' if early else _WAITS

    summary = f'Ticked Wait on completion in "{call.name}"; it now takes as long as its child, and fails if that fails'
    return Repair(summary, True, outcome, _WAITS)


REPAIRS = (wait_on_completion,)
