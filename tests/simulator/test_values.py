"""Outputs, variables and unknown values."""

import pytest

import adflint
from builders import (
    activity,
    append_variable,
    copy,
    external,
    for_each,
    if_,
    lookup,
    metadata,
    pipeline,
    reference,
    resource,
    save_factory,
    set_variable,
    switch,
    wait,
)
from simulated import event, poll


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


def test_lookup_keeps_exactly_5000_rows_without_remark(run):
    assert event(run(lookup("Read", first_row_only=False), activities={"Read": {"rows": 5000}}), "Read")["reason"] == ""


@pytest.mark.parametrize(
    ("source", "read", "status"),
    [
        (lookup("Source"), "firstRow.id", "Succeeded"),
        (lookup("Source"), "value", "Failed"),
        (lookup("Source", first_row_only=False), "count", "Succeeded"),
        (lookup("Source", first_row_only=False), "firstRow", "Failed"),
        (lookup("Source", first_row_only="@pipeline().parameters.text"), "value", "Succeeded"),
        (metadata("Source"), "exists", "Succeeded"),
        (metadata("Source"), "childItems", "Failed"),
        (metadata("Source", fields=["exists", "@pipeline().parameters.text"]), "childItems", "Succeeded"),
        (metadata("Source", fields=[]), "childItems", "Succeeded"),
    ],
)
def test_output_has_what_the_settings_ask_for(run, source, read, status):
    assert run(source, copy("Use", "Source", f"@string(activity('Source').output.{read})"))["status"] == status


def test_switches_and_loops_on_one_value_agree(run):
    on, items = "@pipeline().parameters.text", "@pipeline().parameters.items"
    result = run(
        switch("First", on, {"a": [wait("A1")], "b": [wait("B1")]}),
        switch("Second", on, {"a": [wait("A2")], "b": [wait("B2")]}, after="First"),
        for_each("Loop", items, [wait("Item")]),
        for_each("Again", items, [wait("Same")], "Loop"),
        assume={"First": "b", "Loop": 3},
    )
    assert [result["executions"].get(name) for name in ("A2", "B2", "Same")] == [None, 1, 3]
    assert len(result["assumptions"]) == 2


def test_filter_counts_what_it_keeps(run):
    def counts(items, condition):
        read = "@createArray(activity('Sift').output.ItemsCount, activity('Sift').output.FilteredItemsCount)"
        sift = activity("Sift", "Filter", settings={"items": items, "condition": condition})
        return run(sift, set_variable("Keep", "list", read, "Sift"))["variables"]["list"]

    assert counts("@range(0, 5)", "@greater(item(), 2)") == [5, 2]
    assert counts("@pipeline().parameters.items", "@equals(1, 2)")[1] == 0
    assert "‹" in counts("@createArray(1, pipeline().parameters.number)", "@equals(item(), 1)")[1]


@pytest.mark.parametrize(
    ("declared", "first"),
    [(("Boolean", "true"), True), (("Integer", "7"), 7), (("String", "@utcNow()"), None), (("Array", "[]"), None)],
)
def test_first_value_of_a_variable(tmp_path, declared, first):
    value = adflint.simulate(save_factory(tmp_path, pipeline(variables={"x": declared})), "Main")["variables"]["x"]
    assert "‹" in value if first is None else (value, type(value)) == (first, type(first))


def test_undocumented_conversion_gives_unknown(run):
    result = run(set_variable("Number", "v", "@add(1, 2)"))
    assert (result["status"], "conversion to String" in result["variables"]["v"]) == ("Succeeded", True)


def test_appending_to_an_unknown_array_keeps_the_item(run):
    steps = (
        set_variable("Start", "list", "@pipeline().parameters.items"),
        append_variable("Add", "list", "last", "Start"),
    )
    assert "last" in run(*steps)["variables"]["list"]


def test_script_that_a_quote_breaks_fails_as_users_report(run):
    text = {"value": "INSERT INTO log VALUES ('@{pipeline().parameters.text}')", "type": "Expression"}
    script = external("Log", "Script", settings={"scripts": [{"type": "NonQuery", "text": text}]})
    assert run(script, parameters={"text": "fine"})["status"] == "Succeeded"
    assert event(run(script, parameters={"text": "it's broken"}), "Log")["reported"] is True


@pytest.mark.parametrize(
    ("path", "status", "shown"),
    [
        ("@dataset().file", "Succeeded", "sales"),
        ("@formatDateTime(utcNow(), 'mm')", "Succeeded", "01"),
        ("@item()", "Succeeded", "‹item() in a dataset›"),
        ("@pipeline().RunId", "Succeeded", "‹pipeline().RunId›"),
        ("@pipeline().parameters.file", "Failed", None),
    ],
)
def test_what_a_dataset_can_see(run, path, status, shown):
    dataset = resource("ds", "Json", {"path": path}, {"file": "string"})
    read = external("Read", "GetMetadata", "Wait", {"dataset": reference("ds", file="sales")})
    result = run(wait("Wait"), read, others={"dataset": [dataset]}, startTime="2026-01-01T00:00:00Z")
    assert (result["status"], result["inputs"]["Read"]["dataset"]["path"] if shown else None) == (status, shown)
    assert ('(in dataset "ds")' in event(result, "Read")["reason"]) == (not shown)


def test_union_keeps_apart_what_only_python_takes_for_equal(run):
    united = "@union(createArray(1, '1', true, 1.5, createArray(1)), createArray('1', 1, createArray(1), 2))"
    assert repr(run(set_variable("Set", "list", united))["variables"]["list"]) == "[1, '1', True, 1.5, [1], 2]"
