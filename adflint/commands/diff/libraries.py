"""How two versions of a variable library differ in each value set, and which steps get another value."""

from collections.abc import Iterator, Mapping

from adflint.commands.diff.changes import Change, Rank, Viewer, effect
from adflint.commands.diff.renames import Twins
from adflint.commands.diff.setting_words import shown_value
from adflint.graphs.valueflow import readers_of
from adflint.languages.expressions.references import ReadKind
from adflint.model.documents import Json
from adflint.model.json import as_text, dig
from adflint.model.libraries import DEFAULTS, Library, bindings
from adflint.model.pipelines import Pipeline
from adflint.model.wording import listed, quoted


def library_changes(old: Library, new: Library, viewer: Viewer) -> Iterator[Change]:
    before, after = (side.properties["valueSets"] for side in (old, new))
    for these, those, state in ((before, after, "removed"), (after, before, "new")):
        yield from (Change(f'the value set "{name}" is {state}') for name in these if name not in those)
    for name in {name.lower(): name for side in (old, new) for name in side.properties["variables"]}.values():
        was, now = old.values(name), new.values(name)
        types = [as_text(dig(side.variables, name.lower(), "type")) for side in (old, new)]
        if not now:
            yield Change(f'the variable "{name}" is removed')
        elif not was:
            yield Change(f'the variable "{name}" is new: {values_in_words(name, now, viewer)}')
        else:
            if types[0].lower() != types[1].lower():
                yield Change(f'the variable "{name}" now has the type {types[1]}, was {types[0]}')
            yield from (Change(f'"{name}" {text}') for text in _value_changes(name, was, now, viewer))


def reader_changes(old: Pipeline, new: Pipeline, twins: Twins, viewer: Viewer) -> Iterator[Change]:
    earlier = {binding.alias.lower(): binding for binding in bindings(old)}
    for binding in bindings(new):
        if (twin := earlier.get(binding.alias.lower())) and (was := twin.values_in(twins.old)):
            now = binding.values_in(twins.new)
            texts = list(_value_changes(binding.variable, was, now, viewer)) if now else ["is no longer defined"]
            if steps := texts and [step.name for step in readers_of(new, ReadKind.LIBRARY, binding.alias)]:
                lead = f'{quoted(steps)} read{"s" * (len(steps) == 1)} the library variable "{binding.variable}"'
                yield from (effect(f"{lead}, which {text}", Rank.MEANING) for text in texts)


def values_in_words(name: str, values: Mapping[str, Json], viewer: Viewer) -> str:
    """The default, and the value sets that have another."""
    own = {value_set: value for value_set, value in values.items() if not value_set or value != values[DEFAULTS]}
    return ", ".join(
        shown_value(name, value, viewer) + f' in "{value_set}"' * bool(value_set) for value_set, value in own.items()
    )


def _value_changes(name: str, was: Mapping[str, Json], now: Mapping[str, Json], viewer: Viewer) -> Iterator[str]:
    """A stage that has no value set of its name gets the defaults."""
    groups: dict[tuple[str, str], list[str]] = {}
    every = list({**was, **now})
    for value_set in every:
        before, after = (side.get(value_set, side[DEFAULTS]) for side in (was, now))
        if repr(before) != repr(after):
            groups.setdefault((shown_value(name, before, viewer), shown_value(name, after, viewer)), []).append(
                value_set
            )
    for (before, after), sets in groups.items():
        named = listed([f'"{value_set}"' if value_set else "the defaults" for value_set in sets])
        where = f" in {named}" if sets != every else " in every value set" * (len(every) > 1)
        yield f"is now {after}{where}, was {before}" if before != after else f"changed{where}, and may be a secret"
