"""What the service refuses, and where the simulator gives up."""

import pytest

import adflint
from builders import (
    call,
    copy,
    fail,
    for_each,
    if_,
    inactive,
    lookup,
    pipeline,
    save_factory,
    set_variable,
    switch,
    until,
    wait,
    web,
)
from helpers import findings
from simulated import COUNT, event


def test_inactive_activity_whose_effect_is_undocumented(run):
    assert run(inactive(copy("Off"), "Failed"))["status"] == "Unknown"
    assert run(copy("Copy"), inactive(web("Alert", "Copy:F")))["status"] == "Succeeded"
    assert run(copy("Copy"), inactive(web("Alert", "Copy:F")), fail("Stop", "Alert"))["status"] == "Unknown"


@pytest.mark.parametrize(
    ("activities", "reason"),
    [
        ([copy("A", "B"), copy("B", "A"), copy("C", "B")], '"A" and "B" depend on each other'),
        ([copy("A", "Gone")], "not in the same list"),
        ([copy("A"), if_("If", "@equals(1, 1)", [copy("A")])], "two activities are named"),
        ([copy("A", query="@concat(")], "does not parse"),
        ([copy("A"), copy("B", query="@activity('A').output")], "does not depend on it"),
        ([set_variable("A", "v", "@variables('V')")], "from itself"),
        ([for_each("A", "@range(0, 1)", [], batchCount=51)], "the limit is 50"),
        ([wait(f"W{n}") for n in range(121)], "the limit is 120"),
    ],
)
def test_refused_pipeline_runs_only_if_admission_is_waived(run, activities, reason):
    result = run(*activities)
    assert (result["status"], result["activities"], len(result["refusals"])) == ("Rejected", {}, 1)
    assert reason in result["reason"]
    assert run(*activities, waiveAdmission=True)["activities"]


@pytest.mark.parametrize(
    ("activities", "child", "message"),
    [
        ([call("Again", "Main")], [], "more than 200 deep"),
        (
            [for_each("Loop", "@range(0, 100000)", [call("Call", "Child")])],
            [for_each("Inner", "@range(0, 100000)", [wait("W")])],
            "50,000 steps",
        ),
        ([until("Loop", "@equals(variables('n'), -1)", COUNT, timeout="90.00:00:00")], [], "50,000 steps"),
        (
            [
                until(
                    "Loop",
                    "@equals(variables('v'), '')",
                    [
                        set_variable("A", "w", "x@{variables('v')}@{variables('v')}"),
                        set_variable("B", "v", "@variables('w')", "A"),
                    ],
                )
            ],
            [],
            "adflint's limit",
        ),
        ([copy("Deep", query="@" + "trim(" * 500 + "'x'" + ")" * 500)], [], "nested more than 150"),
        ([copy("Xml", query="@xml('<!DOCTYPE a [<!ENTITY b \"c\">]><a>&b;</a>')")], [], "DOCTYPE"),
        (
            [copy("Xml", query=f"@xpath(xml('<a>{'<b/>' * 500}</a>'), 'count(//*[count(//*[count(//*)])])')")],
            [],
            "XPath",
        ),
        (
            [
                set_variable("Fill", "list", "@range(0, 100000)"),
                for_each("Loop", "@range(0, 1000)", [if_("Has", "@contains(variables('list'), -1)")], "Fill"),
            ],
            [],
            "50,000 steps",
        ),
    ],
    ids=[
        "recursion",
        "nested ranges",
        "endless counter",
        "doubling text",
        "deep expression",
        "entities",
        "xpath",
        "searches",
    ],
)
def test_runaway_ends_with_a_message(run, activities, child, message):
    result = run(*activities, children=[pipeline(*child, name="Child")])
    assert result["status"] == "Unknown"
    assert message in result["reason"]


@pytest.mark.parametrize(("extra", "status"), [(0, "Succeeded"), (1, "Rejected")])
def test_limits_are_inclusive(tmp_path, extra, status):
    definitions = [
        pipeline(*(wait(f"Wait {n}") for n in range(120 + extra))),
        pipeline(parameters={f"p{n}": "string" for n in range(50 + extra)}),
        pipeline(switch("Route", "a", {f"case {n}": [] for n in range(25 + extra)})),
        pipeline(for_each("Loop", "@range(0, 1)", [wait("Wait")], batchCount=50 + extra)),
    ]
    assert [adflint.simulate(save_factory(tmp_path, one), "Main")["status"] for one in definitions] == [status] * 4


def test_loop_over_too_many_items_fails(run):
    result = run(for_each("Loop", "@pipeline().parameters.items", [wait("Wait")]), assume={"Loop": 100_001})
    assert event(result, "Loop")["error"] == "A ForEach takes at most 100,000 items, not 100,001"


def test_each_circle_is_refused_once_and_the_rest_can_still_run(run):
    steps = wait("A", "B; Free"), wait("B", "A"), wait("Behind", "B"), wait("Self", "Self"), wait("Free")
    assert run(*steps)["refusals"] == ['"A" and "B" depend on each other', '"Self" depends on itself']
    assert run(*steps)["reason"].endswith("(and 1 other reason)")
    waived = run(*steps, waiveAdmission=True)
    assert (waived["status"], waived["executions"], waived["duration"]) == ("Unknown", {"Free": 1}, 60)


def test_waived_syntax_error_gives_unknown(run):
    result = run(set_variable("Set", "v", "@concat("), waiveAdmission=True)
    assert (result["status"], "does not parse" in result["variables"]["v"]) == ("Succeeded", True)


A, P = "variables('a')", "pipeline().parameters.p"


@pytest.mark.parametrize(
    ("type_", "first", "again"),
    [
        ("Array", "@createArray(1)", f"@createArray({A})"),
        ("Array", "@createArray(1)", f"@createArray({A}, {A})"),
        ("Array", "@createArray(1)", [{"inner": f"@{A}"}]),
        ("Array", f"@createArray({P})", f"@createArray(concat({A}[0], {A}[0]))"),
        ("Array", f"@{P}", f"@{A}[0]"),
        ("String", f"@{P}", f"@string(createArray({A}))"),
        ("String", f"@{P}", f"@json({A}).next"),
    ],
)
def test_value_that_a_loop_builds_on_without_end_becomes_unknown(tmp_path, type_, first, again):
    body = [set_variable("Next", "b", again), set_variable("Keep", "a", "@variables('b')", "Next")]
    steps = (
        set_variable("First", "a", first),
        for_each("Loop", "@range(0, 600)", body, "First", isSequential=True),
        if_("Test", f"@equals(string({A}), 'x')", [copy("Load"), web("Log", "Load:F")], after="Loop"),
    )
    save_factory(tmp_path, pipeline(*steps, parameters={"p": type_}, variables={"a": type_, "b": type_}))
    assert adflint.simulate(tmp_path, "Main")["status"] == "Succeeded"
    report = adflint.check(tmp_path, select=["swallowed-failure"])
    assert (report["errors"], report["findings"], report["summary"]["undecided"]) == ([], [], 1)


def test_argument_that_calls_build_on_without_end_becomes_unknown(tmp_path):
    again = call("Again", "Main", p=f"@createArray(createArray({P}, {P}))")
    save_factory(tmp_path, pipeline(if_("Test", f"@equals(string({P}), 'x')", [again]), parameters={"p": "Array"}))
    assert "more than 200 deep" in adflint.simulate(tmp_path, "Main", inputs=True)["reason"]


def test_message_that_each_fail_quotes_twice_becomes_unknown(run):
    twice = "@concat(activity('F{0}').error.message, activity('F{0}').error.message)".format
    later = [fail(f"F{n + 1}", f"F{n}:F", twice(n)) for n in range(60)]
    result = run(fail("F0", message="@pipeline().parameters.text"), *later)
    assert "a long computation" in event(result, "F60")["error"]


def test_large_value_that_repeats_nothing_stays_known(run):
    rows = [{f"column {n}": n for n in range(20)} for _ in range(5000)]
    steps = (
        lookup("Read", first_row_only=False),
        set_variable("Keep", "list", "@activity('Read').output.value", "Read"),
        set_variable("Count", "n", "@length(variables('list'))", "Keep"),
    )
    assert run(*steps, activities={"Read": {"rows": rows}})["variables"]["n"] == 5000


def test_json_within_json_is_not_guessed_at_without_end(tmp_path):
    nested = "@equals(" + "json(" * 40 + P + ").next" * 40 + ", 'x')"
    save_factory(
        tmp_path, pipeline(if_("Test", nested, [copy("Load"), web("Log", "Load:F")]), parameters={"p": "String"})
    )
    (finding,) = findings(tmp_path, "swallowed-failure")
    assert finding["proof"]["assumed"]
