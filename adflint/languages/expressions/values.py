"""Values: those of JSON, two opaque kinds, and unknowns that remember where they came from."""

from __future__ import annotations

import json
import re
import zlib
from collections.abc import Iterator, Mapping, Reversible
from enum import StrEnum
from typing import NamedTuple, TypeAlias

Value: TypeAlias = "str | int | float | bool | list[Value] | dict[str, Value] | Binary | Xml | Unknown | None"

UNPARSED = "an expression that does not parse"
FAILING = "an expression that fails"
_LONGEST_TERM = 240
_KEEP_WORDS = ("trim", "toLower", "toUpper", "string", "coalesce", "uriComponent", "encodeUriComponent", "base64")
_KEYWORDS = {True: "true", False: "false", None: "null"}


class Binary(NamedTuple):
    content: bytes


class Xml(NamedTuple):
    text: str


class Shape(NamedTuple):
    """What is documented of a value that is not known.

    `fields` maps lower-case keys to shapes or to known values. `absent` lists keys that are never there.
    `hint` is a type that is declared but not enforced, as a parameter's is. A `filled` value is never empty.
    """

    type: str | None = None
    fields: Mapping[str, Value | Shape] = {}
    absent: frozenset[str] = frozenset()
    item: Shape | None = None
    hint: str | None = None
    filled: bool = False


ANYTHING = Shape()


class Unknown:
    """A value that only a real run would tell. `term` writes it as an expression; equal terms are equal values."""

    __slots__ = ()
    type: str | None
    term: str

    def __repr__(self) -> str:
        return f"<unknown: {self.term}>"


class InputKind(StrEnum):
    PARAMETER = "parameter"
    GLOBAL = "global"
    VARIABLE = "variable"
    ITEM = "item"
    OUTPUT = "output"
    ERROR = "error"
    INACTIVE = "inactive"
    SYSTEM = "system"
    TRIGGER = "trigger"
    CLOCK = "clock"
    # A parameter that its caller left without a value.
    OMITTED = "omitted"


class Input(Unknown):
    """An unknown that comes from outside, or a part of one: an output, a parameter, a system variable.

    `source` is what gave it (a parameter's name, an activity's step), for those who follow values around.
    """

    __slots__ = ("key", "kind", "owner", "shape", "source", "term", "type")

    def __init__(
        self,
        term: str,
        shape: Shape = ANYTHING,
        kind: InputKind | None = None,
        source: object = None,
        owner: Input | None = None,
        key: str | int = "",
    ) -> None:
        self.term = term
        self.shape = shape
        self.type = shape.type
        self.kind = kind
        self.source = source
        self.owner = owner
        self.key = key

    def __reduce__(self) -> tuple[object, ...]:
        """Its source is a step of a run, which stays in its process."""
        return Input, (self.term, self.shape, self.kind, None, self.owner, self.key)

    def part(self, key: str | int, shape: Shape) -> Input:
        step = f".{key}" if isinstance(key, str) and key.isidentifier() else f"[{term_of(key)}]"
        return Input(self.term + step, shape, self.kind, self.source, self, key)


class Derived(Unknown):
    """The result of a function whose arguments, or whose behaviour on them, are not known.

    `function` is a name from the function table, "." or "?." for a selector, or "unknown".
    """

    __slots__ = ("_size", "_term", "args", "function", "type")

    def __init__(self, function: str, args: tuple[Value, ...], type: str | None = None) -> None:
        self.function = function
        self.args = args
        self.type = type
        self._term = ""
        self._size = 0

    @property
    def term(self) -> str:  # type: ignore[override]
        if not self._term:
            terms = list(map(_exact_term, self.args))
            if self.function in (".", "?."):
                key = self.args[1]
                plain = isinstance(key, str) and key.isidentifier()
                term = terms[0] + (f".{key}" if plain else f"[{terms[1]}]")
            elif self.function == "unknown":
                term = self._in_words(", ".join(terms[1:]))
            else:
                term = f"{self.function}({', '.join(terms)})"
            if len(term) > _LONGEST_TERM:
                # None of the text is kept: a cut could leave a part of a secret that is no longer recognised.
                rest = f"(...{zlib.crc32(term.encode(errors='replace')):08x})"
                term = self._in_words(rest) if self.function == "unknown" else self.function + rest
            self._term = term
        return self._term

    def _in_words(self, sources: str) -> str:
        """No expression gives such a value, so it must not look like a call."""
        return f"‹{self.args[0]}: {sources}›" if sources else f"‹{self.args[0]}›"

    @property
    def size(self) -> int:
        """How many functions it took."""
        if not self._size:
            self._size = 1 + sum([arg.size for arg in self.args if type(arg) is Derived])
        return self._size


def undocumented(what: str, *sources: Value, type: str | None = None) -> Derived:
    """An unknown that no scenario could work out. It keeps `sources`, so that they can still be followed.

    Users read `what`, as in `‹conversion to Boolean: 1›`.
    """
    return Derived("unknown", (what, *sources), type)


TYPE_NAMES: dict[type, str] = {
    str: "string",
    int: "integer",
    float: "float",
    bool: "boolean",
    list: "array",
    dict: "object",
    type(None): "null",
    Binary: "binary",
    Xml: "xml",
}


def type_of(value: Value) -> str | None:
    """The value's type, or None if even that is unknown."""
    return value.type if isinstance(value, Unknown) else TYPE_NAMES.get(type(value))


def is_known(value: Value) -> bool:
    """Whether the value, and everything in it, is known."""
    if type(value) is str:
        return True
    if isinstance(value, list):
        return all(map(is_known, value))
    if isinstance(value, dict):
        return all(map(is_known, value.values()))
    return not isinstance(value, Unknown)


def parts_of(value: Value, into_calls: bool = True) -> Iterator[Value]:
    """The value, all that it holds, and with `into_calls` all that it was worked out from."""
    stack, seen = [value], set()
    while stack:
        value = stack.pop()
        if isinstance(value, (list, dict)) or (into_calls and isinstance(value, Derived)):
            if id(value) in seen:
                continue
            seen.add(id(value))
            stack.extend(reversed(held_by(value)))
        yield value


def held_by(value: list[Value] | dict[str, Value] | Derived) -> Reversible[Value]:
    """Its items, or the arguments that it was worked out from."""
    return value.args if isinstance(value, Derived) else value.values() if isinstance(value, dict) else value


def inputs_of(value: Value) -> list[Input]:
    """The outside values that went into this one."""
    return list({part.term: part for part in parts_of(value) if isinstance(part, Input)}.values())


def term_of(value: Value) -> str:
    """The value as an expression would write it."""
    if isinstance(value, Unknown):
        return value.term
    if isinstance(value, str):
        return "'" + value.replace("'", "''") + "'"
    if value is None or isinstance(value, int):
        return _KEYWORDS[value] if value is None or isinstance(value, bool) else str(value)
    return json.dumps(plain(value), ensure_ascii=False)


def _exact_term(value: Value) -> str:
    """Inside a term, a list or an object keeps the checksums that tell its long unknowns apart."""
    if isinstance(value, Unknown):
        return value.term
    if (type(value) is list or type(value) is dict) and not is_known(value):
        terms = (part.term for part in parts_of(value, into_calls=False) if isinstance(part, Unknown))
        marks = "".join(term for term in terms if "(..." in term)
        return term_of(value) + f"(...{zlib.crc32(marks.encode(errors='replace')):08x})" * bool(marks)
    return term_of(value)


def is_same(one: Value, other: Value) -> bool:
    """Whether they are surely the same value. The term of a list or an object is only for show."""
    if isinstance(one, list) and isinstance(other, list):
        return len(one) == len(other) and all(map(is_same, one, other))
    if isinstance(one, dict) and isinstance(other, dict):
        return one.keys() == other.keys() and all(is_same(item, other[key]) for key, item in one.items())
    return term_of(one) == term_of(other)


def without_checksums(text: str) -> str:
    """For showing. The checksum that keeps long terms apart would let a reader test a guess at a secret in one."""
    return re.sub(r"(?<=\(\.\.\.)[0-9a-f]{8}(?=\))", "", text) if "(..." in text else text


def text_parts(value: Value) -> list[Value]:
    """A text as its known pieces and the unknowns spliced between them."""
    if isinstance(value, Derived) and value.function == "concat":
        pieces: list[Value] = []
        for arg in value.args:
            if type(arg) is Derived:
                pieces += text_parts(arg)
            elif arg is not None:
                pieces.append(arg)
        return pieces
    return [value]


def is_filled(unknown: Unknown) -> bool:
    """Whether it is sure not to be empty."""
    return any(piece if isinstance(piece, str) else _has_words(piece) for piece in text_parts(unknown))


def _has_words(value: Value) -> bool:
    """Whether it surely holds a letter or a digit, which neither trimming nor taking out quotes removes."""
    if not isinstance(value, Derived):
        return value.shape.filled if isinstance(value, Input) else isinstance(value, str) and _is_wordy(value)
    function, args = value.function, value.args
    if function == "concat":
        return any(map(_has_words, args))
    if function == "if":
        return all(map(_has_words, args[1:]))
    if function == "replace":
        return _has_words(args[0]) and (_has_words(args[2]) or (isinstance(args[1], str) and not _is_wordy(args[1])))
    # Error texts are cut to fit a column or a message, and hundreds of characters are never all blank.
    if function in ("take", "substring"):
        return _has_words(args[0]) and type(args[-1]) is int and args[-1] >= 100 and args[1:-1] in ((), (0,))
    return function in _KEEP_WORDS and _has_words(args[0])


def _is_wordy(text: str) -> bool:
    return any(map(str.isalnum, text))


def _marked(value: Value) -> str:
    term = without_checksums(term_of(value))
    return term if isinstance(value, Derived) and value.function == "unknown" else f"‹{term}›"


def plain(value: Value) -> Value:
    """The value as JSON can hold it. What is unknown becomes text, with its term between angle quotes."""
    if isinstance(value, list):
        return [plain(item) for item in value]
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, Unknown):
        return "".join(part if isinstance(part, str) else _marked(part) for part in text_parts(value))
    if isinstance(value, Binary):
        return f"‹binary {value.content.hex()}›"
    return value.text if isinstance(value, Xml) else value


def as_python(value: Value) -> object:
    """The value for a Python caller: binary as bytes, and XML as text."""
    if isinstance(value, list):
        return [as_python(item) for item in value]
    if isinstance(value, dict):
        return {key: as_python(item) for key, item in value.items()}
    return value[0] if isinstance(value, (Binary, Xml)) else value
