"""What the dependency graph does with one failure, from its own list outwards. Proofs then confirm it in a run."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache, partial
from itertools import chain
from typing import NamedTuple

from adflint.analysis.reachability import runs_cleanly
from adflint.analysis.roles import Roles
from adflint.languages.expressions.values import inputs_of
from adflint.model.factories import Factory
from adflint.model.memory import memoized
from adflint.model.pipelines import SKIPPED, SUCCEEDED, Activity, Scope, status_name
from adflint.model.wording import quoted
from adflint.proofs.goals import NO_LINES, Goal, Refuted, Remark, Undecided
from adflint.proofs.prover import Prover, Witness
from adflint.proofs.search import other_answers
from adflint.proofs.status_solver import clean_statuses, with_failure
from adflint.service.activity_types import CHOICES, FAIL, SET_VARIABLE
from adflint.simulator.decisions import answer_for
from adflint.simulator.dependencies import deciders, scope_status
from adflint.simulator.narration import describe_decision, premises, shorten, verdict
from adflint.simulator.scenario import FAILS, Mode, Outcome, Scenario
from adflint.simulator.trace import FailureKind, Step, Trace

UNREACHED = "Unreached"
REJECTED = "Rejected"


class FailurePath(NamedTuple):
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


def failure_path(failing: Activity) -> FailurePath:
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
        handlers += [activity for activity in after if clean[activity.index] & SKIPPED and not activity.inactive]
        regardless += [activity for activity in after if not clean[activity.index] & SKIPPED and not activity.inactive]
        if scope_status(scope, statuses) == SUCCEEDED:
            ends = [activity for activity in deciders(scope, statuses) if activity in after] or after[-1:]
            ends.sort(key=lambda activity: (activity.inactive, activity not in handlers))
            return FailurePath(failing, tuple(handlers), tuple(regardless), tuple(ends))
    return FailurePath(failing, tuple(handlers), tuple(regardless), ())


@memoized
def _before_another_arrow(scope: Scope) -> int:
    """The activities that lead to an arrow other than On success, as bits. A failure of any other fails the list."""
    found = 0
    for edge in (edge for activity in scope.activities for edge in activity.edges):
        if edge.source and edge.conditions != SUCCEEDED:
            found |= edge.source.ancestry | 1 << edge.source.index
    return found


def cancelled_fail(after: FailurePath) -> Activity | None:
    """A Fail activity that runs, and has a successor that runs after it or after the container that it fails."""
    ran = (after.failing, *after.handlers, *after.regardless)
    fails = [activity for activity in ran if activity.spec is FAIL]
    followed = (activity for activity in fails if any(next_ in ran for next_ in activity.successors))
    return next(followed, None) or next(
        (activity for activity in fails if after.hidden_by and after.last_failed in activity.containers), None
    )


class Effect(NamedTuple):
    """One failure in a run of its own pipeline. `status` is the run's, or Unreached if no run gets to the activity.

    It is also Unknown if the search for such a run gave up. `reason` explains any status but Succeeded and Failed.
    `handlers` ran only because of it, `skipped` would have run without it, and `continued` come after it and ran
    regardless. `notified` are the handlers and continued steps that tell somebody. `statuses` has each activity that
    the run came to. `premises` says what else its `scenario` takes for granted, and `depends_on` names the conditions
    that could give the run another status.
    """

    failing: Activity
    status: str
    handlers: tuple[Activity, ...] = ()
    notified: tuple[Activity, ...] = ()
    skipped: tuple[Activity, ...] = ()
    continued: tuple[Activity, ...] = ()
    statuses: Mapping[Activity, str] = {}
    assumption: Callable[[], bool] | None = None
    scenario: Scenario = NO_LINES
    premises: tuple[str, ...] = ()
    depends_on: tuple[str, ...] = ()
    reason: str = ""

    def __reduce__(self) -> tuple[object, ...]:
        return Effect, tuple(self._replace(assumption=partial(bool, self.assumed)))

    @property
    def assumed(self) -> bool:
        """Whether it rests on a branch that no values back. Finding out takes a run for each such branch."""
        return bool(self.assumption and self.assumption())

    @property
    def happens(self) -> bool:
        return self.status not in (UNREACHED, REJECTED)


def can_fail(activity: Activity, factory: Factory) -> bool:
    """Whether something outside, or the author's own Fail, can fail it."""
    if activity.spec.is_call:
        return factory.awaits(activity) is not False
    return not activity.spec.is_control or activity.spec is FAIL


def green_run(after: FailurePath) -> Goal:
    """A run that ends Succeeded although the activity failed."""

    def harm(trace: Trace) -> list[Step] | None:
        failed = _failed(trace, after.failing)
        if trace.status != "Succeeded" or not failed:
            return None
        path = (after.last_failed, cancelled_fail(after), after.hidden_by[0])
        return [*failed, *(step for activity in path if activity for step in trace.steps_of(activity)[:1])]

    return Goal(after.failing.pipeline, harm, fail=[after.failing], any_error=True)


def resetters(after: FailurePath) -> list[Activity]:
    """The Set Variables in the same ForEach with which a good item overwrites what a handler has set."""
    loop = after.failing.loop
    flags = [activity for activity in after.handlers if activity.spec is SET_VARIABLE and loop in activity.containers]
    writers = (activity for flag in flags for activity in flag.pipeline.writers(flag.variable))
    return [activity for activity in writers if loop in activity.containers and runs_cleanly(activity)]


def forgotten(after: FailurePath, reporters: Sequence[Activity] = ()) -> Iterator[Goal]:
    """The run in which the first item fails, the second wipes out the record of that, and no reporter gets to run."""
    green, failing, writers = green_run(after), after.failing, resetters(after)

    def harm(trace: Trace) -> list[Step | Remark] | None:
        shown = None if any(map(trace.runs_of, reporters)) else green.harm(trace)
        return [*shown, *(step for activity in writers for step in trace.runs_of(activity)[-1:])] if shown else None

    if writers and (loop := failing.loop):
        outcomes = {failing: (FAILS, Outcome(duration=3600))}
        yield Goal(failing.pipeline, harm, outcomes=outcomes, answers={loop: (2,)}, any_error=True)


def effect_of(failing: Activity, prover: Prover, roles: Roles) -> Effect:
    """Where the status depends on the branches taken, the run that hides the failure is the one described."""
    pipeline = failing.pipeline
    after, alone = failure_path(failing), Scenario(activities={failing.name: (FAILS,)})
    goal = Goal(pipeline, lambda trace: _failed(trace, failing), fail=[failing], any_error=True)
    greens = map(prover.settle, chain([green_run(after)], forgotten(after)) if after.hidden_by else ())
    green = next((other for other in greens if isinstance(other, Witness)), None)
    witness = green or prover.settle(goal)
    if isinstance(witness, Refuted):
        # It may fail on its own inputs before anything outside has the chance.
        witness = prover.settle(goal._replace(harm=lambda trace: [s for s in trace.runs_of(failing) if s.failed]))
    if isinstance(witness, Undecided):
        return Effect(failing, "Unknown", scenario=alone, reason=witness.reason)
    if isinstance(witness, Refuted):
        return Effect(failing, UNREACHED, scenario=alone, reason=witness.obstacle)
    trace, scenario = witness.trace, witness.scenario
    guesses = (f'"{decision.step.path}": {describe_decision(decision)}' for decision in trace.decisions)
    others = {name: lines for name, lines in trace.scenario.activities.items() if name != failing.name}
    without = prover.run(pipeline, trace.scenario._replace(activities=others))
    later = [activity for activity in pipeline.active if activity.follows(failing)]
    ran = [activity for activity in later if trace.runs_of(activity)]
    handlers = tuple(activity for activity in ran if not without.runs_of(activity))
    continued = tuple(activity for activity in ran if activity not in handlers)
    # An author's own Fail often comes after the message that explains it.
    earlier = [other for other in failing.ancestors() if other.enabled] if failing.spec is FAIL else []
    # Nothing that comes after a failure can undo it, but the colour of the run is open to the end.
    settled = math.inf if green else trace.runs_of(failing)[-1].end
    return Effect(
        failing,
        trace.status,
        handlers,
        tuple(
            other
            for other in (*earlier, *ran)
            if roles.notifies(other) and any(step.succeeded for step in trace.runs_of(other))
        ),
        tuple(activity for activity in later if without.runs_of(activity) and not trace.runs_of(activity)),
        continued,
        {activity: _worst(steps) for activity in pipeline.activities if (steps := trace.steps_of(activity))},
        cache(partial(witness.assumes_by, settled)) if trace.decisions else None,
        scenario,
        (*premises(scenario, alone), *dict.fromkeys(guesses)),
        tuple(_deciding(trace, failing, prover)),
        "" if trace.status in ("Succeeded", "Failed") else verdict(trace),
    )


def _deciding(trace: Trace, failing: Activity, prover: Prover) -> Iterator[str]:
    """The conditions after the failure that hang on data, and whose other answer gives the run another status."""
    pipeline = failing.pipeline
    gates = [one for one in pipeline.of_type(*CHOICES) if trace.runs_of(one) and one.follows(failing)]
    gates = [activity for activity in gates if any(inner.spec is FAIL and inner.enabled for inner in activity.inner())]
    if not gates:
        return
    taken = {
        step.path: (answer_for(step.frames[0].scope),)
        for step in trace.steps
        if step.activity.spec.is_choice and step.frames
    }
    opened = trace.scenario._replace(values={}, parameters={}, assume={**trace.scenario.assume, **taken})
    mode = Mode(open_defaults=True)
    for decision in {one.step.activity: one for one in prover.run(pipeline, opened, mode).decisions}.values():
        for answer in other_answers(decision) if decision.step.activity in gates else ():
            other = prover.run(pipeline, opened._replace(assume={**opened.assume, decision.step.path: (answer,)}), mode)
            if _failed(other, failing) and {other.status, trace.status} == {"Succeeded", "Failed"}:
                inputs = ", ".join(shorten(source.term) for source in inputs_of(decision.condition)[:4])
                yield f'"{decision.step.activity.name}", which looks at {inputs or "what is undocumented"}'
                break


def _failed(trace: Trace, activity: Activity) -> list[Step]:
    """Not on an expression: that is another fault, or comes from a value that the search made up."""
    return [
        step for step in trace.runs_of(activity) if step.failure and step.failure.kind is not FailureKind.EXPRESSION
    ][:1]


def _worst(steps: list[Step]) -> str:
    """One status for all the iterations of a loop."""
    return status_name(min(steps, key=lambda step: (not step.failed, step.status == SKIPPED)).status)


def runs_after_failure(steps: Sequence[str], adverb: str, failing: Sequence[str], where: str = "") -> str:
    """How `diff` and `--fix` say that a failure leads to other steps. The `adverb` is "now" or "no longer"."""
    verb = "runs" if len(steps) == 1 else "run"
    return f"{quoted(steps, most=12)}{where} {adverb} {verb} when {quoted(failing, 'or')} fails"
