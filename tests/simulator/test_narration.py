"""The words for why a step, and a run, has its status."""

import pytest

from builders import (
    append_variable,
    call,
    copy,
    fail,
    for_each,
    if_,
    inactive,
    pipeline,
    set_variable,
    switch,
    until,
    wait,
)
from simulated import event

FAILS = {"activities": {"Load": {"status": "Failed"}}}
CHILD = pipeline(copy("Load"), copy("Log", "Load:F"), name="Catching"), pipeline(copy("Load"), name="Failing")


@pytest.mark.parametrize(
    ("activities", "reason"),
    [
        ([copy("Load"), copy("It", "Load")], '"Load" failed, and the arrow from it is On success'),
        (
            [copy("Load"), copy("After", "Load"), copy("It", "After:K; Load:C")],
            'it runs On completion after "Load" failed',
        ),
        ([inactive(copy("It"), "Failed")], "it is inactive and marked Failed"),
        (
            [copy("Load"), inactive(copy("It", "Load"))],
            "it is inactive and marked Succeeded, but its dependencies are not surely met",
        ),
        ([if_("It", "@equals(1, 2)", [wait("Yes")], [wait("No")])], "it takes the False branch"),
        ([switch("It", "b", {"a": [], "b": [wait("B")]})], "it takes the case 'b'"),
        ([for_each("It", "@range(0, 2)", [wait("Item")])], "2 items in parallel"),
        ([for_each("It", "@range(0, 1)", [wait("Item")])], "1 item"),
        ([for_each("It", "@range(0, 2)", [wait("Item")], isSequential=True)], "2 items"),
        ([for_each("It", "@json('[]')", [wait("Item")])], "0 items"),
        ([for_each("It", "@range(0, 1)", [copy("Load")])], '1 item; "Load" failed inside it'),
        ([until("It", "@equals(1, 1)", [wait("Pass")])], "1 pass"),
        ([call("It", "Failing")], '"Load" failed inside it'),
        ([set_variable("It", "v", "text")], "v = 'text'"),
        ([fail("It")], "a Fail activity always fails"),
    ],
)
def test_reason_of_a_step(run, activities, reason):
    scenario = FAILS if "Load" in str(activities) or "Failing" in str(activities) else {}
    assert event(run(*activities, children=CHILD, **scenario), "It")["reason"] == reason


def test_scripted_failure_tells_its_message_and_attempts(run):
    result = run(copy("Load", policy={"retry": 1}), activities={"Load": {"status": "Failed", "error": "No space"}})
    assert event(result, "Load")["reason"] == 'as the scenario says, with "No space"; 2 attempts'


@pytest.mark.parametrize(
    ("activities", "verdict"),
    [
        ([copy("Load")], '"Load" failed and nothing follows it'),
        ([copy("Load"), copy("Next", "Load")], '"Load" failed, and a path from it ends in skipped activities'),
        (
            [copy("Load"), copy("Log", "Load:F"), copy("Never", "Log:F")],
            'only the last activity to run on each path counts, and "Log" succeeded',
        ),
        (
            [wait("Other"), call("Call", "Catching")],
            '"Call" succeeded despite a failure inside it, and so did the rest',
        ),
        (
            [copy("Load", "Other:F"), wait("Other"), inactive(copy("Off"), "Failed")],
            '"Load" never ran, and so did not fail; "Off" is deactivated and marked Failed, and whether that fails the '
            "run is undocumented",
        ),
    ],
)
def test_verdict_on_a_run(run, activities, verdict):
    assert run(*activities, children=CHILD, **FAILS)["reason"] == verdict


def test_verdict_on_an_empty_pipeline(run):
    assert run()["reason"] == "it has no activities to run"


def test_assumptions_say_who_made_them(run):
    result = run(
        for_each("Loop", "@pipeline().parameters.items", [wait("Item")]),
        switch("Route", "@pipeline().parameters.text", {"a": []}),
        switch("Factory", "@pipeline().DataFactory", {"b": []}),
        assume={"Loop": 0, "Route": None},
    )
    assert sorted(one["text"] for one in result["assumptions"]) == [
        "pipeline().DataFactory is unknown; taken as 'b'",
        "pipeline().parameters.items is unknown; the scenario takes it as 0 items",
        "pipeline().parameters.text is unknown; the scenario takes it as none of the cases",
    ]


def test_reason_shows_the_start_of_a_long_array(run):
    result = run(for_each("Each", "@range(0, 400)", [append_variable("Add", "list", "@item()")], isSequential=True))
    last = [one["reason"] for one in result["events"] if one["activity"] == "Add"][-1]
    assert last == f"list = [{', '.join(map(str, range(42)))}, ..."
