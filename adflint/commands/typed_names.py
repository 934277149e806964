"""Whether a name, as a person types it, means a table or a path."""

import re
from functools import lru_cache

from adflint.accesses.locations import MAYBE, NO, STAND_IN, YES, Answer, Location, Server, Sort, covers
from adflint.accesses.servers import name_parts
from adflint.accesses.spark import file_location
from adflint.accesses.texts import Holes, holes_in, shown_text
from adflint.commands.lineage import End
from adflint.languages.sql.lexer import DEFAULT_SCHEMA

_BRACKETED = re.compile(r'\[[^\]]*\]|"[^"]*"|`[^`]*`')


def fit(name: str, end: End) -> Answer:
    """It may have any letter case, and leave out its start or its server. MAYBE is for a name with holes."""
    typed, location = _typed(name), end.location
    if end.kind is Sort.NOTEBOOK:
        return YES if name.strip().lower() in (end.name.lower(), end.name.lower().rpartition("/")[2]) else NO
    if not typed.parts or not says_something(location):
        return NO
    if name.strip().lower() in (end.name.lower(), f"{end.namespace}/{end.name}".lower(), _lakehouse(location)):
        return YES
    steps = list(map(shown_text, typed.parts))
    if end.kind is Sort.PATH:
        return _fits_path(typed, steps if typed.kind is Sort.PATH else [name.strip().lower()], end)
    own = [shown_text(part).lower() for part in location.parts]
    if typed.kind is Sort.PATH:
        return YES if steps == own[-len(steps) :] and "/" in end.name else NO
    in_spark = [shown_text(part).lower() for part in location.in_spark]
    plain = [step for step in steps if step != DEFAULT_SCHEMA]
    if steps == own[-len(steps) :] or (plain[1:] and plain == in_spark):
        return YES
    held = _lower(location)._replace(server=Server(()))
    return min(MAYBE, covers(held._replace(parts=held.parts[-len(steps) :]), typed._replace(kind=end.kind)))


@lru_cache(maxsize=64)
def _typed(name: str) -> Location:
    name = name.strip().replace("\\", "/")
    if "/" not in _BRACKETED.sub("", name):
        return Location(Sort.TABLE, Server(()), tuple((part,) for part in name_parts(name.lower())))
    # A lakehouse may stand before its Tables or Files.
    inside = re.fullmatch(r"(?:([^/:]+?)(?:\.Lakehouse)?/)?((?:Tables|Files)/.+)", name)
    found = _lower(file_location(inside[2] if inside else name, Holes(), (inside and inside[1]) or ""))
    return found if "://" in name and found.kind is Sort.PATH else found._replace(server=Server(()))


def _lower(location: Location) -> Location:
    parts = (tuple(piece.lower() if isinstance(piece, str) else piece for piece in part) for part in location.parts)
    return location._replace(parts=tuple(parts))


def _lakehouse(location: Location) -> str:
    """The lakehouse, or Spark's database, that it lies in."""
    namespace = shown_text(location.server.namespace)
    if location.is_of_spark:
        return shown_text(location.parts[0]).lower() if location.parts[1:] else ""
    database = shown_text(location.server.database)
    return database.lower() if namespace == STAND_IN + database else ""


def says_something(location: Location) -> bool:
    """A pattern that is all holes would fit every name."""
    parts = location.parts[-2:] if location.kind is not Sort.PATH else location.parts
    written = (piece for part in parts for piece in part if isinstance(piece, str) and piece.lower() != DEFAULT_SCHEMA)
    return any(re.search(r"[^\W_]", piece) for piece in written)


def _fits_path(typed: Location, steps: list[str], end: End) -> Answer:
    """By any folders in a row, or by lying in a folder or a wildcard that the step names."""
    held, namespace = _lower(end.location), shown_text(end.location.server.namespace)
    host = shown_text(typed.server.namespace).partition("://")[2]
    if host and not re.search(f"‹|^{STAND_IN}", namespace) and host != namespace.partition("://")[2]:
        return NO
    own = "/".join(["", *map(shown_text, held.parts), ""]).lower()
    if own.startswith(sought := "/".join(["", *steps, ""])) or (not host and sought in own):
        return YES
    if typed.kind is not Sort.PATH:
        return NO
    held, typed = held._replace(server=Server(())), typed._replace(server=Server(()))
    # The container may be left out, unless it is all that the step names.
    inner = held._replace(parts=held.parts[1:])
    answer = max(covers(held, typed), covers(inner, typed) if not host and says_something(inner) else NO)
    return min(answer, MAYBE) if holes_in(*held.parts) else answer
