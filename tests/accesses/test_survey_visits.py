"""A child is gone through again only for arguments that can change a name or a branch."""

import json
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import builders as b
from adflint.accesses.steps import accesses
from adflint.accesses.survey import Survey, Visit
from adflint.graphs.traversal import closure
from adflint.model.documents import Document
from adflint.model.factories import Factory
from adflint.model.resources import Resource
from adflint.service.products import ResourceKind
from generated import in_memory
from helpers import run

P = "pipeline().parameters.p"
PLAIN = ("a", "b", "c")


def script(text, after=""):
    return b.external("Run SQL", "Script", after, {"scripts": [{"type": "NonQuery", "text": b.expr(text)}]})


LOG = script(f"INSERT INTO etl.Log VALUES ('@{{{P}}}')")
NAMED = script(f"DELETE FROM stg.@{{{P}}}")
IDLE = [
    [LOG],
    [script(f"EXEC [etl].[Log] @text = N'at @{{replace({P}, '''', '''''')}}', @run = @{{pipeline().RunId}}")],
    [script(f"@concat('UPDATE etl.Log SET Step = ''', {P}, '''')")],
    [b.procedure("Log", text=f"@toUpper({P})")],
    [b.set_variable("Set", "v", f"@{P}"), b.web("Post", "Set", body="@variables('v')"), b.procedure("Log")],
    [b.call("Log", "Logger", p=f"@concat('at ', {P})")],
]
TELLING = [
    [NAMED],
    [LOG, NAMED | {"name": "Other"}],
    [script(f"SELECT * FROM [@{{{P}}}]")],
    [script(f"EXEC ('DELETE FROM @{{{P}}}')")],
    [script(f"EXEC sys.sp_executesql N'DELETE FROM @{{{P}}}'")],
    [script(f"EXEC sp_rename 'stg.New', '@{{{P}}}'")],
    [script(f"BULK INSERT stg.T FROM '@{{{P}}}'")],
    [script(f"INSERT INTO stg.T SELECT 1 AS '@{{{P}}}'")],
    [script(f"INSERT INTO etl.Log VALUES ('@{{substring({P}, 0, 2)}}')")],
    [script("DELETE FROM @{pipeline().parameters[toLower('P')]}")],
    [b.set_variable("Set", "v", f"@{P}"), script("DELETE FROM @{variables('v')}", "Set")],
    [b.if_("If", f"@equals({P}, 'a')", [b.copy("Load")], [b.procedure("Log")])],
    [b.for_each("Each", f"@split({P}, ',')", [script("DELETE FROM @{item()}")])],
    [b.lookup("Read", query=f"SELECT * FROM etl.Config WHERE Source = '@{{{P}}}'")],
    [b.return_values("Return", table=f"@{P}"), b.procedure("Log")],
    [b.call("Load", "Loader", p=f"@{P}")],
    [b.call("Log", "Logger", p=f"@concat('''); DELETE FROM ', {P}, ' --')")],
]


def surveyed(steps, values, keeps_apart=False):
    """Each value has a trigger, whose pipeline passes it to a child. Gives each visit and what it touches."""
    main = b.pipeline(b.call("Run", "Child", p=f"@{P}"), parameters={"p": "string"})
    children = (
        b.pipeline(*own, name=name, parameters={"p": "string"}, variables={"v": "String"})
        for name, own in (("Child", steps), ("Logger", [LOG]), ("Loader", [NAMED]))
    )
    starts = ({"pipelineReference": b.reference("Main", "Pipeline"), "parameters": {"p": value}} for value in values)
    triggers = [b.resource(f"T{at}", "ScheduleTrigger", pipelines=[start]) for at, start in enumerate(starts)]
    started = [Resource(ResourceKind.TRIGGER, one["name"], one["properties"], Document("", "")) for one in triggers]
    factory, seen = Factory("factory", [*in_memory(main, *children)[0].resources, *started]), []

    def see(visit, step):
        seen.append((visit, step.activity, accesses(step, factory)))

    Survey(factory, {}, see, keeps_apart=keeps_apart).run()
    return seen


def visits_of_the_child(steps, values):
    visits = closure((visit for visit, *_ in surveyed(steps, values)), Visit.above)
    return sum(visit.run.pipeline.name == "Child" for visit in visits)


@pytest.mark.parametrize("steps", IDLE)
def test_logger_is_visited_once_for_all_triggers(steps):
    assert visits_of_the_child(steps, PLAIN) == 1


@pytest.mark.parametrize("steps", TELLING)
def test_child_is_visited_for_each_argument_that_may_tell(steps):
    assert visits_of_the_child(steps, PLAIN) == 3


def test_argument_with_a_quote_may_leave_its_string():
    assert visits_of_the_child([LOG], (*PLAIN, "'); DELETE FROM stg.T --")) == 2


@settings(deadline=None)
@given(st.sampled_from(IDLE + TELLING), st.lists(st.sampled_from([*PLAIN, "", "a'b", "`", "); --", 1]), max_size=4))
def test_each_trigger_touches_the_same_as_with_a_visit_of_its_own(steps, values):
    def touched(keeps_apart):
        return {
            (trigger.name, activity.name, repr(found))
            for visit, activity, found in surveyed(steps, values, keeps_apart)
            for above in closure([visit], Visit.above)
            for trigger in above.triggers
        }

    assert touched(False) == touched(True)


def test_lineage_of_one_pipeline_has_only_its_own_triggers(tmp_path):
    tops = [b.pipeline(b.call("Run", "Child", p=name), name=name) for name in "AB"]
    child = b.pipeline(b.call("Log", "Logger", p=f"@{P}"), name="Child", parameters={"p": "string"})
    logger = b.pipeline(LOG, name="Logger", parameters={"p": "string"})
    starts = {name: [{"pipelineReference": b.reference(name, "Pipeline")}] for name in "AB"}
    triggers = [b.resource(f"T{name}", "ScheduleTrigger", pipelines=own) for name, own in starts.items()]
    b.save_factory(tmp_path, *tops, child, logger, trigger=triggers)
    for path, expected in ((tmp_path, ["TA", "TB"]), (tmp_path / "pipeline" / "A.json", ["TA"])):
        (step,) = json.loads(run("lineage", path, "--format", "json").stdout)["steps"]
        assert step["triggers"] == expected


def test_value_is_returned_through_a_chain_longer_than_the_stack():
    length, value = sys.getrecursionlimit(), "@activity('Run').output.pipelineReturnValue.table"
    chain = [
        b.pipeline(b.call("Run", f"P{at + 1}"), b.return_values("Return", "Run", table=value), name=f"P{at}")
        for at in range(length)
    ]
    main = b.pipeline(b.call("Run", "P0"), script(f"DELETE FROM stg.@{{{value[1:]}}}", "Run"))
    factory, seen = in_memory(main, *chain, b.pipeline(b.return_values("Return", table="T"), name=f"P{length}"))[0], []
    Survey(factory, {}, lambda _, step: seen.extend(accesses(step, factory).found)).run()
    assert "stg.T" in [access.location.shown[1] for access in seen]
