"""What `pipeline()` gives."""

from __future__ import annotations

from typing import TYPE_CHECKING

from adflint.expressions.values import Input, Shape, Value, is_known, term_of
from adflint.model.factories import FABRIC
from adflint.model.properties import as_object
from adflint.simulator.arguments import member_term
from adflint.simulator.trace import Run

if TYPE_CHECKING:
    from adflint.simulator.simulation import Simulation

_NAME = Shape("string", filled=True)


def run_term(run: Run) -> str:
    """`pipeline()`, and for a child `pipeline('Call')`, numbered like the call's executions."""
    if run.caller is None:
        return "pipeline()"
    return f"pipeline({term_of(run.caller.path)})" + (f"#{run.caller.number}" if run.caller.number > 1 else "")


def run_id(run: Run) -> Input:
    return Input(f"{run_term(run)}.RunId", _NAME, "system", run)


def system_variables(simulation: Simulation, run: Run) -> Input:
    pipeline, caller, factory = run.pipeline, run.caller, simulation.factory
    fields: dict[str, Value] = {
        "parameters": run.parameters,
        "runid": run_id(run),
        "datafactory": Input("pipeline().DataFactory", _NAME, "system"),
        "triggertime": simulation.timestamp(),
        "triggeredbypipelinename": caller.run.pipeline.name if caller else None,
        "triggeredbypipelinerunid": run_id(caller.run) if caller else None,
        **dict.fromkeys(("groupid", "triggerid", "triggername", "triggertype"), _NAME),
    }
    if factory.service == FABRIC:
        names = as_object(pipeline.properties.get("libraryVariables"))
        unknowns = {name: Input(member_term("pipeline().libraryVariables", name), kind="system") for name in names}
        library = {name: simulation.facts.value_of(unknown) for name, unknown in unknowns.items()}
        fields |= {"pipeline": _NAME, "pipelinename": pipeline.name, "libraryvariables": library}
    else:
        fields |= {"pipeline": pipeline.name, "globalparameters": _global_parameters(simulation)}
    if simulation.trigger and not caller:
        fields |= {"triggername": simulation.trigger.name, "triggertype": simulation.trigger.type}
    return Input(run_term(run), Shape("object", fields), "system")


def _global_parameters(simulation: Simulation) -> Value:
    owner = "pipeline().globalParameters"
    given = {name.lower(): value for name, value in simulation.scenario.global_parameters.items()}
    declared = simulation.factory.global_parameters
    # Exports often leave all global parameters out, so only a list that is there can lack one.
    if not declared:
        return Input(owner, Shape("object", given), "system")
    values = {}
    for name, value in declared.items():
        if name.lower() in given:
            value = given[name.lower()]
        elif simulation.mode.open_defaults or value is None or not is_known(value):
            value = Input(member_term(owner, name), kind="global", source=(name, value))
        values[name] = value
    return values
