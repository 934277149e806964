"""How settings are shown: those that differ between two versions, and those of something new."""

import re
from collections.abc import Iterator
from itertools import groupby, islice

from adflint.commands.diff.changes import Change, Viewer, clipped, first_lines
from adflint.commands.diff.settings import ORDER, Leaf, leaves, notable, written
from adflint.languages.expressions.parser import is_expression
from adflint.model.documents import Json
from adflint.model.json import as_list, as_text
from adflint.model.wording import count, listed
from adflint.secrets.patterns import kind_named
from adflint.secrets.redaction import HIDDEN
from adflint.service.defaults import is_default

# Of something new, a reviewer has seen nothing yet, so more is shown.
_LONGEST_SHOWN, _MOST_OF_A_TEXT, _MOST_SHOWN = 600, 30, 80
_WRAPPERS = re.compile(r"(?:\.(?:value|defaultValue|content))+$")
_LONGEST_INLINE = 60
_MOST_TOLD = 30
_OF_A_COLUMN = re.compile(
    r"(?:\.(?:source|sink))?\.(?:name|path|ordinal|type|physicalType|precision|scale|length|\0order)$"
)
_COLUMNS = re.compile(
    rf"(schema|structure|(?:\w+\.)?datasetSettings\.schema|translator\.mappings)(?=[.\[]).*{_OF_A_COLUMN.pattern}"
)
_PADDING = re.compile(r"(?:\.(?:value|content|referenceName))+$")


def setting_changes(old: dict[str, Json], new: dict[str, Json], viewer: Viewer, lead: str = "") -> Iterator[Change]:
    """Between two sets of `leaves`. What comes or goes as a whole is one change."""
    changed = [path for path in old | new if old.get(path) != new.get(path) and not _is_harmless(path, old, new)]
    lists: dict[str, list[str]] = {}
    for path in changed:
        lists.setdefault(found[1] if (found := _COLUMNS.match(path)) else "", []).append(path)
    changed = lists.pop("", [])
    yield from (_column_changes(lead, name, paths, (old, new), viewer) for name, paths in lists.items())
    parts = [{part for path in side for part in _beginnings(path)} if changed else set() for side in (old, new)]
    groups: dict[str, list[str]] = {}
    for path in changed:
        missing = (part for part in _beginnings(path) if part not in parts[path in old])
        groups.setdefault(next(missing, path), []).append(path)
    wholes = sorted(groups)
    for whole in wholes[:_MOST_TOLD]:
        path, title = groups[whole][0], lead + viewer.text(whole.removesuffix(".value"))
        if path.endswith(ORDER):
            change = Change(f"{title.removesuffix(ORDER).rstrip('.')} has its entries in another order")
        elif path in old and path in new:
            change = _replaced(title, path, old[path], new[path], viewer)
        else:
            side = old if path in old else new
            change = _came_or_went(title, whole, {one: side[one] for one in groups[whole]}, side is new, viewer)
        values = (written(side[one]) for one in groups[whole] for side in (old, new) if one in side)
        yield change._replace(path=whole, values=tuple(values))
    if rest := [one.removesuffix(ORDER).rstrip(".") for one in wholes[_MOST_TOLD:]]:
        text = f"{lead}{count(len(rest), 'more setting')} changed: {clipped(viewer.text(', '.join(rest[:20])))}"
        yield Change(text, path="*")


def _column_changes(
    lead: str, name: str, paths: list[str], sides: tuple[dict[str, Json], ...], viewer: Viewer
) -> Change:
    """A list of columns is one change, however many of them differ."""
    old, new = (
        {path: leaf for path, leaf in side.items() if path.startswith(name) and _COLUMNS.match(path)} for side in sides
    )
    before, after = ({_column_of(path) for path in side} for side in (old, new))
    lines = []
    for sign, side, others in (("-", old, after), ("+", new, before)):
        if own := {
            path: leaf for path, leaf in side.items() if _column_of(path) not in others and not path.endswith(ORDER)
        }:
            lines.append(f"{sign} {clipped(viewer.text(_column_list(own)), _LONGEST_SHOWN)}")
    edits: dict[str, list[str]] = {}
    for path in (path for path in paths if _column_of(path) in before & after and not path.endswith(ORDER)):
        was, now = (shown_setting(path, side.get(path), viewer) for side in (old, new))
        setting = path.removeprefix(_column_of(path)).lstrip(".")
        edits.setdefault(f"{setting} is now {now}, was {was}", []).append(
            _column_of(path).removeprefix(name).lstrip(".")
        )
    lines += [
        f"+ {clipped(viewer.text(f'{edit}, for {listed(columns)}'), _LONGEST_SHOWN)}" for edit, columns in edits.items()
    ]
    return Change(
        f"{lead}{name} {'changed' if lines else 'has its entries in another order'}", first_lines(lines), path=name
    )


def _column_of(path: str) -> str:
    return _OF_A_COLUMN.sub("", path)


def _came_or_went(title: str, whole: str, settings: dict[str, Json], is_new: bool, viewer: Viewer) -> Change:
    own = notable(settings) or settings
    shown = (f"{path[len(whole) :].lstrip('.')} {shown_setting(path, leaf, viewer)}" for path, leaf in own.items())
    content = viewer.text(", ".join(_on_one_line(text.strip()) for text in islice(shown, _MOST_TOLD)))
    if is_new and (
        len(own) > _MOST_TOLD or content != clipped(content, _LONGEST_SHOWN if len(own) == 1 else _LONGEST_INLINE * 2)
    ):
        return Change(f"{title} is now set", setting_lines(own, viewer))
    return Change(f"{title} is now set: {content}" if is_new else f"{title} is no longer set, was {clipped(content)}")


def setting_lines(settings: dict[str, Json], viewer: Viewer, sign: str = "+") -> tuple[str, ...]:
    """A line for each of some `leaves`, and more for a text that has several. A list of columns is one line."""
    lines: list[str] = []
    for columns, entries in groupby(settings.items(), lambda entry: (found := _COLUMNS.match(entry[0])) and found[1]):
        if columns:
            lines.append(
                f"{columns.replace('schema', 'columns')}: "
                f"{clipped(viewer.text(_column_list(dict(entries))), _LONGEST_SHOWN)}"
            )
        for path, leaf in () if columns else entries:
            owner, _, last = path.rpartition(".")
            if last == "type" and f"{owner}.value" in settings:
                continue
            title, shown = viewer.text(_PADDING.sub("", path)), _on_one_line(shown_setting(path, leaf, viewer))
            if last == "value" and (kind := written(settings.get(f"{owner}.type"))):
                title += f" ({viewer.text(str(kind))})"
            text = [line.strip() for line in shown[1:-1].split("\n") if line.strip()]
            if len(text) > 1 and len(shown) > _LONGEST_INLINE:
                more = [f"  and {count(len(text) - _MOST_OF_A_TEXT, 'more line')}"] * (len(text) > _MOST_OF_A_TEXT)
                lines += [
                    f"{title}:",
                    *(f"  {clipped(line, _LONGEST_SHOWN)}" for line in text[:_MOST_OF_A_TEXT]),
                    *more,
                ]
            else:
                lines.append(f"{title}: {clipped(shown, _LONGEST_SHOWN)}")
    return first_lines([f"{sign} {line}" for line in lines], _MOST_SHOWN)


def _on_one_line(shown: str) -> str:
    """The line breaks of an expression are only layout, unlike those of SQL."""
    is_short = re.match(r'"@\w', shown) and len(shown) < _LONGEST_SHOWN
    return re.sub(r"\s*\n\s*", " ", shown) if is_short else shown


def _column_list(settings: dict[str, Json]) -> str:
    """Of a mapping, the columns that get another name come first."""
    columns: dict[str, list[str]] = {}
    for path, leaf in settings.items():
        if found := re.fullmatch(r"(.*?)(?:\.(?:source|sink))?\.(?:name|path|ordinal)", path):
            columns.setdefault(found[1], []).append(str(written(leaf)))
    names = [" to ".join(dict.fromkeys(ends)) for ends in columns.values()]
    return f"{count(len(names), 'column')}: {', '.join(sorted(names, key=lambda name: ' to ' not in name))}"


def _is_harmless(path: str, old: dict[str, Json], new: dict[str, Json]) -> bool:
    if path in old and path in new:
        return _only_in_length(path, old, new)
    return path.endswith(ORDER) or is_default(path, written(old.get(path) or new.get(path)))


def _beginnings(path: str) -> list[str]:
    return [path[: end.start()] for end in re.finditer(r"[.\[]|\Z", path)]


def _only_in_length(path: str, old: dict[str, Json], new: dict[str, Json]) -> bool:
    """Whether it is the order of a list, and the entries that both versions have still stand in the same."""
    if not path.endswith(ORDER):
        return False
    before, after = (as_list(written(side.get(path))) for side in (old, new))
    both = set(before) & set(after)
    return [one for one in before if one in both] == [one for one in after if one in both]


def _is_credential(path: str, value: Json) -> bool:
    """By its name alone, so that a password is hidden even if it looks like a placeholder."""
    name = _WRAPPERS.sub("", path).rpartition(".")[2]
    return bool(kind_named(name)) and not (isinstance(value, bool) or value == "" or is_expression(as_text(value)))


def shown_value(name: str, value: Json, viewer: Viewer) -> str:
    """Of any form, on one line."""
    parts = leaves({name: {"value": value}}, {}).items() if isinstance(value, dict | list) else ()
    whole = ", ".join(f"{path.rpartition('.')[2]} {shown_setting(path, leaf, viewer)}" for path, leaf in parts)
    return clipped(whole or shown_setting(name, Leaf(None, value), viewer))


def shown_setting(path: str, leaf: Json, viewer: Viewer) -> str:
    return HIDDEN if _is_credential(path, value := written(leaf)) else viewer.value(value)


def _replaced(title: str, path: str, old: Json, new: Json, viewer: Viewer) -> Change:
    texts = written(old), written(new)
    was, now = shown_setting(path, old, viewer), shown_setting(path, new, viewer)
    if texts[0] == texts[1] and was == now:
        return Change(f"{title} still has the old name of what was renamed: {clipped(now)}")
    if was == now:
        return Change(
            f"{title} changed in a part that {'may be a secret' if HIDDEN in now else 'is set at deployment'}"
        )
    if all(len(one) <= _LONGEST_INLINE and "\n" not in one for one in (was, now)):
        return Change(f"{title} is now {now}, was {was}")
    as_written = HIDDEN not in (was, now) and all(isinstance(one, str) for one in texts)
    lines = viewer.lines(*texts) if as_written else viewer.lines(was, now)
    return Change(f"{title} changed" if lines else f"{title} changed only in its spacing", lines)
