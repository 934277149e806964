"""The figures of the overview, and the list of what was not resolved."""

from collections import Counter
from typing import NamedTuple

from adflint.analysis.failure_table import Row
from adflint.linter.check import Report
from adflint.linter.priorities import TOP, Priority
from adflint.model.findings import ERROR, LEVELS, NOTE, WARNING
from adflint.model.resources import Resource
from adflint.reports.audit.outcomes import Audit, Tally, under
from adflint.reports.gaps import WORDINGS, by_kind, how_many
from adflint.reports.page.index import Index
from adflint.reports.page.origins import origins
from adflint.reports.summary import by_rule, counts


class Standing(NamedTuple):
    """A pipeline's findings by level, how its failures end, and the triggers that lead to it, started ones first."""

    resource: Resource
    levels: Counter[str]
    tally: Tally
    triggers: list[Resource]

    @property
    def badness(self) -> tuple[int, ...]:
        serious = self.levels[ERROR] + self.levels[WARNING] + self.tally.silent
        return self.levels[ERROR], serious, self.tally.green, self.levels[NOTE]

    def urgency(self, index: Index) -> tuple[int, ...]:
        """A serious fault in what runs tonight comes before any number of them in what does not."""
        is_live = not all(map(index.is_idle, self.triggers))
        may_be_live = not (self.triggers or index.shows_starts[self.resource])
        return self.badness[1] > 0, is_live, may_be_live, bool(self.triggers), *self.badness


def overview(audit: Audit, report: Report, to_do: list[Priority], index: Index) -> dict[str, object]:
    gaps = by_kind(audit.gaps)
    return {
        "index": index,
        "origins": origins(audit.loaded.targets),
        "priorities": to_do,
        "top": TOP,
        "counts": counts(report),
        "tally": Tally.of(audit.rows),
        "levels": {level: sum(finding.level == level for finding in report.findings) for level in LEVELS},
        "rules": [(level, report.registry[name], number) for level, name, number in by_rule(report)],
        "worst": _worst(audit, report, index),
        "triggers": _triggers(audit, index),
        "errors": report.errors,
        "gaps": [(kind, WORDINGS[kind], how_many(listed), listed) for kind, listed in gaps.items()],
        "open_points": sum(map(how_many, gaps.values())),
    }


def _worst(audit: Audit, report: Report, index: Index) -> list[Standing]:
    standings: dict[Resource, Standing] = {
        table.pipeline: Standing(table.pipeline, Counter(), Tally.of(table.rows), index.reaching[table.pipeline])
        for table in audit.tables
    }
    for finding in report.unfolded:
        if finding.resource in standings:
            standings[finding.resource].levels[finding.level] += 1
    troubled = [standing for standing in standings.values() if any(standing.badness)]
    return sorted(troubled, key=lambda standing: standing.urgency(index), reverse=True)


def _triggers(audit: Audit, index: Index) -> list[tuple[Resource, Tally]]:
    """Each trigger, with how the failures below it end in its own runs."""
    below: dict[Resource, list[Row]] = {}
    for row in audit.rows:
        for trigger in {ending.trigger for ending in row.endings if ending.trigger}:
            below.setdefault(trigger, []).append(under(row, trigger))
    tallies = {trigger: Tally.of(rows) for trigger, rows in below.items()}

    def rank(one: Resource) -> tuple[bool, bool, int, int, str, str]:
        tally = tallies[one]
        return not tally.green, index.is_idle(one), -tally.green, -tally.simulated, one.name, one.document.path

    return [(trigger, tallies[trigger]) for trigger in sorted(tallies, key=rank)]
