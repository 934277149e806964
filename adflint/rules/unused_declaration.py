"""A parameter or variable that no expression reads."""

from collections.abc import Iterator

from adflint.expressions.values import is_known
from adflint.model.findings import NOTE, STATIC, Fault
from adflint.model.pipelines import Pipeline
from adflint.model.properties import collect_sites
from adflint.model.resources import Resource
from adflint.rules._catalogue import HOUSE, rule
from adflint.rules._context import Context


@rule(
    HOUSE, NOTE, "A parameter or variable is never read", default=False, kinds=("pipeline", "dataset", "linkedService")
)
def check(resource: Resource, context: Context) -> Iterator[Fault]:
    sites, declared = list(resource.sites), {"parameter": resource.parameters}
    if isinstance(resource, Pipeline):
        sites += [site for activity in resource.activities for site in activity.sites]
        declared["variable"] = resource.variables
    else:
        collect_sites(resource.properties.items(), (), sites)
    # An expression that cannot be read may use any of them, and so may a value that a template leaves open.
    if any(site.expression.root is None for site in sites) or not is_known(resource.properties):
        return
    for noun, declarations in declared.items():
        kind = noun if isinstance(resource, Pipeline) else resource.kind
        read = {one.name.lower() for site in sites for one in site.expression.references if one.kind == kind}
        for key, one in declarations.items() if "" not in read else ():
            if key not in read:
                message = f'The {noun} "{one.name}" of "{resource.name}" is never read'
                place = resource.place(f"{noun}s", one.name)._replace(key=True)
                remedy = "Delete it, with whatever gives it a value."
                yield Fault(NOTE, message, remedy, STATIC, place=place, key=f"{noun}/{key}")
