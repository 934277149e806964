"""How a rule declares itself, and the list of them all."""

import pkgutil
from collections.abc import Callable, Iterable
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple

from adflint.model.documents import UsageError
from adflint.model.findings import Fault
from adflint.model.wording import did_you_mean
from adflint.rules._context import Context

HEADLINE = "Headline rules"
CONTROL_FLOW = "Control flow"
REFUSED = "What the service refuses"
EXPRESSIONS = "Expressions"
OUTPUTS = "Outputs and arguments"
SECRETS = "Secrets and splicing"
TRIGGERS = "Triggers"
HOUSE = "House rules"
GROUPS = (HEADLINE, CONTROL_FLOW, REFUSED, EXPRESSIONS, OUTPUTS, SECRETS, TRIGGERS, HOUSE)

EVERY_KIND = ("pipeline", "dataset", "linkedService", "trigger", "dataflow", "factory")

Check = Callable[[Any, Context], Iterable[Fault]]


class Rule(NamedTuple):
    """`level` is the worst that it reports. `check` is called with each resource of the `kinds`.

    `security` is GitHub's severity score, for rules about secrets.
    """

    name: str
    group: str
    level: str
    summary: str
    check: Check
    default: bool
    kinds: tuple[str, ...]
    security: str | None

    def page(self) -> str:
        """The rule's page in Markdown: from the package in a wheel, and from `rules/` in a checkout."""
        package = Path(__file__).parent.parent
        folder = package / "pages" if (package / "pages").is_dir() else package.parent / "rules"
        return (folder / self.name / "README.md").read_text("utf-8")


def rule(
    group: str,
    level: str,
    summary: str,
    *,
    default: bool = True,
    kinds: tuple[str, ...] = ("pipeline",),
    security: str | None = None,
) -> Callable[[Check], Rule]:
    """Decorates a module's `check` function."""

    def declare(check: Check) -> Rule:
        name = check.__module__.rpartition(".")[2].replace("_", "-")
        return Rule(name, group, level, summary, check, default, kinds, security)

    return declare


@cache
def all_rules() -> dict[str, Rule]:
    names = [module.name for module in pkgutil.iter_modules([str(Path(__file__).parent)]) if module.name[0] != "_"]
    rules: list[Rule] = [import_module(f"adflint.rules.{name}").check for name in names]
    return {one.name: one for one in sorted(rules, key=lambda one: (GROUPS.index(one.group), one.name))}


def rule_named(name: str) -> Rule:
    if name not in all_rules():
        raise UsageError(f'There is no rule "{name}".{did_you_mean(name, all_rules())}')
    return all_rules()[name]
