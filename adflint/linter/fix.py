"""Repairs what can be repaired, one verified fix at a time, until nothing more can."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from adflint.edits.draft import NoFix
from adflint.linter.check import Report
from adflint.linter.config import Settings
from adflint.linter.identity import identity_of
from adflint.linter.verify import Verified, verify
from adflint.linter.workspace import Progress, Workspace, grouped, silently
from adflint.model.documents import Document, ReadError, describe_bug
from adflint.model.findings import LEVELS, NOTE, Finding, Fix, Identity, Occurrence
from adflint.model.resources import Resource
from adflint.proofs.goals import Undecided
from adflint.sources.discovery.load import Target
from adflint.sources.writing import rewrite

# Every fix removes a fault and adds at most notes, so this is never reached unless two fixes undo each other.
_MOST_FIXES_PER_RESOURCE = 500


class Applied(NamedTuple):
    """`effect` is what the proof's scenario gave before and gives now; a static fault has none."""

    rule: str
    summary: str
    effect: str
    shifts: Sequence[str]


class Rewrite(NamedTuple):
    document: Document
    text: str
    applied: list[Applied]


class Fixer:
    """`reasons` says, by a fault's identity, why it was left."""

    def __init__(self, report: Report, settings: Settings, unsafe: bool) -> None:
        self.reasons: dict[Identity, str] = {}
        self._report = report
        self._settings = settings
        self._unsafe = unsafe
        self._rules = {rule.name: rule for rule in settings.rules()}
        self._hidden = {one.identity for finding in report.hidden for one in report.occurrences[finding.fingerprint]}

    def _workspace(self, target: Target) -> Workspace:
        """What a fix adds is judged by the default rules too, whichever are selected."""
        checked = self._report.workspaces[target.resources[0]]
        settings = self._settings._replace(select=[*self._settings.select, "default"])
        if len(settings.rules()) == len(self._rules):
            return checked
        workspace = Workspace(target.factory, settings, checked.factory_id)
        workspace.context.selected = set(self._rules)
        return workspace

    def rewrites(self, progress: Progress = silently) -> list[Rewrite]:
        """The new text of each file that has fixes. Nothing is written."""
        fixable = {finding.resource for finding in self._report.unfolded if self._rules[finding.rule].repairers}
        done = []
        for target in self._report.loaded.targets:
            workspace = self._workspace(target)
            current = {one: one for one in target.resources if one in fixable and not one.document.fix_instead}
            applied: dict[Resource, list[Applied]] = {resource: [] for resource in current}
            pending = list(current)
            while pending:
                total = sum(map(len, applied.values()))
                for original in progress(pending, "Fixing"):
                    while len(applied[original]) < _MOST_FIXES_PER_RESOURCE and (
                        fix := self._next(workspace, current[original])
                    ):
                        workspace, current[original] = fix.workspace, fix.resource
                        for occurrence, repair, shown in fix.changes:
                            # Another repair of the same fault may have been refused first.
                            self.reasons.pop(occurrence.identity, None)
                            applied[original].append(Applied(occurrence.rule, repair.summary, shown, fix.shifts))
                # A fix in one pipeline can clear the way for one in a neighbour, so what was refused is tried again.
                refused = {one.resource_id for one in self.reasons} if sum(map(len, applied.values())) > total else ()
                pending = [one for one in current if identity_of(one, target.factory).resource_id in refused]
            done += [Rewrite(one.document, current[one].document.text, applied[one]) for one in current if applied[one]]
        return done

    def write(self, progress: Progress = silently) -> tuple[list[Rewrite], list[ReadError]]:
        """What was written, and the errors on the way."""
        known, written = len(self._report.errors), []
        for other in self.rewrites(progress):
            try:
                rewrite(other.document, other.text)
                written.append(other)
            except ReadError as error:
                self._report.errors.append(error)
        return written, self._report.errors[known:]

    def _next(self, workspace: Workspace, resource: Resource) -> Verified | None:
        wanted = [
            occurrence
            for occurrence in workspace.occurrences(resource)
            if occurrence.rule in self._rules and not occurrence.suppressed and occurrence.identity not in self._hidden
        ]
        # What has been refused is tried again only when nothing else is left, and not after each other fix.
        wanted.sort(key=lambda one: (one.identity in self.reasons, LEVELS.index(one.violation.level)))
        return next(self._fixes(workspace, wanted, every=True), None)

    def _fixes(self, workspace: Workspace, occurrences: Sequence[Occurrence], every: bool) -> Iterator[Verified]:
        """With `every`, even a fix that may not be written is drafted, so that `reasons` can tell of it."""
        for listed in grouped(one for one in occurrences if one.level is not NOTE or one.rule in self._settings.named):
            # A group is quicker to verify at once, and often shares one edit.
            for batch in [listed, *([occurrence] for occurrence in listed if len(listed) > 1)]:
                rule = self._rules[batch[0].rule]
                for repairer in rule.repairers if every else rule.safe_repairers:
                    try:
                        yield verify(workspace, batch, repairer, self._unsafe)
                    except (NoFix, Undecided) as refusal:
                        reason = refusal.reason if isinstance(refusal, Undecided) else str(refusal)
                        self.reasons |= {occurrence.identity: reason for occurrence in batch}
                    except Exception as error:
                        message = f"the fix for {batch[0].rule} was given up: {describe_bug(error)}"
                        self._report.errors.append(ReadError(batch[0].resource.document.path, message))

    def with_verified_fixes(self) -> Report:
        """The report, with the edits for each finding that can be repaired by itself."""
        workspaces: dict[Resource, Workspace] = {}
        for target in self._report.loaded.targets:
            workspaces |= dict.fromkeys(target.resources, self._workspace(target))
        findings = [self._with_fix(finding, workspaces[finding.resource]) for finding in self._report.findings]
        return self._report._replace(findings=findings)

    def _with_fix(self, finding: Finding, workspace: Workspace) -> Finding:
        occurrences = [] if finding.resource.document.fix_instead else self._report.occurrences[finding.fingerprint]
        fix, redactor = next(self._fixes(workspace, occurrences, self._unsafe), None), self._report.redactor
        if fix is None or any(redactor.spans(edit.text) for edit in fix.edits):
            return finding
        summary = "; ".join(dict.fromkeys([*(repair.summary for _, repair, _ in fix.changes), *fix.shifts]))
        return finding._replace(fix=Fix(redactor.text(summary), fix.changes[0][1].unsafe, fix.edits))

    def with_reasons(self, report: Report) -> Report:
        """A report of the files as they are after fixing, in which each finding says why it was left."""
        firsts = {fingerprint: group[0].identity for fingerprint, group in report.occurrences.items()}
        return report._replace(not_fixed={key: self.reasons[one] for key, one in firsts.items() if one in self.reasons})
