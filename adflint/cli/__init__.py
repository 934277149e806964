"""The command line. Each command is a module with a `command`, imported only when it is used."""

import gc
import io
import os
import sys
from importlib import import_module

import click

from adflint.model.documents import ReadError, UsageError
from adflint.version import __version__

_COMMANDS = ("check", "simulate", "test", "eval", "report", "diff", "rules", "explain")


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return import_module(f"adflint.cli.{cmd_name}").command if cmd_name in _COMMANDS else None

    def invoke(self, ctx: click.Context) -> None:
        from adflint.cli.output import complain

        try:
            super().invoke(ctx)
        except (ReadError, UsageError) as error:
            complain(str(error))
            ctx.exit(2)
        except KeyboardInterrupt:
            ctx.exit(130)
        except BrokenPipeError:
            # Python flushes standard output again as it exits.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            ctx.exit(141)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(__version__, prog_name="adflint", message="%(prog)s %(version)s")
def cli() -> None:
    """Lint Azure Data Factory, Synapse and Fabric pipelines, and prove each finding in a simulator.

    \b
    Examples:
      adflint check .
      adflint simulate pipeline/Load.json --fail "Copy sales"
      adflint explain swallowed-failure
    """


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    # A check builds many small objects that live to the end, so collecting at the usual pace is wasted time.
    gc.set_threshold(1_000_000, 20, 100)
    try:
        cli(prog_name="adflint")
    except SystemExit as leaving:
        # Nor is there any point in freeing them on the way out. All output has been flushed by now.
        if isinstance(leaving.code, int):
            os._exit(leaving.code)
        raise
