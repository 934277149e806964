"""Finds an interleaving in which the iterations of a parallel ForEach get in each other's way."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import islice

from adflint.expressions.values import term_of
from adflint.model.activities import CHOICES, Activity
from adflint.proofs.goals import Goal, Harm, Remark
from adflint.proofs.plans import answer_for
from adflint.proofs.prover import Prover, Witness
from adflint.simulator.narration import shorten
from adflint.simulator.scenario import Answer, Outcome
from adflint.simulator.trace import Step, Trace

_MOST_PAIRS = 12


def prove_crossed_read(
    loop: Activity, differing: list[Activity], writers: list[Activity], readers: list[Activity], prover: Prover
) -> tuple[Activity, Activity, Witness] | None:
    """A writer, a reader that gets its value from another iteration, and the run that shows it."""
    pairs = [(writer, reader) for writer in differing for reader in readers if reader is not writer]
    pairs.sort(key=lambda pair: not pair[1].follows(pair[0]))
    for writer, reader in pairs[:_MOST_PAIRS]:
        for goal in _interleavings(loop, writer, writers, reader):
            if witness := prover.prove(goal):
                return writer, reader, witness
    return None


def _interleavings(loop: Activity, writer: Activity, writers: list[Activity], reader: Activity) -> Iterator[Goal]:
    crossed = _crossed_read(loop, writer, reader)
    together = Goal(loop.pipeline, crossed, [writer, reader], answers={loop: (2,)})
    arrivals: list[Trace] = []

    def watching(trace: Trace) -> Sequence[Step | Remark] | None:
        if not arrivals and trace.runs_of(writer) and trace.runs_of(reader):
            arrivals.append(trace)
        return crossed(trace)

    yield together._replace(harm=watching)
    for other in islice((one for one in writers if one.scope is not writer.scope), 3):
        choice = writer.scope.owner
        if choice and choice.kind in CHOICES and choice is other.scope.owner:
            for first, second in ((writer, other), (other, writer)):
                answers: Mapping[Activity, tuple[Answer, ...]] = {
                    choice: (answer_for(first.scope), answer_for(second.scope))
                }
                yield together._replace(reach=[reader], answers={loop: (2,), **answers})
    # In step with each other they did not cross, so hold the second back until its write lands before the first's read.
    for timing in arrivals:
        read = timing.runs_of(reader)[0].start
        written = [steps[0].end for one in (writer, *writers) if (steps := timing.runs_of(one))]
        for delay in dict.fromkeys(abs(read - end) + shift for end in written[:4] for shift in (-0.5, 0, 0.5)):
            if delay > 0:
                yield together._replace(outcomes=_held_back(loop, timing, delay))


def _held_back(loop: Activity, trace: Trace, delay: float) -> dict[Activity, tuple[Outcome, ...]]:
    outcomes: dict[Activity, tuple[Outcome, ...]] = {}
    for root in loop.branches[0].activities:
        for step in [] if root.edges else trace.runs_of(root)[:1]:
            status = "Failed" if step.failed and step.scripted else "Succeeded"
            outcomes[root] = Outcome(status), Outcome(status, delay=delay)
    return outcomes


def _crossed_read(loop: Activity, writer: Activity, reader: Activity) -> Harm:
    key = writer.variable.lower()

    def harm(trace: Trace) -> list[Step | Remark] | None:
        for step in trace.runs_of(reader):
            got = None if step.failure and step.failure.kind == "expression" else step.reads.get(key)
            mine = step.frame_of(loop)
            theirs = got.step.frame_of(loop) if got and got.step else None
            if not (got and got.step and theirs and mine and theirs is not mine):
                continue
            writes = [one for other in loop.pipeline.writers(key) for one in trace.runs_of(other) if one.succeeded]
            own = [one for one in writes if one.frame_of(loop) is mine and one.end <= step.start][-1:]
            differs = term_of(own[0].written) != term_of(got.value) if own else _varies(writes, got.step)
            if differs:
                read = f"it reads {shorten(term_of(got.value))}, which item {theirs.number} wrote"
                return [*own, got.step, Remark(step, read)]
        return None

    return harm


def _varies(writes: list[Step], write: Step) -> bool:
    return any(one.activity is write.activity and term_of(one.written) != term_of(write.written) for one in writes)


def last_write_wins(loop: Activity, writer: Activity) -> Goal:
    def harm(trace: Trace) -> list[Step] | None:
        writes = [step for step in trace.runs_of(writer) if step.succeeded]
        return [writes[0], writes[-1]] if writes and _varies(writes, writes[-1]) else None

    return Goal(loop.pipeline, harm, [writer], answers={loop: (2,)})
