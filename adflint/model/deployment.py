"""The files that say what a release sets: parameter files, parameter definitions and stage configurations.

Their values may be secrets, so they are kept out of `properties`, and no finding quotes one.
"""

import os
import re
from collections.abc import Collection, Mapping, Sequence
from enum import StrEnum
from fnmatch import fnmatchcase
from typing import NamedTuple

from adflint.model.documents import Document, Json, Place, Pointer
from adflint.model.factories import Factory
from adflint.model.json import as_list, as_object, as_text, dig, lowered
from adflint.model.memory import memoized
from adflint.model.resources import Resource
from adflint.service.products import ResourceKind

_TOKEN = r"<[^<>]*+>|\$[({][^$(){}]*+[)}]|\$Env:|#\{|\{\{|\{\w++\}|%\w++%|#\w++#|@@|__[^\W_][\w.-]{0,99}__|‹"
_TYPES = {"string": str, "int": int, "bool": bool, "object": dict, "array": list}
_STEP = r"""\[\s*(?:(-?\d{1,9})|"([^"]*)"|'([^']*)')\s*\]|(?:^|\.)(?:"([^"]*)"|'([^']*)'|([^.\[\]"']+))"""
# The parts of a parameter's name, as Studio makes it, that follow the name of the resource.
_GENERATED = r"(?i)_properties_|_connectionString$"


def has_token(text: str) -> bool:
    """Whether it holds a mark that a release script replaces, such as `<name>`, `#{name}#` or `$(name)`."""
    return bool(re.search(_TOKEN, text))


def is_usable(value: Json, declared: str) -> bool:
    """Whether a template's parameter of that type takes the value as it stands."""
    wanted = _TYPES.get(declared.lower().removeprefix("secure"))
    return value is not None and wanted in (None, type(value)) and not has_token(as_text(value))


class StageValue(NamedTuple):
    """What a file sets for a parameter or a path of that `name`. `pointer` leads to the name."""

    pointer: Pointer
    name: str
    value: Json


class DeploymentFile(Resource):
    """`stems` has the names of the files in its factory's git layout, in lower case and by folder."""

    def __init__(self, document: Document) -> None:
        super().__init__(ResourceKind.DEPLOYMENT, os.path.basename(document.member or document.path), {}, document)
        self.stems: Mapping[str, Collection[str]] = {}
        self.values: list[StageValue] = []

    def place(self, *pointer: str | int) -> Place:
        """The pointer starts at the top of the file."""
        return Place(self.document, pointer, key=True)


class OversizedTemplate(DeploymentFile):
    """A template that declares more parameters than a deployment takes."""

    def __init__(self, document: Document, size: int) -> None:
        super().__init__(document)
        self.size = size


class ParameterFile(DeploymentFile):
    """`declared` has the parameters of its `template`, if one was found. `stages` has the names that the files for the
    other stages set.
    """

    def __init__(self, document: Document, entries: dict[str, Json]) -> None:
        super().__init__(document)
        self.entries = entries
        self.values = [
            StageValue(("parameters", name), name, lowered(entry).get("value")) for name, entry in entries.items()
        ]
        self.template = ""
        self.declared: dict[str, Json] = {}
        self.stages: Sequence[Collection[str]] = ()


def owner_in(parameter: str) -> str:
    """The resource that Studio made the parameter for, if the name tells."""
    found = re.search(_GENERATED, parameter)
    owner = parameter[: found.start()] if found else ""
    # These two stand for the global parameters.
    return "" if owner.lower() in ("default", "datafactory") else owner


class ParameterDefinition(DeploymentFile):
    """Tells Studio which settings to turn into parameters when it publishes."""

    def __init__(self, document: Document, rules: Json) -> None:
        super().__init__(document)
        self.rules = rules

    def covers(self, resource: Resource, pointer: Pointer) -> bool:
        suffix = f"/{resource.kind.lower()}s"
        level = [rule for key, rule in as_object(self.rules).items() if key.lower().endswith(suffix)]
        # Linked services and datasets have a level for their type.
        level += _below(level, resource.type)
        for step in ("properties", *pointer):
            level = [one for one in level if isinstance(one, str)] + _below(level, step)
        return any(isinstance(one, str) for one in level)


def _below(rules: list[Json], step: str | int) -> list[Json]:
    if isinstance(step, int):
        return [one for rule in rules for one in as_list(rule) if not isinstance(one, str)]
    return [one for rule in rules for key, one in as_object(rule).items() if key.lower() in ("*", step.lower())]


class Action(StrEnum):
    UPDATE = "update"
    ADD = "add"
    REMOVE = "remove"


class StageRow(NamedTuple):
    """One change. `type` is empty in the JSON form. Its cells are at the pointers `(number, column)` of the file."""

    number: int
    type: str
    name: str
    path: str
    action: Action
    has_value: bool


class Flaw(NamedTuple):
    """What is wrong with the form of a file. One that is not `fatal` is how a spreadsheet saved it."""

    pointer: Pointer
    problem: str
    remedy: str
    fatal: bool = True


class StageConfig(DeploymentFile):
    """A `config-<stage>` file of azure.datafactory.tools."""

    def __init__(self, document: Document, rows: list[StageRow], flaws: list[Flaw]) -> None:
        super().__init__(document)
        self.rows = rows
        self.flaws = flaws

    def covers(self, resource: Resource, pointer: Pointer) -> bool:
        rows = (
            row for row in self.rows if row.type in ("", resource.kind.lower()) and is_like(resource.name, row.name)
        )
        reached = (follow(resource, row.path) for row in rows)
        return any(one and one.missing is None and pointer[: len(one.pointer)] == one.pointer for one in reached)


def is_like(name: str, pattern: str) -> bool:
    return fnmatchcase(name.lower(), pattern.lower())


class Reached(NamedTuple):
    """How far a path leads into `properties`, and the step that is `missing` there."""

    pointer: Pointer
    missing: str | int | None = None


def follow(resource: Resource, path: str) -> Reached | None:
    """None if only PowerShell could tell. Keys match in any case, and a list's member goes by number or by name."""
    steps = list(re.finditer(_STEP, path))
    if sum(len(step[0]) for step in steps) < len(path) or re.search(r"[$(]", path) or has_token(path):
        return None
    pointer: Pointer = ()
    for found in steps:
        step = int(found[1]) if found[1] else found[found.lastindex or 0].strip()
        value = dig(resource.properties, *pointer)
        if isinstance(step, int):
            key: str | int | None = step % len(value) if -len(as_list(value)) <= step < len(as_list(value)) else None
        else:
            key = _keys(resource, pointer).get(step.lower())
            if key is None and isinstance(value, list) and value and not _keys(resource, pointer):
                return None
        if key is None:
            return Reached(pointer, step)
        pointer = (*pointer, key)
    return Reached(pointer)


@memoized
def _keys(resource: Resource, pointer: Pointer) -> dict[str, str | int]:
    value = dig(resource.properties, *pointer)
    members = {name.lower(): at for at, one in enumerate(as_list(value)) if (name := as_text(dig(one, "name")))}
    return {**members, **{key.lower(): key for key in as_object(value)}}


def is_set_at_deployment(factory: Factory, resource: Resource, pointer: Pointer) -> bool:
    """Whether the factory's parameter definition or a stage's configuration fills in a setting under `properties`."""
    files = factory.of_kind(ResourceKind.DEPLOYMENT)
    return any(one.covers(resource, pointer) for one in files if isinstance(one, ParameterDefinition | StageConfig))
