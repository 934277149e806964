"""Ways to say what a run shows, for the before and after of a repair."""

from collections.abc import Callable
from dataclasses import replace

from adflint.analysis.expression_proofs import shown
from adflint.analysis.hindsight import Hindsight
from adflint.expressions.errors import ExpressionError
from adflint.expressions.evaluator import value_of
from adflint.expressions.syntax import Call, Node, children, walk
from adflint.model.activities import Activity
from adflint.model.documents import Pointer
from adflint.model.findings import Fault
from adflint.model.properties import Site
from adflint.simulator.admission import refusals
from adflint.simulator.trace import Step, Trace

Outcome = Callable[[Trace], str]


def runs(trace: Trace, activity: Activity) -> list[Step]:
    """The executions of the activity, or of its twin in an edited pipeline."""
    wanted = activity.name, activity.pipeline.name
    return [step for step in trace.steps if step.ran and (step.activity.name, step.run.pipeline.name) == wanted]


def running(activity: Activity) -> Outcome:
    return lambda trace: f'"{activity.name}" {"runs" if runs(trace, activity) else "is skipped"}'


def failing(activity: Activity) -> Outcome:
    def outcome(trace: Trace) -> str:
        steps = runs(trace, activity)
        verb = "fails" if any(step.failed for step in steps) else "succeeds" if steps else "is skipped"
        return f'"{activity.name}" {verb}'

    return outcome


def admission(activity: Activity, kind: str, pointer: Pointer = ()) -> Outcome:
    """Whether the service has a refusal of this kind for the activity, at or under the pointer."""

    def outcome(trace: Trace) -> str:
        named = [one for one in refusals(trace.run.pipeline) if one.activity and one.activity.name == activity.name]
        refused = any(one.kind == kind and one.pointer[: len(pointer)] == pointer for one in named)
        return f'the service refuses "{activity.name}"' if refused else "it accepts it"

    return outcome


def result_of_call(fault: Fault) -> Outcome:
    """What the call at fault gives. The repair must leave it at the same place in the expression's tree."""

    def outcome(trace: Trace) -> str:
        assert fault.activity is not None
        site, call = _call_at(fault, fault.activity)
        said = []
        for step in runs(trace, fault.activity):
            twin = next(one for one in step.activity.sites if one.pointer == site.pointer)
            now = _counterpart(site.expression.root, twin.expression.root, call)
            seen = Hindsight(trace, step, twin)
            if not seen.passes_by(now):
                try:
                    said.append(f"{now.spelling}() gives {shown(value_of(replace(now, selectors=()), seen))}")
                except ExpressionError:
                    return f"{now.spelling}() fails"
        return said[0] if said else f"{call.spelling}() is not evaluated"

    return outcome


def _call_at(fault: Fault, activity: Activity) -> tuple[Site, Call]:
    """The innermost call around the fault's place or, if that is a parameter's default, one that is given it."""
    assert fault.place is not None
    pointer, offset = fault.place.pointer, fault.place.offset or 0
    found = []
    for site in activity.sites:
        calls = site.expression.calls
        if activity.place(*site.pointer).pointer == pointer:
            found += [(site, call) for call in calls if call.start <= offset < call.end]
        elif pointer[-1] == "defaultValue":
            name = "parameter", str(pointer[-2]).lower()
            reads = [read.call for read in site.expression.references if (read.kind, read.name.lower()) == name]
            found += [(site, call) for call in calls if any(read in call.args for read in reads)]
    return found[0]


def _counterpart(old: Node | None, new: Node | None, call: Call) -> Call:
    while old is not call:
        assert old is not None and new is not None
        position = next(at for at, child in enumerate(children(old)) if any(one is call for one in walk(child)))
        old, new = children(old)[position], children(new)[position]
    assert isinstance(new, Call)
    return new
