"""A pipeline. Its graph is built on first use, since a check of one file needs few of its neighbours."""

from functools import cached_property

from adflint.model.activities import VARIABLE_WRITERS, Activity, Scope
from adflint.model.graph import fill
from adflint.model.resources import Declaration, Resource, declarations


class Pipeline(Resource):
    @cached_property
    def scope(self) -> Scope:
        return fill(Scope(None, "", ("activities",)), self.properties.get("activities"), self)

    @cached_property
    def activities(self) -> tuple[Activity, ...]:
        """Every activity at every depth, in graph order."""
        return tuple(self.scope.walk())

    @cached_property
    def active(self) -> tuple[Activity, ...]:
        """Those that are not deactivated, by themselves or with a container."""
        return tuple(activity for activity in self.activities if activity.enabled)

    @cached_property
    def scopes(self) -> tuple[Scope, ...]:
        """Every list that can run."""
        return self.scope, *(branch for activity in self.active for branch in activity.branches)

    @cached_property
    def variables(self) -> dict[str, Declaration]:
        return declarations(self.properties.get("variables"))

    @cached_property
    def _by_key(self) -> dict[str, Activity]:
        return {activity.key: activity for activity in reversed(self.activities)}

    def find(self, name: str) -> Activity | None:
        return self._by_key.get(name.lower())

    def of_kind(self, *kinds: str) -> list[Activity]:
        """The active activities of these lower-case types."""
        return [] if self._kinds.isdisjoint(kinds) else [one for one in self.active if one.kind in kinds]

    @cached_property
    def _kinds(self) -> set[str]:
        return {activity.kind for activity in self.active}

    def writers(self, variable: str) -> list[Activity]:
        """The active activities that set or append to the variable."""
        return self._writers.get(variable.lower(), [])

    @cached_property
    def _writers(self) -> dict[str, list[Activity]]:
        writers: dict[str, list[Activity]] = {}
        for activity in self.of_kind(*VARIABLE_WRITERS):
            writers.setdefault(activity.variable.lower(), []).append(activity)
        return writers
