"""Reads what a Fabric workspace keeps beside its pipelines: their schedules, and variable libraries."""

import os
from collections.abc import Iterator, Sequence

from adflint.languages.expressions.values import undocumented
from adflint.model.documents import Document, Json, Place, Pointer
from adflint.model.json import as_flag, as_list, as_object, as_text, lowered
from adflint.model.libraries import DEFAULTS, Library
from adflint.model.pipelines import Pipeline
from adflint.model.triggers import FabricSchedule
from adflint.service.products import ResourceKind
from adflint.service.trigger_types import FABRIC_SCHEDULE
from adflint.sources.files.positions import error_at

SCHEDULES = ".schedules"
VARIABLES = "variables.json"
VALUE_SETS = "valuesets"
_SETTINGS = {
    key.lower(): key for key in ("startDateTime", "endDateTime", "localTimeZoneId", "enabledVariableReference")
}


def library_folder(file: str) -> str:
    """That of the library whose variables or value set the file holds, or nothing."""
    folder, name = os.path.split(file)
    if os.path.basename(folder).lower() == VALUE_SETS and name.lower().endswith(".json"):
        folder, name = os.path.dirname(folder), VARIABLES
    return folder if name.lower() == VARIABLES and folder.lower().endswith(".variablelibrary") else ""


def is_beside_pipelines(file: str) -> bool:
    lower = file.lower()
    return lower.endswith(f".datapipeline{os.sep}{SCHEDULES}") or (
        ".variablelibrary" in lower and bool(library_folder(file))
    )


def _objects(document: Document, data: Json, key: str) -> list[dict[str, Json]]:
    """With their keys in lower case."""
    entries = lowered(data).get(key.lower())
    if not isinstance(data, dict) or not isinstance(entries, list | None) or not all(map(as_object, as_list(entries))):
        raise error_at(Place(document, (key,)), f'"{key}" must be a list of objects')
    return list(map(lowered, as_list(entries)))


def read_schedules(document: Document, data: Json, pipeline: Pipeline, reference: str) -> Iterator[FabricSchedule]:
    """`reference` is a name or an id that only this pipeline has. Raises `ReadError`."""
    for position, entry in enumerate(_objects(document, data, "schedules")):
        written = as_object(entry.get("configuration")) | {
            key: entry[key] for key in ("parameters", "enabledvariablereference") if entry.get(key)
        }
        settings = {_SETTINGS.get(key.lower(), key.lower()): value for key, value in written.items()}
        target: dict[str, Json] = {"pipelineReference": {"referenceName": reference, "type": "PipelineReference"}}
        if settings.get("parameters"):
            # Their form is not documented, so any parameter may have been given.
            names = (declaration.name for declaration in pipeline.parameters.values())
            target["parameters"] = {name: undocumented("what a schedule passes", name) for name in names}
        properties = {"type": FABRIC_SCHEDULE.name, "typeProperties": settings, "pipelines": [target]}
        if (enabled := as_flag(entry.get("enabled"))) is not None:
            properties["runtimeState"] = "Started" if enabled else "Stopped"
        name = f"{pipeline.name} schedule" + f" {position + 1}" * bool(position)
        yield FabricSchedule(ResourceKind.TRIGGER, name, properties, document, ("schedules", position))


def value_set_name(document: Document, data: Json) -> str:
    """It is the one inside the file."""
    if os.path.basename(document.member or document.path).lower() == VARIABLES:
        return DEFAULTS
    if not (name := as_text(lowered(data).get("name"))):
        raise error_at(Place(document, ("name",)), 'a value set needs a "name"')
    return name


def read_library(name: str, files: Sequence[tuple[Document, Json]]) -> Library:
    """The first file has the variables, and each of the others a value set. Raises `ReadError`."""
    library = Library(ResourceKind.VARIABLE_LIBRARY, name, {"variables": {}, "valueSets": {}}, files[0][0])
    library.entries, library.documents = {}, [document for document, _ in files]
    for document, data in files:
        value_set = value_set_name(document, data)
        key = "variableOverrides" if value_set else "variables"
        home: Pointer = ("valueSets", value_set) if value_set else ()
        holder = (
            library.properties["valueSets"].setdefault(value_set, {"variables": {}}) if home else library.properties
        )
        for position, entry in enumerate(_objects(document, data, key)):
            place = Place(document, (key, position))
            if not (variable := as_text(entry.get("name"))):
                raise error_at(place, 'a variable needs a "name"')
            holder["variables"][variable] = {"type": entry.get("type"), "value": entry.get("value")}
            library.entries[*home, "variables", variable] = place
    return library
