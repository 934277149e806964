"""Copy the variable to a second one first, and work out the new value from the copy."""

from adflint.expressions.syntax import Literal
from adflint.expressions.values import term_of
from adflint.fixes._drafts import Draft, dependency, expression
from adflint.fixes._outcomes import admission
from adflint.fixes._repairs import NoFix, Repair
from adflint.fixes._rewriting import replace
from adflint.model.activities import Activity
from adflint.model.findings import Fault
from adflint.model.properties import as_list
from adflint.model.statuses import SUCCEEDED
from adflint.rules._context import Context


def copy_first(draft: Draft, fault: Fault, context: Context) -> Repair:
    setter = fault.activity
    assert setter is not None
    declared = setter.pipeline.variables.get(setter.variable.lower())
    if declared is None:
        raise NoFix(f'the variable "{setter.variable}" is not declared')
    if any(loop.is_parallel for loop in setter.containers):
        raise NoFix("the iterations of a parallel loop would overwrite each other's copy")
    summary = f'Added a Set Variable that copies "{declared.name}", and made "{setter.name}" read the copy'
    # Each read is a fault, and the first repairs them all.
    if draft.get((*setter.pointer, "dependsOn")) is setter.raw.get("dependsOn"):
        _read_a_copy(draft, setter, declared.name, declared.declared)
    return Repair(summary, True, admission(setter, "self-reference"))


def _read_a_copy(draft: Draft, setter: Activity, name: str, type_: str) -> None:
    """The copy comes first and cannot fail, so the arrows out of the setter keep their meaning."""
    variables = draft.at("variables")
    copy, number = f"{name}_previous", 1
    while copy.lower() in map(str.lower, variables):
        number += 1
        copy = f"{name}_previous{number}"
    variables[copy] = {"type": type_}
    for site in setter.sites:
        for read in site.expression.references:
            named = read.call.args[0] if (read.kind, read.name.lower()) == ("variable", name.lower()) else None
            if isinstance(named, Literal):
                replace(draft, (*setter.pointer, *site.pointer), named.start, named.end, term_of(copy))
    settings = {"variableName": copy, "value": expression(f"@variables({term_of(name)})")}
    policy = setter.raw.get("policy") or {"secureOutput": False, "secureInput": False}
    arrows = as_list(setter.raw.get("dependsOn"))
    added = draft.add(setter.scope, f"Remember {name}", "SetVariable", arrows, settings, policy=policy)
    draft.depend(setter, [dependency(added, SUCCEEDED)])


REPAIRS = (copy_first,)
