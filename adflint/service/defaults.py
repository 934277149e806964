"""The values of settings that say nothing. Paths lead from `typeProperties`, or from the activity for its policy."""

import re

from adflint.service.limits import DEFAULT_BATCH_COUNT, RETRY_SECONDS

# Studio writes these out whenever it saves an activity.
DEFAULT_POLICY = {"retry": 0, "retryIntervalInSeconds": RETRY_SECONDS, "secureInput": False, "secureOutput": False}
# Leaving one of these out is the same as writing this value.
_DEFAULTS = {
    **{f"policy.{key}": value for key, value in DEFAULT_POLICY.items()},
    **dict.fromkeys(("enableStaging", "enableLogging", "validateDataConsistency", "enableSkipIncompatibleRow"), False),
    **dict.fromkeys(("isSequential", "setSystemVariable", "turnOffAsync", "disableCertValidation"), False),
    **dict.fromkeys(("sink.sqlWriterUseTableLock", "sink.disableMetricsCollection"), False),
    **dict.fromkeys(("source.storeSettings.enablePartitionDiscovery", "storeSettings.enablePartitionDiscovery"), False),
    **dict.fromkeys(("source.queryTimeout", "scriptBlockExecutionTimeout"), "02:00:00"),
    "source.httpRequestTimeout": "00:01:40",
    "source.partitionOption": "None",
    "sink.writeBehavior": "insert",
    "firstRowOnly": True,
    "batchCount": DEFAULT_BATCH_COUNT,
    "translator.typeConversionSettings.allowDataTruncation": True,
    "translator.typeConversionSettings.treatBooleanAsNumber": False,
}
# What Studio fills in for something new. Leaving one out may mean something else.
_PREFILLED = {
    "policy.timeout": ("0.12:00:00", "7.00:00:00"),
    **dict.fromkeys(("translator.typeConversion", "source.storeSettings.recursive", "snapshot"), (True,)),
    **dict.fromkeys(("waitOnCompletion", "sink.formatSettings.quoteAllText"), (True,)),
    "sink.formatSettings.fileExtension": (".txt",),
    "compute.computeType": ("General",),
    "compute.coreCount": (8,),
    "traceLevel": ("Fine",),
    "columnDelimiter": (",",),
    "escapeChar": ("\\",),
    "quoteChar": ('"',),
}
# These types follow from the connector or from the reference that holds them.
_IMPLIED = re.compile(r"(?:(?:source|sink)\.)?(?:source|sink|translator|location|storeSettings|formatSettings)\.type")


def _is_among(value: object, known: tuple[object, ...]) -> bool:
    """The service takes flags and numbers as text too."""
    return value is not None and str(value).lower() in (str(one).lower() for one in known)


def is_default(path: str, value: object) -> bool:
    return path in _DEFAULTS and _is_among(value, (_DEFAULTS[path],))


def is_unremarkable(path: str, value: object) -> bool:
    """Whether the author never had to choose it."""
    if path.endswith(".type") and isinstance(value, str):
        return bool(_IMPLIED.fullmatch(path)) or value.endswith("Reference") or value.lower() == "string"
    return is_default(path, value) or _is_among(value, _PREFILLED.get(path, ()))
