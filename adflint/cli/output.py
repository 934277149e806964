"""Where a command's results and complaints go."""

import os
import sys
from collections.abc import Callable
from typing import TypeVar

import click

from adflint.reports.terminal import Style, safe

Command = TypeVar("Command", bound=Callable[..., None])


def colour_option(command: Command) -> Command:
    choices = click.Choice(["auto", "always", "never"])
    return click.option("--color", type=choices, default="auto", help="Colour text output. Default: on a terminal.")(
        command
    )


def style_for(color: str, verbose: bool = False) -> Style:
    if color == "auto" and not os.environ.get("NO_COLOR"):
        return Style(bool(os.environ.get("FORCE_COLOR")) or sys.stdout.isatty(), verbose)
    return Style(color == "always", verbose)


def show(text: str) -> None:
    if text:
        click.echo(text, color=True)


def complain(message: str) -> None:
    click.echo(f"error: {safe(message)}", err=True)
