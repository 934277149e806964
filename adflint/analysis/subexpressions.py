"""Proves what a part of an expression does, by looking into it after its step has run.

Outside an activity no run evaluates it, so there the text is the proof.
"""

from collections.abc import Callable, Container, Iterable, Iterator
from typing import NamedTuple, NoReturn

from adflint.analysis.expression_index import ExpressionSite
from adflint.languages.expressions.context import Context, undeclared_variable
from adflint.languages.expressions.errors import ErrorKind, ExpressionError, Undocumented
from adflint.languages.expressions.evaluator import value_of
from adflint.languages.expressions.facts import Facts
from adflint.languages.expressions.selectors import select
from adflint.languages.expressions.syntax import Call, Literal, Node, children
from adflint.languages.expressions.timestamps import Timestamp
from adflint.languages.expressions.values import FAILING, Unknown, Value, plain, term_of, undocumented
from adflint.model.findings import STATIC, Evidence, Proof
from adflint.model.json import Site
from adflint.proofs.goals import NO_LINES, Constraint, Goal, Remark, expression_fails
from adflint.proofs.prover import Prover, Witness
from adflint.proofs.value_solver import Solver
from adflint.service.activity_types import UNTIL
from adflint.simulator.environment import read_activity
from adflint.simulator.inputs import setting
from adflint.simulator.narration import shorten
from adflint.simulator.scenario import Mode, Scenario
from adflint.simulator.trace import FailureKind, Step, Trace

_VALUE_LINES = ("parameters", "values", "global_parameters")


class StepEvaluator(Context):
    """What the expression at `site` saw in a step."""

    def __init__(self, trace: Trace, step: Step, site: Site) -> None:
        self.facts = Facts.of(trace.scenario.values)
        self.step = step
        self._site = site
        self._start = trace.scenario.start_time
        self._looks_back = step.activity.spec is UNTIL and bool(step.frames)

    def value(self, node: Node) -> Value:
        try:
            return value_of(node, self)
        except ExpressionError:
            return undocumented(FAILING)

    def conditions(self, node: Call | Literal) -> list[Constraint]:
        """What must hold for the node to be evaluated."""
        root = self._site.expression.root
        return [Constraint(self.value(test), wanted) for test, wanted in (_guards(root, node) if root else ())]

    def passes_by(self, node: Call | Literal) -> bool:
        """Whether a known condition kept the node from being evaluated."""
        return any(not isinstance(test, Unknown) and test is not wanted for test, wanted, _ in self.conditions(node))

    def pipeline(self) -> Value:
        return self.step.run.system

    def variable(self, name: str) -> Value:
        write = self.step.reads.get(name.lower()) or self.step.run.variables.get(name.lower())
        if write is None:
            raise undeclared_variable(name)
        return write.value

    def activity(self, name: str) -> Value:
        return read_activity(self.step.frames[-1] if self._looks_back else self.step.frame, name)

    def item(self) -> Value:
        step = self.step
        source = step.activity.item_source(self._site)
        if source is step.activity:
            return select(setting(step, "items"), 0, True, self.facts)
        frame = step.frame_of(source) if source else None
        return frame.item if frame else super().item()

    def now(self) -> Value:
        seconds = self.step.end if self._looks_back else self.step.start
        return Timestamp.read(self._start)._replace(utc=True).plus(seconds).text

    def random(self) -> NoReturn:
        raise Undocumented


# What a proof would like to be true of a step's values.
SoftConstraints = Callable[[StepEvaluator], Iterable[Constraint]]


def _guards(outer: Node, node: Call | Literal) -> Iterator[tuple[Node, bool]]:
    """The tests of if(), and() and or() that stand before the node, each with the answer that leads on to it."""
    while outer is not node:
        inside = children(outer)
        position, inner = next(
            (position, one)
            for position, one in enumerate(inside)
            if isinstance(one, (Call, Literal)) and one.start <= node.start < one.end
        )
        if isinstance(outer, Call) and outer.function in ("if", "and", "or") and 0 < position < len(outer.args):
            yield outer.args[0], position == 1 if outer.function == "if" else outer.function == "and"
        outer = inner


def steered(base: Scenario, needed: Iterable[Constraint], soft: Iterable[Constraint] = ()) -> Scenario:
    """The scenario with values for as many of the constraints as the solver can meet."""
    solver = Solver(Facts.of(base.values))
    solver.solve(list(needed))
    for constraint in soft:
        solver.solve([constraint])
    return solver.written_into(base)


# Says what a step's values show, or nothing if they do not show the harm.
Teller = Callable[[StepEvaluator], str | None]


def shown(value: Value) -> str:
    """A value as a proof quotes it."""
    text = plain(value)
    return shorten(f"'{text}'".replace("\n", "↵") if isinstance(text, str) else term_of(text))


def prove_failure(
    prover: Prover, written: ExpressionSite, call: Call, kinds: Container[ErrorKind], base: Scenario = NO_LINES
) -> Evidence | None:
    """A run in which the call itself, or one of its selectors, fails with one of these kinds of error."""
    if written.activity is None:
        return STATIC
    keys = [selector.key.start for selector in call.selectors if isinstance(selector.key, Literal)]
    goal = expression_fails(written.activity, written.site, kinds, [call.start, *keys])._replace(base=base)
    return prove_reaching(prover, written, call, goal)


def prove_reaching(prover: Prover, written: ExpressionSite, node: Call | Literal, goal: Goal) -> Witness | None:
    """Prove the goal, if need be with the failures and values that take the arms of if() in which the node stands."""
    return prover.prove_any(_ways_in(prover, written, node, goal))


def _ways_in(prover: Prover, written: ExpressionSite, node: Call | Literal, goal: Goal) -> Iterator[Goal]:
    yield goal
    activity, expression = written.activity, written.site.expression
    if activity is None:
        return
    watched = [read.name for read in expression.references if read.keys[:1] in (("status",), ("error",))]
    failing = [other for other in dict.fromkeys(map(goal.pipeline.find, watched)) if other and other.enabled]
    goals = [goal, *(goal._replace(fail=[*goal.fail, other]) for other in failing)]
    yield from goals[1:]
    for each in goals if any(call.function in ("if", "and", "or") for call in expression.calls) else ():
        arrival = prover.prove(each._replace(harm=lambda trace: trace.runs_of(activity)[:1], explore=False))
        if arrival and (base := _steer(prover, written, node, arrival, lambda seen: ())) != goal.base:
            yield each._replace(base=base)


def _steer(
    prover: Prover, written: ExpressionSite, node: Call | Literal, arrival: Witness, soft_constraints: SoftConstraints
) -> Scenario:
    """The goal's scenario lines, and values that lead to the node. The route's own values are found again later."""
    goal = arrival.goal
    route = arrival.trace.scenario._replace(values=goal.base.values, parameters=goal.base.parameters)
    trace = prover.run(goal.pipeline, route, Mode(independent=True, open_defaults=True))
    for step in trace.runs_of(written.activity)[:1] if written.activity else ():
        seen = StepEvaluator(trace, step, written.site)
        return steered(goal.base, seen.conditions(node), soft_constraints(seen))
    return goal.base


def prove_given(
    prover: Prover, written: ExpressionSite, node: Call, goal: Goal, wanted: SoftConstraints
) -> Witness | None:
    """Prove a goal whose harm shows only with certain values in the step that evaluates the node."""
    activity = written.activity
    assert activity is not None
    arrival = prove_reaching(prover, written, node, goal._replace(harm=lambda trace: trace.runs_of(activity)[:1]))
    if arrival is None:
        return None
    return prover.prove(arrival.goal._replace(harm=goal.harm, base=_steer(prover, written, node, arrival, wanted)))


def prove_value(
    prover: Prover,
    written: ExpressionSite,
    node: Call | Literal,
    tell: Teller,
    soft_constraints: SoftConstraints | None = None,
    base: Scenario = NO_LINES,
) -> Evidence | None:
    """A run in which the node is evaluated and `tell` sees the harm. `soft_constraints` make the proof's values
    concrete.
    """
    activity = written.activity
    if activity is None:
        return STATIC

    def harm(trace: Trace) -> list[Remark] | None:
        for step in trace.runs_of(activity):
            seen = StepEvaluator(trace, step, written.site)
            evaluated = not (step.failure and step.failure.kind is FailureKind.EXPRESSION) and not seen.passes_by(node)
            if evaluated and (text := tell(seen)):
                return [Remark(step, text)]
        return None

    witness = prove_reaching(prover, written, node, Goal(activity.pipeline, harm, reach=[activity], base=base))
    return _Illustrated(prover, written, node, witness, soft_constraints) if witness and soft_constraints else witness


class _Illustrated(NamedTuple):
    """A harm shown on unknown values. Looking for concrete ones waits until it is known to be reported."""

    prover: Prover
    written: ExpressionSite
    node: Call | Literal
    witness: Witness
    soft_constraints: SoftConstraints

    def proof(self) -> Proof:
        prover, written, node, witness, soft_constraints = self
        goal = witness.goal
        base = _steer(prover, written, node, witness, soft_constraints)
        if base == goal.base:
            return witness.proof()

        def harm(trace: Trace) -> list[Step | Remark] | None:
            # Shrinking would drop the values again, since the harm shows without them.
            kept = all(getattr(base, part).keys() <= getattr(trace.scenario, part).keys() for part in _VALUE_LINES)
            return list(goal.harm(trace) or ()) if kept else None

        return (prover.prove(goal._replace(base=base, harm=harm)) or witness).proof()
