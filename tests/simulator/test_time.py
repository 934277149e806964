"""The virtual clock: queues, retries, timeouts and polls."""

import pytest

from builders import (
    activity,
    call,
    copy,
    for_each,
    pipeline,
    return_values,
    set_variable,
    until,
    validation,
    wait,
    web,
)
from simulated import COUNT, NEVER, event, poll


def test_variables_start_empty(run):
    assert run()["variables"] == {"v": "", "w": "", "n": 0, "m": 0, "done": False, "list": []}


def test_items_are_dealt_into_queues_that_are_never_rebalanced(run):
    durations = [{"duration": 100}, {"duration": 1}]
    result = run(for_each("Loop", "@range(0, 4)", [copy("Copy")], batchCount=2), activities={"Copy": durations})
    starts = {one["iteration"]: one["start"] for one in result["events"][1:]}
    assert starts == {1: 1, 2: 1, 4: 2, 3: 101}


def test_twenty_items_run_at_once_by_default(run):
    starts = [one["start"] for one in run(for_each("Loop", "@range(0, 21)", [copy("Copy")]))["events"][1:]]
    assert starts == [1] * 20 + [11]


def test_retries_and_waits_advance_the_clock(run):
    policy = {"retry": 2, "retryIntervalInSeconds": 100}
    steps = [
        copy("Copy", policy=policy),
        wait("Pause", "Copy:C", 7),
        set_variable("Now", "v", "@utcNow('mm:ss')", "Pause"),
    ]
    result = run(*steps, activities={"Copy": {"status": "Failed"}}, startTime="2026-01-01")
    assert (result["executions"]["Copy"], result["variables"]["v"], result["duration"]) == (3, "03:57", 238)


@pytest.mark.parametrize(
    ("timeout", "outcome", "status", "seconds"),
    [
        ("0.01:00:00", {"duration": "0.02:00:00"}, "Failed", 3600),
        ("0.01:00:00", {"duration": 3600}, "Succeeded", 3600),
        ("0.01:00:00", {"status": "TimedOut"}, "Failed", 3600),
        (None, {"duration": "1.00:00:00"}, "Unknown", 86400),
        (None, {"duration": "0.12:00:00"}, "Succeeded", 43200),
    ],
)
def test_activity_timeout(run, timeout, outcome, status, seconds):
    result = run(copy("Copy", policy={"timeout": timeout}), activities={"Copy": outcome})
    assert (result["status"], result["duration"]) == (status, seconds)


def test_webhook_waits_ten_minutes_by_default(run):
    assert run(activity("Hook", "WebHook"), activities={"Hook": {"status": "TimedOut"}})["duration"] == 600


@pytest.mark.parametrize(
    ("outcomes", "status", "seconds"),
    [
        ([{"output": {"exists": False}}] * 3 + [{"output": {"exists": True}}], "Succeeded", 31),
        ([{"output": {"exists": False}}], "Failed", 600),
        ([{"duration": 601}], "Failed", 600),
    ],
)
def test_validation_polls_until_it_finds_or_times_out(run, outcomes, status, seconds):
    keep = set_variable("Keep", "done", "@activity('Wait').output.exists", "Wait:C")
    result = run(validation("Wait", timeout="00:10:00"), keep, activities={"Wait": outcomes})
    assert (result["activities"]["Wait"], event(result, "Wait")["end"]) == (status, seconds)
    assert result["variables"]["done"] == (status == "Succeeded")


def test_seven_day_poll_takes_a_few_passes_and_has_no_known_status(run):
    after = [copy("Next", "Poll"), web("Always", "Poll:C"), web("Skip", "Poll:K")]
    result = run(poll(timeout=None), *after, activities=NEVER)
    assert result["executions"]["Check"] == 7 * 24 * 60
    assert len(result["events"]) < 15
    assert [result["activities"][name] for name in ("Poll", "Next", "Always", "Skip")] == [
        "Unknown",
        "Unknown",
        "Succeeded",
        "Skipped",
    ]
    assert result["status"] == "Unknown"


def test_passes_are_not_skipped_while_the_scenario_has_more_to_say(run):
    late = {"Check": [NEVER["Check"]] * 9 + [{"output": {"exists": True}}]}
    assert run(poll(), activities=late)["executions"]["Check"] == 10
    values = {"activity('Check').output.exists": False, "activity('Check')#7.output.exists": True}
    assert run(poll(), values=values)["executions"]["Check"] == 7


def test_counter_that_steers_is_counted_and_one_that_does_not_is_given_up(run):
    assert run(poll("@equals(variables('n'), 30)", *COUNT))["executions"]["Check"] == 30
    result = run(poll("@activity('Check').output.exists", *COUNT), activities=NEVER)
    assert (result["executions"]["Check"], result["variables"]["n"][0]) == (60, "‹")


def test_poll_on_the_clock_or_on_another_branch_ends_on_time(run):
    by_clock = poll("@greater(utcNow(), '2026-01-01T00:30:00.0000000Z')")
    assert run(by_clock, startTime="2026-01-01")["executions"]["Check"] == 30
    other = [copy("Slow"), set_variable("Set", "done", True, "Slow")]
    result = run(poll("@variables('done')"), *other, activities={"Slow": {"duration": 1790}})
    assert (result["status"], result["executions"]["Check"]) == ("Succeeded", 30)


def test_what_an_until_does_after_an_early_failure_or_a_broken_condition_is_unknown(run):
    loop = until("Poll", "@equals(variables('n'), 2)", [copy("Copy"), *COUNT])
    assert run(loop, activities={"Copy": [{"status": "Failed"}, {}]})["status"] == "Unknown"
    assert run(loop, activities={"Copy": [{}, {"status": "Failed"}]})["status"] == "Failed"
    assert run(poll(), activities={"Check": {"output": {}}})["status"] == "Unknown"


def test_delay_moves_the_start(run):
    copied = event(run(copy("Copy"), activities={"Copy": {"delay": 5}}), "Copy")
    assert (copied["start"], copied["end"]) == (5, 15)


@pytest.mark.parametrize(("seconds", "end"), [(0, 0), (-5, 0), ("@pipeline().parameters.number", 60)])
def test_length_of_a_wait(run, seconds, end):
    waited = event(run(wait("Wait", seconds=seconds)), "Wait")
    assert (waited["end"], "unknown" in waited["reason"]) == (end, end == 60)


def test_validation_gives_what_it_saw_last(run):
    steps = (
        validation("Look", timeout="0.00:01:00"),
        set_variable("Keep", "done", "@activity('Look').output.exists", "Look:C"),
    )
    assert run(*steps, activities={"Look": {"output": {"exists": True}}})["variables"]["done"] is True
    assert run(*steps, activities={"Look": {"output": {"exists": False}}})["variables"]["done"] is False
    late = run(*steps, activities={"Look": {"output": {"exists": True}, "duration": 61}})
    assert (late["activities"]["Look"], late["variables"]["done"]) == ("Failed", False)


def test_skipped_passes_are_counted(run):
    result = run(poll(), activities=NEVER)
    assert "timed out after 1 hour and 60 passes" in event(result, "Poll")["reason"]
    assert sum(one.get("repeats", 1) for one in result["events"] if one["activity"] == "Check") == 60


def test_counter_that_a_child_answers_on_is_counted(run):
    child = pipeline(
        return_values("Answer", last="@equals(pipeline().parameters.page, 6)"), name="Page", parameters={"page": "int"}
    )
    body = [
        set_variable("Next", "m", "@add(variables('n'), 1)"),
        set_variable("Count", "n", "@variables('m')", "Next"),
        call("Fetch", "Page", "Count", page="@variables('n')"),
    ]
    result = run(until("Pages", "@activity('Fetch').output.pipelineReturnValue.last", body), children=[child])
    assert (result["status"], result["variables"]["n"]) == ("Succeeded", 6)


def test_value_for_a_late_pass_is_waited_for(run):
    values = {"activity('Check').output.exists": False, "activity('Check')#7.output.exists": True}
    assert run(poll(), values=values)["executions"]["Check"] == 7


def test_clock_cannot_leave_the_calendar(run):
    result = run(wait("Wait"), set_variable("Now", "v", "@utcNow()", "Wait"), startTime="9999-12-31T23:59:30Z")
    assert (result["status"], "year 9999" in result["reason"]) == ("Unknown", True)
