"""Fabric's git layout: one folder for each item, in folders of the user's own.

Nothing marks the top of a workspace. Folders count as one workspace if one lies in another that holds items, or if a
pipeline in one calls a pipeline in the other.
"""

import os
from collections import Counter
from collections.abc import Iterator

from adflint.model.documents import Document, Json, Place, ReadError
from adflint.model.json import as_text, dig
from adflint.model.libraries import bindings
from adflint.model.pipelines import Pipeline
from adflint.model.resources import Resource
from adflint.service.activity_types import CALLS, FABRIC_NOTEBOOK
from adflint.service.products import FABRIC, ResourceKind
from adflint.sources.definitions.contents import stem_of
from adflint.sources.definitions.fabric_items import (
    SCHEDULES,
    VALUE_SETS,
    library_folder,
    read_library,
    read_schedules,
)
from adflint.sources.discovery.classify import Reader, is_fabric
from adflint.sources.discovery.layouts import NOT_ASKED, FactoryFiles
from adflint.sources.files.positions import error_at
from adflint.sources.files.trees import Tree

_ITEMS = (".datapipeline", ".notebook", ".lakehouse", ".warehouse", ".variablelibrary", ".copyjob", ".dataflow")
_MAX_FOLDER_DEPTH = 10
# Files that describe an item, with the way to its name and to its id. The last two are the older form.
_DESCRIPTIONS = {
    ".platform": (("metadata", "displayName"), ("config", "logicalId")),
    "item.metadata.json": (("displayName",), ("logicalId",)),
    "item.config.json": (("displayName",), ("logicalId",)),
}


def workspaces(reader: Reader, files: list[str]) -> Iterator[FactoryFiles]:
    tree = reader.tree
    tops = {_surroundings(tree, folder) for folder in {_holder(file) for file in files}}
    for top in sorted(tops):
        if not any(_is_under(top, other) for other in tops):
            inside = (file for item in _items(tree, top, 2 * _MAX_FOLDER_DEPTH) for file in tree.json_files(item))
            found = {*filter(is_fabric, inside), *(one for one in files if _is_under(one, top) and is_fabric(one))}
            yield from _split(reader, top, sorted(found))


def _holder(file: str) -> str:
    return os.path.dirname(library_folder(file) or os.path.dirname(file))


def _is_under(path: str, folder: str) -> bool:
    return path != folder and path.startswith(os.path.join(folder, ""))


def _is_item(tree: Tree, folder: str) -> bool:
    name = os.path.basename(folder)
    return name.lower().endswith(_ITEMS) or ("." in name and ".platform" in tree.listing(folder).files)


def _folders(tree: Tree, folder: str) -> list[str]:
    names = tree.listing(folder).folders
    return [os.path.join(folder, name) for name in names if name[0] != "." and name != "node_modules"]


def _has_items(tree: Tree, folder: str, depth: int = 0) -> bool:
    inner = _folders(tree, folder)
    return any(_is_item(tree, one) for one in inner) or (
        depth > 0 and any(_has_items(tree, one, depth - 1) for one in inner)
    )


def _surroundings(tree: Tree, folder: str) -> str:
    """The highest folder that may still be part of the same workspace."""
    for _ in range(_MAX_FOLDER_DEPTH):
        parent = os.path.dirname(folder)
        if tree.is_top(folder) or parent in (os.path.dirname(parent), os.path.expanduser("~")):
            break
        others = [one for one in _folders(tree, parent) if one != folder]
        # In a folder that is mostly something else, the search goes no further.
        if not _has_items(tree, parent) and (
            len(others) > 30 or 2 * sum(_has_items(tree, one, 2) for one in others) < len(others)
        ):
            break
        folder = parent
    return folder


def _items(tree: Tree, folder: str, depth: int) -> Iterator[str]:
    for inner in _folders(tree, folder):
        if _is_item(tree, inner):
            yield inner
        elif depth and not tree.is_link(inner):
            yield from _items(tree, inner, depth - 1)


def _split(reader: Reader, top: str, files: list[str]) -> list[FactoryFiles]:
    homes = {file: _home(reader.tree, _holder(file), top) for file in files}
    pipelines = {file: pipeline for file in files if (pipeline := _read_item(reader, file))}
    joined = {home: {home} for home in homes.values()}
    by_id: dict[str, set[str]] = {}
    for file, pipeline in pipelines.items():
        for alias in pipeline.aliases:
            by_id.setdefault(alias.lower(), set()).add(homes[file])
    for file, pipeline in pipelines.items() if len(joined) > 1 else ():
        for call in pipeline.of_type(*CALLS):
            if other := _nearest(homes[file], by_id.get(call.callee.lower(), set())):
                both = joined[homes[file]] | joined[other]
                joined.update(dict.fromkeys(both, both))
    parts = sorted({tuple(sorted(part)) for part in joined.values()})
    roots = [os.path.commonpath(part) for part in parts]
    runs_notebooks = any(FABRIC_NOTEBOOK in pipeline.types for pipeline in pipelines.values())
    notebooks = list(_notebooks(reader, top)) if runs_notebooks else []
    groups = []
    for part, root in zip(parts, roots, strict=True):
        members = {file: reader.read(file).resources for file in files if homes[file] in part}
        members |= _schedules(reader, {file: pipelines.get(file) for file in members})
        complete = [ResourceKind.NOTEBOOK] if notebooks and all(resource.aliases for resource in notebooks) else []
        members[NOT_ASKED] = [*notebooks]
        groups.append(FactoryFiles(root if roots.count(root) == 1 else part[0], members, FABRIC, complete))
    return _with_libraries(reader, top, groups)


def _schedules(reader: Reader, pipelines: dict[str, Pipeline | None]) -> dict[str, list[Resource]]:
    names = Counter(pipeline.name.lower() for pipeline in pipelines.values() if pipeline)
    found = {}
    for folder, pipeline in ((os.path.dirname(file), pipeline) for file, pipeline in pipelines.items()):
        if pipeline and SCHEDULES in reader.tree.listing(folder).files:
            contents = reader.read(file := os.path.join(folder, SCHEDULES))
            reference = pipeline.aliases[-1] if names[pipeline.name.lower()] > 1 and pipeline.aliases else pipeline.name
            try:
                for schedule in read_schedules(*reader.json(file), pipeline, reference):
                    contents.add(schedule)
            except ReadError as error:
                contents.errors.append(error)
            # An empty list of schedules is read too.
            contents.by_factory.setdefault("", [])
            found[file] = contents.resources
    return found


def _with_libraries(reader: Reader, top: str, groups: list[FactoryFiles]) -> list[FactoryFiles]:
    """Each workspace gets the nearest library of each name that it binds. A library is checked with only one."""
    items = _items(reader.tree, top, 2 * _MAX_FOLDER_DEPTH) if groups else ()
    defaults = (file for folder in items for file in reader.tree.json_files(folder) if library_folder(file))
    libraries = {os.path.dirname(file): _library(reader, file) for file in defaults}
    users: dict[str, list[FactoryFiles]] = {folder: [] for folder in libraries}
    for group in groups if libraries else ():
        held = (resource for resources in group.resources.values() for resource in resources)
        for name in sorted({binding.library.lower() for resource in held for binding in bindings(resource)}):
            if folder := _nearest(
                group.root, {folder for folder, (own, _) in libraries.items() if own.lower() == name}
            ):
                users[folder].append(group)
    for folder, (_, files) in libraries.items():
        owner = max(users[folder] or groups, key=lambda group: len(os.path.commonpath([group.root, folder])))
        owner.resources.update({file: reader.read(file).resources for file in files})
        for group in (group for group in users[folder] if group is not owner):
            group.resources[NOT_ASKED] += reader.read(files[0]).resources
    # Only where every library was read, and one is the workspace's own, is another surely missing.
    all_read = all(reader.read(files[0]).resources for _, files in libraries.values())
    return [
        group._replace(complete=[*group.complete, ResourceKind.VARIABLE_LIBRARY])
        if all_read and any(_is_under(folder, group.root) for folder in libraries)
        else group
        for group in groups
    ]


def _library(reader: Reader, variables: str) -> tuple[str, list[str]]:
    """Its name and its files, whose contents get the library or the reason why it was not read."""
    tree, folder = reader.tree, os.path.dirname(variables)
    sets = (os.path.join(folder, name) for name in tree.listing(folder).folders if name.lower() == VALUE_SETS)
    files = [variables, *(file for inner in sets for file in tree.json_files(inner))]
    errors: list[ReadError] = []
    name = _identity(reader, folder, errors)[0] or stem_of(folder)
    try:
        library = read_library(name, list(map(reader.json, files)))
        library.active = reader.value_set
    except ReadError as error:
        errors.append(error)
    for contents in map(reader.read, files):
        contents.errors += errors
        if not errors:
            contents.add(library)
    return name, files


def _notebooks(reader: Reader, top: str) -> Iterator[Resource]:
    """Only their names and ids are read here."""
    for folder in _items(reader.tree, top, 2 * _MAX_FOLDER_DEPTH):
        if folder.lower().endswith(".notebook"):
            name, aliases = _identity(reader, folder, [])
            yield Resource(
                ResourceKind.NOTEBOOK, name, {}, Document(reader.tree.address(folder)[0], ""), aliases=aliases
            )


def _home(tree: Tree, folder: str, top: str) -> str:
    """The highest folder, from here up to `top`, that holds items."""
    home = folder
    while _is_under(folder, top):
        folder = os.path.dirname(folder)
        home = folder if _has_items(tree, folder) else home
    return home


def _nearest(home: str, others: set[str]) -> str | None:
    """Copies of a workspace, as for test and production, share their ids."""
    ranked = sorted((-len(os.path.commonpath([home, other])), other != home, other) for other in others)
    return ranked[0][2] if ranked and not (len(ranked) > 1 and ranked[0][:2] == ranked[1][:2]) else None


def _read_item(reader: Reader, file: str) -> Pipeline | None:
    """The pipeline, with the name and id that the files beside it give."""
    contents, folder = reader.read(file), os.path.dirname(file)
    pipeline = next((one for one in contents.resources if isinstance(one, Pipeline)), None)
    own, aliases = _identity(reader, folder, contents.errors)
    if pipeline:
        pipeline.name, pipeline.aliases = own or pipeline.name, (*pipeline.aliases, *aliases)
    else:
        contents.names |= {name.lower() for name in (own, *aliases)}
    return pipeline


def _identity(reader: Reader, folder: str, errors: list[ReadError]) -> tuple[str, tuple[str, ...]]:
    """An item's name and ids."""
    own, aliases = os.path.basename(folder).rpartition(".")[0], []
    for name in filter(_DESCRIPTIONS.__contains__, reader.tree.listing(folder).files):
        try:
            title, logical_id = _description(reader, os.path.join(folder, name))
        except ReadError as error:
            errors.append(error)
        else:
            own = title or own
            aliases += [logical_id] if logical_id else []
    return own, tuple(aliases)


def _description(reader: Reader, file: str) -> list[Json]:
    document, data = reader.json(file)
    pointers = _DESCRIPTIONS[os.path.basename(file)]
    for pointer in pointers:
        if not isinstance(dig(data, *pointer), str | None):
            raise error_at(Place(document, pointer), f'"{pointer[-1]}" must be text')
    return [as_text(dig(data, *pointer)) for pointer in pointers]
