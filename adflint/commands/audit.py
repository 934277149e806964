"""The failure table of every pipeline that was asked for, and what it leaves open."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from adflint.analysis.failure_table import FailureTable, Row
from adflint.analysis.failures import UNREACHED, Effect
from adflint.commands.workers import Workers
from adflint.graphs.references import trigger_targets
from adflint.linter.settings import Settings
from adflint.linter.workspace import Progress, Workspace, failure_table
from adflint.model.factories import Factory
from adflint.model.gaps import Gap, GapKind
from adflint.model.pipelines import Pipeline
from adflint.service.activity_types import CALLS
from adflint.service.products import ResourceKind
from adflint.sources.discovery.load import Loaded

# With fewer, a worker saves less time than it takes to start and to hear from.
ACTIVITIES_PER_WORKER = 200


class PipelineFailures(NamedTuple):
    factory: Factory
    pipeline: Pipeline
    rows: list[Row]
    table: FailureTable


@contextmanager
def failures_under_way(
    loaded: Loaded, settings: Settings, with_assumed: bool = False
) -> Iterator[Callable[[Progress], list[PipelineFailures]]]:
    """Workers start on a large table at once. Gives the function that finishes it.

    `with_assumed` says that `Effect.assumed` will be read, which is then worked out with the rest.
    """
    tables = {factory: failure_table(Workspace(factory, settings)) for factory, _ in loaded.targets}
    asked = [(factory, one) for factory, resources in loaded.targets for one in resources if isinstance(one, Pipeline)]

    def work(factory: Factory, pipeline: Pipeline) -> list[Effect]:
        return tables[factory].detached(pipeline, with_assumed)

    def finish(progress: Progress) -> list[PipelineFailures]:
        for (factory, _), effects in zip(asked, workers.results(progress, "Failing each activity"), strict=True):
            tables[factory].adopt(effects, with_assumed)
        found = [PipelineFailures(factory, one, tables[factory].rows(one), tables[factory]) for factory, one in asked]
        loaded.gaps.add(*(gap for table in found for gap in _gaps(table)), *_trigger_gaps(loaded))
        return found

    size = sum(len(pipeline.active) for _, pipeline in asked)
    with Workers(work, asked, size // ACTIVITIES_PER_WORKER) as workers:
        yield finish


def _trigger_gaps(loaded: Loaded) -> Iterator[Gap]:
    for factory, resources in loaded.targets:
        for trigger in (resource for resource in resources if resource.kind is ResourceKind.TRIGGER):
            for use in trigger_targets(trigger):
                if not factory.pipeline(use.name):
                    yield Gap.at(GapKind.TRIGGER, trigger, f"starts {_missing(factory, use.name)}")


def _gaps(table: PipelineFailures) -> Iterator[Gap]:
    for call in table.pipeline.of_type(*CALLS):
        if not table.factory.child(call):
            yield Gap.at(GapKind.CALL, call, f"calls {_missing(table.factory, call.callee)}")
    for row in table.rows:
        effect = row.effect
        if not effect.happens:
            cause = "no run gets to it" if effect.status == UNREACHED else "the service refuses the pipeline"
            yield Gap.at(GapKind.UNREACHED, effect.failing, f"{cause}: {row.reason}")
        elif "Unknown" in (effect.status, *(ending.status for ending in row.endings)):
            yield Gap.at(GapKind.UNDECIDED, effect.failing, f"how the run ends is unknown: {row.reason}")


def _missing(factory: Factory, name: str) -> str:
    if not name:
        return "a pipeline whose name is not in the file"
    is_shared = factory.has(ResourceKind.PIPELINE, name)
    return f'"{name}", {"a name that several pipelines have" if is_shared else "which was not read"}'
