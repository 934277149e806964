"""String templates: the text that an expression spells out, with holes for what only a run would tell."""

from collections.abc import Iterator, Mapping
from itertools import islice, product

from adflint.graphs.traversal import post_order
from adflint.languages.expressions.embedded import HOLE
from adflint.languages.expressions.parser import parse
from adflint.languages.expressions.references import ReadKind, Reference, references_in
from adflint.languages.expressions.syntax import Call, Interpolation, Literal, Node, children
from adflint.model.documents import Json
from adflint.model.factories import Factory
from adflint.model.memory import memoized
from adflint.model.pipelines import Pipeline

_PASS_ON = frozenset({"concat", "string", "trim", "base64", "uricomponent", "encodeuricomponent"})
_MOST_ALTERNATIVES = 16
_MOST_WRITERS = 4
_LONGEST_TEMPLATE = 100_000
_Name = tuple[ReadKind, str]
Concatenation = tuple[Node, ...]


def concatenations(node: Node) -> list[Concatenation]:
    """The pieces that its text is joined from, for each way that its choices may go."""
    if isinstance(node, Literal) or (isinstance(node, Call) and node.selectors):
        return [(node,)]
    if isinstance(node, Interpolation) or node.function in _PASS_ON:
        return [sum(parts, ()) for parts in islice(product(*map(concatenations, children(node))), _MOST_ALTERNATIVES)]
    if node.function in ("if", "coalesce"):
        return [one for arm in node.args[node.function == "if" :] for one in concatenations(arm)]
    return [(node,)]


def joined_pieces(node: Node) -> list[Node]:
    """Unlike `concatenations`, it looks only into what joins texts unchanged."""
    if isinstance(node, Call) and node.function == "concat" and not node.selectors:
        return [piece for argument in node.args for piece in joined_pieces(argument)]
    return (
        [piece for part in node.parts for piece in joined_pieces(part)] if isinstance(node, Interpolation) else [node]
    )


def inner_concatenations(node: Node) -> Iterator[Concatenation]:
    """Those of the texts that it gives to other functions."""
    for piece in {id(piece): piece for pieces in concatenations(node) for piece in pieces}.values():
        for argument in piece.args if isinstance(piece, Call) and piece.function != "activity" else ():
            yield from concatenations(argument)
            yield from inner_concatenations(argument)


def text_of(piece: Node) -> str:
    return piece.value if isinstance(piece, Literal) and isinstance(piece.value, str) else HOLE


def read_of(piece: Node) -> Reference | None:
    """What the piece reads, if that is all that it does."""
    return next(iter(references_in([piece])), None) if isinstance(piece, Call) else None


def piece_at(pieces: Concatenation, at: int) -> tuple[Json, int]:
    """The piece that holds a character of the joined text, and where in it."""
    for piece in pieces:
        if at < len(text_of(piece)):
            break
        at -= len(text_of(piece))
    return piece, at


def source_offset(source: str, pieces: Concatenation, at: int) -> int:
    """Where a character of the joined text stands in the source."""
    piece, at = piece_at(pieces, at)
    in_quotes = source[piece.start : piece.end] != piece.value and source[piece.start] == "'"
    return int(piece.start + at + (1 + piece.value.count("'", 0, at) if in_quotes else 0))


def string_templates(pipeline: Pipeline, value: Json, defaults: bool, factory: Factory | None = None) -> list[str]:
    """The texts that a setting may have, through variables and, if asked, defaults and global parameters."""
    if isinstance(value, str) and "@" not in value and len(value) <= _LONGEST_TEMPLATE:
        return [value]
    known = _templates(pipeline, defaults, factory)

    def sources(name: _Name) -> list[_Name]:
        return [one for text in _values_of(pipeline, name) for one in _names_in(text, defaults)]

    for start in _names_in(value, defaults):
        for name in post_order(start, sources, known):
            known[name] = [text for one in _values_of(pipeline, name) for text in _filled(one, known)]
    return _filled(value, known)


@memoized
def _templates(pipeline: Pipeline, defaults: bool, factory: Factory | None) -> dict[_Name, list[str]]:
    given = (factory.global_parameters if factory else None) or {}
    return {(ReadKind.GLOBAL, name.lower()): [text] for name, text in given.items() if text and isinstance(text, str)}


def _name_of(piece: Node) -> _Name | None:
    read = read_of(piece)
    return (read.kind, read.name.lower()) if read and read.name and not read.path else None


def _pieces(value: Json) -> list[Concatenation]:
    root = parse(value).root if isinstance(value, str) else None
    return concatenations(root) if root else []


def _names_in(value: Json, defaults: bool) -> list[_Name]:
    kinds = (ReadKind.VARIABLE, ReadKind.PARAMETER) if defaults else (ReadKind.VARIABLE,)
    names = (_name_of(piece) for pieces in _pieces(value) for piece in pieces)
    return [name for name in names if name and name[0] in kinds]


def _values_of(pipeline: Pipeline, name: _Name) -> list[Json]:
    kind, key = name
    written = [activity.setting("value") for activity in pipeline.writers(key)] if kind is ReadKind.VARIABLE else []
    declared = (pipeline.variables if kind is ReadKind.VARIABLE else pipeline.parameters).get(key)
    return written[:_MOST_WRITERS] or [(declared.default or None) if declared else None]


def _filled(value: Json, known: Mapping[_Name, list[str]]) -> list[str]:
    """A variable that is built from itself is a hole there, and so is a text that has grown beyond all use."""

    def texts_of(piece: Node) -> list[str]:
        name = _name_of(piece)
        return known[name] if name in known and name else [text_of(piece)]

    texts = ("".join(parts) for pieces in _pieces(value) for parts in product(*map(texts_of, pieces)))
    return [text if len(text) <= _LONGEST_TEMPLATE else HOLE for text in islice(texts, _MOST_ALTERNATIVES)] or [HOLE]
