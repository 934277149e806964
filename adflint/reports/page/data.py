"""What the page's scripts get. Activities are numbered within their pipeline, in graph order."""

import os
from collections.abc import Iterable

from adflint.analysis.failure_table import Ending, Row
from adflint.linter.check import Report
from adflint.linter.failure_rows import outcome
from adflint.linter.priorities import Priority
from adflint.model.documents import Json
from adflint.model.factories import Factory
from adflint.model.json import as_text, dig
from adflint.model.pipelines import COMPLETED, FAILED, SKIPPED, SUCCEEDED, Activity, Pipeline, Scope, status_name
from adflint.model.resources import Resource
from adflint.reports.audit.outcomes import OUTCOMES, Audit, under
from adflint.reports.page.findings import finding_data
from adflint.reports.page.index import Index
from adflint.reports.page.origins import portable_path
from adflint.reports.page.replays import replay_data

_ARROWS = {SUCCEEDED: "success", FAILED: "fail", COMPLETED: "completion", SKIPPED: "skip"}
# A status for each activity in each failure would be most of the page, so they are spelt with one letter each.
_LETTERS = {"Succeeded": "S", "Failed": "F", "Skipped": "K", "Unknown": "U"}


def page_data(audit: Audit, report: Report, to_do: list[Priority], index: Index) -> dict[str, Json]:
    writer = _Writer(audit, index)
    return {
        "pipelines": [writer.pipeline(*pair) for pair in index.pipelines],
        "triggers": [writer.trigger(trigger) for _, trigger in index.triggers],
        "endings": [[writer.ending(*pair) for pair in endings] for endings in writer.endings],
        "findings": [finding_data(finding, report, index) for finding in report.findings],
        "priorities": [{"title": priority.title, "findings": priority.fingerprints} for priority in to_do],
        "folder": audit.redactor.text(portable_path(os.getcwd())),
        "outcomes": OUTCOMES,
        "statuses": {letter: status for status, letter in _LETTERS.items()},
    }


class _Writer:
    def __init__(self, audit: Audit, index: Index) -> None:
        self._redactor = audit.redactor
        self._hide = audit.redactor.text
        self._real = audit.real
        self._index = index
        self._audited = {table.pipeline for table in audit.tables}
        self._rows = {row.effect.failing: row for row in audit.rows}
        # Most failures of a pipeline share their endings. These are numbered as the pipelines are written.
        self.endings: dict[tuple[tuple[Ending, str], ...], int] = {}

    def pipeline(self, factory: Factory, pipeline: Pipeline) -> dict[str, Json]:
        return {
            "id": self._index.ids[pipeline],
            "path": pipeline.document.path,
            "folder": self._hide(as_text(dig(pipeline.properties, "folder", "name"))),
            "audited": pipeline in self._audited,
            "showsStarts": self._index.shows_starts[pipeline],
            "reaching": self._numbers(self._index.reaching[pipeline]),
            "top": self._numbers(pipeline.scope.activities),
            "activities": [self._activity(factory, activity) for activity in pipeline.activities],
        }

    def trigger(self, trigger: Resource) -> dict[str, Json]:
        return {
            "id": self._index.ids[trigger],
            "type": self._hide(trigger.type),
            "state": self._index.states[trigger],
            "idle": self._index.is_idle(trigger),
            "starts": self._numbers(self._index.starts[trigger]),
        }

    def ending(self, ending: Ending, under_trigger: str) -> dict[str, Json]:
        return {
            "pipeline": self._index.numbers[ending.pipeline],
            "trigger": self._index.numbers[ending.trigger] if ending.trigger else None,
            "status": ending.status,
            "underTrigger": under_trigger,
            "calls": list(map(self._index.locate, ending.calls)),
            "notified": list(map(self._index.locate, ending.notified)),
        }

    def _activity(self, factory: Factory, activity: Activity) -> dict[str, Json]:
        arrows = [
            (self._index.numbers[edge.source], _ARROWS[conditions])
            for edge in activity.edges
            for conditions in (edge.conditions & COMPLETED, edge.conditions & SKIPPED)
            if edge.source and conditions
        ]
        data: dict[str, Json] = {
            "id": self._index.ids[activity],
            "type": self._hide(activity.studio_type),
            "after": arrows,
        }
        if activity.branches:
            data["branches"] = [self._branch(branch) for branch in activity.branches]
        if not activity.enabled:
            data["inactive"] = f"marked {status_name(activity.mark)}" if activity.inactive else "with its container"
        if activity.spec.is_call:
            child = factory.child(activity)
            number = self._index.numbers[child] if child else None
            data["call"] = {"name": self._hide(activity.callee), "pipeline": number, "waits": factory.awaits(activity)}
        if row := self._rows.get(activity):
            data["failure"] = self._failure(row)
        return data

    def _branch(self, branch: Scope) -> dict[str, Json]:
        label = f"Case {self._hide(branch.label)}" if branch.is_case else branch.label
        return {"label": label, "activities": self._numbers(branch.activities)}

    def _failure(self, row: Row) -> dict[str, Json]:
        effect, pipeline = row.effect, row.effect.failing.pipeline
        statuses = (effect.statuses.get(activity, "") for activity in pipeline.activities)
        endings = tuple((ending, outcome(under(row, ending.trigger))) for ending in row.endings)
        return {
            "outcome": outcome(row),
            "status": effect.status,
            "handlers": self._numbers(effect.handlers),
            "notified": self._numbers(effect.notified),
            "skipped": self._numbers(effect.skipped),
            "continued": self._numbers(effect.continued),
            "premises": list(map(self._hide, effect.premises)),
            "dependsOn": list(map(self._hide, effect.depends_on)),
            "reason": self._hide(row.reason),
            "replay": replay_data(pipeline, pipeline.name, effect.scenario.to_json(), self._redactor),
            **({"happened": str(real)} if (real := self._real.get(effect.failing)) and real.failed else {}),
            "statuses": "".join(_LETTERS.get(status, "-") for status in statuses),
            "endings": self.endings.setdefault(endings, len(self.endings)),
        }

    def _numbers(self, things: Iterable[Resource | Activity]) -> list[int]:
        return [self._index.numbers[one] for one in things]
