"""More of something than the service allows."""

from collections.abc import Iterator

from adflint.expressions.syntax import Literal
from adflint.model.activities import FOR_EACH, Activity
from adflint.model.findings import ERROR, STATIC, WARNING, Fault
from adflint.model.pipelines import Pipeline
from adflint.model.properties import as_list
from adflint.rules._catalogue import REFUSED, rule
from adflint.rules._context import Context
from adflint.simulator.activities.loops import MAX_ITEMS
from adflint.simulator.admission import MAX_BATCH_COUNT, refusals

MAX_ACTIVITY_NAME = 55

_REMEDIES: dict[str | int, str] = {
    "activities": "Move some activities into a child pipeline, or replace repeated ones with a ForEach.",
    "parameters": "Gather related parameters into one of type Object.",
    "cases": "Move some cases into a second Switch, or pass the value to one activity as a parameter.",
    "batchCount": f"Set Batch count to {MAX_BATCH_COUNT} or less.",
}
_SPLIT_EXPRESSION = "Build the value in parts, with Set Variable activities."


@rule(REFUSED, ERROR, "A pipeline, loop, Switch, expression or name is larger than the service allows")
def check(pipeline: Pipeline, context: Context) -> Iterator[Fault]:
    for refusal in refusals(pipeline):
        if refusal.kind == "limit" and (evidence := context.prover.refused(pipeline, refusal)):
            activity, pointer = refusal.activity, refusal.pointer
            place = (activity or pipeline).place(*pointer)._replace(key=not refusal.site)
            remedy = _SPLIT_EXPRESSION if refusal.site else _REMEDIES[pointer[-1]]
            key = "/".join(map(str, pointer))
            yield Fault(ERROR, refusal.message, remedy, evidence, activity, place, "over the limit", key=key)
    for activity in pipeline.active:
        if len(activity.name) > MAX_ACTIVITY_NAME and "‹" not in activity.name:
            yield Fault(
                WARNING,
                f'the name of "{activity.name}" has {len(activity.name)} characters; the limit is {MAX_ACTIVITY_NAME}',
                "Shorten the name, and put the rest in the activity's Description.",
                STATIC,
                activity,
                label="too long",
                key="name",
            )
        if activity.kind == FOR_EACH and (size := _written_size(activity)) > MAX_ITEMS:
            yield Fault(
                ERROR,
                f'"{activity.name}" has {size:,} items; the limit is {MAX_ITEMS:,}',
                "Loop over batches of items, and give each batch to a child pipeline.",
                STATIC,
                activity,
                activity.place("typeProperties", "items")._replace(key=True),
                "over the limit",
                key="items",
            )


def _written_size(loop: Activity) -> int:
    """How many items the definition itself gives the loop: as a list, a `range()` or a parameter's default."""
    for _, expression in (site for site in loop.sites if site.pointer[1:2] == ("items",)):
        for call in (one for one in expression.calls if one is expression.root):
            if call.function == "range" and len(call.args) == 2 and isinstance(size := call.args[1], Literal):
                return size.value if isinstance(size.value, int) else 0
            for read in expression.references:
                parameter = loop.pipeline.parameters.get(read.name.lower())
                if parameter and read.kind == "parameter" and read.call is call and not read.path:
                    return len(as_list(parameter.default))
    return len(as_list(loop.setting("items")))
