"""Writes the same pipelines in each form that people export them in. Each writer returns the path to check."""

import json
import re
import zipfile

from builders import save, save_factory

ARM_SCHEMA = "https://schema.management.azure.com/schemas/2019-04-01/deploymentTemplate.json#"
FACTORY_TYPE = "Microsoft.DataFactory/factories"
_LISTS = ("activities", "ifTrueActivities", "ifFalseActivities", "defaultActivities", "cases")
_USERS_KEYS = ("parameters", "variables", "headers", "storedProcedureParameters", "body", "value")


def escaped(value):
    if isinstance(value, dict):
        return {key: escaped(item) for key, item in value.items()}
    if isinstance(value, list):
        return [escaped(item) for item in value]
    return "[" + value if isinstance(value, str) and value.startswith("[") else value


def arm_resource(definition, kind="pipelines", **extra):
    return {
        "name": f"[concat(parameters('factoryName'), '/{definition['name']}')]",
        "type": f"{FACTORY_TYPE}/{kind}",
        "apiVersion": "2018-06-01",
        "properties": escaped(definition["properties"]),
        **extra,
    }


def template(resources, parameters=None, variables=None):
    declared = {"factoryName": {"type": "string"}, **(parameters or {})}
    head = {"$schema": ARM_SCHEMA, "contentVersion": "1.0.0.0", "parameters": declared}
    return head | {"variables": variables or {}, "resources": resources}


def deployment(**properties):
    return {
        "type": "Microsoft.Resources/deployments",
        "name": "part",
        "apiVersion": "2022-09-01",
        "properties": properties,
    }


def arm(root, *pipelines):
    return save(root / "azuredeploy.json", template([arm_resource(one) for one in pipelines]))


def bicep(root, *pipelines):
    """A module, with symbolic names and `format`."""
    inner = {
        f"pipeline{number}": arm_resource(one, name=f"[format('{{0}}/{{1}}', parameters('owner'), '{one['name']}')]")
        for number, one in enumerate(pipelines)
    }
    module = deployment(
        expressionEvaluationOptions={"scope": "inner"},
        parameters={"owner": {"value": "[parameters('factoryName')]"}},
        template=template(inner, {"owner": {"type": "string"}}),
    )
    return save(root / "main.json", template({"module": module}))


def linked(root, *pipelines):
    links = [deployment(templateLink={"uri": f"ArmTemplate_{number}.json"}) for number in range(len(pipelines))]
    save(root / "linkedTemplates/ArmTemplate_master.json", template(links))
    for number, one in enumerate(pipelines):
        save(root / f"linkedTemplates/ArmTemplate_{number}.json", template([arm_resource(one)]))
    return root / "linkedTemplates"


def save_zip(path, members):
    path.parent.mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content if isinstance(content, str | bytes) else json.dumps(content, indent=1))
    return path


def template_zip(root, *pipelines):
    members = {
        "Sales/Sales.json": template([arm_resource(one) for one in pipelines]),
        "Sales/manifest.json": {"name": "Sales"},
    }
    return save_zip(root / "Sales.zip", members)


def support_zip(root, *pipelines):
    return save_zip(root / "support.zip", {f"pipeline\\{one['name']}.json": one for one in pipelines})


def logical_id(name):
    return name.encode().hex().ljust(32, "0")


def fabric(root, *pipelines):
    for one in pipelines:
        text = json.dumps({"properties": one["properties"]})
        for other in pipelines:
            text = text.replace(
                f'"referenceName": "{other["name"]}"', f'"referenceName": "{logical_id(other["name"])}"'
            )
        fabric_item(root, one["name"], json.loads(text))
    return root


def fabric_item(root, name, content):
    folder = root / f"{logical_id(name)[:12]}.DataPipeline"
    save(folder / ".platform", {"metadata": {"displayName": name}, "config": {"logicalId": logical_id(name)}})
    return save(folder / "pipeline-content.json", content)


def fabric_schedules(root, pipeline, *entries):
    """Each entry changes a schedule that is on, and fires every day at 06:30 UTC."""
    daily = {"type": "Daily", "times": ["06:30"], "startDateTime": "2024-01-01T00:00:00", "localTimeZoneId": "UTC"}
    daily["endDateTime"] = "2099-01-01T00:00:00"
    schedules = [
        {"enabled": entry.pop("enabled", True), "configuration": daily | entry} for entry in map(dict, entries)
    ]
    return save(root / f"{logical_id(pipeline)[:12]}.DataPipeline" / ".schedules", {"schedules": schedules})


def library(root, variables, name="Config", **value_sets):
    folder, types = root / f"{name}.VariableLibrary", {str: "String", int: "Integer", bool: "Boolean", float: "Number"}
    save(folder / ".platform", {"metadata": {"displayName": name}})
    entries = [{"name": key, "type": types[type(value)], "value": value} for key, value in variables.items()]
    save(folder / "variables.json", {"variables": entries})
    for value_set, overrides in value_sets.items():
        entries = [{"name": key, "value": value} for key, value in overrides.items()]
        save(folder / "valueSets" / f"{value_set}.json", {"name": value_set, "variableOverrides": entries})
    return folder


def rest(root, *pipelines):
    listed = [{**one, "type": f"{FACTORY_TYPE}/pipelines", "etag": "1"} for one in pipelines]
    return save(root / "listed.json", {"value": listed})


def _flattened(holder):
    flat = {key: value for key, value in holder.items() if key != "typeProperties"} | holder.get("typeProperties", {})
    return flat | {key: [_flattened(one) for one in flat[key]] for key in _LISTS if key in flat}


def _snake(value):
    if isinstance(value, list):
        return [_snake(item) for item in value]
    if not isinstance(value, dict):
        return value
    return {
        re.sub("[A-Z]", lambda capital: "_" + capital[0].lower(), key): item if key in _USERS_KEYS else _snake(item)
        for key, item in value.items()
    }


def az(root, *pipelines):
    unset = {"concurrency": None, "folder": None, "additionalProperties": None}
    return save(
        root / "az.json", [{"name": one["name"], **unset, **_flattened(one["properties"])} for one in pipelines]
    )


def sdk(root, *pipelines):
    return save(
        root / "sdk.json", [_snake({"name": one["name"], **_flattened(one["properties"])}) for one in pipelines]
    )


def loose(root, *pipelines):
    for one in pipelines:
        save(root / f"{one['name']}.JSON", one)
    return root


def git(root, *pipelines):
    return save_factory(root, *pipelines)


FORMS = [git, loose, arm, bicep, linked, template_zip, support_zip, fabric, rest, az, sdk]
