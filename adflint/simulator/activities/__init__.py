"""What each type of activity does."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from adflint.model.activities import CALLS, FOR_EACH, IF, INTERNAL, SWITCH, UNTIL
from adflint.model.statuses import FAILED, SUCCEEDED
from adflint.simulator.activities import calls, choices, external, loops, simple, until, variables
from adflint.simulator.inputs import StepFailed, evaluate_inputs
from adflint.simulator.outputs import failed_output_shape
from adflint.simulator.records import unknown_output
from adflint.simulator.scenario import SUCCEEDS
from adflint.simulator.scheduler import Process
from adflint.simulator.trace import Step

if TYPE_CHECKING:
    from adflint.simulator.simulation import Simulation

INTERNAL_SECONDS = 1

_BEHAVIOURS: dict[str, Callable[[Simulation, Step], Process | None]] = {
    FOR_EACH: loops.for_each,
    UNTIL: until.until,
    IF: choices.if_condition,
    SWITCH: choices.switch,
    "filter": loops.filter_,
    "setvariable": variables.set_variable,
    "appendvariable": variables.append_variable,
    "wait": simple.wait,
    "fail": simple.fail,
    "validation": external.validation,
    **dict.fromkeys(CALLS, calls.call),
}


def perform(simulation: Simulation, step: Step) -> Process:
    """Run a step to its end. A behaviour fails it by raising `StepFailed`, and may set an uncertain `status`."""
    activity = step.activity
    outcome = step.outcome = simulation.outcomes.next(step, SUCCEEDS)
    step.scripted = outcome is not SUCCEEDS
    if outcome.delay:
        yield outcome.delay
        step.start = simulation.clock.now
    step.attempts = 1
    step.number = simulation.executions[step.path] = simulation.executions.get(step.path, 0) + 1
    unsettled = step.status
    try:
        evaluate_inputs(simulation, step)
        if activity.kind in INTERNAL:
            usual = 0 if activity.kind == "wait" else INTERNAL_SECONDS
            yield usual if outcome.duration is None else outcome.duration
            if outcome.status != "Succeeded":
                raise StepFailed(external.scripted_failure(simulation, step, outcome))
        if process := _BEHAVIOURS.get(activity.kind, external.external)(simulation, step):
            yield from process
        if step.status == unsettled:
            step.status = SUCCEEDED
    except StepFailed as failed:
        step.status, step.failure = FAILED, failed.failure
        if step.output is None:
            step.output = unknown_output(step, failed_output_shape(activity))
