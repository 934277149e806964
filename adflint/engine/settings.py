"""Which rules run, and with what options."""

from collections.abc import Sequence
from typing import NamedTuple

from adflint.rules._catalogue import Rule, all_rules, rule_named
from adflint.rules._context import Options


class Settings(NamedTuple):
    """`select` holds rule names, `default` for the default rules, or `all`."""

    select: Sequence[str] = ("default",)
    ignore: Sequence[str] = ()
    options: Options = Options()

    def rules(self) -> list[Rule]:
        named = {rule_named(name).name for name in self.select if name not in ("all", "default")}
        ignored = {rule_named(name).name for name in self.ignore}
        return [
            rule
            for rule in all_rules().values()
            if rule.name not in ignored
            and (rule.name in named or "all" in self.select or (rule.default and "default" in self.select))
        ]
