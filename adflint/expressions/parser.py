"""A hand-written parser for pipeline expressions."""

import re
from dataclasses import dataclass
from functools import lru_cache

from adflint.expressions.errors import ExpressionError, LimitError, Undocumented
from adflint.expressions.references import Reference, references_in
from adflint.expressions.syntax import Call, Interpolation, Literal, Node, Selector
from adflint.expressions.syntax_errors import unexpected

MAX_DEPTH = 150

_VALUE = re.compile(
    r"\s*(?:(?P<name>[^\W\d]\w*)(?P<call>\s*\((?P<bare>\s*\))?)?"
    r"|(?P<string>'[^']*+(?:''[^']*+)*+')"
    r"|(?P<number>[+-]?(?:[0-9]+(?:\.[0-9]+)?|\.[0-9]+)))"
)
_SELECTOR = re.compile(r"\s*(\?)?\s*(?:\.\s*([^\W\d]\w*)|\[)")
_NEXT = re.compile(r"\s*(.?)", re.DOTALL)
_OPENING = re.compile(r"@@\{|@\{")
_KEYWORDS = {"true": True, "false": False, "null": None}
_MAX_DIGITS = 30


@dataclass(slots=True)
class Expression:
    """A parsed string. With neither a `root` nor an `error`, its syntax is undocumented and its value unknown."""

    text: str
    root: Node | None
    error: ExpressionError | None = None
    calls: tuple[Call, ...] = ()
    references: tuple[Reference, ...] = ()

    def __hash__(self) -> int:
        return hash(self.text)


def is_expression(text: str) -> bool:
    """Whether the service does more with this string than pass it on."""
    return text[:1] == "@" or "@{" in text


@lru_cache(maxsize=50_000)
def parse(text: str) -> Expression:
    """Parse any string of a definition. A syntax error is returned, not raised."""
    parser = _Parser(text)
    try:
        root = parser.whole()
    except Undocumented:
        return Expression(text, None)
    except ExpressionError as error:
        error.text = text
        return Expression(text, None, error.with_traceback(None))
    return Expression(text, root, None, tuple(parser.calls), references_in(parser.calls))


class _Parser:
    def __init__(self, text: str) -> None:
        self.text = text
        self.at = 0
        self.calls: list[Call] = []

    def whole(self) -> Node:
        text = self.text
        if text.startswith("@@"):
            if "@{" in text[2:]:
                raise Undocumented
            return Literal(text[1:], 0, len(text))
        if not text.startswith("@") or text.startswith("@{"):
            return self.interpolation()
        if not text[1:2].strip():
            raise Undocumented
        self.at = 1
        node = self.value(0)
        self.expect(("",))
        if isinstance(node, Literal):
            raise Undocumented
        return node

    def interpolation(self) -> Node:
        text = self.text
        parts: list[Node] = []
        while opening := _OPENING.search(text, self.at):
            if opening.start() > self.at:
                parts.append(Literal(text[self.at : opening.start()], self.at, opening.start()))
            self.at = opening.end()
            if opening[0] == "@@{":
                parts.append(Literal("@{", opening.start(), self.at))
            else:
                parts.append(self.value(0))
                self.expect(("}",))
        if not parts:
            return Literal(text, 0, len(text))
        if self.at < len(text):
            parts.append(Literal(text[self.at :], self.at, len(text)))
        return Interpolation(tuple(parts))

    def value(self, depth: int) -> Node:
        if depth > MAX_DEPTH:
            raise LimitError(f"the expression is nested more than {MAX_DEPTH} deep, which is adflint's limit", self.at)
        token = _VALUE.match(self.text, self.at)
        if token is None:
            raise unexpected(self.text, self.at, None)
        self.at = token.end()
        name, call, bare, string, number = token.groups()
        if call is None:
            return self.literal(token, name, string, number)
        args = []
        if bare is None:
            args.append(self.value(depth + 1))
            while self.expect((",", ")")) == ",":
                args.append(self.value(depth + 1))
        selectors = []
        while selector := _SELECTOR.match(self.text, self.at):
            self.at = selector.end()
            if selector[2]:
                key: Node = Literal(selector[2], selector.start(2), self.at)
            else:
                key = self.value(depth + 1)
                self.expect(("]",))
            selectors.append(Selector(key, bool(selector[1])))
        node = Call(name.lower(), name, tuple(args), tuple(selectors), token.start("name"), self.at)
        self.calls.append(node)
        return node

    def literal(self, token: re.Match[str], name: str | None, string: str | None, number: str) -> Literal:
        value: str | int | float | None
        if string is not None:
            value = string[1:-1].replace("''", "'")
        elif name is None:
            if self.text[self.at : self.at + 1] in ("e", "E") or len(number) > _MAX_DIGITS:
                raise Undocumented
            value = float(number) if "." in number else int(number)
        elif name.lower() in _KEYWORDS:
            value = _KEYWORDS[name.lower()]
        else:
            message = f'"{name}" is a bare name: a function needs (), and text needs single quotes'
            raise ExpressionError("bare-name", message, name, token.start("name"))
        if _SELECTOR.match(self.text, self.at):
            raise Undocumented
        return Literal(value, self.at - len(string or name or number), self.at)

    def expect(self, wanted: tuple[str, ...]) -> str:
        found = self.text[self.at : self.at + 1]
        if found in wanted:
            self.at += 1
            return found
        token = _NEXT.match(self.text, self.at)
        assert token is not None
        if token[1] not in wanted:
            raise unexpected(self.text, self.at, wanted[-1])
        self.at = token.end()
        return token[1]
