"""Starting a run from a trigger: the values that each type offers, and how they become parameters."""

from __future__ import annotations

from typing import TYPE_CHECKING

from adflint.expressions.values import Input, Shape, Value
from adflint.model.documents import Pointer
from adflint.model.factories import SYNAPSE
from adflint.model.properties import as_integer, as_list, as_object, as_text, dig
from adflint.model.resources import Resource
from adflint.simulator.contexts import ResourceContext
from adflint.simulator.inputs import evaluate_sites, substitute

if TYPE_CHECKING:
    from adflint.simulator.simulation import Simulation

_TEXT = Shape("string", filled=True)
_WINDOW_SECONDS = {"minute": 60, "hour": 3600}
_WINDOW = frozenset({"windowstarttime", "windowendtime"})
_FILE = frozenset({"filename", "folderpath"})


def trigger_targets(trigger: Resource) -> list[tuple[str, Pointer]]:
    """The pipelines that it starts, each with the pointer of its entry."""
    listed = range(len(as_list(trigger.properties.get("pipelines"))))
    pointers: list[Pointer] = [("pipeline",), *(("pipelines", position) for position in listed)]
    named = [(as_text(dig(trigger.properties, *at, "pipelineReference", "referenceName")), at) for at in pointers]
    return [(name, pointer) for name, pointer in named if name]


def trigger_values(trigger: Resource, service: str, now: Value, window_start: Value = _TEXT) -> dict[str, Value]:
    """What `trigger()` and `triggerBody()` give. Members that belong to other types of trigger are absent."""
    own: dict[str, Value] = {"starttime": now}
    absent: set[str] = set()
    body, outputs = Shape(absent=_FILE | {"event"}), Shape(absent=_WINDOW)
    match trigger.type.lower():
        case "scheduletrigger":
            own["scheduledtime"] = now
            outputs = Shape(absent=_WINDOW, fields={"body": body})
        case "tumblingwindowtrigger":
            own["scheduledtime"] = now
            outputs = Shape("object", {"windowstarttime": window_start, "windowendtime": now, "body": body})
        case "blobeventstrigger":
            absent.add("scheduledtime")
            body = Shape("object", dict.fromkeys(_FILE, _TEXT), frozenset({"event"}))
            if service == SYNAPSE:
                outputs = Shape("object", {"body": body}, _WINDOW)
        case "customeventstrigger":
            absent.add("scheduledtime")
            event = Shape("object", {"eventtype": _TEXT, "subject": _TEXT})
            body = Shape("object", {"event": event}, _FILE)
        case _:
            body = outputs = Shape()
    return {
        "trigger": Input("trigger()", Shape("object", {**own, "outputs": outputs}, frozenset(absent)), "trigger"),
        "triggerBody": Input("triggerBody()", body, "trigger"),
    }


def trigger_arguments(simulation: Simulation, trigger: Resource, pipeline: Resource) -> dict[str, Value]:
    """What the trigger passes to the pipeline. Raises `StepFailed` if one of its expressions fails."""
    entry = next(at for name, at in trigger_targets(trigger) if name.lower() == pipeline.name.lower())
    entry = (*entry, "parameters")
    # The scenario's start is the end of the window.
    unit = _WINDOW_SECONDS.get(as_text(trigger.settings.get("frequency")).lower())
    interval = as_integer(trigger.settings.get("interval"))
    window_start = simulation.timestamp(-unit * interval) if unit and interval else _TEXT
    members = trigger_values(trigger, simulation.factory.service, simulation.timestamp(), window_start)
    values: dict[Pointer, Value] = {}
    sites = [site for site in trigger.sites if site.pointer[: len(entry)] == entry]
    evaluate_sites(sites, ResourceContext(simulation, "trigger", members), values, trigger)
    return as_object(substitute(dig(trigger.properties, *entry), entry, values))
