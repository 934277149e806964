"""Fabric's schedules and variable libraries, in each command."""

import json
import re

import pytest

from builders import expr, pipeline, web
from forms import fabric, fabric_schedules, library, save_zip
from helpers import run
from lineage_builders import ask

TOKEN = "zQ8rT2vLm4Kp9XwB7nYc"


def workspace(root, *schedules, variable="path", type_="String", bound="Config", **value_sets):
    binding = {"alias": {"type": type_, "variableName": variable, "libraryName": bound}}
    load = web("Load", url=expr("@concat('https://example.com/', pipeline().libraryVariables.alias)"))
    fabric(root, pipeline(load, web("Log error", "Load:F"), name="Night", libraryVariables=binding))
    if schedules:
        fabric_schedules(root, "Night", *schedules)
    library(root, {"path": "sales", "share": 0.5, "blank": ""}, **value_sets)
    return root


def checked(*args):
    return json.loads(run("check", *args, "--format", "json").stdout)


def found(root, *options):
    findings = checked(root, "--ignore", "swallowed-failure", *options)["findings"]
    return [(finding["rule"], finding["level"]) for finding in findings]


def test_a_schedule_is_a_trigger(tmp_path):
    workspace(tmp_path, {}, {"enabled": False, "times": ["18:00"]})
    first, second = ask("impact", "Night", tmp_path, "--now", "2027-01-01T07:00:00Z")["starts"]
    assert (first["trigger"], first["next"][0]) == ("Night schedule", "2027-01-02T06:30:00Z")
    assert (second["trigger"], second["state"], second["next"]) == ("Night schedule 2", "stopped", [])


def test_a_schedule_is_spared_the_rules_for_definitions(tmp_path):
    before = found(workspace(tmp_path), "--select", "all")
    assert found(workspace(tmp_path, {}), "--select", "all") == before


def test_a_pipeline_without_a_schedule_is_not_untriggered(tmp_path):
    fabric(workspace(tmp_path), pipeline(web("Ping"), name="Other"))
    fabric_schedules(tmp_path, "Other", {})
    assert checked(tmp_path)["priorities"][0]["reach"] == "unknown"
    assert "No trigger" not in run("impact", "Night", tmp_path).stdout


@pytest.mark.parametrize(
    ("schedule", "wanted"),
    [
        ({"endDateTime": "2025-07-26T00:00:00"}, [("invalid-trigger", "warning")]),
        ({"endDateTime": "2025-07-26T00:00:00", "enabled": False}, []),
        ({"localTimeZoneId": "CET"}, [("invalid-time-zone", "error")]),
    ],
)
def test_faults_of_a_schedule(tmp_path, schedule, wanted):
    assert found(workspace(tmp_path, schedule)) == wanted
    assert found(next(tmp_path.glob("*/.schedules"))) == wanted


def test_an_ended_schedule_does_not_make_work_urgent(tmp_path):
    workspace(tmp_path, {"endDateTime": "2025-07-26T00:00:00"})
    assert [task["reach"] for task in checked(tmp_path)["priorities"]] == ["started", "stopped"]


@pytest.mark.parametrize(
    ("options", "wanted"),
    [
        ({"variable": "PATH", "bound": "config"}, []),
        ({"variable": "folder"}, [("dangling-reference", "warning")]),
        ({"bound": "Other"}, [("dangling-reference", "warning")]),
        ({"type_": "Int"}, [("type-mismatch", "error")]),
        ({"variable": "share"}, [("type-mismatch", "error")]),
        ({"Test": {"paht": "x"}}, [("unknown-argument", "error")]),
    ],
)
def test_faults_of_a_library(tmp_path, options, wanted):
    assert found(workspace(tmp_path, **options)) == wanted


def test_a_stray_override_is_shown_in_its_own_file(tmp_path):
    file = workspace(tmp_path, Test={"paht": "x"}) / "Config.VariableLibrary" / "valueSets" / "Test.json"
    (finding,) = checked(file)["findings"]
    assert finding["path"].endswith("Test.json")
    assert "paht" in file.read_text().splitlines()[finding["line"] - 1]


def test_without_any_library_nothing_is_missing(tmp_path):
    binding = {"alias": {"type": "String", "variableName": "path", "libraryName": "Config"}}
    assert found(fabric(tmp_path, pipeline(web("Load"), libraryVariables=binding))) == []


def test_a_value_is_known_if_the_sets_agree_or_one_is_named(tmp_path):
    def url(*options):
        return run("simulate", tmp_path, "--inputs", *options).stdout

    workspace(tmp_path, Test={"blank": "x"})
    assert "example.com/sales" in url()
    workspace(tmp_path, Test={"path": "trial"})
    assert "example.com/sales" not in url()
    folder = tmp_path / "Config.VariableLibrary"
    assert "example.com/trial" in url("--parameters", folder / "valueSets" / "Test.json")
    assert "example.com/sales" in url("--parameters", folder / "variables.json")
    assert "Test.json" in run("check", tmp_path, "--parameters", folder / "valueSets" / "Test.json").stdout


def test_a_value_that_is_used_as_a_credential_is_hidden(tmp_path):
    binding = {"alias": {"type": "String", "variableName": "path", "libraryName": "Config"}}
    step = web("Load")
    step["typeProperties"]["headers"] = {"Authorization": expr("@pipeline().libraryVariables.alias")}
    for root, value in (("old", TOKEN), ("new", TOKEN[::-1])):
        library(fabric(tmp_path / root, pipeline(step, libraryVariables=binding)), {"path": value})
    shown = (
        run("simulate", tmp_path / "old", "--inputs").output + run("diff", tmp_path / "old", tmp_path / "new").output
    )
    assert "***" in shown
    assert TOKEN not in shown
    assert TOKEN[::-1] not in shown


@pytest.mark.parametrize("content", ["{", "[]", '{"schedules": [1], "variables": [{}], "variableOverrides": 1}'])
@pytest.mark.parametrize("name", [".schedules", "variables.json", "Test.json"])
def test_a_broken_file_is_named(tmp_path, name, content):
    next(workspace(tmp_path, {}, Test={}).rglob(name)).write_text(content)
    result = run("check", tmp_path)
    assert result.exit_code == 2
    assert name in result.output
    assert "dangling-reference" not in result.output


def test_an_archive_has_them_too(tmp_path):
    root = workspace(tmp_path / "work", {"endDateTime": "2025-07-26T00:00:00"}, variable="folder")
    members = {
        file.relative_to(root).as_posix(): json.loads(file.read_text()) for file in root.rglob("*") if file.is_file()
    }
    assert sorted(found(save_zip(tmp_path / "all.zip", members))) == sorted(found(root)) != []


@pytest.mark.parametrize(
    ("schedule", "value_sets", "line"),
    [
        ({"enabled": False}, {}, "! it is now stopped"),
        ({"times": ["07:00"]}, {}, "! it runs every day at 07:00 UTC, was every day at 06:30 UTC"),
        ({"endDateTime": "2025-01-01T00:00:00"}, {}, "! it now ends on 2025-01-01, which has passed, was 2099-01-01"),
        (
            {},
            {"Test": {"path": "b"}},
            '! "Load" reads the library variable "path", which is now "b" in "Test", was "a"',
        ),
        ({}, {"Test": {}}, '"path" is now "sales" in "Test", was "a"'),
    ],
)
def test_diff(tmp_path, schedule, value_sets, line):
    workspace(tmp_path / "old", {}, Test={"path": "a"})
    workspace(tmp_path / "new", schedule, **({"Test": {"path": "a"}} | value_sets))
    result = run("diff", tmp_path / "old", tmp_path / "new")
    assert (result.exit_code, line in result.stdout, "Not compared" in result.stdout) == (1, True, False), result.output


def test_schedules_are_known_by_their_times_and_not_their_order(tmp_path):
    early, late = {}, {"times": ["18:00"]}
    for side, schedules in (("old", [early, late]), ("swapped", [late, early]), ("fewer", [late])):
        workspace(tmp_path / side, *schedules)
    assert run("diff", tmp_path / "old", tmp_path / "swapped").exit_code == 0
    changes = json.loads(run("diff", tmp_path / "old", tmp_path / "fewer", "--format", "json").stdout)["changes"]
    assert [change["text"] for change in changes] == [
        "it is removed",
        'it no longer starts "Night" every day at 06:30 UTC',
    ]


def test_keys_in_another_letter_case_and_another_encoding(tmp_path):
    before = found(workspace(tmp_path, {"endDateTime": "2025-07-26T00:00:00"}, Test={"paht": "x"}))
    for file in (*tmp_path.glob("*/.schedules"), *tmp_path.glob("*.VariableLibrary/**/*.json")):
        file.write_text(re.sub(r'"\w+":', lambda key: key[0].upper(), file.read_text()), "utf-16")
    assert found(tmp_path) == before != []


@pytest.mark.parametrize("format_", ["text", "sarif"])
def test_fixing_leaves_schedules_and_bindings_alone(tmp_path, format_):
    workspace(tmp_path, {"localTimeZoneId": "W Europe Standard Time"}, type_="Int", Test={"paht": "x"})
    files = {file: file.read_bytes() for file in tmp_path.rglob("*") if file.is_file()}
    result = run("check", tmp_path, "--fix", "--unsafe-fixes", "--ignore", "swallowed-failure", "--format", format_)
    assert result.exit_code == 1, result.output
    assert {file: file.read_bytes() for file in files} == files


def test_a_run_can_start_from_a_schedule(tmp_path):
    result = run("simulate", workspace(tmp_path, {"parameters": [{"name": "a"}]}), "--trigger", "Night schedule")
    assert (result.exit_code, "Succeeded" in result.stdout) == (0, True), result.output


def test_a_scenario_overrules_the_library(tmp_path):
    scenario = json.dumps({"values": {"pipeline().libraryVariables.alias": "trial"}})
    assert "example.com/trial" in run("simulate", workspace(tmp_path), "--inputs", "--scenario", scenario).stdout
