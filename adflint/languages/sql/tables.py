"""The tables that SQL reads and writes. sqlglot parses few whole procedures, so it gets one statement at a time."""

import logging
import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import count, pairwise
from typing import TYPE_CHECKING, NamedTuple, cast

from adflint.languages.errors import NotUnderstood
from adflint.languages.expressions.embedded import HOLE
from adflint.languages.sql.lexer import (
    DEFAULT_SCHEMA,
    NOTHING,
    Kind,
    Name,
    Token,
    comma_separated,
    grouped,
    keys_in,
    name_at,
    parts_at,
    read_name,
    statements_before_doubt,
    token_at,
    tokens,
    ungrouped,
)
from adflint.languages.sql.statements import SET_OPERATORS, STATEMENTS

if TYPE_CHECKING:
    from sqlglot import exp

# Real statements take fewer than ten.
_MOVES_PER_TOKEN = 100
# Database, schema and name, as far as they are written.
Table = tuple[str, ...]
_VERBS = frozenset({"select", "insert", "update", "delete", "merge"})
_WITH_TABLES = _VERBS | {"with", "truncate", "copy"}
_STARTS = (STATEMENTS | {"select", "with", "bulk"}) - {"values"}
_CLEARING = (
    *(("truncate", "table"), ("truncate",), ("delete", "from"), ("delete",)),
    *(("drop", "table", "if", "exists"), ("drop", "table")),
)
_NARROWING = ("with", "partition")
_HINTS = ("tablock", "tablockx", "nolock", "rowlock", "holdlock", "updlock", "paglock", "readpast", "serializable")
# These move no data.
_IDLE = frozenset(
    {"use", "set", "reset", "begin", "commit", "throw", "dbcc", "describe", "desc", "show", "refresh", "explain"}
    | {"optimize", "vacuum", "analyze", "msck", "cache", "uncache", "clear", "comment", "grant", "revoke", "end"}
)
_ELSEWHERE = "reads from another server or a file"
_REMOTE = ("openrowset", "openquery", "opendatasource")
_EXECUTE = ("exec", "execute", "call")
_TAKING_STRINGS = ("sp_executesql", "sp_rename", "bulk", "copy")
_AFTER_COLUMNS = SET_OPERATORS - {"all"} | {"from", "into", "select"}
_QUERY_STARTS = (("as", "select"), ("as", "with"))
_COMPUTED, _UNPARSED = "runs SQL that it builds itself", "has a statement that was not understood"


class Tables(NamedTuple):
    """`clears` are emptied or dropped whole, on no condition. `doubts` say in a clause why a list may be short.

    `functions` are dotted names before a parenthesis, any of which may be one. `files` are read, each with the name of
    its data source if it has one. `temporary` are the views that it makes for its session.
    """

    reads: tuple[Table, ...] = ()
    writes: tuple[Table, ...] = ()
    calls: tuple[Name, ...] = ()
    doubts: tuple[str, ...] = ()
    clears: tuple[Table, ...] = ()
    functions: tuple[Name, ...] = ()
    files: tuple[tuple[str, str], ...] = ()
    temporary: tuple[str, ...] = ()


@lru_cache(maxsize=4096)
def tables_in(text: str, tsql: bool) -> Tables:
    try:
        return tables_of(grouped(tokens(text, tsql)), tsql)
    except NotUnderstood:
        return tables_of(statements_before_doubt(text), tsql)._replace(doubts=(_UNPARSED,))


def holes_are_data(text: str) -> list[bool]:
    """For each hole, whether it stands in a string that tells nothing of tables or columns, in any dialect."""
    numbers = count()
    numbered = re.sub(HOLE, lambda _: f"{HOLE}{next(numbers)}{HOLE}", text)
    as_data = set(map(str, range(next(numbers))))
    for tsql in (True, False):
        try:
            flat = [NOTHING, *tokens(numbered, tsql)]
            grouped(flat)
        except NotUnderstood:
            flat = []
        if not flat or any(_makes_strings_count(*pair) for pair in pairwise(flat)):
            as_data.clear()
        strings = (token.text for token in flat if token.kind is Kind.STRING)
        as_data &= {number for string in strings for number in string.split(HOLE)[1::2]}
    return [str(number) in as_data for number in range(text.count(HOLE))]


def _makes_strings_count(before: Token, token: Token) -> bool:
    """Whether a string nearby may be SQL, a path or a name. A hole may bring any word, except as a value in a list."""
    if token.kind is Kind.STRING:
        return before.key in ("as", *_EXECUTE)
    if HOLE in token.text:
        return before.key not in ("(", ",", "=")
    return (before.key in _EXECUTE and token.key == "(") or token.text.lower() in _TAKING_STRINGS


def tables_of(some: Sequence[Token], tsql: bool = True) -> Tables:
    """From grouped tokens. Temporary tables and the system's own are left out."""
    found: list[Tables] = []
    is_sure = not any(token.key == "if" and before.key != "table" for before, token in pairwise([NOTHING, *some]))
    for statement in statements_in(some, tsql):
        cleared = _cleared(statement) if is_sure else []
        found += [Tables(clears=tuple(filter(_is_lasting, cleared)))] if cleared else _read(statement, tsql)
        found += _beside_the_grammar(statement)
    return Tables._make(
        tuple(dict.fromkeys(item for tables in found for item in tables[field])) for field in range(len(Tables._fields))
    )


def statements_in(some: Sequence[Token], tsql: bool) -> Iterator[list[Token]]:
    current: list[Token] = []
    seen: set[str] = set()
    cases = 0
    for at, token in enumerate(some):
        ends = token.key == ";" or token.kind is Kind.GO
        if token.key == "case" or (cases and token.key == "end"):
            cases += 1 if token.key == "case" else -1
        elif current and (ends or (tsql and not cases and _starts(some, at, current[0].key, seen))):
            yield current
            current, seen, cases = [], set(), 0
        if not ends:
            current.append(token)
            seen.add(token.key)
    if current:
        yield current


def _starts(some: Sequence[Token], at: int, first: str, seen: set[str]) -> bool:
    """Whether a T-SQL statement starts here, after one that began with `first` and has had the words `seen`."""
    key, before = some[at].key, some[at - 1].key
    if key not in _STARTS or before in (".", "then", "bulk"):
        return False
    if (
        first in ("alter", "create")
        and "table" in seen
        and {before, token_at(some, at + 1).key} & {"on", "partition", "null"}
    ):
        # As in ON DELETE SET NULL and TRUNCATE PARTITION.
        return False
    if key in ("select", "with") and before == "as" and first in ("create", "alter") and "view" in seen:
        return False
    if key == "with":
        return token_at(some, at + 1).is_name and "as" in (token_at(some, at + 2).key, token_at(some, at + 3).key)
    if (
        key in _VERBS
        and (first == "with" or (first in ("create", "alter") and "as" in seen and "with" in seen))
        and seen.isdisjoint(_VERBS)
    ):
        return False
    if key == "select":
        feeds = "insert" in seen and seen.isdisjoint(("select", "values"))
        return not (feeds or before in SET_OPERATORS or (first == "create" and before == "as"))
    if key == "set":
        return before != "update" and ("update" not in seen or "set" in seen)
    return not ((key, before) in (("if", "table"), ("fetch", "rows")) or token_at(some, at + 1).key == "join")


def _cleared(statement: list[Token]) -> list[Table]:
    """The tables that it empties or drops, if no condition, join or partition narrows that."""
    for words in _CLEARING:
        if tuple(token.key for token in statement[: len(words)]) == words:
            tables, end = _listed(statement, len(words))
            is_whole = end == len(statement) or (words[0] != "delete" and statement[end].key not in _NARROWING)
            return tables if is_whole else []
    return []


def _listed(some: Sequence[Token], at: int) -> tuple[list[Table], int]:
    """The names that stand there with commas between them, and where they end."""
    tables: list[Table] = []
    while (found := parts_at(some, at))[0]:
        tables.append(tuple(part or DEFAULT_SCHEMA for part in found[0]))
        at = found[1] + (token_at(some, found[1]).key == ",")
        if at == found[1]:
            break
    return tables, at


def _after(some: Sequence[Token], *words: str) -> tuple[Table, ...]:
    """The lasting tables that are named right after one of the words."""
    named = (_listed(some, at + 1)[0][:1] for at, token in enumerate(some) if token.key in words)
    return tuple(table for listed in named for table in listed if _is_lasting(table))


def _beside_the_grammar(statement: Sequence[Token]) -> Iterator[Tables]:
    """What sqlglot's tree has no table for."""
    for at, token in enumerate(statement):
        if not token.inner:
            continue
        if token_at(statement, at - 2).key == "." and token_at(statement, at - 3).is_name:
            yield Tables(functions=(Name(statement[at - 3].text, statement[at - 1].text),))
        elif token_at(statement, at - 1).key == "openrowset" and token.inner[0].key == "bulk":
            paths = token_at(token.inner, 1).inner or token.inner[1:2]
            source = option_of(token.inner, "data_source")
            named = tuple((path.text, source) for path in paths if path.kind is Kind.STRING)
            yield Tables(files=named) if named else Tables(doubts=(_ELSEWHERE,))
        yield from _beside_the_grammar(token.inner)


def option_of(some: Sequence[Token], name: str) -> str:
    """The text or the name that is given for an option, such as LOCATION = 'a', at any depth."""
    flat = [token for token in ungrouped(some) if token.key != "="]
    return next((value.text for token, value in pairwise(flat) if token.key == name), "")


def _read(statement: list[Token], tsql: bool) -> Iterator[Tables]:
    first, second = statement[0], token_at(statement, 1)
    if first.key in _EXECUTE and second.key != "as":
        yield _executed(statement[3 if token_at(statement, 2).key == "=" else 1 :], tsql)
    elif first.key.startswith(HOLE):
        yield Tables(doubts=("has a statement that only a run would tell",))
    elif first.key in ("create", "drop", "alter", "copy", "bulk", "rename", "replace", "restore"):
        yield from _defined(statement, tsql)
    elif (first.key, second.key) == ("update", "statistics"):
        yield Tables(reads=_after(statement, "statistics"))
    elif first.key in _WITH_TABLES:
        # A hole may stand for a whole clause, which no grammar expects.
        bare = [token for at, token in enumerate(statement) if not _is_clause(statement, at)]
        yield _parsed(plain_text(statement, tsql), tsql) or _parsed(plain_text(bare, tsql), tsql) or _scanned(statement)
        outputs = next((at for at, token in enumerate(statement) if tsql and token.key == "output"), len(statement))
        yield Tables(writes=_after(statement[outputs:], "into"))
    elif first.kind is Kind.GROUP or (tsql and (first.key in _STARTS or second.key == ":")):
        yield from _subqueries(statement, tsql)
    elif tsql and first.is_name and (second.key == "." or re.match("(?i)u?sp_", first.text)):
        # The first statement of a batch needs no EXEC.
        yield _executed(statement, tsql)
    elif first.key not in _IDLE:
        yield Tables(doubts=(_UNPARSED,))


def _executed(some: Sequence[Token], tsql: bool) -> Tables:
    """From what follows EXEC."""
    name, end = name_at(some, 0)
    builtin = name.name.lower() if name else "sp_executesql"
    arguments = [item[2:] if token_at(item, 1).key == "=" else item for item in comma_separated(some[end:])]
    pieces = token_at(arguments[0], 0).inner or arguments[0]
    text = "".join(token.text for token in pieces if token.key != "+")
    is_written = bool(pieces) and all(token.kind is Kind.STRING or token.key == "+" for token in pieces)
    if builtin == "sp_executesql":
        return tables_in(text, tsql) if is_written else Tables(doubts=(_COMPUTED,))
    if builtin == "sp_rename" and is_written and (renamed := read_name(text)) and len(arguments) > 1:
        is_part = token_at(arguments[-1], 0).text.lower() in ("column", "index")
        old = tuple(filter(None, (renamed.database, renamed.schema, renamed.name)))
        return Tables(writes=(old[:-1] or old,) if is_part else (old, (*old[:-1], token_at(arguments[1], 0).text)))
    return Tables(calls=(name,) if name else ())


def _scanned(statement: Sequence[Token]) -> Tables:
    """Of a statement that does not parse, the names that plainly are tables."""
    flat = list(ungrouped(statement))
    inner = {
        flat[at - 1].text.lower() for at, token in enumerate(flat) if token.key == "as" and token_at(flat, at + 1).inner
    }
    queries = [statement, *(token.inner for token in flat if token_at(token.inner, 0).key in ("select", "with"))]
    # A name without a dot might be an alias, a function or a column.
    reads = [table for query in queries for table in _after(query, "from", "join", "using") if table[1:]]
    writes = tuple(table for table in _after(statement[:9], "into", "update", "table") if table[0].lower() not in inner)
    return Tables(tuple(reads), writes[:1] if statement[0].key != "select" else (), doubts=(_UNPARSED,))


def _subqueries(statement: Sequence[Token], tsql: bool) -> Iterator[Tables]:
    for group in (token.inner for token in statement if token.inner):
        yield from _read(list(group), tsql) if group[0].key in ("select", "with") else _subqueries(group, tsql)


def _defined(statement: list[Token], tsql: bool) -> Iterator[Tables]:
    """Of a CREATE, DROP, ALTER, RENAME, COPY INTO or BULK INSERT. Their options are too many to parse."""
    keys = [token.key for token in statement]
    nouns = ("table", "view", "into", "insert", "object", "transfer", *(("on",) if "index" in keys[:6] else ()))
    at = next((at + 1 for at, key in enumerate(keys[:9]) if key in nouns), len(keys))
    while token_at(statement, at).key in ("if", "not", "exists", "object", ":"):
        at += 1
    targets = _listed(statement, at)[0]
    if "transfer" in keys[:4] and targets:
        targets.append((statement[2].text, targets[0][-1]))
    if {"rename", "switch"}.intersection(keys) and "column" not in keys:
        targets += [(*targets[0][: -len(new)], *new) for new in _after(statement, "to") if targets]
    if {"temp", "temporary"}.intersection(keys[:at]):
        yield Tables(temporary=tuple(table[-1].lower() for table in targets))
    else:
        yield Tables(writes=tuple(filter(_is_lasting, targets)))
    if query := next((at for at, pair in enumerate(pairwise(keys), 1) if pair in _QUERY_STARTS), 0):
        yield from _read(statement[query:], tsql)
        return
    yield from _subqueries(statement, tsql)
    yield Tables(reads=_after(statement, "like", "clone") + _after(list(ungrouped(statement)), "references"))
    if keys[0] in ("bulk", "copy"):
        path = token_at(statement, keys.index("from") + 1) if "from" in keys else NOTHING
        file = path.text, option_of(statement, "data_source")
        yield (
            Tables(files=(file,))
            if path.kind is Kind.STRING
            else Tables(doubts=("loads from a place that was not read",))
        )


def _is_clause(statement: list[Token], at: int) -> bool:
    before = token_at(statement, at - 1)
    named = before.key in ("from", "join", "into", "update", "table", "select", "where", "and", "or", "by", "on")
    return statement[at].key.startswith(HOLE) and not named and before.kind is not Kind.MARK


def _without_columns(some: Sequence[Token]) -> Iterator[Token]:
    """A list after SELECT names no table unless it holds a query, and takes most of the time to parse."""
    at = 0
    while at < len(some):
        yield some[at]
        at += 1
        if some[at - 1].key == "select":
            end = next((end for end in range(at, len(some)) if some[end].key in _AFTER_COLUMNS), len(some))
            if (
                token_at(some, end).key == "from"
                and some[end - 1].key != "distinct"
                and "select" not in keys_in(some[at:end])
            ):
                yield Token(Kind.NUMBER, "1", some[at - 1].start)
                at = end


def plain_text(some: Sequence[Token], tsql: bool, with_columns: bool = False) -> str:
    """Without comments, the text of its strings, and what sqlglot does not know: DELETE TOP and the + of +=."""
    words = []
    some = some if with_columns else list(_without_columns(some))
    if token_at(some, 1).key == "top" and some[0].key != "select" and token_at(some, 2).inner:
        some = [some[0], *some[3:]]
    for at, token in enumerate(some):
        if token.key in ("+", "-", "*", "/") and token_at(some, at + 1).key == "=":
            continue
        if token_at(token.inner, 0).key in _HINTS or (
            token.key == "with" and token_at(token_at(some, at + 1).inner, 0).key in _HINTS
        ):
            continue
        joined = token.kind is Kind.MARK and token_at(some, at - 1).kind is Kind.MARK and token.key not in "+-*"
        words.append("" if joined or "." in (token.key, token_at(some, at - 1).key) else " ")
        if token.kind is Kind.GROUP:
            words.append(
                "(bulk)"
                if token_at(token.inner, 0).key == "bulk"
                else f"({plain_text(token.inner, tsql, with_columns)})"
            )
        elif token.kind is Kind.QUOTED or (token.kind is Kind.STRING and token_at(some, at - 1).key == "as"):
            words.append('"' + token.text.replace('"', '""') + '"')
        else:
            words.append("'1'" if token.kind is Kind.STRING else token.text)
    return "".join(words)


def _is_lasting(table: Table) -> bool:
    schema = table[-2].lower() if len(table) > 1 else ""
    return not table[-1].startswith(("#", "@")) and schema not in ("sys", "information_schema")


def parse_statement(text: str, dialect_name: str) -> "exp.Expression":
    """sqlglot backtracks for exponential time over some nesting, such as joins with no ON, so its moves are counted."""
    from sqlglot import Dialect

    # Its warnings quote the SQL.
    logging.getLogger("sqlglot").disabled = True
    dialect = Dialect.get_or_raise(dialect_name)
    lexed, parser = dialect.tokenize(text), dialect.parser()
    moves, advance = iter(range(_MOVES_PER_TOKEN * (len(lexed) + 1))), parser._advance

    def counted(times: int = 1) -> None:
        next(moves)
        advance(times)

    parser._advance = counted  # type: ignore[method-assign]
    (tree,) = filter(None, parser.parse(lexed, text))
    return cast("exp.Expression", tree)


@lru_cache(maxsize=4096)
def _parsed(text: str, tsql: bool) -> Tables | None:
    from sqlglot import exp

    try:
        tree = parse_statement(text, "tsql" if tsql else "")
    except Exception:
        # Besides its own errors, it raises those of Python on SQL that it does not expect.
        return None
    if isinstance(tree, exp.Command):
        return None
    nodes = list(tree.find_all(exp.Table))
    targets = [one.this for one in tree.find_all(exp.Insert, exp.Update, exp.Delete, exp.Merge, exp.Into)]
    if isinstance(tree, exp.Delete) and tree.args.get("tables"):
        targets = tree.args["tables"]
    elif isinstance(tree, exp.TruncateTable):
        targets = tree.expressions
    written = {id(one.this if isinstance(one, exp.Schema) else one) for one in targets}
    aliases = {one.alias.lower(): one for one in nodes if one.alias}
    named = {query.alias.lower() for query in tree.find_all(exp.CTE)}
    inner = named | {query.alias.lower() for query in tree.find_all(exp.Subquery)}
    reads: list[Table] = []
    writes: list[Table] = []
    doubts: list[str] = []
    for node in nodes:
        is_written = id(node) in written
        # UPDATE and DELETE may name their table by its alias.
        table = aliases.get(node.name.lower(), node) if is_written and not node.db else node
        if not table.db and table.name.lower() in (inner if is_written else named):
            doubts += ["writes through a subquery"] * is_written
        elif not isinstance(table.this, (exp.Identifier, exp.Dot)):
            is_remote = table.this.name.lower().startswith(_REMOTE) and "bulk" not in text.lower()
            doubts += [_ELSEWHERE] if is_remote else []
        elif not (table.this.args.get("temporary") or table.this.args.get("global_")):
            name = tuple(part.name for part in table.parts)
            name = (name[0], DEFAULT_SCHEMA, name[1]) if table.catalog and not table.db and len(name) == 2 else name
            (writes if is_written else reads).extend([name] * _is_lasting(name))
    return Tables(tuple(reads), tuple(writes), (), tuple(doubts))
