"""Reads of `activity('name')`, and what state that activity can be in when they happen."""

from collections.abc import Iterator
from typing import NamedTuple

from adflint.analysis.expression_failures import expression_fails
from adflint.analysis.reachability import clean_statuses, failure_sources
from adflint.expressions.references import Reference
from adflint.expressions.syntax import Call, Literal
from adflint.expressions.values import ANYTHING, Shape
from adflint.model.activities import CHOICES, INTERNAL, UNTIL, Activity
from adflint.model.documents import Place
from adflint.model.memory import remembered
from adflint.model.pipelines import Pipeline
from adflint.model.properties import Site
from adflint.model.statuses import ANY, COMPLETED, SKIPPED
from adflint.proofs.goals import Goal, Remark
from adflint.proofs.graph_search import is_possible
from adflint.proofs.plans import plans
from adflint.simulator.outputs import failed_output_shape, output_shape
from adflint.simulator.scenario import SUCCEEDS
from adflint.simulator.trace import Step, Trace


class Read(NamedTuple):
    """An expression of `reader` selects from the record of `target`. `keys` is its path, in lower case."""

    reader: Activity
    site: Site
    reference: Reference
    target: Activity
    keys: tuple[str | int | None, ...]

    @property
    def place(self) -> Place:
        call = self.reference.call
        return self.reader.place(*self.site.pointer)._replace(offset=call.start, length=call.end - call.start)

    def spelling(self, position: int) -> str:
        """The key at this position of the path, as written."""
        return str(self._key(position).value)

    def fails_at(self, position: int, status: int = ANY) -> Goal:
        """A run in which the reader fails on the key at this position, after the target has had such a status."""
        start = self._key(position).start
        goal = expression_fails(self.reader, self.site, ("missing-property", "null-owner"), range(start, start + 1))

        def harm(trace: Trace) -> list[Step | Remark] | None:
            failed = goal.harm(trace)
            before = [step for step in trace.steps_of(self.target) if step.status & status]
            return [before[0], *failed] if before and failed else None

        return goal._replace(harm=harm)

    def demands(self, position: int) -> bool:
        """Whether there is a fixed key at this position, with no `?` before it."""
        return position < len(self.keys) and self.keys[position] is not None and not self.reference.path[position].safe

    def _key(self, position: int) -> Literal:
        key = self.reference.path[position].key
        assert isinstance(key, Literal), "only a fixed key can be at fault"
        return key


@remembered
def activity_reads(pipeline: Pipeline) -> list[Read]:
    """The reads that the service admits. One of a missing or a later activity is another fault."""
    return [
        Read(reader, site, reference, target, reference.keys)
        for reader in pipeline.active
        for site in reader.sites
        for reference in site.expression.references
        if reference.kind == "activity" and reference.path and (target := pipeline.find(reference.name))
        if reader.follows(target) or (reader.kind == UNTIL and reader in target.containers)
    ]


def may_be(read: Read, status: int) -> bool:
    """Whether the dependencies let the target have this status when the reader runs.

    They say nothing of a target inside a container that the reader comes after.
    """
    target = read.target
    late = next((one for one in (read.reader, *read.reader.containers) if one.scope is target.scope), None)
    if late is None or not late.scope.sound:
        return True
    if any(edge.source is target and not edge.conditions & status for edge in late.edges):
        return False
    clean = clean_statuses(late.scope)
    if clean[target.index] == status and not clean[late.index] & SKIPPED:
        return True
    return is_possible({late: COMPLETED, target: status})


def fails_while(read: Read, position: int, status: int) -> Iterator[Goal]:
    """The ways for the read to fail at this position, with the target Succeeded or Skipped."""
    reader, target, goal = read.reader, read.target, read.fails_at(position, status)
    if status == SKIPPED:
        for plan in plans({reader: COMPLETED, target: SKIPPED}):
            # A step that the service works out by itself only fails on what it reads from outside.
            real = all(one.kind not in INTERNAL or one.references("activity") for one in plan.failures)
            if real and reader not in plan.failures:
                yield goal._replace(fail=sorted(plan.failures, key=lambda one: one.key))
        return
    goal = goal._replace(outcomes={target: (SUCCEEDS,)})
    yield goal
    # The reader may wait for the failure of the target's container, which a neighbour can bring about.
    if (owner := target.scope.owner) and any(owner in failure_sources(one) for one in (reader, *reader.containers)):
        for other in target.scope.activities:
            if other is not target and other.enabled and other.kind not in INTERNAL and not target.follows(other):
                yield goal._replace(fail=[other, owner])


def guards(read: Read) -> list[Reference]:
    """The looks at the same activity by an if() around the read, or by an If or a Switch around the reader."""
    choices = [outer for outer in read.reader.containers if outer.kind in CHOICES]
    tests = [test for outer in choices for test in outer.references("activity")]
    at, expression = read.reference.call.start, read.site.expression
    for call in expression.calls:
        test = call.args[0] if call.function == "if" and call.args else None
        if isinstance(test, Call) and test.end <= at < call.end:
            tests += [one for one in expression.references if test.start <= one.call.start < test.end]
    return [test for test in tests if test.kind == "activity" and test.name.lower() == read.target.key]


def absent_on_success(read: Read) -> int | None:
    """The position of a key that the read demands, and that the target's output never has."""
    return _absent(read, output_shape(read.target))


def absent_on_failure(read: Read) -> int | None:
    """The same for the output after a failure."""
    return _absent(read, failed_output_shape(read.target))


def _absent(read: Read, shape: Shape) -> int | None:
    if read.keys[0] != "output":
        return None
    for position, key in enumerate(read.keys[1:], 1):
        if key in shape.absent:
            return position if read.demands(position) else None
        shape = shape.fields.get(key, ANYTHING) if isinstance(key, str) else ANYTHING
        if not isinstance(shape, Shape):
            break
    return None
