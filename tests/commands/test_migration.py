"""`adflint diff` of a factory and its move to Fabric. The converter is our own, so these share its assumptions."""

import json

import pytest

from builders import call, copy, expr, for_each, lookup, pipeline, procedure, reference, save, validation, web
from converted import convert, steps_in
from forms import library
from helpers import ROOT, run
from lineage_builders import load, schedule, shop


def compared(old, new):
    result = run("diff", old, new, "--format", "json")
    answer = json.loads(result.stdout)
    assert result.exit_code == bool(answer["changes"])
    return answer


@pytest.mark.parametrize("prefix", ["", "sales_factory_"])
@pytest.mark.parametrize("name", ["demo", "control-table"])
def test_a_faithful_move_of_a_fixture_is_silent(tmp_path, name, prefix):
    factory = ROOT / "fixtures" / name
    answer = compared(factory, convert(factory, tmp_path, prefix))
    assert [change["text"] for change in answer["changes"] if not prefix or "PipelineName" not in change["text"]] == []
    assert (answer["move"]["not_moved"], answer["move"]["prefixes"]) == ([], [prefix] * bool(prefix))


@pytest.fixture
def factory(tmp_path):
    stage = copy("Stage", query="SELECT Id FROM shop.Orders WHERE Id > 1", inputs=[reference("ds_sql", table="All")])
    stage["outputs"] = [reference("ds_sql", table="Orders")]
    stage["typeProperties"]["sink"] = {
        "type": "AzureSqlSink",
        "preCopyScript": "TRUNCATE TABLE stg.Orders",
        "writeBehavior": "upsert",
        "upsertSettings": {"keys": ["Id"]},
    }
    find = lookup("Find", query=expr("SELECT * FROM etl.Marks WHERE Owner = '@{pipeline().Pipeline}'"))
    find["policy"] = {"retry": 2, "timeout": "7.00:00:00"}
    find["typeProperties"]["dataset"] = reference("ds_sql", table="Marks")
    ready = validation("Ready")
    ready["typeProperties"]["dataset"] = reference("ds_lake", folder="in", file="a.csv")
    each = for_each("Each", "@createArray('a', 'b')", [load("Load", "@concat('T_', item())")], batchCount=2)
    alert = web("Alert", "Stage:F", body="@pipeline().globalParameters.team")
    main = pipeline(stage, alert, find, ready, each, call("Run", "Child"), parameters={"day": ("string", "today")})
    trigger = schedule("Night", "Main")
    plan = {"frequency": "Day", "startTime": "2026-01-01T02:00:00Z", "timeZone": "UTC"}
    trigger["properties"]["typeProperties"] = {"recurrence": plan}
    root = shop(tmp_path / "old", main, pipeline(procedure("Merge"), name="Child"), trigger=[trigger])
    save(
        root / "factory/f.json",
        {"name": "f", "properties": {"globalParameters": {"team": {"type": "string", "value": "ops"}}}},
    )
    return root


def step(pipelines, name):
    return next(found for found in steps_in(pipelines["Main"]["activities"]) if found["name"] == name)


def dropping(name, *paths):
    def edit(pipelines, schedules):
        for *outer, last in (path.split(".") for path in paths):
            holder = step(pipelines, name)
            for key in outer:
                holder = holder[key]
            del holder[last]

    return edit


def replacing(name, /, **keys):
    return lambda pipelines, schedules: step(pipelines, name).update(keys)


def respelling(old, new):
    return lambda pipelines, schedules: pipelines.update(json.loads(json.dumps(pipelines).replace(old, new)))


def scheduling(enabled=True, **settings):
    def edit(pipelines, schedules):
        schedules["Main"][0]["enabled"] = enabled
        schedules["Main"][0]["configuration"] |= settings

    return edit


LOSSES = [
    (dropping("Stage", "typeProperties.sink.preCopyScript"), '"Stage" no longer empties stg.Orders'),
    (dropping("Stage", "typeProperties.source.sqlReaderQuery"), '"Stage" now reads stg.All, was shop.Orders'),
    (
        dropping("Stage", "typeProperties.sink.writeBehavior", "typeProperties.sink.upsertSettings"),
        '"Stage": sink.writeBehavior is no longer set, was "upsert"',
    ),
    (dropping("Each", "typeProperties.batchCount"), '"Each": batchCount is no longer set, was 2'),
    (dropping("Find", "policy"), '"Find": policy.retry is now 0, was 2'),
    (dropping("Run", "typeProperties.waitOnCompletion"), '"Run": waitOnCompletion is now false, was true'),
    (
        replacing("Load", type="Wait", typeProperties={"waitTimeInSeconds": 0}),
        '"Load" is now a Wait activity, and no longer writes',
    ),
    (replacing("Load", state="Inactive"), '"Load" is switched off, and no longer writes'),
    (replacing("Ready", type="GetMetadata"), '"Ready" no longer waits for its file or table'),
    (
        lambda pipelines, schedules: pipelines.pop("Child"),
        '"Run" calls no pipeline of this workspace: "Child" has not moved',
    ),
    (respelling("PipelineName", "Pipeline"), '"Find" uses pipeline().Pipeline in a name, a query or a condition'),
    (
        respelling("libraryVariables.Config_VariableLibrary_", "globalParameters."),
        '"Alert" still uses a global parameter',
    ),
    (
        lambda pipelines, schedules: schedules.clear(),
        'no schedule takes the place of "Night", which started it every day at 02:00 UTC',
    ),
    (scheduling(False), 'the schedule for "Night" is switched off'),
    (
        scheduling(endDateTime="2027-06-01T00:00:00"),
        'the schedule for "Night" ends on 2027-06-01, and the trigger had no end',
    ),
    (
        scheduling(localTimeZoneId="Tokyo Standard Time"),
        'the schedule for "Night" runs every day at 02:00, Tokyo time, was every day at 02:00 UTC',
    ),
]


def test_a_faithful_move_says_what_it_did_not_compare(factory, tmp_path):
    result = run("diff", factory, convert(factory, tmp_path / "new"))
    assert result.exit_code == 0, result.output
    assert result.stdout.count('"ls_sql" became the connection id-of-ls_sql.') == 1
    assert ("No difference in what was compared" in result.stdout, "credentials" in result.stdout) == (True, True)
    assert "equivalent" not in result.stdout.lower()


@pytest.mark.parametrize(("edit", "line"), LOSSES, ids=[line[:40] for _, line in LOSSES])
def test_each_loss_is_one_effect(factory, tmp_path, edit, line):
    changes = compared(factory, convert(factory, tmp_path / "new", edit=edit))["changes"]
    assert [(change["about"], change["text"][: len(line)]) for change in changes] == [("effect", line)]


def test_effects_come_in_the_order_of_their_weight(factory, tmp_path):
    def edit(pipelines, schedules):
        for position in (4, 13, 0, 7, 10):
            LOSSES[position][0](pipelines, schedules)
        step(pipelines, "Alert")["dependsOn"][0]["dependencyConditions"] = ["Succeeded"]

    changes = compared(factory, convert(factory, tmp_path / "new", edit=edit))["changes"]
    marks = [
        "switched off, and",
        "no longer empties",
        "a failure of",
        "now an id",
        "the schedule",
        "policy.retry",
        "used to run",
    ]
    assert list(dict.fromkeys(mark for change in changes for mark in marks if mark in change["text"])) == marks


def test_a_pipeline_that_has_not_moved_is_listed_and_is_no_difference(factory, tmp_path):
    answer = compared(
        factory, convert(factory, tmp_path / "new", edit=lambda pipelines, schedules: pipelines.pop("Main"))
    )
    assert (answer["changes"], answer["move"]["not_moved"]) == ([], ["Main"])


def test_a_library_variable_is_compared_by_its_value(factory, tmp_path):
    library(convert(factory, tmp_path / "new"), {"VariableLibrary_team": "dev"})
    (change,) = compared(factory, tmp_path / "new")["changes"]
    assert (
        change["text"]
        == 'the library variable "VariableLibrary_team" is "dev", and the global parameter "team" was "ops"'
    )
    library(tmp_path / "new", {"VariableLibrary_team": "dev"}, Production={"VariableLibrary_team": "ops"})
    assert compared(factory, tmp_path / "new")["changes"] == []


def test_a_schedule_that_lost_its_argument(factory, tmp_path):
    trigger = json.loads((factory / "trigger/Night.json").read_text())
    trigger["properties"]["pipelines"][0]["parameters"] = {"day": expr("@trigger().scheduledTime")}
    save(factory / "trigger/Night.json", trigger)
    assert compared(factory, convert(factory, tmp_path / "kept"))["changes"] == []
    moved = convert(factory, tmp_path / "new", edit=lambda pipelines, schedules: schedules["Main"][0].pop("parameters"))
    (change,) = compared(factory, moved)["changes"]
    assert change["text"] == 'the schedule for "Night" does not pass "day", so the run gets the default'


def test_two_servers_that_became_one_connection(factory, tmp_path):
    (change,) = compared(factory, convert(factory, tmp_path / "new", edit=respelling("id-of-ls_lake", "id-of-ls_sql")))[
        "changes"
    ]
    assert (change["kind"], "for another server" in change["text"]) == ("linkedService", True)


def test_the_way_back_is_compared_too(factory, tmp_path):
    assert compared(convert(factory, tmp_path / "new"), factory)["changes"] == []


def test_a_step_that_only_one_side_has_shows_no_internal_mark(factory, tmp_path):
    moved = convert(factory, tmp_path / "new", edit=replacing("Run", name="Other", dependsOn=[], policy={"retry": 9}))
    assert "missing" not in run("diff", factory, moved).stdout
