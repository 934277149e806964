"""Parses the `[...]` strings of a template."""

import re
from typing import NamedTuple

# Azure's own limit on the length of an expression.
MAX_LENGTH = 24_576
MAX_DEPTH = 40

_TOKEN = re.compile(r"\s*+('(?:[^']++|'')*+'|-?[0-9]{1,19}+|[A-Za-z_$][\w$]*+|.|\Z)", re.DOTALL)
_OPENING = re.compile(r"\[\s*+[A-Za-z_][\w.]*+\s*+\(")


class Call(NamedTuple):
    """`name` is in lower case. A property or an index is a call of "." on the value and the key."""

    name: str
    args: tuple["Node", ...]


Node = Call | str | int
TOO_LARGE = Call("expression", ())


class _NoExpression(Exception):
    pass


class _TooDeep(Exception):
    pass


def parse_string(text: str) -> Node:
    """What a template's string means: a call, or plain text.

    Synapse exports do not escape text such as `[dbo].[Load]`, so whatever does not parse as a call is text.
    """
    if text.startswith("[["):
        return text[1:]
    if not (text.endswith("]") and _OPENING.match(text)):
        return text
    if len(text) > MAX_LENGTH:
        return TOO_LARGE
    tokens = ["", *reversed(_TOKEN.findall(text[1:-1]))]
    try:
        node = _expression(tokens, 0)
    except _NoExpression:
        return text
    except _TooDeep:
        return TOO_LARGE
    return text if any(tokens) else node


def _take(tokens: list[str], wanted: str) -> bool:
    return tokens[-1] == wanted and bool(tokens.pop())


def _require(tokens: list[str], wanted: str) -> None:
    if not _take(tokens, wanted):
        raise _NoExpression


def _name(tokens: list[str]) -> str:
    if not tokens[-1].replace("$", "_").isidentifier():
        raise _NoExpression
    return tokens.pop()


def _expression(tokens: list[str], depth: int) -> Node:
    if depth > MAX_DEPTH:
        raise _TooDeep
    token = tokens[-1]
    if len(token) > 1 and token[0] == "'":
        return tokens.pop()[1:-1].replace("''", "'")
    if token.isascii() and token.removeprefix("-").isdigit():
        return int(tokens.pop())
    node = _call(tokens, depth)
    while tokens[-1] in (".", "["):
        if (depth := depth + 1) > MAX_DEPTH:
            raise _TooDeep
        if tokens.pop() == ".":
            node = Call(".", (node, _name(tokens)))
        else:
            node = Call(".", (node, _expression(tokens, depth)))
            _require(tokens, "]")
    return node


def _call(tokens: list[str], depth: int) -> Call:
    name = _name(tokens).lower()
    if name in ("true", "false", "null") and tokens[-1] != "(":
        return Call(name, ())
    # A template's own functions have a namespace.
    if _take(tokens, "."):
        name += "." + _name(tokens).lower()
    _require(tokens, "(")
    args: list[Node] = []
    while not _take(tokens, ")"):
        if args:
            _require(tokens, ",")
        args.append(_expression(tokens, depth + 1))
    return Call(name, tuple(args))
