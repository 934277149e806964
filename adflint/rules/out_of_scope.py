"""A function that reads the run, in a place that does not offer it."""

from collections.abc import Iterator

from adflint.analysis.expression_proofs import prove_failure
from adflint.analysis.survey import Topic, survey, uses
from adflint.analysis.types import argument_lists
from adflint.analysis.written import HOLD_EXPRESSIONS, Written
from adflint.expressions.syntax import Call
from adflint.model.activities import FOR_EACH, Activity
from adflint.model.findings import ERROR, STATIC, WARNING, Fault
from adflint.model.pipelines import Pipeline
from adflint.model.resources import Resource
from adflint.rules._catalogue import EXPRESSIONS, rule
from adflint.rules._context import Context

_PIPELINE_ONLY = frozenset({"pipeline", "variables", "activity", "item"})
_PASS_IT_IN = {
    "dataset": "Add a parameter to the dataset, read it with dataset().name, and pass the value from the activity.",
    "linkedService": "Add a parameter to the linked service, read it with linkedService().name, and pass the value in.",
    "trigger": "Read the value inside the pipeline. A trigger can pass only fixed values and its own.",
}
# Fabric keeps a dataset's or a connection's definition inside the activity.
_INLINE = frozenset({"datasetSettings", "linkedService", "connectionSettings"})


@rule(EXPRESSIONS, ERROR, "An expression reads something that is out of sight where it stands", kinds=HOLD_EXPRESSIONS)
def check(resource: Resource, context: Context) -> Iterator[Fault]:
    if isinstance(resource, Pipeline):
        for written, call, _ in uses(resource, Topic.SCOPED):
            if written.activity and not _is_offered(written.activity, written, call):
                yield from _in_activity(written, call, context)
            elif written.is_default and call.function.startswith("trigger"):
                yield from _as_default(resource, written, call, context)
        return
    for written in survey(resource).expressions:
        for call in written.site.expression.calls:
            if call.function in _PIPELINE_ONLY and not written.is_default:
                message = f"{written.owner} uses {call.spelling}(), which only a pipeline's activities can"
                remedy, place = _PASS_IT_IN[resource.kind], written.at(call)
                yield written.fault(ERROR, message, remedy, STATIC, place, call.function, "out of sight here")


def _is_offered(activity: Activity, written: Written, call: Call) -> bool:
    if call.function == "item":
        filtering = activity.kind == "filter" and written.site.pointer[1:2] == ("condition",)
        return filtering or any(outer.kind == FOR_EACH for outer in activity.containers)
    # Whether trigger() works inside a pipeline is undocumented.
    return call.function.startswith("trigger") or not _INLINE.isdisjoint(written.site.pointer)


def _in_activity(written: Written, call: Call, context: Context) -> Iterator[Fault]:
    if evidence := prove_failure(context.prover, written, call, ("out-of-scope",)):
        if call.function == "item":
            cause = "it is not inside a ForEach, so there is no item()"
            remedy = f"Move {written.owner} into the ForEach, or pass the item to this pipeline as a parameter."
        else:
            cause = f"{call.spelling}() cannot be used in a pipeline"
            remedy = "Use the pipeline's own parameter or variable here."
        place = written.at(call)
        yield written.fault(
            ERROR, f"{written.fails}: {cause}", remedy, evidence, place, call.function, "out of sight here"
        )


def _as_default(pipeline: Pipeline, written: Written, call: Call, context: Context) -> Iterator[Fault]:
    """Studio copies a default into a new trigger, where it works. It does harm only where nothing is passed."""
    section, name = written.site.pointer[0], str(written.site.pointer[1])
    reads = (read for activity in pipeline.active for read in activity.references("parameter"))
    if section != "parameters" or not any(read.name.lower() == name.lower() for read in reads):
        return
    starters = argument_lists(pipeline, context.factory)
    silent = [one for one, passed in starters if name.lower() not in passed]
    if starters and not silent:
        return
    when = f'"{silent[0].name}" passes no value, so the run' if silent else "a run that is passed no value"
    yield written.fault(
        ERROR if silent else WARNING,
        f"{written.owner} cannot read the trigger: {when} gets the text of the expression",
        f'Clear the default, and give "{name}" this expression under the trigger\'s run parameters.',
        STATIC,
        written.at(call),
        name.lower(),
        "only a trigger can read this",
    )
