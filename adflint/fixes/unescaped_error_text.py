"""Escape error text where it is put between the quotes of JSON or SQL."""

import re
from typing import cast

from adflint.analysis.carrying import Route, routes
from adflint.analysis.literals import read_of, text_of
from adflint.analysis.splicing import Splice, error_routes
from adflint.analysis.types import expected_type, types_in
from adflint.expressions.inference import infer
from adflint.expressions.parser import parse
from adflint.expressions.syntax import Call, Node, walk
from adflint.expressions.values import term_of
from adflint.fixes._drafts import Draft
from adflint.fixes._outcomes import failing
from adflint.fixes._quoting import Piece, quoted_pieces
from adflint.fixes._repairs import NoFix, Repair
from adflint.fixes._rewriting import replace
from adflint.model.activities import Activity
from adflint.model.documents import Json
from adflint.model.factories import Factory
from adflint.model.findings import Fault
from adflint.model.pipelines import Pipeline
from adflint.model.properties import Site, as_object, unwrap
from adflint.rules._context import Context
from adflint.simulator.activities.payloads import JSON

_ELSEWHERE = "the quotes around the text are not written in this pipeline's concat() or @{...}"
_CONTROLS = {"%0D": "\\r", "%0A": "\\n", "%09": "\\t"}


def escape(draft: Draft, fault: Fault, context: Context) -> Repair:
    sender, site, language = fault.activity, cast("Site", fault.details["site"]), str(fault.details["language"])
    assert sender is not None
    pieces = quoted_pieces(sender, site, language)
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


def _escape(draft: Draft, piece: Piece, language: str, context: Context) -> None:
    activity, site, call, quote = piece
    for route in filter(piece.holds, routes(activity, site, context.factory, True)):
        for supplier, value in _supplied(route, context.factory):
            if isinstance(value, str) and _has_escapes(value, language):
                owner = f'"{supplier.name}" in "{supplier.pipeline.name}"'
                raise NoFix(f"{owner} already escapes a part of the text, which would be escaped twice")
    text = site.expression.text
    escaped = _as_text(call, text, activity.pipeline)
    for old, new in _json_steps(call, text, quote) if language == JSON else [(term_of("'"), term_of("''"))]:
        escaped = f"replace({escaped}, {old}, {new})"
    replace(draft, (*activity.pointer, *site.pointer), call.start, call.end, escaped)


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


def _supplied(route: Route, factory: Factory) -> list[tuple[Activity, Json]]:
    """What is written for the variable or parameter that the route reads, and where."""
    read, pipeline = route.read, route.reader.pipeline
    if read.kind == "variable" and read.name:
        return [(writer, writer.setting("value")) for writer in pipeline.writers(read.name)]
    calls = factory.callers(pipeline) if read.kind == "parameter" else []
    arguments = ((call, *entry) for call in calls for entry in as_object(call.setting("parameters")).items())
    return [(call, unwrap(value)) for call, name, value in arguments if name.lower() == read.name.lower()]


def _has_escapes(text: str, language: str) -> bool:
    """Whether it writes escapes of the language into its value, rather than looking for them."""
    root = parse(text).root
    sought = [old for old, _ in _replacements(root)] if root else []
    pattern = r'\\[\\"nrt]' if language == JSON else "''"
    return any(re.search(pattern, text_of(node)) for node in (walk(root) if root else ()) if node not in sought)


REPAIRS = (escape,)
