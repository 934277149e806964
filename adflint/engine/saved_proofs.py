"""Saves proofs as tests that fail while the fault is there, and pass once it is gone."""

import json
import os
import re
from collections.abc import Sequence

from adflint.engine.scenario_files import VERSION
from adflint.engine.testing import SUFFIX
from adflint.model.findings import Finding
from adflint.sources.writing import write_text


def save_proofs(findings: Sequence[Finding], folder: str) -> int:
    """Gives the number written. A test that is already there may have been edited, and is left alone."""
    written = 0
    for finding in findings:
        proof, member = finding.proof, finding.members[0]
        stem = re.sub(r"[^\w-]+", "-", f"{finding.resource.name[:60]}-{finding.rule}", flags=re.ASCII).strip("-")
        path = os.path.join(folder, f"{stem}-{member.fingerprint[:8]}{SUFFIX}")
        fault = {
            "rule": finding.rule,
            "resource": finding.resource.name,
            "activity": member.subject,
            "key": member.fault.key,
        }
        test = {
            "version": VERSION,
            "description": f"No longer: {finding.message}",
            "factory": os.path.relpath(finding.place.document.path, folder).replace(os.sep, "/"),
            **({"pipeline": proof.pipeline} if proof.pipeline else {}),
            **proof.scenario,
            "expectNot": {**proof.expect, "finding": {key: value for key, value in fault.items() if value}},
        }
        if not os.path.exists(path):
            write_text(path, json.dumps(test, indent=2, ensure_ascii=False))
            written += 1
    return written
