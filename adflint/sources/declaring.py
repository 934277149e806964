"""Stands in for declarations that are kept somewhere else, as Terraform keeps them apart from the activities."""

from collections.abc import Iterable

from adflint.expressions.values import undocumented
from adflint.model.pipelines import Pipeline
from adflint.model.resources import Resource


def declare_what_is_used(resource: Resource, sections: Iterable[str]) -> None:
    """Fills "parameters" or "variables" with every name in use, each of unknown type and default."""
    # A scratch copy, since a resource remembers what it has worked out.
    copy = type(resource)(resource.kind, resource.name, resource.properties, resource.document)
    activities = copy.activities if isinstance(copy, Pipeline) else ()
    reads = [read for activity in activities for read in activity.references()]
    reads += [read for site in copy.sites for read in site.expression.references]
    own = "parameter" if resource.kind == "pipeline" else resource.kind
    used = {
        "parameters": [read.name for read in reads if read.kind == own],
        "variables": [read.name for read in reads if read.kind == "variable"] + [one.variable for one in activities],
    }
    for section in sections:
        names = {name.lower(): name for name in sorted(filter(None, used[section]))}
        resource.properties[section] = {
            name: {
                "type": undocumented("type declared elsewhere", name),
                "defaultValue": undocumented("default declared elsewhere", name),
            }
            for name in names.values()
        }
