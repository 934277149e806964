"""One line for each finding."""

from adflint.engine.checking import Report
from adflint.model.findings import Finding
from adflint.reports.summary import headline, position
from adflint.reports.terminal import Style, safe


def line(finding: Finding, style: Style) -> str:
    title = style.paint(f"{finding.level}[{finding.rule}]", finding.level)
    return f"{safe(position(finding))}: {title}: {safe(finding.message)}"


def hidden_lines(report: Report, style: Style) -> list[str]:
    """Their level follows the word "hidden", so that an editor's pattern for errors does not match them."""
    return [
        f"{safe(position(one))}: {style.paint(f'hidden {one.level}[{one.rule}]', 'dim')}: {safe(one.message)}"
        for one in report.hidden
        if style.show_hidden
    ]


def render(report: Report, style: Style) -> str:
    lines = [line(finding, style) for finding in report.findings]
    return "\n".join([*lines, *hidden_lines(report, style), style.paint(headline(report), "bold")])
