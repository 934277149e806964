"""A trigger's settings stop it from starting or firing."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from adflint.edits.draft import Draft, NoFix
from adflint.graphs.references import trigger_targets, uses
from adflint.model.documents import Pointer
from adflint.model.findings import Level
from adflint.model.json import as_flag, as_list, as_object, as_seconds
from adflint.model.memory import memoized
from adflint.model.triggers import FabricSchedule, is_started, state_of, time_settings
from adflint.rules.api import (
    ERROR,
    NOTE,
    STATIC,
    WARNING,
    Factory,
    Group,
    Repair,
    Resource,
    ResourceKind,
    RuleContext,
    Violation,
    as_text,
    dig,
    quoted,
    rule,
)
from adflint.service.trigger_types import (
    MAX_WINDOW_DEPENDENCIES,
    SCHEDULE,
    STORAGE_EVENT,
    TUMBLING_WINDOW,
    trigger_type,
)
from adflint.validation.restrictions import trigger_breaches

_ZONELESS = r"\d{4}-\d\d-\d\dT\d\d:\d\d(?::\d\d(?:\.\d+)?)?"
_MARKER = r"(?i)(?:_SUCCESS|\.(?:done|ok|ready|flag|trg|trigger|complete|success))$"
_REFUSED = "cannot be started"


class TriggerFault(NamedTuple):
    """A fault that no row of the tables can state. `pointer` is under `typeProperties`, and `problem` follows the
    trigger's name in a message.
    """

    pointer: Pointer
    problem: str
    remedy: str
    level: Level = ERROR
    replacement: str | None = None


@rule(
    Group.TRIGGERS,
    ERROR,
    "A trigger's settings stop it from starting or firing",
    kinds=(ResourceKind.TRIGGER,),
    schedules=True,
)
def check(trigger: Resource, context: RuleContext) -> Iterator[Violation]:
    for breach in trigger_breaches(trigger, context.factory):
        message = f'"{trigger.name}" {breach.problem}'
        yield Violation(
            level=ERROR, message=message, remedy=breach.remedy, evidence=STATIC, place=breach.place, key=breach.key
        )
    checks = {SCHEDULE.name: _schedule, TUMBLING_WINDOW.name: _window, STORAGE_EVENT.name: _storage_event}
    own = checks.get(trigger_type(trigger.type).name)
    faults = (*(own(trigger, context.factory) if own else ()), *_end_date(trigger))
    for pointer, problem, remedy, level, replacement in faults:
        yield Violation(
            level=level,
            message=f'"{trigger.name}" {problem}',
            remedy=remedy,
            evidence=STATIC,
            place=trigger.place("typeProperties", *pointer) if dig(trigger.settings, *pointer) is not None else None,
            # An end date may both lack its Z and have passed.
            key=".".join(step for step in pointer if isinstance(step, str)) + " passed" * (level is WARNING),
            replacement=replacement,
        )


def _end_date(trigger: Resource) -> Iterator[TriggerFault]:
    pointers = time_settings(trigger)[:2]
    # Whole days are compared, so that it holds in whichever zone each is meant.
    start, end = (re.match(r"\d{4}-\d\d-\d\d", as_text(dig(trigger.settings, *pointer))) for pointer in pointers)
    is_fabric = isinstance(trigger, FabricSchedule)
    move = "Move the end date under Schedule" if is_fabric else "Move or clear the end date"
    if start and end and end[0] < start[0]:
        yield TriggerFault(pointers[1], "never fires: it ends before it starts", f"{move}.")
    elif end and is_started(trigger) and state_of(trigger) == "ended":
        idle = quoted([use.name for use in trigger_targets(trigger)]) or "anything"
        problem = f"is {'on' if is_fabric else 'started'}, but ended on {end[0]}, so it no longer runs {idle}"
        remedy = f"{move}, or {'turn the schedule off' if is_fabric else 'stop the trigger'} if its work is done."
        yield TriggerFault(pointers[1], problem, remedy, WARNING)


def _schedule(trigger: Resource, factory: Factory) -> Iterator[TriggerFault]:
    recurrence = as_object(trigger.settings.get("recurrence"))
    for key in ("startTime", "endTime") if recurrence.get("timeZone") == "UTC" else ():
        if re.fullmatch(_ZONELESS, time := as_text(recurrence.get(key))):
            problem = f"{_REFUSED}: its time zone is UTC, and its {key} does not end in Z"
            yield TriggerFault(("recurrence", key), problem, f"Write {time}Z.", replacement=f"{time}Z")


def _window(trigger: Resource, factory: Factory) -> Iterator[TriggerFault]:
    for position, entry in enumerate(map(as_object, as_list(trigger.settings.get("dependsOn")))):
        offset = entry.get("offset")
        backwards = as_text(offset).startswith("-") and as_seconds(as_text(offset)[1:]) != 0
        if as_text(entry.get("type")).startswith("SelfDependency") and isinstance(offset, str | None) and not backwards:
            problem = f"{_REFUSED}: it depends on itself without a negative offset"
            yield TriggerFault(("dependsOn", position), problem, "Set the offset to minus the size of a window.")
    awaited = {use.name.lower(): use for use in uses(trigger) if use.kind is ResourceKind.TRIGGER}
    for use in awaited.values():
        other = factory.find(use.kind, use.name)
        if other and other.type and trigger_type(other.type) is not TUMBLING_WINDOW:
            problem = f'{_REFUSED}: it depends on "{other.name}", which is not a tumbling window'
            yield TriggerFault(
                use.pointer[1:], problem, "Remove the dependency, or make that trigger a tumbling window."
            )
    if len(awaited) > MAX_WINDOW_DEPENDENCIES:
        problem = f"{_REFUSED}: it depends on {len(awaited)} triggers; the limit is {MAX_WINDOW_DEPENDENCIES}"
        yield TriggerFault(("dependsOn",), problem, "Gather some of them behind one more trigger, and depend on that.")


def _storage_event(trigger: Resource, factory: Factory) -> Iterator[TriggerFault]:
    settings = trigger.settings
    yield from _path(as_text(settings.get("blobPathBeginsWith")), factory)
    ends = as_text(settings.get("blobPathEndsWith"))
    drops_empty = settings.get("ignoreEmptyBlobs") is None or as_flag(settings["ignoreEmptyBlobs"])
    if drops_empty and re.search(_MARKER, ends):
        problem = f"does not fire if the marker file {ends} is empty, since it ignores empty blobs"
        yield TriggerFault(("ignoreEmptyBlobs",), problem, "Set Ignore empty blobs to No.", NOTE)


def _path(begins: str, factory: Factory) -> Iterator[TriggerFault]:
    """Without /blobs/, nothing in the path says whether it starts with a container or with a folder."""
    pointer, path = ("blobPathBeginsWith",), begins.lstrip("/")
    first, _, rest = path.partition("/")
    if "*" in path or not re.fullmatch(r"[A-Za-z0-9][\w -]*", first) or "blobs/".startswith(rest[:6]):
        return
    if first == "blobs":
        yield TriggerFault(
            pointer, "never fires: its path has no container", f"Choose a container, to give /<container>/{path}."
        )
    # A folder named almost like the missing segment may be a slip for it.
    elif first in _containers(factory) and not rest.lower().startswith("blob"):
        whole = f"/{first}/blobs/{rest}"
        problem = "never fires: its path lacks /blobs/ between the container and the folder"
        yield TriggerFault(pointer, problem, f"Write {whole}.", replacement=whole)
    else:
        problem = "never fires: its path does not start with a container and /blobs/"
        yield TriggerFault(
            pointer, problem, "Choose the container and the folder again, to give /<container>/blobs/<folder>."
        )


@memoized
def _containers(factory: Factory) -> set[str]:
    """Those that the factory's datasets name."""
    locations = (dig(dataset.settings, "location") for dataset in factory.of_kind(ResourceKind.DATASET))
    return {as_text(dig(location, key)) for location in locations for key in ("container", "fileSystem")}


@check.unsafe_fix
def complete(draft: Draft, violation: Violation, context: RuleContext) -> Repair:
    """Add what a time or a path of a trigger plainly lacks. The trigger then starts to fire."""
    if violation.replacement is None:
        raise NoFix("only its author knows when the trigger should fire")
    pointer = ("typeProperties", *violation.key.split("."))
    draft.put(pointer, violation.replacement)
    added = "/blobs/ after the container in the path" if len(pointer) == 2 else f"the Z to the {pointer[-1]}"
    return Repair(f'Added {added} of "{draft.resource.name}"')
