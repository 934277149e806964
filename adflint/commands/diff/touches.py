"""What steps read, write, empty, delete and call, and how that differs between two versions."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from adflint.accesses.locations import STAND_IN, Sort
from adflint.accesses.modes import Verb
from adflint.accesses.survey import Visit
from adflint.accesses.texts import shown_text
from adflint.commands.lineage import End, LineageRow, lineage_of
from adflint.graphs.references import trigger_targets
from adflint.graphs.traversal import closure
from adflint.linter.config import Settings
from adflint.linter.workspace import Progress, silently
from adflint.model.factories import Factory
from adflint.model.gaps import Gaps
from adflint.model.pipelines import Activity
from adflint.model.resources import Resource
from adflint.model.wording import count, listed, quoted
from adflint.service.products import ResourceKind
from adflint.sources.discovery.load import Loaded, Target

_WORDS = {Verb.READ: "reads", Verb.CLEAR: "empties", Verb.WRITE: "writes", Verb.DELETE: "deletes", Verb.CALL: "calls"}
CHANGING = (Verb.CLEAR, Verb.WRITE, Verb.DELETE)
_MOST_NAMED = 6
_HOLE = re.compile("‹[^‹›]*›")


class Touch(NamedTuple):
    """Two names that differ only in what fills their holes are the same one."""

    verb: Verb
    system: str
    name: str


class Touched(NamedTuple):
    """`unresolved` says why there may be more."""

    ends: dict[Touch, End]
    unresolved: frozenset[str] = frozenset()

    def only(self, wanted: Callable[[Touch, End], object]) -> "Touched":
        return self._replace(ends={touch: end for touch, end in self.ends.items() if wanted(touch, end)})

    @property
    def direct(self) -> "Touched":
        """Those that its own settings name, and not a procedure, a view or a notebook."""
        in_code = any(end.kind is Sort.NOTEBOOK for end in self.ends.values())
        return self.only(lambda touch, end: not end.via and (end.kind is Sort.NOTEBOOK or not in_code))

    @property
    def changing(self) -> "Touched":
        return self.only(lambda touch, _: touch.verb in CHANGING)

    def that(self, verb: Verb) -> list[End]:
        return [end for touch, end in self.ends.items() if touch.verb is verb]

    @property
    def words(self) -> str:
        """Such as `reads raw/in, and writes stg.Orders`."""
        by_names: dict[str, list[str]] = {}
        for verb, word in _WORDS.items():
            by_names.setdefault(_named(self.that(verb)), []).append(word)
        parts = [f"{listed(words)} {names}" for names, words in by_names.items() if names]
        return ", and ".join([", ".join(parts[:-1]), parts[-1]]) if len(parts) > 1 else "".join(parts)


def touched_by(ends: Iterable[End], unresolved: Iterable[str] = (), systems: Mapping[str, str] = {}) -> Touched:
    """`systems` has the new names of renamed linked services, as stand-ins for their servers."""
    found = {}
    for end in ends:
        name, system = (_HOLE.sub("‹›", text) for text in (end.label, end.system.lower()))
        for verb in end.modes if end.label != "‹unknown›" else ():
            found[Touch(verb, systems.get(system, system), name if end.kind is Sort.PATH else name.lower())] = end
    return Touched(dict(sorted(found.items())), frozenset(unresolved))


class Touches:
    """The lineage of some pipelines of one version, and of all that they call."""

    def __init__(
        self,
        factory: Factory,
        asked: Sequence[Resource],
        settings: Settings,
        systems: Mapping[str, str] = {},
        columns: bool = False,
        progress: Progress = silently,
    ) -> None:
        started = (
            factory.pipeline(use.name)
            for one in asked
            if one.kind is ResourceKind.TRIGGER
            for use in trigger_targets(one)
        )
        self._request = (
            Loaded([Target(factory, (*asked, *filter(None, started)))], Gaps()),
            settings,
            None,
            columns,
            progress,
        )
        self._systems = systems

    @cached_property
    def rows(self) -> list[LineageRow]:
        return lineage_of(*self._request).rows

    @cached_property
    def _rows_at(self) -> dict[Activity | Visit, list[LineageRow]]:
        found: dict[Activity | Visit, list[LineageRow]] = {}
        for row in self.rows:
            found.setdefault(row.activity, []).append(row)
            for visit in row.visits:
                found.setdefault(visit, []).append(row)
        return found

    @cached_property
    def _started_by(self) -> dict[Activity | Resource | Visit, list[Visit]]:
        found: dict[Activity | Resource | Visit, list[Visit]] = {}
        for visit in closure((visit for row in self.rows for visit in row.visits), Visit.above):
            for starter in (*visit.triggers, *(part for caller in visit.callers for part in caller)):
                found.setdefault(starter, []).append(visit)
        return found

    def of(self, doer: Activity | Resource) -> Touched:
        """That of a call or a trigger is what the pipelines below it touch with its arguments."""
        below = closure(self._started_by.get(doer, ()), lambda visit: self._started_by.get(visit, ()))
        places: list[Activity | Visit] = [doer, *below] if isinstance(doer, Activity) else [*below]
        rows = [row for place in places for row in self._rows_at.get(place, ())]
        reasons = (reason for row in rows for reason in row.unresolved)
        return touched_by((end for row in rows for end in row.ends), reasons, self._systems)

    def users(self, near: End, wanted: Callable[[End], object]) -> list[Activity]:
        """The steps with such an end, among those that may be the same table or path as `near`."""
        return list(dict.fromkeys(step for step, end in self._nearby.get(_nearness(near), ()) if wanted(end)))

    @cached_property
    def _nearby(self) -> dict[str, list[tuple[Activity, End]]]:
        found: dict[str, list[tuple[Activity, End]]] = {}
        for step, end in ((row.activity, end) for row in self.rows for end in row.ends):
            found.setdefault(_nearness(end), []).append((step, end))
        return found


def _nearness(end: End) -> str:
    """The name of a table without its schema, or the container of a path."""
    parts = end.location.parts
    return "".join(map(shown_text, parts[:1] if end.kind is Sort.PATH else parts[-1:])).lower()


def _named(ends: Iterable[End], with_system: bool = False) -> str:
    names = list(dict.fromkeys(end.label + f" in {_system(end)}" * with_system for end in ends))
    return listed(
        names if len(names) <= _MOST_NAMED else [*names[: _MOST_NAMED - 1], f"{len(names) - _MOST_NAMED + 1} more"]
    )


def _system(end: End) -> str:
    return f'"{end.system.removeprefix(STAND_IN)}"' if end.system.startswith(STAND_IN) else end.system


def touch_changes(old: Touched, new: Touched) -> Iterator[tuple[Verb, str]]:
    """Clauses such as `now writes stg.Returns, was stg.Orders`."""
    # What is missing from a list that has a new reason to be short is not known to be missing.
    lost = old.only(lambda touch, _: touch not in new.ends and new.unresolved <= old.unresolved)
    gained = new.only(lambda touch, _: touch not in old.ends)
    is_refill = all(side.that(Verb.CLEAR) == side.that(Verb.WRITE) for side in (lost, gained))
    for verb, word in _WORDS.items():
        if is_refill and verb is Verb.CLEAR:
            continue
        word = "empties and writes" if is_refill and verb is Verb.WRITE else word
        was, now = lost.that(verb), gained.that(verb)
        has_moved = bool(was and now) and {end.system for end in was} != {end.system for end in now}
        before, after = _named(was, has_moved), _named(now, has_moved)
        keeps_others = len(new.that(verb)) > len(now)
        if was and now:
            yield verb, f"now {word} {after}, {'and no longer' if keeps_others else 'was'} {before}"
        elif was or now:
            yield verb, f"no longer {word} {before}" if was else f"now {'also ' * keeps_others}{word} {after}"


def steps_in_words(steps: Sequence[Activity]) -> str:
    """Such as `"Sum" and "Count" in "Night"`."""
    by_pipeline: dict[str, list[str]] = {}
    for step in steps:
        by_pipeline.setdefault(step.pipeline.name, []).append(step.name)
    parts = [f'{quoted(names, most=_MOST_NAMED)} in "{pipeline}"' for pipeline, names in by_pipeline.items()]
    left = len(parts) - _MOST_NAMED
    return listed(parts[:_MOST_NAMED] + [f"steps of {count(left, 'more pipeline')}"] * (left > 0))
