"""Names the likely cause when the parser meets a character that it did not expect."""

import re

from adflint.expressions.errors import ExpressionError, Undocumented

_CURLY_QUOTES = "‘’“”"
_OPERATOR = re.compile(r"==|!=|<=|>=|<>|&&|\|\||[=<>+*/%&!-]")
_FUNCTION_FOR = {
    "==": "equals(a, b)",
    "=": "equals(a, b)",
    "!=": "not(equals(a, b))",
    "<>": "not(equals(a, b))",
    "<": "less(a, b)",
    "<=": "lessOrEquals(a, b)",
    ">": "greater(a, b)",
    ">=": "greaterOrEquals(a, b)",
    "&&": "and(a, b)",
    "||": "or(a, b)",
    "!": "not(a)",
    "&": "concat(a, b)",
    "+": "concat(a, b) or add(a, b)",
    "-": "sub(a, b)",
    "*": "mul(a, b)",
    "/": "div(a, b)",
    "%": "mod(a, b)",
}
_UNCLOSED = {
    None: "the expression ends where a value is due",
    ")": "a closing ) is missing",
    "]": "a closing ] is missing",
    "}": "@{ is never closed with }",
}


def unexpected(text: str, at: int, wanted: str | None) -> Exception:
    """The error for what stands at `at`. `wanted` is the closing mark that was due, or None for a value."""
    rest = text[at:].lstrip()
    at = len(text) - len(rest)
    char = rest[:1]
    if not char:
        return ExpressionError("unclosed", _UNCLOSED[wanted], offset=at)
    # Microsoft's own pages print array and object literals, grouping, and "?Name".
    if (wanted is None and char in "[{(") or re.match(r"\?\s*[^\W\d]", rest):
        return Undocumented()
    if char in _CURLY_QUOTES:
        return ExpressionError("curly-quotes", "text needs straight single quotes, not curly ones", char, at)
    if char == "'" and wanted is None:
        return ExpressionError("unclosed", "the text is never closed with '", char, at)
    if char == '"' and wanted is None:
        return ExpressionError("double-quotes", "text needs single quotes, not double ones", char, at)
    if char == "@":
        return ExpressionError("inner-at", "an expression has one @, at its start; this one is inside it", char, at)
    if re.match(r"-\w", rest) and (dotted := re.search(r"\.(\w{1,200})$", text[max(0, at - 201) : at])):
        name = dotted[1] + re.split(r"[^\w-]", rest, maxsplit=1)[0]
        return ExpressionError("dash", f"a name with a dash cannot follow a dot: write ['{name}']", name, at)
    if rest.startswith(("//", "/*", "--")):
        return ExpressionError("comment", "expressions cannot hold comments", rest[:2], at)
    if (wanted != "" and (operator := _OPERATOR.match(rest))) or (wanted == "" and (operator := _spaced(rest))):
        message = f"expressions have no operator {operator[0]}: write {_FUNCTION_FOR[operator[0]]}"
        return ExpressionError("operator", message, operator[0], at)
    if wanted == "":
        message = "text follows the end of the expression: join it with concat(), or write @{...} inside the text"
        return ExpressionError("trailing-text", "there is one ) too many" if char == ")" else message, char, at)
    due = {None: "a value", ")": "a comma or )"}.get(wanted, wanted)
    return ExpressionError("unexpected", f"{due} is due where {char} stands", char, at)


def _spaced(rest: str) -> re.Match[str] | None:
    """An operator after a whole expression. A slash or dash that runs on into text is more likely part of a path."""
    return None if re.match(r"[/&-]\S", rest) and not rest.startswith("&&") else _OPERATOR.match(rest)
