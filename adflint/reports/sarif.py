"""SARIF 2.1.0, within what GitHub code scanning reads. Each proof is a code flow."""

import gzip
import logging
import re
from collections.abc import Iterator
from contextlib import contextmanager
from urllib.parse import quote

import attr
import sarif_om as om

from adflint.commands.workers import Workers
from adflint.linter.check import Report
from adflint.linter.workspace import silently
from adflint.model.documents import Document, Json, Place, Span
from adflint.model.findings import ERROR, NOTE, WARNING, Edit, Finding, Label, ProofStep
from adflint.model.gaps import Gap, GapKind, of_kind
from adflint.model.memory import memoized
from adflint.reports.ci import error_span, worst_first
from adflint.reports.gaps import caveat, gap_line
from adflint.reports.summary import also_in
from adflint.reports.terminal import Style, safe, safe_json
from adflint.rules.api import Rule
from adflint.secrets.redaction import Redactor
from adflint.sources.files.git import repository_path
from adflint.sources.files.positions import locate, locator
from adflint.version import __version__

_SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
# GitHub refuses a log beyond the first two limits, and drops what is beyond the others.
_MOST_RESULTS = 25_000
_MOST_GZIPPED_BYTES = 9_900_000
_RESULTS_SHOWN = 5_000
_MOST_STEPS = 1_000
_MOST_RELATED = 99
# Further gaps are only counted, which leaves the room to the results.
_MOST_GAPS = 1_000
# With fewer, a worker saves less time than it takes to start and to hear from.
FINDINGS_PER_WORKER = 100


def render(report: Report, style: Style) -> str:
    # Every rule is listed, so that the list does not vary with the code.
    rules = list(report.registry.values())
    index = {rule.name: position for position, rule in enumerate(rules)}
    driver = om.ToolComponent(name="adflint", semantic_version=__version__, rules=list(map(_rule, rules)))
    results = [_plain(_result(finding, index[finding.rule], report)) for finding in _listed(report)]
    while True:
        warning = _limit_warning(len(results), len(report.findings))
        text = _log(driver, results, report.gaps, warning)
        size = len(text) if len(text) <= _MOST_GZIPPED_BYTES else len(gzip.compress(text.encode(), 6))
        if size <= _MOST_GZIPPED_BYTES or not results:
            break
        del results[int(len(results) * 0.98 * _MOST_GZIPPED_BYTES / size) :]
    if warning:
        logging.getLogger(__name__).warning("warning: %s", warning)
    return text


def _listed(report: Report) -> list[Finding]:
    return worst_first(report.findings)[:_MOST_RESULTS]


@contextmanager
def proving(report: Report) -> Iterator[None]:
    """Enters the log's proofs in the report. Shortening them is slow, so workers do it while the block runs."""
    findings = _listed(report)
    items = [(report.workspaces[finding.resource].factory, finding) for finding in findings]
    with Workers(lambda _, finding: report.proof(finding), items, len(items) // FINDINGS_PER_WORKER) as workers:
        yield
        proofs = workers.results(silently, "")
    report.proofs.update(zip((finding.fingerprint for finding in findings), proofs, strict=True))


def _limit_warning(kept: int, found: int) -> str:
    sentences = []
    if kept < found:
        sentences.append(
            f"The SARIF log holds the worst {kept:,} of {found:,} findings, to stay within GitHub's limits. "
            "--format json has them all."
        )
    if kept > _RESULTS_SHOWN:
        sentences.append(f"GitHub code scanning shows only the worst {_RESULTS_SHOWN:,} of the log's {kept:,} results.")
    return " ".join(sentences)


def _log(driver: Json, results: list[Json], gaps: list[Gap], warning: str) -> str:
    errors = of_kind(gaps, GapKind.ERROR)
    notifications = list(map(_notification, gaps[: len(errors) + _MOST_GAPS]))
    if len(notifications) < len(gaps):
        notifications.append(om.Notification(level="note", message=_message(caveat(gaps))))
    if warning:
        notifications.append(om.Notification(level="warning", message=_message(warning)))
    invocation = om.Invocation(execution_successful=not errors, tool_execution_notifications=notifications)
    run = om.Run(
        tool=om.Tool(driver=driver), column_kind="unicodeCodePoints", invocations=[invocation], results=results
    )
    return safe_json(_plain(om.SarifLog(runs=[run], version="2.1.0", schema_uri=_SCHEMA)))


def _plain(value: Json) -> Json:
    """sarif-om's objects as JSON. A level is always written, although "warning" is the default."""
    if isinstance(value, list):
        return list(map(_plain, value))
    if not attr.has(type(value)):
        return value
    return {
        field.metadata["schema_property_name"]: _plain(item)
        for field in attr.fields(type(value))
        if (item := getattr(value, field.name)) is not None and (item != field.default or field.name == "level")
    }


def _rule(rule: Rule) -> Json:
    page = rule.page()
    severity = {"problem.severity": "recommendation" if rule.level == NOTE else rule.level}
    properties = {"security-severity": rule.security} if rule.security else severity
    return om.ReportingDescriptor(
        id=rule.name,
        name=rule.name.title().replace("-", ""),
        short_description=om.MultiformatMessageString(text=rule.summary),
        full_description=om.MultiformatMessageString(text=" ".join(page.split("\n\n")[1].split())[:1024]),
        help=om.MultiformatMessageString(text=page, markdown=page),
        default_configuration=om.ReportingConfiguration(level=rule.level, enabled=rule.default),
        properties={**properties, "precision": "high", "tags": ["security" if rule.security else "correctness"]},
    )


def _message(text: str) -> Json:
    """Braces would be read as placeholders, and brackets as links."""
    return om.Message(text=re.sub(r"[\[\]\\]", r"\\\g<0>", safe(text)).replace("{", "{{").replace("}", "}}"))


@memoized
def _artifact(document: Document) -> Json:
    uri = quote(repository_path(document.path), errors="surrogateescape")
    return om.ArtifactLocation(uri=uri, uri_base_id="%SRCROOT%")


def _physical(document: Document, span: Span | None) -> Json:
    region = span and om.Region(start_line=span.line, start_column=span.column, end_line=span.line, end_column=span.end)
    return om.PhysicalLocation(artifact_location=_artifact(document), region=region)


def _location(place: Place, text: str = "", number: int = -1) -> Json:
    # A line of a member means nothing in the archive.
    span = Span(1, 1, 2) if place.document.member else locate(place)
    return om.Location(
        id=number, physical_location=_physical(place.document, span), message=_message(text) if text else None
    )


def _result(finding: Finding, rule_index: int, report: Report) -> Json:
    steps = [
        om.ThreadFlowLocation(location=_location(proof_step.place, f"{proof_step.subject}: {proof_step.text}"))
        for proof_step in _shortened(report.proof(finding).steps)
    ]
    labels = list(dict.fromkeys(finding.labels))[:_MOST_RELATED]
    said = f"{finding.message[:1].upper()}{finding.message[1:]}. {finding.remedy} {also_in(finding)}"
    message = _message(said.rstrip())
    message.text += "".join(f" [{_message(label.text).text}]({number})" for number, label in enumerate(labels[:3], 1))
    labels += [Label(other.place, "a copy of this fault") for other in finding.copies[: _MOST_RELATED - len(labels)]]
    return om.Result(
        rule_id=finding.rule,
        rule_index=rule_index,
        level=finding.level,
        message=message,
        locations=[_location(finding.place)],
        related_locations=[_location(label.place, label.text, number) for number, label in enumerate(labels, 1)]
        or None,
        code_flows=[om.CodeFlow(thread_flows=[om.ThreadFlow(locations=steps)])] if steps else None,
        fixes=_fixes(finding, report.redactor),
        # GitHub's own primaryLocationLineHash is left for its upload action to fill in.
        partial_fingerprints={"adflint/v1": finding.fingerprint},
    )


def _shortened(steps: tuple[ProofStep, ...]) -> tuple[ProofStep, ...]:
    """The middle goes, because the cause is at the start and the harm at the end."""
    if len(steps) <= _MOST_STEPS:
        return steps
    half = (_MOST_STEPS - 1) // 2
    gap = ProofStep("Run", f"{len(steps) - 2 * half:,} steps are left out here", steps[half].place)
    return (*steps[:half], gap, *steps[-half:])


def _fixes(finding: Finding, redactor: Redactor) -> list[Json] | None:
    fix, document = finding.fix, finding.place.document
    # An edit that would copy a secret into the log is left out: masked, it would damage the file.
    if not fix or document.member or any(redactor.text(edit.text) != edit.text for edit in fix.edits):
        return None
    replacements = [_replacement(document, edit) for edit in fix.edits]
    change = om.ArtifactChange(artifact_location=_artifact(document), replacements=replacements)
    description = _message(redactor.text(fix.summary) + " (This changes how a run behaves.)" * fix.unsafe)
    return [om.Fix(description=description, artifact_changes=[change], properties={"unsafe": fix.unsafe})]


def _replacement(document: Document, edit: Edit) -> Json:
    start, end = (locator(document).span(offset, offset) for offset in (edit.start, edit.end))
    region = om.Region(start_line=start.line, start_column=start.column, end_line=end.line, end_column=end.column)
    return om.Replacement(deleted_region=region, inserted_content=om.ArtifactContent(text=edit.text))


def _notification(gap: Gap) -> Json:
    location = om.Location(physical_location=_physical(Document(gap.path, ""), error_span(gap)))
    level = {GapKind.ERROR: ERROR, GapKind.UNREAD: WARNING}.get(gap.kind, NOTE)
    text = gap.reason if level is ERROR else gap_line(gap)
    return om.Notification(level=level.value, message=_message(text), locations=[location])
