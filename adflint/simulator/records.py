"""What `activity('name')` gives."""

from functools import lru_cache

from adflint.expressions.values import Input, Shape, Value, term_of, undocumented
from adflint.model.activities import IF, UNTIL, Activity
from adflint.model.statuses import FAILED, SKIPPED, SUCCEEDED, status_name
from adflint.simulator.trace import Frame, Step

_MESSAGE = Shape("string", filled=True)


def record_term(step: Step) -> str:
    """`activity('Copy')`, and `activity('Copy')#2` for its second execution."""
    return _term(step.path, step.number)


@lru_cache(maxsize=4096)
def _term(path: str, number: int) -> str:
    return f"activity({term_of(path)})" + (f"#{number}" if number > 1 else "")


def unknown_output(step: Step, shape: Shape) -> Input:
    return Input(f"{record_term(step)}.output", shape, "output", step)


def unknown_message(step: Step) -> Input:
    return Input(f"{record_term(step)}.error.message", _MESSAGE, "error", step)


def read_activity(frame: Frame, name: str) -> Value:
    """The record of an activity as seen from a frame."""
    target = frame.run.pipeline.find(name)
    step = _find(frame, target) if target else None
    if step is None:
        return undocumented(f"{name} has not run")
    if step.record is None:
        step.record = _record(step)
    return step.record


def _find(frame: Frame, target: Activity) -> Step | None:
    near: Frame | None = frame
    while near and near.scope is not target.scope:
        near = near.outer
    if near:
        step = near.steps[target.index]
        return step if step and near.statuses[target.index] == step.status else None
    # What the insides of a ForEach or a Switch give to a reader outside is undocumented.
    owner = target.scope.owner
    container = _find(frame, owner) if owner and owner.kind in (UNTIL, IF) else None
    if container and container.frames and container.frames[-1].scope is target.scope:
        return container.frames[-1].steps[target.index]
    return None


def _record(step: Step) -> Value:
    term, name = record_term(step), step.activity.name
    if step.activity.inactive:
        return Input(term, Shape("object", absent=frozenset({"output", "error"})), "inactive", step)
    fields: dict[str, Value]
    if step.status == SKIPPED:
        # That the error is null is reported by users; the rest is undocumented.
        skipped = undocumented(f"{name} was skipped")
        fields = {"status": skipped, "output": skipped, "error": None}
    elif step.status in (SUCCEEDED, FAILED):
        status = undocumented(f"{name} timed out") if step.timed_out else status_name(step.status)
        output = unknown_output(step, Shape()) if step.output is None else step.output
        fields = {"status": status, "output": output, "error": _error(step, term)}
    else:
        return undocumented(f"the status of {name} is unknown")
    return Input(term, Shape("object", fields), "output", step)


def _error(step: Step, term: str) -> Value:
    if step.failure is None:
        return None
    code = _MESSAGE if step.failure.code is None else step.failure.code
    shape = Shape("object", {"message": step.failure.message, "errorcode": code}, filled=True)
    return Input(f"{term}.error", shape, "error", step)
