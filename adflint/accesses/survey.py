"""Works out the inputs of every step that may run, once for each way in which its pipeline is started.

A run takes one branch and one arrow. A survey takes all that the known values leave open, so it proves nothing. A
variable that those ways leave with different values becomes unknown.
"""

import random
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import reduce
from typing import Any

from adflint.accesses.parameters import telling_arguments
from adflint.accesses.texts import shown_text, text_with_holes
from adflint.graphs.references import dataset_uses, reference_graph
from adflint.graphs.traversal import closure, post_order
from adflint.languages.expressions.context import Context
from adflint.languages.expressions.errors import LimitError, Undocumented
from adflint.languages.expressions.values import (
    Input,
    InputKind,
    Shape,
    Value,
    is_same,
    undocumented,
)
from adflint.model.documents import Document, Json, Pointer
from adflint.model.factories import Factory
from adflint.model.json import Site, as_object
from adflint.model.memory import memoized
from adflint.model.pipelines import FAILED, SKIPPED, SUCCEEDED, Activity, Edge, Pipeline, Scope
from adflint.model.resources import Resource
from adflint.service.activity_types import FILTER, FOR_EACH, IF, LOOKUP, SET_VARIABLE
from adflint.service.products import ResourceKind
from adflint.simulator.activities.calls import call_arguments
from adflint.simulator.activities.control import filter_
from adflint.simulator.activities.external import lookup_output
from adflint.simulator.activities.variables import append_variable, set_variable
from adflint.simulator.arguments import bind_arguments, first_value, open_parameter, usable_default
from adflint.simulator.environment import (
    ResourceContext,
    StepContext,
    seen_from_a_dataset,
    system_variables,
    unknown_output,
)
from adflint.simulator.inputs import StepFailed, evaluate_sites, resolved, setting
from adflint.simulator.scenario import REAL, SUCCEEDS, Outcome, Scenario
from adflint.simulator.simulation import Simulation
from adflint.simulator.trace import DatasetUse, Frame, Run, Step, Trace, Write
from adflint.simulator.triggers import trigger_arguments

# Beyond so many steps, arguments and items count as unknown, so that each pipeline is gone through only once more.
MAX_SURVEYED = 50_000
_Variables = dict[str, Write]


class Visit:
    """A pipeline with one set of the arguments that tell. `callers` and `triggers` are all that start it with them."""

    def __init__(self, run: Run, simulation: Simulation) -> None:
        self.run = run
        self.simulation = simulation
        self.callers: dict[tuple[Visit, Activity], None] = {}
        self.triggers: dict[Resource, None] = {}

    def above(self) -> list["Visit"]:
        return [caller for caller, _ in self.callers]


class _AnyTime(Simulation):
    """The clock and chance are unknown."""

    def timestamp(self, offset: float = 0) -> Value:
        return Input("time", Shape("string", filled=True), InputKind.CLOCK)

    def random(self) -> random.Random:
        raise Undocumented("random")

    def spend(self, steps: int) -> None:
        """The survey keeps its own count."""


class Survey:
    """`see` is shown each step that reaches outside. Each of a pipeline's `scenarios` is one more way that it runs.

    `rows_of` gives the rows of a Lookup that no scenario does, if it knows them. With `keeps_apart`, calls share
    a visit only if all their arguments are the same, and not just those that tell.
    """

    def __init__(
        self,
        factory: Factory,
        scenarios: Mapping[Pipeline, Sequence[Scenario]],
        see: Callable[[Visit, Step], None],
        rows_of: Callable[[Step], Json] = lambda lookup: None,
        keeps_apart: bool = False,
    ) -> None:
        # A scenario may look at any argument.
        self._keeps_apart = keeps_apart or bool(scenarios)
        self._rows_of = rows_of
        self._factory = factory
        self._see = see
        self._scripted = {
            pipeline: [_AnyTime(factory, pipeline, scenario, REAL) for scenario in listed]
            for pipeline, listed in scenarios.items()
        }
        self._unscripted = [any_time(factory)]
        self._visits: dict[object, Visit] = {}
        self._seen: set[Activity] = set()
        # While it looks for the steps that no known start leads to, these are the ones that it has had.
        self._had: set[Activity] | None = None
        self._steps = 0

    @property
    def is_cut_short(self) -> bool:
        return self._steps > MAX_SURVEYED

    @property
    def traces(self) -> list[Trace]:
        """The steps and parameters that each scenario had a part in."""
        return [one.trace for listed in self._scripted.values() for one in listed]

    def run(self, progress: Callable[[Sequence[Any], str], Iterable[Any]] = lambda items, label: items) -> None:
        graph = reference_graph(self._factory)
        starts: list[tuple[Pipeline, Simulation, Resource | None]] = []
        for pipeline in self._factory.pipelines:
            triggers = graph.triggers(pipeline)
            for simulation in self._scripted.get(pipeline) or self._unscripted:
                named = [simulation.trigger] if simulation.trigger else triggers
                starts += [(pipeline, simulation, trigger) for trigger in named]
                if not named and (simulation.scenario.parameters or not graph.callers(pipeline)):
                    starts.append((pipeline, simulation, None))
        for start in progress(starts, "Following each pipeline"):
            self._start(*start)
        for pipeline in sorted(self._factory.pipelines, key=lambda other: bool(graph.callers(other))):
            if not self._seen.issuperset(pipeline.active):
                self._had = self._seen.intersection(pipeline.active)
                # Known rows have led elsewhere, so they do not name what these steps touch.
                for simulation in self._unscripted if self._had else self._scripted.get(pipeline) or self._unscripted:
                    self._start(pipeline, simulation, None)

    def _start(self, pipeline: Pipeline, simulation: Simulation, trigger: Resource | None) -> None:
        given: dict[str, Value] = {}
        if trigger:
            try:
                given = trigger_arguments(simulation, trigger, pipeline)
            except (StepFailed, LimitError):
                given = {declaration.name: open_parameter(declaration) for declaration in pipeline.parameters.values()}
        given = {name.lower(): value for name, value in (*given.items(), *simulation.scenario.parameters.items())}
        run = Run(pipeline, None, 0)
        for key, parameter in pipeline.parameters.items():
            # An empty default asks whoever starts the pipeline for a value.
            default = usable_default(parameter)
            unknown = key not in given and (default is None or (not trigger and default in ("", [], {})))
            value = simulation.facts.value_of(open_parameter(parameter)) if unknown else given.get(key, default)
            run.parameters[parameter.name] = value
        if simulation.scenario.parameters:
            simulation.trace.run.parameters = dict(run.parameters)
        visit = self._visit(run, simulation)
        visit.triggers.update(dict.fromkeys([trigger] if trigger else []))
        # Each visit pauses at a new one below it, which keeps Python's stack short: a deep one is slow.
        for _ in post_order(visit, self._go_through) if visit.run is run else ():
            pass

    def _visit(self, run: Run, simulation: Simulation) -> Visit:
        """It is new, and has yet to be gone through, if it has this very run."""
        pipeline = run.pipeline
        above = closure([run], lambda other: [other.caller.run] if other.caller else [])
        # A pipeline that calls itself could go on with new arguments for ever.
        rounds = sum(other.pipeline is pipeline for other in above) - 1
        for parameter in pipeline.parameters.values():
            if parameter.is_secure or rounds > 1 or self.is_cut_short:
                run.parameters[parameter.name] = open_parameter(parameter)
        # A scenario may tell calls apart by their paths.
        by_path = simulation not in self._unscripted and not (rounds or self.is_cut_short)
        caller = run.caller and (run.path if by_path else run.caller.run.pipeline)
        patterns = {name: _patterns(value) for name, value in run.parameters.items()}
        key = pipeline, simulation, caller, repr(patterns), self._had is not None and not run.caller
        alike: object = key
        if run.caller and not (rounds or self._keeps_apart or key in self._visits):
            telling = telling_arguments(pipeline, run.parameters, self._factory)
            # By the call, so that a step's callers stay in the order in which they call.
            alike = run.caller.activity, repr({name: patterns[name] for name in telling}), self._had is None
        self._visits[key] = self._visits[alike] = self._visits.get(alike) or Visit(run, simulation)
        return self._visits[key]

    def _go_through(self, visit: Visit) -> Iterator[Visit]:
        run = visit.run
        run.system = system_variables(visit.simulation, run)
        run.variables = {key: Write(first_value(one), None) for key, one in run.pipeline.variables.items()}
        yield from self._frame(visit, Frame(run.pipeline.scope, run, None))

    def _frame(self, visit: Visit, frame: Frame) -> Iterator[Visit]:
        """Each step starts with the variables that the steps before it leave."""
        run, first = visit.run, visit.run.variables
        left: dict[Activity | None, _Variables] = {}
        # Those that a step leaves if it is skipped, for the steps that may be.
        passed: dict[Activity | None, _Variables] = {}
        for activity in frame.scope.activities:
            step = frame.steps[activity.index] = Step(activity, frame, 0)
            edges = [edge for edge in activity.edges if edge.source in left] if first else []
            before = [_along(edge, left[edge.source], passed.get(edge.source), step) for edge in edges]
            run.variables = reduce(_later, before) if before else first
            if not all(edge.source not in passed and _is_always_met(edge) for edge in edges):
                sources = (passed[edge.source] for edge in edges if edge.source in passed)
                passed[activity] = _either([run.variables, *sources], step)
            step.status = SUCCEEDED
            if activity.enabled:
                self._steps += 1
                self._seen.add(activity)
                with suppress(StepFailed, LimitError):
                    yield from self._step(visit, step)
            if step.output is None and not activity.spec.is_control:
                step.output = unknown_output(step, Shape())
            # Only now can it be read, so a step that reads its own output gets an unknown.
            frame.statuses[activity.index] = SUCCEEDED
            left[activity] = run.variables
        for leaf in frame.scope.leaves:
            if leaf in passed and not all(
                edge.conditions & SUCCEEDED for other in (leaf, *leaf.ancestors()) for edge in other.edges
            ):
                left[leaf] = _either([left[leaf], passed[leaf]], step)
        run.variables = reduce(_later, [left[leaf] for leaf in frame.scope.leaves], first)

    def _step(self, visit: Visit, step: Step) -> Iterator[Visit]:
        activity, simulation, spec = step.activity, visit.simulation, step.activity.spec
        step.attempts = 1
        step.number = 1
        if simulation not in self._unscripted:
            simulation.trace.steps.append(step)
            simulation.trace.by_activity[activity].append(step)
        # What a step is sent does not matter if it names no table, and is often long.
        if not (spec.is_request or spec.sends_message):
            sites = (site for site in activity.sites if site.pointer[1:2] != (spec.repeated_setting,))
            _evaluate(sites, StepContext(simulation, step), step.values)
        is_new = self._had is None or visit.run.caller or activity not in self._had
        if spec.writes_variable:
            self._set(simulation, step)
        elif spec is FILTER:
            filter_(simulation, step, keeps_doubtful=True)
        elif spec.is_loop:
            yield from self._loop(visit, step)
        elif spec.is_choice:
            first, ends = visit.run.variables, []
            for branch in self._branches(step):
                visit.run.variables = first
                yield from self._frame(visit, Frame(branch, step.run, step))
                ends.append(visit.run.variables)
            visit.run.variables = _either(ends, step)
        elif child := self._factory.child(activity):
            if is_new:
                yield from self._call(visit, step, child)
        elif not spec.is_control:
            for use in dataset_uses(activity):
                if dataset := self._factory.find(use.kind, use.name):
                    step.datasets[use.pointer] = bound(
                        dataset, resolved(step, *use.pointer, "parameters"), simulation, step.run
                    )
            if is_new:
                self._see(visit, step)
            outcome = simulation.outcomes.next(step, SUCCEEDS)
            if spec is LOOKUP and outcome == SUCCEEDS and self._had is None:
                outcome = Outcome(rows=self._rows_of(step))
            step.output = lookup_output(step, outcome) if spec is LOOKUP else outcome.output

    def _set(self, simulation: Simulation, step: Step) -> None:
        try:
            (set_variable if step.activity.spec is SET_VARIABLE else append_variable)(simulation, step)
        except StepFailed:
            step.run.variables = _opened(step.run.variables, [step.activity], step)

    def _branches(self, step: Step) -> Sequence[Scope]:
        branches = step.activity.branches
        value = setting(step, "on" if "on" in step.activity.settings else "expression")
        if self._had is not None and not step.run.caller:
            return branches
        if step.activity.spec is IF:
            return [branches[not value]] if isinstance(value, bool) else branches
        if not isinstance(value, str):
            return branches
        return [next((scope for scope in branches[:-1] if scope.label == value), branches[-1])]

    def _loop(self, visit: Visit, step: Step) -> Iterator[Visit]:
        run, body = visit.run, step.activity.branches[0]
        items = setting(step, "items") if step.activity.spec is FOR_EACH else None
        if isinstance(items, list) and (items or self._had is None) and not self.is_cut_short:
            for item in items:
                yield from self._frame(visit, Frame(body, run, step, 1, item))
                if self.is_cut_short:
                    break
            else:
                return
        # One pass stands for all, so what the passes write is unknown before and after it.
        run.variables = unknown = _opened(run.variables, step.activity.inner(), step)
        yield from self._frame(visit, Frame(body, run, step, 1, Input("item()", kind=InputKind.ITEM)))
        run.variables = unknown

    def _call(self, visit: Visit, step: Step, child: Pipeline) -> Iterator[Visit]:
        inherited = [] if visit.simulation in self._unscripted else [visit.simulation]
        returned = []
        for simulation in self._scripted.get(child) or inherited or self._unscripted:
            run = step.child = Run(child, step, 0)
            if simulation is not visit.simulation:
                run.path = ""
            run.parameters = bind_arguments(child, call_arguments(simulation, step), "pipeline().parameters")
            called = self._visit(run, simulation)
            if called.run is run:
                yield called
            called.callers[visit, step.activity] = None
            returned.append(called.run.return_value)
        if len(returned) == 1 and returned[0] is not None:
            step.output = unknown_output(step, Shape("object", {"pipelinereturnvalue": returned[0]}))


@memoized
def any_time(factory: Factory) -> Simulation:
    """A run of no pipeline, for looking at a dataset or a linked service by itself."""
    simulation = _AnyTime(factory, Pipeline(ResourceKind.PIPELINE, "", {}, Document("", "")), Scenario(), REAL)
    simulation.trace.run.system = Input("pipeline()", Shape("object"), InputKind.SYSTEM)
    return simulation


def bound(resource: Resource, arguments: Value, simulation: Simulation, run: Run) -> DatasetUse:
    """A dataset or a linked service, with its expressions worked out for these arguments."""
    function = "dataset" if resource.kind is ResourceKind.DATASET else "linkedService"
    use = DatasetUse(resource, bind_arguments(resource, as_object(arguments), f"{function}()"), {})
    if resource.sites:
        members: dict[str, Value] = {function: use.parameters, "pipeline": seen_from_a_dataset(run)}
        _evaluate(resource.sites, ResourceContext(simulation, ResourceKind.DATASET, members), use.values)
    return use


def _patterns(value: Value) -> object:
    if isinstance(value, dict):
        return {key: _patterns(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(_patterns, value))
    return value if isinstance(value, (int, float)) else shown_text(text_with_holes(value))


def _evaluate(sites: Iterable[Site], context: Context, values: dict[Pointer, Value]) -> None:
    """An expression that fails leaves a hole: `check` reports it."""
    for site in sites:
        try:
            evaluate_sites([site], context, values)
        except (StepFailed, LimitError):
            values[site.pointer] = undocumented("an expression that fails")


def _unknown(key: str, step: Step | None) -> Write:
    name = step.run.pipeline.variables[key].name if step else key
    return Write(Input(f"variables.{name}", kind=InputKind.VARIABLE), step)


def _opened(variables: _Variables, writers: Iterable[Activity], step: Step) -> _Variables:
    keys = {activity.variable.lower() for activity in writers if activity.enabled} & variables.keys()
    return variables | {key: _unknown(key, step) for key in keys} if keys else variables


def _is_always_met(edge: Edge) -> bool:
    return bool(edge.source and edge.source.spec.writes_variable and edge.conditions & SUCCEEDED)


def _along(edge: Edge, left: _Variables, passed: _Variables | None, step: Step) -> _Variables:
    """A container that fails may have made only some of its writes."""
    if edge.source and edge.conditions & FAILED:
        left = _opened(left, edge.source.inner(), step)
    return _either([left, passed], step) if passed and edge.conditions & SKIPPED else left


def _either(ends: Sequence[_Variables], step: Step) -> _Variables:
    """After one of several branches."""
    if all(end is ends[0] for end in ends):
        return ends[0]
    return {
        key: write
        if all(one[key] is write or is_same(one[key].value, write.value) for one in ends)
        else _unknown(key, step)
        for key, write in ends[0].items()
    }


def _later(one: _Variables, other: _Variables) -> _Variables:
    """After both of two steps. Of two writes with no order between them, either may stay."""

    def last(key: str, own: Write, theirs: Write) -> Write:
        if own is theirs or theirs.step is None:
            return own
        if own.step is None or _comes_after(theirs.step.activity, own.step.activity):
            return theirs
        return own if _comes_after(own.step.activity, theirs.step.activity) else _unknown(key, theirs.step)

    return one if one is other else {key: last(key, write, other[key]) for key, write in one.items()}


def _comes_after(one: Activity, other: Activity) -> bool:
    return one is other or one.follows(other) or other in one.containers
