"""The settings that each type of activity needs, and their types.

Lenient on purpose: the service takes numbers and flags as text, and an expression almost anywhere.
"""

from functools import cache

from adflint.model.activities import Activity
from adflint.model.documents import Json
from adflint.sources.schemas import Misfit, Schema

_ANY: Json = True
_OBJECT = {"type": ["object", "null"]}
_LIST = {"type": ["array", "null"]}
# An object here is Studio's wrapper around an expression.
_TEXT = {"type": ["string", "object", "null"]}
_FLAG = {"type": ["boolean", "string", "object", "null"]}
_NUMBER = {"type": ["number", "string", "object", "null"]}
_COMPUTED = {"type": ["array", "object", "string", "null"]}
_REFERENCE = {**_OBJECT, "required": ["referenceName"], "properties": {"referenceName": _TEXT, "parameters": _OBJECT}}
_REQUEST = {"method": _TEXT, "url": _TEXT}

# For each type, its required settings and then its optional ones.
_SETTINGS: dict[str, tuple[dict[str, Json], dict[str, Json]]] = {
    "foreach": ({"items": _ANY, "activities": _ANY}, {"isSequential": _FLAG, "batchCount": _NUMBER}),
    "until": ({"expression": _ANY, "activities": _ANY}, {"timeout": _TEXT}),
    "ifcondition": ({"expression": _ANY}, {}),
    "switch": ({"on": _ANY}, {}),
    "filter": ({"items": _ANY, "condition": _ANY}, {}),
    "wait": ({"waitTimeInSeconds": _NUMBER}, {}),
    "setvariable": ({"variableName": _TEXT}, {}),
    "appendvariable": ({"variableName": _TEXT}, {}),
    "executepipeline": ({"pipeline": _REFERENCE}, {"waitOnCompletion": _FLAG, "parameters": _OBJECT}),
    "copy": ({"source": _OBJECT, "sink": _OBJECT}, {}),
    "lookup": ({"source": _OBJECT, "dataset": _REFERENCE}, {"firstRowOnly": _FLAG}),
    "getmetadata": ({"dataset": _REFERENCE, "fieldList": _COMPUTED}, {}),
    "delete": ({"dataset": _REFERENCE}, {}),
    "validation": ({"dataset": _REFERENCE}, {"timeout": _TEXT, "sleep": _NUMBER}),
    "webactivity": (_REQUEST, {}),
    "webhook": (_REQUEST, {"timeout": _TEXT}),
    "azurefunctionactivity": ({"functionName": _TEXT}, {"method": _TEXT}),
    "sqlserverstoredprocedure": ({"storedProcedureName": _TEXT}, {}),
    "script": ({"scripts": _COMPUTED}, {}),
    "executedataflow": ({"dataflow": _REFERENCE}, {}),
    "databricksnotebook": ({"notebookPath": _TEXT}, {}),
    "synapsenotebook": ({"notebook": _REFERENCE}, {}),
}
# What may stand in for a required setting, in lower case. Fabric has connections and inline datasets.
_STAND_INS = {
    "dataset": ("datasetsettings",),
    "url": ("relativeurl", "externalreferences", "linkedservicename"),
    "functionName": ("functionsetid",),
    "on": ("expression",),
}
_POLICY = {"properties": {"timeout": _TEXT, "retry": _NUMBER, "retryIntervalInSeconds": _NUMBER}}


def missing_settings(activity: Activity) -> list[str]:
    required = _SETTINGS[activity.kind][0] if activity.kind in _SETTINGS else {}
    lacking = [key for key in required if activity.settings.get(key) in (None, "")]
    # A template may leave all the settings to be worked out at deployment.
    if not lacking or not isinstance(activity.raw.get("typeProperties") or {}, dict):
        return []
    # The service reads keys in any letter case.
    filled = {key.lower() for key, value in activity.settings.items() if value not in (None, "")}
    present = {key.lower() for key in (*activity.raw, *activity.settings)}
    return [key for key in lacking if key.lower() not in filled and present.isdisjoint(_STAND_INS.get(key, ()))]


def mistyped_settings(activity: Activity) -> list[Misfit]:
    return _schema(activity.kind if activity.kind in _SETTINGS else "").misfits(activity.raw)


@cache
def _schema(kind: str) -> Schema:
    required, optional = _SETTINGS.get(kind, ({}, {}))
    parts = {
        "typeProperties": {"properties": required | optional},
        "policy": _POLICY,
        "inputs": _LIST,
        "outputs": _LIST,
    }
    return Schema({"properties": parts})
