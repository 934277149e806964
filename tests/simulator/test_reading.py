"""What one step can read of another, and what it is given."""

import pytest

from adflint.model.factories import Factory
from adflint.service.products import FABRIC, SYNAPSE
from adflint.simulator.results import result_of
from adflint.simulator.scenario import Scenario
from adflint.simulator.simulation import simulate
from builders import activity, call, copy, for_each, if_, metadata, pipeline, set_variable, until, validation, wait
from generated import in_memory

READ = set_variable("Keep", "v", "@activity('Inner').Status", "Outer")


@pytest.mark.parametrize(
    ("outer", "known"),
    [
        (if_("Outer", "@equals(1, 1)", [copy("Inner")], [wait("Other")]), True),
        (if_("Outer", "@equals(1, 2)", [copy("Inner")], [wait("Other")]), False),
        (until("Outer", "@equals(1, 1)", [copy("Inner")]), True),
        (for_each("Outer", "@range(0, 1)", [copy("Inner")]), False),
    ],
)
def test_inner_activity_is_seen_from_outside_only_where_that_is_documented(run, outer, known):
    value = run(outer, READ)["variables"]["v"]
    assert value == "Succeeded" if known else "Inner has not run" in value


def test_error_code_is_the_scenarios_and_the_status_after_a_timeout_is_unknown(run):
    keep = set_variable("Keep", "v", "@{activity('Load').error.errorCode} @{activity('Load').Status}", "Load:F")

    def seen(**outcome):
        return run(copy("Load"), keep, activities={"Load": outcome})["variables"]["v"]

    assert seen(status="Failed", error={"errorCode": "2200"}) == "2200 Failed"
    assert "Load timed out" in seen(status="TimedOut")


def test_validation_that_succeeds_unscripted_has_its_documented_output(run):
    keep = set_variable("Keep", "done", "@activity('Look').output.exists", "Look")
    assert run(validation("Look"), keep)["variables"]["done"] is True


def test_inputs_of_a_container_hold_its_last_condition_and_not_its_activities(run):
    loop = until("Poll", "@activity('Check').output.exists", [metadata("Check")])
    result = run(loop, activities={"Check": {"output": {"exists": True}}})
    assert result["inputs"]["Poll"] == {"expression": True, "timeout": "0.01:00:00"}


@pytest.mark.parametrize(
    ("declared", "passed", "got"),
    [
        ("int", {"p": "@add(1, 1)"}, "2"),
        ("int", {"p": "two"}, "conversion to int"),
        ("array", {"p": "text"}, "text"),
        (("string", "preset"), {}, "preset"),
        (("string", "@utcNow()"), {}, "the default of p"),
    ],
)
def test_argument_of_a_child(run, declared, passed, got):
    child = pipeline(copy("Use", query="@{pipeline().parameters.p}"), name="Child", parameters={"p": declared})
    query = run(call("Call", "Child", **passed), children=[child])["inputs"]["Use"]["source"]["sqlReaderQuery"]
    assert got in query if " " in got else query == got


def test_return_value_of_a_call_that_may_not_wait_is_unknown(run):
    entries = [{"key": "rows", "value": {"type": "Object", "content": [{"key": "a", "value": 1}]}}]
    settings = {"variableName": "pipelineReturnValue", "value": entries, "setSystemVariable": True}
    child = pipeline(activity("Return", "SetVariable", settings=settings), name="Child")
    keep = set_variable("Keep", "v", "@{activity('Call').output.pipelineReturnValue.rows.a}", "Call")
    assert run(call("Call", "Child"), keep, children=[child])["variables"]["v"] == "1"
    assert "‹the return value" in run(call("Call", "Child", wait=None), keep, children=[child])["variables"]["v"]


@pytest.mark.parametrize(("service", "name"), [(SYNAPSE, "Pipeline"), (FABRIC, "PipelineName")])
def test_where_a_run_finds_its_name(service, name):
    keep = set_variable("Keep", "v", f"@pipeline().{name}")
    factory, main = in_memory(pipeline(keep, variables={"v": "String"}))
    trace = simulate(Factory("factory", factory.resources, service), main, Scenario())
    assert result_of(trace)["variables"]["v"] == "Main"


def test_scenario_is_written_as_it_is_read():
    written = {
        "activities": {"A": {"status": "Failed"}},
        "assume": {"If": False, "Poll": [False, True]},
        "follow": ["B"],
    }
    scenario = Scenario.from_json(written)
    assert (scenario.follow, scenario.to_json()) == (("B",), written)
