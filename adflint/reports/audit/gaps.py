"""What an audit could not resolve, so that nobody takes silence for safety."""

from collections.abc import Iterator
from typing import NamedTuple

from adflint.analysis.failures import UNREACHED
from adflint.model.activities import CALLS, Activity
from adflint.model.factories import Factory
from adflint.model.resources import Resource
from adflint.reports.audit.outcomes import Audit
from adflint.simulator.triggers import trigger_targets


class Gap(NamedTuple):
    """`kind` is call, trigger, unreached or undecided."""

    kind: str
    resource: Resource
    activity: Activity | None
    message: str


def gaps(audit: Audit) -> Iterator[Gap]:
    for factory, resources in audit.loaded.targets:
        for trigger in (one for one in resources if one.kind == "trigger"):
            for name, _ in trigger_targets(trigger):
                if not factory.pipeline(name):
                    yield Gap("trigger", trigger, None, f"starts {_missing(factory, name)}")
    for factory, pipeline, rows in audit.tables:
        for call in pipeline.of_kind(*CALLS):
            if not factory.child(call):
                yield Gap("call", pipeline, call, f"calls {_missing(factory, call.callee)}")
        for row in rows:
            if row.effect.status == UNREACHED:
                yield Gap("unreached", pipeline, row.effect.failing, "no run was found that gets to it")


def _missing(factory: Factory, name: str) -> str:
    if not name:
        return "a pipeline whose name is not in the file"
    return f'"{name}", ' + (
        "a name that several pipelines have" if factory.has("pipeline", name) else "which was not read"
    )
