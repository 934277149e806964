"""The step after a fallback also needs the first attempt to succeed, so the fallback leads nowhere."""

from collections.abc import Iterator

from adflint.analysis.fallbacks import LostFallback, lost_fallback
from adflint.analysis.reachability import is_dead
from adflint.model.findings import ERROR, Fault, Label
from adflint.model.pipelines import Pipeline
from adflint.model.statuses import arrow_name
from adflint.rules._catalogue import CONTROL_FLOW, rule
from adflint.rules._context import Context


@rule(CONTROL_FLOW, ERROR, "The step after a fallback is skipped whenever the fallback runs")
def check(pipeline: Pipeline, context: Context) -> Iterator[Fault]:
    for join in pipeline.active:
        if (lost := lost_fallback(join, context.roles)) and (evidence := context.prove(lost.goal)):
            _, first, fallback, end, blocking = lost
            when = "in every run, even after" if is_dead(join) else "whenever"
            yield Fault(
                ERROR,
                f'"{join.name}" is skipped {when} "{fallback.name}" stands in for "{first.name}": '
                f'it also needs {arrow_name(blocking.conditions)} of "{blocking.name}"',
                _remedy(lost),
                evidence,
                join,
                label="skipped after the fallback",
                related=(first, fallback, end),
                labels=(Label(first.place(), "when this fails"), Label(fallback.place(), "this stands in")),
                details={"first": first, "end": end, "blocking": blocking},
            )


def _remedy(lost: LostFallback) -> str:
    added = "On fail" if lost.blocking.source is lost.first else "On skip"
    remedy = f'Add {added} to the arrow from "{lost.blocking.name}" to "{lost.join.name}"'
    return f'{remedy}, and On skip to the one from "{lost.end.name}".' if is_dead(lost.join) else f"{remedy}."
