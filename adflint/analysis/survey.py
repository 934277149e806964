"""One pass over a resource's expressions, which sorts their calls by what the expression rules ask about."""

from collections.abc import Iterator
from enum import IntEnum, auto
from functools import lru_cache
from typing import NamedTuple

from adflint.analysis.written import Written, written_in
from adflint.expressions.functions import FUNCTIONS
from adflint.expressions.functions.table import Function
from adflint.expressions.parser import parse
from adflint.expressions.syntax import Call, Literal, Node
from adflint.expressions.values import type_of
from adflint.model.documents import Place
from adflint.model.resources import Resource
from adflint.simulator.arguments import usable_default


class Topic(IntEnum):
    UNKNOWN_FUNCTION = auto()
    ODD_COUNT = auto()
    # An argument that has to be of some type, and is not plainly of it.
    TYPED_ARGUMENT = auto()
    FORMAT = auto()
    ZONE = auto()
    BACKSLASH = auto()
    ORDERING = auto()
    TO_NUMBER = auto()
    # A function that only some places offer.
    SCOPED = auto()


_BY_FUNCTION = {
    **dict.fromkeys(("greater", "greaterorequals", "less", "lessorequals"), Topic.ORDERING),
    **dict.fromkeys(("int", "float"), Topic.TO_NUMBER),
    **dict.fromkeys(("item", "dataset", "linkedservice", "trigger", "triggerbody"), Topic.SCOPED),
}
_BY_ARGUMENT = {"format": Topic.FORMAT, "zone": Topic.ZONE}


class Use(NamedTuple):
    """A call. `position` is that of the argument in question, if the topic is about one."""

    written: Written
    call: Call
    position: int

    @property
    def argument(self) -> Node:
        return self.call.args[self.position]


class Survey(NamedTuple):
    expressions: list[Written]
    uses: dict[Topic, list[Use]]


# The rules take one resource at a time, so only the last is worth keeping.
@lru_cache(maxsize=1)
def survey(resource: Resource) -> Survey:
    found = Survey(list(written_in(resource)), {})
    for written in found.expressions:
        for topic, call, position in _topics(written.site.expression.text):
            found.uses.setdefault(topic, []).append(Use(written, call, position))
    return found


def uses(resource: Resource, topic: Topic) -> list[Use]:
    return survey(resource).uses.get(topic, [])


@lru_cache(maxsize=50_000)
def _topics(text: str) -> tuple[tuple[Topic, Call, int], ...]:
    found = []
    for call in parse(text).calls:
        function, count = FUNCTIONS.get(call.function), len(call.args)
        if function is None:
            found.append((Topic.UNKNOWN_FUNCTION, call, 0))
        elif not function.least <= count <= (2 if call.function in ("and", "or") else function.most):
            found.append((Topic.ODD_COUNT, call, 0))
        else:
            if call.function in _BY_FUNCTION:
                found.append((_BY_FUNCTION[call.function], call, 0))
            if count and (function.strict or "format" in function.takes or "\\" in text):
                found += _argument_topics(function, call)
    return tuple(found)


def _argument_topics(function: Function, call: Call) -> Iterator[tuple[Topic, Call, int]]:
    for position, argument in enumerate(call.args):
        place = min(position, len(function.takes) - 1)
        accepted = function.accepts[place]
        if function.takes[place] in _BY_ARGUMENT:
            yield _BY_ARGUMENT[function.takes[place]], call, position
        elif isinstance(argument, Literal) and isinstance(argument.value, str) and "\\" in argument.value:
            yield Topic.BACKSLASH, call, position
        if function.strict and accepted and plain_type(argument) not in accepted:
            yield Topic.TYPED_ARGUMENT, call, position


def plain_type(node: Node) -> str | None:
    """The type that shows without evaluating the node. What arithmetic gives is taken for an integer."""
    if isinstance(node, Literal):
        return type_of(node.value)
    function = FUNCTIONS.get(node.function) if isinstance(node, Call) and not node.selectors else None
    if function and function.name in ("add", "sub", "mul", "div", "mod"):
        return "integer"
    return function.returns if function else None


def fixed_text(use: Use) -> tuple[str, Place] | None:
    """The text that an argument has, and where it is written: in quotes, or as the default of a parameter."""
    written, argument = use.written, use.argument
    if isinstance(argument, Literal) and isinstance(argument.value, str):
        return argument.value, written.place(argument.start + 1, argument.end - 1)
    for read in written.site.expression.references:
        if read.call is argument and read.kind == "parameter" and not read.path and written.activity:
            parameter = written.resource.parameters.get(read.name.lower())
            if parameter and isinstance(default := usable_default(parameter), str) and default:
                place = written.resource.place("parameters", parameter.name, "defaultValue")
                return default, place._replace(offset=0, length=len(default))
    return None
