"""ForEach and Filter: the activities that work through an array."""

from __future__ import annotations

from typing import TYPE_CHECKING

from adflint.expressions.errors import ExpressionError, LimitError
from adflint.expressions.facts import length_term
from adflint.expressions.selectors import OMITTED, select
from adflint.expressions.values import Derived, Input, Shape, Unknown, Value, type_of, undocumented
from adflint.model.properties import as_flag, as_integer
from adflint.simulator.activities.containers import as_condition, conclude
from adflint.simulator.contexts import StepContext
from adflint.simulator.inputs import StepFailed, evaluate_deferred, setting
from adflint.simulator.records import record_term, unknown_output
from adflint.simulator.scheduler import Process
from adflint.simulator.trace import Failure, Frame, Step

if TYPE_CHECKING:
    from adflint.simulator.simulation import Simulation

DEFAULT_BATCH_COUNT = 20
MAX_ITEMS = 100_000


def _items(step: Step) -> list[Value] | Unknown:
    items = setting(step, "items")
    if isinstance(items, Input) and items.kind == OMITTED and items.owner is None:
        error = ExpressionError("omitted-parameter", f"parameter '{items.source}' has no value", str(items.source))
        raise StepFailed(
            Failure("expression", f"The items cannot be read: {error.message}", error=error, reported=True)
        )
    found = type_of(items)
    if found == "null":
        return undocumented("a loop over null")
    if found not in (None, "array"):
        raise StepFailed(Failure("type", f"The items are of type {found}. The result must be a valid array."))
    return items if isinstance(items, (list, Unknown)) else []


def for_each(simulation: Simulation, step: Step) -> Process:
    items = _items(step)
    size = len(items) if isinstance(items, list) else simulation.decider.count(step, items)
    if size > MAX_ITEMS:
        raise StepFailed(Failure("limit", f"A ForEach takes at most {MAX_ITEMS:,} items, not {size:,}"))
    simulation.spend(size // 20)

    def queue(positions: range) -> Process:
        for position in positions:
            item = select(items, position, False, simulation.facts)
            frame = Frame(step.activity.branches[0], step.run, step, position + 1, item)
            step.frames.append(frame)
            yield simulation.running(frame)

    # The service deals the items into queues up front, and never rebalances them.
    width = 1 if as_flag(setting(step, "isSequential")) else as_integer(setting(step, "batchCount"))
    width = min(width if width and width > 0 else DEFAULT_BATCH_COUNT, size)
    yield from simulation.clock.together([queue(range(first, size, width)) for first in range(width)], step.run)
    conclude(step, step.frames)


def filter_(simulation: Simulation, step: Step) -> None:
    def keeps(item: Value) -> bool | Unknown:
        return as_condition(evaluate_deferred(step, StepContext(simulation, step, item=item)))

    items = _items(step)
    if isinstance(items, Unknown) and simulation.facts.about(length_term(items)) == 0:
        items = []
    kept: Value = None
    if isinstance(items, list):
        simulation.spend(len(items) // 5)
        verdicts = [keeps(item) for item in items]
        if not any(isinstance(verdict, Unknown) for verdict in verdicts):
            kept = [item for item, verdict in zip(items, verdicts, strict=True) if verdict]
    if kept is None:
        shape = Shape("array", item=items.shape.item if isinstance(items, Input) else None)
        kept = simulation.facts.value_of(Input(f"{record_term(step)}.output.value", shape, "output", step))
        if isinstance(kept, Unknown):
            first, second = (select(kept, position, False, simulation.facts) for position in range(2))
            test, later = keeps(first), StepContext(simulation, step, item=second)
            simulation.trace.invariants[kept.term] = lambda: [test, _quietly(step, later)]
            kept = [] if test is False else kept
    fields = {"value": kept, "itemscount": _size(items), "filtereditemscount": _size(kept)}
    step.output = unknown_output(step, Shape("object", fields))


def _quietly(step: Step, context: StepContext) -> Value:
    """The condition for one more item. The run is over by then, so it cannot fail the step."""
    try:
        return as_condition(evaluate_deferred(step, context))
    except (StepFailed, LimitError):
        return None


def _size(items: Value) -> Value:
    return len(items) if isinstance(items, list) else Derived("length", (items,), "integer")
