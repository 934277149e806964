"""The values that the solver tries for the inputs of a condition. They come from the condition's own constants."""

import json
from collections.abc import Iterator
from datetime import timedelta
from typing import NamedTuple

from adflint.languages.declarations import Declaration
from adflint.languages.expressions.context import DEFAULT_START
from adflint.languages.expressions.functions import FUNCTIONS
from adflint.languages.expressions.timestamps import Timestamp
from adflint.languages.expressions.values import Derived, Input, InputKind, Unknown, Value, is_known, type_of
from adflint.proofs.goals import Constraint

_BOTH: list[Value] = [True, False]
# Each function on the way to an input may multiply the values to try.
_MOST_VALUES = 30
# Each json() on the way doubles the backslashes.
_LONGEST_JSON = 10_000
_PLAIN: dict[str | None, list[Value]] = {
    "string": ["a", "b"],
    "integer": [1, 0, 2],
    "float": [1.5, 0.5],
    "boolean": _BOTH,
}
_COMPARISONS = frozenset({"equals", "greater", "greaterOrEquals", "less", "lessOrEquals"})
_READS = frozenset({".", "?.", "first", "last"})
_READINGS = _READS | {"json", "string", "length", "contains"}
# Over these, the constants and their neighbours cover every case, so a failed search is a refutation.
_COVERED = _COMPARISONS | {"and", "or", "not", "if", "bool", "empty", "length", "int", "toLower", "toUpper", "contains"}


def whole_of(part: Input) -> Input:
    while part.owner:
        part = part.owner
    return part


class _Choice(NamedTuple):
    """An unknown that a scenario can give a value: an input, or its length, or whether it has a key."""

    unknown: Unknown
    values: list[Value]


def root_of(unknown: Value) -> Input | None:
    """The input that this is a plain reading of, such as `json(x).id` of x."""
    # A term that had to be shortened cannot be written in a scenario.
    if isinstance(unknown, Derived) and (len(unknown.term) > 200 or "(..." in unknown.term):
        return None
    while isinstance(unknown, Derived) and unknown.function in _READINGS:
        if not all(map(is_known, unknown.args[1:])):
            return None
        unknown = unknown.args[0]
    if not isinstance(unknown, Input) or (unknown := whole_of(unknown)).kind is InputKind.OMITTED:
        return None
    # The value that a SecureString is compared with is hidden in every output, and a proof with it would not replay.
    secure = isinstance(unknown.source, Declaration) and unknown.source.is_secure and not unknown.source.has_default
    return None if secure else unknown


def is_covered(value: Value) -> bool:
    if not isinstance(value, Derived) or (value.function in _READS and root_of(value)):
        return not isinstance(value, Input) or value.kind is not InputKind.CLOCK
    return value.function in _COVERED and all(map(is_covered, value.args))


def guesses(constraint: Constraint) -> Iterator[_Choice]:
    """What to try for the inputs of a constraint."""
    match constraint.condition:
        case Derived(args=(Derived(function="length", args=(items,)) as size, count)) if constraint.counts_items:
            return _item_choices(items, _around(count, size))
    return choices(constraint.condition, _BOTH)


def _item_choices(items: Value, sizes: list[Value]) -> Iterator[_Choice]:
    """What to try so that a loop has so many items."""
    if not isinstance(items, Unknown):
        return
    if root_of(items) or type_of(items) == "array":
        yield from choices(Derived("length", (items,), "integer"), sizes)
    elif isinstance(items, Derived) and items.function in ("if", "coalesce"):
        tests = 1 if items.function == "if" else 0
        for position, arg in enumerate(items.args):
            yield from choices(arg, _BOTH) if position < tests else _item_choices(arg, sizes)
    else:
        # Made-up items would lack what the loop reads from them, so a loop that has any stays an assumption.
        yield from choices(items, [[]])


def choices(value: Value, wanted: list[Value]) -> Iterator[_Choice]:
    """What to try so that `value` becomes one of `wanted`."""
    if isinstance(value, Input) or (isinstance(value, Derived) and value.function in _READS and root_of(value)):
        if root_of(value):
            yield _choice(value, wanted)
    elif isinstance(value, Derived) and value.function != "unknown":
        yield from _through(value, wanted)


def _declared(unknown: Unknown) -> str | None:
    return unknown.type or (unknown.shape.hint if isinstance(unknown, Input) else None)


def _choice(unknown: Unknown, wanted: list[Value]) -> _Choice:
    kind = _declared(unknown)
    if isinstance(unknown, Input) and unknown.kind is InputKind.CLOCK:
        return _Choice(unknown, _start_times())
    fitting = [one for one in wanted if kind in (None, type_of(one)) or (kind, type_of(one)) == ("float", "integer")]
    if kind == "object" or (kind == "array" and not fitting):
        return _size_choice(unknown, [1])
    if isinstance(unknown, Input) and unknown.shape.filled:
        fitting = [one for one in fitting if one]
    return _Choice(unknown, fitting + _PLAIN.get(kind, [] if fitting else _PLAIN["string"]))


def _size_choice(whole: Unknown, wanted: list[Value]) -> _Choice:
    sizes = [size for size in wanted if type(size) is int and size >= 0] or [1]
    if _declared(whole) == "string" and isinstance(whole, Input):
        return _choice(whole, ["a" * size for size in sizes if size < 100])
    return _Choice(Derived("length", (whole,), "integer"), list(sizes))


def _around(other: Value, own: Value) -> list[Value]:
    """Values on and to each side of `other`."""
    if isinstance(other, Unknown):
        kind = _declared(other) or (_declared(own) if isinstance(own, Unknown) else type_of(own))
        return _PLAIN.get(kind, _PLAIN["integer"] + _PLAIN["string"])
    if isinstance(other, bool):
        return [other, not other]
    if isinstance(other, (int, float)):
        return [other, other + 1, other - 1]
    if isinstance(other, str):
        return [other, "a" if other.lower() != "a" else "b", other + "x", other[:-1]]
    return [other, "a"]


def _through(value: Derived, wanted: list[Value]) -> Iterator[_Choice]:
    function, args = value.function, value.args
    first: Value = args[0] if args else None
    targets: list[list[Value]]
    if function in ("and", "or", "not"):
        targets = [_BOTH] * len(args)
    elif function in _COMPARISONS:
        targets = [_around(args[1], first), _around(first, args[1])]
    elif function == "if":
        targets = [_BOTH, wanted, wanted]
    elif function in ("length", "empty"):
        sizes: list[Value] = wanted if function == "length" else [1, 0]
        if isinstance(first, Unknown) and root_of(first):
            yield _size_choice(first, sizes)
            return
        counts = [size for size in sizes if type(size) is int and 0 <= size < 100]
        targets = [["a" * size if type_of(first) != "array" else list("abcdefghij"[:size]) for size in counts]]
    elif function == "contains":
        if isinstance(args[1], str) and root_of(first) and not _is_plain_parameter(first):
            yield _Choice(value, _BOTH)
            return
        members = list(first) if isinstance(first, (list, dict)) else [first] if isinstance(first, str) else []
        part = args[1] if is_known(args[1]) else "a"
        targets = [[part, [part], "b", ["b"], "", []], [*filter(is_known, members[:20]), "a", "zz"]]
    else:
        targets = [
            _argument_values(value, at, wanted) if isinstance(arg, Unknown) else [] for at, arg in enumerate(args)
        ]
    for arg, target in zip(args, targets, strict=True):
        if isinstance(arg, Unknown):
            yield from choices(arg, target[:_MOST_VALUES])


def _is_plain_parameter(value: Value) -> bool:
    return isinstance(value, Input) and _declared(value) in ("string", "array") and not value.shape.item


def _argument_values(call: Derived, position: int, wanted: list[Value]) -> list[Value]:
    """What to try for one argument of any other function."""
    function = call.function
    if function == "concat":
        return [one for one in wanted if one is None or isinstance(one, str)]
    constants = list(filter(is_known, call.args))
    numbers = [one for one in wanted if isinstance(one, (int, float)) and not isinstance(one, bool)]
    if function in (".", "?.") and isinstance(key := call.args[1], str):
        return [{key: one} for one in wanted]
    if function == "json":
        return [text for text in map(json.dumps, wanted) if len(text) <= _LONGEST_JSON]
    if function in (".", "?."):
        return [*(["a", "b", one] for one in wanted), *([one] for one in wanted)]
    if function in ("int", "float"):
        return [str(number) for number in numbers]
    if function == "bool":
        return [*_BOTH, "true", "false", 1, 0]
    if function == "split" and constants:
        return [
            str(constants[0]).join(map(str, one))
            for one in wanted
            if isinstance(one, list) and set(map(type, one)) == {str}
        ]
    if function == "replace" and position == 0 and isinstance(old := call.args[1], str):
        return [text for one in wanted if isinstance(one, str) for text in (one, old + one, one + old)]
    if function in ("add", "sub"):
        shifts = [one for one in constants if isinstance(one, (int, float))] or [0]
        return [number + sign * shift for number in numbers for shift in shifts for sign in (-1, 1)]
    if function in ("startsWith", "endsWith", "indexOf", "lastIndexOf"):
        return [*constants, "zz"]
    takes = FUNCTIONS[function.lower()].takes
    kind = takes[min(position, len(takes) - 1)]
    if kind == "timestamp":
        return [DEFAULT_START, "2000-01-01T00:00:00Z", "2100-01-01T00:00:00Z"]
    if kind in ("integer", "number"):
        return [*numbers, 2, 1, 0]
    if function == "string":
        return wanted + [int(one) for one in wanted if isinstance(one, str) and one.isdecimal() and len(one) < 18]
    return [one for one in wanted if kind == "any" or type_of(one) in kind.split("|")]


def _start_times() -> list[Value]:
    """The default, each day for a month, each hour of a day, and the first of each month."""
    start = Timestamp.read(DEFAULT_START)
    steps = [timedelta(days=days) for days in range(32)] + [timedelta(hours=hours) for hours in range(1, 24)]
    moments = [start.moment + step for step in steps] + [start.moment.replace(month=m, day=1) for m in range(1, 13)]
    return [Timestamp(moment).text for moment in moments]
