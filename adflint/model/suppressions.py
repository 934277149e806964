"""`adflint: ignore[rule-name] reason`, written in a description in Studio."""

import re
from typing import NamedTuple

from adflint.model.documents import Place
from adflint.model.memory import memoized
from adflint.model.pipelines import Activity, Pipeline
from adflint.model.resources import Resource

_DIRECTIVE = re.compile(r"\badflint:\s*ignore\b[ \t]*(?:\[([^\]\r\n]*)\])?", re.IGNORECASE)


class Directive(NamedTuple):
    """One rule named in one description. `rule` is empty if the line names none; `activity` is None on a resource."""

    rule: str
    activity: Activity | None
    place: Place


@memoized
def directives(resource: Resource) -> list[Directive]:
    found = []
    for owner in (None, *(resource.activities if isinstance(resource, Pipeline) else ())):
        description = (owner or resource).description
        for line in _DIRECTIVE.finditer(description) if description else ():
            place = (owner or resource).place("description")._replace(offset=line.start(), length=len(line[0].rstrip()))
            names = dict.fromkeys(name.strip().lower() for name in (line[1] or "").split(","))
            found += [Directive(name, owner, place) for name in names if name or len(names) == 1]
    return found
