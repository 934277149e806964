"""How long each pipeline's real runs took, and which of them overlapped."""

from collections.abc import Iterator
from statistics import median
from typing import NamedTuple

from adflint.commands.history.replay import Replayer
from adflint.model.history import ENDINGS, FAILURES, History, PipelineRun
from adflint.model.pipelines import Pipeline
from adflint.sources.discovery.load import Loaded


class Span(NamedTuple):
    """From the start of a run's first activity to the end of its last, so that a wait in the queue is no overlap."""

    run: PipelineRun
    start: float
    end: float

    @property
    def seconds(self) -> float:
        return self.end - self.start


class Overlap(NamedTuple):
    later: Span
    earlier: Span

    @property
    def seconds(self) -> float:
        return min(self.later.end, self.earlier.end) - self.later.start


class Durations(NamedTuple):
    """In seconds. `overlaps` has each run that began before an earlier one had ended, the oldest first."""

    runs: int
    typical: float
    longest: float
    overlaps: list[Overlap]


def durations(history: History, loaded: Loaded) -> dict[Pipeline, Durations]:
    """Of the runs that no other pipeline started. A loop's calls overlap on purpose."""
    replayer = Replayer(history, loaded)
    spans: dict[Pipeline, list[Span]] = {}
    for run in history.runs.values():
        if not run.parent and (span := _span(run)):
            for _, pipeline in replayer.definitions(run):
                spans.setdefault(pipeline, []).append(span)
    return {pipeline: _summed_up(listed) for pipeline, listed in spans.items()}


def _span(run: PipelineRun) -> Span | None:
    """None unless the export has the whole run."""
    timed = [one for one in run.activities if one.start]
    is_over = run.status in (*ENDINGS, "Cancelled", "") and all(one.status != "InProgress" for one in run.activities)
    if run.gap or not (timed and is_over):
        return None
    return Span(run, min(one.start for one in timed), max(one.end for one in timed))


def _summed_up(spans: list[Span]) -> Durations:
    # A run that stops early, or takes up the work of another, says little of how long the work takes.
    whole = [span for span in spans if span.run.status not in (*FAILURES, "Cancelled") and not span.run.is_rerun]
    typical = median(span.seconds for span in whole or spans)
    return Durations(len(spans), typical, max(span.seconds for span in spans), list(_overlaps(spans)))


def _overlaps(spans: list[Span]) -> Iterator[Overlap]:
    """Times in a zone that is not named cannot be held against others."""
    last_to_end = None
    for span in sorted((span for span in spans if not span.run.is_local), key=lambda span: span.start):
        if last_to_end and span.start < last_to_end.end:
            yield Overlap(span, last_to_end)
        if not last_to_end or span.end > last_to_end.end:
            last_to_end = span
