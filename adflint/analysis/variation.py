"""Which values differ between the iterations of a ForEach."""

from adflint.analysis.flow import fed_by
from adflint.model.activities import Activity


def varying(loop: Activity, *kinds: str) -> set[Activity]:
    """The activities in the loop that reads of these kinds (item, clock, random) reach, directly or through others."""
    inner = [activity for activity in loop.inner() if activity.enabled]
    return fed_by([activity for activity in inner if _reads(activity, kinds)], inner)


def _reads(activity: Activity, kinds: tuple[str, ...]) -> bool:
    for pointer, expression in activity.sites:
        # In a Filter's condition, item() is the Filter's own.
        own_item = activity.kind == "filter" and pointer[1:2] == ("condition",)
        if any(read.kind in kinds and not (own_item and read.kind == "item") for read in expression.references):
            return True
    return False
