"""`adflint rules`"""

import click

from adflint.cli.output import colour_option, show, style_for
from adflint.reports.catalogue import catalogue_json, catalogue_markdown, catalogue_text


@click.command("rules")
@click.option("--format", "format_", type=click.Choice(["text", "json", "markdown"]), default="text")
@colour_option
def command(format_: str, color: str) -> None:
    """List the rules. Those marked off run only when selected."""
    if format_ == "text":
        show(catalogue_text(style_for(color)))
    else:
        show(catalogue_json() if format_ == "json" else catalogue_markdown())
