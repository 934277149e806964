"""From a step's dataset and linked service to the server and the location that they name."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from adflint.accesses.locations import STAND_IN, Location, Server, Sort
from adflint.accesses.survey import any_time, bound
from adflint.accesses.texts import Hole, Holes, deployed_name
from adflint.languages.expressions.embedded import HOLE
from adflint.languages.expressions.values import Value, inputs_of, term_of
from adflint.languages.sql.lexer import DEFAULT_SCHEMA
from adflint.model.documents import Pointer
from adflint.model.factories import Factory
from adflint.model.json import as_object, as_text, dig
from adflint.service.connectors import Connector, Dialect, connector
from adflint.service.products import ResourceKind
from adflint.simulator.inputs import dataset_settings, resolved, setting, substitute
from adflint.simulator.trace import DatasetUse, Run, Step

_HOMES = ("linkedServiceName", "linkedService", "connectionSettings", "externalReferences", "sqlPool")
_DATASETS: dict[str, Pointer] = {"source": ("inputs", 0), "sink": ("outputs", 0), "": ("typeProperties", "dataset")}
_HOSTS = (
    *("server", "data source", "host", "url", "serviceendpoint", "accountendpoint", "endpoint", "accountidentifier"),
    *("serviceuri", "serviceurl", "siteurl", "environmenturl", "sasuri", "containeruri", "accountname"),
)
DATABASE_KEYS = ("database", "initial catalog", "db", "service name", "sid")
# The settings that name the object of a dataset that has no path.
_OBJECTS = (
    *("collectionName", "collection", "entityName", "objectApiName", "listName", "openHubDestinationName"),
    *("objectName", "indexName", "path"),
)
_ADDRESS = re.compile(
    r"(?:(?P<scheme>\w+)://|tcp:|\\\\)?(?:[^/?]*@)?(?P<host>[^/,:?#]*)(?:[,:]\s*(?P<port>\d+))?(?P<path>[^?#]*)"
)
_NAME_PART = re.compile(r'\[([^\]]*)\]|"([^"]*)"|`([^`]*)`|([^.]+)')

# The servers that the configuration states, by the linked service's name in lower case.
Stated = Mapping[str, Mapping[str, str]]


class Store(NamedTuple):
    """A dataset as one step has it. `type` is the dataset's, and `home` holds the reference to the linked service."""

    settings: dict[str, Value]
    type: str = ""
    home: Value = None


def store_of(step: Step, side: str = "") -> Store:
    """`side` is a Copy's "source" or "sink", and is empty for an activity with one dataset."""
    if use := step.datasets.get(_DATASETS[side]):
        return dataset_store(use)
    inline = as_object(setting(step, *filter(None, [side]), "datasetSettings"))
    return Store(as_object(inline.get("typeProperties")), as_text(inline.get("type")), inline)


def dataset_store(use: DatasetUse) -> Store:
    properties = use.dataset.properties
    service = as_object(substitute(properties.get("linkedServiceName"), ("linkedServiceName",), use.values))
    return Store(
        dataset_settings(use), use.dataset.type, {"linkedServiceName": service, "sqlPool": properties.get("sqlPool")}
    )


def own_store(step: Step) -> Store:
    """The database of a Script or a Stored procedure activity, which has no dataset."""
    return Store({"database": setting(step, "database")}, "", {key: resolved(step, key) for key in _HOMES})


def name_parts(text: str) -> list[str]:
    """`[a].b` as its parts, without their brackets or quotes."""
    return [part for found in _NAME_PART.findall(text.strip()) if (part := "".join(found).strip())]


class Connection:
    """Where a store's linked service leads. All texts are spelt with `holes`, and `folder` starts every path on it."""

    def __init__(self, store: Store, run: Run, factory: Factory, stated: Stated, holes: Holes) -> None:
        self.store, self.holes = store, holes
        spell = holes.spell
        reference = next(filter(None, (dig(store.home, key) for key in _HOMES[:3])), None)
        name, type_, settings = self._service(reference, run, factory)
        self.has_definition, self.dialect = bool(type_), connector(type_ or store.type).dialect
        scalars = {key.lower(): value for key, value in settings.items() if not isinstance(value, dict | list)}
        written = re.findall(r"([^=;]+)=([^;]*)", spell(scalars.pop("connectionstring", None)))
        pairs = {key.strip().lower(): value.strip() for key, value in written}
        pairs |= {key: spell(value) for key, value in scalars.items() if key in (*_HOSTS, *DATABASE_KEYS, "port")}
        # What a release fills in is the same in every run, so the linked service's name can stand for it.
        service = factory.find(ResourceKind.LINKED_SERVICE, name)
        varies = bool(service and service.parameters)
        database, host = (next(filter(None, map(pairs.get, keys)), "") for keys in (DATABASE_KEYS, _HOSTS))
        self.database = spell(store.settings.get("database")) or (database if varies or HOLE not in database else "")
        if type_.lower() == "lakehouse" and not self.database:
            self.database = name
        self.folder = spell(scalars.get("fileshare"))
        # A template may leave a part of a linked service's own name open.
        self.namespace = STAND_IN + re.sub("‹([^‹›]*)›", lambda part: holes.unknown(part[1]), name)
        address, record = _ADDRESS.match(host), connector(type_)
        if known := stated.get(name.lower()):
            self.namespace, self.database = known["namespace"].rstrip("/"), known.get("database", self.database)
        elif record.scheme in ("s3", "gs"):
            self.namespace = f"{record.scheme}://"
        elif record.scheme == "bigquery":
            self.namespace, self.database = record.scheme, spell(scalars.get("projectid") or scalars.get("project"))
        elif address and address["host"].strip() and (varies or HOLE not in address["host"]):
            self._place(address, record, type_, pairs.get("port", ""))
        arguments = sorted(as_object(dig(reference, "parameters")).items())
        self._identity = holes.read(" ".join([name.lower(), *(f"{key}={spell(value)}" for key, value in arguments)]))

    def _service(self, reference: Value, run: Run, factory: Factory) -> tuple[str, str, dict[str, Value]]:
        """Its name, type and settings."""
        spell, home = self.holes.spell, self.store.home
        if pool := dig(home, "sqlPool", "referenceName"):
            return spell(pool), "AzureSqlDW", {}
        if inline := as_object(dig(reference, "properties")):
            # Fabric makes a name up for an item that is chosen by an expression.
            item, name = dig(inline, "typeProperties", "artifactId"), spell(dig(reference, "name"))
            if inputs_of(item) or (item and re.fullmatch(r"[\da-f_]{36}", name)):
                name = deployed_name(item) or spell(item)
            return name, spell(inline.get("type")), as_object(inline.get("typeProperties"))
        written = dig(reference, "referenceName") or dig(home, "externalReferences", "connection")
        name = deployed_name(written) or spell(written)
        if service := factory.find(ResourceKind.LINKED_SERVICE, name):
            use = bound(service, dig(reference, "parameters"), any_time(factory), run)
            return service.name, service.type, dataset_settings(use)
        return name or self.holes.unknown(), "", {}

    def _place(self, address: re.Match[str], record: Connector, type_: str, port: str) -> None:
        host = address["host"].strip()
        host, scheme = host if HOLE in host else host.lower(), record.scheme or address["scheme"] or type_.lower()
        if scheme in ("abfss", "wasbs"):
            host = (host if "." in host or HOLE in host else f"{host}.dfs.core.windows.net").replace(".blob.", ".dfs.")
        if scheme in ("abfss", "wasbs") or scheme.startswith("http"):
            self.folder = address["path"]
        elif scheme == "redshift":
            # The cluster and its region.
            host = re.sub(r"^([^.]+)\.[^.]+\.([^.]+)\.redshift\..*", r"\1.\2", host)
        elif scheme == "oci":
            host = host.partition(".")[0]
        elif scheme == "oracle":
            self.database = self.database or address["path"].strip("/")
        elif scheme == "file" and "\\" in host:
            host, _, self.folder = host.partition("\\")
        self.namespace = f"{scheme}://{host}" + (f":{address['port'] or port or record.port}" if record.port else "")

    def _location(self, kind: Sort, namespace: str, parts: Iterable[str], is_file: bool = False) -> Location:
        read = self.holes.read
        return Location(
            kind, Server(read(namespace), read(self.database), self._identity), tuple(map(read, parts)), is_file
        )

    def table(self, parts: Sequence[str], kind: Sort = Sort.TABLE, database: str = "") -> Location:
        database, scheme = database or self.database, self.namespace.partition(":")[0]
        # A hole may hold the schema too.
        if len(parts) == 1 and self.dialect is Dialect.TSQL and HOLE not in parts[0]:
            parts = [DEFAULT_SCHEMA, *parts]
        if scheme == "azurecosmos":
            return self._location(kind, f"{self.namespace}/dbs/{database}", ["colls", *parts])
        # A Synapse table is named without its database, and MySQL has no schemas.
        longest = {"sqlserver": 0, "mysql": 1, "teradata": 1, "hive": 1}.get(scheme, 2)
        return self._location(kind, self.namespace, [database, *parts] if database and len(parts) <= longest else parts)

    def path(self, *folders: str, file: str = "") -> Location:
        steps = [step for part in (self.folder, *folders, file) for step in re.split(r"[/\\]", part) if step]
        return self._location(Sort.PATH, self.namespace, steps, bool(file.strip("/\\")))

    def named(self, reading: Value = None) -> Location:
        """What its dataset names. `reading` holds the `storeSettings` of a source, whose wildcards replace its path."""
        settings = self.store.settings

        def text(*keys: str, within: Value = settings) -> str:
            return next(filter(None, (self.holes.spell(dig(within, key)) for key in keys)), "")

        location = settings.get("location", settings)
        if not isinstance(location, dict):
            return self.path(self.holes.spell(location))
        if "location" in settings or settings.keys() & {"folderPath", "fileName", "bucketName", "relativeUrl"}:
            if address := text("relativeUrl", within=location):
                return self.path(file=address.partition("?")[0].strip())
            folder = text("wildcardFolderPath", within=reading) or text("folderPath", "key", within=location)
            file = text("wildcardFileName", within=reading) or text("fileName", within=location)
            if prefix := text("prefix", within=reading):
                folder, file = "", f"{prefix}*"
            elif listed := dig(reading, "fileListPath"):
                file = self.holes.word(Hole(f"listed({term_of(listed)})", "listed", listed))
            return self.path(text("container", "fileSystem", "bucketName", within=location), folder, file=file)
        if table := text("table"):
            whole = [*name_parts(text("schema", "dataset", "keyspace")), *name_parts(table)]
            return self.table(whole if HOLE in table or not text("schema") else [whole[0], table.strip("[]")])
        if parts := name_parts(text("tableName")) or list(filter(None, [text(*_OBJECTS)])):
            return self.table([*name_parts(text("keyspace")), *parts])
        return self.path() if self.namespace.startswith("http") else self.table([self.holes.unknown()])
