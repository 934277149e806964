"""A pipeline that no trigger starts and no other pipeline calls."""

from collections.abc import Iterator

from adflint.rules.api import NOTE, STATIC, Group, Pipeline, ResourceKind, RuleContext, Violation, rule
from adflint.service.products import FABRIC


@rule(Group.HOUSE, NOTE, "No trigger starts a pipeline, and no pipeline calls it", default=False)
def check(pipeline: Pipeline, context: RuleContext) -> Iterator[Violation]:
    factory = context.factory
    # Fabric keeps event triggers and interval schedules out of git.
    if (
        ResourceKind.PIPELINE in factory.complete
        and factory.service != FABRIC
        and all(use.user is pipeline for use in context.references.used_by(pipeline))
    ):
        message = f'"{pipeline.name}" never runs by itself: no trigger starts it, and no other pipeline calls it'
        yield Violation(
            level=NOTE,
            message=message,
            remedy="Add a trigger, or delete it, unless it is started by hand or by the API.",
            evidence=STATIC,
        )
