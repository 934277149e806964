"""Files, and places in them."""

import os
from typing import Any, NamedTuple

from adflint.model.memory import without_memory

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
        # The values of a template's secureString and secureObject parameters.
        self.secure_values: list[Json] = []
        # The path of the parameter file or the value set with whose values it was read.
        self.deployed_with = ""
        # The names and ids that its references give, in lower case, if the parser could tell them at a glance.
        self.referenced: set[str] | None = None

    def __getstate__(self) -> object:
        return without_memory(self)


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


def describe_bug(error: Exception) -> str:
    """One line on a fault of adflint's own. It leaves out the exception's text, which may quote a secret."""
    if os.environ.get("ADFLINT_TRACEBACK"):
        raise error
    import traceback

    package = os.path.dirname(os.path.dirname(__file__))
    frames = [one for one in traceback.extract_tb(error.__traceback__) if one.filename.startswith(package)]
    where = f" at {os.path.basename(frames[-1].filename)}:{frames[-1].lineno}" if frames else ""
    return f"a bug in adflint ({type(error).__name__}{where}). Please report it; ADFLINT_TRACEBACK=1 shows more"
