"""Finds what an expression puts between the quotes of JSON or SQL."""

import re
from typing import NamedTuple

from adflint.analysis.carrying import Route
from adflint.analysis.literals import read_of, text_of
from adflint.expressions.syntax import Call, Interpolation, Literal, Node, children
from adflint.model.activities import Activity
from adflint.model.properties import Site
from adflint.simulator.activities.payloads import JSON

_DEEPEST_VARIABLE = 3


class Piece(NamedTuple):
    """A computed part of an expression that stands between quotes."""

    activity: Activity
    site: Site
    call: Call
    quote: str

    def holds(self, route: Route) -> bool:
        return self.call.start <= route.last.call.start < self.call.end


def quoted_pieces(activity: Activity, site: Site, language: str, depth: int = _DEEPEST_VARIABLE) -> list[Piece]:
    """Those of the expression, and of the variables in which parts of its JSON or SQL are put together."""
    found: list[Piece] = []

    def visit(node: Node, quote: str) -> str:
        """Gives the quote that is open after the node."""
        if isinstance(node, Literal):
            return _open_after(text_of(node), quote, language)
        if isinstance(node, Interpolation) or (node.function == "concat" and not node.selectors):
            for child in children(node):
                quote = visit(child, quote)
        elif node.function == "if" and len(node.args) == 3 and not node.selectors:
            visit(node.args[2], quote)
            quote = visit(node.args[1], quote)
        elif quote:
            found.append(Piece(activity, site, node, quote))
        elif node.function in ("json", "string", "trim", "coalesce"):
            for argument in node.args:
                visit(argument, "")
        elif (read := read_of(node)) and read.kind == "variable" and read.name and depth:
            for writer in activity.pipeline.writers(read.name):
                for value in (one for one in writer.sites if one.pointer[1:2] == ("value",)):
                    found.extend(quoted_pieces(writer, value, language, depth - 1))
        return quote

    parsed = [call.args[0] for call in site.expression.calls if call.function == "json" and call.args]
    for node in [*parsed, *filter(None, [site.expression.root])]:
        visit(node, "")
    return list(dict.fromkeys(found))


def _open_after(text: str, quote: str, language: str) -> str:
    for mark in re.findall(r"""(?s)\\.|["']""" if language == JSON else "'", text):
        if len(mark) == 1 and quote in ("", mark):
            quote = "" if quote else mark
    return quote
