"""Wait and Fail."""

from __future__ import annotations

from typing import TYPE_CHECKING

from adflint.expressions.values import Unknown, Value
from adflint.model.properties import as_integer
from adflint.simulator.inputs import StepFailed, setting
from adflint.simulator.scheduler import Process
from adflint.simulator.trace import Failure, Step

if TYPE_CHECKING:
    from adflint.simulator.simulation import Simulation

UNKNOWN_WAIT_SECONDS = 60


def wait(simulation: Simulation, step: Step) -> Process:
    seconds = as_integer(setting(step, "waitTimeInSeconds"))
    if seconds is None:
        step.note = f"its length is unknown, and taken as {UNKNOWN_WAIT_SECONDS} seconds"
    yield UNKNOWN_WAIT_SECONDS if seconds is None else max(seconds, 0)


def fail(simulation: Simulation, step: Step) -> None:
    message = _text_or(setting(step, "message"), "The Fail activity's message is not usable text")
    raise StepFailed(Failure("fail", message, _text_or(setting(step, "errorCode"), "ErrorCodeNotString")))


def _text_or(value: Value, otherwise: str) -> Value:
    return value if isinstance(value, Unknown) or (isinstance(value, str) and value.strip()) else otherwise
