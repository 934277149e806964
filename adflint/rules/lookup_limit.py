"""A Lookup with no bound on its rows feeds a loop, and the service cuts its result short without an error."""

import re
from collections.abc import Iterator

from adflint.analysis.flow import fed_by
from adflint.model.activities import FOR_EACH, INTERNAL, Activity
from adflint.model.findings import WARNING, Fault, Label
from adflint.model.pipelines import Pipeline
from adflint.model.properties import as_object, as_text, unwrap
from adflint.proofs.goals import Goal, Harm, Remark
from adflint.rules._catalogue import CONTROL_FLOW, rule
from adflint.rules._context import Context
from adflint.simulator.activities.lookups import MAX_ROWS
from adflint.simulator.outputs import first_row_only
from adflint.simulator.scenario import FAILS, Outcome, Scenario
from adflint.simulator.trace import Trace

_BOUND = r"(?i)\b(?:top|limit|fetch|rownum|row_number|take)\b"


@rule(CONTROL_FLOW, WARNING, "A Lookup that feeds a loop drops every row after the first 5,000", default=False)
def check(pipeline: Pipeline, context: Context) -> Iterator[Fault]:
    for lookup in pipeline.of_kind("lookup"):
        if first_row_only(lookup) is not False or not _is_unbounded(lookup):
            continue
        fed = fed_by([lookup], pipeline.of_kind(*INTERNAL))
        loops = [one for one in pipeline.of_kind(FOR_EACH) if one in fed and one.follows(lookup)]
        if not loops or any(str(MAX_ROWS) in site.expression.text for one in fed for site in one.sites):
            continue
        # The harm is done when the loop starts, so the scenario ends the loop there and spares 5,000 passes.
        base = Scenario(activities={loop.name: (FAILS,) for loop in loops})
        rows = {lookup: (Outcome(rows=MAX_ROWS + 1),)}
        if evidence := context.prove(Goal(pipeline, _is_cut(lookup, loops[0]), loops[:1], outcomes=rows, base=base)):
            yield Fault(
                WARNING,
                f'"{loops[0].name}" misses every row of "{lookup.name}" after the first {MAX_ROWS:,}, with no error; '
                "and the Lookup fails above 4 MB",
                "Select only the columns that the loop needs, and read the rows in pages, with a child pipeline for "
                f"each page. Or Fail if output.count is {MAX_ROWS}.",
                evidence,
                lookup,
                label="nothing bounds its rows",
                related=tuple(loops),
                labels=(Label(loops[0].place(), "works through them"),),
            )


def _is_unbounded(lookup: Activity) -> bool:
    """Whether it reads a whole table or file, or has a query that can be seen to set no bound."""
    source = as_object(lookup.setting("source"))
    if any(value for key, value in source.items() if key.lower().endswith("procedurename")):
        return False
    queries = [as_text(unwrap(value)) for key, value in source.items() if key.lower().endswith("query") and value]
    return all("select" in query.lower() and not re.search(_BOUND, query) for query in queries)


def _is_cut(lookup: Activity, loop: Activity) -> Harm:
    def harm(trace: Trace) -> list[Remark] | None:
        cut = [step for step in trace.runs_of(lookup) if step.succeeded and step.outcome.rows and step.note]
        started = [step for step in trace.runs_of(loop) if step.failure and step.failure.kind == "scripted"]
        if trace.stopped or not (cut and started):
            return None
        return [
            Remark(cut[0], f"the source has {cut[0].outcome.rows:,} rows, and {cut[0].note}"),
            Remark(started[0], "it starts without them; the scenario ends it here, to keep the replay short"),
        ]

    return harm
