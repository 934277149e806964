"""What `adflint diff` found, as text, Markdown or JSON."""

from collections.abc import Iterator
from itertools import groupby, islice, zip_longest
from textwrap import indent

from adflint.commands.diff.changes import About, Rank
from adflint.commands.diff.compare import Difference, ResourceChange
from adflint.commands.diff.migration import NEVER_COMPARED
from adflint.model.findings import Finding
from adflint.model.gaps import GapKind
from adflint.model.wording import count, quoted
from adflint.reports.gaps import describe_gap, files_data, gaps_data, tally
from adflint.reports.json_report import finding_data
from adflint.reports.markdown import code, code_block, prose
from adflint.reports.terminal import Style, safe, safe_json

# GitHub refuses a comment of more than 65,536 characters.
_MOST_MARKDOWN = 60_000
_MOST_LISTED = 50
_UNCOMPARED, _MATCHING = "Not compared", "What moved"
# Up to so many lines are shown as they are. Beyond that, each definition shows so many effects and folds the rest.
_MOST_UNFOLDED, _MOST_EFFECTS = 30, 5
_COLOURS = {"-": "error", "+": "good"}
_LEADS = {About.FAILURE: "**Failure:** ", About.CALLER: "**Failure:** ", About.EFFECT: "**Effect:** "}


def _by_resource(difference: Difference) -> list[tuple[str, list[ResourceChange]]]:
    def title(change: ResourceChange) -> str:
        where = f" in {change.factory}" if change.factory else ""
        return f'{change.kind} "{change.resource}"{where}' + (f", used by {change.used_by}" if change.used_by else "")

    return [(name, list(changes)) for name, changes in groupby(difference.changes, title)]


def _findings(difference: Difference) -> list[tuple[str, list[Finding]]]:
    both = [("Findings added", difference.added), ("Findings resolved", difference.resolved)]
    return [(heading, findings) for heading, findings in both if findings]


def _closing(difference: Difference) -> str:
    noun = "difference" if difference.move else "change"
    changes, resources = count(len(difference.changes), noun), count(len(_by_resource(difference)), "definition")
    nothing = f"No {noun} in what was compared" if difference.gaps else "No change in behaviour"
    behaviour = f"{changes} in {resources}" if difference.changes else nothing
    # A move always has things that no file shows, and they are listed.
    gaps = [gap for gap in difference.gaps if gap.reason != NEVER_COMPARED]
    rest = "".join(f"; {phrase}" for phrase in tally(gaps))
    waiting = f", {len(difference.move.not_moved):,} not moved" if difference.move and difference.move.not_moved else ""
    findings = f"{count(len(difference.added), 'finding')} added, {len(difference.resolved):,} resolved"
    return f"{behaviour}; {findings}; {count(difference.pipelines, 'pipeline')} compared{waiting}{rest}."


def _matching(difference: Difference) -> list[str]:
    """How the two sides of a move were matched."""
    move = difference.move
    if move is None:
        return []
    lines = [f"Pipelines are paired by the prefix {quoted(move.prefixes)}."] * bool(move.prefixes)
    for title, names in (("Not moved", move.not_moved), ("Only in the new version", move.only_new)):
        lines += [f"{title}, and so not compared: {quoted(names, most=_MOST_LISTED)}."] * bool(names)
    return lines + [
        f'"{name}" became the connection {" and ".join(became)}.' for name, became in move.connections.items()
    ]


def as_text(difference: Difference, style: Style) -> str:
    lines = []
    for title, changes in _by_resource(difference):
        lines.append(style.paint(safe(title), "bold"))
        for change in changes:
            mark = "-" if change.about is About.DEFINITION else style.paint("!", "warning")
            lines.append(f"  {mark} {safe(change.text)}")
            lines += [f"      {style.paint(safe(one), _COLOURS.get(one[0], 'dim'))}" for one in change.lines]
        lines.append("")
    if matching := _matching(difference):
        lines += [style.paint(_MATCHING, "bold"), *(f"  {safe(line)}" for line in matching), ""]
    if difference.gaps:
        lines += [
            style.paint(_UNCOMPARED, "bold"),
            *(f"  {safe(describe_gap(gap).removeprefix('.: '))}" for gap in difference.gaps),
            "",
        ]
    for heading, findings in _findings(difference):
        lines.append(style.paint(heading, "bold"))
        for finding in findings:
            title = style.paint(f"{finding.level}[{finding.rule}]", finding.level)
            lines.append(f"  {title} " + safe(f'in "{finding.resource.name}": {finding.message}'))
        lines.append("")
    return "\n".join([*lines, style.paint(_closing(difference), "bold")])


def as_markdown(difference: Difference, style: Style) -> str:
    """Where room is short, the folded details go first, so that every definition is still named."""
    parts = list(_markdown_parts(difference))
    spare = _MOST_MARKDOWN - sum(_size(text) for text, is_folded in parts if not is_folded)
    room, kept = _MOST_MARKDOWN, []
    for text, is_folded in parts:
        fits = not is_folded or _size(text) <= spare
        spare -= _size(text) * (is_folded and fits)
        room -= _size(text) * fits
        kept += [text] * (fits and room >= 0)
    return "\n".join(kept + ["", "The rest is left out; the text format has it all."] * (len(kept) < len(parts)))


def _size(text: str) -> int:
    return len(text.encode(errors="replace")) + 1


def _entry(change: ResourceChange, with_lines: bool = True) -> str:
    block = "\n" + indent(code_block(list(change.lines), "diff"), "  ") if change.lines and with_lines else ""
    return f"- {_LEADS.get(change.about, '')}{prose(change.text)}{block}"


def _markdown_parts(difference: Difference) -> Iterator[tuple[str, bool]]:
    """Each with whether it is folded. It may be cut after any of them."""
    sections = [
        (
            heading,
            [
                f"- **{one.level}** {code(one.rule)} in {prose(one.resource.name)}: {prose(one.message)}"
                for one in findings
            ],
        )
        for heading, findings in _findings(difference)
    ]
    sections.append((_MATCHING, [f"- {prose(line)}" for line in _matching(difference)]))
    sections.append(
        (_UNCOMPARED, [f"- {f'{code(gap.path)}: ' * (gap.path != '.')}{prose(gap.reason)}" for gap in difference.gaps])
    )
    yield f"## What this changes in behaviour\n\n{_closing(difference)}", False
    for heading, entries in sections:
        yield from ((text, False) for text in ([f"\n### {heading}\n", *_some(entries)] if entries else ()))
    is_long = sum(1 + len(change.lines) for change in difference.changes) > _MOST_UNFOLDED
    for title, changes in _by_resource(difference):
        yield f"\n### {prose(title[0].upper() + title[1:])}\n", False
        if not is_long or (len(changes) <= 2 and not any(change.lines for change in changes)):
            yield from ((_entry(change), False) for change in changes)
            continue
        # Of each rank the first comes first, so that many tables do not crowd out a failure.
        ranks = groupby((change for change in changes if change.rank is not Rank.EDIT), lambda change: change.rank)
        turns = (change for turn in zip_longest(*[list(listed) for _, listed in ranks]) for change in turn if change)
        leading = set(islice(turns, _MOST_EFFECTS))
        yield from ((_entry(change, False), False) for change in changes if change in leading)
        if rest := [change for change in changes if change not in leading or change.lines]:
            effects = sum(change.about is not About.DEFINITION for change in rest if change not in leading)
            summary = f"{count(effects, 'more effect')}, and the details" if effects else "Details"
            body = "\n".join(map(_entry, rest))
            yield f"\n<details><summary>{summary}</summary>\n\n{body}\n\n</details>", True


def _some(entries: list[str]) -> list[str]:
    """A long list must leave room for the changes."""
    return entries[:_MOST_LISTED] + [f"- and {len(entries) - _MOST_LISTED:,} more"] * (len(entries) > _MOST_LISTED)


def as_json(difference: Difference, style: Style) -> str:
    report = difference.report
    # What is resolved has no place in the new files.
    resolved = [
        {
            "rule": finding.rule,
            "level": finding.level,
            "message": finding.message,
            "resource": finding.resource.name,
            "activity": finding.activity,
        }
        for finding in difference.resolved
    ]
    return safe_json(
        {
            "changes": [
                {key: value for key, value in change._asdict().items() if key != "rank"}
                for change in difference.changes
            ],
            "added": [finding_data(finding, report) for finding in difference.added if report],
            "resolved": resolved,
            "not_compared": files_data(difference.gaps, GapKind.UNCOMPARED),
            "errors": files_data(difference.gaps, GapKind.ERROR),
            "gaps": gaps_data(difference.gaps),
            **({"move": difference.move._asdict()} if difference.move else {}),
        }
    )


RENDERERS = {"text": as_text, "markdown": as_markdown, "json": as_json}
