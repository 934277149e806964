"""What a fix is made of."""

from collections.abc import Callable, Sequence
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from typing import NamedTuple

from adflint.fixes._drafts import Draft
from adflint.model.findings import Fault
from adflint.model.pipelines import Pipeline
from adflint.rules._context import Context
from adflint.simulator.trace import Trace


class NoFix(Exception):
    """This fault has no one right repair. The message says why, as a clause."""


def run_status(trace: Trace) -> str:
    return f"run {trace.status}"


class Repair(NamedTuple):
    """What was done to the draft, and how to see that it worked. An `unsafe` repair changes how a run behaves.

    `outcome` puts the harm, or its absence, into a few words. It gets the proof's scenario run before and after, so
    it must find activities by name. The two must differ, and the second must equal `wanted` if that is given.
    `doubt` may look at the edited pipeline, and give a reason to refuse. `revives` names an activity that could never
    run and now does, so that it and what follows it are not held to the old run.
    """

    summary: str
    unsafe: bool
    outcome: Callable[[Trace], str] = run_status
    wanted: str = ""
    doubt: Callable[[Pipeline, Context], str | None] | None = None
    revives: str = ""


# Edits the draft, or raises NoFix before it has. Several faults of one finding may be repaired in the same draft.
Repairer = Callable[[Draft, Fault, Context], Repair]


@cache
def repairers(rule: str) -> Sequence[Repairer]:
    module = f"adflint.fixes.{rule.replace('-', '_')}"
    return import_module(module).REPAIRS if find_spec(module) else ()
