"""Looking down from a trigger or a pipeline: when it runs, what it starts, and what all that touches."""

from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import NamedTuple

from adflint.accesses.locations import MAYBE, NO, STAND_IN, YES, Answer, Location, Server, Sort, covers, overlap
from adflint.accesses.survey import Visit
from adflint.commands.lineage import End, LineageRow
from adflint.commands.typed_names import says_something
from adflint.graphs.references import reference_graph, trigger_targets
from adflint.graphs.traversal import closure
from adflint.model.factories import Factory
from adflint.model.json import as_list, as_text
from adflint.model.pipelines import Activity, Pipeline
from adflint.model.resources import Resource
from adflint.model.triggers import next_runs, state_of, watched, watched_path, when
from adflint.secrets.redaction import Redactor
from adflint.service.trigger_types import STORAGE_EVENT, trigger_type

VERBS = ("reads", "writes", "deletes", "calls")
_NEXT_RUNS = 5


class Writer(NamedTuple):
    """A step that writes where an event trigger watches. Unless it `is_sure`, only a run would tell."""

    activity: Activity
    end: End
    is_sure: bool


class Start(NamedTuple):
    """`schedule` says in words when it fires. A storage event `watches` a path."""

    trigger: Resource
    state: str
    schedule: str
    next: list[datetime]
    watches: str
    writers: list[Writer]


class Work(NamedTuple):
    """`pipelines` are all that it may start, the nearest first. `ends` has the steps that use each end, by verb."""

    pipelines: list[Pipeline]
    ends: dict[str, dict[End, list[Activity]]]
    unresolved: list[Activity]


def verb_of(end: End) -> str:
    return "deletes" if end.is_deleted else end.how


def start_of(trigger: Resource, rows: Iterable[LineageRow], now: datetime, redactor: Redactor) -> Start:
    """`rows` are those of its factory."""
    is_storage = trigger_type(trigger.type) is STORAGE_EVENT
    return Start(
        trigger,
        state_of(trigger, now),
        redactor.text(when(trigger)),
        next_runs(trigger, now, _NEXT_RUNS),
        redactor.text(watched_path(trigger)) if is_storage else "",
        list({writer[:2]: writer for writer in _writers(trigger, rows)}.values()) if is_storage else [],
    )


def work_of(top: Resource, factory: Factory, rows: Iterable[LineageRow]) -> Work:
    """A shared child counts only with the arguments that it gets from here."""

    def is_top(visit: Visit) -> bool:
        return visit.run.pipeline is top or top in visit.triggers

    graph = reference_graph(factory)
    first = [top] if isinstance(top, Pipeline) else [factory.pipeline(use.name) for use in trigger_targets(top)]
    pipelines = graph.descendants(filter(None, first))
    below = set(pipelines)
    own = [row for row in rows if row.activity.pipeline in below and any(map(is_top, closure(row.visits, Visit.above)))]
    ends: dict[str, dict[End, list[Activity]]] = {verb: {} for verb in VERBS}
    known: dict[object, End] = {}
    for end, activity in sorted(((end, row.activity) for row in own for end in row.ends), key=lambda pair: pair[0].key):
        steps = ends[verb_of(end)].setdefault(known.setdefault((verb_of(end), end.key), end), [])
        steps += [activity] * (activity not in steps)
    unresolved = (row.activity for row in own if row.unresolved or not all(end.exact for end in row.ends))
    return Work([pipeline for pipeline in pipelines if pipeline is not top], ends, list(dict.fromkeys(unresolved)))


def _writers(trigger: Resource, rows: Iterable[LineageRow]) -> Iterator[Writer]:
    account = as_text(trigger.settings.get("scope")).lower().partition("/storageaccounts/")[2].strip("/")
    events = as_list(trigger.settings.get("events"))
    verbs = {"deletes" if as_text(event).endswith("Deleted") else "writes" for event in events} or {"writes"}
    places = _watched_locations(trigger)
    for row in rows:
        for end in (end for end in row.ends if end.kind is Sort.PATH and verb_of(end) in verbs):
            if answer := min(_in_account(end, account), _under(end.location, places)):
                yield Writer(row.activity, end, answer is YES)


def _watched_locations(trigger: Resource) -> list[Location]:
    """The last step of its beginning may be the start of a file's name, or of a folder's."""
    begins, ends = watched(trigger)
    *folders, last = begins.split("/")
    file = ends.rpartition("/")[2]
    paths = [([*folders, f"{last}*{file}"], not last), *([([*folders, f"{last}*", f"*{file}"], True)] * bool(last))]
    return [Location(Sort.PATH, Server(()), tuple((step,) for step in steps), True, deep) for steps, deep in paths]


def _under(location: Location, places: list[Location]) -> Answer:
    # A path that is all holes would fit every trigger.
    if not says_something(location):
        return NO
    path = location._replace(server=Server(()))
    return max(max(covers(place, path), min(overlap(place, path), MAYBE)) for place in places)


def _in_account(end: End, account: str) -> Answer:
    scheme, _, host = end.namespace.partition("://")
    if scheme not in ("abfss", "wasbs"):
        return MAYBE if end.namespace.startswith(STAND_IN) else NO
    own = host.rpartition("@")[2].partition(".")[0]
    return (YES if own == account else NO) if own.isalnum() and account.isalnum() else MAYBE
