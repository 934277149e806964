"""`adflint impact`"""

from datetime import datetime

import click

from adflint.accesses.locations import Sort
from adflint.cli.lineage import scenario_option
from adflint.cli.output import (
    colour_option,
    config_option,
    name_gaps,
    now_option,
    parameters_option,
    show,
    style_for,
    with_progress,
)
from adflint.commands.impact import impact
from adflint.commands.lineage import LineageRequest
from adflint.linter.config import settings_for
from adflint.model.gaps import GapKind, of_kind
from adflint.reports.impact import as_json, as_text
from adflint.service.products import AUTHORED_KINDS, ResourceKind

_KINDS = sorted({"column", *(kind.value for kind in (*Sort, *AUTHORED_KINDS, ResourceKind.VARIABLE_LIBRARY))})


@click.command("impact")
@click.argument("name")
@click.argument("paths", nargs=-1, type=click.Path(allow_dash=True))
@click.option("--format", "format_", type=click.Choice(["text", "json"]), default="text", help="Default: text.")
@click.option("--verbose", "-v", is_flag=True, help="List every pattern and file, and why steps are not resolved.")
@click.option("--kind", type=click.Choice(_KINDS, case_sensitive=False), help="Choose among things with one name.")
@now_option
@scenario_option
@parameters_option
@config_option
@colour_option
def command(
    name: str,
    paths: tuple[str, ...],
    format_: str,
    verbose: bool,
    kind: str | None,
    now: datetime,
    scenarios: tuple[str, ...],
    parameters: str | None,
    config: str | None,
    color: str,
) -> None:
    """Show what uses a table or a definition, and when that runs.

    NAME may also be a column, a path or a procedure. For a trigger or a pipeline, it also shows when it next runs, and
    what it starts, reads, writes and deletes. The exit code is 2 if nothing has the name.

    \b
    Examples:
      adflint impact stg.Orders
      adflint impact stg.Orders.Amount
      adflint impact raw/sales factory
      adflint impact "Every night"
      adflint impact "Sales database" --format json
    """
    paths = paths or (".",)
    found = impact(
        name, LineageRequest(paths, settings_for(paths, config), scenarios, parameters), kind or "", now, with_progress
    )
    show(as_json(found) if format_ == "json" else as_text(found, style_for(color, verbose)))
    name_gaps(found.lineage.gaps)
    if of_kind(found.lineage.gaps, GapKind.ERROR):
        raise click.exceptions.Exit(2)
