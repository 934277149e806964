"""What `adflint diff` says of each kind of change."""

import json
import re

import pytest

from builders import (
    activity,
    call,
    copy,
    external,
    for_each,
    inactive,
    lookup,
    pipeline,
    procedure,
    reference,
    resource,
    save,
    save_factory,
    set_variable,
    switch,
    wait,
    web,
)
from helpers import effects, run, told

KEY = "q7Lm2Xv9" + "Rt4Bn8Kc3Wz6Hp1D"


def alone(root, one):
    save_factory(root, pipeline(one))


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode())


def test_old_and_new_values(compare):
    old, new = copy("Load", policy={"retry": 3}), copy("Load", policy={"timeout": "0.01:00:00"})
    assert told(compare(alone, old, new)) == [
        '"Load": policy.retry is now 0, was 3',
        '"Load": policy.timeout is now "0.01:00:00", was "0.12:00:00"',
    ]


def test_defaults_that_studio_writes_out_are_no_change(compare):
    assert not told(compare(alone, copy("Load") | {"policy": {"timeout": "0.12:00:00"}}, copy("Load")))


def test_changed_line_of_a_query(compare):
    query = "SELECT id\nFROM sales.Orders\nWHERE open = {}\nORDER BY id".format
    assert told(compare(alone, lookup("Find", query=query(1)), lookup("Find", query=query(0)))) == [
        '"Find": source.sqlReaderQuery changed',
        "- 3: WHERE open = 1",
        "+ 3: WHERE open = 0",
    ]


def test_long_line_is_cut_around_its_change(compare):
    query = ("SELECT " + "a, " * 500 + "{} FROM t").format
    lines = told(compare(alone, lookup("Find", query=query("net")), lookup("Find", query=query("gross"))))
    assert [line[-12:] for line in lines[1:]] == [", net FROM t", "gross FROM t"]
    assert max(map(len, lines)) < 150


def test_many_changed_lines_are_counted(compare):
    old, new = ("\n".join(f"SELECT {number}, '{word}'" for number in range(1000)) for word in "ab")
    assert told(compare(alone, lookup("Find", query=old), lookup("Find", query=new)))[-1] == "and 1,960 more lines"


@pytest.mark.parametrize(
    "holder",
    [
        lambda key: web("Call", url=f"https://a.example.invalid/?sig={key}"),
        lambda key: web("Call", body={"password": key}),
        lambda key: web("Call", body={"x": key}),
        lambda key: web("Call", body=f"@concat('{'a ' * 90}', 'token={key}')"),
        lambda key: lookup("Call", query=f"SELECT 1\nCREATE USER u WITH PASSWORD = '{key}'\nSELECT 2"),
    ],
)
@pytest.mark.parametrize("format_", ["text", "markdown"])
def test_changed_secret_is_told_and_not_shown(compare, holder, format_):
    shown = compare(alone, holder(KEY), holder(KEY[::-1]), format_)
    assert "may be a secret" in shown
    assert not any(key[at : at + 6] in shown for key in (KEY, KEY[::-1]) for at in range(len(KEY) - 5))


def test_password_that_looks_harmless_is_hidden_by_its_name(compare):
    assert "change" not in told(compare(alone, web("Call"), web("Call", body={"password": "changeme"})))[-1]


def test_new_column_moves_no_other(compare):
    def version(root, names):
        save_factory(root, dataset=[resource("Sales", "Parquet", schema=[{"name": one} for one in names])])

    assert told(compare(version, "bc", "abc")) == ["schema changed", "+ 1 column: a"]
    assert told(compare(version, "bc", "cb")) == ["schema has its entries in another order"]


def test_switch_cases(compare):
    old = switch("Mode", "@pipeline().RunId", {"Full": [wait("A")], "Old": []})
    new = switch("Mode", "@pipeline().RunId", {"full": [wait("A")], "Delta": []})
    assert told(compare(alone, old, new)) == [
        '"Mode": the case "Full" is now "full"',
        '"Mode": the case "Old" is removed',
        '"Mode": the case "Delta" is new',
    ]


def test_loop_that_turns_sequential(compare):
    old, new = (for_each("Each", "@range(0, 2)", [wait("A")], isSequential=one) for one in (False, True))
    assert told(compare(alone, old, new)) == ['"Each" now runs its items one at a time']


@pytest.mark.parametrize(
    ("recurrence", "effect"),
    [
        ({"frequency": "Minute"}, "it runs every minute (1,440 times a day), was every day at 02:00 UTC"),
        ({"frequency": "Hour", "interval": 7}, "it runs every 7 hours on the hour, was every day at 02:00 UTC"),
        ({"frequency": "Week"}, "it runs at 02:00 on Thursdays, UTC, was every day at 02:00 UTC"),
        (
            {"timeZone": "Tokyo Standard Time", "schedule": {"hours": [2]}},
            "it runs every day at 02:00, Tokyo time, was every day at 02:00 UTC",
        ),
        (
            {"startTime": "2030-01-01T02:00:00Z"},
            "it runs every day at 02:00 UTC, from 2030-01-01, was every day at 02:00 UTC",
        ),
        ({"endTime": "2030-01-01T02:00:00Z"}, "it now ends on 2030-01-01"),
        ({"frequency": "Hour", "interval": 24}, None),
        ({"schedule": {"hours": [2], "minutes": [0]}}, None),
    ],
)
def test_how_often_a_trigger_fires(compare, recurrence, effect):
    def version(root, one):
        save_factory(root, trigger=[resource("Clock", "ScheduleTrigger", {"recurrence": one})])

    daily = {"frequency": "Day", "interval": 1, "startTime": "2026-01-01T02:00:00Z"}
    changes = compare(version, daily, daily | recurrence)["changes"]
    assert [one["text"] for one in changes if one["about"] == "effect"] == [effect] * bool(effect)


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("Stopped", "started", ["it is now started"]),
        ("STARTED", "Stopped", ["it is now stopped"]),
        ("Started", "started", []),
    ],
)
def test_state_of_a_trigger_in_any_letter_case(compare, old, new, said):
    def version(root, state):
        save_factory(root, trigger=[resource("Clock", "ScheduleTrigger", runtimeState=state)])

    assert [line for line in told(compare(version, old, new)) if line.startswith("it is now")] == said


def hiding(name, query="SELECT 1"):
    log = procedure("Log error", f"{name}:F", text=f"@activity('{name}').error.message")
    return [copy(name, query=query), log]


def test_renamed_activity_is_one_change(compare):
    answer = compare(lambda root, name: save_factory(root, pipeline(*hiding(name))), "Load", "Load orders")
    assert (told(answer), answer["added"], answer["resolved"]) == (['"Load" is renamed to "Load orders"'], [], [])


def test_activity_that_is_renamed_and_edited(compare):
    answer = compare(lambda root, one: save_factory(root, pipeline(*hiding(*one))), ["A"], ["B", "SELECT 2"])
    assert told(answer) == ['"A" is renamed to "B"', '"B": source.sqlReaderQuery is now "SELECT 2", was "SELECT 1"']
    assert (answer["added"], answer["resolved"]) == ([], [])


def test_rename_that_leaves_a_read_behind_adds_its_finding(compare):
    def version(root, name):
        save_factory(root, pipeline(lookup(name), web("Send", name, body="@activity('Find').output")))

    answer = compare(version, "Find", "Search")
    assert any("still has the old name" in text for text in told(answer))
    assert [one["level"] for one in answer["added"]] == ["error"]


def test_renamed_pipeline_and_dataset_change_nothing_in_their_users(compare):
    def version(root, suffix):
        child = pipeline(*hiding("Load"), name=f"Child{suffix}")
        child["properties"]["activities"][0]["inputs"] = [reference(f"Orders{suffix}")]
        starts = [{"pipelineReference": reference(f"Child{suffix}", "Pipeline")}]
        others = {
            "dataset": [resource(f"Orders{suffix}", "AzureSqlTable", {"table": "Orders"})],
            "trigger": [resource("Clock", "BlobEventsTrigger", pipelines=starts)],
        }
        save_factory(root, pipeline(call("Run", f"Child{suffix}")), child, **others)

    answer = compare(version, "", "2")
    assert told(answer) == ['it is renamed from "Child"', 'it is renamed from "Orders"']
    assert (answer["added"], answer["resolved"]) == ([], [])


def test_changed_step_of_a_data_flow(compare):
    def version(root, given):
        source, limit = given
        script = f"source() ~> {source}\n{source} filter(amount > {limit}) ~> Large\nLarge sink() ~> Out"
        settings = {"sources": [{"name": source}], "sinks": [{"name": "Out"}], "scriptLines": script.split("\n")}
        save_factory(root, dataflow=[resource("Shape", "MappingDataFlow", settings)])

    assert told(compare(version, ("In", "10"), ("In", "\n  10"))) == []
    assert told(compare(version, ("In", 10), ("Orders", 99))) == [
        'the source step "In" is renamed to "Orders"',
        'the filter step "Large" changed',
        "- filter(amount > 10)",
        "+ filter(amount > 99)",
    ]


def test_removed_runtime_names_what_still_uses_it(compare):
    def version(root, names):
        via = reference("Gateway", "IntegrationRuntime")
        services = [resource(f"Db{number}", "SqlServer", connectVia=via) for number in range(12)]
        save_factory(root, linkedService=services, integrationRuntime=[resource(one, "SelfHosted") for one in names])

    shown = compare(version, ["Gateway"], [], "text")
    assert 'integrationRuntime "Gateway", used by 12 linked services\n  - it is removed' in shown


def with_sql(root, text):
    alone(root, procedure("Close", runs="etl.CloseDay", Day="1"))
    write(root / "db/Close.sql", text)


def test_procedure_with_another_signature(compare):
    text = "CREATE PROCEDURE etl.CloseDay\n@{} INT\nAS SELECT 1".format
    answer = compare(with_sql, text("Day"), text("Date"))
    assert told(answer)[:2] == ['it no longer takes "@Day"', 'it now needs "@Date"']
    assert answer["changes"][0]["used_by"] == 'the pipeline "Main"'


def test_comments_in_a_procedure_are_no_change_and_other_sql_is_named(compare):
    old = "CREATE PROCEDURE etl.CloseDay @Day INT AS SELECT 1"
    answer = compare(with_sql, old, f"INSERT t VALUES (1)\nGO\n-- Closes it\n{old.lower()}\nGO\n")
    assert told(answer) == []
    assert answer["not_compared"] == [{"path": "db/Close.sql", "message": "its statements outside definitions changed"}]


def test_procedure_beside_the_given_folder(tmp_path):
    for side, number in (("old", 1), ("new", 2)):
        (tmp_path / side / ".git").mkdir(parents=True)
        alone(tmp_path / side / "adf", procedure("Close", runs="etl.CloseDay"))
        write(tmp_path / side / "db/Close.sql", f"CREATE PROCEDURE etl.CloseDay AS\nSELECT {number}")
    assert "+ SELECT 2" in run("diff", tmp_path / "old/adf", tmp_path / "new/adf").stdout


def synapse_notebook(root, code):
    alone(root, activity("Run", "SynapseNotebook", settings={"notebook": reference("Tidy", "Notebook")}))
    cells = [{"cell_type": "code", "source": [code], "outputs": [str(root)]}]
    save(root / "notebook/Tidy.json", {"name": "Tidy", "properties": {"cells": cells}})


def databricks_notebook(root, code):
    alone(root, external("Run", "DatabricksNotebook", settings={"notebookPath": "/jobs/Tidy"}))
    write(root / "jobs/Tidy.py", f"# Databricks notebook source\n{code}\n")


def fabric_notebook(root, code):
    step = activity("Run", "TridentNotebook", settings={"notebookId": "id-Tidy"})
    save(root / "Main.DataPipeline/pipeline-content.json", {"properties": {"activities": [step]}})
    write(root / "Tidy.Notebook/notebook-content.py", f"# Fabric notebook source\n\n# CELL {'*' * 20}\n\n{code}\n")
    for name, type_ in (("Main", "DataPipeline"), ("Tidy", "Notebook")):
        about = {"metadata": {"type": type_, "displayName": name}, "config": {"logicalId": f"id-{name}"}}
        save(root / f"{name}.{type_}/.platform", about)


@pytest.mark.parametrize("version", [synapse_notebook, databricks_notebook, fabric_notebook])
def test_code_of_a_notebook(compare, version):
    assert told(compare(version, "days = 1", "days = 1")) == []
    answer = compare(version, "days = 1", "password = 'tangerine'")
    assert told(answer) == ["its code changed", "- days = 1", "+ password = '***'"]
    assert answer["changes"][0]["used_by"] == 'the pipeline "Main"'


def test_definitions_that_no_rule_checks(compare):
    def version(root, name):
        save_factory(root, pipeline(wait("A")), credential=[resource("Robot", "ManagedIdentity", {"resourceId": name})])

    assert 'credential "Robot"\n  - resourceId is now "b", was "a"' in compare(version, "a", "b", "text")


def test_what_was_not_compared_is_named(compare):
    def version(root, number):
        alone(root, wait("A"))
        write(root / "control/tables.csv", f"name\nt{number}\n")
        write(root / "same.json", json.dumps({"a": 1}, indent=number))

    shown = compare(version, 1, 2, "text")
    assert "control/tables.csv: it changed" in shown
    assert "same.json" not in shown
    assert "No change in what was compared" in shown


def test_markdown_keeps_changed_lines_inside_their_block(compare):
    old, new = (lookup("Find", query=f"SELECT 1\n``` <b>{one}</b>") for one in "ab")
    assert "  ````diff\n  - 2: ``` <b>a</b>\n  + 2: ``` <b>b</b>\n  ````" in compare(alone, old, new, "markdown")


def loading(root, given):
    schema, table = given
    settings = {"schema": schema, "table": "@dataset().table"}
    step = copy("Load", outputs=[reference("Target", table=table)])
    main = pipeline(step, parameters={"name": ("string", "Orders")})
    save_factory(root, main, dataset=[resource("Target", "AzureSqlTable", settings, {"table": "string"})])


@pytest.mark.parametrize(
    ("old", "new", "effect"),
    [
        (("stg", "Orders"), ("mart", "Orders"), "mart.Orders, was stg.Orders"),
        (("stg", "Orders"), ("stg", "Returns"), "stg.Returns, was stg.Orders"),
        (("stg", "Orders"), ("stg", "@concat(pipeline().parameters.name, '_2')"), "stg.Orders_2, was stg.Orders"),
        (("stg", "Orders"), ("stg", "@concat('Orders_', utcNow('yyyy'))"), "stg.Orders_‹time›, was stg.Orders"),
    ],
)
def test_table_that_a_copy_writes(compare, old, new, effect):
    assert effects(compare(loading, old, new)) == [f'"Load" now writes {effect}']


def test_hole_that_only_has_another_name_is_the_same_place(compare):
    old, new = (("stg", f"@pipeline().{one}") for one in ("RunId", "TriggerId"))
    assert effects(compare(loading, old, new)) == []


def stored(root, given):
    service, table = given
    target = resource(
        "Target", "AzureSqlTable", {"tableName": table}, linkedServiceName=reference(service, "LinkedService")
    )
    server = resource(service, "AzureSqlDatabase", {"connectionString": "Server=sales.example.com;Database=dw"})
    save_factory(root, pipeline(copy("Load", outputs=[reference("Target")])), dataset=[target], linkedService=[server])


def test_table_has_the_name_that_lineage_gives_it(compare, tmp_path):
    answer = compare(stored, ("Sales", "[stg].[Orders]"), ("Sales", "Orders"))
    assert effects(answer) == ['"Load" now writes dw.dbo.Orders, was dw.stg.Orders']
    assert "writes dw.dbo.Orders " in run("lineage", tmp_path / "new").stdout


def test_configured_database_holds_for_a_linked_service_under_its_old_name(compare, tmp_path):
    write(tmp_path / "adflint.toml", '[linked-services.Shop]\nnamespace = "mssql://shop:1433"\ndatabase = "live"\n')
    answer = compare(stored, ("Sales", "stg.Orders"), ("Shop", "mart.Orders"))
    assert effects(answer) == ['"Load" now writes live.mart.Orders, was live.stg.Orders']


def test_path_that_a_copy_reads_ends_in_its_wildcard(compare):
    def version(root, folder):
        source = {"type": "ParquetSource", "storeSettings": {"wildcardFileName": "*.parquet"}}
        step = external("Load", "Copy", settings={"source": source}, inputs=[reference("Lake")])
        location = {"fileSystem": "raw", "folderPath": folder}
        save_factory(root, pipeline(step), dataset=[resource("Lake", "Parquet", {"location": location})])

    assert effects(compare(version, "in", "new")) == ['"Load" now reads raw/new/*.parquet, was raw/in/*.parquet']


def test_query_leaves_the_table_of_its_dataset_unread(compare):
    def version(root, table):
        save_factory(root, pipeline(copy("Load")), dataset=[resource("ds_sql", "AzureSqlTable", {"table": table})])

    assert effects(compare(version, "Orders", "Returns")) == []


def test_renamed_parameter_and_variable(compare):
    def version(root, names):
        given, kept = names
        step = set_variable("Keep", kept, f"@pipeline().parameters.{given}")
        child = pipeline(step, name="Child", parameters={given: "string"}, variables={kept: "String"})
        save_factory(root, pipeline(call("Run", "Child", **{given: "1"})), child)

    answer = compare(version, ("day", "last"), ("date", "latest"))
    assert told(answer) == ['the parameter "day" is renamed to "date"', 'the variable "last" is renamed to "latest"']
    assert (answer["added"], answer["resolved"]) == ([], [])


def test_renamed_notebook(compare):
    def version(root, name):
        alone(root, activity("Run", "SynapseNotebook", settings={"notebook": reference(name, "Notebook")}))
        cells = [{"cell_type": "code", "source": ["days = 1"]}]
        save(root / f"notebook/{name}.json", {"name": name, "properties": {"cells": cells}})

    assert told(compare(version, "Tidy", "Clean")) == ['it is renamed from "Tidy"']


def test_migration_adds_a_version_and_no_procedure(compare):
    def version(root, numbers):
        with_sql(root, "CREATE PROCEDURE etl.CloseDay @Day INT AS SELECT 1")
        for number in numbers:
            write(root / f"db/{number}.sql", "ALTER PROCEDURE etl.CloseDay @Day INT AS SELECT 2")

    assert told(compare(version, [], [2])) == [
        "it has a new version in db/2.sql",
        "+ ALTER PROCEDURE etl.CloseDay @Day INT AS SELECT 2",
    ]


@pytest.mark.parametrize("setting", ["encryptedCredential", "accountKey", "servicePrincipalKey", "pfx", "sasToken"])
def test_credentials_of_a_linked_service_stay_hidden(compare, setting):
    def version(root, value):
        secured = value if setting == "encryptedCredential" else {"type": "SecureString", "value": value}
        save_factory(root, linkedService=[resource("Store", "AzureBlobFS", {setting: secured})])

    assert told(compare(version, "plum-tart", "fig-roll")) == [f"{setting} changed in a part that may be a secret"]


def test_resource_of_a_template_that_is_not_read_is_named(compare):
    def version(root, identity):
        factory = "Microsoft.DataFactory/factories"
        entries = [
            {"type": f"{factory}/pipelines", "name": "f/Main", "properties": pipeline(wait("A"))["properties"]},
            {"type": f"{factory}/credentials", "name": "f/Robot", "properties": {"resourceId": identity}},
        ]
        schema = "http://schema.management.azure.com/schemas/2015-01-01/deploymentTemplate.json#"
        save(root / "template.json", {"$schema": schema, "resources": entries})

    assert ["f/Robot" in one["message"] for one in compare(version, "a", "b")["not_compared"]] == [True]


def test_failures_beyond_the_ration_are_named(compare):
    def version(root, handled):
        loads = [copy(f"Load {number}") for number in range(50)]
        logs = [procedure(f"Log {number}", f"Load {number}:F") for number in range(50 * handled)]
        save_factory(root, pipeline(*loads, *logs))

    answer = compare(version, False, True)
    assert re.match('a failure of "Load 0", "Load 1", .* used to fail the run and now ends Succeeded', told(answer)[0])
    assert answer["not_compared"][0]["message"].startswith("the search gave up")


def test_edit_of_an_inactive_activity_is_named_and_is_no_change(compare):
    answer = compare(alone, inactive(wait("Pause", seconds=1)), inactive(wait("Pause", seconds=2)))
    assert (told(answer), '"Pause"' in answer["not_compared"][0]["message"]) == ([], True)
