"""Evaluates an activity's expressions, and puts the values back into its settings."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import suppress
from functools import partial
from typing import cast

from adflint.graphs.references import dataset_uses
from adflint.languages.expressions.context import Context
from adflint.languages.expressions.errors import ErrorKind, ExpressionError, LimitError
from adflint.languages.expressions.evaluator import evaluate
from adflint.languages.expressions.values import UNPARSED, Value, undocumented
from adflint.model.documents import Json, Pointer
from adflint.model.factories import Factory
from adflint.model.json import Site, as_list, as_object, dig, is_wrapper
from adflint.model.memory import memoized
from adflint.model.pipelines import Activity
from adflint.model.resources import Resource
from adflint.service.activity_types import UNTIL
from adflint.service.products import ResourceKind
from adflint.simulator.arguments import bind_arguments
from adflint.simulator.environment import ResourceContext, StepContext, seen_from_a_dataset
from adflint.simulator.lazy_inputs import cannot_fail
from adflint.simulator.outputs import reads_narrowed
from adflint.simulator.runtime import Runtime
from adflint.simulator.trace import DatasetUse, Failure, FailureKind, InputPlan, Inputs, Step

_REPORTED_ERRORS = (ErrorKind.OMITTED_PARAMETER, ErrorKind.BROKEN_JSON)


class StepFailed(Exception):
    def __init__(self, failure: Failure) -> None:
        self.failure = failure


def evaluate_sites(
    sites: Iterable[Site], context: Context, values: dict[Pointer, Value], resource: Resource | None = None
) -> None:
    """Raises `StepFailed` for the first that the service would fail on."""
    for site in sites:
        pointer, expression = site.pointer, site.expression
        if expression.error and not isinstance(expression.error, LimitError):
            # Admission refuses these. Where it is waived, they must not hide what else goes wrong.
            values[pointer] = undocumented(UNPARSED)
            continue
        try:
            values[pointer] = evaluate(expression, context)
        except LimitError:
            raise
        except ExpressionError as error:
            message = f"The expression cannot be evaluated: {error.message}"
            reported = error.kind in _REPORTED_ERRORS
            raise StepFailed(Failure(FailureKind.EXPRESSION, message, None, error, site, resource, reported)) from None


def input_plan(activity: Activity, factory: Factory, postpone: bool) -> InputPlan:
    repeated = (activity.spec.repeated_setting,)
    plan = InputPlan(
        [(use.pointer, one) for use in dataset_uses(activity) if (one := factory.find(use.kind, use.name))]
    )
    postpone = postpone and not activity.spec.is_control
    if postpone and plan.datasets:
        plan.certain_datasets = all(_is_certain(resource) for _, resource in plan.datasets)
    for site in activity.sites:
        if site.pointer[1:2] != repeated:
            safe = postpone and cannot_fail(site.expression, activity) and not reads_narrowed(site, activity, factory)
            (plan.certain if safe else plan.risky).append(site)
    return plan


@memoized
def _is_certain(dataset: Resource) -> bool:
    return all(cannot_fail(site.expression, dataset) for site in dataset.sites)


def evaluate_inputs(simulation: Runtime, step: Step, plan: InputPlan) -> None:
    if plan.risky:
        step.inputs = Inputs()
        evaluate_sites(plan.risky, StepContext(simulation, step), step.inputs.values)
    if not plan.certain_datasets:
        _evaluate_rest(simulation, step, plan, StepContext(simulation, step))
    elif plan.certain or plan.datasets:
        step.postponed, step.variables_then = partial(_evaluate_postponed, simulation), step.run.variables


def _evaluate_postponed(simulation: Runtime, step: Step) -> None:
    context = StepContext(simulation, step)
    context.variables, context.time = step.variables_then, step.start
    # A value that is too large to work out is left as its expression; the run is over, and cannot be stopped.
    with suppress(LimitError):
        _evaluate_rest(simulation, step, step.plan.inputs, context)


def _evaluate_rest(simulation: Runtime, step: Step, plan: InputPlan, context: StepContext) -> None:
    evaluate_sites(plan.certain, context, step.values)
    for pointer, dataset in plan.datasets:
        arguments = as_object(resolved(step, *pointer, "parameters")) if dataset.parameters else {}
        use = step.datasets[pointer] = DatasetUse(dataset, bind_arguments(dataset, arguments, "dataset()"), {})
        members: dict[str, Value] = {"dataset": use.parameters, "pipeline": seen_from_a_dataset(step.run)}
        own = ResourceContext(simulation, ResourceKind.DATASET, members, context.time)
        evaluate_sites(dataset.sites, own, use.values, dataset)


def evaluate_deferred(step: Step, context: StepContext) -> Value:
    """An Until's or a Filter's condition."""
    key = step.activity.spec.repeated_setting
    # An Until's last answer is part of its inputs; a Filter has one for each item.
    values = step.values if step.activity.spec is UNTIL else {}
    evaluate_sites([site for site in step.activity.sites if site.pointer[1:2] == (key,)], context, values)
    return substitute(step.activity.settings.get(key), ("typeProperties", key), values)


def substitute(value: Json, pointer: Pointer, values: dict[Pointer, Value]) -> Value:
    """The JSON at `pointer`, with each expression and its wrapper replaced by its value."""
    if isinstance(value, str):
        return values.get(pointer, value)
    if isinstance(value, list):
        return [substitute(item, (*pointer, position), values) for position, item in enumerate(value)]
    if not isinstance(value, dict):
        return cast("Value", value)
    if is_wrapper(value):
        return substitute(value["value"], (*pointer, "value"), values)
    return {key: substitute(item, (*pointer, key), values) for key, item in value.items()}


def resolved(step: Step, *pointer: str | int) -> Value:
    """A part of the activity as the service would get it in this step."""
    written = dig(step.activity.raw, *pointer)
    fixed = not isinstance(written, (str, list, dict)) or (isinstance(written, str) and "@" not in written)
    return written if fixed else substitute(written, pointer, step.values)


def setting(step: Step, *pointer: str | int) -> Value:
    # Most of what a run asks for is one expression in Studio's wrapper, and has its value already.
    inputs, whole = step.inputs, ("typeProperties", *pointer, "value")
    if inputs and whole in inputs.values and is_wrapper(dig(step.activity.settings, *pointer)):
        return inputs.values[whole]
    return resolved(step, "typeProperties", *pointer)


def dataset_settings(use: DatasetUse) -> dict[str, Value]:
    """A dataset's own settings, with its parameters worked in."""
    return as_object(substitute(use.dataset.settings, ("typeProperties",), use.values))


def resolved_inputs(step: Step) -> dict[str, Value]:
    """All that the step was given: its settings, and under `dataset`, `inputs` and `outputs` those of its datasets."""
    activity = step.activity
    inputs = {key: setting(step, key) for key in as_object(activity.own.get("typeProperties"))}
    for pointer, name in ((other.pointer, other.name) for other in dataset_uses(activity)):
        entry: dict[str, Value] = {"referenceName": name, "parameters": resolved(step, *pointer, "parameters") or {}}
        if use := step.datasets.get(pointer):
            entry |= {"parameters": use.parameters, **dataset_settings(use)}
        if pointer[0] == "typeProperties":
            inputs["dataset"] = entry
        else:
            inputs[str(pointer[0])] = [*as_list(inputs.get(str(pointer[0]))), entry]
    return inputs
