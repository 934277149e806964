"""A parameter, variable or activity that is read or set, but does not exist."""

from collections.abc import Iterator, Mapping

from adflint.analysis.expression_failures import failing_step
from adflint.analysis.expression_proofs import prove_failure
from adflint.analysis.survey import survey
from adflint.analysis.written import Written
from adflint.expressions.parser import parse
from adflint.expressions.references import Reference
from adflint.model.documents import Place
from adflint.model.factories import FABRIC, Factory
from adflint.model.findings import ERROR, Evidence, Fault
from adflint.model.pipelines import Pipeline
from adflint.model.properties import Site
from adflint.model.resources import Resource
from adflint.model.wording import nearest
from adflint.proofs.goals import Goal
from adflint.rules._catalogue import EXPRESSIONS, rule
from adflint.rules._context import Context
from adflint.simulator.admission import refusals

# For each kind of read: what Studio calls it, and how one is added.
_KINDS = {
    "parameter": ("parameter", "Add it on the pipeline's Parameters tab"),
    "variable": ("variable", "Add it on the pipeline's Variables tab"),
    "global": ("global parameter", "Add it under Manage, Global parameters"),
    "library": ("library variable", "Add it on the pipeline's Library variables tab"),
    "dataset": ("parameter", "Add it on the dataset's Parameters tab"),
    "linkedService": ("parameter", "Add it to the linked service's parameters"),
    "activity": ("activity", "Name an activity of this pipeline"),
}


@rule(
    EXPRESSIONS,
    ERROR,
    "A parameter, variable or activity is used but does not exist",
    kinds=("pipeline", "dataset", "linkedService"),
)
def check(resource: Resource, context: Context) -> Iterator[Fault]:
    expressions = survey(resource).expressions
    declared = _declared(resource, context.factory) if expressions else {}
    for written in expressions:
        for read in written.site.expression.references:
            names = declared.get(read.kind)
            if names is None or read.name.lower() in names or not read.name or written.is_default:
                continue
            if evidence := _evidence(written, read, context):
                yield _fault(written, read.kind, read.name, names, evidence, written.at(read.call))
    if isinstance(resource, Pipeline):
        yield from _targets(resource, context)


def _declared(resource: Resource, factory: Factory) -> dict[str, Mapping[str, str]]:
    """Names by their lower case, for each kind of read whose declarations are all in sight."""
    if isinstance(resource, Pipeline):
        keys = {"parameter": "parameters", "variable": "variables"}
        keys |= {"library": "libraryVariables"} if factory.service == FABRIC else {}
    else:
        keys = {resource.kind: "parameters"}
    blocks = {kind: resource.properties.get(key) or {} for kind, key in keys.items()}
    if isinstance(resource, Pipeline):
        blocks["activity"] = dict.fromkeys(activity.name for activity in resource.activities)
        blocks["global"] = factory.global_parameters or None
    return {kind: {one.lower(): one for one in block} for kind, block in blocks.items() if isinstance(block, dict)}


def _evidence(written: Written, read: Reference, context: Context) -> Evidence | None:
    if read.kind == "activity" and written.activity:
        pipeline, at = written.activity.pipeline, (written.activity, read)
        refusal = next((one for one in refusals(pipeline) if (one.activity, one.reference) == at), None)
        return context.prover.refused(pipeline, refusal) if refusal else None
    if read.kind != "variable" and read.call.selectors[-len(read.path) - 1].safe:
        return None
    return prove_failure(context.prover, written, read.call, ("missing-property", "undeclared-variable"))


def _targets(pipeline: Pipeline, context: Context) -> Iterator[Fault]:
    for writer in pipeline.of_kind("setvariable", "appendvariable"):
        name = writer.variable
        if not name or name.lower() in (*pipeline.variables, "pipelinereturnvalue"):
            continue
        harm = failing_step(writer, lambda failure: failure.kind == "expression" and not failure.site)
        names = _declared(pipeline, context.factory).get("variable")
        if names is not None and (evidence := context.prove(Goal(pipeline, harm, reach=[writer]))):
            written = Written(pipeline, writer, Site(("typeProperties", "variableName"), parse(name)))
            yield _fault(written, "variable", name, names, evidence, written.place(0, len(name)))


def _fault(written: Written, kind: str, name: str, names: Mapping[str, str], evidence: Evidence, place: Place) -> Fault:
    noun, adding = _KINDS[kind]
    if kind == "activity":
        message = f'{written.owner} reads the activity "{name}", which does not exist, so the pipeline is refused'
    else:
        message = f'{written.fails}: there is no {noun} "{name}"'
    match = nearest(name, names.values()) or next(
        (one for key, one in sorted(names.items()) if name.lower() in key), None
    )
    remedy = f'Did you mean "{match}"? Otherwise {adding[0].lower()}{adding[1:]}.' if match else f"{adding}."
    return written.fault(ERROR, message, remedy, evidence, place, f"{kind}/{name.lower()}", f"no such {noun}")
