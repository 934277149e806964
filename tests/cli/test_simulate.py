import json

import pytest

from builders import call, copy, fail, for_each, if_, pipeline, save, save_factory, set_variable, web
from helpers import DEMO, run

SALES = DEMO / "pipeline/Load sales.json"


def test_timeline_indents_children_and_explains_skips_assumptions_and_the_status():
    lines = run("simulate", DEMO, "--trigger", "Every night", "--fail", "Merge stock").stdout.splitlines()
    rows = [line.partition("| ")[2] for line in lines]
    assert any(row.startswith("  Merge stock") and "Failed" in row for row in rows)
    assert any(
        row.startswith("Build mart") and '"Stock" failed, and the arrow from it is On success' in row for row in rows
    )
    assert any("output.exists is unknown; taken as true" in line for line in lines)
    assert lines[-2].startswith("Failed after ")
    assert lines[-2].endswith('"Fail night" failed and nothing follows it.')
    assert lines[-1].startswith('The step that failed is "Merge stock" in pipeline "Load stock", ahead of the Fail')


LOAD = 'The step that failed is "Load" in pipeline "Child"'


@pytest.mark.parametrize(
    ("steps", "ending"),
    [
        ([call("Run", "Child")], f"{LOAD}: as the scenario says."),
        ([for_each("Each", "@range(1, 900)", [call("Run", "Child")])], f"{LOAD}: as the scenario says."),
        ([call("Run", "Child"), copy("Log", "Run:F")], f"{LOAD}: as the scenario says."),
        ([call("Run", "Child", wait=False)], f"{LOAD}: as the scenario says."),
        (
            [call("Run", "Child"), copy("Log", "Run:F"), call("Raise", "Throw", "Log")],
            f'{LOAD}, ahead of the Fail activity "Stop": as the scenario says.',
        ),
        (
            [call("Run", "Child"), copy("Log", "Run:F"), call("Raise", "Throw")],
            'The step that failed is "Stop" in pipeline "Throw": a Fail activity always fails.',
        ),
        ([copy("Load")], '"Load" failed and nothing follows it.'),
    ],
)
def test_run_ends_by_naming_the_innermost_step_that_failed(tmp_path, steps, ending):
    child = pipeline(for_each("Loop", "@range(1, 2)", [copy("Load")]), name="Child")
    root = save_factory(tmp_path, pipeline(*steps), child, pipeline(fail("Stop"), name="Throw"))
    assert run("simulate", root, "--pipeline", "Main", "--fail", "Load").stdout.splitlines()[-1].endswith(ending)


def test_undocumented_condition_is_taken_the_same_way_each_time(tmp_path):
    first = if_("First", "@add(1, 2)", [copy("Load")])
    second = if_("Second", "@add(1, 2)", [copy("Merge")], after="First")
    scenario = json.dumps({"assume": {"First": False}})
    root = save_factory(tmp_path, pipeline(first, second))
    result = json.loads(run("simulate", root, "--scenario", scenario, "--format", "json").stdout)
    assert "Merge" not in result["activities"]


@pytest.mark.parametrize("format_", ["text", "json"])
def test_undocumented_value_is_put_in_words(tmp_path, format_):
    steps = (
        if_("Choose", "@concat(pipeline().RunId, 'x')", [copy("Load")]),
        set_variable("Count", "count", "@add(1, 2)"),
        web("Send", "Count", body="@concat('Rows: ', toUpper(variables('count')))"),
    )
    root = save_factory(tmp_path, pipeline(*steps, variables={"count": "Boolean"}))
    shown = run("simulate", root, "--inputs", "--format", format_).stdout
    shown = json.dumps(json.loads(shown), ensure_ascii=False) if format_ == "json" else shown
    assert "how concat(pipeline().RunId, 'x') converts to Boolean is undocumented; taken as true" in shown
    assert "Rows: ‹toUpper(‹conversion to Boolean: 3›)›" in shown
    assert "unknown(" not in shown


def test_inputs_show_what_each_step_would_get():
    shown = run("simulate", DEMO, "--pipeline", "Load tables", "--param", 'tables=["Shops"]', "--inputs").stdout
    assert "source.sqlReaderQuery = SELECT * FROM sales.Shops" in shown
    assert "outputs[0].location.fileName = Shops.parquet" in shown


def test_long_loop_is_cut_but_shows_the_iteration_that_failed(tmp_path):
    root = save_factory(tmp_path, pipeline(for_each("Loop", "@range(1, 50)", [copy("Copy")], isSequential=True)))
    outcomes = [{}] * 39 + [{"status": "Failed"}, {}]
    shown = run("simulate", root, "--scenario", json.dumps({"activities": {"Copy": outcomes}})).stdout
    assert "item 40: 40" in shown
    assert "46 more iterations" in shown


def test_secure_parameter_is_hidden(tmp_path):
    root = save_factory(
        tmp_path, pipeline(web("Call", body="@pipeline().parameters.pin"), parameters={"pin": "securestring"})
    )
    for format_ in ("text", "json"):
        shown = run("simulate", root, "--param", "pin=tangerine42", "--inputs", "--format", format_).stdout
        assert "***" in shown
        assert "tangerine42" not in shown


@pytest.mark.parametrize(
    ("args", "complaint"),
    [
        ([SALES, "--fail", "Copy sale"], 'Did you mean "Copy sales"?'),
        ([DEMO, "--pipeline", "Nighty"], 'Did you mean "Nightly"?'),
        ([DEMO, "--pipeline", "Nightly", "--param", "days=1"], 'Did you mean "day"?'),
        ([DEMO, "--trigger", "Every nigth"], 'Did you mean "Every night"?'),
        ([SALES, "--trigger", "Every night"], "does not start"),
        ([SALES, "--scenario", '{"activites": {}}'], 'Did you mean "activities"?'),
        ([SALES, "--scenario", '{"activities": {"Copy sales": {"staus": "Failed"}}}'], 'Did you mean "status"?'),
        ([SALES, "--scenario", '{"activities": {"Copy sales": [{"status": "Faild"}]}}'], 'Did you mean "Failed"?'),
        ([SALES, "--scenario", '{"assume": {"Copy sales": true}}'], "does not suit it"),
        ([SALES, "--scenario", '{"version": 2}'], "format version"),
        ([SALES, "--scenario", '{"startTime": "2026-02-30"}'], "is not a time"),
        ([SALES, "--scenario", "nowhere.json"], "nowhere.json"),
        ([SALES, "--value", "activity('Copy sale').output.x=1"], 'Did you mean "Copy sales"?'),
        ([SALES, "--value", "rows=1"], "needs the expression"),
        ([DEMO, "--pipeline", "Load tables", "--param", "tables=Shops"], "write its value as JSON"),
        ([DEMO], "Choose one with --pipeline"),
    ],
)
def test_slip_is_an_error_that_helps(args, complaint):
    result = run("simulate", *args)
    assert result.exit_code == 2
    assert complaint in result.stderr


def test_call_path_singles_out_one_run_of_a_child(tmp_path):
    root = save_factory(
        tmp_path, pipeline(call("First", "Child"), call("Second", "Child")), pipeline(copy("Copy"), name="Child")
    )
    result = json.loads(run("simulate", root, "--pipeline", "Main", "--fail", "Second/Copy", "--format", "json").stdout)
    assert [result["activities"][name] for name in ("First/Copy", "Second/Copy")] == ["Succeeded", "Failed"]
    assert result["executions"]["Copy"] == 2


def test_eval_gives_a_value():
    text = "@addDays(pipeline().parameters.day, variables('n'), 'yyyy-MM-dd')"
    assert run("eval", text, "--param", "day=2026-03-01", "--var", "n=-1").stdout == "2026-02-28\n"
    assert run("eval", "@utcNow('HH:mm')", "--now", "2026-01-31T06:30:00Z").stdout == "06:30\n"


def test_eval_takes_defaults_and_types_from_a_pipeline(tmp_path):
    definition = pipeline(
        set_variable("Set", "v", "x"), parameters={"a": ("int", 2), "b": "string"}, variables={"v": ("String", "!")}
    )
    file = save(tmp_path / "Main.json", definition)
    text = "@{pipeline().parameters.a}@{pipeline().parameters.b}@{variables('v')}@{pipeline().Pipeline}"
    assert run("eval", text, "--from", file, "--param", "b=007").stdout == "2007!Main\n"
    assert run("eval", text, "--from", file).stdout == "2‹pipeline().parameters.b›!Main\n"


@pytest.mark.parametrize(
    ("text", "column", "cause"),
    [
        ("@equals(1 == 2)", 11, "equals(a, b)"),
        ("@concat('a', toUper('b'))", 14, 'Did you mean "toUpper"?'),
        ("@json('{\"a\": 1}').b", 19, "property 'b' doesn't exist"),
        ("@" + "not(" * 400 + "true" + ")" * 400, 606, "nested more than 150 deep"),
    ],
    ids=["operator", "function", "property", "depth"],
)
def test_eval_points_at_the_mistake(text, column, cause):
    result = run("eval", text)
    first, source, caret = result.stderr.splitlines()
    assert result.exit_code == 1
    assert first.startswith(f"error: column {column}: ")
    assert cause in first
    assert source[caret.index("^")] == text[column - 1]
