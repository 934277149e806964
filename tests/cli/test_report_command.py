"""`adflint report`: its formats, its exit codes, and what it must never print."""

import csv
import io
import json
from collections import Counter

import pytest

from adflint.reports.audit.outcomes import Tally
from builders import call, copy, pipeline, reference, resource, save, save_factory, set_variable, switch, web
from helpers import DEMO, run

FORMATS = ("html", "text", "json", "csv")


@pytest.fixture
def factory(tmp_path):
    child = pipeline(copy("Load"), copy("Merge", "Load"), name="Child")
    parent = pipeline(call("Run child", "Child"), web("Send alert", "Run child:F"), name="Parent")
    trigger = resource("Daily", "ScheduleTrigger", pipelines=[{"pipelineReference": reference("Parent", "Pipeline")}])
    return save_factory(tmp_path / "factory", child, parent, trigger=[trigger])


def csv_rows(path):
    return list(csv.DictReader(io.StringIO(run("report", path, "--format", "csv").stdout_bytes.decode("utf-8-sig"))))


def test_json_follows_a_failure_up_to_the_trigger(factory):
    table = json.loads(run("report", factory, "--format", "json").stdout)
    load = table["failures"][0]
    assert [load[key] for key in ("activity", "status", "skipped", "outcome")] == [
        "Load",
        "Failed",
        ["Merge"],
        "green-told",
    ]
    assert load["endings"] == [
        {
            "pipeline": "Parent",
            "trigger": "Daily",
            "status": "Succeeded",
            "calls": [{"pipeline": "Parent", "activity": "Run child"}],
            "notified": [{"pipeline": "Parent", "activity": "Send alert"}],
            "outcome": "green-told",
        }
    ]
    assert (table["summary"]["failures"], table["summary"]["endGreen"]) == (4, 3)


@pytest.mark.parametrize(("after", "outcome"), [([], "green-told"), ([copy("Go on", "Run:C")], "green-silent")])
def test_green_is_silent_only_if_a_green_run_tells_nobody(factory, after, outcome):
    save_factory(factory, pipeline(call("Run", "Child"), *after, name="Other"))
    assert csv_rows(factory)[0]["outcome"] == outcome


def test_text_is_the_default(factory, monkeypatch):
    monkeypatch.chdir(factory)
    assert run("report", "pipeline/Child.json").stdout.splitlines() == [
        "Child  pipeline/Child.json",
        "  If this fails  Its run    In the end",
        "  Load           Failed     Ends green, somebody told",
        "      skipped    Merge",
        "      top run    Succeeded, somebody told: Parent (trigger Daily)",
        "  Merge          Failed     Ends green, somebody told",
        "      top run    Succeeded, somebody told: Parent (trigger Daily)",
        "",
        "2 of 2 failures (100%) can end in a green run.",
    ]


def test_text_only_counts_what_cannot_end_green_unless_verbose(tmp_path):
    red = pipeline(copy("Load"), copy("Merge", "Load"), web("Never", "Load:S; Load:F"), name="Red")
    root = save_factory(tmp_path / "factory", red, pipeline(copy("Hidden"), web("Send alert", "Hidden:F")))
    text = run("report", root).stdout
    assert "Hidden" in text
    assert "Merge" not in text
    assert "Red > Never: no run gets to it" in text
    assert "Not listed  --verbose lists them\n      3  Ends red, nobody told\n      1  Not reached\n" in text
    run("report", root, "--verbose", "--output", tmp_path / "all.txt")
    for verbose in (run("report", root, "--verbose").stdout, (tmp_path / "all.txt").read_text("utf-8")):
        assert "Merge" in verbose
        assert "Not listed" not in verbose


def test_csv_has_a_line_for_each_activity(factory):
    rows = csv_rows(factory)
    assert [row["activity"] for row in rows] == ["Load", "Merge", "Run child", "Send alert"]
    assert rows[0]["endings"] == "Parent (trigger Daily): Succeeded, told by Send alert"


@pytest.mark.parametrize(
    ("name", "cell"),
    [
        *((name, f"'{name}") for name in ("=1+1", "+1", "-1", "@SUM(A1)", " =1")),
        ("a;=1", "a;'=1"),
        ("\t=1", "\\t=1"),
        ('Größe, "a-b"', 'Größe, "a-b"'),
    ],
)
def test_csv_cells_stay_text(tmp_path, name, cell):
    assert csv_rows(save(tmp_path / "one.json", pipeline(copy(name))))[0]["activity"] == cell


@pytest.mark.parametrize(
    ("file", "options", "start"),
    [
        ("a.HTML", (), "<!DOCTYPE html>"),
        ("a.json", (), "{"),
        ("a.csv", (), "path,"),
        ("a.txt", (), "Child"),
        ("a.html", ("--format", "csv"), "path,"),
    ],
)
def test_format_comes_from_the_option_or_the_extension(factory, tmp_path, file, options, start):
    result = run("report", factory, "--output", tmp_path / file, *options)
    assert (result.exit_code, result.stdout) == (0, "")
    assert (tmp_path / file).read_text("utf-8").startswith(start)


def test_unknown_extension_and_missing_path_write_nothing(factory, tmp_path):
    for path, file, complaint in ((factory, "a.xlsx", "--format"), (tmp_path / "gone", "a.html", "no such file")):
        result = run("report", path, "--output", tmp_path / file)
        assert result.exit_code == 2
        assert complaint in result.stderr
        assert not (tmp_path / file).exists()


@pytest.mark.parametrize("format_", FORMATS)
def test_unreadable_file_gives_2_and_the_rest_is_reported(factory, format_):
    (factory / "pipeline" / "Broken.json").write_text("{")
    result = run("report", factory, "--format", format_)
    assert result.exit_code == 2
    assert "Broken.json" in result.stderr
    assert "Merge" in result.stdout


def test_what_was_not_resolved_is_listed(tmp_path):
    trigger = resource("Daily", "ScheduleTrigger", pipelines=[{"pipelineReference": reference("Lost", "Pipeline")}])
    main = pipeline(call("Run", "Gone"), web("Never", "Run:S; Run:F"))
    table = json.loads(run("report", save_factory(tmp_path, main, trigger=[trigger]), "--format", "json").stdout)
    assert [(one["kind"], one["resource"], one["activity"]) for one in table["unresolved"]] == [
        ("call", "Main", "Run"),
        ("trigger", "Daily", None),
        ("unreached", "Main", "Never"),
    ]
    assert table["summary"]["failures"] == 1


def test_configuration_chooses_the_findings_of_the_page(tmp_path):
    (tmp_path / "own.toml").write_text('ignore = ["swallowed-failure"]')
    assert "swallowed-failure" in run("report", DEMO, "--format", "html").stdout
    assert "swallowed-failure" not in run("report", DEMO, "--format", "html", "--config", tmp_path / "own.toml").stdout


@pytest.mark.parametrize("format_", FORMATS)
def test_no_format_shows_a_secret(tmp_path, format_):
    secret = "Zx81hQw7Lm2Rt5Vb"
    main = pipeline(
        set_variable("Keep", "key", f"@concat('{secret}', '')"),
        copy("Load", "Keep"),
        web("Send alert", "Load:F", url=f"https://example.com/hook?sig={secret}"),
        switch("Choose", "@variables('key')", {secret: [call("Run", secret)]}),
        variables={"key": "String"},
        parameters={"password": ("SecureString", secret)},
        folder={"name": secret},
    )
    output = run("report", save_factory(tmp_path, main), "--format", format_, "--verbose").stdout
    assert "Send alert" in output
    assert secret not in output


def test_text_holds_no_escape_or_logging_command(tmp_path):
    output = run("report", "-v", save(tmp_path / "one.json", pipeline(copy("\x1b[2J\n##vso[task.complete]")))).stdout
    assert "task.complete" in output
    assert "\x1b" not in output
    assert "##vso[" not in output


@pytest.mark.parametrize("format_", FORMATS)
def test_same_input_gives_the_same_bytes(format_):
    morning, night = (
        run("report", DEMO, "--format", format_, "--now", f"2027-03-17T{time}Z") for time in ("00:01", "23:59")
    )
    assert morning.stdout == night.stdout != ""


@pytest.mark.parametrize(("green", "red", "share"), [(0, 5, "0%"), (1, 999, "<1%"), (999, 1, ">99%"), (1, 2, "33%")])
def test_share_is_never_rounded_to_none_or_all(green, red, share):
    assert Tally(Counter({"green-told": green, "red-told": red, "unreached": 7})).green_share == share
