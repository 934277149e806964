"""Why the condition of an Until may never come true. These are candidates; a run that times out confirms them."""

from adflint.analysis.aftermath import aftermath
from adflint.analysis.flow import behind_condition, counts
from adflint.analysis.reachability import runs_cleanly
from adflint.expressions.references import Reference
from adflint.expressions.syntax import Literal
from adflint.model.activities import INTERNAL, SWITCH, Activity
from adflint.model.properties import strings_in

_SUCCESS = frozenset({"succeeded", "success", "successful"})
# Elsewhere, as in Azure DevOps, "completed" is also the state of a job that failed.
_COMPLETED_IS_SUCCESS = ("api.powerbi.com", "api.fabric.microsoft.com")


def exit_writers(loop: Activity) -> list[Activity]:
    """The activities in the loop that write a variable which its condition reads."""
    names = {read.name.lower() for read in loop.references("variable")}
    return [one for one in loop.inner() if one.variable and one.variable.lower() in names and one.enabled]


def is_self_contained(loop: Activity) -> bool:
    """Whether only its own passes can end it: not the clock, chance, or a branch that runs beside it."""
    for reader in (loop, *(one for one in behind_condition(loop) if one.kind in INTERNAL)):
        if any(site.expression.root is None for site in reader.sites):
            return False
        for read in reader.references():
            if read.kind in ("clock", "random") or not _is_settled(read, loop):
                return False
    return True


def _is_settled(read: Reference, loop: Activity) -> bool:
    if read.kind == "activity":
        source = loop.pipeline.find(read.name)
        return source is not None and (loop in source.containers or loop.follows(source))
    if read.kind != "variable":
        return True
    writers = [one for one in loop.pipeline.writers(read.name) if loop not in one.containers]
    ordered = all(loop.follows(one) or one.follows(loop) for one in writers)
    return ordered and read.name.lower() in loop.pipeline.variables


def inner_reads(loop: Activity, readers: list[Activity]) -> list[tuple[Activity, Reference]]:
    """What these activities read from activities in the loop."""
    reads = [(loop.pipeline.find(read.name), read) for reader in readers for read in reader.references("activity")]
    return [(source, read) for source, read in reads if source and loop in source.containers]


def is_frozen(loop: Activity) -> bool:
    """Whether every pass leaves the condition as the first one did."""
    behind = behind_condition(loop)
    variables = [one.variable.lower() for one in behind if one.variable]
    if inner_reads(loop, [loop, *behind]) or len(set(variables)) < len(variables):
        return False
    return all(runs_cleanly(one) and not counts(one, behind) for one in behind)


def blockers(loop: Activity) -> list[Activity]:
    """The external steps whose failure skips every exit writer, and is not planned for as a reason to try again."""
    writers = exit_writers(loop)
    if not writers or inner_reads(loop, [loop]):
        return []
    found = []
    for step in (one for one in loop.inner() if one.kind not in INTERNAL and one.enabled and runs_cleanly(one)):
        if all(writer.follows(step) for writer in writers):
            after = aftermath(step)
            handlers, regardless = _inside(loop, after.handlers), _inside(loop, after.regardless)
            # Get Metadata fails while its file is missing, so there a failure usually means "not yet".
            retries = any(one.kind == "wait" for one in handlers + regardless * (step.kind == "getmetadata"))
            if not retries and set(writers).isdisjoint(handlers + regardless):
                found.append(step)
    return found


def _inside(loop: Activity, activities: tuple[Activity, ...]) -> list[Activity]:
    return [one for outer in activities if loop in outer.containers for one in (outer, *outer.inner()) if one.enabled]


def awaited_success(loop: Activity) -> tuple[Activity, Reference, str] | None:
    """The poll, the status that is read from it, and the word for success, if the loop knows no other status."""
    behind = behind_condition(loop)
    readers = [loop, *(one for one in behind if one.kind in INTERNAL)]
    reads = {(source, read.keys): (source, read) for source, read in inner_reads(loop, readers)}
    if len(reads) != 1 or any(one.kind == SWITCH or counts(one, behind) for one in readers):
        return None
    ((poll, read),) = reads.values()
    calls = [call for one in readers for site in one.sites for call in site.expression.calls]
    arguments = [arg for call in calls if call.function not in ("activity", "variables") for arg in call.args]
    texts = {arg.value for arg in arguments if isinstance(arg, Literal) and isinstance(arg.value, str)}
    states = [text for text in texts if text.lower() not in ("", "true", "false")]
    if len(states) != 1 or poll.kind in INTERNAL or read.keys[:1] != ("output",) or None in read.keys:
        return None
    state, url = states[0], " ".join(text for _, text in strings_in(poll.setting("url"))).lower()
    completed = state.lower() == "completed" and any(host in url for host in _COMPLETED_IS_SUCCESS)
    return (poll, read, state) if completed or state.lower() in _SUCCESS else None
