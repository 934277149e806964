"""How evaluating an expression can go wrong."""


class ExpressionError(Exception):
    """An expression does not parse, or the service would fail on it.

    `kind` names the cause for programs, `subject` the name or value at fault, and `offset` its place in `text`.
    """

    def __init__(self, kind: str, message: str, subject: str = "", offset: int | None = None) -> None:
        super().__init__(message)
        self.kind = kind
        self.message = message
        self.subject = subject
        self.offset = offset
        self.text = ""


class LimitError(ExpressionError):
    """One of adflint's own budgets ran out. It says nothing about what the service would do."""

    def __init__(self, message: str, offset: int | None = None) -> None:
        super().__init__("limit", message, offset=offset)


class Undocumented(Exception):
    """Microsoft does not say what happens here, so the result is unknown."""
