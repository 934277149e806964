"""Finds the secrets that are written into a definition."""

import re
from bisect import bisect_left
from collections.abc import Callable, Container, Sequence
from datetime import date
from typing import NamedTuple

from adflint.graphs.templates import (
    Concatenation,
    concatenations,
    inner_concatenations,
    piece_at,
    read_of,
    source_offset,
    text_of,
)
from adflint.languages.expressions.embedded import HOLE
from adflint.languages.expressions.parser import is_expression, parse
from adflint.languages.expressions.references import ReadKind
from adflint.languages.expressions.syntax import Literal
from adflint.model.deployment import DeploymentFile, ParameterFile, has_token
from adflint.model.documents import Json, Pointer
from adflint.model.factories import Factory
from adflint.model.json import as_text, dig, lowered, strings_in
from adflint.model.libraries import bindings
from adflint.model.memory import memoized
from adflint.model.pipelines import Pipeline
from adflint.model.resources import Resource
from adflint.secrets.code import Code, Credential, code_in, code_of, credentials_in_code, name_offsets
from adflint.secrets.expiry import expiry_of
from adflint.secrets.patterns import (
    PASSWORD,
    credentials_in,
    has_clue,
    is_convincing,
    is_lone_key_id,
    is_marker,
    is_ordinary,
    is_placeholder,
    kind_named,
    lacks_its_at,
    mentions_credential,
    with_clues,
)
from adflint.service.products import ResourceKind
from adflint.sources.code.notebooks import notebooks_of

_WRAPPERS = ("value", "defaultValue", "content")
_NAMED_VALUES = ("parameters", "variables", "globalParameters")
# Under these, the service takes a credential's name at its word. Elsewhere "secret" is as often a vault entry's name.
_CREDENTIAL_HOLDERS = ("headers", "additionalHeaders", "authHeaders", "authentication", "body")
_MOST_COMPARED = 20


class Secret(NamedTuple):
    """`written` is how the string at `pointer` spells it, from `offset`. One that is not `sure` is only kept hidden."""

    kind: str
    value: str
    pointer: Pointer
    offset: int
    written: str
    sure: bool
    expiry: date | None = None


class Scan:
    """The secrets in some JSON. `carriers` names the parameters and variables that it uses as credentials.

    In a `connection`, a setting with a credential's name surely holds one. The objects whose ids are `plain` are
    known to hold no clue.
    """

    def __init__(
        self,
        value: Json,
        pointer: Pointer = (),
        connection: bool = False,
        plain: Container[int] = (),
        has_clue: Callable[[str], bool] = has_clue,
    ) -> None:
        self.secrets: list[Secret] = []
        self.carriers: dict[str, str] = {}
        self._connection = connection
        self._plain = plain
        self._has_clue = has_clue
        self._walk({pointer[-1] if pointer else "": value}, pointer[:-1])

    def add_carried(self, value: Json, carriers: dict[str, str]) -> None:
        """Add the literals that the JSON gives to parameters and variables of these names."""
        for pointer, text in strings_in(value):
            *outer, name = _named(pointer, value)
            if name.lower() in carriers and outer and outer[-1] in _NAMED_VALUES:
                self._string(text, pointer, carriers[name.lower()], True)

    def add_code(self, text: str, code: Code, pointer: Pointer = ()) -> None:
        """Add those of a procedure, a cell or a script."""
        self._concatenation(text, (Literal(text, 0, len(text)),), pointer, "", False, code)

    def _walk(self, value: Json, pointer: Pointer) -> None:
        for key, item in value.items() if type(value) is dict else enumerate(value):
            if type(item) is str:
                if key in _WRAPPERS or (item and type(key) is str and (kind_named(key) or mentions_credential(key))):
                    self._labelled(item, (*pointer, key), value)
                elif key == "type" and item.lower() == "securestring" and pointer[-2:-1] == ("parameters",):
                    self.carriers[str(pointer[-1]).lower()] = "secret"
                elif type(value) is list and key and _names_an_option(value[key - 1]):
                    self._string(item, (*pointer, key), "secret", False)
                elif len(item) > 7:
                    self._string(item, (*pointer, key) if key != "" else pointer, "", False)
            elif type(item) in (dict, list) and item and id(item) not in self._plain:
                self._walk(item, (*pointer, key) if key != "" else pointer)

    def _labelled(self, text: str, pointer: Pointer, owner: dict[str, Json]) -> None:
        *outer, name = [step for step in pointer if step not in _WRAPPERS] or [""]
        label = as_text(owner.get("variableName") or owner.get("name")) if pointer[-1] in _WRAPPERS else ""
        kind = kind_named(label or str(name))
        holder = outer[-1] if outer else ""
        sure = holder in _CREDENTIAL_HOLDERS or name == "functionKey"
        sure |= self._connection and holder == "typeProperties" and name != "encryptedCredential"
        sure |= str(name).startswith("fs.")
        if not kind and mentions_credential(label or str(name)) and is_convincing(PASSWORD, text) and "/" not in text:
            kind, sure = "secret", False
        # A connection string is often a SecureString with no secret in it.
        if as_text(owner.get("type")).lower() == "securestring" and not re.match(r"[\w ]+=[^;]*;", text):
            kind, sure = kind or "secret", bool(kind) or holder == "parameters"
        self._string(text, pointer, kind, sure)

    def _string(self, text: str, pointer: Pointer, kind: str, sure: bool) -> None:
        """`kind` is set if the string as a whole stands where a credential would."""
        if not kind and not self._has_clue(text):
            return
        if lacks_its_at(text):
            found = len(self.secrets)
            self._string(f"@{text.lstrip()}", pointer, kind, sure)
            shift = len(text) - len(text.lstrip()) - 1
            self.secrets[found:] = [secret._replace(offset=secret.offset + shift) for secret in self.secrets[found:]]
            return
        if "scriptLines" in pointer[-2:] or pointer[-2:] == ("typeProperties", "script"):
            self.add_code(text, Code.DATA_FLOW, pointer)
            return
        root = parse(text).root if is_expression(text) else None
        if root is None:
            # In an expression that does not parse, the literals that follow each other are taken to be joined.
            cuts = re.finditer(r"(?:(?!'\s*,\s*').)+|'\s*,\s*'()", text, re.DOTALL) if is_expression(text) else ()
            literals = tuple(Literal(cut[0], *cut.span()) for cut in cuts if cut[1] is None)
            self._concatenation(text, literals or (Literal(text, 0, len(text)),), pointer, kind, sure and not literals)
            return
        for pieces in concatenations(root):
            self._concatenation(text, pieces, pointer, kind, sure)
        for pieces in inner_concatenations(root):
            self._concatenation(text, pieces, pointer, "", False)

    def _concatenation(
        self, source: str, pieces: Concatenation, pointer: Pointer, whole: str, sure: bool, code: Code | None = None
    ) -> None:
        text = "".join(map(text_of, pieces))
        found: list[tuple[str, int, int, bool]] = []
        for kind, start, end in credentials_in(text):
            # A plain word is only taken for a password in a connection string; elsewhere it is prose or a status.
            is_word = text[start:end].isalpha() and is_ordinary(text[start:end])
            in_connection = text[:start].rstrip(" {'\"").endswith("=") and ";" in text
            again = any(start < other[2] and other[1] < end for other in found[:_MOST_COMPARED])
            found.append((kind, start, end, not again and (not is_word or in_connection)))
        if code := code or code_in(text):
            if code is not Code.SQL:
                variables = name_offsets(text, code) if found else set()
                found = [stretch for stretch in found if stretch[1] not in variables]
            found += _strings_in_code(text, code, found)
        if whole and not found:
            scheme = re.match(r"(?i)(?:token|apikey|sas|key|bearer|basic|ssws) +", text)
            found = [(whole, scheme.end() if scheme else 0, len(text), sure)]
        elif whole in (PASSWORD, "cookie"):
            found.append((whole, 0, len(text), False))
        # Of a value that is partly computed, the written parts that look like a secret are hidden.
        found += [
            (kind, *part.span(), False)
            for kind, start, end, _ in found
            if HOLE in text[start:end]
            for part in re.compile(f"[^{HOLE}\\s]{{8,}}").finditer(text, start, end)
            if is_convincing(kind, part[0])
        ]
        for kind, start, end, certain in found:
            value = text[start:end]
            if value == HOLE:
                read = read_of(piece_at(pieces, start)[0])
                if certain and read and read.name and not read.path and read.kind is not ReadKind.ACTIVITY:
                    self.carriers[read.name.lower()] = kind
            elif HOLE not in value and _is_worth_hiding(kind, value, bool(whole)):
                first, last = source_offset(source, pieces, start), source_offset(source, pieces, end - 1) + 1
                # Text just before a hole is more often a prefix, such as a user's name, than the secret.
                certain = (
                    certain
                    and is_convincing(kind, value)
                    and not is_placeholder(value)
                    and not is_lone_key_id(value, text)
                    and (text[end : end + 1] != HOLE or len(value) > 30)
                )
                expiry = expiry_of(text, start, end) if certain else None
                self.secrets.append(Secret(kind, value, pointer, first, source[first:last], certain, expiry))


def _strings_in_code(text: str, code: Code, found: Sequence[tuple[str, int, int, bool]]) -> list[Credential]:
    """Those that the tokens tell, beyond what has been `found` by its shape."""
    starts = sorted(start for _, start, _, _ in found)
    strings = []
    for string in {credential[1:3]: credential for credential in credentials_in_code(text, code)}.values():
        value, at = text[string.start : string.end], bisect_left(starts, string.start)
        is_known = at < len(starts) and starts[at] < string.end
        # Of a signed URL or a connection string, only a part is secret.
        if not is_known or starts[at] == string.start or string.kind == PASSWORD:
            is_word = value.isalpha() and is_ordinary(value)
            strings.append(string._replace(sure=string.sure and not is_known and not is_word))
    return strings


def _names_an_option(argument: Json) -> bool:
    return isinstance(argument, str) and argument.startswith("-") and "=" not in argument and bool(kind_named(argument))


def _is_worth_hiding(kind: str, value: str, whole: bool) -> bool:
    """People put words such as "test" and "change" into real passwords, so less is let through than is reported."""
    if not value or is_marker(value):
        return False
    if len(value) < 4:
        return (whole or kind == PASSWORD) and not value.isalpha()
    return not is_placeholder(value) or not is_ordinary(value)


def _named(pointer: Pointer, value: Json) -> list[str]:
    """The path without its wrappers. What a Set Variable writes counts as the variable's."""
    steps = [str(step) for step in pointer if step not in _WRAPPERS] or [""]
    if steps[-1] == "typeProperties":
        settings = pointer[: len(pointer) - pointer[::-1].index("typeProperties")]
        return ["variables", as_text(dig(value, *settings, "variableName"))]
    return [""] if steps[-1] == "type" else steps


@memoized
def scan(resource: Resource, factory: Factory) -> Scan:
    if isinstance(resource, DeploymentFile):
        return _stage_values(resource)
    # Most definitions hold no clue at all, and share most of their strings, so each string is searched once.
    searched, clues = _searched(factory)
    if new := resource.texts - searched:
        clues |= with_clues(new)
        searched |= new
    if clues.isdisjoint(resource.texts):
        return Scan(None)
    activities = resource.activities if isinstance(resource, Pipeline) else ()
    plain = {
        id(one.raw)
        for one in activities
        if not one.branches and clues.isdisjoint(one.inventory.texts) and clues.isdisjoint((one.name, one.description))
    }
    connection = resource.kind is ResourceKind.LINKED_SERVICE
    found = Scan(
        resource.properties, (), connection, plain, lambda text: text in clues if text in searched else has_clue(text)
    )
    for binding in bindings(resource):
        if kind := found.carriers.get(binding.alias.lower()) or kind_named(binding.alias):
            found.carriers[binding.variable.lower()] = kind
    if found.carriers:
        found.add_carried(resource.properties, dict(found.carriers))
    return found


def _stage_values(file: DeploymentFile) -> Scan:
    """Each secret has the pointer of its parameter or row, since no value in such a file may be shown."""
    found = Scan(None)
    declared = lowered(file.declared) if isinstance(file, ParameterFile) else {}
    for pointer, name, value in file.values:
        label = re.sub(r"(?i)[._](?:value|defaultValue)$", "", name).rpartition(".")[2].strip("'\"")
        is_secure = as_text(lowered(declared.get(name.lower())).get("type")).lower() == "securestring"
        written = {"type": "SecureString", "value": value} if is_secure else value
        for secret in Scan({"typeProperties": {label: written}}, connection=True).secrets:
            if not has_token(secret.value):
                found.secrets.append(secret._replace(pointer=pointer, offset=len(found.secrets)))
    return found


@memoized
def scan_cell(factory: Factory, text: str, code: Code) -> list[Secret]:
    found = Scan(None)
    if has_clue(text):
        found.add_code(text, code)
    return found.secrets


@memoized
def _searched(factory: Factory) -> tuple[set[str], set[str]]:
    """The texts that have been searched, and those of them that hold a clue."""
    return set(), set()


def secrets_in_notebooks(factory: Factory) -> list[Json]:
    """Marked as secure, for a redactor. A notebook's code may build a name from one."""
    cells = (cell for notebook in notebooks_of(factory).every() for cell in notebook.cells)
    found = (secret for cell in cells for secret in scan_cell(factory, cell.text, code_of(cell)))
    return [{"type": "SecureString", "value": secret.value} for secret in found]
