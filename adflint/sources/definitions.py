"""Reads a file that is no template: one resource, a list of them, or a list of activities."""

import os

from adflint.model.documents import Document, Json, Place, Pointer
from adflint.model.properties import as_list, as_object, as_text
from adflint.sources.contents import Contents, new_resource
from adflint.sources.dumps import as_studio_saves, is_dump
from adflint.sources.kinds import azure_type, has_activities, is_version_1, kind_of
from adflint.sources.shapes import error_at

_FIX_A_DUMP = "Studio, or the code that creates the pipeline"


def read_definitions(document: Document, data: Json, stem: str, expected: str | None, named: bool) -> Contents:
    """`stem` names a resource that has no name. For `expected` and `named`, see `kind_of`."""
    contents = Contents()
    if isinstance(data, dict) and not (isinstance(data.get("value"), list) and "properties" not in data):
        _read(contents, document, data, (), stem, expected, named)
        return contents
    if expected and not (data and isinstance(data, dict | list)):
        contents.doubt = error_at(Place(document, ()), 'a definition must be an object with "name" and "properties"')
    document.fix_instead = document.fix_instead or _FIX_A_DUMP
    if has_activities(data):
        from adflint.sources.declaring import declare_what_is_used

        pipeline = new_resource("pipeline", stem, as_studio_saves("pipeline", {"activities": data}), document, ())
        declare_what_is_used(pipeline, ("parameters", "variables"))
        contents.add(pipeline)
        return contents
    # The REST API wraps a list in an object.
    pointer, entries = (("value",), data["value"]) if isinstance(data, dict) else ((), as_list(data))
    for position, entry in enumerate(entries):
        if isinstance(entry, dict):
            _read(contents, document, entry, (*pointer, position), f"{stem} {position + 1}", None, False)
    return contents


def _read(
    contents: Contents,
    document: Document,
    whole: dict[str, Json],
    pointer: Pointer,
    stem: str,
    expected: str | None,
    named: bool,
) -> None:
    if is_version_1(whole):
        contents.version_1 = True
        return
    kind = kind_of(whole, expected, named)
    if kind is None:
        if expected and "properties" not in whole and (named or not whole or whole.get("name") == stem):
            contents.doubt = error_at(Place(document, pointer), '"properties" is missing')
        return
    for key, wanted, noun in (("properties", dict, "an object"), ("name", str, "text")):
        if key in whole and not isinstance(whole[key], wanted):
            contents.refuse(kind, error_at(Place(document, (*pointer, key)), f'"{key}" must be {noun}'))
            return
    properties = as_object(whole.get("properties"))
    if is_dump(kind, whole):
        document.fix_instead = document.fix_instead or _FIX_A_DUMP
        properties = as_studio_saves(kind, whole)
    contents.service = contents.service or azure_type(whole.get("type"))[0]
    name = as_text(whole.get("name"))
    resource = new_resource(kind, name or stem, properties, document, pointer)
    if object_id := as_text(whole.get("objectId")):
        resource.aliases = (object_id,)
    contents.add(resource)


def stem_of(file: str) -> str:
    return os.path.splitext(os.path.basename(file))[0]
