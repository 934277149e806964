"""The resources that a resource refers to."""

from collections.abc import Container, Iterable
from typing import NamedTuple

from adflint.expressions.parser import is_expression
from adflint.model.activities import INNER_LISTS, Activity
from adflint.model.documents import Json, Pointer
from adflint.model.factories import Factory
from adflint.model.pipelines import Pipeline
from adflint.model.properties import as_text
from adflint.model.resources import Resource

KIND_NAMES = {
    "pipeline": "pipeline",
    "dataset": "dataset",
    "linkedService": "linked service",
    "dataflow": "data flow",
    "trigger": "trigger",
    "notebook": "notebook",
}
_KIND_BY_TYPE = {f"{kind.lower()}reference": kind for kind in KIND_NAMES}
# For references that leave their type out.
_KIND_BY_KEY: dict[str | int, str] = {
    **{kind: kind for kind in KIND_NAMES},
    "pipelineReference": "pipeline",
    "linkedServiceName": "linkedService",
    "inputs": "dataset",
    "outputs": "dataset",
}
# These can be large, and hold no references.
_SKIPPED = frozenset({"translator", "schema", "structure", "scriptLines", "cells", "dependsOn", "policy"})
_SKIPPED_IN_CONTAINERS = _SKIPPED | INNER_LISTS


class Link(NamedTuple):
    """`pointer` leads from the resource's `properties` to the name. In a pipeline, `activity` holds the reference."""

    kind: str
    name: str
    pointer: Pointer
    activity: Activity | None


def is_generated(name: str) -> bool:
    """Whether it names a linked service that Synapse gives every workspace."""
    return "-workspacedefault" in name.lower()


def links(resource: Resource) -> list[Link]:
    """Every reference by a fixed name, also those of inactive activities."""
    if isinstance(resource, Pipeline):
        return [link for activity in resource.activities for link in activity_links(activity)]
    found: list[Link] = []
    # A trigger's dependsOn names other triggers.
    _collect(resource.properties.items(), (), _SKIPPED - {"dependsOn"}, None, found)
    return found


def plainly_resolves(resource: Resource, factory: Factory, kinds: Container[str]) -> bool:
    """A quick test: each reference says its kind, and names something that is there or is not of these kinds."""
    found = resource.census
    for reference in found.references:
        written = as_text(reference.get("type")).lower()
        kind = _KIND_BY_TYPE.get(written, "")
        name = as_text(reference["referenceName"])
        if not written or (kind in kinds and not factory.has(kind, name) and not is_generated(name)):
            return False
    return "pipelineId" not in found.texts


def activity_links(activity: Activity) -> list[Link]:
    """Its own references, without those of inner activities."""
    found: list[Link] = []
    skipped = _SKIPPED_IN_CONTAINERS if activity.branches else _SKIPPED
    _collect(activity.raw.items(), activity.pointer, skipped, activity, found)
    if "pipelineId" in activity.settings and activity.callee and not is_expression(activity.callee):
        found.append(Link("pipeline", activity.callee, (*activity.pointer, "typeProperties", "pipelineId"), activity))
    return found


def _collect(
    entries: Iterable[tuple[str | int, Json]],
    pointer: Pointer,
    skipped: frozenset[str],
    activity: Activity | None,
    found: list[Link],
) -> None:
    for key, value in entries:
        if type(value) is dict and key not in skipped:
            here = (*pointer, key)
            if (name := as_text(value.get("referenceName"))) and not is_expression(name):
                written, holder = as_text(value.get("type")).lower(), key if type(key) is str else pointer[-1]
                if kind := _KIND_BY_TYPE.get(written) if written else _KIND_BY_KEY.get(holder):
                    found.append(Link(kind, name, (*here, "referenceName"), activity))
            _collect(value.items(), here, skipped, activity, found)
        elif type(value) is list and value and key not in skipped:
            _collect(enumerate(value), (*pointer, key), skipped, activity, found)
