"""Follows columns from statement to statement, on sqlglot's trees. Import it only when columns are asked for.

sqlglot's own `lineage` takes neither UPDATE nor MERGE, and loses a column behind a `*` over a table that it is not
given, so the scopes are resolved here.
"""

from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from functools import lru_cache

from sqlglot import exp

from adflint.languages.columns import ANY, Making, Origin, Origins, Relation, made, side_by_side, stacked
from adflint.languages.sql.keys import column_names
from adflint.languages.sql.lexer import Token, parts_at, token_at, ungrouped
from adflint.languages.sql.tables import Table, parse_statement, plain_text, statements_in, tables_of

# Gives the place of a lasting table, and its columns.
Catalogue = Callable[[Table], tuple[Hashable, Relation]]
# By alias: a relation, and its place if it is a table or a view.
_Sources = dict[str, tuple[Hashable, Relation]]
_MOVING = frozenset({"select", "with", "insert", "update", "delete", "merge"})


class ColumnReader:
    """`written` has the columns that each table gets, and `used` those that are named at all, in lower case.

    `result` is that of the last query. Temporary tables and views are seen through.
    """

    def __init__(self, catalogue: Catalogue, tsql: bool) -> None:
        self.catalogue, self._tsql = catalogue, tsql
        self.written: dict[Hashable, Relation] = {}
        self.used: dict[Hashable, set[str]] = {}
        self.result = Relation()
        self.temporary: dict[str, Relation] = {}
        self._created: dict[Hashable, list[str]] = {}

    def read(self, some: Sequence[Token]) -> None:
        for statement in statements_in(some, self._tsql):
            keys = [token.key for token in statement]
            if keys[0] in _MOVING:
                self._parsed(statement)
            elif keys[0] == "create" and {"table", "view"}.intersection(keys[:7]):
                self._create(statement, keys)
            else:
                for group in (
                    token.inner for token in ungrouped(statement[:40]) if token_at(token.inner, 0).key == "select"
                ):
                    result = self.result
                    self._parsed(group)
                    self.result = result

    def write(self, table: Table, relation: Relation) -> None:
        if table[-1].startswith(("#", "@")):
            name = _temporary(table)
            self.temporary[name] = stacked(self.temporary[name], relation, True) if name in self.temporary else relation
            return
        place = self.catalogue(table)[0]
        self.written[place] = stacked(self.written[place], relation, True) if place in self.written else relation
        named = [name.lower() for name, _ in relation.columns]
        self.used.setdefault(place, set()).update(named if relation.is_listed else [*named, ANY])

    def _create(self, statement: list[Token], keys: list[str]) -> None:
        at = next(at + 1 for at, key in enumerate(keys) if key in ("table", "view"))
        parts, end = parts_at(statement, at + 3 * (token_at(statement, at).key == "if"))
        names = column_names(token_at(statement, end).inner)
        start = next((at for at in range(end + 1, len(keys)) if keys[at - 1] == "as"), 0)
        if not parts:
            return
        if not start:
            self._created[self._place(tuple(parts))] = names
            return
        self._parsed(statement[start].inner or statement[start:])
        relation = _renamed(self.result, names) if names else self.result
        if {"temp", "temporary"}.intersection(keys[:at]):
            self.temporary[parts[-1].lower()] = relation
        else:
            self.write(tuple(parts), relation)

    def _place(self, table: Table) -> Hashable:
        return _temporary(table) if table[-1].startswith(("#", "@")) else self.catalogue(table)[0]

    def _parsed(self, statement: Sequence[Token]) -> None:
        tree = _tree(plain_text(statement, self._tsql, True), self._tsql)
        self.result = Relation()
        try:
            if tree is not None:
                self._statement(tree)
                return
        except RecursionError:
            pass
        tables = tables_of(statement, self._tsql)
        for table in (*tables.reads, *tables.writes):
            self.used.setdefault(self._place(table), set()).add(ANY)

    def _statement(self, tree: exp.Expr) -> None:
        named = self._with(tree, {})
        if isinstance(tree, exp.Insert):
            self._insert(tree.this, self._query(tree.expression, named, {}))
        elif isinstance(tree, exp.Update | exp.Merge | exp.Delete):
            self._change(tree, named)
        else:
            self.result = self._query(tree, named, {})
            if (into := tree.find(exp.Into)) and isinstance(into.this, exp.Table):
                self.write(_name(into.this), self.result)

    def _insert(self, target: exp.Expr, given: Relation) -> None:
        table = target.this if isinstance(target, exp.Schema) else target
        if isinstance(table, exp.Table):
            names = [column.name for column in target.expressions] or self._names_of(_name(table))
            self.write(_name(table), _renamed(given, names))

    def _names_of(self, table: Table) -> list[str]:
        place = self._place(table)
        known = Relation() if isinstance(place, str) else self.catalogue(table)[1]
        return self._created.get(place) or [name for name, _ in known.columns]

    def _change(self, tree: exp.Expr, named: Mapping[str, Relation]) -> None:
        """An UPDATE, a MERGE or a DELETE. Its table may go by an alias from its FROM."""
        using = tree.args.get("using")
        inputs = [tree.args.get("from_") or tree.args.get("from"), *(using if isinstance(using, list) else [using])]
        sources = self._sources([node for node in inputs if isinstance(node, exp.Expr)], named, {})
        others, target = side_by_side([relation for _, relation in sources.values()]), tree.this
        if not isinstance(target, exp.Table):
            return
        if not target.db and target.name.lower() in sources:
            tables = tree.find_all(exp.Table)
            target = next((table for table in tables if table.alias.lower() == target.name.lower()), target)
        sources = self._sources([target], named, {}) | sources
        columns: list[tuple[str, Origins]] = []
        for action in (
            [when.args["then"] for when in tree.find_all(exp.When)] if isinstance(tree, exp.Merge) else [tree]
        ):
            pairs: list[tuple[str, exp.Expr]] = []
            if isinstance(action, exp.Insert) and isinstance(action.expression, exp.Tuple):
                names = (
                    [column.name for column in action.this.expressions]
                    if action.this
                    else self._names_of(_name(target))
                )
                pairs = list(zip(names, action.expression.expressions, strict=False))
            elif isinstance(action, exp.Update):
                pairs = [(pair.this.name, pair.expression) for pair in action.expressions if isinstance(pair, exp.EQ)]
            if isinstance(action, exp.Insert | exp.Update) and not pairs:
                self.write(
                    _name(target), self._star(sources, list(sources)[1:]) if others.columns or others.rest else others
                )
            columns += [(name, self._origins(value, sources, named)) for name, value in pairs]
        self._origins_in(tree, ("where", "on", "from_", "from"), sources, named)
        for when in tree.find_all(exp.When):
            self._origins_in(when, ("condition",), sources, named)
        self.write(_name(target), stacked(Relation(tuple(columns), is_listed=True), Relation(is_listed=True), True))

    def _with(self, tree: exp.Expr, outer: Mapping[str, Relation]) -> dict[str, Relation]:
        named, clause = dict(outer), tree.args.get("with_") or tree.args.get("with")
        for query in clause.expressions if clause else ():
            # Inside itself, a recursive one adds no new origin.
            relation = self._query(query.this, named | {query.alias.lower(): Relation()} if self._tsql else named, {})
            named[query.alias.lower()] = (
                _renamed(relation, query.alias_column_names) if query.alias_column_names else relation
            )
        return named

    def _query(self, tree: exp.Expr | None, outer: Mapping[str, Relation], around: _Sources) -> Relation:
        if tree is None:
            return Relation()
        named = self._with(tree, outer) if tree.parent else dict(outer)
        if isinstance(tree, exp.Subquery):
            return self._query(tree.this, named, around)
        if isinstance(tree, exp.SetOperation):
            first, second = (self._query(side, named, around) for side in (tree.this, tree.expression))
            return stacked(first, second, False) if isinstance(tree, exp.Union) else first
        if isinstance(tree, exp.Values):
            return Relation(tuple(("", frozenset()) for _ in tree.expressions[0].expressions), is_listed=True)
        if not isinstance(tree, exp.Select):
            return Relation()
        inputs = [
            tree.args.get("from_") or tree.args.get("from"),
            *(tree.args.get("joins") or ()),
            *(tree.args.get("laterals") or ()),
        ]
        own = self._sources([node for node in inputs if node], named, around)
        sources, parts = own or around, []
        visible = own | {alias: source for alias, source in around.items() if alias not in own}
        for item in tree.expressions:
            if item.is_star and not isinstance(item, exp.Subquery):
                parts.append(
                    self._star(sources, [item.table.lower()] if isinstance(item, exp.Column) else list(sources))
                )
            else:
                parts.append(
                    Relation(
                        ((item.output_name, self._origins(item.unalias(), visible, named, list(sources))),),
                        is_listed=True,
                    )
                )
        self._origins_in(tree, ("where", "joins", "group", "having", "qualify"), visible, named)
        return side_by_side(parts)

    def _star(self, sources: _Sources, aliases: list[str]) -> Relation:
        chosen = [sources.get(alias, (None, Relation())) for alias in aliases]
        for place, relation in chosen:
            for origin in () if relation.is_listed else relation.rest:
                self.used.setdefault(origin.place, set()).add(ANY)
            self.used.setdefault(place, set()).update(name.lower() for name, _ in relation.columns)
        return side_by_side([relation for _, relation in chosen])

    def _sources(self, nodes: list[exp.Expr], named: Mapping[str, Relation], around: _Sources) -> _Sources:
        sources: _Sources = {}
        for node in nodes:
            node = node.this if isinstance(node, exp.From | exp.Join) else node
            nodes += node.args.get("joins") or ()
            place, relation = None, Relation()
            if isinstance(node, exp.Table) and not node.args.get("pivots") and node.name:
                name = _name(node)
                inner = None if name[1:] else named.get(name[0].lower()) or self.temporary.get(name[0].lower())
                if inner is not None:
                    relation = inner
                elif not name[-1].startswith(("#", "@")):
                    place, relation = self.catalogue(name)
                    self.used.setdefault(place, set())
            elif isinstance(node, exp.Subquery | exp.Lateral) and isinstance(node.this, exp.Query):
                relation = self._query(node.this, named, around | sources)
                relation = Relation() if node.args.get("pivots") else relation
            elif isinstance(node, exp.Lateral):
                origins = made(self._origins(node.this, sources, named), Making.TRANSFORMATION)
                relation = Relation(tuple((name, origins) for name in node.alias_column_names), is_listed=True)
            if node.alias_column_names:
                relation = _renamed(relation, node.alias_column_names)
            sources[node.alias_or_name.lower() or str(len(sources))] = place, relation
        return sources

    def _origins_in(
        self, tree: exp.Expr, clauses: Sequence[str], sources: _Sources, named: Mapping[str, Relation]
    ) -> None:
        """Notes the columns that these clauses use."""
        for clause in filter(None, map(tree.args.get, clauses)):
            for node in clause if isinstance(clause, list) else [clause]:
                tests = (
                    [join.args.get("on") for join in node.find_all(exp.Join)]
                    if isinstance(node, exp.From)
                    else [node.args.get("on")]
                    if isinstance(node, exp.Join)
                    else [node]
                )
                for test in filter(None, tests):
                    self._origins(test, sources, named)

    def _origins(
        self, value: exp.Expr, sources: _Sources, named: Mapping[str, Relation], nearest: Sequence[str] = ()
    ) -> Origins:
        found: set[Origin] = set()
        making = Making.IDENTITY if isinstance(value.unnest(), exp.Column) else Making.TRANSFORMATION
        for node in value.walk(prune=lambda inner: isinstance(inner, exp.Select | exp.SetOperation | exp.Column)):
            if isinstance(node, exp.Select | exp.SetOperation):
                found.update(origin for _, origins in self._query(node, named, sources).columns for origin in origins)
            elif isinstance(node, exp.Column) and not node.is_star:
                found.update(self._column(node, sources, nearest or list(sources)))
            elif isinstance(node, exp.AggFunc):
                making = Making.AGGREGATION
        return made(found, making)

    def _column(self, column: exp.Column, sources: _Sources, nearest: Sequence[str]) -> Iterator[Origin]:
        parts = [part.name for part in column.parts]
        at = next((at for at, part in enumerate(parts[:-1]) if part.lower() in sources), None)
        # Without the name of a table before it, a dotted name is a member of a column.
        name = parts[0] if at is None else parts[at + 1]
        candidates = [sources[alias] for alias in (nearest if at is None else [parts[at].lower()])]
        having = [source for source in candidates if source[1].listed(name) is not None]
        having = (
            having[:1]
            or [source for source in candidates if not source[1].is_listed]
            or (candidates if at is not None else [])
        )
        # A column that no table has any more is still asked of them.
        for place, _ in () if having else candidates:
            self.used.setdefault(place, set()).add(name.lower())
        for place, relation in having:
            origins = relation.origins(name)
            for owner in {
                place,
                *(origin.place for origin in (relation.rest if relation.listed(name) is None else ())),
            }:
                self.used.setdefault(owner, set()).add(name.lower())
            yield from origins if len(having) == 1 else ()


@lru_cache(maxsize=256)
def _tree(text: str, tsql: bool) -> exp.Expr | None:
    try:
        return parse_statement(text, "tsql" if tsql else "")
    except Exception:
        # Besides its own errors, sqlglot raises those of Python on SQL that it does not expect.
        return None


def _name(table: exp.Table) -> Table:
    this = table.this
    is_temporary = isinstance(this, exp.Expr) and (this.args.get("temporary") or this.args.get("global_"))
    mark = "@" if isinstance(this, exp.Parameter) else "#" if is_temporary else ""
    return (mark + table.name,) if mark else tuple(part.name for part in table.parts) or ("?",)


def _temporary(table: Table) -> str:
    return table[-1].lower().replace("##", "#")


def _renamed(relation: Relation, names: Sequence[str]) -> Relation:
    """By position, which is known only if all its columns are."""
    fits = relation.is_listed and len(relation.columns) == len(names)
    origins = [origins for _, origins in relation.columns] if fits else [frozenset[Origin]()] * len(names)
    return Relation(tuple(zip(names, origins, strict=True)), is_listed=bool(names))
