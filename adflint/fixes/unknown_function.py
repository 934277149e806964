"""Call a function by the name that it has in pipelines."""

from functools import partial

from adflint.analysis.renames import NOT_QUITE_THE_SAME, new_name
from adflint.expressions.parser import parse
from adflint.fixes._drafts import Draft
from adflint.fixes._outcomes import result_of_call
from adflint.fixes._repairs import NoFix, Repair
from adflint.fixes._rewriting import hidden_by, replace, stretch_of, text_at
from adflint.model.findings import Fault
from adflint.model.wording import quoted
from adflint.rules._context import Context


def rename(draft: Draft, fault: Fault, context: Context, exactly: bool) -> Repair:
    pointer, text = text_at(draft.resource, fault)
    faulty = next(one for one in parse(text).calls if one.start == stretch_of(fault)[0])
    if not new_name(faulty) or (exactly and faulty.function in NOT_QUITE_THE_SAME):
        raise NoFix(f"no function does the same as {faulty.spelling}() with the same arguments")
    sites = [(pointer, parse(text), draft.resource.name)]
    if fault.activity:
        sites = [((*one.pointer, *at), written, one.name) for one in hidden_by(fault) for at, written in one.sites]
    done, owners = {}, []
    for at, expression, owner in sites:
        for call in expression.calls:
            if (name := new_name(call)) and not (exactly and call.function in NOT_QUITE_THE_SAME):
                replace(draft, at, call.start, call.start + len(call.spelling), name)
                near = " (its nearest match)" if call.function in NOT_QUITE_THE_SAME else ""
                done[call.function] = f"{call.spelling}() to {name}(){near}"
                owners.append(owner)
    summary = f"Renamed {' and '.join(done.values())} in {quoted(list(dict.fromkeys(owners)))}"
    return Repair(summary, not NOT_QUITE_THE_SAME.isdisjoint(done), result_of_call(fault))


REPAIRS = (partial(rename, exactly=True), partial(rename, exactly=False))
