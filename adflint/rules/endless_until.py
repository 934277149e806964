"""An Until that goes round until its timeout, because its condition cannot come true."""

from collections.abc import Iterator, Sequence

from adflint.analysis.endings import awaited_success, blockers, exit_writers, is_frozen, is_self_contained
from adflint.analysis.polling import may_cancel
from adflint.expressions.values import Input, term_of
from adflint.model.activities import UNTIL, Activity
from adflint.model.findings import ERROR, WARNING, Fault, Label
from adflint.model.pipelines import Pipeline
from adflint.model.properties import as_seconds
from adflint.model.wording import duration, quoted
from adflint.proofs.goals import Goal, Harm
from adflint.rules._catalogue import CONTROL_FLOW, rule
from adflint.rules._context import Context
from adflint.simulator.scenario import Scenario
from adflint.simulator.trace import Step, Trace

_MOST_BLOCKERS = 4


@rule(CONTROL_FLOW, ERROR, "An Until goes round until its timeout, because its condition cannot come true")
def check(pipeline: Pipeline, context: Context) -> Iterator[Fault]:
    for loop in pipeline.of_kind(UNTIL):
        if not is_self_contained(loop) or may_cancel(loop, context.roles):
            continue
        if frozen := _frozen(loop, context):
            yield frozen
        else:
            yield from filter(None, (_blocked(loop, context), _success_only(loop, context)))


def _frozen(loop: Activity, context: Context) -> Fault | None:
    goal = Goal(loop.pipeline, _spins(loop), answers={loop: (False,)})
    if not (is_frozen(loop) and (evidence := context.prove(goal))):
        return None
    names = sorted({read.name for read in loop.references("variable")})
    remedy = "Test the output of an activity inside the loop, or a variable that the loop sets."
    return Fault(
        ERROR,
        f'nothing in "{loop.name}" can change its condition: unless the first pass ends it, it repeats {_limit(loop)}',
        f"Give {quoted(names, 'or')} a new value inside the loop, with Set Variable." if names else remedy,
        evidence,
        loop,
        label="its condition never changes",
        labels=(Label(loop.place("typeProperties", "expression"), "the same after every pass"),),
        key="frozen",
    )


def _blocked(loop: Activity, context: Context) -> Fault | None:
    writers = exit_writers(loop)
    for step in blockers(loop)[:_MOST_BLOCKERS]:
        goal = Goal(loop.pipeline, _spins(loop, step, writers), fail=[step], answers={loop: (False,)})
        if evidence := context.prove(goal):
            paused = any(one.kind == "wait" and evidence.trace.runs_of(one) for one in loop.inner())
            variable = writers[-1].variable
            return Fault(
                WARNING,
                f'while "{step.name}" keeps failing, "{loop.name}" repeats {_limit(loop)}'
                f'{"" if paused else ", with no pause"}: the failure skips every step that sets "{variable}"',
                f'Add a Set Variable that gives "{variable}" a value that ends the loop, with an On fail arrow from '
                f'"{step.name}", and a Fail activity after that.',
                evidence,
                loop,
                label="a failure inside does not end it",
                related=(step, *writers),
                labels=(Label(step.place(), "when this fails"), Label(writers[-1].place(), "this is skipped")),
                key="failure",
            )
    return None


def _success_only(loop: Activity, context: Context) -> Fault | None:
    if not (awaited := awaited_success(loop)):
        return None
    poll, read, state = awaited
    status = Input(f"activity({term_of(poll.name)})")
    for selector in read.path:
        status = status.part(getattr(selector.key, "value", ""), status.shape)
    failed = "FAILED" if state.isupper() else "failed" if state.islower() else "Failed"
    goal = Goal(loop.pipeline, _spins(loop, poll), [poll], base=Scenario(values={status.term: failed}))
    if not (evidence := context.prove(goal)):
        return None
    return Fault(
        WARNING,
        f'if "{poll.name}" reports that the job failed, "{loop.name}" polls {_limit(loop)}: only "{state}" ends it',
        "End the loop on every final status, failed and cancelled ones too. After it, Fail unless the job succeeded.",
        evidence,
        loop,
        label=f'waits for "{state}" alone',
        related=(poll,),
        labels=(Label(poll.place(), "gives the status"),),
        key="success",
    )


def _limit(loop: Activity) -> str:
    seconds = as_seconds(loop.setting("timeout"))
    return f"until its timeout of {duration(seconds)}" if seconds else "until its timeout"


def _spins(loop: Activity, cause: Activity | None = None, skipped: Sequence[Activity] = ()) -> Harm:
    """The loop times out, and none of `skipped` ever ran."""

    def harm(trace: Trace) -> list[Step] | None:
        timed_out = [step for step in trace.runs_of(loop) if step.timed_out]
        first = trace.runs_of(cause)[:1] if cause else []
        if not timed_out or (cause and not first) or any(map(trace.runs_of, skipped)):
            return None
        # A loop that spins on an expression's error has that fault, and not this one.
        if any(step.failure and step.failure.error for one in loop.inner() for step in trace.runs_of(one)[:1]):
            return None
        return [*first, *(step for one in skipped[-1:] for step in trace.steps_of(one)[:1]), timed_out[0]]

    return harm
