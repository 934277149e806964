"""A secret that reaches the run history, where anyone who may monitor the factory can read it."""

from collections.abc import Iterator
from typing import NamedTuple

from adflint.analysis.leaks import SECURE_OUTPUT, UNPROTECTABLE, Exposure, exposures, holds, lacks, shows
from adflint.analysis.vaults import fetch_of
from adflint.model.activities import Activity
from adflint.model.findings import NOTE, WARNING, Evidence, Fault, Proof
from adflint.model.pipelines import Pipeline
from adflint.model.wording import quoted
from adflint.proofs.goals import Goal, Remark
from adflint.rules._catalogue import SECRETS, rule
from adflint.rules._context import Context
from adflint.simulator.trace import Step, Trace

_BOXES = {"secureInput": "Secure input", SECURE_OUTPUT: "Secure output"}
_MOST_TRIES = 3


@rule(SECRETS, WARNING, "A Key Vault secret, a token or a SecureString shows in the run history", security="6.5")
def check(pipeline: Pipeline, context: Context) -> Iterator[Fault]:
    exposed = list(exposures(pipeline, context.factory))
    for source in pipeline.of_kind("webactivity"):
        if fetch_of(source) and lacks(source, SECURE_OUTPUT) and (fault := _open_output(source, exposed, context)):
            # The steps that it goes on to are a part of that finding, unless they need another remedy.
            exposed = [one for one in exposed if one.origin is not source or not _is_fixable(one)]
            yield fault
    # One secret is one cause, however many steps it goes to. The first of them gives the proof.
    alike: dict[tuple[str, bool], list[Exposure]] = {}
    for one in exposed:
        alike.setdefault((one.origin.name, _is_fixable(one)), []).append(one)
    for listed in alike.values():
        for exposure in sorted(listed, key=lambda one: len(one.activity.containers))[:_MOST_TRIES]:
            if witness := context.prove(_goal(exposure, False)):
                evidence = _IntoChild(exposure, witness, context) if exposure.parameter else witness
                yield _open_input(exposure, listed, evidence)
                break


def _is_fixable(exposure: Exposure) -> bool:
    """Whether ticking boxes is enough."""
    return not exposure.parameter and exposure.activity.kind not in UNPROTECTABLE


class _IntoChild(NamedTuple):
    """The call is proof enough. Its child is only run for a proof that is shown, to see what logs the secret there."""

    exposure: Exposure
    witness: Evidence
    context: Context

    def proof(self) -> Proof:
        return (self.context.prove(_goal(self.exposure, True)) or self.witness).proof()


def _open_output(source: Activity, exposed: list[Exposure], context: Context) -> Fault | None:
    fetch = fetch_of(source)
    assert fetch

    def harm(trace: Trace) -> list[Remark]:
        text = f"its output holds the {fetch.what}, and Secure output is off"
        return [Remark(step, text) for step in trace.runs_of(source) if step.succeeded][:1]

    evidence = context.prove(Goal(source.pipeline, harm, [source]))
    if evidence is None:
        return None
    users = {one.activity: one.flags for one in exposed if one.origin is source and one.flags}
    users = {user: flags for user, flags in users.items() if user.kind not in UNPROTECTABLE}
    also = f", and Secure input on that of {quoted([user.name for user in users])}" if users else ""
    return Fault(
        NOTE if fetch.minor else WARNING,
        f'"{source.name}" writes the {fetch.what} that it fetches to the run history: Secure output is off',
        f'Tick Secure output on the General tab of "{source.name}"{also}.',
        evidence,
        source,
        label="its output is logged in plain text",
        related=tuple(users),
        key="output",
        details={"secure": {source: (SECURE_OUTPUT,), **users}},
    )


def _is_minor(exposure: Exposure) -> bool:
    fetch = fetch_of(exposure.origin) if isinstance(exposure.origin, Activity) else None
    return bool(fetch and fetch.minor)


def _secret(exposure: Exposure) -> str:
    origin = exposure.origin
    fetch = fetch_of(origin) if isinstance(origin, Activity) else None
    return f'the {fetch.what} from "{origin.name}"' if fetch else f'the SecureString "{origin.name}"'


def _goal(exposure: Exposure, into_child: bool) -> Goal:
    user, site, origin, route, flags, parameter = exposure
    fetchers = [origin] if isinstance(origin, Activity) else []

    def harm(trace: Trace) -> list[Step | Remark] | None:
        step = next((one for one in trace.runs_of(user) if holds(one, site, origin)), None)
        if step is None or (into_child and not step.child):
            return None
        shown: list[Step | Remark] = [
            Remark(one, "it fetches the secret") for fetcher in fetchers for one in trace.runs_of(fetcher)[:1]
        ]
        shown += [one for via in route.via for one in trace.runs_of(via)[:1]]
        where = f'the child run\'s parameter "{parameter.name}"' if parameter else f"its {_side(flags)}"
        shown.append(Remark(step, f"{where} shows {_secret(exposure)}"))
        inside = (one for one in trace.steps if one.run is step.child and shows(one, origin))
        return shown + [Remark(one, "it logs the secret again") for one in inside][:1]

    follow = (*route.follow, user) if into_child else route.follow
    return Goal(user.pipeline, harm, [*fetchers, *route.via, user], follow=follow)


def _side(flags: tuple[str, ...]) -> str:
    return "output" if flags == (SECURE_OUTPUT,) else "input"


def _open_input(exposure: Exposure, alike: list[Exposure], evidence: Evidence) -> Fault:
    user, site, origin, route, flags, parameter = exposure
    boxes = " and ".join(_BOXES[flag] for flag in flags)
    why = f"{boxes} {'is' if len(flags) == 1 else 'are'} off"
    remedy = f'Tick {boxes} on the General tab of "{user.name}".'
    fixable = _is_fixable(exposure)
    if parameter:
        why = f'the child\'s parameter "{parameter.name}" is not a SecureString'
        tick = f' and tick Secure input on "{user.name}"' if flags else ""
        remedy = f'Let the child fetch the secret itself, or make "{parameter.name}" a SecureString{tick}.'
    elif not fixable:
        why, remedy = "this type of activity cannot hide its input", f'Keep the secret out of "{user.name}".'
    users = {one.activity: one.flags for one in alike}
    if others := [one.name for one in users if one is not user]:
        remedy += f" See to {quoted(others)} too, where the same secret goes."
    call, fetcher = route.last.call, origin if isinstance(origin, Activity) else None
    return Fault(
        NOTE if _is_minor(exposure) else WARNING,
        f'"{user.name}" writes {_secret(exposure)} to the run history: {why}',
        remedy,
        evidence,
        user,
        user.place(*site.pointer)._replace(offset=call.start, length=call.end - call.start),
        "logged in plain text",
        related=tuple(one for one in (fetcher, *route.via, *users) if one and one.pipeline is user.pipeline),
        key=f"{'input' if fixable else 'passed'}/{origin.name.lower()}",
        group="input" if fixable else "passed",
        details={"secure": users if fixable else {}},
    )
