"""A value of the wrong type for a variable, a loop, a condition, or a parameter of a child or a data flow."""

from collections.abc import Iterator
from itertools import product

from adflint.analysis.expression_index import plain_type
from adflint.analysis.roles import fails_on_purpose
from adflint.analysis.types import TYPE_NAMES, expected_type, infer_setting, wrong_type
from adflint.edits.draft import Draft
from adflint.graphs.onward import parameter_reads
from adflint.graphs.valueflow import paths
from adflint.languages.declarations import Declaration
from adflint.languages.expressions.errors import ErrorKind
from adflint.languages.expressions.references import ReadKind
from adflint.languages.expressions.syntax import Call
from adflint.languages.expressions.values import type_of
from adflint.model.documents import Json, Place
from adflint.model.json import as_object, unwrap
from adflint.model.libraries import VARIABLE_TYPES, bindings
from adflint.model.memory import memoized
from adflint.proofs.goals import failing_step
from adflint.rules._data_flow_arguments import quote_argument, unparsed_arguments
from adflint.rules._sql import composites_as_sql, mistyped_procedure_arguments
from adflint.rules._stray_expressions import strays
from adflint.rules.api import (
    ERROR,
    STATIC,
    Activity,
    Factory,
    FailureKind,
    Goal,
    Group,
    Label,
    Pipeline,
    Repair,
    RuleContext,
    Trace,
    Violation,
    as_text,
    dig,
    rule,
)
from adflint.service.activity_types import DATA_FLOW, IF, LOOKUP, SET_VARIABLE
from adflint.simulator.scenario import Outcome
from adflint.simulator.trace import Failure

_ARRAY = frozenset({"array"})
# Whether the service converts a number for a condition is undocumented.
_TESTS = frozenset({"boolean", "integer", "float"})
# What the service makes of text, a number or a Boolean for a variable of another of these types is undocumented.
_PLAIN = frozenset(TYPE_NAMES) - {"array", "object"}
_TO_ARRAY = {
    "string": "Give it an array, such as @createArray('a', 'b') or @json(text). @{...} always gives text.",
    "object": "Select the array from it, such as a Lookup's .output.value or Get Metadata's .output.childItems.",
}


@rule(Group.EXPRESSIONS, ERROR, "A variable, loop, condition, child or data flow is given a value of the wrong type")
def check(pipeline: Pipeline, context: RuleContext) -> Iterator[Violation]:
    yield from mistyped_procedure_arguments(pipeline, context)
    yield from composites_as_sql(pipeline, context)
    yield from _mistyped_bindings(pipeline, context.factory)
    for activity in pipeline.active:
        variable = pipeline.variables.get(activity.variable.lower()) if activity.spec.writes_variable else None
        if activity.spec.has_items:
            yield from _setting(activity, "items", _ARRAY, "its Items must be an array", context)
        elif activity.spec is IF and not _is_a_test(activity):
            yield from _setting(activity, "expression", _TESTS, "its condition must be true or false", context)
        elif activity.spec.is_call:
            yield from _arguments(activity, context)
        elif activity.spec is DATA_FLOW:
            yield from unparsed_arguments(activity, context)
        elif variable and activity.spec is SET_VARIABLE:
            accepted = _ARRAY if variable.type == "array" else _PLAIN
            if (accepted is _ARRAY or _may_be_composite(activity)) and not fails_on_purpose(activity):
                kind = f"{'an' if variable.type in ('array', 'integer') else 'a'} {variable.type.title()}"
                yield from _setting(activity, "value", accepted, f'the variable "{variable.name}" is {kind}', context)
        elif variable and variable.type != "array" and (evidence := context.prove(_fails(activity))):
            message = f'"{activity.name}" fails: only an Array can be appended to, and "{variable.name}" is not one'
            remedy = f'Change the type of "{variable.name}" to Array on the Variables tab, or use Set Variable.'
            place = activity.place("typeProperties", "variableName")
            yield Violation(
                level=ERROR,
                message=message,
                remedy=remedy,
                evidence=evidence,
                activity=activity,
                place=place,
                label=f"a {variable.declared} variable",
            )


def _is_a_test(choice: Activity) -> bool:
    return any(site.expression.root and plain_type(site.expression.root) == "boolean" for site in choice.sites)


def _may_be_composite(setter: Activity) -> bool:
    roots = (site.expression.root for site in setter.sites)
    return any(isinstance(root, Call) and plain_type(root) not in _PLAIN for root in roots)


def _is_type_error(failure: Failure) -> bool:
    return failure.kind is FailureKind.TYPE or (
        failure.error is not None and failure.error.kind is ErrorKind.ARGUMENT_TYPE
    )


def _fails(activity: Activity) -> Goal:
    return Goal(
        activity.pipeline, failing_step(activity, lambda failure: failure.kind is FailureKind.TYPE), reach=[activity]
    )


def _lacks_its_at(value: Json) -> bool:
    """That is the fault of unevaluated-expression."""
    return isinstance(unwrap(value), str) and bool(strays(unwrap(value)))


def _place(activity: Activity, *pointer: str) -> Place:
    return activity.place(*activity.setting_pointer(*pointer))


def _setting(
    activity: Activity, key: str, accepted: frozenset[str], need: str, context: RuleContext
) -> Iterator[Violation]:
    pipeline, value = activity.pipeline, activity.settings.get(key)
    # A setting that is no text has the wrong form altogether, which invalid-definition reports.
    if isinstance(unwrap(value), dict) and key != "value":
        return
    given = infer_setting(value, pipeline)
    typed = wrong_type(given, accepted, pipeline, context.factory)
    # Text that is not known may be "true", which a condition takes.
    if (
        not typed
        or _lacks_its_at(value)
        or (accepted is _TESTS and typed.type == "string" and not isinstance(given, str))
    ):
        return
    if evidence := context.prove(_fails(activity)._replace(base=typed.base)):
        found = TYPE_NAMES[typed.type]
        if accepted is _ARRAY:
            remedy = _TO_ARRAY.get(typed.type, "Give it an array, such as @range(1, count) or @createArray(value).")
        elif accepted is _PLAIN:
            remedy = (
                "Select the one value that is meant, or for a String variable turn all of it into text with string()."
            )
        else:
            remedy = "Test the value with a function such as equals() or empty()."
        message = f'"{activity.name}" fails: {need}, and it is given {found}'
        yield Violation(
            level=ERROR,
            message=message,
            remedy=remedy,
            evidence=evidence,
            activity=activity,
            place=_place(activity, key),
            label=f"this is {found}",
        )


@memoized
def _array_parameters(pipeline: Pipeline) -> dict[str, Declaration]:
    return {key: declaration for key, declaration in pipeline.parameters.items() if declaration.type == "array"}


def _arguments(call: Activity, context: RuleContext) -> Iterator[Violation]:
    """Text or an object for an Array parameter arrives as it is. That does harm where the child needs the array."""
    child = context.factory.child(call)
    if child is None or not (arrays := _array_parameters(child)):
        return
    for name, value in as_object(call.settings.get("parameters")).items():
        parameter = arrays.get(name.lower())
        if not parameter or _lacks_its_at(value):
            continue
        readers = {(read.calls, read.at.reader): None for read in parameter_reads(child, name, context.factory)}
        for (type_, start), (calls, reader) in product(_not_arrays(call, name, value, context), readers):
            harm = failing_step(reader, _is_type_error)
            goal = start._replace(harm=harm, reach=[reader], follow=[*start.follow, call, *calls])
            # The reader may have a fault of its own, so the run must also show what the child was given.
            if (evidence := context.prove(goal)) and type_ in _types_given(evidence.trace, call, parameter.name):
                found = TYPE_NAMES[type_]
                yield Violation(
                    level=ERROR,
                    message=f'"{call.name}" passes {found} for the Array parameter "{name}", so "{reader.name}" fails',
                    remedy=_TO_ARRAY[type_],
                    evidence=evidence,
                    activity=call,
                    place=_place(call, "parameters", name),
                    label=f"this arrives as {found}",
                    labels=(Label(reader.place(), "this needs an array"),),
                    key=name.lower(),
                )
                break


def _types_given(trace: Trace, call: Activity, parameter: str) -> list[str | None]:
    return [type_of(step.child.parameters[parameter]) for step in trace.runs_of(call) if step.child]


def _not_arrays(call: Activity, name: str, value: Json, context: RuleContext) -> Iterator[tuple[str, Goal]]:
    """The types other than an array that the argument may have, each with the start of a run in which it does."""
    given = infer_setting(value, call.pipeline)
    if typed := wrong_type(given, _ARRAY, call.pipeline, context.factory):
        if typed.type in _TO_ARRAY:
            yield typed.type, Goal(call.pipeline, lambda trace: None, base=typed.base)
    elif expected_type(given) != "array":
        # Only a run with rows shows what becomes of a Lookup's output in variables, json() and the callers' arguments.
        for site in (other for other in call.sites if other.pointer[1:3] == ("parameters", name)):
            for path in paths(call, site, context.factory, True):
                whole = path.read.kind is ReadKind.ACTIVITY and path.read.keys == ("output",)
                source = path.reader.pipeline.find(path.read.name) if whole else None
                if source and source.spec is LOOKUP:
                    rows = {source: (Outcome(rows=[{}]),)}
                    yield "object", Goal(path.entry, lambda trace: None, outcomes=rows, follow=path.follow)


@check.fix
def write_as_code(draft: Draft, violation: Violation, context: RuleContext) -> Repair:
    """Give a data flow's argument the quotes, or the conversion, that its parameter needs."""
    return quote_argument(draft, violation)


def _mistyped_bindings(pipeline: Pipeline, factory: Factory) -> Iterator[Violation]:
    for binding in bindings(pipeline):
        library = binding.library_in(factory)
        own = as_text(dig(library.variables, binding.variable.lower(), "type")) if library else ""
        wanted, _ = VARIABLE_TYPES.get(own.lower(), ("", None))
        if own.lower() == "number":
            problem, remedy = "pipelines cannot use a Number", "Make it an Integer or a String in the library."
        # Another spelling of a type is no proof that the type is another.
        elif wanted and binding.type.capitalize() in {name for name, _ in VARIABLE_TYPES.values()} - {wanted}:
            problem = f"it is bound as {binding.type}, and its type in the library is {own}"
            remedy = "Remove it on the pipeline's Library variables tab, and add it again."
        else:
            continue
        yield Violation(
            level=ERROR,
            message=f'"{pipeline.name}" cannot read the library variable "{binding.variable}": {problem}',
            remedy=remedy,
            evidence=STATIC,
            place=pipeline.place("libraryVariables", binding.alias, "type"),
            label=f"{own} in the library",
            key=f"library variable {binding.alias.lower()}",
        )
