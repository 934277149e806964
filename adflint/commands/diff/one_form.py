"""Brings the pipelines of a factory and of a Fabric workspace to one form, so that only real differences are left.

The form is Fabric's, with datasets in line and no connections. Calls and notebooks go by name, a global parameter is
the library variable that took its place, and text is spelt one way however it was put together.
"""

import re
from collections.abc import Sequence

from adflint.accesses.servers import DATABASE_KEYS, name_parts
from adflint.commands.diff.pairs import paired
from adflint.commands.diff.spelling import Bound, Speller
from adflint.graphs.references import reference_graph
from adflint.graphs.valueflow import readers_of
from adflint.languages.expressions.parser import is_expression
from adflint.languages.expressions.references import ReadKind
from adflint.model.documents import Json
from adflint.model.factories import Factory
from adflint.model.json import as_object, as_seconds, as_text, dig, lowered
from adflint.model.libraries import Binding, bindings
from adflint.model.pipelines import Activity, Pipeline
from adflint.model.resources import Resource
from adflint.service.activity_types import EXECUTE_PIPELINE, FABRIC_NOTEBOOK, SYNAPSE_NOTEBOOK
from adflint.service.limits import LONG_DEFAULT_TIMEOUT
from adflint.service.products import FABRIC, ResourceKind
from adflint.sources.discovery.load import Target

_CONNECTIONS = ("linkedServiceName", "linkedService", "connectionSettings", "externalReferences", "sqlPool")
# The ids of Fabric, and what has moved into its connections.
_NOT_BEHAVIOUR = (
    *("operationType", "datasetId", "workspaceId", "functionId", "azureFunctionConnection", "pipelineId", "notebookId"),
    *("authentication", "connectVia"),
)
# Each product has settings of its own for these, so only their arrows and policy are compared.
_OWN_SETTINGS = {
    "Dataflow": ("ExecuteDataFlow", "ExecuteWranglingDataflow", "RefreshDataflow"),
    "Spark job definition": ("SparkJob", "SparkJobDefinition"),
    "HDInsight": (
        "AzureHDInsight",
        *(f"HDInsight{kind}" for kind in ("Hive", "MapReduce", "Pig", "Spark", "Streaming")),
    ),
}
_FAMILIES = {name: names[-1] for names in _OWN_SETTINGS.values() for name in names}
# Marks a dataset or a child that is not among the files, until the two sides have been held against each other.
_IS_MISSING = "\0missing"
_HOST = re.compile(r"(?:\w+://[^/@?]+|[\w-]+(?:\.[\w-]+)+(?::\d+)?)(?=[/?]|$)")


class OneForm:
    """`pairs` has the new version of each old pipeline that moved, and `targets` the two sides in the one form.

    `names` has what each of either side is called there. `variables` has the global parameter for each binding, and
    `connections` the new connections that each linked service became.
    """

    def __init__(self, old: Sequence[Target], new: Sequence[Target]) -> None:
        sides = [
            {one: factory for factory, asked in side for one in asked if isinstance(one, Pipeline)}
            for side in (old, new)
        ]
        self.homes = sides[0] | sides[1]
        self.pairs, self.prefixes = _paired(list(sides[0]), list(sides[1]), len(old))
        self.names: dict[Resource, str] = {
            one: twin.name for pair in self.pairs.items() for one, twin in (pair, pair[1:] * 2)
        }
        self.unpaired = [[one for one in side if one not in self.names] for side in sides]
        self.connections: dict[str, dict[str, None]] = {}
        self._by_id = {alias.lower(): one for one in self.homes for alias in one.aliases}
        self.variables = {twin: self._variables(*self.by_product(one, twin)) for one, twin in self.pairs.items()}
        formed = [self._pair(*pair) for pair in self.pairs.items()]
        before, after = (Factory("", [pair[side] for pair in formed], FABRIC) for side in (0, 1))
        self.targets = Target(before, before.resources), Target(after, after.resources)

    def by_product(self, old: Pipeline, new: Pipeline) -> tuple[Pipeline, Pipeline]:
        """That of Fabric last, whichever way the move goes."""
        return (old, new) if self.homes[new].service is FABRIC else (new, old)

    def child(self, call: Activity) -> Pipeline | None:
        return self.homes[call.pipeline].child(call) or self._by_id.get(call.callee.lower())

    def _variables(self, old: Pipeline, new: Pipeline) -> dict[Binding, str]:
        """Converters put a word in front of the name. Failing that, a variable is known by its value."""
        read = {one.name.lower(): one.name for step in old.activities for one in step.references(ReadKind.GLOBAL)}
        for dataset in reference_graph(self.homes[old]).dependencies([old]):
            reads = (one for site in dataset.sites for one in site.expression.references if one.kind is ReadKind.GLOBAL)
            read |= {one.name.lower(): one.name for one in reads}
        values = lowered(self.homes[old].global_parameters)
        found = {}
        for binding in bindings(new):
            own = binding.variable.lower()
            named = sorted((key for key in read if own == key or own.endswith(f"_{key}")), key=len)[-1:]
            held = binding.values_in(self.homes[new]).values()
            if keys := named or [key for key in read if values.get(key) and values[key] in held]:
                found[binding] = read[keys[0]]
        return found

    def _pair(self, old: Pipeline, new: Pipeline) -> list[Pipeline]:
        aliases = {binding.alias.lower(): name for binding, name in self.variables[new].items()}
        # What `Pipeline` has come to mean is told by itself.
        speller = Speller(aliases, bool(readers_of(self.by_product(old, new)[0], ReadKind.SYSTEM, "pipeline")))
        formed = [speller.spelt(side.properties) for side in (old, new)]
        entries: list[dict[str, tuple[dict[str, Json], dict[str, str]]]] = [{}, {}]
        for side, properties, found in zip((old, new), formed, entries, strict=True):
            for step in side.activities:
                entry = dig(properties, *step.pointer)
                found[step.key] = entry, self._activity(step, entry, speller)
            for declared in (
                entry for key in ("parameters", "variables") for entry in as_object(properties.get(key)).values()
            ):
                declared["type"] = as_text(declared.get("type")).lower()
        for (was, before), (now, after) in (
            (entries[0][key], entries[1][key]) for key in entries[0] if key in entries[1]
        ):
            _settle(was, now)
            for place in (place for place in before if before[place] and after.get(place)):
                self.connections.setdefault(before[place], {})[after[place]] = None
        for entry, _ in (pair for side in entries for pair in side.values()):
            _unmark(as_object(entry.get("typeProperties")))
        pipelines = []
        for side, properties in zip((old, new), formed, strict=True):
            properties["libraryVariables"] = {name: {} for name in sorted(speller.variables)}
            pipelines.append(Pipeline(ResourceKind.PIPELINE, new.name, properties, side.document))
        return pipelines

    def _activity(self, step: Activity, entry: dict[str, Json], speller: Speller) -> dict[str, str]:
        """Edits the entry. Gives the connection that each part of it had."""
        factory, spec = self.homes[step.pipeline], step.spec
        if spec.is_control:
            return {}
        settings = entry["typeProperties"] = as_object(entry.get("typeProperties"))
        connections = {"": _take_connection(entry) or _take_connection(settings)}
        for name, holder in (
            ("staging", settings.get("stagingSettings")),
            ("log", dig(settings, "logSettings", "logLocationSettings")),
        ):
            connections[name] = _take_connection(as_object(holder))
        _take_connection(as_object(settings.get("logStorageSettings")))
        _take_connection(as_object(settings.get("redirectIncompatibleRowSettings")))
        for side, reference in (
            ("source", dig(entry.pop("inputs", None), 0)),
            ("sink", dig(entry.pop("outputs", None), 0)),
            ("", settings.pop("dataset", None)),
        ):
            holder = as_object(settings.get(side)) if side else settings
            if written := reference or holder.get("datasetSettings"):
                holder["datasetSettings"], connections[f"{side} dataset"] = _in_line(written, factory, speller)
        if spec.runs_sql and "database" not in settings:
            settings["database"] = _database(step.raw.get("linkedServiceName"), {}, factory, speller)
        entry["type"] = spec.name or step.type
        if spec.is_call:
            child = self.child(step)
            reference = {
                "referenceName": self.names.get(child, child.name) if child else step.callee,
                "type": "PipelineReference",
            }
            entry["type"] = EXECUTE_PIPELINE.name
            settings |= {"pipeline": reference, "waitOnCompletion": factory.awaits(step), _IS_MISSING: not child}
        elif spec in (SYNAPSE_NOTEBOOK, FABRIC_NOTEBOOK):
            notebook = factory.find(ResourceKind.NOTEBOOK, as_text(step.setting("notebookId")))
            name = notebook.name if notebook else dig(settings, "notebook", "referenceName")
            arguments = as_object(settings.get("parameters") or settings.get("notebookParameters"))
            entry["type"] = FABRIC_NOTEBOOK.name
            values = {key: {"value": as_object(argument).get("value")} for key, argument in arguments.items()}
            entry["typeProperties"] = {"notebookName": name, "parameters": values}
        elif spec.name in _FAMILIES:
            entry |= {"type": _FAMILIES[spec.name], "typeProperties": {}}
        elif spec.is_request and (url := settings.pop("url", None) or settings.pop("relativeUrl", None)):
            # The host has moved into the connection.
            host = _HOST.match(url) if isinstance(url, str) else None
            connections[""] = connections[""] or (host[0] if host else "")
            settings["url"] = url[host.end() if host else 0 :].strip("/") if isinstance(url, str) else url
        for key in _NOT_BEHAVIOUR:
            settings.pop(key, None)
        return connections


def _paired(old: list[Pipeline], new: list[Pipeline], factories: int) -> tuple[dict[Pipeline, Pipeline], list[str]]:
    """By name, and then by the prefix that pairs the most. An upgrade puts each factory's name in front."""
    pairs = paired(old, new, lambda pipeline: pipeline.name.lower())
    prefixes: list[str] = []
    for _ in range(factories):
        taken = {*pairs, *pairs.values()}
        left = {one.name.lower(): one for one in old if one not in taken}
        by_prefix: dict[str, dict[Pipeline, Pipeline]] = {}
        for twin in (one for one in new if one not in taken):
            for end in (mark.end() for mark in re.finditer("_", twin.name)):
                if original := left.get(twin.name[end:].lower()):
                    by_prefix.setdefault(twin.name[:end], {})[original] = twin
        if by_prefix:
            prefixes.append(max(sorted(by_prefix), key=lambda prefix: len(by_prefix[prefix])))
            pairs |= by_prefix[prefixes[-1]]
    return pairs, prefixes


def _take_connection(holder: dict[str, Json]) -> str:
    found = [holder.pop(key, None) for key in _CONNECTIONS]
    names = (dig(reference, key) for reference in found for key in ("referenceName", "name", "connection"))
    return next(filter(None, map(as_text, names)), "")


def _in_line(written: Json, factory: Factory, speller: Speller) -> tuple[Json, str]:
    """A dataset with its arguments in place, and its connection."""
    name = as_text(dig(written, "referenceName"))
    dataset = factory.find(ResourceKind.DATASET, name)
    if name and not dataset:
        return {_IS_MISSING: True}, ""
    bound = _bound(dataset, ReadKind.DATASET, written.get("parameters")) if dataset else {}
    whole = dataset.properties if dataset else as_object(written)
    settings = as_object(speller.spelt(whole.get("typeProperties"), bound, True))
    if isinstance(table := settings.get("tableName"), str) and not is_expression(table) and "table" not in settings:
        parts = name_parts(settings.pop("tableName"))
        settings |= {"schema": ".".join(parts[:-1]) or None, "table": "".join(parts[-1:])}
    if "location" not in settings and "database" not in settings:
        settings["database"] = _database(whole.get("linkedServiceName"), bound, factory, speller)
    return {"type": whole.get("type"), "typeProperties": settings}, _take_connection(dict(whole))


def _bound(resource: Resource, kind: ReadKind, arguments: Json) -> Bound:
    given = lowered(arguments)
    return {(kind, key): given.get(key, declared.default) for key, declared in resource.parameters.items()}


def _database(reference: Json, bound: Bound, factory: Factory, speller: Speller) -> Json:
    """Fabric has it in the dataset, where a factory has it in the linked service."""
    service = factory.find(ResourceKind.LINKED_SERVICE, as_text(dig(reference, "referenceName")))
    if service is None:
        return None
    own = _bound(service, ReadKind.LINKED_SERVICE, speller.spelt(reference.get("parameters"), bound))
    settings = lowered(speller.spelt(service.settings, own, True))
    pairs = re.findall(r"([^=;]+)=([^;]*)", as_text(settings.get("connectionstring")))
    settings |= {key.strip().lower(): speller.spelt(value.strip(), {}, True) for key, value in pairs}
    return next(filter(None, (as_text(settings.get(key)) for key in DATABASE_KEYS)), None)


def _unmark(settings: dict[str, Json]) -> None:
    for owner in (settings, *(dig(settings, *side, "datasetSettings") for side in (("source",), ("sink",), ()))):
        as_object(owner).pop(_IS_MISSING, None)


def _settle(old: dict[str, Json], new: dict[str, Json]) -> None:
    """What only one side can tell is no difference."""
    sides = [as_object(entry.get("typeProperties")) for entry in (old, new)]
    missing = [side.pop(_IS_MISSING, False) for side in sides]
    if any(missing) and all("pipeline" in side for side in sides):
        sides[1]["pipeline"] = sides[0]["pipeline"]
    holders: list[tuple[list[dict[str, Json]], str]] = [
        (sides, key) for key in ("waitOnCompletion", "database", "notebookName")
    ]
    for path in (("source",), ("sink",), ()):
        owners = [as_object(dig(side, *path)) for side in sides]
        for own, other in (owners, owners[::-1]):
            if dig(own, "datasetSettings", _IS_MISSING):
                own["datasetSettings"] = other.get("datasetSettings")
        holders.append(([as_object(dig(owner, "datasetSettings", "typeProperties")) for owner in owners], "database"))
    for both, key in holders:
        if any(holder.get(key) is None for holder in both):
            for holder in both:
                holder.pop(key, None)
    # Sources differ on Fabric's default timeout, and one of them says seven days.
    policies = [as_object(entry.get("policy")) for entry in (old, new)]
    if {as_seconds(policy.get("timeout")) for policy in policies} == {None, LONG_DEFAULT_TIMEOUT}:
        for policy in policies:
            policy.pop("timeout", None)
