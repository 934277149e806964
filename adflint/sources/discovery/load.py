"""From the paths that the user gave to factories."""

import os
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import closing
from functools import partial
from typing import NamedTuple

from adflint.model.deployment import ParameterFile
from adflint.model.documents import Document, ReadError, UsageError
from adflint.model.factories import Factory, Repository, Unread
from adflint.model.gaps import Gap, GapKind, Gaps
from adflint.model.resources import Resource
from adflint.service.products import ResourceKind
from adflint.sources.arm.open_settings import open_settings
from adflint.sources.definitions.fabric_items import is_beside_pipelines, library_folder, value_set_name
from adflint.sources.definitions.kinds import folder_kind
from adflint.sources.definitions.shape import shape_error
from adflint.sources.deployment.recognition import given_parameters, is_csv, may_be_config
from adflint.sources.discovery.classify import Reader, is_export, is_fabric, is_part
from adflint.sources.discovery.deployment_targets import DeploymentTargets, with_given
from adflint.sources.discovery.layouts import FactoryFiles, folder_groups, is_other_studio_folder
from adflint.sources.discovery.nearby import Nearby
from adflint.sources.discovery.search_roots import surround
from adflint.sources.files.json import parse_document
from adflint.sources.files.trees import (
    Disk,
    StandardInput,
    Tree,
    error_in,
    is_json,
    read_document,
    shown,
)
from adflint.sources.files.walk import walk


class Target(NamedTuple):
    """A whole factory, and those of its resources that the paths asked for."""

    factory: Factory
    resources: tuple[Resource, ...]


class Loaded(NamedTuple):
    """`gaps` starts with what was not read, and grows as the command works."""

    targets: list[Target]
    gaps: Gaps

    @property
    def errors(self) -> list[ReadError]:
        return self.gaps.errors


def load(
    paths: Iterable[str],
    allow_empty: bool = False,
    exclude: Callable[[str], bool] = lambda file: False,
    parameters: str | None = None,
) -> Loaded:
    """Read the paths, each with the rest of its factory; "-" is standard input.

    A path with no definitions is an error unless allowed. `exclude` is given a file's absolute path. An excluded
    file gives no findings and no errors, but references to what it defines still resolve. `parameters` is the path of
    a parameter file for the template among the paths, or of a value set for the variable libraries.
    """
    given = value_set = None
    if parameters and library_folder(os.path.abspath(parameters)):
        document = read_document(parameters)
        value_set = value_set_name(document, parse_document(document))
    elif parameters:
        given = given_parameters(read_document(parameters))
    loading = _Loading(exclude, given, value_set)
    # Absolute paths tell files apart; the user's own spelling is what reports show.
    spellings: dict[str, str] = {}
    files_by_path: dict[str, list[str]] = {}
    named: set[str] = set()
    for path in dict.fromkeys(paths):
        if path == "-":
            piped = StandardInput()
            loading.read(piped, [piped.file], {piped.file})
            files_by_path[path] = [piped.file]
        elif os.path.exists(path):
            if os.path.isdir(path):
                found = dict(walk(path, loading.errors, _may_hold_definitions))
            else:
                found = {os.path.abspath(path): shown(path)}
                named.update(() if allow_empty else found)
            spellings |= found
            files_by_path[path] = list(found)
        else:
            loading.errors.append(ReadError(path, "no such file or folder"))
    excluded = set(filter(exclude, spellings))
    disk = Disk(spellings, not any(map(os.path.isabs, files_by_path)))
    loading.read(disk, sorted(file for file in spellings if not _is_archive(file)), named, excluded)
    surround([target.factory for target in loading.targets], [one for one in files_by_path if one != "-"])
    for file in sorted(filter(_is_archive, spellings)):
        if file in excluded:
            loading.accounted.add(file)
        else:
            loading.read_archive(file, spellings[file], file in named)
    for path, files in files_by_path.items():
        if not allow_empty and loading.accounted.isdisjoint(files):
            loading.errors.append(ReadError(path, loading.why_nothing(files)))
    if given and not given.template and not loading.errors:
        raise UsageError("--parameters goes with the ARM template of a factory, and the paths hold none.")
    if parameters and value_set is not None:
        _name_the_value_set(loading, parameters)
    return loading.result()


def _name_the_value_set(loading: "_Loading", path: str) -> None:
    """A proof that rests on its values has to be replayed with them."""
    workspaces = [factory for factory, _ in loading.targets if factory.of_kind(ResourceKind.VARIABLE_LIBRARY)]
    if not (workspaces or loading.errors):
        raise UsageError(
            "A value set goes with a Fabric workspace that has variable libraries, and the paths hold none."
        )
    for resource in (resource for factory in workspaces for resource in factory.resources):
        resource.document.deployed_with = path


class _Loading:
    """`accounted` are the files that held definitions, whether those were read, refused or left out on purpose."""

    def __init__(self, exclude: Callable[[str], bool], given: ParameterFile | None, value_set: str | None) -> None:
        self._value_set = value_set
        self._exclude = exclude
        self._given = given
        self.targets: list[Target] = []
        self.gaps = Gaps()
        self.errors = self.gaps.errors
        self.unmatched: dict[str, ReadError] = {}
        self.accounted: set[str] = set()
        self.version_1: set[str] = set()
        self.undeployed: set[str] = set()

    def read(
        self, tree: Tree, files: list[str], named: set[str], excluded: Iterable[str] = (), strict: bool = False
    ) -> None:
        """With `strict`, a file that cannot be read is an error if no other gave a definition."""
        others = {one for one in set(map(os.path.dirname, files)) if is_other_studio_folder(tree, one)}
        files = [file for file in files if os.path.dirname(file) not in others] if others else files
        repeats = _repeats(files)
        for file in sorted(repeats):
            self._pass_over(GapKind.REPEAT, tree, file, "another template in its folder holds the same factory")
        self.accounted |= repeats
        wanted = set(files).difference(repeats, excluded)
        reader, nearby = Reader(tree, wanted, named, self._given, self._value_set), Nearby(tree, files)
        deployments = DeploymentTargets(reader, nearby)
        self.unmatched |= deployments.unmatched
        self.gaps.add_unread(deployments.unmatched.values())
        self.accounted.update(deployments.anchors)
        for group in with_given(
            reader, deployments.joined(_groups(reader, sorted({*wanted, *deployments.anchors.values()})))
        ):
            asked = [file for file in group.resources if file in wanted]
            # Among definitions, a file that cannot be read is taken to be one too.
            for contents in map(
                reader.read, asked if any(some for file, some in group.resources.items() if file) else ()
            ):
                contents.errors += [contents.doubt] if contents.doubt else []
                self.gaps.add_unread(filter(None, [contents.suspect]))
            unread = [
                Unread(
                    error,
                    ResourceKind.PIPELINE if is_fabric(file) else folder_kind(os.path.dirname(file)),
                    contents.names,
                )
                for file, contents in (
                    (file, reader.read(file)) for file in group.resources if file and not self._exclude(file)
                )
                if (error := next(iter(contents.errors), contents.doubt))
            ]
            if reported := tuple(
                {one: None for file in asked for one in group.resources[file] if one.kind is not ResourceKind.NOTEBOOK}
            ):
                factory = _FactoryWithNeighbours(group._replace(unread=unread), reported, self.gaps)
                factory.defined_nearby = partial(nearby.definer, group.root)
                self.targets.append(Target(factory, reported))
        strict = strict and not any(reader.read(file).by_factory for file in wanted)
        for file in sorted(wanted):
            contents = reader.read(file)
            if strict and contents.failure:
                contents.errors.append(contents.failure)
            self.errors += contents.errors
            self.gaps.add_unread([contents.suspect] if contents.suspect and contents.failure else [])
            if contents.links and contents.by_factory and not is_part(file):
                self._pass_over(GapKind.UNREAD, tree, file, "the templates that it links to by their address")
            if contents.version_1:
                self.version_1.add(file)
                self._pass_over(GapKind.VERSION_1, tree, file, "it is for Data Factory version 1")
            for name in contents.undeployed:
                self.undeployed.add(file)
                reason = f'too little of "{name}" is known until deployment'
                self._pass_over(GapKind.UNDEPLOYED, tree, file, reason)
            if contents.is_template:
                self.gaps.add(*(gap for resource in contents.resources for gap in open_settings(resource)))
            if contents.by_factory or contents.errors:
                self.accounted.add(file)
        self._count_excluded(reader, [file for file in files if file not in wanted and file not in repeats])

    def _pass_over(self, kind: GapKind, tree: Tree, file: str, reason: str) -> None:
        path, member = tree.address(file)
        self.gaps.add(Gap.of(kind, error_in(Document(path, "", member=member), reason)))

    def _count_excluded(self, reader: Reader, files: list[str]) -> None:
        for file in files:
            contents = reader.read(file)
            if contents.by_factory or contents.errors or contents.doubt or contents.version_1 or contents.deployment:
                self.accounted.add(file)
                self._pass_over(GapKind.EXCLUDED, reader.tree, file, "the configuration excludes it")

    def read_archive(self, file: str, path: str, named: bool) -> None:
        from adflint.sources.files.archives import Archive

        try:
            with closing(Archive(file, path)) as archive:
                members = [
                    member
                    for member in archive.members
                    if is_json(os.path.basename(member)) or is_beside_pipelines(member)
                ]
                named = named or any(
                    is_export(one) or is_fabric(one) or folder_kind(os.path.dirname(one)) == ResourceKind.PIPELINE
                    for one in members
                )
                archive.require_limits()
                self.read(archive, members, set(), strict=named)
        except ReadError as error:
            # A walk meets archives that have nothing to do with pipelines.
            if named:
                self.errors.append(error)
                self.accounted.add(file)
            else:
                self.gaps.add_unread([error])
            return
        if not self.accounted.isdisjoint(members):
            self.accounted.add(file)

    def why_nothing(self, files: list[str]) -> str:
        if not self.version_1.isdisjoint(files):
            return "holds only definitions for Data Factory version 1, which adflint does not check"
        if not self.undeployed.isdisjoint(files):
            return "holds only definitions that are not known until the template is deployed"
        if len(files) == 1 and files[0] in self.unmatched:
            return f"{self.unmatched[files[0]].message}. Give the factory's folder too"
        return "no Data Factory, Synapse or Fabric definitions found"

    def result(self) -> Loaded:
        targets = sorted(self.targets, key=lambda target: target.factory.root)
        errors = {(one.path, one.line or 0, one.column or 0, one.message): one for one in self.errors}
        self.errors[:] = [errors[key] for key in sorted(errors)]
        return Loaded(targets, self.gaps)


def _repeats(files: list[str]) -> set[str]:
    """A publish folder holds its factory as one template, as linked ones, and as partial ones. The first will do."""
    ranks = {"linkedtemplates": 1, "partialarmtemplates": 2}
    forms = {file: (os.path.dirname(file), 0) for file in files if is_export(file)}
    for file in filter(is_part, files):
        home, name = os.path.split(os.path.dirname(file))
        if name.lower() in ranks:
            forms[file] = home, ranks[name.lower()]
    best = dict(sorted(forms.values(), reverse=True))
    return {file for file, (home, rank) in forms.items() if rank > best[home]}


def _groups(reader: Reader, files: list[str]) -> Iterator[FactoryFiles]:
    """The factories that hold the files."""
    if fabric := [file for file in files if is_fabric(file) or is_beside_pipelines(file)]:
        from adflint.sources.discovery.fabric import workspaces

        yield from workspaces(reader, fabric)
    if templates := [file for file in files if reader.read(file).is_template]:
        from adflint.sources.discovery.exports import template_groups

        yield from template_groups(reader, templates)
    yield from folder_groups(reader, files)


def _is_archive(name: str) -> bool:
    return name.lower().endswith(".zip")


def _may_hold_definitions(file: str) -> bool:
    return (
        is_json(os.path.basename(file))
        or _is_archive(file)
        or is_beside_pipelines(file)
        or (is_csv(file) and may_be_config(file))
    )


class _FactoryWithNeighbours(Factory):
    """A neighbour that cannot be read is there by name, so no reference to it dangles, but it is never found."""

    def __init__(self, group: FactoryFiles, validated: Collection[Resource], gaps: Gaps) -> None:
        # A variable library has several files.
        resources = dict.fromkeys(resource for some in group.resources.values() for resource in some)
        super().__init__(group.root, resources, group.service, group.complete)
        self._readable = dict.fromkeys(validated, True)
        self.unread += group.unread
        self.repository = Repository("", gaps)
        gaps.add_unread(file.error for file in group.unread)

    def find(self, kind: ResourceKind, name: str) -> Resource | None:
        resource = self._named.get((kind, name.lower()))
        if resource and resource not in self._readable:
            error = shape_error(resource)
            self._readable[resource] = error is None
            if error:
                self.unread.append(Unread(error, kind, resource.known_as))
                self.gaps.add_unread([error])
        return resource if resource and self._readable[resource] else None
