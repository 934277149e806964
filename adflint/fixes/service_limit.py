"""Bring a batch count down to the limit. What else is too large has to be redesigned."""

from adflint.fixes._drafts import Draft
from adflint.fixes._outcomes import admission
from adflint.fixes._repairs import NoFix, Repair
from adflint.model.findings import Fault
from adflint.rules._context import Context
from adflint.simulator.admission import MAX_BATCH_COUNT

_BATCH_COUNT = ("typeProperties", "batchCount")


def lower_batch_count(draft: Draft, fault: Fault, context: Context) -> Repair:
    loop = fault.activity
    if loop is None or fault.key != "/".join(_BATCH_COUNT):
        raise NoFix("there is more than one way to make it smaller")
    draft.put((*loop.pointer, *_BATCH_COUNT), MAX_BATCH_COUNT)
    summary = f'Set the batch count of "{loop.name}" to {MAX_BATCH_COUNT}'
    return Repair(summary, True, admission(loop, "limit", _BATCH_COUNT))


REPAIRS = (lower_batch_count,)
