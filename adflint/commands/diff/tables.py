"""The tables and columns of the repository's SQL: what a change takes away, and the steps that still use it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import takewhile
from typing import NamedTuple

from adflint.accesses.locations import Sort
from adflint.accesses.modes import Verb
from adflint.accesses.servers import name_parts
from adflint.commands.derived_columns import is_table_named
from adflint.commands.diff.changes import Change, Rank, effect
from adflint.commands.diff.touches import Touched, Touches, steps_in_words, touched_by
from adflint.commands.lineage import End
from adflint.commands.other_uses import sql_end
from adflint.languages.columns import ANY
from adflint.languages.sql.keys import column_names
from adflint.languages.sql.lexer import Kind, Name, Token, as_sql, comma_separated, name_at, token_at
from adflint.languages.sql.objects import SqlObject
from adflint.languages.sql.statements import read_batch
from adflint.languages.sql.tables import Tables
from adflint.model.pipelines import Activity

TABLE_KINDS = ("table", "view")
# By lower-case name, the name as written and what else is said of the column.
Columns = Mapping[str, tuple[str, str]]


class Loss(NamedTuple):
    """A table or view that is gone under this name, or only its `column`. `text` says so."""

    table: Name
    column: str
    text: str


def columns_of(defined: SqlObject) -> Columns | None:
    """None unless they are all known, as they are not behind a `*`."""
    if defined.kind == "table":
        items = (item for item in comma_separated(token_at(defined.body, 0).inner) if column_names(item))
        return {item[0].text.lower(): (item[0].text, _as_written(item[1:])) for item in items} or None
    if listed := column_names(token_at(defined.body, 0).inner):
        return {name.lower(): (name, "") for name in listed}
    selected = read_batch(defined.statements).columns if defined.kind == "view" else None
    return (
        {column.name.lower(): (column.name, column.source or column.name) for column in selected} if selected else None
    )


def _as_written(some: Sequence[Token]) -> str:
    return as_sql(some).replace('"', "").replace(" (", "(").replace(" ,", ",")


def column_changes(table: Name, old: Columns, new: Columns, is_table: bool) -> Iterator[Loss | Change]:
    """A column that takes the place and the type of another is that one renamed."""
    gone, come = [key for key in old if key not in new], [key for key in new if key not in old]
    renamed = {
        one: twin
        for one, twin in zip(old, new, strict=False)
        if one in gone and twin in come and old[one][1].lower() == new[twin][1].lower()
    }
    for key in gone:
        fate = f'renamed to "{new[renamed[key]][0]}"' if key in renamed else "dropped"
        yield Loss(table, key, f'the column "{old[key][0]}" is {fate}')
    for key, (name, rest) in new.items() if is_table else ():
        if key in come and key not in renamed.values():
            yield Change(f'the column "{name}" is new: {rest}')
        elif key in old and old[key][1].lower() != rest.lower():
            yield Change(f'the column "{name}" is now {rest}, was {old[key][1]}')


def losses_in(objects: Sequence[SqlObject]) -> Iterator[Loss]:
    """What the statements of a script drop or rename, unless it also creates that, as migrations are written."""
    created = {defined.name.key for defined in objects if defined.kind}
    for some in (defined.body for defined in objects if not defined.kind):
        for at in range(len(some)):
            yield from (
                loss for loss in _taken_at(some, at) if loss.table.key not in created and loss.table.name[:1] != "#"
            )


def _taken_at(some: Sequence[Token], at: int) -> Iterator[Loss]:
    def after_if_exists(position: int) -> int:
        return position + 2 * (token_at(some, position).key == "if")

    verb, kind = some[at].key, token_at(some, at + 1).key
    table, end = name_at(some, after_if_exists(at + 2)) if kind in TABLE_KINDS else (None, at)
    if table and verb == "drop":
        yield Loss(table, "", "a script drops it")
    elif table and verb == "alter" and [token.key for token in some[end : end + 2]] == ["drop", "column"]:
        position = after_if_exists(end + 2)
        while (column := token_at(some, position)).is_name:
            yield Loss(table, column.text.lower(), f'a script drops the column "{column.text}"')
            position = position + 2 if token_at(some, position + 1).key == "," else len(some)
    elif verb == "sp_rename":
        arguments = takewhile(lambda token: token.key not in ("exec", "execute", ";"), some[at : at + 12])
        old, new, what, *_ = *(token.text for token in arguments if token.kind is Kind.STRING), "", "", ""
        parts = name_parts(old)
        if what.lower() == "column" and parts[1:]:
            yield Loss(Name.of(parts[:-1]), parts[-1].lower(), f'a script renames the column "{parts[-1]}" to "{new}"')
        elif parts and what.lower() in ("", "object"):
            yield Loss(Name.of(parts), "", f'a script renames it to "{new}"')


def loss_in_words(loss: Loss, lineages: Sequence[Touches]) -> Change:
    """`lineages` are those of the new version, with columns."""
    name = ".".join(loss.table.key)

    def users(*columns: str) -> list[Activity]:
        def uses(end: End) -> bool:
            return is_table_named(name, end) and (not columns or not end.used.isdisjoint(columns))

        return [step for lineage in lineages for step in lineage.users(sql_end("", loss.table.key), uses)]

    sure = users(loss.column) if loss.column else users()
    possible = [step for step in users(ANY) if step not in sure] if loss.column else []
    text = loss.text
    if sure:
        text += f", and {steps_in_words(sure)} still use{'s' * (len(sure) == 1)} it"
    if possible:
        text += f"; {steps_in_words(possible)} may use every column"
    return effect(text if sure or possible else f"{text}, and no step is known to use it", Rank.WORK)


def touched_by_sql(tables: Tables) -> Touched:
    named = (Verb.READ, tables.reads), (Verb.CLEAR, tables.clears), (Verb.WRITE, tables.writes)
    ends = [replace(sql_end("", parts), modes=frozenset({verb})) for verb, names in named for parts in names]
    ends += [replace(sql_end("", name[:2], Sort.PROCEDURE), modes=frozenset({Verb.CALL})) for name in tables.calls]
    return touched_by(ends, tables.doubts)
