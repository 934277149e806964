"""Whether leaving a parameter without a value does harm. Many teams use "no default" to mean optional."""

from collections.abc import Iterator
from typing import NamedTuple

from adflint.analysis.expression_failures import failing_step
from adflint.analysis.passing import Passing
from adflint.expressions.references import Reference
from adflint.expressions.selectors import OMITTED
from adflint.expressions.values import Input, Value, inputs_of, text_parts
from adflint.model.activities import CHOICES, FOR_EACH, Activity
from adflint.model.documents import Place
from adflint.model.factories import Factory
from adflint.model.memory import remembered
from adflint.model.pipelines import Pipeline
from adflint.model.properties import Site
from adflint.model.resources import Declaration
from adflint.proofs.goals import Goal, Remark
from adflint.proofs.prover import Prover, Witness
from adflint.simulator.scenario import Scenario
from adflint.simulator.trace import Failure, Step, Trace

# How many calls down a parameter that is only passed on is followed.
_DEPTH = 3


class Omission(NamedTuple):
    """`user` is the activity that fails for want of the value, which it needs at `place`; None for a dataset."""

    evidence: Witness
    place: Place
    user: Activity | None = None
    conditional: bool = False


def harm_of(passing: Passing, parameter: Declaration, prover: Prover) -> Omission | None:
    if not isinstance(passing.callee, Pipeline):
        return _in_dataset(passing, parameter, prover)
    known = _known_needs(prover.factory)
    if (key := (passing.callee, parameter.name)) not in known:
        known[key] = list(_needs(*key, prover.factory, _DEPTH))
    for calls, user, site in known[key]:
        if evidence := prover.prove(_goal(passing, parameter, calls, user)):
            conditional = any(outer.kind in CHOICES for one in (*calls, user) for outer in one.containers)
            return Omission(evidence, user.place(*site.pointer), user, conditional)
    return None


@remembered
def _known_needs(factory: Factory) -> dict[tuple[Pipeline, str], list[tuple[tuple[Activity, ...], Activity, Site]]]:
    """A shared child is asked about by each of its callers."""
    return {}


def _reads(site: Site, kind: str, name: str) -> bool:
    return any(read.kind == kind and read.name.lower() == name.lower() for read in site.expression.references)


@remembered
def _uses(pipeline: Pipeline) -> dict[str, list[tuple[Activity, Site, Reference]]]:
    """The reads of each parameter."""
    uses: dict[str, list[tuple[Activity, Site, Reference]]] = {}
    for user in pipeline.active:
        for site in user.sites:
            for read in site.expression.references:
                if read.kind == "parameter":
                    uses.setdefault(read.name.lower(), []).append((user, site, read))
    return uses


def _needs(
    pipeline: Pipeline, name: str, factory: Factory, depth: int
) -> Iterator[tuple[tuple[Activity, ...], Activity, Site]]:
    """The activities that loop over the parameter or select from it, each with the calls that hand it down."""
    for user, site, read in _uses(pipeline).get(name.lower(), ()):
        whole = not read.path and site.expression.root is read.call
        if (read.path and not read.path[0].safe) or (whole and user.kind == FOR_EACH):
            yield (), user, site
        elif whole and depth and (child := factory.child(user)):
            match site.pointer:
                case (_, "parameters", str(argument)) | (_, "parameters", str(argument), "value"):
                    for calls, deep, at in _needs(child, argument, factory, depth - 1):
                        yield (user, *calls), deep, at


def _is_omitted(value: Value, parameter: Declaration) -> bool:
    return isinstance(value, Input) and value.kind == OMITTED and value.source == parameter.name


def _goal(passing: Passing, parameter: Declaration, calls: tuple[Activity, ...], user: Activity) -> Goal:
    def wants_it(failure: Failure) -> bool:
        error = failure.error
        return error is not None and (error.kind, error.subject) == ("omitted-parameter", parameter.name)

    def harm(trace: Trace) -> list[Step | Remark] | None:
        # How a test of an omitted parameter comes out is undocumented, and it may be the author's guard.
        if any(one.kind == OMITTED for decision in trace.decisions for one in inputs_of(decision.condition)):
            return None
        # A trigger's run has the trigger's arguments and no others.
        if trace.scenario.trigger and trace.scenario.parameters:
            return None
        failed = failing_step(user, wants_it)(trace) or ()
        steps = [step for step in failed if isinstance(step, Step) and _is_below(step, passing.activity)]
        return [*steps] or None

    if passing.activity:
        return Goal(passing.activity.pipeline, harm, [user], follow=[passing.activity, *calls])
    return Goal((*calls, user)[0].pipeline, harm, [user], follow=calls, base=Scenario(trigger=passing.caller.name))


def _is_below(step: Step, call: Activity | None) -> bool:
    """Whether the step is in a run that this call led to, and not another call of the same child."""
    while step.run.caller:
        step = step.run.caller
    return call is None or step.activity is call


def _in_dataset(passing: Passing, parameter: Declaration, prover: Prover) -> Omission | None:
    activity, dataset = passing.activity, passing.callee
    for site in (one for one in dataset.sites if _reads(one, "dataset", parameter.name)):
        if activity and (evidence := prover.prove(_dataset_goal(activity, passing, parameter, site))):
            return Omission(evidence, dataset.place(*site.pointer))
    return None


def _dataset_goal(activity: Activity, passing: Passing, parameter: Declaration, site: Site) -> Goal:
    setting = next(key for key in reversed(site.pointer) if key != "value")

    def harm(trace: Trace) -> list[Step | Remark] | None:
        for step in trace.runs_of(activity):
            use, failure = step.datasets.get(passing.pointer), step.failure
            if use and any(_is_omitted(part, parameter) for part in text_parts(use.values.get(site.pointer))):
                return [Remark(step, f'"{parameter.name}" has no value in {setting} of "{use.dataset.name}"')]
            if use and failure and failure.site == site and failure.error and failure.error.kind == "omitted-parameter":
                return [step]
        return None

    return Goal(activity.pipeline, harm, [activity])
