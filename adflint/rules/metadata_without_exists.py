"""Get Metadata on a computed path fails when nothing is there, unless it asks whether anything is."""

from collections.abc import Iterator

from adflint.analysis.expression_failures import failing_step
from adflint.analysis.reachability import failure_sources
from adflint.model.activities import FOR_EACH, Activity
from adflint.model.factories import Factory
from adflint.model.findings import WARNING, Fault, Label
from adflint.model.pipelines import Pipeline
from adflint.model.properties import as_text
from adflint.proofs.goals import Goal
from adflint.rules._catalogue import OUTPUTS, rule
from adflint.rules._context import Context
from adflint.simulator.outputs import output_shape
from adflint.simulator.scenario import Outcome


@rule(OUTPUTS, WARNING, "Get Metadata looks at a computed path without asking whether it exists", default=False)
def check(pipeline: Pipeline, context: Context) -> Iterator[Fault]:
    for probe in pipeline.of_kind("getmetadata"):
        if "exists" not in output_shape(probe).absent or not _is_computed(probe, context.factory):
            continue
        if _is_known_to_exist(probe) or any(probe in failure_sources(one) for one in probe.successors):
            continue
        harm = failing_step(probe, lambda failure: failure.kind == "not-found")
        if evidence := context.prove(Goal(pipeline, harm, outcomes={probe: (Outcome(output={"exists": False}),)})):
            yield Fault(
                WARNING,
                f'"{probe.name}" fails if the path that it computes does not exist',
                f'Add Exists to the Field list of "{probe.name}", and test output.exists before reading the rest.',
                evidence,
                probe,
                label="fails on a missing path",
                labels=(Label(probe.place("typeProperties", "fieldList"), "Exists is not among these"),),
            )


def _is_computed(probe: Activity, factory: Factory) -> bool:
    if any(site.pointer[1:2] in (("dataset",), ("datasetSettings",)) for site in probe.sites):
        return True
    dataset = factory.find("dataset", as_text(probe.setting("dataset", "referenceName")))
    sites = dataset.sites if dataset else ()
    return any(read.kind == "clock" for site in sites for read in site.expression.references)


def _is_known_to_exist(probe: Activity) -> bool:
    """Its path comes from a folder's listing, or an earlier step has looked for the same dataset."""
    pipeline = probe.pipeline
    if probe.references("item"):
        loops = [outer for outer in probe.containers if outer.kind == FOR_EACH]
        sources = [one for loop in loops for read in loop.references("activity") if (one := pipeline.find(read.name))]
        reads = [read for one in (*loops, *sources) for read in one.references("activity")]
        if any("childitems" in read.keys for read in reads):
            return True
    return any(
        probe.follows(other) and all(other.setting(key) == probe.setting(key) for key in ("dataset", "datasetSettings"))
        for other in pipeline.of_kind("getmetadata", "validation")
    )
