"""Add the API version to a Key Vault URL."""

from adflint.analysis.vaults import vault_entries
from adflint.expressions.parser import parse
from adflint.expressions.syntax import Call, Literal
from adflint.expressions.values import term_of
from adflint.fixes._drafts import Draft
from adflint.fixes._repairs import NoFix, Repair
from adflint.fixes._rewriting import replace, text_at
from adflint.model.findings import Fault
from adflint.rules._context import Context

_VERSION = "api-version=7.4"


def add_version(draft: Draft, fault: Fault, context: Context) -> Repair:
    web = fault.activity
    assert web is not None
    if fault.key != "api-version":
        raise NoFix("the version may be pinned on purpose")
    urls = [entry.string.rstrip() for entry in vault_entries(web, False)]
    joiners = {"" if url.endswith(("?", "&")) else "&" if "?" in url else "?" for url in urls}
    pointer, text = text_at(draft.resource, fault)
    root = parse(text).root
    if len(joiners) != 1 or (isinstance(root, Call) and (root.function != "concat" or root.selectors)):
        raise NoFix(f'the end of the URL is not written in "{web.name}" itself')
    query = joiners.pop() + _VERSION
    if not isinstance(root, Call):
        draft.put(pointer, text.rstrip() + query)
    elif isinstance(last := root.args[-1], Literal) and isinstance(last.value, str):
        replace(draft, pointer, last.start, last.end, term_of(last.value.rstrip() + query))
    else:
        replace(draft, pointer, root.end - 1, root.end - 1, f", {term_of(query)}")
    return Repair(f'Added {_VERSION} to the URL of "{web.name}"', True)


REPAIRS = (add_version,)
