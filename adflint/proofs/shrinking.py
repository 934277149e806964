"""Drops scenario lines until every one that is left is needed."""

from collections.abc import Callable, Iterator

from adflint.model.activities import CALLS
from adflint.model.documents import Json
from adflint.proofs.goals import Goal
from adflint.proofs.search import Found
from adflint.simulator.scenario import Scenario
from adflint.simulator.trace import Trace


def shrink(goal: Goal, found: Found, run: Callable[[Scenario], Trace]) -> Trace:
    """The replay of the smallest scenario. A line is needed if without it the harm goes, or an assumption comes."""
    trace = found.trace
    # The solver leaves out the values that it does not need, which holds until a failure is dropped.
    solved = not found.borrowed
    shrinking = True
    while shrinking:
        shrinking = False
        for smaller in _smaller(goal, _without_unused(trace), solved):
            attempt = run(smaller)
            if goal.harm(attempt) and _assumed(attempt) <= _assumed(trace):
                solved &= smaller.activities == trace.scenario.activities
                trace, shrinking = attempt, True
                break
    return run(_without_unused(trace))


def _assumed(trace: Trace) -> set[str]:
    return {decision.step.path for decision in trace.decisions}


def _without_unused(trace: Trace) -> Scenario:
    """What the run shows to have had no effect can go without another run."""
    scenario, assumed = trace.scenario, _assumed(trace)
    calls = [step for step in trace.steps if step.ran and step.activity.kind in CALLS]
    stood_in = any(not step.child and not step.scripted and not step.note for step in calls)
    followed = tuple(name for name in scenario.follow or () if any(name == step.activity.name for step in calls))
    return scenario._replace(
        assume={name: answers for name, answers in scenario.assume.items() if name in assumed},
        follow=followed if stood_in and scenario.follow is not None else None,
        waive_admission=trace.admission_waived,
    )


def _smaller(goal: Goal, scenario: Scenario, solved: bool) -> Iterator[Scenario]:
    """The scenario without each line in turn. The failures that the goal is about stay."""
    asked = {*goal.base.activities, *(activity.name for activity in goal.fail)}
    for field in ("assume", "activities", "parameters", "values", "global_parameters"):
        lines = getattr(scenario, field)
        for name in lines:
            if field == "activities":
                doubtful = name not in asked
            else:
                doubtful = field == "assume" or not solved or name in getattr(goal.base, field)
            if doubtful:
                fewer: Json = {field: {key: line for key, line in lines.items() if key != name}}
                yield scenario._replace(**fewer)
