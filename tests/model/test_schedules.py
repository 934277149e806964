"""When triggers fire. The listed schedules are the examples on Microsoft's page about schedule triggers."""

from datetime import UTC, datetime, timedelta
from itertools import islice

import pytest

from adflint.model.documents import Document
from adflint.model.resources import Resource
from adflint.model.schedules import first_difference
from adflint.model.triggers import RELEASED, schedule_of, state_of, when
from adflint.service.products import ResourceKind

QUARTERS = [0, 15, 30, 45]
WORKDAYS = ["monday", "tuesday", "wednesday", "thursday", "friday"]


def trigger(type_, settings, **extra):
    return Resource(ResourceKind.TRIGGER, "T", {"type": type_, "typeProperties": settings, **extra}, Document("", ""))


def timed(frequency, plan=None, start="2026-01-01T12:25:00", zone="UTC", interval=1, **extra):
    recurrence = {"frequency": frequency, "interval": interval, "startTime": start, "timeZone": zone, "schedule": plan}
    return trigger("ScheduleTrigger", {"recurrence": recurrence | extra})


def fabric(type_, **settings):
    frame = {"startDateTime": "2026-01-01T12:25:00", "endDateTime": "2099-01-01T00:00:00", "localTimeZoneId": "UTC"}
    return trigger("FabricSchedule", {"type": type_, **frame, **settings})


def fires(found, most, since="2027-01-01"):
    times = schedule_of(found).fires(datetime.fromisoformat(since).replace(tzinfo=UTC))
    return " ".join(f"{moment:%m-%dT%H:%M}" for moment in islice(times, most))


def on(day, *places):
    return [{"day": day, "occurrence": place} for place in places]


# The first of January 2027 is a Friday.
@pytest.mark.parametrize(
    ("frequency", "plan", "times", "words"),
    [
        ("Day", {"hours": [5]}, "01-01T05:25 01-02T05:25", "every day at 05:25 UTC"),
        ("Day", {"minutes": 15, "hours": 5}, "01-01T05:15 01-02T05:15", "every day at 05:15 UTC"),
        ("Day", {"minutes": [15], "hours": [17, 5]}, "01-01T05:15 01-01T17:15", "every day at 05:15 and 17:15 UTC"),
        (
            "Day",
            {"minutes": [15, 45], "hours": [5, 17]},
            "01-01T05:15 01-01T05:45 01-01T17:15",
            "every day at 05:15, 05:45, 17:15 and 17:45 UTC",
        ),
        ("Day", {"minutes": QUARTERS}, "01-01T00:00 01-01T00:15", "every 15 minutes"),
        ("Day", {"hours": list(range(24))}, "01-01T00:25 01-01T01:25", "every hour from 00:25 to 23:25 UTC"),
        ("Day", {"minutes": [0]}, "01-01T00:00 01-01T01:00", "every hour"),
        ("Hour", {"minutes": [15]}, "01-01T00:15 01-01T01:15", "every hour at 15 minutes past"),
        ("Week", {"hours": [17], "weekDays": ["saturday"]}, "01-02T17:25 01-09T17:25", "at 17:25 on Saturdays, UTC"),
        (
            "Week",
            {"hours": [17], "weekDays": ["monday", "wednesday", "friday"]},
            "01-01T17:25 01-04T17:25 01-06T17:25",
            "at 17:25 on Mondays, Wednesdays and Fridays, UTC",
        ),
        (
            "Week",
            {"minutes": [15, 45], "hours": [17], "weekDays": ["monday"]},
            "01-04T17:15 01-04T17:45 01-11T17:15",
            "at 17:15 and 17:45 on Mondays, UTC",
        ),
        (
            "Week",
            {"minutes": QUARTERS, "weekDays": WORKDAYS},
            "01-01T00:00 01-01T00:15",
            "every 15 minutes on weekdays, UTC",
        ),
        (
            "Week",
            {"minutes": QUARTERS, "hours": list(range(9, 17)), "weekDays": WORKDAYS},
            "01-01T09:00 01-01T09:15",
            "every 15 minutes from 09:00 to 16:45 on weekdays, UTC",
        ),
        (
            "Week",
            {"weekDays": ["tuesday", "thursday"]},
            "01-05T12:25 01-07T12:25",
            "at 12:25 on Tuesdays and Thursdays, UTC",
        ),
        ("Week", {"weekDays": [*WORKDAYS, "saturday", "sunday"]}, "01-01T12:25 01-02T12:25", "every day at 12:25 UTC"),
        (
            "Month",
            {"minutes": [0], "hours": [6], "monthDays": [28]},
            "01-28T06:00 02-28T06:00",
            "at 06:00 on day 28 of the month, UTC",
        ),
        (
            "Month",
            {"minutes": [0], "hours": [6], "monthDays": [-1]},
            "01-31T06:00 02-28T06:00",
            "at 06:00 on the last day of the month, UTC",
        ),
        (
            "Month",
            {"minutes": [0], "hours": [6], "monthDays": [1, -1]},
            "01-01T06:00 01-31T06:00 02-01T06:00",
            "at 06:00 on day 1 and the last day of the month, UTC",
        ),
        ("Month", {"monthDays": [1, 14]}, "01-01T12:25 01-14T12:25", "at 12:25 on days 1 and 14 of the month, UTC"),
        (
            "Month",
            {"monthDays": [31]},
            "01-31T12:25 03-31T12:25",
            "at 12:25 on day 31 of the month (not every month has one), UTC",
        ),
        (
            "Month",
            {"minutes": [0], "hours": [5], "monthlyOccurrences": on("friday", 1)},
            "01-01T05:00 02-05T05:00",
            "at 05:00 on the first Friday of the month, UTC",
        ),
        (
            "Month",
            {"monthlyOccurrences": on("friday", -3)},
            "01-15T12:25 02-12T12:25",
            "at 12:25 on the third last Friday of the month, UTC",
        ),
        (
            "Month",
            {"monthlyOccurrences": on("friday", 1, -1)},
            "01-01T12:25 01-29T12:25",
            "at 12:25 on the last Friday and the first Friday of the month, UTC",
        ),
        (
            "Month",
            {"monthlyOccurrences": on("friday", 5)},
            "01-29T12:25 04-30T12:25",
            "at 12:25 on the fifth Friday of the month (not every month has one), UTC",
        ),
        (
            "Month",
            {"minutes": QUARTERS, "monthlyOccurrences": on("friday", -1)},
            "01-29T00:00 01-29T00:15",
            "every 15 minutes on the last Friday of the month, UTC",
        ),
        (
            "Month",
            {"monthlyOccurrences": [{"day": "Sunday"}, *on("Monday", 1)]},
            "01-03T12:25 01-04T12:25 01-10T12:25",
            "at 12:25 on the first Monday and every Sunday of the month, UTC",
        ),
        ("Month", None, "01-01T12:25 02-01T12:25", "at 12:25 on day 1 of the month, UTC"),
    ],
)
def test_listed_times(frequency, plan, times, words):
    found = timed(frequency, plan)
    assert (fires(found, len(times.split())), when(found)) == (times, words)


@pytest.mark.parametrize("start", ["2017-04-07", "2017-04-05", "2017-04-01"])
def test_an_interval_counts_from_the_start(start):
    found = timed("Day", start=f"{start}T14:00:00Z", interval=2)
    assert fires(found, 3, "2017-04-08T13:00") == "04-09T14:00 04-11T14:00 04-13T14:00"


@pytest.mark.parametrize(("unit", "interval"), [("Minute", 37), ("Hour", 7), ("Day", 3), ("Week", 15), ("Month", 5)])
def test_skipping_ahead_gives_the_times_of_walking_from_the_start(unit, interval):
    plan = {"weekDays": ["Sunday", "Monday", "Saturday"]} if unit == "Week" else None
    schedule = schedule_of(timed(unit, plan, zone="Tokyo Standard Time", interval=interval))
    walked = list(islice(schedule.fires(schedule.start), 60))
    for position in range(1, 50):
        assert list(islice(schedule.fires(walked[position - 1] + timedelta(seconds=1)), 3)) == walked[position:][:3]


def test_days_follow_summer_time_and_hours_do_not():
    zone = "W. Europe Standard Time"
    daily, hourly = timed("Day", {"hours": [6], "minutes": [30]}, zone=zone), timed("Hour", zone=zone, interval=24)
    assert fires(daily, 2, "2027-03-27") == "03-27T05:30 03-28T04:30"
    assert fires(hourly, 2, "2027-03-27") == "03-27T11:25 03-28T11:25"
    assert when(daily) == "every day at 06:30, W. Europe time"


def test_nothing_fires_before_the_start_or_after_the_end():
    found = timed("Day", {"hours": [5, 17]}, start="2027-01-02T12:00:00", endTime="2027-01-03T12:00:00")
    assert fires(found, 9) == "01-02T17:00 01-03T05:00"
    assert [state_of(found, datetime(2027, 1, day, tzinfo=UTC)) for day in (3, 4)] == ["unknown", "ended"]


def test_a_start_that_is_left_open_does_not_matter_to_listed_times():
    assert when(timed("Day", {"hours": [5], "minutes": [0]}, start="#{start}#")) == "every day at 05:00 UTC"
    assert when(timed("Day", {"hours": [5]}, start=None)).startswith("every day, at times that are not known")


def test_a_window_fires_when_it_has_ended():
    settings = {"frequency": "Hour", "interval": 6, "startTime": "2027-01-01T00:00:00Z", "delay": "00:10:00"}
    assert fires(trigger("TumblingWindowTrigger", settings), 2) == "01-01T06:10 01-01T12:10"


@pytest.mark.parametrize(
    ("found", "times"),
    [
        (fabric("Cron", interval=90), "01-01T00:25 01-01T01:55"),
        (fabric("Daily", times=["18:00", "6:30"]), "01-01T06:30 01-01T18:00"),
        (fabric("weekly", times=["06:30"], weekdays=["Monday"]), "01-04T06:30 01-11T06:30"),
        (fabric("Monthly", times=["06:30"], recurrence=2, occurrence={"dayOfMonth": 31}), "01-31T06:30 03-31T06:30"),
        (
            fabric("Monthly", times=["06:30"], occurrence={"weekIndex": "Second", "WeekDay": "Monday"}),
            "01-11T06:30 02-08T06:30",
        ),
    ],
)
def test_fabric_schedules(found, times):
    assert fires(found, 2) == times


@pytest.mark.parametrize(
    ("found", "cause"),
    [
        (timed("Day", start="#{start}#"), "its start date"),
        (timed("Day", zone="CET"), "its time zone"),
        (timed("Day", interval=0), "its interval"),
        (timed("Day", {"hours": [24]}), "one of its hours"),
        (timed("Day", {"weekDays": ["Monday"]}), "the mixture"),
        (timed("Month", {"monthDays": [0]}), "one of its days"),
        (timed("Day", "daily"), "its recurrence"),
        (fabric("Daily", times=["6:30 PM"]), "one of its times"),
        (fabric("Daily"), "one of its times"),
    ],
)
def test_what_is_not_known_is_named(found, cause):
    assert schedule_of(found) is None
    assert cause in when(found)


@pytest.mark.parametrize("start", ["0001-01-01T00:00:00", "9999-12-31T23:59:59"])
@pytest.mark.parametrize("unit", ["Minute", "Week", "Month"])
def test_the_ends_of_the_calendar(start, unit):
    assert len(fires(timed(unit, start=start, zone="Tonga Standard Time", interval=1000), 5).split()) == 5


def test_schedules_are_compared_by_their_times():
    last, thirty_first = (schedule_of(timed("Month", {"monthDays": [day]})) for day in (-1, 31))
    assert first_difference([last], [thirty_first], RELEASED) == (datetime(2027, 2, 28, 12, 25, tzinfo=UTC), False)
    listed, even = schedule_of(timed("Day", {"minutes": [25]})), schedule_of(fabric("Cron", interval=60))
    assert first_difference([listed], [even], RELEASED) is None
