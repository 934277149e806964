"""A simulated run, for people to read."""

import json
from collections.abc import Iterable, Iterator

from adflint.commands.simulate import Simulated
from adflint.languages.expressions.values import Value, plain
from adflint.model.documents import Json
from adflint.model.pipelines import SUCCEEDED, status_name
from adflint.model.wording import count, duration
from adflint.reports.gaps import gaps_data
from adflint.reports.terminal import Style, pad, safe, width
from adflint.secrets.redaction import Redactor
from adflint.service.activity_types import FOR_EACH
from adflint.simulator.inputs import resolved_inputs
from adflint.simulator.narration import first_cause, reason, shorten, verdict
from adflint.simulator.results import assumptions, flattened, variables
from adflint.simulator.trace import Frame, Run, Step

_WIDEST_NAME = 48
# Of a long loop, the first few iterations are shown, and the first few that went wrong.
_ITERATIONS_SHOWN = 3
_MOST_ROWS = 2000
_DEEPEST_INDENT = 20

Row = tuple[str, str, str, str]


def render(simulated: Simulated, style: Style, with_inputs: bool = False) -> str:
    trace, redactor = simulated.trace, simulated.redactor
    run = trace.run

    def clean(text: str) -> str:
        return safe(redactor.text(text))

    lines = [style.paint(clean(f'Run of "{run.pipeline.name}"'), "bold")]
    lines += table(rows_of(run, with_inputs, style.verbose), style, redactor)
    sections = {
        "Refused": [refusal.message for refusal in run.refusals],
        "Assumed": list(dict.fromkeys(f"{name}: {text}" for name, text in assumptions(trace, simulated.way)))[:50],
        "Variables": [f"{name} = {shorten(_show(value), 400)}" for name, value in variables(trace).items()],
        "Returned": [] if run.return_value is None else [_show(plain(run.return_value))],
    }
    for heading, entries in sections.items():
        lines += ["", style.paint(heading, "bold"), *(f"  - {clean(entry)}" for entry in entries)] if entries else []
    took = f" after {duration(run.end)}" if run.end else ""
    lines += ["", f"{style.status(run.status)}{took}: {clean(verdict(trace))}."]
    if cause := first_cause(run):
        lines.append(f"{clean(cause)}.")
    return "\n".join(lines)


def table(listed: Iterable[Row], style: Style, redactor: Redactor) -> Iterator[str]:
    rows = list(listed)
    cells = min(max((width(name) for _, name, status, _ in rows if status), default=0), _WIDEST_NAME)
    times = max((len(time) for time, *_ in rows), default=0)
    for time, name, status, text in rows:
        body = (
            f"{pad(safe(name), cells)}  {style.status(f'{status:9}')}  {safe(redactor.text(text))}"
            if status
            else style.paint(safe(redactor.text(name)), "dim")
        )
        yield f"  {style.paint(time.rjust(times), 'dim')} | {body}".rstrip()


def _show(value: Value) -> str:
    return json.dumps(value, ensure_ascii=False)


def clock(seconds: float) -> str:
    days, rest = divmod(int(seconds), 86400)
    return f"{f'{days}d ' if days else ''}{rest // 3600}:{rest // 60 % 60:02}:{rest % 60:02}"


def rows_of(run: Run, with_inputs: bool = False, everything: bool = False, values: bool = True) -> Iterator[Row]:
    """A stack, not recursion, since calls may be hundreds deep."""
    pending: list[tuple[int, Frame | Step | str]] = [(0, run.frame)] if run.frame else []
    for _ in range(10**9 if everything else _MOST_ROWS):
        if not pending:
            return
        depth, entry = pending.pop()
        indent = "  " * min(depth, _DEEPEST_INDENT)
        if isinstance(entry, str):
            yield "", indent + entry, "", ""
        elif isinstance(entry, Frame):
            steps = sorted(filter(None, entry.steps), key=lambda step: step.start)
            pending += [(depth, step) for step in reversed(steps)]
        else:
            yield clock(entry.start), indent + entry.activity.name, status_name(entry.status), reason(entry, values)
            inner = [*(_inputs(entry) if with_inputs and entry.ran else ()), *_inside(entry, everything, values)]
            pending += [(depth + 1, one) for one in reversed(inner)]
    yield "", "... the rest is left out; --verbose shows it all", "", ""


def _inside(step: Step, everything: bool, values: bool) -> Iterator[Frame | str]:
    if step.child:
        yield f'pipeline "{step.child.pipeline.name}": {step.child.status}'
        yield from filter(None, [step.child.frame])
    frames = sorted(step.frames, key=lambda frame: frame.number)
    wrong = [frame for frame in frames if frame.status != SUCCEEDED][:_ITERATIONS_SHOWN]
    shown = frames if everything else [one for n, one in enumerate(frames) if n < _ITERATIONS_SHOWN or one in wrong]
    for frame in shown:
        if step.activity.spec is FOR_EACH:
            yield f"item {frame.number}" + (f": {shorten(_show(plain(frame.item)), 100)}" if values else "")
        elif step.activity.spec.is_loop:
            repeats = min((other.repeats for other in frame.steps if other), default=1) // step.repeats
            yield f"pass {frame.number}" + (f", and {repeats - 1:,} more like it" if repeats > 1 else "")
        yield frame
    if len(shown) < len(frames):
        yield f"... and {count(len(frames) - len(shown), 'more iteration')}; --verbose shows them"


def _inputs(step: Step) -> Iterator[str]:
    for name, value in flattened(plain(resolved_inputs(step))).items():
        if not name.endswith(".type"):
            yield f"{name} = {value if isinstance(value, str) else _show(value)}"


def run_data(simulated: Simulated, with_inputs: bool) -> dict[str, Json]:
    return simulated.result(with_inputs) | {"gaps": gaps_data(simulated.gaps)}
