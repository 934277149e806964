"""Reads one file as JSON."""

import json
from pathlib import Path

from adflint.model.documents import Document, Json, ReadError


def read_document(path: str) -> Document:
    try:
        content = Path(path).read_bytes()
        encoding = json.detect_encoding(content)
        return Document(path, content.decode(encoding), encoding)
    except OSError as error:
        raise ReadError(path, error.strerror or str(error)) from None
    except UnicodeError as error:
        raise ReadError(path, f"not UTF-8 or UTF-16 text: {error}") from None


def parse_document(document: Document) -> Json:
    try:
        return json.loads(document.json_text)
    except json.JSONDecodeError as error:
        raise ReadError(document.path, f"not valid JSON: {error.msg}", error.lineno, error.colno) from None
    except (RecursionError, ValueError):
        raise ReadError(document.path, "the JSON is nested too deep, or holds a number too long, to read") from None
