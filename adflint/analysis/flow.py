"""Where values come from and go to, within one pipeline."""

from collections.abc import Iterable

from adflint.model.activities import INTERNAL, Activity


def reads_variable(activity: Activity, variable: str) -> bool:
    return any(read.name.lower() == variable.lower() for read in activity.references("variable"))


def suppliers(activity: Activity) -> list[Activity]:
    """The activities whose output or variable it reads."""
    pipeline, found = activity.pipeline, []
    for read in activity.references():
        if read.kind == "variable":
            found += pipeline.writers(read.name) if read.name else []
        elif read.kind == "activity" and (source := pipeline.find(read.name)):
            found.append(source)
    return list(dict.fromkeys(found))


def fed_by(seeds: Iterable[Activity], among: Iterable[Activity]) -> set[Activity]:
    """The seeds, and those of `among` that read what they give, directly or through others."""
    readers: dict[Activity, list[Activity]] = {}
    for activity in among:
        for supplier in suppliers(activity):
            readers.setdefault(supplier, []).append(activity)
    found = set(seeds)
    pending = list(found)
    while pending:
        new = [reader for reader in readers.get(pending.pop(), ()) if reader not in found]
        found.update(new)
        pending += new
    return found


def behind_condition(loop: Activity) -> list[Activity]:
    """The activities in a loop that its condition depends on, through values and through the choices around them.

    It stops at external steps: what they give comes from outside, whatever they were asked.
    """
    inner = {activity for activity in loop.inner() if activity.enabled}
    found = [loop]
    for activity in found:
        if activity.kind in INTERNAL:
            found += [one for one in (*suppliers(activity), *activity.containers) if one in inner and one not in found]
    return found[1:]


def counts(activity: Activity, among: Iterable[Activity]) -> bool:
    """Whether it builds a variable from that variable's earlier value, as a counter does."""
    if activity.kind == "appendvariable":
        return True
    internal = [one for one in among if one.kind in INTERNAL]
    return bool(activity.variable) and not fed_by([activity], internal).isdisjoint(suppliers(activity))
