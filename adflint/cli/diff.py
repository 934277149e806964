"""`adflint diff`"""

import click

from adflint.cli.output import colour_option, config_option, name_gaps, output_file, show, style_for, with_progress
from adflint.commands.diff.compare import compare_paths, compare_revision
from adflint.linter.config import settings_for
from adflint.reports.differences import RENDERERS
from adflint.reports.terminal import Style
from adflint.sources.writing import write_text


@click.command("diff")
@click.argument("paths", nargs=-1, type=click.Path(), metavar="[OLD NEW | PATH]")
@click.option("--base", metavar="GIT_REF", help="Compare PATH, by default the current folder, with this revision.")
@click.option("--format", "format_", type=click.Choice(list(RENDERERS)), default="text", help="Default: text.")
@click.option("--output", "-o", type=click.Path(), help="Write that format to a file, and print text.")
@config_option
@colour_option
def command(
    paths: tuple[str, ...], base: str | None, format_: str, output: str | None, config: str | None, color: str
) -> None:
    """Say what a change does to the runs.

    Reformatting and reordering are no change. The exit code is 1 if behaviour differs, 0 if not, and 2 if something
    could not be read. The working tree is never touched.

    \b
    Examples:
      adflint diff --base origin/main --format markdown
      adflint diff old-export.json new-export.json
      adflint diff old-factory/ fabric-workspace/
    """
    if len(paths) not in ((0, 1) if base else (2,)):
        raise click.UsageError("Give two paths, OLD and NEW, or --base and at most one.")
    new = paths[-1] if paths else "."
    settings = settings_for([new], config)
    output = output_file(output, *paths, config)
    difference = (
        compare_revision(base, new, settings, with_progress)
        if base
        else compare_paths(paths[0], new, settings, with_progress)
    )
    name_gaps(difference.gaps)
    if format_ == "json" or not difference.errors:
        if output:
            write_text(output, RENDERERS[format_](difference, Style()))
        if not (output and difference.errors):
            show(RENDERERS["text" if output else format_](difference, style_for(color)))
    click.get_current_context().exit(difference.exit_code)
