"""Where a command's results and complaints go."""

import os
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import UTC, datetime
from typing import TypeVar

import click

from adflint.linter.workspace import Item
from adflint.model.gaps import Gap, GapKind, of_kind
from adflint.reports.gaps import caveat, gap_line
from adflint.reports.terminal import Style, safe
from adflint.sources.writing import is_standard_output, require_replaceable

Command = TypeVar("Command", bound=Callable[..., None])


def colour_option(command: Command) -> Command:
    choices = click.Choice(["auto", "always", "never"])
    return click.option("--color", type=choices, default="auto", help="Colour text output. Default: on a terminal.")(
        command
    )


def parameters_option(command: Command) -> Command:
    text = "Use the values in this ARM parameter file, or in this value set of a Fabric variable library."
    return click.option("--parameters", type=click.Path(dir_okay=False), help=text)(command)


def now_option(command: Command) -> Command:
    def read(context: click.Context, option: click.Parameter, text: str | None) -> datetime:
        try:
            moment = datetime.fromisoformat(text) if text else datetime.now(UTC)
        except ValueError:
            moment = datetime.min
        if not 1900 < moment.year < 3000:
            raise click.BadParameter("Give a date or a time such as 2027-01-31T06:00:00Z.")
        return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)

    text = "Count the next runs from this time, in UTC unless it has an offset. Default: the clock."
    return click.option("--now", metavar="TIME", callback=read, help=text)(command)


def runs_of_option(command: Command) -> Command:
    text = "The factory whose runs are meant, if the export holds those of several."
    return click.option("--runs-of", metavar="FACTORY", help=text)(command)


def history_option(command: Command) -> Command:
    text = "An export of run history, or a folder of them, which tells what really happened."
    return click.option("--history", multiple=True, type=click.Path(), help=text)(runs_of_option(command))


def config_option(command: Command) -> Command:
    text = "The configuration file. Default: the nearest adflint.toml, or pyproject.toml with [tool.adflint]."
    return click.option("--config", type=click.Path(dir_okay=False), help=text)(command)


def style_for(color: str, verbose: bool = False) -> Style:
    if color == "auto" and not os.environ.get("NO_COLOR"):
        return Style(bool(os.environ.get("FORCE_COLOR")) or sys.stdout.isatty(), verbose)
    return Style(color == "always", verbose)


def with_progress(items: Sequence[Item], label: str) -> Iterator[Item]:
    """On a terminal, a bar appears once the work has taken a second."""
    started, shown = time.monotonic(), sys.stderr.isatty()
    for done, item in enumerate(items):
        if shown and time.monotonic() - started > 1:
            with click.progressbar(length=len(items), label=label, file=sys.stderr, show_pos=True) as bar:
                bar.update(done)
                for rest in items[done:]:
                    yield rest
                    bar.update(1)
            return
        yield item


def show(text: str) -> None:
    if text:
        click.echo(text, color=True)


def remark(message: str) -> None:
    click.echo(safe(message), err=True)


def complain(message: str) -> None:
    remark(f"error: {message}")


def output_file(path: str | None, *inputs: str | None) -> str | None:
    """The file to write, or None for standard output. It is refused now, before any work, if it must not be lost."""
    require_replaceable(path, inputs)
    return None if not path or is_standard_output(path) else path


def name_gaps(gaps: Iterable[Gap], counted: bool = True) -> None:
    """Files that were not read are named. The other gaps get a sentence, unless the output has `counted` them."""
    listed = list(gaps)
    for gap in of_kind(listed, GapKind.UNREAD):
        remark(f"warning: {gap_line(gap)}")
    for gap in of_kind(listed, GapKind.ERROR):
        remark(gap_line(gap))
    rest = caveat(gap for gap in listed if gap.kind not in (GapKind.UNREAD, GapKind.ERROR))
    if rest and not counted:
        remark(rest)
