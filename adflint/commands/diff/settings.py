"""Settings in terms that survive reformatting, reordering and renaming."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from adflint.graphs.templates import read_of
from adflint.languages.expressions.parser import is_expression, parse
from adflint.languages.expressions.references import ReadKind
from adflint.languages.expressions.syntax import Call, Literal, Node
from adflint.model.documents import Json
from adflint.model.json import as_flag, as_object, as_text, dig, unwrap
from adflint.model.pipelines import Activity
from adflint.service.defaults import DEFAULT_POLICY, is_unremarkable
from adflint.simulator.results import flattened
from adflint.sources.definitions.key_case import holds_users_keys

# What to read for a name, by the type of the reference to it or the kind of read, and the name, all in lower case.
Names = Mapping[tuple[str, str], str]
ACTIVITY = ReadKind.ACTIVITY

# What only people read, or the service keeps for itself.
_COSMETIC = frozenset({"description", "annotations", "folder", "lastPublishTime", "userProperties", "runtimeState"})
_TOLD_ELSEWHERE = frozenset({"name", "dependsOn", "activities", "state", "onInactiveMarkAs"})
# Where the entries of a list have their names, so that one more entry does not move all that follow.
_LABELS = (("name",), ("key",), ("sink", "name"), ("pipelineReference", "referenceName"))
_UNORDERED = frozenset({"pipelines", "sources", "sinks", "transformations"})
ORDER = "\0order"


@dataclass(slots=True)
class Leaf:
    """A value as it is `written`. Those that mean the same are equal."""

    meaning: object
    written: Json = field(compare=False, repr=False)


def own_settings(properties: dict[str, Json]) -> dict[str, Json]:
    return {key: value for key, value in properties.items() if key not in _COSMETIC and key not in _TOLD_ELSEWHERE}


def activity_settings(activity: Activity, own: dict[str, Json] | None = None) -> dict[str, Json]:
    """Without its inner activities and its cases. `own` stands in for its JSON."""
    policy = DEFAULT_POLICY | as_object(activity.raw.get("policy"))
    return own_settings(own or activity.own) | {"type": Leaf(activity.type.lower(), activity.type), "policy": policy}


def leaves(settings: dict[str, Json], names: Names) -> dict[str, Json]:
    """By path, each a `Leaf` or a list of them."""
    return {path.removeprefix("typeProperties."): one for path, one in flattened(_meaning(settings, names)).items()}


def _tree(node: Node, names: Names) -> object:
    if isinstance(node, Literal):
        return repr(node.value)
    if not isinstance(node, Call):
        return tuple(_tree(part, names) for part in node.parts)
    path = tuple((selector.name or _tree(selector.key, names), selector.safe) for selector in node.selectors)
    read = read_of(node)
    if read and read.name and read.kind in (ACTIVITY, ReadKind.VARIABLE, ReadKind.PARAMETER):
        own = len(path) - len(read.path)
        safe = tuple(selector.safe for selector in node.selectors[:own])
        return read.kind, named(names, read.kind, read.name), len(node.args), safe, path[own:]
    return node.function, tuple(_tree(one, names) for one in node.args), path


def named(names: Names, kind: str, name: str) -> str:
    return names.get((kind, name.lower()), name.lower())


def _meaning(value: Json, names: Names, users_own: bool = False, key: str = "") -> Json:
    """Without wrappers and the layout of expressions. In the service's own settings, empty parts go too."""
    value = unwrap(value)
    if isinstance(value, dict) and (value or not users_own):
        found = {name: _meaning(one, names, users_own or _is_data(name, one), name) for name, one in value.items()}
        if (target := as_text(value.get("referenceName"))) and not is_expression(target):
            found["referenceName"] = Leaf(named(names, as_text(value.get("type")).lower(), target), target)
        if not users_own and (variable := as_text(value.get("variableName"))):
            found["variableName"] = Leaf(named(names, ReadKind.VARIABLE, variable), variable)
        return {name: inner for name, inner in found.items() if inner not in (None, {}, [])}
    if isinstance(value, list) and (value or not users_own):
        entries = [_meaning(item, names, users_own) for item in value]
        if labels := _labels(value, names):
            order = {} if key in _UNORDERED and not users_own else {ORDER: Leaf(tuple(labels), labels)}
            return dict(zip(labels, entries, strict=True)) | order
        return entries
    if isinstance(value, str) and is_expression(value) and (root := parse(value).root):
        return Leaf(_tree(root, names), value)
    if isinstance(value, Leaf) or (value is None and not users_own):
        return value
    flag = None if users_own else as_flag(value)
    return Leaf(repr(value) if flag is None else flag, value)


def _labels(entries: list[Json], names: Names) -> list[str]:
    for pointer in _LABELS if entries and isinstance(entries[0], dict) else ():
        labels = [as_text(dig(entry, *pointer)) for entry in entries]
        if pointer[-1] == "referenceName":
            labels = [named(names, pointer[0].lower(), label) for label in labels]
        if all(labels) and len(set(labels)) == len(labels):
            return labels
    return []


def _is_data(key: str, value: Json) -> bool:
    """Whether it is sent or stored as it is written, so that a null, an empty list or "true" means just that."""
    if key in ("body", "value", "defaultValue", "items"):
        return value is not None
    return holds_users_keys(key) and bool(value) and not all(map(_is_declaration, as_object(value).values() or [0]))


def _is_declaration(entry: Json) -> bool:
    return isinstance(entry, dict) and "type" in entry and entry.keys() <= {"type", "defaultValue"}


def notable(settings: dict[str, Json]) -> dict[str, Json]:
    """Those of some `leaves` that their author chose."""
    return {
        path: leaf
        for path, leaf in settings.items()
        if not path.endswith(ORDER) and not is_unremarkable(path.rpartition("typeProperties.")[2], written(leaf))
    }


def written(leaf: Json) -> Json:
    if isinstance(leaf, dict):
        return [written(one) for one in leaf.values()]
    return list(map(written, leaf)) if isinstance(leaf, list) else leaf and leaf.written
