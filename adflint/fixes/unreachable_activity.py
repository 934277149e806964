"""Move a step that waits for the success of a Fail activity in front of it."""

from adflint.fixes._drafts import Draft
from adflint.fixes._outcomes import running
from adflint.fixes._reordering import put_before_fail
from adflint.fixes._repairs import NoFix, Repair
from adflint.model.findings import Fault
from adflint.model.statuses import SUCCEEDED
from adflint.rules._context import Context


def move_before_fail(draft: Draft, fault: Fault, context: Context) -> Repair:
    activity = fault.activity
    assert activity is not None
    fail = next((one for _, one, conditions, _ in activity.edges if one and conditions == SUCCEEDED), None)
    if fail is None or fail.kind != "fail":
        raise NoFix("it is not clear which arrow is wrong")
    return Repair(put_before_fail(draft, fail), True, running(activity), f'"{activity.name}" runs')


REPAIRS = (move_before_fail,)
