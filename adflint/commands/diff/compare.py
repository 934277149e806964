"""What changed in behaviour between two versions of a factory."""

import os
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from adflint.commands.diff.changes import About, Change, Rank, Viewer
from adflint.commands.diff.code import CodeChanges
from adflint.commands.diff.factories import Pair
from adflint.commands.diff.files import FileChanges, Version
from adflint.commands.diff.migration import NEVER_COMPARED, Migration, Move, are_of_two_products
from adflint.commands.diff.renames import Twins
from adflint.graphs.references import ReferenceGraph, Use
from adflint.linter.check import Report, check, read
from adflint.linter.config import Settings
from adflint.linter.workspace import Progress, silently
from adflint.model.factories import Factory
from adflint.model.findings import Finding, Identity, Level, Occurrence
from adflint.model.gaps import Gap, GapKind, Gaps, of_kind, redacted
from adflint.model.pipelines import Activity
from adflint.model.resources import Resource
from adflint.model.wording import count, quoted
from adflint.secrets.redaction import Redactor
from adflint.service.products import ResourceKind
from adflint.sources.discovery.load import Loaded, Target
from adflint.sources.files.git import checked_out, repository_root

_Fault = tuple[Identity, Level]
_Side = tuple[Version, Report]


class ResourceChange(NamedTuple):
    """`factory` is empty unless several are compared. `used_by` says in words what names the definition itself."""

    factory: str
    kind: str
    resource: str
    about: About
    text: str
    lines: tuple[str, ...] = ()
    used_by: str = ""
    rank: Rank = Rank.EDIT


class Difference(NamedTuple):
    changes: list[ResourceChange]
    added: list[Finding]
    resolved: list[Finding]
    gaps: list[Gap]
    pipelines: int
    # The check of the new version, which has the proofs of what is added.
    report: Report | None = None
    # Set if the two are of different products.
    move: Move | None = None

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
    redactor = Redactor([*old.loaded.targets, *new.loaded.targets])
    sides, viewer = ((old, was), (new, now)), Viewer(redactor)
    migration = are_of_two_products(old.loaded.targets, new.loaded.targets) and Migration(
        old.loaded.targets, new.loaded.targets, viewer
    )
    # With no pipeline in common, nothing has moved: all is removed, and all is new.
    if migration and migration.form.pairs:
        found = _of_a_move(migration, *sides, settings, viewer, progress)
    else:
        found = _of_versions(*sides, settings, viewer, progress)
    # The service's complaint about an expression may quote a part of it.
    changes = [
        change._replace(text=redactor.text(change.text)) for change in _in_order(found.changes, bool(found.move))
    ]
    gaps = redacted([*_gaps_of_checks(old, new, changes), *sorted(set(found.gaps))], redactor.text)
    return found._replace(changes=list(dict.fromkeys(changes)), gaps=gaps, report=now)


def _in_order(changes: list[ResourceChange], by_rank: bool) -> list[ResourceChange]:
    """The definitions with an effect come first, or with `by_rank` those with the gravest."""
    changes = [
        one._replace(rank=Rank.EDIT) if one.about is About.DEFINITION and one.rank > Rank.HEADLINE else one
        for one in changes
    ]
    gravest: dict[tuple[str, ...], Rank] = {}
    for change in changes:
        rank = change.rank if by_rank or change.rank is Rank.EDIT else Rank.HEADLINE
        gravest[change[:3]] = min(rank, gravest.get(change[:3], rank))
    return sorted(
        changes,
        key=lambda one: (
            one.factory,
            gravest[one[:3]],
            one.kind != ResourceKind.PIPELINE,
            one.kind,
            one.resource.lower(),
            one.rank,
        ),
    )


def _listed(found: Mapping[Resource, list[Change]], graph: ReferenceGraph, label: str = "") -> Iterator[ResourceChange]:
    for one, all_told in found.items():
        # What still names a removed definition is found under its name in the new version.
        users = _in_words(graph.used_by(one))
        yield from (
            ResourceChange(label, one.kind, one.name, told.about, told.text, told.lines, users, told.rank)
            for told in all_told
        )


def _of_versions(before: _Side, after: _Side, settings: Settings, viewer: Viewer, progress: Progress) -> Difference:
    (old, was), (new, now) = before, after
    # Two single factories are each other's versions, wherever they lie.
    single = len(old.loaded.targets) == len(new.loaded.targets) == 1
    earlier, later = (
        {"" if single else _name(one.factory, side.path): one for one in side.loaded.targets} for side in (old, new)
    )
    nothing = Target(Factory("", ()), ())
    changes: list[ResourceChange] = []
    gaps: list[Gap] = []
    named: dict[Factory, tuple[str, Twins]] = {}
    for name in sorted(earlier | later):
        pair = Pair(earlier.get(name, nothing), later.get(name, nothing), settings, viewer, progress)
        changes += _listed(pair.changes(), pair.graph, name * (len(earlier | later) > 1))
        gaps += [Gap(GapKind.UNCOMPARED, new.place(one.document.path), why) for one, why in pair.uncompared]
        named |= dict.fromkeys((pair.twins.old, pair.twins.new), (name, pair.twins))
    files = FileChanges(old, new)
    for kind, name, users, told in CodeChanges(old, new, settings, viewer).between(*files.companions):
        changes.append(ResourceChange("", kind, name, told.about, told.text, told.lines, _in_words(users), told.rank))

    def old_faults(one: Occurrence) -> list[_Fault]:
        name, twins = named[was.workspaces[one.resource].factory]
        return [(each, one.level) for each in twins.identities(one.resource, one.identity._replace(factory=name))]

    def new_faults(one: Occurrence) -> list[_Fault]:
        return [(one.identity._replace(factory=named[now.workspaces[one.resource].factory][0]), one.level)]

    added, resolved = _only_in(now, new_faults, was, old_faults), _only_in(was, old_faults, now, new_faults)
    return Difference(changes, added, resolved, [*gaps, *files.uncompared], len(now.pipelines))


def _of_a_move(
    migration: Migration, before: _Side, after: _Side, settings: Settings, viewer: Viewer, progress: Progress
) -> Difference:
    (_, was), (new, now) = before, after
    pair = Pair(*migration.form.targets, settings, viewer, progress)
    changes = list(_listed(migration.changes(pair.changes()), pair.graph))
    gaps = [
        Gap(GapKind.UNCOMPARED, new.place(one.document.path), why)
        for one, why in (*pair.uncompared, *migration.uncompared)
    ]
    names = migration.form.names

    def faults(one: Occurrence) -> list[_Fault]:
        """The settings of a fault have other names in each product."""
        return [
            (Identity(one.rule, "", names.get(one.resource, one.resource.name), one.identity.activity, ""), one.level)
        ]

    # What has not moved is not repaired.
    resolved = [finding for finding in _only_in(was, faults, now, faults) if finding.resource in names]
    added = [one for one in _only_in(now, faults, was, faults) if one.resource.name not in migration.move.only_new]
    return Difference(
        changes,
        added,
        resolved,
        [*gaps, Gap(GapKind.UNCOMPARED, ".", NEVER_COMPARED)],
        len(migration.form.pairs),
        move=migration.move,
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


def _in_words(users: Iterable[Use | Activity]) -> str:
    """Such as `the pipeline "Night" and 12 linked services`."""
    by_kind: dict[str, list[str]] = {}
    for resource in dict.fromkeys(one.pipeline if isinstance(one, Activity) else one.user for one in users):
        by_kind.setdefault(resource.kind.noun, []).append(resource.name)
    return " and ".join(
        f"the {noun}{'s' * (len(names) > 1)} {quoted(names)}" if len(names) < 3 else count(len(names), noun)
        for noun, names in by_kind.items()
    )
