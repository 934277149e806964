"""Text that is spliced between the quotes of JSON or SQL, and the run in which a quote of its own breaks it."""

from collections import Counter
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

from adflint.analysis.carrying import Route, routes
from adflint.analysis.literals import read_of, sketches, spellings
from adflint.expressions.json_text import HOLE, with_holes
from adflint.expressions.parser import parse
from adflint.expressions.references import Reference
from adflint.expressions.syntax import Call, Literal
from adflint.model.activities import CALLS, INTERNAL, Activity
from adflint.model.documents import Place
from adflint.model.factories import Factory
from adflint.model.pipelines import Pipeline
from adflint.model.properties import Site
from adflint.proofs.goals import Goal, Harm, Remark
from adflint.proofs.plans import inner_culprit
from adflint.proofs.prover import Prover, Witness
from adflint.simulator.activities.payloads import BROKEN, JSON, is_broken, language_at
from adflint.simulator.narration import shorten
from adflint.simulator.scenario import FAILS, Outcome, Scenario
from adflint.simulator.trace import Step, Trace

QUOTED = "'Total' in \"Sales\""
_MESSAGE = f"Invalid column name {QUOTED}"
# As a Copy words it. Pipelines cut such a message up at its commas.
_LONG_MESSAGE = f"ErrorCode=SqlOperationFailed,Type=HybridDeliveryException,Message={_MESSAGE},Source=SqlClient"
_ERRORS_IN_OUTPUTS = {("errors", 0, "message"), ("runerror",), ("error", "evalue"), ("error", "message")}
# A shared alert has hundreds of callers, and a few of them settle whether it escapes what it is given.
_MOST_TRIES = 3
_MOST_ROUTES = 12


class Splice(NamedTuple):
    """An expression whose text is read as JSON or SQL. It is `sent`, or else given to json()."""

    activity: Activity
    site: Site
    language: str
    sent: bool

    @property
    def key(self) -> str:
        return "/".join(step for step in self.site.pointer if isinstance(step, str))

    @property
    def remedy(self) -> str:
        if self.language == JSON:
            return (
                """Escape the text, as in replace(replace(text, '\\', '\\\\'), '"', '\\"'), and its line breaks too."""
            )
        return "Pass the text as a script or stored procedure parameter, or wrap it as replace(text, '''', '''''')."

    def place(self, read: Reference) -> Place:
        call = read.call
        return self.activity.place(*self.site.pointer)._replace(offset=call.start, length=call.end - call.start)


def splices(pipeline: Pipeline) -> Iterator[Splice]:
    for activity in pipeline.active:
        for site in activity.sites:
            if site.expression.references:
                if _builds_json(site.expression.text):
                    yield Splice(activity, site, JSON, False)
                elif language := language_at(activity, site.pointer):
                    yield Splice(activity, site, language, True)


@lru_cache(maxsize=50_000)
def _builds_json(text: str) -> bool:
    return any(call.function == "json" and not _takes_a_read(call) for call in parse(text).calls)


def _takes_a_read(call: Call) -> bool:
    """Whether json() is only given an output, which holds no quotes of the pipeline's."""
    reads = [read_of(piece) for argument in call.args for spelling in spellings(argument) for piece in spelling]
    return all(read and read.kind in ("activity", "item") for read in reads)


def error_routes(splice: Splice, factory: Factory) -> Iterator[tuple[Route, Activity]]:
    """The ways by which error text comes to it, each with the activity whose error it is."""
    for route in routes(splice.activity, splice.site, factory, True):
        keys = route.read.keys
        is_error = keys in (("error",), ("error", "message")) or (
            keys[:1] == ("output",) and any(keys[-len(tail) :] == tail for tail in _ERRORS_IN_OUTPUTS)
        )
        source = route.reader.pipeline.find(route.read.name) if is_error and route.read.kind == "activity" else None
        if source and source.enabled and None not in keys:
            yield route, source


def prove_broken_by_error(splice: Splice, prover: Prover) -> tuple[Route, Activity, Witness] | None:
    tries: Counter[int] = Counter()
    # Small pipelines are quicker to run, and their proofs to read.
    unescaped = (pair for pair in error_routes(splice, prover.factory) if not _is_escaped(pair[0], splice))
    found = islice(unescaped, _MOST_ROUTES)
    for route, source in sorted(found, key=lambda pair: (len(pair[0].follow), len(pair[0].entry.activities))):
        failing = source
        while failing.branches and (inner := inner_culprit(failing)):
            failing = inner
        if failing.kind in INTERNAL or tries[route.last.call.start] == _MOST_TRIES:
            continue
        tries[route.last.call.start] += 1
        message = _message_for(route, splice)
        if route.read.keys[0] == "error":
            base, outcome = Scenario(), Outcome("Failed", error=message)
        else:
            base, outcome = Scenario(values={_term(route, source): message}), FAILS
        harm = broken(splice, route)
        reach = [*route.via, splice.activity]
        goal = Goal(route.entry, harm, reach, [source], {failing: (outcome,)}, follow=route.follow, base=base)
        if witness := prover.prove(goal):
            return route, source, witness
    return None


def _is_escaped(route: Route, splice: Splice) -> bool:
    """Whether the quote is replaced at one end of the way, so that no run need be tried."""
    sites = [(splice.site, route.last), *((site, route.read) for site in route.reader.sites)]
    replaced = {
        call.args[1].value
        for site, read in sites
        if any(one is read for one in site.expression.references)
        for call in site.expression.calls
        if call.function == "replace" and len(call.args) == 3 and isinstance(call.args[1], Literal)
        if call.start < read.call.start < call.args[1].start
    }
    return ('"' if splice.language == JSON else "'") in replaced


def _message_for(route: Route, splice: Splice) -> str:
    """One that the expressions on the way can cut up without failing."""
    calls = [call for one in (*route.via, splice.activity) for site in one.sites for call in site.expression.calls]
    cuts = [call for call in calls if call.function in ("split", "substring", "take")]
    ends = [sum(one.value for one in cut.args if isinstance(one, Literal) and type(one.value) is int) for cut in cuts]
    return (_LONG_MESSAGE + " ").ljust(min(max(ends), 8000), ".") if cuts else _MESSAGE


def _term(route: Route, source: Activity) -> str:
    path = "/".join(one.name for one in (*route.calls, source)).replace("'", "''")
    return f"activity('{path}')" + "".join(f".{key}" if isinstance(key, str) else f"[{key}]" for key in route.read.keys)


def broken(splice: Splice, route: Route) -> Harm:
    """The harm that the activity fails because of the quotes in `QUOTED`."""

    def harm(trace: Trace) -> list[Step | Remark] | None:
        for step in trace.runs_of(splice.activity):
            passing = [one for via in route.via for one in trace.runs_of(via)[:1] if via.variable or via.kind in CALLS]
            if shown := _breakage(splice, step):
                return [*passing, shown]
        return None

    return harm


def _breakage(splice: Splice, step: Step) -> Step | Remark | None:
    failure = step.failure
    if failure and not splice.sent:
        in_json = failure.error and failure.error.kind == BROKEN[JSON] and failure.site == splice.site
        return step if in_json and not _always_broken(splice) else None
    if not failure or failure.kind != BROKEN[splice.language]:
        return None
    value = step.values[splice.site.pointer]
    sent = with_holes(value)
    quoted = next((word for word in ("Total", "Sales") if word in sent), None)
    if not is_broken(splice.language, value) or _always_broken(splice):
        return None
    at = sent.find(quoted or '{"errorCode"')
    if at < 0:
        return None
    # Whole words only, as `shorten` gives: a cut word may be a part of a secret.
    lead = sent[:at] if at <= 60 else "... " + sent[at - 60 : at].partition(" ")[2]
    excerpt = " ".join((lead + shorten(sent[at:], 40)).replace(HOLE, "‹?›").split())
    return Remark(step, f"a quote ends a value early in the {splice.language} that it sends: {excerpt}")


def _always_broken(splice: Splice) -> bool:
    """Whether its own text is at fault, whatever is spliced into it."""
    texts = sketches(splice.activity.pipeline, splice.site.expression.text, False)
    return any(is_broken(splice.language, text) for text in texts)
