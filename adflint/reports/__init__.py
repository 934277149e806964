"""One module for each output format. Those of `check` have a `render(report, style)` and are listed here."""

from __future__ import annotations

from collections.abc import Callable
from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from adflint.engine.checking import Report
    from adflint.reports.terminal import Style

_MODULES = {
    "text": "text",
    "concise": "concise",
    "json": "json_report",
    "sarif": "sarif",
    "github": "github",
    "azure": "azure",
    "gitlab": "gitlab",
    "junit": "junit",
    "markdown": "markdown",
}
FORMATS = tuple(_MODULES)


def renderer(name: str) -> Callable[[Report, Style], str]:
    render: Callable[[Report, Style], str] = import_module(f"adflint.reports.{_MODULES[name]}").render
    return render
