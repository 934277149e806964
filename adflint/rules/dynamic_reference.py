"""An expression where the service takes only a fixed name."""

from collections.abc import Iterator

from adflint.model.findings import ERROR, Fault
from adflint.model.pipelines import Pipeline
from adflint.rules._catalogue import REFUSED, rule
from adflint.rules._context import Context
from adflint.simulator.admission import refusals

_BY_SETTING: dict[str | int, str] = {"pipeline": "pipeline", "variableName": "variable"}
_REMEDIES = {
    "pipeline": "Use a Switch on that expression, with an Execute Pipeline activity in each case.",
    "variable": "Use a Switch on that expression, with a Set Variable activity in each case.",
    "dataset": "Pick one dataset, give it a parameter for what differs, and pass the expression to that.",
}


@rule(REFUSED, ERROR, "The name of a pipeline, dataset or variable is an expression")
def check(pipeline: Pipeline, context: Context) -> Iterator[Fault]:
    for refusal in refusals(pipeline):
        activity, pointer = refusal.activity, refusal.pointer
        if refusal.kind == "dynamic-reference" and activity and (evidence := context.prover.refused(pipeline, refusal)):
            what = _BY_SETTING.get(pointer[1], "dataset")
            yield Fault(
                ERROR,
                f'"{activity.name}" names its {what} with an expression; the service takes only a fixed name there',
                _REMEDIES[what],
                evidence,
                activity,
                activity.place(*pointer),
                "this is not evaluated",
                key=f"{pointer[0]} {pointer[1]}",
            )
