"""`adflint lineage`"""

import click

from adflint.cli.output import (
    colour_option,
    config_option,
    history_option,
    name_gaps,
    parameters_option,
    remark,
    show,
    style_for,
    with_progress,
)
from adflint.commands.lineage import LineageRequest, lineage
from adflint.linter.config import settings_for
from adflint.model.gaps import GapKind, of_kind
from adflint.model.history import Export
from adflint.reports.lineage import FORMATS, summary

scenario_option = click.option(
    "--scenario", "scenarios", multiple=True, metavar="FILE", help="A scenario with the rows of a control table."
)


@click.command("lineage")
@click.argument("paths", nargs=-1, type=click.Path(allow_dash=True))
@click.option("--format", "format_", type=click.Choice(list(FORMATS)), default="text", help="Default: text.")
@scenario_option
@history_option
@parameters_option
@config_option
@colour_option
def command(
    paths: tuple[str, ...],
    format_: str,
    scenarios: tuple[str, ...],
    history: tuple[str, ...],
    runs_of: str | None,
    parameters: str | None,
    config: str | None,
    color: str,
) -> None:
    """List the tables and paths that each step reads and writes.

    A part of a name that only a run would tell stands between ‹ and ›.

    \b
    Examples:
      adflint lineage .
      adflint lineage . --scenario control-table.json --format csv
      adflint lineage pipeline/Load.json --format mermaid
    """
    paths = paths or (".",)
    found = lineage(
        LineageRequest(paths, settings_for(paths, config), scenarios, parameters, Export(history, runs_of)),
        format_ in ("json", "openlineage"),
        with_progress,
    )
    show(FORMATS[format_](found, style_for(color)))
    # These formats have no place for what was not resolved.
    for line in () if format_ in ("text", "json") else summary(found):
        remark(line)
    name_gaps(found.gaps)
    if of_kind(found.gaps, GapKind.ERROR):
        raise click.exceptions.Exit(2)
