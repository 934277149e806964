"""Finds the git repository that a path is in."""

import os
from functools import cache


@cache
def repository_root(path: str) -> str | None:
    """`path` is absolute."""
    if os.path.exists(os.path.join(path, ".git")):
        return path
    parent = os.path.dirname(path)
    return None if parent == path else repository_root(parent)


def repository_path(path: str) -> str:
    """The path as code hosts want it: from the repository's root, links resolved. Outside one, from here."""
    real = os.path.realpath(path)
    try:
        real = os.path.relpath(real, repository_root(os.path.dirname(real)) or os.path.realpath("."))
    except ValueError:
        # It is on another drive.
        return real.replace(os.sep, "/")
    return real.replace(os.sep, "/")
