"""What every form of the audit says in the same way: how a failure ends, and the totals."""

from collections import Counter
from collections.abc import Iterable, Mapping
from itertools import groupby
from typing import NamedTuple

from adflint.analysis.failure_table import Endings, Row
from adflint.commands.audit import PipelineFailures
from adflint.commands.history.frequency import Failures
from adflint.linter.failure_rows import outcome
from adflint.model.gaps import Gap, GapKind, redacted
from adflint.model.pipelines import Activity
from adflint.model.resources import Resource
from adflint.model.wording import count
from adflint.secrets.redaction import Redactor
from adflint.sources.discovery.load import Loaded

OUTCOMES = {
    "green-silent": "Ends green, nobody told",
    "green-told": "Ends green, somebody told",
    "red-silent": "Ends red, nobody told",
    "red-told": "Ends red, somebody told",
    "other": "Cancelled or unknown",
    "unreached": "Not reached",
}

# The gaps of the table itself, which its text lists and its JSON has as `unresolved`.
OWN_GAPS = (GapKind.CALL, GapKind.TRIGGER, GapKind.UNREACHED, GapKind.UNDECIDED)


class Audit(NamedTuple):
    loaded: Loaded
    tables: list[PipelineFailures]
    redactor: Redactor
    real: Mapping[Activity, Failures] = {}

    @property
    def gaps(self) -> list[Gap]:
        """In a file, what the table leaves open comes before what a rule does, whichever was worked out first."""
        alike = groupby(redacted(self.loaded.gaps, self.redactor.text), lambda gap: (gap.kind, gap.path))
        return [gap for _, gaps in alike for gap in sorted(gaps, key=lambda gap: bool(gap.rule))]

    @property
    def rows(self) -> list[Row]:
        return [row for table in self.tables for row in table.rows]


def under(row: Row, trigger: Resource | None) -> Row:
    """The row as it is in the runs that one trigger starts."""
    return row._replace(endings=row.endings.by_trigger.get(trigger, Endings()))


class Tally(NamedTuple):
    outcomes: Counter[str]

    @classmethod
    def of(cls, rows: Iterable[Row]) -> "Tally":
        return cls(Counter(map(outcome, rows)))

    @property
    def simulated(self) -> int:
        return self.outcomes.total() - self.outcomes["unreached"]

    @property
    def green(self) -> int:
        return self.silent + self.outcomes["green-told"]

    @property
    def silent(self) -> int:
        return self.outcomes["green-silent"]

    @property
    def green_share(self) -> str:
        """Rounding never turns some into none, or most into all."""
        percent = round(100 * self.green / max(self.simulated, 1))
        if percent in (0, 100) and 0 < self.green < self.simulated:
            return ">99%" if percent else "<1%"
        return f"{percent}%"

    def headline(self) -> str:
        if not self.simulated:
            return "No run gets to an activity that can fail."
        share = f"{self.green:,} of {count(self.simulated, 'failure')} ({self.green_share}) can end in a green run"
        return share + (f", {self.silent:,} of them with nobody told." if self.silent else ".")
