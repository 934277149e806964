"""Decides which files make up one factory."""

import os
from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from adflint.model.factories import ADF, FABRIC, SYNAPSE
from adflint.model.resources import Resource
from adflint.sources.kinds import KINDS_BY_FOLDER, folder_kind
from adflint.sources.reading import FABRIC_FILE, Reader, is_fabric
from adflint.sources.trees import Tree

_SYNAPSE_FOLDERS = {"notebook", "sqlscript", "kqlscript", "sparkJobDefinition", "sparkConfiguration"}
_OTHER_FOLDERS = {*_SYNAPSE_FOLDERS, "integrationRuntime", "credential", "managedVirtualNetwork"}
_FABRIC_TEXT = (
    '"externalReferences"',
    '"libraryVariables"',
    '"TridentNotebook"',
    '"InvokePipeline"',
    '"datasetSettings"',
)


class Group(NamedTuple):
    """The makings of a factory. `resources` are by file."""

    root: str
    resources: dict[str, list[Resource]]
    service: str
    complete: Collection[str] = ()


def is_other_studio_folder(tree: Tree, folder: str) -> bool:
    """Whether Studio keeps things there that are not checked, such as notebooks and SQL scripts."""
    root, name = os.path.split(folder)
    return name in _OTHER_FOLDERS and not KINDS_BY_FOLDER.keys().isdisjoint(map(str.lower, tree.listing(root).folders))


def root_of(folder: str) -> str:
    return os.path.dirname(folder) if folder_kind(folder) else folder


def groups(reader: Reader, files: list[str]) -> Iterator[Group]:
    """The factories that hold the files."""
    if fabric := [file for file in files if is_fabric(file)]:
        from adflint.sources.fabric import workspaces

        yield from workspaces(reader, fabric)
    if templates := [file for file in files if reader.read(file).is_template]:
        from adflint.sources.arm.exports import template_groups

        yield from template_groups(reader, templates)
    by_folder: dict[str, list[str]] = {}
    for file in files:
        contents = reader.read(file)
        if (contents.by_factory or contents.doubt) and not (contents.is_template or is_fabric(file)):
            by_folder.setdefault(file.rpartition(os.sep)[0] or os.sep, []).append(file)
    by_root: dict[str, list[str]] = {}
    for folder, members in by_folder.items():
        by_root.setdefault(root_of(folder), []).extend(members)
    for root, members in by_root.items():
        yield from _folder_groups(reader, root, members)


def _folder_groups(reader: Reader, root: str, given: list[str]) -> Iterator[Group]:
    """Studio's git layout, with one folder for each kind of resource, or loose files side by side."""
    tree = reader.tree
    names = tree.listing(root).folders
    folders = {name: os.path.join(root, name) for name in names if name.lower() in KINDS_BY_FOLDER}
    files = {*given, *(file for folder in folders.values() for file in tree.json_files(folder))}
    if any(os.path.dirname(file) == root for file in given):
        files.update(tree.json_files(root))
    read = {file: contents for file in sorted(files) if not (contents := reader.read(file)).is_template}
    resources = {file: contents.resources for file, contents in read.items()}
    complete = {kind for name, folder in folders.items() if (kind := _whole_kind(reader, name, folder))}
    if any(contents.version_1 for contents in read.values()):
        complete.clear()
    synapse = (
        any(contents.service == SYNAPSE for contents in read.values())
        or any("WorkspaceDefault" in one.name for some in resources.values() for one in some)
        or ("pipeline" in folders and not _SYNAPSE_FOLDERS.isdisjoint(names))
    )
    fabric = {} if "pipeline" in folders else {file: some for file, some in resources.items() if _of_fabric(file, some)}
    rest = {file: some for file, some in resources.items() if file not in fabric}
    if fabric:
        yield Group(os.path.join(root, "<fabric>"), fabric, FABRIC)
    yield Group(root, rest, SYNAPSE if synapse else ADF, complete)


def _whole_kind(reader: Reader, name: str, folder: str) -> str | None:
    """The folder's kind, if Studio keeps it and all of it was read. Studio never capitalises or nests folders."""
    kind = KINDS_BY_FOLDER[name.lower()]
    read = [reader.read(file) for file in reader.tree.json_files(folder)]
    if name[0].isupper() or reader.tree.listing(folder).folders or not any(one.by_factory for one in read):
        return None
    return None if any(one.gaps or one.doubt or one.is_template for one in read) else kind


def _of_fabric(file: str, resources: Iterable[Resource]) -> bool:
    pipeline = next((one for one in resources if one.kind == "pipeline"), None)
    if pipeline is None:
        return False
    text = pipeline.document.text
    return bool(pipeline.aliases) or file.endswith(FABRIC_FILE) or any(word in text for word in _FABRIC_TEXT)
