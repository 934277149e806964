"""What something new does: in full, or against the original that it was cloned from."""

import re
from collections.abc import Collection, Hashable, Iterable, Iterator
from functools import cached_property
from itertools import islice

from adflint.accesses.modes import Verb
from adflint.accesses.steps import dataset_location
from adflint.analysis.roles import GENERIC_WORDS, Roles, words
from adflint.commands.diff.changes import Change, ChangeScope, Rank, Viewer, clipped, effect, headline
from adflint.commands.diff.data import StepPair, step_changes, touches_data
from adflint.commands.diff.definitions import a_type, place_in_words, resource_changes, scope_of
from adflint.commands.diff.flows import flow_changes, new_flow
from adflint.commands.diff.libraries import values_in_words
from adflint.commands.diff.likeness import Originals, chosen_settings, traits
from adflint.commands.diff.renames import Cloned
from adflint.commands.diff.schedules import start_in_words
from adflint.commands.diff.setting_words import setting_lines
from adflint.commands.diff.settings import written
from adflint.commands.diff.touches import Touches
from adflint.commands.lineage import End
from adflint.commands.typed_names import says_something
from adflint.graphs.references import reference_graph, trigger_targets
from adflint.model.factories import Factory
from adflint.model.json import as_text
from adflint.model.libraries import Library
from adflint.model.pipelines import Activity, Pipeline
from adflint.model.resources import Resource
from adflint.model.triggers import schedule_of
from adflint.model.wording import count, quoted, split_words
from adflint.service.activity_types import FOR_EACH
from adflint.service.products import FABRIC, ResourceKind
from adflint.sources.code.data_flows import data_flow

# A clone of something smaller is quicker to read in full.
_LEAST_SHARED = 4
_MOST_LEFTOVERS = 6
_CLONED = (ResourceKind.PIPELINE, ResourceKind.DATA_FLOW)
_TOLD_OF_A_TRIGGER = re.compile(
    r"(?!pipelines?\.|parameters\b|(?:recurrence\.)?start|dependsOn|maxConcurrency|retryPolicy)|.*pipelineReference"
)
_READ_OF_A_STEP = re.compile(r"activity\('[^']*'\)")


class Additions:
    """Tells of the new things of one factory. `touches` has the lineage of the pipelines that hold them."""

    def __init__(self, factory: Factory, new: Collection[Resource], viewer: Viewer, roles: Roles) -> None:
        self._factory, self._viewer, self._roles = factory, viewer, roles
        # What each new definition was cloned from: one that was there, or a new one that is told before it.
        self.originals: dict[Resource, Resource] = {}
        for kind in dict.fromkeys(one.kind for one in new if one.kind in _CLONED):
            known = Originals(one for one in factory.of_kind(kind) if one not in new)
            for resource in (one for one in factory.of_kind(kind) if one in new):
                original = known.closest(resource)
                if original and len(traits(original) & traits(resource)) >= _LEAST_SHARED:
                    self.originals[resource] = original
                known.add(resource)

    def definition(self, new: Resource, touches: Touches) -> Iterator[Change]:
        original, viewer = self.originals.get(new), self._viewer
        like = f'. It is like "{original.name}", except as follows' if original else ""
        if isinstance(new, Pipeline):
            yield headline(f"it is new{self._starts(new)}{like}")
            yield from (
                self._clone(original, new, touches) if isinstance(original, Pipeline) else self._pipeline(new, touches)
            )
        elif isinstance(new, Library):
            values = ((name, values_in_words(name, new.values(name), viewer)) for name in new.properties["variables"])
            yield headline("it is new", tuple(f"+ {name}: {text}" for name, text in values))
        elif new.kind is ResourceKind.DATA_FLOW and (flow := data_flow(new)).script:
            yield headline(f"it is new{like}")
            yield from (
                flow_changes(data_flow(original), flow, {}, viewer)
                if original and data_flow(original).script
                else new_flow(flow, viewer)
            )
        elif new.kind is ResourceKind.TRIGGER:
            started = quoted([use.name for use in trigger_targets(new)]) or "nothing"
            passed = {path: leaf for path, leaf in chosen_settings(new).items() if not _TOLD_OF_A_TRIGGER.match(path)}
            settings = passed if schedule_of(new) else chosen_settings(new)
            yield headline(
                viewer.text(f"it is new, and starts {started} {start_in_words(new)}"), setting_lines(settings, viewer)
            )
            if work := touches.of(new).changing.words:
                yield effect(f"what it starts {work}")
        else:
            yield headline("it is new", setting_lines(chosen_settings(new), viewer))
            yield from self._dataset(new) if new.kind is ResourceKind.DATASET else ()

    def _dataset(self, new: Resource) -> Iterator[Change]:
        end = self._places[new]
        if says_something(end.location):
            twins = [one.name for one in self._by_place[end.key] if one is not new and end.is_named]
            also = f", as {quoted(twins)} {'does' if len(twins) == 1 else 'do'}" if twins else ""
            yield effect(f"it stands for {end.label}{also}")

    @cached_property
    def _places(self) -> dict[Resource, End]:
        datasets = self._factory.of_kind(ResourceKind.DATASET)
        return {dataset: End.of(dataset_location(dataset, self._factory, {})) for dataset in datasets}

    @cached_property
    def _by_place(self) -> dict[Hashable, list[Resource]]:
        found: dict[Hashable, list[Resource]] = {}
        for dataset, end in self._places.items():
            found.setdefault(end.key, []).append(dataset)
        return found

    def _starts(self, new: Pipeline) -> str:
        graph = reference_graph(self._factory)
        triggers = [f'"{trigger.name}" starts it {start_in_words(trigger)}' for trigger in graph.triggers(new)]
        callers = list(dict.fromkeys(call.pipeline.name for call in graph.callers(new)))
        parts = triggers[:3] + [f"so do {count(len(triggers) - 3, 'more trigger')}"] * (len(triggers) > 3)
        parts += [f"{quoted(callers)} call{'s' * (len(callers) == 1)} it"] * bool(callers)
        nothing = (
            "no schedule in git or pipeline starts it" if self._factory.service is FABRIC else "nothing here starts it"
        )
        return f"; {self._viewer.text('; '.join(parts)) or nothing}"

    def _pipeline(self, new: Pipeline, touches: Touches) -> Iterator[Change]:
        lines = setting_lines(
            {path: leaf for path, leaf in chosen_settings(new).items() if not path.endswith(".type")}, self._viewer
        )
        needed = [one.name for one in new.parameters.values() if not one.has_default]
        if lines or needed:
            yield Change(
                f"it takes {quoted(needed, most=12)}, with no default" if needed else "its own settings", lines
            )
        yield from self.steps(new.activities, (), touches, is_added=False)

    def steps(
        self, steps: Iterable[Activity], others: Iterable[Activity], touches: Touches, is_added: bool
    ) -> Iterator[Change]:
        """New activities in their order. Each may be a clone of one of the `others`, or of one before it."""
        known = Originals(others)
        for step in steps:
            original = known.closest(step)
            if original and len(traits(original) & traits(step)) < _LEAST_SHARED:
                original = None
            yield from self._step(step, original, touches, is_added)
            known.add(step)

    def _step(self, step: Activity, original: Activity | None, touches: Touches, is_added: bool) -> Iterator[Change]:
        own, theirs = chosen_settings(step), chosen_settings(original) if original else {}
        lines = setting_lines(
            {path: leaf for path, leaf in own.items() if theirs.get(path) != leaf and path != "type"}, self._viewer
        )
        lines += setting_lines({path: leaf for path, leaf in theirs.items() if path not in own}, self._viewer, "-")
        like = f' like "{original.name}"' if original else ""
        verb = "runs" if step.enabled else "is switched off, and would run"
        text = (
            f'"{step.name}" is {"new: " * is_added}{a_type(step)}{like} that '
            f"{verb} {place_in_words(step)}{self._manner(step)}"
        )
        yield Change(text, lines, scope=scope_of(step), subject=step.name)
        if step.enabled and (work := self._work(step, touches)):
            yield effect(f'"{step.name}" {work}', subject=step.name)
        if original and step.enabled and original.enabled:
            yield from self._shared(original, step, touches, (original.name, step.name))

    def _manner(self, step: Activity) -> str:
        if step.spec is FOR_EACH:
            return ", with its items in parallel" if step.is_parallel else ", with one item at a time"
        return ", and does not wait for its child" * (step.spec.is_call and not self._factory.awaits(step))

    def _work(self, step: Activity, touches: Touches) -> str:
        """Logging is left to the step's settings."""
        if not touches_data(step) or self._roles.logs(step):
            return ""
        touched = touches.of(step)
        if child := self._factory.child(step):
            return f'runs "{child.name}"' + (f", which {words}" if (words := touched.changing.words) else "")
        doubt = min(touched.unresolved, default="")
        return (
            f"{touched.words}. It may touch more, since it {doubt}"
            if touched.words and doubt
            else touched.words or doubt
        )

    def _clone(self, original: Pipeline, new: Pipeline, touches: Touches) -> Iterator[Change]:
        twins = Cloned(original, new, self._factory)
        earlier = {twin: step for step, twin in twins.activities(original).items()}
        told = list(resource_changes(original, new, twins, self._viewer))
        renamed = [f'"{step.name}" is "{twin.name}"' for twin, step in earlier.items() if step.key != twin.key]
        if renamed:
            yield Change(clipped(f"its activities have other names: {', '.join(renamed)}", 600))
        # Nothing is lost by a step that the clone never had.
        yield from (
            change._replace(rank=Rank.EDIT)
            for change in told
            if not (change.subject and change.scope is ChangeScope.NAME)
        )
        for step in new.active:
            if (twin := earlier.get(step)) and twin.enabled:
                if touches_data(step) and not self._roles.logs(step):
                    yield from step_changes(StepPair(twin, step, True), touches, touches, twins)
                yield from self._shared(twin, step, touches, (original.name, new.name))
        yield from self.steps((step for step in new.activities if step not in earlier), earlier, touches, is_added=True)

    def _shared(
        self, original: Activity, clone: Activity, touches: Touches, names: tuple[str, str]
    ) -> Iterator[Change]:
        """The targets that it has in common with its original, or else the settings that keep a word of its name."""
        own, theirs = chosen_settings(clone), chosen_settings(original)
        as_it_does = f'as "{names[0]}" does'
        same = ""
        if touches_data(clone) and not self._roles.logs(clone):
            before = touches.of(original).ends
            # A shared procedure, notebook or child is a slip only if it also gets the same arguments.
            both = touches.of(clone).direct.only(
                lambda touch, end: touch in before and end.is_named and (touch.verb is not Verb.CALL or own == theirs)
            )
            child = self._factory.child(clone)
            same = (f'runs "{child.name}" with the same arguments' if own == theirs else "") if child else both.words
        if same:
            yield effect(f'"{clone.name}" still {same}, {as_it_does}', subject=clone.name)._replace(path="shared")
            return
        stems = [{word.removesuffix("s") for word in words(name)} for name in names]
        dropped = {stem for stem in stems[0] - stems[1] if len(stem) > 2} - GENERIC_WORDS
        kept = {
            path: leaf
            for path, leaf in own.items()
            if dropped
            and theirs.get(path) == leaf
            and not path.startswith(("type", "translator"))
            and (text := as_text(written(leaf)))
            if not dropped.isdisjoint(word.removesuffix("s") for word in split_words(_READ_OF_A_STEP.sub("", text)))
        }
        if kept:
            lines = setting_lines(dict(islice(kept.items(), _MOST_LEFTOVERS)), self._viewer)
            yield Change(
                f'"{clone.name}" keeps a word of the name "{names[0]}" in its settings', lines, scope=ChangeScope.NAME
            )
