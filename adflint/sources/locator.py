"""Finds a value's line and column. It scans only the objects on the way there, and each of them once."""

import json
import re
from bisect import bisect_right
from typing import NamedTuple
from weakref import WeakKeyDictionary

from adflint.model.documents import Document, Place, Pointer, Span

_SPACE = re.compile(r"[\s,:]*")
_LINE_END = re.compile(r"\r\n?|\n")
_CHARACTER = re.compile(r"\\u[dD][89abAB]..\\u[dD][c-fC-F]..|\\u....|\\.|.", re.DOTALL)
_DECODER = json.JSONDecoder(strict=False)


class Extent(NamedTuple):
    """Offsets in the text. `key` is where an object's key starts, and equals `start` for other values."""

    key: int
    start: int
    end: int


class Locator:
    def __init__(self, document: Document) -> None:
        self._text = document.json_text
        self._lines = [0, *(end.end() for end in _LINE_END.finditer(document.text))]
        self._entries: dict[int, dict[str | int, Extent]] = {}
        self._whole = Extent(self._skip(0), self._skip(0), len(self._text.rstrip()))
        self._generated = bool(document.fix_instead)

    def _skip(self, at: int) -> int:
        space = _SPACE.match(self._text, at)
        return space.end() if space else at

    def entries(self, start: int) -> dict[str | int, Extent]:
        """The members of the object or list that starts there."""
        if start not in self._entries:
            entries = self._entries[start] = {}
            opening = self._text[start : start + 1]
            at = self._skip(start + 1)
            while opening in ("{", "[") and self._text[at] not in "]}":
                name: str | int = len(entries)
                key = at
                if opening == "{":
                    name, at = _DECODER.raw_decode(self._text, at)
                    at = self._skip(at)
                end = _DECODER.raw_decode(self._text, at)[1]
                entries[name] = Extent(key, at, end)
                at = self._skip(end)
        return self._entries[start]

    def extent(self, pointer: Pointer, exact: bool = False) -> Extent | None:
        """Where the value stands. With `exact`, None if any step is missing.

        Otherwise a missing step is passed over and keys may be spelt in another case style, which lets one pointer
        serve flattened and snake-case files too, and leads to the nearest value that is there.
        """
        extent = self._whole
        for step in pointer:
            entries = self.entries(extent.start)
            found = entries.get(step)
            if found is None and exact:
                return None
            if found is None and isinstance(step, str) and 0 not in entries:
                found = next((one for key, one in entries.items() if _plain(str(key)) == _plain(step)), None)
            extent = found or extent
        return extent

    def line(self, number: int) -> tuple[int, int]:
        """The offsets at which a line starts, and at which the next one does."""
        return self._lines[number - 1], self._lines[number] if number < len(self._lines) else len(self._text)

    def span(self, start: int, end: int) -> Span:
        """The part of a stretch of text that is on its first line."""
        line = bisect_right(self._lines, start)
        first, following = self.line(line)
        if end >= following:
            end = first + len(self._text[first:following].rstrip())
        return Span(line, start - first + 1, max(end, start + 1) - first + 1)

    def offsets(self, place: Place) -> tuple[int, int]:
        extent = self.extent(place.pointer)
        assert extent is not None
        key, start, end = extent
        if key < start and (place.key or self._text[start] in "{["):
            return key, _DECODER.raw_decode(self._text, key)[1]
        # A template works out text in square brackets, so an offset in the result means nothing in the file.
        rewritten = self._generated and self._text.startswith('"[', start)
        if place.offset is not None and self._text[start] == '"' and not rewritten:
            characters = [found.start() for found in _CHARACTER.finditer(self._text, start + 1, end)]
            first = min(place.offset, len(characters) - 1)
            while first < len(characters) - 1 and self._text[characters[first]].isspace():
                first += 1
            return characters[first], characters[min(place.offset + place.length, len(characters) - 1)]
        return start, start + 1 if self._text[start] in "{[" else end


def _plain(key: str) -> str:
    return key.replace("_", "").lower()


_LOCATORS: WeakKeyDictionary[Document, Locator] = WeakKeyDictionary()


def locator(document: Document) -> Locator:
    if document not in _LOCATORS:
        _LOCATORS[document] = Locator(document)
    return _LOCATORS[document]


def locate(place: Place) -> Span:
    finder = locator(place.document)
    return finder.span(*finder.offsets(place))
