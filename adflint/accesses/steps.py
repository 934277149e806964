"""What one step touches, from its resolved inputs. The step may be of a run or of a survey."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import partial

from adflint.accesses.columns import StepColumns, notebook_columns
from adflint.accesses.flows import flow_ends
from adflint.accesses.locations import Location, Server, Sort
from adflint.accesses.modes import Access, Accesses, Verb
from adflint.accesses.servers import Connection, Stated, dataset_store, name_parts, own_store, store_of
from adflint.accesses.spark import file_location, spark_table
from adflint.accesses.survey import any_time, bound
from adflint.accesses.texts import Holes
from adflint.graphs.references import own_uses
from adflint.graphs.traversal import closure
from adflint.languages.columns import Relation
from adflint.languages.sql.lexer import Name, in_any_dialect
from adflint.languages.sql.objects import SqlObject
from adflint.languages.sql.tables import Tables, option_of, tables_in, tables_of
from adflint.model.documents import Json, Pointer
from adflint.model.factories import Factory
from adflint.model.json import as_flag, as_list, as_object, dig
from adflint.model.memory import memoized
from adflint.model.resources import Resource
from adflint.service.activity_types import COPY, DATA_FLOW, PROCEDURE_NAMES, SCRIPT, Language
from adflint.service.connectors import Dialect, connector
from adflint.service.products import ResourceKind
from adflint.simulator.inputs import setting
from adflint.simulator.trace import Step
from adflint.sources.code.data_flows import FLOW_CALL, called_flow
from adflint.sources.code.notebooks import notebooks_of
from adflint.sources.code.procedures import versions
from adflint.sources.code.scripts import is_function, sql_objects

# A query for Dynamics is FetchXML, and takes the place of the dataset's entity.
_FETCHED = re.compile(r"""<(?:link-)?entity\b[^<>]{0,500}?\sname\s*=\s*["']([^"']+)""")


def accesses(
    step: Step, factory: Factory, stated: Stated | None = None, notebooks: bool = False, columns: bool = False
) -> Accesses:
    """Only with `notebooks` are those read, also for the views that they make."""
    reader = _Reader(step, factory, stated or {}, notebooks)
    reader.columns = StepColumns(factory, reader.holes) if columns else None
    reader.read()
    found, known = Accesses(tuple(reader.found), tuple(dict.fromkeys(reader.unresolved))), reader.columns
    return found._replace(written=known.written, used=known.used) if known else found


def dataset_location(dataset: Resource, factory: Factory, stated: Stated, arguments: Json = None) -> Location:
    """What it names with these written arguments, or with none."""
    simulation = any_time(factory)
    store = dataset_store(bound(dataset, arguments, simulation, simulation.trace.run))
    return Connection(store, simulation.trace.run, factory, stated, Holes()).named()


@memoized
def _bodies(factory: Factory, name: Name) -> list[Tables]:
    return [tables_of(version.statements) for version in versions(factory, name)] if name.is_fixed else []


class _Reader:
    def __init__(self, step: Step, factory: Factory, stated: Stated, notebooks: bool) -> None:
        self._step, self._factory, self.holes, self._reads_notebooks = step, factory, Holes(), notebooks
        self._followed: set[tuple[Verb, Location]] = set()
        self._connect = partial(Connection, run=step.run, factory=factory, stated=stated, holes=self.holes)
        self.found: list[Access] = []
        self.unresolved: list[str] = []
        self.columns: StepColumns | None = None
        # The columns of what was read last: a dataset, a query or a procedure.
        self._result = Relation()

    def read(self) -> None:
        step, spec, spell = self._step, self._step.activity.spec, self.holes.spell
        for use in own_uses(step.activity):
            if use.kind is ResourceKind.DATASET and not self._factory.find(use.kind, use.name):
                self.unresolved.append("uses a dataset that is not among the definitions")
        if spec is COPY:
            self._side("source", Verb.READ)
            source, before = self._result, len(self.found)
            self._side("sink", Verb.WRITE)
            if self.columns:
                sinks = (access.location for access in self.found[before:] if access.pointer == ("sink",))
                self.columns.copy(step, source, next(sinks, None))
        elif spec.is_check or spec.removes_data:
            self._side("", Verb.DELETE if spec.removes_data else Verb.READ)
        elif spec.runs_sql:
            connection = self._connect(own_store(step))
            # A server that the files do not describe is most often one of Microsoft's.
            if spec is not SCRIPT or not connection.has_definition:
                connection.dialect = Dialect.TSQL
            if spec is not SCRIPT:
                name = spell(setting(step, "storedProcedureName")) or self.holes.unknown()
                self._call([Name.of(name_parts(name))], connection, ("storedProcedureName",))
            for position, script in enumerate(as_list(setting(step, "scripts")) or [None] if spec is SCRIPT else ()):
                text = spell(dig(script, "text")) if script else self.holes.unknown()
                self._sql(text, connection, ("scripts", position, "text"))
        elif spec is DATA_FLOW:
            self._flow()
        elif spec.notebook:
            self._notebook(spec.notebook.arguments)
        elif spec.is_call:
            self.unresolved.append("calls a pipeline that is not among the definitions")
        elif not (spec.is_request or spec.sends_message or spec.is_control):
            self.unresolved.append("is of a type whose tables are not read")

    def _notebook(self, arguments_key: str) -> None:
        step, factory = self._step, self._factory
        settings = ("notebook", "referenceName"), ("notebookPath",), ("notebookId",)
        pointer = next((path for path in settings if setting(step, *path)), settings[0])
        name = self.holes.spell(setting(step, *pointer)) or self.holes.unknown()
        notebook = notebooks_of(factory).run_by(step.activity, name) if self._reads_notebooks else None
        named = factory.find(ResourceKind.NOTEBOOK, name) or (notebook if pointer == ("notebookId",) else None)
        parts = (self.holes.read(named.name if named else name),)
        self.found.append(Access(Verb.CALL, Location(Sort.NOTEBOOK, Server(("notebook",)), parts), pointer))
        if notebook is None:
            self.unresolved.append("runs a notebook whose code was not found")
            return
        passed = as_object(setting(step, arguments_key))
        arguments = {
            key: value["value"] if isinstance(value, dict) and "value" in value else value
            for key, value in passed.items()
        }
        # A check never reads a notebook in this way, and the reader is slow to import.
        from adflint.accesses.notebooks import notebook_accesses

        touched = notebook_accesses(notebook, arguments, factory)
        self.unresolved += touched.unresolved
        if self.columns:
            self.columns = notebook_columns(factory, touched.sent)
        for access in touched.found:
            self._note(access._replace(pointer=pointer), None)

    def _note(self, first: Access, connection: Connection | None) -> None:
        """With what stands behind a view, a function, a synonym or an external table."""
        pending = [first]
        for access in pending:
            mode, location = access[:2]
            self.found.append(access)
            is_sql = connection.dialect is Dialect.TSQL if connection else location.is_of_spark
            if not is_sql or (name := location.name) is None or (mode, location) in self._followed:
                continue
            self._followed.add((mode, location))
            defined = sql_objects(self._factory, name) if connection else []
            defined = defined or (sql_objects(self._factory, name, True) if self._reads_notebooks else [])
            for found in defined:
                # A step that makes or drops a view does not write its tables.
                if mode is not Verb.WRITE or (connection and found.kind == "synonym") or found.kind == "table":
                    pending += self._behind(access, found, connection if found.tsql else None)

    def _behind(self, access: Access, found: SqlObject, connection: Connection | None) -> Iterator[Access]:
        tables, via = found.tables, access.via or str(found.name)
        mode = Verb.WRITE if access.mode is Verb.WRITE else Verb.READ
        if access.mode is Verb.CLEAR and found.kind != "synonym":
            return
        self.unresolved += (f"uses a {found.kind} that {doubt}" for doubt in tables.doubts)
        for parts in tables.reads:
            location = (
                connection.table(self._in_schema(parts, found.name))
                if connection
                else spark_table(parts, found.name.schema, self.holes)
            )
            yield Access(access.mode if found.kind == "synonym" else mode, location, access.pointer, via)
        yield from self._functions_and_files(tables, connection, Access(mode, access.location, access.pointer, via))

    def _functions_and_files(self, tables: Tables, connection: Connection | None, like: Access) -> Iterator[Access]:
        for name in tables.functions if connection and connection.dialect is Dialect.TSQL else ():
            if connection and is_function(self._factory, name):
                yield like._replace(mode=Verb.CALL, location=connection.table(name[:2], Sort.PROCEDURE))
        for path, source in tables.files:
            roots = (
                [option_of(found.body, "location") for found in sql_objects(self._factory, Name("", source))]
                if source
                else []
            )
            yield like._replace(location=file_location("/".join([*roots[:1], path]), self.holes))

    def _in_schema(self, parts: Sequence[str], owner: Name | None) -> list[str]:
        """A bare name in a procedure or a view is first sought in that one's own schema."""
        parts = list(filter(None, parts))
        is_own = owner and len(parts) == 1 and sql_objects(self._factory, Name(owner.schema, parts[0]))
        return [owner.schema, *parts] if owner and owner.schema and is_own else parts

    def _side(self, side: str, mode: Verb) -> None:
        step, spell = self._step, self.holes.spell
        connection, side = self._connect(store_of(step, side)), side or "source"
        settings = as_object(setting(step, side))
        dialect = connector(spell(settings.get("type")) or connection.store.type).dialect
        connection.dialect = Dialect.TSQL if dialect is Dialect.TSQL else connection.dialect
        keys = [
            path[1]
            for path, language in step.activity.spec.payloads.items()
            if path[0] == side and language is Language.SQL
        ]
        texts = {key: text for key in keys if dialect and (text := spell(settings.get(key))).strip()}
        names = {path: name for path in PROCEDURE_NAMES if path[0] == side and (name := spell(settings.get(path[-1])))}
        foreign = "" if dialect else spell(settings.get("query"))
        entities = _FETCHED.findall(foreign)
        self.found += (Access(mode, connection.table([entity]), (side, "query")) for entity in entities)
        if entities:
            self._result = Relation.of(self.found[-1].location) if len(entities) == 1 else Relation()
        if foreign.strip() and not entities:
            self.unresolved.append("sends a query in a language that is not read")
        if not (names or entities or (texts and side == "source")):
            reading = settings.get("storeSettings") or setting(step, "storeSettings")
            recursive = as_flag(dig(reading, "recursive"))
            location = connection.named(reading)._replace(
                is_deep=recursive if recursive is not None else mode is not Verb.DELETE
            )
            pointer = (side, "query") if foreign.strip() else (side,)
            self._note(Access(mode, location, pointer), connection)
            self._result = self._relation(location, connection)
            if as_flag(dig(reading, "deleteFilesAfterCompletion")):
                self.found.append(Access(Verb.DELETE, location, (side, "storeSettings", "deleteFilesAfterCompletion")))
            if spell(settings.get("tableActionOption")).lower().startswith("overwrite"):
                self.found.append(Access(Verb.CLEAR, location, (side, "tableActionOption")))
        for key, text in texts.items():
            self._sql(text, connection, (side, key))
        for path, name in names.items():
            self._call([Name.of(name_parts(name))], connection, path)

    def _sql(self, text: str, connection: Connection, pointer: Pointer) -> None:
        tables = tables_in(text, connection.dialect is Dialect.TSQL)
        self._add(tables, connection, pointer)
        self.unresolved += tables.doubts
        self._call(tables.calls, connection, pointer)
        if self.columns and any(tables[:2]):
            tsql = connection.dialect is Dialect.TSQL
            self._result = self.columns.sql(in_any_dialect(text), partial(self._locate, connection, None), tsql)

    def _locate(self, connection: Connection, via: Name | None, parts: Sequence[str]) -> Location:
        return connection.table(self._in_schema(parts, via), database=via.database if via else "")

    def _relation(self, location: Location, connection: Connection) -> Relation:
        if self.columns is None or location.kind is not Sort.TABLE:
            return Relation.of(location)
        return self.columns.view(location, partial(self._locate, connection, None)) or self.columns.table(location)

    def _add(self, tables: Tables, connection: Connection, pointer: Pointer, via: Name | None = None) -> None:
        for mode, names in ((Verb.READ, tables.reads), (Verb.CLEAR, tables.clears), (Verb.WRITE, tables.writes)):
            for parts in names:
                self._note(Access(mode, self._locate(connection, via, parts), pointer, str(via or "")), connection)
        like = Access(Verb.READ, connection.path(), pointer, str(via or ""))
        for access in self._functions_and_files(tables, connection, like):
            self._note(access, connection)

    def _call(self, procedures: Iterable[Name], connection: Connection, pointer: Pointer) -> None:
        """A procedure's tables, and those of the procedures that it runs, count as the step's."""

        def local(name: Name) -> Name:
            return name._replace(database="") if name.database.lower() == connection.database.lower() else name

        def inner(name: Name) -> list[Name]:
            return [local(called) for body in _bodies(self._factory, name) for called in body.calls]

        called = list(map(local, procedures))
        for name in closure(called, inner):
            location = connection.table(list(filter(None, name[:2])), Sort.PROCEDURE, name.database)
            self.found.append(Access(Verb.CALL, location, pointer))
            bodies = _bodies(self._factory, name) if connection.dialect is Dialect.TSQL else []
            if not bodies and name.is_fixed:
                self.unresolved.append("calls a procedure whose body was not found")
            for body in bodies:
                self._add(body, connection, pointer, name)
                self.unresolved += (f"calls a procedure that {doubt}" for doubt in body.doubts)
            for version in versions(self._factory, name) if self.columns and bodies else ():
                assert self.columns
                result = self.columns.sql(version.statements, partial(self._locate, connection, name), True)
                self._result = result if name in called else self._result

    def _flow(self) -> None:
        flow, pointer = called_flow(self._step.activity, self._factory), FLOW_CALL[1:]
        if flow is None or flow.script is None:
            cause = "whose script was not read" if flow else "that is not among the definitions"
            self.unresolved.append(f"runs a data flow {cause}")
        elif any(use.kind is ResourceKind.DATA_FLOW for use in own_uses(flow.resource)):
            self.unresolved.append("runs a flowlet, whose own sources and sinks are not read")
        sources: dict[str, Relation] = {}
        sinks: dict[str, Location] = {}
        for end in flow_ends(flow, self._step, self._factory, self.holes) if flow else ():
            connection, mode = self._connect(end.store), Verb.WRITE if end.is_sink else Verb.READ
            self._result = Relation()
            if end.procedure:
                self._call([Name.of(name_parts(end.procedure))], connection, pointer)
            elif end.query and (connection.dialect is Dialect.TSQL or connector(end.store.type).dialect):
                self._sql(end.query, connection, pointer)
            elif end.wildcards:
                written = as_object(end.store.settings.get("location"))
                container = self.holes.spell(written.get("fileSystem") or written.get("container"))
                self.found += (Access(mode, connection.path(container, file=path), pointer) for path in end.wildcards)
                self._result = Relation.of(self.found[-1].location)
            else:
                self._note(Access(mode, location := connection.named(), pointer), connection)
                self._result = self._relation(location, connection)
                sinks |= {end.name: location} if end.is_sink else {}
            sources |= {} if end.is_sink else {end.name: self._result}
            for script in end.scripts:
                self._sql(script, connection, pointer)
        if self.columns and flow:
            self.columns.flow(flow, sources, sinks)
