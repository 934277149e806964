"""Puts new text into a file that was read, in the encoding that it had."""

import codecs
import json
from pathlib import Path

from adflint.model.documents import Document, ReadError
from adflint.sources.writing import write_file

# UTF-32's little-endian mark begins with UTF-16's, so it comes first.
_MARKS = (codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE, codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, b"")


def rewrite(document: Document, text: str) -> None:
    """Raises `ReadError`, and leaves the file alone, if it has changed since it was read."""
    try:
        content = Path(document.path).read_bytes()
    except OSError as error:
        raise ReadError(document.path, error.strerror or str(error)) from None
    mark = next(mark for mark in _MARKS if content.startswith(mark))
    encoding = json.detect_encoding(content[len(mark) :])
    if content != mark + document.text.encode(encoding):
        raise ReadError(document.path, "it has changed since it was read, so it is left alone")
    write_file(document.path, mark + text.encode(encoding))
