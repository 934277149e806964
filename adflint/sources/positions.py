"""Finds a value's line and column. It scans only the objects on the way there, and each of them once."""

import json
import re
from bisect import bisect_right
from itertools import accumulate, count
from operator import add
from typing import NamedTuple

from adflint.model.documents import Document, Place, Pointer, Span
from adflint.model.memory import memoized

_SPACE = re.compile(r"[\s,:]*")
JSON_CHARACTER = re.compile(r"\\u[dD][89abAB]..\\u[dD][c-fC-F]..|\\u....|\\.|.", re.DOTALL)
_ON_THE_WAY = ("properties", "activities")
_MOST_NESTED = 2
_DECODER = json.JSONDecoder(strict=False)


class Extent(NamedTuple):
    """Offsets in the text. `key` is where an object's key starts, and equals `start` for other values."""

    key: int
    start: int
    end: int


class Confidential(Document):
    """A file in which any value may be a secret. A place in it leads only to a key, or to one of `cells`, which are
    the offsets of what is safe to show.
    """

    def __init__(self, source: Document, is_json: bool = True) -> None:
        super().__init__(source.path, source.text, source.encoding, source.member, source.json_text * is_json)
        self.cells: dict[Pointer, tuple[int, int]] = {}


class Locator:
    def __init__(self, document: Document) -> None:
        self._text = document.json_text
        # Each kind of line end becomes one that ends in a line feed and is as long.
        text = document.text
        lines = (text.replace("\r\n", " \n").replace("\r", "\n") if "\r" in text else text).split("\n")
        self._lines = [0, *map(add, accumulate(map(len, lines[:-1])), count(1))]
        self._entries: dict[int, dict[str | int, Extent]] = {}
        self._whole = Extent(self._skip(0), self._skip(0), len(self._text.rstrip()))
        # Where each object or list that has been scanned ends.
        self._ends: dict[int, int] = {}
        self._generated = bool(document.fix_instead)

    def _skip(self, at: int) -> int:
        space = _SPACE.match(self._text, at)
        return space.end() if space else at

    def entries(self, start: int, nested: int = 0) -> dict[str | int, Extent]:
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
                end = self._end(at, name in _ON_THE_WAY and nested < _MOST_NESTED, nested)
                entries[name] = Extent(key, at, end)
                at = self._skip(end)
            self._ends[start] = at + 1
        return self._entries[start]

    def _end(self, start: int, on_the_way: bool, nested: int) -> int:
        """What most pointers lead through is scanned at once, rather than skipped now and scanned again later."""
        if not (on_the_way and self._text[start] in "{["):
            return _DECODER.raw_decode(self._text, start)[1]
        self.entries(start, nested + 1)
        return self._ends[start]

    def extent(self, pointer: Pointer) -> Extent:
        """Where the value stands.

        A missing step is passed over and keys may be spelt in another case style, which lets one pointer
        serve flattened and snake-case files too, and leads to the nearest value that is there.
        """
        extent = self._whole
        for step in pointer:
            entries = self.entries(extent.start)
            found = entries.get(step)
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
        key, start, end = extent
        if key < start and (place.key or self._text[start] in "{["):
            return key, _DECODER.raw_decode(self._text, key)[1]
        # A template works out text in square brackets, so an offset in the result means nothing in the file.
        rewritten = self._generated and self._text.startswith('"[', start)
        if place.offset is not None and self._text[start] == '"' and not rewritten:
            characters = [found.start() for found in JSON_CHARACTER.finditer(self._text, start + 1, end)]
            first = min(place.offset, len(characters) - 1)
            while first < len(characters) - 1 and self._text[characters[first]].isspace():
                first += 1
            return characters[first], characters[min(place.offset + place.length, len(characters) - 1)]
        return start, start + 1 if self._text[start] in "{[" else end


class _ConfidentialLocator(Locator):
    def __init__(self, document: Confidential) -> None:
        super().__init__(document)
        self._cells = document.cells
        self._json, self._text = Locator(document), document.text

    def extent(self, pointer: Pointer) -> Extent:
        if pointer in self._cells:
            start, end = self._cells[pointer]
        else:
            start, value, _ = self._json.extent(pointer)
            end = _DECODER.raw_decode(self._text, start)[1] if start < value else start
        return Extent(start, start, end)

    def offsets(self, place: Place) -> tuple[int, int]:
        return self.extent(place.pointer)[1:]


def _plain(key: str) -> str:
    return key.replace("_", "").lower()


@memoized
def locator(document: Document) -> Locator:
    return _ConfidentialLocator(document) if isinstance(document, Confidential) else Locator(document)


def locate(place: Place) -> Span:
    finder = locator(place.document)
    return finder.span(*finder.offsets(place))
