"""Escape error text where it is put between the quotes of JSON or SQL."""

import re
from collections.abc import Iterator
from typing import cast

from adflint.analysis.carrying import routes
from adflint.analysis.literals import Spelling, read_of, spellings, text_of
from adflint.analysis.splicing import Splice, error_routes
from adflint.analysis.types import expected_type, types_in
from adflint.expressions.inference import infer
from adflint.expressions.syntax import Call, Node, walk
from adflint.expressions.values import term_of
from adflint.fixes._drafts import Draft
from adflint.fixes._outcomes import failing
from adflint.fixes._repairs import NoFix, Repair
from adflint.fixes._rewriting import replace
from adflint.model.activities import Activity
from adflint.model.findings import Fault
from adflint.model.pipelines import Pipeline
from adflint.model.properties import Site
from adflint.rules._context import Context
from adflint.simulator.activities.payloads import JSON

_CONTROLS = {"%0D": "\\r", "%0A": "\\n", "%09": "\\t"}


def escape(draft: Draft, fault: Fault, context: Context) -> Repair:
    activity, site, language = fault.activity, cast("Site", fault.details["site"]), str(fault.details["language"])
    assert activity is not None and site.expression.root is not None
    text, root = site.expression.text, site.expression.root
    # The fault names one read, and the expression may splice in several.
    reads = {
        route.last.call.start for route, _ in error_routes(Splice(activity, site, language, True), context.factory)
    }
    parsed = [call.args[0] for call in site.expression.calls if call.function == "json" and call.args]
    quotes: dict[Call, set[str]] = {}
    for spelling in (one for node in parsed or [root] for one in spellings(node)):
        for piece, quote in _quoted_pieces(spelling, language):
            if any(piece.start <= start < piece.end for start in reads):
                quotes.setdefault(piece, set()).add(quote)
    inside = {piece: found.pop() for piece, found in quotes.items() if len(found) == 1 and "" not in found}
    if not inside:
        raise NoFix(f'the quotes around the text are not written in "{activity.name}" itself')
    for piece, quote in inside.items():
        escaped = _as_text(piece, text, activity.pipeline)
        for old, new in _json_steps(piece, text, quote) if language == JSON else [("''''", "''''''")]:
            escaped = f"replace({escaped}, {old}, {new})"
        replace(draft, (*activity.pointer, *site.pointer), piece.start, piece.end, escaped)

    def doubt(pipeline: Pipeline, edited: Context) -> str | None:
        for route in routes(activity, site, context.factory, True):
            if any(piece.start <= route.last.call.start < piece.end for piece in inside):
                for supplier in route.via[:1]:
                    if _escapes(supplier, route.read.call, language):
                        return f'"{supplier.name}" already escapes a part of the text, which would be escaped twice'
        return None

    summary = f'Escaped the error text in the {language} of "{activity.name}"'
    return Repair(summary, True, failing(activity), f'"{activity.name}" succeeds', doubt)


def _quoted_pieces(spelling: Spelling, language: str) -> Iterator[tuple[Call, str]]:
    """Each computed piece, with the quote that is open where it stands."""
    quote = ""
    for piece in spelling:
        if isinstance(piece, Call):
            yield piece, quote
        for mark in re.findall(r"""(?s)\\.|["']""" if language == JSON else "'", text_of(piece)):
            if len(mark) == 1 and quote in ("", mark):
                quote = "" if quote else mark


def _as_text(piece: Call, text: str, pipeline: Pipeline) -> str:
    """Splicing takes a null or an object, but replace() does not."""
    written, read = text[piece.start : piece.end], read_of(piece)
    parameter = pipeline.parameters.get(read.name.lower()) if read and read.kind == "parameter" else None
    if any(selector.safe for selector in piece.selectors) or (parameter and not parameter.has_default):
        written = f"coalesce({written}, '')"
    message = piece.selectors and piece.selectors[-1].name == "message"
    return written if message or expected_type(infer(piece, types_in(pipeline))) == "string" else f"string({written})"


def _replacements(node: Node) -> list[tuple[Node, Node]]:
    calls = (one for one in walk(node) if isinstance(one, Call))
    return [(call.args[1], call.args[2]) for call in calls if call.function == "replace" and len(call.args) == 3]


def _json_steps(piece: Call, text: str, quote: str) -> list[tuple[str, str]]:
    """The arguments of each replace(), but for those that the piece has already."""
    made = _replacements(piece)
    sought = [text_of(old) for old, _ in made]
    if "\\" not in sought and any("\\" in text_of(new) for _, new in made):
        raise NoFix("the expression already escapes a part of the text, which would be escaped twice")
    steps = [(term_of(mark), term_of(f"\\{mark}")) for mark in ("\\", quote) if mark not in sought]
    codes = [code for code in _CONTROLS if f"'{code}'" not in text[piece.start : piece.end].upper()]
    return steps + [(f"decodeUriComponent('{code}')", f"'{_CONTROLS[code]}'") for code in codes]


def _escapes(supplier: Activity, read: Call, language: str) -> bool:
    """Whether the expression with this read writes escapes of the language into its text."""
    roots = [one.expression.root for one in supplier.sites if any(call is read for call in one.expression.calls)]
    nodes = [node for root in roots if root for node in walk(root)]
    sought = [old for root in roots if root for old, _ in _replacements(root)]
    pattern = r'\\[\\"nrt]' if language == JSON else "''"
    return any(re.search(pattern, text_of(node)) for node in nodes if node not in sought)


REPAIRS = (escape,)
