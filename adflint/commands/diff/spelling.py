"""Writes an expression one way, however its text was put together, with the reads that Fabric has."""

import json
import re
from collections.abc import Mapping
from dataclasses import replace
from itertools import groupby

from adflint.graphs.templates import joined_pieces, read_of, text_of
from adflint.languages.expressions.embedded import HOLE
from adflint.languages.expressions.parser import is_expression, parse
from adflint.languages.expressions.references import ReadKind
from adflint.languages.expressions.syntax import Call, Interpolation, Literal, Node, Selector
from adflint.model.documents import Json
from adflint.model.json import as_text, unwrap

Bound = Mapping[tuple[ReadKind, str], Json]
_NONE: Bound = {}
# How Synapse's path to a notebook's exit value starts.
SYNAPSE_EXIT = ("output", "status", "output")
_WHOLE_SECONDS = re.compile(r"(\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d)\.0+(Z?)")


class Speller:
    """Writes each value one way. `aliases` has the global parameter that a library variable stands for."""

    def __init__(self, aliases: Mapping[str, str], reads_name: bool) -> None:
        self._aliases, self._reads_name = aliases, reads_name
        self.variables: set[str] = set()

    def spelt(self, value: Json, bound: Bound = _NONE, is_name: bool = False) -> Json:
        """A copy, with the `bound` parameters filled in. Where it `is_name` of a place, all is text, without end
        slashes.
        """
        value = unwrap(value)
        if isinstance(value, dict):
            return {key: self.spelt(item, bound, is_name) for key, item in value.items()}
        if isinstance(value, list):
            return [self.spelt(item, bound, is_name) for item in value]
        if isinstance(value, str) and is_expression(value) and (root := parse(value).root):
            value = self._whole(self._node(root, bound), is_name)
        if isinstance(value, str):
            value = stamp[1] + stamp[2] if (stamp := _WHOLE_SECONDS.fullmatch(value)) else value
            return (value.rstrip("/") or value or None) if is_name else value
        return str(value) if is_name and isinstance(value, int) else value

    def _whole(self, node: Node, is_name: bool) -> Json:
        pieces = _pieces(node)
        if pieces == [node] or (is_name and len(pieces) == 1):
            only = pieces[0]
            if not isinstance(only, Literal) or is_expression(as_text(only.value)):
                return f"@{_source(only)}"
            return only.value
        texts = [
            text_of(piece).replace("@{", "@@{") if text_of(piece) != HOLE else f"@{{{_source(piece)}}}"
            for piece in pieces
        ]
        text = "".join(texts)
        return f"@{_source(node)}" if text.startswith("@") and not text.startswith("@{") else text

    def _node(self, node: Node, bound: Bound) -> Node:
        if isinstance(node, Literal):
            return node
        if isinstance(node, Interpolation):
            return Interpolation(tuple(self._node(part, bound) for part in node.parts))
        path = [Selector(self._node(selector.key, bound), selector.safe) for selector in node.selectors]
        read = read_of(node)
        key = (read.kind, read.name.lower()) if read else None
        if read and key in bound and key:
            given = _as_node(bound[key])
            if given and not read.path:
                return self._node(given, {})
            if isinstance(given, Call):
                return self._node(replace(given, selectors=(*given.selectors, *path[1:])), {})
        elif read and read.name and read.kind in (ReadKind.GLOBAL, ReadKind.LIBRARY):
            name = self._aliases.get(read.name.lower(), read.name) if read.kind is ReadKind.LIBRARY else read.name
            self.variables.add(name.lower())
            path[:2] = _selector("libraryVariables"), _selector(name)
        elif key == (ReadKind.SYSTEM, "pipeline") and self._reads_name:
            path[0] = _selector("PipelineName")
        elif read and read.keys[:3] == SYNAPSE_EXIT:
            del path[1:3]
        return replace(node, args=tuple(self._node(argument, bound) for argument in node.args), selectors=tuple(path))


def _selector(name: str) -> Selector:
    return Selector(Literal(name, 0, 0), False)


def _as_node(value: Json) -> Node | None:
    value = unwrap(value)
    if isinstance(value, str):
        return parse(value).root
    if isinstance(value, dict | list):
        return Call("json", "json", (Literal(json.dumps(value, default=str), 0, 0),), (), 0, 0)
    return Literal(value, 0, 0) if isinstance(value, int | float | None) else None


def _pieces(node: Node) -> list[Node]:
    """What its text is joined from, with numbers and nulls as the text that they give."""

    def as_joined(piece: Node) -> list[Node]:
        if isinstance(piece, Call) and piece.function == "string" and len(piece.args) == 1 and not piece.selectors:
            return [inner for part in joined_pieces(piece.args[0]) for inner in as_joined(part)]
        if isinstance(piece, Literal) and (type(piece.value) is int or piece.value is None):
            return [Literal("" if piece.value is None else str(piece.value), 0, 0)]
        return [piece]

    joined = joined_pieces(node)
    pieces = joined if joined == [node] else [inner for piece in joined for inner in as_joined(piece)]
    return [piece for piece in pieces if text_of(piece)] or pieces[:1]


def _source(node: Node) -> str:
    if isinstance(node, Literal):
        return "'" + node.value.replace("'", "''") + "'" if isinstance(node.value, str) else json.dumps(node.value)
    if isinstance(node, Interpolation) or (node.function == "concat" and not node.selectors):
        runs = groupby(_pieces(node), lambda piece: text_of(piece) != HOLE)
        joined = ([Literal("".join(map(text_of, run)), 0, 0)] if is_text else list(run) for is_text, run in runs)
        pieces: list[Node] = [piece for run in joined for piece in run]
        return (
            _source(pieces[0])
            if len(pieces) == 1 and text_of(pieces[0]) != HOLE
            else f"concat({', '.join(map(_source, pieces))})"
        )
    path = (
        "?" * selector.safe
        + (f".{key}" if (key := text_of(selector.key)).isidentifier() else f"[{_source(selector.key)}]")
        for selector in node.selectors
    )
    return f"{node.spelling}({', '.join(map(_source, node.args))}){''.join(path)}"
