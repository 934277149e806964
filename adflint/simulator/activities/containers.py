"""What all containers share: they take their status from the lists that they ran."""

from adflint.expressions.values import Derived, Unknown, Value, type_of, undocumented
from adflint.model.statuses import FAILED
from adflint.simulator.dependencies import all_succeed, deciders
from adflint.simulator.inputs import StepFailed
from adflint.simulator.trace import Failure, Frame, Step


def culprit(frame: Frame) -> Step | None:
    """The first failed step that the frame's status comes from."""
    steps = (frame.steps[activity.index] for activity in deciders(frame.scope, frame.statuses))
    return next((step for step in steps if step and step.failed), None)


def passed_on(prefix: str, step: Step | None) -> Value:
    """An error message that quotes the message of `step`."""
    message = step.failure.message if step and step.failure else ""
    if isinstance(message, Derived) and message.size > 20:
        message = undocumented("a nested error", message.args[-1])
    return prefix + message if isinstance(message, str) else Derived("concat", (prefix, message), "string")


def conclude(step: Step, frames: list[Frame]) -> None:
    status = all_succeed([frame.status for frame in frames])
    if status == FAILED:
        inner = culprit(next(frame for frame in frames if frame.status == FAILED))
        name = inner.activity.name if inner else ""
        prefix = f"Activity failed because an inner activity failed; Inner activity name: {name}, Error: "
        raise StepFailed(Failure("inner", passed_on(prefix, inner)))
    step.status = status


def as_condition(value: Value) -> bool | Unknown:
    """Whether the service converts other types for a condition is undocumented."""
    if type_of(value) in (None, "boolean") and isinstance(value, (bool, Unknown)):
        return value
    return undocumented("conversion to Boolean", value)
