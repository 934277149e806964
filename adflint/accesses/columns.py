"""The columns that one step uses and writes."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import TYPE_CHECKING

from adflint.accesses.locations import Location
from adflint.accesses.modes import SentSql
from adflint.accesses.spark import spark_table
from adflint.accesses.texts import Holes
from adflint.languages.columns import ANY, Relation, stacked
from adflint.languages.data_flows.streams import Streams
from adflint.languages.sql.lexer import Token, token_at
from adflint.languages.sql.spark import spark_tokens
from adflint.model.factories import Factory
from adflint.model.json import as_list, as_text, dig
from adflint.model.memory import memoized
from adflint.service.mappings import mapped_columns
from adflint.simulator.inputs import setting
from adflint.simulator.trace import Step
from adflint.sources.code.data_flows import DataFlow
from adflint.sources.code.scripts import sql_objects, table_columns

if TYPE_CHECKING:
    from adflint.languages.sql.columns import ColumnReader

_DEEPEST_VIEW = 12


class StepColumns:
    """`written` and `used` are by location, as a `ColumnReader` has them."""

    def __init__(self, factory: Factory, holes: Holes) -> None:
        self._factory, self._holes = factory, holes
        self.written: dict[Hashable, Relation] = {}
        self.used: dict[Hashable, set[str]] = {}
        self._views: dict[Location, Relation] = {}
        self._depth = 0

    def table(self, location: Location) -> Relation:
        """With the columns that the repository gives it."""
        name = None if location.is_of_spark else location.name
        return Relation.of(location, table_columns(self._factory, name) if name else None)

    def sql(self, some: Sequence[Token], locate: Callable[[Sequence[str]], Location], tsql: bool) -> Relation:
        """Gives the result of its last query."""
        reader = self.reader(locate, tsql)
        reader.read(some)
        return reader.result

    def reader(self, locate: Callable[[Sequence[str]], Location], tsql: bool) -> "ColumnReader":
        from adflint.languages.sql.columns import ColumnReader

        def catalogue(parts: Sequence[str]) -> tuple[Location, Relation]:
            location = locate(parts)
            return location, self.view(location, locate) or self.table(location)

        reader = ColumnReader(catalogue, tsql)
        reader.written, reader.used = self.written, self.used
        return reader

    def view(self, location: Location, locate: Callable[[Sequence[str]], Location]) -> Relation | None:
        if location in self._views or (name := location.name) is None or self._depth >= _DEEPEST_VIEW:
            return self._views.get(location)
        views = [found for found in sql_objects(self._factory, name, location.is_of_spark) if found.kind == "view"]
        if not views or token_at(views[0].body, 0).inner:
            return None
        self._views[location] = Relation.of(location)
        self._depth += 1
        self._views[location] = self.sql(views[0].statements, locate, views[0].tsql)
        self._depth -= 1
        return self._views[location]

    def write(self, location: Location, relation: Relation) -> None:
        self.written[location] = relation
        named = {name.lower() for name, _ in relation.columns}
        self.used.setdefault(location, set()).update(
            named if relation.is_listed and not relation.rest else {*named, ANY}
        )

    def use(self, relation: Relation) -> None:
        """Notes all that goes into it."""
        for origin in (*(origin for _, origins in relation.columns for origin in origins), *relation.rest):
            self.used.setdefault(origin.place, set()).add(origin.column.lower())

    def copy(self, step: Step, source: Relation, sink: Location | None) -> None:
        mapped = mapped_columns(setting(step, "translator"))
        added = [
            name
            for entry in as_list(setting(step, "source", "additionalColumns"))
            if (name := as_text(dig(entry, "name")))
        ]
        source = source.with_columns((name, frozenset()) for name in added)
        if mapped:
            columns = []
            for column in mapped:
                is_placed = not column.source and source.is_listed and 0 < column.ordinal <= len(source.columns)
                name = column.source or (f"Prop_{column.ordinal - 1}" if column.ordinal else "")
                origins = (
                    source.columns[column.ordinal - 1][1]
                    if is_placed
                    else source.origins(name)
                    if name
                    else frozenset()
                )
                columns += [(column.sink, origins)] if column.sink else []
            result = Relation(tuple(columns), is_listed=len(columns) == len(mapped))
        else:
            result = source._replace(rest=frozenset()) if source.is_listed else source
        self.use(result if mapped is not None and (result.is_listed or not mapped) else source)
        if sink and mapped is not None and as_text(setting(step, "sink", "type")).lower() != "binarysink":
            self.write(sink, result)

    def flow(self, flow: DataFlow, sources: Mapping[str, Relation], sinks: Mapping[str, Location]) -> None:
        streams = Streams(flow.statements, sources)
        for name in sources:
            self.use(streams.named(name))
        for name, location in sinks.items():
            relation = streams.named(name)
            if location in self.written:
                relation = stacked(self.written[location], relation, True)
            self.write(location, relation)


@memoized
def notebook_columns(factory: Factory, sent: tuple[SentSql, ...]) -> StepColumns:
    """Many steps run a notebook that sends the same SQL."""
    holes, database = Holes(), ""
    columns = StepColumns(factory, holes)
    reader = columns.reader(lambda parts: spark_table(parts, database, holes), False)
    for text, database, target, is_view in sent:  # noqa: B007
        reader.result = Relation()
        reader.read(spark_tokens(holes.spelt(text)) if text else [])
        if target and is_view:
            reader.temporary[target[-1].lower()] = reader.result
        elif target:
            reader.write(target, reader.result)
    return columns
