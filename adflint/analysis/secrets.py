"""Recognises secrets that are written into a definition."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from adflint.model.documents import Json, Pointer
from adflint.model.properties import as_text

_VALUE = r"""(?P<value>[^\s"'&;,<>\\]{4,})"""
_KEY = r"(?:api|access|account|principal|functions?|subscription|shared|private|instrumentation)[_-]?key"
_IN_TEXT = {
    "signed URL": rf"[?&](?:sig|code|signature|x-amz-signature)={_VALUE}",
    "webhook URL": rf"(?:\.office\.com/webhook\w*|hooks\.slack\.com/services)/{_VALUE}",
    "token": rf"\b(?:Bearer|Basic)\s+(?=\S{{12}}){_VALUE}",
    "key or password": rf"""(?:secret|password|pwd|token|{_KEY})["']?\s*[=:]\s*["']?{_VALUE}""",
    "password in a URL": r"://[^\s/:@]+:(?P<value>[^\s/@]{3,})@",
}
_PATTERNS = {kind: re.compile(pattern, re.IGNORECASE) for kind, pattern in _IN_TEXT.items()}
_SECRET_KEY = re.compile(
    rf"(?:authorization|password|pwd|secret|token|credential|sas|{_KEY})$",
    re.IGNORECASE,
)
_WRAPPING_KEYS = ("value", "defaultValue")


class Secret(NamedTuple):
    kind: str
    value: str
    pointer: Pointer


def secrets_in(value: Json, pointer: Pointer = (), secure: bool = False) -> Iterator[Secret]:
    """Everything that may be a secret. It errs towards too many, since it decides what outputs hide."""
    if isinstance(value, str):
        key = next((step for step in reversed(pointer) if step not in _WRAPPING_KEYS), "")
        if (secure or _SECRET_KEY.search(str(key))) and len(value) > 3 and not value.startswith("@"):
            yield Secret("credential", value, pointer)
        for kind, pattern in _PATTERNS.items() if len(value) > 8 else ():
            yield from (
                Secret(kind, found["value"], pointer) for found in pattern.finditer(value) if found["value"][0] != "@"
            )
    elif isinstance(value, dict):
        secure = as_text(value.get("type")).lower() == "securestring"
        for name, item in value.items():
            yield from secrets_in(item, (*pointer, name), secure and name in _WRAPPING_KEYS)
    elif isinstance(value, list):
        for position, item in enumerate(value):
            yield from secrets_in(item, (*pointer, position))
