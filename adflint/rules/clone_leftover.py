"""An activity that was cloned and renamed, and still has a setting of its original."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache, partial
from itertools import product

from adflint.accesses.locations import Location, overlap
from adflint.accesses.modes import Verb, only_cleared
from adflint.accesses.sinks import inserts
from adflint.accesses.steps import accesses
from adflint.accesses.texts import shown_text
from adflint.analysis.reachability import runs_cleanly
from adflint.analysis.roles import GENERIC_WORDS, has_word, words
from adflint.graphs.references import dataset_uses, own_uses
from adflint.languages.expressions.references import ReadKind
from adflint.model.documents import Pointer
from adflint.model.memory import memoized
from adflint.model.pipelines import Scope
from adflint.model.wording import split_words
from adflint.rules.api import (
    STATIC,
    WARNING,
    Activity,
    Advice,
    Factory,
    Group,
    Impact,
    Label,
    Pipeline,
    Remark,
    ResourceKind,
    RuleContext,
    Step,
    Trace,
    Violation,
    as_text,
    reaching,
    rule,
)
from adflint.service.activity_types import COPY

_Words = tuple[str, ...]
_REPEATS = ("retry", "again", "second", "rerun", "repeat*", "attempt", "try", "pass", "before", "after", "pre", "post")
_NOT_COMPARED = ("name", "description", "dependsOn", "userProperties", "policy", "state", "onInactiveMarkAs")
_FOLLOWED = (ResourceKind.DATASET, ResourceKind.PIPELINE)


@rule(
    Group.DATA,
    WARNING,
    "A cloned activity still has a dataset, child, variable or table of its original",
    advice=Advice(
        Impact.DATA, "Finish the cloned activities in {where}", "One piece of work is done twice, and another never."
    ),
)
def check(pipeline: Pipeline, context: RuleContext) -> Iterator[Violation]:
    found = [fault for activity in pipeline.active for fault in _original_kept(activity, context)]
    yield from found
    explained = {fault.activity for fault in found}
    for scope in pipeline.scopes:
        yield from _twins(scope, explained, context)
    for copy in pipeline.of_type(COPY):
        if _may_clear_another(copy, context) and (
            witness := context.prove(reaching(copy, partial(_clears_another, context.factory)))
        ):
            cleared, written = _tables(witness.trace.runs_of(copy)[0], context.factory)
            yield Violation(
                level=WARNING,
                message=f'"{copy.name}" empties {cleared[0].shown[1]} but appends to {written[0].shown[1]}, '
                "so one table loses its rows and the other gets them again in every run",
                remedy="On the Sink tab, name the sink's own table in Pre-copy script.",
                evidence=witness,
                activity=copy,
                place=copy.place(*copy.setting_pointer("sink", "preCopyScript")),
                label="this is not the sink's table",
                key="precopyscript",
            )


def _original_kept(activity: Activity, context: RuleContext) -> Iterator[Violation]:
    """Its name points to a sibling that nothing uses, while what it does use has another user."""
    graph, pipeline = context.references, activity.pipeline
    for use in (use for use in own_uses(activity) if use.kind in _FOLLOWED):
        if not (present := graph.target(use)):
            continue
        for name in _named_for(
            present.name, (activity.name, pipeline.name), _resources_by_rest(context.factory, use.kind)
        ):
            meant = context.factory.find(use.kind, name)
            if (
                not meant
                or graph.used_by(meant)
                or (meant.type, meant.parameters.keys()) != (present.type, present.parameters.keys())
            ):
                continue
            users = (other for other in graph.used_by(present) if other.activity is not activity)
            if any(users) and meant not in graph.dependents([pipeline]):
                yield _leftover(activity, use.kind.noun, present.name, name, use.name_pointer)
                break
    declared = pipeline.variables.get(activity.variable.lower())
    if declared and len(pipeline.writers(declared.name)) > 1:
        for name in _named_for(declared.name, (activity.name,), _variables_by_rest(pipeline)):
            meant_variable = pipeline.variables[name.lower()]
            if not (pipeline.writers(name) or meant_variable.has_default) and meant_variable.type == declared.type:
                yield _leftover(activity, "variable", declared.name, name, ("typeProperties", "variableName"))
                break


def _leftover(activity: Activity, noun: str, present: str, meant: str, pointer: Pointer) -> Violation:
    verb = {"variable": "sets", "dataset": "uses"}.get(noun, "runs")
    return Violation(
        level=WARNING,
        message=f'"{activity.name}" {verb} the {noun} "{present}", as another activity does, '
        f'but is named for "{meant}", which nothing {verb}',
        remedy=f'Choose "{meant}" in its settings. If "{present}" is right, delete "{meant}".',
        evidence=STATIC,
        activity=activity,
        place=activity.place(*pointer),
        label="left from the original",
        key=f"{noun}/{present.lower()}",
    )


@lru_cache(maxsize=8192)
def _rests(name: str) -> list[tuple[_Words, str]]:
    """Its words without each one in turn, with the word that was taken out."""
    parts = tuple(split_words(name, numbers=True))
    return [((*parts[:at], "", *parts[at + 1 :]), word) for at, word in enumerate(parts)]


def _by_rest(names: Iterable[str]) -> dict[_Words, dict[str, str]]:
    index: dict[_Words, dict[str, str]] = {}
    for name in names:
        for rest, word in _rests(name):
            if word not in GENERIC_WORDS and not word.isdigit():
                index.setdefault(rest, {})[word] = name
    return index


@memoized
def _resources_by_rest(factory: Factory, kind: ResourceKind) -> dict[_Words, dict[str, str]]:
    if factory.as_read is not factory:
        return _resources_by_rest(factory.as_read, kind)
    return _by_rest(resource.name for resource in factory.of_kind(kind))


@memoized
def _variables_by_rest(pipeline: Pipeline) -> dict[_Words, dict[str, str]]:
    return _by_rest(variable.name for variable in pipeline.variables.values())


def _named_for(present: str, own: tuple[str, ...], index: dict[_Words, dict[str, str]]) -> list[str]:
    """The names that it gives to put one of its `own` words into the present one, in place of a word that it lacks."""
    said = [word for name in own for word in words(name)]
    stems = {word.removesuffix("s") for word in said}
    siblings = [
        index.get(rest, {}) for rest, word in _rests(present) if word.removesuffix("s") not in stems and rest[1:]
    ]
    return [names[word] for names in siblings if len(names) > 1 for word in said if word in names]


def _twins(scope: Scope, explained: set[Activity | None], context: RuleContext) -> Iterator[Violation]:
    """A step between the two, or a variable, may give the second something else to do."""
    first: dict[str, Activity] = {}
    for step in scope.activities if len(scope.activities) > 1 else ():
        if not (step.enabled and (step.spec.moves_data or step.spec.is_call or step.spec.notebook)):
            continue
        twin = first.setdefault(repr([value for key, value in step.raw.items() if key not in _NOT_COMPARED]), step)
        if (
            twin is step
            or explained & {twin, step}
            or step.references(ReadKind.VARIABLE)
            or step.references(ReadKind.RANDOM)
        ):
            continue
        is_between = any(
            step.follows(other) and other.follows(twin) and not (other.type == step.type and runs_cleanly(other))
            for other in scope.activities
        )
        differing = {word for word in set(words(step.name)) ^ set(words(twin.name)) if len(word) > 1}
        is_meant = is_between or not differing - GENERIC_WORDS or has_word(differing, _REPEATS)
        if not is_meant and all(runs_cleanly(one) and context.roles.works(one) for one in (twin, step)):
            yield Violation(
                level=WARNING,
                message=f'"{step.name}" has all the settings of "{twin.name}", so the same work is done twice',
                remedy="Point one of them at what its name says, or delete it.",
                evidence=STATIC,
                activity=step,
                label="only the name differs",
                related=(twin,),
                labels=(Label(twin.place(), "does the same"),),
                key="twin",
            )


def _may_clear_another(copy: Activity, context: RuleContext) -> bool:
    """Whether its pre-copy script ends in a name with a part that neither the Copy nor its sink has."""
    script = as_text(copy.setting("sink", "preCopyScript"))
    if not (re.search("(?i)truncate|delete", script) and inserts(copy)):
        return False
    sinks = [use for use in dataset_uses(copy) if use.pointer[0] == "outputs"]
    settings = [dataset.settings for use in sinks if (dataset := context.references.target(use))]
    known = repr([settings, [use.arguments for use in sinks], copy.setting("sink", "datasetSettings")]).lower()
    return not set(re.findall(r"\w+", script.lower().split()[-1])) <= {"dbo", *re.findall(r"\w+", known)}


def _tables(step: Step, factory: Factory) -> tuple[list[Location], list[Location]]:
    """Those that its pre-copy script only empties, and those that it writes."""
    touched = accesses(step, factory)
    cleared = only_cleared(touched, "sink", "preCopyScript")
    # Emptying its own source is another rule's fault.
    is_source = any(overlap(*pair) for pair in product(cleared, touched.locations(Verb.READ, "source")))
    return [] if is_source else cleared, touched.locations(Verb.WRITE, "sink")


def _clears_another(factory: Factory, trace: Trace, copy: Activity) -> list[Remark]:
    for step in trace.runs_of(copy)[:1]:
        cleared, written = _tables(step, factory) if step.succeeded else ([], [])
        # A view may stand on the table that is emptied.
        is_view = any(has_word(words(shown_text(table.parts[-1])), ("v", "vw", "view")) for table in written)
        if cleared and written and not is_view and not any(overlap(*pair) for pair in product(cleared, written)):
            return [Remark(step, "its pre-copy script empties another table than the one that it loads")]
    return []
