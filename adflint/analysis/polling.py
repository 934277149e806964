"""Tells an Until that waits for something from one that works through something."""

from adflint.analysis.flow import suppliers
from adflint.analysis.roles import CHECKS, REQUESTS, Roles
from adflint.expressions.values import is_known
from adflint.model.activities import INTERNAL, Activity
from adflint.model.properties import strings_in


def pauses(loop: Activity, roles: Roles) -> bool:
    """Whether there is a Wait in it, in one of its branches, or in a child that it awaits."""
    inner = [activity for activity in loop.inner() if activity.enabled]
    children = [child for activity in inner for child in roles.awaited_children(activity)]
    return any(activity.kind == "wait" for activity in inner) or any(child.of_kind("wait") for child in children)


def only_checks(loop: Activity, roles: Roles) -> bool:
    """Whether each pass only asks the same question again: it does no work, and does not page."""
    inner = [activity for activity in loop.inner() if activity.enabled]
    asking = [activity for activity in inner if activity.kind not in INTERNAL and not roles.logs(activity)]
    pages = any(supplier.variable and supplier in inner for activity in asking for supplier in suppliers(activity))
    return bool(asking) and not pages and all(activity.kind in CHECKS | REQUESTS for activity in asking)


def is_poll(loop: Activity, roles: Roles) -> bool:
    return pauses(loop, roles) or only_checks(loop, roles)


def url_texts(request: Activity) -> list[str]:
    """A request's URL as written, and the values that the variables in it are set to."""
    urls = [request.setting("url"), *(one.setting("value") for one in suppliers(request) if one.variable)]
    return [text for _, text in strings_in(urls)]


def asks_to_cancel(activity: Activity) -> bool:
    return activity.kind == "webactivity" and any("cancel" in text.lower() for text in url_texts(activity))


def may_cancel(loop: Activity, roles: Roles) -> bool:
    """Whether it may be left by cancelling the run, from inside or from a child."""
    inner = [activity for activity in loop.inner() if activity.enabled]
    children = [child for activity in inner for child in roles.awaited_children(activity)]
    steps = [*inner, *(one for child in children for one in child.active)]
    # A template may leave a URL open until deployment.
    return any(asks_to_cancel(one) or not is_known(one.setting("url")) for one in steps)
