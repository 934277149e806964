"""Functions on arrays and objects, and on text as a sequence."""

import json

from adflint.expressions.context import Context
from adflint.expressions.errors import ExpressionError, Undocumented
from adflint.expressions.facts import has_term, length_term
from adflint.expressions.functions.logic import same
from adflint.expressions.functions.table import function, known, within_limit
from adflint.expressions.functions.text import countable
from adflint.expressions.selectors import select
from adflint.expressions.values import Derived, Input, Unknown, Value, is_filled, is_known, plain, text_parts

MAX_RANGE = 100_000


@function("contains", "string|array|object any", "boolean", partial=True, contextual=True)
def contains(context: Context, whole: Value, part: Value) -> Value:
    known(part)
    if isinstance(whole, list):
        verdicts = [item == part if type(item) is type(part) is str else same(item, part) for item in whole]
        if True not in verdicts and None in verdicts:
            raise Undocumented
        return True in verdicts
    if not isinstance(part, str) or not part:
        raise Undocumented
    if isinstance(whole, Input):
        if part.lower() in whole.shape.absent or context.facts.about(length_term(whole)) == 0:
            return False
        return context.facts.about(has_term(whole, part), Derived("contains", (whole, part), "boolean"))
    if any(isinstance(piece, str) and part in piece for piece in text_parts(whole)):
        return True
    known(whole)
    if isinstance(whole, dict) and part not in whole and part.lower() in map(str.lower, whole):
        raise Undocumented
    return part in whole


@function("empty", "string|array|object|null", "boolean", partial=True, contextual=True)
def empty(context: Context, whole: Value) -> bool:
    if not isinstance(whole, Unknown):
        return not whole
    if is_filled(whole):
        return False
    size = context.facts.about(length_term(whole))
    if size is None:
        raise Undocumented
    return bool(size == 0)


@function("length", "string|array", "integer", strict=True, partial=True)
def length(whole: Value) -> int:
    known(whole)
    if isinstance(whole, str):
        countable(whole)
    return len(whole)


def _sequence(whole: Value, count: Value) -> None:
    known(count)
    if not 1 <= count <= length(whole):
        raise Undocumented


@function("first", "string|array", None, partial=True, contextual=True)
def first(context: Context, whole: Value) -> Value:
    if isinstance(whole, Input) and whole.type == "array":
        return select(whole, 0, False, context.facts)
    _sequence(whole, 1)
    return whole[0]


@function("last", "string|array", None, partial=True)
def last(whole: Value) -> Value:
    _sequence(whole, 1)
    return whole[-1]


@function("take", "string|array integer", None, partial=True)
def take(whole: Value, count: Value) -> Value:
    _sequence(whole, count)
    return whole[:count]


@function("skip", "string|array integer", None, partial=True)
def skip(whole: Value, count: Value) -> Value:
    _sequence(whole, count)
    return whole[count:]


@function("join", "array string", "string")
def join(items: list[Value], delimiter: str) -> str:
    if not all(isinstance(item, str) for item in items):
        raise Undocumented
    within_limit(sum(map(len, items)) + len(items) * len(delimiter))
    return delimiter.join(items)


def _by_content(items: list[Value]) -> dict[str, Value]:
    return {json.dumps(plain(item), sort_keys=True): item for item in items}


def _all_objects(name: str, wholes: tuple[Value, ...]) -> bool:
    if len({type(whole) for whole in wholes}) > 1:
        raise ExpressionError("argument-type", f"{name}() takes all arrays or all objects, not some of each", name)
    return isinstance(wholes[0], dict)


@function("union", "array|object...", None, strict=True, fails=True)
def union(*wholes: Value) -> Value:
    if _all_objects("union", wholes):
        return {key: value for whole in wholes for key, value in whole.items()}
    return list(_by_content([item for whole in wholes for item in whole]).values())


@function("intersection", "array|object...", None, strict=True, fails=True)
def intersection(head: Value, *rest: Value) -> Value:
    if _all_objects("intersection", (head, *rest)):
        shared = {key: value for key, value in head.items() if all(key in whole for whole in rest)}
        if not all(same(value, whole[key]) for key, value in shared.items() for whole in rest):
            raise Undocumented
        return shared
    others = [_by_content(whole) for whole in rest]
    return [item for content, item in _by_content(head).items() if all(content in other for other in others)]


@function("createArray", "any...", "array", partial=True)
def create_array(*items: Value) -> list[Value]:
    return list(items)


@function("array", "any", "array", partial=True)
def array(item: Value) -> list[Value]:
    if item is None or isinstance(item, list) or not (is_known(item) or getattr(item, "type", None) == "string"):
        raise Undocumented
    return [item]


@function("range", "integer integer", "array", strict=True)
def range_(start: int, count: int) -> list[int]:
    if not 1 <= count <= MAX_RANGE:
        raise Undocumented
    return list(range(start, start + count))
