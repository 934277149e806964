"""An expression reads an output that the activity cannot have."""

from collections.abc import Iterator

from adflint.analysis.expression_proofs import prove_reaching
from adflint.analysis.missing_outputs import gap_in
from adflint.analysis.reads import activity_reads, guards
from adflint.analysis.written import Written
from adflint.model.findings import ERROR, WARNING, Fault, Label
from adflint.model.pipelines import Pipeline
from adflint.rules._catalogue import OUTPUTS, rule
from adflint.rules._context import Context


@rule(OUTPUTS, ERROR, "An expression reads an output that the activity cannot have")
def check(pipeline: Pipeline, context: Context) -> Iterator[Fault]:
    reported = set()
    for read in activity_reads(pipeline):
        if gap := gap_in(read, context.factory):
            reader, target = read.reader, read.target
            path = ".".join(map(read.spelling, range(gap.position + 1)))
            key = f"{target.key}/{path.lower()}"
            # A test of the object that would hold the key, however it is written, is the author's guard.
            if (reader, key) in reported or any(test.keys == read.keys[: gap.position] for test in guards(read)):
                continue
            written = Written(pipeline, reader, read.site)
            if evidence := prove_reaching(context.prover, written, read.reference.call, gap.goal):
                reported.add((reader, key))
                yield Fault(
                    WARNING if gap.after_failure else ERROR,
                    f'"{reader.name}" fails when it reads {path} of "{target.name}": {gap.cause}',
                    gap.remedy,
                    evidence,
                    reader,
                    read.place,
                    f'there is no "{read.spelling(gap.position)}"',
                    (target,),
                    (Label(target.place(), "read from here"),),
                    key=key,
                    # One setting of the target is behind all its readers; after a failure, each has its own mistake.
                    group=None if gap.after_failure else key,
                )
