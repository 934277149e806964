"""Files, and places in them."""

from typing import Any, NamedTuple

Json = Any
Pointer = tuple[str | int, ...]


class Document:
    """One text that was read.

    `path` opens from the working directory; for a `member` of an archive it is the archive. `json_text` is `text`
    with anything that JSON forbids blanked out, so that offsets agree. `fix_instead` is empty for a file that people
    edit; for a generated one it says where a change belongs.
    """

    def __init__(
        self,
        path: str,
        text: str,
        encoding: str = "utf-8",
        member: str = "",
        json_text: str | None = None,
        fix_instead: str = "",
    ) -> None:
        self.path = path
        self.text = text
        self.encoding = encoding
        self.member = member
        self.json_text = text if json_text is None else json_text
        self.fix_instead = fix_instead


class Place(NamedTuple):
    """A value in a document, or its `key`. `offset` and `length` narrow it to a part of a string."""

    document: Document
    pointer: Pointer
    key: bool = False
    offset: int | None = None
    length: int = 1


class Span(NamedTuple):
    """A stretch of one line. Lines and columns start at 1 and count code points; `end` is one past the last."""

    line: int
    column: int
    end: int


class ReadError(ValueError):
    """A path that could not be read as definitions."""

    def __init__(self, path: str, message: str, line: int | None = None, column: int | None = None) -> None:
        super().__init__(path, message, line, column)
        self.path = path
        self.message = message
        self.line = line
        self.column = column

    def __str__(self) -> str:
        where = f":{self.line}:{self.column}" if self.line else ""
        return f"{self.path}{where}: {self.message}"


class UsageError(ValueError):
    """The request names something that does not exist, or cannot be carried out as given."""
