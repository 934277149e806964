"""Keeps the values of secrets out of every output."""

import json
import re
from collections.abc import Iterable

from adflint.analysis.secrets import secrets_in
from adflint.model.documents import Json
from adflint.model.resources import Resource

HIDDEN = "***"


class Redactor:
    """Hides the secrets of some resources, and of `extra` JSON such as a scenario, wherever they turn up."""

    def __init__(self, resources: Iterable[Resource], extra: Json = None) -> None:
        sources = [extra, *(resource.properties for resource in resources)]
        values = {secret.value for source in sources for secret in secrets_in(source)}
        # A value is spelt one way in a file, another in an expression, and a third once evaluated.
        escaped = {json.dumps(value, ensure_ascii=ascii_)[1:-1] for value in values for ascii_ in (True, False)}
        spellings = values | escaped | {value.replace("'", "''") for value in values}
        spellings |= {spelling.replace("/", "\\/") for spelling in escaped}
        longest_first = sorted(spellings, key=lambda spelling: (-len(spelling), spelling))
        self._pattern = re.compile("|".join(map(re.escape, longest_first))) if spellings else None

    def text(self, text: str) -> str:
        return self._pattern.sub(HIDDEN, text) if self._pattern else text

    def spans(self, text: str) -> list[tuple[int, int]]:
        return [found.span() for found in self._pattern.finditer(text)] if self._pattern else []

    def json(self, value: Json) -> Json:
        if isinstance(value, dict):
            return {key: self.json(item) for key, item in value.items()}
        if isinstance(value, list):
            return [self.json(item) for item in value]
        return self.text(value) if isinstance(value, str) else value
