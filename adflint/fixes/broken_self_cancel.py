"""Retype the dashes of a cancel URL, and send it as a POST."""

from adflint.analysis.literals import spellings
from adflint.expressions.parser import parse
from adflint.expressions.syntax import Literal
from adflint.fixes._drafts import Draft
from adflint.fixes._outcomes import runs
from adflint.fixes._repairs import NoFix, Repair
from adflint.fixes._rewriting import replace
from adflint.model.activities import Activity
from adflint.model.findings import Fault
from adflint.model.properties import as_text
from adflint.rules._context import Context
from adflint.simulator.activities.cancelling import Obstacle
from adflint.simulator.trace import Trace

_DASHES = dict.fromkeys((*range(0x2010, 0x2016), 0x2212), "-")
_CANCELS = "it cancels the run"


def mend_request(draft: Draft, fault: Fault, context: Context) -> Repair:
    request = fault.activity
    assert request is not None
    if fault.details["obstacle"] not in (Obstacle.DASH, Obstacle.METHOD):
        raise NoFix("only its author knows the factory's address and identity")
    # A run shows one obstacle at a time, so both are cleared together.
    done = [words for words, did in (("plain dashes", _retype(draft, request)), ("POST", _post(draft, request))) if did]
    if not done:
        raise NoFix(f'what is wrong is not written in "{request.name}" itself')

    def outcome(trace: Trace) -> str:
        cancelled = any(step.succeeded for step in runs(trace, request))
        return _CANCELS if cancelled else f'"{request.name}" fails'

    return Repair(f'Made "{request.name}" use {" and ".join(done)}', True, outcome, _CANCELS)


def _retype(draft: Draft, request: Activity) -> bool:
    """Only in the URL's own text: the name of something that it reads may have such a dash."""
    pointer = (*request.pointer, *request.setting_pointer("url"))
    url = as_text(request.setting("url"))
    root = parse(url).root
    texts = {one for spelling in (spellings(root) if root else ()) for one in spelling if isinstance(one, Literal)}
    for start, end in ((one.start, one.end) for one in texts):
        if (typed := url[start:end].translate(_DASHES)) != url[start:end]:
            replace(draft, pointer, start, end, typed)
    return pointer in draft.stretches


def _post(draft: Draft, request: Activity) -> bool:
    method = as_text(request.setting("method"))
    if not method.isalpha() or method.upper() == "POST":
        return False
    settings = (*request.pointer, "typeProperties")
    draft.put((*settings, "method"), "POST")
    if not request.setting("body"):
        draft.insert(settings, "body", "{}", after="method")
    return True


REPAIRS = (mend_request,)
