"""A Set Variable whose value reads the variable that it sets."""

from collections.abc import Iterator

from adflint.analysis.refused_reads import refused_reads
from adflint.model.findings import ERROR, Fault
from adflint.model.pipelines import Pipeline
from adflint.rules._catalogue import EXPRESSIONS, rule
from adflint.rules._context import Context


@rule(EXPRESSIONS, ERROR, "A Set Variable reads the variable that it sets")
def check(pipeline: Pipeline, context: Context) -> Iterator[Fault]:
    for setter, written, read, evidence in refused_reads(pipeline, "self-reference", context.prover):
        name = setter.variable
        yield written.fault(
            ERROR,
            f'"{setter.name}" sets the variable "{name}" from itself, so the pipeline is refused',
            f'Put the new value in a second variable, then copy that to "{name}" with another Set Variable.',
            evidence,
            written.at(read.call),
            setter.key,
            "the variable that is being set",
        )
