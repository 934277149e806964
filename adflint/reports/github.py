"""Workflow commands, which GitHub Actions shows as annotations."""

from adflint.engine.checking import Report
from adflint.model.findings import NOTE
from adflint.reports.annotations import Annotation, annotations
from adflint.reports.summary import headline
from adflint.reports.terminal import Style, safe

_PROPERTY = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A", ":": "%3A", ",": "%2C"})


def render(report: Report, style: Style) -> str:
    return "\n".join([*map(_command, annotations(report)), headline(report)])


def _command(one: Annotation) -> str:
    properties = {"title": f"adflint ({one.rule})", "file": one.path}
    if span := one.span:
        properties |= {"line": str(span.line), "endLine": str(span.line)}
        properties |= {"col": str(span.column), "endColumn": str(span.end)}
    listed = ",".join(f"{key}={safe(value.translate(_PROPERTY))}" for key, value in properties.items())
    # The log shows the message alone, so it repeats the place and the rule.
    message = safe(f"{one.where}: {one.rule}: {one.message}").replace("%", "%25")
    return f"::{'notice' if one.level == NOTE else one.level} {listed}::{message}"
