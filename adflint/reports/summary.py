"""The closing lines of a check: what to fix first, what was found, and what was read."""

import sys
from collections import Counter

from adflint.linter.check import Report
from adflint.linter.priorities import TOP, Priority, Reach, priorities
from adflint.model.findings import LEVELS, Finding, Level
from adflint.model.gaps import GapKind
from adflint.model.triggers import is_idle, is_stopped, schedule_of
from adflint.model.wording import count, quoted
from adflint.reports.gaps import tally
from adflint.sources.files.positions import locate

# A longer list of names or places ends in a count.
_NAMED = 3


def position(finding: Finding) -> str:
    """`path:line:column`, with the member of an archive after the path."""
    document, span = finding.place.document, locate(finding.place)
    return f"{document.path}{f'({document.member})' if document.member else ''}:{span.line}:{span.column}"


def also_in(finding: Finding) -> str:
    """A sentence on its copies, or nothing."""
    named, left = ", ".join(map(position, finding.copies[:_NAMED])), len(finding.copies) - _NAMED
    rest = f" and {left:,} more" * (left > 0)
    return f"Also in {count(len(finding.copies), 'copy', 'copies')}: {named}{rest}." if finding.copies else ""


def counts(report: Report) -> dict[str, int]:
    pipelines, gaps = report.pipelines, Counter(gap.kind for gap in report.loaded.gaps)
    optional = {
        "copies": sum(len(finding.copies) for finding in report.findings),
        "passedOver": gaps[GapKind.VERSION_1] + gaps[GapKind.UNDEPLOYED],
        "dataFlowsNotChecked": gaps[GapKind.DATA_FLOW],
        "sqlNotChecked": gaps[GapKind.SQL],
        "staleBaselineEntries": len(report.stale),
    }
    return {
        "factories": len(report.loaded.targets),
        "pipelines": len(pipelines),
        "activities": sum(len(pipeline.activities) for pipeline in pipelines),
        "suppressed": len(report.hidden),
        "undecided": gaps[GapKind.UNDECIDED],
        **{key: number for key, number in optional.items() if number},
    }


def headline(report: Report) -> str:
    """One sentence with every count."""
    levels, totals = Counter(finding.level for finding in report.findings), counts(report)
    found = ", ".join(count(levels[level], level) for level in LEVELS if levels[level]) or "No findings"
    others = sum(len(target.resources) for target in report.loaded.targets) - totals["pipelines"]
    read = f"{count(totals['pipelines'], 'pipeline')} ({count(totals['activities'], 'activity', 'activities')})"
    read += f" and {count(others, 'other definition')}" if others else ""
    read += f" of {totals['factories']} factories" if totals["factories"] > 1 else ""
    extras = [
        f"{count(totals['copies'], 'repeat')} in copies" if "copies" in totals else "",
        f"{totals['suppressed']:,} suppressed" * bool(totals["suppressed"]),
        count(len(report.stale), "stale baseline entry", "stale baseline entries") * bool(report.stale),
        *tally(report.loaded.gaps),
    ]
    return "; ".join([f"{found} in {read}", *filter(None, extras)]) + "."


def by_rule(report: Report) -> list[tuple[Level, str, int]]:
    """How many findings each rule has at each level, the worst and then the commonest first."""
    found = Counter((finding.level, finding.rule) for finding in report.findings)
    rows = [(level, rule, number) for (level, rule), number in found.items()]
    return sorted(rows, key=lambda row: (LEVELS.index(row[0]), -row[2], row[1]))


def to_fix_first(report: Report, every: bool = False) -> tuple[str, list[Priority]]:
    """A heading, and the priorities under it. A lone finding has already said all that there is to say."""
    found = priorities(report) if len(report.findings) > 1 else []
    shown = found if every else found[:TOP]
    return "What to fix first" + f" ({len(shown)} of {len(found):,})" * (len(shown) < len(found)), shown


def particulars(task: Priority, every: bool = False) -> dict[str, str]:
    """By heading: why it matters, what runs into it, where to begin, the edit to make there, and where else."""
    first, most = task.findings[0], sys.maxsize if every else _NAMED
    hides = f" This can hide the failure of {count(task.hides, 'activity', 'activities')}." * (task.hides > 1)
    names, one = quoted(task.trigger_names, most=most), len(task.trigger_names) == 1
    schedule = schedule_of(task.triggers[0]) if one and not is_idle(task.triggers[0]) else None
    times = f", which runs {schedule.words}" if schedule else ""
    idle = "stopped" if all(map(is_stopped, task.triggers)) else "stopped or past the end date"
    runs = {
        Reach.STARTED: f"Under the trigger{'' if one else 's'} {names}{times}.",
        Reach.STOPPED: f"Under no started trigger: {names} {'is' if one else 'are'} {idle} in these files.",
        Reach.NONE: "Under no trigger in these files.",
    }
    resources = list(dict.fromkeys(finding.resource for finding in task.findings))
    namesakes = Counter(resource.name for resource in resources)
    others = [each.document.path if namesakes[each.name] > 1 else each.name for each in resources[1:]]
    texts = {
        "why": task.why + hides + f" It happened {count(task.happened, 'time')} in real runs." * bool(task.happened),
        "runs": runs.get(task.reach, ""),
        "start": f'"{first.resource.name}"' + f' at "{first.activity}"' * bool(first.activity) + f", {position(first)}",
        "fix": first.remedy,
        "then": quoted(others, most=most),
    }
    return {heading: text for heading, text in texts.items() if text}
