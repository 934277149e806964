"""An argument is passed that the child pipeline, the dataset, the data flow or the linked service does not declare."""

from collections.abc import Iterator
from functools import partial

from adflint.model.libraries import Library
from adflint.model.wording import did_you_mean, nearest
from adflint.rules._arguments import CALLERS, Passing, finished_passings, harm_of
from adflint.rules.api import (
    ERROR,
    NOTE,
    STATIC,
    WARNING,
    Group,
    Resource,
    ResourceKind,
    RuleContext,
    Violation,
    quoted,
    rule,
)


@rule(
    Group.OUTPUTS,
    ERROR,
    "An argument is passed for a parameter that does not exist",
    kinds=(*CALLERS, ResourceKind.VARIABLE_LIBRARY),
)
def check(caller: Resource, context: RuleContext) -> Iterator[Violation]:
    if isinstance(caller, Library):
        yield from _stray_overrides(caller)
        return
    for passing in finished_passings(caller, context.factory):
        callee, undeclared = passing.callee, passing.undeclared()
        if not undeclared:
            continue
        empty = {declaration.name: declaration for declaration in passing.omitted()}
        # It looks like a rename, unless more is left out than one explains: those parameters are optional.
        left_out = list(empty) if len(empty) <= len(undeclared) else []
        stale: dict[str, list[str]] = {}
        for name in undeclared:
            meant = nearest(name, empty)
            omission = harm_of(passing, empty[meant], context.prover) if meant else None
            # Otherwise missing-argument tells the whole story.
            if omission is None:
                stale[name] = [meant] if meant else left_out
        passed = {argument.lower() for argument in passing.arguments}
        free = [declaration.name for key, declaration in passing.parameters.items() if key not in passed]
        # Calls with the same stale arguments are one finding too.
        group = "/".join([callee.kind, callee.name, *stale]).lower()
        remedy = "Remove the argument, or add the parameter"
        remedy = remedy if len(stale) == 1 else "Remove the arguments, or add the parameters"
        hint = next(filter(None, (did_you_mean(name, free) for name in stale)), "")
        for name, renamed in stale.items():
            yield Violation(
                level=WARNING if renamed else NOTE,
                message=_message(passing, {name: renamed}),
                remedy=f'{remedy} to "{callee.name}".{hint}',
                evidence=STATIC,
                activity=passing.activity,
                place=passing.place(*passing.holder, name)._replace(key=True),
                label="not declared",
                key=f"{passing.key}/{name.lower()}",
                group=group,
                together=partial(_together, passing, stale),
                details=name,
            )


def _stray_overrides(library: Library) -> Iterator[Violation]:
    for value_set, entry in library.properties["valueSets"].items():
        for name in (name for name in entry["variables"] if not library.values(name)):
            yield Violation(
                level=ERROR,
                message=(
                    f'The value set "{value_set}" sets "{name}", which the library '
                    f'"{library.name}" does not have, so no pipeline gets that value'
                ),
                remedy=(
                    "Remove it from the value set, or add the "
                    f"variable.{did_you_mean(name, library.properties['variables'])}"
                ),
                evidence=STATIC,
                place=library.place("valueSets", value_set, "variables", name),
                label="no such variable",
                key=f"{value_set}/{name}".lower(),
            )


def _message(passing: Passing, stale: dict[str, list[str]]) -> str:
    """`stale` has, for each argument, the parameters that it may have been renamed to."""
    message = f"{passing.who} passes {quoted(list(stale), most=8)} to {passing.whom}, which has no such parameter"
    renamed = list(dict.fromkeys(name for names in stale.values() for name in names))
    return message + "s" * (len(stale) > 1) + (f", and gives no value for {quoted(renamed)}" if renamed else "")


def _together(passing: Passing, stale: dict[str, list[str]], violations: list[Violation]) -> str:
    """Names only what no baseline or suppression has hidden."""
    shown = {violation.detail(str).lower() for violation in violations}
    message = _message(passing, {name: renamed for name, renamed in stale.items() if name.lower() in shown})
    others = dict.fromkeys(
        one.activity.name for one in violations if one.activity and one.activity is not passing.activity
    )
    return f"{message}. The same goes for {quoted(list(others), most=3)}" if others else message
