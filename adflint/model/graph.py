"""Builds the dependency graph of an activity list."""

from __future__ import annotations

from typing import TYPE_CHECKING

from adflint.model.activities import IF, LOOPS, SWITCH, Activity, Edge, Scope
from adflint.model.documents import Json
from adflint.model.properties import as_list, as_object, as_text
from adflint.model.statuses import BY_NAME

if TYPE_CHECKING:
    from adflint.model.pipelines import Pipeline


def fill(scope: Scope, entries: Json, pipeline: Pipeline) -> Scope:
    """Put the activities of a JSON list into an empty scope."""
    activities = [
        Activity(raw, pipeline, scope, (*scope.pointer, position))
        for position, raw in enumerate(as_list(entries))
        if isinstance(raw, dict)
    ]
    by_key = {activity.key: activity for activity in activities}
    for activity in activities:
        activity.edges = _edges(activity, by_key)
        activity.branches = _branches(activity)
    _order(scope, activities)
    scope.leaves = tuple(activity for activity in scope.activities if not activity.successors)
    whole = all(edge.source and edge.conditions for activity in activities for edge in activity.edges)
    scope.sound = whole and not scope.tangled and len(by_key) == len(activities)
    return scope


def _edges(activity: Activity, by_key: dict[str, Activity]) -> tuple[Edge, ...]:
    edges = []
    for position, entry in enumerate(map(as_object, as_list(activity.raw.get("dependsOn")))):
        name = as_text(entry.get("activity"))
        conditions = 0
        for condition in as_list(entry.get("dependencyConditions")):
            conditions |= BY_NAME.get(as_text(condition).lower(), 0)
        source = by_key.get(name.lower())
        if source:
            source.successors.append(activity)
        edges.append(Edge(name, source, conditions, position))
    return tuple(sorted(edges, key=lambda edge: edge.name.lower()) if len(edges) > 1 else edges)


def _branches(activity: Activity) -> tuple[Scope, ...]:
    def branch(label: str, *pointer: str | int) -> Scope:
        scope = Scope(activity, label, (*activity.pointer, "typeProperties", *pointer), pointer[0] == "cases")
        return fill(scope, activity.setting(*pointer), activity.pipeline)

    if activity.kind in LOOPS:
        return (branch("", "activities"),)
    if activity.kind == IF:
        return branch("True", "ifTrueActivities"), branch("False", "ifFalseActivities")
    if activity.kind == SWITCH:
        values = [as_object(case).get("value") for case in as_list(activity.settings.get("cases"))]
        cases = [branch(str(value), "cases", position, "activities") for position, value in enumerate(values)]
        return *sorted(cases, key=lambda case: case.label), branch("Default", "defaultActivities")
    return ()


def _order(scope: Scope, activities: list[Activity]) -> None:
    """Sort by depth in the graph, then by name."""
    waiting = {activity: sum(edge.source is not None for edge in activity.edges) for activity in activities}
    counts = dict(waiting)
    layer = [activity for activity in activities if not waiting[activity]]
    ordered: list[Activity] = []
    while layer:
        layer.sort(key=lambda activity: activity.key)
        ready = []
        for activity in layer:
            activity.index = len(ordered)
            ordered.append(activity)
            for successor in activity.successors:
                successor.ancestry |= activity.ancestry | 1 << activity.index
                waiting[successor] -= 1
                if not waiting[successor]:
                    ready.append(successor)
        layer = ready
    scope.tangled = tuple(sorted((one for one in activities if waiting[one]), key=lambda activity: activity.key))
    for index, activity in enumerate(scope.tangled, len(ordered)):
        activity.index = index
    scope.activities = (*ordered, *scope.tangled)
    scope.parent_counts = tuple(counts[activity] for activity in scope.activities)
    for activity in activities:
        activity.successors.sort(key=lambda successor: successor.index)
