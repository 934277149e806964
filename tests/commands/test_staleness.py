"""What a failure leaves stale."""

import pytest

from adflint.commands.audit import failures_under_way
from adflint.commands.lineage import lineage_of
from adflint.commands.staleness import Staleness
from adflint.commands.stores import Stores
from adflint.linter.check import read
from adflint.linter.config import settings_for
from adflint.linter.workspace import silently
from adflint.proofs.prover import Prover
from adflint.simulator.scenario import FAILS, Scenario
from builders import call, external, for_each, if_, pipeline, procedure, reference, save, web
from lineage_builders import load, schedule, shop


def fills(name, table, after="", source=""):
    text = f"INSERT {table} SELECT * FROM {source}" if source else f"INSERT {table} VALUES (1)"
    return script(name, text, after)


def script(name, text, after=""):
    server = reference("ls_sql", "LinkedService")
    return external(name, "Script", after, {"scripts": [{"text": text}]}, linkedServiceName=server)


@pytest.fixture
def stale(tmp_path):
    """Fails the step "Fails". Gives the tables that are missed, those downstream, and the steps not known."""

    def work_out(*pipelines, trigger=None, replayed=False, **triggers):
        paths = [str(shop(tmp_path, *pipelines, trigger=[schedule(*pair) for pair in triggers.items()]))]
        settings = settings_for(paths, None)
        loaded = read(paths, settings)
        with failures_under_way(loaded, settings) as finish:
            tables, found = finish(silently), lineage_of(loaded, settings)
        factory, stores = tables[0].factory, Stores(found)
        staleness = Staleness(factory, tables[0].table, found, stores)
        (effect,) = (row.effect for table in tables for row in table.rows if row.effect.failing.name == "Fails")
        if replayed:
            scenario = Scenario(activities={"Fails": (FAILS,)})
            answer = staleness.of_run(Prover(factory).run(effect.failing.pipeline, scenario))
        else:
            answer = staleness.of_failure(effect, next((own for own in factory.resources if own.name == trigger), None))
        missed, downstream = (
            " ".join(sorted(stores.ends[number][0].name.rpartition(".")[2] for number in numbers))
            for numbers in (answer.missed, answer.downstream)
        )
        return missed, downstream, " ".join(sorted(step.name for step in answer.unknown | answer.unknown_downstream))

    return work_out


both_ways = pytest.mark.parametrize("replayed", [False, True])


@both_ways
def test_callers_skip_their_later_steps_up_to_one_that_hides_the_failure(stale, replayed):
    pipelines = [
        pipeline(fills("Fails", "A"), name="Child"),
        pipeline(call("Run", "Child"), fills("Next", "B", "Run"), call("On", "Other", "Next", wait=False), name="Mid"),
        pipeline(fills("Fill", "C"), fills("Log", "Errors", "Fill:F"), name="Other"),
        pipeline(call("Run", "Mid"), web("Tell", "Run:C"), name="Hides"),
        pipeline(call("Run", "Hides"), fills("Last", "D", "Run"), name="Top"),
    ]
    assert stale(*pipelines, replayed=replayed) == ("A B C", "", "")


def test_caller_that_does_not_wait_skips_nothing(stale):
    top = pipeline(call("Run", "Child", wait=False), fills("Next", "B", "Run"))
    assert stale(pipeline(fills("Fails", "A"), name="Child"), top) == ("A", "", "")


@pytest.mark.parametrize(("trigger", "missed"), [("Early", "A"), ("Late", "B Log"), (None, "A B Log")])
def test_each_trigger_has_its_own_callers_and_handlers(stale, trigger, missed):
    pipelines = [
        pipeline(web("Fails"), fills("Done", "Log", "Fails"), name="Child"),
        pipeline(call("Run", "Child"), fills("Next", "A", "Run"), fills("Note", "Log", "Run:F"), name="Logs"),
        pipeline(call("Run", "Child"), fills("Next", "B", "Run"), name="Plain"),
    ]
    assert stale(*pipelines, trigger=trigger, Early="Logs", Late="Plain")[0] == missed


def test_child_that_touches_no_table_still_stops_its_caller(stale):
    top = pipeline(call("Run", "Child"), fills("Next", "A", "Run"))
    assert stale(pipeline(web("Fails"), name="Child"), top, trigger="Daily", Daily="Main")[0] == "A"


@both_ways
def test_log_that_a_handler_writes_is_not_stale(stale, replayed):
    main = pipeline(fills("Fails", "A"), call("Good", "Logger", "Fails"), call("Bad", "Logger", "Fails:F"))
    others = pipeline(fills("Write", "Log"), name="Logger"), pipeline(fills("Count", "Log", source="A"), name="Audit")
    assert stale(main, *others, replayed=replayed) == ("A", "", "")


@both_ways
def test_table_that_was_only_emptied_is_stale(stale, replayed):
    main = pipeline(script("Empty", "TRUNCATE TABLE A"), web("Fails", "Empty"), fills("Fill", "A", "Fails"))
    assert stale(main, replayed=replayed)[0] == "A"


@both_ways
def test_downstream_goes_to_the_end_and_round_a_circle(stale, replayed):
    chain = [fills(f"To {to}", to, source=source) for source, to in ("AB", "BC", "CD", "DA", "XY")]
    assert stale(pipeline(fills("Fails", "A")), pipeline(*chain, name="Later"), replayed=replayed) == ("A", "B C D", "")


def test_notebook_that_rewrites_each_of_its_tables_is_counted_but_not_crossed(stale, tmp_path):
    code = "\n".join(f"spark.table('dw.{name}').write.saveAsTable('dw.{name}')" for name in "ABC")
    cells = [{"cell_type": "code", "source": [code]}]
    save(tmp_path / "notebook/convert.json", {"name": "convert", "properties": {"nbformat": 4, "cells": cells}})
    convert = external("Convert", "SynapseNotebook", "", {"notebook": reference("convert", "Notebook")})
    assert stale(pipeline(fills("Fails", "A"), convert)) == ("A", "", "Convert")


def test_deletion_makes_nothing_stale(stale):
    tidy = external("Tidy", "Delete", "Fails", {"dataset": reference("ds_lake", folder="Orders", file="all.csv")})
    assert stale(pipeline(web("Fails"), tidy, load("Copy", "Orders"))) == ("", "", "")


@both_ways
def test_container_loses_only_the_steps_that_do_not_run(stale, replayed):
    loop = for_each("Each", "@createArray(1)", [fills("Before", "A"), fills("Fails", "B", "Before")])
    choice = if_("Which", "@pipeline().parameters.full", [fills("Full", "C")], [fills("Part", "D")], "Each")
    assert stale(pipeline(loop, choice, parameters={"full": "bool"}), replayed=replayed)[0] == "B C D"


def test_pattern_is_listed_and_counted_but_not_crossed(stale):
    table = "@pipeline().parameters.table"
    reader = script("Read", "@concat('INSERT B SELECT * FROM stg.', pipeline().parameters.table)")
    main = pipeline(load("Fails", table), procedure("Run", "Fails"), reader, parameters={"table": "string"})
    assert stale(main) == ("‹table›", "", "Fails Run")


def test_pipeline_that_calls_itself(stale):
    again = if_("More", "@pipeline().parameters.more", [call("Again", "Main")], after="Fails")
    main = pipeline(fills("Fails", "A"), again, fills("Last", "B", "More"), parameters={"more": "bool"})
    assert stale(main, trigger="Daily", Daily="Main")[0] == "A B"
