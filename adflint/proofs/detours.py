"""What else a search can try when a run does not go where it was meant to."""

from collections.abc import Collection, Iterator, Mapping
from typing import NamedTuple

from adflint.model.activities import CHOICES, FOR_EACH, INTERNAL, Activity
from adflint.model.memory import remembered
from adflint.model.pipelines import Pipeline
from adflint.model.statuses import COMPLETED, FAILED
from adflint.proofs.plans import Plan, answer_for
from adflint.simulator.scenario import Answer
from adflint.simulator.trace import Step, Trace


class Attempt(NamedTuple):
    wanted: Mapping[Activity, int]
    answers: Mapping[Activity, tuple[Answer, ...]]
    detours: int = 0


def detours(
    attempt: Attempt, plan: Plan, trace: Trace, within: Collection[Pipeline], explore: bool
) -> Iterator[Attempt]:
    """Change what a blocking container reads, or take another branch where one failed or may set a flag."""
    further = attempt._replace(detours=attempt.detours + 1)
    blocked = list(deviations(plan, trace))
    influences = [one for step in blocked for one in _influences(step.activity)]
    if around := _around([activity for activity, _ in influences], plan, trace):
        yield further._replace(answers={**attempt.answers, **around})
    for activity, status in influences:
        if activity not in attempt.wanted and not (status == COMPLETED and trace.runs_of(activity)):
            yield further._replace(wanted={**attempt.wanted, activity: status})
    for choice, step in {step.activity: step for step in trace.steps if step.frames}.items():
        if choice.kind in CHOICES and choice not in plan.answers and choice.pipeline in within:
            sets_flag = blocked and any(inner.variable for inner in choice.inner())
            if step.failed or sets_flag or (explore and not attempt.detours):
                for branch in choice.branches:
                    if branch is not step.frames[0].scope:
                        yield further._replace(answers={**attempt.answers, choice: (answer_for(branch),)})


def _around(writers: list[Activity], plan: Plan, trace: Trace) -> dict[Activity, tuple[Answer, ...]]:
    """Answers that pass by all these at once, where only an assumed answer led to them."""
    free = {one.step.activity for one in trace.decisions if one.step.activity.kind in CHOICES} - plan.answers.keys()
    answers: dict[Activity, tuple[Answer, ...]] = {}
    for writer in writers:
        if (choice := writer.scope.owner) and choice in free and trace.runs_of(writer):
            for other in [branch for branch in choice.branches if branch is not writer.scope][-1:]:
                answers[choice] = (answer_for(other),)
    return answers


@remembered
def away_from_fail(pipeline: Pipeline) -> dict[Activity, tuple[Answer, ...]]:
    """Where a choice is free, prefer the branch that does not end the run."""
    answers: dict[Activity, tuple[Answer, ...]] = {}
    for choice in pipeline.of_kind(*CHOICES):
        calm = [branch for branch in choice.branches if all(one.kind != "fail" for one in branch.activities)]
        if calm and calm[0] is not choice.branches[0]:
            answers[choice] = (answer_for(calm[0]),)
    return answers


def deviations(plan: Plan, trace: Trace) -> Iterator[Step]:
    """The containers that known values sent another way than the plan needs."""
    for container, answers in plan.answers.items():
        steps = trace.runs_of(container)
        if container.kind in CHOICES:
            taken = {answer_for(step.frames[0].scope) for step in steps if step.frames}
            if taken and not taken >= set(answers):
                yield steps[0]
        elif container.kind == FOR_EACH and steps and all(len(step.frames) < int(answers[0] or 0) for step in steps):
            yield steps[0]


def _influences(container: Activity) -> Iterator[tuple[Activity, int]]:
    """Activities whose running, or failing, could change what a container's expression gives."""
    pipeline = container.pipeline
    readers = [container]
    for reader in readers:
        for read in reader.references():
            if read.kind == "variable":
                writers = [
                    one for one in pipeline.writers(read.name) if one not in readers and not one.follows(container)
                ]
                readers += writers
                yield from ((writer, COMPLETED) for writer in writers)
            elif read.kind == "activity" and read.keys[:1] != ("output",):
                target = pipeline.find(read.name)
                if target and target.enabled and (target.kind not in INTERNAL or target.branches):
                    yield target, FAILED
