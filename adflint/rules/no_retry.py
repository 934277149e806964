"""An activity that reaches outside the service and is not retried."""

from collections.abc import Iterator

from adflint.model.activities import INTERNAL
from adflint.model.findings import NOTE, STATIC, Fault
from adflint.model.pipelines import Pipeline
from adflint.model.properties import as_integer, dig, unwrap
from adflint.rules._catalogue import HOUSE, rule
from adflint.rules._context import Context

_WITHOUT_RETRY = INTERNAL | {"executepipeline", "validation", "webhook"}


@rule(HOUSE, NOTE, "An activity that could be retried is not", default=False)
def check(pipeline: Pipeline, context: Context) -> Iterator[Fault]:
    for activity in pipeline.active:
        retry = unwrap(dig(activity.raw, "policy", "retry"))
        if activity.kind not in _WITHOUT_RETRY and (retry is None or as_integer(retry) == 0):
            message = f'One passing fault fails "{activity.name}": it is not retried'
            remedy = f'If it is safe to repeat, set Retry on the General tab of "{activity.name}".'
            yield Fault(NOTE, message, remedy, STATIC, activity)
