"""Read the error of the activity that did fail, or allow for there being none."""

from adflint.analysis.reachability import failure_sources
from adflint.analysis.reads import Read, activity_reads, may_be
from adflint.expressions.references import Reference
from adflint.expressions.syntax import Literal
from adflint.expressions.values import term_of
from adflint.fixes._drafts import Draft
from adflint.fixes._outcomes import failing
from adflint.fixes._repairs import NoFix, Repair
from adflint.fixes._rewriting import null_safe, replace, rewrite_reads
from adflint.model.activities import Activity
from adflint.model.findings import Fault
from adflint.model.pipelines import Pipeline
from adflint.model.statuses import FAILED, SKIPPED, SUCCEEDED
from adflint.model.wording import quoted
from adflint.rules._context import Context
from adflint.simulator.scenario import Scenario

_FAIL_ON_EMPTY_TEXT = ("substring", "split", "json", "int", "xml")


def read_safely(draft: Draft, fault: Fault, context: Context) -> Repair:
    reader, (target,) = fault.activity, fault.related
    assert reader is not None
    errors = [read for read in activity_reads(reader.pipeline) if read.reader is reader and read.keys[0] == "error"]
    # The activity whose On fail arrow leads here, if its error is not read yet.
    causes = failure_sources(reader)
    cause = causes[0] if len(causes) == 1 and all(read.target is not causes[0] for read in errors) else None
    if not fault.details["certain"]:
        summary = _allow_for_none(draft, reader, errors, cause)
    elif cause is None:
        # A fallback would be all that it ever gives, which would only hide the fault.
        raise NoFix(f'"{target.name}" never has an error here, and it is not clear whose was meant')
    else:
        for read in errors:
            if read.target is target and isinstance(name := read.reference.call.args[0], Literal):
                replace(draft, (*reader.pointer, *read.site.pointer), name.start, name.end, term_of(cause.name))
        summary = f'Made "{reader.name}" read the error of "{cause.name}", not that of "{target.name}"'

    def doubt(pipeline: Pipeline, edited: Context) -> str | None:
        proof = fault.evidence.proof()
        trace = edited.prover.run(pipeline, Scenario.from_json(proof.scenario))
        failed = next((step for step in trace.steps if step.failed), None)
        if failed and (proof.expect["status"], trace.status) == ("Failed", "Succeeded"):
            return f'the run would then end Succeeded although "{failed.activity.name}" failed'
        return None

    return Repair(summary, True, failing(reader), f'"{reader.name}" succeeds', doubt)


def _allow_for_none(draft: Draft, reader: Activity, errors: list[Read], cause: Activity | None) -> str:
    """All its reads that may find no error are changed together, since any one of them would fail it."""
    unsure = [
        read
        for read in errors
        if read.demands(1) and may_be(read, FAILED) and (may_be(read, SUCCEEDED) or may_be(read, SKIPPED))
    ]
    for read in unsure:
        for call in read.site.expression.calls:
            if call.function in _FAIL_ON_EMPTY_TEXT and call.start < read.reference.call.start < call.end:
                raise NoFix(f"{call.spelling}() would fail on a fallback text too")
    targets = list(dict.fromkeys(read.target for read in unsure))

    def replacement(read: Reference) -> str | None:
        stand_in = (
            [f"activity({term_of(cause.name)}).error?.message"] if cause and read.keys[1:] == ("message",) else []
        )
        return null_safe(reader, targets, read, stand_in if len(targets) == 1 else [])

    rewrite_reads(draft, reader, replacement)
    return f'Made "{reader.name}" allow for {quoted([one.name for one in targets])} having no error'


REPAIRS = (read_safely,)
