"""A reference to a resource that the factory does not have."""

from bisect import bisect
from collections.abc import Iterator

from adflint.graphs.references import Use, uses
from adflint.graphs.valueflow import readers_of
from adflint.languages.expressions.references import ReadKind
from adflint.model.deployment import has_token, is_set_at_deployment
from adflint.model.libraries import bindings
from adflint.model.wording import did_you_mean, nearest
from adflint.rules.api import (
    ERROR,
    NOTE,
    STATIC,
    WARNING,
    Factory,
    Group,
    Pipeline,
    Resource,
    ResourceKind,
    RuleContext,
    Violation,
    rule,
)
from adflint.service.products import EVERY_KIND, FABRIC, is_generated
from adflint.service.runtimes import DEFAULT_RUNTIME
from adflint.sources.code.notebooks import notebooks_of

# How many names on each side, in alphabetical order, are searched for the one that was meant.
_NEIGHBOURS = 25
# Git has this in place of the id of the workspace that a pipeline is in itself.
_OWN_WORKSPACE = "00000000-0000-0000-0000-000000000000"


@rule(
    Group.REFUSED,
    ERROR,
    "A pipeline, dataset, runtime or other resource that is referred to is missing",
    kinds=EVERY_KIND,
)
def check(resource: Resource, context: RuleContext) -> Iterator[Violation]:
    factory = context.factory
    yield from _unbound(resource, factory) if isinstance(resource, Pipeline) else ()
    found = [use for use in uses(resource) if use.kind is not ResourceKind.VARIABLE_LIBRARY] if factory.complete else []
    missing = [use for use in found if not factory.has(use.kind, use.name) and use.is_active and _dangles(use, factory)]
    for use in {(other.activity, other.kind, other.name.lower()): other for other in reversed(missing)}.values():
        user, what, key = (use.activity or resource).name, use.kind.noun, f"{use.kind} {use.name.lower()}"
        level, uses_it = ERROR, f'"{user}" uses the {what} "{use.name}"'
        if use.is_blank:
            message, remedy = f'"{user}" has no {what} chosen, so publishing fails', f"Pick the {what}."
        elif factory.service == FABRIC:
            message = f"{uses_it}, and no notebook of the workspace has that id, so updating from git fails"
            remedy = "Commit the missing notebook, or pick one under Settings."
        elif folder := factory.defined_nearby(resource, use.kind, use.name):
            level, message = NOTE, f"{uses_it}, which is defined in {folder} and not in this folder"
            remedy = f"Deploy that folder to the same factory first, or commit the {what} here."
        else:
            meant = _nearest_name(use, factory)
            choice = f'"{meant}", if that is the one that was meant' if meant else "one that exists"
            message = f"{uses_it}, which is not in the factory, so publishing fails"
            remedy = f"Commit the missing {what}, or pick {choice}."
        yield Violation(
            level=level,
            message=message,
            remedy=remedy,
            evidence=STATIC,
            activity=use.activity,
            place=use.place(*use.name_pointer),
            label=f"no such {what}" if level is ERROR else "defined elsewhere",
            key=key,
            group=key,
            # Each blank has to be filled in by itself.
            cause="" if use.is_blank else key,
        )


def _unbound(pipeline: Pipeline, factory: Factory) -> Iterator[Violation]:
    """These are warnings, since an installer may add a variable or a library that is not in git."""
    for binding in bindings(pipeline):
        library, kind = binding.library_in(factory), ResourceKind.VARIABLE_LIBRARY
        if library and binding.variable and not library.values(binding.variable):
            setting, key = "variableName", f"library variable {binding.library}/{binding.variable}".lower()
            missing = f'the library "{library.name}" has no variable "{binding.variable}"'
            remedy = (
                "Add it to the library, or choose another on the pipeline's Library variables "
                f"tab.{did_you_mean(binding.variable, library.properties['variables'])}"
            )
        elif binding.library and kind in factory.complete and not factory.has(kind, binding.library):
            setting, key = "libraryName", f"variable library {binding.library}".lower()
            missing = f'the workspace has no variable library "{binding.library}"'
            remedy = "Commit the library, or choose another on the pipeline's Library variables tab."
        else:
            continue
        steps = readers_of(pipeline, ReadKind.LIBRARY, binding.alias)
        harm = (
            f'"{steps[0].name}" cannot read "{binding.alias}"'
            if steps
            else f'"{binding.alias}", which nothing reads, has no value'
        )
        yield Violation(
            level=WARNING if steps else NOTE,
            message=f"{harm}: {missing}",
            remedy=remedy,
            evidence=STATIC,
            place=pipeline.place("libraryVariables", binding.alias, setting),
            label=f"no such {'variable' if library else 'library'}",
            key=f"{key}/{binding.alias.lower()}",
            group=key,
            cause=key,
        )


def _dangles(use: Use, factory: Factory) -> bool:
    """For a name that the factory does not have."""
    activity = use.activity
    if use.is_blank:
        # What the service makes of a blank runtime or credential is not known.
        pointer = (*(activity.pointer if activity else ()), *use.name_pointer)
        is_optional = use.kind in (ResourceKind.INTEGRATION_RUNTIME, ResourceKind.CREDENTIAL)
        return not is_optional and not is_set_at_deployment(factory, use.user, pointer)
    if use.kind not in factory.complete or not use.is_fixed or is_generated(use.name) or has_token(use.name):
        return False
    if use.kind is ResourceKind.INTEGRATION_RUNTIME:
        return use.name.lower() != DEFAULT_RUNTIME.lower()
    if use.kind is not ResourceKind.NOTEBOOK or activity is None:
        return True
    # A linked service, or a workspace's real id, leads to notebooks that the files cannot tell about.
    if factory.service == FABRIC:
        return activity.setting("workspaceId") == _OWN_WORKSPACE and not notebooks_of(factory).run_by(activity)
    return not activity.raw.get("linkedServiceName")


def _nearest_name(use: Use, factory: Factory) -> str | None:
    middle = bisect(factory.resources, (use.kind, use.name.lower()), key=lambda one: (one.kind, one.name.lower()))
    near = factory.resources[max(middle - _NEIGHBOURS, 0) : middle + _NEIGHBOURS]
    return nearest(use.name, (resource.name for resource in near if resource.kind == use.kind), 0.8)
