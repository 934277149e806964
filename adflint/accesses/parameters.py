"""Which arguments of a pipeline can change a name or a branch, in it or below it. A logger has none."""

import re
from collections.abc import Iterator, Mapping
from enum import IntEnum

from adflint.accesses.texts import shown_text, text_with_holes
from adflint.graphs.references import reference_graph
from adflint.graphs.templates import joined_pieces, text_of
from adflint.graphs.traversal import post_order
from adflint.graphs.valueflow import backward_slice, dependences
from adflint.languages.expressions.embedded import HOLE
from adflint.languages.expressions.references import ReadKind, Reference
from adflint.languages.expressions.syntax import Call, Literal, Node
from adflint.languages.expressions.values import Value, type_of
from adflint.languages.sql.tables import holes_are_data
from adflint.model.factories import Factory
from adflint.model.json import Site, is_wrapper
from adflint.model.memory import memoized
from adflint.model.pipelines import Activity, Pipeline
from adflint.service.activity_types import FAIL, FILTER, SCRIPT, UNTIL, WAIT

# The first ends a string in SQL, and the second changes the dialect that the whole text is taken for.
_QUOTE = re.compile("['`]")
_NAMED = (ReadKind.PARAMETER, ReadKind.VARIABLE, ReadKind.ACTIVITY, ReadKind.SYSTEM)


class _Role(IntEnum):
    IDLE = 0
    # It is put, as it is, between the quotes of a string in SQL.
    QUOTED = 1
    TELLING = 2


_Roles = dict[Pipeline, dict[str, _Role]]


def telling_arguments(pipeline: Pipeline, arguments: Mapping[str, Value], factory: Factory) -> list[str]:
    """The names of those that may. Two runs that differ only in the others touch and return the same."""
    known, graph = _roles(factory), reference_graph(factory)
    for below in post_order(pipeline, lambda other: graph.children(other).values(), known):
        known[below] = _own_roles(below, factory, known)
    roles = {name: known[pipeline][name.lower()] for name in arguments}
    texts = (shown_text(text_with_holes(arguments[name])) for name, role in roles.items() if role)
    # One quote turns the strings after it into code.
    if _Role.QUOTED in roles.values() and any(map(_QUOTE.search, texts)):
        return [name for name, role in roles.items() if role]
    # What is no string may make the expression fail.
    return [
        name for name, role in roles.items() if role is _Role.TELLING or (role and type_of(arguments[name]) != "string")
    ]


@memoized
def _roles(factory: Factory) -> _Roles:
    return {}


def _own_roles(pipeline: Pipeline, factory: Factory, known: _Roles) -> dict[str, _Role]:
    if any(_is_computed(read) for activity in pipeline.active for read in activity.references()):
        return dict.fromkeys(pipeline.parameters, _Role.TELLING)
    reads = [
        pair
        for activity in pipeline.active
        for site in activity.sites
        for pair in _reads(activity, site, factory, known)
    ]
    counted = {read for read, _ in reads}
    givers = (edge.supplier for activity in pipeline.active for edge in dependences(activity) if edge.read in counted)
    for giver in backward_slice(givers, lambda edge: edge.read):
        reads += [(read, _Role.TELLING) for read in giver.references()]
    roles = dict.fromkeys(pipeline.parameters, _Role.IDLE)
    for read, role in reads:
        if read.kind is ReadKind.PARAMETER and (key := read.name.lower()) in roles:
            roles[key] = max(roles[key], role)
    return roles


def _is_computed(read: Reference) -> bool:
    return read.kind in _NAMED and not read.name


def _reads(activity: Activity, site: Site, factory: Factory, known: _Roles) -> Iterator[tuple[Reference, _Role]]:
    """Those that count even if nothing reads what the activity gives."""
    root, role = site.expression.root, _role_of(activity, site, factory, known)
    quoted: set[Node] = set()
    if root and role is _Role.QUOTED:
        pieces = joined_pieces(root)
        text = "".join(map(text_of, pieces))
        holes = [piece for piece in pieces if text_of(piece) == HOLE]
        are_data = holes_are_data(text) if activity.spec is SCRIPT else [not _QUOTE.search(text)] * len(holes)
        if len(holes) == text.count(HOLE):
            quoted = {_unescaped(hole) for hole, is_data in zip(holes, are_data, strict=True) if is_data}
    for read in site.expression.references if role else ():
        is_whole = read.kind is ReadKind.PARAMETER and not read.path and read.call in quoted
        yield read, _Role.QUOTED if is_whole else _Role.TELLING


def _role_of(activity: Activity, site: Site, factory: Factory, known: _Roles) -> _Role:
    spec, path = activity.spec, site.pointer[1:] if site.pointer[0] == "typeProperties" else ()
    if activity.sets_return_value:
        return _Role.TELLING
    if spec.is_request or spec.sends_message or spec.writes_variable or spec in (FAIL, FILTER, UNTIL, WAIT):
        return _Role.IDLE
    if site.pointer[0] == "userProperties" or "storedProcedureParameters" in path[:2]:
        return _Role.IDLE
    if path[:2] == ("source", "additionalColumns") and path[3:4] == ("value",):
        return _Role.IDLE
    if spec is SCRIPT and path[:1] == ("scripts",):
        return _Role.IDLE if path[2:3] == ("parameters",) else _Role.QUOTED
    is_argument = path[:1] == ("parameters",) and path[1:] and not is_wrapper(activity.settings["parameters"])
    # A child that is not known yet lies on a circle of calls.
    if is_argument and (child := factory.child(activity)) in known:
        return known[child].get(str(path[1]).lower(), _Role.IDLE)
    return _Role.TELLING


def _unescaped(piece: Node) -> Node:
    """Replacing its quotes does nothing to a text that has none."""
    match piece:
        case Call(function="replace", args=(text, Literal(value="'"), Literal(value=str())), selectors=()):
            return text
    return piece
