"""A call that is meant to cancel the pipeline's own run, and cannot work."""

from collections.abc import Iterator

from adflint.analysis.expression_failures import failing_step
from adflint.analysis.polling import asks_to_cancel, url_texts
from adflint.expressions.parser import parse
from adflint.expressions.syntax import Literal, walk
from adflint.model.activities import Activity
from adflint.model.findings import ERROR, Fault
from adflint.model.pipelines import Pipeline
from adflint.proofs.goals import Goal
from adflint.rules._catalogue import CONTROL_FLOW, rule
from adflint.rules._context import Context
from adflint.simulator.activities.cancelling import PLACEHOLDER, Obstacle, obstacle_in

_MOST_CALLERS = 3
_REPAIRS = {
    Obstacle.DASH: ("url", "Retype the dashes in the URL, such as the one in api-version, on the keyboard."),
    Obstacle.PLACEHOLDER: ("url", "Put your own subscription, resource group and factory in the URL."),
    Obstacle.METHOD: ("method", "Set Method to POST, and Body to {}."),
    Obstacle.IDENTITY: (
        "url",
        "Set Authentication to System-assigned managed identity, and give that identity the right to cancel runs.",
    ),
}


@rule(CONTROL_FLOW, ERROR, "A Web activity that should cancel the run cannot work")
def check(pipeline: Pipeline, context: Context) -> Iterator[Fault]:
    for request in filter(asks_to_cancel, pipeline.of_kind("webactivity")):
        witness = context.prover.prove_any(_goals(request, context))
        failed = [step for step in witness.trace.runs_of(request) if step.failure] if witness else []
        if witness and (obstacle := next(filter(None, map(obstacle_in, failed)), None)):
            # A placeholder in a parameter's default is there to be overridden.
            if obstacle is Obstacle.PLACEHOLDER and not _has_written_placeholder(request):
                continue
            key, remedy = _REPAIRS[obstacle]
            yield Fault(
                ERROR,
                f'"{request.name}" fails instead of cancelling the run, which goes on: {obstacle.value}',
                remedy,
                witness,
                request,
                request.place("typeProperties", key),
                obstacle.value,
                details={"obstacle": obstacle},
            )


def _has_written_placeholder(request: Activity) -> bool:
    nodes = [node for text in url_texts(request) if (root := parse(text).root) for node in walk(root)]
    return any(isinstance(node, Literal) and PLACEHOLDER.search(str(node.value)) for node in nodes)


def _goals(request: Activity, context: Context) -> Iterator[Goal]:
    harm = failing_step(request, lambda failure: failure.kind == "broken-cancel")
    yield Goal(request.pipeline, harm, [request])
    # A shared pipeline cancels the run that called it.
    for call in context.factory.callers(request.pipeline)[:_MOST_CALLERS]:
        yield Goal(call.pipeline, harm, [request], follow=[call])
