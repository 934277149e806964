"""What a trigger's definition says about when it starts its pipelines."""

import re
from datetime import UTC, datetime, time, timedelta, tzinfo
from itertools import islice

from adflint.languages.expressions.errors import ExpressionError, Undocumented
from adflint.languages.expressions.timestamps import time_zone
from adflint.model.documents import Json, Place, Pointer
from adflint.model.factories import Factory
from adflint.model.json import as_integer, as_list, as_object, as_seconds, as_text, dig, lowered
from adflint.model.memory import memoized
from adflint.model.resources import Resource
from adflint.model.schedules import EVEN_UNITS, ORDINALS, UNITS, WEEKDAYS, Schedule, every
from adflint.model.wording import listed
from adflint.service.products import FABRIC, ResourceKind
from adflint.service.trigger_types import CUSTOM_EVENT, FABRIC_SCHEDULE, STORAGE_EVENT, trigger_type
from adflint.version import RELEASE_DATE

# What stands for "now" wherever the same input must give the same bytes.
RELEASED = datetime.fromisoformat(RELEASE_DATE).replace(tzinfo=UTC)
_ANY_STARTS = datetime(2000, 1, 1, tzinfo=UTC), datetime(2000, 1, 2, 1, 1, tzinfo=UTC)
_FABRIC_UNITS = {"cron": "minute", "daily": "day", "weekly": "week", "monthly": "month"}
# The longest intervals: ten years for Fabric's minutes, and Data Factory's limit for the calendar's units.
_LONGEST = {"minute": 5_270_400, "hour": 87_840, "day": 1000, "week": 1000, "month": 1000}


class FabricSchedule(Resource):
    """An entry of a `.schedules` file, in the form of a trigger. Its settings are the entry's `configuration`."""

    def place(self, *pointer: str | int) -> Place:
        inside = ("configuration", *pointer[1:]) if pointer[:1] == ("typeProperties",) else ("enabled",)
        return Place(self.document, (*self.pointer, *inside))


class _Unclear(Exception):
    """It holds what is left open or cannot be read, such as "its start date"."""


def is_stopped(trigger: Resource) -> bool:
    """One whose file does not say is taken to be started."""
    return as_text(trigger.properties.get("runtimeState")).lower() == "stopped"


def is_started(trigger: Resource) -> bool:
    """Whether its file says so."""
    return as_text(trigger.properties.get("runtimeState")).lower() == "started"


def state_of(trigger: Resource, now: datetime = RELEASED) -> str:
    """`started`, `stopped`, `ended`, or `unknown` if its file does not say."""
    if is_stopped(trigger):
        return "stopped"
    return "ended" if (end := end_of(trigger)) and end < now else "started" if is_started(trigger) else "unknown"


def is_idle(trigger: Resource, now: datetime = RELEASED) -> bool:
    """Whether it surely starts nothing."""
    return state_of(trigger, now) in ("stopped", "ended")


def time_settings(trigger: Resource) -> tuple[Pointer, Pointer, Pointer]:
    """Where its start, its end and its time zone stand under `typeProperties`."""
    spec = trigger_type(trigger.type)
    if spec is FABRIC_SCHEDULE:
        return ("startDateTime",), ("endDateTime",), ("localTimeZoneId",)
    home = () if spec.has_window else ("recurrence",)
    return (*home, "startTime"), (*home, "endTime"), (*home, "timeZone")


def end_of(trigger: Resource) -> datetime | None:
    """On the clock of its zone. It is known even where the rest of the schedule is not."""
    _, end, zone_name = (dig(trigger.settings, *pointer) for pointer in time_settings(trigger))
    if not end:
        return None
    try:
        zone = _zone(zone_name)
    except _Unclear:
        zone = UTC
    try:
        return _moment(end, zone, "").astimezone(zone)
    except _Unclear:
        return None


def schedule_of(trigger: Resource) -> Schedule | None:
    """None for an event, and if the files leave its times open."""
    found = _read(trigger)
    return found if isinstance(found, Schedule) else None


def next_runs(trigger: Resource, now: datetime, most: int) -> list[datetime]:
    schedule = schedule_of(trigger)
    return list(islice(schedule.fires(now), most)) if schedule and not is_stopped(trigger) else []


def when(trigger: Resource) -> str:
    """What follows "it runs", for any trigger. It may quote the user's text."""
    spec, settings = trigger_type(trigger.type), trigger.settings
    if schedule := schedule_of(trigger):
        return schedule.words
    events = [
        as_text(event).rpartition("Blob" if spec is STORAGE_EVENT else "\0")[2]
        for event in as_list(settings.get("events"))
    ]
    if spec is STORAGE_EVENT:
        return f"when a file is {listed(events, 'or').lower() or 'changed'} at {watched_path(trigger)}"
    if spec is CUSTOM_EVENT:
        return f"on the event {listed(events, 'or')}" if any(events) else "on a custom event"
    if not spec.is_timed:
        return "at times that adflint does not read"
    own = settings if spec.has_window else as_object(settings.get("recurrence"))
    unit, interval = as_text(own.get("frequency")).lower(), as_integer(own.get("interval", 1))
    rhythm = every(interval, unit) if unit in UNITS and interval and interval > 0 else "on a schedule"
    return f"{rhythm}, at times that are not known: {_read(trigger)} is left open or cannot be read"


def watched(trigger: Resource) -> tuple[str, str]:
    """How the paths that a storage event watches begin, from their container down, and how they end."""
    keys = "blobPathBeginsWith", "blobPathEndsWith"
    begins, ends = (value if isinstance(value := trigger.settings.get(key) or "", str) else "*" for key in keys)
    container, _, rest = begins.lstrip("/").partition("/")
    return f"{container or '*'}/{'' if rest == 'blobs' else rest.removeprefix('blobs/')}", ends.replace("/blobs/", "/")


def watched_path(trigger: Resource) -> str:
    return "*".join(watched(trigger))


@memoized
def _read(trigger: Resource) -> Schedule | str | None:
    """Text names what is unclear."""
    if not trigger_type(trigger.type).is_timed:
        return None
    start, end, zone_name = (dig(trigger.settings, *pointer) for pointer in time_settings(trigger))
    try:
        zone = _zone(zone_name)
        frame = Schedule("", 1, RELEASED, _moment(end, zone, "its end date") if end else None, zone_name or "UTC")
        try:
            first = _moment(start, zone, "its start date")
        except _Unclear:
            # A schedule that lists all its times takes nothing from its start.
            one, other = (_from(trigger, frame._replace(start=moment)) for moment in _ANY_STARTS)
            if one.interval > 1 or one._replace(start=other.start) != other or (one.unit == "hour" and not one.times):
                raise
            return one
        return _from(trigger, frame._replace(start=first))
    except _Unclear as unclear:
        return str(unclear)


def _from(trigger: Resource, frame: Schedule) -> Schedule:
    spec, settings = trigger_type(trigger.type), trigger.settings
    if spec is FABRIC_SCHEDULE:
        return _completed(_of_fabric(frame, settings))
    found = _of_recurrence(frame, settings if spec.has_window else as_object(settings.get("recurrence")))
    delay = as_seconds(settings.get("delay") or "00:00:00")
    if delay is None or delay > _LONGEST["minute"] * 60:
        raise _Unclear("its delay")
    return _completed(found._replace(is_window=spec.has_window, delay=timedelta(seconds=delay)))


def _of_recurrence(frame: Schedule, recurrence: dict[str, Json]) -> Schedule:
    unit, plan = as_text(recurrence.get("frequency")).lower(), recurrence.get("schedule") or {}
    interval = _interval(recurrence.get("interval", 1), unit)
    unit, interval = ("month", 12 * interval) if unit == "year" else (unit, interval)
    if unit not in UNITS or not isinstance(plan, dict):
        raise _Unclear("its recurrence")
    hours, minutes, month_days, weekdays, occurrences = (
        _entries(lowered(plan).get(key)) for key in ("hours", "minutes", "monthdays", "weekdays", "monthlyoccurrences")
    )
    # The service refuses most of these mixtures, and does not say what the others do.
    if (
        (weekdays and unit != "week")
        or ((month_days or occurrences) and unit != "month")
        or (month_days and occurrences)
        or (hours and unit in EVEN_UNITS)
        or (minutes and unit == "minute")
    ):
        raise _Unclear("the mixture of its times and its frequency")
    minutes = [_number(minute, range(60), "one of its minutes") for minute in minutes]
    hours = [_number(hour, range(24), "one of its hours") for hour in hours]
    # Minutes alone mean every hour.
    hours = hours or [*range(1 if unit == "hour" else 24)] * bool(minutes)
    places = ((entry.get("day"), entry.get("occurrence") or 0) for entry in map(lowered, occurrences))
    return frame._replace(
        unit=unit,
        interval=interval,
        times=tuple(
            time(hour, minute) for hour in set(hours) for minute in set(minutes) or [frame.local(frame.start).minute]
        ),
        weekdays=(
            *((_weekday(day), 0) for day in weekdays),
            *((_weekday(day), _number(place, range(-5, 6), "one of its days")) for day, place in places),
        ),
        month_days=tuple(_number(day or None, range(-31, 32), "one of its days") for day in month_days),
    )


def _of_fabric(frame: Schedule, settings: dict[str, Json]) -> Schedule:
    unit = _FABRIC_UNITS.get(as_text(settings.get("type")).lower())
    if unit is None:
        raise _Unclear("its type")
    written = {"minute": settings.get("interval"), "month": settings.get("recurrence", 1)}.get(unit, 1)
    found = frame._replace(unit=unit, interval=_interval(written, unit))
    if unit == "minute":
        return found
    found = found._replace(times=tuple(map(_time, _entries(settings.get("times")) or [None])))
    if unit == "week":
        return found._replace(
            weekdays=tuple((_weekday(day), 0) for day in _entries(settings.get("weekdays")) or [None])
        )
    if unit == "day":
        return found
    occurrence = lowered(settings.get("occurrence"))
    if (place := as_text(occurrence.get("weekindex")).lower()) in ORDINALS:
        return found._replace(weekdays=((_weekday(occurrence.get("weekday")), ORDINALS.index(place) + 1),))
    return found._replace(month_days=(_number(occurrence.get("dayofmonth"), range(1, 32), "its day"),))


def _completed(schedule: Schedule) -> Schedule:
    """What a schedule does not list comes from its start."""
    first, unit = schedule.local(schedule.start), schedule.unit
    times = schedule.times or ([] if unit in EVEN_UNITS else [time(first.hour, first.minute)])
    weekdays = schedule.weekdays or [(first.weekday(), 0)] * (unit == "week")
    month_days = schedule.month_days or [first.day] * (unit == "month" and not weekdays)
    return schedule._replace(
        # Nothing fires before the start, and no listed time has seconds.
        start=schedule.start.replace(second=0) if not schedule.times else schedule.start,
        times=tuple(sorted(set(times))),
        weekdays=tuple(sorted(set(weekdays))),
        month_days=tuple(sorted(set(month_days))),
    )


def _entries(value: Json) -> list[Json]:
    return value if isinstance(value, list) else [] if value is None else [value]


def _number(value: Json, allowed: range, what: str) -> int:
    number = as_integer(value)
    if number is None or number not in allowed:
        raise _Unclear(what)
    return number


def _interval(value: Json, unit: str) -> int:
    return _number(value, range(1, _LONGEST.get(unit, 10) + 1), "its interval")


def _weekday(value: Json) -> int:
    if as_text(value).capitalize() not in WEEKDAYS:
        raise _Unclear("one of its days")
    return WEEKDAYS.index(value.capitalize())


def _time(value: Json) -> time:
    found = re.fullmatch(r"(\d\d?):(\d\d)(?::00)?", as_text(value).strip()) or ("", "", "")
    return time(_number(found[1], range(24), "one of its times"), _number(found[2], range(60), "one of its times"))


def _zone(name: Json) -> tzinfo:
    try:
        return time_zone(as_text(name or "UTC"))
    except (ExpressionError, Undocumented):
        raise _Unclear("its time zone") from None


def _moment(value: Json, zone: tzinfo, what: str) -> datetime:
    """A Z or an offset overrules the zone."""
    try:
        moment = datetime.fromisoformat(as_text(value))
    except ValueError:
        raise _Unclear(what) from None
    # People write the first or the last year for "always", and there is no room to count on from those.
    moment = moment if 1 < moment.year < 9000 else moment.replace(year=max(2, min(moment.year, 8996)))
    return (moment if moment.tzinfo else moment.replace(tzinfo=zone)).astimezone(UTC).replace(microsecond=0)


def shows_starts(factory: Factory) -> bool:
    """Whether a pipeline that no trigger reaches is untriggered. Fabric keeps events and intervals out of git."""
    return factory.service is not FABRIC and bool(factory.of_kind(ResourceKind.TRIGGER))
