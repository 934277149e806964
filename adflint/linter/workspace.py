"""One factory as a command works on it: the rules' verdicts on its resources, and its next version after an edit."""

import dataclasses
from collections import ChainMap
from collections.abc import Iterable, Iterator, MutableMapping, Sequence
from itertools import chain
from typing import Protocol, TypeVar

from adflint.analysis.failure_table import FailureTable
from adflint.graphs.references import with_edit
from adflint.linter.dead_code import needs_a_run, why_dead
from adflint.linter.identity import identity_of
from adflint.linter.settings import Settings
from adflint.linter.suppressions import Suppressions
from adflint.model.documents import ReadError, describe_bug
from adflint.model.factories import Factory
from adflint.model.findings import NOTE, Occurrence, Violation
from adflint.model.gaps import Gap, GapKind, Gaps
from adflint.model.memory import memoized
from adflint.model.pipelines import Activity, Pipeline
from adflint.model.resources import Resource
from adflint.model.triggers import FabricSchedule
from adflint.proofs.goals import Undecided
from adflint.rules.api import Rule, RuleContext
from adflint.secrets.redaction import Redactor
from adflint.service.activity_types import ActivityType
from adflint.service.products import FABRIC, ResourceKind
from adflint.sources.code.data_flows import data_flow

Item = TypeVar("Item")
# It judges what the other rules have left, so it runs last.
UNUSED = "unused-suppression"


class Progress(Protocol):
    """How a long piece of work lets its caller show progress."""

    def __call__(self, items: Sequence[Item], label: str) -> Iterable[Item]: ...


def silently(items: Sequence[Item], label: str) -> Iterable[Item]:
    return items


class _Verdicts:
    """What the rules have said of one resource so far. `open_rules` are those that could not finish with it."""

    def __init__(self, resource: Resource, suppressions: Suppressions) -> None:
        self.resource = resource
        self.suppressions = suppressions
        self.found: list[Occurrence] = []
        self.open_rules = {UNUSED}

    def has_any(self, types: Iterable[ActivityType]) -> bool:
        return not (isinstance(self.resource, Pipeline) and self.resource.types.isdisjoint(types))

    def leave_open(self, rule: str, doubts: list[tuple[Activity | None, str]]) -> Iterator[Gap]:
        """A rule may try several goals for one proposal, so those about a fault that it then proved do not count."""
        self.open_rules.add(rule)
        reported = (found.violation for found in self.found if found.rule == rule)
        proved = {step for fault in reported for step in (fault.activity, fault.subject, *fault.related) if step}
        reasons: dict[Activity | None, str] = {}
        for activity, reason in doubts:
            if activity not in proved:
                reasons.setdefault(activity, reason)
        for activity, reason in reasons.items():
            yield Gap.at(GapKind.UNDECIDED, self.resource, reason, rule)._replace(activity=activity)


class Workspace:
    """`gaps` grows as resources are checked. An error in it is a rule that could not do its work."""

    def __init__(self, factory: Factory, settings: Settings, factory_id: str = "", gaps: Gaps | None = None) -> None:
        self.factory = factory
        self.settings = settings
        self.factory_id = factory_id
        self.context = RuleContext(factory, settings.options, settings.registry)
        self.context.selected = {rule.name for rule in settings.rules()}
        self.gaps = gaps or Gaps()
        self._rules = sorted(settings.rules(), key=lambda rule: rule.name == UNUSED)
        self.context.running = {rule.name for rule in self._rules}
        self._broken: set[str] = set()
        self._found: MutableMapping[Resource, list[Occurrence]] = {}

    def replace(self, old: Resource, new: Resource) -> "Workspace":
        """The same with an edited resource, whose document overlays the file on disk."""
        after = Workspace(with_edit(self.factory, old, new), self.settings, self.factory_id)
        after.context.selected = self.context.selected
        return after

    def around(self, resource: Resource) -> "Workspace":
        """The same with only the part of the factory that has a say in how the resource runs."""
        part = Factory(self.factory.root, self.context.references.around([resource]), self.factory.service)
        part.repository = self.factory.repository
        narrow = Workspace(part, self.settings, self.factory_id)
        narrow.gaps.errors = self.gaps.errors
        narrow.context.selected = self.context.selected
        return narrow

    @memoized
    def without(self, rule: str) -> "Workspace":
        """The same, in which one rule no longer runs. What has been found stays."""
        less = Workspace(self.factory, self.settings._replace(ignore=[*self.settings.ignore, rule]), self.factory_id)
        less.gaps.errors = self.gaps.errors
        less.context, less._found = self.context, ChainMap({}, self._found)
        return less

    def occurrences(self, resource: Resource) -> list[Occurrence]:
        """What the rules find in one resource, suppressed or not."""
        if resource not in self._found:
            self.check([resource])
        return self._found[resource]

    def check(self, resources: Iterable[Resource]) -> None:
        """Each rule goes through them all before the next starts, which measures quicker than the other way round."""
        verdicts = [_Verdicts(one, Suppressions(one, self.settings.ignores)) for one in resources]
        by_kind: dict[ResourceKind, list[_Verdicts]] = {}
        for other in verdicts:
            by_kind.setdefault(other.resource.kind, []).append(other)
        context, open_goals = self.context, self.context.prover.undecided
        open_goals.clear()
        for rule in self._rules:
            chosen = [*chain.from_iterable(some for kind, some in by_kind.items() if kind in rule.kinds)]
            if self.factory.service is FABRIC and not rule.schedules:
                chosen = [one for one in chosen if not isinstance(one.resource, FabricSchedule)]
            for other in [one for one in chosen if one.has_any(rule.needs)] if rule.needs else chosen:
                resource = other.resource
                if rule.name == UNUSED:
                    context.open_rules, context.used = other.open_rules, other.suppressions.used
                try:
                    for violation in rule.check(resource, context):
                        suppressed = other.suppressions.hide(rule.name, violation)
                        other.found.append(self._occurrence(rule, resource, violation, suppressed))
                except Undecided as gave_up:
                    open_goals.append((None, gave_up.reason))
                except ReadError as error:
                    self._misconfigured(rule.name, resource, error)
                    other.open_rules.add(rule.name)
                except Exception as error:
                    self.crashed(rule.name, resource, error)
                    other.open_rules.add(rule.name)
                    open_goals.clear()
                if open_goals:
                    self.gaps.add(*other.leave_open(rule.name, open_goals))
                    open_goals.clear()
        flows = (data_flow(verdict.resource) for verdict in by_kind.get(ResourceKind.DATA_FLOW, ()))
        self.gaps.add(*(Gap.at(GapKind.DATA_FLOW, flow.resource, flow.unchecked) for flow in flows if flow.unchecked))
        for other in verdicts:
            self._found[other.resource] = other.found

    def _misconfigured(self, rule: str, resource: Resource, error: ReadError) -> None:
        """A team's condition that fails here may fail on hundreds more, and one error says it."""
        if rule in self._broken:
            self.gaps.add(Gap.at(GapKind.UNDECIDED, resource, error.message, rule))
        else:
            self._broken.add(rule)
            self.gaps.errors.append(error)

    def crashed(self, rule: str, resource: Resource, error: Exception) -> None:
        message = f'{rule} could not check "{resource.name}": {describe_bug(error)}'
        self.gaps.errors.append(ReadError(resource.document.path, message))

    def _occurrence(self, rule: Rule, resource: Resource, violation: Violation, suppressed: bool) -> Occurrence:
        if violation.text:
            # A fingerprint is a hash, against which a guess at a secret could be tested.
            text = Redactor.of(resource).text(violation.text)
            group = violation.group and violation.group.replace(violation.text, text)
            violation = dataclasses.replace(violation, text=text, group=group)
        subject = violation.subject or violation.activity
        identity = identity_of(resource, self.factory, self.factory_id)._replace(
            rule=rule.name, activity=subject.key if subject else "", key=violation.key, text=violation.text
        )
        level = self.settings.levels.get(rule.name, violation.level)
        excuse = why_dead(resource, self.factory) if level is not NOTE and needs_a_run(rule, violation) else ""
        return Occurrence(identity, resource, violation, level, suppressed, excuse)


def grouped(occurrences: Iterable[Occurrence]) -> list[list[Occurrence]]:
    """Those of one resource, in the groups that are reported and fixed together."""
    groups: dict[object, list[Occurrence]] = {}
    for position, one in enumerate(occurrences):
        group = one.violation.group
        groups.setdefault(position if group is None else (one.rule, one.rated, group), []).append(one)
    return list(groups.values())


@memoized
def failure_table(workspace: Workspace) -> FailureTable:
    return FailureTable(workspace.context.prover, workspace.context.roles)
