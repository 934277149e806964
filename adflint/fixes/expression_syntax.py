"""Mend the slips that have one reading: wrong quotes, an inner @, a dash after a dot, pipeline without its ()."""

import re

from adflint.expressions.parser import parse
from adflint.expressions.values import term_of
from adflint.fixes._drafts import Draft
from adflint.fixes._outcomes import admission
from adflint.fixes._repairs import NoFix, Repair, run_status
from adflint.fixes._rewriting import text_at, where
from adflint.model.findings import Fault
from adflint.model.resources import Resource
from adflint.rules._context import Context

# A quote closes the text only where the expression could go on after it.
_QUOTED = r"""(?s)(?:[‘’](?P<single>[^‘’']*)[‘’']|[“”"](?P<double>[^“”"\\]*)[“”"])(?=\s*[,)\]}])"""
_DONE = {
    "curly-quotes": "straightened the quotes",
    "double-quotes": "put the text in single quotes",
    "inner-at": "removed the inner @",
    "dash": "put the name with a dash in square brackets",
    "bare-name": "added the missing ()",
}
_MOST_SLIPS = 200


def mend(draft: Draft, fault: Fault, context: Context) -> Repair:
    pointer, text = text_at(draft.resource, fault)
    done: list[str] = []
    open_braces = 0
    # The parser stops at the first slip, and an expression that was pasted in has many.
    for _ in range(_MOST_SLIPS):
        error = parse(text).error
        if error is None:
            break
        at = error.offset or 0
        before, rest = text[:at], text[at:]
        if open_braces and rest[:1] == "}":
            text, open_braces = before + rest[1:], open_braces - 1
            continue
        if error.kind == "inner-at":
            mark = _inner_mark(before, rest)
            text, open_braces = before + rest[len(mark) :], open_braces + (mark == "@{")
        elif error.kind == "dash":
            text = _bracketed(before, rest, error.subject, draft.resource)
        elif error.kind == "bare-name":
            text = _called(before, rest)
        elif error.kind in _DONE and (found := re.match(_QUOTED, rest)):
            text = before + term_of(found["single"] or found["double"] or "") + rest[found.end() :]
        else:
            break
        done.append(_DONE[error.kind])
    if open_braces or parse(text).root is None:
        raise NoFix("there is more than one way to complete or rewrite the expression")
    draft.put(pointer, text)
    summary = f"{' and '.join(dict.fromkeys(done))} in {where(draft, fault)}"
    activity = fault.activity
    outcome = admission(activity, "syntax", pointer[len(activity.pointer) :]) if activity else run_status
    return Repair(summary[0].upper() + summary[1:], False, outcome)


def _inner_mark(before: str, rest: str) -> str:
    """The @ or @{ before a call that stands where a value is due."""
    found = re.match(r"(@\{?)\s*[A-Za-z]\w*\(", rest)
    if not found or not before.rstrip().endswith(("(", ",", "[") if found[1] == "@{" else ("(", ",", "[", "@{")):
        raise NoFix("the @ may belong to a text that has lost its quotes")
    return found[1]


def _called(before: str, rest: str) -> str:
    found = re.match(r"pipeline(?=\.(?:[pP]arameters|[gG]lobalParameters)\.)", rest)
    if not found:
        raise NoFix("the name may stand for a parameter, a variable or a text")
    return f"{before}pipeline(){rest[found.end() :]}"


def _bracketed(before: str, rest: str, name: str, resource: Resource) -> str:
    head = before.rpartition(".")[0]
    after = (before + rest)[len(head) + 1 + len(name) :]
    declared = name.lower() in resource.parameters
    if not declared and (after.lstrip()[:1] == "(" or name.rpartition("-")[2].isdigit()):
        raise NoFix("the dash may be meant as a minus")
    return f"{head}[{term_of(name)}]{after}"


REPAIRS = (mend,)
