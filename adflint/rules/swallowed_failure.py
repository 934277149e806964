"""A failure after which the run still ends Succeeded."""

from collections.abc import Iterator
from functools import lru_cache

from adflint.analysis.aftermath import Aftermath, aftermath
from adflint.analysis.failures import can_fail, prove_green
from adflint.analysis.reachability import failure_sources, runs_cleanly
from adflint.analysis.roles import RUNS_SQL
from adflint.analysis.swallowing import Hiding, cancelled_fail, hiding
from adflint.model.factories import Factory
from adflint.model.findings import ERROR, NOTE, WARNING, Evidence, Fault, Label
from adflint.model.pipelines import Pipeline
from adflint.model.wording import quoted
from adflint.rules._catalogue import HEADLINE, rule
from adflint.rules._context import Context

_LEVELS = {
    Hiding.CANCELLED_FAIL: ERROR,
    Hiding.HANDLED: WARNING,
    Hiding.CLOSING_STEP: WARNING,
    Hiding.WORK_GOES_ON: NOTE,
}


@rule(HEADLINE, ERROR, "An activity fails and the run still ends Succeeded")
def check(pipeline: Pipeline, context: Context) -> Iterator[Fault]:
    for failing in pipeline.active:
        if not can_fail(failing, context.factory) or not runs_cleanly(failing):
            continue
        after = aftermath(failing)
        shape = hiding(after, context.roles, context.factory) if after.hidden_by else Hiding.MEANT
        if shape in _LEVELS and (evidence := prove_green(after, context.prover)):
            yield _fault(after, shape, evidence, context)


def _fault(after: Aftermath, shape: Hiding, evidence: Evidence, context: Context) -> Fault:
    failing, last, fail = after.failing, after.hidden_by[0], cancelled_fail(after)
    if fail:
        cause = f'"{last.name}" runs after the Fail activity "{fail.name}" and cancels it'
        remedy = f'Put "{last.name}" before "{fail.name}", so that the Fail activity ends the path.'
    elif last in after.handlers:
        cause = f'the failure path ends in "{last.name}", which succeeds'
        remedy = f'Add a Fail activity after "{last.name}", with an On completion arrow.'
    else:
        cause = f'the path goes on regardless to "{last.name}", which succeeds'
        remedy = f'Add a Fail activity with an On fail arrow from "{after.last_failed.name}".'
    if procedure := next((one for one in after.handlers if one.kind in RUNS_SQL), None):
        remedy += f' (The SQL of "{procedure.name}" is assumed not to raise an error.)'
    if blind := _blind_callers(failing.pipeline, context.factory):
        remedy += f" Until then, the On fail path in {quoted(blind)} misses this failure."
    return Fault(
        _LEVELS[shape],
        f'the run ends Succeeded although "{failing.name}" failed: {cause}',
        remedy,
        evidence,
        last,
        label="its success hides the failure",
        related=(failing, fail) if fail else (failing,),
        labels=(Label(failing.place(), "this fails"),),
        subject=failing,
        group="",
        together=_together,
    )


@lru_cache(maxsize=1)
def _blind_callers(pipeline: Pipeline, factory: Factory) -> list[str]:
    calls = factory.callers(pipeline)
    return sorted(
        {call.pipeline.name for call in calls if any(call in failure_sources(one) for one in call.successors)}
    )


def _together(faults: list[Fault]) -> str:
    others = [fault.subject.name for fault in faults[1:] if fault.subject]
    return f"{faults[0].message}. A failure of {quoted(others, 'or', 3)} is hidden too"
