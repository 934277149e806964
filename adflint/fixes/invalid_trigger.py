"""Add what a time or a path of a trigger plainly lacks. The trigger then starts to fire."""

import re

from adflint.fixes._drafts import Draft
from adflint.fixes._repairs import NoFix, Repair
from adflint.model.findings import Fault
from adflint.model.properties import as_text, dig
from adflint.rules._context import Context


def complete(draft: Draft, fault: Fault, context: Context) -> Repair:
    pointer = ("typeProperties", *fault.key.split("."))
    text, name = as_text(dig(draft.resource.properties, *pointer)), draft.resource.name
    in_utc = dig(draft.resource.settings, "recurrence", "timeZone") == "UTC"
    if in_utc and fault.key in ("recurrence.startTime", "recurrence.endTime") and re.search(r"T[\d:.]+$", text):
        draft.put(pointer, f"{text}Z")
        return Repair(f'Added the Z to the {pointer[-1]} of "{name}"', True)
    container, _, rest = text.lstrip("/").partition("/")
    # A folder named almost like the missing segment may be a slip for it.
    if fault.key == "blobPathBeginsWith" and rest and "*" not in text and not rest.lower().startswith("blob"):
        draft.put(pointer, f"/{container}/blobs/{rest}")
        return Repair(f'Added /blobs/ after the container in the path of "{name}"', True)
    raise NoFix("only its author knows when the trigger should fire")


REPAIRS = (complete,)
