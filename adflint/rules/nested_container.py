"""A container inside one that cannot hold it."""

from collections.abc import Iterator

from adflint.model.findings import ERROR, Fault, Label
from adflint.model.pipelines import Pipeline
from adflint.rules._catalogue import HEADLINE, rule
from adflint.rules._context import Context
from adflint.simulator.admission import refusals


@rule(HEADLINE, ERROR, "A loop, condition or Validation is nested where the service forbids it")
def check(pipeline: Pipeline, context: Context) -> Iterator[Fault]:
    for refusal in refusals(pipeline):
        inner = refusal.activity
        if refusal.kind == "nesting" and inner and (evidence := context.prover.refused(pipeline, refusal)):
            (outer,) = refusal.others
            yield Fault(
                ERROR,
                f"{refusal.message}, so the service refuses the pipeline",
                f'Move "{inner.name}" into a pipeline of its own, and call that with an Execute Pipeline activity.',
                evidence,
                inner,
                label=f"this {inner.studio_type} is nested",
                related=(outer,),
                labels=(Label(outer.place(), f"inside this {outer.studio_type}"),),
            )
