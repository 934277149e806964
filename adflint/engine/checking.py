"""A check from end to end."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from adflint.analysis.redaction import Redactor
from adflint.engine.grouping import group
from adflint.engine.identity import Fingerprints, factory_ids, resource_ids
from adflint.engine.settings import Settings
from adflint.model.documents import ReadError
from adflint.model.findings import LEVELS, Fault, Finding, Member
from adflint.model.pipelines import Pipeline
from adflint.model.resources import Resource
from adflint.proofs.goals import Undecided
from adflint.rules._catalogue import Rule
from adflint.rules._context import Context
from adflint.sources.loading import Loaded, load
from adflint.sources.locator import locate


class Unsettled(NamedTuple):
    """A proposal whose search ran out of budget."""

    rule: str
    resource: Resource
    activity: str | None


class Report(NamedTuple):
    """`findings` are in the order of their files. `hidden` are those that a suppression or the baseline covers."""

    loaded: Loaded
    findings: list[Finding]
    hidden: list[Finding]
    undecided: list[Unsettled]
    redactor: Redactor

    @property
    def errors(self) -> list[ReadError]:
        return self.loaded.errors

    @property
    def pipelines(self) -> list[Pipeline]:
        return [one for target in self.loaded.targets for one in target.resources if isinstance(one, Pipeline)]

    def exit_code(self, fail_on: str) -> int:
        failing = LEVELS[: LEVELS.index(fail_on) + 1] if fail_on in LEVELS else ()
        return 2 if self.errors else int(any(finding.level in failing for finding in self.findings))


def check(paths: Iterable[str], settings: Settings, allow_empty: bool = False) -> Report:
    settings.rules()
    return check_loaded(load(paths, allow_empty), settings)


def check_loaded(loaded: Loaded, settings: Settings) -> Report:
    rules = settings.rules()
    factories = [target.factory for target in loaded.targets]
    ids, fingerprints = factory_ids(factories), Fingerprints()
    report = Report(loaded, [], [], [], Redactor(one for factory in factories for one in factory.resources))
    for factory, resources in loaded.targets:
        context, names = Context(factory, settings.options), resource_ids(factory)
        for resource in resources:
            members = []
            for rule, fault in faults_of(resource, rules, context, report.undecided):
                subject = fault.subject or fault.activity
                identity = rule.name, ids[factory], names[resource], subject.key if subject else "", fault.key
                members.append(Member(rule.name, ids[factory], resource, fault, fingerprints.of(*identity)))
            report.findings.extend(group(members, names[resource], fingerprints, report.redactor))
    report.findings.sort(key=_position)
    return report


def faults_of(
    resource: Resource, rules: Sequence[Rule], context: Context, undecided: list[Unsettled]
) -> Iterator[tuple[Rule, Fault]]:
    open_goals = context.prover.undecided
    for rule in rules:
        if resource.kind in rule.kinds:
            try:
                yield from ((rule, fault) for fault in rule.check(resource, context))
            except Undecided:
                open_goals.append(None)
            undecided += [
                Unsettled(rule.name, resource, one.name if one else None) for one in dict.fromkeys(open_goals)
            ]
            open_goals.clear()


def _position(finding: Finding) -> tuple[object, ...]:
    document = finding.place.document
    return document.path, document.member, locate(finding.place), LEVELS.index(finding.level), finding.rule
