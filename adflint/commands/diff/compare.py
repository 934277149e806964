"""What changed in behaviour between two versions of a factory."""

import os
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Mapping
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from adflint.commands.diff.changes import About, Change, ChangeScope, Viewer
from adflint.commands.diff.companions import companion_changes
from adflint.commands.diff.definitions import arrival, edited_while_off, resource_changes
from adflint.commands.diff.failures import FailureChanges
from adflint.commands.diff.files import FileChanges, Version
from adflint.commands.diff.libraries import reader_changes
from adflint.commands.diff.places import Places, has_moved, place_changes
from adflint.commands.diff.renames import Twins
from adflint.graphs.references import Use, reference_graph
from adflint.linter.check import Report, check, read
from adflint.linter.config import Settings
from adflint.linter.workspace import Progress, Workspace, silently
from adflint.model.factories import Factory
from adflint.model.findings import Finding, Identity, Level, Occurrence
from adflint.model.gaps import Gap, GapKind, Gaps, of_kind, redacted
from adflint.model.pipelines import Activity, Pipeline
from adflint.model.resources import Resource
from adflint.model.wording import count, quoted
from adflint.rules.api import RuleContext
from adflint.secrets.redaction import Redactor
from adflint.service.products import ResourceKind
from adflint.sources.discovery.load import Loaded, Target
from adflint.sources.files.git import checked_out, repository_root

_Fault = tuple[Identity, Level]
_Contexts = tuple[RuleContext, RuleContext]


class ResourceChange(NamedTuple):
    """`factory` is empty unless several are compared. `used_by` says in words what names the definition itself."""

    factory: str
    kind: str
    resource: str
    about: About
    text: str
    lines: tuple[str, ...] = ()
    used_by: str = ""


class Difference(NamedTuple):
    changes: list[ResourceChange]
    added: list[Finding]
    resolved: list[Finding]
    gaps: list[Gap]
    pipelines: int
    # The check of the new version, which has the proofs of what is added.
    report: Report | None = None

    @property
    def errors(self) -> list[Gap]:
        return of_kind(self.gaps, GapKind.ERROR)

    @property
    def exit_code(self) -> int:
        return 2 if self.errors else int(bool(self.changes))


def compare_paths(old: str, new: str, settings: Settings, progress: Progress = silently) -> Difference:
    sides = [Version(one, read([one], settings), os.path.isdir(one), settings.excluder()) for one in (old, new)]
    return _compare(sides[0], sides[1], settings, progress)


def compare_revision(revision: str, path: str, settings: Settings, progress: Progress = silently) -> Difference:
    new = Version(path, read([path], settings), os.path.isdir(path), settings.excluder())
    with checked_out(revision, path) as (root, there):
        # The same files are excluded there as here.
        real = os.path.realpath(settings.folder)
        moved = settings._replace(
            folder=os.path.normpath(os.path.join(root, os.path.relpath(real, repository_root(real) or real)))
        )
        old = read([there], moved, allow_empty=True) if os.path.exists(there) else Loaded([], Gaps())
        found = _compare(Version(there, old, new.is_folder, moved.excluder()), new, settings, progress)
        gaps = [
            gap._replace(path=f"{revision}:{os.path.relpath(gap.path, root)}")
            if Path(gap.path).is_relative_to(root)
            else gap
            for gap in found.gaps
        ]
        return found._replace(gaps=gaps)


def _compare(old: Version, new: Version, settings: Settings, progress: Progress) -> Difference:
    if errors := of_kind([*old.loaded.gaps, *new.loaded.gaps], GapKind.ERROR):
        # A file that cannot be read would pass for one that was removed.
        return Difference([], [], [], errors, 0)
    settings = settings._replace(baseline=None)
    was, now = check(old.loaded, settings, progress), check(new.loaded, settings, progress)
    # Two single factories are each other's versions, wherever they lie.
    single = len(old.loaded.targets) == len(new.loaded.targets) == 1
    before, after = (
        {"" if single else _name(one.factory, side.path): one for one in side.loaded.targets} for side in (old, new)
    )
    redactor = Redactor([*old.loaded.targets, *new.loaded.targets])
    viewer, nothing = Viewer(redactor), Target(Factory("", ()), ())
    workspaces = {workspace.factory: workspace for report in (was, now) for workspace in report.workspaces.values()}
    changes: list[ResourceChange] = []
    uncompared: list[Gap] = []
    named: dict[Factory, tuple[str, Twins]] = {}
    for name in sorted(before | after):
        pair = _Pair(before.get(name, nothing), after.get(name, nothing), name * (len(before | after) > 1))
        changes += pair.changes(viewer, workspaces, progress)
        uncompared += [Gap(GapKind.UNCOMPARED, new.place(one.document.path), why) for one, why in pair.uncompared]
        named |= dict.fromkeys((pair.twins.old, pair.twins.new), (name, pair.twins))
    files = FileChanges(old, new)
    for earlier, later, told in companion_changes(*files.companions, viewer):
        if one := later or earlier:
            if not (earlier and later) and (old if later else new).defines(one):
                what, side = ("a new version", new) if later else ("lost its version", old)
                told = [Change(f"it has {what} in {side.place(one.file)}")]
            users = _in_words(new.users_of(one) or (old.users_of(one) if not later else []))
            changes += [
                ResourceChange("", one.kind, one.name, each.about, each.text, each.lines, users) for each in told
            ]
    order = list(About)
    changes.sort(
        key=lambda resource_change: (
            resource_change.factory,
            resource_change.kind != ResourceKind.PIPELINE,
            resource_change.kind,
            resource_change.resource.lower(),
            order.index(resource_change.about),
        )
    )
    # The service's complaint about an expression may quote a part of it.
    changes = [change._replace(text=redactor.text(change.text)) for change in changes]

    def old_faults(one: Occurrence) -> list[_Fault]:
        name, twins = named[was.workspaces[one.resource].factory]
        return [(each, one.level) for each in twins.identities(one.resource, one.identity._replace(factory=name))]

    def new_faults(one: Occurrence) -> list[_Fault]:
        return [(one.identity._replace(factory=named[now.workspaces[one.resource].factory][0]), one.level)]

    return Difference(
        list(dict.fromkeys(changes)),
        _only_in(now, new_faults, was, old_faults),
        _only_in(was, old_faults, now, new_faults),
        redacted([*_gaps_of_checks(old, new, changes), *sorted({*uncompared, *files.uncompared})], redactor.text),
        len(now.pipelines),
        now,
    )


def _gaps_of_checks(old: Version, new: Version, changes: Iterable[ResourceChange]) -> Iterator[Gap]:
    """The files that were not read, and where a finding may have been added unseen."""

    def key(gap: Gap, side: Version) -> Hashable:
        return gap.kind, gap.reason, gap.resource.name if gap.resource else side.place(os.path.abspath(gap.path))

    yield from of_kind([*old.loaded.gaps, *new.loaded.gaps], GapKind.ERROR, GapKind.UNREAD)
    known, changed = {key(gap, old) for gap in old.loaded.gaps}, {change.resource for change in changes}
    for gap in of_kind(new.loaded.gaps, GapKind.UNDEPLOYED, GapKind.DATA_FLOW, GapKind.SQL, GapKind.UNDECIDED):
        if key(gap, new) not in known or (gap.resource and gap.resource.name in changed):
            yield gap


def _name(factory: Factory, path: str) -> str:
    return os.path.relpath(os.path.realpath(factory.root), os.path.realpath(path)).replace(os.sep, "/")


def _only_in(
    report: Report,
    mine: Callable[[Occurrence], list[_Fault]],
    other: Report,
    theirs: Callable[[Occurrence], list[_Fault]],
) -> list[Finding]:
    """`mine` and `theirs` give all that an occurrence may be known by."""
    known = {fault for group in other.occurrences.values() for occurrence in group for fault in theirs(occurrence)}
    found = []
    for finding in report.findings:
        changed = []
        for copy in finding.with_copies:
            group = report.occurrences[copy.fingerprint]
            if own := [occurrence.violation for occurrence in group if known.isdisjoint(mine(occurrence))]:
                partly = len(own) < len(group)
                changed.append(copy._replace(message=report.redactor.text(own[0].message)) if partly else copy)
        found += [first._replace(copies=tuple(changed[1:])) for first in changed[:1]]
    return found


class _Pair:
    """Two versions of one factory. `uncompared` grows as its changes are found."""

    def __init__(self, old: Target, new: Target, label: str) -> None:
        self.twins = Twins(old.factory, new.factory)
        self.uncompared: list[tuple[Resource, str]] = []
        self._label = label
        self._asked = [one for one in (*old.resources, *new.resources) if one.kind is not ResourceKind.DEPLOYMENT]
        self._earlier = {twin: resource for resource, twin in self.twins.resources.items()}
        self._graph = reference_graph(new.factory)
        self._old = set(old.resources)

    def changes(
        self, viewer: Viewer, workspaces: Mapping[Factory, Workspace], progress: Progress
    ) -> Iterator[ResourceChange]:
        resources = dict.fromkeys(self.twins.resources.get(resource, resource) for resource in self._asked)
        found = {resource: list(self._own(resource, viewer)) for resource in resources}
        scopes = {one: max(each.scope for each in told) for one, told in found.items() if told and one in self._earlier}
        if edited := {resource: reach for resource, reach in scopes.items() if reach > ChangeScope.NAME}:
            old, new = workspaces[self.twins.old], workspaces[self.twins.new]
            failures = self._failures(edited, (old.context, new.context), progress)
            for one, told in chain(self._places(edited, old, new, viewer), failures):
                found.setdefault(one, []).append(told)
        for one, all_told in found.items():
            # What still names a removed definition is found under its name in the new version.
            users = _in_words(self._graph.used_by(one)) if all_told else ""
            for told in all_told:
                yield ResourceChange(self._label, one.kind, one.name, told.about, told.text, told.lines, users)

    def _own(self, one: Resource, viewer: Viewer) -> Iterator[Change]:
        if not (old := self._earlier.get(one)):
            yield Change("it is removed") if one in self._old else arrival(one)
            return
        if old.name.lower() != one.name.lower():
            yield Change(f'it is renamed from "{old.name}"', scope=ChangeScope.NAME)
        yield from resource_changes(old, one, self.twins, viewer)
        if isinstance(old, Pipeline) and isinstance(one, Pipeline):
            yield from reader_changes(old, one, self.twins, viewer)
        if isinstance(old, Pipeline) and (names := edited_while_off(old, self.twins)):
            self.uncompared.append((one, f'settings changed in what is switched off in "{one.name}": {quoted(names)}'))

    def _places(
        self, edited: Collection[Resource], was: Workspace, now: Workspace, viewer: Viewer
    ) -> Iterator[tuple[Resource, Change]]:
        datasets = dict.fromkeys(resource for resource in edited if has_moved(self._earlier[resource], resource))
        # The configuration may know a renamed linked service only by its new name.
        mapped = now.settings.linked_services
        services = (pair for pair in self.twins.resources.items() if pair[0].kind is ResourceKind.LINKED_SERVICE)
        earlier = {one.name.lower(): known for one, twin in services if (known := mapped.get(twin.name.lower()))}
        places = Places(was.context.prover, {**mapped, **earlier}), Places(now.context.prover, mapped)
        for old, new in self._both([*edited, *(use.user for one in datasets for use in self._graph.used_by(one))]):
            yield from ((new, told) for told in place_changes(places, old, new, self.twins, datasets, viewer))

    def _failures(
        self, edited: Mapping[Resource, ChangeScope], contexts: _Contexts, progress: Progress
    ) -> Iterator[tuple[Resource, Change]]:
        steered = dict.fromkeys(new for _, new in self._both(edited) if edited[new] is ChangeScope.CONTROL)
        # A caller's own failures can play out differently too, if its handler is a pipeline that changed.
        pairs = self._both([*edited, *(call.pipeline for one in steered for call in self._graph.callers(one))])
        failures = FailureChanges(pairs, steered, self.twins, [rule_context.roles for rule_context in contexts])
        yield from failures.find(progress)
        for one, names in failures.unsettled.items():
            failing = quoted(list(dict.fromkeys(names)), "or")
            self.uncompared.append((one, f'the search gave up on what a failure of {failing} now does in "{one.name}"'))

    def _both(self, resources: Iterable[Resource]) -> list[tuple[Pipeline, Pipeline]]:
        """The pipelines among them that have an old version, each after that."""
        pairs = ((self._earlier.get(resource), resource) for resource in dict.fromkeys(resources))
        return [(old, new) for old, new in pairs if isinstance(old, Pipeline) and isinstance(new, Pipeline)]


def _in_words(users: Iterable[Use | Activity]) -> str:
    """Such as `the pipeline "Night" and 12 linked services`."""
    by_kind: dict[str, list[str]] = {}
    for resource in dict.fromkeys(one.pipeline if isinstance(one, Activity) else one.user for one in users):
        by_kind.setdefault(resource.kind.noun, []).append(resource.name)
    return " and ".join(
        f"the {noun}{'s' * (len(names) > 1)} {quoted(names)}" if len(names) < 3 else count(len(names), noun)
        for noun, names in by_kind.items()
    )
