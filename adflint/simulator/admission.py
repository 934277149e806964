"""What the service refuses to start, or its editor refuses to publish."""

from collections.abc import Iterator
from typing import NamedTuple

from adflint.expressions.errors import LimitError
from adflint.expressions.references import Reference
from adflint.expressions.syntax import Call
from adflint.model.activities import CHOICES, CONTAINERS, LOOPS, SWITCH, UNTIL, Activity, Scope
from adflint.model.documents import Pointer
from adflint.model.memory import remembered
from adflint.model.pipelines import Pipeline
from adflint.model.properties import Site, as_integer, as_list
from adflint.model.wording import quoted

MAX_ACTIVITIES = 120
MAX_PARAMETERS = 50
MAX_CASES = 25
MAX_BATCH_COUNT = 50
MAX_EXPRESSION_LENGTH = 8192


class Refusal(NamedTuple):
    """`kind` is nesting, missing-dependency, cycle, duplicate-name, limit, syntax, missing-activity, non-ancestor,
    self-reference or dynamic-reference.

    `pointer` is within the activity, or within the pipeline if there is none. `others` are the activities involved.
    """

    kind: str
    message: str
    activity: Activity | None = None
    pointer: Pointer = ()
    others: tuple[Activity, ...] = ()
    site: Site | None = None
    reference: Reference | None = None


@remembered
def refusals(pipeline: Pipeline) -> tuple[Refusal, ...]:
    found = [*_size(pipeline), *_duplicates(pipeline)]
    for scope in pipeline.scopes:
        found += () if scope.sound else _wiring(scope)
    # Inactive activities are exempt from validation.
    for activity in pipeline.active:
        found += (*_nesting(activity), *_settings(activity), *_expressions(activity))
    return tuple(found)


def _size(pipeline: Pipeline) -> Iterator[Refusal]:
    if len(pipeline.active) > MAX_ACTIVITIES:
        message = f"the pipeline has {len(pipeline.active)} activities; the limit is {MAX_ACTIVITIES}"
        yield Refusal("limit", message, pointer=("activities",))
    if len(pipeline.parameters) > MAX_PARAMETERS:
        message = f"the pipeline has {len(pipeline.parameters)} parameters; the limit is {MAX_PARAMETERS}"
        yield Refusal("limit", message, pointer=("parameters",))


def _duplicates(pipeline: Pipeline) -> Iterator[Refusal]:
    # Whether names that differ only in case clash is undocumented.
    seen: dict[str, Activity] = {}
    for activity in pipeline.active:
        first = seen.setdefault(activity.name, activity)
        if first is not activity and activity.name:
            yield Refusal("duplicate-name", f'two activities are named "{activity.name}"', activity, others=(first,))


def _wiring(scope: Scope) -> Iterator[Refusal]:
    for activity in scope.activities:
        for edge in activity.edges:
            if edge.source is None and edge.name and not activity.inactive:
                message = f'"{activity.name}" depends on "{edge.name}", which is not in the same list of activities'
                yield Refusal("missing-dependency", message, activity, ("dependsOn", edge.position, "activity"))
    reported: set[Activity] = set()
    for start in scope.tangled:
        # Every tangled activity has a tangled parent, so walking back must come round.
        path = [start]
        while path[-1] not in reported and path[-1] not in path[:-1]:
            path.append(next(edge.source for edge in path[-1].edges if edge.source and edge.source in scope.tangled))
        if path[-1] not in reported:
            cycle = sorted(path[path.index(path[-1]) : -1], key=lambda activity: activity.key)
            names = quoted([activity.name for activity in cycle])
            message = f"{names} depend on each other" if len(cycle) > 1 else f"{names} depends on itself"
            yield Refusal("cycle", message, cycle[0], others=tuple(cycle[1:]))
        reported.update(path)


def _nesting(activity: Activity) -> Iterator[Refusal]:
    if activity.kind not in CONTAINERS and activity.kind != "validation":
        return
    for outer in activity.containers:
        if not (outer.kind in LOOPS and activity.kind in CHOICES):
            message = f'{activity.studio_type} "{activity.name}" cannot be inside {outer.studio_type} "{outer.name}"'
            yield Refusal("nesting", message, activity, others=(outer,))
            return


def _settings(activity: Activity) -> Iterator[Refusal]:
    if activity.kind == SWITCH and (cases := len(as_list(activity.setting("cases")))) > MAX_CASES:
        message = f'"{activity.name}" has {cases} cases; the limit is {MAX_CASES}'
        yield Refusal("limit", message, activity, ("typeProperties", "cases"))
    if activity.is_parallel and (batch := as_integer(activity.setting("batchCount")) or 0) > MAX_BATCH_COUNT:
        message = f'"{activity.name}" has a batch count of {batch}; the limit is {MAX_BATCH_COUNT}'
        yield Refusal("limit", message, activity, ("typeProperties", "batchCount"))


def _expressions(activity: Activity) -> Iterator[Refusal]:
    for site in activity.sites:
        pointer, expression = site
        if len(expression.text) > MAX_EXPRESSION_LENGTH and isinstance(expression.root, Call):
            size = f"{len(expression.text):,} characters; the limit is {MAX_EXPRESSION_LENGTH:,}"
            yield Refusal("limit", f'an expression in "{activity.name}" has {size}', activity, pointer, site=site)
        if _is_static_name(pointer):
            message = f'"{activity.name}" has an expression where only a fixed name is allowed'
            yield Refusal("dynamic-reference", message, activity, pointer, site=site)
        elif expression.error and not isinstance(expression.error, LimitError):
            message = f'an expression in "{activity.name}" does not parse: {expression.error.message}'
            yield Refusal("syntax", message, activity, pointer, site=site)
        for reference in expression.references:
            if reference.kind in ("activity", "variable") and (refusal := _read(activity, reference)):
                yield refusal._replace(activity=activity, pointer=pointer, site=site, reference=reference)


def _is_static_name(pointer: Pointer) -> bool:
    if "referenceName" not in pointer:
        return pointer[:2] == ("typeProperties", "variableName")
    names_a_resource = pointer[0] in ("inputs", "outputs") or pointer[1] in ("pipeline", "dataset")
    return names_a_resource and pointer[2:3] == ("referenceName",)


def _read(activity: Activity, reference: Reference) -> Refusal | None:
    if not reference.name:
        return None
    if reference.kind == "variable":
        if activity.kind == "setvariable" and reference.name.lower() == activity.variable.lower():
            return Refusal("self-reference", f'"{activity.name}" sets the variable "{activity.variable}" from itself')
        return None
    target = activity.pipeline.find(reference.name)
    if target is None:
        return Refusal("missing-activity", f'"{activity.name}" reads "{reference.name}", which does not exist')
    own_body = activity.kind == UNTIL and activity in target.containers
    # Broken wiring is refused by itself, and leaves no telling what was meant to come first.
    if activity.follows(target) or own_body or not all(scope.sound for scope in activity.pipeline.scopes):
        return None
    message = f'"{activity.name}" reads "{target.name}" but does not depend on it'
    return Refusal("non-ancestor", message, others=(target,))
