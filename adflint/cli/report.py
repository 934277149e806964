"""`adflint report`"""

import gc
import os
from datetime import datetime

import click

from adflint.cli.output import (
    colour_option,
    config_option,
    history_option,
    name_gaps,
    now_option,
    output_file,
    parameters_option,
    remark,
    show,
    style_for,
    with_progress,
)
from adflint.commands.audit import failures_under_way
from adflint.commands.history.frequency import failure_counts, history_for, with_frequencies
from adflint.commands.lineage import lineage_of
from adflint.linter.check import check, read
from adflint.linter.config import Settings, settings_for
from adflint.model.documents import UsageError
from adflint.model.history import Export, History
from adflint.reports import page
from adflint.reports.audit import csv_table, json_table, text_table
from adflint.reports.audit.outcomes import Audit
from adflint.reports.terminal import Style
from adflint.secrets.redaction import Redactor
from adflint.sources.discovery.load import Loaded, Target
from adflint.sources.writing import write_text

_TABLES = {"text": text_table.render, "json": json_table.render, "csv": csv_table.render}
_BY_EXTENSION = {".html": "html", ".htm": "html", ".json": "json", ".csv": "csv", ".txt": "text", "": "text"}


@click.command("report")
@click.argument("paths", nargs=-1, type=click.Path(allow_dash=True))
@click.option("--output", "-o", type=click.Path(), help="Write the report to a file.")
@click.option(
    "--format", "format_", type=click.Choice(["html", *_TABLES]), help="Default: by the file's extension, or text."
)
@parameters_option
@history_option
@now_option
@config_option
@click.option("--verbose", "-v", is_flag=True, help="In text, list every failure, and not only those that end green.")
@colour_option
def command(
    paths: tuple[str, ...],
    output: str | None,
    format_: str | None,
    parameters: str | None,
    history: tuple[str, ...],
    runs_of: str | None,
    now: datetime,
    config: str | None,
    verbose: bool,
    color: str,
) -> None:
    """Show what happens when each step fails, and who is told.

    The HTML report is one page that works offline, with the findings and a drawing of each pipeline. The other formats
    hold the failure table. The exit code is 0, or 2 if something could not be read.

    \b
    Examples:
      adflint report --output report.html
      adflint report pipeline/Load.json
      adflint report --output failures.csv
    """
    format_ = format_ or _format_of(output or "")
    paths = paths or (".",)
    settings = settings_for(paths, config)
    output = output_file(output, *paths, *history, parameters, config, settings.baseline)
    loaded = read(paths, settings, parameters=parameters)
    if loaded.targets:
        exported, coverage = history_for(Export(history, runs_of), loaded) if history else (None, "")
        style = Style(verbose=verbose) if output else style_for(color, verbose)
        audit, text = _report(loaded, settings, exported, format_, style, now)
        if output:
            write_text(output, text)
            remark(f"Wrote {output}. {text_table.closing_line(audit)}")
        else:
            show(text)
        if coverage:
            remark(coverage)
    name_gaps(loaded.gaps, counted=bool(output) or format_ != "csv")
    click.get_current_context().exit(2 if loaded.errors else 0)


def _format_of(output: str) -> str:
    extension = os.path.splitext(output)[1].lower()
    if extension not in _BY_EXTENSION:
        raise UsageError(
            f"{output}: cannot tell the format. End the name in .html, .txt, .json or .csv, or give --format."
        )
    return _BY_EXTENSION[extension]


def _report(
    loaded: Loaded, settings: Settings, history: History | None, format_: str, style: Style, now: datetime
) -> tuple[Audit, str]:
    with failures_under_way(loaded, settings, format_ in ("json", "csv")) as finish:
        real = failure_counts(history, loaded) if history else {}
        if format_ != "html":
            redactor = Redactor([(factory, factory.resources) for factory, _ in loaded.targets])
            audit = Audit(loaded, finish(with_progress), redactor, real)
            return audit, _TABLES[format_](audit, style)
        report = check(loaded, settings, with_progress)
        report = with_frequencies(report, history) if history else report
        # What a failure leaves stale, and what uses a table, may stand anywhere in the factory.
        whole = loaded._replace(targets=[Target(factory, factory.resources) for factory, _ in loaded.targets])
        found = lineage_of(whole, settings, columns=True, progress=with_progress)
        # The page would ask for these only when the workers are done.
        for finding in with_progress(report.findings, "Shortening the proofs"):
            report.proof(finding)
        audit = Audit(loaded, finish(with_progress), report.redactor, real)
    # The runs behind the table are garbage by now, and the page can use their memory.
    gc.collect(0)
    return audit, page.render(audit, report, found, now, history)
