"""How two versions of a parameter file or a stage's configuration differ. These decide what a stage runs with."""

import re
from collections.abc import Iterator

from adflint.commands.diff.changes import Change, Rank, Viewer, effect, first_lines, headline
from adflint.commands.diff.setting_words import shown_value
from adflint.model.deployment import Action, ParameterFile, StageConfig
from adflint.model.documents import Json
from adflint.model.json import as_text, lowered
from adflint.model.resources import Resource
from adflint.secrets.patterns import kind_named
from adflint.secrets.redaction import HIDDEN
from adflint.sources.definitions.kinds import KINDS_BY_FOLDER

_VERBS = {Action.UPDATE: "", Action.ADD: "the added ", Action.REMOVE: "the removal of "}


def deployment_changes(old: Resource | None, new: Resource | None, viewer: Viewer) -> Iterator[Change]:
    before, after = _values(old), _values(new)
    secure = [value for file in (old, new) for value in _secure_values(file)]
    viewer = viewer.knowing([{"type": "SecureString", "value": value} for value in secure])

    def shown(entry: tuple[str, str, Json]) -> str:
        _, name, value = entry
        # A parameter's name ends in that of its setting, as in `Sales_accountKey`.
        last = re.split(r"[_.]", re.sub(r"(?i)[_.](?:value|defaultValue)$", "", name))[-1].strip("'\"")
        return HIDDEN if value in secure and value else shown_value(last if kind_named(last) else name, value, viewer)

    if old is None or new is None:
        lines = first_lines([f"+ {viewer.text(entry[0])}: {shown(entry)}" for entry in after.values()], 80)
        yield headline("it is new" if new else "it is removed", lines)
        return
    for key, (title, *_) in (before | after).items():
        was, now = (side.get(key) for side in (before, after))
        if was and now and repr(was[2]) != repr(now[2]):
            differs = shown(was) != shown(now)
            text = f"is now {shown(now)}, was {shown(was)}" if differs else "changed in a part that is hidden or cut"
        elif bool(was) != bool(now):
            text = f"is now set: {shown(now)}" if now else f"is no longer set, was {shown(before[key])}"
        else:
            continue
        yield effect(f"{viewer.text(title)} {text}", Rank.MEANING)
    if isinstance(new, StageConfig) and isinstance(old, StageConfig):
        fatal = [[flaw.problem for flaw in side.flaws if flaw.fatal] for side in (old, new)]
        if len(fatal[1]) > len(fatal[0]):
            yield effect(f"the deployment cannot read it: {fatal[1][-1]}", Rank.WORK)


def _values(file: Resource | None) -> dict[str, tuple[str, str, Json]]:
    """Each value with how it is shown and the name of its setting, by a key that survives reordering."""
    found: list[tuple[str, str, Json]] = []
    if isinstance(file, ParameterFile):
        # A value may also come from Key Vault.
        found = [
            (name, name, lowered(entry).get("value", lowered(entry).get("reference")))
            for name, entry in file.entries.items()
        ]
    elif isinstance(file, StageConfig):
        for row, (_, _, value) in zip(file.rows, file.values, strict=True):
            kind = KINDS_BY_FOLDER.get(row.type)
            found.append(
                (
                    f'{_VERBS[row.action]}{row.path} of {f"the {kind.noun} " if kind else ""}"{row.name}"',
                    row.path,
                    value,
                )
            )
    return {entry[0].lower(): entry for entry in found}


def _secure_values(file: Resource | None) -> list[Json]:
    """Those of the parameters that its template declares as secure, other than connection strings."""
    if not isinstance(file, ParameterFile):
        return []
    types = {name.lower(): as_text(lowered(entry).get("type")).lower() for name, entry in file.declared.items()}
    secure = (value for _, name, value in file.values if types.get(name.lower(), "").startswith("secure"))
    return [value for value in secure if not re.match(r"[\w ]+=[^;]*;", as_text(value))]
