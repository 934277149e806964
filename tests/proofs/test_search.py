"""The prover gets into branches with real values, and never into two that exclude each other."""

import pytest

from adflint.languages.expressions.facts import Facts
from adflint.languages.expressions.values import Derived, Input, Shape
from adflint.proofs import prover as proving
from adflint.proofs import search, status_solver, value_solver
from adflint.proofs.goals import Constraint, Goal
from adflint.proofs.prover import Prover
from adflint.proofs.value_solver import Satisfiability, Solver
from adflint.simulator.scenario import Scenario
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
    return_values,
    set_variable,
    switch,
    until,
    wait,
    web,
)
from generated import in_memory
from reaching import ROW, P, behind, reach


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
        f"equals({ROW}.left, {ROW}.right)",
        f"equals({P}flag, false)",
        f"equals({P}text, 'a')",
        f"equals(if({P}flag, {P}text, 'y'), 'x')",
        f"equals(sub({P}number, 5), 12)",
        f"equals(mul({P}number, 1), 12)",
        f"bool({P}text)",
        f"empty({P}config)",
        f"equals(length(toLower({P}text)), 3)",
        f"equals(length(split({P}text, '_')), 3)",
        f"contains('orders', {P}text)",
        f"equals(json(trim({P}text)).mode, 'delta')",
        "equals(dayOfMonth(utcNow()), 31)",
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
    ["equals(1, 2)", "equals(variables('v'), 'x')", f"and({P}flag, not({P}flag))"],
)
def test_nothing_is_assumed_against_a_known_value(condition):
    assert reach(lookup("Read"), behind(condition)) is None


def test_goal_that_rests_on_undocumented_behaviour_is_undecided():
    factory, main = in_memory(pipeline(lookup("Read"), behind("equals(string(true), 'x')")))
    target = main.find("Target")
    verdict = Prover(factory).settle(Goal(main, lambda trace: trace.runs_of(target), [target]))
    assert verdict.reason.endswith("equals(string(true), 'x') is undocumented")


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


@pytest.mark.parametrize(("module", "budget"), [(search, "MAX_RUNS"), (status_solver, "MAX_CHOICES")])
def test_search_that_runs_out_of_budget_is_undecided(monkeypatch, module, budget):
    monkeypatch.setattr(module, budget, 0)
    factory, main = in_memory(pipeline(copy("Load"), copy("Target", "Load:F")))
    prover, target = Prover(factory), main.find("Target")
    assert prover.prove(Goal(main, lambda trace: trace.runs_of(target), [target])) is None
    assert [activity for activity, _ in prover.undecided] == [target]


def test_search_whose_runs_are_cut_short_is_undecided(monkeypatch):
    monkeypatch.setattr(proving, "MAX_SEARCH_STEPS", 1)
    factory, main = in_memory(pipeline(copy("Load"), copy("Target", "Load")))
    prover, target = Prover(factory), main.find("Target")
    assert prover.prove(Goal(main, lambda trace: trace.runs_of(target), [target])) is None
    assert [activity for activity, _ in prover.undecided] == [target]


def test_solver_that_runs_out_of_tries_assumes_and_does_not_refute(monkeypatch):
    monkeypatch.setattr(value_solver, "MAX_TRIES", 0)
    assert reach(lookup("Read"), behind(f"equals({P}number, 3)")).assumed


def test_only_the_condition_that_cannot_be_solved_is_assumed():
    hard = behind(f"equals(base64({P}text), 'eA==')", name="Hard", target="A")
    proof = reach(lookup("Read"), hard, behind(f"equals({P}number, 3)", target="B"), targets="AB")
    assert (proof.scenario, len(proof.assumed)) == ({"parameters": {"number": 3}}, 1)


@pytest.mark.parametrize(
    "container",
    [
        if_("Aside", f"@{P}flag", [copy("Inner")]),
        for_each("Aside", f"@{P}list", [copy("Inner")]),
        switch("Aside", f"@{P}text", {"x": [copy("Inner")]}),
    ],
)
def test_assumption_counts_only_if_the_harm_rests_on_it(monkeypatch, container):
    monkeypatch.setattr(value_solver, "MAX_TRIES", 0)
    beside = reach(container, copy("Target", "Aside"))
    assert beside.assumed == ()
    assert beside.steps[-1].text.endswith('(this run assumes the branch of "Aside")')
    assert len(reach(container, targets=["Inner"]).assumed) == 1


def test_one_default_is_kept_where_another_value_would_do():
    proof = reach(lookup("Read"), behind(f"and(not(empty({P}preset)), not(empty({P}none)))"))
    assert proof.scenario == {"values": {f"length({P}none)": 1}}


def test_value_that_is_not_needed_is_left_out():
    proof = reach(lookup("Read"), behind(f"or(and({P}flag, not({P}flag)), equals({P}number, 3))"))
    assert proof.scenario == {"parameters": {"number": 3}}


def test_flag_is_set_by_taking_the_other_branch():
    choose = if_("Choose", f"@{P}flag", [wait("Leave")], [set_variable("Flag", "v", "set")])
    assert reach(choose, behind("equals(variables('v'), 'set')", after="Choose")).scenario == {
        "parameters": {"flag": False}
    }


def test_status_of_a_step_further_back_is_changed_by_failing_it():
    steps = copy("Load"), copy("Log", "Load:C"), behind("equals(activity('Load').Status, 'Failed')", after="Log")
    assert reach(*steps).scenario == {"activities": {"Load": {"status": "Failed"}}}


@pytest.mark.parametrize("answer", ["go", "stop"])
def test_child_whose_return_value_steers_is_run(answer):
    child = pipeline(return_values("Answer", next=answer), name="Ask")
    keep = set_variable("Keep", "v", "@activity('Ask').output.pipelineReturnValue.next", "Ask")
    proof = reach(call("Ask", "Ask"), keep, behind("equals(variables('v'), 'go')", after="Keep"), children=[child])
    assert (proof and proof.scenario) == ({} if answer == "go" else None)


def test_nothing_is_reached_behind_a_grandchild_that_always_fails():
    children = pipeline(call("Deeper", "Last"), name="Middle"), pipeline(fail("Stop"), name="Last")
    assert reach(call("Call", "Middle"), copy("Target", "Call"), children=children) is None


def test_choice_on_the_way_goes_the_other_way_if_the_values_say_so():
    aside = if_("Aside", f"@equals({P}text, 'x')", [wait("Yes")], [wait("No")])
    proof = reach(aside, behind(f"equals({P}text, 'y')", after="Aside"))
    assert (proof.scenario, proof.assumed) == ({"parameters": {"text": "y"}}, ())


def clashing():
    """The second choice cannot go the way that a run on unknowns takes it."""
    first = if_("First", f"@equals({P}text, 'x')", [wait("A")], after="Read")
    return lookup("Read"), first, if_("Second", f"@equals({P}text, 'y')", [wait("B")], after="First")


@pytest.mark.parametrize(
    "items",
    [
        f"json(replace({ROW}.report, '#', '')).rows",
        f"if({P}flag, {ROW}.rows, {ROW}.others)",
        f"coalesce({ROW}?.rows, {ROW}.others)",
    ],
)
def test_loop_on_the_way_is_not_given_text_for_its_items(items):
    loop = for_each("Loop", f"@{items}", [wait("Each")], after="Second")
    assert reach(*clashing(), loop, copy("Target", "Loop"))


def test_values_that_break_a_step_on_the_way_refute_nothing():
    check = if_("Check", f"@startsWith({ROW}.day, 'd')", [wait("C")], after="Second")
    parse = set_variable("Parse", "v", f"@string(int({ROW}.day))", "Check")
    steps = *clashing(), check, parse, copy("Target", "Parse")
    factory, main = in_memory(pipeline(*steps, parameters={"text": "string"}, variables={"v": "String"}))
    target = main.find("Target")
    verdict = Prover(factory).settle(Goal(main, lambda trace: trace.runs_of(target), [target]))
    assert verdict.reason == 'the values that the search tried make "Parse" fail'


@pytest.mark.parametrize(("likely", "text"), [("xy", "xy"), ("no", "x")])
def test_likely_scenario_is_taken_only_if_its_replay_shows_the_harm(likely, text):
    branch = behind(f"startsWith({P}text, 'x')", after="")
    factory, main = in_memory(pipeline(branch, parameters={"text": "string"}))
    target = main.find("Target")
    goal = Goal(main, lambda trace: trace.runs_of(target), [target], likely=Scenario(parameters={"text": likely}))
    assert Prover(factory).prove(goal).proof().scenario == {"parameters": {"text": text}}


def test_nothing_rests_on_a_comparison_with_null():
    assert reach(lookup("Read"), behind(f"greater({P}number, null)")) is None


def test_lines_that_the_harm_does_not_need_are_dropped():
    factory, main = in_memory(pipeline(copy("Other"), copy("Target"), parameters={"a": "string", "b": "string"}))
    target, base = main.find("Target"), Scenario(parameters={"a": "x", "b": "y"})
    goal = Goal(main, lambda trace: trace.runs_of(target), [target], base=base)
    assert Prover(factory).prove(goal).proof().scenario == {}


def test_a_contradiction_is_found_behind_conditions_that_have_nothing_to_do_with_it():
    solver, numbers = Solver(Facts()), [Input(f"n{at}", Shape("integer")) for at in range(12)]
    free = [Constraint(Derived("greater", (one, 0), "boolean"), True) for one in numbers[:-1]]
    free += [Constraint(Derived("equals", (one, 7), "boolean"), False) for one in numbers[:-1]]
    both = [Constraint(Derived("equals", (numbers[-1], 1), "boolean"), wanted) for wanted in (True, False)]
    assert solver.solve([*free, *both]) is Satisfiability.REFUTED
    assert len(solver) == 0
    assert solver.solve([*free, both[0]]) is Satisfiability.SOLVED
    assert len(solver) == 12
