"""The uses of a name that no pipeline leads to: views, procedures, scripts, notebooks, and seeds."""

import os
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import NamedTuple

from adflint.accesses.locations import MAYBE, YES, Location, Server, Sort
from adflint.accesses.notebooks import notebook_accesses
from adflint.accesses.servers import name_parts
from adflint.accesses.spark import file_location
from adflint.accesses.texts import Holes
from adflint.commands.lineage import End, printed_ends
from adflint.commands.typed_names import fit
from adflint.languages.sql.lexer import DEFAULT_SCHEMA, Kind, loose_tokens
from adflint.languages.sql.objects import SqlObject
from adflint.model.documents import ReadError
from adflint.model.factories import Factory
from adflint.model.gaps import Gap, GapKind
from adflint.sources.code.notebooks import notebooks_of
from adflint.sources.code.scripts import Script, files_in, is_function, objects_of, sql_files
from adflint.sources.code.sql_files import holds_sql, saved_text
from adflint.sources.files.trees import is_json, read_bytes

_LARGEST_SEED = 5_000_000


class OtherUse(NamedTuple):
    """`ends` are what it reads or writes of that name. A file that only mentions the name has none."""

    kind: str
    name: str
    how: str
    path: str
    line: int
    ends: tuple[End, ...] = ()


def other_uses(name: str, factory: Factory, run: Collection[str], bare: bool) -> Iterator[OtherUse]:
    """`run` names the procedures and notebooks, in lower case, that are already listed with a step.

    A file mentions a dotted name by its last part. Unless that counts `bare`, it must have the part before it too.
    """
    word = re.split(r"[/\\]", name.strip("/\\ "))[-1] if "[" not in name and "/" in name else name_parts(name)[-1]
    spelt = re.compile(rf"(?i)(?<!\w){re.escape(word)}(?!\w)")
    qualifier = "" if bare else "".join(name_parts(name.lower())[-2:-1])
    for script in (script for script in sql_files(factory.repository) if spelt.search(script.text)):
        objects = objects_of(script, factory)
        found = [use for defined in objects for use in _in_sql(name, script, defined, factory)]
        if not found and (doubts := [doubt for defined in objects for doubt in defined.tables.doubts]):
            factory.gaps.add(Gap(GapKind.SQL, script.path, f"it mentions the name, and {doubts[0]}"))
        yield from (use for use in found if use.kind != "procedure" or use.name.lower() not in run)
        if not found and qualifier in script.text.lower() and (row := _in_a_string(script, spelt)) is not None:
            yield OtherUse("file", os.path.basename(script.path), "refers", script.path, _line(script.text, row))
    for notebook in notebooks_of(factory).every():
        if notebook.name.lower() not in run and any(spelt.search(cell.text) for cell in notebook.cells):
            touched, use = (
                notebook_accesses(notebook, {}, factory),
                OtherUse("notebook", notebook.name, "refers", notebook.file, 1),
            )
            ends = printed_ends(touched)
            # One that was not followed to its end may use the name where only its text shows it.
            is_open = touched.unresolved or any(fit(name, end) is MAYBE for end in ends)
            is_spelt = any(spelt.search(cell.text) and qualifier in cell.text.lower() for cell in notebook.cells)
            yield from list(_uses(name, use, ends)) or ([use] if is_open and is_spelt else [])
    yield from _in_data_files(factory, word, qualifier)


def _uses(name: str, use: OtherUse, ends: Iterable[End]) -> Iterator[OtherUse]:
    by_how: dict[str, list[End]] = {}
    for end in (end for end in ends if fit(name, end) is YES):
        by_how.setdefault(end.how, []).append(end)
    return (use._replace(how=how, ends=tuple(fitting)) for how, fitting in by_how.items())


def sql_end(how: str, parts: Sequence[str], kind: Sort = Sort.TABLE) -> End:
    """A name as SQL writes it, on no server."""
    whole = parts if parts[1:] else (DEFAULT_SCHEMA, *parts)
    return End.of(Location(kind, Server(()), tuple((part or DEFAULT_SCHEMA,) for part in whole)), how)


def _in_sql(name: str, script: Script, defined: SqlObject, factory: Factory) -> Iterator[OtherUse]:
    tables = defined.tables
    ends = [sql_end("reads", parts) for parts in tables.reads]
    makes_a_table = not defined.kind and bool(defined.name.name)
    ends += [sql_end("refers" if makes_a_table else "writes", parts) for parts in (*tables.writes, *tables.clears)]
    functions = (called for called in tables.functions if is_function(factory, called))
    ends += [sql_end("calls", called[:2], Sort.PROCEDURE) for called in (*tables.calls, *functions)]
    ends += [End.of(file_location(path, Holes()), "reads") for path, _ in tables.files]
    ends += [sql_end("refers", defined.name[:2])] if defined.kind in ("view", "synonym") else []
    kind, title = (
        defined.kind or ("table" if makes_a_table else "script"),
        str(defined.name) or os.path.basename(script.path),
    )
    return _uses(name, OtherUse(kind, title, "", script.path, _line(script.text, defined.start, script.path)), ends)


def _in_a_string(script: Script, spelt: re.Pattern[str]) -> int | None:
    strings = (token for token, _ in loose_tokens(script.text) if token.kind is Kind.STRING)
    return next((token.start for token in strings if spelt.search(token.text)), None)


def _line(text: str, offset: int, path: str = "") -> int:
    """A script of Synapse is one line of its JSON file."""
    return 1 if is_json(path) else text.count("\n", 0, offset) + 1


def _in_data_files(factory: Factory, word: str, qualifier: str) -> Iterator[OtherUse]:
    """JSON and CSV files in which it is a whole value, or the end of a dotted one."""
    value = re.compile(rf'(?im)(?:^|["\[,;\t|.]){re.escape(word)}\]?(?:[",;\t|\r]|$)(?!\s*:)')
    definitions = {os.path.abspath(resource.document.path) for resource in factory.resources}

    def is_data(file: str) -> bool:
        is_own = file in definitions or file.lower().endswith(".test.json")
        return file.lower().endswith((".json", ".csv")) and not is_own and not holds_sql(file)

    for file, path in files_in(factory.repository, is_data):
        try:
            if os.path.getsize(file) > _LARGEST_SEED:
                raise ReadError(path, f"it was not searched, being larger than {_LARGEST_SEED:,} bytes")
            text = saved_text(read_bytes(file, path), path)
        except (ReadError, OSError) as error:
            factory.gaps.add(Gap(GapKind.UNREAD, path, getattr(error, "message", "it cannot be read")))
            continue
        is_export = '"typeProperties"' in text or '"cell_type"' in text
        if (
            all(part in text.lower() for part in (word.lower(), qualifier))
            and not is_export
            and (found := value.search(text))
        ):
            yield OtherUse("file", os.path.basename(path), "refers", path, _line(text, found.start()))
