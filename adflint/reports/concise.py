"""One line for each finding."""

from adflint.engine.checking import Report
from adflint.model.findings import Finding
from adflint.reports.summary import headline, position
from adflint.reports.terminal import Style, safe


def line(finding: Finding, style: Style) -> str:
    title = style.paint(f"{finding.level}[{finding.rule}]", finding.level)
    return f"{safe(position(finding))}: {title}: {safe(finding.message)}"


def render(report: Report, style: Style) -> str:
    return "\n".join([*(line(finding, style) for finding in report.findings), style.paint(headline(report), "bold")])
