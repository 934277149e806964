"""Edits inside expressions."""

from collections.abc import Callable

from adflint.expressions.parser import parse
from adflint.expressions.references import Reference
from adflint.fixes._drafts import Draft
from adflint.model.activities import Activity


def rewrite_reads(draft: Draft, activity: Activity, replacement: Callable[[Reference], str | None]) -> None:
    """Put other text in place of some of what the activity reads, selectors and all."""
    for site in activity.sites:
        pointer = (*activity.pointer, *site.pointer)
        text = original = draft.get(pointer)
        limit = len(text)
        for read in sorted(parse(text).references, key=lambda read: -read.call.start):
            if read.call.end <= limit and (new := replacement(read)) is not None:
                text, limit = text[: read.call.start] + new + text[read.call.end :], read.call.start
        if text != original:
            draft.put(pointer, text)
