"""What the dependency graph does with one failure, from its own list outwards. Proofs then confirm it in a run."""

from typing import NamedTuple

from adflint.analysis.reachability import clean_statuses
from adflint.model.activities import Activity, Scope
from adflint.model.memory import remembered
from adflint.model.statuses import SKIPPED, SUCCEEDED
from adflint.proofs.plans import with_failure
from adflint.simulator.dependencies import deciders, scope_status


class Aftermath(NamedTuple):
    """`handlers` run only because of the failure, and `regardless` would have run anyway; both depend on it.

    `hidden_by` holds the activities whose success keeps a list green, and is empty if the failure reaches the run.
    """

    failing: Activity
    handlers: tuple[Activity, ...]
    regardless: tuple[Activity, ...]
    hidden_by: tuple[Activity, ...]

    @property
    def last_failed(self) -> Activity:
        """The failing activity, or the container around it that is in the list which stays green."""
        return next(one for one in (self.failing, *self.failing.containers) if one.scope is self.hidden_by[0].scope)


def aftermath(failing: Activity) -> Aftermath:
    handlers: list[Activity] = []
    regardless: list[Activity] = []
    for failed in (failing, *failing.containers):
        scope = failed.scope
        if not _before_another_arrow(scope) >> failed.index & 1:
            continue
        statuses, clean = with_failure(failed), clean_statuses(scope)
        after = [
            one for one in scope.activities if one.ancestry >> failed.index & 1 and not statuses[one.index] & SKIPPED
        ]
        handlers += [one for one in after if clean[one.index] & SKIPPED and not one.inactive]
        regardless += [one for one in after if not clean[one.index] & SKIPPED and not one.inactive]
        if scope_status(scope, statuses) == SUCCEEDED:
            ends = [one for one in deciders(scope, statuses) if one in after] or after[-1:]
            ends.sort(key=lambda one: (one.inactive, one not in handlers))
            return Aftermath(failing, tuple(handlers), tuple(regardless), tuple(ends))
    return Aftermath(failing, tuple(handlers), tuple(regardless), ())


@remembered
def _before_another_arrow(scope: Scope) -> int:
    """The activities that lead to an arrow other than On success, as bits. A failure of any other fails the list."""
    found = 0
    for edge in (edge for one in scope.activities for edge in one.edges):
        if edge.source and edge.conditions != SUCCEEDED:
            found |= edge.source.ancestry | 1 << edge.source.index
    return found
