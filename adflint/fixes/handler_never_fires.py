"""Rewire a handler so that any one failure reaches it, and the run still fails."""

from functools import partial

from adflint.analysis.failures import effect_of
from adflint.analysis.reachability import failure_sources
from adflint.fixes._drafts import Draft, dependency
from adflint.fixes._outcomes import running
from adflint.fixes._repairs import Repair
from adflint.fixes._rethrowing import add_fail
from adflint.fixes._rewriting import null_safe, rewrite_reads
from adflint.model.activities import Activity
from adflint.model.findings import Fault
from adflint.model.pipelines import Pipeline
from adflint.model.statuses import COMPLETED, FAILED, SKIPPED, SUCCEEDED
from adflint.proofs.graph_search import is_possible
from adflint.rules._context import Context


def rewire(draft: Draft, fault: Fault, context: Context) -> Repair:
    handler = fault.activity
    assert handler is not None
    sources = failure_sources(handler)
    last = sources[-1]
    kept = [handler.raw["dependsOn"][edge.position] for edge in handler.edges if edge.source not in sources]
    if not any(is_possible({source: FAILED, last: COMPLETED}) for source in sources[:-1]):
        draft.depend(handler, [*kept, dependency(last.name, FAILED | SKIPPED)])
        summary = f'Connected "{handler.name}" to "{last.name}" alone, with On fail and On skip'
    else:
        joined = [dependency(source.name, SUCCEEDED) for source in sources]
        gate = draft.add(handler.scope, "All succeeded", "Wait", joined, {"waitTimeInSeconds": 1})
        draft.depend(handler, [*kept, dependency(gate, SKIPPED)])
        summary = f'Joined the On success arrows in "{gate}", and connected "{handler.name}" to it with On skip'
    path = [handler, *(one for one in handler.scope.activities if one.follows(handler))]
    for activity in (inner for one in path for inner in (one, *one.inner())):
        rewrite_reads(draft, activity, partial(null_safe, activity, sources))
    if not any(one.kind == "fail" and not one.successors and one.enabled for one in path):
        end = next(one for one in reversed(path) if _runs_with(one, handler))
        summary += f'; added "{add_fail(draft, end, COMPLETED, sources)}"'

    def doubt(pipeline: Pipeline, edited: Context) -> str | None:
        for source in sources:
            twin = pipeline.find(source.name)
            effect = effect_of(twin, edited.prover, edited.roles) if twin else None
            ran = {one.name for one, status in effect.statuses.items() if status != "Skipped"} if effect else set()
            if not effect or handler.name not in ran:
                return f'a failure of "{source.name}" would still not reach it'
            if effect.status != "Failed" == effect_of(source, context.prover, context.roles).status:
                return f'a failure of "{source.name}" would no longer fail the run'
        return None

    return Repair(summary, True, running(handler), f'"{handler.name}" runs', doubt)


def _runs_with(activity: Activity, handler: Activity) -> bool:
    """Whether it is the handler, or on a plain chain from it."""
    edge = activity.edges[0]
    chained = len(activity.edges) == 1 and edge.conditions in (SUCCEEDED, COMPLETED) and activity.enabled
    return activity is handler or bool(
        chained and edge.source and activity.follows(handler) and _runs_with(edge.source, handler)
    )


REPAIRS = (rewire,)
