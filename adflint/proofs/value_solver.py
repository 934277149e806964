"""Finds parameter values and outputs that make conditions come out as a search wants, by backtracking."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from enum import Enum
from functools import cache
from itertools import islice

from adflint.graphs.traversal import closure
from adflint.languages.declarations import Declaration
from adflint.languages.expressions.context import DEFAULT_START
from adflint.languages.expressions.errors import ExpressionError
from adflint.languages.expressions.facts import Facts, any_execution
from adflint.languages.expressions.reduction import Reducer
from adflint.languages.expressions.values import Derived, Input, InputKind, Unknown, Value, inputs_of, term_of
from adflint.model.documents import Json
from adflint.model.pipelines import Activity
from adflint.proofs.goals import Constraint
from adflint.proofs.guesses import guesses, is_covered, root_of, whole_of
from adflint.service.activity_types import FOR_EACH, SWITCH
from adflint.simulator.arguments import usable_default
from adflint.simulator.decisions import PLAIN_ERROR
from adflint.simulator.scenario import Answer, Scenario
from adflint.simulator.trace import Decision, Step

MAX_TRIES = 400
# A try counts once more for every so many functions in the conditions.
_FUNCTIONS_PER_TRY = 40
# A condition on a long text may read its inputs in thousands of places.
_MOST_PLACES = 60


class Satisfiability(Enum):
    SOLVED = "values were found"
    REFUTED = "no values can do it"
    OPEN = "none were found, but there may be some"


def constraints(decision: Decision, answer: Answer) -> list[Constraint]:
    """What must hold for a decision to get this answer."""
    activity, unknown = decision.step.activity, decision.condition
    if activity.spec is FOR_EACH:
        size = Derived("length", (unknown,), "integer")
        enough = Derived("greaterOrEquals" if answer else "equals", (size, answer), "boolean")
        return [Constraint(enough, True, counts_items=True)]
    if activity.spec is SWITCH:
        cases = [branch.label for branch in activity.branches[:-1]] if answer is None else [answer]
        return [Constraint(Derived("equals", (unknown, case), "boolean"), answer is not None) for case in cases]
    return [Constraint(unknown, bool(answer))]


def default_of(root: Input) -> Value:
    """What an input is if the scenario leaves it alone; None if it is unknown then."""
    if isinstance(root.source, Declaration):
        return usable_default(root.source)
    return DEFAULT_START if root.kind is InputKind.CLOCK else None


class Solver:
    """Gathers values over several calls. What one call has settled, later ones keep.

    `given_up` holds the questions that used up all their tries. The solvers of one search share it.
    The errors of the activities in `plain_errors` say nothing that a condition looks for.
    What those in `left_unknown` give may get a length, but no value.
    """

    def __init__(
        self,
        given: Facts,
        given_up: set[object] | None = None,
        spend: Callable[[int], None] | None = None,
        plain_errors: Collection[Activity] = (),
        left_unknown: Collection[Activity] = (),
    ) -> None:
        self._plain_errors = plain_errors
        self._left_unknown = left_unknown
        self._spend = spend
        self._given_up = set() if given_up is None else given_up
        self._facts = Facts(given)
        self._reducer = Reducer(self._facts)
        self._chosen: dict[str, Unknown] = {}
        self._tries = 0
        self._conclusive = True
        self._invariants: dict[str, Callable[[], list[Value]]] = {}

    def __len__(self) -> int:
        return len(self._chosen)

    def afresh(self) -> "Solver":
        """One that has settled nothing yet."""
        return Solver(Facts(), self._given_up, None, self._plain_errors, self._left_unknown)

    def keep(self, invariants: Mapping[str, Callable[[], list[Value]]]) -> None:
        """Conditions on the items of some arrays, which no choice of values for those items may make false."""
        self._invariants = {f"{term.lower()}[": cache(conditions) for term, conditions in invariants.items()}

    def _breaks_an_invariant(self) -> bool:
        touched = [held for items, held in self._invariants.items() if any(items in term for term in self._chosen)]
        try:
            return any(result is False for held in touched for result in self._reducer.reduce_all(held()))
        except ExpressionError:
            return True

    def solve(self, wanted: Sequence[Constraint]) -> Satisfiability:
        """Unless all are solved, none of the values is kept."""
        before = set(self._chosen)
        for part in _independent(wanted, self._invariants.values()) if len(wanted) > 1 else [wanted]:
            if (verdict := self._solve(part)) is not Satisfiability.SOLVED:
                for term in self._chosen.keys() - before:
                    del self._facts[term], self._chosen[term]
                return verdict
        return Satisfiability.SOLVED

    def _solve(self, wanted: Sequence[Constraint]) -> Satisfiability:
        question = tuple((term_of(constraint.condition), constraint.wanted) for constraint in wanted)
        if question in self._given_up:
            return Satisfiability.OPEN
        self._tries, self._conclusive = 0, all(map(self._is_covered, (constraint.condition for constraint in wanted)))
        before = set(self._chosen)
        if not self._search(wanted, frozenset()):
            if self._tries > MAX_TRIES:
                self._given_up.add(question)
            return Satisfiability.REFUTED if self._conclusive else Satisfiability.OPEN
        # The last value was needed, or the search would have ended without it.
        for term in [term for term in self._chosen if term not in before][:-1]:
            value = self._facts.pop(term)
            if self._pending(wanted) == []:
                del self._chosen[term]
            else:
                self._facts[term] = value
        return Satisfiability.SOLVED

    def _is_covered(self, condition: Value) -> bool:
        inputs = inputs_of(condition) if self._plain_errors else []
        return is_covered(condition) or (bool(inputs) and all(map(self._is_plain_error, inputs)))

    def _is_plain_error(self, one: Input) -> bool:
        return one.kind is InputKind.ERROR and _is_from(one, self._plain_errors)

    def _pending(self, wanted: Sequence[Constraint]) -> list[Constraint] | None:
        """What is left of the conditions that are still unknown, or None if one has come out wrong."""
        try:
            results = self._reducer.reduce_all([one.condition for one in wanted])
        except ExpressionError:
            return None
        pending = []
        for result, constraint in zip(results, wanted, strict=True):
            if isinstance(result, Unknown):
                pending.append(constraint._replace(condition=result))
            elif result is not constraint.wanted:
                return None
        return pending

    def _search(self, wanted: Sequence[Constraint], changed: frozenset[str]) -> bool:
        pending = self._pending(wanted)
        if self._spend:
            steps, self._reducer.work = divmod(self._reducer.work, 20)
            self._spend(steps)
        if not pending:
            return pending is not None and not (self._tries and self._breaks_an_invariant())
        stuck = True
        cost = 1 + sum(test.size for test, _, _ in wanted if isinstance(test, Derived)) // _FUNCTIONS_PER_TRY
        for unknown, value, opened in self._moves(pending, changed):
            stuck = False
            self._tries += cost
            if self._tries > MAX_TRIES:
                self._conclusive = False
                return False
            term = unknown.term.lower()
            self._facts[term], self._chosen[term] = value, unknown
            if self._search(wanted, changed | opened):
                return True
            del self._facts[term], self._chosen[term]
        # An undocumented comparison, such as of text with a number, is a poor candidate and not a way out.
        self._conclusive &= not stuck or self._tries > 0
        return False

    def _moves(self, pending: list[Constraint], changed: frozenset[str]) -> Iterator[tuple[Unknown, Value, set[str]]]:
        """Values for the first open unknown. A default is tried first, so that it is overridden only if it must be."""
        every = (choice for constraint in pending for choice in islice(guesses(constraint), _MOST_PLACES))
        found = [choice for choice in every if choice.unknown.term.lower() not in self._facts]
        if self._left_unknown and any(_is_from(choice.unknown, self._left_unknown) for choice in found):
            found = [choice for choice in found if not _is_from(choice.unknown, self._left_unknown)]
            self._conclusive = False
        if not found:
            return
        unknown = found[0].unknown
        root = root_of(unknown)
        opened = {root.term} if root else set()
        if root and root.term not in changed and (default := default_of(root)) is not None:
            yield root, default, set()
        values = [value for one in found if one.unknown.term.lower() == unknown.term.lower() for value in one.values]
        if root and self._is_plain_error(root):
            values = (
                [False]
                if unknown.type == "boolean"
                else [len(PLAIN_ERROR)]
                if unknown.type == "integer"
                else [PLAIN_ERROR]
            )
        for value in {term_of(value): value for value in values}.values():
            yield unknown, value, opened

    def written_into(self, scenario: Scenario) -> Scenario:
        for term, unknown in self._chosen.items():
            value = self._facts[term]
            if (
                not isinstance(unknown, Input)
                or unknown.owner
                or unknown.kind not in (InputKind.PARAMETER, InputKind.GLOBAL, InputKind.CLOCK)
            ):
                scenario = scenario._replace(values={**scenario.values, unknown.term: value})
            elif value == default_of(unknown):
                continue
            elif unknown.kind is InputKind.CLOCK:
                scenario = scenario._replace(start_time=str(value))
            elif isinstance(unknown.source, Declaration):
                field = "parameters" if unknown.kind is InputKind.PARAMETER else "global_parameters"
                lines: Json = {field: {**getattr(scenario, field), unknown.source.name: value}}
                scenario = scenario._replace(**lines)
        return scenario


def _is_from(unknown: Unknown, activities: Collection[Activity]) -> bool:
    return isinstance(unknown, Input) and isinstance(unknown.source, Step) and unknown.source.activity in activities


def _independent(
    wanted: Sequence[Constraint], invariants: Iterable[Callable[[], list[Value]]]
) -> Iterator[list[Constraint]]:
    """Groups that no input or invariant ties together. A dead end in one is not retried for each value in another."""
    conditions = [*(constraint.condition for constraint in wanted), *(held() for held in invariants)]
    roots = [{any_execution(whole_of(source).term.lower()) for source in inputs_of(each)} for each in conditions]
    readers: dict[str, list[int]] = {}
    for position, own in enumerate(roots):
        for root in own:
            readers.setdefault(root, []).append(position)
    left = dict(enumerate(wanted))
    while left:
        group = closure([next(iter(left))], lambda one: [at for root in roots[one] for at in readers.pop(root, ())])
        yield [left.pop(position) for position in sorted(group) if position in left]
