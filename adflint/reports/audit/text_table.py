"""The failure table for a terminal. Unless it is verbose, it only counts the failures that cannot end green."""

from collections.abc import Iterator

from adflint.analysis.failure_table import Ending, Row
from adflint.linter.failure_rows import outcome
from adflint.model.gaps import of_kind
from adflint.reports.audit.outcomes import OUTCOMES, OWN_GAPS, Audit, Tally
from adflint.reports.gaps import caveat
from adflint.reports.terminal import Style, pad, safe, width
from adflint.simulator.narration import CHILDREN_SUCCEED

_WIDEST_NAME = 48
_MOST_NAMES = 5
_HEADING = "If this fails"
_ROLES = {"green-silent": "error", "green-told": "warning", "other": "warning", "unreached": "dim"}


def render(audit: Audit, style: Style) -> str:
    def clean(text: str) -> str:
        return safe(audit.redactor.text(text))

    blocks = []
    for table in audit.tables:
        pipeline, rows = table.pipeline, [row for row in table.rows if style.verbose or row.ends_green]
        if not rows:
            continue
        names = [clean(row.effect.failing.name) for row in rows]
        cells = min(max(map(width, [_HEADING, *names])), _WIDEST_NAME)
        lines = [
            f"{style.paint(clean(pipeline.name), 'bold')}  {style.paint(safe(pipeline.document.path), 'dim')}",
            style.paint(f"  {pad(_HEADING, cells)}  {'Its run':9}  In the end", "dim"),
        ]
        for name, row in zip(names, rows, strict=True):
            ends = outcome(row)
            label = style.paint(OUTCOMES[ends], _ROLES[ends]) if ends in _ROLES else OUTCOMES[ends]
            lines.append(f"  {pad(name, cells)}  {style.status(f'{row.effect.status:9}')}  {label}")
            real = audit.real.get(row.effect.failing)
            details = [*([("happened", str(real))] if real and real.failed else []), *_details(row)]
            lines += [f"      {style.paint(f'{heading:9}', 'dim')}  {clean(text)}" for heading, text in details]
        blocks.append("\n".join(lines))
    unresolved = [
        clean(f"  {gap.resource.name}{f' > {gap.activity.name}' if gap.activity else ''}: {gap.reason}")
        for gap in of_kind(audit.gaps, *OWN_GAPS)
        if gap.resource
    ]
    if unresolved:
        blocks.append("\n".join([style.paint("Not resolved", "bold"), *unresolved]))
    if left_out := Tally.of(row for row in audit.rows if not (style.verbose or row.ends_green)).outcomes:
        counts = [f"  {left_out[name]:>5,}  {label}" for name, label in OUTCOMES.items() if left_out[name]]
        blocks.append("\n".join([f"{style.paint('Not listed', 'bold')}  --verbose lists them", *counts]))
    return "\n\n".join([*blocks, closing_line(audit)])


def closing_line(audit: Audit) -> str:
    return f"{Tally.of(audit.rows).headline()} {caveat(audit.loaded.gaps)}".rstrip()


def _details(row: Row) -> Iterator[tuple[str, str]]:
    effect = row.effect
    lists = {
        "handlers": effect.handlers,
        "told by": effect.notified,
        "skipped": effect.skipped,
        "goes on": effect.continued,
    }
    yield from ((heading, _listed([activity.name for activity in found])) for heading, found in lists.items() if found)
    alike: dict[str, list[str]] = {}
    for ending in row.endings:
        if ending.trigger or ending.calls:
            alike.setdefault(ending.status + (", somebody told" if ending.notified else ""), []).append(_top(ending))
    yield from (("top run", f"{result}: {_listed(tops)}") for result, tops in alike.items())
    yield from (("given", text) for text in effect.premises[:_MOST_NAMES] if text != CHILDREN_SUCCEED)
    yield from (("up to", text) for text in effect.depends_on)
    if row.reason:
        yield "because", row.reason


def _top(ending: Ending) -> str:
    return ending.pipeline.name + (f" (trigger {ending.trigger.name})" if ending.trigger else "")


def _listed(names: list[str]) -> str:
    if len(names) <= _MOST_NAMES:
        return ", ".join(names)
    return f"{', '.join(names[: _MOST_NAMES - 1])} and {len(names) - _MOST_NAMES + 1} more"
