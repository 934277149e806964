"""A resource or an activity with no description."""

from collections.abc import Iterator

from adflint.analysis.links import is_generated
from adflint.analysis.usage import NOUNS
from adflint.model.findings import NOTE, STATIC, Fault
from adflint.model.pipelines import Pipeline
from adflint.model.resources import Resource
from adflint.rules._catalogue import HOUSE, rule
from adflint.rules._context import Context


@rule(HOUSE, NOTE, "A resource or an activity has no description", default=False, kinds=tuple(NOUNS))
def check(resource: Resource, context: Context) -> Iterator[Fault]:
    if _is_blank(resource.properties.get("description")) and not is_generated(resource.name):
        message = f'The {NOUNS[resource.kind]} "{resource.name}" has no description'
        yield Fault(NOTE, message, "Say what it is for under Description, in its properties.", STATIC)
    for activity in resource.active if isinstance(resource, Pipeline) else ():
        if _is_blank(activity.raw.get("description")):
            remedy = "Say what it is for under Description, on its General tab."
            yield Fault(NOTE, f'"{activity.name}" has no description', remedy, STATIC, activity, group="activities")


def _is_blank(description: object) -> bool:
    return description is None or (isinstance(description, str) and not description.strip())
