"""Proves what a part of an expression does. Outside an activity no run evaluates it, so there the text is the proof."""

from collections.abc import Callable, Container, Iterator
from typing import NamedTuple

from adflint.analysis.expression_failures import expression_fails
from adflint.analysis.hindsight import Hindsight, Wishes, steered
from adflint.analysis.written import Written
from adflint.expressions.syntax import Call, Literal
from adflint.expressions.values import Value, plain, term_of
from adflint.model.findings import STATIC, Evidence, Proof
from adflint.proofs.goals import NO_LINES, Goal, Remark
from adflint.proofs.prover import Prover, Witness
from adflint.simulator.narration import shorten
from adflint.simulator.scenario import Scenario
from adflint.simulator.simulation import Mode
from adflint.simulator.trace import Step, Trace

_VALUE_LINES = ("parameters", "values", "global_parameters")

# Says what a step's values show, or nothing if they do not show the harm.
Teller = Callable[[Hindsight], str | None]


def shown(value: Value) -> str:
    """A value as a proof quotes it."""
    text = plain(value)
    return shorten(f"'{text}'".replace("\n", "↵") if isinstance(text, str) else term_of(text))


def prove_failure(
    prover: Prover, written: Written, call: Call, kinds: Container[str], base: Scenario = NO_LINES
) -> Evidence | None:
    """A run in which the call itself, or one of its selectors, fails with one of these kinds of error."""
    if written.activity is None:
        return STATIC
    keys = [selector.key.start for selector in call.selectors if isinstance(selector.key, Literal)]
    goal = expression_fails(written.activity, written.site, kinds, [call.start, *keys])._replace(base=base)
    return prove_reaching(prover, written, call, goal)


def prove_reaching(prover: Prover, written: Written, node: Call | Literal, goal: Goal) -> Witness | None:
    """Prove the goal, if need be with the failures and values that take the arms of if() in which the node stands."""
    return prover.prove_any(_ways_in(prover, written, node, goal))


def _ways_in(prover: Prover, written: Written, node: Call | Literal, goal: Goal) -> Iterator[Goal]:
    yield goal
    activity, expression = written.activity, written.site.expression
    if activity is None:
        return
    watched = [read.name for read in expression.references if read.keys[:1] in (("status",), ("error",))]
    failing = [one for one in dict.fromkeys(map(goal.pipeline.find, watched)) if one and one.enabled]
    goals = [goal, *(goal._replace(fail=[*goal.fail, one]) for one in failing)]
    yield from goals[1:]
    for each in goals if any(call.function in ("if", "and", "or") for call in expression.calls) else ():
        arrival = prover.prove(each._replace(harm=lambda trace: trace.runs_of(activity)[:1], explore=False))
        if arrival and (base := _steer(prover, written, node, arrival, lambda seen: ())) != goal.base:
            yield each._replace(base=base)


def _steer(prover: Prover, written: Written, node: Call | Literal, arrival: Witness, wishes: Wishes) -> Scenario:
    """The goal's scenario lines, and values that lead to the node. The route's own values are found again later."""
    goal = arrival.goal
    route = arrival.trace.scenario._replace(values=goal.base.values, parameters=goal.base.parameters)
    trace = prover.run(goal.pipeline, route, Mode(independent=True, open_defaults=True))
    for step in trace.runs_of(written.activity)[:1] if written.activity else ():
        seen = Hindsight(trace, step, written.site)
        return steered(goal.base, seen.conditions(node), wishes(seen))
    return goal.base


def prove_value(
    prover: Prover,
    written: Written,
    node: Call | Literal,
    tell: Teller,
    wishes: Wishes | None = None,
    base: Scenario = NO_LINES,
) -> Evidence | None:
    """A run in which the node is evaluated and `tell` sees the harm. `wishes` make the proof's values concrete."""
    activity = written.activity
    if activity is None:
        return STATIC

    def harm(trace: Trace) -> list[Remark] | None:
        for step in trace.runs_of(activity):
            seen = Hindsight(trace, step, written.site)
            evaluated = not (step.failure and step.failure.kind == "expression") and not seen.passes_by(node)
            if evaluated and (text := tell(seen)):
                return [Remark(step, text)]
        return None

    witness = prove_reaching(prover, written, node, Goal(activity.pipeline, harm, reach=[activity], base=base))
    return _Illustrated(prover, written, node, witness, wishes) if witness and wishes else witness


class _Illustrated(NamedTuple):
    """A harm shown on unknown values. Looking for concrete ones waits until it is known to be reported."""

    prover: Prover
    written: Written
    node: Call | Literal
    witness: Witness
    wishes: Wishes

    def proof(self) -> Proof:
        prover, written, node, witness, wishes = self
        goal = witness.goal
        base = _steer(prover, written, node, witness, wishes)
        if base == goal.base:
            return witness.proof()

        def harm(trace: Trace) -> list[Step | Remark] | None:
            # Shrinking would drop the values again, since the harm shows without them.
            kept = all(getattr(base, part).keys() <= getattr(trace.scenario, part).keys() for part in _VALUE_LINES)
            return list(goal.harm(trace) or ()) if kept else None

        return (prover.prove(goal._replace(base=base, harm=harm)) or witness).proof()
