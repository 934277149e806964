"""Whether anything in a factory uses a resource."""

from weakref import WeakKeyDictionary

from adflint.analysis.links import links
from adflint.model.factories import Factory
from adflint.model.resources import Resource

NOUNS = {
    "pipeline": "pipeline",
    "dataset": "dataset",
    "linkedService": "linked service",
    "trigger": "trigger",
    "dataflow": "data flow",
}

_USED: WeakKeyDictionary[Factory, set[tuple[str, str]]] = WeakKeyDictionary()


def is_used(resource: Resource, factory: Factory) -> bool:
    """Whether another resource refers to it."""
    if factory not in _USED:
        _USED[factory] = {
            (link.kind, link.name.lower())
            for user in factory.resources
            for link in links(user)
            if factory.find(link.kind, link.name) is not user
        }
    return any((resource.kind, name.lower()) in _USED[factory] for name in (resource.name, *resource.aliases))
