"""What a rule asks the prover to show."""

from collections.abc import Callable, Container, Mapping, Sequence
from typing import NamedTuple

from adflint.languages.expressions.errors import ErrorKind
from adflint.languages.expressions.values import Value
from adflint.model.json import Site
from adflint.model.pipelines import Activity, Pipeline
from adflint.simulator.scenario import Answer, Outcome, Scenario
from adflint.simulator.trace import Failure, Step, Trace

NO_LINES = Scenario()


class Remark(NamedTuple):
    """A step of the proof with something that the harm test saw in it, such as the value that it read."""

    step: Step
    text: str


# Looks at a trace, and gives the steps that show the harm, or nothing if it is not there.
Harm = Callable[[Trace], Sequence[Step | Remark] | None]


class Goal(NamedTuple):
    """The prover finds the outcomes, values and branches that make each of `reach` run, and each of `fail` fail.

    `outcomes` and `answers` are scripted as given, and their activities are reached too. `follow` lists calls whose
    child must really run, outermost first; activities of those children may then be named in the other fields.
    `base` holds any other scenario lines; its outcomes are never shrunk away.
    With `explore`, other branches are tried too if the harm does not show.
    `searched` is for a claim that something never happens: what the complete search covered.
    With `any_error`, the harm may not rest on what the errors of those in `fail` happen to say.
    With `may_assume`, branches that agree with each other need no values. That is for a run which excuses a finding.
    If the harm `is_final`, nothing that happens after it can undo it, so later branches need no values.
    The outputs of those in `left_unknown` get no made-up values, since the harm is to see where those outputs go.
    `likely` is a scenario that showed a like harm. It is replayed before any search.
    """

    pipeline: Pipeline
    harm: Harm
    reach: Sequence[Activity] = ()
    fail: Sequence[Activity] = ()
    outcomes: Mapping[Activity, tuple[Outcome, ...]] = {}
    answers: Mapping[Activity, tuple[Answer, ...]] = {}
    follow: Sequence[Activity] = ()
    base: Scenario = NO_LINES
    explore: bool = False
    searched: str = ""
    any_error: bool = False
    may_assume: bool = False
    is_final: bool = False
    left_unknown: Sequence[Activity] = ()
    likely: Scenario | None = None

    @property
    def subject(self) -> Activity | None:
        """The activity that it is first of all about."""
        return next(iter((*self.reach, *self.fail, *self.outcomes, *self.answers)), None)


class Undecided(Exception):
    """A search gave up, so the goal is neither proved nor refuted."""

    def __init__(self, reason: str = "the search ran out of steps") -> None:
        self.reason = reason


class Refuted(NamedTuple):
    """No run shows the harm. `obstacle` says what keeps a run from getting there, if that is why."""

    obstacle: str = ""


def reaching(activity: Activity, harm: Callable[[Trace, Activity], Sequence[Step | Remark] | None]) -> Goal:
    """A run that gets to the activity. The harm is handed it, since it is asked again after a rule's loop has ended."""
    return Goal(activity.pipeline, lambda trace: harm(trace, activity), reach=[activity])


def failing_step(activity: Activity, matches: Callable[[Failure], bool]) -> Harm:
    """The harm that a step of the activity has such a failure. An Until has one when its condition fails."""

    def harm(trace: Trace) -> list[Step]:
        return [step for step in trace.runs_of(activity) if step.failure and matches(step.failure)][:1]

    return harm


def fails_at(activity: Activity, site: Site, kinds: Container[ErrorKind], within: Container[int] | None = None) -> Harm:
    """`within` holds the offsets in the expression where it may arise."""

    def matches(failure: Failure) -> bool:
        error = failure.error
        if error is None or failure.site != site or error.kind not in kinds:
            return False
        return within is None or error.offset in within

    return failing_step(activity, matches)


def expression_fails(
    activity: Activity, site: Site, kinds: Container[ErrorKind], within: Container[int] | None = None
) -> Goal:
    """A run that reaches the activity and fails there. Add what else must happen with `_replace`."""
    return Goal(activity.pipeline, fails_at(activity, site, kinds, within), reach=[activity])


class Constraint(NamedTuple):
    """If it `counts_items`, it is about the length of a loop's items, which no text may stand in for."""

    condition: Value
    wanted: bool
    counts_items: bool = False
