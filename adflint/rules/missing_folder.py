"""A pipeline, dataset or data flow that is in none of Studio's folders."""

from collections.abc import Iterator

from adflint.analysis.usage import NOUNS
from adflint.model.factories import FABRIC
from adflint.model.findings import NOTE, STATIC, Fault
from adflint.model.resources import Resource
from adflint.rules._catalogue import HOUSE, rule
from adflint.rules._context import Context


@rule(
    HOUSE,
    NOTE,
    "A pipeline, dataset or data flow is in no folder",
    default=False,
    kinds=("pipeline", "dataset", "dataflow"),
)
def check(resource: Resource, context: Context) -> Iterator[Fault]:
    folder = resource.properties.get("folder")
    name = folder.get("name") if isinstance(folder, dict) else folder
    # Fabric keeps its folders outside the definitions.
    if name in (None, "") and context.factory.service != FABRIC:
        message = f'The {NOUNS[resource.kind]} "{resource.name}" is in no folder'
        yield Fault(NOTE, message, "Move it into a folder in Studio's list of resources.", STATIC)
