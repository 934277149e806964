"""What a definition must get right: the least for adflint to read it, and the settings that each activity needs.

The schemas are our own and lenient: Microsoft's reject about half of what Studio saves.
"""

from collections.abc import Mapping
from functools import cache

from adflint.model.deployment import is_set_at_deployment
from adflint.model.documents import Json, Place, Pointer, ReadError
from adflint.model.factories import Factory
from adflint.model.json import as_list, as_object, as_text, dig
from adflint.model.pipelines import Activity
from adflint.model.resources import Resource
from adflint.model.wording import nearest
from adflint.service.activity_types import CONTAINERS, POLICY, STAND_INS, Form, activity_type
from adflint.service.products import ResourceKind
from adflint.sources.files import error_in
from adflint.sources.kinds import has_activities
from adflint.sources.positions import locator
from adflint.sources.schemas import Schema, SchemaError

_TEXT = {"type": "string"}
_OBJECT = {"type": ["object", "null"]}
_LIST = {"type": ["array", "null"]}
_DECLARATIONS = {**_OBJECT, "additionalProperties": {"type": "object", "properties": {"type": _TEXT}}}
_DEPENDENCY = {
    "type": "object",
    "required": ["activity"],
    "properties": {"activity": _TEXT, "dependencyConditions": {**_LIST, "items": _TEXT}},
}
_PIPELINE = Schema({"properties": {"activities": _LIST, "parameters": _DECLARATIONS, "variables": _DECLARATIONS}})
_RESOURCE = Schema({"properties": {"type": _TEXT, "typeProperties": _OBJECT}})
_ACTIVITY = Schema(
    {
        "type": "object",
        "required": ["name", "type"],
        "properties": {
            "name": _TEXT,
            "type": _TEXT,
            "state": {"type": ["string", "null"]},
            "onInactiveMarkAs": {"type": ["string", "null"]},
            "dependsOn": {**_LIST, "items": _DEPENDENCY},
            "typeProperties": _OBJECT,
            "policy": _OBJECT,
        },
    }
)
_ACTIVITY_KEYS = {"name", "type", "typeProperties", "policy", "userProperties", "description"}
_CASES = {**_LIST, "items": {"type": "object", "properties": {"activities": _LIST}}}
_CONTAINER = {
    spec: Schema({"properties": {key: _CASES if key == "cases" else _LIST for key in spec.inner_lists}})
    for spec in CONTAINERS
}


def shape_error(resource: Resource) -> ReadError | None:
    """The first value that makes the definition unreadable."""
    found: list[SchemaError] = []
    if resource.kind is ResourceKind.PIPELINE:
        found += _PIPELINE.errors_in(resource.properties)
        found += _misspelt_lists(resource.properties, (), ("activities",))
        _check_list(resource.properties.get("activities"), ("activities",), found)
    else:
        found += _RESOURCE.errors_in(resource.properties)
    return error_at(resource.place(*found[0].pointer), found[0].message) if found else None


def require_shape(resource: Resource) -> None:
    if error := shape_error(resource):
        raise error


def error_at(place: Place, message: str) -> ReadError:
    return error_in(place.document, message, locator(place.document).offsets(place)[0])


def _check_list(activities: Json, pointer: Pointer, found: list[SchemaError]) -> None:
    for position, activity in enumerate(as_list(activities)):
        if found:
            return
        here = (*pointer, position)
        if errors_in := _ACTIVITY.errors_in(activity):
            found += [error._replace(pointer=(*here, *error.pointer)) for error in errors_in]
        activity = as_object(activity)
        for key in activity.keys() - _ACTIVITY_KEYS if "dependsOn" not in activity else ():
            if nearest(key, ["dependsOn"], 0.8):
                found.append(
                    SchemaError((*here, key), "additionalProperties", f'"{key}" is a misspelling of "dependsOn"')
                )
        spec = activity_type(as_text(activity.get("type")))
        if spec.inner_lists:
            own = tuple(key for key in spec.inner_lists if key != "cases")
            here, settings = (*here, "typeProperties"), as_object(activity.get("typeProperties"))
            found += [one._replace(pointer=(*here, *one.pointer)) for one in _CONTAINER[spec].errors_in(settings)]
            found += _misspelt_lists(settings, here, own)
            for number, case in enumerate(as_list(settings.get("cases"))):
                found += _misspelt_lists(as_object(case), (*here, "cases", number), ("activities",))
            lists: list[Pointer] = [(key,) for key in own]
            lists += [("cases", case, "activities") for case in range(len(as_list(settings.get("cases"))))]
            for inner in lists:
                _check_list(dig(settings, *inner), (*here, *inner), found)


def _misspelt_lists(holder: dict[str, Json], pointer: Pointer, known: tuple[str, ...]) -> list[SchemaError]:
    """Activities under any other key would never be checked."""
    return [
        SchemaError(
            (*pointer, key), "additionalProperties", f'the service finds no activities under "{key}". Write "{meant}"'
        )
        for key, value in holder.items()
        if type(value) is list and key not in (*known, "items", "cases") and has_activities(value)
        for meant in [nearest(key, known, 0)]
    ]


def missing_settings(activity: Activity, factory: Factory) -> list[str]:
    """The required ones that an unfinished activity lacks."""
    if all(map(activity.settings.get, activity.spec.required)):
        return []
    lacking = [key for key in activity.spec.required if activity.settings.get(key) in (None, "")]
    # A template may leave all the settings to be worked out at deployment.
    if not lacking or not isinstance(activity.raw.get("typeProperties") or {}, dict):
        return []
    present = {key.lower() for key in (*activity.raw, *activity.settings)}
    return [
        key
        for key in lacking
        if present.isdisjoint(STAND_INS.get(key, ()))
        # Only the commonest keys are respelt when a file is read.
        if not any(other.lower() == key.lower() and value for other, value in activity.settings.items())
        if key not in activity.settings or not is_filled_at_deployment(activity, ("typeProperties", key), factory)
    ]


def is_filled_at_deployment(owner: Activity | Resource, pointer: Pointer, factory: Factory) -> bool:
    if isinstance(owner, Activity):
        return is_set_at_deployment(factory, owner.pipeline, (*owner.pointer, *pointer))
    return is_set_at_deployment(factory, owner, pointer)


def mistyped_settings(activity: Activity) -> list[SchemaError]:
    return _settings_schema(activity.spec.name).errors_in(activity.raw)


@cache
def _settings_schema(type_name: str) -> Schema:
    def schemas(forms: Mapping[str, Form]) -> Json:
        return {"properties": {key: _form_schema(form) for key, form in forms.items()}}

    spec = activity_type(type_name)
    settings = schemas({**spec.required, **spec.optional})
    return Schema(
        {"properties": {"typeProperties": settings, "policy": schemas(POLICY), "inputs": _LIST, "outputs": _LIST}}
    )


def _form_schema(form: Form) -> Json:
    if form is Form.REFERENCE:
        parts = {"referenceName": _form_schema(Form.TEXT), "parameters": _OBJECT}
        return {**_OBJECT, "required": ["referenceName"], "properties": parts}
    return form is Form.ANY or {"type": [*form.value, "null"]}
