"""A schedule of any product: when it fires, and how to say that."""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime, time, timedelta
from heapq import merge
from itertools import count, dropwhile, islice, pairwise, takewhile, zip_longest
from typing import NamedTuple

from adflint.languages.expressions.timestamps import time_zone
from adflint.model import wording
from adflint.model.wording import listed

WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
ORDINALS = ("first", "second", "third", "fourth", "fifth")
# These keep even intervals when the clocks change. The others follow the clock of their zone.
EVEN_UNITS = {"minute": timedelta(minutes=1), "hour": timedelta(hours=1)}
UNITS = (*EVEN_UNITS, "day", "week", "month")
_DAY = timedelta(days=1)
_MOST_TIMES = 6
# Two schedules that agree on so many times have the same rhythm.
_MOST_COMPARED = 10_000


class Schedule(NamedTuple):
    """`start` and `end` are in UTC, and `zone` is a Windows id. `times` are on the clock of that zone.

    An hourly schedule takes only the minutes of its `times`. `weekdays` count from Monday as 0, each with its place in
    the month, or 0 for all. Negative places and `month_days` count from the end. A tumbling window `is_window`: it
    fires when each window has ended, and a `delay` later.
    """

    unit: str
    interval: int
    start: datetime
    end: datetime | None = None
    zone: str = "UTC"
    times: tuple[time, ...] = ()
    weekdays: tuple[tuple[int, int], ...] = ()
    month_days: tuple[int, ...] = ()
    is_window: bool = False
    delay: timedelta = timedelta()

    def fires(self, since: datetime) -> Iterator[datetime]:
        """From that moment on, in order and in UTC. There may be no end to them."""
        since = max(since - self.delay, self.start + timedelta(seconds=self.is_window))
        times = self._evenly(since) if self.unit in EVEN_UNITS else self._by_calendar(since)
        due = takewhile(lambda moment: not self.end or moment <= self.end, dropwhile(since.__gt__, times))
        return (moment + self.delay for moment in due)

    def _evenly(self, since: datetime) -> Iterator[datetime]:
        step = EVEN_UNITS[self.unit] * self.interval
        offsets = [timedelta(minutes=at.minute - self.local(self.start).minute) for at in self.times] or [timedelta()]
        for number in count(max((since - self.start) // step - 1, 0)):
            yield from (self.start + number * step + offset for offset in offsets)

    def _by_calendar(self, since: datetime) -> Iterator[datetime]:
        from dateutil import rrule

        zone, first = time_zone(self.zone), datetime.combine(self.local(self.start), time())
        if self.unit != "month":
            # A rule is walked from its start, which may lie years back.
            step = _DAY * self.interval * (7 if self.unit == "week" else 1)
            first += step * max((since - self.start) // step - 1, 0)
        days = rrule.rrule(
            rrule.MONTHLY if self.unit == "month" else rrule.WEEKLY if self.unit == "week" else rrule.DAILY,
            first,
            self.interval,
            rrule.SU,
            byweekday=[rrule.weekday(day, place) for day, place in self._placed()] or None,
            bymonthday=self.month_days or None,
        )
        for day in dropwhile(lambda day: day.date() < (since - _DAY).date(), days):
            yield from sorted({datetime.combine(day, at, zone).astimezone(UTC) for at in self.times})

    def _placed(self) -> Iterator[tuple[int, int | None]]:
        """rrule takes weekdays with and without a place to be two conditions, of which both must hold."""
        for day, place in self.weekdays:
            yield from ((day, each) for each in ([place] if place else range(1, 6) if self.unit == "month" else [None]))

    def local(self, moment: datetime) -> datetime:
        return moment.astimezone(time_zone(self.zone))

    def shown(self, moment: datetime) -> str:
        """Such as `Mon 2027-01-04 06:30`, on the clock of its zone."""
        local = self.local(moment)
        return f"{WEEKDAYS[local.weekday()][:3]} {local.date()} {local:%H:%M}"

    @property
    def zone_name(self) -> str:
        """Windows calls a zone Standard Time in summer too."""
        # The zone of London is not GMT in summer.
        return "UK time" if self.zone == "GMT Standard Time" else self.zone.replace(" Standard Time", " time")

    @property
    def words(self) -> str:
        """Such as `at 06:30 on Mondays, W. Europe time`. Its start and end are left out."""
        rhythm = every(self.interval, self.unit)
        if self.unit in EVEN_UNITS:
            said = rhythm + self._phase()
        elif self.unit == "day" or (self.unit, self.interval, len(self.weekdays)) == ("week", 1, 7):
            rhythm = rhythm.replace("week", "day")
            times = _times_in_words(self.times)
            is_plain = times.startswith("at") or self.interval > 1
            said = f"{rhythm} {times}" if is_plain else times
            if "at " in times or " to " in times or self.interval > 1:
                said += " UTC" if self.zone == "UTC" else f", {self.zone_name}"
        else:
            said = (
                f"{rhythm}, " * (self.interval > 1)
                + f"{_times_in_words(self.times)} on {self._days()}, {self.zone_name}"
            )
        late = f", {wording.duration(self.delay.total_seconds())} late" if self.delay else ""
        return f"{said}, as a window ends{late}" if self.is_window else said

    def _phase(self) -> str:
        """Where in the hour or the day an even interval falls, if that is always the same."""
        step = EVEN_UNITS[self.unit] * self.interval
        if step == _DAY and not self.times:
            return f" at {self.start:%H:%M} UTC"
        minutes = [at.minute for at in self.times] or [self.local(self.start).minute]
        return f" {_past(minutes)}" if self.unit == "hour" or step == EVEN_UNITS["hour"] else ""

    def _days(self) -> str:
        if self.unit == "week":
            days = [day for day, _ in self.weekdays]
            named = {(0, 1, 2, 3, 4): "weekdays", tuple(range(7)): "all days"}.get(tuple(days))
            return named or listed([f"{WEEKDAYS[day]}s" for day in days])
        numbers = [str(day) for day in self.month_days if day > 0]
        parts = [f"day{'s' * (len(numbers) > 1)} {listed(numbers)}"] * bool(numbers)
        parts += [_placed_in_words(day, "day") for day in self.month_days if day < 0]
        parts += [_placed_in_words(place, WEEKDAYS[day]) for day, place in self.weekdays]
        is_rare = any(abs(day) > 28 for day in self.month_days) or any(abs(place) > 4 for _, place in self.weekdays)
        return f"{listed(parts)} of the month" + " (not every month has one)" * is_rare

    @property
    def runs_a_day(self) -> int | None:
        """If that is the same number every day."""
        if self.unit not in EVEN_UNITS:
            return len(self.times) if (self.unit, self.interval) == ("day", 1) else None
        runs, left = divmod(_DAY, EVEN_UNITS[self.unit] * self.interval)
        return None if left else runs * (len(self.times) or 1)


def every(interval: int, unit: str) -> str:
    return f"every {wording.count(interval, unit) if interval > 1 else unit}"


def _placed_in_words(place: int, day: str) -> str:
    if place >= 0:
        return f"the {ORDINALS[place - 1]} {day}" if place else f"every {day}"
    if place < -len(ORDINALS):
        return f"day {-place} from the end"
    return f"the last {day}" if place == -1 else f"the {ORDINALS[-place - 1]} last {day}"


def _past(minutes: Sequence[int]) -> str:
    if list(minutes) == [0]:
        return "on the hour"
    return f"at {listed(list(map(str, minutes)))} minute{'s' * (list(minutes) != [1])} past"


def _times_in_words(times: Sequence[time]) -> str:
    minutes = [at.hour * 60 + at.minute for at in times]
    gaps = {later - earlier for earlier, later in pairwise(minutes)}
    if len(times) > 4 and len(gaps) == 1:
        gap = gaps.pop()
        rhythm = every(gap, "minute") if gap % 60 else every(gap // 60, "hour")
        whole_day = minutes[0] == 0 and minutes[-1] + gap == 24 * 60
        return rhythm + f" from {times[0]:%H:%M} to {times[-1]:%H:%M}" * (not whole_day)
    hours, past = sorted({at.hour for at in times}), sorted({at.minute for at in times})
    if len(times) > _MOST_TIMES and len(past) > 1 and len(hours) * len(past) == len(times):
        return f"{_past(past)} {'every hour' if len(hours) == 24 else f'the hours {listed(list(map(str, hours)))}'}"
    return f"at {listed([f'{at:%H:%M}' for at in times])}"


def first_difference(old: Sequence[Schedule], new: Sequence[Schedule], since: datetime) -> tuple[datetime, bool] | None:
    """The first minute in the year from `since` at which only one side fires, and whether that is the new one.

    Their ends are left out.
    """

    def is_documented(moment: datetime) -> bool:
        """What the service does with a time that a change of the clocks skips or repeats is not."""
        hours = timedelta(hours=2)
        return all(
            one.local(moment - hours).utcoffset() == one.local(moment + hours).utcoffset() for one in (*old, *new)
        )

    def minutes(side: Sequence[Schedule]) -> Iterator[datetime]:
        in_year = takewhile((since + 366 * _DAY).__gt__, merge(*(one._replace(end=None).fires(since) for one in side)))
        return (moment.replace(second=0) for moment in in_year if is_documented(moment))

    for was, now in islice(zip_longest(minutes(old), minutes(new)), _MOST_COMPARED if old != new else 0):
        if was != now:
            return min((moment, is_new) for moment, is_new in ((was, False), (now, True)) if moment)
    return None
