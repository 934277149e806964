"""Users' text in Markdown: it stays on one line, and makes no markup, link, mention or logging command."""

import html
import re

from adflint.reports.terminal import safe

# Inline markup, the start of a bare link, and what would open a list or a rule at the start of a line.
_MARKUP = re.compile(r"[\\`*\[\]|~$#]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.|^[-+=]", re.IGNORECASE)
_NUMBERED = re.compile(r"^(\d+)([.)](?: |$))")
# Hosts find mentions, addresses, work items and emoji after rendering, when a backslash has already gone.
_REFERENCE = re.compile(r"@(?=[\w&])|(?<!&)#(?=\d)|!(?=\d)|:(?=[a-z+][\w\\-]*:)")


def prose(text: str) -> str:
    """For a paragraph, a heading, a list item or a table cell."""
    escaped = _NUMBERED.sub(r"\1\\\2", _MARKUP.sub(r"\\\g<0>", safe(text).strip()))
    return _REFERENCE.sub(r"\g<0>&#8203;", html.escape(escaped, quote=False))


def code(text: str) -> str:
    """A code span, with its backticks."""
    text = safe(text) or " "
    fence = _fence(text, 1)
    # Markdown takes one space off each end.
    space = " " if text.strip() and (text[0] in "` " or text[-1] in "` ") else ""
    return f"{fence}{space}{text}{space}{fence}"


def code_block(lines: list[str], language: str = "text") -> str:
    body = "\n".join(map(safe, lines))
    fence = _fence(body, 3)
    return f"{fence}{language}\n{body}\n{fence}"


def _fence(text: str, shortest: int) -> str:
    return "`" * max([shortest, *(len(run) + 1 for run in re.findall("`+", text))])
