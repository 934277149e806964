"""Spell the time zone as Windows does, where only dots and spaces differ."""

from adflint.analysis.survey import Topic
from adflint.fixes._drafts import Draft
from adflint.fixes._outcomes import result_of_call
from adflint.fixes._repairs import Repair
from adflint.fixes._rewriting import replace_hidden, use_replacement, where
from adflint.model.findings import Fault
from adflint.rules._context import Context


def respell(draft: Draft, fault: Fault, context: Context) -> Repair:
    old, new = use_replacement(draft, fault, "more than one time zone may be meant")
    draft.later(lambda: replace_hidden(draft, fault, Topic.ZONE, old, new))
    return Repair(f"Changed the time zone '{old}' to '{new}' in {where(draft, fault)}", True, result_of_call(fault))


REPAIRS = (respell,)
