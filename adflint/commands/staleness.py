"""The tables that a clean run writes and a failed one does not, and all that lies downstream of them."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import NamedTuple

from adflint.accesses.survey import Visit
from adflint.analysis.failure_table import FailureTable
from adflint.analysis.failures import UNREACHED, Effect
from adflint.analysis.reachability import runs_cleanly
from adflint.commands.lineage import Lineage, LineageRow
from adflint.commands.stores import Stores
from adflint.graphs.references import reference_graph
from adflint.graphs.traversal import closure, post_order
from adflint.model.factories import Factory
from adflint.model.memory import memoized
from adflint.model.pipelines import SKIPPED, Activity, Pipeline
from adflint.model.resources import Resource
from adflint.simulator.trace import Run, Trace


class Stale(NamedTuple):
    """Tables and paths go by their numbers in `Stores`.

    `unknown` are the steps that fail or are skipped and may write more. `unknown_downstream` are those that read stale
    data and may write more.
    """

    missed: frozenset[int]
    unknown: frozenset[Activity]
    downstream: frozenset[int]
    unknown_downstream: frozenset[Activity]


class _Loss(NamedTuple):
    """`written` is written after the failure all the same. `handled` is the part of that which handlers write."""

    missed: frozenset[int] = frozenset()
    unknown: frozenset[Activity] = frozenset()
    written: frozenset[int] = frozenset()
    handled: frozenset[int] = frozenset()

    def then(self, later: "_Loss") -> "_Loss":
        written = self.written | later.written
        missed = (self.missed | later.missed) - written
        return _Loss(missed, self.unknown | later.unknown, written, self.handled | later.handled)


def _any_of(ways: Iterable[_Loss]) -> _Loss:
    """A table goes stale if it does in one of the ways."""
    distinct = set(ways)
    if len(distinct) < 2:
        return next(iter(distinct), _Loss())
    missed, unknown, written, handled = zip(*distinct, strict=True)
    union, common = frozenset().union, frozenset.intersection
    return _Loss(union(*missed), union(*unknown), common(*written), common(*handled))


@dataclass(eq=False)
class _Context:
    """One way in which a pipeline is started, with the tables that this gives its steps."""

    pipeline: Pipeline
    triggers: Collection[Resource]
    callers: list[tuple["_Context", Activity]] = field(default_factory=list)
    children: dict[Activity, list["_Context"]] = field(default_factory=dict)
    rows: dict[Activity, list[LineageRow]] = field(default_factory=dict)


_Part = tuple[_Context, Activity]
_Ending = tuple[_Context, str]


class _Runs(NamedTuple):
    """The contexts that one trigger leads to, or all. `callers` has only those among them."""

    contexts: Mapping[Pipeline, Sequence[_Context]]
    callers: Mapping[_Context, Sequence[_Part]]


class Staleness:
    """For one factory, all of which the lineage must cover.

    A table that was written before the failure and is to be written again counts as missed: the first write may only
    have emptied it.
    """

    def __init__(self, factory: Factory, table: FailureTable, found: Lineage, stores: Stores) -> None:
        self._factory, self._table, self._stores = factory, table, stores
        self._contexts = _contexts(factory, found)
        self._tops: dict[Resource, list[_Context]] = defaultdict(list)
        for context in (context for listed in self._contexts.values() for context in listed):
            for trigger in context.triggers:
                self._tops[trigger].append(context)
        self._above: dict[Resource | None, dict[_Ending, _Loss]] = defaultdict(dict)

    def of_failure(self, effect: Effect, trigger: Resource | None = None) -> Stale | None:
        """In the runs of one trigger, or in any. None if no run is known in which it fails."""
        failing = effect.failing
        contexts, reaching = self._runs(trigger).contexts.get(failing.pipeline, ()), self._reaching(failing)
        if reaching and (trigger or any(context.triggers or context.callers for context in reaching)):
            contexts = [context for context in contexts if context in reaching]
        if not contexts or not effect.statuses:
            return None
        ways = (
            self._own(context, failing, True).then(self._up((context, effect.status), trigger)) for context in contexts
        )
        return self._onward(_any_of(ways))

    def of_run(self, trace: Trace) -> Stale | None:
        """In any of the ways in which its pipeline is started. None if nothing fails in it."""
        failures = [step.end for step in trace.steps if step.failed]
        if not failures:
            return None
        ways = (
            self._in_trace(context, trace, min(failures)).then(self._up((context, trace.status), None))
            for context in self._contexts[trace.run.pipeline]
        )
        return self._onward(_any_of(ways))

    def _in_trace(self, top: _Context, trace: Trace, failed_at: float) -> _Loss:
        contexts: dict[Run, list[_Context]] = {trace.run: [top]}
        handling: set[Run] = set()
        missed: dict[_Part, None] = {}
        continued: dict[_Part, None] = {}
        handlers: dict[_Part, None] = {}
        for step in trace.steps:
            activity, around = step.activity, contexts.get(step.run, [])
            is_handler = step.run in handling or not runs_cleanly(activity)
            parts = dict.fromkeys((context, activity) for context in around)
            if step.child and step.child.frame:
                contexts[step.child] = [child for context in around for child in context.children.get(activity, ())]
                handling.update([step.child] if is_handler else [])
            elif (step.status == SKIPPED or (step.failed and not step.frames)) and not is_handler:
                missed |= parts
            elif step.succeeded and not activity.branches and step.start >= failed_at:
                (handlers if is_handler else continued).update(parts)
        # Another item of a loop does not make up for the one that failed.
        return self._loss(missed, [part for part in continued if part not in missed], handlers)

    @memoized
    def _own(self, context: _Context, failing: Activity, with_itself: bool) -> _Loss:
        """Within the run of its own pipeline. What a call itself misses is left out if its child's run tells that."""
        missed, continued, handlers = ([(context, one) for one in some] for some in self._steps(failing, with_itself))
        return self._loss(missed, continued, handlers)

    @memoized
    def _steps(self, failing: Activity, with_itself: bool) -> tuple[list[Activity], ...]:
        """Those that are missed, go on, and handle it. They are the same in every context."""
        effect = self._table.effect(failing)
        statuses = effect.statuses
        # A container that fails has run a part of its steps, and those have their own statuses.
        lost = [
            activity
            for activity, status in statuses.items()
            if status == "Skipped" or (status == "Failed" and not any(inner in statuses for inner in activity.inner()))
        ]
        lost = [activity for activity in lost if with_itself or activity is not failing]
        done = [activity for activity, status in statuses.items() if status == "Succeeded" and not activity.branches]
        return (
            [activity for activity in (*lost, *effect.skipped) if runs_cleanly(activity)],
            [activity for activity in done if activity in effect.continued],
            [activity for activity in done if activity in effect.handlers or not runs_cleanly(activity)],
        )

    def _loss(self, missed: Iterable[_Part], continued: Iterable[_Part], handlers: Iterable[_Part]) -> _Loss:
        def written(parts: Iterable[_Part]) -> frozenset[int]:
            # Two patterns that look alike may be different tables.
            return frozenset(
                number for part in parts for number in self._without(*part).missed if self._stores.is_named(number)
            )

        lost, handled = _any_of(self._without(*part) for part in missed), written(handlers)
        return lost.then(_Loss(written=written(continued) | handled, handled=handled))

    @memoized
    def _without(self, context: _Context, activity: Activity) -> _Loss:
        """What a clean run of it writes, with the steps inside it and the pipelines that it calls."""

        def below(part: _Part) -> list[_Part]:
            context, activity = part
            scopes = [(context, branch) for branch in activity.branches]
            scopes += [(child, child.pipeline.scope) for child in context.children.get(activity, ())]
            return [(home, inner) for home, scope in scopes for inner in scope.activities if runs_cleanly(inner)]

        rows = [row for home, step in closure([(context, activity)], below) for row in home.rows.get(step, ())]
        missed = frozenset(number for row in rows for number in self._stores.filled_by(row))
        return _Loss(missed, frozenset(row.activity for row in rows if _may_write_more(row)))

    @memoized
    def _reaching(self, activity: Activity) -> set[_Context]:
        contexts = self._contexts[activity.pipeline]
        return {context for context in contexts if activity in context.rows or activity in context.children}

    @memoized
    def _runs(self, trigger: Resource | None) -> _Runs:
        """Found from the top down, since a shared child has callers under every trigger."""
        if trigger is None:
            return _Runs(self._contexts, {one: one.callers for listed in self._contexts.values() for one in listed})
        below = closure(self._tops[trigger], lambda context: chain.from_iterable(context.children.values()))
        contexts: dict[Pipeline, list[_Context]] = {}
        callers: dict[_Context, list[_Part]] = {context: [] for context in below}
        for context in below:
            contexts.setdefault(context.pipeline, []).append(context)
            for call, children in context.children.items():
                for child in children:
                    callers[child].append((context, call))
        return _Runs(contexts, callers)

    def _up(self, ending: _Ending, trigger: Resource | None) -> _Loss:
        """What the callers miss and write when a run ends with a status."""
        known, callers = self._above[trigger], self._runs(trigger).callers
        if ending in known:
            return known[ending]

        def above(ending: _Ending) -> list[_Ending]:
            return [(caller, self._table.status_in_caller(call, ending[1])) for caller, call in callers[ending[0]]]

        for context, status in post_order(ending, above, known):
            ways = [_Loss()] if (trigger in context.triggers if trigger else context.triggers) else []
            for (caller, call), seen in zip(callers[context], above((context, status)), strict=True):
                if seen[1] != UNREACHED:
                    # A caller that is not known yet lies on a circle of calls.
                    ways.append(self._in_caller(caller, call, status).then(known.get(seen, _Loss())))
            known[context, status] = _any_of(ways)
        return known[ending]

    @memoized
    def _in_caller(self, caller: _Context, call: Activity, status: str) -> _Loss:
        awaited = self._factory.awaits(call)
        if status == "Succeeded" or awaited is False:
            return _Loss()
        if status != "Failed" or awaited is None or not self._table.effect(call).statuses:
            later = [activity for activity in call.pipeline.active if activity.follows(call)]
            return _Loss(unknown=frozenset(step for step in later if step in caller.rows or step in caller.children))
        return self._own(caller, call, False)

    @memoized
    def _onward(self, loss: _Loss) -> Stale:
        def fed(number: int) -> frozenset[int]:
            return self._feeds(number).missed - loss.handled

        stale = closure(loss.missed, fed)
        unknown = frozenset[Activity]().union(*(self._feeds(number).unknown for number in stale))
        return Stale(loss.missed, loss.unknown, frozenset(stale) - loss.missed, unknown - loss.unknown)

    @memoized
    def _feeds(self, number: int) -> _Loss:
        """What is written by the steps that read it. Two patterns that look alike may differ, so none is crossed."""
        stores = self._stores
        shared = stores.sharing(number) if stores.is_named(number) else []
        rows = [row for other in shared for row in stores.readers[other]]
        in_place = {row.activity for row in rows if stores.rewrites_in_place(row)}
        written = frozenset(other for row in rows if row.activity not in in_place for other in stores.filled_by(row))
        return _Loss(written, frozenset(row.activity for row in rows if _may_write_more(row)) | in_place)


def _may_write_more(row: LineageRow) -> bool:
    if row.activity.spec.removes_data:
        return False
    return bool(row.unresolved) or not all(end.is_named or end.is_deleted for end in row.that("writes"))


def _contexts(factory: Factory, found: Lineage) -> Mapping[Pipeline, Sequence[_Context]]:
    """One for each visit that leads to a table, and one more for the starts of a pipeline that lead to none."""
    graph = reference_graph(factory)
    contexts: dict[Pipeline, list[_Context]] = {pipeline: [] for pipeline in factory.pipelines}
    rows = [row for row in found.rows if row.activity.pipeline in contexts]
    visits = closure((visit for row in rows for visit in row.visits), Visit.above)
    of_visit = {visit: _Context(visit.run.pipeline, visit.triggers) for visit in visits}
    for visit, context in of_visit.items():
        context.callers = [(of_visit[caller], call) for caller, call in visit.callers]
        contexts[context.pipeline].append(context)
    for row in rows:
        for visit in row.visits:
            of_visit[visit].rows.setdefault(row.activity, []).append(row)
    bare: dict[_Context, list[Activity]] = {}
    for pipeline, listed in contexts.items():
        had = {call for context in listed for _, call in context.callers}
        calls = [call for call in graph.callers(pipeline) if call not in had]
        started = {trigger for context in listed for trigger in context.triggers}
        triggers = [trigger for trigger in graph.triggers(pipeline) if trigger not in started]
        if calls or triggers or not listed:
            listed.append(_Context(pipeline, triggers))
            bare[listed[-1]] = calls
    for context, calls in bare.items():
        context.callers = [(caller, call) for call in calls for caller in contexts[call.pipeline]]
    for context in (context for listed in contexts.values() for context in listed):
        for caller, call in context.callers:
            caller.children.setdefault(call, []).append(context)
    return contexts
