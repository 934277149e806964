"""A finding as the page's scripts get it, with each step of its proof tied to the drawing."""

from adflint.analysis.redaction import Redactor
from adflint.model.documents import Json
from adflint.model.findings import Finding, ProofStep
from adflint.reports.excerpts import excerpt
from adflint.reports.page.index import Index
from adflint.reports.replay import replay_command
from adflint.reports.summary import position


def finding_data(finding: Finding, index: Index, redactor: Redactor) -> dict[str, Json]:
    """The engine has already hidden the secrets in its message and its proof."""
    resource, proof = finding.resource, finding.proof
    anchors = dict.fromkeys(member.fault.activity for member in finding.members)
    return {
        "id": finding.fingerprint,
        "rule": finding.rule,
        "level": finding.level,
        "message": finding.message,
        "remedy": " ".join(filter(None, [finding.remedy, finding.fix_note])),
        "resource": index.ids.get(resource) or redactor.text(resource.name),
        "pipeline": index.numbers[resource] if resource.kind == "pipeline" else None,
        "anchors": [index.locate(one) for one in anchors if one],
        "position": position(finding),
        "excerpt": excerpt(finding.place, redactor),
        "proof": proof.kind,
        "steps": [_step(step, index, redactor) for step in proof.steps],
        "assumed": proof.assumed,
        "replay": redactor.text(replay_command(finding) or ""),
    }


def _step(step: ProofStep, index: Index, redactor: Redactor) -> dict[str, Json]:
    pipeline, activity = index.holder(step.place)
    return {"subject": redactor.text(step.subject), "text": step.text, "pipeline": pipeline, "activity": activity}
