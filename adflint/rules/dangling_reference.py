"""A reference to a resource that the factory does not have."""

from bisect import bisect
from collections.abc import Iterator

from adflint.analysis.links import KIND_NAMES, Link, is_generated, links, plainly_resolves
from adflint.model.factories import FABRIC, Factory
from adflint.model.findings import ERROR, STATIC, Fault
from adflint.model.resources import Resource
from adflint.model.wording import nearest
from adflint.rules._catalogue import EVERY_KIND, REFUSED, rule
from adflint.rules._context import Context

_CHECKED = frozenset({"pipeline", "dataset", "linkedService", "dataflow"})
# How many names on each side, in alphabetical order, are searched for the one that was meant.
_NEIGHBOURS = 25


@rule(
    REFUSED, ERROR, "A pipeline, dataset, linked service or data flow that is referred to is missing", kinds=EVERY_KIND
)
def check(resource: Resource, context: Context) -> Iterator[Fault]:
    factory = context.factory
    # Fabric refers to items by id, and a deployed id cannot be resolved from files.
    kinds = frozenset() if factory.service == FABRIC else _CHECKED & factory.complete
    found = links(resource) if kinds and not plainly_resolves(resource, factory, kinds) else []
    missing = [link for link in found if link.kind in kinds and not factory.has(link.kind, link.name)]
    for link in {(one.activity, one.kind, one.name.lower()): one for one in reversed(missing)}.values():
        activity, what = link.activity, KIND_NAMES[link.kind]
        if is_generated(link.name) or (activity and not activity.enabled):
            continue
        meant = _nearest_name(link, factory)
        choice = f'"{meant}", if that is the one that was meant' if meant else "one that exists"
        key = f"{link.kind} {link.name.lower()}"
        yield Fault(
            ERROR,
            f'"{(activity or resource).name}" uses the {what} "{link.name}", which is not in the factory, '
            "so publishing fails",
            f"Commit the missing {what}, or pick {choice}.",
            STATIC,
            activity,
            resource.place(*link.pointer),
            f"no such {what}",
            key=key,
            group=key,
        )


def _nearest_name(link: Link, factory: Factory) -> str | None:
    middle = bisect(factory.resources, (link.kind, link.name.lower()), key=lambda one: (one.kind, one.name.lower()))
    near = factory.resources[max(middle - _NEIGHBOURS, 0) : middle + _NEIGHBOURS]
    return nearest(link.name, (one.name for one in near if one.kind == link.kind), 0.8)
