"""What to fix first: errors and warnings grouped by what one would do about them, the most urgent first."""

from collections.abc import Hashable, Iterator, Sequence
from datetime import datetime
from enum import StrEnum
from typing import NamedTuple

from adflint.analysis.failures import can_fail
from adflint.graphs.references import reference_graph
from adflint.graphs.traversal import closure
from adflint.linter.check import Report
from adflint.linter.dead_code import blocks_publishing
from adflint.model.factories import Factory
from adflint.model.findings import ERROR, NOTE, Advice, Finding, Impact, Level
from adflint.model.pipelines import Activity
from adflint.model.resources import Resource
from adflint.model.triggers import RELEASED, is_idle, is_stopped, shows_starts
from adflint.model.wording import count, quoted
from adflint.rules.api import Group, Rule
from adflint.secrets.redaction import Redactor
from adflint.service.products import ResourceKind

# How many an output shows that has no room for all.
TOP = 5

# For a rule with no advice of its own. Each `why` ends the rule's summary; an error "will" and a warning "may".
_ANY = Advice(Impact.FAILURE, "Correct {where}", "a run {will} fail, or not do what its author meant")
_BY_GROUP = {
    Group.CONTROL_FLOW: Advice(
        Impact.FAILURE, "Correct the order of the steps in {where}", "a run {will} leave out work that was drawn"
    ),
    Group.REFUSED: Advice(
        Impact.FAILURE, "Repair what the service refuses in {where}", "the service {will} refuse to publish or run it"
    ),
    Group.EXPRESSIONS: Advice(
        Impact.FAILURE, "Correct the expressions in {where}", "the step {will} fail or go on with the wrong value"
    ),
    Group.OUTPUTS: Advice(
        Impact.FAILURE, "Correct the values that steps pass on in {where}", "a step {will} lack a value that it needs"
    ),
    Group.SECRETS: Advice(Impact.FAILURE, "Correct the requests in {where}", "the request {will} fail"),
    Group.TRIGGERS: Advice(Impact.SILENCE, "Correct the settings of {where}", "its work {will} not run as planned"),
    Group.HOUSE: Advice(Impact.UPKEEP, "Apply the team's conventions to {where}", "the next change {will} be harder"),
}
_INSECURE = Advice(Impact.CREDENTIAL, "Protect the secrets in {where}", "the wrong people can read it")


class Reach(StrEnum):
    """What starts a resource, from the most pressing."""

    STARTED = "started"
    # The files do not show what starts the factory's work.
    UNKNOWN = "unknown"
    STOPPED = "stopped"
    NONE = "none"


class Priority(NamedTuple):
    """One thing to do. The first of its `findings` is the one to begin with.

    `triggers` are the started ones that reach it or, if its `reach` is STOPPED, the idle ones. `hides` counts the
    activities whose failure it may hide, with those of the pipelines that they call. The texts hold no secret.
    """

    title: str
    why: str
    impact: Impact
    level: Level
    reach: Reach
    triggers: tuple[Resource, ...]
    hides: int
    findings: tuple[Finding, ...]

    @property
    def rule(self) -> str:
        return self.findings[0].rule

    @property
    def happened(self) -> int:
        return sum(finding.happened or 0 for finding in self.findings)

    @property
    def fingerprints(self) -> list[str]:
        return [finding.fingerprint for finding in self.findings]

    @property
    def trigger_names(self) -> list[str]:
        return list(dict.fromkeys(trigger.name for trigger in self.triggers))


# By so many steps of reach, a slight harm falls behind the grave ones.
_CAN_WAIT = {Impact.WASTE: 1, Impact.UPKEEP: len(Reach)}
# A failure that hides so many activities is urgent, whatever starts them.
_WIDELY_HIDDEN = 50


class _Item(NamedTuple):
    """A finding, with what is known of it and of its copies together."""

    finding: Finding
    rule: Rule
    reach: Reach
    triggers: set[Resource]
    has_leaked: bool
    blocks_publishing: bool
    advice: Advice | None

    @property
    def task(self) -> Hashable:
        """Faults of one rule and level take the same edit, but those that nothing starts can wait."""
        if self.has_leaked or self.blocks_publishing:
            return self.rule.name, self.has_leaked
        return (
            self.rule.name,
            self.finding.level,
            Reach.NONE if self.reach is Reach.STOPPED else self.reach,
            self.advice,
        )


def priorities(report: Report, now: datetime = RELEASED) -> list[Priority]:
    """Each error and warning is in exactly one. Notes are in none."""
    serious = [finding for finding in report.findings if finding.level is not NOTE]
    faulty: dict[Factory, list[Resource]] = {}
    for other in (one for finding in serious for one in finding.with_copies):
        faulty.setdefault(report.workspaces[other.resource].factory, []).append(other.resource)
    starts = {one: start for factory, resources in faulty.items() for one, start in _starts(factory, resources, now)}
    tasks: dict[Hashable, list[_Item]] = {}
    for item in (_item(finding, starts, report) for finding in serious):
        tasks.setdefault(item.task, []).append(item)
    ranked = sorted((_priority(items, report) for items in tasks.values()), key=lambda pair: pair[0])
    listed = [task for _, task in ranked]
    # What runs tonight still leads a refusal in something that nothing starts.
    started = next((task for task in listed if task.reach is Reach.STARTED and task.impact not in _CAN_WAIT), None)
    if started and listed[0].impact is Impact.FAILURE and not listed[0].happened:
        listed.sort(key=lambda task: task is not started)
    return _with_own_titles(listed, report.redactor)


def _with_own_titles(tasks: list[Priority], redactor: Redactor) -> list[Priority]:
    """A title that would come twice says what sets its task apart."""
    taken: set[str] = set()
    for position, task in enumerate(tasks):
        first = task.findings[0]
        start = redactor.text(first.activity or "" if '"' in task.title else first.resource.name)
        ends = ("", f', beginning with "{start}"' if start else "", f" ({task.rule})", f" ({position + 1})")
        title = next(task.title + end for end in ends if task.title + end not in taken)
        taken.add(title)
        tasks[position] = task._replace(title=title)
    return tasks


def advice_for(rule: Rule, level: Level) -> Advice:
    """The rule's own, or else its summary and what follows from such faults in its group."""
    if rule.advice:
        return rule.advice
    default = _INSECURE if rule.security else _BY_GROUP.get(rule.group, _ANY)
    result = default.why.format(will="will" if level is ERROR else "may")
    return default._replace(why=f"{rule.summary}." if ", so " in rule.summary else f"{rule.summary}, so {result}.")


def _order(member: StrEnum) -> int:
    return list(type(member)).index(member)


def _starts(
    factory: Factory, faulty: list[Resource], now: datetime
) -> Iterator[tuple[Resource, tuple[Reach, list[Resource]]]]:
    """How each is reached, and by which triggers. Only the part of the graph above the faults is walked."""
    graph, triggers = reference_graph(factory), factory.of_kind(ResourceKind.TRIGGER)
    used: dict[Resource, list[Resource]] = {}
    for resource in graph.dependents(faulty) if triggers else ():
        # A window that waits for another trigger does not start it.
        for use in graph.used_by(resource) if resource.kind is not ResourceKind.TRIGGER else ():
            if use.is_active:
                used.setdefault(use.user, []).append(resource)
    reaching: dict[Resource, list[Resource]] = {other: [] for other in faulty}
    for trigger in triggers:
        for resource in filter(reaching.__contains__, closure([trigger], lambda other: used.get(other, ()))):
            reaching[resource].append(trigger)
    for resource, found in reaching.items():
        # That a started trigger has ended is itself urgent.
        if started := [
            other for other in found if not (is_stopped(other) if other is resource else is_idle(other, now))
        ]:
            yield resource, (Reach.STARTED, started)
        else:
            yield resource, (Reach.STOPPED if found else Reach.NONE if shows_starts(factory) else Reach.UNKNOWN, found)


def _item(finding: Finding, starts: dict[Resource, tuple[Reach, list[Resource]]], report: Report) -> _Item:
    workspace = report.workspaces[finding.resource]
    known = [starts[other.resource] for other in finding.with_copies]
    # A copy that comes without triggers says nothing of what starts it.
    reach = min((other for other, _ in known if other is not Reach.UNKNOWN), key=_order, default=Reach.UNKNOWN)
    triggers = {trigger for other, found in known if other is reach for trigger in found}
    rule = workspace.settings.registry[finding.rule]
    violation = report.occurrences[finding.fingerprint][0].violation
    blocks = finding.level is ERROR and blocks_publishing(rule, violation)
    return _Item(
        finding,
        rule,
        reach,
        triggers,
        bool(violation.credential),
        blocks,
        violation.advice,
    )


def _priority(items: list[_Item], report: Report) -> tuple[tuple[int, ...], Priority]:
    """With its rank, in which less is more urgent."""

    def urgency(item: _Item) -> tuple[int, ...]:
        faults = len(report.occurrences[item.finding.fingerprint])
        return -(item.finding.happened or 0), _order(item.reach), -len(item.triggers), -faults

    items = sorted(items, key=urgency)
    first, findings = items[0], tuple(other.finding for other in items)
    level = min((finding.level for finding in findings), key=_order)
    impact, title, why = first.advice or advice_for(first.rule, level)
    if len(findings) == 1 and not first.rule.advice:
        # A summary lists all that a rule finds. The message says which of those this is.
        why = f"{first.finding.message[:1].upper()}{first.finding.message[1:]}."
    reaching = {trigger for other in items if other.reach is first.reach for trigger in other.triggers}
    triggers = tuple(sorted(reaching, key=lambda resource: (resource.name.lower(), resource.document.path)))
    hides = _hidden_failures(findings, report) if impact is Impact.SILENCE else 0
    # A credential in a file has leaked whether or not anything runs, and one refusal holds back every release.
    grave = [
        first.has_leaked,
        first.blocks_publishing,
        impact is Impact.DATA and first.rule.group is not Group.EXPRESSIONS,
        hides >= _WIDELY_HIDDEN,
    ]
    tier = 0 if grave[0] or grave[1] or grave[3] else _order(first.reach) + _CAN_WAIT.get(impact, 0)
    title = report.redactor.text(title.replace("{where}", _where(findings)))
    rank: tuple[int, ...] = tier, [*grave, True].index(True), _order(impact), _order(level), -hides, -len(findings)
    if report.has_history:
        # What has happened comes before what only can.
        happened = sum(finding.happened or 0 for finding in findings)
        rank = (0, _order(impact), -happened, *rank) if happened or first.has_leaked else (1, *rank)
    return rank, Priority(title, why, impact, level, first.reach, triggers, hides, findings)


def _where(findings: Sequence[Finding]) -> str:
    resources = list(dict.fromkeys(member.resource for finding in findings for member in finding.members))
    if len(resources) == 1:
        return quoted([resources[0].name])
    nouns = {resource.kind.noun for resource in resources}
    return count(len(resources), nouns.pop() if len(nouns) == 1 else "definition")


def _hidden_failures(findings: Sequence[Finding], report: Report) -> int:
    """A call stands for the activities of its child, since any of them may be what failed."""
    subjects: dict[Factory, list[Activity]] = {}
    members = (member for finding in findings for member in finding.members)
    for occurrence in (occurrence for member in members for occurrence in report.occurrences[member.fingerprint]):
        if occurrence.violation.subject:
            subjects.setdefault(report.workspaces[occurrence.resource].factory, []).append(occurrence.violation.subject)
    total = 0
    for factory, failing in subjects.items():
        below = reference_graph(factory).descendants(filter(None, map(factory.child, failing)), awaited=True)
        every = {*failing, *(activity for child in below for activity in child.active if can_fail(activity, factory))}
        total += sum(not factory.child(activity) for activity in every) or len(failing)
    return total
