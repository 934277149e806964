"""Sorts the failures that end green by shape, since most shapes are meant and a few are not."""

from enum import Enum

from adflint.analysis.aftermath import Aftermath
from adflint.analysis.flow import fed_by, suppliers
from adflint.analysis.reachability import runs_cleanly
from adflint.analysis.roles import CHECKS, REQUESTS, RUNS_SQL, Roles
from adflint.model.activities import CALLS, INTERNAL, UNTIL, Activity
from adflint.model.factories import Factory
from adflint.model.statuses import FAILED


class Hiding(Enum):
    CANCELLED_FAIL = "a Fail runs, but what follows it succeeds"
    HANDLED = "a handler logs, alerts or undoes, and nothing fails the run"
    CLOSING_STEP = "an On completion arrow leads into a closing log or clean-up"
    WORK_GOES_ON = "more work goes on regardless"
    MEANT = "the author has seen to it, or may have"


def cancelled_fail(after: Aftermath) -> Activity | None:
    """A Fail activity that runs, and has a successor that runs after it."""
    ran = (after.failing, *after.handlers, *after.regardless)
    return next((one for one in ran if one.kind == "fail" and any(next_ in ran for next_ in one.successors)), None)


def hiding(after: Aftermath, roles: Roles, factory: Factory) -> Hiding:
    failing = after.failing
    handlers, regardless = _with_inner(after.handlers), _with_inner(after.regardless)
    # A Fail that the graph runs and then hides has shown that it does not raise.
    hidden_fails = {one for one in (failing, *after.handlers) if one.kind == "fail"}
    if _is_reported_later(after, handlers, hidden_fails, roles):
        return Hiding.MEANT
    # What follows a Fail that always runs is its handler, although it runs every time too.
    for handler in (
        one for one in (*handlers, *(regardless if failing.kind == "fail" else ())) if one not in hidden_fails
    ):
        unresolved = handler.kind in CALLS and not factory.child(handler)
        if unresolved or handler.sets_return_value or roles.may_raise(handler):
            return Hiding.MEANT
    if cancelled_fail(after):
        return Hiding.CANCELLED_FAIL
    in_until = any(outer.kind == UNTIL for outer in failing.containers)
    if in_until or _is_minor(failing, roles) or any(_redoes(handler, failing, roles) for handler in handlers):
        return Hiding.MEANT
    undone = any(roles.undoes(handler) for handler in handlers)
    # Work that is switched off for now still shows what the arrows were drawn for.
    if not undone and any(_is_more_work(one, roles) for one in (*regardless, *after.hidden_by) if one not in handlers):
        return Hiding.WORK_GOES_ON
    return Hiding.HANDLED if handlers else Hiding.CLOSING_STEP


def _is_minor(failing: Activity, roles: Roles) -> bool:
    """Whether it is a probe with an arrow of its own for failure, or only logs, cleans up or fetches what is logged."""
    edges = [edge for one in failing.successors for edge in one.edges if edge.source is failing]
    if failing.kind in ("getmetadata", "validation") and any(edge.conditions & FAILED for edge in edges):
        return True
    if failing.kind in CHECKS | REQUESTS and roles.keeps_books(failing):
        readers = [one for one in failing.successors if failing in suppliers(one) and runs_cleanly(one)]
        if readers and all(map(roles.logs, readers)):
            return True
    return failing.kind != "fail" and not roles.works(failing)


def _with_inner(activities: tuple[Activity, ...]) -> list[Activity]:
    return [one for outer in activities for one in (outer, *outer.inner()) if one.enabled]


def _is_more_work(activity: Activity, roles: Roles) -> bool:
    return roles.works(activity) and not roles.keeps_books(activity)


def _redoes(handler: Activity, failing: Activity, roles: Roles) -> bool:
    """Whether the handler is a second way to get the work done."""
    if not _is_more_work(handler, roles) or roles.undoes(handler):
        return False
    return handler.kind == failing.kind or handler.kind not in CHECKS | REQUESTS | RUNS_SQL


def _is_reported_later(after: Aftermath, handlers: list[Activity], hidden_fails: set[Activity], roles: Roles) -> bool:
    """Whether a later step reads the error, or a flag that a handler sets, and may raise or return it."""
    failing = after.failing
    failed = {failing, *failing.containers}
    able = [one for one in roles.reporters(failing.pipeline) if one.follows(failing) and one not in hidden_fails]
    reporters = [one for one in able if _can_matter(one, after)]
    if not reporters:
        return False
    later = [one for one in failing.pipeline.active if one.follows(failing) and one not in hidden_fails]
    names = {one.key for one in failed}
    aware = [
        one
        for one in later
        if any(_asks_how(read.keys, one) and read.name.lower() in names for read in one.references("activity"))
    ]
    informed = fed_by([*aware, *(one for one in handlers if one.variable)], later)
    # What an informed choice runs is informed too, and so are the flags that it sets.
    informed = fed_by([inner for one in informed for inner in (one, *one.inner())], later)
    return not informed.isdisjoint(reporters)


def _asks_how(keys: tuple[object, ...], reader: Activity) -> bool:
    """Whether a read is of how an activity went. A choice may also tell that from its output."""
    return keys[:1] != ("output",) or reader.kind in INTERNAL or "errors" in keys


def _can_matter(activity: Activity, after: Aftermath) -> bool:
    """Whether it can run after this failure. In the failure's own lists, the graph has already told."""
    ran = (*after.handlers, *after.regardless)
    settled = {one.scope for one in (after.failing, *after.failing.containers)} & {one.scope for one in ran}
    return all(
        one in ran or one.scope not in settled for one in (activity, *activity.containers) if one.follows(after.failing)
    )
