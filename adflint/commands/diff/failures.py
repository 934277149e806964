"""How the failure of an activity plays out differently, in its own run and in those of its callers."""

from collections import Counter
from collections.abc import Collection, Container, Iterable, Iterator, Mapping, Sequence

from adflint.analysis.failure_table import FailureTable
from adflint.analysis.failures import UNREACHED, Effect, FailurePath, failure_path, runs_after_failure
from adflint.analysis.reachability import runs_cleanly
from adflint.analysis.roles import Roles
from adflint.commands.diff.changes import About, Change, ChangeScope, Rank, effect
from adflint.commands.diff.definitions import scope_of
from adflint.commands.diff.renames import Twins
from adflint.graphs.references import reference_graph
from adflint.graphs.valueflow import forward_slice, readers_of, return_value_is_read
from adflint.languages.expressions.parser import parse
from adflint.languages.expressions.references import ReadKind
from adflint.linter.workspace import Progress
from adflint.model.factories import Factory
from adflint.model.json import as_text
from adflint.model.pipelines import Activity, Pipeline
from adflint.model.resources import Resource
from adflint.model.wording import quoted
from adflint.proofs.goals import Goal, Refuted, Undecided
from adflint.proofs.prover import Prover, Witness
from adflint.service.activity_types import SQL_SENDERS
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
# Stands for the failing activity in a text, so that all of which the same is said can share it.
_FAILING = "\0"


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


class FailureChanges:
    """`edits` has the changes of each pipeline's new version, and `new` the pipelines that have no other.

    `unsettled` has the activities that may fail differently, and whose search gave up.
    """

    def __init__(
        self, edits: Mapping[Pipeline, Sequence[Change]], new: Iterable[Pipeline], twins: Twins, roles: Sequence[Roles]
    ) -> None:
        self.unsettled: dict[Pipeline, list[str]] = {}
        self._twins, self._roles = twins, roles
        self._tables = (
            FailureTable(_RationedProver(twins.old), roles[0]),
            FailureTable(_RationedProver(twins.new), roles[1]),
        )
        self._earlier = {twin: one for one, twin in twins.resources.items() if isinstance(one, Pipeline)}
        edited = {pipeline: self._edited(pipeline, told) for pipeline, told in edits.items()}
        # A caller's own failures can play out differently too, if its handler is a pipeline that now ends otherwise.
        for child in [child for child, steps in edited.items() if self._may_end_otherwise(child, steps, edits[child])]:
            for call in reference_graph(twins.new).callers(child):
                if call.pipeline in self._earlier:
                    edited.setdefault(call.pipeline, {})[call] = ChangeScope.CONTROL
        queue = [entry for pipeline, steps in edited.items() for entry in self._affected(pipeline, steps)]
        queue += [
            (True, None, step)
            for pipeline in new
            if not refusals(pipeline)
            for step in self._tables[1].failing(pipeline)
            if failure_path(step).hidden_by
        ]
        # Other arrows are the likeliest cause, so those come first.
        self._queue = sorted(queue, key=lambda entry: (not entry[0], len(entry[2].pipeline.active)))

    def _edited(self, new: Pipeline, told: Iterable[Change]) -> dict[Activity, ChangeScope]:
        """With the steps that read what those give. A removed step counts as an edit of the containers around it."""
        old, found = self._earlier[new], dict[Activity, ChangeScope]()
        # Retries and time limits have no say in what follows once a step has failed for good.
        for change in (one for one in told if one.scope > ChangeScope.ARROWS and not one.path.startswith("policy.")):
            if step := new.find(change.subject):
                steps = [] if self._only_passes_on(step, change) else [step]
            elif gone := old.find(change.subject):
                steps = [twin for outer in gone.containers if (twin := self._twins.activities(old).get(outer))]
                steps += readers_of(new, ReadKind.VARIABLE, gone.variable)
            else:
                section, name, *_ = *change.path.split("."), ""
                steps = readers_of(new, ReadKind.PARAMETER if section == "parameters" else ReadKind.VARIABLE, name)
            found |= {step: max(change.scope, found.get(step, change.scope)) for step in steps}
        return {
            step: max(found.get(step, ChangeScope.STEP), scope_of(step)) for step in forward_slice(found, new.active)
        }

    def _only_passes_on(self, step: Activity, change: Change) -> bool:
        """Whether it is an argument that no failure can spoil, for a step that does not fail on purpose."""
        is_argument = change.path.startswith(("parameters", "storedProcedureParameters")) and bool(change.values)
        reads = (read for value in change.values for read in parse(as_text(value)).references)
        spoilable = any(read.kind in (ReadKind.ACTIVITY, ReadKind.VARIABLE) for read in reads)
        return is_argument and not (spoilable or self._roles[1].may_raise(step) or return_value_is_read(step))

    def _may_end_otherwise(self, new: Pipeline, edited: Collection[Activity], told: Iterable[Change]) -> bool:
        """Whether a run of it in which nothing outside fails may now give its caller another status or value."""
        old = self._earlier[new]
        before, after = (roles.reporters(side) for roles, side in zip(self._roles, (old, new), strict=True))
        if bool(refusals(old)) != bool(refusals(new)) or {
            self._twins.activities(old).get(step) for step in before
        } != set(after):
            return True
        return any(step in edited for reporter in after for step in (reporter, *reporter.containers))

    def _affected(
        self, new: Pipeline, edited: Mapping[Activity, ChangeScope]
    ) -> Iterator[tuple[bool, Activity | None, Activity]]:
        """The failures that the edits can have a say in, each with whether its arrows changed, and its old version."""
        old = self._earlier[new]
        # That the service refuses a pipeline is told once, and not for each activity.
        if refusals(old) or refusals(new):
            return
        twins = self._twins.activities(old)
        earlier = {twins.get(step): step for step in self._tables[0].failing(old)}
        steering = [step for step, scope in edited.items() if scope is ChangeScope.CONTROL]
        for step in self._tables[1].failing(new):
            twin, after = earlier.get(step), failure_path(step)
            if _by_arrows(twin, twins) != _by_arrows(step, twins) if twin else after.hidden_by:
                yield True, twin, step
            elif twin and _depends_on(after, edited, steering):
                yield False, twin, step

    def find(self, progress: Progress) -> Iterator[tuple[Resource, Change]]:
        # Callers see only how a run ends.
        endings: dict[tuple[Pipeline, str, str], list[tuple[Effect, Effect]]] = {}
        told: dict[tuple[Pipeline, str], list[str]] = {}
        for _, old, new in progress(self._queue, "Failing each activity"):
            was, now = self._tables[0].effect(old) if old else None, self._tables[1].effect(new)
            if _UNKNOWN in (now.status, was and was.status):
                self.unsettled.setdefault(new.pipeline, []).append(new.name)
            elif was:
                raisers = self._raisers(now)
                texts = _effect_changes(was, now, self._twins.activities(was.failing.pipeline), raisers)
                for text in texts:
                    told.setdefault((new.pipeline, text), []).append(new.name)
                if was.status != now.status and not raisers:
                    endings.setdefault((new.pipeline, was.status, now.status), []).append((was, now))
            elif now.status == "Succeeded" and not self._raisers(now):
                text = f'a failure of {"the new " * (new.pipeline in self._earlier)}"{_FAILING}" ends Succeeded'
                told.setdefault((new.pipeline, text), []).append(new.name)
        for (pipeline, text), names in told.items():
            failing = quoted(names, "and" if text.startswith(f'"{_FAILING}"') else "or", len(names))
            yield pipeline, effect(text.replace(f'"{_FAILING}"', failing), Rank.FAILURE, about=About.FAILURE)
        for alike in endings.values():
            yield from self._in_callers(*alike[0], [now.failing.name for _, now in alike])

    def _raisers(self, now: Effect) -> list[str]:
        """The handlers whose SQL raises an error. A simulated run takes them to succeed."""
        handlers = now.handlers if now.status == "Succeeded" else ()
        return [step.name for step in handlers if step.spec in SQL_SENDERS and self._roles[1].may_raise(step)]

    def _work_in_callers(self, old: Effect, new: Effect, names: list[str]) -> Iterator[tuple[Resource, Change]]:
        """The steps behind a call that a failure of the child now stops, or no longer does."""
        child = new.failing.pipeline
        if {old.status, new.status} != {"Succeeded", "Failed"}:
            return
        for call in (call for call in reference_graph(self._twins.new).callers(child) if self._twins.new.awaits(call)):
            if call.pipeline in self._earlier and not refusals(call.pipeline):
                stopped = [step.name for step in self._tables[1].effect(call).skipped if not step.spec.is_control]
                text = runs_after_failure(stopped, "no longer" if new.status == "Failed" else "now", names)
                yield from [(call.pipeline, effect(text, Rank.FAILURE, about=About.CALLER))] * bool(stopped)

    def _in_callers(self, old: Effect, new: Effect, names: list[str]) -> Iterator[tuple[Resource, Change]]:
        lead = f'a failure of {quoted(names, "or")} in "{new.failing.pipeline.name}"'
        yield from self._work_in_callers(old, new, names)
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
            yield from ((pipeline, effect(f"{lead} {text}", Rank.FAILURE, about=About.CALLER)) for text in texts)


def _by_arrows(activity: Activity, twins: Mapping[Activity, Activity]) -> object:
    groups = failure_path(activity)[1:]
    return runs_cleanly(activity), [{twins.get(other, other) for other in group} for group in groups]


def _depends_on(after: FailurePath, edited: Container[Activity], steering: Iterable[Activity]) -> bool:
    """Whether an edit lies around the failing step, or in what runs after its failure."""
    failing, following = after.failing, (*after.handlers, *after.regardless)
    if any(step in edited for outer in following for step in (outer, *outer.inner())):
        return True
    # A failure that its own list hides leaves the rest of the run to decide.
    return any(step in failing.containers or (after.hidden_by and step.follows(failing)) for step in steering)


def _status_change(old: str, new: str) -> str:
    return f"{_WAS.get(old, f'used to end {old}')} and {_NOW.get(new, f'now ends {new}')}"


def _effect_changes(
    old: Effect, new: Effect, twins: Mapping[Activity, Activity], raisers: Sequence[str]
) -> Iterator[str]:
    def renewed(*groups: Sequence[Activity]) -> list[Activity]:
        return [twins.get(activity, activity) for group in groups for activity in group]

    name = _FAILING
    if UNREACHED in (old.status, new.status):
        if old.status != new.status:
            yield f'"{name}" can {"no longer" if new.status == UNREACHED else "now"} run'
        return
    if old.status != new.status:
        unless = f", unless {quoted(raisers, 'or')} raises its error" if raisers else ""
        yield f'a failure of "{name}" {_status_change(old.status, new.status)}{unless}'
    before, after = renewed(old.handlers, old.continued), [*new.handlers, *new.continued]
    # Work that was added, removed or only moved is told as that; here it matters if the failure makes the difference.
    if lost := _missing(before, after, renewed(old.handlers, new.skipped)):
        yield runs_after_failure(lost, "no longer", [name])
    if gained := _missing(after, before, renewed(new.handlers, old.skipped)):
        yield runs_after_failure(gained, "now", [name])


def _missing(these: Iterable[Activity], those: Iterable[Activity], among: Iterable[Activity]) -> list[str]:
    wanted = set(among).difference(those)
    return [activity.name for activity in these if activity in wanted]
