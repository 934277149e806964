"""A call to a function that pipeline expressions do not have."""

from collections.abc import Iterator

from adflint.analysis.expression_proofs import prove_failure, prove_value
from adflint.analysis.renames import RENAMED
from adflint.analysis.survey import Topic, Use, uses
from adflint.analysis.written import HOLD_EXPRESSIONS
from adflint.expressions.functions import FUNCTIONS, LOGIC_APPS_FUNCTIONS
from adflint.model.findings import ERROR, WARNING, Fault
from adflint.model.resources import Resource
from adflint.model.wording import nearest
from adflint.rules._catalogue import EXPRESSIONS, rule
from adflint.rules._context import Context

_INSTEAD = {
    **dict.fromkeys(("addmonths", "datetimeadd", "dateadd"), "addToTime(time, number, 'Month')"),
    **dict.fromkeys(("year", "month", "day", "todate", "parsedatetime"), "formatDateTime(time, format)"),
    **dict.fromkeys(("body", "outputs"), "activity('name').output"),
    **dict.fromkeys(("setproperty", "addproperty"), 'union(object, json(\'{"name": "value"}\'))'),
    **dict.fromkeys(("datedifference", "datediff"), "sub(ticks(later), ticks(earlier))"),
    "addyears": "addToTime(time, number, 'Year')",
    "addweeks": "addToTime(time, number, 'Week')",
    "isnull": "equals(value, null)",
    "notequals": "not(equals(a, b))",
    "negate": "mul(number, -1)",
    "parameters": "pipeline().parameters.name",
    "items": "item()",
    "workflow": "pipeline()",
    "format": "concat() or @{...}",
    "createobject": "json()",
    "padleft": "concat() with substring()",
    "slice": "substring(text, start, length)",
    "decimal": "float()",
    "currentdate": "utcNow('yyyy-MM-dd')",
    "right": "substring(text, sub(length(text), count), count)",
}


@rule(EXPRESSIONS, ERROR, "An expression calls a function that pipelines do not have", kinds=HOLD_EXPRESSIONS)
def check(resource: Resource, context: Context) -> Iterator[Fault]:
    yield from filter(None, (_fault(use, context) for use in uses(resource, Topic.UNKNOWN_FUNCTION)))


def _fault(use: Use, context: Context) -> Fault | None:
    written, call, _ = use
    if call.function in LOGIC_APPS_FUNCTIONS:
        cause = f"{call.spelling}() belongs to Logic Apps, and is not documented for pipelines"
        level, message = WARNING, f"{written.owner} may fail: {cause}"
        evidence = prove_value(context.prover, written, call, lambda seen: f"it rests on an unknown value: {cause}")
    else:
        level, message = ERROR, f"{written.fails}: pipeline expressions have no function {call.spelling}()"
        evidence = prove_failure(context.prover, written, call, ("unknown-function",))
    if not evidence:
        return None
    place = written.name_of(call)
    remedy = _remedy(call.function)
    return written.fault(level, message, remedy, evidence, place, call.function, "no such function")


def _remedy(name: str) -> str:
    if name in _INSTEAD:
        return f"Use {_INSTEAD[name]} instead."
    if other := RENAMED.get(name) or nearest(name, [one.name for one in FUNCTIONS.values()], 0.8):
        return f"Use {other}() instead."
    return "Pick a function from the expression builder's Functions tab, or do this in SQL, a data flow or a notebook."
