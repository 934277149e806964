"""Backs the decisions of a run with parameter values and outputs, so that a proof need not assume them."""

from collections.abc import Collection
from typing import NamedTuple

from adflint.expressions.facts import Facts, any_execution
from adflint.expressions.values import Derived, Value, inputs_of, parts_of
from adflint.model.activities import FOR_EACH, IF, UNTIL, Activity
from adflint.proofs.plans import answer_for
from adflint.proofs.solver import Solver, Verdict, constraints
from adflint.simulator.scenario import Answer
from adflint.simulator.trace import Decision, Trace


class Backing(NamedTuple):
    """`open` are the decisions for which no values were found. `agreed` is false if one had to go another way."""

    open: list[Decision]
    agreed: bool


def back(solver: Solver, trace: Trace, required: Collection[Activity], others_too: bool) -> Backing | None:
    """None if the decisions of the `required` containers cannot hold together."""
    solver.keep(trace.invariants)
    distinct: dict[object, Decision] = {}
    for one in trace.decisions:
        distinct.setdefault((any_execution(one.condition.term), one.step.activity, one.answer), one)
    needed = [one for one in distinct.values() if one.step.activity in required]
    verdict = solver.solve([each for one in needed for each in constraints(one, one.answer)])
    if verdict is Verdict.REFUTED:
        return None
    unsolved = []
    # Assume only what cannot be solved, and never what contradicts the values found for the rest.
    for one in needed if verdict is Verdict.OPEN else ():
        wanted = constraints(one, one.answer)
        if (alone := solver.solve(wanted)) is not Verdict.SOLVED:
            if alone is Verdict.REFUTED or Solver(Facts(), solver.given_up).solve(wanted) is not Verdict.OPEN:
                return None
            unsolved.append(one)
    agreed = True
    for one in (one for one in distinct.values() if others_too and one not in needed):
        for answer in (one.answer, *other_answers(one)):
            if solver.solve(constraints(one, answer)) is Verdict.SOLVED:
                agreed &= answer == one.answer
                break
        else:
            unsolved.append(one)
    return Backing(unsolved, agreed)


def other_answers(decision: Decision) -> list[Answer]:
    activity = decision.step.activity
    if activity.kind in (IF, UNTIL):
        return [not decision.answer]
    if activity.kind == FOR_EACH:
        return [0 if decision.answer else 1]
    return [answer for answer in map(answer_for, activity.branches) if answer != decision.answer]


def is_undocumented(condition: Value) -> bool:
    """Whether it is unknown because the service's behaviour is, rather than because of its inputs."""
    derived = [part for part in parts_of(condition) if isinstance(part, Derived)]
    return any(part.function == "unknown" or not inputs_of(part) or _has_null(part) for part in derived)


def _has_null(call: Derived) -> bool:
    return call.function not in ("equals", "coalesce", "if") and any(arg is None for arg in call.args)
