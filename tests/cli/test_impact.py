"""`adflint impact`"""

import pytest

from builders import call, copy, external, pipeline, reference, save
from helpers import run
from lineage_builders import ask, load, schedule, shop, warehouse


def uses(name, root):
    return [(one["name"], one["activity"], one["how"], one["direct"]) for one in ask("impact", name, root)["uses"]]


@pytest.mark.parametrize("name", ["stg.Orders", "[STG].[orders]", "dw.stg.Orders"])
def test_table_leads_up_only_through_the_callers_that_name_it(tmp_path, name):
    assert uses(name, warehouse(tmp_path)) == [
        ("Load", "Copy", "writes", True),
        ("Night", "Merge", "reads", True),
        ("Night", "Orders", "calls", False),
        ("Nightly", None, "calls", False),
    ]


def test_tree(tmp_path, monkeypatch):
    monkeypatch.chdir(warehouse(tmp_path))
    assert [line.split(":")[0] for line in run("impact", "raw/stock").stdout.splitlines()] == [
        "path raw/Stock/all.csv  abfss",
        '  read by "Copy" (Copy data) in pipeline "Load"  pipeline/Load.json',
        '    called by "Stock" (Execute Pipeline) in pipeline "Noon"  pipeline/Noon.json',
        '      called by trigger "Daily"  trigger/Daily.json',
        "",
        "Triggers",
        '  "Daily" runs on a schedule, at times that are not known',
        "Every step is resolved.",
    ]


def test_definition_leads_up_through_datasets(tmp_path):
    answer = ask("impact", "LS_LAKE", warehouse(tmp_path))
    assert [one["name"] for one in answer["uses"]] == ["ds_lake", "Load", "Night", "Noon", "Nightly", "Daily"]
    assert answer["triggers"] == ["Daily", "Nightly"]


def test_callers_are_shown_once_and_triggers_each_time(tmp_path):
    main = pipeline(load("A", "a"), load("B", "a"))
    shop(tmp_path, main, pipeline(call("Run", "Main"), name="Top"), trigger=[schedule("Clock", "Main")])
    text = run("impact", "stg.a", tmp_path).stdout
    assert [text.count(words) for words in ('by "Run"', 'by trigger "Clock"', '"Main" (*)')] == [1, 2, 1]


def test_procedures(tmp_path):
    assert uses("etl.Fill", warehouse(tmp_path))[0] == ("Night", "Merge", "calls", True)
    assert "No use was found." in run("impact", "etl.idle", tmp_path).stdout


def test_ambiguous_name_lists_its_matches(tmp_path):
    matches = ask("impact", "orders", warehouse(tmp_path))["matches"]
    assert [(one["kind"], one["name"]) for one in matches] == [
        ("path", "raw/Orders/all.csv"),
        ("table", "dw.stg.Orders"),
    ]


@pytest.mark.parametrize(
    ("name", "words"), [("stg.Ordrs", 'Did you mean "stg.Orders"?'), ("[]", "Give the name"), ("/", "Nothing is")]
)
def test_name_that_matches_nothing(tmp_path, name, words):
    result = run("impact", name, warehouse(tmp_path))
    assert (result.exit_code, words in result.stderr) == (2, True)


def test_patterns_that_the_name_fits_are_named(tmp_path):
    shop(tmp_path, pipeline(load("A", "a"), load("Any", "@pipeline().parameters.t"), parameters={"t": "string"}))
    assert 'dw.stg.‹t› in "Any"' in run("impact", "stg.a", tmp_path).stdout
    assert [one["fits"] for one in ask("impact", "stg.a", tmp_path)["unresolved"]] == [True]
    assert "fits a pattern in 1" in run("impact", "stg.b", tmp_path).stderr
    assert "fits a pattern" not in run("impact", "mart.b", tmp_path).stderr


def test_notebooks_that_spell_out_a_name(tmp_path):
    shop(tmp_path, pipeline(external("Run", "SynapseNotebook", "", {"notebook": reference("outer", "Notebook")})))
    for name, code in (("outer", "%run utils/inner"), ("inner", "spark.table('lake.People')")):
        cells = [{"cell_type": "code", "source": [code]}]
        save(tmp_path / f"notebook/{name}.json", {"name": name, "properties": {"nbformat": 4, "cells": cells}})
    assert uses("lake.people", tmp_path) == [("Main", "Run", "reads", True)]
    assert uses("inner", tmp_path) == uses("outer", tmp_path) == [("Main", "Run", "calls", True)]


@pytest.mark.parametrize("file", ["", "*.csv"])
def test_file_is_found_by_its_folder_or_a_wildcard(tmp_path, file):
    shop(tmp_path, pipeline(load("A", "in", file=file), load("B", "other", file=file)))
    assert uses("raw/in/monday.csv", tmp_path) == [("Main", "A", "reads", True)]


def timed(trigger, **recurrence):
    daily = {"frequency": "Day", "interval": 1, "startTime": "2026-01-01T02:00:00Z", "timeZone": "UTC"}
    trigger["properties"]["typeProperties"] = {"recurrence": daily | recurrence}
    return trigger


def test_a_trigger_says_what_it_starts_and_touches_with_its_own_arguments(tmp_path):
    warehouse(tmp_path)
    save(tmp_path / "trigger" / "Nightly.json", timed(schedule("Nightly", "Night")))
    answer = ask("impact", "Nightly", tmp_path, "--now", "2027-01-01T03:00+02:00")
    (match,), (start,) = answer["matches"], answer["starts"]
    assert match["pipelines"] == ["Night", "Load"]
    assert [end["name"] for end in match["writes"]] == ["dw.mart.Sales", "dw.stg.Orders"]
    assert (start["schedule"], start["next"][0]) == ("every day at 02:00 UTC", "2027-01-01T02:00:00Z")
    text = run("impact", "Nightly", tmp_path).stdout
    assert ("No use" in text, "No trigger" in text, "Next: " in text) == (False, False, True)


def test_a_shared_child_touches_what_any_caller_gives_it(tmp_path):
    (match,) = ask("impact", "Load", warehouse(tmp_path))["matches"]
    assert [end["name"] for end in match["writes"]] == ["dw.stg.Orders", "dw.stg.Stock"]


@pytest.mark.parametrize(
    ("account", "begins", "ends", "possible"),
    [
        ("shop", "/raw/blobs/out/", ".csv", [False]),
        ("shop", "/raw/blobs/ou", "", [False]),
        ("shop", "/raw/blobs/", "all.csv", [False]),
        ("<account>", "/raw/blobs/out/", "", [True]),
        ("other", "/raw/blobs/out/", "", []),
        ("shop", "/raw/blobs/in/", "", []),
        ("shop", "/raw/blobs/out/", ".json", []),
    ],
)
def test_an_event_trigger_names_the_steps_that_write_where_it_watches(tmp_path, account, begins, ends, possible):
    export = copy("Export") | {"inputs": [reference("ds_sql", table="A")]}
    export["outputs"] = [reference("ds_lake", folder="out", file="all.csv")]
    event = schedule("Arrival", "Main")
    settings = {"scope": f"/x/storageAccounts/{account}", "blobPathBeginsWith": begins, "blobPathEndsWith": ends}
    event["properties"] |= {"type": "BlobEventsTrigger", "typeProperties": settings}
    (start,) = ask("impact", "Arrival", shop(tmp_path, pipeline(export), trigger=[event]))["starts"]
    assert [writer["possible"] for writer in start["writers"]] == possible


def test_now_must_be_a_time(tmp_path):
    assert "2027-01-31T06:00:00Z" in run("impact", "Night", warehouse(tmp_path), "--now", "soon").stderr
