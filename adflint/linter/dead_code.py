"""Which definitions plainly never run, and which faults do harm even there."""

import os
import re
from pathlib import PurePath

from adflint.graphs.references import reference_graph
from adflint.graphs.traversal import closure
from adflint.model.factories import Factory
from adflint.model.findings import ERROR, STATIC, Violation
from adflint.model.json import as_text, dig
from adflint.model.memory import memoized
from adflint.model.pipelines import Pipeline
from adflint.model.resources import Resource
from adflint.model.wording import split_words
from adflint.proofs.prover import Rejection
from adflint.rules.api import Group, Rule
from adflint.service.products import FABRIC, ResourceKind

_SET_ASIDE = frozenset(
    {"archive", "archived", "archives", "backup", "backups", "bak", "old", "deprecated", "obsolete", "retired"}
    | {"unused", "decommissioned", "trash", "attic", "graveyard", "discontinued", "superseded"}
)
# With any other word, as in "Archive invoices", the name may say what its pipelines do.
_FILLERS = r"z+|x+|pipelines?|versions?|code|do|not|use|run"
_TO_GO = (["to", "delete"], ["to", "be", "deleted"], ["do", "not", "use"], ["not", "in", "use"], ["not", "used"])
# Studio's validation stops at these, whatever shows them here.
_INVALID = ("expression-syntax", "unknown-function", "undeclared-name", "invalid-definition", "invalid-name")


def blocks_publishing(rule: Rule, violation: Violation) -> bool:
    evidence = violation.evidence
    if isinstance(evidence, Rejection):
        return True
    is_invalid = (
        rule.name in _INVALID if rule.group is Group.EXPRESSIONS else rule.group is Group.REFUSED and evidence is STATIC
    )
    return is_invalid and violation.level is ERROR


def needs_a_run(rule: Rule, violation: Violation) -> bool:
    """Whether it is harmless until something runs. A leaked credential is not, and nor is a broken convention."""
    is_in_the_file = rule.group in (Group.HOUSE, Group.TEAM) or (rule.security and violation.evidence is STATIC)
    return not (
        is_in_the_file or blocks_publishing(rule, violation) or (rule.name in _INVALID and violation.evidence is STATIC)
    )


@memoized
def why_dead(resource: Resource, factory: Factory) -> str:
    """As a clause, or nothing if it may run. A stopped trigger counts, since a deployment may start it."""
    if ResourceKind.PIPELINE not in factory.complete and factory.service is not FABRIC:
        return ""
    graph = reference_graph(factory)
    if isinstance(resource, Pipeline) and (mark := _set_aside(resource, factory)):
        dead = f'nothing starts "{resource.name}", and {mark}'
    elif resource.kind is ResourceKind.DATASET:
        dead = f'nothing that runs uses "{resource.name}"'
    else:
        return ""
    users = closure([resource], lambda used: (use.user for use in graph.used_by(used) if use.is_active))
    return dead if all(isinstance(user, Pipeline) and _set_aside(user, factory) for user in users[1:]) else ""


@memoized
def _set_aside(pipeline: Pipeline, factory: Factory) -> str:
    directory = os.path.dirname(os.path.abspath(pipeline.document.path))
    clone = re.fullmatch(r"(?i)(.+?)(?:_copy\d+)+", pipeline.name)
    if clone and factory.pipeline(clone[1]):
        return f'it is a clone of "{clone[1]}"'
    folders = as_text(dig(pipeline.properties, "folder", "name")).split("/")
    if factory.service is FABRIC:
        # Its folders are those on disk.
        folders += PurePath(directory).parent.parts[len(PurePath(factory.root).parts) - 1 :]
    return next((f'it lies in "{folder}"' for folder in folders if _is_set_aside(split_words(folder))), "")


def _is_set_aside(words: list[str]) -> bool:
    rest = [word for word in words if word not in _SET_ASIDE]
    return words in _TO_GO or (rest != words and all(re.fullmatch(_FILLERS, word) for word in rest))
