"""The failure table of every pipeline that was asked for."""

from collections.abc import Iterator
from typing import NamedTuple

from adflint.analysis.failure_table import FailureTable, Row
from adflint.engine.progress import Progress, silently
from adflint.engine.settings import Settings
from adflint.model.factories import Factory
from adflint.model.pipelines import Pipeline
from adflint.rules._context import Context
from adflint.sources.loading import Loaded


class PipelineFailures(NamedTuple):
    factory: Factory
    pipeline: Pipeline
    rows: list[Row]


def failure_table(factory: Factory, settings: Settings) -> FailureTable:
    context = Context(factory, settings.options)
    return FailureTable(context.prover, context.roles)


def failures(loaded: Loaded, settings: Settings, progress: Progress = silently) -> Iterator[PipelineFailures]:
    tables = {factory: failure_table(factory, settings) for factory, _ in loaded.targets}
    asked = [(factory, one) for factory, resources in loaded.targets for one in resources if isinstance(one, Pipeline)]
    for factory, pipeline in progress(asked, "Failing each activity"):
        yield PipelineFailures(factory, pipeline, tables[factory].rows(pipeline))
