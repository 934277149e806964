"""Decides which files make up one factory."""

import os
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import NamedTuple

from adflint.model.documents import Document, ReadError
from adflint.model.factories import Unread
from adflint.model.resources import Resource
from adflint.service.products import ADF, FABRIC, SYNAPSE, ResourceKind, Service
from adflint.sources.definitions.contents import Contents, stem_of
from adflint.sources.definitions.fabric_items import is_beside_pipelines
from adflint.sources.definitions.kinds import KINDS_BY_FOLDER, folder_kind
from adflint.sources.discovery.classify import FABRIC_FILE, Reader, is_fabric
from adflint.sources.files.trees import Tree, decode

_SYNAPSE_FOLDERS = {"notebook", "sqlscript", "kqlscript", "sparkJobDefinition", "sparkConfiguration"}
OTHER_FOLDERS = {*_SYNAPSE_FOLDERS, "credential", "managedVirtualNetwork"}
_FABRIC_TEXT = (
    '"externalReferences"',
    '"libraryVariables"',
    '"TridentNotebook"',
    '"InvokePipeline"',
    '"datasetSettings"',
)
# Resources filed under no file are there for references alone.
NOT_ASKED = ""
_NAME_FIRST = re.compile(r'\s*\{\s*"name"\s*:\s*"([^"\\]+)"')


class FactoryFiles(NamedTuple):
    """The makings of a factory. `resources` are by file."""

    root: str
    resources: dict[str, list[Resource]]
    service: Service
    complete: Collection[ResourceKind] = ()
    unread: Sequence[Unread] = ()


def is_other_studio_folder(tree: Tree, folder: str) -> bool:
    """Whether Studio keeps things there that are not checked, such as notebooks and SQL scripts."""
    root, name = os.path.split(folder)
    return name in OTHER_FOLDERS and not KINDS_BY_FOLDER.keys().isdisjoint(map(str.lower, tree.listing(root).folders))


def _kind_folders(tree: Tree, root: str) -> dict[str, str]:
    return {name: os.path.join(root, name) for name in tree.listing(root).folders if name.lower() in KINDS_BY_FOLDER}


def _read_all(reader: Reader, given: list[str], folders: Iterable[str]) -> dict[str, Contents]:
    files = {*given, *(file for folder in folders for file in reader.tree.json_files(folder))}
    return {file: contents for file in sorted(files) if not (contents := reader.read(file)).is_template}


def _group(root: str, read: dict[str, Contents]) -> FactoryFiles:
    resources = {file: contents.resources for file, contents in read.items()}
    synapse = any(contents.service == SYNAPSE for contents in read.values()) or any(
        "WorkspaceDefault" in resource.name for some in resources.values() for resource in some
    )
    return FactoryFiles(root, resources, SYNAPSE if synapse else ADF)


def _loose(reader: Reader, folder: str, given: list[str]) -> Iterator[FactoryFiles]:
    """Files side by side. Those from Fabric stay apart, and all stay apart from a git layout in the same folder."""
    read = _read_all(reader, given, [folder])
    fabric = {file: read.pop(file) for file in list(read) if _of_fabric(file, read[file].resources)}
    yield _group(os.path.join(folder, "<fabric>"), fabric)._replace(service=FABRIC)
    if _kind_folders(reader.tree, folder):
        yield _group(os.path.join(folder, "<loose>"), read)
    else:
        yield _with_notebooks(reader.tree, folder, _group(folder, read))


def _git_layout(reader: Reader, root: str, given: list[str]) -> FactoryFiles:
    """As Studio keeps a factory, with one folder for each kind of resource."""
    folders = _kind_folders(reader.tree, root)
    read = _read_all(reader, given, folders.values())
    group = _with_notebooks(reader.tree, root, _group(root, read))
    if not _SYNAPSE_FOLDERS.isdisjoint(reader.tree.listing(root).folders) and "factory" not in folders:
        group = group._replace(service=SYNAPSE)
    if any(contents.version_1 for contents in read.values()):
        return group
    complete = {kind for name in folders if (kind := _whole_kind(reader, name, folders[name]))}
    nested = reader.tree.listing(os.path.join(root, ResourceKind.NOTEBOOK)).folders
    if group.service == SYNAPSE and group.resources[NOT_ASKED] and not nested:
        complete.add(ResourceKind.NOTEBOOK)
    credentials = _by_name(reader.tree, root, ResourceKind.CREDENTIAL)
    if credentials and not reader.tree.listing(os.path.join(root, ResourceKind.CREDENTIAL)).folders:
        complete.add(ResourceKind.CREDENTIAL)
        group.resources[NOT_ASKED] += credentials
    return group._replace(complete=complete)


def _with_notebooks(tree: Tree, root: str, group: FactoryFiles) -> FactoryFiles:
    return group._replace(resources=group.resources | {NOT_ASKED: _by_name(tree, root, ResourceKind.NOTEBOOK)})


def _by_name(tree: Tree, root: str, kind: ResourceKind) -> list[Resource]:
    return [_unparsed(tree, file, kind) for file in tree.json_files(os.path.join(root, kind))]


def _unparsed(tree: Tree, file: str, kind: ResourceKind) -> Resource:
    """It goes by its file's name too. Notebooks are large and few are needed, so they are parsed later."""
    path, member = tree.address(file)
    try:
        document = decode(tree.content(file), path, member)
    except ReadError:
        document = Document(path, "", member=member)
    name = found[1] if (found := _NAME_FIRST.match(document.text)) else stem_of(file)
    return Resource(kind, name, {}, document, aliases=(stem_of(file),))


def _whole_kind(reader: Reader, name: str, folder: str) -> ResourceKind | None:
    """The folder's kind, if Studio keeps it and all of it was read. Studio never capitalises or nests folders."""
    kind = KINDS_BY_FOLDER[name.lower()]
    read = [reader.read(file) for file in reader.tree.json_files(folder)]
    if name[0].isupper() or reader.tree.listing(folder).folders or not any(contents.by_factory for contents in read):
        return None
    return None if any(contents.gaps or contents.doubt or contents.is_template for contents in read) else kind


def _of_fabric(file: str, resources: Iterable[Resource]) -> bool:
    pipeline = next((resource for resource in resources if resource.kind is ResourceKind.PIPELINE), None)
    if pipeline is None:
        return False
    text = pipeline.document.text
    return bool(pipeline.aliases) or file.endswith(FABRIC_FILE) or any(word in text for word in _FABRIC_TEXT)


def folder_groups(reader: Reader, files: list[str]) -> Iterator[FactoryFiles]:
    """The git layouts and the folders of loose files that hold the files."""
    by_folder: dict[str, list[str]] = {}
    for file in files:
        contents = reader.read(file)
        if (contents.by_factory or contents.doubt or contents.suspect) and not (
            contents.is_template or is_fabric(file) or is_beside_pipelines(file)
        ):
            by_folder.setdefault(file.rpartition(os.sep)[0] or os.sep, []).append(file)
    by_root: dict[str, list[str]] = {}
    for folder, members in by_folder.items():
        if folder_kind(folder):
            by_root.setdefault(os.path.dirname(folder), []).extend(members)
        else:
            yield from _loose(reader, folder, members)
    for root, members in by_root.items():
        yield _git_layout(reader, root, members)
