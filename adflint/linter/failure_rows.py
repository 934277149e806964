"""A row of the failure table as plain data, which reports print and a team's rules read."""

from collections.abc import Iterable

from adflint.analysis.failure_table import Ending, Endings, Row
from adflint.model.documents import Json
from adflint.model.pipelines import Activity
from adflint.secrets.redaction import Redactor


def outcome(row: Row) -> str:
    """The colour of the runs at the top, and whether somebody is told."""
    if not row.effect.happens:
        return "unreached"
    if row.ends_green:
        # A caller that sends nothing but goes red does not make the green runs silent.
        green = [ending for ending in row.endings if "Succeeded" in (ending.status, row.effect.status)]
        return "green-told" if row.told or (green and all(ending.notified for ending in green)) else "green-silent"
    if any(one.status != "Failed" for one in row.endings or [row.effect]):
        return "other"
    return "red-told" if row.told else "red-silent"


def outcome_at(row: Row, ending: Ending) -> str:
    """The outcome for one way of starting the run."""
    return outcome(row._replace(endings=Endings([ending])))


def row_data(row: Row, redactor: Redactor) -> dict[str, Json]:
    effect = row.effect
    failing, pipeline = effect.failing, effect.failing.pipeline

    def names(activities: Iterable[Activity]) -> list[str]:
        return [redactor.text(activity.name) for activity in activities]

    return {
        "path": pipeline.document.path,
        "pipeline": redactor.text(pipeline.name),
        "activity": redactor.text(failing.name),
        "type": redactor.text(failing.type),
        "outcome": outcome(row),
        "status": effect.status,
        "endsGreen": row.ends_green,
        "told": row.told,
        "handlers": names(effect.handlers),
        "notified": names(effect.notified),
        "skipped": names(effect.skipped),
        "continued": names(effect.continued),
        "assumed": effect.assumed,
        "premises": list(map(redactor.text, effect.premises)),
        "dependsOn": list(map(redactor.text, effect.depends_on)),
        "reason": redactor.text(row.reason) or None,
        "scenario": redactor.json(effect.scenario.to_json()),
        "endings": [_ending(ending, redactor) | {"outcome": outcome_at(row, ending)} for ending in row.endings],
    }


def _ending(ending: Ending, redactor: Redactor) -> dict[str, Json]:
    def located(activities: Iterable[Activity]) -> list[Json]:
        return [redactor.json({"pipeline": one.pipeline.name, "activity": one.name}) for one in activities]

    return {
        "pipeline": redactor.text(ending.pipeline.name),
        "trigger": redactor.text(ending.trigger.name) if ending.trigger else None,
        "status": ending.status,
        "calls": located(ending.calls),
        "notified": located(ending.notified),
    }


_LOCATED = [{"pipeline": "", "activity": ""}]
# What `row_data` gives, for checking the names in a team's condition. None stands for anything.
ROW_FIELDS: Json = {
    **dict.fromkeys(("path", "pipeline", "activity", "type", "outcome", "status", "reason"), ""),
    **dict.fromkeys(("endsGreen", "told", "assumed"), False),
    **{key: [""] for key in ("handlers", "notified", "skipped", "continued", "premises", "dependsOn")},
    "scenario": None,
    "endings": [{"pipeline": "", "trigger": "", "status": "", "outcome": "", "calls": _LOCATED, "notified": _LOCATED}],
}
