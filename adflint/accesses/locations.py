"""A table, a path, a procedure or a notebook, and whether two of them are the same."""

import re
from enum import IntEnum, StrEnum
from fnmatch import fnmatchcase
from typing import NamedTuple

from adflint.accesses.texts import Hole, Text, holes_in, shown_text
from adflint.languages.sql.lexer import DEFAULT_SCHEMA, Name

STAND_IN = "linkedservice://"
# The tables of Spark, which a SQL pool and a lakehouse show too.
METASTORE = "spark://metastore"


class Sort(StrEnum):
    TABLE = "table"
    PATH = "path"
    PROCEDURE = "procedure"
    NOTEBOOK = "notebook"


class Server(NamedTuple):
    """`namespace` is as OpenLineage has it. `connection` is the linked service, with the arguments that it is given."""

    namespace: Text
    database: Text = ()
    connection: Text = ()


class Location(NamedTuple):
    """`parts` are those of a dotted name, or the steps of a path from its container down.

    A path `is_file` if its last step is a file's name or pattern, and `is_deep` if it reaches into subfolders.
    """

    kind: Sort
    server: Server
    parts: tuple[Text, ...]
    is_file: bool = False
    is_deep: bool = True

    @property
    def holes(self) -> list[Hole]:
        return holes_in(self.server.namespace, *self.parts)

    @property
    def name(self) -> Name | None:
        """As SQL would write it, with its database. None for a path, or if a part of it is unknown."""
        if self.kind is Sort.PATH or holes_in(*self.parts):
            return None
        name = Name.of(list(map(shown_text, self.parts)))
        return name._replace(database=name.database or shown_text(self.server.database))

    @property
    def is_of_spark(self) -> bool:
        return self.server.namespace == (METASTORE,)

    @property
    def in_spark(self) -> tuple[Text, ...]:
        """The name that Spark would have for this table: with its database, and without dbo."""
        is_whole = len(self.parts) not in (1, 2) or self.parts[0] == self.server.database or not self.server.database
        parts = self.parts if is_whole else (self.server.database, *self.parts)
        return tuple(part for part in parts if shown_text(part).lower() != DEFAULT_SCHEMA)

    @property
    def shown(self) -> tuple[str, str]:
        """Its namespace and its name, after https://openlineage.io/docs/spec/naming."""
        namespace, parts = shown_text(self.server.namespace), list(map(shown_text, self.parts))
        scheme, _, host = namespace.partition("://")
        if self.kind is not Sort.PATH:
            return namespace, ("/" if scheme in ("azurecosmos", "azurekusto") else ".").join(parts)
        if parts and scheme in ("abfss", "wasbs", "oci") and "@" not in host:
            namespace = f"{scheme}://{parts.pop(0)}@{host}"
        elif parts and scheme in ("s3", "gs") and not host:
            namespace += parts.pop(0)
        return namespace, "/".join(parts) or "/"


class Answer(IntEnum):
    NO = 0
    MAYBE = 1
    YES = 2


NO, MAYBE, YES = Answer


def overlap(one: Location, other: Location) -> Answer:
    """Whether they share data. A folder, a wildcard and a file in it do."""
    return max(covers(one, other), covers(other, one))


def covers(outer: Location, inner: Location) -> Answer:
    """Whether all of `inner` lies in `outer`. Storage tells letter cases apart, and databases do not."""
    if outer.kind is not inner.kind:
        return NO
    signs = _Signs()
    if outer.kind is Sort.TABLE and (outer.is_of_spark or inner.is_of_spark):
        wide, narrow = ([signs.of(part).lower() for part in location.in_spark] for location in (outer, inner))
        return min(map(_same, wide, narrow), default=NO) if len(wide) == len(narrow) else NO
    wide, narrow = (signs.of_name(location) for location in (outer, inner))
    if outer.kind is Sort.PATH:
        name = _path_covers(outer, inner, wide, narrow)
    else:
        # One of the two may leave out the database or the schema.
        pairs = zip(reversed(wide), reversed(narrow), strict=False)
        name = min([*(_same(*pair) for pair in pairs), YES if len(wide) == len(narrow) else MAYBE])
    server, other = outer.server, inner.server
    namespace = _same(signs.of(server.namespace).lower(), signs.of(other.namespace).lower())
    # Each stage may send two linked services for one server to different ones.
    if not (server.connection and other.connection):
        return min(name, namespace)
    connection = YES if signs.of(server.connection) == signs.of(other.connection) else MAYBE
    return min(name, max(namespace, MAYBE) if connection is YES else namespace, connection)


class _Signs:
    """Writes each hole as one private character, which is the same only where the value surely is."""

    def __init__(self) -> None:
        self._signs: dict[object, str] = {}

    def of(self, text: Text) -> str:
        return "".join([part if isinstance(part, str) else self._sign(part) for part in text])

    def _sign(self, hole: Hole) -> str:
        return self._signs.setdefault(hole if hole.is_definite else object(), chr(_FIRST_SIGN + len(self._signs)))

    def of_name(self, location: Location) -> list[str]:
        parts = list(map(self.of, location.parts))
        if location.kind is Sort.PATH:
            return parts
        parts = [part.lower() for part in parts]
        return parts[1:] if len(parts) == 3 and parts[0] == self.of(location.server.database).lower() else parts


_FIRST_SIGN = 0xF0000
_SIGN = f"[{chr(_FIRST_SIGN)}-{chr(0x10FFFF)}]+"


def _matches(text: str, pattern: str) -> bool:
    return text == pattern or fnmatchcase(text, pattern.replace("[", "[[]"))


def _same(one: str, other: str) -> Answer:
    if one == other:
        return YES
    first, second = (re.split(_SIGN, text) for text in (one, other))
    if len(first) == 1 or len(second) == 1:
        fits = _matches(one, "*".join(second)) if len(first) == 1 else _matches(other, "*".join(first))
        return MAYBE if fits and len(first) + len(second) > 2 else NO
    starts = first[0].startswith(second[0]) or second[0].startswith(first[0])
    return MAYBE if starts and (first[-1].endswith(second[-1]) or second[-1].endswith(first[-1])) else NO


def _path_covers(outer: Location, inner: Location, wide: list[str], narrow: list[str]) -> Answer:
    pattern = wide[-1] if outer.is_file else "*"
    folders, below = wide[: len(wide) - outer.is_file], narrow[: len(narrow) - inner.is_file]
    reaches = len(below) == len(folders) or (outer.is_deep and len(below) > len(folders))
    takes = pattern in ("*", "*.*") or (inner.is_file and _matches(narrow[-1], pattern))
    if wide == narrow or (reaches and takes and all(map(_matches, below, folders))):
        return YES
    # A hole may hold any number of steps.
    whole, own = re.sub(r"[*?]", chr(_FIRST_SIGN), "/".join(wide)), "/".join(narrow)
    candidates = [whole] if outer.is_file else [whole, f"{whole}/{chr(_FIRST_SIGN)}"]
    has_holes = re.search(_SIGN, "".join(wide) + own)
    return MAYBE if has_holes and any(_same(candidate, own) for candidate in candidates) else NO
