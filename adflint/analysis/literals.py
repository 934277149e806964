"""The text that an expression spells out, with holes for what only a run would tell."""

from collections.abc import Iterator
from itertools import islice, product

from adflint.expressions.json_text import HOLE
from adflint.expressions.parser import parse
from adflint.expressions.references import Reference, references_in
from adflint.expressions.syntax import Call, Interpolation, Literal, Node, children
from adflint.model.documents import Json
from adflint.model.pipelines import Pipeline

_PASS_ON = frozenset({"concat", "string", "trim", "base64", "uricomponent", "encodeuricomponent"})
_MOST_SPELLINGS = 16

Spelling = tuple[Node, ...]


def spellings(node: Node) -> list[Spelling]:
    """The pieces that its text is joined from, for each way that its choices may go."""
    if isinstance(node, Literal) or (isinstance(node, Call) and node.selectors):
        return [(node,)]
    if isinstance(node, Interpolation) or node.function in _PASS_ON:
        return [sum(parts, ()) for parts in islice(product(*map(spellings, children(node))), _MOST_SPELLINGS)]
    if node.function in ("if", "coalesce"):
        return [one for arm in node.args[node.function == "if" :] for one in spellings(arm)]
    return [(node,)]


def inner_spellings(node: Node) -> Iterator[Spelling]:
    """Those of the texts that it gives to other functions."""
    for piece in {id(piece): piece for spelling in spellings(node) for piece in spelling}.values():
        for argument in piece.args if isinstance(piece, Call) and piece.function != "activity" else ():
            yield from spellings(argument)
            yield from inner_spellings(argument)


def text_of(piece: Node) -> str:
    return piece.value if isinstance(piece, Literal) and isinstance(piece.value, str) else HOLE


def read_of(piece: Node) -> Reference | None:
    """What the piece reads, if that is all that it does."""
    return next(iter(references_in([piece])), None) if isinstance(piece, Call) else None


def sketches(pipeline: Pipeline, value: Json, defaults: bool, depth: int = 3) -> list[str]:
    """The texts that a setting may have, through variables and, if asked, the defaults of parameters."""
    root = parse(value).root if isinstance(value, str) and depth else None
    if root is None:
        return [HOLE]
    texts = (
        "".join(parts)
        for spelling in spellings(root)
        for parts in product(*(_filled(pipeline, piece, defaults, depth) for piece in spelling))
    )
    return list(islice(texts, _MOST_SPELLINGS)) or [HOLE]


def _filled(pipeline: Pipeline, piece: Node, defaults: bool, depth: int) -> list[str]:
    read = read_of(piece)
    if read is None or read.path or not (read.kind == "variable" or (defaults and read.kind == "parameter")):
        return [text_of(piece)]
    declared = (pipeline.variables if read.kind == "variable" else pipeline.parameters).get(read.name.lower())
    written = [one.setting("value") for one in pipeline.writers(read.name)] if read.kind == "variable" else []
    values = written or [(declared.default or None) if declared else None]
    return [text for value in values[:4] for text in sketches(pipeline, value, defaults, depth - 1)]
