"""An expression reads a property of the error of an activity that has not failed. That error is null."""

from collections.abc import Iterator

from adflint.analysis.reachability import failure_sources
from adflint.analysis.reads import Read, activity_reads, fails_while, guards, may_be
from adflint.model.findings import ERROR, WARNING, Evidence, Fault, Label
from adflint.model.pipelines import Pipeline
from adflint.model.statuses import FAILED, SKIPPED, SUCCEEDED
from adflint.rules._catalogue import OUTPUTS, rule
from adflint.rules._context import Context


@rule(OUTPUTS, ERROR, "An expression reads the error of an activity that has not failed")
def check(pipeline: Pipeline, context: Context) -> Iterator[Fault]:
    reported = set()
    for read in activity_reads(pipeline):
        pair = read.reader, read.target
        if read.keys[0] != "error" or not read.demands(1) or read.target.inactive or pair in reported:
            continue
        statuses = [status for status in (SUCCEEDED, SKIPPED) if may_be(read, status)]
        certain = bool(statuses) and not may_be(read, FAILED)
        for status in statuses if statuses and (certain or not guards(read)) else ():
            if evidence := context.prover.prove_any(fails_while(read, 1, status)):
                reported.add(pair)
                yield _fault(read, status, certain, evidence)
                break


def _fault(read: Read, status: int, certain: bool, evidence: Evidence) -> Fault:
    reader, target, field = read.reader, read.target, read.spelling(1)
    failed = failure_sources(reader)
    meant = failed[0] if certain and len(failed) == 1 else None
    if certain:
        message = f'"{reader.name}" fails whenever it runs: it reads error.{field} of "{target.name}", which '
        message += "has not failed on this path"
    else:
        when = "succeeds" if status == SUCCEEDED else "is skipped"
        message = f'"{reader.name}" fails when "{target.name}" {when}: it reads error.{field}, and there is no error'
    if meant:
        remedy = f'Read the error of "{meant.name}", whose On fail arrow leads here.'
    else:
        remedy = f'Write error?.{field}, inside coalesce() for a fallback text, or run it On fail of "{target.name}".'
    return Fault(
        ERROR if certain and status == SUCCEEDED else WARNING,
        message,
        remedy,
        evidence,
        reader,
        read.place,
        "the error is null",
        (target,),
        (Label(target.place(), "has not failed"),),
        key=target.key,
        details={"reference": read.reference, "target": target, "certain": certain, "meant": meant},
    )
