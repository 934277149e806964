"""The goal "this activity fails on this expression, with this kind of error"."""

from collections.abc import Callable, Container

from adflint.model.activities import Activity
from adflint.model.properties import Site
from adflint.proofs.goals import Goal, Harm
from adflint.simulator.trace import Failure, Step, Trace


def failing_step(activity: Activity, matches: Callable[[Failure], bool]) -> Harm:
    """The harm that a step of the activity has such a failure. An Until has one when its condition fails."""

    def harm(trace: Trace) -> list[Step]:
        return [step for step in trace.runs_of(activity) if step.failure and matches(step.failure)][:1]

    return harm


def fails_at(activity: Activity, site: Site, kinds: Container[str], within: Container[int] | None = None) -> Harm:
    """`kinds` are those of `ExpressionError`. `within` holds the offsets in the expression where it may arise."""

    def matches(failure: Failure) -> bool:
        error = failure.error
        if error is None or failure.site != site or error.kind not in kinds:
            return False
        return within is None or error.offset in within

    return failing_step(activity, matches)


def expression_fails(
    activity: Activity, site: Site, kinds: Container[str], within: Container[int] | None = None
) -> Goal:
    """A run that reaches the activity and fails there. Add what else must happen with `_replace`."""
    return Goal(activity.pipeline, fails_at(activity, site, kinds, within), reach=[activity])
