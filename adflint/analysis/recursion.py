"""Cycles of calls that nothing can leave."""

from collections import deque

from adflint.analysis.polling import asks_to_cancel
from adflint.analysis.reachability import runs_cleanly
from adflint.model.activities import CALLS, UNTIL, Activity
from adflint.model.factories import Factory
from adflint.model.memory import remembered
from adflint.model.pipelines import Pipeline

Calls = dict[Pipeline, Activity]


class _Components:
    """Tarjan's strongly connected components, found only for what is called from the pipelines asked about."""

    def __init__(self) -> None:
        self.calls: dict[Pipeline, Calls] = {}
        # The first pipeline by name of each one's component.
        self.leaders: dict[Pipeline, Pipeline] = {}

    def explore(self, start: Pipeline, factory: Factory) -> None:
        stack: list[Pipeline] = []
        position: dict[Pipeline, int] = {}
        lowest: dict[Pipeline, int] = {}
        path = [(start, iter([start]))]
        while path:
            parent, children = path[-1]
            child = next((one for one in children if one not in self.leaders), None)
            if child is None:
                path.pop()
                if path and lowest[parent] == position[parent]:
                    members = stack[position[parent] :]
                    del stack[position[parent] :]
                    self.leaders |= dict.fromkeys(members, min(members, key=lambda one: one.name.lower()))
                elif path:
                    lowest[path[-1][0]] = min(lowest[path[-1][0]], lowest[parent])
            elif child in position:
                lowest[parent] = min(lowest[parent], position[child])
            else:
                position[child] = lowest[child] = len(stack)
                stack.append(child)
                self.calls[child] = _certain_calls(child, factory)
                path.append((child, iter(self.calls[child])))


@remembered
def _components(factory: Factory) -> _Components:
    return _Components()


def endless_cycle(pipeline: Pipeline, factory: Factory) -> list[Activity]:
    """The fewest calls that lead from the pipeline back to it. Only the first pipeline of a cycle, by name, has any."""
    known = _components(factory)
    if pipeline not in known.leaders:
        known.explore(pipeline, factory)
    reached_by: Calls = {}
    pending = deque([pipeline] if known.leaders[pipeline] is pipeline else [])
    while pending and pipeline not in reached_by:
        for child, call in known.calls[pending.popleft()].items():
            if known.leaders[child] is pipeline and child not in reached_by:
                reached_by[child] = call
                pending.append(child)
    cycle = [reached_by[pipeline]] if pipeline in reached_by else []
    while cycle and cycle[-1].pipeline is not pipeline:
        cycle.append(reached_by[cycle[-1].pipeline])
    return cycle[::-1]


def _certain_calls(pipeline: Pipeline, factory: Factory) -> Calls:
    """The children that it calls in every run in which nothing outside fails."""
    calls = pipeline.of_kind(*CALLS)
    exits = [one for one in pipeline.active if one.kind == "fail" or asks_to_cancel(one)] if calls else []
    guards = [one for one in exits if runs_cleanly(one)]
    found: Calls = {}
    for call in calls:
        # A branch may not be taken and a ForEach may have no items, but an Until always makes one pass.
        certain = all(outer.kind == UNTIL for outer in call.containers) and runs_cleanly(call)
        if certain and not any(map(call.follows, guards)) and (child := factory.child(call)):
            found.setdefault(child, call)
    return found
