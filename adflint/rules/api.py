"""What a rule is written against: how it declares itself and its fixes, what it is given, and what it yields.

It also has the few names of the model that most rules use. A rule imports anything else from its owner.
"""

from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from adflint.analysis.roles import LOG_WORDS, Roles
from adflint.edits.draft import Draft
from adflint.edits.outcomes import Observer, run_status
from adflint.graphs.references import reference_graph
from adflint.model.documents import Json
from adflint.model.factories import Factory
from adflint.model.findings import (
    ERROR,
    NOTE,
    STATIC,
    WARNING,
    Advice,
    Evidence,
    Impact,
    Label,
    Level,
    Violation,
)
from adflint.model.json import (
    as_text,
    dig,
)
from adflint.model.memory import memoized
from adflint.model.pipelines import (
    SUCCEEDED,
    Activity,
    Pipeline,
)
from adflint.model.resources import Resource
from adflint.model.suppressions import Directive
from adflint.model.wording import quoted
from adflint.proofs.goals import Goal, Harm, Remark, reaching
from adflint.proofs.prover import Prover
from adflint.service.activity_types import (
    ActivityType,
)
from adflint.service.products import (
    ResourceKind,
)
from adflint.simulator.trace import FailureKind, Step, Trace

__all__ = [
    "ERROR",
    "NOTE",
    "STATIC",
    "SUCCEEDED",
    "WARNING",
    "Activity",
    "Advice",
    "Evidence",
    "Factory",
    "FailureKind",
    "Goal",
    "Group",
    "Harm",
    "Impact",
    "Label",
    "Options",
    "Pipeline",
    "Remark",
    "Repair",
    "Repairer",
    "Resource",
    "ResourceKind",
    "Rule",
    "RuleContext",
    "Step",
    "Trace",
    "Violation",
    "as_text",
    "dig",
    "quoted",
    "reaching",
    "rule",
]

_Chosen = TypeVar("_Chosen")


class Group(StrEnum):
    """The sections of the catalogue, in order."""

    HEADLINE = "Headline rules"
    CONTROL_FLOW = "Control flow"
    REFUSED = "What the service refuses"
    EXPRESSIONS = "Expressions"
    OUTPUTS = "Outputs and arguments"
    DATA = "Data, SQL, data flows and deployment"
    SECRETS = "Secrets and splicing"
    TRIGGERS = "Triggers"
    HOUSE = "House rules"
    TEAM = "The team's rules"


# Reads what it needs from the `[options]` table of the configuration. Raises `UsageError` on a value that cannot work.
Options = Callable[[Mapping[str, Json]], _Chosen]


class RuleContext:
    """What a rule is given besides the resource that it checks. There is one for each factory."""

    def __init__(self, factory: Factory, options: Mapping[str, Json], rule_names: Collection[str]) -> None:
        self.factory = factory
        self.references = reference_graph(factory)
        self.roles = Roles(factory, (*options.get("log-words", LOG_WORDS), *options.get("extend-log-words", ())))
        self.prover = Prover(factory)
        self.prove = self.prover.prove
        self.rule_names = rule_names
        # The rules that are switched on, for one that leaves a fault to another.
        self.selected: set[str] = set()
        # For unused-suppression: the rules that run, those that have no verdict on this resource, and what hid faults.
        self.running: set[str] = set()
        self.open_rules: set[str] = set()
        self.used: set[Directive] = set()
        self._options = options

    def leave_undecided(self, activity: Activity | None, reason: str) -> None:
        """For a fault that the files neither show nor rule out."""
        self.prover.undecided.append((activity, reason))

    @memoized
    def option(self, read: Options[_Chosen]) -> _Chosen:
        return read(self._options)


class Repair(NamedTuple):
    """What was done to the draft, and how to see that it worked.

    `observe` gets the proof's scenario run before and after, so it must find activities by name. The two states must
    differ, and the second must be `wanted` if that is given. `doubt` may look at the edited pipeline, and give a reason
    to refuse. `revives` names an activity that could never run and now does, so that it and what follows it are not
    held to the old run. `unsafe` is for a fix that changes how a run behaves only in some cases.
    """

    summary: str
    observe: Observer = run_status
    wanted: object = None
    doubt: Callable[[Pipeline, RuleContext], str | None] | None = None
    revives: str = ""
    unsafe: bool = False


Check = Callable[[Any, RuleContext], Iterable[Violation]]
# Edits the draft, or raises NoFix before it has. Several violations of one finding may be repaired in the same draft.
Repairer = Callable[[Draft, Violation, RuleContext], Repair]


@dataclass(frozen=True, eq=False, repr=False)
class Rule:
    """`level` is the worst that it reports. `check` is called with each resource of the `kinds`, but not with a
    pipeline that has none of the activity types that the rule `needs`. Fabric's `schedules` have no name, description
    or arguments of their own, so only a rule that asks for them gets those triggers. `security` is GitHub's severity
    score. Without `advice`, its group and its summary say how it reads among the things to fix first. A rule from the
    configuration has the `text` of its page, and a `noun` for what it is about.
    """

    name: str
    group: Group
    level: Level
    summary: str
    check: Check
    default: bool = True
    kinds: tuple[ResourceKind, ...] = (ResourceKind.PIPELINE,)
    needs: tuple[ActivityType, ...] = ()
    options: Options[object] | None = None
    security: str | None = None
    advice: Advice | None = None
    schedules: bool = False
    noun: str = ""
    text: str = ""
    repairers: list[Repairer] = field(default_factory=list)
    # Those whose repair may be safe.
    safe_repairers: list[Repairer] = field(default_factory=list)

    def fix(self, repairer: Repairer) -> Repairer:
        """Decorates a fix. They are tried in the order in which they are written."""
        self.repairers.append(repairer)
        self.safe_repairers.append(repairer)
        return repairer

    def unsafe_fix(self, repairer: Repairer) -> Repairer:
        """Decorates a fix that always changes how a run behaves."""
        self.repairers.append(lambda *given: repairer(*given)._replace(unsafe=True))
        return repairer

    def page(self) -> str:
        """The rule's page in Markdown: from the package in a wheel, and from `rules/` in a checkout."""
        if self.text:
            return self.text
        package = Path(__file__).parent.parent
        folder = package / "pages" if (package / "pages").is_dir() else package.parent / "rules"
        return (folder / self.name / "README.md").read_text("utf-8")


def rule(
    group: Group,
    level: Level,
    summary: str,
    *,
    default: bool = True,
    kinds: tuple[ResourceKind, ...] = (ResourceKind.PIPELINE,),
    needs: tuple[ActivityType, ...] = (),
    options: Options[object] | None = None,
    security: str | None = None,
    advice: Advice | None = None,
    schedules: bool = False,
) -> Callable[[Check], Rule]:
    """Decorates a module's `check` function. The module's name gives the rule's."""

    def declare(check: Check) -> Rule:
        name = check.__module__.rpartition(".")[2].replace("_", "-")
        return Rule(name, group, level, summary, check, default, kinds, needs, options, security, advice, schedules)

    return declare
