"""How two versions of a resource differ: in their settings, activities, arrows and cases."""

import re
from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from itertools import product

from adflint.commands.diff.changes import Change, ChangeScope, Rank, Viewer, clipped, effect
from adflint.commands.diff.flows import flow_changes
from adflint.commands.diff.libraries import library_changes
from adflint.commands.diff.pairs import paired
from adflint.commands.diff.renames import Twins, arrows
from adflint.commands.diff.schedules import time_changes
from adflint.commands.diff.setting_words import setting_changes, setting_lines
from adflint.commands.diff.settings import (
    ACTIVITY,
    Names,
    activity_settings,
    leaves,
    named,
    notable,
    own_settings,
    written,
)
from adflint.graphs.references import reference_graph, trigger_targets
from adflint.model.documents import Json
from adflint.model.libraries import Library
from adflint.model.pipelines import Activity, Edge, Pipeline, Scope, arrow_name
from adflint.model.resources import Resource
from adflint.model.triggers import is_started, schedule_of
from adflint.model.wording import listed, quoted
from adflint.service.products import ResourceKind
from adflint.sources.code.data_flows import data_flow
from adflint.validation.admission import refusals


def resource_changes(old: Resource, new: Resource, twins: Twins, viewer: Viewer) -> Iterator[Change]:
    """Other than in its name. The text of a definition tells True from 1, which its value does not."""
    if repr(old.properties) == repr(new.properties):
        return
    names = twins.names(old)
    if new.kind is ResourceKind.DATA_FLOW and data_flow(old).script and data_flow(new).script:
        yield from flow_changes(data_flow(old), data_flow(new), names, viewer)
        return
    if isinstance(old, Library) and isinstance(new, Library):
        yield from library_changes(old, new, viewer)
        return
    before, after = leaves(own_settings(twins.settings(old)), names), leaves(own_settings(new.properties), {})
    if new.kind is ResourceKind.TRIGGER:
        yield from _trigger_changes(old, new, twins)
        before, after = _not_told_as_effects(old, new, before, after)
    elif isinstance(new, Pipeline):
        yield from _declaration_changes(before, after)
    yield from setting_changes(before, after, viewer)
    if isinstance(old, Pipeline) and isinstance(new, Pipeline):
        yield from _pipeline_changes(old, new, twins, viewer)


def edited_while_off(old: Pipeline, twins: Twins) -> list[str]:
    """The activities whose settings changed, and that run in neither version."""
    pairs = ((one, twin) for one, twin in twins.activities(old).items() if not (one.enabled or twin.enabled))
    return [twin.name for activity, twin in pairs if any(_activity_changes(activity, twin, twins, Viewer()))]


def _not_told_as_effects(old: Resource, new: Resource, *sides: dict[str, Json]) -> list[dict[str, Json]]:
    """The settings of two versions of a trigger, without those that an effect puts in words."""
    said = " ".join(change.text for change in time_changes(old, new))
    told = [r"pipelines?\b.*\bpipelineReference\."] + [r"(?:recurrence\.)?end(?:Date)?Time$"] * (" ends" in said)
    if " runs " in said and schedule_of(old) and schedule_of(new):
        told.append(r"(?:recurrence\.)?(?:interval|schedule|timeZone|localTimeZoneId|times|weekdays|occurrence)\b")
    return [{path: leaf for path, leaf in side.items() if not re.match("|".join(told), path)} for side in sides]


def _trigger_changes(old: Resource, new: Resource, twins: Twins) -> Iterator[Change]:
    if is_started(old) != is_started(new):
        yield effect(f"it is now {'started' if is_started(new) else 'stopped'}", Rank.START)
    yield from time_changes(old, new)
    targets = ((reference_graph(twins.old).target(use), use.name) for use in trigger_targets(old))
    before = {(twin.name if one and (twin := twins.resources.get(one)) else name) for one, name in targets}
    after = {use.name for use in trigger_targets(new)}
    for these, those, verb in ((before, after, "no longer"), (after, before, "now")):
        others = set(map(str.lower, those))
        if names := sorted(one for one in these if one.lower() not in others):
            yield effect(f"it {verb} starts {quoted(names)}", Rank.START)


def _pipeline_changes(old: Pipeline, new: Pipeline, twins: Twins, viewer: Viewer) -> Iterator[Change]:
    """New activities are left to `additions`."""
    names, activities = twins.names(old), twins.activities(old)
    was = {twins.respelt(old, refusal.message) for refusal in refusals(old)} | {one.message for one in refusals(old)}
    if added := [refusal.message for refusal in refusals(new) if refusal.message not in was]:
        yield effect(f"the service {'has a new reason to refuse' if was else 'now refuses'} it: {added[0]}", Rank.WORK)
    elif was and not refusals(new):
        yield effect("the service no longer refuses it", Rank.WORK)
    for (kind, _), (name, twin_name) in twins.declarations(old).items():
        yield Change(f'the {kind} "{name}" is renamed to "{twin_name}"', scope=ChangeScope.NAME)
    earlier = {twin: other for other, twin in activities.items()}
    cases: dict[Scope, Scope] = {}
    for activity, twin in ((activity, earlier[activity]) for activity in new.activities if activity in earlier):
        about = partial(Change, subject=activity.name, scope=scope_of(activity))
        if twin.key != activity.key:
            yield about(f'"{twin.name}" is renamed to "{activity.name}"', scope=ChangeScope.NAME)
        if twin.enabled and activity.enabled:
            cases |= _paired_cases(twin, activity, activities)
            if _has_moved(twin, activity, names, cases):
                is_rewired = not activity.spec.is_control and activity.scope.label == twin.scope.label
                scope = (
                    ChangeScope.ARROWS
                    if is_rewired and len(activity.containers) == len(twin.containers)
                    else ChangeScope.CONTROL
                )
                yield about(f'"{activity.name}" {_move_in_words(twin, activity, names)}', scope=scope)
            told = (*_activity_changes(twin, activity, twins, viewer), *_case_changes(twin, activity, cases, viewer))
            yield from (change._replace(subject=activity.name) for change in told)
        elif activity.enabled:
            yield about(f'"{activity.name}" is switched on, and runs {place_in_words(activity)}')
        elif twin.enabled and activity.inactive:
            yield about(f'"{activity.name}" is switched off', rank=Rank.WORK)
        elif (
            twin.inactive
            and activity.inactive
            and (twin.mark != activity.mark or _has_moved(twin, activity, names, cases))
        ):
            yield about(f'"{activity.name}" is still switched off, but passes on another status or at another point')
    # What stood in a container that is gone went with it.
    for gone in (one for one in old.active if one not in activities and one.scope.owner in (None, *activities)):
        yield Change(f'"{gone.name}" is removed', scope=scope_of(gone), rank=Rank.WORK, subject=gone.name)


def _move_in_words(old: Activity, new: Activity, names: Names) -> str:
    """Of several arrows, only those that come or go."""
    before = {(named(names, ACTIVITY, edge.name), edge.conditions): edge for edge in old.edges}
    after = {(edge.name.lower(), edge.conditions): edge for edge in new.edges}
    if before.keys().isdisjoint(after) or before.keys() == after.keys():
        return f"used to run {place_in_words(old)}, and now runs {place_in_words(new)}"
    sides = ("now also waits for", after, before), ("no longer waits for", before, after)
    changed = ((verb, [edge for key, edge in own.items() if key not in other]) for verb, own, other in sides)
    return ", and ".join(f"{verb} {_arrows_in_words(edges)}" for verb, edges in changed if edges)


def _arrows_in_words(edges: Iterable[Edge]) -> str:
    by_kind: dict[int, list[str]] = {}
    for edge in edges:
        by_kind.setdefault(edge.conditions, []).append(edge.name)
    return " and ".join(f"{arrow_name(kind)} of {quoted(names, most=len(names))}" for kind, names in by_kind.items())


def _declaration_changes(before: dict[str, Json], after: dict[str, Json]) -> Iterator[Change]:
    """It takes the parameters and variables that come or go with nothing but a type out of the two."""
    for section, (own, other) in product(("parameters", "variables"), ((after, before), (before, after))):
        typed = [path.removesuffix(".type") for path in own if re.fullmatch(rf"{section}\.[^.]+\.type", path)]
        defaulted = {path.partition(".defaultValue")[0] for path in own}
        bare = [path for path in typed if f"{path}.type" not in other and path not in defaulted]
        if names := [f'"{path.partition(".")[2]}" ({written(own.pop(f"{path}.type"))})' for path in bare]:
            noun = f"{section} {listed(names)} are" if names[1:] else f"{section[:-1]} {names[0]} is"
            state = "removed" if own is before else "new" + ", with no default" * (section == "parameters")
            yield Change(f"the {noun} {state}", scope=ChangeScope.NAME)


def scope_of(activity: Activity) -> ChangeScope:
    return ChangeScope.CONTROL if activity.spec.is_control or activity.spec.is_call else ChangeScope.STEP


def a_type(activity: Activity) -> str:
    """Such as `an If Condition activity`."""
    return f"{'an' if activity.studio_type[:1].lower() in 'aeiou' else 'a'} {activity.studio_type} activity"


def _activity_changes(old: Activity, new: Activity, twins: Twins, viewer: Viewer) -> Iterator[Change]:
    names = twins.names(old.pipeline)
    if repr(old.own) == repr(new.own) and not (names and (old.references() or old.variable)):
        return
    before, after = leaves(activity_settings(old, twins.settings(old)), names), leaves(activity_settings(new), {})
    if (old.spec.name or old.type).lower() != (new.spec.name or new.type).lower():
        # Two types share no settings that are worth comparing.
        shown = {path: leaf for path, leaf in notable(after).items() if path != "type"}
        text = f'"{new.name}" is now {a_type(new)}, was {a_type(old)}'
        yield Change(text, setting_lines(shown, viewer), rank=Rank.WORK, path="type")
        return
    if old.is_parallel != new.is_parallel:
        text = f'"{new.name}" now runs its items {"in parallel" if new.is_parallel else "one at a time"}'
        yield Change(text, path="isSequential")
    computed = any(site.pointer[1:2] == ("isSequential",) for side in (old, new) for site in side.sites)
    told = {"batchCount": old.is_parallel != new.is_parallel, "isSequential": not computed}
    before, after = ({path: one for path, one in side.items() if not told.get(path)} for side in (before, after))
    yield from (
        change._replace(scope=scope_of(new)) for change in setting_changes(before, after, viewer, f'"{new.name}": ')
    )


def _paired_cases(old: Activity, new: Activity, twins: Mapping[Activity, Activity]) -> dict[Scope, Scope]:
    """A case whose value is another is still known by its activities."""

    def inside(case: Scope) -> frozenset[Activity] | None:
        return frozenset(twins.get(activity, activity) for activity in case.activities) or None

    before, after = ([scope for scope in side.branches if scope.is_case] for side in (old, new))
    return paired(before, after, lambda scope: (scope.label, inside(scope)), inside, lambda scope: scope.label)


def _case_changes(old: Activity, new: Activity, cases: Mapping[Scope, Scope], viewer: Viewer) -> Iterator[Change]:
    def value(case: Scope) -> str:
        return clipped(viewer.value(case.label))

    for case in (scope for scope in old.branches if scope.is_case):
        if case not in cases:
            yield Change(f'"{new.name}": the case {value(case)} is removed')
        elif cases[case].label != case.label:
            yield Change(f'"{new.name}": the case {value(case)} is now {value(cases[case])}')
    kept = {cases.get(scope) for scope in old.branches}
    yield from (
        Change(f'"{new.name}": the case {value(one)} is new') for one in new.branches if one.is_case and one not in kept
    )


def _has_moved(old: Activity, new: Activity, names: Names, cases: Mapping[Scope, Scope]) -> bool:
    """Names are the same in any letter case, but the values of a Switch's cases are not."""
    branch = cases.get(old.scope, old.scope)
    return (arrows(old, names), branch.label, branch.is_case) != (arrows(new, {}), new.scope.label, new.scope.is_case)


def place_in_words(activity: Activity) -> str:
    after = _arrows_in_words(activity.edges)
    owner = activity.scope.owner
    branch = f" ({activity.scope.label})" if activity.scope.label else ""
    return (after or "first") + (f' in "{owner.name}"{branch}' if owner else "")
