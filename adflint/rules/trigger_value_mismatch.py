"""A trigger passes a value that its type does not offer, or a folder path that repeats the container."""

from collections.abc import Iterator

from adflint.analysis.survey import Topic, uses
from adflint.analysis.types import readers_of
from adflint.analysis.written import Written
from adflint.expressions.errors import ExpressionError
from adflint.expressions.evaluator import value_of
from adflint.expressions.inference import TypeContext
from adflint.expressions.syntax import Call
from adflint.expressions.values import Shape
from adflint.model.activities import CALLS
from adflint.model.findings import ERROR, STATIC, Fault, Label
from adflint.model.properties import as_object, as_text, dig
from adflint.model.resources import Resource
from adflint.proofs.goals import Goal, Harm, Remark
from adflint.rules._catalogue import TRIGGERS, rule
from adflint.rules._context import Context
from adflint.simulator.inputs import dataset_settings, setting
from adflint.simulator.scenario import Scenario
from adflint.simulator.trace import Trace
from adflint.simulator.triggers import trigger_targets, trigger_values

_OFFERS = {
    "scheduletrigger": ("a schedule", "trigger().scheduledTime"),
    "tumblingwindowtrigger": ("a tumbling window", "trigger().outputs.windowStartTime or .windowEndTime"),
    "blobeventstrigger": ("a storage event", "triggerBody().fileName, .folderPath or trigger().startTime"),
    "customeventstrigger": ("a custom event", "triggerBody().event.data or trigger().startTime"),
}


@rule(
    TRIGGERS,
    ERROR,
    "A trigger passes a value that it does not have, or a path that repeats the container",
    kinds=("trigger",),
)
def check(trigger: Resource, context: Context) -> Iterator[Fault]:
    offered = TypeContext(triggers=trigger_values(trigger, context.factory.service, Shape("string")))
    for written, call, _ in uses(trigger, Topic.SCOPED):
        try:
            value_of(call, offered)
        except ExpressionError as error:
            if error.kind == "missing-property" and trigger.type.lower() in _OFFERS:
                kind, values = _OFFERS[trigger.type.lower()]
                message = f'"{trigger.name}" cannot start its pipeline: {kind} trigger has no {error.subject}'
                remedy = f"Pass {values}, or change the type of the trigger."
                place, cause = written.at(call), error.subject.lower()
                yield written.fault(ERROR, message, remedy, STATIC, place, cause, "belongs to another type of trigger")
        else:
            if call.selectors and call.selectors[-1].name == "folderpath":
                yield from _repeated_container(written, call, context)


def _repeated_container(written: Written, call: Call, context: Context) -> Iterator[Fault]:
    trigger, pointer = written.resource, written.site.pointer
    container, _, folder = as_text(trigger.settings.get("blobPathBeginsWith")).lstrip("/").partition("/blobs/")
    container = container.rstrip("/")
    name, entry = next((one for one in trigger_targets(trigger) if pointer[: len(one[1])] == one[1]), ("", ()))
    pipeline = context.factory.pipeline(name)
    if not (pipeline and container) or len(pointer) < len(entry) + 2:
        return
    parameter = str(pointer[len(entry) + 1])
    path = f"{container}/{folder.rpartition('/')[0] or 'folder'}"
    keys = ".".join(str(selector.name) for selector in call.selectors[:-1])
    term = f"{call.spelling}().{keys}{'.' if keys else ''}folderPath"
    base = Scenario(trigger=trigger.name, values={term: path})
    for reader in readers_of(pipeline, parameter):
        follow = [reader] if reader.kind in CALLS else []
        if evidence := context.prove(Goal(pipeline, _opens(container, path), [reader], follow=follow, base=base)):
            yield written.fault(
                ERROR,
                f'"{pipeline.name}" looks in {container}/{path}: both folderPath and the dataset name the container',
                f"Leave the container out: @join(skip(split({written.text[call.start : call.end]}, '/'), 1), '/').",
                evidence,
                written.at(call),
                f"{pipeline.name}/{parameter}".lower(),
                "begins with the container",
            )._replace(labels=(Label(reader.place(), "uses it as a folder"),))
            return


def _opens(container: str, path: str) -> Harm:
    def harm(trace: Trace) -> list[Remark]:
        for step in trace.steps:
            for pointer, use in step.datasets.items():
                location = as_object(dataset_settings(use).get("location"))
                wildcard = setting(step, "source", "storeSettings", "wildcardFolderPath")
                folder = as_text((wildcard if pointer[0] != "outputs" else None) or dig(location, "folderPath"))
                if container in (location.get("container"), location.get("fileSystem")) and folder.startswith(path):
                    return [Remark(step, f'"{use.dataset.name}" points at {container}/{folder}')]
        return []

    return harm
