"""An Until or a Validation that waits on something outside, with no timeout or the untouched default."""

from collections.abc import Iterator

from adflint.analysis.flow import behind_condition, counts
from adflint.analysis.polling import is_poll
from adflint.analysis.reachability import failure_sources
from adflint.model.activities import INTERNAL, UNTIL, Activity
from adflint.model.findings import NOTE, WARNING, Fault, Label
from adflint.model.pipelines import Pipeline
from adflint.model.properties import as_seconds
from adflint.model.wording import duration
from adflint.proofs.goals import Goal, Harm
from adflint.rules._catalogue import HEADLINE, rule
from adflint.rules._context import Context
from adflint.simulator.activities.external import SHORT_DEFAULT_TIMEOUT
from adflint.simulator.scenario import TIMES_OUT
from adflint.simulator.trace import Step, Trace


@rule(HEADLINE, WARNING, "An Until or Validation can wait for days, because its timeout is missing or the default")
def check(pipeline: Pipeline, context: Context) -> Iterator[Fault]:
    for waiter in pipeline.of_kind(UNTIL, "validation"):
        written = waiter.setting("timeout")
        seconds = as_seconds(written) or 0
        if written is None:
            level, wait = WARNING, "7 days" if waiter.kind == UNTIL else "at least 12 hours"
        elif seconds >= context.options.wait_ceiling or seconds == SHORT_DEFAULT_TIMEOUT:
            level, wait = WARNING if seconds >= context.options.wait_ceiling else NOTE, duration(seconds)
        else:
            continue
        if evidence := context.prover.prove_any(_goals(waiter, context)):
            cause = "it has no timeout" if written is None else f"its timeout is {written}"
            yield Fault(
                level,
                f'"{waiter.name}" holds the run for {wait} if what it waits for never comes: {cause}',
                f'Set Timeout in the settings of "{waiter.name}" to the longest wait that is still useful.',
                evidence,
                waiter,
                label=f"can wait {wait}",
                labels=() if written is None else (Label(waiter.place("typeProperties", "timeout"), "the timeout"),),
            )


def _goals(waiter: Activity, context: Context) -> Iterator[Goal]:
    """The ways in which the awaited thing may never come."""
    pipeline, harm = waiter.pipeline, _times_out(waiter)
    if waiter.kind != UNTIL:
        yield Goal(pipeline, harm, outcomes={waiter: (TIMES_OUT,)})
        return
    behind = behind_condition(waiter)
    bounded = any(
        counts(one, behind) or (one.kind in INTERNAL and one.references("clock")) for one in (waiter, *behind)
    )
    if bounded or not is_poll(waiter, context.roles):
        return
    if any(one.kind not in INTERNAL for one in behind):
        yield Goal(pipeline, harm, answers={waiter: (False,)}, explore=True)
    # Some polls take the failure of their check to mean "not yet".
    for probe in waiter.branches[0].activities:
        expected = probe.kind == "getmetadata" or any(probe in failure_sources(one) for one in probe.successors)
        if expected and probe.enabled and any(writer.variable and writer.follows(probe) for writer in behind):
            yield Goal(pipeline, harm, fail=[probe])


def _times_out(waiter: Activity) -> Harm:
    def harm(trace: Trace) -> list[Step] | None:
        step = next((step for step in trace.runs_of(waiter) if step.timed_out), None)
        first_pass = [one for frame in step.frames[:1] for one in frame.steps if one and one.ran] if step else []
        return [*first_pass[:4], step] if step else None

    return harm
