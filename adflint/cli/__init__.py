"""The command line. Each command is a module with a `command`, imported only when it is used."""

import gc
import io
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib import import_module
from typing import Any

import click

from adflint.model.documents import ReadError, UsageError, describe_bug
from adflint.version import __version__

_COMMANDS = ("check", "simulate", "test", "eval", "report", "diff", "impact", "lineage", "history", "rules", "explain")


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return import_module(f"adflint.cli.{cmd_name}").command if cmd_name in _COMMANDS else None

    def make_context(self, *args: Any, **options: Any) -> click.Context:
        with _one_line_errors():
            return super().make_context(*args, **options)

    def invoke(self, ctx: click.Context) -> None:
        with _one_line_errors():
            if sys.stdout is None:
                raise UsageError("standard output is closed")
            super().invoke(ctx)


@contextmanager
def _one_line_errors() -> Iterator[None]:
    """Whatever goes wrong gives exit code 2, so that 1 always means findings."""
    try:
        yield
        return
    except (click.ClickException, click.exceptions.Exit):
        raise
    except KeyboardInterrupt:
        raise click.exceptions.Exit(130) from None
    except (ReadError, UsageError) as error:
        message = str(error)
    except OSError as error:
        message = f"{error.filename or 'the output cannot be written'}: {error.strerror or error}"
    except Exception as error:
        message = describe_bug(error)
    from adflint.cli.output import complain

    with suppress(OSError):
        complain(message)
    for stream in filter(None, (sys.stdout, sys.stderr)):
        try:
            stream.flush()
        except OSError:
            # Python would try again as it exits, and change the exit code.
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
    raise click.exceptions.Exit(2)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(__version__, prog_name="adflint", message="%(prog)s %(version)s")
def cli() -> None:
    """Lint Azure Data Factory, Synapse and Fabric pipelines. A fault that depends on a run is shown in a simulated one.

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
    finally:
        # Nor is there any point in searching them for garbage on the way out.
        gc.freeze()
