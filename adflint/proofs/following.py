"""Which child pipelines a proof must really run.

A proof about one pipeline takes its calls to succeed, as it does any external step. That keeps it short, quick and
the same however much of the factory is checked. It is only right for a child that could succeed whatever it is
passed, and whose return value steers nothing.
"""

from adflint.model.activities import CALLS, CONTAINERS, Activity
from adflint.model.factories import Factory
from adflint.model.memory import remembered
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
                    raising = any(map(_raises_by_design, filter(None, map(self._factory.child, (call, *inner)))))
                    if raising or call.key in _steering_calls(pipeline):
                        calls += [call, *inner]
            self._needed[pipeline, depth] = list(dict.fromkeys(calls))
        return self._needed[pipeline, depth]


@remembered
def _raises_by_design(pipeline: Pipeline) -> bool:
    """Whether it fails on a clean run, or has a Fail that its arguments alone can choose."""
    fails = pipeline.of_kind("fail")
    for fail in filter(_after_success, fails):
        if not any(one.references("activity") for one in _behind(fail.containers)):
            return True
    return bool(fails) and scope_status(pipeline.scope, settle(pipeline.scope, succeeding)) == FAILED


def _after_success(fail: Activity) -> bool:
    return bool(fail.containers) and settle(fail.scope, succeeding)[fail.index] == FAILED


@remembered
def _steering_calls(pipeline: Pipeline) -> set[str]:
    """The lower-case names of those whose return value reaches a container's expression."""
    reads = [read for one in _behind(pipeline.of_kind(*CONTAINERS)) for read in one.references("activity")]
    return {read.name.lower() for read in reads if "pipelinereturnvalue" in read.keys}


def _behind(containers: list[Activity]) -> list[Activity]:
    """The containers, what gives the variables and filtered arrays that they read, and the choices around those."""
    found = list(containers)
    for activity in found:
        pipeline = activity.pipeline
        writers = [one for read in activity.references("variable") for one in pipeline.writers(read.name)]
        read = (pipeline.find(read.name) for read in activity.references("activity"))
        filters = [one for one in read if one and one.kind == "filter"]
        found += [one for one in dict.fromkeys((*writers, *filters, *activity.containers)) if one not in found]
    return found
