"""Escape error text where it is put between the quotes of JSON or SQL."""

import re
from collections.abc import Iterator
from typing import NamedTuple, cast

from adflint.analysis.carrying import Route, routes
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

_DEEPEST_VARIABLE = 3
_ELSEWHERE = "the quotes around the text are not written in this pipeline's concat() or @{...}"
_CONTROLS = {"%0D": "\\r", "%0A": "\\n", "%09": "\\t"}


class _Piece(NamedTuple):
    """A computed part of an expression that stands between quotes."""

    activity: Activity
    site: Site
    call: Call
    quote: str

    def holds(self, route: Route) -> bool:
        return self.call.start <= route.last.call.start < self.call.end


def escape(draft: Draft, fault: Fault, context: Context) -> Repair:
    sender, site, language = fault.activity, cast("Site", fault.details["site"]), str(fault.details["language"])
    assert sender is not None
    pieces = _pieces(sender, site, language, _DEEPEST_VARIABLE)
    if not pieces:
        raise NoFix(_ELSEWHERE)

    def edit() -> None:
        # The fault names one read, and the text may hold several errors.
        faulty = []
        for activity, written in dict.fromkeys(piece[:2] for piece in pieces):
            errors = [route for route, _ in error_routes(Splice(activity, written, language, True), context.factory)]
            faulty += [one for one in pieces if one[:2] == (activity, written) and any(map(one.holds, errors))]
        if not faulty:
            raise NoFix(_ELSEWHERE)
        for piece in faulty:
            _escape(draft, piece, language, context)

    draft.later(edit)
    summary = f'Escaped the error text that goes into the {language} of "{sender.name}"'
    return Repair(summary, True, failing(sender), f'"{sender.name}" succeeds')


def _escape(draft: Draft, piece: _Piece, language: str, context: Context) -> None:
    activity, site, call, quote = piece
    for route in filter(piece.holds, routes(activity, site, context.factory, True)):
        if route.via and _escapes(route.reader, route.read.call, language):
            owner = f'"{route.reader.name}" in "{route.reader.pipeline.name}"'
            raise NoFix(f"{owner} already escapes a part of the text, which would be escaped twice")
    text = site.expression.text
    escaped = _as_text(call, text, activity.pipeline)
    for old, new in _json_steps(call, text, quote) if language == JSON else [(term_of("'"), term_of("''"))]:
        escaped = f"replace({escaped}, {old}, {new})"
    replace(draft, (*activity.pointer, *site.pointer), call.start, call.end, escaped)


def _pieces(activity: Activity, site: Site, language: str, depth: int) -> list[_Piece]:
    """Those of the expression, and of the variables in which parts of its JSON or SQL are put together."""
    root = site.expression.root
    parsed = [call.args[0] for call in site.expression.calls if call.function == "json" and call.args]
    quotes: dict[Call, set[str]] = {}
    for spelling in (one for node in parsed or ([root] if root else []) for one in spellings(node)):
        for call, quote in _quoted_pieces(spelling, language):
            quotes.setdefault(call, set()).add(quote)
    found = []
    for call, (quote, *others) in quotes.items():
        read = read_of(call)
        if quote and not others:
            found.append(_Piece(activity, site, call, quote))
        elif not others and read and read.kind == "variable" and read.name and depth:
            for writer in activity.pipeline.writers(read.name):
                values = [one for one in writer.sites if one.pointer[1:2] == ("value",)]
                found += [piece for one in values for piece in _pieces(writer, one, language, depth - 1)]
    return list(dict.fromkeys(found))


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
