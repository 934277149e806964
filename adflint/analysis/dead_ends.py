"""Goals about an activity that does not run."""

from collections.abc import Sequence

from adflint.analysis.reachability import is_dead
from adflint.model.activities import Activity
from adflint.model.statuses import COMPLETED, FAILED, SKIPPED, SUCCEEDED
from adflint.model.wording import count
from adflint.proofs.goals import Goal, Harm
from adflint.proofs.prover import Prover, Witness
from adflint.simulator.trace import Step, Trace


def is_gate(activity: Activity) -> bool:
    """Whether it is a Wait that is there to be skipped: the usual way to join paths of which only one runs."""
    arrows = [edge for later in activity.successors for edge in later.edges if edge.source is activity]
    return activity.kind == "wait" and bool(arrows) and all(edge.conditions & SKIPPED for edge in arrows)


def skipped_after(activity: Activity, ran: Sequence[Activity] = (), failed: Sequence[Activity] = ()) -> Harm:
    """The activity never executes, although in the same list some others ran or failed."""

    def harm(trace: Trace) -> list[Step] | None:
        for step in [] if trace.runs_of(activity) else trace.steps_of(activity):
            before = [other for one in (*failed, *ran) if (other := step.frame.steps[one.index]) and other.ran]
            whole = len(before) == len(failed) + len(ran)
            if step.status == SKIPPED and whole and all(other.failed for other in before[: len(failed)]):
                return [*before, step]
        return None

    return harm


def prove_never_runs(activity: Activity, prover: Prover) -> Witness | None:
    """One run to illustrate what the complete search found. If it can, it meets the first arrow."""
    before = count(activity.ancestry.bit_count(), "activity", "activities")
    searched = f'every outcome of the {before} before "{activity.name}" was tried, and none runs it'
    sources = [edge for edge in activity.edges if edge.source and not edge.source.inactive]
    sources.sort(key=lambda edge: (bool(edge.conditions & SUCCEEDED), edge.source.index if edge.source else 0))
    first = sources[0].source if sources else None
    any_run = Goal(activity.pipeline, skipped_after(activity), [activity.scope.activities[0]], searched=searched)
    if first is None or is_dead(first):
        return prover.prove(any_run)
    failing = [first] if sources[0].conditions & COMPLETED == FAILED and first.kind != "wait" else []
    telling = any_run._replace(harm=skipped_after(activity, [first], failing), reach=[first], fail=failing)
    return prover.prove(telling) or prover.prove(any_run)
