"""A definition that lacks a required setting or has one that cannot be, and two files that define one name."""

import dataclasses
from collections.abc import Iterator
from pathlib import PurePath

from adflint.model.documents import Pointer
from adflint.model.memory import memoized
from adflint.rules._restrictions import level_of, repair_setting, violations
from adflint.rules.api import (
    ERROR,
    STATIC,
    Activity,
    Factory,
    Group,
    Label,
    Pipeline,
    Resource,
    ResourceKind,
    RuleContext,
    Violation,
    quoted,
    rule,
)
from adflint.service.products import AUTHORED_KINDS, FABRIC
from adflint.service.restrictions import Fault
from adflint.validation.restrictions import linked_service_breaches
from adflint.validation.settings import missing_settings, mistyped_settings

_CONDITIONS = "Succeeded, Failed, Completed or Skipped"


@rule(Group.REFUSED, ERROR, "A required setting is missing, out of range or of the wrong type", kinds=AUTHORED_KINDS)
def check(resource: Resource, context: RuleContext) -> Iterator[Violation]:
    yield from _name_taken(resource, context.factory)
    if isinstance(resource, Pipeline):
        yield from violations(resource, Fault.INVALID, context)
        for activity in resource.active:
            yield from _malformed(activity, context.factory)
    elif resource.kind is ResourceKind.LINKED_SERVICE:
        for breach in linked_service_breaches(resource, context.factory):
            yield Violation(
                level=level_of(breach),
                message=f'The linked service "{resource.name}" {breach.problem}',
                remedy=breach.remedy,
                evidence=STATIC,
                place=breach.place,
                key=breach.key,
            )


check.unsafe_fix(repair_setting)


def _malformed(activity: Activity, factory: Factory) -> Iterator[Violation]:
    missing = missing_settings(activity, factory)
    for key in missing:
        # They make one finding, so each says all that is missing.
        names, name = quoted(missing, most=len(missing)), activity.name
        remedy = f'Fill in {names} in the settings of "{name}", or deactivate the activity until then.'
        violation = _fault(activity, f"{names} {'is' if len(missing) == 1 else 'are'} missing", remedy, (), key)
        yield dataclasses.replace(violation, group=activity.key, together=lambda each: each[0].message)
    # Microsoft's upgrader writes a dataset in line there, and whether Fabric takes that is not documented.
    is_inline = factory.service is FABRIC and activity.setting("dataset", "typeProperties") is not None
    for pointer, _, message in () if missing or is_inline else mistyped_settings(activity):
        remedy = "Correct the value in the JSON, or set it again in Studio."
        yield _fault(activity, message, remedy, pointer, "/".join(map(str, pointer)))
    for edge in activity.edges:
        for position, condition in edge.misspelt:
            pointer = ("dependsOn", edge.position, "dependencyConditions", position)
            cause, key = f'"{condition}" is not a dependency condition', f"{edge.name} {condition}".lower()
            yield _fault(activity, cause, f"Write {_CONDITIONS}.", pointer, key)


def _name_taken(resource: Resource, factory: Factory) -> Iterator[Violation]:
    """Only in a folder that Studio keeps: loose files side by side are often versions of one definition."""
    if factory.find(resource.kind, resource.name):
        return
    owner = _owners(factory).get((resource.kind, resource.name.lower()), resource)
    if resource.kind in factory.complete and owner.document is not resource.document:
        file, noun = PurePath(owner.document.path).name, resource.kind.noun
        yield Violation(
            level=ERROR,
            message=f'The {noun} "{resource.name}" is also defined in {file}, and a factory can hold only one of them',
            remedy=f"Give this {noun} a name of its own, or delete the file if it is a stray copy.",
            evidence=STATIC,
            labels=(Label(owner.place(), "the other one"),),
            key="name",
        )


@memoized
def _owners(factory: Factory) -> dict[tuple[ResourceKind, str], Resource]:
    """A name that several files define belongs to the file that is named after it, or else to the first."""
    owners: dict[tuple[ResourceKind, str], Resource] = {}
    for resource in factory.resources:
        key = resource.kind, resource.name.lower()
        if key not in owners or PurePath(resource.document.path).stem == resource.name:
            owners[key] = resource
    return owners


def _fault(activity: Activity, cause: str, remedy: str, pointer: Pointer, key: str) -> Violation:
    message = f'"{activity.name}" is not a valid {activity.studio_type}: {cause}'
    return Violation(
        level=ERROR,
        message=message,
        remedy=remedy,
        evidence=STATIC,
        activity=activity,
        place=activity.place(*pointer),
        label=cause,
        key=key,
    )
