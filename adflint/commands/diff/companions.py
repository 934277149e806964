"""What a factory runs or has beside it, and no rule checks: SQL, notebooks and Studio's other definitions."""

import os
from collections.abc import Hashable, Iterable, Mapping, Sequence
from contextlib import suppress
from itertools import pairwise
from typing import NamedTuple

from adflint.commands.diff.settings import leaves, own_settings
from adflint.commands.diff.tables import Loss, losses_in
from adflint.languages.errors import NotUnderstood
from adflint.languages.sql.lexer import RESERVED, Kind, Token, tokens, ungrouped
from adflint.languages.sql.objects import SqlObject, read_objects
from adflint.languages.sql.procedures import Parameter, read_procedures
from adflint.model.documents import Json, ReadError
from adflint.model.json import as_object, as_text, dig
from adflint.model.resources import Resource
from adflint.service.products import ResourceKind
from adflint.sources.code.notebooks import DATABRICKS_HEADER, Cell, databricks_cells, fabric_cells, json_cells
from adflint.sources.code.sql_files import holds_sql, read_sql
from adflint.sources.definitions.contents import stem_of
from adflint.sources.discovery.layouts import OTHER_FOLDERS
from adflint.sources.files.json import parse_document
from adflint.sources.files.trees import read_bytes, read_document

PROCEDURE, SCRIPT = "procedure", "script"
_NOT_SETTINGS = ("cells", "metadata", "nbformat", "nbformat_minor")


class Companion(NamedTuple):
    """`key` tells it from others of its kind, and `file` is where it stands. Layout and comments are left out of
    `meaning`, as far as its language is known.
    """

    kind: str
    name: str
    key: Hashable
    file: str
    code: str = ""
    meaning: Hashable = None
    settings: Mapping[str, Json] = {}
    parameters: tuple[Parameter, ...] = ()
    unread: bool = False
    cells: Sequence[Cell] = ()
    defined: SqlObject | None = None
    # What the statements of a script take away.
    losses: Sequence[Loss] = ()


def read_companions(file: str, place: str) -> tuple[list[Companion], Hashable]:
    """Those of a file, and whatever else it holds. `place` is its path in both versions. Raises `ReadError`."""
    if file.lower().endswith(".sql"):
        return _sql(read_sql(file, place), file, place)
    if not file.lower().endswith((".json", ".ipynb", ".platform", ".py")):
        return [], read_bytes(file, place).replace(b"\r\n", b"\n")
    document, folder = read_document(file), os.path.dirname(file)
    text = document.text.replace("\r\n", "\n")
    if os.path.basename(file) == "notebook-content.py":
        return [_notebook(stem_of(folder), place, file, fabric_cells(text))], None
    if text.startswith(DATABRICKS_HEADER):
        return [_notebook(stem_of(file), place, file, databricks_cells(text))], None
    if file.lower().endswith(".py"):
        return [], text
    whole = parse_document(document)
    if file.lower().endswith(".ipynb"):
        return [_notebook(stem_of(file), place, file, json_cells(whole))], None
    # Private endpoints lie in folders under their network's.
    kind = next((one for one in place.split("/")[-4:-1] or [os.path.basename(folder)] if one in OTHER_FOLDERS), "")
    if kind and (name := as_text(dig(whole, "name"))):
        kind = os.path.basename(folder) if kind == "managedVirtualNetwork" else kind
        if kind == ResourceKind.NOTEBOOK:
            return [_defined_notebook(name, place, file, as_object(whole.get("properties")))], None
        script = Companion(kind, name, place, file, settings=own_settings(as_object(whole.get("properties"))))
        return [script, *_made_by_a_script(file, place)] if holds_sql(file) else [script], None
    return [], frozenset(map(repr, leaves({"value": whole}, {}).items()))


def notebook_of(resource: Resource) -> Companion:
    """One of a Synapse workspace, which may stand in a template or an archive. Raises `ReadError`."""
    whole = resource.properties or as_object(parse_document(resource.document))
    file = os.path.abspath(resource.document.path)
    return _defined_notebook(resource.name, resource.name.lower(), file, as_object(whole.get("properties", whole)))


def _defined_notebook(name: str, key: str, file: str, properties: dict[str, Json]) -> Companion:
    settings = {key: one for key, one in own_settings(properties).items() if key not in _NOT_SETTINGS}
    # Studio gives each save a new id.
    session = {
        key: one
        for key, one in as_object(dig(settings, "sessionProperties", "conf")).items()
        if "trackingId" not in key
    }
    settings["sessionProperties"] = as_object(settings.get("sessionProperties")) | {"conf": session}
    return _notebook(name, key, file, json_cells(properties))._replace(settings=settings)


def _notebook(name: str, key: str, file: str, cells: list[Cell]) -> Companion:
    """The marks between cells are not compared, but for that of the parameters."""
    code = "\n".join("# (parameters cell)\n" * cell.is_parameters + cell.text for cell in cells)
    meaning = tuple(line.rstrip() for line in code.split("\n") if line.strip())
    return Companion(ResourceKind.NOTEBOOK, name, key, file, code, meaning, cells=cells)


def _made_by_a_script(file: str, place: str) -> list[Companion]:
    """The lines of a Synapse script are told with the script."""
    with suppress(ReadError):
        return [one._replace(code="") for one in _sql(read_sql(file, place), file, place)[0]]
    return []


def _sql(text: str, file: str, place: str) -> tuple[list[Companion], Hashable]:
    found, rest = [], []
    try:
        every = list(read_objects(text))
        ends = [token.start for token in tokens(text) if token.kind is Kind.GO]
        for start, end in pairwise([0, *ends, len(text)]):
            batch = text[start:end]
            procedures, objects = read_procedures(batch, file), list(read_objects(batch))
            # A table is there twice: as itself, and as the statement that makes it.
            named = [defined for defined in objects if defined.kind]
            if len(procedures) == 1 and not procedures[0].doubt:
                name, meaning = procedures[0].name, _meaning(tokens(batch), batch)
                own = Companion(PROCEDURE, str(name), name.key, file, batch, meaning, {}, procedures[0].parameters)
                found.append(own._replace(defined=next(iter(named), None)))
            elif procedures:
                rest.append(_meaning(tokens(batch), batch))
            else:
                found += [_object(defined, batch, file) for defined in named]
                rest += [
                    _meaning(ungrouped(loose.body), batch) for loose in objects if not (loose.kind or loose.name.name)
                ]
    except NotUnderstood as doubt:
        raise ReadError(file, str(doubt)) from None
    if losses := tuple(losses_in(every)):
        found.append(Companion(SCRIPT, place, place, file, meaning=losses, losses=losses))
    return found, tuple(filter(None, rest)) or None


def _object(defined: SqlObject, batch: str, file: str) -> Companion:
    """Its name is no part of its meaning, so that it is known when it is renamed."""
    flat = list(ungrouped(defined.body))
    end = batch.find("\n", max(token.start for token in flat)) if flat else -1
    kind = "SQL " * (defined.kind in ("trigger", "source")) + defined.kind
    code = batch[defined.start : end if end > 0 else None]
    return Companion(kind, str(defined.name), defined.name.key, file, code, _meaning(flat, batch), defined=defined)


def _meaning(some: Iterable[Token], text: str) -> tuple[Hashable, ...]:
    return tuple(_sense(token, text) for token in some if token.kind is not Kind.GO and token.key != ";")


def _sense(token: Token, text: str) -> Hashable:
    """Names and keywords are the same in any letter case, and brackets change nothing around a plain name."""
    if token.kind is Kind.STRING:
        return text[token.start].upper(), token.text
    name = token.text.lower()
    is_plain = token.kind is not Kind.QUOTED or (name.isidentifier() and name not in RESERVED)
    return name if is_plain else (token.kind, name)
