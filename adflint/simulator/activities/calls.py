"""Execute Pipeline and Invoke Pipeline."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

from adflint.expressions.values import Shape, undocumented
from adflint.model.properties import as_integer, as_object
from adflint.model.statuses import COMPLETED
from adflint.simulator.activities.containers import culprit, passed_on
from adflint.simulator.activities.external import RETRY_SECONDS, external
from adflint.simulator.arguments import bind_arguments
from adflint.simulator.inputs import StepFailed, resolved, setting
from adflint.simulator.records import unknown_output
from adflint.simulator.scheduler import Process
from adflint.simulator.system import run_term
from adflint.simulator.trace import Failure, Run, Step

if TYPE_CHECKING:
    from adflint.model.pipelines import Pipeline
    from adflint.simulator.simulation import Simulation

_NO_RETURN_VALUE = Shape("object", absent=frozenset({"pipelinereturnvalue"}))


def call(simulation: Simulation, step: Step) -> Process:
    factory, follow = simulation.factory, simulation.scenario.follow
    child = factory.child(step.activity)
    awaited = factory.awaits(step.activity)
    followed = follow is None or any(name.lower() in (step.activity.key, step.path.lower()) for name in follow)
    if child is None or not followed or step.scripted:
        if child is None:
            step.note = "the child is not among the definitions read"
        yield from external(simulation, step, _NO_RETURN_VALUE if awaited is False else Shape("object"))
        return
    yield 1
    if awaited is False:
        simulation.start_run(_child_run(simulation, step, child), lambda: None)
        step.output = unknown_output(step, _NO_RETURN_VALUE)
        return
    while True:
        run = _child_run(simulation, step, child)
        yield partial(simulation.start_run, run)
        # Only Fabric's Invoke Pipeline has retries.
        retries = as_integer(resolved(step, "policy", "retry")) if step.activity.kind == "invokepipeline" else 0
        if run.status != "Failed" or step.attempts > (retries or 0):
            break
        yield max(as_integer(resolved(step, "policy", "retryIntervalInSeconds")) or RETRY_SECONDS, 0)
        step.attempts += 1
    _take_result(step, run, awaited)


def _child_run(simulation: Simulation, step: Step, child: Pipeline) -> Run:
    run = step.child = Run(child, step, simulation.clock.now)
    run.parameters = bind_arguments(child, as_object(setting(step, "parameters")), f"{run_term(run)}.parameters")
    return run


def _take_result(step: Step, run: Run, awaited: bool | None) -> None:
    if awaited is None or step.activity.kind == "invokepipeline":
        shape = Shape("object", {"pipelinereturnvalue": undocumented("the return value", run.return_value)})
    elif run.return_value is None:
        shape = _NO_RETURN_VALUE
    else:
        shape = Shape("object", {"pipelinereturnvalue": run.return_value})
    if run.status == "Succeeded":
        step.output = unknown_output(step, shape)
    elif run.status == "Rejected":
        raise StepFailed(Failure("child", f"The service refuses the child pipeline: {run.refusals[0].message}"))
    elif awaited is None:
        step.status, step.note = COMPLETED, "Wait on completion is not written, and its default is disputed"
    elif run.status == "Failed" and run.frame:
        inner = culprit(run.frame)
        prefix = f"Operation on target {inner.activity.name if inner else run.pipeline.name} failed: "
        raise StepFailed(Failure("child", passed_on(prefix, inner)))
    else:
        step.status, step.note = COMPLETED, f"its child ended {run.status}"
