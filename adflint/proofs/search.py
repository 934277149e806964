"""The search for one goal: plan a route, run it, back its assumptions with values, and detour where it is blocked."""

from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

from adflint.expressions.facts import Facts, any_execution
from adflint.expressions.values import Derived, Value, inputs_of, parts_of
from adflint.model.activities import CALLS, CHOICES, FOR_EACH, IF, INTERNAL, UNTIL, Activity
from adflint.model.factories import Factory
from adflint.model.pipelines import Pipeline
from adflint.model.statuses import COMPLETED, FAILED, SUCCEEDED
from adflint.proofs.goals import Goal, Undecided
from adflint.proofs.plans import Plan, answer_for, plans
from adflint.proofs.solver import Solver, Verdict, constraints
from adflint.simulator.admission import refusals
from adflint.simulator.scenario import FAILS, Answer, Scenario
from adflint.simulator.simulation import Mode
from adflint.simulator.trace import Decision, Step, Trace

MAX_RUNS = 150
MAX_DETOURS = 2
_ROUNDS = 6


# The last scenario whose values backed all the branches of a plan.
Solved = dict[object, Scenario]


class Found(NamedTuple):
    """`assumed` holds the decisions that no values back, and without which the harm goes away."""

    trace: Trace
    assumed: tuple[Decision, ...]
    # Whether its values were taken over from an earlier search, so that some may not be needed.
    borrowed: bool = False


class _Attempt(NamedTuple):
    wanted: Mapping[Activity, int]
    answers: Mapping[Activity, tuple[Answer, ...]]
    detours: int


class Search:
    def __init__(
        self,
        factory: Factory,
        goal: Goal,
        follow: Sequence[Activity],
        run: Callable[[Scenario, Mode], Trace],
        solved: Solved,
    ) -> None:
        self._solved = solved
        self._goal = goal
        self._simulate = run
        self._runs = 0
        self._cut_short = False
        # How each pipeline of the goal is reached from the entry.
        self._calls: dict[Pipeline, Activity | None] = {goal.pipeline: None}
        for call in follow:
            if child := factory.child(call):
                self._calls.setdefault(child, call)
        self._follow = tuple(dict.fromkeys(call.name for call in follow))

    def find(self) -> Found | None:
        """None if the harm cannot be brought about. Raises `Undecided` if the budget runs out first."""
        goal = self._goal
        wanted = dict.fromkeys((*goal.reach, *goal.answers), COMPLETED) | dict.fromkeys(goal.fail, FAILED)
        for activity, outcomes in goal.outcomes.items():
            failing = outcomes[-1].status != "Succeeded"
            wanted[activity] = (
                FAILED if failing else wanted.get(activity, COMPLETED if activity.branches else SUCCEEDED)
            )
        for activity in list(wanted):
            while call := self._calls.get(activity.pipeline):
                wanted.setdefault(activity := call, COMPLETED)
        queue, tried = deque([_Attempt(wanted, goal.answers, 0)]), set()
        while queue:
            attempt = queue.popleft()
            for plan in plans(attempt.wanted):
                plan = plan._replace(answers={**plan.answers, **attempt.answers})
                if (key := (plan.failures, frozenset(plan.answers.items()))) in tried:
                    continue
                tried.add(key)
                found, trace = self._try(plan)
                if found:
                    return found
                if attempt.detours < MAX_DETOURS:
                    queue += self._detours(attempt, plan, trace)
                # Another route is only worth trying if this one did not arrive.
                if all(trace.runs_of(activity) for activity in wanted) and not goal.explore:
                    break
        if self._cut_short:
            raise Undecided
        return None

    def _run(self, scenario: Scenario, independent: bool = False, open_defaults: bool = False) -> Trace:
        self._runs += 1
        if self._runs > MAX_RUNS:
            raise Undecided
        # Without a container there are no answers to be independent.
        choices = any(len(pipeline.scopes) > 1 for pipeline in self._calls)
        return self._simulate(scenario, Mode(independent and choices, open_defaults))

    def _name(self, activity: Activity) -> str:
        call = self._calls.get(activity.pipeline)
        return f"{self._name(call)}/{activity.name}" if call else activity.name

    def _scenario(self, plan: Plan) -> Scenario:
        goal = self._goal
        failures = sorted(plan.failures, key=self._name)
        outcomes = {**dict.fromkeys(failures, (FAILS,)), **goal.outcomes}
        calm = {one: answer for pipeline in self._calls for one, answer in _away_from_fail(pipeline)}
        return goal.base._replace(
            activities={**goal.base.activities, **{self._name(one): lines for one, lines in outcomes.items()}},
            assume={self._name(one): answer for one, answer in {**calm, **plan.answers}.items()},
            follow=self._follow if goal.pipeline.of_kind(*CALLS) else None,
            waive_admission=any(map(refusals, self._calls)),
        )

    def _try(self, plan: Plan) -> tuple[Found | None, Trace]:
        scenario = self._scenario(plan)
        key = self._goal.pipeline, frozenset(plan.answers.items()), self._follow, repr(self._goal.base)
        if earlier := self._solved.get(key):
            trace = self._run(earlier._replace(activities=scenario.activities))
            if not trace.decisions and self._goal.harm(trace):
                return Found(trace, (), borrowed=True), trace
        solver = Solver(Facts.of(scenario.values))
        trace = self._run(scenario, independent=True)
        if not self._goal.harm(trace) and any(_deviations(plan, trace)):
            # A default or the clock stands in the way. See whether other values would do.
            if self._back(solver, plan, self._run(scenario, independent=True, open_defaults=True), False) is None:
                return None, trace
            trace = self._run(solver.written_into(scenario), independent=True)
        first, agreed = trace, True
        for _ in range(_ROUNDS):
            if not trace.decisions or not self._goal.harm(trace):
                break
            known = len(solver)
            if (backed := self._back(solver, plan, trace, True)) is None:
                return None, trace
            agreed &= backed
            if len(solver) == known:
                break
            trace = self._run(solver.written_into(scenario), independent=True)
        found = self._confirm(trace)
        if not found and agreed and trace is not first:
            # The values that were picked broke something else, so let the assumptions stand.
            found = self._confirm(first)
        if found and len(solver) and not found.trace.decisions:
            self._solved[key] = found.trace.scenario._replace(assume={})
        self._cut_short |= bool(trace.stopped)
        return found, trace

    def _back(self, solver: Solver, plan: Plan, trace: Trace, every: bool) -> bool | None:
        """Find values for the plan's decisions, and for `every` other one.

        None if the plan's own cannot hold together; False if another had to be answered differently.
        """
        solver.keep(trace.invariants)
        distinct = {
            (any_execution(one.condition.term), one.step.activity, one.answer): one for one in trace.decisions[::-1]
        }
        decisions = list(distinct.values())[::-1]
        needed = [one for one in decisions if one.step.activity in plan.answers]
        verdict = solver.solve([each for one in needed for each in constraints(one, one.answer)])
        if verdict is Verdict.OPEN:
            # Assume only what cannot be solved, and never what contradicts the values found for the rest.
            for one in needed:
                wanted = constraints(one, one.answer)
                if (alone := solver.solve(wanted)) is not Verdict.SOLVED:
                    fresh = Solver(Facts()).solve(wanted)
                    if alone is Verdict.REFUTED or fresh is not Verdict.OPEN:
                        return None
        elif verdict is Verdict.REFUTED:
            return None
        agreed = True
        for one in decisions if every else ():
            if (
                one.step.activity not in plan.answers
                and solver.solve(constraints(one, one.answer)) is not Verdict.SOLVED
            ):
                agreed &= all(solver.solve(constraints(one, other)) is not Verdict.SOLVED for other in _others(one))
        return agreed

    def _confirm(self, trace: Trace) -> Found | None:
        """Replay as `simulate` would, and see which of the remaining assumptions the harm rests on."""
        if not self._goal.harm(trace):
            return None
        if not trace.decisions:
            return Found(trace, ())
        scenario = trace.scenario
        trace = self._run(scenario)
        if not self._goal.harm(trace):
            return None
        assumed = []
        for one in {decision.step.path: decision for decision in trace.decisions}.values():
            variants = [
                scenario._replace(assume={**scenario.assume, one.step.path: (other,)}) for other in _others(one)
            ]
            if not all(self._goal.harm(self._run(variant)) for variant in variants):
                if _is_undocumented(one.condition):
                    return None
                assumed.append(one)
        return Found(trace, tuple(assumed))

    def _detours(self, attempt: _Attempt, plan: Plan, trace: Trace) -> Iterator[_Attempt]:
        """What else to try, given where this run went wrong."""
        further = attempt._replace(detours=attempt.detours + 1)
        for step in _deviations(plan, trace):
            for activity, status in _influences(step.activity):
                if activity not in attempt.wanted:
                    yield further._replace(wanted={**attempt.wanted, activity: status})
        blocked = [step.activity for step in _deviations(plan, trace)]
        for step in {step.activity: step for step in trace.steps if step.frames}.values():
            choice = step.activity
            if choice.kind in CHOICES and choice not in plan.answers and choice.pipeline in self._calls:
                sets_flag = blocked and any(inner.variable for inner in choice.inner())
                if step.failed or sets_flag or (self._goal.explore and not attempt.detours):
                    for branch in choice.branches:
                        if branch is not step.frames[0].scope:
                            yield further._replace(answers={**attempt.answers, choice: (answer_for(branch),)})


def _away_from_fail(pipeline: Pipeline) -> Iterator[tuple[Activity, tuple[Answer, ...]]]:
    """Where a choice is free, prefer the branch that does not end the run."""
    for choice in pipeline.of_kind(*CHOICES):
        calm = [branch for branch in choice.branches if all(one.kind != "fail" for one in branch.activities)]
        if calm and calm[0] is not choice.branches[0]:
            yield choice, (answer_for(calm[0]),)


def _deviations(plan: Plan, trace: Trace) -> Iterator[Step]:
    """The containers that known values sent another way than the plan needs."""
    for container, answers in plan.answers.items():
        steps = trace.runs_of(container)
        if container.kind in CHOICES:
            taken = {answer_for(step.frames[0].scope) for step in steps if step.frames}
            if taken and not taken >= set(answers):
                yield steps[0]
        elif container.kind == FOR_EACH and steps and all(len(step.frames) < int(answers[0] or 0) for step in steps):
            yield steps[0]


def _influences(container: Activity) -> Iterator[tuple[Activity, int]]:
    """Activities whose running, or failing, could change what a container's expression gives."""
    pipeline = container.pipeline
    readers = [container]
    for reader in readers:
        for read in reader.references():
            if read.kind == "variable":
                writers = [
                    one for one in pipeline.writers(read.name) if one not in readers and not one.follows(container)
                ]
                readers += writers
                yield from ((writer, COMPLETED) for writer in writers)
            elif read.kind == "activity" and read.keys[:1] != ("output",):
                target = pipeline.find(read.name)
                if target and target.enabled and (target.kind not in INTERNAL or target.branches):
                    yield target, FAILED


def _others(decision: Decision) -> list[Answer]:
    activity = decision.step.activity
    if activity.kind in (IF, UNTIL):
        return [not decision.answer]
    if activity.kind == FOR_EACH:
        return [0 if decision.answer else 1]
    return [answer for answer in map(answer_for, activity.branches) if answer != decision.answer]


def _is_undocumented(condition: Value) -> bool:
    """Whether it is unknown because the service's behaviour is, rather than because of its inputs."""
    derived = [part for part in parts_of(condition) if isinstance(part, Derived)]
    return any(part.function == "unknown" or not inputs_of(part) for part in derived)
