"""The prover gets into branches with real values, and never into two that exclude each other."""

import pytest

from adflint.proofs import graph_search, search
from adflint.proofs.goals import Goal
from adflint.proofs.prover import Prover
from adflint.simulator.scenario import Scenario
from adflint.simulator.simulation import simulate
from builders import (
    activity,
    call,
    copy,
    fail,
    for_each,
    if_,
    lookup,
    pipeline,
    procedure,
    set_variable,
    switch,
    until,
    wait,
    web,
)
from generated import in_memory

PARAMETERS = {
    "text": "string",
    "number": "int",
    "flag": "bool",
    "list": "array",
    "config": "object",
    "preset": ("string", "off"),
    "none": ("array", []),
}
P = "pipeline().parameters."
ROW = "activity('Read').output.firstRow"


def reach(*activities, children=(), targets=("Target",)):
    """The proof that the targets all run, replayed; or None."""
    variables = {"v": "String", "n": "Integer"}
    factory, main = in_memory(pipeline(*activities, parameters=PARAMETERS, variables=variables), *children)
    wanted = [main.find(name) for name in targets]

    def harm(trace):
        return [trace.runs_of(one)[0] for one in wanted] if all(map(trace.runs_of, wanted)) else None

    prover = Prover(factory)
    witness = prover.prove(Goal(main, harm, wanted))
    assert prover.undecided == []
    if witness is None:
        return None
    proof = witness.proof()
    assert harm(simulate(factory, main, Scenario.from_json(proof.scenario)))
    return proof


def behind(condition, taken=True, name="If", target="Target", after="Read"):
    branches = ([copy(target)], []) if taken else ([], [copy(target)])
    return if_(name, f"@{condition}", *branches, after=after)


@pytest.mark.parametrize("taken", [True, False])
@pytest.mark.parametrize(
    "condition",
    [
        f"{P}flag",
        f"bool({ROW}.enabled)",
        f"equals({P}text, 'full')",
        f"equals(toLower(trim({P}text)), 'full')",
        f"equals({P}preset, 'on')",
        f"and(greater({P}number, 10), less({P}number, 12))",
        f"lessOrEquals({P}number, -3)",
        f"equals(add({P}number, 5), 12)",
        f"equals(mod({P}number, 2), 0)",
        f"greater(int({P}text), 99)",
        f"equals(string({P}number), '7')",
        f"empty({P}text)",
        f"empty({P}none)",
        f"greater(length({P}list), 2)",
        f"equals(length({P}text), 3)",
        f"contains({P}list, 'orders')",
        f"contains({P}text, 'orders')",
        f"contains(createArray('x', 'y'), {P}text)",
        f"startsWith({P}text, 'raw_')",
        f"equals(split({P}text, '_')[0], 'raw')",
        f"and(startsWith({P}text, 'raw_'), equals(replace({P}text, 'raw_', ''), 'x'))",
        f"equals({P}config.mode, 'delta')",
        f"equals(json({P}text).mode, 'delta')",
        f"equals({ROW}.state, {P}text)",
        f"equals({ROW}?.state, null)",
        f"equals(coalesce({ROW}?.state, 'new'), 'old')",
        f"if({P}flag, equals({P}text, 'x'), false)",
        "contains(activity('Read').output, 'firstRow')",
        f"greater(ticks({ROW}.changed), ticks('2026-01-01'))",
        "equals(dayOfWeek(utcNow()), 0)",
        "equals(formatDateTime(pipeline().TriggerTime, 'HH'), '03')",
        "equals(pipeline().DataFactory, 'prod')",
        "equals(pipeline().globalParameters.env, 'prod')",
    ],
)
def test_branch_is_entered_with_values(condition, taken):
    proof = reach(lookup("Read"), behind(condition, taken))
    assert proof.assumed == ()
    assert "assume" not in proof.scenario


def test_default_is_overridden_only_when_it_must_be():
    assert reach(lookup("Read"), behind(f"equals({P}preset, 'off')")).scenario == {}
    assert reach(lookup("Read"), behind(f"equals({P}preset, 'on')")).scenario == {"parameters": {"preset": "on"}}


@pytest.mark.parametrize(
    ("first", "second", "together"),
    [
        (f"equals({P}text, 'a')", f"equals({P}text, 'b')", False),
        (f"equals({P}text, 'a')", f"not(empty({P}text))", True),
        (f"equals({P}preset, 'a')", f"equals({P}preset, 'off')", False),
        (f"greater({P}number, 5)", f"less({P}number, 3)", False),
        (f"greater({P}number, 5)", f"less({P}number, 7)", True),
        (f"{ROW}.ready", f"not({ROW}.ready)", False),
        (f"equals({ROW}.state, 'x')", f"equals({ROW}?.STATE, 'y')", False),
        (f"equals({ROW}.state, 'x')", f"equals({ROW}.other, 'y')", True),
        ("equals(variables('v'), 'x')", f"equals({ROW}.state, 'y')", False),
        ("equals(variables('v'), 'x')", f"equals({ROW}.state, 'x')", True),
        (f"empty({P}list)", f"greater(length({P}list), 1)", False),
        (f"startsWith({P}text, 'x')", f"equals({P}text, 'y')", False),
        (f"equals(base64({P}text), 'eA==')", f"not(equals(base64({P}text), 'eA=='))", False),
    ],
)
def test_two_branches_are_taken_only_if_they_can_be(first, second, together):
    steps = [lookup("Read"), set_variable("Keep", "v", f"@{ROW}.state", "Read")]
    branches = [
        behind(first, name="If 1", target="A", after="Keep"),
        behind(second, name="If 2", target="B", after="If 1"),
    ]
    assert bool(reach(*steps, *branches, targets="AB")) == together


@pytest.mark.parametrize(
    "condition",
    ["equals(1, 2)", "equals(variables('v'), 'x')", f"and({P}flag, not({P}flag))", "equals(string(true), 'x')"],
)
def test_nothing_is_assumed_against_a_known_value_or_of_undocumented_behaviour(condition):
    assert reach(lookup("Read"), behind(condition)) is None


def test_what_cannot_be_solved_is_assumed_and_said_to_be():
    proof = reach(lookup("Read"), behind(f"equals(base64({ROW}.x), 'eQ==')"))
    assert len(proof.assumed) == 1
    assert "is unknown" in proof.steps[0].text


@pytest.mark.parametrize("branch", ["b", None])
def test_switch_case_and_default(branch):
    cases = {"a": [wait("A")], "b": [copy("Target") if branch else wait("B")]}
    proof = reach(switch("Route", f"@{P}text", cases, [] if branch else [copy("Target")]))
    assert (proof.scenario["parameters"]["text"] in cases) == bool(branch)


def test_loop_over_an_empty_default_gets_an_item_that_takes_the_branch():
    proof = reach(for_each("Loop", f"@{P}none", [behind("equals(item().kind, 'x')", after="")]))
    assert proof.scenario == {"values": {f"length({P}none)": 1, f"{P}none[0].kind": "x"}}


@pytest.mark.parametrize(("kind", "possible"), [("x", True), ("y", False)])
def test_item_from_a_filter_meets_the_filters_condition(kind, possible):
    keep = activity("Keep", "Filter", "", {"items": f"@{P}list", "condition": "@equals(item().kind, 'x')"})
    loop = for_each(
        "Loop", "@activity('Keep').output.value", [behind(f"equals(item().kind, '{kind}')", after="")], "Keep"
    )
    assert bool(reach(keep, loop)) == possible


def test_failure_path_of_a_container_fails_something_inside_it():
    loop = for_each("Loop", "@range(0, 2)", [wait("Pause"), copy("Inner", "Pause")])
    proof = reach(loop, copy("Target", "Loop:F"))
    assert proof.scenario == {"activities": {"Inner": {"status": "Failed"}}}
    assert [step.subject for step in proof.steps] == ["Inner [item 1]", "Loop", "Target", "Run"]


def test_skip_path_fails_an_external_step_and_not_a_wait():
    proof = reach(copy("Load"), wait("Pause", "Load"), wait("Last", "Pause"), copy("Target", "Last:K"))
    assert proof.scenario == {"activities": {"Load": {"status": "Failed"}}}


def test_branch_on_a_flag_or_a_status_fails_what_sets_it():
    flagged = [
        copy("Load"),
        set_variable("Flag", "v", "bad", "Load:F"),
        behind("equals(variables('v'), 'bad')", after="Flag:SK"),
    ]
    by_status = [copy("Load"), behind("equals(activity('Load').Status, 'Failed')", after="Load:C")]
    for activities in (flagged, by_status):
        assert reach(*activities).scenario == {"activities": {"Load": {"status": "Failed"}}}


def test_branch_for_no_bad_items_passes_by_every_step_that_notes_one():
    def sift(name):
        note = if_(f"Bad {name}", "@equals(item().status, 'Failed')", [set_variable(f"Note {name}", "v", "bad")])
        return for_each(name, f"@{ROW}.{name}", [note], "Read", isSequential=True)

    loops = [sift(name) for name in "ABCD"]
    proof = reach(lookup("Read"), *loops, behind("empty(variables('v'))", after="A; B; C; D"))
    assert proof.assumed == ()


def test_guard_that_would_fail_the_run_is_passed():
    guard = if_("Guard", f"@empty({P}text)", [procedure("Log"), fail("Stop", "Log")])
    assert reach(guard, copy("Target", "Guard")).scenario == {"parameters": {"text": "a"}}


def test_poll_on_the_way_is_given_its_answer():
    poll = until("Poll", "@equals(activity('Ask').output.state, 'done')", [web("Ask")])
    assert reach(poll, copy("Target", "Poll")).scenario == {"values": {"activity('Ask').output.state": "done"}}


def test_child_is_run_only_if_it_could_make_a_difference():
    raising = pipeline(
        if_("If bad", "@pipeline().parameters.bad", [fail("Raise")]), name="Check", parameters={"bad": "bool"}
    )

    def after_check(bad):
        return reach(
            call("Other", "Plain"), call("Check", "Check", bad=bad), copy("Target", "Check"), children=[raising]
        )

    assert after_check(True) is None
    assert after_check(False).scenario == {"follow": ["Check"]}


def test_proof_waives_admission_only_where_it_must():
    assert reach(copy("Target")).scenario == {}
    assert reach(copy("Target"), copy("Odd", query="@concat(")).scenario == {"waiveAdmission": True}


@pytest.mark.parametrize(("module", "budget"), [(search, "MAX_RUNS"), (graph_search, "MAX_CHOICES")])
def test_search_that_runs_out_of_budget_is_undecided(monkeypatch, module, budget):
    monkeypatch.setattr(module, budget, 0)
    factory, main = in_memory(pipeline(copy("Load"), copy("Target", "Load:F")))
    prover, target = Prover(factory), main.find("Target")
    assert prover.prove(Goal(main, lambda trace: trace.runs_of(target), [target])) is None
    assert prover.undecided == [target]
