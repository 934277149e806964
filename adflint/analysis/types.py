"""The type that a value is declared or documented to have, and the scenario lines that give it such a value."""

from typing import NamedTuple, cast

from adflint.analysis.expression_index import ExpressionSite
from adflint.graphs.valueflow import arguments_for
from adflint.languages.expressions.inference import TypeContext, infer
from adflint.languages.expressions.parser import parse
from adflint.languages.expressions.syntax import Node
from adflint.languages.expressions.values import UNPARSED, Input, InputKind, Shape, Value, type_of, undocumented
from adflint.model.documents import Json
from adflint.model.factories import Factory
from adflint.model.json import as_text, unwrap
from adflint.model.memory import memoized
from adflint.model.pipelines import Activity, Pipeline
from adflint.model.resources import Resource
from adflint.service.activity_types import FILTER
from adflint.service.products import ResourceKind
from adflint.simulator.arguments import usable_default
from adflint.simulator.outputs import output_shape
from adflint.simulator.scenario import Scenario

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


@memoized
def types_in(resource: Resource) -> TypeContext:
    if not isinstance(resource, Pipeline):
        return TypeContext()
    records = {activity.key: Shape("object", {"output": output_shape(activity)}) for activity in resource.active}
    types = TypeContext(
        {key: Shape(hint=declaration.type) for key, declaration in resource.parameters.items()},
        {key: Shape(one.type if one.type in _SAMPLES else None) for key, one in resource.variables.items()},
        records,
    )
    for sieve in resource.of_type(FILTER):
        kept = {**FILTER.output.fields, "value": Shape("array", item=_item_shape(sieve, types))}
        records[sieve.key] = Shape("object", {"output": Shape("object", kept)})
    return types


def _item_shape(source: Activity, types: TypeContext) -> Shape | None:
    root = parse(as_text(source.setting("items"))).root
    items = infer(root, types) if root else None
    return items.shape.item if isinstance(items, Input) else None


def infer_at(written: ExpressionSite, node: Node) -> Value:
    """What can be told of a part of an expression, with the item of the ForEach or Filter that it stands in."""
    types = types_in(written.resource)
    source = written.activity.item_source(written.site) if written.activity else None
    item = _item_shape(source, types) if source else None
    return infer(node, types.with_item(item) if item else types)


def composite_type(value: Value) -> str | None:
    """Whether it is an object or an array. A parameter's declared type does not count, since nothing enforces it."""
    of_an_output = isinstance(value, Input) and value.kind is InputKind.OUTPUT
    found = expected_type(value) if of_an_output else type_of(value)
    return found if found in ("object", "array") else None


def infer_setting(value: Json, resource: Resource) -> Value:
    """What can be told of a setting, which may be an expression."""
    value = unwrap(value)
    if not isinstance(value, str):
        return cast("Value", value)
    root = parse(value).root
    return infer(root, types_in(resource)) if root else undocumented(UNPARSED)


def expected_type(value: Value) -> str | None:
    """Its type, or the one that it is declared with."""
    found = type_of(value) or (value.shape.hint if isinstance(value, Input) else None)
    return found if found in TYPE_NAMES else None


def wrong_type(value: Value, accepted: frozenset[str], resource: Resource, factory: Factory) -> Typed | None:
    """The value's type, if that is not among those accepted and nothing suggests that a run gives it another."""
    found = expected_type(value)
    if found is None or found in accepted:
        return None
    if type_of(value) or not isinstance(value, Input):
        return Typed(found, Scenario())
    if value.kind == "output":
        return Typed(found, Scenario(values={value.term: _SAMPLES[found]}))
    parameter = resource.parameters.get(str(value.key).lower())
    # The service does not hold a parameter to its declared type, so what callers pass counts too.
    passed = arguments_for(resource, parameter.name, factory) if parameter else []
    if not parameter or any(expected_type(infer_setting(one, use.user)) != found for use, one in passed):
        return None
    if usable_default(parameter) is not None:
        return Typed(found, Scenario())
    known_callers = ResourceKind.PIPELINE in factory.complete and not parameter.has_default
    return Typed(found, Scenario(parameters={parameter.name: _SAMPLES[found]})) if known_callers else None
