"""An activity that has been left deactivated."""

from collections.abc import Iterator

from adflint.model.findings import NOTE, STATIC, Fault
from adflint.model.pipelines import Pipeline
from adflint.model.statuses import status_name
from adflint.rules._catalogue import HOUSE, rule
from adflint.rules._context import Context


@rule(HOUSE, NOTE, "An activity is deactivated", default=False)
def check(pipeline: Pipeline, context: Context) -> Iterator[Fault]:
    for activity in pipeline.activities:
        if activity.inactive and not any(outer.inactive for outer in activity.containers):
            message = f'"{activity.name}" is deactivated: it does nothing, and counts as {status_name(activity.mark)}'
            yield Fault(NOTE, message, "Activate it on its General tab, or delete it.", STATIC, activity)
