"""Steps that reach outside the service. They take their outcome from the scenario and succeed by default."""

from __future__ import annotations

from typing import TYPE_CHECKING

from adflint.expressions.values import Shape, Value
from adflint.model.properties import as_integer, as_object, as_seconds, dig
from adflint.model.statuses import COMPLETED
from adflint.model.wording import duration
from adflint.simulator.activities.cancelling import cancel_if_asked
from adflint.simulator.activities.lookups import lookup_output
from adflint.simulator.activities.payloads import check_payloads
from adflint.simulator.inputs import StepFailed, resolved, setting
from adflint.simulator.outputs import output_shape
from adflint.simulator.records import unknown_message, unknown_output
from adflint.simulator.scenario import SUCCEEDS, Outcome
from adflint.simulator.scheduler import Process
from adflint.simulator.trace import Failure, Step

if TYPE_CHECKING:
    from adflint.simulator.simulation import Simulation

EXTERNAL_SECONDS = 10
RETRY_SECONDS = 30
POLL_SECONDS = 10
WEBHOOK_TIMEOUT = 600
# With no timeout written, one source says 12 hours and another 7 days.
SHORT_DEFAULT_TIMEOUT = 12 * 3600
LONG_DEFAULT_TIMEOUT = 7 * 86400


def external(simulation: Simulation, step: Step, shape: Shape | None = None) -> Process:
    plan = simulation.plan_for(step.activity)
    check_payloads(step, plan.payloads)
    outcome = step.outcome
    if not step.scripted:
        yield EXTERNAL_SECONDS
    while step.scripted:
        try:
            yield from _attempt(simulation, step, outcome)
            break
        except StepFailed:
            if step.attempts > (as_integer(resolved(step, "policy", "retry")) or 0):
                raise
        simulation.spend(1)
        yield max(as_integer(resolved(step, "policy", "retryIntervalInSeconds")) or RETRY_SECONDS, 0)
        step.attempts += 1
        outcome = simulation.outcomes.next(step, SUCCEEDS)
    if step.output is None:
        step.output = unknown_output(step, shape or plan.output)
    if step.activity.kind == "webactivity":
        cancel_if_asked(simulation, step)


def _attempt(simulation: Simulation, step: Step, outcome: Outcome) -> Process:
    step.output, step.timed_out = outcome.output, False
    seconds = EXTERNAL_SECONDS if outcome.duration is None else outcome.duration
    if outcome.duration is not None or outcome.status == "TimedOut":
        limit = _timeout(step)
        if outcome.status == "TimedOut" or seconds > (limit or LONG_DEFAULT_TIMEOUT):
            yield from _time_out(step, limit, 0)
        if limit is None and seconds > SHORT_DEFAULT_TIMEOUT:
            step.status, step.note = COMPLETED, "it has no timeout, and the default is either 12 hours or 7 days"
    yield seconds
    if outcome.status == "Failed":
        raise StepFailed(scripted_failure(simulation, step, outcome))
    if dig(outcome.output, "exists") is False and "exists" in output_shape(step.activity).absent:
        step.output = None
        raise StepFailed(Failure("not-found", "The path or table does not exist, and Exists is not in the field list"))
    if step.activity.kind == "lookup":
        step.output = lookup_output(step, outcome)


def _timeout(step: Step) -> int | None:
    if step.activity.kind == "webhook":
        return as_seconds(setting(step, "timeout")) or WEBHOOK_TIMEOUT
    return as_seconds(resolved(step, "policy", "timeout"))


def _time_out(step: Step, limit: int | None, waited: float) -> Process:
    seconds = limit or SHORT_DEFAULT_TIMEOUT
    yield max(seconds - waited, 0)
    step.timed_out = True
    raise StepFailed(Failure("timeout", f"Timed out after {'' if limit else 'at least '}{duration(seconds)}"))


def validation(simulation: Simulation, step: Step) -> Process:
    """Each scripted outcome is one look. It never gives up by itself: it finds the dataset, or times out."""
    limit = as_seconds(setting(step, "timeout"))
    pause = max(as_integer(setting(step, "sleep")) or POLL_SECONDS, 1)
    waited, outcome, repeating = 0.0, step.outcome, False
    while True:
        found = outcome.status == "Succeeded" and dig(outcome.output, "exists") is not False
        seconds = outcome.duration or (1 if found else pause)
        hopeless = outcome.status != "Succeeded" or (not found and repeating)
        step.output = outcome.output
        if hopeless or waited + seconds > (limit or SHORT_DEFAULT_TIMEOUT):
            step.output = None if found else outcome.output
            yield from _time_out(step, limit, waited)
        yield seconds
        waited += seconds
        if found:
            step.output = unknown_output(step, output_shape(step.activity)) if step.output is None else step.output
            return
        before = simulation.outcomes.progress
        outcome = simulation.outcomes.next(step, SUCCEEDS)
        repeating = simulation.outcomes.progress == before


def scripted_failure(simulation: Simulation, step: Step, outcome: Outcome) -> Failure:
    error: dict[str, Value] = {"message": outcome.error} if isinstance(outcome.error, str) else as_object(outcome.error)
    message = error["message"] if "message" in error else simulation.facts.value_of(unknown_message(step))
    return Failure("scripted", message, error.get("errorCode"))
