"""Proves a failure in an arm of if(). While the test is unknown, the simulator does not let an arm fail the whole."""

from adflint.expressions.facts import Facts
from adflint.expressions.values import Derived, Value, undocumented
from adflint.model.activities import Activity
from adflint.model.properties import Site
from adflint.proofs.goals import Goal
from adflint.proofs.prover import Prover, Witness
from adflint.proofs.solver import Constraint, Solver, Verdict
from adflint.simulator.trace import Step, Trace


def prove_in_any_arm(prover: Prover, goal: Goal, activity: Activity, site: Site) -> Witness | None:
    """`goal` is that the activity fails at the site. If need be, finds values with which if() takes the failing arm."""
    proved = prover.prove(goal)
    if proved or all(call.function != "if" for call in site.expression.calls):
        return proved

    def held_back(trace: Trace) -> list[Step]:
        return [step for step in trace.runs_of(activity) if _way_in(step.values.get(site.pointer))]

    if (near := prover.prove(goal._replace(harm=held_back))) is None:
        return None
    scenario = near.trace.scenario
    solver = Solver(Facts.of(scenario.values))
    if solver.solve(_way_in(held_back(near.trace)[0].values[site.pointer]) or ()) is not Verdict.SOLVED:
        return None
    solved = solver.written_into(scenario)
    return prover.prove(goal._replace(base=solved._replace(activities=goal.base.activities)))


def _way_in(value: Value) -> list[Constraint] | None:
    """What the tests must give for an arm that fails to be taken. None if no arm fails."""
    if not isinstance(value, Derived):
        return None
    if value.function == "unknown":
        return [] if value.term == undocumented("failure").term else None
    for position, arg in enumerate(value.args):
        if (way := _way_in(arg)) is not None:
            return [Constraint(value.args[0], position == 1), *way] if value.function == "if" and position else way
    return None
