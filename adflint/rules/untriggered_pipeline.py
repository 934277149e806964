"""A pipeline that no trigger starts and no other pipeline calls."""

from collections.abc import Iterator

from adflint.analysis.usage import is_used
from adflint.model.factories import FABRIC
from adflint.model.findings import NOTE, STATIC, Fault
from adflint.model.pipelines import Pipeline
from adflint.rules._catalogue import HOUSE, rule
from adflint.rules._context import Context


@rule(HOUSE, NOTE, "No trigger starts a pipeline, and no pipeline calls it", default=False)
def check(pipeline: Pipeline, context: Context) -> Iterator[Fault]:
    factory = context.factory
    # Fabric keeps its schedules outside the definitions.
    if "pipeline" in factory.complete and factory.service != FABRIC and not is_used(pipeline, factory):
        message = f'"{pipeline.name}" never runs by itself: no trigger starts it, and no other pipeline calls it'
        yield Fault(NOTE, message, "Add a trigger, or delete it, unless it is started by hand or by the API.", STATIC)
