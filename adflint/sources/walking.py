"""Finds the JSON and zip files under a folder."""

import os
from collections import deque
from collections.abc import Iterator

from adflint.model.documents import ReadError
from adflint.sources.ignoring import Ignores
from adflint.sources.trees import is_file, is_folder, is_json, shown, shown_prefix

_NEVER = frozenset({".git", "node_modules"})


def is_archive(name: str) -> bool:
    return name.lower().endswith(".zip")


def walk(path: str, errors: list[ReadError]) -> Iterator[tuple[str, str]]:
    """Each file's absolute path, and its path as reports show it. Every folder is visited once."""
    top, real_top = os.path.abspath(path), os.path.realpath(path)
    waiting = deque([(top, shown_prefix(path), Ignores.above(top))])
    seen: set[str] = set()
    while waiting:
        folder, prefix, ignores = waiting.pop()
        real = os.path.realpath(folder)
        if real in seen or (real != real_top and real_top.startswith(os.path.join(real, ""))):
            continue
        seen.add(real)
        try:
            with os.scandir(folder) as scan:
                entries = sorted(scan, key=lambda entry: entry.name)
        except OSError as error:
            errors.append(ReadError(shown(prefix), error.strerror or str(error)))
            continue
        ignores = ignores.inside(folder)
        for entry in entries:
            if is_folder(entry):
                if entry.name not in _NEVER and (inner := ignores.entering(entry.path)):
                    # Links wait until last, so that a folder is reported under its real name.
                    add = waiting.appendleft if entry.is_symlink() else waiting.append
                    add((entry.path, f"{prefix}{entry.name}/", inner))
            elif (is_json(entry.name) or is_archive(entry.name)) and is_file(entry) and not ignores.hides(entry.path):
                yield entry.path, prefix + entry.name
