"""What a move to Fabric changes beyond the settings: meanings, values and starts. It also ranks the lost settings."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import cycle
from typing import NamedTuple

from adflint.accesses.locations import STAND_IN
from adflint.accesses.servers import Connection, Store
from adflint.accesses.survey import any_time
from adflint.accesses.texts import Holes
from adflint.commands.diff.changes import About, Change, Rank, Viewer, effect
from adflint.commands.diff.libraries import values_in_words
from adflint.commands.diff.one_form import OneForm
from adflint.commands.diff.schedules import start_in_words, times_in_words
from adflint.commands.diff.setting_words import shown_value
from adflint.commands.diff.spelling import SYNAPSE_EXIT
from adflint.graphs.references import dataset_uses, reference_graph, trigger_entries
from adflint.graphs.valueflow import forward_slice, readers_of
from adflint.languages.expressions.embedded import HOLE
from adflint.languages.expressions.references import ReadKind
from adflint.languages.expressions.values import is_known
from adflint.languages.sql.lexer import in_any_dialect
from adflint.model.documents import Json
from adflint.model.factories import Factory
from adflint.model.json import as_text, lowered, unwrap
from adflint.model.pipelines import Activity, Pipeline
from adflint.model.resources import Resource
from adflint.model.schedules import first_difference
from adflint.model.triggers import RELEASED, end_of, is_stopped, schedule_of
from adflint.model.wording import quoted
from adflint.service.activity_types import FABRIC_NOTEBOOK, FILTER, GET_METADATA, SCRIPT, UNTIL, VALIDATION
from adflint.service.products import FABRIC, ResourceKind
from adflint.service.trigger_types import SCHEDULE, trigger_type
from adflint.sources.discovery.load import Target

NEVER_COMPARED = "connections, credentials, notebook code, Spark pools, data flows, jobs and the data itself"
_POLICY = re.compile(
    r"policy\.|batchCount|isSequential|concurrency|parallelCopies|dataIntegrationUnits"
    r"|(?:source|sink)\.(?:queryTimeout|maxConcurrentConnections|writeBatch|disableMetrics|sqlWriterUseTableLock)"
)
# Microsoft suggests the year 2099 for a schedule that has no end.
_FOR_EVER = 2090
_LOSSES = re.compile(
    r"source|sink|translator|dataset|scripts|storedProcedure|database|parameters|body|method|url|function|notebook|pipeline|waitOn"
)


class Move(NamedTuple):
    """How the two sides were matched. `connections` has what each linked service or host became."""

    prefixes: list[str]
    not_moved: list[str]
    only_new: list[str]
    connections: dict[str, list[str]]


def are_of_two_products(old: Sequence[Target], new: Sequence[Target]) -> bool:
    """Synapse has Data Factory's format."""
    before, after = ({target.factory.service is FABRIC for target in side} for side in (old, new))
    return len(before) == len(after) == 1 and before != after


class Migration:
    """`uncompared` grows as its changes are found."""

    def __init__(self, old: Sequence[Target], new: Sequence[Target], viewer: Viewer) -> None:
        form = self.form = OneForm(old, new)
        self.uncompared: list[tuple[Resource, str]] = []
        self._viewer = viewer
        became = {viewer.text(name): list(map(viewer.text, found)) for name, found in sorted(form.connections.items())}
        not_moved, only_new = ([pipeline.name for pipeline in side] for side in form.unpaired)
        self.move = Move(form.prefixes, not_moved, only_new, became)

    def changes(self, compared: Mapping[Resource, list[Change]]) -> dict[Resource, list[Change]]:
        """`compared` has the differences between the two sides in their one form."""
        found: dict[Resource, list[Change]] = {}
        for old, new in self.form.pairs.items():
            formed = self.form.targets[1].factory.pipeline(new.name) or new
            own = [*self._steps(old, new), *self._meanings(old, new), *self._values(old, new), *self._starts(old, new)]
            own = [change._replace(text=self._viewer.text(change.text)) for change in own]
            explained = {change.subject for change in own if change.subject}
            rest = [one for one in compared.get(formed, []) if not (one.rank is Rank.WORK and one.subject in explained)]
            if told := [*own, *_as_losses(self._known(new, rest))]:
                found[formed] = told
        return found | dict(self._merged_servers())

    def _known(self, new: Pipeline, told: list[Change]) -> list[Change]:
        open_ = [change for change in told if not all(map(is_known, change.values))]
        self.uncompared += [
            (new, f'{change.path} of "{change.subject or new.name}" is set at deployment') for change in open_
        ]
        return [change for change in told if change not in open_]

    def _both(self, old: Pipeline, new: Pipeline) -> list[tuple[Activity, Activity]]:
        return [(step, twin) for step in old.active if (twin := new.find(step.name)) and twin.enabled]

    def _steps(self, old: Pipeline, new: Pipeline) -> Iterator[Change]:
        factory = self.form.homes[old]
        for step, twin in self._both(old, new):
            child = self.form.child(step) if step.spec.is_call and twin.spec.is_call else None
            if child and not self.form.child(twin):
                if re.search("(?i)adf|synapse", as_text(twin.setting("operationType"))):
                    self.uncompared.append((new, f'"{twin.name}" calls a pipeline outside Fabric'))
                else:
                    state = "is here under another id" if child in self.form.names else "has not moved"
                    yield effect(
                        f'"{twin.name}" calls no pipeline of this workspace: "{child.name}" {state}', Rank.WORK
                    )
            if (
                step.spec is VALIDATION
                and twin.spec is GET_METADATA
                and not any(one.spec is UNTIL for one in twin.containers)
            ):
                yield effect(
                    f'"{twin.name}" no longer waits for its file or table: a Get Metadata looks only once',
                    Rank.WORK,
                    twin.name,
                )
            if missing := [use.name for use in dataset_uses(step) if not factory.find(use.kind, use.name)]:
                self.uncompared.append(
                    (new, f'the dataset {quoted(missing)} of "{step.name}" is not among the old files')
                )
        ids = {step.name: as_text(step.setting("notebookId")) for step in new.of_type(FABRIC_NOTEBOOK)}
        if lost := [name for name, id_ in ids.items() if not self.form.homes[new].find(ResourceKind.NOTEBOOK, id_)]:
            self.uncompared.append((new, f"the notebooks of {quoted(lost)}, whose ids are not among the files"))

    def _meanings(self, old: Pipeline, new: Pipeline) -> Iterator[Change]:
        """The same text, where Fabric makes something else of it."""
        if self.form.homes[new].service is not FABRIC:
            return
        # By what the original read, and what is read in its place.
        shifts = {
            ("pipeline", "Pipeline"): "which is now an id and not the name. Use pipeline().PipelineName",
            ("datafactory", "DataFactory"): "which is now the workspace's id and not the factory's name",
        }
        if old.name.lower() != new.name.lower():
            shifts["pipeline", "PipelineName"] = f'which is now "{new.name}" and not "{old.name}"'
        for (before, after), shift in shifts.items():
            had = {step.key for step in readers_of(old, ReadKind.SYSTEM, before)}
            readers = [step for step in readers_of(new, ReadKind.SYSTEM, after) if step.key in had]
            grave = [step for step in readers if any(map(_decides_data, forward_slice([step], new.active)))]
            yield from (
                effect(
                    f'"{step.name}" uses pipeline().{after} in a name, a query or a condition, {shift}', Rank.MEANING
                )
                for step in grave
            )
            if rest := [step.name for step in readers if step not in grave]:
                yield effect(
                    f"{quoted(rest)} pass{'es' * (len(rest) == 1)} on pipeline().{after}, {shift}", Rank.MEANING
                )
        for steps, problem in (
            (
                [step for step in new.active if step.references(ReadKind.GLOBAL)],
                "a global parameter, which Fabric does not have",
            ),
            (
                [
                    step
                    for step in new.active
                    if any(read.keys[:3] == SYNAPSE_EXIT for read in step.references(ReadKind.ACTIVITY))
                ],
                "output.status.Output.result.exitValue, which in Fabric is output.result.exitValue",
            ),
            (
                [
                    step
                    for step in new.active
                    if step.setting("source", "formatSettings", "skipLineCount") not in (None, 0, "0")
                ],
                "Skip line count, which Fabric does not support",
            ),
            (
                list(filter(_sends_a_script_to_bigquery, new.active)),
                "several statements of BigQuery, of which Fabric gives the first one's result",
            ),
        ):
            if names := [step.name for step in steps]:
                yield effect(f"{quoted(names)} still use{'s' * (len(names) == 1)} {problem}", Rank.MEANING)

    def _values(self, old: Pipeline, new: Pipeline) -> Iterator[Change]:
        """The old files are of one stage, so its value has to be that of some value set."""
        azure, fabric = (self.form.homes[side] for side in self.form.by_product(old, new))
        given = lowered(azure.global_parameters)
        for binding, name in self.form.variables[new].items():
            was, now = given.get(name.lower()), binding.values_in(fabric)
            if was is None or not is_known(was) or not now:
                self.uncompared.append(
                    (new, f'the value of the global parameter "{name}" is not in both sets of files')
                )
            elif str(was) not in map(str, now.values()):
                before, after = shown_value(name, was, self._viewer), values_in_words(name, now, self._viewer)
                yield effect(
                    (
                        f'the library variable "{binding.variable}" is {after}, '
                        f'and the global parameter "{name}" was {before}'
                    ),
                    Rank.MEANING,
                )

    def _starts(self, old: Pipeline, new: Pipeline) -> Iterator[Change]:
        before, after = (reference_graph(self.form.homes[side]).triggers(side) for side in (old, new))
        live, left = [one for one in before if not is_stopped(one)], [one for one in after if not is_stopped(one)]
        if _fire_alike(live, left):
            pairs = dict(zip(live, cycle(left), strict=False))
        else:
            pairs = {}
            for trigger in before:
                free = [one for one in after if one not in pairs.values()]
                if twin := next((one for one in free if _fire_alike([trigger], [one])), None):
                    pairs[trigger] = twin
            timed = [one for one in live if one not in pairs and trigger_type(one.type).is_timed]
            pairs |= dict(zip(timed, [one for one in after if one not in pairs.values()], strict=False))
            for trigger in (one for one in before if one not in pairs):
                if is_stopped(trigger):
                    self.uncompared.append(
                        (new, f'the trigger "{trigger.name}" has no schedule here, and is stopped in the old files')
                    )
                else:
                    elsewhere = (
                        ""
                        if trigger_type(trigger.type) is SCHEDULE
                        else ". Fabric keeps such triggers out of git, so look there"
                    )
                    yield effect(
                        (
                            f'no schedule takes the place of "{trigger.name}", which '
                            f"started it {start_in_words(trigger)}{elsewhere}"
                        ),
                        Rank.START,
                    )
            for twin in (one for one in left if one not in pairs.values()):
                yield effect(f"it now also runs {start_in_words(twin)}", Rank.START)
        for trigger, twin in pairs.items():
            problems = _start_changes(trigger, twin, old, new, times=not _fire_alike(live, left))
            yield from (effect(f'the schedule for "{trigger.name}" {problem}', Rank.START) for problem in problems)

    def _merged_servers(self) -> Iterator[tuple[Resource, list[Change]]]:
        """Two linked services for different servers cannot both be one connection."""
        services: dict[str, dict[str, Resource]] = {}
        for factory in dict.fromkeys(self.form.homes[old] for old in self.form.pairs):
            for name, became in self.form.connections.items():
                if (service := factory.find(ResourceKind.LINKED_SERVICE, name)) and (
                    server := _server(service, factory)
                ):
                    for connection in became:
                        services.setdefault(connection, {}).setdefault(server, service)
        for connection, by_server in services.items():
            if len(by_server) > 1:
                first, *others = by_server.values()
                text = (
                    f"it became the connection {connection}, and so did "
                    f"{quoted([one.name for one in others])}, for another server"
                )
                yield first, [effect(self._viewer.text(text))]


def _server(service: Resource, factory: Factory) -> str:
    home: Json = {"linkedServiceName": {"referenceName": service.name}}
    namespace = Connection(Store({}, "", home), any_time(factory).trace.run, factory, {}, Holes()).namespace
    return "" if namespace.startswith(STAND_IN) or HOLE in namespace else namespace.partition("://")[2]


def _decides_data(step: Activity) -> bool:
    spec = step.spec
    return (
        spec.moves_data
        or spec.removes_data
        or spec.is_check
        or spec.is_choice
        or spec is SCRIPT
        or spec in (UNTIL, FILTER)
    )


def _sends_a_script_to_bigquery(step: Activity) -> bool:
    if "bigquery" not in as_text(step.setting("source", "type")).lower():
        return False
    return any(token.key == ";" for token in in_any_dialect(as_text(step.setting("source", "query")))[:-1])


def _fire_alike(old: Sequence[Resource], new: Sequence[Resource]) -> bool:
    before, after = ([schedule for schedule in map(schedule_of, side) if schedule] for side in (old, new))
    return len(before) == len(old) and len(after) == len(new) and not first_difference(before, after, RELEASED)


def _start_changes(trigger: Resource, twin: Resource, old: Pipeline, new: Pipeline, times: bool) -> Iterator[str]:
    """`times` is false if the schedules together fire as the triggers did."""
    if is_stopped(twin) != is_stopped(trigger):
        yield "is switched off" if is_stopped(twin) else "is on, and the trigger was stopped"
    before, after = schedule_of(trigger), schedule_of(twin)
    found = first_difference([before], [after], RELEASED) if times and before and after else None
    if found and after:
        first = f"{'now' if found[1] else 'no longer'} on {after.shown(found[0])}"
        yield f"runs {times_in_words(twin)}, was {times_in_words(trigger)}: {first}"
    elif not (before and after):
        yield f"runs {times_in_words(twin)}, was {times_in_words(trigger)}"
    was, now = end_of(trigger), end_of(twin)
    if now and now.year < _FOR_EVER and (not was or now.date() < was.date()):
        yield f"{'ended' if now < RELEASED else 'ends'} on {now.date()}, and the trigger " + (
            f"on {was.date()}" if was else "had no end"
        )
    passed = lowered(entry.arguments) if (entry := trigger_entries(trigger).get(old.name.lower())) else {}
    lost = [one.name for key, one in new.parameters.items() if key in passed and unwrap(passed[key]) != one.default]
    if lost and not twin.settings.get("parameters"):
        yield f"does not pass {quoted(lost)}, so the run gets the default"


def _as_losses(told: Sequence[Change]) -> list[Change]:
    """Here a setting that differs is no edit that somebody meant. Those on one side of a step are one effect."""
    found: list[Change] = []
    sides: dict[tuple[str, str], int] = {}
    for change in told:
        if change.about is About.EFFECT and change.path:
            sides.setdefault((change.subject, change.path), len(found))
        found += [change] if change.about is not About.DEFINITION else []
    edits = (change for change in told if change.about is About.DEFINITION)
    # The way of writing says more than its options, so it leads.
    for change in sorted(edits, key=lambda edit: edit.path != "sink.writeBehavior"):
        rank = Rank.POLICY if _POLICY.match(change.path) else Rank.DATA if _LOSSES.match(change.path) else change.rank
        side = change.subject, change.path.partition(".")[0]
        if rank is Rank.DATA and side in sides and side[1] in ("source", "sink"):
            lead = found[sides[side]]
            detail = change.text.removeprefix(f'"{change.subject}": ')
            found[sides[side]] = lead._replace(
                lines=(*lead.lines, f"{'+' if ' is now set' in detail else '-'} {detail}", *change.lines)
            )
            continue
        if rank is Rank.DATA:
            sides.setdefault(side, len(found))
        found.append(change._replace(about=About.DEFINITION if rank is Rank.EDIT else About.EFFECT, rank=rank))
    return found
