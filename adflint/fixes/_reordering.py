"""Moves a Fail activity to the end of its path."""

from adflint.fixes._drafts import Draft, dependency
from adflint.fixes._repairs import NoFix
from adflint.model.activities import Activity
from adflint.model.statuses import COMPLETED, SUCCEEDED


def put_before_fail(draft: Draft, fail: Activity) -> str:
    """Where a plain chain of steps follows a Fail and does not read it, the Fail goes last. Gives the summary."""
    chain = [one for one in fail.scope.activities if one.follows(fail)]
    if not fail.edges or not chain:
        raise NoFix(f'"{fail.name}" is not in the middle of a path')
    for before, step in zip([fail, *chain], chain, strict=False):
        reads = (read for one in (step, *step.inner()) for read in one.references("activity"))
        if any(read.name.lower() == fail.key for read in reads):
            raise NoFix(f'"{step.name}" reads "{fail.name}", so it cannot come first')
        chained = before is fail or step.edges[0].conditions in (SUCCEEDED, COMPLETED)
        if [edge.source for edge in step.edges] != [before] or not chained:
            raise NoFix(f'the steps after "{fail.name}" are not a plain chain')
    draft.depend(chain[0], fail.raw["dependsOn"])
    draft.depend(fail, [dependency(chain[-1].name, COMPLETED)])
    return f'Moved "{fail.name}" after "{chain[-1].name}"'
