"""Looks into an expression after its step has run: what a part of it gave, and which values would lead there."""

from collections.abc import Callable, Iterable, Iterator
from typing import NoReturn

from adflint.expressions.context import Context, undeclared_variable
from adflint.expressions.errors import ExpressionError, Undocumented
from adflint.expressions.evaluator import value_of
from adflint.expressions.facts import Facts
from adflint.expressions.selectors import select
from adflint.expressions.syntax import Call, Literal, Node, children
from adflint.expressions.timestamps import Timestamp
from adflint.expressions.values import Unknown, Value, undocumented
from adflint.model.activities import FOR_EACH, UNTIL
from adflint.model.properties import Site
from adflint.proofs.solver import Constraint, Solver
from adflint.simulator.inputs import setting
from adflint.simulator.records import read_activity
from adflint.simulator.scenario import Scenario
from adflint.simulator.trace import Step, Trace


class Hindsight(Context):
    """What the expression at `site` saw in a step."""

    def __init__(self, trace: Trace, step: Step, site: Site) -> None:
        self.facts = Facts.of(trace.scenario.values)
        self.step = step
        self._site = site
        self._start = trace.scenario.start_time
        self._looks_back = step.activity.kind == UNTIL and bool(step.frames)

    def value(self, node: Node) -> Value:
        try:
            return value_of(node, self)
        except ExpressionError:
            return undocumented("failure")

    def conditions(self, node: Call | Literal) -> list[Constraint]:
        """What must hold for the node to be evaluated."""
        root = self._site.expression.root
        return [Constraint(self.value(test), wanted) for test, wanted in (_guards(root, node) if root else ())]

    def passes_by(self, node: Call | Literal) -> bool:
        """Whether a known condition kept the node from being evaluated."""
        return any(not isinstance(test, Unknown) and test is not wanted for test, wanted in self.conditions(node))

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
        if step.activity.kind == "filter" and self._site.pointer[1:2] == ("condition",):
            return select(setting(step, "items"), 0, True, self.facts)
        frames = (step.frame_of(loop) for loop in step.activity.containers if loop.kind == FOR_EACH)
        frame = next(frames, None)
        return frame.item if frame else super().item()

    def now(self) -> Value:
        seconds = self.step.end if self._looks_back else self.step.start
        return Timestamp.read(self._start)._replace(utc=True).plus(seconds).text

    def random(self) -> NoReturn:
        raise Undocumented


# What a proof would like to be true of a step's values.
Wishes = Callable[[Hindsight], Iterable[Constraint]]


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


def steered(base: Scenario, needed: Iterable[Constraint], wished: Iterable[Constraint] = ()) -> Scenario:
    """The scenario with values for as many of the constraints as the solver can meet."""
    solver = Solver(Facts.of(base.values))
    solver.solve(list(needed))
    for wish in wished:
        solver.solve([wish])
    return solver.written_into(base)
