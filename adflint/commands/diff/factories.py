"""Two versions of one factory: all that is said of its definitions."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence

from adflint.accesses.locations import STAND_IN
from adflint.accesses.servers import name_parts
from adflint.commands.diff.additions import Additions
from adflint.commands.diff.changes import About, Change, Rank, Viewer, effect, headline
from adflint.commands.diff.data import STORES, orphans, step_changes, steps_to_compare
from adflint.commands.diff.definitions import edited_while_off, resource_changes
from adflint.commands.diff.deployment import deployment_changes
from adflint.commands.diff.failures import FailureChanges
from adflint.commands.diff.libraries import reader_changes
from adflint.commands.diff.renames import Twins
from adflint.commands.diff.schedules import times_in_words
from adflint.commands.diff.touches import Touches, touch_changes
from adflint.graphs.references import reference_graph, trigger_targets
from adflint.linter.settings import Settings
from adflint.linter.workspace import Progress, Workspace
from adflint.model.deployment import DeploymentFile, OversizedTemplate, ParameterDefinition
from adflint.model.json import as_text
from adflint.model.pipelines import Activity, Pipeline
from adflint.model.resources import Resource
from adflint.model.triggers import FabricSchedule, is_idle
from adflint.model.wording import quoted
from adflint.service.products import ResourceKind
from adflint.sources.discovery.load import Target

_DATASET_SETTINGS = re.compile(
    r"inputs|outputs|(?:source\.|sink\.)?(?:dataset|storeSettings\.wildcard)|storedProcedureName|sink\.preCopyScript"
)


_EMPTYING = re.compile(r"(?i)^\s*truncate\s+table\s+|;?\s*$")


class Pair:
    """`uncompared` grows as its changes are found."""

    def __init__(self, old: Target, new: Target, settings: Settings, viewer: Viewer, progress: Progress) -> None:
        self.twins = Twins(old.factory, new.factory)
        self.uncompared: list[tuple[Resource, str]] = []
        self.graph = reference_graph(new.factory)
        self._settings, self._viewer, self._progress = settings, viewer, progress
        self._earlier = {twin: resource for resource, twin in self.twins.resources.items()}
        asked = (
            one
            for one in (*old.resources, *new.resources)
            if not isinstance(one, ParameterDefinition | OversizedTemplate)
        )
        self._asked = list(dict.fromkeys(self.twins.resources.get(resource, resource) for resource in asked))
        self._gone = {resource for resource in old.resources if resource not in self.twins.resources}
        self._roles = [Workspace(side.factory, settings).context.roles for side in (old, new)]

    def changes(self) -> dict[Resource, list[Change]]:
        found = {resource: list(self._own(resource)) for resource in self._asked}
        new = [one for one in self._asked if one not in self._earlier and one not in self._gone]
        for resource, change in list(self._data(found, [one for one in new if not isinstance(one, DeploymentFile)])):
            text = self._viewer.text(change.text) if change.about is About.EFFECT else change.text
            found.setdefault(resource, []).append(change._replace(text=text))
        edits = {
            one: told for one, told in found.items() if isinstance(one, Pipeline) and told and one in self._earlier
        }
        failures = FailureChanges(edits, (one for one in new if isinstance(one, Pipeline)), self.twins, self._roles)
        for resource, change in failures.find(self._progress):
            found.setdefault(resource, []).append(change)
        for pipeline, names in failures.unsettled.items():
            failing = quoted(list(dict.fromkeys(names)), "or")
            self.uncompared.append(
                (pipeline, f'the search gave up on what a failure of {failing} now does in "{pipeline.name}"')
            )
        return {resource: _without_repeats(told) for resource, told in found.items() if told}

    def _own(self, one: Resource) -> Iterator[Change]:
        """What its own text shows."""
        old = one if one in self._gone else self._earlier.get(one)
        if isinstance(one, DeploymentFile):
            yield from deployment_changes(old, None if one in self._gone else one, self._viewer)
        elif one in self._gone:
            yield headline("it is removed")
            if one.kind is ResourceKind.TRIGGER and not is_idle(one):
                started = quoted([use.name for use in trigger_targets(one)])
                yield effect(self._viewer.text(f"it no longer starts {started} {times_in_words(one)}"), Rank.START)
        elif old:
            if old.name.lower() != one.name.lower() and not isinstance(one, FabricSchedule):
                yield headline(f'it is renamed from "{old.name}"')
            yield from resource_changes(old, one, self.twins, self._viewer)
            if isinstance(old, Pipeline) and isinstance(one, Pipeline):
                yield from reader_changes(old, one, self.twins, self._viewer)
                if names := edited_while_off(old, self.twins):
                    self.uncompared.append(
                        (one, f'settings changed in what is switched off in "{one.name}": {quoted(names)}')
                    )

    def _data(
        self, found: Mapping[Resource, list[Change]], new: Collection[Resource]
    ) -> Iterator[tuple[Resource, Change]]:
        """What takes lineage to tell: of new definitions, edited steps and triggers, and removed pipelines."""
        twins = self.twins
        edited = {one: told for one, told in found.items() if one in self._earlier and (told or self._added_to(one))}
        users = (use.user for one in edited if one.kind in STORES for use in self.graph.used_by(one))
        steps = {
            pipeline: steps_to_compare(old, pipeline, twins, edited.get(pipeline, ()), edited)
            for pipeline in dict.fromkeys([*edited, *users])
            if isinstance(pipeline, Pipeline) and isinstance(old := self._earlier.get(pipeline), Pipeline)
        }
        passing = [
            one
            for one, told in edited.items()
            if one.kind is ResourceKind.TRIGGER and any(".parameters" in change.path for change in told)
        ]
        additions = Additions(twins.new, dict.fromkeys(new), self._viewer, self._roles[1])
        compared = [*(pipeline for pipeline, pairs in steps.items() if pairs), *passing]
        removed = [one for one in self._asked if one in self._gone and isinstance(one, Pipeline)]
        before = self._old_touches([*map(self._earlier.__getitem__, compared), *removed])
        # Only the whole lineage tells who still reads or writes a table.
        asked = twins.new.pipelines if removed else [*compared, *new, *additions.originals.values()]
        after = Touches(twins.new, asked, self._settings, progress=self._progress)
        for resource in new:
            yield from ((resource, change) for change in additions.definition(resource, after))
        for pipeline, pairs in steps.items():
            added = self._added_to(pipeline)
            others = [step for step in pipeline.activities if step not in added] if added else []
            yield from ((pipeline, change) for change in additions.steps(added, others, after, is_added=True))
            yield from (
                (pipeline, change)
                for pair in pairs
                if pair.new not in added
                for change in step_changes(pair, before, after, twins)
            )
        for trigger in passing:
            told = touch_changes(before.of(self._earlier[trigger]).changing, after.of(trigger).changing)
            yield from ((trigger, effect(f"what it starts {text}")) for _, text in told)
        for pipeline in removed:
            yield from ((pipeline, change) for change in orphans(pipeline, before, after))

    def _added_to(self, new: Resource) -> list[Activity]:
        old = self._earlier[new]
        if not (isinstance(old, Pipeline) and isinstance(new, Pipeline)) or old.properties == new.properties:
            return []
        kept = set(self.twins.activities(old).values())
        return [step for step in new.active if step not in kept]

    def _old_touches(self, asked: Sequence[Resource]) -> Touches:
        """A renamed linked service is the same server, which the configuration may know only by its new name."""
        services = (pair for pair in self.twins.resources.items() if pair[0].kind is ResourceKind.LINKED_SERVICE)
        names = {one.name.lower(): twin.name.lower() for one, twin in services}
        mapped = self._settings.linked_services
        earlier = {name: mapped[twin] for name, twin in names.items() if twin in mapped}
        systems = {STAND_IN + name: STAND_IN + twin for name, twin in names.items()}
        return Touches(
            self.twins.old,
            asked,
            self._settings._replace(linked_services={**mapped, **earlier}),
            systems,
            progress=self._progress,
        )


def _without_repeats(told: Sequence[Change]) -> list[Change]:
    """An edit goes if an effect on the same step says all that it does."""
    effects: dict[str, list[Change]] = {}
    for change in told:
        if change.subject and change.about is About.EFFECT:
            effects.setdefault(change.subject, []).append(change)

    def is_repeat(edit: Change) -> bool:
        same = effects.get(edit.subject, []) if edit.about is About.DEFINITION else []
        if edit.rank is Rank.WORK:
            return any(other.rank is Rank.WORK for other in same)
        said = " ".join(other.text for other in same)
        texts = [_EMPTYING.sub("", as_text(value)) for value in edit.values]
        names = [".".join(name_parts(text)) if "[" in text else text for text in texts]
        return bool(names and _DATASET_SETTINGS.match(edit.path)) and all(
            name and name.strip("/") in said for name in names
        )

    # The settings of a step that has another type go with its effect.
    lines = {edit.subject: edit.lines for edit in told if edit.rank is Rank.WORK and edit.lines}
    kept = (change for change in told if not is_repeat(change))
    return [one._replace(lines=lines.get(one.subject, ())) if one.rank is Rank.WORK else one for one in kept]
