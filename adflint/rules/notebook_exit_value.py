"""An expression reads the exit value of a notebook that never gives one."""

from collections.abc import Iterator

from adflint.analysis.notebook_contracts import may_exit, notebooks_of
from adflint.analysis.reads import Read, activity_reads
from adflint.expressions.values import term_of
from adflint.model.findings import NOTE, WARNING, Fault, Label
from adflint.model.pipelines import Pipeline
from adflint.proofs.goals import Goal, Remark
from adflint.rules._catalogue import OUTPUTS, rule
from adflint.rules._context import Context
from adflint.simulator.scenario import SUCCEEDS, Scenario
from adflint.simulator.trace import Step, Trace
from adflint.sources.notebooks import DATABRICKS_NOTEBOOK, FABRIC_NOTEBOOK, SYNAPSE_NOTEBOOK

# Where the exit value stands in the output, and the library that gives it.
_EXITS = {
    SYNAPSE_NOTEBOOK: ("output.status.Output.result.exitValue", "mssparkutils"),
    FABRIC_NOTEBOOK: ("output.result.exitValue", "notebookutils"),
    DATABRICKS_NOTEBOOK: ("output.runOutput", "dbutils"),
}


@rule(OUTPUTS, WARNING, "An expression reads the exit value of a notebook that never gives one")
def check(pipeline: Pipeline, context: Context) -> Iterator[Fault]:
    reported = set()
    for read in activity_reads(pipeline):
        reader, target = read.reader, read.target
        if target.kind not in _EXITS or not target.enabled or (reader, target) in reported:
            continue
        path, library = _EXITS[target.kind]
        keys = tuple(path.lower().split("."))
        if read.keys[: len(keys)] != keys or not read.demands(len(keys) - 1):
            continue
        notebooks = notebooks_of(context.factory)
        if not (notebook := notebooks.run_by(target)) or may_exit(parts := notebooks.parts(notebook)):
            continue
        if evidence := context.prove(_goal(read, path)):
            reported.add((reader, target))
            doubt = ", unless one that it pulls in with %run does" if None in parts else ""
            yield Fault(
                NOTE if doubt else WARNING,
                f'"{reader.name}" reads the exit value of "{target.name}", but the notebook "{notebook.name}" '
                f"never gives one{doubt}",
                f'End "{notebook.name}" with {library}.notebook.exit(value).',
                evidence,
                reader,
                read.place,
                "there is no exit value",
                (target,),
                (Label(target.place(), "its notebook has no exit call"),),
                key=target.key,
                group=target.key,
            )


def _goal(read: Read, path: str) -> Goal:
    """The notebook gives what one without an exit call gives, and the reader meets that."""
    record = f"activity({term_of(read.target.name)})"
    absent = read.target.kind == DATABRICKS_NOTEBOOK
    values = {f"contains({record}.output, 'runOutput')": False} if absent else {f"{record}.{path}": None}

    def harm(trace: Trace) -> list[Step | Remark] | None:
        if values.keys() <= trace.scenario.values.keys():
            for step in trace.runs_of(read.reader):
                failed = step.failure is not None and step.failure.site == read.site
                if (failed or (not absent and read.site.pointer in step.values)) and trace.runs_of(read.target):
                    gave = Remark(trace.runs_of(read.target)[0], "its notebook ends without an exit value")
                    return [gave, step if failed else Remark(step, "reads an exit value that is empty")]
        return None

    outcomes = {read.target: (SUCCEEDS,)}
    return Goal(read.reader.pipeline, harm, [read.reader], outcomes=outcomes, base=Scenario(values=values))
