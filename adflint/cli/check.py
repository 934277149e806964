"""`adflint check`"""

import os
from typing import Any

import click

from adflint.cli.explain import complete_rule
from adflint.cli.output import (
    colour_option,
    config_option,
    history_option,
    name_gaps,
    output_file,
    parameters_option,
    remark,
    show,
    style_for,
    with_progress,
)
from adflint.linter.check import Report, accept, baseline_to_apply, check, read
from adflint.linter.config import Settings, settings_for
from adflint.linter.team.tallies import selections
from adflint.model.findings import LEVELS
from adflint.model.history import Export
from adflint.model.wording import count
from adflint.reports import FORMATS, renderer
from adflint.sources.writing import BASELINE, require_replaceable, write_text


def _names(context: click.Context, option: click.Parameter, values: tuple[str, ...]) -> list[str]:
    return [name.strip() for value in values for name in value.split(",") if name.strip()]


_RULES: dict[str, Any] = {"multiple": True, "callback": _names, "metavar": "RULES", "shell_complete": complete_rule}


@click.command("check")
@click.argument("paths", nargs=-1, type=click.Path(allow_dash=True))
@click.option("--format", "format_", type=click.Choice(FORMATS), default="text", help="Default: text.")
@click.option("--output", "-o", type=click.Path(), help="Write that format to a file, and print text.")
@click.option("--select", **_RULES, help="Run only these rules; also takes all and default.")
@click.option("--ignore", **_RULES, help="Leave these rules out.")
@click.option("--fail-on", type=click.Choice([*(level.value for level in LEVELS), "never"]), help="Default: warning.")
@click.option("--fix", is_flag=True, help="Write the fixes that only restore the evident intent, once verified.")
@click.option("--unsafe-fixes", is_flag=True, help="Include the fixes that change how a run behaves.")
@click.option("--diff", is_flag=True, help="Show what --fix would write, and write nothing. Exits 1 if there is any.")
@click.option("--save-tests", type=click.Path(file_okay=False), help="Save each proof there as a regression test.")
@parameters_option
@history_option
@config_option
@click.option("--baseline", type=click.Path(dir_okay=False), help="Hide the faults that this file lists.")
@click.option("--write-baseline", type=click.Path(dir_okay=False), help="Accept today's faults, in this file.")
@click.option("--show-suppressed", is_flag=True, help="List what suppressions and the baseline hide.")
@click.option("--allow-empty", is_flag=True, help="Pass if the paths hold no definitions, as a hook must.")
@click.option("--verbose", "-v", is_flag=True, help="Show every proof, and all that was not read or decided.")
@colour_option
def command(
    paths: tuple[str, ...],
    format_: str,
    output: str | None,
    select: list[str],
    ignore: list[str],
    fail_on: str | None,
    fix: bool,
    unsafe_fixes: bool,
    diff: bool,
    save_tests: str | None,
    parameters: str | None,
    history: tuple[str, ...],
    runs_of: str | None,
    config: str | None,
    baseline: str | None,
    write_baseline: str | None,
    show_suppressed: bool,
    allow_empty: bool,
    verbose: bool,
    color: str,
) -> None:
    """Find faults in pipelines, and show the runs that they spoil.

    PATHS are files or folders, the current folder by default. A file brings the rest of its factory with it.
    The exit code is 0 if nothing reaches --fail-on, 1 if something does, and 2 if something could not be read.

    \b
    Examples:
      adflint check
      adflint check pipeline/Load.json --select swallowed-failure
      adflint check --format sarif --output adflint.sarif
      adflint check --diff --unsafe-fixes
      adflint check --write-baseline adflint-baseline.json
    """
    paths = paths or (".",)
    settings = settings_for(paths, config).choosing(select, ignore)
    if unsafe_fixes and not (fix or diff or format_ == "sarif"):
        raise click.UsageError("--unsafe-fixes goes with --fix, --diff or --format sarif.")
    if parameters and save_tests:
        raise click.UsageError("--save-tests does not go with --parameters: a test is run without that file.")
    output = output_file(output, *paths, *history, parameters, config, baseline, settings.baseline)
    require_replaceable(write_baseline, [*paths, parameters, config], allowed=BASELINE)
    if output and write_baseline and os.path.realpath(output) == os.path.realpath(write_baseline):
        raise click.UsageError("--output and --write-baseline name the same file.")
    baseline = baseline_to_apply(baseline or settings.baseline, write_baseline, fix or diff)
    settings = settings._replace(baseline=baseline)
    style = style_for(color, verbose)._replace(show_hidden=show_suppressed)

    def checked(settings: Settings = settings) -> Report:
        return check(read(paths, settings, allow_empty, parameters), settings, with_progress)

    report = checked()
    if fix or diff or format_ == "sarif":
        from adflint.cli import _fixing
        from adflint.linter.fix import Fixer

        if diff:
            click.get_current_context().exit(_fixing.preview(Fixer(report, settings, unsafe_fixes), report, style))
        if fix:
            prints_text = output or format_ in ("text", "concise")
            report = _fixing.write(
                Fixer(report, settings, unsafe_fixes), report, checked, style if prints_text else None
            )
        if format_ == "sarif":
            from adflint.reports.sarif import proving

            with proving(report):
                report = Fixer(report, settings, unsafe_fixes).with_verified_fixes()
    if save_tests:
        from adflint.commands.test import save_proofs

        remark(f"Wrote {count(save_proofs(report, save_tests), 'test')} to {save_tests}.")
    if write_baseline:
        everything = checked(settings._replace(baseline=None)) if baseline and not report.errors else report
        report = _accept(everything, write_baseline, settings)
    if history:
        from adflint.commands.history.frequency import history_for, with_frequencies

        exported, coverage = history_for(Export(history, runs_of), report.loaded)
        report = with_frequencies(report, exported)
        remark(coverage)
    if output:
        write_text(output, renderer(format_)(report, style._replace(colour=False)))
    show(renderer("text" if output else format_)(report, style))
    if report.stale:
        remark(
            f"warning: {baseline} lists {count(len(report.stale), 'fault')} that no longer occur"
            f"{'s' * (len(report.stale) == 1)}, and would hide a new one in the same place. "
            "Renew it with --write-baseline."
        )
    for entry in report.stale if verbose else ():
        remark(f"stale[{entry.rule}]: {entry.resource}" + (f' at "{entry.activity}"' if entry.activity else ""))
    for line in selections(settings.rules(), (one.context for one in report.workspaces.values())) if verbose else ():
        remark(line)
    name_gaps(report.gaps, counted=bool(output) or format_ != "gitlab")
    click.get_current_context().exit(report.exit_code(fail_on or settings.fail_on))


def _accept(report: Report, path: str, settings: Settings) -> Report:
    if report.errors:
        remark(f"{path} was not written, since not everything could be read.")
        return report
    report, total = accept(report, path, settings)
    remark(f"Wrote {count(total, 'fault')} to {path}.")
    return report
