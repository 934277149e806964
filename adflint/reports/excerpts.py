"""The line of source that a finding points at."""

from typing import NamedTuple

from adflint.analysis.redaction import HIDDEN, Redactor
from adflint.analysis.secrets import secrets_in
from adflint.model.documents import Place
from adflint.reports.terminal import safe
from adflint.sources.locator import locator

_AROUND = 40
_MARKED = 80


class Excerpt(NamedTuple):
    """One line in three parts, each safe to print."""

    before: str
    marked: str
    after: str


def excerpt(place: Place, redactor: Redactor) -> Excerpt:
    """Only the value and its key are shown: on a line that holds a whole file, the rest may be anything."""
    finder, text = locator(place.document), place.document.text
    start, end = finder.offsets(place)
    extent = finder.extent(place.pointer)
    assert extent is not None
    line_start, line_end = finder.line(finder.span(start, end).line)
    first = max(line_start, extent.key)
    last = min(line_end, extent.start + 1 if text[extent.start] in "{[" else extent.end)
    shown = text[first:last].rstrip()
    start, end = start - first, min(end - first, len(shown))
    cells = list(shown)
    own = [(at, at + len(one.value)) for one in secrets_in(shown) if (at := shown.find(one.value)) >= 0]
    for low, high in (*redactor.spans(shown), *own):
        cells[low:high] = [""] * (high - low)
        # The mask goes where the marked part begins, so that the carets stay under it.
        cells[start if low <= start < high else low] = HIDDEN
    before, marked, after = ("".join(part) for part in (cells[:start], cells[start:end], cells[end:]))
    if len(marked) > _MARKED:
        marked, after = marked[:_MARKED], "..."
    before = before if len(before) <= _AROUND else "..." + before[-_AROUND:]
    after = after if len(after) <= _AROUND else after[:_AROUND] + "..."
    # A logging command may lie across two parts.
    if safe(before + marked + after) != safe(before) + safe(marked) + safe(after):
        return Excerpt("", safe(before + marked + after), "")
    return Excerpt(safe(before), safe(marked), safe(after))
