"""The failure table: each failure's effect, followed up through the calling pipelines to each trigger."""

from collections.abc import Iterable, Iterator
from functools import cached_property, partial
from typing import NamedTuple

from adflint.analysis.failures import REJECTED, UNREACHED, Effect, can_fail, effect_of
from adflint.analysis.reachability import runs_cleanly
from adflint.analysis.roles import Roles
from adflint.graphs.references import reference_graph
from adflint.graphs.traversal import closure, post_order
from adflint.model.memory import memoized
from adflint.model.pipelines import Activity, Pipeline
from adflint.model.resources import Resource
from adflint.proofs.prover import Prover
from adflint.service.activity_types import FAIL
from adflint.simulator.scenario import FAILS, Scenario
from adflint.validation.admission import refusals

_DEFINITE = ("Succeeded", "Failed")


class Ending(NamedTuple):
    """How a run of `pipeline` ends when the failure happens in it or somewhere below it.

    `calls` is one way up from the failure, innermost first, and `notified` holds the notifications in those callers.
    `trigger` is None for a pipeline that no trigger starts. `reason` explains any status but Succeeded and Failed
    that arose on the way up.
    """

    pipeline: Pipeline
    trigger: Resource | None
    status: str
    calls: tuple[Activity, ...] = ()
    notified: tuple[Activity, ...] = ()
    reason: str = ""


class Endings(tuple[Ending, ...]):
    """The rows of a pipeline share them."""

    @cached_property
    def by_trigger(self) -> dict[Resource | None, "Endings"]:
        found: dict[Resource | None, list[Ending]] = {}
        for ending in self:
            found.setdefault(ending.trigger, []).append(ending)
        return {trigger: Endings(own) for trigger, own in found.items()}


class Row(NamedTuple):
    """`endings` has an entry for each trigger, and for each pipeline at the top that has none."""

    effect: Effect
    endings: Endings

    @property
    def ends_green(self) -> bool:
        """Whether the failure's own run, or one above it, ends Succeeded."""
        return "Succeeded" in (self.effect.status, *(ending.status for ending in self.endings))

    @property
    def reason(self) -> str:
        """Why its own run, or else one above it, ends neither Succeeded nor Failed."""
        return self.effect.reason or next((ending.reason for ending in self.endings if ending.reason), "")

    @property
    def told(self) -> bool:
        """Whether a notification goes out, whichever way the run was started."""
        return bool(self.effect.notified) or (bool(self.endings) and all(ending.notified for ending in self.endings))


class FailureTable:
    """Rows are worked out when asked for, and each effect once."""

    def __init__(self, prover: Prover, roles: Roles) -> None:
        self._prover = prover
        self._roles = roles
        self._factory = prover.factory
        self._graph = reference_graph(prover.factory)
        self._above: dict[tuple[Pipeline, str], Endings] = {}
        self._adopted: dict[Activity, Effect] = {}

    def failing(self, pipeline: Pipeline) -> list[Activity]:
        """The activities that get a row."""
        # A Fail on a failure path only passes on what another row is about.
        own = [activity for activity in pipeline.active if activity.spec is not FAIL or runs_cleanly(activity)]
        return [activity for activity in own if can_fail(activity, self._factory)]

    def effects(self, pipeline: Pipeline) -> list[Effect]:
        return list(map(self.effect, self.failing(pipeline)))

    def rows(self, pipeline: Pipeline) -> list[Row]:
        effects = [self._admitted(effect) for effect in self.effects(pipeline)]
        return [
            Row(effect, self.endings(pipeline, effect.status) if effect.happens else Endings()) for effect in effects
        ]

    def _admitted(self, effect: Effect) -> Effect:
        """An effect tells what the arrows would do. A row must not show a run that the service would never start."""
        failing = effect.failing
        if refused := refusals(failing.pipeline):
            return Effect(
                failing, REJECTED, scenario=Scenario(activities={failing.name: (FAILS,)}), reason=refused[0].message
            )
        return effect

    @memoized
    def effect(self, activity: Activity) -> Effect:
        return self._adopted.get(activity) or effect_of(activity, self._prover, self._roles)

    def detached(self, pipeline: Pipeline, with_assumed: bool) -> list[Effect]:
        """Its effects without the runs behind them, for `adopt`. Finding out what is `assumed` takes more runs."""
        effects = (effect_of(activity, self._prover, self._roles) for activity in self.failing(pipeline))
        return [effect._replace(assumption=partial(bool, with_assumed and effect.assumed)) for effect in effects]

    def adopt(self, effects: Iterable[Effect], with_assumed: bool) -> None:
        """They may come from another process. What they leave out is worked out again if it is asked for."""
        for effect in effects:
            again = partial(self._is_assumed, effect.failing)
            self._adopted[effect.failing] = effect if with_assumed else effect._replace(assumption=again)

    @memoized
    def _is_assumed(self, activity: Activity) -> bool:
        return effect_of(activity, self._prover, self._roles).assumed

    def endings(self, pipeline: Pipeline, status: str) -> Endings:
        """What becomes of the runs at the top when a run of this pipeline ends with this status."""

        def above(run: tuple[Pipeline, str]) -> list[tuple[Pipeline, str]]:
            seen = ((call.pipeline, self.status_in_caller(call, run[1])) for call in self._graph.callers(run[0]))
            return [one for one in seen if one[1] != UNREACHED]

        for run in post_order((pipeline, status), above, self._above):
            self._above[run] = self._endings(*run)
        return self._above[pipeline, status]

    def _endings(self, pipeline: Pipeline, status: str) -> Endings:
        found = [Ending(pipeline, trigger, status) for trigger in self._graph.triggers(pipeline)]
        for call in self._graph.callers(pipeline):
            seen, notified = self._in_caller(call, status)
            # A caller that is not known yet lies on a circle of calls.
            for above in self._above.get((call.pipeline, seen), ()):
                reason = "" if above.status in _DEFINITE else self._why_open(call, status) or above.reason
                calls, told = (call, *above.calls), (*notified, *above.notified)
                found.append(above._replace(calls=calls, notified=told, reason=reason))
        distinct: dict[object, Ending] = {}
        for ending in sorted(found, key=lambda one: len(one.calls)):
            distinct.setdefault((ending.pipeline, ending.trigger, ending.status, bool(ending.notified)), ending)
        return Endings(distinct.values() or [Ending(pipeline, None, status)])

    def callers_see(self, effect: Effect) -> dict[Pipeline, tuple[str, frozenset[str]]]:
        """Each pipeline above the failure, with how its run ends and the names of its notifications that go out."""
        seen: dict[Pipeline, tuple[str, frozenset[str]]] = {}

        def above(run: tuple[Pipeline, str]) -> Iterator[tuple[Pipeline, str]]:
            for call in self._graph.callers(run[0]):
                ending, notified = self._in_caller(call, run[1])
                if ending != UNREACHED and call.pipeline not in seen:
                    seen[call.pipeline] = ending, frozenset(activity.name for activity in notified)
                    yield call.pipeline, ending

        closure([(effect.failing.pipeline, effect.status)] if effect.status != UNREACHED else [], above)
        return seen

    def status_in_caller(self, call: Activity, status: str) -> str:
        """How the run of the call's pipeline ends when its child ends with this status."""
        return self._in_caller(call, status)[0]

    def _in_caller(self, call: Activity, status: str) -> tuple[str, tuple[Activity, ...]]:
        """A caller sees only the child's status, and only if it waits."""
        awaited = self._factory.awaits(call)
        if refusals(call.pipeline):
            return UNREACHED, ()
        if status == "Succeeded" or awaited is False:
            return UNREACHED if self._is_unreached(call) else "Succeeded", ()
        if status != "Failed" or awaited is None:
            return "Unknown", ()
        effect = self.effect(call)
        return effect.status, effect.notified

    def _why_open(self, call: Activity, status: str) -> str:
        """Why the caller's run has no definite status, if the cause lies there."""
        where = f'in the caller "{call.pipeline.name}"'
        if self.status_in_caller(call, status) in _DEFINITE:
            return ""
        if self._factory.awaits(call) is None:
            return f'{where}, "{call.name}" does not say whether it waits for its child'
        if status != "Failed":
            return f'{where}, what "{call.name}" makes of a child that ends {status} is undocumented'
        return f"{where}, {self.effect(call).reason}"

    def _is_unreached(self, call: Activity) -> bool:
        return self.effect(call).status == UNREACHED
