"""A dataset, linked service or data flow that nothing refers to."""

from collections.abc import Iterator

from adflint.analysis.links import is_generated
from adflint.analysis.usage import NOUNS, is_used
from adflint.model.findings import NOTE, STATIC, Fault
from adflint.model.resources import Resource
from adflint.rules._catalogue import HOUSE, rule
from adflint.rules._context import Context


@rule(
    HOUSE,
    NOTE,
    "Nothing refers to a dataset, linked service or data flow",
    default=False,
    kinds=("dataset", "linkedService", "dataflow"),
)
def check(resource: Resource, context: Context) -> Iterator[Fault]:
    factory = context.factory
    if "pipeline" in factory.complete and not is_generated(resource.name) and not is_used(resource, factory):
        message = f'Nothing in the factory uses the {NOUNS[resource.kind]} "{resource.name}"'
        yield Fault(NOTE, message, "Delete it, unless code or another tool uses it.", STATIC)
