"""Write the real line break or tab."""

from adflint.fixes._drafts import Draft
from adflint.fixes._outcomes import result_of_call
from adflint.fixes._repairs import Repair
from adflint.fixes._rewriting import use_replacement, where
from adflint.model.findings import Fault
from adflint.rules._context import Context


def decode(draft: Draft, fault: Fault, context: Context) -> Repair:
    old, new = use_replacement(draft, fault, "it is not clear which character was meant")
    return Repair(f"Wrote {new} in place of {old} in {where(draft, fault)}", True, result_of_call(fault))


REPAIRS = (decode,)
