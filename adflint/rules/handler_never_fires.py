"""A handler with On fail arrows from several activities. The service needs all of them, not any."""

from collections.abc import Iterator

from adflint.analysis.dead_ends import is_gate, prove_never_runs, skipped_after
from adflint.analysis.reachability import clean_statuses, failure_sources, is_dead, is_first_dead
from adflint.analysis.roles import has_word, words
from adflint.model.activities import Activity
from adflint.model.findings import ERROR, WARNING, Evidence, Fault, Label
from adflint.model.pipelines import Pipeline
from adflint.model.statuses import SKIPPED
from adflint.model.wording import quoted
from adflint.proofs.goals import Goal
from adflint.rules._catalogue import HEADLINE, rule
from adflint.rules._context import Context


@rule(HEADLINE, ERROR, "A handler waits for several activities to fail together, so one failure does not reach it")
def check(pipeline: Pipeline, context: Context) -> Iterator[Fault]:
    for handler in pipeline.active:
        sources = failure_sources(handler) if len(handler.edges) > 1 and handler.scope.sound else []
        if len(sources) < 2 or is_gate(handler):
            continue
        names = quoted([source.name for source in sources])
        if is_dead(handler):
            if is_first_dead(handler) and (evidence := prove_never_runs(handler, context.prover)):
                message = f'"{handler.name}" can never run: it needs {names} to fail in the same run, and they cannot'
                yield _fault(ERROR, message, handler, sources, evidence)
            continue
        # A name such as "On all failed" says that the author wants just this.
        if has_word(words(handler.name), ("all", "both", "every*")):
            continue
        for source in (one for one in sources if not _has_fallback(one, sources)):
            if evidence := context.prove(Goal(pipeline, skipped_after(handler, failed=[source]), fail=[source])):
                message = (
                    f'"{handler.name}" does not run when only "{source.name}" fails: it needs {names} to fail together'
                )
                yield _fault(WARNING, message, handler, sources, evidence)
                break


def _has_fallback(source: Activity, sources: list[Activity]) -> bool:
    """Whether another source only runs after this one fails. Then "both failed" is what the author means."""
    clean = clean_statuses(source.scope)
    return any(other.follows(source) and clean[other.index] & SKIPPED for other in sources)


def _fault(level: str, message: str, handler: Activity, sources: list[Activity], evidence: Evidence) -> Fault:
    last = sources[-1]
    if all(last.follows(source) for source in sources[:-1]):
        wiring = f'Connect "{handler.name}" to "{last.name}" alone, with On fail and On skip'
    else:
        wiring = f'Join their On success arrows in a Wait, and connect "{handler.name}" to that with On skip'
    remedy = f"{wiring}. End that path in a Fail activity, so that the run still fails."
    labels = tuple(Label(source.place(), "this must fail too") for source in sources)
    return Fault(level, message, remedy, evidence, handler, None, "arrows into it are ANDed", tuple(sources), labels)
