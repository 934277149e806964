"""Call a function by the name that it has in pipelines."""

from adflint.expressions.parser import parse
from adflint.fixes._drafts import Draft
from adflint.fixes._outcomes import result_of_call
from adflint.fixes._repairs import NoFix, Repair
from adflint.fixes._rewriting import stretch_of, text_at, use_replacement, where
from adflint.model.findings import Fault
from adflint.rules._context import Context

# The others have a near match: div() drops the remainder, bool() takes fewer words, and utcNow() is not local time.
_EXACT = frozenset(
    {"tostring", "tointeger", "toint", "tofloat", "iif", "iifnull", "ifnull", "upper", "lower", "left", "size", "len"}
    | {"newguid", "newid", "variable", "minus", "subtract", "multiply", "currentutc", "getutcdate"}
)


def rename(draft: Draft, fault: Fault, context: Context) -> Repair:
    _, text = text_at(draft.resource, fault)
    start, _ = stretch_of(fault)
    call = next(one for one in parse(text).calls if one.start == start)
    if call.args and fault.details.get("replacement") in ("utcNow", "guid"):
        raise NoFix(f"the argument of {call.spelling}() may not be a format")
    old, new = use_replacement(draft, fault, f"no function does the same as {call.spelling}() with the same arguments")
    summary = f"Renamed {old}() to {new}() in {where(draft, fault)}"
    if call.function not in _EXACT:
        return Repair(f"{summary}, which is its nearest match", True, result_of_call(fault))
    return Repair(summary, False, result_of_call(fault))


REPAIRS = (rename,)
