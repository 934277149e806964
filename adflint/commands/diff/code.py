"""How two versions of a procedure, a table, a view or a notebook differ, and what that means for the steps."""

import os
from collections.abc import Iterable, Iterator

from adflint.accesses.notebooks import notebook_accesses
from adflint.commands.diff.changes import Change, Rank, Viewer, effect, headline
from adflint.commands.diff.companions import SCRIPT, Companion
from adflint.commands.diff.files import Version
from adflint.commands.diff.pairs import paired
from adflint.commands.diff.setting_words import setting_changes, setting_lines
from adflint.commands.diff.settings import leaves, notable
from adflint.commands.diff.tables import TABLE_KINDS, Loss, column_changes, columns_of, loss_in_words, touched_by_sql
from adflint.commands.diff.touches import Touched, Touches, touch_changes, touched_by
from adflint.commands.lineage import printed_ends
from adflint.linter.settings import Settings
from adflint.model.factories import Factory
from adflint.model.pipelines import Activity
from adflint.model.wording import quoted
from adflint.secrets.code import Code, code_of
from adflint.service.activity_types import DATABRICKS_NOTEBOOK, FABRIC_NOTEBOOK, SYNAPSE_NOTEBOOK
from adflint.service.products import FABRIC, SYNAPSE
from adflint.sources.code.notebooks import Notebook
from adflint.sources.code.sql_files import words_of


class CodeChanges:
    def __init__(self, old: Version, new: Version, settings: Settings, viewer: Viewer) -> None:
        self._old, self._new, self._viewer = old, new, viewer
        # Nothing is followed unless something is lost.
        self._lineages = [
            Touches(factory, factory.pipelines, settings, columns=True) for factory, _ in new.loaded.targets
        ]

    def between(
        self, old: Iterable[Companion], new: Iterable[Companion]
    ) -> Iterator[tuple[str, str, list[Activity], Change]]:
        """Each change with the kind and the name of what it is about, and the steps that run that."""
        for earlier, later in _paired(list(old), list(new)):
            one = later or earlier
            assert one
            viewer = self._viewer_for(*filter(None, (earlier, later)))
            users = self._new.users_of(one) or (self._old.users_of(one) if not later else [])
            for told in self._changes(earlier, later, viewer):
                change = loss_in_words(told, self._lineages) if isinstance(told, Loss) else told
                kind, name = (
                    ("table", str(told.table)) if one.losses and isinstance(told, Loss) else (one.kind, one.name)
                )
                yield (
                    kind,
                    name,
                    users,
                    change._replace(text=viewer.text(change.text))
                    if one.defined or change.rank is Rank.DATA
                    else change,
                )

    def _viewer_for(self, *versions: Companion) -> Viewer:
        viewer = self._viewer.knowing([one.settings for one in versions])
        viewer = viewer.reading(Code.SQL, *(one.code for one in versions if not one.cells))
        for code in Code:
            viewer = viewer.reading(
                code, *(cell.text for one in versions for cell in one.cells if code_of(cell) is code)
            )
        return viewer

    def _changes(self, old: Companion | None, new: Companion | None, viewer: Viewer) -> Iterator[Change | Loss]:
        if any(one and one.kind == SCRIPT for one in (old, new)):
            yield from (loss for loss in (new.losses if new else ()) if not old or loss not in old.losses)
        elif old and new:
            yield from () if old.unread or new.unread else self._edits(old, new, viewer)
        elif new:
            is_version = self._old.defines(new)
            text = f"it has a new version in {self._new.place(new.file)}" if is_version else "it is new"
            settings = setting_lines(notable(leaves({**new.settings, "sessionProperties": None}, {})), viewer)
            yield headline(text, settings or (() if new.cells else viewer.lines("", new.code, False)))
            # A step that runs a new notebook says what that touches.
            if (
                work := not is_version
                and not (new.cells and self._new.users_of(new))
                and _touched(new, self._new).words
            ):
                yield effect(f"it {work}")
        elif old and self._new.defines(old):
            yield headline(f"it has lost its version in {self._old.place(old.file)}")
        elif old:
            yield (
                Loss(old.defined.name, "", "it is removed")
                if old.defined and old.kind in TABLE_KINDS
                else headline("it is removed")
            )

    def _edits(self, old: Companion, new: Companion, viewer: Viewer) -> Iterator[Change | Loss]:
        if old.name.lower() != new.name.lower():
            text = f'it is renamed from "{old.name}"'
            is_lost = old.defined and old.kind in TABLE_KINDS and old.key != new.key
            yield Loss(old.defined.name, "", text) if old.defined and is_lost else headline(text)
        yield from _parameter_changes(old, new)
        if old.meaning != new.meaning:
            before, after = (one.defined and columns_of(one.defined) for one in (old, new))
            is_table = new.kind == "table"
            columns = (
                list(column_changes(new.defined.name, before, after, is_table))
                if new.defined and before and after
                else []
            )
            yield from columns
            was, now = _touched(old, self._old), _touched(new, self._new)
            yield from (effect(f"it {text}") for _, text in touch_changes(was, now))
            lines = viewer.lines(old.code, new.code, False)
            if is_table and columns and before and after:
                # What is left are its keys and options.
                lines = tuple(
                    line
                    for line in lines
                    if line[0] in "+-" and "".join(words_of(line)[:1]) not in {*before, *after, "create"}
                )
            if lines or (new.code and not columns):
                yield Change(
                    "its code changed" if lines else "its code changed only in its indentation or spacing", lines
                )
        yield from setting_changes(leaves({**old.settings}, {}), leaves({**new.settings}, {}), viewer)


def _paired(old: list[Companion], new: list[Companion]) -> list[tuple[Companion | None, Companion | None]]:
    both = [*old, *new]
    before, after = range(len(old)), range(len(old), len(both))
    twins = paired(
        before,
        after,
        lambda at: (both[at].kind, both[at].key, both[at].meaning),
        lambda at: (both[at].kind, both[at].key),
        lambda at: (both[at].kind, both[at].name.lower()),
        lambda at: (both[at].kind, both[at].meaning) if both[at].meaning else None,
    )
    kept = set(twins.values())
    pairs = ((both[at], both[twins[at]] if at in twins else None) for at in before)
    return [*pairs, *((None, both[at]) for at in after if at not in kept)]


def _parameter_changes(old: Companion, new: Companion) -> Iterator[Change]:
    before, after = ({parameter.name.lower(): parameter for parameter in side.parameters} for side in (old, new))
    if gone := [f"@{parameter.name}" for key, parameter in before.items() if key not in after]:
        yield Change(f"it no longer takes {quoted(gone)}")
    for required, verb in ((True, "needs"), (False, "takes")):
        known = {key for key, parameter in before.items() if parameter.is_required or not required}
        if come := [f"@{one.name}" for key, one in after.items() if key not in known and one.is_required == required]:
            yield Change(f"it now {verb} {quoted(come)}")


def _touched(companion: Companion, side: Version) -> Touched:
    """By its own code. A notebook is read with the defaults of its parameters."""
    if companion.defined:
        return touched_by_sql(companion.defined.tables)
    if not companion.cells:
        return Touched({})
    factories = [factory for factory, _ in side.loaded.targets] or [Factory("", ())]
    factory = max(factories, key=lambda one: len(os.path.commonpath([os.path.abspath(one.root), companion.file])))
    kind = {SYNAPSE: SYNAPSE_NOTEBOOK, FABRIC: FABRIC_NOTEBOOK}.get(factory.service, DATABRICKS_NOTEBOOK)
    found = notebook_accesses(Notebook(kind, companion.name, companion.file, list(companion.cells)), {}, factory)
    return touched_by((end for end in printed_ends(found) if not end.via), found.unresolved)
