"""Which resource or activity is which in the other version, also under another name."""

import re
from collections import ChainMap, Counter
from collections.abc import Hashable, Iterator, Mapping
from contextlib import suppress
from copy import copy

from adflint.commands.diff.companions import notebook_of
from adflint.commands.diff.likeness import paired_by_likeness, traits
from adflint.commands.diff.pairs import paired
from adflint.commands.diff.settings import ACTIVITY, Names, activity_settings, leaves, named, own_settings
from adflint.graphs.references import own_uses, reference_graph, trigger_entries, uses
from adflint.languages.declarations import Declaration
from adflint.languages.expressions.references import ReadKind
from adflint.linter.identity import identity_of
from adflint.model.documents import Json, Pointer, ReadError
from adflint.model.factories import Factory
from adflint.model.findings import Identity
from adflint.model.json import as_object, dig
from adflint.model.memory import memoized
from adflint.model.pipelines import Activity, Pipeline
from adflint.model.resources import Resource
from adflint.model.triggers import FabricSchedule, when
from adflint.service.products import ResourceKind

# Stands for any name that only one version has.
_UNMATCHED = "\0"
_RENAMED, _FEW_TRAITS = 0.6, 4
# In a renamed pipeline, an activity is more often renamed than replaced.
_RENAMED_WITH_IT = 0.25


def _reference(resource: Resource) -> tuple[str, str]:
    return f"{resource.kind.lower()}reference", resource.name.lower()


def _content(owner: Activity | Resource, names: Names) -> frozenset[tuple[str, str]]:
    settings = activity_settings(owner) if isinstance(owner, Activity) else own_settings(owner.properties)
    return frozenset((path, repr(one)) for path, one in leaves(settings, names).items())


def arrows(activity: Activity, names: Names) -> Hashable:
    """What it follows, and what it stands in."""
    owner = activity.scope.owner
    edges = sorted((named(names, ACTIVITY, edge.name), edge.conditions) for edge in activity.edges)
    return tuple(edges), owner and named(names, ACTIVITY, owner.name)


class Twins:
    """`resources` has the new version of each old resource that has one."""

    def __init__(self, old: Factory, new: Factory) -> None:
        self.old, self.new = old, new
        before, after = ({identity_of(one, side).resource_id: one for one in side.resources} for side in (old, new))
        # A Fabric schedule has only its place in a list for a name.
        same = {key for key in before if key in after and not isinstance(before[key], FabricSchedule)}
        gone, come = ([one for key, one in side.items() if key not in same] for side in (before, after))
        self._unmatched = dict.fromkeys(map(_reference, (*gone, *come)), _UNMATCHED)
        factories = dict.fromkeys(gone, old) | dict.fromkeys(come, new)
        renamed = paired(
            gone,
            come,
            lambda resource: (resource.kind, resource.aliases) if resource.aliases else None,
            lambda one: self._whole(one) and (self._whole(one), self._users(one, factories[one])),
            self._whole,
            # One that was edited too is known by the names of its activities.
            _outline,
            lambda one: (_scheduled(one), when(one)) if isinstance(one, FabricSchedule) else None,
            lambda one: one.name.lower() if isinstance(one, FabricSchedule) else None,
            lambda one: _scheduled(one) if isinstance(one, FabricSchedule) else None,
            # Each stage's factory has a name of its own.
            lambda resource: resource.kind is ResourceKind.FACTORY or None,
        )
        taken = {*renamed, *renamed.values()}
        left = ([one for one in side if isinstance(one, Pipeline) and one not in taken] for side in (gone, come))
        # Small pipelines are alike by chance.
        alike = paired_by_likeness(next(left), next(left), _RENAMED)
        renamed |= {one: twin for one, twin in alike.items() if len(traits(one) & traits(twin)) > _FEW_TRAITS}
        self.resources = {before[key]: after[key] for key in before if key in same} | renamed
        self._names = {_reference(resource): twin.name.lower() for resource, twin in renamed.items()}

    @memoized
    def _whole(self, resource: Resource) -> Hashable:
        if resource.kind is ResourceKind.NOTEBOOK and resource.document.text:
            with suppress(ReadError):
                return notebook_of(resource).meaning or None
        if not resource.properties:
            return None
        activities = resource.activities if isinstance(resource, Pipeline) else ()
        inner = frozenset((one.key, arrows(one, {}), _content(one, self._unmatched)) for one in activities)
        return resource.kind, _content(resource, self._unmatched), inner

    def _users(self, resource: Resource, factory: Factory) -> Hashable:
        return frozenset(
            (named(self._unmatched, *_reference(use.user)), use.activity and use.activity.key, use.pointer)
            for use in reference_graph(factory).used_by(resource)
        )

    @memoized
    def activities(self, old: Pipeline) -> dict[Activity, Activity]:
        """The new version of each of its activities that has one."""
        new = self.resources.get(old)
        if not isinstance(new, Pipeline):
            return {}
        gone = [activity for activity in old.activities if not new.find(activity.name)]
        come = [activity for activity in new.activities if not old.find(activity.name)]
        odd = [*((ACTIVITY, one.key) for one in (*gone, *come)), *(_declared(old).keys() ^ _declared(new).keys())]
        blank = ChainMap(dict.fromkeys(odd, _UNMATCHED), self._unmatched)
        contents = {activity: _content(activity, blank) for activity in (*gone, *come)} if gone and come else {}

        def place(one: Activity) -> Hashable:
            following = sorted(named(blank, ACTIVITY, each.name) for each in one.successors)
            return one.spec, arrows(one, blank), one.scope.label, one.ancestry.bit_count(), tuple(following)

        renamed = paired(gone, come, lambda activity: (contents[activity], place(activity)), contents.__getitem__)
        # One that was edited too is known by its place among those that stay, if no other has such a place.
        places = Counter(map(place, contents))
        taken = {*renamed, *renamed.values()}
        left = ([one for one in side if one not in taken and _is_held(one, blank)] for side in (gone, come))
        for one, twin in paired(next(left), next(left), place).items():
            if places[place(one)] == 2 and len(contents[one] & contents[twin]) >= len(contents[one] ^ contents[twin]):
                renamed[one] = twin
        if old.name.lower() != new.name.lower():
            taken = {*renamed, *renamed.values()}
            left = ([one for one in side if one not in taken] for side in (gone, come))
            renamed |= paired_by_likeness(next(left), next(left), _RENAMED_WITH_IT)
        return {one: same for one in old.activities if (same := renamed.get(one) or new.find(one.name))}

    @memoized
    def declarations(self, old: Resource) -> dict[tuple[str, str], tuple[str, str]]:
        """The old and new name of each renamed parameter and variable. It is known by the places that use it."""
        new = self.resources.get(old)
        if not (isinstance(old, Pipeline) and isinstance(new, Pipeline)):
            return {}
        before, after = _declared(old), _declared(new)
        gone, come = [one for one in before if one not in after], [one for one in after if one not in before]
        places: dict[tuple[str, str], set[tuple[Activity, Pointer]]] = {key: set() for key in (*gone, *come)}
        for activity in (*old.activities, *new.activities) if gone and come else ():
            reads = ((read, site.pointer) for site in activity.sites for read in site.expression.references)
            found = [((read.kind, read.name.lower()), at) for read, at in reads]
            for key, at in (*found, ((ReadKind.VARIABLE, activity.variable.lower()), ())):
                places.get(key, set()).add((self.activities(old).get(activity, activity), at))
        both = before | after
        renamed = paired(
            gone, come, lambda key: (key[0], both[key].type, frozenset(places[key])) if places[key] else None
        )
        return {key: (before[key].name, after[twin].name) for key, twin in renamed.items()}

    def settings(self, old: Resource | Activity) -> dict[str, Json]:
        """Its JSON, with the new names for the parameters and variables that it declares or passes."""
        own = old.own if isinstance(old, Activity) else old.properties
        if isinstance(old, Pipeline):
            for kind in (ReadKind.PARAMETER, ReadKind.VARIABLE):
                own = _with_keys(own, (f"{kind}s",), kind, self.declarations(old))
        for use in own_uses(old):
            if child := use.kind is ResourceKind.PIPELINE and self.old.pipeline(use.name):
                own = _with_keys(own, (*use.pointer, "parameters"), ReadKind.PARAMETER, self.declarations(child))
        return own

    @memoized
    def names(self, old: Resource) -> Names:
        """The new names of what it may refer to."""
        twins = self.activities(old) if isinstance(old, Pipeline) else {}
        own: dict[tuple[str, str], str] = {key: now.lower() for key, (_, now) in self.declarations(old).items()}
        own |= {(ACTIVITY, activity.key): twin.key for activity, twin in twins.items() if activity.key != twin.key}
        return ChainMap(own, self._names)

    def identities(self, old: Resource, identity: Identity) -> Iterator[Identity]:
        """What a fault of the old version may be known by in the new. Its key and text may have names in them."""
        yield identity
        if new := self.resources.get(old):
            own = identity_of(new, self.new)
            activity = named(self.names(old), ACTIVITY, identity.activity)
            moved = identity._replace(resource=own.resource, file=own.file, activity=activity)
            for key in {identity.key, self.respelt(old, identity.key)}:
                for text in {identity.text, self.respelt(old, identity.text)}:
                    yield moved._replace(key=key, text=text)

    def respelt(self, old: Resource, text: str) -> str:
        """A text about it, with the new names."""
        pattern, spellings = self._spellings(old)
        return pattern.sub(lambda found: spellings.get(found[0], found[0]), text) if pattern else text

    @memoized
    def _spellings(self, old: Resource) -> tuple[re.Pattern[str] | None, dict[str, str]]:
        """Names that stay are listed too, since a renamed one may be a part of them."""
        used = filter(None, map(reference_graph(self.old).target, uses(old)))
        pairs: list[tuple[Resource | Activity, Resource | Activity]]
        pairs = [(resource, self.resources.get(resource, resource)) for resource in dict.fromkeys([*used, old])]
        declared = [names for one, _ in pairs if isinstance(one, Pipeline) for names in self.declarations(one).values()]
        pairs += self.activities(old).items() if isinstance(old, Pipeline) else ()
        names = [*((one.name, twin.name) for one, twin in pairs), *declared]
        spellings = {form(was): form(now) for was, now in names for form in (str, str.lower) if was}
        if all(was == now for was, now in spellings.items()):
            return None, {}
        choices = "|".join(map(re.escape, sorted(spellings, key=len, reverse=True)))
        return re.compile(rf"(?<!\w)(?:{choices})(?!\w)"), spellings


class Cloned(Twins):
    """An original and its clone, taken as two versions of one definition."""

    def __init__(self, original: Resource, clone: Resource, factory: Factory) -> None:
        self.old = self.new = factory
        self.resources = {original: clone}
        self._unmatched, self._names = {}, {}


def _declared(pipeline: Pipeline) -> dict[tuple[str, str], Declaration]:
    sections = (ReadKind.PARAMETER, pipeline.parameters), (ReadKind.VARIABLE, pipeline.variables)
    return {(kind, key): declaration for kind, section in sections for key, declaration in section.items()}


def _with_keys(value: Json, pointer: Pointer, kind: str, renamed: Mapping[tuple[str, str], tuple[str, str]]) -> Json:
    """A copy in which the object at the pointer has the new names as its keys."""
    if not renamed or not as_object(dig(value, *pointer)):
        return value
    if not pointer:
        return {renamed.get((kind, key.lower()), (key, key))[1]: one for key, one in value.items()}
    edited = copy(value)
    edited[pointer[0]] = _with_keys(value[pointer[0]], pointer[1:], kind, renamed)
    return edited


def _scheduled(schedule: Resource) -> Hashable:
    return tuple(trigger_entries(schedule))


def _outline(resource: Resource) -> Hashable:
    activities = resource.activities if isinstance(resource, Pipeline) else ()
    return frozenset(activity.key for activity in activities) if len(activities) > 2 else None


def _is_held(activity: Activity, unmatched: Names) -> bool:
    neighbours = (*(edge.name for edge in activity.edges), *(other.name for other in activity.successors))
    return any((ACTIVITY, name.lower()) not in unmatched for name in neighbours)
