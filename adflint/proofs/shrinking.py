"""Drops scenario lines until every one that is left is needed."""

from collections.abc import Callable, Iterator

from adflint.model.activities import CALLS
from adflint.model.documents import Json
from adflint.proofs.goals import Goal
from adflint.simulator.scenario import Scenario
from adflint.simulator.trace import Trace


def shrink(goal: Goal, trace: Trace, run: Callable[[Scenario], Trace]) -> Trace:
    """The replay of the smallest scenario. A line is needed if without it the harm goes, or an assumption comes."""
    trace = run(_without_unused(trace))
    shrinking = True
    while shrinking:
        shrinking = False
        for smaller in _smaller(goal, trace):
            attempt = run(smaller)
            if goal.harm(attempt) and _assumed(attempt) <= _assumed(trace):
                trace, shrinking = attempt, True
                break
    unused = _without_unused(trace)
    return trace if unused == trace.scenario else run(unused)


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


def _smaller(goal: Goal, trace: Trace) -> Iterator[Scenario]:
    scenario = trace.scenario
    for field in ("activities", "assume", "parameters", "values", "global_parameters"):
        lines = getattr(scenario, field)
        # The solver has already left out the values that it does not need, unless the failures have changed since.
        solved = field not in ("activities", "assume") and scenario.activities.keys() == _planned(goal)
        for name in lines:
            given = name in getattr(goal.base, field)
            if not (given and field == "activities") and (given or not solved):
                fewer: Json = {field: {key: line for key, line in lines.items() if key != name}}
                yield scenario._replace(**fewer)


def _planned(goal: Goal) -> set[str]:
    return {activity.name for activity in (*goal.fail, *goal.outcomes)}
