"""Short ways to write definitions as Studio saves them."""

import json

CONDITIONS = {"S": "Succeeded", "F": "Failed", "C": "Completed", "K": "Skipped"}
POLICY = {
    "timeout": "0.12:00:00",
    "retry": 0,
    "retryIntervalInSeconds": 30,
    "secureOutput": False,
    "secureInput": False,
}


def expr(value):
    """Wraps text that is an expression, and leaves any other value alone."""
    is_expression = isinstance(value, str) and (value.startswith("@") or "@{" in value)
    return {"value": value, "type": "Expression"} if is_expression else value


def activity(name, type_, after="", settings=None, **extra):
    """`after` is like "Load:F; Merge:FK", with S, F, C and K for the conditions. A name alone means S."""
    entries = [entry.strip().partition(":") for entry in after.split(";") if entry.strip()]
    depends_on = [
        {"activity": source, "dependencyConditions": [CONDITIONS[letter] for letter in letters or "S"]}
        for source, _, letters in entries
    ]
    properties = {key: expr(value) for key, value in (settings or {}).items() if value is not None}
    return {
        "name": name,
        "type": type_,
        "dependsOn": depends_on,
        **extra,
        "userProperties": [],
        "typeProperties": properties,
    }


def external(name, type_, after="", settings=None, policy=None, **extra):
    return activity(name, type_, after, settings, policy={**POLICY, **(policy or {})}, **extra)


def reference(name, kind="Dataset", **parameters):
    arguments = {"parameters": {key: expr(value) for key, value in parameters.items()}} if parameters else {}
    return {"referenceName": name, "type": f"{kind}Reference", **arguments}


def copy(name, after="", query="SELECT * FROM sales.Orders", **extra):
    settings = {"source": {"type": "AzureSqlSource", "sqlReaderQuery": expr(query)}, "sink": {"type": "ParquetSink"}}
    datasets = {"inputs": [reference("ds_sql")], "outputs": [reference("ds_lake")]}
    return external(name, "Copy", after, settings, **extra) | {key: extra.get(key, datasets[key]) for key in datasets}


def web(name, after="", url="https://example.com/hook", body='{"text": "See the run"}', method="POST", **extra):
    return external(name, "WebActivity", after, {"method": method, "url": url, "body": body}, **extra)


def procedure(name, after="", runs="[etl].[Run]", **arguments):
    parameters = {key: {"value": expr(value), "type": "String"} for key, value in arguments.items()}
    settings = {"storedProcedureName": runs, "storedProcedureParameters": parameters or None}
    return external(
        name, "SqlServerStoredProcedure", after, settings, linkedServiceName=reference("ls_sql", "LinkedService")
    )


def lookup(name, after="", first_row_only=True, query="SELECT TOP (100) * FROM etl.Config", **extra):
    source = {"type": "AzureSqlSource", "sqlReaderQuery": expr(query)}
    settings = {"source": source, "dataset": reference("ds_sql"), "firstRowOnly": first_row_only}
    return external(name, "Lookup", after, settings, **extra)


def metadata(name, after="", fields=("exists",)):
    return external(name, "GetMetadata", after, {"dataset": reference("ds_lake"), "fieldList": list(fields)})


def validation(name, after="", timeout=None):
    return activity(name, "Validation", after, {"dataset": reference("ds_lake"), "timeout": timeout, "sleep": 10})


def call(name, child, after="", wait=True, **arguments):
    parameters = {key: expr(value) for key, value in arguments.items()} or None
    settings = {"pipeline": reference(child, "Pipeline"), "waitOnCompletion": wait, "parameters": parameters}
    return activity(name, "ExecutePipeline", after, settings)


def set_variable(name, variable, value, after=""):
    return activity(name, "SetVariable", after, {"variableName": variable, "value": value})


def append_variable(name, variable, value, after=""):
    return activity(name, "AppendVariable", after, {"variableName": variable, "value": value})


def return_values(name, after="", **values):
    entries = [{"key": key, "value": {"type": "Expression", "content": text}} for key, text in values.items()]
    settings = {"variableName": "pipelineReturnValue", "value": entries, "setSystemVariable": True}
    return activity(name, "SetVariable", after, settings)


def wait(name, after="", seconds=60):
    return activity(name, "Wait", after, {"waitTimeInSeconds": seconds})


def fail(name, after="", message="The load failed"):
    return activity(name, "Fail", after, {"message": message, "errorCode": "1"})


def for_each(name, items, body, after="", **settings):
    return activity(name, "ForEach", after, {"items": items, **settings, "activities": body})


def until(name, condition, body, after="", timeout="0.01:00:00"):
    return activity(name, "Until", after, {"expression": condition, "activities": body, "timeout": timeout})


def if_(name, condition, then=(), otherwise=(), after=""):
    branches = {"ifTrueActivities": list(then) or None, "ifFalseActivities": list(otherwise) or None}
    return activity(name, "IfCondition", after, {"expression": condition, **branches})


def switch(name, on, cases, default=(), after=""):
    listed = [{"value": value, "activities": body} for value, body in cases.items()]
    return activity(name, "Switch", after, {"on": on, "cases": listed, "defaultActivities": list(default) or None})


def inactive(entry, mark="Succeeded"):
    return {**entry, "state": "Inactive", "onInactiveMarkAs": mark}


def declare(declarations):
    """Each entry is a type, or a pair of type and default."""
    return {
        name: {"type": entry} if isinstance(entry, str) else {"type": entry[0], "defaultValue": entry[1]}
        for name, entry in declarations.items()
    }


def pipeline(*activities, name="Main", parameters=None, variables=None, **extra):
    declared = {key: declare(value) for key, value in (("parameters", parameters), ("variables", variables)) if value}
    return {"name": name, "properties": {**extra, "activities": list(activities), **declared, "annotations": []}}


def resource(name, type_, settings=None, parameters=None, **extra):
    """A dataset, linked service or trigger."""
    declared = {"parameters": declare(parameters)} if parameters else {}
    return {"name": name, "properties": {**extra, **declared, "type": type_, "typeProperties": settings or {}}}


def save(path, definition):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(json.dumps(definition, indent="\t", ensure_ascii=False).encode())
    return path


def save_factory(root, *pipelines, **others):
    """A git layout. Each keyword is a folder, such as dataset, with its list of resources."""
    for folder, definitions in {"pipeline": pipelines, **others}.items():
        for definition in definitions:
            save(root / folder / f"{definition['name']}.json", definition)
    return root
