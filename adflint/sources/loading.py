"""From the paths that the user gave to factories."""

import os
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from adflint.model.documents import ReadError
from adflint.model.factories import ADF, SYNAPSE, Factory
from adflint.model.resources import Resource
from adflint.sources.files import parse_document, read_document
from adflint.sources.git_layout import KINDS_BY_FOLDER, folder_kind, read_resource


class Target(NamedTuple):
    """A whole factory, and those of its resources that the paths asked for."""

    factory: Factory
    resources: tuple[Resource, ...]


class Loaded(NamedTuple):
    targets: list[Target]
    errors: list[ReadError]


def load(paths: Iterable[str], allow_empty: bool = False) -> Loaded:
    """Read the paths, each with the rest of its factory. A path with no definitions is an error unless allowed."""
    errors: list[ReadError] = []
    files_by_path = {}
    for path in paths:
        if os.path.exists(path):
            files_by_path[path] = list(_json_files(path)) if os.path.isdir(path) else [path]
        else:
            errors.append(ReadError(path, "no such file or folder"))
    # Absolute paths tell files apart; the user's own spelling is what reports show.
    wanted = {os.path.abspath(file): _display(file) for files in files_by_path.values() for file in files}
    named = {os.path.abspath(path) for path in files_by_path}
    targets = []
    for root, members in sorted(_by_factory(wanted).items()):
        target = _read_factory(root, members, wanted, named, errors)
        if target.resources:
            targets.append(target)
    seen = {resource.document.path for target in targets for resource in target.resources}
    seen.update(error.path for error in errors)
    for path, files in files_by_path.items():
        if not allow_empty and not any(wanted[os.path.abspath(file)] in seen for file in files):
            errors.append(ReadError(path, "no Data Factory, Synapse or Fabric definitions found"))
    return Loaded(targets, sorted(errors, key=lambda error: error.path))


def _display(path: str) -> str:
    return os.path.normpath(path).replace(os.sep, "/")


def _json_files(folder: str) -> Iterator[str]:
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if name != ".git"]
        yield from (os.path.join(parent, name) for name in names if name.lower().endswith(".json"))


def _by_factory(wanted: Iterable[str]) -> dict[str, set[str]]:
    """Every file of each factory that holds a wanted file."""
    factories: dict[str, set[str]] = {}
    listed: set[str] = set()
    for file in wanted:
        folder = os.path.dirname(file)
        root = os.path.dirname(folder) if folder_kind(file) else folder
        files = factories.setdefault(root, set())
        files.add(file)
        if folder not in listed:
            kinds = [os.path.join(root, name) for name in os.listdir(root) if name.lower() in KINDS_BY_FOLDER]
            for neighbour in {folder, *filter(os.path.isdir, kinds)} - listed:
                listed.add(neighbour)
                names = os.listdir(neighbour)
                files.update(os.path.join(neighbour, name) for name in names if name.lower().endswith(".json"))
    return factories


def _read_factory(
    root: str, files: set[str], wanted: dict[str, str], named: set[str], errors: list[ReadError]
) -> Target:
    resources, reported, damaged = [], [], set()
    for file in sorted(files):
        kind, text = folder_kind(file), ""
        try:
            document = read_document(wanted.get(file) or _display(file))
            text = document.text
            resource = read_resource(document, parse_document(document), kind)
        except ReadError as error:
            damaged.add(kind)
            if file in wanted and (kind or file in named or '"activities"' in text):
                errors.append(error)
            continue
        if resource:
            resources.append(resource)
            if file in wanted:
                reported.append(resource)
    synapse = any("WorkspaceDefault" in resource.name for resource in resources)
    complete = {kind for file in files if (kind := folder_kind(file))} - damaged
    return Target(Factory(root, resources, SYNAPSE if synapse else ADF, filter(None, complete)), tuple(reported))
