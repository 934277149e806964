"""Converts a factory to Fabric by putting text in place of text, as Microsoft's upgrader does, but with no losses."""

import json
import re

from builders import save
from forms import library, logical_id

DATASETS = (("source", "inputs"), ("sink", "outputs"))


def read(root, kind):
    files = sorted((root / kind).glob("*.json"))
    return {
        one["name"]: one.get("properties", {}) for one in (json.loads(file.read_text("utf-8-sig")) for file in files)
    }


def steps_in(value):
    """Every activity in some JSON."""
    if (
        isinstance(value, dict)
        and {"name", "type"} <= value.keys()
        and ("dependsOn" in value or "typeProperties" in value)
    ):
        yield value
    for item in list(value.values()) if isinstance(value, dict) else value if isinstance(value, list) else ():
        yield from steps_in(item)


def as_source(value):
    value = value["value"] if isinstance(value, dict) and "value" in value else value
    if not isinstance(value, str):
        return json.dumps(value)
    if re.match(r"@[^{]", value):
        return value[1:]
    parts = [
        part if at % 2 else "'" + part.replace("'", "''") + "'"
        for at, part in enumerate(re.split(r"@\{(.*?)\}", value))
    ]
    return parts[0] if len(parts) == 1 else f"concat({', '.join(parts)})"


def filled(value, owner, arguments):
    if isinstance(value, dict) and value.get("type") == "Expression":
        return filled(value["value"], owner, arguments)
    if isinstance(value, dict):
        return {key: filled(item, owner, arguments) for key, item in value.items()}
    given = {name: entry.get("defaultValue") for name, entry in owner.get("parameters", {}).items()} | arguments
    if isinstance(value, str) and (whole := re.fullmatch(r"@dataset\(\)\.(\w+)", value)):
        return given.get(whole[1])
    return (
        re.sub(r"dataset\(\)\.(\w+)", lambda read: as_source(given.get(read[1])), value)
        if isinstance(value, str)
        else value
    )


def connection(reference):
    return {"connection": f"id-of-{reference['referenceName']}"}


def convert_step(step, datasets):
    settings = step.setdefault("typeProperties", {})
    references = [(settings[side], step.pop(key)[0]) for side, key in DATASETS if key in step]
    for holder, reference in references + ([(settings, settings.pop("dataset"))] if "dataset" in settings else []):
        dataset = datasets[reference["referenceName"]]
        own = filled(dataset.get("typeProperties", {}), dataset, reference.get("parameters", {}))
        holder["datasetSettings"] = {"type": dataset["type"], "typeProperties": own, "annotations": []}
        if "linkedServiceName" in dataset:
            holder["datasetSettings"]["externalReferences"] = connection(dataset["linkedServiceName"])
    if "linkedServiceName" in step:
        step["externalReferences"] = connection(step.pop("linkedServiceName"))
    if step["type"] == "ExecutePipeline" and "pipeline" in settings:
        step["type"] = "InvokePipeline"
        settings |= {"pipelineId": settings.pop("pipeline")["referenceName"], "operationType": "InvokeFabricPipeline"}
    if step["type"] == "SynapseNotebook":
        step |= {
            "type": "TridentNotebook",
            "typeProperties": {"notebookId": "elsewhere", "parameters": settings.get("parameters")},
        }
    if step["type"] == "WebActivity" and isinstance(settings.get("url"), str):
        settings["relativeUrl"] = re.sub(r"^https?://[^/]+", "", settings.pop("url")) or "/"
        settings.pop("authentication", None)


def as_schedule(trigger):
    recurrence = trigger["typeProperties"]["recurrence"]
    plan = recurrence.get("schedule") or {"hours": [int(recurrence["startTime"][11:13])], "minutes": [0]}
    times = [f"{hour:02}:{minute:02}" for hour in plan["hours"] for minute in plan.get("minutes", [0])]
    configuration = {
        "type": "Weekly" if "weekDays" in plan else "Daily",
        "times": times,
        "weekdays": plan.get("weekDays"),
    }
    configuration |= {"startDateTime": recurrence["startTime"][:19], "endDateTime": "2099-01-01T00:00:00"}
    return {
        "enabled": trigger.get("runtimeState") != "Stopped",
        "configuration": configuration | {"localTimeZoneId": recurrence["timeZone"]},
    }


def convert(factory, root, prefix="", edit=lambda pipelines, schedules: None):
    """`edit` may plant a loss in the converted pipelines and their schedules, each by its old name."""
    datasets, pipelines, schedules = read(factory, "dataset"), read(factory, "pipeline"), {}
    values = {
        name: entry["value"]
        for own in read(factory, "factory").values()
        for name, entry in own.get("globalParameters", {}).items()
    }
    for name, properties in pipelines.items():
        for step in list(steps_in(properties["activities"])):
            convert_step(step, datasets)
        text = re.sub(r"pipeline\(\)\.Pipeline\b", "pipeline().PipelineName", json.dumps(properties))
        text = text.replace("output.status.Output.result", "output.result")
        used = re.findall(r"globalParameters\.(\w+)", text)
        pipelines[name] = json.loads(text.replace("globalParameters.", "libraryVariables.Config_VariableLibrary_"))
        pipelines[name]["libraryVariables"] = {
            f"Config_VariableLibrary_{one}": {"libraryName": "Config", "variableName": f"VariableLibrary_{one}"}
            for one in used
        }
    for trigger in (one for one in read(factory, "trigger").values() if one["type"] == "ScheduleTrigger"):
        for entry in trigger.get("pipelines", ()):
            schedules.setdefault(entry["pipelineReference"]["referenceName"], []).append(
                as_schedule(trigger) | {"parameters": entry.get("parameters")}
            )
    edit(pipelines, schedules)
    for name, properties in pipelines.items():
        for settings in (
            step["typeProperties"] for step in steps_in(properties["activities"]) if step["type"] == "InvokePipeline"
        ):
            settings["pipelineId"] = logical_id(prefix + settings["pipelineId"])
        folder = root / f"{prefix}{name}.DataPipeline"
        save(
            folder / ".platform",
            {"metadata": {"displayName": prefix + name}, "config": {"logicalId": logical_id(prefix + name)}},
        )
        save(folder / "pipeline-content.json", {"properties": properties})
        if name in schedules:
            save(folder / ".schedules", {"schedules": schedules[name]})
    if values:
        library(root, {f"VariableLibrary_{name}": value for name, value in values.items()})
    return root
