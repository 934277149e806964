"""Everything that reads, writes, calls or refers to one name, up to the triggers and their times."""

import re
from collections.abc import Callable, Container, Hashable, Iterable, Iterator, Sequence
from datetime import datetime
from functools import partial
from typing import NamedTuple

from adflint.accesses.locations import MAYBE, YES, Sort
from adflint.accesses.servers import Stated, name_parts
from adflint.accesses.steps import dataset_location
from adflint.accesses.survey import Visit
from adflint.accesses.texts import holes_in
from adflint.commands.derived_columns import DerivedColumn, derived_columns, is_table_named, joined_key
from adflint.commands.lineage import End, Lineage, LineageRequest, lineage_of
from adflint.commands.other_uses import OtherUse, other_uses
from adflint.commands.typed_names import fit
from adflint.commands.work import Start, Work, start_of, verb_of, work_of
from adflint.graphs.references import Use, reference_graph, trigger_targets
from adflint.languages.columns import ANY
from adflint.languages.sql.lexer import read_name
from adflint.linter.workspace import Progress, silently
from adflint.model.documents import Place, UsageError
from adflint.model.factories import Factory
from adflint.model.gaps import Gap, GapKind, of_kind, redacted
from adflint.model.pipelines import Activity
from adflint.model.resources import Resource
from adflint.model.triggers import RELEASED
from adflint.model.wording import count, did_you_mean, quoted
from adflint.service.products import FABRIC, ResourceKind
from adflint.sources.code.notebooks import Part, notebooks_of
from adflint.sources.code.procedures import versions
from adflint.sources.code.scripts import table_columns
from adflint.sources.discovery.load import Target

# What stands on a use: all that uses a definition, or whatever starts a pipeline in one calling context.
_Node = Resource | Visit


class Usage(NamedTuple):
    """`above` are the uses of the `user` in turn. If `is_shortened`, more of them stand elsewhere in the tree."""

    user: Resource
    activity: Activity | None
    how: str
    place: Place
    via: str
    above: list["Usage"]
    is_shortened: bool = False
    # Of a column: the step takes every column, or its columns are not known.
    is_possible: bool = False


class Match(NamedTuple):
    """A definition has a `place`, and a table or path a `namespace`. A trigger or a pipeline has `work` below it."""

    kind: str
    name: str
    namespace: str
    place: Place | None
    uses: list[Usage]
    work: Work | None = None
    resource: Resource | None = None


class Dependents(NamedTuple):
    """`possible` are the gaps with patterns that the name would fit. `others` are the uses that no step makes."""

    matches: list[Match]
    possible: dict[Gap, list[End]]
    lineage: Lineage
    others: list[OtherUse]
    derived: Sequence[DerivedColumn] = ()
    starts: Sequence[Start] = ()
    # Whether a trigger would be in the files, if there were one.
    shows_starts: bool = True

    def uses(self) -> list[tuple[Usage, bool]]:
        """Each once, nearest first, with whether it is direct."""
        pending = [(use, True) for match in self.matches for use in match.uses]
        found: dict[object, tuple[Usage, bool]] = {}
        for use, direct in pending:
            found.setdefault((use.user, use.activity, use.how), (use, direct))
            pending += [(usage, False) for usage in use.above]
        return list(found.values())

    @property
    def triggers(self) -> list[str]:
        return sorted({use.user.name for use, _ in self.uses() if use.user.kind is ResourceKind.TRIGGER})

    def with_starts(self, searches: Sequence["_Search"], now: datetime) -> "Dependents":
        """Of the triggers that lead to the name, or have it."""
        # A window that only waits for this trigger does not start it.
        above = (use.user for use, _ in self.uses() if use.how != "refers")
        found = {*above, *(match.resource for match in self.matches)}
        starts = [start for search in searches for start in search.starts(found, now)]
        return self._replace(starts=starts, shows_starts=all(one.factory.service is not FABRIC for one in searches))


def impact(
    name: str, request: LineageRequest, kind: str = "", now: datetime = RELEASED, progress: Progress = silently
) -> Dependents:
    """Raises `UsageError`, with the nearest name, if nothing matches. `kind` chooses among namesakes."""
    if not name_parts(name):
        raise UsageError("Give the name of a table, path, procedure or definition.")
    loaded, scenarios = request.read()
    # What uses a name may stand anywhere in its factory.
    whole = [Target(factory, factory.resources) for factory, _ in loaded.targets]
    found = lineage_of(loaded._replace(targets=whole), request.settings, scenarios, progress=progress)
    searches = [_Search(factory, found, request.settings.linked_services) for factory, _ in whole]
    matches = [match for search in searches for match in search.matches(name)]
    table, _, column = name.strip().rpartition(".")
    is_table = any(match.kind != "text" for match in matches)
    if (
        kind in ("", "column")
        and not is_table
        and any(is_table_named(table, end) for row in found.rows for end in row.ends)
    ):
        found = lineage_of(loaded._replace(targets=whole), request.settings, scenarios, True, progress)
        column = column.strip('[]"`')
        searches = [_Search(factory, found, request.settings.linked_services) for factory, _ in whole]
        matches = [match for search in searches for match in search.of_column(table, column)]
        beside = _beside_the_pipelines(table, found, whole, False)
        # The table's own definition, or a file that names it, is no use of a column.
        others = [use for use in beside if use.how != "refers" or use.kind == "notebook"]
        if not (others or any(match.uses for match in matches)):
            known = {own.lower() for search in searches for own in search.columns_of(table)}
            if column.lower() not in known:
                raise UsageError(
                    f'No column "{column}" is known in "{table}".{found.redactor.text(did_you_mean(column, known))}'
                )
        remarks = ["What is listed beside the pipelines uses the table, and may not use this column."] if others else []
        found = found._replace(remarks=[*found.remarks, *remarks], gaps=redacted(loaded.gaps, found.redactor.text))
        return Dependents(matches, {}, found, others, derived_columns(table, column, found)).with_starts(searches, now)
    possible = {
        gap: fitting
        for gap, patterns in found.unresolved.items()
        if (fitting := [pattern for pattern in patterns if fit(name, pattern) is MAYBE])
    }
    others = _beside_the_pipelines(name, found, whole, bool(possible) or not matches)
    if not any(match.kind in list(Sort) for match in matches):
        named = {end.key: end.hidden(found.redactor) for use in others for end in use.ends}
        matches += [Match(end.kind.value, end.label, end.namespace, None, []) for end in named.values()]
    if others and not matches:
        matches.append(Match("text", name.strip(), "", None, []))
    if kind:
        kinds = list(dict.fromkeys(match.kind for match in matches))
        if matches and kind not in kinds:
            raise UsageError(f'No {kind} is named "{name}". Choose --kind {" or ".join(kinds)}.')
        matches = [match for match in matches if match.kind == kind]
        others = [use for use in others if not use.ends or any(end.kind == kind for end in use.ends)]
    found = found._replace(gaps=redacted(loaded.gaps, found.redactor.text))
    if not matches:
        if loaded.errors:
            raise loaded.errors[0]
        hint = did_you_mean(".".join(name_parts(name)), {one for search in searches for one in search.names()})
        unresolved = count(len({gap.activity for gap in found.unresolved}), "step")
        fits = f", and the name fits a pattern in {len(possible):,}" if possible else ""
        caveat = f" Not resolved: {unresolved}{fits}. See adflint lineage." if found.unresolved else ""
        if unread := of_kind(found.gaps, GapKind.UNREAD, GapKind.SQL, GapKind.UNDEPLOYED, GapKind.VERSION_1):
            caveat += f" Not read: {quoted(list(dict.fromkeys(gap.path for gap in unread)))}."
        raise UsageError(f'Nothing is named "{name}".{hint}{caveat}')
    return Dependents(matches, possible, found, others).with_starts(searches, now)


def _beside_the_pipelines(name: str, found: Lineage, targets: list[Target], bare: bool) -> list[OtherUse]:
    """What a step is listed with is not listed again by itself."""
    ends = [end for row in found.rows if any(fit(name, end) is YES for end in row.ends) for end in row.ends]
    run = {end.via.lower() for end in ends}
    run |= {end.name.rpartition("/")[2].lower() for end in ends if end.kind is Sort.NOTEBOOK}
    distinct = {use[:5]: use for factory, _ in targets for use in other_uses(name, factory, run, bare)}
    return [use._replace(name=found.redactor.text(use.name)) for use in distinct.values()]


class _Search:
    def __init__(self, factory: Factory, found: Lineage, stated: Stated) -> None:
        self.factory = factory
        self._redactor = found.redactor
        self._hide = found.redactor.text
        self._graph = reference_graph(factory)
        pipelines = set(factory.pipelines)
        self._rows = [row for row in found.rows if row.activity.pipeline in pipelines]
        self._datasets = {
            dataset: End.of(dataset_location(dataset, factory, stated)).hidden(found.redactor)
            for dataset in factory.of_kind(ResourceKind.DATASET)
        }

    def names(self) -> Iterator[str]:
        yield from (resource.name for resource in self.factory.resources)
        for end in (*(end for row in self._rows for end in row.ends), *self._datasets.values()):
            if not holes_in(*end.location.parts):
                yield end.label if end.kind is Sort.PATH else ".".join(end.name.split(".")[-2:])

    def starts(self, among: Container[Resource | None], now: datetime) -> list[Start]:
        triggers = (trigger for trigger in self.factory.of_kind(ResourceKind.TRIGGER) if trigger in among)
        return [start_of(trigger, self._rows, now, self._redactor) for trigger in triggers]

    def matches(self, name: str) -> Iterator[Match]:
        wanted = name.strip().strip("[]").lower()
        ends: dict[object, tuple[End, list[tuple[Usage, list[_Node]]]]] = {}
        fitting = [(row, end) for row in self._rows for end in row.ends if fit(name, end) is YES]
        in_spark = {end.spark_name for _, end in fitting if end.location.is_of_spark}

        def key(end: End) -> Hashable:
            """A table of Spark is the same one where a SQL pool or a lakehouse shows it."""
            return end.spark_name if end.kind is Sort.TABLE and end.spark_name in in_spark else end.key

        for row, end in fitting:
            use = Usage(row.activity.pipeline, row.activity, verb_of(end), row.activity.place(), end.via, [])
            ends.setdefault(key(end), (end, []))[1].append((use, list(row.visits)))
        for dataset, end in self._datasets.items():
            # The steps that use the dataset may send a query of their own, so they are not followed from here.
            if fit(name, end) is YES and (end.exact or key(end) in ends):
                use = Usage(dataset, None, "refers", dataset.place(), "", [])
                ends.setdefault(key(end), (end, []))[1].append((use, []))
        defined = [other for other in self.factory.resources if wanted in other.known_as]
        for resource in defined:
            direct = list(self._users(resource))
            if resource.kind is ResourceKind.NOTEBOOK:
                # A run may choose the notebook.
                direct += ends.pop((Sort.NOTEBOOK, "notebook", resource.name.lower()), (None, []))[1]
                direct += self._in_notebooks("calls", partial(_runs, notebook=resource.name))
            runs = resource.kind in (ResourceKind.PIPELINE, ResourceKind.TRIGGER)
            work = work_of(resource, self.factory, self._rows) if runs else None
            yield Match(resource.kind.value, resource.name, "", resource.place(), self._tree(direct), work, resource)
        for end, direct in ends.values():
            yield Match(end.kind.value, end.label, end.namespace, None, self._tree(direct))
        procedure = read_name(name)
        if procedure and not ends and (bodies := versions(self.factory, procedure)):
            yield Match(Sort.PROCEDURE.value, str(bodies[0].name), "", None, [])
        # A single word would be found in too much code that means something else.
        if len(parts := name_parts(name)) > 1:
            spelt = re.compile(rf"(?i)(?<!\w){re.escape('.'.join(parts))}(?!\w)").search
            # Only a notebook that was not read to its end may have a use that is not listed.
            listed = {row.activity for row, _ in fitting}
            open_ = {
                row.activity for row in self._rows if row.unresolved or not all(end.exact for end in row.ends)
            } - listed
            every = self._in_notebooks("refers", lambda part: spelt(part.cell.text))
            if mentions := [pair for pair in every if pair[0].activity in open_]:
                yield Match("text", ".".join(parts), "", None, self._tree(mentions))

    def columns_of(self, table: str) -> Iterator[str]:
        """Those that some step uses, or that the repository defines."""
        for end in (end for row in self._rows for end in row.ends if is_table_named(table, end)):
            yield from end.used
            yield from (end.location.name and table_columns(self.factory, end.location.name)) or ()

    def of_column(self, table: str, column: str) -> Iterator[Match]:
        ends: dict[Hashable, tuple[End, list[tuple[Usage, list[_Node]]]]] = {}
        holding = [(row, end) for row in self._rows for end in row.ends if is_table_named(table, end)]
        for row, end in holding:
            uses = ends.setdefault(joined_key(end), (end, []))[1]
            if not end.used.isdisjoint((column.lower(), ANY)):
                activity, is_named = row.activity, column.lower() in end.used
                use = Usage(
                    activity.pipeline, activity, end.how, activity.place(), end.via, [], is_possible=not is_named
                )
                uses.append((use, list(row.visits)))
        for end, uses in ends.values():
            tree = self._tree(sorted(uses, key=lambda pair: pair[0].is_possible))
            yield Match("column", f"{end.label}.{self._hide(column)}", end.namespace, None, tree)

    def _tree(self, direct: Iterable[tuple[Usage, list[_Node]]]) -> list[Usage]:
        roots: list[Usage] = []
        pending, seen = [(roots, _merged(direct))], set[_Node]()
        for listed, uses in pending:
            for use, nodes in uses:
                above = [(pair, node in seen) for node in dict.fromkeys(nodes) for pair in self._users(node)]
                seen.update(nodes)
                # Nothing stands above a trigger, so naming it again keeps the tree small.
                shown = [pair for pair, again in above if not again or pair[0].user.kind is ResourceKind.TRIGGER]
                listed.append(use._replace(is_shortened=len(shown) < len(above)))
                pending.append((use.above, _merged(shown)))
        return roots

    def _users(self, node: _Node) -> Iterator[tuple[Usage, list[_Node]]]:
        if isinstance(node, Visit):
            for caller, call in node.callers:
                yield Usage(call.pipeline, call, "calls", call.place(), "", []), [caller]
            for use in (use for trigger in node.triggers for use in trigger_targets(trigger)):
                if self._graph.target(use) is node.run.pipeline:
                    yield _usage(use), []
            return
        for use in self._graph.used_by(node):
            yield _usage(use), [use.user] if use.is_active else []

    def _in_notebooks(self, how: str, has_it: Callable[[Part], object]) -> Iterator[tuple[Usage, list[_Node]]]:
        """The steps whose notebook, or one that it pulls in, has such a cell."""
        notebooks = notebooks_of(self.factory)
        found: dict[str, Part | None] = {}
        for activity, _, _, visits in self._rows:
            if notebook := activity.spec.notebook and notebooks.run_by(activity):
                if notebook.path not in found:
                    found[notebook.path] = next((one for one in notebooks.parts(notebook) if one and has_it(one)), None)
                if part := found[notebook.path]:
                    via = self._hide(part.notebook.name)
                    yield Usage(activity.pipeline, activity, how, activity.place(), via, []), list(visits)


def _runs(part: Part, notebook: str) -> bool:
    """Whether the cell is one of that notebook, or starts it by name."""
    call = rf"""(?i)notebook\.run\(\s*["'](?:[^"']*/)?{re.escape(notebook)}["']"""
    return part.notebook.name == notebook or bool(re.search(call, part.cell.text))


def _usage(use: Use) -> Usage:
    spec, how = use.activity.spec if use.activity else None, "refers"
    if use.kind in (ResourceKind.PIPELINE, ResourceKind.DATA_FLOW, ResourceKind.NOTEBOOK):
        how = "calls"
    elif use.kind is ResourceKind.DATASET:
        writes = {"outputs", "sinks"} & {*use.pointer} or (spec and spec.removes_data)
        how = "writes" if writes else "reads"
    place = use.activity.place() if use.activity else use.place(*use.name_pointer)
    return Usage(use.user, use.activity, how if use.is_active else "refers", place, "", [])


def _merged(uses: Iterable[tuple[Usage, list[_Node]]]) -> list[tuple[Usage, list[_Node]]]:
    found: dict[object, tuple[Usage, list[_Node]]] = {}
    for use, nodes in uses:
        found.setdefault((use.user, use.activity, use.how), (use, []))[1].extend(nodes)
    return list(found.values())
