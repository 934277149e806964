"""The search for one goal: plan a route, run it, solve its path condition, and detour where it is blocked."""

from collections import deque
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from itertools import islice
from math import inf
from typing import NamedTuple

from adflint.graphs.valueflow import Dependence, backward_slice, dependences
from adflint.languages.expressions.facts import Facts, any_execution
from adflint.languages.expressions.references import ReadKind
from adflint.languages.expressions.values import Derived, Value, is_known, parts_of
from adflint.model.factories import Factory
from adflint.model.pipelines import COMPLETED, FAILED, SKIPPED, SUCCEEDED, Activity, Pipeline
from adflint.model.wording import quoted
from adflint.proofs.goals import Goal, Refuted, Remark, Undecided
from adflint.proofs.status_solver import Plan, plans
from adflint.proofs.value_solver import Satisfiability, Solver, constraints
from adflint.service.activity_types import CALLS, CONTAINERS, FOR_EACH, IF, UNTIL
from adflint.simulator.decisions import answer_for, away_from_fail
from adflint.simulator.narration import obstacle, shorten, why_unknown
from adflint.simulator.scenario import FAILS, REAL, Answer, Mode, Scenario
from adflint.simulator.trace import Decision, FailureKind, Step, Trace
from adflint.validation.admission import refusals

MAX_RUNS = 150
# For all its runs and all its solving together.
MAX_WORK = 60_000
MAX_DETOURS = 2
_ROUNDS = 6


class Found(NamedTuple):
    """`unbacked` are the decisions that no values back. `rests_on` replays one, to see if the harm needs its answer."""

    trace: Trace
    unbacked: Collection[Decision]
    rests_on: Callable[[Decision], bool]


class Search:
    def __init__(
        self,
        factory: Factory,
        goal: Goal,
        follow: Sequence[Activity],
        run: Callable[[Scenario, Mode], Trace],
    ) -> None:
        self._goal = goal
        self._simulate = run
        self._runs = self._work = 0
        # Why a failed search would be no refutation, and what kept the first run from arriving.
        self._doubt = self._obstacle = ""
        self._given_up: set[object] = set()
        # The container whose undocumented answer the harm of the last plan rested on.
        self._unclear: Activity | None = None
        # How each pipeline of the goal is reached from the entry.
        self._calls: dict[Pipeline, Activity | None] = {goal.pipeline: None}
        for call in follow:
            if child := factory.child(call):
                self._calls.setdefault(child, call)
        self._follow = tuple(dict.fromkeys(call.name for call in follow))

    def find(self) -> Found | Refuted:
        """Raises `Undecided` if some run that was not tried, or that the model cannot tell, might show the harm."""
        goal = self._goal
        if goal.likely and (found := self._confirm(self._run(goal.likely))):
            return found
        wanted = dict.fromkeys((*goal.reach, *goal.answers), COMPLETED) | dict.fromkeys(goal.fail, FAILED)
        for activity, outcomes in goal.outcomes.items():
            failing = all(outcome.status != "Succeeded" for outcome in outcomes)
            either = activity.branches or any(outcome.status != "Succeeded" for outcome in outcomes)
            wanted[activity] = FAILED if failing else wanted.get(activity, COMPLETED if either else SUCCEEDED)
        for activity in list(wanted):
            while call := self._calls.get(activity.pipeline):
                wanted.setdefault(activity := call, COMPLETED)
        queue, tried = deque([Attempt(wanted, goal.answers)]), set()
        while queue:
            attempt = queue.popleft()
            for plan in attempt.plans():
                if (key := _plan_key(plan)) in tried:
                    continue
                tried.add(key)
                found, trace = self._try(plan)
                if found:
                    return found
                missed = next((activity for activity in wanted if not trace.runs_of(activity)), None)
                if missed and not self._obstacle:
                    self._obstacle = obstacle(trace, missed)
                if unknown := _unknown_on_the_way(trace, missed):
                    self._doubt = self._doubt or why_unknown(unknown)
                more = list(detours(attempt, plan, trace, self._calls, goal, arrived=not missed))
                if attempt.detours < MAX_DETOURS:
                    queue += more
                    # This run got there, so a small change to it is likelier to do than any other route.
                    queue.extendleft(reversed(list(_other_sources(self._unclear, attempt, plan, trace, self._calls))))
                elif any(_plan_key(first) not in tried for other in more for first in islice(other.plans(), 1)):
                    self._doubt = self._doubt or self._gave_up("there are more ways than the search tries")
                # Another route is only worth trying if this one did not arrive.
                if not missed and not goal.explore:
                    break
        if self._doubt:
            raise Undecided(self._doubt)
        return Refuted(self._obstacle if tried else _unmet_arrows(wanted))

    def _gave_up(self, cause: str = "the search ran out of steps") -> str:
        """With what stood in the way."""
        if self._obstacle:
            return f"{cause}; in the runs that it tried, {self._obstacle}"
        goal = self._goal
        choices = goal.pipeline.of_type(*CONTAINERS, *CALLS)
        ahead = [
            step for step in choices if goal.subject and (goal.subject.follows(step) or step in goal.subject.containers)
        ]
        return f"{cause} among {quoted([step.name for step in ahead or choices])}" if choices else cause

    def _run(self, scenario: Scenario, independent: bool = False, open_defaults: bool = False) -> Trace:
        self._runs += 1
        if self._runs > MAX_RUNS or self._work > MAX_WORK:
            raise Undecided(self._gave_up())
        # Without a container there are no answers to be independent.
        choices = any(len(pipeline.scopes) > 1 for pipeline in self._calls)
        trace = self._simulate(scenario, Mode(independent and choices, open_defaults))
        self._work += trace.spent
        return trace

    def _spend(self, steps: int) -> None:
        self._work += steps
        if self._work > MAX_WORK:
            raise Undecided(self._gave_up())

    def _name(self, activity: Activity) -> str:
        call = self._calls.get(activity.pipeline)
        return f"{self._name(call)}/{activity.name}" if call else activity.name

    def _scenario(self, plan: Plan) -> Scenario:
        goal = self._goal
        failures = sorted(plan.failures, key=self._name)
        planned = {self._name(activity): (FAILS,) for activity in failures}
        avoiding_fail = {one: answer for pipeline in self._calls for one, answer in away_from_fail(pipeline).items()}
        return goal.base._replace(
            activities={
                **planned,
                **goal.base.activities,
                **{self._name(activity): lines for activity, lines in goal.outcomes.items()},
            },
            assume={self._name(activity): answer for activity, answer in {**avoiding_fail, **plan.answers}.items()}
            | {**goal.base.assume},
            follow=self._follow if goal.pipeline.of_type(*CALLS) else None,
            waive_admission=any(map(refusals, self._calls)),
        )

    def _try(self, plan: Plan) -> tuple[Found | None, Trace]:
        goal = self._goal
        scenario, harm, self._unclear = self._scenario(plan), goal.harm, None
        plain_errors = goal.fail if goal.any_error else ()
        solver = Solver(Facts.of(scenario.values), self._given_up, self._spend, plain_errors, goal.left_unknown)
        if goal.may_assume and harm(trace := self._run(scenario)):
            return Found(trace, trace.decisions, lambda one: True), trace
        trace = self._run(scenario, independent=True)
        # Once a harm has been seen that could not be trusted, the plan is a way around that, and has to be kept to.
        if (self._doubt or not harm(trace)) and any(deviations(plan, trace)):
            # A default or the clock stands in the way. See whether other values would do.
            probe = self._run(scenario, independent=True, open_defaults=True)
            if solve_path_condition(solver, probe, plan.answers, others_too=False) is None:
                return None, trace
            trace = self._run(solver.written_into(scenario), independent=True)
        found, trace = self._with_values(solver, plan, trace)
        self._doubt = self._doubt or trace.stopped
        return found, trace

    def _with_values(self, solver: Solver, plan: Plan, first: Trace) -> tuple[Found | None, Trace]:
        """Put values in place of the run's assumptions. Each round may come upon further conditions."""
        trace, agreed = first, True
        for _ in range(_ROUNDS):
            if not trace.decisions or not self._goal.harm(trace):
                break
            known = len(solver)
            solution = solve_path_condition(solver, trace, plan.answers, True, self._horizon(trace))
            if solution is None:
                names = quoted([choice.name for choice in plan.answers])
                self._obstacle = self._obstacle or f"the conditions of {names} on the way to it cannot all hold"
                return None, trace
            if self._rests_on_undocumented(solution.open, trace):
                return None, trace
            agreed &= solution.agreed
            if len(solver) == known:
                break
            trace = self._run(solver.written_into(first.scenario))
        found = self._confirm(trace)
        if not found and agreed and trace is not first:
            # The values that were picked broke something else, so let the assumptions stand.
            found = self._confirm(first)
        elif not found and (broken := _broken_by_values(trace, first)):
            self._doubt = self._doubt or f'the values that the search tried make "{broken.activity.name}" fail'
        return found, trace

    def _horizon(self, trace: Trace) -> float:
        """The time after which no branch matters."""
        shown = self._goal.harm(trace) if self._goal.is_final else None
        return max((part.step if isinstance(part, Remark) else part).start for part in shown) if shown else inf

    def _confirm(self, trace: Trace) -> Found | None:
        """Replay as `simulate` would, and see which of the remaining assumptions the harm rests on."""
        if trace.decisions and self._goal.harm(trace):
            trace = self._run(trace.scenario)
        if not self._goal.harm(trace) or self._needs_other_values(trace):
            return None
        distinct = {decision.step.path: decision for decision in trace.decisions}.values()
        if self._rests_on_undocumented(distinct, trace):
            return None

        def replay(scenario: Scenario) -> Trace:
            """The search is over by then, so this is outside its budget."""
            return self._simulate(scenario, REAL)

        horizon = self._horizon(trace)
        in_time = {decision.step.path: decision for decision in trace.decisions if decision.step.start <= horizon}
        return Found(trace, in_time.values(), lambda other: self._rests_on(other, trace, replay))

    def _needs_other_values(self, trace: Trace) -> bool:
        """Two unknowns look different, but not once the assumed branches have made both of them 'failed'."""
        if not trace.pinned:
            return False
        pinned = self._run(trace.scenario._replace(values={**trace.scenario.values, **trace.pinned}))
        # A value also holds for later executions, so another route shows nothing about this one.
        same_route = [step.activity for step in pinned.steps] == [step.activity for step in trace.steps]
        return same_route and not self._goal.harm(pinned)

    def _rests_on_undocumented(self, decisions: Iterable[Decision], trace: Trace) -> bool:
        """Whether the harm rests on one of these decisions that the service's documents leave open."""
        horizon = self._horizon(trace)
        undocumented = (
            other for other in decisions if other.step.start <= horizon and is_undocumented(other.condition)
        )
        decision = next((other for other in undocumented if self._rests_on(other, trace, self._run)), None)
        if decision:
            self._unclear = decision.step.activity
            self._doubt = self._doubt or _why_undocumented(decision)
        return decision is not None

    def _rests_on(self, decision: Decision, trace: Trace, run: Callable[[Scenario], Trace]) -> bool:
        """Whether the harm goes away with another answer."""
        scenario, name = trace.scenario, decision.step.path
        variants = [scenario._replace(assume={**scenario.assume, name: (other,)}) for other in other_answers(decision)]
        return not all(self._goal.harm(run(variant)) for variant in variants)


class PathSolution(NamedTuple):
    """`open` are the decisions for which no values were found. `agreed` is false if one had to go another way."""

    open: list[Decision]
    agreed: bool


def solve_path_condition(
    solver: Solver, trace: Trace, required: Collection[Activity], others_too: bool, horizon: float = inf
) -> PathSolution | None:
    """None if the decisions of the `required` containers cannot hold together."""
    solver.keep(trace.invariants)
    distinct: dict[object, Decision] = {}
    for decision in (decision for decision in trace.decisions if decision.step.start <= horizon):
        distinct.setdefault((any_execution(decision.condition.term), decision.step.activity, decision.answer), decision)
    needed = [one for one in distinct.values() if one.step.activity in required]
    verdict = solver.solve([each for one in needed for each in constraints(one, one.answer)])
    if verdict is Satisfiability.REFUTED:
        return None
    unsolved = []
    # Assume only what cannot be solved, and never what contradicts the values found for the rest.
    for decision in needed if verdict is Satisfiability.OPEN else ():
        wanted = constraints(decision, decision.answer)
        if (alone := solver.solve(wanted)) is not Satisfiability.SOLVED:
            if alone is Satisfiability.REFUTED or solver.afresh().solve(wanted) is not Satisfiability.OPEN:
                return None
            unsolved.append(decision)
    agreed = True
    others = [one for one in distinct.values() if others_too and one not in needed]
    # Keeping clear of a Fail matters more than which way an earlier free choice went.
    for decision in sorted(others, key=lambda one: one.step.activity not in away_from_fail(one.step.run.pipeline)):
        for answer in (decision.answer, *other_answers(decision)):
            if solver.solve(constraints(decision, answer)) is Satisfiability.SOLVED:
                agreed &= answer == decision.answer
                break
        else:
            unsolved.append(decision)
    return PathSolution(unsolved, agreed)


def other_answers(decision: Decision) -> list[Answer]:
    activity = decision.step.activity
    if activity.spec in (IF, UNTIL):
        return [not decision.answer]
    if activity.spec is FOR_EACH:
        return [0 if decision.answer else 1]
    return [answer for answer in map(answer_for, activity.branches) if answer != decision.answer]


def is_undocumented(condition: Value) -> bool:
    """Whether it is unknown because the service's behaviour is, rather than because of its inputs."""
    derived = (part for part in parts_of(condition) if isinstance(part, Derived))
    # Whatever has no input behind it ends in a call whose arguments are all known.
    return any(part.function == "unknown" or all(map(is_known, part.args)) or _has_null(part) for part in derived)


def _why_undocumented(decision: Decision) -> str:
    name = f'"{decision.step.activity.name}"'
    parts = (part for part in parts_of(decision.condition) if isinstance(part, Derived) and part.function == "unknown")
    cause = next((part.args[0] for part in parts if isinstance(part.args[0], str)), None)
    if cause is None:
        return f"what {name} makes of {shorten(decision.condition.term, 100)} is undocumented"
    return f"the condition of {name} depends on something undocumented: {shorten(cause)}"


def _broken_by_values(trace: Trace, first: Trace) -> Step | None:
    """A step that went well with unknowns, and cannot use the values put in their place. Others might suit it."""
    faults = (FailureKind.EXPRESSION, FailureKind.TYPE)
    broken = (step for step in trace.steps if step.failure and step.failure.kind in faults)
    return next((step for step in broken if any(other.succeeded for other in first.runs_of(step.activity))), None)


def _unmet_arrows(wanted: Iterable[Activity]) -> str:
    target = next(iter(wanted), None)
    way = [step for inner in ([target, *target.containers] if target else ()) for step in (*inner.ancestors(), inner)]
    joins = [step.name for step in way if any(edge.conditions != SUCCEEDED for edge in step.edges)]
    return f"no outcomes of the activities before it meet all the arrows into {quoted(joins) or 'it'}"


def _has_null(call: Derived) -> bool:
    return call.function not in ("equals", "coalesce", "if", "concat") and any(arg is None for arg in call.args)


class Attempt(NamedTuple):
    wanted: Mapping[Activity, int]
    answers: Mapping[Activity, tuple[Answer, ...]]
    detours: int = 0

    def plans(self) -> Iterator[Plan]:
        return (plan._replace(answers={**plan.answers, **self.answers}) for plan in plans(self.wanted))


def _plan_key(plan: Plan) -> object:
    return plan.failures, frozenset(plan.answers.items())


def _unknown_on_the_way(trace: Trace, missed: Activity | None) -> Step | None:
    """A step before the one that was missed, whose status the model cannot tell."""
    unsure = (step for step in trace.steps if step.status not in (SUCCEEDED, FAILED, SKIPPED))
    return next((step for step in unsure if missed.follows(step.activity)), None) if missed else None


def detours(
    attempt: Attempt, plan: Plan, trace: Trace, within: Collection[Pipeline], goal: Goal, arrived: bool
) -> Iterator[Attempt]:
    """Change what a blocking container reads, or take another branch where one failed or may set a flag."""
    further = attempt._replace(detours=attempt.detours + 1)
    blocked = list(deviations(plan, trace))
    # A choice that values sent into a Fail is in the way as well.
    gates = (other for pipeline in within for other in away_from_fail(pipeline) if other not in plan.answers)
    blocked += [step for gate in gates if not arrived for step in trace.runs_of(gate)[:1] if step.failed]
    influences = list(dict.fromkeys(one for step in blocked for one in _influences(step.activity)))
    if around := _around([activity for activity, _ in influences], plan, trace):
        yield further._replace(answers={**attempt.answers, **around})
    for activity, status in influences:
        if activity not in attempt.wanted and not (status == COMPLETED and trace.runs_of(activity)):
            yield further._replace(wanted={**attempt.wanted, activity: status})
    # The harm may lie in a value that another branch sets.
    writers = backward_slice(goal.reach, lambda edge: edge.through is ReadKind.VARIABLE) if arrived else []
    steering = {outer for other in writers for outer in other.containers}
    for choice, step in {step.activity: step for step in trace.steps if step.frames}.items():
        if choice.spec.is_choice and choice not in plan.answers and choice.pipeline in within:
            sets_flag = blocked and any(inner.variable for inner in choice.inner())
            if step.failed or sets_flag or ((goal.explore or choice in steering) and not attempt.detours):
                for branch in choice.branches:
                    if branch is not step.frames[0].scope:
                        yield further._replace(answers={**attempt.answers, choice: (answer_for(branch),)})


def _other_sources(
    reader: Activity | None, attempt: Attempt, plan: Plan, trace: Trace, within: Collection[Pipeline]
) -> Iterator[Attempt]:
    """Take another branch of each free choice that has a say in what a container reads."""
    for choice in backward_slice([reader], bool) if reader and reader.pipeline in within else ():
        if choice.spec.is_choice and choice is not reader and choice not in plan.answers:
            taken = [frame.scope for step in trace.runs_of(choice) for frame in step.frames]
            for branch in (scope for scope in choice.branches if taken and scope not in taken):
                yield Attempt(attempt.wanted, {**attempt.answers, choice: (answer_for(branch),)}, attempt.detours + 1)


def _around(writers: list[Activity], plan: Plan, trace: Trace) -> dict[Activity, tuple[Answer, ...]]:
    """Answers that pass by all these at once, where the plan leaves the choice free."""
    answers: dict[Activity, tuple[Answer, ...]] = {}
    for writer in writers:
        if (
            (choice := writer.scope.owner)
            and choice.spec.is_choice
            and choice not in plan.answers
            and trace.runs_of(writer)
        ):
            for other in [branch for branch in choice.branches if branch is not writer.scope][-1:]:
                answers[choice] = (answer_for(other),)
    return answers


def deviations(plan: Plan, trace: Trace) -> Iterator[Step]:
    """The containers that known values sent another way than the plan needs."""
    for container, answers in plan.answers.items():
        steps = trace.runs_of(container)
        if container.spec.is_choice:
            taken = {answer_for(step.frames[0].scope) for step in steps if step.frames}
            if taken and not taken >= set(answers):
                yield steps[0]
        elif container.spec is FOR_EACH and steps and all(len(step.frames) < int(answers[0] or 0) for step in steps):
            yield steps[0]


def _influences(container: Activity) -> Iterator[tuple[Activity, int]]:
    """Activities whose running, or failing, could change what a container's expression gives."""

    def sets_in_time(edge: Dependence) -> bool:
        return edge.through is ReadKind.VARIABLE and not edge.supplier.follows(container)

    for reader in backward_slice([container], sets_in_time):
        for edge in dependences(reader):
            supplier, read = edge.supplier, edge.read
            if sets_in_time(edge):
                yield supplier, COMPLETED
            elif read and read.kind is ReadKind.ACTIVITY and read.keys[:1] != ("output",):
                fallible = supplier.enabled and (not supplier.spec.is_control or supplier.branches)
                yield from [(supplier, FAILED)] if fallible else ()
