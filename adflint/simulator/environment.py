"""What expressions see inside a run: variables and items, the records of `activity()`, and what `pipeline()` gives."""

from __future__ import annotations

import random
from functools import lru_cache

from adflint.languages.declarations import Declaration
from adflint.languages.expressions.context import Context, undeclared_variable
from adflint.languages.expressions.errors import ErrorKind, ExpressionError
from adflint.languages.expressions.values import Input, InputKind, Shape, Value, is_known, term_of, undocumented
from adflint.model.libraries import Binding, bindings
from adflint.model.pipelines import FAILED, SKIPPED, SUCCEEDED, Activity, status_name
from adflint.service.activity_types import FOR_EACH, IF, SET_VARIABLE, UNTIL, WAIT
from adflint.service.products import FABRIC, ResourceKind
from adflint.simulator.arguments import member_term
from adflint.simulator.outputs import failed_output_shape
from adflint.simulator.runtime import Runtime
from adflint.simulator.trace import Frame, Run, Step

_NO_ITEM = undocumented("no item")
_MESSAGE = Shape("string", filled=True)
_OUTPUT = InputKind.OUTPUT
_NAME = Shape("string", filled=True)


class StepContext(Context):
    """An activity's view. An Until's condition looks from `frame`, its last pass; a Filter's has its own `item`."""

    def __init__(self, simulation: Runtime, step: Step, frame: Frame | None = None, item: Value = _NO_ITEM) -> None:
        self.facts = simulation.facts
        self._simulation = simulation
        self._step = step
        self._frame = frame or step.frame
        self._item = item
        self.variables = step.run.variables
        self.time = simulation.clock.now

    def pipeline(self) -> Value:
        return self._step.run.system

    def variable(self, name: str) -> Value:
        key = name.lower()
        write = self.variables.get(key)
        if write is None:
            raise undeclared_variable(name)
        if self._step.inputs:
            self._step.inputs.reads[key] = write
        return write.value

    def activity(self, name: str) -> Value:
        return read_activity(self._frame, name)

    def item(self) -> Value:
        if self._item is not _NO_ITEM:
            return self._item
        frame = self._frame
        while frame.container:
            if frame.container.activity.spec is FOR_EACH:
                return frame.item
            frame = frame.container.frame
        return super().item()

    def trigger(self, function: str) -> Value:
        return undocumented(f"{function}() inside a pipeline")

    def now(self) -> Value:
        return self._simulation.timestamp(self.time - self._simulation.clock.now)

    def random(self) -> random.Random:
        return self._simulation.random()

    def spend(self, size: int) -> None:
        self._simulation.spend(size // 200)


class ResourceContext(Context):
    """The view from a dataset or a trigger: its own `function()` gives `members`, and the pipeline is out of sight."""

    def __init__(self, simulation: Runtime, kind: ResourceKind, members: dict[str, Value], time: float = 0) -> None:
        self.facts = simulation.facts
        self._simulation = simulation
        self._kind = kind
        self._members = members
        self.time = time

    def _out_of_sight(self, function: str) -> Value:
        # Working factories have datasets that read the run of the activity which uses them.
        if self._kind is ResourceKind.DATASET:
            return undocumented(f"{function}() in a dataset")
        raise ExpressionError(ErrorKind.OUT_OF_SCOPE, f"{function}() cannot be used in a {self._kind.value}", function)

    def item(self) -> Value:
        return self._out_of_sight("item")

    def pipeline(self) -> Value:
        return self._members.get("pipeline") or self._out_of_sight("pipeline")

    def variable(self, name: str) -> Value:
        return self._out_of_sight("variables")

    def activity(self, name: str) -> Value:
        return self._out_of_sight("activity")

    def own_parameters(self, function: str) -> Value:
        return self._members.get(function, undocumented(f"{function}() in a {self._kind.value}"))

    def trigger(self, function: str) -> Value:
        return self._members.get(function, undocumented(f"{function}() in a {self._kind.value}"))

    def now(self) -> Value:
        return self._simulation.timestamp(self.time - self._simulation.clock.now)

    def random(self) -> random.Random:
        return self._simulation.random()


def record_term(step: Step) -> str:
    """`activity('Copy')`, and `activity('Copy')#2` for its second execution."""
    return _term(step.path, step.number)


@lru_cache(maxsize=4096)
def _term(path: str, number: int, member: str = "") -> str:
    return f"activity({term_of(path)})" + (f"#{number}" if number > 1 else "") + member


def unknown_output(step: Step, shape: Shape) -> Input:
    return Input(_term(step.path, step.number, ".output"), shape, _OUTPUT, step)


def unknown_message(step: Step) -> Input:
    return Input(f"{record_term(step)}.error.message", _MESSAGE, InputKind.ERROR, step)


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
    container = _find(frame, owner) if owner and owner.spec in (UNTIL, IF) else None
    if container and container.frames and container.frames[-1].scope is target.scope:
        return container.frames[-1].steps[target.index]
    return None


def _record(step: Step) -> Value:
    term, name = record_term(step), step.activity.name
    if step.activity.inactive:
        return Input(term, Shape("object", absent=frozenset({"output", "error"})), InputKind.INACTIVE, step)
    if step.status == SKIPPED:
        # That it has no error, not even a null one, is reported by users; the rest is undocumented.
        skipped = undocumented(f"{name} was skipped")
        shape = Shape("object", {"status": skipped, "output": skipped}, frozenset({"error"}))
    elif step.status in (SUCCEEDED, FAILED):
        status = undocumented(f"{name} timed out") if step.timed_out else status_name(step.status)
        if step.output is None:
            step.output = _usual_output(step)
        shape = Shape("object", {"status": status, "output": step.output, "error": _error(step, term)})
    else:
        return undocumented(f"the status of {name} is unknown")
    return Input(term, shape, _OUTPUT, step)


def _usual_output(step: Step) -> Value:
    """That of a step which neither the scenario nor its own behaviour has given one."""
    activity = step.activity
    if step.status == FAILED:
        return unknown_output(step, failed_output_shape(activity))
    if not activity.spec.is_control:
        return unknown_output(step, step.plan.output)
    if activity.spec is SET_VARIABLE and not activity.sets_return_value:
        return unknown_output(step, Shape("object", {"name": activity.variable, "value": step.written}))
    return {} if activity.spec in (FOR_EACH, IF, WAIT) else unknown_output(step, Shape())


def _error(step: Step, term: str) -> Value:
    if step.failure is None:
        return None
    code = _MESSAGE if step.failure.code is None else step.failure.code
    shape = Shape("object", {"message": step.failure.message, "errorcode": code}, filled=True)
    return Input(f"{term}.error", shape, InputKind.ERROR, step)


def run_term(run: Run) -> str:
    """`pipeline()`, and for a child `pipeline('Call')`, numbered like the call's executions."""
    if run.caller is None:
        return "pipeline()"
    return f"pipeline({term_of(run.caller.path)})" + (f"#{run.caller.number}" if run.caller.number > 1 else "")


def run_id(run: Run) -> Input:
    return Input(f"{run_term(run)}.RunId", _NAME, InputKind.SYSTEM, run)


def seen_from_a_dataset(run: Run) -> Input:
    """A dataset may read the system variables of a run, but not its parameters."""
    assert isinstance(run.system, Input)
    hidden = frozenset({"parameters", "globalparameters"})
    fields = {key: field for key, field in run.system.shape.fields.items() if key not in hidden}
    return Input(run.system.term, Shape("object", fields, hidden), InputKind.SYSTEM)


def system_variables(simulation: Runtime, run: Run) -> Input:
    pipeline, caller, factory = run.pipeline, run.caller, simulation.factory
    fields: dict[str, Value | Shape] = {
        "parameters": run.parameters,
        "runid": run_id(run),
        "datafactory": Input("pipeline().DataFactory", _NAME, InputKind.SYSTEM),
        "triggertime": simulation.timestamp(),
        "triggeredbypipelinename": caller.run.pipeline.name if caller else None,
        "triggeredbypipelinerunid": run_id(caller.run) if caller else None,
        **dict.fromkeys(("groupid", "triggerid", "triggername", "triggertype"), _NAME),
    }
    if factory.service == FABRIC:
        library = {binding.alias: _library_variable(simulation, binding) for binding in bindings(pipeline)}
        fields |= {"pipeline": _NAME, "pipelinename": pipeline.name, "libraryvariables": library}
    else:
        fields |= {"pipeline": pipeline.name, "globalparameters": _global_parameters(simulation)}
    # A Fabric schedule has only the name that adflint gives it.
    if simulation.trigger and not caller and factory.service != FABRIC:
        fields |= {"triggername": simulation.trigger.name, "triggertype": simulation.trigger.type}
    return Input(run_term(run), Shape("object", fields), InputKind.SYSTEM)


def _global_parameters(simulation: Runtime) -> Value:
    owner = "pipeline().globalParameters"
    given = {name.lower(): value for name, value in simulation.scenario.global_parameters.items()}
    declared = simulation.factory.global_parameters
    # Exports often leave all global parameters out, so only a list that is there can lack one.
    if not declared:
        return Input(owner, Shape("object", given), InputKind.SYSTEM)
    values = {}
    for name, value in declared.items():
        if name.lower() in given:
            value = given[name.lower()]
        elif simulation.mode.open_defaults or value is None or not is_known(value):
            value = Input(
                member_term(owner, name),
                kind=InputKind.GLOBAL,
                source=Declaration(name, "", value is not None, value, ""),
            )
        values[name] = value
    return values


def _library_variable(simulation: Runtime, binding: Binding) -> Value:
    """What a scenario says of it overrules the library."""
    unknown = Input(member_term("pipeline().libraryVariables", binding.alias), kind=InputKind.SYSTEM)
    assumed, stored = simulation.facts.value_of(unknown), binding.value_in(simulation.factory)
    return stored if assumed is unknown and stored is not None else assumed
