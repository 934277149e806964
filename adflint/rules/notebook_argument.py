"""A notebook overwrites an argument before reading it, or reads a widget that nothing provides."""

from collections.abc import Iterator

from adflint.analysis.notebook_contracts import notebooks_of, overwriting, unmade_widgets
from adflint.model.activities import Activity
from adflint.model.findings import STATIC, WARNING, Fault
from adflint.model.pipelines import Pipeline
from adflint.model.properties import is_wrapper
from adflint.model.wording import nearest
from adflint.rules._catalogue import OUTPUTS, rule
from adflint.rules._context import Context
from adflint.sources.notebooks import DATABRICKS_NOTEBOOK, NOTEBOOK_KINDS, Part


@rule(OUTPUTS, WARNING, "A notebook overwrites an argument before reading it, or reads a widget that is not passed")
def check(pipeline: Pipeline, context: Context) -> Iterator[Fault]:
    for activity in pipeline.of_kind(*NOTEBOOK_KINDS):
        uses_widgets = activity.kind == DATABRICKS_NOTEBOOK
        arguments = activity.settings.get("baseParameters" if uses_widgets else "parameters") or {}
        if not isinstance(arguments, dict) or is_wrapper(arguments) or not (arguments or uses_widgets):
            continue
        notebooks = notebooks_of(context.factory)
        if notebook := notebooks.run_by(activity):
            parts = notebooks.parts(notebook)
            if uses_widgets:
                for name, part in unmade_widgets(parts, set(arguments)).items():
                    yield _not_passed(activity, name, part, nearest(name, arguments))
            else:
                for name in sorted(arguments):
                    if overwriter := overwriting(notebook, parts, name):
                        yield _overwritten(activity, name, overwriter, overwriter.notebook is notebook)


def _overwritten(activity: Activity, name: str, part: Part, own: bool) -> Fault:
    cell = f'cell {part.cell.number} of the notebook "{part.notebook.name}"'
    if own:
        remedy = "Move the assignment into the parameters cell, or mark its cell with Toggle parameter cell."
    else:
        remedy = "That notebook is pulled in with %run: pass the value on the %run line, or rename one of the two."
    return Fault(
        WARNING,
        f'The value that "{activity.name}" passes for "{name}" is lost: {cell} assigns to it before anything reads it',
        remedy,
        STATIC,
        activity,
        activity.place("typeProperties", "parameters", name)._replace(key=True),
        "the notebook overwrites this",
        key=name,
        group=f"{part.notebook.name}/{name}",
    )


def _not_passed(activity: Activity, name: str, part: Part, similar: str | None) -> Fault:
    cell = f'cell {part.cell.number} of the notebook "{part.notebook.name}"'
    remedy = f'Add "{name}" to the Base parameters of "{activity.name}", or create it with dbutils.widgets.text().'
    return Fault(
        WARNING,
        f'"{activity.name}" fails in {cell}: it reads the widget "{name}", which has no default and is not passed',
        remedy + (f' It passes "{similar}": was that meant?' if similar else ""),
        STATIC,
        activity,
        label=f'"{name}" is not passed',
        key=name,
    )
