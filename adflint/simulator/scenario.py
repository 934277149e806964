"""What a simulated run is told about the world outside the pipeline."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import TYPE_CHECKING, Generic, NamedTuple, TypeVar

from adflint.expressions.context import DEFAULT_START
from adflint.model.documents import Json
from adflint.model.json import as_seconds
from adflint.model.pipelines import Pipeline

if TYPE_CHECKING:
    from adflint.simulator.trace import Step

# What an If or Until (true or false), a Switch (a case's value, or None) or a ForEach (a count) is assumed to get.
Answer = bool | str | int | None
Entry = TypeVar("Entry")


class Outcome(NamedTuple):
    """One attempt at an activity. `status` is Succeeded, Failed or TimedOut; None leaves a part unscripted."""

    status: str = "Succeeded"
    output: Json = None
    error: Json = None
    duration: float | None = None
    rows: Json = None
    # Seconds in the queue before it starts.
    delay: float | None = None
    # An expression that says whether it applies to a step.
    when: str | None = None

    @classmethod
    def from_json(cls, entry: dict[str, Json]) -> Outcome:
        duration = entry.get("duration")
        return cls(
            entry.get("status", "Failed" if "error" in entry else "Succeeded"),
            entry.get("output"),
            entry.get("error"),
            as_seconds(duration) if isinstance(duration, str) else duration,
            entry.get("rows"),
            entry.get("delay"),
            entry.get("when"),
        )

    def to_json(self) -> dict[str, Json]:
        return {key: value for key, value in self._asdict().items() if value is not None}


SUCCEEDS = Outcome()

FAILS = Outcome("Failed")

TIMES_OUT = Outcome("TimedOut")


class Scenario(NamedTuple):
    """Activities are keyed by name or by call path ("Run child/Copy"); the last entry of each list repeats.

    `values` gives parts of what is otherwise unknown, keyed by the expression that reads them. With `follow`, only
    the calls that it lists run their child; the others count as external steps.
    """

    parameters: Mapping[str, Json] = {}
    activities: Mapping[str, tuple[Outcome, ...]] = {}
    values: Mapping[str, Json] = {}
    assume: Mapping[str, tuple[Answer, ...]] = {}
    global_parameters: Mapping[str, Json] = {}
    trigger: str | None = None
    start_time: str = DEFAULT_START
    seed: int = 0
    follow: tuple[str, ...] | None = None
    waive_admission: bool = False

    @classmethod
    def from_json(cls, data: Mapping[str, Json]) -> Scenario:
        """`data` has been checked against the scenario schema."""
        given = {field: data[key] for field, key in _KEYS.items() if key in data}
        activities = data.get("activities", {})
        given["activities"] = {name: tuple(map(Outcome.from_json, _list(entry))) for name, entry in activities.items()}
        given["assume"] = {name: tuple(_list(entry)) for name, entry in data.get("assume", {}).items()}
        if "follow" in given:
            given["follow"] = tuple(given["follow"])
        return cls(**given)

    def to_json(self) -> dict[str, Json]:
        """Only what differs from the defaults."""
        fields = self._asdict()
        fields["activities"] = {
            name: _single([one.to_json() for one in all_]) for name, all_ in self.activities.items()
        }
        fields["assume"] = {name: _single(list(answers)) for name, answers in self.assume.items()}
        fields["follow"] = None if self.follow is None else list(self.follow)
        return {_KEYS[field]: value for field, value in fields.items() if value != self._field_defaults[field]}


_KEYS = {field: field for field in Scenario._fields} | {
    "global_parameters": "globalParameters",
    "start_time": "startTime",
    "waive_admission": "waiveAdmission",
}


def _list(entry: Json) -> list[Json]:
    return entry if isinstance(entry, list) else [entry]


def _single(entries: list[Json]) -> Json:
    return entries[0] if len(entries) == 1 else entries


class Script(Generic[Entry]):
    """Hands out a scenario's entries for each activity, one for each attempt."""

    def __init__(self, entries: Mapping[str, tuple[Entry, ...]], entry_pipeline: Pipeline) -> None:
        self._entries = {name.lower(): listed for name, listed in entries.items()}
        self._names = list(entries)
        self._handed: set[tuple[str, int]] = set()
        self._entry_pipeline = entry_pipeline
        self._used: dict[Hashable, int] = {}
        # Grows while lists are being worked through; a loop that leaves it unchanged will see the same again.
        self.progress = 0

    def _key(self, step: Step) -> str | None:
        key = step.activity.key
        if step.run.caller:
            if (path := step.path.lower()) in self._entries:
                return path
            # On a clash the plain name means the entry pipeline's activity.
            if self._entry_pipeline.find(key):
                return None
        return key if key in self._entries else None

    def covers(self, step: Step) -> bool:
        return bool(self._entries) and self._key(step) is not None

    def next(self, step: Step, otherwise: Entry) -> Entry:
        key = self._key(step) if step.activity.key in self._entries or (step.run.caller and self._entries) else None
        return otherwise if key is None else self._hand_out(key, range(len(self._entries[key])), key)

    def _hand_out(self, key: str, positions: Sequence[int], owner: Hashable) -> Entry:
        """The next of these entries. Each `owner` works through them by itself."""
        used = self._used.get(owner, 0)
        self._handed.add((key, positions[used]))
        if used < len(positions) - 1:
            self._used[owner] = used + 1
            self.progress += 1
        return self._entries[key][positions[used]]

    def unused(self, matters: Callable[[Entry], bool]) -> list[str]:
        """The names that have such entries, of which none was handed out."""
        used = {key for key, position in self._handed if matters(self._entries[key][position])}
        return [
            name for name in self._names if name.lower() not in used and any(map(matters, self._entries[name.lower()]))
        ]
