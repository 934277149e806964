"""What runs when. The page is made on Wednesday 17 March 2027, and Europe's clocks go forward on the 28th."""

import json
from datetime import UTC, datetime, time, timedelta
from itertools import takewhile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from playwright.sync_api import expect

from adflint.model.schedules import Schedule
from adflint.reports.page.schedule import fire_series
from builders import call, copy, external, pipeline, reference, resource, save, save_factory
from exports import export, real_run, row, run_id
from helpers import run
from lineage_builders import load, shop

LINK = "#view=schedule&zone=UTC"
NAMES = "#view td:first-child > a"
SINCE = datetime(2027, 3, 14, tzinfo=UTC)


def trigger(name, starts, kind, settings, state="Started"):
    entries = [{"pipelineReference": reference(starts, "Pipeline")}]
    return resource(name, kind, settings, pipelines=entries, **({"runtimeState": state} if state else {}))


def timed(name, starts="Main", frequency="Day", state="Started", plan=None, **more):
    recurrence = {"frequency": frequency, "interval": 1, "startTime": "2026-01-01T02:00:00", "schedule": plan, **more}
    return trigger(name, starts, "ScheduleTrigger", {"recurrence": recurrence}, state)


def on_file(name, begins):
    watch = {
        "blobPathBeginsWith": begins,
        "events": ["Microsoft.Storage.BlobCreated"],
        "scope": "/storageAccounts/shop",
    }
    return trigger(name, "Main", "BlobEventsTrigger", watch)


def drop(name, folder):
    sides = {"source": {"type": "AzureSqlSource"}, "sink": {"type": "DelimitedTextSink"}}
    ends = {
        "inputs": [reference("ds_sql", table="Out")],
        "outputs": [reference("ds_lake", folder=folder, file="a.csv")],
    }
    return external(name, "Copy", "", sides, **ends)


@pytest.fixture
def factory(tmp_path):
    pipelines = [
        pipeline(load("Load", "Orders")),
        pipeline(call("Call", "Wide"), name="Top"),
        pipeline(*(load(f"Load {n}", f"T{n}") for n in range(5)), name="Wide"),
        pipeline(drop("Drop", "inbox"), drop("Elsewhere", "outbox"), drop("Any", "in@{pipeline().RunId}"), name="Old"),
    ]
    triggers = [
        timed("Berlin", "Top", plan={"hours": [6], "minutes": [30]}, timeZone="W. Europe Standard Time"),
        timed("Sundays", frequency="Week", plan={"weekDays": ["Sunday"], "hours": [23]}, state=None),
        timed("Minutely", frequency="Minute"),
        timed("Yearly", frequency="Month", interval=12),
        timed("Paused", state="Stopped"),
        timed("Over", "Old", endTime="2027-02-01T00:00:00"),
        timed("Vague", "Lost", timeZone="Mars"),
        on_file("Arrival", "/raw/blobs/inbox/"),
        trigger("Order", "Main", "CustomEventsTrigger", {"events": ["Placed"]}),
    ]
    return shop(tmp_path / "factory", *pipelines, trigger=triggers)


def row_of(page, name):
    return page.locator("#view tbody tr").filter(has=page.locator("td:first-child > a").get_by_text(name, exact=True))


def labels(page, name):
    return row_of(page, name).locator(".days span")


@settings(deadline=None, max_examples=60)
@given(
    st.sampled_from(["minute", "hour", "day", "week"]),
    st.integers(1, 40),
    st.sets(st.builds(time, st.integers(0, 23), st.integers(0, 59)), min_size=1, max_size=6),
    st.integers(-9000, 30000),
    st.none() | st.integers(0, 30000),
    st.sampled_from([0, 90, 7200]),
)
def test_series_hold_just_the_times_of_the_schedule(unit, interval, times, start, end, delay):
    minute, until, is_even = timedelta(minutes=1), SINCE + timedelta(days=16), unit in ("minute", "hour")
    frame = SINCE + start * minute, end and SINCE + end * minute, "W. Europe Standard Time"
    schedule = Schedule(unit, interval, *frame, () if is_even else tuple(sorted(times)))
    schedule = schedule._replace(is_window=bool(delay), delay=timedelta(seconds=delay))
    held = (first + n * step for first, step, total in fire_series(schedule, SINCE, until) for n in range(total))
    assert sorted(held) == [moment.timestamp() for moment in takewhile(until.__gt__, schedule.fires(SINCE))]


def test_uneven_times_take_little_room():
    times = tuple(time(hour, minute) for hour in range(24) for minute in (0, 5, 20))
    assert len(fire_series(Schedule("day", 1, SINCE, times=times), SINCE, SINCE + timedelta(days=37))) == 3


def test_each_trigger_has_its_state_and_its_words(visit, factory):
    page = visit(factory, LINK)
    expect(page.locator("#view td:first-child")).to_have_text(
        [
            "Berlin startedIt runs every day at 06:30, W. Europe time.",
            "Sundays state unknownIt runs at 23:00 on Sundays, UTC.",
            "Minutely startedIt runs every minute.",
            "Yearly startedIt runs every 12 months, at 02:00 on day 1 of the month, UTC.",
            "Vague startedIt runs every day, at times that are not known: "
            "its time zone is left open or cannot be read.",
            "Arrival startedIt runs when a file is created at raw/inbox/*.",
            "Order startedIt runs on the event Placed.",
            "Paused stoppedIf started, it runs every day at 02:00 UTC.",
            "Over endedIt ran every day at 02:00 UTC, until Mon 1 Feb 2027.",
        ]
    )
    expect(row_of(page, "Yearly")).to_contain_text("No run in this week. Next run: Sat 1 Jan 2028, 02:00")
    expect(row_of(page, "Over")).to_contain_text("No run in this week, or later.")
    expect(row_of(page, "Vague")).to_contain_text("Lost, which was not read")
    assert row_of(page, "Minutely").locator(".band").get_attribute("d").count("M") == 1


def test_zone_and_week_are_kept_in_the_address(visit, factory):
    page = visit(factory, "#view=schedule", timezone_id="Asia/Tokyo")
    expect(page.locator(".period h2")).to_have_text("Mon 15 Mar 2027 to Sun 21 Mar 2027, Asia/Tokyo")
    expect(labels(page, "Sundays")).to_have_text(["08:00", *[""] * 6])
    page.get_by_label("Time zone").select_option("UTC")
    page.get_by_role("button", name="Next week").press("Enter")
    expect(page.get_by_role("button", name="Next week")).to_be_focused()
    page.reload()
    expect(labels(page, "Berlin")).to_have_text([*["05:30"] * 6, "04:30"])
    page.get_by_label("Time zone").select_option("Europe/Berlin")
    expect(labels(page, "Minutely")).to_have_text([*["1,440 runs"] * 6, "1,380 runs"])
    page.get_by_label("Day", exact=True).select_option("Sunday")
    expect(row_of(page, "Minutely")).to_contain_text("1,380 runs from 00:00 to 23:59")


@pytest.mark.parametrize("zone", ["Pacific/Kiritimati", "Etc/GMT%2B12", "Asia/Kathmandu"])
def test_first_and_last_week_are_whole_in_any_zone(visit, factory, zone):
    page = visit(factory, f"#view=schedule&zone={zone}")
    expect(page.get_by_role("button", name="Previous week")).to_be_disabled()
    for _ in range(6):
        expect(labels(page, "Minutely")).to_have_text(["1,440 runs"] * 7)
        page.get_by_role("button", name="Next week").press("Enter")
    expect(page.locator(".period h2")).to_contain_text("Mon 12 Apr 2027")


def test_link_from_another_report_says_what_is_missing(visit, factory):
    page = visit(factory, "#view=schedule&zone=Mars&week=2020-01-06&sort=constructor&day=x")
    expect(page.locator("#view .notice")).to_contain_text(
        "week of 2020-01-06. This browser does not know the time zone"
    )
    expect(page.locator(".period h2")).to_have_text("Mon 15 Mar 2027 to Sun 21 Mar 2027, UTC")


def test_screen_reader_gets_the_times_in_a_sentence(visit, factory):
    page = visit(factory, f"{LINK}&week=2027-03-22")
    expect(page.get_by_role("columnheader", name="Times in UTC", exact=True)).to_have_count(1)
    for said in ("Saturday: 05:30. Sunday: 04:30.", "Every day: 1,440 runs from 00:00 to 23:59."):
        expect(page.get_by_role("cell", name=said)).to_have_count(1)


def test_storage_event_names_the_steps_that_write_there(visit, factory):
    expect(row_of(visit(factory, LINK), "Arrival").locator("td:nth-child(2) > div")).to_have_text(
        [
            "Watches raw/inbox/*",
            "Fired by Old › Drop (raw/inbox/a.csv)",
            "Possibly fired by Old › Any (raw/in‹RunId›/a.csv)",
        ]
    )


def test_what_a_trigger_writes_leads_to_lineage(visit, factory):
    page = visit(factory, f"{LINK}&q=stg.t4")
    expect(page.locator(NAMES)).to_have_text(["Berlin"])
    expect(row_of(page, "Berlin")).to_contain_text("Calls WideWrites dw.stg.T4, dw.stg.T0")
    page.get_by_role("link", name="5 names in all").click()
    expect(page.locator("h1:visible")).to_have_text("Lineage")
    expect(page.locator("#view tbody tr")).to_have_count(5)


def test_filters_and_orders(visit, factory):
    page = visit(factory, f"{LINK}&sort=runs")
    page.get_by_label("Show", exact=True).select_option("With a run on the days shown")
    expect(page.locator(NAMES)).to_have_text(["Minutely", "Berlin", "Paused", "Sundays"])
    page.get_by_label("State").select_option("started")
    page.get_by_label("Sort by").select_option("name")
    expect(page.locator(NAMES)).to_have_text(["Berlin", "Minutely"])


def test_history_gives_the_marks_their_length(visit, factory, tmp_path):
    lengths = {0: 6 * 3600, 5: 600, 24: 3 * 3600}
    runs = [real_run(n, "Succeeded", row("Call", seconds=seconds), pipeline="Top") for n, seconds in lengths.items()]
    folder = export(tmp_path / "runs", [record for one in runs for record in one])
    page = visit(factory, f"{LINK}&day=Monday", arguments=["--history", folder])
    berlin = row_of(page, "Berlin")
    expect(berlin).to_contain_text("Typically takes 3 hours. The longest of 3 real runs took 6 hours.")
    widths = [berlin.locator(f".{name}").evaluate("(path) => path.getBBox().width") for name in ("typical", "longest")]
    assert widths == pytest.approx([1000 / 8, 1000 / 4], abs=0.1)
    expect(row_of(page, "Paused")).to_contain_text("No real run to measure")
    page.get_by_label("Show", exact=True).select_option("With runs that overlapped")
    expect(page.locator(NAMES)).to_have_text(["Berlin"])
    berlin.get_by_text("1 run began before an earlier one had ended").press("Enter")
    expect(berlin.get_by_text(f"Mon 2 Nov 2026, 07:00, for 10 minutes: {run_id(5)} with {run_id(0)}")).to_be_visible()


def test_many_triggers_fit_a_phone_and_paper(visit, tmp_path):
    triggers = [timed(f"tr_load_of_region_{n}", frequency=("Minute", "Day")[n % 2]) for n in range(170)]
    page = visit(save_factory(tmp_path / "factory", pipeline(copy("Load")), trigger=triggers), LINK)
    assert len(json.dumps(json.loads(page.locator("#data").text_content())["schedule"])) < 170 * 200
    page.mouse.wheel(0, 3000)
    expect(page.locator("h1:visible")).not_to_be_in_viewport()
    expect(page.locator("#view thead")).to_be_in_viewport(ratio=1)
    page.set_viewport_size({"width": 320, "height": 600})
    assert page.evaluate("document.documentElement.scrollWidth") <= 320
    page.set_viewport_size({"width": 700, "height": 900})
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    page.emulate_media(media="print")
    expect(page.locator("#view tbody .strokes:visible")).to_have_count(170)
    assert page.evaluate("document.documentElement.scrollWidth") <= 700


def test_delay_beyond_the_calendar_leaves_the_times_unknown(visit, tmp_path):
    window = {"frequency": "Hour", "interval": 1, "startTime": "2026-01-01T00:00:00Z", "delay": "999999.00:00:00"}
    late = trigger("Late", "Main", "TumblingWindowTrigger", window)
    page = visit(save_factory(tmp_path / "factory", pipeline(copy("Load")), trigger=[late]), LINK)
    expect(row_of(page, "Late")).to_contain_text("Its times are not known.")


def test_what_a_trigger_watches_stays_text_and_holds_no_secret(visit, tmp_path):
    watching = on_file("Arrival", "/raw/blobs/<img src=x>?sv=2020-08-04&sig=Zq8vT3kLm9XwB2nR7cYd4HsJ6fGp1Ae5")
    page = visit(save_factory(tmp_path / "factory", pipeline(copy("Load")), trigger=[watching]), LINK)
    expect(row_of(page, "Arrival")).to_contain_text("Watches raw/<img src=x>")
    assert "Zq8vT3kLm9" not in page.content()


def test_trigger_ends_by_the_day_and_not_by_the_hour(tmp_path):
    root = save_factory(tmp_path, pipeline(copy("Load")), trigger=[timed("Last", endTime="2027-03-17T12:00:00")])
    morning, night, after = (
        run("report", root, "--format", "html", "--now", f"2027-03-{time}").stdout
        for time in ("17T01:00", "17T23:00", "18T01:00")
    )
    assert morning == night
    assert ['"state":"ended"' in one for one in (night, after)] == [False, True]


def test_other_views_know_that_a_trigger_has_ended(visit, factory):
    page = visit(factory)
    expect(page.locator("#overview .triggers .name:has(.idle)")).to_have_text(["Over ended", "Paused stopped"])
    page.goto(page.url.partition("#")[0] + "#view=failures")
    expect(page.get_by_label("Trigger").locator("option[value=Over]")).to_have_text("Over (ended)")
    expect(page.locator("#view tbody tr").last).to_contain_text("Over ended")
    page.goto(page.url.partition("#")[0] + "#view=calls&trigger=Over")
    expect(page.locator(".box.trigger")).to_contain_text("Trigger, ended")
    expect(page.locator(".focus")).to_contain_text("It ran every day at 02:00 UTC")
    page.get_by_role("link", name="See the schedule").click()
    expect(page.locator(NAMES)).to_have_text(["Over"])


def test_fabric_pipeline_is_never_called_untriggered(visit, tmp_path):
    for one in (
        pipeline(call("Call", "Child"), name="Top"),
        pipeline(copy("Load"), copy("Log", "Load:F"), name="Child"),
    ):
        save(tmp_path / "workspace" / f"{one['name']}.DataPipeline" / "pipeline-content.json", one)
    page = visit(tmp_path / "workspace")
    links = ["view=overview", "view=pipelines", "view=calls", "pipeline=Top", "pipeline=Child"]
    for link in (*links, "pipeline=Child&activity=Load", "view=schedule"):
        page.goto(f"{page.url.partition('#')[0]}#{link}")
        page.reload()
        text = page.locator("main").text_content().lower()
        assert not any(claim in text for claim in ("no trigger ", "with no trigger", "not started by")), link
    expect(page.locator("#view")).to_contain_text("Fabric keeps event triggers")
    expect(page.locator("#overview .worst")).to_contain_text("The files do not show what starts it")
