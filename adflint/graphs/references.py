"""The reference graph: an edge for every use of one resource by another."""

from collections.abc import Iterable, Sequence
from itertools import chain, filterfalse, repeat
from typing import NamedTuple

from adflint.graphs.traversal import closure
from adflint.languages.expressions.parser import is_expression
from adflint.model.documents import Json, Place, Pointer
from adflint.model.factories import EditedFactory, Factory
from adflint.model.json import as_text, dig, unwrap
from adflint.model.libraries import bindings
from adflint.model.memory import memoized
from adflint.model.pipelines import Activity, Pipeline
from adflint.model.resources import Resource
from adflint.service.activity_types import CALLS
from adflint.service.products import ResourceKind
from adflint.service.runtimes import AZURE, DEFAULT_RUNTIME

_KINDS = [kind for kind in ResourceKind if kind is not ResourceKind.DEPLOYMENT]
_KIND_BY_TYPE = {f"{kind.lower()}reference": kind for kind in _KINDS}
# For references that leave their type out.
_KIND_BY_KEY: dict[str | int, ResourceKind] = {
    **{kind: kind for kind in _KINDS},
    "pipelineReference": ResourceKind.PIPELINE,
    "linkedServiceName": ResourceKind.LINKED_SERVICE,
    "connectVia": ResourceKind.INTEGRATION_RUNTIME,
    "referenceTrigger": ResourceKind.TRIGGER,
    "inputs": ResourceKind.DATASET,
    "outputs": ResourceKind.DATASET,
}
# Fabric refers to an item by its id alone.
_IDS = {
    ("typeProperties", "pipelineId"): ResourceKind.PIPELINE,
    ("typeProperties", "notebookId"): ResourceKind.NOTEBOOK,
    ("externalReferences", "connection"): ResourceKind.CONNECTION,
}
_ID_KEYS = {key for _, key in _IDS}
_TO_STORES = (ResourceKind.DATA_FLOW, ResourceKind.DATASET, ResourceKind.LINKED_SERVICE)
# A vault, or a place for a schema or for rejected rows, which a run may never connect to.
_ASIDE = ("store", "schemaLinkedService", "rejectedDataLinkedService")
_DATASET_ORDER = ("typeProperties", "inputs", "outputs")


class Use(NamedTuple):
    """An edge from `user`, or from its `activity`, to whatever has this kind and name.

    `pointer` leads to the object that holds the arguments as `parameters`, and `name_pointer` to the name. Both start
    at the activity, or at the resource's `properties`.
    """

    user: Resource
    activity: Activity | None
    kind: ResourceKind
    name: str
    pointer: Pointer
    name_pointer: Pointer

    @property
    def is_fixed(self) -> bool:
        """Whether the name is written out."""
        return bool(self.name) and not is_expression(self.name)

    @property
    def is_blank(self) -> bool:
        """Whether nothing was chosen. A name that is not known until deployment is empty too, but is not blank."""
        return not self.name and unwrap(dig(self._settings, *self.name_pointer)) == ""

    @property
    def is_active(self) -> bool:
        return self.activity is None or self.activity.enabled

    @property
    def arguments(self) -> Json:
        return dig(self._settings, *self.pointer, "parameters")

    @property
    def _settings(self) -> Json:
        return self.activity.raw if self.activity else self.user.properties

    def place(self, *pointer: str | int) -> Place:
        return (self.activity or self.user).place(*pointer)


class Route(NamedTuple):
    """One way in which a step reaches outside: from its own `use`, by a linked `service` or directly, to a `runtime`.

    `runtime_type` is in lower case, and is empty if the files do not tell. The default runtime may have no definition.
    """

    use: Use
    service: Resource | None
    runtime: Resource | None
    runtime_type: str


@memoized
def own_uses(owner: Activity | Resource) -> list[Use]:
    """Those of an activity without its inner ones, or of a resource without its activities."""
    user, activity = (owner.pipeline, owner) if isinstance(owner, Activity) else (owner, None)
    found = []
    for pointer, reference in owner.inventory.references:
        key = pointer[-1] if isinstance(pointer[-1], str) else pointer[-2]
        kind = kind_referred_to(reference) or _KIND_BY_KEY.get(key)
        if kind:
            # A pipeline's arguments stand beside the reference to it.
            holder = pointer[:-1] if kind is ResourceKind.PIPELINE else pointer
            name = as_text(unwrap(reference["referenceName"]))
            found.append(Use(user, activity, kind, name, holder, (*pointer, "referenceName")))
    if activity and ("externalReferences" in activity.raw or not activity.settings.keys().isdisjoint(_ID_KEYS)):
        for pointer, kind in _IDS.items():
            if name := as_text(unwrap(dig(activity.raw, *pointer))):
                found.append(Use(user, activity, kind, name, pointer[:-1], pointer))
    return found


def kind_referred_to(reference: Json) -> ResourceKind | None:
    return _KIND_BY_TYPE.get(as_text(reference.get("type")).lower())


def names_referred_to(objects: list[dict[str, Json]], keys: set[str]) -> set[str] | None:
    """All that the edges of a file may name, from its `objects` and their `keys`. None if some are not plain text."""
    naming = keys & {"referenceName", "libraryName", *_ID_KEYS}
    found = [name for key in naming for name in filter(None, map(dict.get, objects, repeat(key)))]
    return set(map(str.lower, found)) if all(map(isinstance, found, repeat(str))) else None


@memoized
def uses(resource: Resource) -> list[Use]:
    """Every edge that leaves it, also those of inactive activities."""
    if isinstance(resource, Pipeline):
        bound = ((binding.library, ("libraryVariables", binding.alias)) for binding in bindings(resource))
        return [
            *(use for activity in resource.activities for use in own_uses(activity)),
            *(Use(resource, None, ResourceKind.VARIABLE_LIBRARY, name, at, (*at, "libraryName")) for name, at in bound),
        ]
    return [] if resource.kind in (ResourceKind.NOTEBOOK, ResourceKind.DEPLOYMENT) else own_uses(resource)


@memoized
def dataset_uses(activity: Activity) -> list[Use]:
    """The datasets that it reads and writes itself, sources first."""
    direct = [use for use in own_uses(activity) if len(use.pointer) == 2 and use.kind is ResourceKind.DATASET]
    return direct and [use for key in _DATASET_ORDER for use in direct if use.pointer[0] == key]


def trigger_targets(trigger: Resource) -> list[Use]:
    """The pipelines that it starts."""
    return [use for use in uses(trigger) if use.kind is ResourceKind.PIPELINE and use.name]


@memoized
def trigger_entries(trigger: Resource) -> dict[str, Use]:
    """The first entry for each pipeline that it starts, by lower-case name."""
    return {use.name.lower(): use for use in reversed(trigger_targets(trigger))}


def _names_in(resource: Resource) -> set[str]:
    return {use.name.lower() for use in uses(resource)} if resource.referenced is None else resource.referenced


@memoized
def _by_name_in(factory: Factory) -> dict[str, list[Resource]]:
    found: dict[str, list[Resource]] = {}
    for resource in factory.resources:
        for name in _names_in(resource):
            found.setdefault(name, []).append(resource)
    return found


def possible_users(resource: Resource, factory: Factory) -> list[Resource]:
    """Those that referred to anything of its name when they were read. Finding them takes no walk through them."""
    naming = _by_name_in(factory.as_read)
    return list(chain.from_iterable(naming.get(name, ()) for name in resource.known_as))


def with_edit(factory: Factory, old: Resource, new: Resource) -> Factory:
    return EditedFactory(factory, old, new, relinks=not _names_in(new) <= _names_in(old))


class ReferenceGraph:
    """The edges of one factory, joined to the resources that they name. It is built as far as it is asked."""

    def __init__(self, factory: Factory) -> None:
        self.factory = factory
        # By what is named.
        self._index: dict[tuple[ResourceKind, str], list[Use]] = {}
        self._indexed: set[Resource] = set()

    def target(self, use: Use) -> Resource | None:
        return self.factory.find(use.kind, use.name)

    @memoized
    def used_by(self, resource: Resource) -> list[Use]:
        """The edges that name it, in the order of the factory's resources."""
        self._enter(map(self.factory.current, chain(possible_users(resource, self.factory), self.factory.relinked)))
        found = (use for name in resource.known_as for use in self._index.get((resource.kind, name), ()))
        return sorted(found, key=lambda use: (use.user.kind, use.user.name.lower(), use.user.document.path))

    def _enter(self, users: Iterable[Resource]) -> None:
        for user in filterfalse(self._indexed.__contains__, users):
            self._indexed.add(user)
            for use in uses(user):
                self._index.setdefault((use.kind, use.name.lower()), []).append(use)

    @memoized
    def starters(self, pipeline: Resource) -> list[Use]:
        """The active calls and the triggers that start it."""
        return [
            use
            for use in self.used_by(pipeline)
            if use.is_active and (use.activity.spec.is_call if use.activity else use.user.kind is ResourceKind.TRIGGER)
            if self.target(use) is pipeline
        ]

    def callers(self, pipeline: Resource) -> list[Activity]:
        return [use.activity for use in self.starters(pipeline) if use.activity]

    def triggers(self, pipeline: Resource) -> list[Resource]:
        return list(dict.fromkeys(use.user for use in self.starters(pipeline) if not use.activity))

    @memoized
    def children(self, pipeline: Pipeline, awaited: bool = False) -> dict[Activity, Pipeline]:
        """Its active calls whose child is in the factory. With `awaited`, only those that may wait for it."""
        calls = (one for one in pipeline.of_type(*CALLS) if not awaited or self.factory.awaits(one) is not False)
        return {call: child for call in calls if (child := self.factory.child(call))}

    def descendants(self, pipelines: Iterable[Pipeline], awaited: bool = False) -> list[Pipeline]:
        """These pipelines, and all that their runs may start."""
        return closure(pipelines, lambda pipeline: self.children(pipeline, awaited).values())

    def calls_to(self, pipeline: Pipeline, start: Pipeline) -> list[Activity]:
        """One of the shortest chains of calls from `start` down to the pipeline, outermost first."""
        chains: dict[Pipeline, list[Activity]] = {start: []}
        for other in self.descendants([start]):
            for call, child in self.children(other).items():
                chains.setdefault(child, [*chains[other], call])
        return chains.get(pipeline, [])

    def routes(self, activity: Activity) -> list[Route]:
        """The runtimes that a step would use: those that it names, and those of the linked services behind it."""
        found = []
        for use in own_uses(activity):
            if use.kind is ResourceKind.INTEGRATION_RUNTIME:
                found.append(Route(use, None, *self._runtime(use)))
            elif use.kind in _TO_STORES and (target := self.target(use)):
                found += [
                    Route(use, service, *self._runtime(_connects_via(service))) for service in self._stores(target)
                ]
        return found

    @memoized
    def _stores(self, resource: Resource) -> list[Resource]:
        """The linked services that hold its data."""

        def behind(one: Resource) -> Iterable[Resource]:
            own = () if one.kind is ResourceKind.LINKED_SERVICE else uses(one)
            onward = (use for use in own if use.kind in _TO_STORES and use.pointer[-1] not in _ASIDE)
            return filter(None, map(self.target, onward))

        return [other for other in closure([resource], behind) if other.kind is ResourceKind.LINKED_SERVICE]

    def _runtime(self, use: Use | None) -> tuple[Resource | None, str]:
        if use and (runtime := self.target(use)):
            return runtime, runtime.type.lower()
        return None, AZURE if use is None or use.name.lower() == DEFAULT_RUNTIME.lower() else ""

    def dependencies(self, resources: Iterable[Resource]) -> list[Resource]:
        """These resources, and all that they use, directly or not."""
        return closure(resources, lambda resource: filter(None, map(self.target, uses(resource))))

    def dependents(self, resources: Iterable[Resource]) -> list[Resource]:
        """These resources, and all that use them, directly or not."""
        return closure(resources, lambda resource: (use.user for use in self.used_by(resource)))

    def around(self, resources: Sequence[Resource]) -> Sequence[Resource]:
        """All that has a say in how these run: their users, all that they use, and the global parameters."""
        if len(resources) == len(self.factory.as_read.resources):
            return resources
        own = self.factory.of_kind(ResourceKind.FACTORY)
        return list(dict.fromkeys((*self.dependents(resources), *self.dependencies(resources), *own)))


@memoized
def reference_graph(factory: Factory) -> ReferenceGraph:
    return ReferenceGraph(factory)


def _connects_via(service: Resource) -> Use | None:
    if service.properties.get("connectVia") is None:
        return None
    # A template may leave the whole reference open.
    unknown = Use(service, None, ResourceKind.INTEGRATION_RUNTIME, "", ("connectVia",), ("connectVia",))
    return next((use for use in uses(service) if use.pointer == unknown.pointer), unknown)
