"""JSON that a pipeline builds as text."""

import json
import re
from typing import NoReturn

from adflint.expressions.errors import LimitError, Undocumented
from adflint.expressions.values import Value, text_parts

MAX_NESTING = 100

_HOLE = "\ue000"
_STRING_OR_BRACKET = re.compile(r'"(?:[^"\\]|\\.)*+"?|[\[\]{}]', re.DOTALL)
_STRING = re.compile(r'"(?:[^"\\]|\\.)*+("?)', re.DOTALL)
_WORD_AFTER = re.compile(r"\s*[^\W_]")


def nesting(text: str) -> int:
    """How deep the brackets of a JSON text go."""
    depth = deepest = 0
    for token in _STRING_OR_BRACKET.findall(text):
        depth += (token in "[{") - (token in "]}")
        deepest = max(deepest, depth)
    return deepest


def read_json(text: str) -> Value:
    """The value of strict JSON. The service takes looser text too, but how it reads that is undocumented."""
    if text.count("[") + text.count("{") > MAX_NESTING and nesting(text) > MAX_NESTING:
        raise LimitError(f"the JSON is nested more than {MAX_NESTING} deep, which is adflint's limit")
    try:
        return json.loads(text, parse_constant=_refuse)
    except ValueError:
        raise Undocumented from None


def _refuse(constant: str) -> NoReturn:
    raise ValueError(constant)


def broken_by_quote(value: Value) -> bool:
    """Whether a JSON object or array has a string that ends early, with words running on after it.

    Unknown parts of the text are taken to hold no quotes, and never count as the words that run on.
    """
    text = "".join(part if isinstance(part, str) else _HOLE for part in text_parts(value)).lstrip()
    if not text.startswith(("{", "[")):
        return False
    end = 0
    for string in _STRING.finditer(text):
        between = text[end : string.start()]
        # Single quotes make it loose JSON, and a hole outside a string may bring quotes of its own.
        if "'" in between or (_HOLE in between and not between.strip().endswith((",", ":", "{", "["))):
            return False
        end = string.end()
        if string[1] and _WORD_AFTER.match(text, end):
            return True
    return False
