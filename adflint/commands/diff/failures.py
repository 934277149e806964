"""How the failure of an activity plays out differently, in its own run and in those of its callers."""

from collections import Counter
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from enum import IntEnum, auto
from itertools import groupby

from adflint.analysis.failure_table import FailureTable
from adflint.analysis.failures import UNREACHED, Effect, failure_path
from adflint.analysis.reachability import runs_cleanly
from adflint.analysis.roles import Roles
from adflint.commands.diff.changes import About, Change
from adflint.commands.diff.renames import Twins
from adflint.linter.workspace import Progress
from adflint.model.factories import Factory
from adflint.model.pipelines import Activity, Pipeline
from adflint.model.resources import Resource
from adflint.model.wording import quoted
from adflint.proofs.goals import Goal, Refuted, Undecided
from adflint.proofs.prover import Prover, Witness
from adflint.simulator.scenario import REAL, Mode, Scenario
from adflint.simulator.trace import Trace
from adflint.validation.admission import refusals

_WAS = {"Failed": "used to fail the run", "Succeeded": "used to end Succeeded"}
_NOW = {"Failed": "now fails the run", "Succeeded": "now ends Succeeded"}
# Failing each activity of a large pipeline takes longer than a whole check, so the simulated steps are rationed.
# These are for each version. One pipeline may take a third, so that it leaves some for the others.
_LEAST_STEPS = 5_000
_STEPS_PER_ACTIVITY = 2
_UNKNOWN = "Unknown"


class _RationedProver(Prover):
    def __init__(self, factory: Factory) -> None:
        super().__init__(factory)
        self._left = max(_LEAST_STEPS, _STEPS_PER_ACTIVITY * sum(len(one.active) for one in factory.pipelines))
        self._share = self._left // 3
        self._spent: Counter[Pipeline] = Counter()
        self._is_searching = False

    def settle(self, goal: Goal) -> Witness | Refuted | Undecided:
        self._is_searching = True
        verdict = Undecided() if self._is_spent(goal.pipeline) else super().settle(goal)
        self._is_searching = False
        return verdict

    def _is_spent(self, pipeline: Pipeline) -> bool:
        return self._left < 0 or self._spent[pipeline] > self._share

    def run(self, pipeline: Pipeline, scenario: Scenario, mode: Mode = REAL) -> Trace:
        # Only a search can be given up. The few runs that describe what it found are always made.
        if self._is_searching and self._is_spent(pipeline):
            raise Undecided
        trace = super().run(pipeline, scenario, mode)
        self._left -= len(trace.steps)
        self._spent[pipeline] += len(trace.steps)
        return trace


class _Suspicion(IntEnum):
    """Why a failure may play out differently, the strongest reason first."""

    ARROWS = auto()
    CONDITIONS = auto()
    NONE = auto()


class FailureChanges:
    """`pairs` are the two versions of each pipeline to look at, and `steered` those whose control flow changed.

    `unsettled` has the activities that may fail differently, and whose search gave up.
    """

    def __init__(
        self,
        pairs: Iterable[tuple[Pipeline, Pipeline]],
        steered: Container[Pipeline],
        twins: Twins,
        roles: Sequence[Roles],
    ) -> None:
        self.unsettled: dict[Pipeline, list[str]] = {}
        self._twins = twins
        self._tables = (
            FailureTable(_RationedProver(twins.old), roles[0]),
            FailureTable(_RationedProver(twins.new), roles[1]),
        )
        self._queue: list[tuple[_Suspicion, Activity | None, Activity]] = []
        # That the service refuses a pipeline is told once, and not for each activity.
        for old, new in (pair for pair in pairs if not any(map(refusals, pair))):
            activities = twins.activities(old)
            earlier = {activities.get(one): one for one in self._tables[0].failing(old)}
            for activity in self._tables[1].failing(new):
                twin = earlier.get(activity)
                self._queue.append((_suspicion(twin, activity, activities, new in steered), twin, activity))
        self._queue.sort(key=lambda entry: (entry[0], len(entry[2].pipeline.active)))

    def find(self, progress: Progress) -> Iterator[tuple[Resource, Change]]:
        for _, entries in groupby(self._queue, lambda entry: entry[0] is _Suspicion.NONE):
            # Callers see only how a run ends.
            endings: dict[tuple[Pipeline, str, str], list[tuple[Effect, Effect]]] = {}
            for suspicion, old, new in progress(list(entries), "Failing each activity"):
                was, now = self._tables[0].effect(old) if old else None, self._tables[1].effect(new)
                texts: Iterable[str] = ()
                if _UNKNOWN in (now.status, was and was.status):
                    if suspicion is not _Suspicion.NONE or Undecided().reason in (now.reason, was and was.reason):
                        self.unsettled.setdefault(new.pipeline, []).append(new.name)
                elif was:
                    texts = _effect_changes(was, now, self._twins.activities(was.failing.pipeline))
                    if was.status != now.status:
                        endings.setdefault((new.pipeline, was.status, now.status), []).append((was, now))
                elif now.status == "Succeeded":
                    texts = [f'a failure of the new "{new.name}" ends Succeeded']
                yield from ((new.pipeline, Change(text, about=About.FAILURE)) for text in texts)
            for alike in endings.values():
                yield from self._in_callers(*alike[0], [now.failing.name for _, now in alike])

    def _in_callers(self, old: Effect, new: Effect, names: list[str]) -> Iterator[tuple[Resource, Change]]:
        lead = f'a failure of {quoted(names, "or")} in "{new.failing.pipeline.name}"'
        after = self._tables[1].callers_see(new)
        for caller, (was_status, was_told) in self._tables[0].callers_see(old).items():
            pipeline = self._twins.resources.get(caller)
            if not isinstance(pipeline, Pipeline) or pipeline not in after:
                continue
            status, told = after[pipeline]
            if _UNKNOWN in (was_status, status):
                self.unsettled.setdefault(pipeline, []).extend(names)
                continue
            twins = self._twins.activities(caller)
            before = {twins.get(activity, activity).name for activity in filter(None, map(caller.find, was_told))}
            texts = [_status_change(was_status, status)] * (was_status != status)
            for verb, changed in (("no longer", before - told), ("now", told - before)):
                texts += [f"{verb} reaches {quoted(sorted(changed))}"] * bool(changed)
            yield from ((pipeline, Change(f"{lead} {text}", about=About.CALLER)) for text in texts)


def _suspicion(old: Activity | None, new: Activity, twins: Mapping[Activity, Activity], steered: bool) -> _Suspicion:
    def by_arrows(activity: Activity) -> object:
        groups = failure_path(activity)[1:]
        return runs_cleanly(activity), [{twins.get(other, other) for other in group} for group in groups]

    after = failure_path(new)
    if by_arrows(old) != by_arrows(new) if old else after.hidden_by:
        return _Suspicion.ARROWS
    around = (*new.containers, *after.handlers, *after.regardless)
    depends = any(other.spec.is_choice or other.spec.is_loop or other.spec.is_call for other in around)
    return _Suspicion.CONDITIONS if old and steered and depends else _Suspicion.NONE


def _status_change(old: str, new: str) -> str:
    return f"{_WAS.get(old, f'used to end {old}')} and {_NOW.get(new, f'now ends {new}')}"


def _effect_changes(old: Effect, new: Effect, twins: Mapping[Activity, Activity]) -> Iterator[str]:
    def renewed(*groups: Sequence[Activity]) -> list[Activity]:
        return [twins.get(activity, activity) for group in groups for activity in group]

    name = new.failing.name
    if UNREACHED in (old.status, new.status):
        if old.status != new.status:
            yield f'"{name}" can {"no longer" if new.status == UNREACHED else "now"} run'
        return
    if old.status != new.status:
        yield f'a failure of "{name}" {_status_change(old.status, new.status)}'
    before, after = renewed(old.handlers, old.continued), [*new.handlers, *new.continued]
    # Work that was added, removed or only moved is told as that; here it matters if the failure makes the difference.
    if lost := _missing(before, after, renewed(old.handlers, new.skipped)):
        yield f'{quoted(lost)} no longer {"runs" if len(lost) == 1 else "run"} when "{name}" fails'
    if gained := _missing(after, before, renewed(new.handlers, old.skipped)):
        yield f'{quoted(gained)} now {"runs" if len(gained) == 1 else "run"} when "{name}" fails'


def _missing(these: Iterable[Activity], those: Iterable[Activity], among: Iterable[Activity]) -> list[str]:
    wanted = set(among).difference(those)
    return [activity.name for activity in these if activity in wanted]
