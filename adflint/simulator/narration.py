"""Says in words what a trace records."""

from adflint.graphs.traversal import closure
from adflint.languages.expressions.values import Derived, Unknown, plain, term_of, without_checksums
from adflint.model.documents import Json
from adflint.model.pipelines import FAILED, SKIPPED, SUCCEEDED, Activity, Edge, Scope, arrow_name, status_name
from adflint.model.wording import count, quoted
from adflint.service.activity_types import FOR_EACH, IF, SWITCH, UNTIL
from adflint.simulator.activities.control import culprit
from adflint.simulator.dependencies import deciders
from adflint.simulator.scenario import Scenario
from adflint.simulator.trace import Decision, FailureKind, Frame, Run, Step, Trace

CHILDREN_SUCCEED = "the other child pipelines succeed"
_SHOWN = 160
_PAST = {SUCCEEDED: "succeeded", FAILED: "failed", SKIPPED: "was skipped"}


def unmet_edges(step: Step) -> list[Edge]:
    statuses = step.frame.statuses
    return [edge for edge in step.activity.edges if edge.source and not statuses[edge.source.index] & edge.conditions]


def _past(frame: Frame, edge: Edge) -> str:
    status = frame.statuses[edge.source.index] if edge.source else 0
    return f'"{edge.name}" {_PAST.get(status, "has an unknown status")}'


def describe(step: Step) -> str:
    """The step's status, and the reason for it."""
    status, why = status_name(step.status), reason(step)
    return f"{status}: {why}" if why else status


def reason(step: Step, values: bool = True) -> str:
    """Why the step has its status, if there is anything to say. Without `values` it quotes none, as for a real run."""
    activity = step.activity
    if activity.inactive:
        doubt = "" if step.status == activity.mark else ", but its dependencies are not surely met"
        return f"it is inactive and marked {status_name(activity.mark)}{doubt}"
    if not step.ran:
        if unmet := unmet_edges(step):
            return f"{_past(step.frame, unmet[0])}, and the arrow from it is {arrow_name(unmet[0].conditions)}"
        return step.note or "whether it runs depends on a status that is unknown"
    parts = [_why_it_ran(step), _what_it_did(step, values), _failure(step, values), step.note]
    if step.attempts > 1:
        parts.append(count(step.attempts, "attempt"))
    return "; ".join(filter(None, parts))


def _why_it_ran(step: Step) -> str:
    """Only when something other than success led here."""
    statuses = step.frame.statuses
    odd = [edge for edge in step.activity.edges if edge.source and statuses[edge.source.index] != SUCCEEDED]
    odd.sort(key=lambda edge: statuses[edge.source.index] if edge.source else 0)
    return f"it runs {arrow_name(odd[0].conditions)} after {_past(step.frame, odd[0])}" if odd else ""


def _what_it_did(step: Step, values: bool) -> str:
    spec = step.activity.spec
    if spec.is_choice and step.frames:
        return f"it takes {_branch_name(step.frames[0].scope)}"
    if spec is FOR_EACH and (step.frames or step.succeeded):
        order = " in parallel" if step.activity.is_parallel and len(step.frames) > 1 else ""
        return count(len(step.frames), "item") + order
    if spec is UNTIL and step.frames and not step.timed_out:
        return count(step.frames[-1].number, "pass", "passes")
    if values and step.activity.variable and step.succeeded:
        # A loop may append thousands of times, and no more items than this can show.
        start = step.written[:_SHOWN] if isinstance(step.written, list) else step.written
        return f"{step.activity.variable} = {shorten(term_of(start))}"
    return ""


def _failure(step: Step, values: bool = True) -> str:
    failure = step.failure
    if failure is None:
        return ""
    if failure.kind is FailureKind.SCRIPTED and not values:
        return "as the records say"
    if failure.kind is FailureKind.SCRIPTED:
        return "as the scenario says" + (
            f', with "{shorten(failure.message)}"' if isinstance(failure.message, str) else ""
        )
    if failure.kind is FailureKind.FAIL:
        return "a Fail activity always fails"
    if (failure.kind is FailureKind.INNER or step.child) and (inner := _inner_culprit(step)):
        return f'"{inner.activity.name}" failed inside it'
    if not values:
        return f"it fails by itself ({failure.error.kind if failure.error else failure.kind})"
    message = str(plain(failure.message))
    where = f' (in {failure.resource.kind} "{failure.resource.name}")' if failure.resource else ""
    return message[:1].lower() + message[1:] + where + " (as users report; not documented)" * failure.reported


def _inner_culprit(step: Step) -> Step | None:
    return next(filter(None, (culprit(frame) for frame in _frames_inside(step) if frame.status == FAILED)), None)


def shorten(text: str, most: int = _SHOWN) -> str:
    """Cuts between words, so that no part of a secret is left that redaction would not recognise."""
    text = without_checksums(text)
    return text if len(text) <= most else text[:most].rpartition(" ")[0] + " ..."


def verdict(trace: Trace) -> str:
    """One sentence on why the run has its status."""
    if missed := unreached(trace):
        return f"{quoted(missed)} never ran, and so did not fail; {trace.stopped or run_verdict(trace.run)}"
    return trace.stopped or run_verdict(trace.run)


def first_cause(run: Run) -> str:
    """Names the innermost step that failed, unless the verdict does, or nothing failed."""
    steps = [step for step in run.frame.steps if step] if run.frame else []
    named = culprit(run.frame) if run.frame and run.status == "Failed" else None
    start = named or next(filter(_holds_a_failure, steps), None)
    if start is None:
        return ""
    *way, last = closure([start], _failed_because_of)
    if last is named:
        return ""
    ahead = next((f', ahead of the Fail activity "{step.activity.name}"' for step in way if _is_fail(step)), "")
    name = f'"{last.activity.name}" in pipeline "{last.run.pipeline.name}"'
    return f"The step that failed is {name}{ahead}: {_failure(last)}".removesuffix(": ").removesuffix(".")


def _is_fail(step: Step) -> bool:
    return step.failure is not None and step.failure.kind is FailureKind.FAIL


def _failed_because_of(step: Step) -> list[Step]:
    """One step further in, or for a Fail activity, the nearest failure that it comes after."""
    if _is_fail(step):
        holders = closure([step], lambda one: filter(None, [one.frame.container or one.run.caller]))
        return [one for one in closure(holders, _awaited) if one.failed and one not in holders][:1]
    if step.failure and step.failure.kind not in (FailureKind.INNER, FailureKind.CHILD):
        return []
    inner = _inner_culprit(step) or next(filter(_holds_a_failure, _steps_inside(step)), None)
    return [inner] if inner else []


def _awaited(step: Step) -> list[Step]:
    return [one for edge in step.activity.edges if edge.source and (one := step.frame.steps[edge.source.index])]


def unreached(trace: Trace) -> list[str]:
    """The activities that the scenario scripts to fail, and that never ran."""
    ran = {
        name.lower()
        for step in trace.steps
        if trace.unused_failures and step.ran
        for name in (step.path, step.activity.name)
        if step.scripted
    }
    return [name for name in trace.unused_failures if name.lower() not in ran]


def run_verdict(run: Run) -> str:
    if run.refusals:
        more = f" (and {count(len(run.refusals) - 1, 'other reason')})" if len(run.refusals) > 1 else ""
        return run.refusals[0].message + more
    if run.cancelled_by:
        return f'"{run.cancelled_by.activity.name}" cancelled it'
    return frame_verdict(run.frame) if run.frame else ""


def frame_verdict(frame: Frame) -> str:
    counted = deciders(frame.scope, frame.statuses)
    if not counted:
        return "it has no activities to run" if not frame.scope.tangled else "its dependencies run in a circle"
    if failed := culprit(frame):
        through = "" if not failed.activity.successors else ", and a path from it ends in skipped activities"
        return f'"{failed.activity.name}" failed{through or " and nothing follows it"}'
    if frame.status != SUCCEEDED:
        unsure = [step for step in frame.steps if step and step.status not in _PAST]
        doubtful = unsure or [step for one in counted if (step := frame.steps[one.index]) and step.status != SUCCEEDED]
        return why_unknown(doubtful[0]) if doubtful else "the service's behaviour is undocumented here"
    if FAILED not in frame.statuses:
        hidden = next((step for step in frame.steps if step and _holds_a_failure(step)), None)
        if hidden is None:
            return "every activity that ran succeeded"
        return f'"{hidden.activity.name}" succeeded despite a failure inside it, and so did the rest'
    return f"only the last activity to run on each path counts, and {quoted([one.name for one in counted])} succeeded"


def why_unknown(step: Step) -> str:
    """Names the undocumented behaviour behind a status, from the innermost step that has it."""
    while inner := next((other for other in _steps_inside(step) if other.status not in _PAST), None):
        step = inner
    name = f'"{step.activity.name}"'
    if step.activity.inactive:
        mark = status_name(step.activity.mark)
        what = "that fails the run" if step.status in _PAST else "it takes that mark when its arrows are not met"
        return f"{name} is deactivated and marked {mark}, and whether {what} is undocumented"
    return f"the status of {name} is unknown: {step.note or reason(step)}"


def _frames_inside(step: Step) -> list[Frame]:
    return [*step.frames, *([step.child.frame] if step.child and step.child.frame else [])]


def _steps_inside(step: Step) -> list[Step]:
    return [inner for frame in _frames_inside(step) for inner in frame.steps if inner]


def obstacle(trace: Trace, activity: Activity) -> str:
    """What kept an activity from running in this run."""
    nest = (activity, *activity.containers)
    depth = next((depth for depth, other in enumerate(nest) if trace.steps_of(other)), None)
    if depth is None:
        return f'"{activity.pipeline.name}" is never started'
    step = trace.steps_of(nest[depth])[0]
    if step.ran and (step.frames or not step.failure):
        what = f"takes {_branch_name(nest[depth - 1].scope)}" if step.activity.spec.is_choice else "has any items"
        return f'"{step.activity.name}" never {what}'
    while not step.ran and not step.activity.inactive and (unmet := unmet_edges(step)):
        source = step.frame.steps[unmet[0].source.index] if unmet[0].source else None
        if source is None:
            break
        if source.succeeded:
            arrow = f"an {arrow_name(unmet[0].conditions)} arrow"
            return f'"{step.activity.name}" has {arrow} from "{source.activity.name}", which succeeds'
        step = source
    name = f'"{step.activity.name}"'
    if step.activity.inactive:
        return f"{name} is deactivated and marked {status_name(step.activity.mark)}"
    return f"{name} fails before it: {_failure(step)}" if step.failed else f"{name}: {reason(step)}"


def _branch_name(branch: Scope) -> str:
    return f"the case '{branch.label}'" if branch.is_case else f"the {branch.label} branch"


def premises(scenario: Scenario, besides: Scenario) -> list[str]:
    """The lines of a scenario that another does not have, in words."""

    def added(field: str) -> list[tuple[str, Json]]:
        return [line for line in getattr(scenario, field).items() if line[0] not in getattr(besides, field)]

    return [
        *(f'"{name}" fails too' for name, _ in added("activities")),
        *(f"the parameter {name} is {shorten(term_of(value))}" for name, value in added("parameters")),
        *(f"the global parameter {name} is {shorten(term_of(value))}" for name, value in added("global_parameters")),
        *(f"{shorten(term)} is {shorten(term_of(value))}" for term, value in added("values")),
        *[f"the run starts at {scenario.start_time}"] * (scenario.start_time != besides.start_time),
        *[CHILDREN_SUCCEED] * (scenario.follow != besides.follow),
    ]


def _holds_a_failure(step: Step) -> bool:
    return any(one.failed for one in closure([step], _steps_inside))


def describe_decision(decision: Decision) -> str:
    spec, answer = decision.step.activity.spec, decision.answer
    if spec in (IF, UNTIL):
        taken = "true" if answer else "false"
    elif spec is SWITCH:
        taken = "none of the cases" if answer is None else term_of(answer)
    else:
        taken = count(int(answer or 0), "item")
    how = "the scenario takes it as" if decision.scripted else "taken as"
    return f"{_open_point(decision.condition)}; {how} {taken}"


def _open_point(condition: Unknown) -> str:
    match condition:
        case Derived(function="unknown", args=(str(what), value)) if what.startswith("conversion to "):
            return f"how {shorten(term_of(value))} converts to {what.split()[-1]} is undocumented"
    return f"{shorten(condition.term)} is unknown"
