"""Decides whether a repair may be written, by simulating the edited definition.

The fault must be gone, nothing new may appear, and no other failure of the pipeline or its callers may fare worse.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from adflint.analysis.failures import Effect, runs_after_failure
from adflint.edits.draft import Draft, NoFix
from adflint.edits.text import apply_edits, text_edits
from adflint.graphs.references import possible_users
from adflint.languages.expressions.values import term_of
from adflint.linter.workspace import Workspace, failure_table
from adflint.model.documents import Document, Json, ReadError
from adflint.model.findings import LEVELS, NOTE, Edit, Occurrence, Proof
from adflint.model.json import dig
from adflint.model.pipelines import Activity, Pipeline
from adflint.model.resources import Resource
from adflint.model.wording import quoted
from adflint.proofs.goals import Goal
from adflint.rules.api import Repair, Repairer, RuleContext
from adflint.service.activity_types import SECURE_INPUT, SECURE_OUTPUT
from adflint.simulator.scenario import Scenario
from adflint.simulator.trace import FailureKind, Trace
from adflint.sources.definitions.key_case import parse_definitions
from adflint.sources.definitions.shape import require_shape
from adflint.validation.admission import refusals

_FEW_CALLERS = 20
Side = tuple[Workspace, Resource]


def _run(side: Side, name: str, scenario: Scenario) -> Trace:
    """Loose files may share a name, and then the one that is being edited is meant."""
    workspace, near = side
    pipeline = near if isinstance(near, Pipeline) and near.name == name else workspace.factory.pipeline(name)
    if pipeline is None:
        raise NoFix(f'more than one pipeline is named "{name}"')
    return workspace.context.prover.run(pipeline, scenario)


class Verified(NamedTuple):
    """`changes` has, for each fault, its repair and what the proof's scenario gives before and after."""

    workspace: Workspace
    resource: Resource
    edits: tuple[Edit, ...]
    changes: list[tuple[Occurrence, Repair, str]]
    # The steps that no longer run after a failure, in sentences.
    shifts: Sequence[str]


def verify(workspace: Workspace, occurrences: Sequence[Occurrence], repairer: Repairer, unsafe: bool) -> Verified:
    """Repair faults of one resource together. Raises `NoFix` with the reason if that may not be written."""
    resource = occurrences[0].resource
    draft = Draft(resource)
    repairs = [repairer(draft, occurrence.violation, workspace.context) for occurrence in occurrences]
    if not unsafe and any(repair.unsafe for repair in repairs):
        raise NeedsUnsafe
    edits = text_edits(resource.document, (*resource.pointer, "properties"), resource.properties, draft.finished())
    edited = _reread(resource, edits, draft)
    after = workspace.replace(resource, edited)
    _require_admitted(resource, edited)
    proofs = [occurrence.violation.evidence.proof() for occurrence in occurrences]
    shown = [
        _before_and_after((workspace, resource), (after, edited), *pair) for pair in zip(proofs, repairs, strict=True)
    ]
    # The secure flags decide only what the run history shows, so no other pipeline and no run can tell the difference.
    runs_alike = _without_secure_flags(resource.properties) == _without_secure_flags(edited.properties)
    failures, subjects = failure_table(workspace), {other.violation.subject for other in occurrences}
    if isinstance(resource, Pipeline) and isinstance(edited, Pipeline) and not runs_alike:
        # Most refusals are for a message about the very failure that is repaired, and that is quick to find.
        own = [failures.effect(activity) for activity in failures.failing(resource) if activity in subjects]
        shifted_steps(workspace.context, resource, after.context, edited, own)
    _require_gone(occurrences, after, edited)
    for repair in repairs:
        if repair.doubt and isinstance(edited, Pipeline) and (doubt := repair.doubt(edited, after.context)):
            raise NoFix(doubt)
    _require_nothing_new(workspace, after, resource, edited)
    shifts: list[str] = []
    if isinstance(resource, Pipeline) and isinstance(edited, Pipeline) and not runs_alike:
        _require_nothing_new_in_neighbours(workspace, after, resource, edited)
        _require_same_work((workspace, resource), after, edited, proofs, repairs)
        shifts = shifted_steps(workspace.context, resource, after.context, edited, failures.effects(resource))
    if after.gaps.errors:
        raise NoFix(after.gaps.errors[0].message)
    return Verified(after, edited, edits, list(zip(occurrences, repairs, shown, strict=True)), shifts)


class NeedsUnsafe(NoFix):
    def __init__(self) -> None:
        super().__init__("its fix changes how a run behaves; add --unsafe-fixes")


def _reread(resource: Resource, edits: Sequence[Edit], draft: Draft) -> Resource:
    old = resource.document
    document = Document(old.path, apply_edits(old.text, edits), old.encoding)
    try:
        properties = dig(parse_definitions(document), *resource.pointer, "properties")
        edited = type(resource)(resource.kind, resource.name, properties, document, resource.pointer, resource.aliases)
        if not edits or properties != draft.properties:
            raise NoFix("the edit would not change the file as intended")
        require_shape(edited)
    except ReadError as error:
        raise NoFix(f"the edited file could not be read: {error}") from None
    return edited


def _require_admitted(old: Resource, new: Resource) -> None:
    """Faults that were there before may remain, since they are repaired one at a time."""
    if isinstance(old, Pipeline) and isinstance(new, Pipeline):
        before = {refusal.message for refusal in refusals(old)}
        for refusal in refusals(new):
            if refusal.message not in before:
                raise NoFix(f"the service would refuse the result: {refusal.message}")


def _before_and_after(before: Side, after: Side, proof: Proof, repair: Repair) -> str:
    if proof.pipeline is None:
        return ""
    scenario = Scenario.from_json(proof.scenario)
    old = repair.observe(_run(before, proof.pipeline, scenario))
    # Another fault may keep the pipeline refused, and has its own finding.
    new = repair.observe(_run(after, proof.pipeline, scenario._replace(waive_admission=True)))
    if old.state == new.state or repair.wanted not in (None, new.state):
        raise NoFix(f"the proof's scenario would still give: {new.text}")
    failing = [name for name, outcomes in scenario.activities.items() if outcomes[-1].status != "Succeeded"]
    when = f"{quoted(failing)} {'fails' if len(failing) == 1 else 'fail'}: " if failing else ""
    return f"{when}{old.text}, now {new.text.removeprefix('run ')}"


def _require_gone(occurrences: Sequence[Occurrence], after: Workspace, edited: Resource) -> None:
    repaired = {other.identity for other in occurrences}
    for occurrence in after.occurrences(edited):
        if occurrence.identity in repaired:
            raise NoFix(f"the fault would remain: {occurrence.violation.message}")
    if any(gap.rule == occurrences[0].rule for gap in after.gaps):
        raise NoFix("the search for other ways to the fault gave up")


def _without_secure_flags(value: Json) -> Json:
    if isinstance(value, list):
        return list(map(_without_secure_flags, value))
    if not isinstance(value, dict):
        return value
    rest = {key: _without_secure_flags(item) for key, item in value.items()}
    if "typeProperties" in rest and isinstance(policy := rest.get("policy") or {}, dict):
        rest["policy"] = {key: item for key, item in policy.items() if key not in (SECURE_INPUT, SECURE_OUTPUT)}
    return rest


def _require_nothing_new_in_neighbours(before: Workspace, after: Workspace, old: Pipeline, new: Pipeline) -> None:
    """In the pipelines that call it, and in those that it calls."""
    # An edit elsewhere can only uncover a secret that a pipeline logs, and proving that runs all its children again.
    before, after = before.without("secret-in-log"), after.without("secret-in-log")
    graph = before.context.references
    callers = [call.pipeline for call in graph.callers(old)]
    children = dict.fromkeys(graph.children(old).values())
    shared = [one for one in children if one is not old and len(possible_users(one, before.factory)) > _FEW_CALLERS]
    if shared:
        # A logger's check goes through all its callers. Only this one has changed, so it is first checked alone.
        narrow = before.around(old), after.around(new)
        for child in (one for one in shared if not _added(*narrow, one, one)):
            del children[child]
    for pipeline in dict.fromkeys([*callers, *children]):
        if pipeline is not old:
            _require_nothing_new(before, after, pipeline, pipeline)


def _require_nothing_new(before: Workspace, after: Workspace, old: Resource, new: Resource) -> None:
    if added := _added(before, after, old, new):
        raise NoFix(f"it would add {added.rule}: {added.violation.message}")


def _added(before: Workspace, after: Workspace, old: Resource, new: Resource) -> Occurrence | None:
    """The first error or warning that was not there, or not as grave."""
    for occurrence in after.occurrences(new):
        if occurrence.violation.level != NOTE:
            levels = [one.violation.level for one in before.occurrences(old) if one.identity == occurrence.identity]
            if not any(LEVELS.index(level) <= LEVELS.index(occurrence.violation.level) for level in levels):
                return occurrence
    return None


def _require_same_work(
    before: Side, after: Workspace, pipeline: Pipeline, proofs: Sequence[Proof], repairs: Sequence[Repair]
) -> None:
    """With the default branches, and with those that the proofs take."""
    own = [Scenario.from_json(proof.scenario) for proof in proofs if proof.pipeline == pipeline.name]
    revived = [found for repair in repairs if repair.revives and (found := pipeline.find(repair.revives))]
    exempt = {a.name for a in pipeline.activities for one in revived if a.follows(one) or one in (a, *a.containers)}
    for scenario in (Scenario(follow=()), *own):
        clean = scenario._replace(activities={}, waive_admission=True)
        old, new = _run(before, pipeline.name, clean), _run((after, pipeline), pipeline.name, clean)
        if any(step.timed_out for step in old.steps):
            continue
        if _is_broken(old):
            # The repair is meant to let this run get further; it may not break what worked.
            worked = {step.path for step in old.steps if step.succeeded and not step.frames}
            changed = [step.path for step in new.steps if step.failed and step.path in worked]
        else:
            changed = [name for name in (_work(old) - _work(new)) + (_work(new) - _work(old)) if name not in exempt]
            if old.status != new.status:
                raise NoFix(f"a run with no failures would end {new.status}, not {old.status}")
        if changed:
            raise NoFix(f"a run with no failures would no longer do the same at {quoted(changed)}")


def _is_broken(trace: Trace) -> bool:
    faulty = any(
        step.failure and step.failure.kind not in (FailureKind.FAIL, FailureKind.INNER, FailureKind.CHILD)
        for step in trace.steps
    )
    return faulty or trace.admission_waived


def _work(trace: Trace) -> Counter[str]:
    return Counter(step.path for step in trace.steps if step.ran and not step.activity.spec.is_control)


class _Failure(NamedTuple):
    """A run of `entry` in which a step fails. `calls` leads down to it, and `told` are the messages that go out."""

    failing: Activity
    entry: Pipeline
    calls: tuple[Activity, ...]
    scenario: Scenario
    told: tuple[Activity, ...]


def shifted_steps(
    before: RuleContext, old: Pipeline, after: RuleContext, new: Pipeline, effects: Sequence[Effect]
) -> list[str]:
    """Sentences on the steps that no longer run after a failure, and on those that now do.

    Raises `NoFix` if somebody who was told of a failure no longer is, or if a step can no longer run at all.
    """
    pending = [
        _Failure(effect.failing, old, (), effect.scenario, effect.notified) for effect in effects if effect.statuses
    ]
    shifts: dict[tuple[str, tuple[Activity, ...]], list[str]] = {}
    seen: set[object] = set()
    for failure in pending:
        twin = new if failure.entry is old else failure.entry
        was = before.prover.run(failure.entry, failure.scenario)
        now = after.prover.run(twin, failure.scenario._replace(waive_admission=True))
        ran = {step.path for step in now.steps if step.ran}
        worked = {step.path for step in now.steps if step.succeeded}
        name = failure.failing.name
        if silent := [activity.name for activity in failure.told if activity.name not in worked]:
            raise NoFix(f'{quoted(silent)} would no longer go out when "{name}" fails')
        gone = tuple(one for one in failure.entry.active if was.runs_of(one) and one.name not in ran)
        for step in filter(None, (twin.find(activity.name) for activity in gone)):
            if not step.spec.is_control and step not in seen and not _can_run(step, after):
                raise NoFix(f'"{step.name}" could no longer run')
            seen.add(step)
        had_run = {step.path for step in was.steps if step.ran}
        come = tuple(one for one in twin.active if now.runs_of(one) and one.name not in had_run and one.name != name)
        for adverb, steps in (("no longer", gone), ("now", come)):
            if work := tuple(activity for activity in steps if not activity.spec.is_control):
                shifts.setdefault((adverb, work), []).append(name)
        # A caller sees only how the run ends, so one failure stands for all that change that in the same way.
        ending = failure.entry, *((trace.status, term_of(trace.run.return_value)) for trace in (was, now))
        if ending[1] != ending[2] and ending not in seen:
            seen.add(ending)
            pending += _in_callers(failure, before)
    return [
        runs_after_failure(
            [step.name for step in steps],
            adverb,
            list(dict.fromkeys(names)),
            f' in "{steps[0].pipeline.name}"' * (steps[0].pipeline not in (old, new)),
        )
        for (adverb, steps), names in shifts.items()
    ]


def _can_run(activity: Activity, context: RuleContext) -> bool:
    goal = Goal(activity.pipeline, lambda trace: trace.runs_of(activity)[:1], [activity], explore=True)
    return context.prove(goal) is not None


def _in_callers(failure: _Failure, context: RuleContext) -> Iterator[_Failure]:
    failing = failure.failing

    for call in context.references.callers(failure.entry):
        if context.factory.awaits(call) is False or call in failure.calls:
            continue
        calls, caller = (call, *failure.calls), call.pipeline
        later = [activity for activity in caller.active if activity.follows(call) and not activity.spec.is_control]
        goal = Goal(
            caller,
            lambda trace: [step for step in trace.runs_of(failing) if step.failed][:1],
            fail=[failing],
            follow=calls,
        )
        if witness := context.prove(goal):
            trace = witness.trace
            clean = context.prover.run(caller, trace.scenario._replace(activities={}))
            told = tuple(one for one in later if context.roles.notifies(one) and _tells(one, trace, clean))
            yield _Failure(failing, caller, calls, trace.scenario, told)


def _tells(message: Activity, failed: Trace, clean: Trace) -> bool:
    """A message that is the same without the failure, such as "All done", tells nobody of it."""
    with_it, without = (
        [term_of(list(step.values.values())) for step in trace.runs_of(message) if step.succeeded]
        for trace in (failed, clean)
    )
    return bool(with_it) and with_it != without
