"""Which activities can run, and with what statuses around them."""

from adflint.model.activities import Activity, Scope
from adflint.model.memory import remembered
from adflint.model.statuses import COMPLETED, FAILED, SKIPPED
from adflint.proofs.graph_search import is_possible
from adflint.proofs.plans import succeeding
from adflint.simulator.dependencies import possible_outcomes, settle


@remembered
def clean_statuses(scope: Scope) -> list[int]:
    """The statuses when nothing outside fails."""
    return settle(scope, succeeding)


def runs_cleanly(activity: Activity) -> bool:
    """Whether it runs when nothing fails, given that its containers take its branch."""
    return all(not clean_statuses(one.scope)[one.index] & SKIPPED for one in (activity, *activity.containers))


def _as_if_active(activity: Activity) -> int:
    # What is dead only because something is switched off is not a fault of the wiring.
    return COMPLETED | activity.mark if activity.inactive else possible_outcomes(activity)


def is_dead(activity: Activity) -> bool:
    """Whether no outcomes of the others in its list meet its dependencies. Raises `Undecided` on a vast search."""
    return bool(_dead(activity.scope) >> activity.index & 1)


@remembered
def _dead(scope: Scope) -> int:
    dead = 0
    clean = clean_statuses(scope)
    for one in scope.activities if scope.sound else ():
        if clean[one.index] & SKIPPED and not one.inactive and not _plainly_alive(one, dead):
            dead |= (not is_possible({one: COMPLETED}, _as_if_active)) << one.index
    return dead


def _plainly_alive(activity: Activity, dead: int) -> bool:
    """Most handlers hang on one arrow from something that can run, and need no search."""
    source = activity.edges[0].source if len(activity.edges) == 1 else None
    alive = source is not None and not source.inactive and not dead >> source.index & 1
    return bool(alive and source and activity.edges[0].conditions & possible_outcomes(source))


def is_first_dead(activity: Activity) -> bool:
    """Whether it is dead, and not merely because what it waits for is."""
    if not is_dead(activity) or any(map(is_dead, activity.containers)):
        return False
    return not any(edge.source and is_dead(edge.source) and not edge.conditions & SKIPPED for edge in activity.edges)


def failure_sources(activity: Activity) -> list[Activity]:
    """The activities from which it has an arrow that a failure meets and a success does not."""
    wanted = [edge for edge in activity.edges if edge.conditions & COMPLETED == FAILED]
    sources = {edge.source for edge in wanted if edge.source and not edge.source.inactive}
    return sorted(sources, key=lambda source: source.index)
