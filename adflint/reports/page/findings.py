"""A finding as the page's scripts get it, with each step of its proof tied to the drawing."""

from adflint.linter.check import Report
from adflint.model.documents import Json
from adflint.model.findings import Finding, ProofStep
from adflint.reports.excerpts import excerpt
from adflint.reports.page.index import Index
from adflint.reports.page.replays import replay_data
from adflint.reports.summary import position
from adflint.secrets.redaction import Redactor
from adflint.service.products import ResourceKind


def finding_data(finding: Finding, report: Report, index: Index) -> dict[str, Json]:
    """The engine has already hidden the secrets in its message and its proof."""
    resource, proof, redactor = finding.resource, report.proof(finding), report.redactor
    return {
        **_own_part(finding, report, index),
        "rule": finding.rule,
        "level": finding.level,
        "remedy": " ".join(filter(None, [finding.remedy, report.fix_note(finding)])),
        "copies": [_own_part(other, report, index) for other in finding.copies],
        "excerpt": excerpt(finding.place, redactor),
        "proof": proof.kind,
        "steps": [_step(step, index, redactor) for step in proof.steps],
        "assumed": proof.assumed,
        "replay": replay_data(resource, proof.pipeline, proof.scenario, redactor) if proof.pipeline else None,
    }


def _own_part(finding: Finding, report: Report, index: Index) -> dict[str, Json]:
    """What a copy does not share with its original."""
    anchors = dict.fromkeys(occurrence.violation.activity for occurrence in report.occurrences[finding.fingerprint])
    return {
        "id": finding.fingerprint,
        "message": finding.message,
        "resource": index.label(finding.resource),
        "pipeline": index.numbers[finding.resource] if finding.resource.kind is ResourceKind.PIPELINE else None,
        "anchors": [index.locate(activity) for activity in anchors if activity],
        "position": position(finding),
    }


def _step(step: ProofStep, index: Index, redactor: Redactor) -> dict[str, Json]:
    pipeline, activity = index.holder(step.place)
    return {"subject": redactor.text(step.subject), "text": step.text, "pipeline": pipeline, "activity": activity}
