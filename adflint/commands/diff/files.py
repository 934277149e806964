"""The files beside the definitions: which of them changed, and what of that can be compared."""

import filecmp
import os
from collections.abc import Callable, Hashable, Iterator
from contextlib import suppress
from functools import cached_property

from adflint.commands.diff.companions import PROCEDURE, Companion, notebook_of, read_companions
from adflint.commands.diff.tables import TABLE_KINDS
from adflint.languages.sql.lexer import read_name
from adflint.model.deployment import ParameterDefinition
from adflint.model.documents import Document, Pointer, ReadError
from adflint.model.gaps import Gap, GapKind
from adflint.model.json import as_list, as_text, dig
from adflint.model.libraries import Library
from adflint.model.pipelines import Activity, Pipeline
from adflint.model.resources import Resource
from adflint.service.products import ResourceKind
from adflint.sources.code.notebooks import notebooks_of
from adflint.sources.code.procedures import versions
from adflint.sources.code.queries import procedure_calls
from adflint.sources.code.scripts import sql_objects
from adflint.sources.discovery.load import Loaded
from adflint.sources.files.git import ENDINGS
from adflint.sources.files.json import parse_document
from adflint.sources.files.walk import walk


class Version:
    """One of the two sides: the `path` that was given, and what was read there. Files go by their absolute paths."""

    def __init__(self, path: str, loaded: Loaded, is_folder: bool, excluded: Callable[[str], bool]) -> None:
        self.path = os.path.abspath(path)
        self.loaded = loaded
        self.is_folder = is_folder
        self.folder = self.path if is_folder else os.path.dirname(self.path)
        self.excluded = excluded

    def place(self, file: str) -> str:
        """The same in both versions."""
        return os.path.relpath(file, self.folder).replace(os.sep, "/")

    def file(self, place: str) -> str:
        return os.path.normpath(os.path.join(self.folder, place))

    @cached_property
    def users(self) -> dict[Hashable, list[Activity]]:
        """The activities that run each procedure, by its key, and each notebook or procedure, by its file."""
        found: dict[Hashable, list[Activity]] = {}
        for factory, resources in self.loaded.targets:
            notebooks = notebooks_of(factory)
            for activity in (each for one in resources if isinstance(one, Pipeline) for each in one.active):
                keys: list[Hashable] = []
                if activity.spec.notebook and (notebook := notebooks.run_by(activity)):
                    keys += [(ResourceKind.NOTEBOOK, notebook.name.lower()), os.path.abspath(notebook.path)]
                for name in (procedure_call.call.procedure for procedure_call in procedure_calls(activity, factory)):
                    keys += [(PROCEDURE, name.key), *(os.path.abspath(one.path) for one in versions(factory, name))]
                for key in dict.fromkeys(keys):
                    found.setdefault(key, []).append(activity)
        return found

    def users_of(self, companion: Companion) -> list[Activity]:
        if companion.kind == PROCEDURE:
            return self.users.get((PROCEDURE, companion.key), [])
        return self.users.get(companion.file) or self.users.get((companion.kind, companion.key), [])

    def defines(self, companion: Companion) -> bool:
        """Whether some file here has a version of this procedure, table or view, as migrations do."""
        name = read_name(companion.name) if companion.kind in (PROCEDURE, *TABLE_KINDS) else None
        find = versions if companion.kind == PROCEDURE else sql_objects
        return any(find(target.factory, name) for target in self.loaded.targets) if name else False

    @cached_property
    def notebooks(self) -> list[Resource]:
        """Those that a Synapse workspace under the path defines."""
        found = (one for target in self.loaded.targets for one in target.factory.of_kind(ResourceKind.NOTEBOOK))
        return [
            resource
            for resource in dict.fromkeys(found)
            if resource.document.text and not self.excluded(file := os.path.abspath(resource.document.path))
            if (self.is_folder and not self.place(file).startswith("../")) or file == self.path
        ]

    @cached_property
    def read(self) -> dict[str, list[Resource]]:
        """The files whose definitions are compared as resources."""
        found: dict[str, list[Resource]] = {}
        for resource in (*(one for target in self.loaded.targets for one in target.resources), *self.notebooks):
            if not isinstance(resource, ParameterDefinition):
                file = os.path.abspath(resource.document.path)
                found.setdefault(file, []).append(resource)
                for document in resource.documents if isinstance(resource, Library) else ():
                    found.setdefault(os.path.abspath(document.path), [])
                # It has the name of a Fabric item.
                found.setdefault(os.path.join(os.path.dirname(file), ".platform"), [])
        return found

    def places(self) -> set[str]:
        """Of the files under the path, and of those elsewhere that its pipelines run."""
        files = [one for one in self.users if isinstance(one, str)]
        if self.is_folder and os.path.isdir(self.path):
            files += [file for file, _ in walk(self.path, [], lambda file: file.lower().endswith(ENDINGS))]
        elif self.path.lower().endswith(".sql"):
            files.append(self.path)
        return {self.place(file) for file in files if not self.excluded(file)}


class FileChanges:
    """The companions in the files that differ, for each version, and what else differs."""

    def __init__(self, old: Version, new: Version) -> None:
        self.companions: tuple[list[Companion], list[Companion]] = [], []
        # Their paths start at the folder that is compared.
        self.uncompared: list[Gap] = []
        self._sides = old, new
        self._notebooks()
        for place in sorted(old.places() | new.places()):
            files = old.file(place), new.file(place)
            if files[0] not in old.read and files[1] not in new.read and not _are_same(*files):
                self._file(place, files)
        self._templates()

    def _notebooks(self) -> None:
        shared = set.intersection(*({(one.name, one.document.text) for one in side.notebooks} for side in self._sides))
        for side, found in zip(self._sides, self.companions, strict=True):
            for one in (one for one in side.notebooks if (one.name, one.document.text) not in shared):
                try:
                    found.append(notebook_of(one))
                except ReadError as error:
                    found.append(Companion(one.kind, one.name, one.name.lower(), "", unread=True))
                    self.uncompared.append(Gap(GapKind.UNCOMPARED, side.place(one.document.path), _unreadable(error)))

    def _file(self, place: str, files: tuple[str, str]) -> None:
        there = list(map(os.path.isfile, files))
        try:
            read = [read_companions(file, place) if os.path.isfile(file) else ([], None) for file in files]
        except ReadError as error:
            self.uncompared.append(Gap(GapKind.UNCOMPARED, place, _unreadable(error)))
            return
        for found, (companions, _) in zip(self.companions, read, strict=True):
            found += companions
        # Those of a notebook that is told as new or removed.
        describes = place.endswith(".Notebook/.platform") and not all(there)
        if read[0][1] != read[1][1] and not describes:
            message = "it changed" if all(there) else "it is new" if there[1] else "it is removed"
            partly = any(companions for companions, _ in read)
            self.uncompared.append(
                Gap(GapKind.UNCOMPARED, place, "its statements outside definitions changed" if partly else message)
            )

    def _templates(self) -> None:
        old, new = (dict(_passed_over(side)) for side in self._sides)
        for place, type_, name in old | new:
            key = place, type_, name
            if old.get(key) != new.get(key):
                what = "changed" if key in old and key in new else "is new" if key in new else "is removed"
                self.uncompared.append(
                    Gap(
                        GapKind.UNCOMPARED,
                        place or os.path.basename(self._sides[1].path),
                        f"its resource {name} of the type {type_} {what}",
                    )
                )


def _passed_over(side: Version) -> Iterator[tuple[tuple[str, str, str], Hashable]]:
    """The resources of templates that were not read, such as credentials and private endpoints."""
    for file, resources in side.read.items():
        read: dict[Document, set[Pointer]] = {}
        for resource in (one for one in resources if one.pointer[:1] == ("resources",)):
            read.setdefault(resource.document, set()).add(resource.pointer[:2])
        for document, pointers in read.items():
            with suppress(ReadError):
                for at, entry in enumerate(as_list(dig(parse_document(document, True), "resources"))):
                    if ("resources", at) not in pointers:
                        place = side.place(file) if side.is_folder else ""
                        yield (
                            (place, as_text(dig(entry, "type")), as_text(dig(entry, "name"))),
                            repr(dig(entry, "properties")),
                        )


def _are_same(old: str, new: str) -> bool:
    if not (os.path.isfile(old) and os.path.isfile(new)):
        return os.path.isfile(old) == os.path.isfile(new)
    with suppress(OSError):
        return filecmp.cmp(old, new, shallow=False)
    return False


def _unreadable(error: ReadError) -> str:
    return f"it changed, and a version of it could not be read: {error.message}"
