"""Findings and read errors in the one flat shape that CI services take."""

from collections.abc import Iterable
from typing import NamedTuple

from adflint.engine.checking import Report
from adflint.engine.identity import Fingerprints
from adflint.model.documents import ReadError, Span
from adflint.model.findings import ERROR, LEVELS, Finding
from adflint.reports.summary import position
from adflint.sources.locator import locate
from adflint.sources.repository import repository_path

UNREADABLE = "read-error"


class Annotation(NamedTuple):
    """`path` is from the repository's root. `where` is the place as the text format writes it."""

    level: str
    rule: str
    message: str
    path: str
    span: Span | None
    where: str
    fingerprint: str


def worst_first(findings: Iterable[Finding]) -> list[Finding]:
    return sorted(findings, key=lambda finding: LEVELS.index(finding.level))


def annotations(report: Report) -> list[Annotation]:
    """Services show only the first few, so read errors come first, and then the worst findings."""
    fingerprints = Fingerprints()
    return [
        *(_of_error(error, fingerprints) for error in report.errors),
        *map(_of_finding, worst_first(report.findings)),
    ]


def error_span(error: ReadError) -> Span | None:
    column = error.column or 1
    return Span(error.line, column, column + 1) if error.line else None


def _of_error(error: ReadError, fingerprints: Fingerprints) -> Annotation:
    path, span = repository_path(error.path), error_span(error)
    where = f"{error.path}:{span.line}:{span.column}" if span else error.path
    return Annotation(ERROR, UNREADABLE, error.message, path, span, where, fingerprints.of(UNREADABLE, path))


def _of_finding(finding: Finding) -> Annotation:
    document = finding.place.document
    # A line of a member means nothing in the archive.
    span = None if document.member else locate(finding.place)
    message, path = f"{finding.message}. {finding.remedy}", repository_path(document.path)
    return Annotation(finding.level, finding.rule, message, path, span, position(finding), finding.fingerprint)
