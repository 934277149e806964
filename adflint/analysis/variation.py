"""Which values differ between the iterations of a ForEach."""

from collections.abc import Iterable, Sequence

from adflint.analysis.flow import fed_by
from adflint.model.activities import Activity
from adflint.model.documents import Pointer
from adflint.model.properties import Site


def varying(loop: Activity, *kinds: str) -> set[Activity]:
    """The activities in the loop that reads of these kinds (item, clock, random) reach, directly or through others."""
    inner = [activity for activity in loop.inner() if activity.enabled]
    return fed_by([activity for activity in inner if _reads(activity, activity.sites, kinds)], inner)


def may_differ(activity: Activity, parts: Sequence[Pointer], loop: Activity) -> bool:
    """Whether these parts of an activity read the item, the clock, chance, or anything that the loop produces."""
    sites = [site for site in activity.sites if any(site.pointer[: len(part)] == part for part in parts)]
    inner = loop.inner()
    produced = {("activity", one.key) for one in inner} | {("variable", one.variable.lower()) for one in inner}
    reads = [(read.kind, read.name.lower()) for site in sites for read in site.expression.references]
    unparsed = any(site.expression.root is None for site in sites)
    return unparsed or not produced.isdisjoint(reads) or _reads(activity, sites, ("item", "clock", "random"))


def _reads(activity: Activity, sites: Iterable[Site], kinds: tuple[str, ...]) -> bool:
    for pointer, expression in sites:
        # In a Filter's condition, item() is the Filter's own.
        own_item = activity.kind == "filter" and pointer[1:2] == ("condition",)
        if any(read.kind in kinds and not (own_item and read.kind == "item") for read in expression.references):
            return True
    return False
