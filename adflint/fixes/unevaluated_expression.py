"""Put the @ and the braces where the service looks for them."""

from adflint.expressions.parser import is_expression, parse
from adflint.expressions.syntax import Literal
from adflint.expressions.values import parts_of
from adflint.fixes._drafts import Draft, expression
from adflint.fixes._outcomes import runs
from adflint.fixes._repairs import NoFix, Repair
from adflint.fixes._rewriting import replace, stretch_of, text_at, where
from adflint.model.documents import Pointer
from adflint.model.findings import Fault
from adflint.model.properties import as_text, dig, is_wrapper
from adflint.rules._context import Context
from adflint.simulator.inputs import resolved
from adflint.simulator.trace import Trace


def evaluate(draft: Draft, fault: Fault, context: Context) -> Repair:
    pointer, original = text_at(draft.resource, fault)
    start, end = stretch_of(fault)
    meant = fault.details.get("replacement")
    text = replace(
        draft, pointer, *((start, end, meant) if isinstance(meant, str) else _unquoted(original, start, end))
    )
    if not is_expression(original):
        _mark_as_dynamic(draft, pointer, text)
    stray = original.strip() if meant == "@" else original[start:end]

    def outcome(trace: Trace) -> str:
        assert fault.activity is not None
        values = (resolved(step, *pointer[len(fault.activity.pointer) :]) for step in runs(trace, fault.activity))
        pieces = [piece for value in values for piece in parts_of(value) if isinstance(piece, str)]
        sent = any(stray in piece or stray.replace("''", "'") in piece for piece in pieces)
        return f'"{fault.activity.name}" gets the text of the expression' if sent else "it gets its value"

    done = "Put the @ in its place" if meant else "Took the expression out of the quotes"
    return Repair(f"{done} in {where(draft, fault)}", False, outcome, "it gets its value")


def _unquoted(text: str, start: int, end: int) -> tuple[int, int, str]:
    """The edit that makes an expression inside a text of concat() an argument of its own."""
    arguments = [one for call in parse(text).calls for one in call.args if isinstance(one, Literal)]
    around = next((one for one in arguments if one.start < start < one.end), None)
    if around is None or text[start] != "@":
        raise NoFix("the value has to be passed in, and there is more than one way to do that")
    if text[start + 1] == "{" and text[end - 1] != "}":
        raise NoFix("it is not clear where the expression ends")
    call = text[start:end].strip("@{}").replace("''", "'")
    first, last = start == around.start + 1, end == around.end - 1
    return start - first, end + last, ("" if first else "', ") + call + ("" if last else ", '")


def _mark_as_dynamic(draft: Draft, pointer: Pointer, text: str) -> None:
    """As Studio does. It leaves the strings of triggers, linked services and a body's own JSON bare."""
    holder = dig(draft.resource.properties, *pointer[:-1])
    marked = is_wrapper(holder) or as_text(dig(holder, "type")).lower() == "securestring"
    if pointer[-1] == "content" and "type" in holder:
        draft.put((*pointer[:-1], "type"), "Expression")
    elif not marked and draft.resource.kind in ("pipeline", "dataset") and "body" not in pointer[:-1]:
        draft.put(pointer, expression(text))


REPAIRS = (evaluate,)
