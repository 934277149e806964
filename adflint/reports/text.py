"""Findings as a compiler would print them."""

from adflint.analysis.redaction import Redactor
from adflint.engine.checking import Report
from adflint.model.findings import NOTE, Finding, Proof
from adflint.reports import concise
from adflint.reports.excerpts import excerpt
from adflint.reports.replay import replay_command
from adflint.reports.summary import position, summary_lines
from adflint.reports.terminal import Style, pad, safe, width
from adflint.sources.locator import locate

# In a longer report, notes get one line each, so that they do not bury the rest.
_NOTES_IN_FULL_UP_TO = 20
_WIDEST_SUBJECT = 36


def render(report: Report, style: Style) -> str:
    brief = len(report.findings) > _NOTES_IN_FULL_UP_TO and not style.verbose
    blocks = [block(one, report.redactor, style) for one in report.findings if not (brief and one.level == NOTE)]
    if notes := [concise.line(one, style) for one in report.findings if brief and one.level == NOTE]:
        blocks.append("\n".join([style.paint("Notes (--verbose shows their proofs):", "bold"), *notes]))
    closing = summary_lines(report, style)
    if report.findings:
        closing.append(f"Run 'adflint explain {report.findings[0].rule}', or another rule's name, to learn more.")
    return "\n\n".join([*blocks, "\n".join(closing)])


def block(finding: Finding, redactor: Redactor, style: Style) -> str:
    number = str(locate(finding.place).line)
    margin, bar = " " * len(number), style.paint("|", "gutter")
    before, marked, after = excerpt(finding.place, redactor)
    carets = style.paint(f"{'^' * max(width(marked), 1)} {safe(finding.label)}".rstrip(), finding.level)
    title = style.paint(f"{finding.level}[{finding.rule}]", finding.level)
    lines = [
        f"{title}: {style.paint(safe(finding.message), 'bold')}",
        f"{margin}{style.paint('-->', 'gutter')} {safe(position(finding))}",
        f"{margin} {bar}",
        f"{style.paint(number, 'gutter')} {bar} {before}{marked}{after}",
        f"{margin} {bar} {' ' * width(before)}{carets}",
    ]
    sections = {
        "proof": _steps(finding.proof, style),
        "replay": [command] if (command := replay_command(finding)) else [],
        "fix": [safe(finding.remedy)],
    }
    for heading, entries in sections.items():
        for index, entry in enumerate(entries):
            lines.append(f" {style.paint(f'{heading:6}', 'gutter') if index == 0 else ' ' * 6} {entry}")
    return "\n".join(lines)


def _steps(proof: Proof, style: Style) -> list[str]:
    subjects = [safe(step.subject) for step in proof.steps]
    cells = min(max(map(width, subjects), default=0), _WIDEST_SUBJECT)
    digits = len(str(len(subjects)))
    return [
        f"{number:{digits}}. {pad(subject, cells)}  {style.status(safe(step.text))}"
        for number, (subject, step) in enumerate(zip(subjects, proof.steps, strict=True), 1)
    ]
