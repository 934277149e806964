"""The layout that Studio keeps in git, with one folder for each kind of resource, and loose files of the same form."""

import os

from adflint.model.documents import Document, Json, Place
from adflint.model.pipelines import Pipeline
from adflint.model.properties import as_object, as_text
from adflint.model.resources import Resource
from adflint.sources.shapes import error_at, require_shape

KINDS_BY_FOLDER = {
    kind.lower(): kind for kind in ("pipeline", "dataset", "linkedService", "trigger", "dataflow", "factory")
}


def folder_kind(file: str) -> str | None:
    """The kind of resource that the file's folder stands for."""
    return KINDS_BY_FOLDER.get(os.path.basename(os.path.dirname(file)).lower())


def read_resource(document: Document, data: Json, kind: str | None) -> Resource | None:
    """The resource in a file, or None if the file holds something else."""
    whole = as_object(data)
    properties = whole.get("properties")
    if "activities" in as_object(properties) and "$schema" not in whole:
        kind = "pipeline"
    elif kind is None or not ("properties" in whole or (kind == "factory" and "name" in whole)):
        return None
    if not isinstance(whole.get("properties", {}), dict):
        raise error_at(Place(document, ("properties",)), '"properties" must be an object')
    if not isinstance(whole.get("name", ""), str):
        raise error_at(Place(document, ("name",)), '"name" must be text')
    name = as_text(whole.get("name")) or os.path.splitext(os.path.basename(document.path))[0]
    resource = (Pipeline if kind == "pipeline" else Resource)(kind, name, as_object(properties), document)
    require_shape(resource)
    return resource
