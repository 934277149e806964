"""Behaviour beyond the documented runs: time, limits, unknowns and refusals."""

import pytest

import adflint
from builders import (
    activity,
    append_variable,
    call,
    copy,
    fail,
    for_each,
    if_,
    inactive,
    lookup,
    metadata,
    pipeline,
    save_factory,
    set_variable,
    switch,
    until,
    validation,
    wait,
    web,
)
from helpers import DEMO

CANCEL = (
    "https://management.azure.com/subscriptions/1/resourceGroups/g/providers/Microsoft.DataFactory/factories/"
    "@{pipeline().DataFactory}/pipelineruns/@{pipeline().RunId}/cancel?api-version=2018-06-01"
)
VARIABLES = {"v": "String", "w": "String", "n": "Integer", "m": "Integer", "done": "Boolean", "list": "Array"}
PARAMETERS = {"text": "string", "number": "int", "items": "array"}


@pytest.fixture
def run(tmp_path):
    def simulate(*activities, children=(), others=None, **scenario):
        main = pipeline(*activities, variables=VARIABLES, parameters=PARAMETERS)
        return adflint.simulate(save_factory(tmp_path, main, *children, **others or {}), "Main", scenario, inputs=True)

    return simulate


def event(result, name):
    return next(one for one in result["events"] if one["activity"] == name)


def poll(condition="@activity('Check').output.exists", *more, **settings):
    return until("Poll", condition, [metadata("Check"), wait("Pause", "Check:C", 50), *more], **settings)


NEVER = {"Check": {"output": {"exists": False}}}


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


COUNT = [set_variable("Add", "m", "@add(variables('n'), 1)"), set_variable("Keep", "n", "@variables('m')", "Add")]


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


@pytest.mark.parametrize("outcome", [{"rows": 6000}, {"output": {"count": 6000, "value": [{}] * 6000}}])
def test_lookup_drops_rows_after_5000(run, outcome):
    reads = [
        set_variable("N", "n", "@activity('Read').output.count", "Read"),
        set_variable("M", "m", "@length(activity('Read').output.value)", "Read"),
    ]
    result = run(lookup("Read", first_row_only=False), *reads, activities={"Read": outcome})
    assert (result["status"], result["variables"]["n"], result["variables"]["m"]) == ("Succeeded", 5000, 5000)


@pytest.mark.parametrize(("size", "status"), [(4_000_000, "Succeeded"), (4_200_000, "Failed")])
def test_lookup_fails_over_4_mb(run, size, status):
    assert run(lookup("Read"), activities={"Read": {"rows": [{"text": "x" * size}]}})["status"] == status


@pytest.mark.parametrize(
    ("rows", "status", "value"), [([{"a": "x"}, {"a": "y"}], "Succeeded", "x"), ([], "Failed", "")]
)
def test_first_row_is_there_only_if_there_is_a_row(run, rows, status, value):
    keep = set_variable("Keep", "v", "@activity('Read').output.firstRow.a", "Read")
    result = run(lookup("Read"), keep, activities={"Read": {"rows": rows}})
    assert (result["status"], result["variables"]["v"]) == (status, value)


def test_unknown_flows_through_and_remembers_its_source(run):
    keep = set_variable("Keep", "v", "dbo.@{toUpper(activity('Read').output.firstRow.name)}", "Read")
    assert run(lookup("Read"), keep)["variables"]["v"] == "dbo.‹toUpper(activity('Read').output.firstRow.name)›"


def test_defaults_are_true_two_items_one_pass_and_the_first_case(run):
    result = run(
        if_("If", "@empty(pipeline().parameters.text)", [wait("Yes")], [wait("No")]),
        for_each("Loop", "@pipeline().parameters.items", [wait("Item")]),
        switch("Route", "@pipeline().DataFactory", {"a": [wait("A")], "b": [wait("B")]}),
        poll(),
    )
    assert [result["executions"].get(name) for name in ("Yes", "No", "Item", "A", "Check")] == [1, None, 2, 1, 1]
    assert len(result["assumptions"]) == 4


def test_scenario_decides_assumptions(run):
    result = run(
        if_("If", "@empty(pipeline().parameters.text)", [wait("Yes")], [wait("No")]),
        for_each("Loop", "@pipeline().parameters.items", [wait("Item")]),
        switch("Route", "@pipeline().DataFactory", {"a": [wait("A")]}, [wait("Other")]),
        poll(),
        assume={"If": False, "Loop": 3, "Route": None, "Poll": [False, False, True]},
    )
    assert [result["executions"].get(name) for name in ("No", "Item", "Other", "Check")] == [1, 3, 1, 3]


TEXT = "pipeline().parameters.text"


@pytest.mark.parametrize(
    ("first", "answer", "second", "taken"),
    [
        (f"equals({TEXT}, 'a')", False, f"equals({TEXT}, 'a')", False),
        (f"equals({TEXT}, 'a')", False, f"equals('a', {TEXT})", False),
        (f"equals({TEXT}, 'a')", True, f"equals({TEXT}, 'b')", False),
        (f"not(empty({TEXT}))", True, f"empty({TEXT})", False),
        (f"empty({TEXT})", True, f"greater(length({TEXT}), 0)", False),
        (f"and(empty({TEXT}), bool(pipeline().GroupId))", True, f"not(empty({TEXT}))", False),
        (f"or(empty({TEXT}), bool(pipeline().GroupId))", False, f"empty({TEXT})", False),
    ],
)
def test_one_answer_binds_the_next(run, first, answer, second, taken):
    result = run(
        if_("First", f"@{first}"), if_("Second", f"@{second}", [wait("Then")], after="First"), assume={"First": answer}
    )
    assert (("Then" in result["executions"]), len(result["assumptions"])) == (taken, 1)


def test_switch_and_loop_agree_with_earlier_answers(run):
    route = switch("Route", f"@{TEXT}", {"a": [wait("A")], "b": [wait("B")]}, after="If")
    assert "B" in run(if_("If", f"@equals({TEXT}, 'b')"), route)["executions"]
    assert "B" in run(if_("If", f"@equals({TEXT}, 'a')"), route, assume={"If": False})["executions"]
    loop = for_each("Loop", "@pipeline().parameters.items", [wait("Item")], "If")
    assert "Item" not in run(if_("If", "@empty(pipeline().parameters.items)"), loop)["executions"]


def test_chance_comes_from_the_seed(run):
    def drawn(seed):
        return run(set_variable("Set", "v", "@concat(guid(), string(rand(0, 1000)))"), seed=seed)["variables"]["v"]

    assert drawn(1) == drawn(1) != drawn(2)


def test_errors_are_passed_up_through_containers_and_calls(run):
    child = pipeline(if_("If", "@equals(1, 1)", [fail("Stop", message="No rows")]), name="Child")
    keep = set_variable("Keep", "v", "@activity('Call').error.message", "Call:F")
    assert run(call("Call", "Child"), keep, children=[child])["variables"]["v"] == (
        "Operation on target If failed: Activity failed because an inner activity failed; "
        "Inner activity name: Stop, Error: No rows"
    )


def test_fail_without_usable_text_still_fails(run):
    stop = activity("Stop", "Fail", "", {"message": " ", "errorCode": 5})
    result = run(stop, set_variable("Keep", "v", "@activity('Stop').error.errorCode", "Stop:F"))
    assert result["variables"]["v"] == "ErrorCodeNotString"


def test_skipped_activity_has_a_null_error_and_an_unknown_output(run):
    reads = [
        set_variable("E", "done", "@equals(activity('Log').error, null)", "Log:K"),
        set_variable("O", "v", "@activity('Log').output.x", "Log:K"),
    ]
    result = run(copy("Copy"), web("Log", "Copy:F"), *reads)
    assert (result["status"], result["variables"]["done"], result["variables"]["v"][0]) == ("Succeeded", True, "‹")


@pytest.mark.parametrize(
    ("step", "status"),
    [
        (set_variable("Set", "list", "[1]"), "Failed"),
        (set_variable("Set", "missing", "x"), "Failed"),
        (append_variable("Set", "v", "x"), "Failed"),
        (set_variable("Set", "v", "@add(1, 1)"), "Succeeded"),
        (for_each("Set", "@json('{}')", []), "Failed"),
        (if_("Set", "@concat('y', 'es')"), "Failed"),
        (web("Set", body='{"text": "@{concat(\'say "\', \'hi" now\')}"}'), "Failed"),
    ],
)
def test_values_of_the_wrong_kind(run, step, status):
    assert run(step)["status"] == status


@pytest.mark.parametrize(
    ("value", "status"),
    [
        ("@pipeline().parameters.p.x", "Failed"),
        ("@pipeline().parameters.p?.x", "Succeeded"),
        ("@pipeline().parameters.p", "Succeeded"),
    ],
)
def test_parameter_that_the_caller_omits_fails_only_where_it_is_dereferenced(run, value, status):
    child = pipeline(copy("Use", query=value), name="Child", parameters={"p": "object"})
    result = run(call("Call", "Child"), children=[child])
    assert (result["status"], event(result, "Call/Use").get("reported", True)) == (status, True)


def test_child_knows_its_caller_and_returns_nested_values(run):
    entries = [
        {"key": "by", "value": {"type": "Expression", "content": "@pipeline()?.TriggeredByPipelineName"}},
        {"key": "all", "value": {"type": "Array", "content": [{"type": "Int", "content": 1}]}},
        {"key": "one", "value": {"type": "Object", "content": [{"key": "k", "value": {"type": "Null"}}]}},
    ]
    answer = activity(
        "Answer",
        "SetVariable",
        "",
        {"variableName": "pipelineReturnValue", "value": entries, "setSystemVariable": True},
    )
    keep = append_variable("Keep", "list", "@activity('Call').output.pipelineReturnValue", "Call")
    result = run(call("Call", "Child"), keep, children=[pipeline(answer, name="Child")])
    assert result["variables"]["list"] == [{"by": "Main", "all": [1], "one": {"k": None}}]


def test_unawaited_child_goes_on_after_the_parent_ends(run):
    result = run(call("Call", "Child", wait=False), children=[pipeline(wait("Long", seconds=500), name="Child")])
    assert (result["duration"], event(result, "Call/Long")["end"]) == (1, 501)


def test_failing_child_has_an_unknown_effect_if_waiting_is_not_written(run):
    result = run(call("Call", "Child", wait=None), children=[pipeline(fail("Stop"), name="Child")])
    assert result["status"] == "Unknown"


def test_scripted_or_unfollowed_call_does_not_run_its_child(run):
    calls, child = [call("A", "Child"), call("B", "Child")], pipeline(copy("Copy"), name="Child")
    assert run(*calls, children=[child], activities={"A": {"status": "Failed"}})["executions"]["Copy"] == 1
    assert run(*calls, children=[child], follow=["b"])["executions"]["Copy"] == 1
    assert "Copy" not in run(*calls, children=[child], follow=[])["executions"]


def test_entry_pipeline_keeps_a_name_that_its_child_shares(run):
    result = run(
        call("Call", "Child"),
        copy("Copy"),
        children=[pipeline(copy("Copy"), name="Child")],
        activities={"Copy": {"status": "Failed"}},
    )
    assert (result["activities"]["Copy"], result["activities"]["Call/Copy"]) == ("Failed", "Succeeded")


def test_global_parameters_come_from_the_factory_or_the_scenario(run):
    factory = {"name": "f", "properties": {"globalParameters": {"env": {"type": "string", "value": "dev"}}}}
    keep, others = set_variable("Keep", "v", "@pipeline().globalParameters.env"), {"factory": [factory]}
    assert run(keep, others=others)["variables"]["v"] == "dev"
    assert run(keep, others=others, globalParameters={"ENV": "prod"})["variables"]["v"] == "prod"


def test_trigger_passes_its_values():
    result = adflint.simulate(
        DEMO, scenario={"trigger": "Every night", "startTime": "2026-05-04T02:00:00Z"}, inputs=True
    )
    assert result["inputs"]["Build mart"]["storedProcedureParameters"]["day"]["value"] == "2026-05-04"


def test_run_that_cancels_itself_stops_everything(run):
    cancel = web("Cancel", "Copy:F", CANCEL)
    cancel["typeProperties"]["authentication"] = {"type": "MSI"}
    loop = for_each("Loop", "@range(0, 5)", [copy("Copy"), cancel], isSequential=True)
    result = run(loop, web("Alert", "Loop:C"), activities={"Copy": [{}, {"status": "Failed"}]})
    assert (result["status"], result["executions"]["Copy"], result["activities"]["Loop"]) == ("Cancelled", 2, "Unknown")
    assert "Alert" not in result["activities"]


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
    ],
    ids=["recursion", "nested ranges", "endless counter", "doubling text", "deep expression", "entities", "xpath"],
)
def test_runaway_ends_with_a_message(run, activities, child, message):
    result = run(*activities, children=[pipeline(*child, name="Child")])
    assert result["status"] == "Unknown"
    assert message in result["reason"]
