"""A secret that reaches the run history, where anyone who may monitor the factory can read it."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from adflint.edits.draft import Draft, NoFix
from adflint.edits.outcomes import Observation, runs
from adflint.model.findings import Proof
from adflint.rules.api import (
    NOTE,
    WARNING,
    Activity,
    Advice,
    Evidence,
    Factory,
    Goal,
    Group,
    Impact,
    Pipeline,
    Remark,
    Repair,
    RuleContext,
    Step,
    Trace,
    Violation,
    quoted,
    rule,
)
from adflint.secrets.taint import Exposure, exposures, fetch_of, holds, lacks, shows
from adflint.service.activity_types import SECURE_INPUT, SECURE_OUTPUT, WEB
from adflint.simulator.scenario import Scenario

_BOXES = {"secureInput": "Secure input", SECURE_OUTPUT: "Secure output"}
_AGAIN = "it logs the secret again"
_MOST_TRIES = 3
_SIDES = {SECURE_INPUT: "input", SECURE_OUTPUT: "output"}


class _Ticks(NamedTuple):
    """The boxes that the fix ticks on each activity."""

    flags: Mapping[Activity, tuple[str, ...]]


class _IntoChild(NamedTuple):
    """The call is proof enough. Its child is only run for a proof that is shown, to see what logs the secret there."""

    exposure: Exposure
    witness: Evidence
    context: RuleContext

    def proof(self) -> Proof:
        inside = self.context.prove(_goal(self.exposure, True, self.context.factory))
        # A run of the child that only adds an assumption is the weaker proof.
        if inside and (not inside.trace.decisions or any(_is_logged_again(part) for part in inside.shown)):
            return inside.proof()
        return self.witness.proof()


def _is_logged_again(part: Step | Remark) -> bool:
    return isinstance(part, Remark) and part.text == _AGAIN


@rule(
    Group.SECRETS,
    WARNING,
    "A Key Vault secret, a token or a SecureString shows in the run history",
    security="6.5",
    advice=Advice(
        Impact.CREDENTIAL,
        "Keep secrets out of the run history of {where}",
        "Anyone who can open a run in Monitor can read the secret.",
    ),
)
def check(pipeline: Pipeline, context: RuleContext) -> Iterator[Violation]:
    exposed = exposures(pipeline, context.factory)
    for source in pipeline.of_type(WEB):
        if lacks(source, SECURE_OUTPUT) and (violation := _open_output(source, exposed, context)):
            # The steps that it goes on to are a part of that finding, unless they need another remedy.
            exposed = [one for one in exposed if one.origin is not source or not _is_fixable(one)]
            yield violation
    # One secret is one cause, however many steps it goes to. The first of them gives the proof.
    alike: dict[tuple[str, bool], list[Exposure]] = {}
    for other in exposed:
        alike.setdefault((other.origin.name, _is_fixable(other)), []).append(other)
    # A bundle from a child holds many secrets. The run that gets one of them to a step is likely to do for the rest,
    # and a step that no run gets it to is tried for only one.
    reached: dict[Activity, Scenario] = {}
    unreached: set[Activity] = set()
    for listed in alike.values():
        for exposure in sorted(listed, key=lambda other: len(other.activity.containers))[:_MOST_TRIES]:
            if exposure.activity in unreached:
                continue
            likely = reached.get(exposure.activity) if exposure.arrival.follow else None
            if witness := context.prove(_goal(exposure, False, context.factory)._replace(likely=likely)):
                reached[exposure.activity] = witness.trace.scenario
                evidence = _IntoChild(exposure, witness, context) if exposure.parameter else witness
                yield _open_input(exposure, listed, evidence)
                break
            if exposure.arrival.follow:
                unreached.add(exposure.activity)


def _is_fixable(exposure: Exposure) -> bool:
    """Whether ticking boxes is enough."""
    return not exposure.parameter and bool(exposure.activity.spec.secure_flags)


def _open_output(source: Activity, exposed: list[Exposure], context: RuleContext) -> Violation | None:
    fetch = fetch_of(source, context.factory)
    if fetch is None:
        return None

    def harm(trace: Trace) -> list[Remark]:
        text = f"its output holds the {fetch.what}, and Secure output is off"
        return [Remark(step, text) for step in trace.runs_of(source) if step.succeeded][:1]

    evidence = context.prove(Goal(source.pipeline, harm, [source]))
    if evidence is None:
        return None
    users = {exposure.activity: exposure.flags for exposure in exposed if exposure.origin is source and exposure.flags}
    users = {user: flags for user, flags in users.items() if bool(user.spec.secure_flags)}
    also = f", and Secure input on that of {quoted([user.name for user in users])}" if users else ""
    return Violation(
        level=NOTE if fetch.minor else WARNING,
        message=f'"{source.name}" writes the {fetch.what} that it fetches to the run history: Secure output is off',
        remedy=f'Tick Secure output on the General tab of "{source.name}"{also}.',
        evidence=evidence,
        activity=source,
        label="its output is logged in plain text",
        related=tuple(users),
        key="output",
        details=_Ticks({source: (SECURE_OUTPUT,), **users}),
    )


def _secret(exposure: Exposure) -> str:
    origin, fetch = exposure.origin, exposure.fetch
    return f'the {fetch.what} from "{origin.name}"' if fetch else f'the SecureString "{origin.name}"'


def _goal(exposure: Exposure, into_child: bool, factory: Factory) -> Goal:
    user, site, origin, arrival, flags, parameter, _ = exposure
    fetchers = [origin] if isinstance(origin, Activity) else []

    def harm(trace: Trace) -> list[Step | Remark] | None:
        step = next((other for other in trace.runs_of(user) if holds(other, site, origin, factory)), None)
        if step is None or (into_child and not step.child):
            return None
        shown: list[Step | Remark] = [
            Remark(other, "it fetches the secret") for fetcher in fetchers for other in trace.runs_of(fetcher)[:1]
        ]
        shown += [other for via in arrival.via for other in trace.runs_of(via)[:1]]
        where = f'the child run\'s parameter "{parameter.name}"' if parameter else f"its {_side(flags)}"
        shown.append(Remark(step, f"{where} shows {_secret(exposure)}"))
        inside = (other for other in trace.steps if other.run is step.child and shows(other, origin, factory))
        return shown + [Remark(other, _AGAIN) for other in inside][:1]

    follow = (*arrival.follow, user) if into_child else arrival.follow
    reach = [*fetchers, *arrival.via, user]
    return Goal(user.pipeline, harm, reach, follow=follow, is_final=bool(arrival.follow), left_unknown=fetchers)


def _side(flags: tuple[str, ...]) -> str:
    return "output" if flags == (SECURE_OUTPUT,) else "input"


def _open_input(exposure: Exposure, alike: list[Exposure], evidence: Evidence) -> Violation:
    user, site, origin, arrival, flags, parameter, fetch = exposure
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
    users = {other.activity: other.flags for other in alike}
    if others := [activity.name for activity in users if activity is not user]:
        remedy += f" The same secret also goes to {quoted(others)}."
    call, fetcher = arrival.at.read.call, origin if isinstance(origin, Activity) else None
    return Violation(
        level=NOTE if fetch and fetch.minor else WARNING,
        message=f'"{user.name}" writes {_secret(exposure)} to the run history: {why}',
        remedy=remedy,
        evidence=evidence,
        activity=user,
        place=user.place(*site.pointer)._replace(offset=call.start, length=call.end - call.start),
        label="logged in plain text",
        related=tuple(one for one in (fetcher, *arrival.via, *users) if one and one.pipeline is user.pipeline),
        key=f"{'input' if fixable else 'passed'}/{origin.name.lower()}",
        group="input" if fixable else "passed",
        details=_Ticks(users if fixable else {}),
    )


@check.fix
def secure(draft: Draft, violation: Violation, context: RuleContext) -> Repair:
    """Tick Secure input and Secure output."""
    exposed = violation.activity
    assert exposed is not None
    wanted = violation.detail(_Ticks).flags
    if not wanted:
        raise NoFix("no setting hides it there, so the secret has to take another way")
    for activity, flags in wanted.items():
        policy = draft.get((*activity.pointer, "policy"))
        if not activity.spec.secure_flags:
            raise NoFix(f'"{activity.name}" has no Secure input setting')
        if policy is None:
            policy = dict.fromkeys(activity.spec.secure_flags, False)
        elif not isinstance(policy, dict):
            raise NoFix(f'the policy of "{activity.name}" is not written out')
        after = "dependsOn" if "dependsOn" in activity.raw else "type"
        draft.insert(activity.pointer, "policy", policy | dict.fromkeys(flags, True), after)

    def outcome(trace: Trace) -> Observation:
        steps = runs(trace, exposed)
        logged = [_SIDES[flag] for flag in wanted[exposed] if any(lacks(step.activity, flag) for step in steps)]
        text = f'the run history shows the {" and ".join(logged)} of "{exposed.name}"' if logged else "it is hidden"
        return Observation(not logged, text)

    names: dict[str, list[str]] = {}
    for activity, flags in wanted.items():
        names.setdefault(" and ".join(f"Secure {_SIDES[flag]}" for flag in flags), []).append(activity.name)
    ticks = [f"{boxes} on {quoted(listed)}" for boxes, listed in names.items()]
    return Repair(f"Ticked {', and '.join(ticks)}", outcome, True)
