"""What a step touches, and whether two places are the same."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import builders as b
from adflint.accesses.locations import MAYBE, NO, YES, Location, Server, Sort, covers, overlap
from adflint.accesses.steps import accesses
from adflint.accesses.survey import Survey
from adflint.accesses.texts import Hole
from adflint.languages.expressions.values import Input
from adflint.simulator.scenario import FAILS, Scenario
from adflint.simulator.simulation import simulate
from generated import ARROWS, in_memory
from helpers import findings
from lineage_builders import ask, load, shop

A, B = (Hole(name, name, Input(name)) for name in "ab")


def path(*steps, **traits):
    return Location(
        Sort.PATH, Server(("lake",)), tuple(step if type(step) is tuple else (step,) for step in steps), **traits
    )


def table(*parts):
    return path(*parts)._replace(kind=Sort.TABLE)


@pytest.mark.parametrize(
    ("one", "other", "answer"),
    [
        (path("raw", "in"), path("raw", "in", "a.csv", is_file=True), YES),
        (path("raw", "*.csv", is_file=True), path("raw", "a.csv", is_file=True), YES),
        (path("raw", "*.csv", is_file=True), path("raw", "a.json", is_file=True), NO),
        (path("raw", is_deep=False), path("raw", "in", "a.csv", is_file=True), NO),
        (path("raw", "in"), path("raw", "inbox"), NO),
        (path("raw", "In"), path("raw", "in"), NO),
        (table("stg", "Sales"), table("STG", "sales"), YES),
        (table("stg", "Sales"), path("stg", "Sales"), NO),
        (table("stg", A), table("stg", A), YES),
        (table("stg", A), table("stg", B), MAYBE),
        (table("stg", ("old_", A)), table("stg", ("new_", A)), NO),
        (table("stg", Hole("?", "x")), table("stg", Hole("?", "x")), MAYBE),
        (path("raw"), path("raw")._replace(server=Server(("other",))), NO),
    ],
)
def test_overlap(one, other, answer):
    assert overlap(one, other) is overlap(other, one) is answer


def test_a_file_does_not_cover_its_folder():
    assert covers(path("raw", "a.csv", is_file=True), path("raw")) is NO


@pytest.mark.parametrize(
    ("query", "lost"),
    [
        ("WITH s AS (SELECT * FROM stg.Sales) SELECT * FROM s", 1),
        ("SELECT s.* FROM dbo.Days d JOIN [stg].[sales] s ON s.d = d.d", 1),
        ("SELECT * FROM dw.stg.Sales", 1),
        ("SELECT * FROM other.stg.Sales", 0),
        ("SELECT * FROM dbo.Sales", 0),
    ],
)
def test_rule_and_lineage_agree_on_a_query(tmp_path, query, lost):
    sides = {
        "source": {"type": "AzureSqlSource", "sqlReaderQuery": query},
        "sink": {"type": "AzureSqlSink", "preCopyScript": "TRUNCATE TABLE stg.Sales"},
    }
    ends = {side: [b.reference("ds_sql", table="Sales")] for side in ("inputs", "outputs")}
    shop(tmp_path, b.pipeline(b.external("Load", "Copy", "", sides, **ends)))
    (step,) = ask("lineage", tmp_path)["steps"]
    assert len(findings(tmp_path, "copy-onto-itself")) == lost
    assert sum(end["name"].lower() == "dw.stg.sales" for end in step["reads"]) == lost


@pytest.mark.parametrize(
    ("read", "deleted", "lost"),
    [
        ("@if(empty(item().file), item().name, item().file)", "@item().name", 1),
        ("@coalesce(item().file, item().name)", "@item().name", 1),
        ("@concat(item().name, '/', item().day)", "@item().name", 1),
        ("@item().name", "@item().file", 0),
        ("@item().name", "@concat('tmp_', item().name)", 0),
    ],
)
def test_delete_of_a_source_that_is_spelt_another_way(tmp_path, read, deleted, lost):
    settings = {"dataset": b.reference("ds_lake", folder=deleted, file=""), "storeSettings": {"recursive": True}}
    body = [load("Load", read), b.external("Remove", "Delete", "Load:C", settings)]
    shop(tmp_path, b.pipeline(b.for_each("Each", "@pipeline().parameters.files", body), parameters={"files": "array"}))
    assert len(findings(tmp_path, "delete-after-failure")) == lost


def test_unordered_writes_leave_a_name_open(tmp_path):
    steps = [b.set_variable("A", "v", "a"), b.set_variable("B", "v", "b"), load("Load", "@variables('v')", "A; B")]
    shop(tmp_path, b.pipeline(*steps, variables={"v": "String"}))
    assert [end["exact"] for end in ask("lineage", tmp_path)["steps"][0]["writes"]] == [False]


@st.composite
def naming_steps(draw, prefix="", depth=0):
    """Steps that build the name of a table in a variable, and steps that read that table."""
    steps = []
    for number in range(draw(st.integers(1, 4))):
        name = f"{prefix}{number}"
        after = f"{prefix}{number - 1}:{draw(ARROWS)}" if number else ""
        kind = draw(st.sampled_from(["set", "set", "read", "read", "call", *(["if", "loop"] if depth < 1 else [])]))
        if kind == "set":
            steps.append(
                b.set_variable(name, "v", draw(st.sampled_from(["a", "b", "@pipeline().parameters.p"])), after)
            )
        elif kind == "read":
            steps.append(b.lookup(name, after, query="SELECT * FROM s.t_@{variables('v')}"))
        elif kind == "call":
            steps.append(b.call(name, "Reader", after, p="@variables('v')"))
        elif kind == "if":
            arms = [draw(naming_steps(name + arm, depth + 1)) for arm in "tf"]
            steps.append(
                b.if_(
                    name,
                    draw(st.sampled_from(["@equals(variables('v'), 'a')", "@pipeline().parameters.full"])),
                    *arms,
                    after,
                )
            )
        else:
            steps.append(
                b.for_each(name, "@range(0, 2)", draw(naming_steps(f"{name}l", depth + 1)), after, isSequential=True)
            )
    return steps


@settings(deadline=None)
@given(naming_steps(), st.booleans(), st.data())
def test_every_access_of_a_run_is_among_those_of_the_survey(steps, full, data):
    reader = b.pipeline(
        b.lookup("Read", query="SELECT * FROM s.c_@{pipeline().parameters.p}"),
        name="Reader",
        parameters={"p": "string"},
    )
    definition = b.pipeline(*steps, parameters={"p": "string", "full": "bool"}, variables={"v": ("String", "z")})
    factory, main = in_memory(definition, reader)
    surveyed = {}
    Survey(
        factory, {}, lambda _, step: surveyed.setdefault(step.activity, []).extend(accesses(step, factory).found)
    ).run()
    failing = data.draw(st.sets(st.sampled_from([activity.name for activity in main.activities]), max_size=2))
    outcomes = {name: (FAILS,) for name in failing if not main.find(name).spec.is_control}
    for step in simulate(factory, main, Scenario({"p": "given", "full": full}, outcomes)).steps:
        for access in accesses(step, factory).found if step.ran and step.activity.type == "Lookup" else ():
            assert any(covers(known.location, access.location) for known in surveyed[step.activity])


def test_root_of_a_lakehouse_has_no_name_in_spark():
    assert Location(Sort.PATH, Server(("lake",), ("Sales",)), ()).in_spark == ()
