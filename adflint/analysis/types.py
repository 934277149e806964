"""The type that a value is declared or documented to have, and the scenario lines that give it such a value."""

from functools import lru_cache
from typing import NamedTuple

from adflint.analysis.roles import has_word, words
from adflint.expressions.inference import TypeContext, infer
from adflint.expressions.parser import parse
from adflint.expressions.syntax import Node
from adflint.expressions.values import Input, Shape, Unknown, Value, type_of, undocumented
from adflint.model.activities import Activity
from adflint.model.documents import Json
from adflint.model.factories import Factory
from adflint.model.pipelines import Pipeline
from adflint.model.properties import as_object, dig, unwrap
from adflint.model.resources import Declaration, Resource
from adflint.simulator.arguments import usable_default
from adflint.simulator.outputs import output_shape
from adflint.simulator.scenario import Scenario
from adflint.simulator.triggers import trigger_targets

TYPE_NAMES = {
    "string": "text",
    "integer": "a whole number",
    "float": "a decimal number",
    "number": "a number",
    "boolean": "a Boolean",
    "array": "an array",
    "object": "an object",
    "binary": "binary content",
    "xml": "XML",
}
_SAMPLES: dict[str, Json] = {
    "string": "1",
    "integer": 1,
    "float": 1.5,
    "boolean": True,
    "array": ["a"],
    "object": {"name": "a"},
}


class Typed(NamedTuple):
    """`base` gives the value its type, where the simulator would leave that open."""

    type: str
    base: Scenario


@lru_cache(maxsize=1)
def types_in(resource: Resource) -> TypeContext:
    if not isinstance(resource, Pipeline):
        return TypeContext()
    return TypeContext(
        {key: Shape(hint=one.type) for key, one in resource.parameters.items()},
        {key: Shape(one.type if one.type in _SAMPLES else None) for key, one in resource.variables.items()},
        {one.key: Shape("object", {"output": output_shape(one)}) for one in resource.active},
    )


def infer_setting(value: Json, resource: Resource) -> Value:
    """What can be told of a setting, which may be an expression."""
    value = unwrap(value)
    if not isinstance(value, str):
        return value
    root = parse(value).root
    return infer(root, types_in(resource)) if root else undocumented("syntax")


def expected_type(value: Value) -> str | None:
    """Its type, or the one that it is declared with."""
    found = type_of(value) or (value.shape.hint if isinstance(value, Input) else None)
    return found if found in TYPE_NAMES else None


def misfit(value: Value, accepted: frozenset[str], resource: Resource, factory: Factory) -> Typed | None:
    """The value's type, if that is not among those accepted and nothing suggests that a run gives it another."""
    found = expected_type(value)
    if found is None or found in accepted:
        return None
    if type_of(value):
        return Typed(found, Scenario())
    if value.kind == "output":
        return Typed(found, Scenario(values={value.term: _SAMPLES[found]}))
    parameter = resource.parameters.get(str(value.key).lower())
    # The service does not hold a parameter to its declared type, so what callers pass counts too.
    if not parameter or any(expected_type(one) != found for one in _arguments(parameter, resource, factory)):
        return None
    if usable_default(parameter) is not None:
        return Typed(found, Scenario())
    known_callers = "pipeline" in factory.complete and not parameter.has_default
    return Typed(found, Scenario(parameters={parameter.name: _SAMPLES[found]})) if known_callers else None


def misfit_of(node: Node, accepted: frozenset[str], resource: Resource, factory: Factory) -> Typed | None:
    return misfit(infer(node, types_in(resource)), accepted, resource, factory)


def argument_lists(pipeline: Resource, factory: Factory) -> list[tuple[Resource, dict[str, Json]]]:
    """Each pipeline or trigger that starts this one, with what it passes by lower-case name."""
    lists: list[tuple[Resource, Json]] = [
        (one.pipeline, one.setting("parameters")) for one in factory.callers(pipeline)
    ]
    for trigger in factory.of_kind("trigger"):
        entries = [pointer for name, pointer in trigger_targets(trigger) if name.lower() == pipeline.name.lower()]
        lists += [(trigger, dig(trigger.properties, *pointer, "parameters")) for pointer in entries]
    # Arguments that a template leaves open may be any.
    spelt = [
        (one, dict.fromkeys(pipeline.parameters, passed) if isinstance(passed, Unknown) else passed)
        for one, passed in lists
    ]
    return [(one, {name.lower(): value for name, value in as_object(passed).items()}) for one, passed in spelt]


def readers_of(pipeline: Pipeline, parameter: str) -> list[Activity]:
    key = parameter.lower()
    return [one for one in pipeline.active if any(read.name.lower() == key for read in one.references("parameter"))]


def _arguments(parameter: Declaration, pipeline: Resource, factory: Factory) -> list[Value]:
    key = parameter.name.lower()
    return [infer_setting(passed[key], one) for one, passed in argument_lists(pipeline, factory) if key in passed]


def fails_on_purpose(activity: Activity | None) -> bool:
    """Before there was a Fail activity, a Set Variable that cannot work was the way to raise an error."""
    names = ("raise*", "throw*", "fail", "force*", "abort*")
    return activity is not None and activity.kind == "setvariable" and has_word(words(activity.name), names)
