"""The schedule as the page's scripts get it. Times are seconds since 1970."""

import re
from collections.abc import Iterable, Mapping
from datetime import datetime, timedelta
from itertools import islice, takewhile

from adflint.accesses.locations import Sort
from adflint.accesses.texts import shown_text
from adflint.commands.history.durations import Durations
from adflint.commands.lineage import Lineage, LineageRow
from adflint.commands.stores import Stores
from adflint.commands.work import start_of
from adflint.graphs.references import trigger_targets, uses
from adflint.model.documents import Json
from adflint.model.factories import Factory
from adflint.model.pipelines import Pipeline
from adflint.model.resources import Resource
from adflint.model.schedules import EVEN_UNITS, Schedule
from adflint.model.triggers import end_of, schedule_of, watched_path, when
from adflint.model.wording import duration
from adflint.reports.page.index import Index
from adflint.reports.terminal import safe
from adflint.secrets.redaction import Redactor
from adflint.service.products import FABRIC, ResourceKind
from adflint.service.trigger_types import STORAGE_EVENT, trigger_type

_WEEKS = 5
_DAY = timedelta(days=1)
_SECOND = timedelta(seconds=1)
_MOST_OVERLAPS = 10
# People write a far year for "never".
_NEVER = 2999

# The first time, the step to the next, and how many there are.
Series = list[int]


def schedule_data(
    found: Lineage, stores: Stores, real: Mapping[Pipeline, Durations] | None, index: Index, redactor: Redactor
) -> dict[str, Json]:
    monday = index.today - index.today.weekday() * _DAY
    # The reader's zone may be up to a day from UTC.
    since, until = monday - _DAY, monday + (7 * _WEEKS + 1) * _DAY
    written = _written_paths(found, index)

    def hide(text: str) -> str:
        return safe(redactor.text(found.redactor.text(text)))

    def entry(factory: Factory, trigger: Resource) -> dict[str, Json]:
        spec, schedule, end = trigger_type(trigger.type), schedule_of(trigger), end_of(trigger)
        awaited = [use.name for use in uses(trigger) if use.kind is ResourceKind.TRIGGER and spec.has_window]
        facts: dict[str, Json] = {
            "kind": spec.noun.removeprefix("a ") or "other",
            "words": hide(when(trigger)),
            "timed": spec.is_timed,
            "end": end and end.year < _NEVER and str(end.date()),
            "awaits": list(map(hide, dict.fromkeys(awaited))),
            "lost": [hide(use.name) for use in trigger_targets(trigger) if not factory.pipeline(use.name)],
        }
        if spec is STORAGE_EVENT:
            start = start_of(trigger, _rows_near(trigger, written.get(factory, [])), index.today, found.redactor)
            writers = [(index.locate(step), stores.numbers([path])[0], sure) for step, path, sure in start.writers]
            facts |= {"watches": hide(start.watches), "writers": writers}
        return {key: fact for key, fact in facts.items() if fact} | (_times(schedule, since, until) if schedule else {})

    return {
        "today": int(index.today.timestamp()),
        "monday": int(monday.timestamp()),
        "weeks": _WEEKS,
        "fabric": any(factory.service is FABRIC for factory in index.factory_names),
        "hasHistory": real is not None,
        "triggers": [entry(*pair) for pair in index.triggers],
        "durations": [
            _durations(one, redactor) | {"pipeline": index.numbers[pipeline]}
            for pipeline, one in (real or {}).items()
            if index.reaching[pipeline]
        ],
    }


def _times(schedule: Schedule, since: datetime, until: datetime) -> dict[str, Json]:
    later = next(schedule.fires(until), None)
    return {"fires": fire_series(schedule, since, until), "later": later and int(later.timestamp())}


def fire_series(schedule: Schedule, since: datetime, until: datetime) -> list[Series]:
    fires = takewhile(until.__gt__, schedule.fires(since))
    times = [int(moment.timestamp()) for moment in islice(fires, 2)]
    if times[1:] and schedule.unit in EVEN_UNITS and not schedule.times:
        # There may be 50,000 more, all at this distance.
        last = min(until - _SECOND, schedule.end + schedule.delay if schedule.end else until)
        step = times[1] - times[0]
        return [[times[0], step, (int(last.timestamp()) - times[0]) // step + 1]]
    times += (int(moment.timestamp()) for moment in fires)
    # Uneven times repeat from hour to hour, or from day to day.
    orders = (sorted(times, key=lambda time: time % period) for period in (1, 3600, 86400))
    return min(map(_in_series, orders), key=len)


def _in_series(times: Iterable[int]) -> list[Series]:
    found: list[Series] = []
    for time in times:
        first, step, total = found[-1] if found else (time, 1, 2)
        if total == 1 and time > first:
            found[-1] = [first, time - first, 2]
        elif time == first + step * total:
            found[-1][2] += 1
        else:
            found.append([time, 1, 1])
    return found


def _written_paths(found: Lineage, index: Index) -> dict[Factory, list[tuple[str, LineageRow]]]:
    """Each as a row of its own, with the beginning of it that is spelt out."""
    homes = {pipeline: factory for factory, pipeline in index.pipelines}
    written: dict[Factory, list[tuple[str, LineageRow]]] = {}
    for row in found.rows:
        for end in (end for end in row.that("writes") if end.kind is Sort.PATH):
            beginning = _spelt_out("/".join(map(shown_text, end.location.parts)))
            written.setdefault(homes[row.activity.pipeline], []).append((beginning, row._replace(ends=(end,))))
    return written


def _rows_near(trigger: Resource, written: list[tuple[str, LineageRow]]) -> list[LineageRow]:
    """Comparing two paths in full is too slow to do for every trigger and every step."""
    watched = _spelt_out(watched_path(trigger))
    return [row for path, row in written if path.startswith(watched) or watched.startswith(path)]


def _spelt_out(path: str) -> str:
    return re.split("[‹*?]", path.lower())[0]


def _length(seconds: float) -> dict[str, Json]:
    """Beside ten minutes, seconds are noise."""
    return {"seconds": round(seconds), "words": duration(60 * round(seconds / 60) if seconds > 600 else seconds)}


def _durations(real: Durations, redactor: Redactor) -> dict[str, Json]:
    return {
        "runs": real.runs,
        "typical": _length(real.typical),
        "longest": _length(real.longest),
        "overlapped": len(real.overlaps),
        "overlaps": [
            {
                "start": int(overlap.later.start),
                "words": _length(max(overlap.seconds, 1))["words"],
                "runs": [safe(redactor.text(span.run.id)) for span in overlap],
            }
            for overlap in reversed(real.overlaps[-_MOST_OVERLAPS:])
        ],
    }
