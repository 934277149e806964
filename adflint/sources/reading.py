"""Reads each file of a tree once, and tells a broken definition from a file that never was one."""

import os

from adflint.model.documents import Document, Json, ReadError
from adflint.sources.contents import Contents
from adflint.sources.definitions import read_definitions, stem_of
from adflint.sources.files import decode, parse_document, without_comments
from adflint.sources.kinds import REFERRED_KINDS, folder_kind, reads_as_definition, reads_as_version_1
from adflint.sources.trees import Tree

FABRIC_FILE = "pipeline-content.json"
OLD_EXPORT = "arm_template.json"


def is_export(file: str) -> bool:
    """Whether the name is one that Studio gives to the template of a whole factory."""
    return file.lower().endswith(("armtemplateforfactory.json", "templateforworkspace.json", os.sep + OLD_EXPORT))


def is_part(file: str) -> bool:
    """Whether the name is one that Studio gives to a linked or partial template."""
    return os.path.basename(file).lower().startswith("armtemplate_")


def is_fabric(file: str) -> bool:
    folder, _, name = file.lower().rpartition(os.sep)
    return name == FABRIC_FILE and folder.endswith(".datapipeline")


class Reader:
    """The user takes each of the `named` files for a definition.

    Files that are not `wanted` are read only for references to them, so what they define is not validated yet.
    """

    def __init__(self, tree: Tree, wanted: set[str], named: set[str]) -> None:
        self.tree = tree
        self._wanted = wanted
        self._named = named
        self._read: dict[str, Contents] = {}

    def read(self, file: str) -> Contents:
        if file not in self._read:
            self._read[file] = self._contents(file)
        return self._read[file]

    def json(self, file: str) -> tuple[Document, Json]:
        """A file that only describes definitions. Raises `ReadError`."""
        document = decode(self.tree.content(file), *self.tree.address(file))
        return document, parse_document(document)

    def _contents(self, file: str) -> Contents:
        content, fabric = b"", is_fabric(file)
        expected = "pipeline" if fabric else folder_kind(file.rpartition(os.sep)[0])
        try:
            content = self.tree.content(file)
            document = decode(content, *self.tree.address(file))
            document.fix_instead = self.tree.fix_instead
            data = _parse(document, file not in self._wanted)
        except ReadError as error:
            return self._unreadable(file, content, error, expected)
        if _is_template(data):
            from adflint.sources.arm.templates import read_template

            contents = read_template(document, data)
        else:
            contents = read_definitions(document, data, stem_of(file), expected, fabric or file in self._named)
        if contents.doubt and (fabric or (expected == "pipeline" and file in self._named)):
            contents.errors.append(contents.doubt)
        if file in self._wanted:
            contents.validate()
        return contents

    def _unreadable(self, file: str, content: bytes, error: ReadError, expected: str | None) -> Contents:
        contents = Contents()
        contents.gaps.update([expected] if expected else REFERRED_KINDS)
        # Too little may be left of a pipeline to know it by anything but its folder.
        stub = expected == "pipeline" and content.count(b":") < 3
        if reads_as_version_1(content):
            contents.version_1 = True
            return contents
        contents.failure = error
        by_name = file in self._named or is_fabric(file) or is_export(file) or is_part(file)
        if stub or by_name or reads_as_definition(content):
            contents.errors.append(error)
        elif expected:
            contents.doubt = error
        return contents


def _parse(document: Document, quick: bool) -> Json:
    try:
        return parse_document(document, quick=quick)
    except ReadError:
        text = document.text
        if not ("deploymentTemplate.json" in text or ('"resources"' in text and '"apiVersion"' in text)):
            raise
    # Azure takes comments and line breaks in strings in a template, though nowhere else.
    document.json_text = without_comments(text)
    return parse_document(document, multiline=True)


def _is_template(data: Json) -> bool:
    if not isinstance(data, dict) or "properties" in data:
        return False
    return "resources" in data or "Resources" in data
