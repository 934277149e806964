"""When an activity runs, and what status a list of activities ends with.

Statuses are sets of bits, so the same code serves a run, a run with unknown statuses and a search over all runs.
"""

from collections.abc import Callable, Sequence

from adflint.model.pipelines import ANY, COMPLETED, FAILED, SKIPPED, SUCCEEDED, Activity, Scope
from adflint.service.activity_types import FAIL

_CLEAN = frozenset({SUCCEEDED, SKIPPED})


def is_due(activity: Activity, statuses: Sequence[int]) -> bool | None:
    """Whether every dependency is met, or None if that depends on an uncertain status."""
    due: bool | None = True
    for edge in activity.edges:
        if edge.source is None:
            due = None
        elif (status := statuses[edge.source.index]) != edge.conditions:
            if edge.conditions and not status & edge.conditions:
                return False
            if status & ~edge.conditions:
                due = None
    return due


def possible_outcomes(activity: Activity) -> int:
    """The statuses that it can end with if it runs."""
    return activity.mark if activity.inactive else FAILED if activity.spec is FAIL else COMPLETED


def status_without_running(activity: Activity, due: bool | None) -> int:
    """The status of an activity that is inactive, or not surely due."""
    if activity.inactive:
        # Whether it takes its mark when its own dependencies are unmet is undocumented.
        return activity.mark if due else activity.mark | SKIPPED
    return SKIPPED if due is False else possible_outcomes(activity) | SKIPPED


def settle(scope: Scope, outcome: Callable[[Activity], int], first: Sequence[int] = ()) -> list[int]:
    """The status of each activity, given the outcome of each that runs. Those of the `first` are known already."""
    statuses = [*first, *[ANY] * (len(scope.activities) - len(first))]
    for activity in scope.activities[len(first) : len(scope.activities) - len(scope.tangled)]:
        due = is_due(activity, statuses)
        if due is False or activity.inactive:
            statuses[activity.index] = status_without_running(activity, due)
        else:
            statuses[activity.index] = outcome(activity) | (0 if due else SKIPPED)
    return statuses


def deciders(scope: Scope, statuses: Sequence[int]) -> list[Activity]:
    """The activities that the list's status is taken from: its leaves, each skipped one replaced by its parents."""
    found = []
    wanted = sum(1 << leaf.index for leaf in scope.leaves)
    for activity in reversed(scope.activities):
        if wanted >> activity.index & 1:
            if statuses[activity.index] != SKIPPED:
                found.append(activity)
            else:
                for edge in activity.edges:
                    wanted |= 1 << edge.source.index if edge.source else 0
    return found[::-1]


def scope_status(scope: Scope, statuses: Sequence[int]) -> int:
    """The leaf rule. Both bits are set if the result depends on something uncertain."""
    if scope.tangled:
        return COMPLETED
    if _CLEAN.issuperset(statuses):
        return SUCCEEDED
    verdicts: list[int] = []
    for activity, status in zip(scope.activities, statuses, strict=True):
        verdict = status & COMPLETED
        if activity.inactive and verdict & FAILED:
            # Whether an inactive activity that is marked Failed can fail the run is undocumented.
            verdict = COMPLETED
        if status & SKIPPED:
            if len(activity.edges) == 1 and (parent := activity.edges[0].source):
                verdict |= verdicts[parent.index]
            else:
                verdict |= all_succeed([verdicts[edge.source.index] for edge in activity.edges if edge.source])
        verdicts.append(verdict)
    return all_succeed([verdicts[leaf.index] for leaf in scope.leaves])


def all_succeed(statuses: Sequence[int]) -> int:
    return FAILED if FAILED in statuses else COMPLETED if COMPLETED in statuses else SUCCEEDED
