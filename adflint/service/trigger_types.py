"""One record for each type of trigger: what it offers to the pipelines that it starts."""

from typing import NamedTuple

from adflint.languages.expressions.values import ANYTHING, Shape


class TriggerType(NamedTuple):
    """`noun` and `offers` are for messages. A trigger that `is_timed` has a scheduled time, and one with a `window` its
    start and end. `body` is the shape of `triggerBody()`. Nothing is known of the values of one with no `noun`.
    """

    name: str
    noun: str = ""
    offers: str = ""
    is_timed: bool = False
    has_window: bool = False
    body: Shape = ANYTHING


_TEXT = Shape("string", filled=True)
_FILE = frozenset({"filename", "folderpath"})
_NO_BODY = Shape(absent=_FILE | {"event"})
WINDOW_KEYS = frozenset({"windowstarttime", "windowendtime"})
# A tumbling window may also be a month long, which has no fixed length.
WINDOW_SECONDS = {"minute": 60, "hour": 3600}
MAX_WINDOW_DEPENDENCIES = 5

SCHEDULE = TriggerType(
    "ScheduleTrigger",
    "a schedule",
    "trigger().scheduledTime",
    is_timed=True,
    body=_NO_BODY,
)
# No file has this type: it is what an entry of Fabric's `.schedules` is read as.
FABRIC_SCHEDULE = SCHEDULE._replace(name="FabricSchedule")
TUMBLING_WINDOW = TriggerType(
    "TumblingWindowTrigger",
    "a tumbling window",
    "trigger().outputs.windowStartTime or .windowEndTime",
    is_timed=True,
    has_window=True,
    body=_NO_BODY,
)
STORAGE_EVENT = TriggerType(
    "BlobEventsTrigger",
    "a storage event",
    "triggerBody().fileName, .folderPath or trigger().startTime",
    body=Shape("object", dict.fromkeys(_FILE, _TEXT), frozenset({"event"})),
)
CUSTOM_EVENT = TriggerType(
    "CustomEventsTrigger",
    "a custom event",
    "triggerBody().event.data or trigger().startTime",
    body=Shape("object", {"event": Shape("object", {"eventtype": _TEXT, "subject": _TEXT})}, _FILE),
)
_BY_NAME = {one.name.lower(): one for one in (SCHEDULE, FABRIC_SCHEDULE, TUMBLING_WINDOW, STORAGE_EVENT, CUSTOM_EVENT)}


def trigger_type(name: str) -> TriggerType:
    return _BY_NAME.get(name.lower()) or TriggerType(name)
