"""One cause gives one finding, and the finding points at the read."""

from builders import call, copy, for_each, lookup, pipeline, procedure, save, save_factory
from helpers import findings


def test_readers_of_one_wrong_setting_are_one_finding(tmp_path):
    readers = [procedure(name, "Get", Value="@activity('Get').output.firstRow.Id") for name in ("A", "B")]
    path = save(tmp_path / "main.json", pipeline(lookup("Get", first_row_only=False), *readers))
    (finding,) = findings(path, "missing-output", "unguarded-output")
    assert (finding["rule"], finding["activity"], finding["related"]) == ("missing-output", "A", ["Get", "B"])
    assert path.read_text().splitlines()[finding["line"] - 1][finding["column"] - 1 :].startswith("activity('Get')")


def test_read_of_an_activity_that_is_not_an_ancestor_is_another_fault(tmp_path):
    reader = procedure("Log", Value="@concat(activity('Get').output.value, activity('Get').error.message)")
    path = save(tmp_path / "main.json", pipeline(lookup("Get"), reader))
    assert findings(path, "missing-output", "error-not-set", "unguarded-output") == []


def test_error_that_is_certainly_null_names_the_activity_that_failed(tmp_path):
    reader = procedure("Log", "Merge:F", Value="@activity('Load').error.message")
    path = save(tmp_path / "main.json", pipeline(copy("Load"), procedure("Merge", "Load"), reader))
    (finding,) = findings(path, "error-not-set")
    assert finding["proof"]["scenario"] == {"activities": {"Merge": {"status": "Failed"}}}
    assert finding["proof"]["expect"]["activities"] == {"Load": "Succeeded", "Log": "Failed"}


def child():
    loop = for_each("Each", "@pipeline().parameters.tables", [copy("Load")])
    return pipeline(loop, name="Child", parameters={"tables": "array"})


def test_misspelt_argument_that_does_harm_is_one_finding(tmp_path):
    save_factory(tmp_path, pipeline(call("Run", "Child", tabels=["Orders"])), child())
    assert [one["rule"] for one in findings(tmp_path, "missing-argument", "unknown-argument")] == ["missing-argument"]


def test_only_the_call_that_omits_the_argument_is_reported(tmp_path):
    save_factory(tmp_path, pipeline(call("A", "Child", tables=["Orders"]), call("B", "Child", "A")), child())
    assert [one["activity"] for one in findings(tmp_path, "missing-argument")] == ["B"]
