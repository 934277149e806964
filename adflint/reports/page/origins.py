"""What was audited and from where, in words that mean something on another machine."""

import os
from contextlib import suppress
from typing import NamedTuple

from adflint.service.products import AUTHORED_KINDS
from adflint.sources.discovery.load import Target
from adflint.sources.files.git import checked_out_commit, repository_root

_MOST_NAMED = 3


class Origin(NamedTuple):
    """`files` is empty if the whole of `source` was asked for."""

    source: str
    files: list[str]
    commit: str | None


def origins(targets: list[Target]) -> list[Origin]:
    """Many factories are named together, by the folder that holds them all."""
    if len(targets) > _MOST_NAMED:
        # Folders on different drives have none in common.
        with suppress(ValueError):
            common = os.path.commonpath([os.path.realpath(target.factory.root) for target in targets])
            return [Origin(f"{len(targets):,} factories in {portable_path(common)}", [], checked_out_commit(common))]
    return list(map(_origin, targets))


def _origin(target: Target) -> Origin:
    factory, asked = target
    # A notebook is never asked for, and is there only to be referred to.
    is_part = any(resource.kind in AUTHORED_KINDS for resource in {*factory.resources} - {*asked})
    files = sorted({resource.document.path for resource in asked}) if is_part else []
    if not os.path.exists(factory.root):
        return Origin(factory.resources[0].document.path if factory.resources else "", [], None)
    real = os.path.realpath(factory.root)
    return Origin(portable_path(real), files, checked_out_commit(real))


def portable_path(path: str) -> str:
    """From the name of its repository on. Outside one, "…" stands for all but the last two names of the path."""
    root = repository_root(path)
    start = os.path.dirname(root or os.path.dirname(path))
    if start == os.path.dirname(start):
        return path.replace(os.sep, "/")
    return ("" if root else "…/") + os.path.relpath(path, start).replace(os.sep, "/")
