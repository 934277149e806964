"""Set Variable and Append Variable. The value is worked out when the step starts, and stored when it ends."""

from __future__ import annotations

from adflint.languages.declarations import Declaration
from adflint.languages.expressions.context import undeclared_variable
from adflint.languages.expressions.values import Value, type_of, undocumented
from adflint.model.json import as_list, as_object, as_text
from adflint.simulator.arguments import has_type
from adflint.simulator.inputs import StepFailed, setting
from adflint.simulator.runtime import Runtime
from adflint.simulator.trace import Failure, FailureKind, Step, Write


def set_variable(simulation: Runtime, step: Step) -> None:
    value = setting(step, "value")
    if step.activity.sets_return_value:
        step.written = simulation.bounded(_return_value(value))
        # Which of several return values the caller gets is undocumented.
        first = step.run.return_value is None
        step.run.return_value = step.written if first else undocumented("one of several return values", step.written)
    elif variable := _target(step):
        found = type_of(value)
        if variable.type == "array" and found in ("object", "string"):
            message = f"The Array variable '{variable.name}' cannot take a value of type {found}"
            raise StepFailed(Failure(FailureKind.TYPE, message, reported=found == "string"))
        if variable.type in ("string", "boolean", "integer") and found in ("object", "array"):
            message = f"The {variable.declared} variable '{variable.name}' cannot take a value of type {found}"
            raise StepFailed(Failure(FailureKind.TYPE, message, reported=True))
        if not has_type(value, variable):
            value = undocumented(f"conversion to {variable.declared}", value)
        _store(step, variable, simulation.bounded(value, is_variable=True))


def append_variable(simulation: Runtime, step: Step) -> None:
    if variable := _target(step):
        if variable.type not in ("array", ""):
            message = f"'{variable.name}' is a {variable.declared} variable; only an Array can be appended to"
            raise StepFailed(Failure(FailureKind.TYPE, message))
        held, value = step.run.variables[variable.name.lower()].value, simulation.bounded(setting(step, "value"))
        if isinstance(held, list):
            simulation.spend(len(held) // 1000)
            _store(step, variable, [*held, value])
        else:
            longer = undocumented("a list with an item appended", held, value, type="array")
            _store(step, variable, simulation.bounded(longer, is_variable=True))


def _target(step: Step) -> Declaration | None:
    name = step.activity.variable
    if not name or name.startswith("@"):
        return None
    if name.lower() not in step.run.pipeline.variables:
        error = undeclared_variable(name)
        raise StepFailed(Failure(FailureKind.EXPRESSION, error.message, error=error))
    return step.run.pipeline.variables[name.lower()]


def _store(step: Step, variable: Declaration, value: Value) -> None:
    step.written = value
    step.run.variables = step.run.variables | {variable.name.lower(): Write(value, step)}


def _return_value(entries: Value) -> Value:
    if not isinstance(entries, list):
        return undocumented("the return value", entries)
    return {as_text(entry.get("key")): _content(entry.get("value")) for entry in map(as_object, entries)}


def _content(entry: Value) -> Value:
    """The value in `{"type": ..., "content": ...}`. Arrays and objects hold entries of the same form."""
    if not isinstance(entry, dict) or not entry.keys() & {"type", "content"}:
        return entry
    content, kind = entry.get("content"), as_text(entry.get("type")).lower()
    if kind == "array" and isinstance(content, list):
        return [_content(item) for item in content]
    return _return_value(as_list(content)) if kind == "object" and isinstance(content, list) else content
