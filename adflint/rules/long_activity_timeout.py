"""An activity's timeout that is longer than the configured ceiling."""

from collections.abc import Iterator

from adflint.model.activities import INTERNAL
from adflint.model.findings import STATIC, WARNING, Fault
from adflint.model.pipelines import Pipeline
from adflint.model.properties import as_seconds, dig, unwrap
from adflint.model.wording import duration
from adflint.rules._catalogue import HOUSE, rule
from adflint.rules._context import Context


@rule(HOUSE, WARNING, "An activity's timeout is longer than the team allows", default=False)
def check(pipeline: Pipeline, context: Context) -> Iterator[Fault]:
    ceiling = context.options.activity_ceiling
    for activity in pipeline.active:
        seconds = as_seconds(unwrap(dig(activity.raw, "policy", "timeout"))) or 0
        if seconds > ceiling and activity.kind not in INTERNAL:
            message = f'"{activity.name}" can hang for {duration(seconds)}, and the limit is {duration(ceiling)}'
            remedy = f'Set a shorter Timeout on the General tab of "{activity.name}".'
            yield Fault(WARNING, message, remedy, STATIC, activity, activity.place("policy", "timeout"))
