"""Hands out a scenario's per-activity entries, one for each attempt."""

from collections.abc import Mapping
from typing import Generic, TypeVar

from adflint.model.pipelines import Pipeline
from adflint.simulator.trace import Step

Entry = TypeVar("Entry")


class Script(Generic[Entry]):
    def __init__(self, entries: Mapping[str, tuple[Entry, ...]], entry_pipeline: Pipeline) -> None:
        self._entries = {name.lower(): listed for name, listed in entries.items()}
        self._entry_pipeline = entry_pipeline
        self._used: dict[str, int] = {}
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
        key = self._key(step) if self._entries else None
        if key is None:
            return otherwise
        listed, used = self._entries[key], self._used.get(key, 0)
        if used < len(listed) - 1:
            self._used[key] = used + 1
            self.progress += 1
        return listed[used]
