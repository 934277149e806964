"""Logging commands, which Azure Pipelines shows as the errors and warnings of a build."""

from adflint.engine.checking import Report
from adflint.model.findings import ERROR, NOTE, WARNING
from adflint.reports.annotations import Annotation, annotations
from adflint.reports.summary import headline
from adflint.reports.terminal import Style, safe

_PROPERTY = str.maketrans({"%": "%AZP25", "\r": "%0D", "\n": "%0A", "]": "%5D", ";": "%3B"})


def render(report: Report, style: Style) -> str:
    return "\n".join([*map(_command, annotations(report)), headline(report)])


def _command(one: Annotation) -> str:
    properties = {"type": ERROR if one.level == ERROR else WARNING, "sourcepath": one.path}
    if span := one.span:
        properties |= {"linenumber": str(span.line), "columnnumber": str(span.column)}
    properties["code"] = one.rule
    listed = "".join(f"{key}={safe(value.translate(_PROPERTY))};" for key, value in properties.items())
    # The service has no level for notes, and no way to point into an archive.
    prefix = "note: " * (one.level == NOTE) + ("" if one.span else f"{one.where}: ")
    return f"##vso[task.logissue {listed}]{safe(prefix + one.message).replace('%', '%AZP25')}"
