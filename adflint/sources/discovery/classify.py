"""Reads each file of a tree once, and tells a broken definition from a file that never was one."""

import os
import re

from adflint.model.deployment import ParameterFile
from adflint.model.documents import Document, Json, ReadError
from adflint.service.products import ResourceKind
from adflint.sources.definitions.contents import Contents, read_definitions, stem_of
from adflint.sources.definitions.fabric_items import is_beside_pipelines
from adflint.sources.definitions.key_case import parse_definitions
from adflint.sources.definitions.kinds import NAMED_KINDS, folder_kind, reads_as_definition, reads_as_version_1
from adflint.sources.deployment import recognition
from adflint.sources.files.json import parse_document, without_comments, without_trailing_commas
from adflint.sources.files.trees import Tree, decode, error_in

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
    Templates are read with the values of the parameter file that is `given`, and libraries with the `value_set`.
    """

    def __init__(
        self,
        tree: Tree,
        wanted: set[str],
        named: set[str],
        given: ParameterFile | None = None,
        value_set: str | None = None,
    ) -> None:
        self.tree = tree
        self.value_set = value_set
        self.given = given
        self.wanted = wanted
        self._named = named
        self._read: dict[str, Contents] = {}

    def read(self, file: str) -> Contents:
        if file not in self._read:
            self._read[file] = self._table(file) if recognition.is_csv(file) else self._contents(file)
        return self._read[file]

    def json(self, file: str) -> tuple[Document, Json]:
        """A file that only describes definitions. Raises `ReadError`."""
        document = decode(self.tree.content(file), *self.tree.address(file))
        return document, parse_document(document)

    def _table(self, file: str) -> Contents:
        contents, above = Contents(), self.tree.listing(os.path.dirname(os.path.dirname(file)))
        expected = recognition.is_stage_file(file) and any(map(folder_kind, above.folders))
        try:
            contents.deployment = recognition.from_csv(self.tree, file, expected)
        except ReadError as error:
            if expected or file in self._named:
                contents.errors.append(error)
            else:
                contents.failure = contents.suspect = error
        return contents

    def _contents(self, file: str) -> Contents:
        if is_beside_pipelines(file):
            # These get their contents when their workspace is read.
            return Contents()
        content, fabric = b"", is_fabric(file)
        expected = ResourceKind.PIPELINE if fabric else folder_kind(file.rpartition(os.sep)[0])
        try:
            content = self.tree.content(file)
            document = decode(content, *self.tree.address(file))
            document.fix_instead = self.tree.fix_instead
            data = _parse(document)
            deployment = None if expected else recognition.from_json(file, document, data)
        except ReadError as error:
            return self._unreadable(file, content, error, expected)
        if deployment:
            contents = Contents()
            contents.deployment = deployment
        elif _is_template(data):
            from adflint.sources.arm.templates import read_template

            # Studio orders its own exports, and a gallery's templates when it imports them.
            is_studios = is_export(file) and not file.lower().endswith(OLD_EXPORT)
            is_ordered = is_studios or "manifest.json" in self.tree.listing(os.path.dirname(file)).files
            contents = read_template(document, data, self.given and self.given.entries, is_part(file), is_ordered)
            if self.given:
                document.deployed_with = self.given.document.path
                document.fix_instead = (
                    f"{self.given.name} if the value is from there, or else in {document.fix_instead}"
                )
        else:
            contents = read_definitions(document, data, stem_of(file), expected, fabric or file in self._named)
        if contents.doubt and (fabric or (expected == "pipeline" and file in self._named)):
            contents.errors.append(contents.doubt)
        if expected and not (contents.by_factory or contents.is_template or contents.version_1 or _is_own(data)):
            contents.suspect = error_in(document, f"it lies among definitions, but has not the form of a {expected}")
        if contents.errors or contents.doubt:
            contents.names |= _names_in(file, content)
        if file in self.wanted:
            contents.validate()
        return contents

    def _unreadable(self, file: str, content: bytes, error: ReadError, expected: ResourceKind | None) -> Contents:
        contents = Contents()
        contents.gaps.update([expected] if expected else NAMED_KINDS)
        # Too little may be left of a pipeline to know it by anything but its folder.
        stub = expected is ResourceKind.PIPELINE and content.count(b":") < 3
        if reads_as_version_1(content):
            contents.version_1 = True
            return contents
        contents.failure, contents.names = error, _names_in(file, content)
        if content.startswith(b"version https://git-lfs"):
            error.message = "this is a Git LFS pointer, and not the file itself. Fetch it with git lfs pull"
            stub = True if expected is ResourceKind.PIPELINE else stub
        by_name = file in self._named or is_fabric(file) or is_export(file) or is_part(file)
        if stub or by_name or recognition.is_definition_file(file) or reads_as_definition(content):
            contents.errors.append(error)
        elif expected or folder_kind(os.path.dirname(file).removesuffix("s")):
            contents.doubt = error
        # A release may put values into these before anything reads them.
        deploys = recognition.is_stage_file(file) or recognition.reads_as_parameters(content)
        if deploys or (_may_be_the_remains(content) and not file.lower().endswith(".test.json")):
            contents.suspect = error
        return contents


def _may_be_the_remains(content: bytes) -> bool:
    """Whether too little is left of a file to tell that it was something other than a definition."""
    text = content.replace(b"\0", b"").strip(b"\xef\xbb\xbf\xff\xfe \t\r\n")
    cut = text.count(b"{") > text.count(b"}") and (len(text) < 200 or b'"properties"' in text)
    return not text or cut or text.startswith(b"version https://git-lfs") or b"deploymentTemplate" in text


def _names_in(file: str, content: bytes) -> set[str]:
    """Studio writes a definition's name first. After a merge conflict there may be two."""
    first = re.findall(rb'(?im)^\W{0,9}"name"\s*:\s*"([^"\n]*)"', content.replace(b"\0", b""))
    return {stem_of(file).lower(), *(name.decode(errors="replace").lower() for name in first)}


def _is_own(data: Json) -> bool:
    """Whether it is a test, a baseline or a report."""
    return isinstance(data, dict) and not data.keys().isdisjoint(("expect", "expectNot", "faults", "findings"))


def _parse(document: Document) -> Json:
    try:
        return parse_definitions(document)
    except ReadError:
        text = document.text
        if not (
            any(f"deployment{schema}.json" in text.lower() for schema in ("template", "parameters"))
            or all(f'"{key}"' in text.lower() for key in ("resources", "apiversion"))
        ):
            raise
    # Azure takes comments, trailing commas and line breaks in strings in templates and their parameters only.
    document.json_text = without_trailing_commas(without_comments(text))
    return parse_definitions(document, multiline=True)


def _is_template(data: Json) -> bool:
    if not isinstance(data, dict) or "properties" in data:
        return False
    return "resources" in map(str.lower, data)
