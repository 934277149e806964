"""A complete search of the statuses that one list of activities can end with: propagation and backtracking."""

from collections.abc import Callable, Iterator, Mapping

from adflint.model.activities import Activity, Scope
from adflint.model.statuses import ANY, FAILED, SKIPPED, SUCCEEDED
from adflint.proofs.goals import Undecided
from adflint.simulator.dependencies import is_due, possible_outcomes

MAX_CHOICES = 4000


def assignments(
    scope: Scope, wanted: Mapping[Activity, int], outcomes: Callable[[Activity], int] = possible_outcomes
) -> Iterator[dict[Activity, int]]:
    """Each way to give the wanted activities one of their wanted statuses, with success tried first.

    An assignment covers them and all that they depend on. Raises `Undecided` if the search is too large.
    """
    bits = 0
    for activity in wanted:
        bits |= activity.ancestry | 1 << activity.index
    involved = [activity for activity in scope.activities if bits >> activity.index & 1]
    domains = [0] * len(scope.activities)
    for activity in involved:
        domains[activity.index] = (outcomes(activity) | SKIPPED) & wanted.get(activity, ANY)
    stack = [(domains, involved)]
    for _ in range(MAX_CHOICES):
        if not stack:
            return
        domains, changed = stack.pop()
        if not _propagate(domains, list(changed), bits):
            continue
        choice = next((one for one in involved if domains[one.index] & domains[one.index] - 1), None)
        if choice is None:
            yield {activity: domains[activity.index] for activity in involved}
            continue
        for status in (SKIPPED, FAILED, SUCCEEDED):
            if domains[choice.index] & status:
                narrowed = [*domains[: choice.index], status, *domains[choice.index + 1 :]]
                stack.append((narrowed, [choice, *choice.successors]))
    raise Undecided


def _propagate(domains: list[int], pending: list[Activity], involved: int) -> bool:
    """Narrow the domains until nothing more follows. False on a contradiction."""
    queued = set(pending)

    def narrow(activity: Activity, allowed: int) -> bool:
        if domains[activity.index] & ~allowed:
            domains[activity.index] &= allowed
            for affected in (activity, *activity.successors):
                if affected not in queued:
                    queued.add(affected)
                    pending.append(affected)
        return bool(domains[activity.index])

    while pending:
        activity = pending.pop()
        queued.discard(activity)
        if not involved >> activity.index & 1:
            continue
        due = is_due(activity, domains)
        # One that is inactive and marked Skipped has that status whether it is due or not.
        always_skipped = activity.inactive and activity.mark == SKIPPED
        if not narrow(activity, ANY if due is None or always_skipped else ~SKIPPED if due else SKIPPED):
            return False
        edges = [(edge.source, edge.conditions) for edge in activity.edges if edge.source]
        if not domains[activity.index] & SKIPPED:
            if not all(narrow(source, conditions) for source, conditions in edges):
                return False
        elif domains[activity.index] == SKIPPED and due is None and not always_skipped:
            doubtful = [(source, conditions) for source, conditions in edges if domains[source.index] & ~conditions]
            if len(doubtful) == 1 and not narrow(doubtful[0][0], ~doubtful[0][1]):
                return False
    return True


def is_possible(wanted: Mapping[Activity, int], outcomes: Callable[[Activity], int] = possible_outcomes) -> bool:
    """Whether some run gives these activities, all of one list, these statuses."""
    return next(assignments(next(iter(wanted)).scope, wanted, outcomes), None) is not None
