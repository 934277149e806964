"""A time zone that is not a Windows id."""

from collections.abc import Iterator

from adflint.analysis.expression_index import HOLD_EXPRESSIONS, ExpressionSite, Topic, call_sites, fixed_text
from adflint.analysis.subexpressions import prove_failure
from adflint.edits.draft import Draft
from adflint.edits.expressions import replace_hidden, use_replacement, where
from adflint.edits.outcomes import result_of_call
from adflint.languages.expressions.errors import ErrorKind, ExpressionError, Undocumented
from adflint.languages.expressions.parser import parse
from adflint.languages.expressions.timestamps import time_zone, windows_zones
from adflint.model.documents import Place
from adflint.model.json import Site
from adflint.model.triggers import time_settings
from adflint.model.wording import nearest
from adflint.rules.api import (
    ERROR,
    STATIC,
    Evidence,
    Group,
    Repair,
    Resource,
    ResourceKind,
    RuleContext,
    Violation,
    as_text,
    dig,
    rule,
)

_ABBREVIATED = {
    "CET": "Central European",
    "CEST": "Central European",
    "BST": "GMT",
    "GMT": "GMT",
    "IST": "India",
    "EST": "Eastern",
    "CST": "Central",
    "MST": "Mountain",
    "PST": "Pacific",
    "AEST": "AUS Eastern",
}


@rule(Group.EXPRESSIONS, ERROR, "A time zone is not a Windows time zone id", kinds=HOLD_EXPRESSIONS, schedules=True)
def check(resource: Resource, context: RuleContext) -> Iterator[Violation]:
    for use in call_sites(resource, Topic.ZONE):
        fixed = fixed_text(use)
        if not (fixed and _is_invalid(fixed[0])):
            continue
        if evidence := prove_failure(context.prover, use.written, use.call, (ErrorKind.TIME_ZONE,)):
            yield _fault(use.written, *fixed, evidence)
    pointer = ("typeProperties", *time_settings(resource)[2])
    zone = as_text(dig(resource.properties, *pointer)) if resource.kind is ResourceKind.TRIGGER else ""
    # Other characters mark a placeholder that a deployment fills in.
    if zone[:1].isalpha() and _is_invalid(zone):
        written = ExpressionSite(resource, None, Site(pointer, parse(zone)))
        yield _fault(written, zone, written.place(0, len(zone)), STATIC)


def _is_invalid(zone: str) -> bool:
    try:
        time_zone(zone)
    except (ExpressionError, Undocumented) as error:
        return isinstance(error, ExpressionError)
    return False


def _fault(written: ExpressionSite, zone: str, place: Place, evidence: Evidence) -> Violation:
    zones = windows_zones()
    same = next((one for one in zones if _letters(one) == _letters(zone)), None)
    region = _ABBREVIATED.get(zone.upper())
    likely = same or (f"{region} Standard Time" if region else nearest(zone.replace("Daylight", "Standard"), zones))
    remedy = f"Did you mean '{likely}'?" if likely else "Use an id such as 'UTC' or 'Pacific Standard Time'."
    message = f"{written.fails}: '{zone}' is not a Windows time zone id"
    remedy += " An id covers daylight saving time too."
    return written.violation(ERROR, message, remedy, evidence, place, "", "no such time zone", same, zone)


def _letters(zone: str) -> str:
    return zone.replace(".", "").replace(" ", "").lower()


@check.unsafe_fix
def respell(draft: Draft, violation: Violation, context: RuleContext) -> Repair:
    """Spell the time zone as Windows does, where only dots and spaces differ."""
    old, new = use_replacement(draft, violation, "more than one time zone may be meant")
    draft.later(lambda: replace_hidden(draft, violation, Topic.ZONE, old, new))
    return Repair(f"Changed the time zone '{old}' to '{new}' in {where(draft, violation)}", result_of_call(violation))
