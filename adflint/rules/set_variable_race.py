"""Set Variable in a parallel ForEach. Variables belong to the run, so iterations overwrite each other's."""

from collections.abc import Iterator

from adflint.analysis.flow import reads_variable
from adflint.analysis.races import last_write_wins, prove_crossed_read
from adflint.analysis.variation import varying
from adflint.expressions.values import term_of
from adflint.model.activities import FOR_EACH, Activity
from adflint.model.findings import ERROR, NOTE, Evidence, Fault, Label
from adflint.model.pipelines import Pipeline
from adflint.rules._catalogue import HEADLINE, rule
from adflint.rules._context import Context


@rule(HEADLINE, ERROR, "Parallel iterations of a ForEach share a variable, so one can read another's value")
def check(pipeline: Pipeline, context: Context) -> Iterator[Fault]:
    for loop in pipeline.of_kind(FOR_EACH):
        by_variable: dict[str, list[Activity]] = {}
        for activity in loop.inner() if loop.is_parallel else ():
            if activity.kind == "setvariable" and activity.variable and activity.enabled:
                by_variable.setdefault(activity.variable.lower(), []).append(activity)
        for writers in by_variable.values():
            if fault := _race(loop, writers, context):
                yield fault


def _race(loop: Activity, writers: list[Activity], context: Context) -> Fault | None:
    name = writers[0].variable
    with_item, with_clock = varying(loop, "item", "random"), varying(loop, "clock")
    by_item = [writer for writer in writers if writer in with_item]
    by_clock = [writer for writer in writers if writer in with_clock]
    constants = {term_of(writer.setting("value")) for writer in writers if writer not in by_clock}
    differing = by_item or (writers if len(constants) > 1 else by_clock)
    readers = [one for one in loop.inner() if one.enabled and reads_variable(one, name)]
    if crossed := prove_crossed_read(loop, differing, writers, readers, context.prover):
        writer, reader, evidence = crossed
        clock_only = differing is by_clock
        what = f'the {"time" if clock_only else "value"} that another iteration put in "{name}"'
        message = f'"{reader.name}" can get {what}: the iterations of "{loop.name}" run in parallel and share variables'
        return _fault(NOTE if clock_only else ERROR, message, loop, writer, [reader, *writers], evidence)
    if by_item and not readers and (last := context.prove(last_write_wins(loop, by_item[0]))):
        message = f'"{name}" ends up with the value of whichever iteration of "{loop.name}" happens to finish last'
        return _fault(NOTE, message, loop, by_item[0], writers, last)
    return None


def _fault(
    level: str, message: str, loop: Activity, writer: Activity, others: list[Activity], evidence: Evidence
) -> Fault:
    readers = [one for one in others if reads_variable(one, writer.variable)]
    if readers:
        remedy = (
            f'Use the expression of "{writer.name}" in place of the variable, move the steps into a child pipeline, or'
        )
    else:
        remedy = "Collect the values with Append Variable, or"
    return Fault(
        level,
        message,
        f'{remedy} tick Sequential in the settings of "{loop.name}".',
        evidence,
        writer,
        label="every iteration writes the same variable",
        related=(*others, loop),
        labels=(*(Label(one.place(), "read here") for one in readers), Label(loop.place(), "runs in parallel")),
        subject=loop,
        key=writer.variable.lower(),
    )
