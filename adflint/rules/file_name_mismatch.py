"""A file of a git layout that is not named after the resource in it."""

from collections.abc import Iterator
from pathlib import PurePath

from adflint.analysis.usage import NOUNS
from adflint.model.findings import STATIC, WARNING, Fault
from adflint.model.resources import Resource
from adflint.rules._catalogue import HOUSE, rule
from adflint.rules._context import Context


@rule(HOUSE, WARNING, "A file is not named after the resource in it", default=False, kinds=tuple(NOUNS))
def check(resource: Resource, context: Context) -> Iterator[Fault]:
    file = PurePath(resource.document.path)
    in_git_layout = file.parent.name.lower() == resource.kind.lower() and not (
        resource.pointer or resource.document.member
    )
    if in_git_layout and file.stem != resource.name:
        message = f'The {NOUNS[resource.kind]} "{resource.name}" is in {file.name}, where Studio does not expect it'
        yield Fault(WARNING, message, f"Rename the file to {resource.name}.json, or change the name in it.", STATIC)
