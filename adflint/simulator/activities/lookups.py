"""A Lookup's output for scripted rows, within the service's limits."""

import json

from adflint.expressions.values import Input, Shape, Value
from adflint.model.properties import as_flag, dig
from adflint.simulator.inputs import StepFailed, setting
from adflint.simulator.records import record_term
from adflint.simulator.scenario import Outcome
from adflint.simulator.trace import Failure, Step

MAX_ROWS = 5000
MAX_BYTES = 4 * 1024 * 1024


def lookup_output(step: Step, outcome: Outcome) -> Value:
    """`outcome.rows` is what the source holds: the rows, or only how many."""
    output = outcome.output
    if outcome.rows is not None:
        rows = outcome.rows
        if isinstance(rows, (int, float)):
            term = f"{record_term(step)}.output.value"
            rows = [Input(f"{term}[{n}]", Shape("object"), "output", step) for n in range(min(int(rows), MAX_ROWS + 1))]
        if as_flag(setting(step, "firstRowOnly")) is False:
            output = {"count": len(rows), "value": rows}
        else:
            output = {"firstRow": rows[0]} if rows else {}
    if isinstance(rows := dig(output, "value"), list) and len(rows) > MAX_ROWS:
        output = {**output, "count": MAX_ROWS, "value": rows[:MAX_ROWS]}
        step.note = f"the rows after the first {MAX_ROWS:,} are dropped without an error"
    if output:
        text = json.dumps(output, ensure_ascii=False, separators=(",", ":"), default=lambda unknown: None)
        if len(text.encode(errors="replace")) > MAX_BYTES:
            step.output = None
            raise StepFailed(Failure("limit", "The Lookup's result is larger than 4 MB"))
    return output
