"""A Web activity that cancels a run through the REST API, which is the only way to break out of a loop."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from adflint.expressions.values import plain
from adflint.model.properties import as_object, as_text
from adflint.model.statuses import ANY, SUCCEEDED
from adflint.simulator.inputs import StepFailed, setting
from adflint.simulator.system import run_id
from adflint.simulator.trace import Failure, Run, Step

if TYPE_CHECKING:
    from adflint.simulator.simulation import Simulation

_CANCEL = re.compile(r"/pipelineruns/(‹.*?›|[^/]+)/cancel\b", re.IGNORECASE)
_UNKNOWN_PART = re.compile(r"‹.*?›", re.DOTALL)
_TYPOGRAPHIC_DASH = re.compile("[\u2010-\u2015\u2212]")
_PLACEHOLDER = re.compile(r"<[^<>/]*>|\{[^{}/]*\}|\[[^\[\]/]*\]")


def cancel_if_asked(simulation: Simulation, step: Step) -> None:
    url = as_text(plain(setting(step, "url")))
    asked = _CANCEL.search(url)
    target: Run | None = step.run
    while asked and target and plain(simulation.facts.value_of(run_id(target))) != asked[1]:
        target = target.caller.run if target.caller else None
    if not (asked and target):
        return
    if obstacle := _obstacle(step, _UNKNOWN_PART.sub("", url)):
        raise StepFailed(Failure("broken-cancel", f"The call cannot cancel the run: {obstacle}", reported=True))
    step.status, step.end = SUCCEEDED, simulation.clock.now
    step.note = "it cancels the run"
    cancelled = [target]
    if "isrecursive=true" in url.lower():
        # Runs are listed in the order in which they began, so a parent comes before its children.
        for run in simulation.runs:
            if run.caller and run.caller.run in cancelled:
                cancelled.append(run)
    for run in cancelled:
        if run.cancelled_by is None and run.frame and run.status == "Unknown":
            _cancel(simulation, run, step)


def _obstacle(step: Step, url: str) -> str | None:
    if _TYPOGRAPHIC_DASH.search(url):
        return "its URL has a typographic dash"
    if _PLACEHOLDER.search(url):
        return "its URL still has a placeholder"
    method = setting(step, "method")
    if isinstance(method, str) and method.upper() != "POST":
        return f"its method is {method.upper()}, not POST"
    headers = setting(step, "headers") or {}
    if not setting(step, "authentication") and headers == as_object(headers):
        return None if "authorization" in map(str.lower, headers) else "it has no managed identity to sign in with"
    return None


def _cancel(simulation: Simulation, run: Run, by: Step) -> None:
    run.cancelled_by, run.status, run.end = by, "Cancelled", simulation.clock.now
    for step in simulation.trace.steps:
        if step.run is run and step.ran and step.status == ANY:
            step.end, step.note = run.end, "the run was cancelled while it ran"
    run.on_end()
