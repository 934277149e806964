"""`adflint check`"""

import click

from adflint.cli.output import colour_option, complain, show, style_for
from adflint.engine.checking import check
from adflint.engine.settings import Settings
from adflint.model.findings import LEVELS
from adflint.reports import FORMATS, renderer
from adflint.reports.terminal import Style
from adflint.sources.writing import write_text


def _names(context: click.Context, option: click.Parameter, values: tuple[str, ...]) -> list[str]:
    return [name.strip() for value in values for name in value.split(",") if name.strip()]


@click.command("check")
@click.argument("paths", nargs=-1, type=click.Path(allow_dash=True))
@click.option("--format", "format_", type=click.Choice(FORMATS), default="text", help="Default: text.")
@click.option("--output", "-o", type=click.Path(), help="Write that format to a file, and print text.")
@click.option("--select", multiple=True, callback=_names, metavar="RULES", help="Run only these; or all, or default.")
@click.option("--ignore", multiple=True, callback=_names, metavar="RULES", help="Leave these out.")
@click.option("--fail-on", type=click.Choice([*LEVELS, "never"]), default="warning", help="Default: warning.")
@click.option("--allow-empty", is_flag=True, help="Pass if the paths hold no definitions, as a hook must.")
@click.option("--verbose", "-v", is_flag=True, help="Show every proof, and the searches that were undecided.")
@colour_option
def command(
    paths: tuple[str, ...],
    format_: str,
    output: str | None,
    select: list[str],
    ignore: list[str],
    fail_on: str,
    allow_empty: bool,
    verbose: bool,
    color: str,
) -> None:
    """Find faults in pipelines, each with a proof.

    PATHS are files or folders, the current folder by default. A file brings the rest of its factory with it.
    The exit code is 0 if nothing reaches --fail-on, 1 if something does, and 2 if something could not be read.

    \b
    Examples:
      adflint check
      adflint check pipeline/Load.json --select swallowed-failure
      adflint check --format sarif --output adflint.sarif
    """
    report = check(paths or ["."], Settings(select or ["default"], ignore), allow_empty)
    if output:
        write_text(output, renderer(format_)(report, Style(verbose=verbose)))
    show(renderer("text" if output else format_)(report, style_for(color, verbose)))
    for error in report.errors:
        complain(str(error))
    click.get_current_context().exit(report.exit_code(fail_on))
