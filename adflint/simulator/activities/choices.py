"""If Condition and Switch."""

from __future__ import annotations

from typing import TYPE_CHECKING

from adflint.expressions.values import Unknown, undocumented
from adflint.model.activities import Scope
from adflint.simulator.activities.containers import as_condition, conclude
from adflint.simulator.inputs import setting
from adflint.simulator.scheduler import Process
from adflint.simulator.trace import Frame, Step

if TYPE_CHECKING:
    from adflint.simulator.simulation import Simulation


def if_condition(simulation: Simulation, step: Step) -> Process:
    test = as_condition(setting(step, "expression"))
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
