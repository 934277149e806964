"""What stands on a name, as a tree or as JSON."""

from collections.abc import Sequence

from adflint.accesses.locations import Sort
from adflint.commands.impact import Dependents, Usage
from adflint.commands.other_uses import OtherUse
from adflint.commands.work import Start, Work, verb_of
from adflint.model.documents import Json
from adflint.model.pipelines import Activity
from adflint.model.triggers import end_of, schedule_of
from adflint.model.wording import count, quoted
from adflint.reports.lineage import caveats, end_data, position, unread_data, unresolved_data, where
from adflint.reports.terminal import Style, safe, safe_json
from adflint.service.products import ResourceKind

_KINDS = {
    "linkedService": "linked service",
    "integrationRuntime": "integration runtime",
    "dataflow": "data flow",
    "variableLibrary": "variable library",
}
_HOW = {"reads": "read by", "writes": "written by", "calls": "called by", "refers": "named in", "deletes": "deleted by"}
_IDLE = {"stopped": "is stopped. It would run", "ended": "ended on {end}. It ran"}
_MOST_PATTERNS = 5
_MOST_OTHERS = 15


def as_text(found: Dependents, style: Style) -> str:
    lines = [f"{len(found.matches):,} things have this name.", ""] * (len(found.matches) > 1)
    is_shortened = False
    for match in found.matches:
        home = style.paint(where(match.place) if match.place else safe(match.namespace), "dim")
        lines.append(f"{_KINDS.get(match.kind, match.kind)} {style.paint(safe(match.name), 'bold')}  {home}".rstrip())
        pending = [(use, 1) for use in reversed(match.uses)]
        while pending:
            use, depth = pending.pop()
            is_shortened |= use.is_shortened
            lines.append(f"{'  ' * depth}{safe(_sentence(use))}  {style.paint(where(use.place), 'dim')}")
            pending += [(usage, depth + 1) for usage in reversed(use.above)]
        if not match.uses and match.kind != ResourceKind.TRIGGER:
            lines.append(
                "  Nothing here starts it."
                if match.work
                else "  No step uses it."
                if found.others
                else "  No use was found."
            )
        lines += [*(_work(match.work, style) if match.work else ()), ""]
    lines += _others(found.others, style)
    if found.derived:
        lines.append("Columns that are made from it:")
        for end, column, activity, steps in found.derived:
            maker = safe(f'by "{activity.name}" in "{activity.pipeline.name}"')
            maker += f", {steps} steps away" if steps > 1 else ""
            lines.append(f"  {safe(f'{end.label}.{column}')}  {style.paint(maker, 'dim')}")
        lines.append("")
    lines += ["(*) What stands above it is shown elsewhere in the tree."] * is_shortened
    if found.starts:
        lines += _starts(found.starts, style)
    elif not found.shows_starts:
        lines.append("No schedule in git leads to it. Fabric keeps event triggers and interval schedules elsewhere.")
    else:
        is_seeded = any(use.kind == "file" for use in found.others)
        lines.append(
            "No trigger leads to it" + (", unless by a control table that a file above fills." if is_seeded else ".")
        )
    if found.possible:
        lines.append(f"The name also fits a pattern in {count(len(found.possible), 'step')}:")
        shown = list(found.possible.items())[: None if style.verbose else _MOST_PATTERNS]
        for activity, patterns in ((gap.activity, patterns) for gap, patterns in shown if gap.activity):
            about = safe(f'{patterns[0].label} in "{activity.name}" of "{activity.pipeline.name}"')
            lines.append(f"  {about}  {style.paint(where(activity.place()), 'dim')}")
        lines += ["  --verbose lists the rest."] * (len(shown) < len(found.possible))
    return "\n".join([*lines, *caveats(found.lineage, style.verbose)])


def _some(lines: list[str], indent: str, style: Style) -> list[str]:
    left = 0 if style.verbose or len(lines) <= _MOST_OTHERS + 1 else len(lines) - _MOST_OTHERS
    shown = lines[: len(lines) - left] + [f"and {left:,} more, which --verbose lists"] * bool(left)
    return [indent + line for line in shown]


def _work(work: Work, style: Style) -> list[str]:
    names = [pipeline.name for pipeline in work.pipelines]
    lines = [safe(f"  It starts {quoted(names, most=len(names) if style.verbose else _MOST_OTHERS)}.")] * bool(names)
    for verb, ends in work.ends.items():
        by_system: dict[str, list[str]] = {}
        for end, steps in ends.items():
            by = f'"{steps[0].name}" in "{steps[0].pipeline.name}"' + f" and {len(steps) - 1} more" * (len(steps) > 1)
            by_system.setdefault(end.system, []).append(f"{safe(end.label)}  {style.paint(safe(by), 'dim')}")
        for system, listed in by_system.items():
            title = "runs these notebooks" if system == Sort.NOTEBOOK else f"{verb}, in {safe(system)}"
            lines += [f"  It {title}:", *_some(listed, "    ", style)]
    if work.unresolved:
        lines.append(f"  It may touch more: {count(len(work.unresolved), 'step')} below it could not be resolved.")
    return lines or ["  It starts nothing, and names no table or path."]


def _starts(starts: Sequence[Start], style: Style) -> list[str]:
    """The next to fire comes first."""
    lines = []
    for start in sorted(starts, key=lambda start: (start.state in _IDLE, not start.next, start.next[:1])):
        name, schedule = style.paint(safe(f'"{start.trigger.name}"'), "bold"), schedule_of(start.trigger)
        end = end_of(start.trigger)
        verb = _IDLE.get(start.state, "runs").format(end=end and end.date())
        lines.append(
            f"  {name} {verb} {safe(start.schedule)}."
            + " Its file does not say whether it is started." * (start.state == "unknown")
        )
        if schedule and start.next and (len(starts) <= _MOST_OTHERS or style.verbose):
            lines.append(
                style.paint(
                    f"    Next: {', '.join(map(schedule.shown, start.next[:3]))}, {safe(schedule.zone_name)}", "dim"
                )
            )
        writers = [
            f"{'' if is_sure else 'possibly '}fired by "
            + safe(f'"{step.name}" in "{step.pipeline.name}", which {verb_of(end)} {end.label}')
            for step, end, is_sure in sorted(start.writers, key=lambda writer: not writer.is_sure)
        ]
        lines += _some(writers or ["No step here is known to write there."] * bool(start.watches), "    ", style)
    return ["Triggers:", *lines]


def _others(uses: list[OtherUse], style: Style) -> list[str]:
    lines = [
        f"{_HOW[use.how]} {use.kind} "
        + safe(f'"{use.name}"')
        + f"  {style.paint(safe(f'{use.path}:{use.line}'), 'dim')}"
        for use in uses
    ]
    return ["Beside the pipelines:", *_some(lines, "  ", style), ""] if lines else []


def _sentence(use: Usage) -> str:
    user = f'{use.user.kind.noun} "{use.user.name}"'
    if activity := use.activity:
        user = f'"{activity.name}" ({activity.studio_type}{"" if activity.enabled else ", inactive"}) in {user}'
    return (
        f"{'possibly ' if use.is_possible else ''}{_HOW[use.how]} {user}"
        + f", through {use.via}" * bool(use.via)
        + " (*)" * use.is_shortened
    )


def as_json(found: Dependents) -> str:
    matches = [
        {"kind": match.kind, "name": match.name, "namespace": match.namespace or None}
        | (position(match.place) if match.place else {})
        | (_work_data(match.work) if match.work else {})
        for match in found.matches
    ]
    uses = [
        {"kind": use.user.kind.value, "name": use.user.name, "activity": use.activity.name if use.activity else None}
        | {
            "how": "writes" if use.how == "deletes" else use.how,
            "direct": direct,
            "via": use.via or None,
            **position(use.place),
        }
        | ({"possible": True} if use.is_possible else {})
        for use, direct in found.uses()
    ]
    uses += [
        {"kind": use.kind, "name": use.name, "activity": None, "how": use.how, "direct": True, "via": None}
        | {"path": use.path, "line": use.line}
        for use in found.others
    ]
    starts = list(map(_start_data, found.starts))
    unresolved = found.lineage.unresolved.items()
    gaps = [unresolved_data(gap, patterns) | {"fits": gap in found.possible} for gap, patterns in unresolved]
    rest = {"unresolved": gaps, **unread_data(found.lineage), "remarks": found.lineage.remarks}
    rest["derived"] = [
        {
            "namespace": end.namespace,
            "name": end.name,
            "column": column,
            **_step_data(activity),
        }
        for end, column, activity, _ in found.derived
    ]
    return safe_json({"matches": matches, "uses": uses, "triggers": found.triggers, "starts": starts, **rest})


def _step_data(step: Activity) -> dict[str, Json]:
    return {"pipeline": step.pipeline.name, "activity": step.name}


def _work_data(work: Work) -> dict[str, Json]:
    ends = {
        verb: [end_data(end) | {"steps": list(map(_step_data, steps))} for end, steps in listed.items()]
        for verb, listed in work.ends.items()
    }
    return {
        "pipelines": [pipeline.name for pipeline in work.pipelines],
        **ends,
        "unresolved": list(map(_step_data, work.unresolved)),
    }


def _start_data(start: Start) -> dict[str, Json]:
    times = [f"{moment.replace(tzinfo=None).isoformat()}Z" for moment in start.next]
    writers = [_step_data(step) | {"name": end.label, "possible": not is_sure} for step, end, is_sure in start.writers]
    event = {"watches": start.watches, "writers": writers} if start.watches else {}
    return {"trigger": start.trigger.name, "state": start.state, "schedule": start.schedule, "next": times, **event}
