"""Reads that the service refuses the pipeline for."""

from collections.abc import Iterator

from adflint.analysis.written import Written
from adflint.expressions.references import Reference
from adflint.model.activities import Activity
from adflint.model.findings import Evidence
from adflint.model.pipelines import Pipeline
from adflint.proofs.prover import Prover
from adflint.simulator.admission import refusals


def refused_reads(
    pipeline: Pipeline, kind: str, prover: Prover
) -> Iterator[tuple[Activity, Written, Reference, Evidence]]:
    """`kind` is that of the refusal."""
    for refusal in refusals(pipeline):
        reader, site, read = refusal.activity, refusal.site, refusal.reference
        if refusal.kind == kind and reader and site and read and (evidence := prover.refused(pipeline, refusal)):
            yield reader, Written(pipeline, reader, site), read, evidence
