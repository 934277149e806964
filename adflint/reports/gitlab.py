"""A GitLab Code Quality report."""

from adflint.engine.checking import Report
from adflint.model.documents import Json
from adflint.model.findings import ERROR, NOTE, WARNING
from adflint.reports.annotations import UNREADABLE, Annotation, annotations
from adflint.reports.terminal import Style, safe, safe_json

_SEVERITIES = {ERROR: "critical", WARNING: "major", NOTE: "info"}


def render(report: Report, style: Style) -> str:
    return safe_json(list(map(_entry, annotations(report))))


def _entry(one: Annotation) -> dict[str, Json]:
    return {
        "description": safe(f"{one.rule}: {'' if one.span else f'{one.where}: '}{one.message}"),
        "check_name": one.rule,
        "fingerprint": one.fingerprint,
        "severity": "blocker" if one.rule == UNREADABLE else _SEVERITIES[one.level],
        "location": {"path": one.path, "lines": {"begin": one.span.line if one.span else 1}},
    }
