"""Let the step after a fallback run when either the first attempt or the fallback has succeeded."""

from adflint.analysis.reachability import is_dead
from adflint.fixes._drafts import Draft, dependency
from adflint.fixes._outcomes import running
from adflint.fixes._repairs import NoFix, Repair
from adflint.model.findings import Fault
from adflint.model.statuses import FAILED, SKIPPED, arrow_name
from adflint.rules._context import Context


def rejoin(draft: Draft, fault: Fault, context: Context) -> Repair:
    join, (first, _, end) = fault.activity, fault.related
    assert join is not None
    direct = any(edge.source is first for edge in join.edges) and [edge.source for edge in end.edges] == [first]
    if not direct:
        raise NoFix("on a longer path, On skip would also let it run after a failure that nothing has made good")
    added = {first: FAILED, end: SKIPPED}
    arrows = list(join.raw["dependsOn"])
    done = []
    for name, source, conditions, position in join.edges:
        if source in added and not conditions & added[source]:
            arrows[position] = dependency(name, conditions | added[source])
            done.append(f'{arrow_name(added[source])} of "{name}"')
    draft.depend(join, arrows)
    summary = f'Let "{join.name}" also run {" and ".join(done)}'
    return Repair(summary, True, running(join), f'"{join.name}" runs', revives=join.name if is_dead(join) else "")


REPAIRS = (rejoin,)
