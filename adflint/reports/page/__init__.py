"""The audit as one HTML page that needs no network.

The overview and the gaps are written here, so they show even where scripts are blocked. The scripts draw the rest from
the page's data. They lay out and filter, and never work out a status or a schedule.
"""

import base64
import hashlib
from datetime import datetime
from pathlib import Path

from adflint.commands.history.durations import durations
from adflint.commands.lineage import Lineage
from adflint.commands.stores import Stores
from adflint.linter.check import Report
from adflint.linter.priorities import priorities
from adflint.model.history import History
from adflint.model.triggers import RELEASED
from adflint.model.wording import count, quoted
from adflint.reports.audit.outcomes import OUTCOMES, Audit
from adflint.reports.gaps import describe_gap
from adflint.reports.page.data import page_data
from adflint.reports.page.index import Index
from adflint.reports.page.lineage import lineage_data
from adflint.reports.page.overview import overview
from adflint.reports.page.schedule import schedule_data
from adflint.reports.page.staleness import stale_data
from adflint.reports.terminal import safe, safe_json
from adflint.version import __version__

_HERE = Path(__file__).parent
_STYLES = (
    *("colours", "base", "lists", "overview", "canvas", "drawing", "panel", "lineage", "phone", "print", "schedule"),
)
# They share one scope, in this order.
_SCRIPTS = (
    *("elements", "model", "routes", "layout", "arrows", "canvas", "pipeline_drawing", "drawing_search", "lists"),
    *("list_views", "replay", "pipeline_panel", "failure_panel", "proof_panel", "pipeline_view", "call_graph"),
    *("typed_names", "lineage", "staleness", "week", "schedule", "keyboard", "printing", "main"),
)


def render(
    audit: Audit, report: Report, lineage: Lineage, now: datetime = RELEASED, history: History | None = None
) -> str:
    from jinja2 import Environment, FileSystemLoader, StrictUndefined

    environment = Environment(
        loader=FileSystemLoader(_HERE / "templates"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        # The page may be printed to a terminal or a build log.
        finalize=lambda value: safe(value) if type(value) is str else value,
    )
    environment.policies["json.dumps_function"] = lambda value, **options: safe_json(value, None, (",", ":"))
    environment.filters["described"] = describe_gap
    environment.filters |= {"counted": count, "hide": audit.redactor.text, "number": "{:,}".format, "quoted": quoted}
    style, script = _joined("styles/{}.css", _STYLES), _joined("scripts/{}.js", _SCRIPTS)
    index, to_do, stores = Index(audit, now), priorities(report, now), Stores(lineage)
    real = durations(history, audit.loaded) if history else None
    return environment.get_template("page.html").render(
        overview(audit, report, to_do, index),
        data=page_data(audit, report, to_do, index)
        | {"lineage": lineage_data(lineage, stores, index), "stale": stale_data(audit, report, lineage, stores, index)}
        | {"schedule": schedule_data(lineage, stores, real, index, audit.redactor)},
        labels=OUTCOMES,
        style=style,
        style_hash=_hash(style),
        script=script,
        script_hash=_hash(script),
        version=__version__,
    )


def _joined(pattern: str, names: tuple[str, ...]) -> str:
    return "\n".join((_HERE / pattern.format(name)).read_text("utf-8") for name in names)


def _hash(source: str) -> str:
    return base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()
