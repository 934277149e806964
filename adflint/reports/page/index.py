"""How the page refers to things: by number inside its data, and by name in a link."""

import os
from collections.abc import Iterable
from datetime import datetime
from urllib.parse import urlencode

from adflint.graphs.references import reference_graph, trigger_targets
from adflint.model.documents import Document, Place, Pointer
from adflint.model.factories import Factory
from adflint.model.pipelines import Activity, Pipeline
from adflint.model.resources import Resource
from adflint.model.triggers import is_idle, shows_starts, state_of
from adflint.reports.audit.outcomes import Audit
from adflint.reports.terminal import safe
from adflint.service.products import ResourceKind


class Index:
    """Covers whole factories, since a failure or a proof may lead out of the paths that were asked for."""

    def __init__(self, audit: Audit, now: datetime) -> None:
        # Two reports of one day are alike.
        self.today = now.replace(hour=0, minute=0, second=0, microsecond=0)
        self._hide = audit.redactor.text
        factories = [target.factory for target in audit.loaded.targets]
        self.factory_names = dict(zip(factories, self._unique(map(_factory_name, factories)), strict=True))
        self.pipelines = [(factory, other) for factory in factories for other in factory.pipelines]
        self.triggers = [(factory, one) for factory in factories for one in factory.of_kind(ResourceKind.TRIGGER)]
        self.states = {trigger: state_of(trigger, self.today) for _, trigger in self.triggers}
        self.shows_starts: dict[Resource, bool] = {one: shows_starts(factory) for factory, one in self.pipelines}
        self.numbers: dict[Resource | Activity, int] = {}
        self.ids: dict[Resource | Activity, str] = {}
        self._holders: dict[tuple[Document, Pointer], tuple[int, int | None]] = {}
        for listed in (self.pipelines, self.triggers):
            names = [f"{self.factory_names[owner]}/" * (len(factories) > 1) + one.name for owner, one in listed]
            self._add([resource for _, resource in listed], names)
        for number, (_, pipeline) in enumerate(self.pipelines):
            self._add(pipeline.activities, [one.name for one in pipeline.activities])
            self._holders[pipeline.document, pipeline.place().pointer[:-1]] = number, None
            for activity in pipeline.activities:
                self._holders[pipeline.document, activity.place().pointer[:-1]] = self.locate(activity)
        self.starts: dict[Resource, list[Pipeline]] = {}
        # The triggers that lead to each pipeline through any calls, those that are started first.
        self.reaching: dict[Resource, list[Resource]] = {pipeline: [] for _, pipeline in self.pipelines}
        for factory, trigger in sorted(self.triggers, key=lambda pair: self.is_idle(pair[1])):
            named = (factory.pipeline(use.name) for use in trigger_targets(trigger))
            self.starts[trigger] = list(dict.fromkeys(filter(None, named)))
            for pipeline in reference_graph(factory).descendants(self.starts[trigger]):
                self.reaching[pipeline].append(trigger)

    def is_idle(self, trigger: Resource) -> bool:
        """As of the page's day."""
        return is_idle(trigger, self.today)

    def label(self, resource: Resource) -> str:
        """A dataset may have the name of a pipeline, so all but pipelines say what they are."""
        name = self.ids.get(resource) or safe(self._hide(resource.name))
        return name if isinstance(resource, Pipeline) else f"{name} ({resource.kind.noun})"

    def locate(self, activity: Activity) -> tuple[int, int]:
        return self.numbers[activity.pipeline], self.numbers[activity]

    def holder(self, place: Place) -> tuple[int | None, int | None]:
        """The numbers of the pipeline and of the innermost activity that a place lies in."""
        around = ((place.document, place.pointer[:length]) for length in range(len(place.pointer), -1, -1))
        return next((self._holders[key] for key in around if key in self._holders), (None, None))

    def link(self, resource: Resource, activity: Activity | None = None) -> str | None:
        if resource not in self.ids:
            return None
        view = {"view": "calls"} if resource.kind is ResourceKind.TRIGGER else {}
        inside = {"activity": self.ids[activity]} if activity else {}
        return "#" + urlencode({**view, resource.kind: self.ids[resource], **inside})

    def _add(self, things: Iterable[Resource | Activity], names: list[str]) -> None:
        for number, (thing, name) in enumerate(zip(things, self._unique(names), strict=True)):
            self.numbers[thing], self.ids[thing] = number, name

    def _unique(self, names: Iterable[str]) -> list[str]:
        taken: dict[str, None] = {}
        for name in names:
            base = candidate = safe(self._hide(name)) or "unnamed"
            copy = 1
            while candidate in taken:
                copy += 1
                candidate = f"{base} ({copy})"
            taken[candidate] = None
        return list(taken)


def _factory_name(factory: Factory) -> str:
    own = factory.of_kind(ResourceKind.FACTORY)
    return own[0].name if len(own) == 1 else os.path.basename(factory.root)
