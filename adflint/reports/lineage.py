"""Lineage as text, JSON, CSV, a Mermaid flowchart, or OpenLineage job events."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from datetime import UTC, datetime
from itertools import groupby, starmap

from adflint.accesses.locations import Sort
from adflint.commands.lineage import End, Lineage, LineageRow, Source
from adflint.languages.columns import ANY
from adflint.model.documents import Json, Place
from adflint.model.gaps import Gap, GapKind, of_kind
from adflint.model.pipelines import Activity
from adflint.model.wording import count, quoted
from adflint.reports.audit.csv_table import csv_text
from adflint.reports.gaps import caveat, files_data, gaps_data
from adflint.reports.mermaid import plain_label
from adflint.reports.terminal import Style, safe, safe_json
from adflint.sources.files.positions import locate
from adflint.version import __version__

_COLUMNS = (
    *("path", "line", "pipeline", "activity", "type", "how", "kind", "namespace", "name", "exact", "via"),
    *("callers", "triggers", "unresolved"),
)
_PRODUCER = f"pkg:pypi/adflint@{__version__}"
_EVENT = "https://openlineage.io/spec/2-0-2/OpenLineage.json#/$defs/JobEvent"
_FACET = "https://openlineage.io/spec/facets/1-2-0/ColumnLineageDatasetFacet.json"
# Mermaid refuses a diagram of more than 500 arrows or 50,000 characters.
_MOST_ARROWS, _MOST_CHARACTERS = 500, 49_000


def position(place: Place) -> dict[str, Json]:
    return {"path": place.document.path, "line": locate(place).line}


def where(place: Place) -> str:
    return safe(f"{place.document.path}:{locate(place).line}")


def _about(activity: Activity) -> dict[str, Json]:
    named = {"pipeline": activity.pipeline.name, "activity": activity.name, "type": activity.type}
    return named | position(activity.place())


def end_data(end: End) -> dict[str, Json]:
    named = {"kind": end.kind.value, "namespace": end.namespace, "name": end.name}
    return named | {"exact": end.exact, "via": end.via or None}


def _columns(end: End) -> dict[str, Json]:
    columns = {
        name: [
            {"namespace": source.end.namespace, "name": source.end.name, "column": source.column} for source in sources
        ]
        for name, sources in end.columns.items()
    }
    return {"columns": columns} if columns else {}


def _facets(end: End) -> dict[str, Json]:
    """Only columns that have a name and a fully known source."""

    def field(source: Source) -> dict[str, Json]:
        how = {"type": "DIRECT", "subtype": source.making.name}
        return {
            "namespace": source.end.namespace,
            "name": source.end.name,
            "field": source.column,
            "transformations": [how],
        }

    fields = {
        name: {"inputFields": inputs}
        for name, sources in end.columns.items()
        if name != ANY and (inputs := [field(source) for source in sources if source.end.exact])
    }
    return (
        {"facets": {"columnLineage": {"_producer": _PRODUCER, "_schemaURL": _FACET, "fields": fields}}}
        if fields
        else {}
    )


def _context(row: LineageRow) -> dict[str, Json]:
    callers = [f"{call.pipeline.name}/{call.name}" for call in row.callers]
    return {"callers": callers, "triggers": [resource.name for resource in row.triggers]}


def unresolved_data(gap: Gap, patterns: Sequence[End]) -> dict[str, Json]:
    assert gap.activity, "only steps are unresolved"
    labels = {pattern.key: pattern.label for pattern in patterns}
    return _about(gap.activity) | {"reason": gap.reason, "patterns": list(labels.values())}


def caveats(found: Lineage, with_reasons: bool = True) -> list[str]:
    """The lines that count what was not resolved."""
    gaps = of_kind(found.gaps, GapKind.UNRESOLVED)
    lines = [
        f"Not resolved: {count(len({gap.activity for gap in gaps}), 'step')}." if gaps else "Every step is resolved."
    ]
    if with_reasons:
        lines += [f"  {number:>5,}  {reason}" for reason, number in Counter(gap.reason for gap in gaps).most_common()]
    elif gaps:
        lines[0] += " --verbose says why."
    if others := caveat(gap for gap in found.gaps if gap.kind is not GapKind.UNRESOLVED):
        lines.append(others)
    return [*lines, *map(safe, found.remarks)]


def summary(found: Lineage) -> list[str]:
    named, copies = found.copies
    places = {end.key for row in found.rows for end in row.ends if end.exact and end.how != "calls"}
    steps = count(len({row.activity for row in found.rows}), "step")
    line = f"{steps}, {count(len(places), 'table or path', 'tables and paths')}."
    lines = [line + f" Both ends are named in {named:,} of {count(copies, 'copy', 'copies')}." * bool(copies)]
    if names := found.stand_ins:
        lines.append(
            safe(f"The files state no server for {quoted(names)}. Name it under [linked-services] in adflint.toml.")
        )
    return [*lines, *caveats(found)]


def _text(found: Lineage, style: Style) -> str:
    lines = []
    for pipeline, rows in groupby(found.rows, lambda row: row.activity.pipeline):
        lines.append(style.paint(safe(pipeline.name), "bold"))
        for row in rows:
            activity, callers = row.activity, [f"{call.pipeline.name}/{call.name}" for call in row.callers]
            called = safe(f", called by {quoted(callers, most=3)}") if callers else ""
            about = f"{safe(activity.name)} ({safe(activity.studio_type)}{called})"
            lines.append(f"  {about}  {style.paint(where(activity.place()), 'dim')}")
            for end in row.ends:
                home = "" if end.kind is Sort.NOTEBOOK else f"  {end.namespace}" + f", in {end.via}" * bool(end.via)
                lines.append(f"    {end.how:<6} {safe(end.label)}{style.paint(safe(home), 'dim')}")
            lines += [style.paint(f"    ?      {gap}", "dim") for gap in row.unresolved]
        lines.append("")
    return "\n".join([*lines, *summary(found)])


def _json(found: Lineage, style: Style) -> str:
    steps = [
        _about(row.activity)
        | _context(row)
        | {how: [end_data(end) | _columns(end) for end in row.that(how)] for how in ("reads", "writes", "calls")}
        for row in found.rows
    ]
    named, copies = found.copies
    totals = {"copies": copies, "copiesNamed": named, "standIns": found.stand_ins, "remarks": found.remarks}
    unresolved = list(starmap(unresolved_data, found.unresolved.items()))
    return safe_json({"steps": steps, "unresolved": unresolved, **unread_data(found), "summary": totals})


def unread_data(found: Lineage) -> dict[str, Json]:
    return {"unread": files_data(found.gaps, GapKind.ERROR, GapKind.UNREAD), "gaps": gaps_data(found.gaps)}


def _csv(found: Lineage, style: Style) -> str:
    def lines() -> Iterator[dict[str, Json]]:
        for row in found.rows:
            shared = _about(row.activity) | _context(row) | {"unresolved": list(row.unresolved)}
            shared["line"] = str(shared["line"])
            yield from [shared | end_data(end) | {"how": end.how} for end in row.ends] or [shared]

    return csv_text(_COLUMNS, lines())


def _mermaid(found: Lineage, style: Style) -> str:
    arrows: dict[tuple[Activity, str, object], End] = {}
    for row in found.rows:
        arrows |= {(row.activity, end.how, end.key): end for end in row.ends}
    lines, size = ["flowchart LR"], 0
    ids: dict[object, str] = {}

    def node(key: object, shape: str, *label: str) -> str:
        if key in ids:
            return ids[key]
        ids[key] = f"n{len(ids) + 1}"
        return ids[key] + shape.format("<br>".join(map(plain_label, label)))

    for drawn, ((activity, how, key), end) in enumerate(arrows.items()):
        step = node(activity, '["{}"]', activity.name, activity.pipeline.name)
        store = node(key, '[["{}"]]' if how == "calls" else '[("{}")]', end.label, end.namespace)
        arrow = "-->" if end.exact else "-.->"
        line = f"  {store} {arrow} {step}" if how == "reads" else f"  {step} {arrow} {store}"
        size += len(line) + 1
        if drawn == _MOST_ARROWS or size > _MOST_CHARACTERS:
            lines.append(
                f'  more["{len(arrows) - drawn:,} more arrows do not fit. Give the paths of fewer pipelines."]'
            )
            break
        lines.append(line)
    return "\n".join(lines)


def _openlineage(found: Lineage, style: Style) -> str:
    now, events = datetime.now(UTC).isoformat(timespec="seconds"), []
    # A later event for a job would replace an earlier one, so each activity has one for all its contexts.
    for activity, rows in groupby(found.rows, lambda row: row.activity):
        ends = {(end.how, end.key): end for row in rows for end in row.ends if end.exact}
        sides = {
            side: [
                {"namespace": end.namespace, "name": end.name} | _facets(end)
                for (one, _), end in ends.items()
                if one == how
            ]
            for side, how in (("inputs", "reads"), ("outputs", "writes"))
        }
        if any(sides.values()):
            job = {"namespace": found.homes[activity.pipeline], "name": f"{activity.pipeline.name}.{activity.name}"}
            events.append({"eventTime": now, "producer": _PRODUCER, "schemaURL": _EVENT, "job": job, **sides})
    return "\n".join(safe_json(event, None) for event in events)


FORMATS: dict[str, Callable[[Lineage, Style], str]] = {
    "text": _text,
    "json": _json,
    "csv": _csv,
    "mermaid": _mermaid,
    "openlineage": _openlineage,
}
