"""Finds parameter values and outputs that make conditions come out as a search wants.

The values that it tries come from the conditions' own constants.
"""

import json
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from datetime import timedelta
from enum import Enum
from functools import cache
from itertools import islice
from typing import NamedTuple

from adflint.expressions.context import DEFAULT_START
from adflint.expressions.errors import ExpressionError
from adflint.expressions.facts import Facts, any_execution
from adflint.expressions.functions import FUNCTIONS
from adflint.expressions.reduction import Reducer
from adflint.expressions.timestamps import Timestamp
from adflint.expressions.values import Derived, Input, InputKind, Unknown, Value, inputs_of, is_known, term_of, type_of
from adflint.graphs.traversal import closure
from adflint.model.documents import Json
from adflint.model.pipelines import Activity
from adflint.model.resources import Declaration
from adflint.service.activity_types import FOR_EACH, SWITCH
from adflint.simulator.arguments import usable_default
from adflint.simulator.scenario import Answer, Scenario
from adflint.simulator.trace import Decision, Step

MAX_TRIES = 400
# A try counts once more for every so many functions in the conditions.
_FUNCTIONS_PER_TRY = 40
_PLAIN_ERROR = "It went wrong"
_BOTH: list[Value] = [True, False]
# Each function on the way to an input may multiply the values to try.
_MOST_VALUES = 30
# A condition on a long text may read its inputs in thousands of places.
_MOST_PLACES = 60
_PLAIN: dict[str | None, list[Value]] = {
    "string": ["a", "b"],
    "integer": [1, 0, 2],
    "float": [1.5, 0.5],
    "boolean": _BOTH,
}
_COMPARISONS = frozenset({"equals", "greater", "greaterOrEquals", "less", "lessOrEquals"})
_READS = frozenset({".", "?.", "first", "last"})
# Over these, the constants and their neighbours cover every case, so a failed search is a refutation.
_COVERED = _COMPARISONS | {"and", "or", "not", "if", "bool", "empty", "length", "int", "toLower", "toUpper", "contains"}


class Verdict(Enum):
    SOLVED = "values were found"
    REFUTED = "no values can do it"
    OPEN = "none were found, but there may be some"


class Constraint(NamedTuple):
    condition: Value
    wanted: bool


def constraints(decision: Decision, answer: Answer) -> list[Constraint]:
    """What must hold for a decision to get this answer."""
    activity, unknown = decision.step.activity, decision.condition
    if activity.spec is FOR_EACH:
        size = Derived("length", (unknown,), "integer")
        return [Constraint(Derived("greaterOrEquals" if answer else "equals", (size, answer), "boolean"), True)]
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
    """

    def __init__(
        self,
        given: Facts,
        given_up: set[object] | None = None,
        spend: Callable[[int], None] | None = None,
        plain_errors: Collection[Activity] = (),
    ) -> None:
        self.plain_errors = plain_errors
        self._spend = spend
        self.given_up = set() if given_up is None else given_up
        self._facts = Facts(given)
        self._reducer = Reducer(self._facts)
        self._chosen: dict[str, Unknown] = {}
        self._tries = 0
        self._conclusive = True
        self._invariants: dict[str, Callable[[], list[Value]]] = {}

    def __len__(self) -> int:
        return len(self._chosen)

    def keep(self, invariants: Mapping[str, Callable[[], list[Value]]]) -> None:
        """Conditions on the items of some arrays, which no choice of values for those items may make false."""
        self._invariants = {f"{term.lower()}[": cache(conditions) for term, conditions in invariants.items()}

    def _breaks_an_invariant(self) -> bool:
        touched = [held for items, held in self._invariants.items() if any(items in term for term in self._chosen)]
        try:
            return any(result is False for held in touched for result in self._reducer.reduce_all(held()))
        except ExpressionError:
            return True

    def solve(self, wanted: Sequence[Constraint]) -> Verdict:
        """Unless all are solved, none of the values is kept."""
        before = set(self._chosen)
        for part in _independent(wanted, self._invariants.values()) if len(wanted) > 1 else [wanted]:
            if (verdict := self._solve(part)) is not Verdict.SOLVED:
                for term in self._chosen.keys() - before:
                    del self._facts[term], self._chosen[term]
                return verdict
        return Verdict.SOLVED

    def _solve(self, wanted: Sequence[Constraint]) -> Verdict:
        question = tuple((term_of(one.condition), one.wanted) for one in wanted)
        if question in self.given_up:
            return Verdict.OPEN
        self._tries, self._conclusive = 0, all(map(self._is_covered, (one.condition for one in wanted)))
        before = set(self._chosen)
        if not self._search(wanted, frozenset()):
            if self._tries > MAX_TRIES:
                self.given_up.add(question)
            return Verdict.REFUTED if self._conclusive else Verdict.OPEN
        # The last value was needed, or the search would have ended without it.
        for term in [term for term in self._chosen if term not in before][:-1]:
            value = self._facts.pop(term)
            if self._pending(wanted) == []:
                del self._chosen[term]
            else:
                self._facts[term] = value
        return Verdict.SOLVED

    def _is_covered(self, condition: Value) -> bool:
        inputs = inputs_of(condition) if self.plain_errors else []
        return _is_covered(condition) or (bool(inputs) and all(map(self._is_plain_error, inputs)))

    def _is_plain_error(self, one: Input) -> bool:
        return one.kind is InputKind.ERROR and isinstance(one.source, Step) and one.source.activity in self.plain_errors

    def _pending(self, wanted: Sequence[Constraint]) -> list[Constraint] | None:
        """What is left of the conditions that are still unknown, or None if one has come out wrong."""
        try:
            results = self._reducer.reduce_all([one.condition for one in wanted])
        except ExpressionError:
            return None
        pending = []
        for result, one in zip(results, wanted, strict=True):
            if isinstance(result, Unknown):
                pending.append(Constraint(result, one.wanted))
            elif result is not one.wanted:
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
        cost = 1 + sum(one.size for one, _ in wanted if isinstance(one, Derived)) // _FUNCTIONS_PER_TRY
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
        every = (one for test, _ in pending for one in islice(_choices(test, [True, False]), _MOST_PLACES))
        found = [one for one in every if one.unknown.term.lower() not in self._facts]
        if not found:
            return
        unknown = found[0].unknown
        root = _root_of(unknown)
        opened = {root.term} if root else set()
        if root and root.term not in changed and (default := default_of(root)) is not None:
            yield root, default, set()
        values = [value for one in found if one.unknown.term.lower() == unknown.term.lower() for value in one.values]
        if root and self._is_plain_error(root):
            values = (
                [False]
                if unknown.type == "boolean"
                else [len(_PLAIN_ERROR)]
                if unknown.type == "integer"
                else [_PLAIN_ERROR]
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


def _independent(
    wanted: Sequence[Constraint], invariants: Iterable[Callable[[], list[Value]]]
) -> Iterator[list[Constraint]]:
    """Groups that no input or invariant ties together. A dead end in one is not retried for each value in another."""
    conditions = [*(one.condition for one in wanted), *(held() for held in invariants)]
    roots = [{any_execution(_whole(one).term.lower()) for one in inputs_of(each)} for each in conditions]
    readers: dict[str, list[int]] = {}
    for position, own in enumerate(roots):
        for root in own:
            readers.setdefault(root, []).append(position)
    left = dict(enumerate(wanted))
    while left:
        group = closure([next(iter(left))], lambda one: [at for root in roots[one] for at in readers.pop(root, ())])
        yield [left.pop(position) for position in sorted(group) if position in left]


def _whole(part: Input) -> Input:
    while part.owner:
        part = part.owner
    return part


class _Choice(NamedTuple):
    """An unknown that a scenario can give a value: an input, or its length, or whether it has a key."""

    unknown: Unknown
    values: list[Value]


def _root_of(unknown: Value) -> Input | None:
    """The input that this is a plain reading of, such as `json(x).id` of x."""
    # A term that had to be shortened cannot be written in a scenario.
    if isinstance(unknown, Derived) and (len(unknown.term) > 200 or "(..." in unknown.term):
        return None
    while isinstance(unknown, Derived) and unknown.function in (*_READS, "json", "string", "length", "contains"):
        if not all(map(is_known, unknown.args[1:])):
            return None
        unknown = unknown.args[0]
    if not isinstance(unknown, Input) or (unknown := _whole(unknown)).kind is InputKind.OMITTED:
        return None
    # The value that a SecureString is compared with is hidden in every output, and a proof with it would not replay.
    secure = isinstance(unknown.source, Declaration) and unknown.source.is_secure and not unknown.source.has_default
    return None if secure else unknown


def _is_covered(value: Value) -> bool:
    if not isinstance(value, Derived) or (value.function in _READS and _root_of(value)):
        return not isinstance(value, Input) or value.kind is not InputKind.CLOCK
    return value.function in _COVERED and all(map(_is_covered, value.args))


def _choices(value: Value, wanted: list[Value]) -> Iterator[_Choice]:
    """What to try so that `value` becomes one of `wanted`."""
    if isinstance(value, Input) or (isinstance(value, Derived) and value.function in _READS and _root_of(value)):
        if _root_of(value):
            yield _choice(value, wanted)
    elif isinstance(value, Derived) and value.function != "unknown":
        yield from _through(value, wanted)


def _declared(unknown: Unknown) -> str | None:
    return unknown.type or (unknown.shape.hint if isinstance(unknown, Input) else None)


def _choice(unknown: Unknown, wanted: list[Value]) -> _Choice:
    kind = _declared(unknown)
    if isinstance(unknown, Input) and unknown.kind is InputKind.CLOCK:
        return _Choice(unknown, _start_times())
    fitting = [one for one in wanted if kind in (None, type_of(one)) or (kind, type_of(one)) == ("float", "integer")]
    if kind == "object" or (kind == "array" and not fitting):
        return _size_choice(unknown, [1])
    if isinstance(unknown, Input) and unknown.shape.filled:
        fitting = [one for one in fitting if one]
    return _Choice(unknown, fitting + _PLAIN.get(kind, [] if fitting else _PLAIN["string"]))


def _size_choice(whole: Unknown, wanted: list[Value]) -> _Choice:
    sizes = [size for size in wanted if type(size) is int and size >= 0] or [1]
    if _declared(whole) == "string" and isinstance(whole, Input):
        return _choice(whole, ["a" * size for size in sizes if size < 100])
    return _Choice(Derived("length", (whole,), "integer"), list(sizes))


def _around(other: Value, own: Value) -> list[Value]:
    """Values on and to each side of `other`."""
    if isinstance(other, Unknown):
        kind = _declared(other) or (_declared(own) if isinstance(own, Unknown) else type_of(own))
        return _PLAIN.get(kind, _PLAIN["integer"] + _PLAIN["string"])
    if isinstance(other, bool):
        return [other, not other]
    if isinstance(other, (int, float)):
        return [other, other + 1, other - 1]
    if isinstance(other, str):
        return [other, "a" if other.lower() != "a" else "b", other + "x", other[:-1]]
    return [other, "a"]


def _through(value: Derived, wanted: list[Value]) -> Iterator[_Choice]:
    function, args = value.function, value.args
    first: Value = args[0] if args else None
    targets: list[list[Value]]
    if function in ("and", "or", "not"):
        targets = [_BOTH] * len(args)
    elif function in _COMPARISONS:
        targets = [_around(args[1], first), _around(first, args[1])]
    elif function == "if":
        targets = [_BOTH, wanted, wanted]
    elif function in ("length", "empty"):
        sizes: list[Value] = wanted if function == "length" else [1, 0]
        if isinstance(first, Unknown) and _root_of(first):
            yield _size_choice(first, sizes)
            return
        counts = [size for size in sizes if type(size) is int and 0 <= size < 100]
        targets = [["a" * size if type_of(first) != "array" else list("abcdefghij"[:size]) for size in counts]]
    elif function == "contains":
        if isinstance(args[1], str) and _root_of(first) and not _is_plain_parameter(first):
            yield _Choice(value, _BOTH)
            return
        members = list(first) if isinstance(first, (list, dict)) else [first] if isinstance(first, str) else []
        part = args[1] if is_known(args[1]) else "a"
        targets = [[part, [part], "b", ["b"], "", []], [*filter(is_known, members[:20]), "a", "zz"]]
    else:
        targets = [
            _argument_values(value, at, wanted) if isinstance(arg, Unknown) else [] for at, arg in enumerate(args)
        ]
    for arg, target in zip(args, targets, strict=True):
        if isinstance(arg, Unknown):
            yield from _choices(arg, target[:_MOST_VALUES])


def _is_plain_parameter(value: Value) -> bool:
    return isinstance(value, Input) and _declared(value) in ("string", "array") and not value.shape.item


def _argument_values(call: Derived, position: int, wanted: list[Value]) -> list[Value]:
    """What to try for one argument of any other function."""
    function = call.function
    if function == "concat":
        return [one for one in wanted if one is None or isinstance(one, str)]
    constants = list(filter(is_known, call.args))
    numbers = [one for one in wanted if isinstance(one, (int, float)) and not isinstance(one, bool)]
    if function in (".", "?.") and isinstance(key := call.args[1], str):
        return [{key: one} for one in wanted]
    if function == "json":
        return [json.dumps(one) for one in wanted]
    if function in (".", "?."):
        return [*(["a", "b", one] for one in wanted), *([one] for one in wanted)]
    if function in ("int", "float"):
        return [str(number) for number in numbers]
    if function == "bool":
        return [*_BOTH, "true", "false", 1, 0]
    if function == "split" and constants:
        return [
            str(constants[0]).join(map(str, one))
            for one in wanted
            if isinstance(one, list) and set(map(type, one)) == {str}
        ]
    if function == "replace" and position == 0 and isinstance(old := call.args[1], str):
        return [text for one in wanted if isinstance(one, str) for text in (one, old + one, one + old)]
    if function in ("add", "sub"):
        shifts = [one for one in constants if isinstance(one, (int, float))] or [0]
        return [number + sign * shift for number in numbers for shift in shifts for sign in (-1, 1)]
    if function in ("startsWith", "endsWith", "indexOf", "lastIndexOf"):
        return [*constants, "zz"]
    takes = FUNCTIONS[function.lower()].takes
    kind = takes[min(position, len(takes) - 1)]
    if kind == "timestamp":
        return [DEFAULT_START, "2000-01-01T00:00:00Z", "2100-01-01T00:00:00Z"]
    if kind in ("integer", "number"):
        return [*numbers, 2, 1, 0]
    if function == "string":
        return wanted + [int(one) for one in wanted if isinstance(one, str) and one.isdecimal() and len(one) < 18]
    return [one for one in wanted if kind == "any" or type_of(one) in kind.split("|")]


def _start_times() -> list[Value]:
    """The default, each day for a month, each hour of a day, and the first of each month."""
    start = Timestamp.read(DEFAULT_START)
    steps = [timedelta(days=days) for days in range(32)] + [timedelta(hours=hours) for hours in range(1, 24)]
    moments = [start.moment + step for step in steps] + [start.moment.replace(month=m, day=1) for m in range(1, 13)]
    return [Timestamp(moment).text for moment in moments]
