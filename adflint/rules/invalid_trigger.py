"""A trigger's settings stop it from starting or firing."""

from collections.abc import Iterator

from adflint.analysis.trigger_settings import trigger_flaws
from adflint.model.findings import ERROR, STATIC, Fault
from adflint.model.properties import dig
from adflint.model.resources import Resource
from adflint.rules._catalogue import TRIGGERS, rule
from adflint.rules._context import Context


@rule(TRIGGERS, ERROR, "A trigger's settings stop it from starting or firing", kinds=("trigger",))
def check(trigger: Resource, context: Context) -> Iterator[Fault]:
    for pointer, problem, remedy, level in trigger_flaws(trigger):
        place = trigger.place("typeProperties", *pointer) if dig(trigger.settings, *pointer) is not None else None
        key = ".".join(step for step in pointer if isinstance(step, str))
        yield Fault(level, f'"{trigger.name}" {problem}', remedy, STATIC, place=place, key=key)
