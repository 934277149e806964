"""Turns "these activities must run" into the failures and branches that lead there."""

from collections.abc import Iterator, Mapping
from itertools import islice
from typing import NamedTuple

from adflint.model.activities import FOR_EACH, IF, INTERNAL, SWITCH, Activity, Scope
from adflint.model.statuses import COMPLETED, FAILED, SUCCEEDED
from adflint.proofs.graph_search import assignments
from adflint.simulator.dependencies import possible_outcomes, scope_status, settle
from adflint.simulator.scenario import Answer

_WAYS_PER_LIST = 3


class Plan(NamedTuple):
    """`answers` must hold for the plan to work. `failures` are the activities to script as failed."""

    failures: frozenset[Activity] = frozenset()
    answers: Mapping[Activity, tuple[Answer, ...]] = {}


def answer_for(branch: Scope) -> Answer:
    """The answer with which its container runs this list."""
    kind = branch.owner.kind if branch.owner else ""
    if kind == IF:
        return branch.label == "True"
    if kind == SWITCH:
        return branch.label if branch.is_case else None
    return 1 if kind == FOR_EACH else True


def succeeding(activity: Activity) -> int:
    """Its outcome in a run where nothing goes wrong outside."""
    return FAILED if activity.kind == "fail" else SUCCEEDED


def with_failure(failed: Activity) -> list[int]:
    """The statuses in its list when it is the only thing that goes wrong."""
    return settle(failed.scope, lambda one: FAILED if one is failed else succeeding(one))


def fails_its_list(activity: Activity) -> bool:
    statuses = with_failure(activity)
    return statuses[activity.index] == FAILED and scope_status(activity.scope, statuses) == FAILED


def inner_culprit(container: Activity) -> Activity | None:
    """An activity inside whose failure fails the container."""
    for activity in (one for branch in container.branches for one in branch.activities if not one.inactive):
        can_fail = activity.kind not in INTERNAL or activity.kind == "fail" or inner_culprit(activity)
        if can_fail and fails_its_list(activity):
            return activity
    return None


def _outside_causes(activity: Activity) -> int:
    """Only what the outside world can bring about."""
    fallible = activity.kind not in INTERNAL or activity.kind == "fail" or inner_culprit(activity)
    return possible_outcomes(activity) if fallible or activity.inactive else SUCCEEDED


def _any_cause(activity: Activity) -> int:
    """An expression can fail too."""
    return possible_outcomes(activity) if activity.sites else _outside_causes(activity)


def plans(wanted: Mapping[Activity, int]) -> Iterator[Plan]:
    """A few plans in which each wanted activity gets one of its wanted statuses, the likeliest first."""
    by_scope: dict[Scope, dict[Activity, int]] = {}
    answers: dict[Activity, tuple[Answer, ...]] = {}
    for activity, status in wanted.items():
        by_scope.setdefault(activity.scope, {})[activity] = status
        for inner in (activity, *activity.containers):
            if owner := inner.scope.owner:
                by_scope.setdefault(owner.scope, {}).setdefault(owner, COMPLETED)
                answer = (answer_for(inner.scope),)
                if owner.kind in (IF, SWITCH, FOR_EACH) and answers.setdefault(owner, answer) != answer:
                    return
    for attempt in range(_WAYS_PER_LIST):
        ways = [_ways(scope, statuses, attempt + 1) for scope, statuses in by_scope.items()]
        if not all(ways) or (attempt and all(len(found) <= attempt for found in ways)):
            return
        failing = [one for found in ways for one, status in found[-1].items() if status == FAILED and not one.inactive]
        explained = {outer for one in failing for outer in one.containers}
        culprits = list(filter(None, (inner_culprit(one) for one in failing if one not in explained)))
        if culprits:
            yield from islice(plans({**wanted, **dict.fromkeys(culprits, FAILED)}), 1)
        else:
            yield Plan(frozenset(one for one in failing if one.kind != "fail" and one not in explained), answers)


def _ways(scope: Scope, wanted: Mapping[Activity, int], most: int) -> list[dict[Activity, int]]:
    clean = settle(scope, lambda one: FAILED if wanted.get(one) == FAILED else succeeding(one))
    if most == 1 and all(clean[activity.index] & ~status == 0 for activity, status in wanted.items()):
        return [{activity: FAILED for activity, status in wanted.items() if status == FAILED}]
    found = list(islice(assignments(scope, wanted, _outside_causes), most))
    return found or list(islice(assignments(scope, wanted, _any_cause), most))
