"""Where arguments are passed: to a child pipeline, to a dataset, or from a trigger."""

from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from adflint.model.activities import CALLS, INTERNAL, Activity
from adflint.model.documents import Json, Place, Pointer
from adflint.model.factories import Factory
from adflint.model.pipelines import Pipeline
from adflint.model.properties import dig, is_wrapper
from adflint.model.resources import Declaration, Resource
from adflint.simulator.inputs import dataset_references
from adflint.simulator.triggers import trigger_targets


class Passing(NamedTuple):
    """`pointer` leads to the object that holds `parameters`: from `activity`, or from the trigger if there is none."""

    caller: Resource
    activity: Activity | None
    pointer: Pointer
    callee: Resource
    arguments: dict[str, Json]

    @property
    def who(self) -> str:
        return f'"{self.activity.name}"' if self.activity else f'The trigger "{self.caller.name}"'

    @property
    def key(self) -> str:
        """Tells a Copy's source from its sink, and a trigger's pipelines from each other."""
        return f"{self.pointer[0]}/{self.callee.name.lower()}"

    def place(self, *pointer: str | int) -> Place:
        return (self.activity or self.caller).place(*self.pointer, *pointer)

    def undeclared(self) -> list[str]:
        return sorted(name for name in self.arguments if name.lower() not in self.callee.parameters)

    def omitted(self) -> list[Declaration]:
        """The parameters that are left with no value at all."""
        passed = {name.lower() for name in self.arguments}
        return [one for key, one in sorted(self.callee.parameters.items()) if not one.has_default and key not in passed]


@lru_cache(maxsize=1)
def passings(caller: Resource, factory: Factory) -> list[Passing]:
    """Those of a pipeline or a trigger whose callee is known, and whose arguments are written out."""
    found = []
    for activity, pointer, callee in _callees(caller, factory):
        if callee and isinstance(callee.properties.get("parameters", {}), dict):
            arguments = dig(activity.raw if activity else caller.properties, *pointer, "parameters")
            if arguments is None or (isinstance(arguments, dict) and not is_wrapper(arguments)):
                found.append(Passing(caller, activity, pointer, callee, arguments or {}))
    return found


def _callees(caller: Resource, factory: Factory) -> Iterator[tuple[Activity | None, Pointer, Resource | None]]:
    if not isinstance(caller, Pipeline):
        yield from ((None, pointer, factory.pipeline(name)) for name, pointer in trigger_targets(caller))
        return
    for activity in caller.active:
        if activity.kind in CALLS:
            yield activity, ("typeProperties",), factory.child(activity)
        elif activity.kind not in INTERNAL:
            yield from ((activity, at, factory.find("dataset", name)) for at, name in dataset_references(activity))
