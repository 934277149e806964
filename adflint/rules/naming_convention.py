"""A name that does not match the pattern that the configuration gives for its kind."""

import re
from collections.abc import Iterator

from adflint.analysis.links import is_generated
from adflint.analysis.usage import NOUNS
from adflint.model.activities import Activity
from adflint.model.documents import Place
from adflint.model.findings import STATIC, WARNING, Fault
from adflint.model.pipelines import Pipeline
from adflint.model.resources import Resource
from adflint.rules._catalogue import HOUSE, rule
from adflint.rules._context import Context


@rule(HOUSE, WARNING, "A name does not match the configured pattern", default=False, kinds=tuple(NOUNS))
def check(resource: Resource, context: Context) -> Iterator[Fault]:
    for kind, name, activity, place in _names(resource) if context.options.naming else ():
        pattern = context.options.naming.get(kind)
        if pattern is not None and not re.fullmatch(pattern, name):
            message = f'The name of the {NOUNS.get(kind, kind)} "{name}" does not match {pattern}'
            yield Fault(WARNING, message, "Rename it in Studio.", STATIC, activity, place, key=f"{kind}/{name.lower()}")


def _names(resource: Resource) -> Iterator[tuple[str, str, Activity | None, Place]]:
    if not is_generated(resource.name):
        yield resource.kind, resource.name, None, resource.place()
    declared = {"parameter": resource.parameters}
    if isinstance(resource, Pipeline):
        declared["variable"] = resource.variables
        yield from (("activity", one.name, one, one.place()) for one in resource.active)
    for kind, declarations in declared.items():
        for one in declarations.values():
            yield kind, one.name, None, resource.place(f"{kind}s", one.name)._replace(key=True)
