"""SARIF 2.1.0, within what GitHub code scanning reads. Each proof is a code flow."""

import re
from urllib.parse import quote

import attr
import sarif_om as om

from adflint.engine.checking import Report
from adflint.model.documents import Json, Place, ReadError, Span
from adflint.model.findings import NOTE, Finding
from adflint.reports.terminal import Style, safe, safe_json
from adflint.rules._catalogue import Rule, all_rules
from adflint.sources.locator import locate
from adflint.sources.repository import repository_path
from adflint.version import __version__

_SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
_MOST_RELATED = 50


def render(report: Report, style: Style) -> str:
    # Every rule is listed, so that the list does not vary with the code.
    rules = list(all_rules().values())
    index = {rule.name: position for position, rule in enumerate(rules)}
    driver = om.ToolComponent(name="adflint", semantic_version=__version__, rules=list(map(_rule, rules)))
    invocation = om.Invocation(
        execution_successful=not report.errors, tool_execution_notifications=list(map(_notification, report.errors))
    )
    run = om.Run(
        tool=om.Tool(driver=driver),
        column_kind="unicodeCodePoints",
        invocations=[invocation],
        results=[_result(finding, index[finding.rule]) for finding in report.findings],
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


def _physical(path: str, span: Span | None) -> Json:
    artifact = om.ArtifactLocation(uri=quote(repository_path(path), errors="surrogateescape"), uri_base_id="%SRCROOT%")
    region = span and om.Region(start_line=span.line, start_column=span.column, end_line=span.line, end_column=span.end)
    return om.PhysicalLocation(artifact_location=artifact, region=region)


def _location(place: Place, text: str = "", number: int = -1) -> Json:
    # A line of a member means nothing in the archive.
    span = Span(1, 1, 2) if place.document.member else locate(place)
    return om.Location(
        id=number, physical_location=_physical(place.document.path, span), message=_message(text) if text else None
    )


def _result(finding: Finding, rule_index: int) -> Json:
    steps = [
        om.ThreadFlowLocation(location=_location(one.place, f"{one.subject}: {one.text}"))
        for one in finding.proof.steps
    ]
    labels = list(dict.fromkeys(finding.labels))[:_MOST_RELATED]
    message = _message(f"{finding.message[:1].upper()}{finding.message[1:]}. {finding.remedy}")
    message.text += "".join(f" [{_message(label.text).text}]({number})" for number, label in enumerate(labels[:3], 1))
    return om.Result(
        rule_id=finding.rule,
        rule_index=rule_index,
        level=finding.level,
        message=message,
        locations=[_location(finding.place)],
        related_locations=[_location(label.place, label.text, number) for number, label in enumerate(labels, 1)]
        or None,
        code_flows=[om.CodeFlow(thread_flows=[om.ThreadFlow(locations=steps)])] if steps else None,
        # GitHub's own primaryLocationLineHash is left for its upload action to fill in.
        partial_fingerprints={"adflint/v1": finding.fingerprint},
    )


def _notification(error: ReadError) -> Json:
    span = Span(error.line, error.column, error.column + 1) if error.line and error.column else None
    location = om.Location(physical_location=_physical(error.path, span))
    return om.Notification(level="error", message=_message(error.message), locations=[location])
