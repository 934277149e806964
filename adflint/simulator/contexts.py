"""What expressions see inside a run."""

from __future__ import annotations

import random
from typing import TYPE_CHECKING

from adflint.expressions.context import Context, undeclared_variable
from adflint.expressions.errors import ExpressionError
from adflint.expressions.values import Value, undocumented
from adflint.model.activities import FOR_EACH
from adflint.simulator.records import read_activity
from adflint.simulator.trace import Frame, Step

if TYPE_CHECKING:
    from adflint.simulator.simulation import Simulation

_NO_ITEM = object()


class StepContext(Context):
    """An activity's view. An Until's condition looks from `frame`, its last pass; a Filter's has its own `item`."""

    def __init__(self, simulation: Simulation, step: Step, frame: Frame | None = None, item: Value = _NO_ITEM) -> None:
        self.facts = simulation.facts
        self._simulation = simulation
        self._step = step
        self._frame = frame or step.frame
        self._item = item
        self._variables_then = step.run.variables
        self.time = simulation.clock.now

    def pipeline(self) -> Value:
        return self._step.run.system

    def variable(self, name: str) -> Value:
        key = name.lower()
        write = self._variables_then.get(key)
        if write is None:
            raise undeclared_variable(name)
        if self._step.inputs:
            self._step.inputs.reads[key] = write
        return write.value

    def activity(self, name: str) -> Value:
        return read_activity(self._frame, name)

    def item(self) -> Value:
        if self._item is not _NO_ITEM:
            return self._item
        frame = self._frame
        while frame.container:
            if frame.container.activity.kind == FOR_EACH:
                return frame.item
            frame = frame.container.frame
        return super().item()

    def trigger(self, function: str) -> Value:
        return undocumented(f"{function}() inside a pipeline")

    def now(self) -> Value:
        return self._simulation.timestamp(self.time - self._simulation.clock.now)

    def random(self) -> random.Random:
        return self._simulation.random()

    def spend(self, size: int) -> None:
        self._simulation.spend(size // 200)


class ResourceContext(Context):
    """The view from a dataset or a trigger: its own `function()` gives `members`, and the pipeline is out of sight."""

    def __init__(self, simulation: Simulation, kind: str, members: dict[str, Value], time: float = 0) -> None:
        self.facts = simulation.facts
        self._simulation = simulation
        self._kind = kind
        self._members = members
        self.time = time

    def _out_of_sight(self, function: str) -> Value:
        # In a dataset only pipeline() is reported to be refused, and working factories use the others.
        if self._kind == "dataset" and function != "pipeline":
            return undocumented(f"{function}() in a dataset")
        raise ExpressionError("out-of-scope", f"{function}() cannot be used in a {self._kind}", function)

    def item(self) -> Value:
        return self._out_of_sight("item")

    def pipeline(self) -> Value:
        return self._out_of_sight("pipeline")

    def variable(self, name: str) -> Value:
        return self._out_of_sight("variables")

    def activity(self, name: str) -> Value:
        return self._out_of_sight("activity")

    def own_parameters(self, function: str) -> Value:
        return self._members.get(function, undocumented(f"{function}() in a {self._kind}"))

    def trigger(self, function: str) -> Value:
        return self._members.get(function, undocumented(f"{function}() in a {self._kind}"))

    def now(self) -> Value:
        return self._simulation.timestamp(self.time - self._simulation.clock.now)

    def random(self) -> random.Random:
        return self._simulation.random()
