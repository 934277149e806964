"""A suppression that hides nothing. The engine runs this rule after the others."""

from collections.abc import Iterator

from adflint.analysis.directives import directives
from adflint.model.findings import NOTE, STATIC, Fault
from adflint.model.resources import Resource
from adflint.model.wording import did_you_mean
from adflint.rules._catalogue import EVERY_KIND, HOUSE, all_rules, rule
from adflint.rules._context import Context


@rule(HOUSE, NOTE, "An adflint: ignore line in a description hides nothing", kinds=EVERY_KIND)
def check(resource: Resource, context: Context) -> Iterator[Fault]:
    for directive in directives(resource):
        name, activity, place = directive
        owner = f'the description of "{(activity or resource).name}"'
        if not name:
            message, remedy = f"{owner} ignores no rule by name", "Write adflint: ignore[rule-name] and the reason."
        elif name not in all_rules():
            message = f'{owner} ignores "{name}", which is not a rule'
            remedy = f"Correct the name.{did_you_mean(name, all_rules())}"
        elif name in context.settled_rules and directive not in context.used and (not activity or activity.enabled):
            message, remedy = f"{owner} ignores {name}, which finds nothing there", "Remove it from the Description."
        else:
            continue
        yield Fault(NOTE, message, remedy, STATIC, activity, place, "hides nothing", key=name)
