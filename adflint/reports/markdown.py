"""A summary for a pull request, with each proof folded."""

from collections import Counter
from collections.abc import Iterable

from adflint.engine.checking import Report
from adflint.model.findings import LEVELS, Finding
from adflint.model.wording import count
from adflint.reports.annotations import worst_first
from adflint.reports.markdown_text import code, code_block, prose
from adflint.reports.replay import replay_command
from adflint.reports.summary import headline, position
from adflint.reports.terminal import Style

# A GitHub comment holds 65,536 characters, and a job summary more. The rest is room for the closing lines.
_BYTES = 65_000
_BYTES_FOR_ERRORS = 10_000
_BYTES_FOR_ONE_FINDING = 10_000
_LONGEST_TEXT = 1_000


def render(report: Report, style: Style) -> str:
    parts = ["## adflint", headline(report)]
    if report.findings:
        parts.append(_table(report.findings))
    if report.errors:
        lines = _fitting((f"- {prose(_clip(str(error)))}" for error in report.errors), _BYTES_FOR_ERRORS)
        parts += ["### Could not be read", "\n".join(lines), _left_out(len(report.errors) - len(lines), "path")]
    if report.findings:
        parts.append("### Findings")
        entries = _fitting(map(_entry, worst_first(report.findings)), _BYTES - sum(map(_size, parts)))
        parts += [*entries, _left_out(len(report.findings) - len(entries), "finding")]
    return "\n\n".join(filter(None, parts))


def _table(findings: list[Finding]) -> str:
    tally = Counter((LEVELS.index(finding.level), finding.rule) for finding in findings)
    rows = [f"| {LEVELS[level]} | `{rule}` | {number:,} |" for (level, rule), number in sorted(tally.items())]
    return "\n".join(["| Level | Rule | Findings |", "|---|---|--:|", *rows])


def _entry(finding: Finding) -> str:
    title = f"**{finding.level}** `{finding.rule}` at {code(_clip(position(finding)))}"
    fix = prose(_clip(f"{finding.remedy} {finding.fix_note}"))
    entry = f"{title}\n\n- **Fault:** {prose(_clip(finding.message))}\n- **Fix:** {fix}"
    if not finding.proof.steps:
        return entry
    proved = f"{entry}\n\n{_proof(finding)}"
    return proved if _size(proved) <= _BYTES_FOR_ONE_FINDING else f"{entry}\n- **Proof:** too long to show here."


def _proof(finding: Finding) -> str:
    steps = [f"{number}. {code(one.subject)} {prose(one.text)}" for number, one in enumerate(finding.proof.steps, 1)]
    replay = [code_block([command], "sh")] if (command := replay_command(finding)) else []
    return "\n\n".join(["<details><summary>Proof</summary>", "\n".join(steps), *replay, "</details>"])


def _fitting(parts: Iterable[str], room: int) -> list[str]:
    """As many of the first as there is room for."""
    kept = []
    for part in parts:
        room -= _size(part)
        if room < 0:
            break
        kept.append(part)
    return kept


def _size(part: str) -> int:
    return len(part.encode()) + len("\n\n")


def _clip(text: str) -> str:
    return text if len(text) <= _LONGEST_TEXT else f"{text[:_LONGEST_TEXT]}..."


def _left_out(number: int, noun: str) -> str:
    return f"{count(number, f'more {noun}')} did not fit here. `adflint check` lists them all." if number else ""
