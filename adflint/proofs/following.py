"""Which child pipelines a proof must really run.

A proof about one pipeline takes its calls to succeed, as it does any external step. That keeps it short, quick and
the same however much of the factory is checked. It is only right for a child that could succeed whatever it is
passed, and whose return value steers nothing.
"""

from adflint.model.activities import CALLS, CHOICES, CONTAINERS, Activity
from adflint.model.factories import Factory
from adflint.model.pipelines import Pipeline
from adflint.model.statuses import FAILED
from adflint.proofs.plans import succeeding
from adflint.simulator.dependencies import scope_status, settle

# How many calls down to look for a child that fails by design.
_DEPTH = 4


class Follower:
    def __init__(self, factory: Factory) -> None:
        self._factory = factory
        self._needed: dict[tuple[Pipeline, int], list[Activity]] = {}

    def needed(self, pipeline: Pipeline, depth: int = _DEPTH) -> list[Activity]:
        """The calls to follow, in the pipeline and in those children, outermost first."""
        if (pipeline, depth) not in self._needed:
            calls = []
            for call in pipeline.of_kind(*CALLS) if depth else ():
                child = self._factory.child(call)
                if child and self._factory.awaits(call) is not False:
                    inner = self.needed(child, depth - 1)
                    raising = any(_raises_by_design(self._factory.child(one)) for one in (call, *inner))
                    if raising or _steers(call):
                        calls += [call, *inner]
            self._needed[pipeline, depth] = list(dict.fromkeys(calls))
        return self._needed[pipeline, depth]


def _raises_by_design(pipeline: Pipeline | None) -> bool:
    """Whether it fails on a clean run, or has a Fail that its arguments alone can choose."""
    fails = pipeline.of_kind("fail") if pipeline else []
    if not pipeline or not fails:
        return False
    for fail in fails:
        tests = [read.kind for outer in fail.containers if outer.kind in CHOICES for read in outer.references()]
        if fail.containers and "activity" not in tests:
            return True
    return scope_status(pipeline.scope, settle(pipeline.scope, succeeding)) == FAILED


def _steers(call: Activity) -> bool:
    return any(
        read.name.lower() == call.key and "pipelinereturnvalue" in read.keys
        for reader in call.pipeline.of_kind(*CONTAINERS, "setvariable", "filter")
        for read in reader.references("activity")
    )
