"""What rules call to have a harm proved."""

from collections.abc import Iterable, Sequence

from adflint.model.activities import Activity
from adflint.model.factories import Factory
from adflint.model.findings import Proof, ProofStep
from adflint.model.pipelines import Pipeline
from adflint.proofs.following import Follower
from adflint.proofs.goals import Goal, Remark, Undecided
from adflint.proofs.search import Found, Search, Solved
from adflint.proofs.shrinking import shrink
from adflint.proofs.telling import expectation, proof_steps
from adflint.simulator.admission import Refusal
from adflint.simulator.narration import describe_decision
from adflint.simulator.scenario import Scenario
from adflint.simulator.simulation import REAL, Mode, simulate
from adflint.simulator.trace import Step, Trace

# Far more than a proof needs, and small enough that a hopeless one is given up quickly.
MAX_SEARCH_STEPS = 20_000
_REMEMBERED_RUNS = 64


class Prover:
    """`undecided` lists the goals whose search ran out of budget, each with an activity that it was about."""

    def __init__(self, factory: Factory) -> None:
        self.factory = factory
        self.undecided: list[Activity | None] = []
        self._follower = Follower(factory)
        self._solved: Solved = {}
        self._traces: dict[tuple[Pipeline, str, Mode], Trace] = {}

    def prove(self, goal: Goal) -> "Witness | None":
        follow = [*goal.follow, *self._follower.needed(goal.pipeline)]
        follow += [
            call for one in goal.follow if (child := self.factory.child(one)) for call in self._follower.needed(child)
        ]
        try:
            found = Search(self.factory, goal, follow, lambda *how: self.run(goal.pipeline, *how), self._solved).find()
        except Undecided:
            self.undecided.append(next(iter((*goal.reach, *goal.fail, *goal.outcomes, *goal.answers)), None))
            return None
        return Witness(self, goal, found) if found else None

    def prove_any(self, goals: Iterable[Goal]) -> "Witness | None":
        """The first of the goals that can be proved."""
        return next(filter(None, map(self.prove, goals)), None)

    def refused(self, pipeline: Pipeline, refusal: Refusal) -> "Rejection | None":
        """Evidence that a run of the pipeline is refused for this reason."""
        trace = self.run(pipeline, Scenario())
        return Rejection(trace, refusal) if refusal in trace.run.refusals else None

    def run(self, pipeline: Pipeline, scenario: Scenario, mode: Mode = REAL) -> Trace:
        key = pipeline, repr(scenario), mode
        if key not in self._traces:
            if len(self._traces) >= _REMEMBERED_RUNS:
                del self._traces[next(iter(self._traces))]
            self._traces[key] = simulate(
                self.factory, pipeline, scenario, mode._replace(postpone=True, max_steps=MAX_SEARCH_STEPS)
            )
        return self._traces[key]


class Witness:
    """A run in which the goal's harm shows."""

    def __init__(self, prover: Prover, goal: Goal, found: Found) -> None:
        self.goal = goal
        self.trace = found.trace
        self._found = found
        self._prover = prover
        # The containers whose assumed answer the harm rests on.
        self.assumed = {decision.step.path for decision in found.assumed}

    @property
    def shown(self) -> Sequence[Step | Remark]:
        return self.goal.harm(self.trace) or ()

    def proof(self) -> Proof:
        goal = self.goal
        trace = shrink(goal, self._found, lambda scenario: self._prover.run(goal.pipeline, scenario))
        shown = goal.harm(trace)
        assert shown, "a scenario that showed the harm in the search must show it in the replay"
        steps = proof_steps(trace, shown)
        if goal.searched:
            steps.append(ProofStep("Search", goal.searched, steps[-2].place))
        assumed = {describe_decision(one): None for one in trace.decisions if one.step.path in self.assumed}
        kind = "exhaustive" if goal.searched else "run"
        scenario, expect = trace.scenario.to_json(), expectation(trace, shown)
        return Proof(kind, goal.pipeline.name, scenario, expect, tuple(steps), tuple(assumed))


class Rejection:
    def __init__(self, trace: Trace, refusal: Refusal) -> None:
        self._trace = trace
        self._refusal = refusal

    def proof(self) -> Proof:
        pipeline, refusal = self._trace.run.pipeline, self._refusal
        place = (refusal.activity or pipeline).place(*refusal.pointer)
        step = ProofStep("Run", f"{self._trace.status}: {refusal.message}", place)
        return Proof("rejected", pipeline.name, {}, {"status": self._trace.status}, (step,))
