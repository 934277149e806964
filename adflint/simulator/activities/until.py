"""Until: run the body, test the condition, and go round again until it holds or the timeout passes."""

from __future__ import annotations

from typing import TYPE_CHECKING

from adflint.expressions.values import Unknown
from adflint.model.properties import as_seconds
from adflint.model.statuses import COMPLETED, SUCCEEDED
from adflint.model.wording import duration
from adflint.simulator.activities.containers import as_condition, conclude
from adflint.simulator.activities.repetition import Repetition
from adflint.simulator.contexts import StepContext
from adflint.simulator.inputs import StepFailed, evaluate_deferred, setting
from adflint.simulator.scheduler import Process
from adflint.simulator.trace import Frame, Step

if TYPE_CHECKING:
    from adflint.simulator.simulation import Simulation

DEFAULT_TIMEOUT = 7 * 86400


def until(simulation: Simulation, step: Step) -> Process:
    clock = simulation.clock
    timeout = as_seconds(setting(step, "timeout")) or DEFAULT_TIMEOUT
    deadline = step.start + timeout
    repetition = Repetition(simulation, step)
    passes = 0
    while clock.now < deadline or not passes:
        passes += 1
        began = clock.now
        frame = Frame(step.activity.branches[0], step.run, step, passes)
        step.frames.append(frame)
        yield simulation.running(frame)
        try:
            test = as_condition(evaluate_deferred(step, StepContext(simulation, step, frame)))
        except StepFailed as failed:
            step.status, step.failure = COMPLETED, failed.failure
            step.note = "its condition cannot be evaluated, and what the loop does then is undocumented"
            return
        if simulation.decider.test(step, test) if isinstance(test, Unknown) else test:
            _end(step)
            return
        if clock.now < began + 1:
            yield 1
        length = clock.now - began
        if skipped := repetition.passes_to_skip(length, deadline):
            passes += skipped
            yield skipped * length
    step.status, step.timed_out = COMPLETED, True
    step.note = f"it timed out after {duration(timeout)} and {passes:,} passes; its status then is undocumented"


def _end(step: Step) -> None:
    conclude(step, step.frames[-1:])
    if step.status == SUCCEEDED and any(frame.status != SUCCEEDED for frame in step.frames):
        step.status, step.note = COMPLETED, "an early pass failed and the last succeeded, which is undocumented"
