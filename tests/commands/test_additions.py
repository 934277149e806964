"""What `adflint diff` says of things that are new, cloned or removed, and of SQL and stages."""

import json

import pytest

from builders import (
    activity,
    call,
    copy,
    external,
    fail,
    for_each,
    if_,
    inactive,
    lookup,
    pipeline,
    procedure,
    reference,
    resource,
    save,
    save_factory,
    set_variable,
    wait,
    web,
)
from helpers import effects, run, told
from lineage_builders import load, schedule, shop

WORD = "plum-Tart7-fig"


def nightly(name, starts, **arguments):
    recurrence = {"frequency": "Day", "interval": 1, "startTime": "2026-01-01T02:00:00Z", "timeZone": "UTC"}
    trigger = schedule(name, starts, **arguments)
    trigger["properties"]["typeProperties"] = {"recurrence": recurrence}
    return trigger


def with_pipelines(root, pipelines):
    shop(root, pipeline(wait("Pause"), name="Other"), *pipelines)


def queried(name, source, table, after="", **sink):
    step = copy(name, after, f"SELECT * FROM shop.{source}", outputs=[reference("ds_sql", table=table)])
    step["inputs"] = [reference("ds_sql", table="none")]
    step["typeProperties"]["sink"] = {"type": "AzureSqlSink", **sink}
    return step


def test_new_pipeline(compare):
    def version(root, is_new):
        tidy = external("Tidy", "Delete", "Load", {"dataset": reference("ds_lake", folder="inbox", file="a.csv")})
        steps = load("Load", "Returns"), tidy, procedure("Log error", "Load:F"), inactive(wait("Pause", "Tidy"))
        shop(root, *[pipeline(*steps, name="Returns")] * is_new, trigger=[nightly("Night", "Returns")] * is_new)
        save(root / "pipeline/Other.json", pipeline(wait("Pause"), name="Other"))

    changes = compare(version, False, True)["changes"]
    texts = [change["text"] for change in changes if change["kind"] == "pipeline"]
    assert texts[:3] == [
        'it is new; "Night" starts it every day at 02:00 UTC',
        '"Load" reads raw/Returns/all.csv, and writes dw.stg.Returns',
        '"Tidy" deletes raw/inbox/a.csv',
    ]
    assert [text.split('"')[1] for text in texts if " activity " in text] == ["Load", "Log error", "Tidy", "Pause"]
    assert "is switched off" in texts[-1]
    assert changes[-1]["text"] == "what it starts writes dw.stg.Returns, and deletes raw/inbox/a.csv"


def test_failures_of_a_new_pipeline_that_end_green(compare):
    hiding = pipeline(copy("Load"), procedure("Log error", "Load:F"), copy("Plain"))
    assert 'a failure of "Load" ends Succeeded' in told(compare(with_pipelines, [], [hiding]))


def test_new_activity_shows_only_what_was_chosen(compare):
    step = queried(
        "Load", "Returns", "Returns", "Ping", preCopyScript="TRUNCATE TABLE stg.Orders", writeBehavior="insert"
    )
    step["policy"] = {"timeout": "0.12:00:00", "retry": 3, "secureInput": False}
    shown = told(compare(with_pipelines, [pipeline(web("Ping"))], [pipeline(web("Ping"), step)]))
    assert shown[0] == '"Load" reads dw.shop.Returns, empties dw.stg.Orders, and writes dw.stg.Returns'
    assert {"+ policy.retry: 3", '+ sink.preCopyScript: "TRUNCATE TABLE stg.Orders"'} <= set(shown)
    assert not any(word in " ".join(shown) for word in ("timeout", "secureInput", "writeBehavior", "AzureSqlSink"))


def test_new_call_says_what_its_child_writes_for_it(compare):
    child = pipeline(load("Copy", "@pipeline().parameters.table"), name="Load", parameters={"table": "string"})
    calls = call("Orders", "Load", table="Orders"), call("Stock", "Load", table="Stock")
    answer = compare(with_pipelines, [child, pipeline(calls[0])], [child, pipeline(*calls)])
    assert effects(answer) == ['"Stock" runs "Load", which writes dw.stg.Stock']


def test_another_argument_leads_to_another_table(compare):
    def version(root, table):
        child = pipeline(load("Copy", "@pipeline().parameters.table"), parameters={"table": "string"})
        shop(root, child, trigger=[nightly("Night", "Main", table=table)])

    assert effects(compare(version, "Orders", "Stock")) == ["what it starts now writes dw.stg.Stock, was dw.stg.Orders"]


def loader(name, source, table, note="orders are in"):
    announce = web("Announce", body=json.dumps({"text": note}))
    return pipeline(announce, queried(f"Copy {source}", source, table, "Announce"), wait("Pause"), name=name)


def test_clone_is_shown_against_its_original(compare):
    original = loader("Load orders", "Orders", "Orders")
    shown = told(compare(with_pipelines, [original], [original, loader("Load returns", "Returns", "Orders")]))
    assert shown[:3] == [
        'it is new; nothing here starts it. It is like "Load orders", except as follows',
        '"Copy Returns" now reads dw.shop.Returns, was dw.shop.Orders',
        '"Copy Returns" still writes dw.stg.Orders, as "Load orders" does',
    ]
    assert '"Announce" keeps a word of the name "Load orders" in its settings' in shown
    assert "example.com/hook" not in " ".join(shown)


def test_finished_clone_shares_nothing(compare):
    original = loader("Load orders", "Orders", "Orders", "done")
    shown = told(compare(with_pipelines, [original], [original, loader("Load returns", "Returns", "Returns", "done")]))
    assert not any("still" in line or "keeps" in line for line in shown)


def test_cloned_activity_that_keeps_its_sink(compare):
    orders, returns = queried("Orders", "Orders", "Orders"), queried("Returns", "Returns", "Orders")
    shown = told(compare(with_pipelines, [pipeline(orders)], [pipeline(orders, returns)]))
    assert '"Returns" still writes dw.stg.Orders, as "Orders" does' in shown
    assert shown[-2:] == [
        '"Returns" is new: a Copy data activity like "Orders" that runs first',
        '+ source.sqlReaderQuery: "SELECT * FROM shop.Returns"',
    ]


def test_pipeline_that_is_renamed_and_edited(compare):
    answer = compare(with_pipelines, [loader("Load orders", "Orders", "Orders")], [loader("Orders", "Sales", "Orders")])
    assert {change["resource"] for change in answer["changes"]} == {"Orders"}
    assert told(answer)[:2] == [
        'it is renamed from "Load orders"',
        '"Copy Sales" now reads dw.shop.Sales, was dw.shop.Orders',
    ]


def test_removed_pipeline_names_who_read_its_table(compare):
    writer = pipeline(load("A", "Orders"), load("B", "Stock"), load("C", "Shared"), name="Writer")
    rest = [pipeline(lookup("Count", query="SELECT 1 FROM stg.Orders"), load("D", "Shared"), name="Reader")]
    assert effects(compare(with_pipelines, [writer, *rest], rest)) == [
        'nothing writes dw.stg.Orders any more, and "Count" in "Reader" still reads it',
        "nothing writes dw.stg.Stock any more, which no step here is known to read",
    ]


@pytest.mark.parametrize(
    ("new", "line"),
    [
        ([load("Load", "Orders", file="b.csv")], '"Load" now reads raw/Orders/b.csv, was raw/Orders/all.csv'),
        ([], '"Load" is removed, and no longer writes dw.stg.Orders'),
        ([inactive(load("Load", "Orders"))], '"Load" is switched off, and no longer writes dw.stg.Orders'),
    ],
)
def test_each_thing_is_said_once(compare, new, line):
    assert told(
        compare(with_pipelines, [pipeline(wait("A"), load("Load", "Orders"))], [pipeline(wait("A"), *new)])
    ) == [line]


def test_independent_activity_in_a_shared_child_needs_no_search(compare):
    def version(root, extra):
        child = pipeline(procedure("Write"), *[web("Ping")] * extra, name="Log")
        steps = [step for n in range(40) for step in (copy(f"Load {n}"), call(f"Log {n}", "Log", f"Load {n}:F"))]
        save_factory(root, child, *(pipeline(*steps, name=f"Caller {n}") for n in range(5)))

    answer = compare(version, False, True)
    assert (answer["not_compared"], {change["resource"] for change in answer["changes"]}) == ([], {"Log"})


def test_handler_that_now_raises_changes_its_callers(compare):
    def version(root, raises):
        child = pipeline(procedure("Write"), *[fail("Stop", "Write")] * raises, name="Log")
        save_factory(root, child, pipeline(copy("Load"), call("Log error", "Log", "Load:F")))

    assert 'a failure of "Load" used to end Succeeded and now fails the run' in told(compare(version, False, True))


def test_edited_gate_after_a_loop_is_searched(compare):
    def version(root, flag):
        body = [copy("Load"), set_variable("Note", "state", flag, "Load:F")]
        gate = if_("Failed", "@equals(variables('state'), 'bad')", [fail("Stop")], after="Each")
        save_factory(root, pipeline(for_each("Each", "@range(0, 2)", body), gate, variables={"state": "String"}))

    assert 'a failure of "Load" used to fail the run and now ends Succeeded' in told(compare(version, "bad", "Bad!"))


def test_many_new_pipelines_are_folded_in_markdown(compare):
    added = [loader(f"Load {number}", f"T{number}", f"T{number}") for number in range(13)]
    text = compare(with_pipelines, [], added, "markdown")
    unfolded = "".join(part.partition("<details>")[0] for part in text.split("</details>"))
    assert text.count("<details>") == text.count("</details>") == 13
    assert "```" not in unfolded
    assert all(f"dw.stg.T{number}" in unfolded for number in range(13))


TABLE = "CREATE TABLE stg.Orders (\nId int,\nAmount money\n)"


def with_sql(root, files):
    steps = (
        lookup("Sum", query="SELECT SUM(Amount) AS n FROM stg.Orders"),
        lookup("Ids", query="SELECT Id FROM stg.Orders"),
    )
    shop(root, pipeline(*steps, lookup("View", query="SELECT Total FROM mart.Sales"), name="Night"))
    for number, text in enumerate(files):
        (root / f"{number}.sql").write_text(text)


@pytest.mark.parametrize(
    ("new", "lines"),
    [
        (["create table [stg].[Orders] ([Id] INT, Amount money); -- the orders"], []),
        (
            [TABLE.replace(",\nAmount money", "")],
            ['the column "Amount" is dropped, and "Sum" in "Night" still uses it'],
        ),
        (
            [TABLE.replace("Amount", "Total")],
            ['the column "Amount" is renamed to "Total", and "Sum" in "Night" still uses it'],
        ),
        ([TABLE.replace("money", "decimal(9, 2)")], ['the column "Amount" is now decimal(9, 2), was money']),
        (
            [TABLE.replace("Orders", "Sales")],
            ['it is renamed from "stg.Orders", and "Ids" and "Sum" in "Night" still use it'],
        ),
        ([], ['it is removed, and "Ids" and "Sum" in "Night" still use it']),
        (
            [TABLE, "ALTER TABLE stg.Orders DROP COLUMN Amount"],
            ['a script drops the column "Amount", and "Sum" in "Night" still uses it'],
        ),
        (
            [TABLE, "EXEC sp_rename 'stg.Orders.Id', 'Key', 'COLUMN'"],
            ['a script renames the column "Id" to "Key", and "Ids" in "Night" still uses it'],
        ),
        ([f"DROP TABLE IF EXISTS stg.Orders\nGO\n{TABLE}"], []),
    ],
)
def test_tables_and_columns(compare, new, lines):
    assert told(compare(with_sql, [TABLE], new)) == lines


def test_view_that_loses_a_column_and_reads_another_table(compare):
    old, new = (
        f"CREATE VIEW mart.Sales AS SELECT {rest}" for rest in ("Id, Amount AS Total FROM stg.A", "Id FROM stg.B")
    )
    assert effects(compare(with_sql, [old], [new])) == [
        'the column "Total" is dropped, and "View" in "Night" still uses it',
        "it now reads stg.B, was stg.A",
    ]


def test_notebook_that_writes_another_table(compare):
    def version(root, table):
        save_factory(
            root, pipeline(activity("Run", "SynapseNotebook", settings={"notebook": reference("N", "Notebook")}))
        )
        cells = [{"cell_type": "code", "source": [f'spark.table("raw.a").write.saveAsTable("mart.{table}")']}]
        save(root / "notebook/N.json", {"name": "N", "properties": {"cells": cells}})

    assert effects(compare(version, "b", "c")) == ["it now writes mart.c, was mart.b"]


def with_stage(root, rows):
    shop(root, pipeline(wait("A")))
    (root / "deployment").mkdir(exist_ok=True)
    (root / "deployment/config-prod.csv").write_text("\n".join(["type,name,path,value", *rows]))


def test_stage_configuration(compare):
    row, other = "linkedService,ls_sql,typeProperties.database,", "trigger,Night,runtimeState,Started"
    assert told(compare(with_stage, [f"{row}dw", other], [other, f"{row}dw"])) == []
    assert told(compare(with_stage, [f"{row}dw", other], [f"{row}test"])) == [
        'typeProperties.database of the linked service "ls_sql" is now "test", was "dw"',
        'runtimeState of the trigger "Night" is no longer set, was "Started"',
    ]


def with_parameters(root, values):
    schema = "http://schema.management.azure.com/schemas/2015-01-01/deployment%s.json#"
    entry = {"type": "Microsoft.DataFactory/factories/pipelines", **pipeline(wait("A")), "name": "f/Main"}
    declared = {name: {"type": "secureString" if name == "opaque" else "string"} for name in values}
    save(root / "factory.json", {"$schema": schema % "Template", "parameters": declared, "resources": [entry]})
    given = {name: {"value": value} for name, value in values.items()}
    save(root / "factory.parameters.json", {"$schema": schema % "Parameters", "parameters": given})


def test_parameter_file(compare):
    assert told(compare(with_parameters, {"folder": "a"}, {"folder": "b"})) == ['folder is now "b", was "a"']


SECRETS = {
    "row": lambda root, word: with_stage(root, [f"linkedService,ls_sql,typeProperties.password,{word}"] * bool(word)),
    "connection": lambda root, word: with_stage(
        root, [f"linkedService,ls_sql,typeProperties.connectionString,Server=a;Password={word};"]
    ),
    "secure parameter": lambda root, word: with_parameters(root, {"opaque": word}),
    "named parameter": lambda root, word: with_parameters(root, {"Lake_accountKey": word}),
    "default": lambda root, word: with_pipelines(
        root, [pipeline(wait("A"), parameters={"apiKey": ("string", word)})] * bool(word)
    ),
    "body": lambda root, word: with_pipelines(
        root, [pipeline(web("A", body=f'{{\n"client_secret":\n"{word}"\n}}'))] * bool(word)
    ),
    "argument": lambda root, word: with_pipelines(root, [pipeline(procedure("A", password=word))] * bool(word)),
    "query": lambda root, word: with_pipelines(
        root, [pipeline(lookup("A", query=f"CREATE USER u WITH PASSWORD = '{word}'"))] * bool(word)
    ),
    "service": lambda root, word: save_factory(
        root, pipeline(), linkedService=[resource("L", "Sftp", {"password": word})] * bool(word)
    ),
    "procedure": lambda root, word: with_sql(
        root, [f"CREATE PROC p AS CREATE USER u WITH PASSWORD = '{word}'"] * bool(word)
    ),
}


@pytest.mark.parametrize("old", ["", WORD[::-1]])
@pytest.mark.parametrize("holder", SECRETS)
def test_secrets_stay_hidden(compare, holder, old):
    shown = " ".join(told(compare(SECRETS[holder], old, WORD)))
    assert shown
    assert WORD not in shown
    assert WORD[::-1] not in shown


def test_fix_says_when_a_handler_now_runs(tmp_path):
    save_factory(tmp_path, pipeline(copy("A"), copy("B"), web("Send alert", "A:F; B:F")))
    output = run("check", tmp_path, "--fix", "--unsafe-fixes").stdout
    assert '"Send alert" now runs when "A" or "B" fails' in output


def test_diff_of_a_fix_has_the_words_of_the_fix(tmp_path):
    child = pipeline(copy("Load"), procedure("Log error", "Load:F"), name="Child")
    for side in ("old", "new"):
        save_factory(tmp_path / side, child, pipeline(call("Run", "Child"), procedure("Build mart", "Run")))
    fixed = run("check", tmp_path / "new", "--fix", "--unsafe-fixes").stdout
    assert '"Build mart" in "Main" no longer runs when "Load" fails' in fixed
    assert '! "Build mart" no longer runs when "Load" fails' in run("diff", tmp_path / "old", tmp_path / "new").stdout


def test_declarations_that_come_and_go(compare):
    old, new = (pipeline(wait("A"), parameters=dict.fromkeys(names, "string")) for names in (["a"], ["b", "c"]))
    assert told(compare(with_pipelines, [old], [new])) == [
        'the parameters "b" (string) and "c" (string) are new, with no default',
        'the parameter "a" (string) is removed',
    ]


def test_handler_whose_sql_raises_is_not_said_to_turn_callers_green(compare):
    def version(root, handled):
        rethrow = lookup("Rethrow", "Load:F", query="RAISERROR('failed', 16, 1)")
        save_factory(root, pipeline(copy("Load"), *[rethrow] * handled, name="Child"), pipeline(call("Run", "Child")))

    changes = compare(version, False, True)["changes"]
    assert {change["resource"] for change in changes} == {"Child"}
    assert any(change["text"].endswith('ends Succeeded, unless "Rethrow" raises its error') for change in changes)


@pytest.mark.parametrize(("text", "lines"), [("@pipeline().RunId", 0), ("@activity('Load').output.firstRow.Id", 1)])
def test_argument_of_a_handler_matters_if_the_failure_spoils_it(compare, text, lines):
    def version(root, value):
        save_factory(root, pipeline(lookup("Load"), procedure("Log error", "Load:F", Rows=value)))

    shown = told(compare(version, "0", text))
    assert shown.count('a failure of "Load" used to end Succeeded and now fails the run') == lines


def test_step_that_is_switched_on_says_what_it_writes(compare):
    off, on = (pipeline(wait("A"), step) for step in (inactive(load("Load", "Orders")), load("Load", "Orders")))
    assert effects(compare(with_pipelines, [off], [on])) == ['"Load" now writes dw.stg.Orders']
