"""Write the timeout that the configuration gives."""

from adflint.fixes._drafts import Draft
from adflint.fixes._outcomes import runs
from adflint.fixes._repairs import NoFix, Repair
from adflint.model.activities import UNTIL
from adflint.model.findings import Fault
from adflint.model.properties import as_integer, as_seconds
from adflint.model.wording import duration
from adflint.rules._context import Context
from adflint.simulator.trace import Trace


def set_timeout(draft: Draft, fault: Fault, context: Context) -> Repair:
    waiter, timeout = fault.activity, context.options.wait_timeout
    assert waiter is not None
    if not waiter.settings:
        raise NoFix(f'"{waiter.name}" does not say what it waits for')
    seconds = as_seconds(timeout) or 0
    pauses = [waiter.setting("sleep"), *(one.setting("waitTimeInSeconds") for one in waiter.inner() if one.enabled)]
    if any((as_integer(pause) or 0) >= seconds for pause in pauses):
        raise NoFix(f"the configured timeout of {duration(seconds)} would end it during its first pause")
    if seconds >= (as_seconds(waiter.setting("timeout")) or context.options.wait_ceiling):
        raise NoFix(f"the configured timeout of {duration(seconds)} is no shorter")
    after = "activities" if waiter.kind == UNTIL else "dataset"
    draft.insert((*waiter.pointer, "typeProperties"), "timeout", timeout, after)

    def outcome(trace: Trace) -> str:
        waited = max((step.end - step.start for step in runs(trace, waiter)), default=0)
        return f'"{waiter.name}" holds the run for {duration(waited)}'

    return Repair(f'Set the timeout of "{waiter.name}" to {duration(seconds)}', True, outcome)


REPAIRS = (set_timeout,)
