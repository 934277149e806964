"""One expression, evaluated by itself or as at the start of a pipeline's run."""

from collections.abc import Sequence
from typing import NamedTuple

from adflint.analysis.redaction import Redactor
from adflint.engine.scenario_files import checked_scenario, require_known, start_time
from adflint.engine.simulating import choose_pipeline, redactor_for, typed_arguments
from adflint.expressions.context import DEFAULT_START, Context
from adflint.expressions.values import Value
from adflint.simulator.arguments import first_value
from adflint.simulator.simulation import REAL, Simulation
from adflint.simulator.system import system_variables
from adflint.sources.loading import load


class Surroundings(NamedTuple):
    context: Context
    redactor: Redactor


class _Standalone(Context):
    def __init__(
        self, parameters: dict[str, Value], variables: dict[str, Value], now: str, system: Value = None
    ) -> None:
        super().__init__(parameters, variables)
        self._now = now
        self._system = system

    def pipeline(self) -> Value:
        return self._system or super().pipeline()

    def now(self) -> Value:
        return self._now


def surroundings(
    parameters: Sequence[str], variables: Sequence[str], path: str | None, name: str | None, now: str | None
) -> Surroundings:
    """`parameters` and `variables` are NAME=VALUE pairs, which come before a pipeline's defaults."""
    now = start_time(now or DEFAULT_START)
    if path is None:
        return Surroundings(
            _Standalone(typed_arguments(parameters, {}), typed_arguments(variables, {}), now), Redactor(())
        )
    factory, pipeline = choose_pipeline(load([path]), name)
    data = {"parameters": typed_arguments(parameters, pipeline.parameters), "startTime": now}
    simulation = Simulation(factory, pipeline, checked_scenario(data, factory, pipeline), REAL)
    run = simulation.trace.run
    run.parameters = simulation.entry_parameters()
    given = typed_arguments(variables, pipeline.variables)
    require_known("variable", given, (one.name for one in pipeline.variables.values()), f'"{pipeline.name}"')
    values = {one.name: first_value(one) for one in pipeline.variables.values()} | given
    context = _Standalone({}, values, now, system_variables(simulation, run))
    return Surroundings(context, redactor_for(factory, simulation.trace, data))
