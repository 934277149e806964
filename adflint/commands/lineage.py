"""What every step of some factories reads, writes and calls, once for each calling context."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple, cast

from adflint.accesses.control_tables import seeded_rows
from adflint.accesses.locations import STAND_IN, Location, Sort
from adflint.accesses.modes import Accesses, Verb
from adflint.accesses.steps import accesses
from adflint.accesses.survey import MAX_SURVEYED, Survey, Visit
from adflint.accesses.texts import holes_in, shown_text
from adflint.commands.scenario_files import checked_scenario, given_scenario
from adflint.commands.simulate import choose_pipeline
from adflint.graphs.references import reference_graph
from adflint.graphs.traversal import closure
from adflint.languages.columns import ANY, Making, Relation
from adflint.languages.expressions.embedded import HOLE
from adflint.languages.python_reader import parse_cell
from adflint.linter.config import Settings
from adflint.linter.workspace import Progress, silently
from adflint.model.documents import Json
from adflint.model.factories import Factory
from adflint.model.gaps import Gap, GapKind, of_kind, redacted
from adflint.model.history import Export
from adflint.model.pipelines import Activity, Pipeline
from adflint.model.resources import Resource
from adflint.model.wording import did_you_mean, quoted
from adflint.secrets.redaction import HIDDEN, Redactor
from adflint.secrets.scan import secrets_in_notebooks
from adflint.secrets.taint import secrets_of_run
from adflint.service.activity_types import COPY
from adflint.service.products import ResourceKind, is_generated
from adflint.simulator.scenario import Scenario
from adflint.simulator.trace import Step
from adflint.sources.discovery.load import Loaded, Target, load

Scenarios = Mapping[Pipeline, Sequence[Scenario]]
_Touched = tuple[tuple["End", ...], tuple[str, ...]]
OPEN_NAME = "has a name that only a run would tell"


@dataclass(frozen=True, order=True)
class End:
    """An access as it is printed, with its secrets hidden. `how` is reads, writes or calls."""

    how: str
    kind: Sort
    namespace: str
    name: str
    via: str
    location: Location = field(compare=False)
    # Where each column that is written comes from, and in lower case all that the step uses. `*` is any other.
    columns: Mapping[str, Sequence["Source"]] = field(compare=False, default_factory=dict)
    used: frozenset[str] = field(compare=False, default=frozenset({ANY}))
    # All that the step does to it, which `how` sums up.
    modes: frozenset[Verb] = field(compare=False, default=frozenset())

    @classmethod
    def of(cls, location: Location, how: str = "refers", via: str = "") -> "End":
        return cls(how, location.kind, *location.shown, via, location)

    def hidden(self, redactor: Redactor) -> "End":
        """A secret in a name is a hole."""
        namespace, name, via = (
            redactor.text(text).replace(HIDDEN, "‹secret›") for text in (self.namespace, self.name, self.via)
        )
        columns = {
            redactor.text(column): [
                Source(end.hidden(redactor), redactor.text(own), making) for end, own, making in sources
            ]
            for column, sources in self.columns.items()
        }
        return replace(self, namespace=namespace, name=name, via=via, columns=columns)

    @property
    def is_deleted(self) -> bool:
        """Whether all that the step does to it is to delete it."""
        return self.modes == {Verb.DELETE}

    @property
    def exact(self) -> bool:
        return not self.location.holes and (self.namespace, self.name) == self.location.shown

    @cached_property
    def is_named(self) -> bool:
        """Whether nothing in its name is open but the time or the run."""
        # A container is printed as a part of the namespace.
        parts = self.location.parts[self.label != self.name :]
        return self.name == self.location.shown[1] and all(
            hole.label.lower() in ("time", "runid") for hole in holes_in(*parts)
        )

    @cached_property
    def key(self) -> tuple[Sort, str, str]:
        """Databases ignore letter case, and storage does not."""
        return self.kind, self.namespace.lower(), self.name if self.kind is Sort.PATH else self.name.lower()

    @cached_property
    def spark_name(self) -> tuple[str, ...]:
        """What a table is known by where Spark, a SQL pool or a lakehouse shows it."""
        return tuple(shown_text(part).lower() for part in self.location.in_spark)

    @property
    def system(self) -> str:
        """Its namespace, without what its `label` has."""
        return re.sub(r"(?<=://)[^@/]+@|(?<=^s3://).+|(?<=^gs://).+", "", self.namespace)

    @property
    def label(self) -> str:
        """A path has its container in front."""
        container = re.match(r"\w+://([^@/]+)@|(?:s3|gs)://(.+)", self.namespace)
        return f"{container[1] or container[2]}/{self.name.lstrip('/')}" if container else self.name


class Source(NamedTuple):
    """A column that another is made from."""

    end: End
    column: str
    making: Making


class LineageRow(NamedTuple):
    """An activity with one set of ends. `visits` are the calling contexts that give it those."""

    activity: Activity
    ends: tuple[End, ...]
    unresolved: tuple[str, ...]
    visits: list[Visit]

    def that(self, how: str) -> list[End]:
        return [end for end in self.ends if end.how == how]

    @property
    def callers(self) -> list[Activity]:
        return list(dict.fromkeys(call for visit in self.visits for _, call in visit.callers))

    @property
    def triggers(self) -> list[Resource]:
        above = closure(self.visits, Visit.above)
        return sorted({trigger for visit in above for trigger in visit.triggers}, key=lambda resource: resource.name)


class Lineage(NamedTuple):
    """No name in it holds a secret. `remarks` are sentences on what else limits the answer.

    `homes` gives the name of each pipeline's factory.
    """

    rows: list[LineageRow]
    redactor: Redactor
    remarks: list[str]
    homes: Mapping[Pipeline, str]
    gaps: list[Gap]

    @property
    def unresolved(self) -> dict[Gap, list[End]]:
        """The gaps of its steps, each with the names that have holes if those are its reason."""
        patterns: dict[Activity | None, dict[End, None]] = {}
        for row in self.rows:
            patterns.setdefault(row.activity, {}).update({end: None for end in row.ends if not end.exact})
        gaps = of_kind(self.gaps, GapKind.UNRESOLVED)
        return {gap: list(patterns[gap.activity]) if gap.reason == OPEN_NAME else [] for gap in gaps}

    @property
    def copies(self) -> tuple[int, int]:
        """How many Copy activities have both ends named in some context, and how many there are."""
        rows = [row for row in self.rows if row.activity.spec is COPY]
        named = {
            row.activity
            for row in rows
            if row.that("reads") and row.that("writes") and all(end.is_named for end in row.ends)
        }
        return len(named), len({row.activity for row in rows})

    @property
    def stand_ins(self) -> list[str]:
        """The linked services whose server the files do not state."""
        spaces = {end.namespace for row in self.rows for end in row.ends if end.exact}
        return sorted(one.removeprefix(STAND_IN) for one in spaces if one.startswith(STAND_IN))


class LineageRequest(NamedTuple):
    """Each of `scenarios` is a file's path or JSON text."""

    paths: Sequence[str]
    settings: Settings
    scenarios: Sequence[str] = ()
    parameter_file: str | None = None
    history: Export = Export()

    def read(self) -> tuple[Loaded, Scenarios]:
        loaded = load(self.paths, exclude=self.settings.excluder(), parameters=self.parameter_file)
        if loaded.errors and not loaded.targets:
            raise loaded.errors[0]
        scenarios: dict[Pipeline, list[Scenario]] = {}
        for source in self.scenarios:
            data = given_scenario(source)
            factory, pipeline = choose_pipeline(loaded, data.get("pipeline"), data.get("trigger"))
            scenarios.setdefault(pipeline, []).append(checked_scenario(data, factory, pipeline))
        if self.history.paths:
            from adflint.commands.history.saving import recorded_scenarios
            from adflint.sources.history import read_history

            exported = read_history(self.history, loaded.gaps, [factory for factory, _ in loaded.targets])
            for pipeline, scenario in recorded_scenarios(exported, loaded):
                scenarios.setdefault(pipeline, []).append(scenario)
        return loaded, scenarios


def lineage(request: LineageRequest, columns: bool = False, progress: Progress = silently) -> Lineage:
    loaded, scenarios = request.read()
    return lineage_of(loaded, request.settings, scenarios, columns, progress)


def lineage_of(
    loaded: Loaded,
    settings: Settings,
    scenarios: Scenarios | None = None,
    columns: bool = False,
    progress: Progress = silently,
) -> Lineage:
    """Of the targets' own pipelines and their children, in the contexts that their whole factories give."""
    targets = loaded.targets
    rows: list[LineageRow] = []
    remarks: list[str] = []
    seeds: dict[str, None] = {}
    given: list[Json] = [scenario.to_json() for listed in (scenarios or {}).values() for scenario in listed]
    for factory, resources in targets:
        pipelines = set(factory.pipelines)
        own = {pipeline: listed for pipeline, listed in (scenarios or {}).items() if pipeline in pipelines}
        found, survey = _rows(factory, resources, settings, own, seeds, columns, progress)
        rows += found
        given += [secrets_in_notebooks(factory), *(secrets_of_run(trace, factory) for trace in survey.traces)]
        if survey.is_cut_short:
            remarks.append(f"After the limit of {MAX_SURVEYED:,} steps, arguments and items were taken as unknown.")
    # The readings are kept, and the trees behind them are much of a large run's memory.
    parse_cell.cache_clear()
    homes = {pipeline: _name(factory) for factory, _ in targets for pipeline in factory.pipelines}
    redactor = Redactor([(factory, factory.resources) for factory, _ in targets], given)
    rows = [row._replace(ends=tuple(end.hidden(redactor) for end in row.ends)) for row in rows]
    for row in rows:
        reasons = [*row.unresolved, *(OPEN_NAME for end in row.ends if not end.exact)]
        loaded.gaps.add(*(Gap.at(GapKind.UNRESOLVED, row.activity, reason) for reason in reasons))
    remarks = [*remarks[:1], *_strays(targets, settings)]
    if seeds:
        named = quoted(list(seeds), most=len(seeds))
        remarks.append(f"The rows of control tables come from the seeds in {named}. The live tables may hold others.")
    return Lineage(rows, redactor, remarks, homes, redacted(loaded.gaps, redactor.text))


def _strays(targets: Sequence[Target], settings: Settings) -> Iterator[str]:
    """Only a factory that holds all its linked services can tell a misspelt one."""
    kind = ResourceKind.LINKED_SERVICE
    known = [resource.name for factory, _ in targets for resource in factory.of_kind(kind)]
    for name in settings.linked_services if all(kind in factory.complete for factory, _ in targets) else ():
        if name not in map(str.lower, known) and not is_generated(name):
            yield f'The configuration maps "{name}", which is not a linked service here.{did_you_mean(name, known)}'


def _name(factory: Factory) -> str:
    own = factory.of_kind(ResourceKind.FACTORY)
    return own[0].name if len(own) == 1 else os.path.basename(factory.root)


def _rows(
    factory: Factory,
    resources: Iterable[Resource],
    settings: Settings,
    scenarios: Scenarios,
    seeds: dict[str, None],
    columns: bool,
    progress: Progress,
) -> tuple[list[LineageRow], Survey]:
    """It enters the files from which it took the rows of a control table in `seeds`."""
    asked = dict.fromkeys(resource for resource in resources if isinstance(resource, Pipeline))
    below = reference_graph(factory).descendants(asked)
    found: dict[Activity, dict[_Touched, dict[Visit, None]]] = {step: {} for each in below for step in each.active}

    def see(visit: Visit, step: Step) -> None:
        if step.activity in found:
            touched, is_copy = (
                accesses(step, factory, settings.linked_services, notebooks=True),
                step.activity.spec is COPY,
            )
            if any(printed := (printed_ends(touched, is_copy), touched.unresolved)):
                # Columns take long, so they are worked out once for each set of ends.
                if columns and printed not in found[step.activity]:
                    printed = (
                        printed_ends(accesses(step, factory, settings.linked_services, True, True), is_copy),
                        printed[1],
                    )
                found[step.activity].setdefault(printed, {})[visit] = None

    def rows_of(lookup: Step) -> Json:
        seeded = seeded_rows(lookup, factory)
        seeds.update(dict.fromkeys(seeded.paths if seeded and lookup.activity in found else ()))
        return seeded.rows if seeded else None

    def is_asked(visit: Visit) -> bool:
        """A child counts with the arguments that the pipelines in question give it."""
        return any(above.run.pipeline in asked for above in closure([visit], Visit.above))

    # A shared visit would bring in the triggers of pipelines that were not asked for.
    survey = Survey(factory, scenarios, see, rows_of, keeps_apart=len(asked) < len(factory.pipelines))
    survey.run(progress)
    rows = (
        LineageRow(step, *key, list(ways[key] if step.pipeline in asked else filter(is_asked, ways[key])))
        for step, ways in found.items()
        for key in sorted(ways)
    )
    return [row for row in rows if row.visits], survey


def printed_ends(touched: Accesses, is_copy: bool = False) -> tuple[End, ...]:
    """Clearing and deleting count as writing, but a Copy that moves files does not feed its own source."""
    ends: dict[object, End] = {}
    for how in ("reads", "writes", "calls"):
        for mode, location, _, via in touched.found:
            is_write = mode in (Verb.WRITE, Verb.CLEAR) or (mode is Verb.DELETE and not is_copy)
            if is_write if how == "writes" else mode == how:
                end = End(how, location.kind, *location.shown, via, location, modes=frozenset({mode}))
                if location in touched.used:
                    columns = _columns(touched.written.get(location, Relation())) if is_write else {}
                    end = replace(end, columns=columns, used=frozenset(touched.used[location]))
                first = ends.get((how, end.key), end)
                ends[how, end.key] = replace(end if first.is_deleted else first, modes=first.modes | {mode})
    return tuple(ends.values())


def _columns(relation: Relation) -> dict[str, list[Source]]:
    """A name with a hole is no name."""
    found = {}
    for name, origins in (*relation.columns, *([(ANY, relation.rest)] if relation.rest else [])):
        places = (origin for origin in origins if isinstance(origin.place, Location) and HOLE not in origin.column)
        sources = (Source(End.of(cast("Location", place)), column, making) for place, column, making in places)
        if name and HOLE not in name:
            found[name] = list({source[:2]: source for source in sorted(sources)}.values())
    return found
