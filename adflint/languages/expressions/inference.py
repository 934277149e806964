"""Type inference: the evaluator, run with nothing known but types."""

from collections.abc import Mapping
from copy import copy
from typing import NoReturn

from adflint.languages.expressions.context import Context
from adflint.languages.expressions.errors import ExpressionError, Undocumented
from adflint.languages.expressions.evaluator import value_of
from adflint.languages.expressions.facts import Facts
from adflint.languages.expressions.syntax import Node
from adflint.languages.expressions.values import (
    ANYTHING,
    FAILING,
    Input,
    InputKind,
    Shape,
    Value,
    type_of,
    undocumented,
)


class TypeContext(Context):
    """Everything is unknown. The mappings give shapes by lower-case name; `triggers` gives values by function."""

    def __init__(
        self,
        parameters: Mapping[str, Shape] | None = None,
        variables: Mapping[str, Shape] | None = None,
        activities: Mapping[str, Shape] | None = None,
        triggers: Mapping[str, Value] | None = None,
    ) -> None:
        self.facts = Facts()
        self._triggers = triggers or {}
        self._item = ANYTHING
        self._shapes = {"parameters": parameters or {}, "variables": variables or {}, "activities": activities or {}}

    def with_item(self, shape: Shape) -> "TypeContext":
        inside = copy(self)
        inside._item = shape
        return inside

    def pipeline(self) -> Value:
        parameters = Shape("object", self._shapes["parameters"])
        return Input("pipeline()", Shape("object", {"parameters": parameters}), InputKind.SYSTEM)

    def variable(self, name: str) -> Value:
        return Input(
            f"variables('{name}')", self._shapes["variables"].get(name.lower(), Shape()), InputKind.VARIABLE, name
        )

    def activity(self, name: str) -> Value:
        return Input(
            f"activity('{name}')", self._shapes["activities"].get(name.lower(), Shape()), InputKind.OUTPUT, name
        )

    def item(self) -> Value:
        return Input("item()", self._item, InputKind.ITEM)

    def own_parameters(self, function: str) -> Value:
        return Input(f"{function}()", kind=InputKind.PARAMETER)

    def trigger(self, function: str) -> Value:
        return self._triggers.get(function) or super().trigger(function)

    def random(self) -> NoReturn:
        raise Undocumented

    def now(self) -> Value:
        return Input("utcNow()", Shape("string"), InputKind.CLOCK)


def infer(node: Node, context: TypeContext | None = None) -> Value:
    """The node's value, as far as it is the same in every run. It is a plain unknown if the node fails."""
    try:
        return value_of(node, context or TypeContext())
    except ExpressionError:
        return undocumented(FAILING)


def infer_type(node: Node, context: TypeContext | None = None) -> str | None:
    """The type that the node has in every run, or None if that cannot be told."""
    return type_of(infer(node, context))
