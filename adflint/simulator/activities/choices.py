"""If Condition and Switch."""

from __future__ import annotations

from typing import TYPE_CHECKING

from adflint.expressions.values import Unknown, type_of, undocumented
from adflint.model.activities import Scope
from adflint.simulator.activities.containers import as_condition, conclude
from adflint.simulator.inputs import StepFailed, setting
from adflint.simulator.scheduler import Process
from adflint.simulator.trace import Failure, Frame, Step

if TYPE_CHECKING:
    from adflint.simulator.simulation import Simulation


def if_condition(simulation: Simulation, step: Step) -> Process:
    value = setting(step, "expression")
    words = isinstance(value, str) and value.strip().lower() not in ("true", "false") and not value.strip().isdigit()
    if words or type_of(value) in ("array", "object"):
        message = f"The condition is of type {type_of(value)}, and is neither true nor false"
        raise StepFailed(Failure("type", message, reported=True))
    test = as_condition(value)
    taken = test if isinstance(test, bool) else simulation.decider.test(step, test)
    return _run_branch(simulation, step, step.activity.branches[0 if taken else 1])


def switch(simulation: Simulation, step: Step) -> Process:
    *cases, default = step.activity.branches
    selector = setting(step, "on" if "on" in step.activity.settings else "expression")
    if not isinstance(selector, str):
        unknown = selector if isinstance(selector, Unknown) else undocumented("conversion to String", selector)
        selector = simulation.decider.case(step, unknown, [case.label for case in cases])
    return _run_branch(simulation, step, next((case for case in cases if case.label == selector), default))


def _run_branch(simulation: Simulation, step: Step, branch: Scope) -> Process:
    step.frames.append(Frame(branch, step.run, step))
    yield simulation.running(step.frames[0])
    conclude(step, step.frames)
