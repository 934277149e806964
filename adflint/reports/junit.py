"""A check as test results: a suite for each file, a failure for each finding, a pass for each clean definition."""

from collections import Counter, defaultdict

from adflint.engine.checking import Report
from adflint.reports.annotations import UNREADABLE
from adflint.reports.junit_xml import Case, Problem, Suite, junit_xml
from adflint.reports.terminal import Style
from adflint.reports.text import block
from adflint.sources.locator import locate
from adflint.sources.repository import repository_path


def render(report: Report, style: Style) -> str:
    cases: dict[str, list[Case]] = defaultdict(list)
    for error in report.errors:
        problem = Problem("error", error.message, [str(error)], UNREADABLE)
        cases[error.path].append(Case(UNREADABLE, problem, line=error.line))
    for finding in report.findings:
        document = finding.place.document
        name = " / ".join(filter(None, [finding.resource.name, finding.activity]))
        problem = Problem(
            "failure", finding.message, block(finding, report.redactor, Style()).split("\n"), finding.level
        )
        line = None if document.member else locate(finding.place).line
        cases[document.path].append(Case(f"{finding.rule}: {name}", problem, line=line))
    faulty = {finding.resource for finding in report.findings}
    for resource in (one for target in report.loaded.targets for one in target.resources if one not in faulty):
        cases[resource.document.path].append(Case(resource.name))
    return junit_xml("adflint", [_suite(repository_path(path), cases[path]) for path in sorted(cases)])


def _suite(path: str, cases: list[Case]) -> Suite:
    """Viewers keep one case of each name, so a name that comes again is numbered."""
    seen: Counter[str] = Counter()
    named = []
    for case in cases:
        seen[case.name] += 1
        suffix = f" ({seen[case.name]})" if seen[case.name] > 1 else ""
        named.append(case._replace(name=case.name + suffix, file=path))
    return Suite(path, named)
