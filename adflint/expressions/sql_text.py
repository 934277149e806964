"""SQL that a pipeline builds as text."""

import re

from adflint.expressions.json_text import HOLE, with_holes
from adflint.expressions.values import Value

# Comments and quoted names come first, since a quote in one of those opens no string.
_TOKEN = r"""(?s)--[^\n]*|/\*.*?(?:\*/|\Z)|\[[^\]]*\]?|"[^"]*"?|`[^`]*`?|(?P<string>'(?:[^']|'')*+(?P<closed>')?)"""
# Ways to quote or to comment that only some databases have.
_DIALECT = r"(?i)\\'|\$\w*\$|\bq'|(?:^|\s)(?://|# )"
_KEYWORDS = frozenset({"and", "or", "as", "then", "else", "when", "like", "escape", "select", "where", "n"})


def broken_by_quote(value: Value) -> bool:
    """Whether a string ends early: a word runs on after it, into another quote or into a string that never ends.

    Unknown parts of the text are taken to hold no quotes.
    """
    text = with_holes(value)
    if "'" not in text or re.search(_DIALECT, text):
        return False
    end, ran_on = 0, False
    for token in re.finditer(_TOKEN, text):
        between = text[end : token.start()]
        end = token.end()
        if token["string"] and not token["closed"]:
            return ran_on and HOLE not in between
        word = re.match(r"[^\W\d]\w*", text[end : end + 200]) if token["string"] else None
        if word and word[0].lower() not in _KEYWORDS:
            if text.startswith("'", end + word.end()):
                return True
            ran_on = True
    return False
