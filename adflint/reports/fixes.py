"""What `--fix` did, and what `--diff` shows."""

import re
from collections.abc import Sequence
from difflib import unified_diff

from adflint.linter.fix import Rewrite
from adflint.model.wording import count
from adflint.reports.terminal import Style, safe
from adflint.secrets.redaction import Redactor

_COLOURS = {"+": "good", "-": "error", "@": "gutter"}


def applied(rewrites: Sequence[Rewrite], redactor: Redactor, style: Style, written: bool) -> str:
    lines = []
    for rewrite in rewrites:
        lines.append(style.paint(safe(rewrite.document.path), "bold"))
        effects: dict[tuple[str, str], list[str]] = {}
        for other in rewrite.applied:
            effects.setdefault((other.rule, other.summary), []).extend(filter(None, [other.effect]))
        last = {line: (one.rule, one.summary) for one in rewrite.applied for line in one.shifts}
        for line, fix in last.items():
            effects[fix].append(line)
        for (rule, summary), listed in effects.items():
            title = style.paint(f"{'fixed' if written else 'fix'}[{rule}]", "good")
            lines += [
                f"  {title}: {safe(redactor.text(summary))}",
                *(f"    {safe(redactor.text(one))}" for one in listed),
            ]
    faults = count(sum(len(rewrite.applied) for rewrite in rewrites), "fault")
    total = f"{'Fixed' if written else 'Would fix'} {faults} in {count(len(rewrites), 'file')}."
    return "\n".join([*lines, style.paint(total, "bold")])


def diff(rewrites: Sequence[Rewrite], redactor: Redactor, style: Style) -> str:
    """A unified diff. It applies as a patch unless it has had to hide a secret or a control character."""
    lines = []
    for document, text, _ in rewrites:
        old, new = (re.findall(r"[^\n]*\n|[^\n]+", redactor.text(side)) for side in (document.text, text))
        for line in unified_diff(old, new, f"{safe(document.path)}\t", f"{safe(document.path)}\t"):
            body = line.rstrip("\r\n")
            shown = "\t".join(map(safe, body.split("\t"))) + "\r" * line.endswith("\r\n")
            lines.append(style.paint(shown, _COLOURS[line[0]]) if line[0] in _COLOURS else shown)
            if not line.endswith("\n"):
                lines.append("\\ No newline at end of file")
    return "\n".join(lines)
