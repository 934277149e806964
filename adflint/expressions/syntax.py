"""The tree of a parsed expression. Offsets count characters from the start of the whole string."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple


class Literal(NamedTuple):
    value: str | int | float | bool | None
    start: int
    end: int


class Selector(NamedTuple):
    """`.name`, `[key]`, or either after the null-safe `?`."""

    key: Node
    safe: bool

    @property
    def name(self) -> str | int | None:
        """The key in lower case, or None if it is computed."""
        if not isinstance(self.key, Literal):
            return None
        key = self.key.value
        return key.lower() if isinstance(key, str) else key if isinstance(key, int) else None


class Call(NamedTuple):
    """A call and the selectors that follow it. `function` is in lower case, `spelling` as written."""

    function: str
    spelling: str
    args: tuple[Node, ...]
    selectors: tuple[Selector, ...]
    start: int
    end: int


class Interpolation(NamedTuple):
    """Text with `@{...}` in it. The text between the expressions is held as literals."""

    parts: tuple[Node, ...]


Node = Literal | Call | Interpolation


def children(node: Node) -> tuple[Node, ...]:
    if isinstance(node, Call):
        return (*node.args, *(selector.key for selector in node.selectors))
    return node.parts if isinstance(node, Interpolation) else ()


def walk(node: Node) -> Iterator[Node]:
    """The node and everything in it, in the order written."""
    stack = [node]
    while stack:
        node = stack.pop()
        yield node
        stack.extend(reversed(children(node)))
