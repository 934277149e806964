"""Reads `adflint.toml`, or `[tool.adflint]` in `pyproject.toml`."""

import json
import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from adflint.engine.settings import Ignore, Settings
from adflint.model.documents import Json, Pointer, ReadError, UsageError
from adflint.model.properties import as_seconds, dig
from adflint.rules._catalogue import rule_named
from adflint.rules._context import Options
from adflint.sources.repository import repository_root
from adflint.sources.schemas import Schema

_PYPROJECT = "pyproject.toml"


def settings_for(paths: Sequence[str], file: str | None = None) -> Settings:
    """From the named file, or from the nearest one at or above the paths, up to the repository's root."""
    if file:
        table = _table(file)
        if table is None:
            raise ReadError(file, "there is no [tool.adflint] table")
        return _settings(table, file)
    for folder in _folders(paths):
        for candidate in (os.path.join(folder, name) for name in ("adflint.toml", _PYPROJECT)):
            if os.path.isfile(candidate) and (table := _table(candidate)) is not None:
                return _settings(table, candidate)
    return Settings()


def _folders(paths: Sequence[str]) -> Iterator[Path]:
    try:
        start = Path(os.path.commonpath([os.path.abspath("." if path == "-" else path) for path in paths]))
    except ValueError:
        # They are on different drives.
        start = Path.cwd()
    root = repository_root(str(start))
    for folder in (start, *start.parents):
        yield folder
        if str(folder) == root:
            return


def _table(file: str) -> Json:
    try:
        text = Path(file).read_text("utf-8-sig")
        shared = os.path.basename(file) == _PYPROJECT
        # Another tool's file is none of our business, even if it is broken.
        if shared and "adflint" not in text:
            return None
        import tomllib

        data = tomllib.loads(text)
    except OSError as error:
        raise ReadError(file, error.strerror or str(error)) from None
    except (ValueError, RecursionError) as error:
        raise ReadError(file, f"not valid TOML: {error}") from None
    return dig(data, "tool", "adflint") if shared else data


def _settings(table: Json, file: str) -> Settings:
    schema = Schema(json.loads((Path(__file__).parent.parent / "schemas/configuration.schema.json").read_bytes()))
    for misfit in schema.misfits(table):
        raise ReadError(file, _within(misfit.pointer[:-1]) + misfit.message)
    ignores = [
        Ignore(tuple(entry.get("rules", ())), entry.get("pipeline", "*"), entry.get("activity"))
        for entry in table.get("ignores", ())
    ]
    named = [*table.get("ignore", ()), *table.get("levels", ()), *(rule for one in ignores for rule in one.rules)]
    try:
        for name in (*named, *(name for name in table.get("select", ()) if name not in ("all", "default"))):
            rule_named(name)
        options = _options(table.get("options", {}))
    except UsageError as error:
        raise ReadError(file, str(error)) from None
    folder = os.path.dirname(os.path.abspath(file))
    return Settings(
        select=table.get("select", ["default"]),
        ignore=table.get("ignore", ()),
        options=options,
        levels=table.get("levels", {}),
        ignores=ignores,
        exclude=table.get("exclude", ()),
        folder=folder,
        fail_on=table.get("fail-on", "warning"),
        baseline=os.path.join(folder, table["baseline"]) if "baseline" in table else None,
    )


def _within(pointer: Pointer) -> str:
    table = ".".join(step for step in pointer if isinstance(step, str))
    return f"in [{table}], " if table else ""


def _options(table: dict[str, Json]) -> Options:
    usual = Options()
    for kind, pattern in table.get("naming", {}).items():
        try:
            re.compile(pattern)
        except (re.error, OverflowError) as error:
            raise UsageError(f'the naming pattern for "{kind}" is not a regular expression: {error}') from None
    options = Options(
        wait_ceiling=as_seconds(table.get("wait-ceiling")) or usual.wait_ceiling,
        wait_timeout=table.get("wait-timeout", usual.wait_timeout),
        activity_ceiling=as_seconds(table.get("activity-ceiling")) or usual.activity_ceiling,
        log_words=(*table.get("log-words", usual.log_words), *table.get("extend-log-words", ())),
        naming=table.get("naming", {}),
    )
    if "wait-timeout" in table and (as_seconds(options.wait_timeout) or 0) >= options.wait_ceiling:
        raise UsageError('"wait-timeout" must be shorter than "wait-ceiling"')
    return options
