"""Asks the prover for a run that reaches some activities."""

from adflint.proofs.goals import Goal
from adflint.proofs.prover import Prover
from adflint.simulator.scenario import Scenario
from adflint.simulator.simulation import simulate
from builders import (
    copy,
    if_,
    pipeline,
)
from generated import in_memory

PARAMETERS = {
    "text": "string",
    "number": "int",
    "flag": "bool",
    "list": "array",
    "config": "object",
    "preset": ("string", "off"),
    "none": ("array", []),
}
P = "pipeline().parameters."
ROW = "activity('Read').output.firstRow"


def reach(*activities, children=(), targets=("Target",)):
    """The proof that the targets all run, replayed; or None."""
    variables = {"v": "String", "n": "Integer"}
    factory, main = in_memory(pipeline(*activities, parameters=PARAMETERS, variables=variables), *children)
    wanted = [main.find(name) for name in targets]

    def harm(trace):
        return [trace.runs_of(one)[0] for one in wanted] if all(map(trace.runs_of, wanted)) else None

    prover = Prover(factory)
    witness = prover.prove(Goal(main, harm, wanted))
    assert prover.undecided == []
    if witness is None:
        return None
    proof = witness.proof()
    assert harm(simulate(factory, main, Scenario.from_json(proof.scenario)))
    return proof


def behind(condition, taken=True, name="If", target="Target", after="Read"):
    branches = ([copy(target)], []) if taken else ([], [copy(target)])
    return if_(name, f"@{condition}", *branches, after=after)
