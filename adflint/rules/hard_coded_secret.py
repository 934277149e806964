"""A credential that is written into a definition, and so into the repository and its history."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from adflint.graphs.traversal import Components
from adflint.model.deployment import DeploymentFile
from adflint.rules.api import (
    ERROR,
    NOTE,
    STATIC,
    Activity,
    Advice,
    Factory,
    Group,
    Impact,
    Pipeline,
    Resource,
    ResourceKind,
    RuleContext,
    Violation,
    rule,
)
from adflint.secrets.code import code_of
from adflint.secrets.expiry import has_passed
from adflint.secrets.scan import Secret, scan, scan_cell
from adflint.service.products import EVERY_KIND
from adflint.sources.code.notebooks import notebooks_of

_HARM = "anyone who can read the factory or its repository has"
_FETCH = "fetch it with a Web activity that has Secure output ticked"
_READ = "read it in the notebook with getSecret() or secrets.get()"
_REFER = "have the release take it from there"
_CHOOSE = "choose Azure Key Vault for it in the linked service"


class _Held(NamedTuple):
    """A secret, with the activity that holds it or runs its `notebook`, and what a message calls its holder."""

    activity: Activity | None
    secret: Secret
    holder: str
    notebook: str = ""

    @property
    def setting(self) -> str:
        if isinstance(self.secret.pointer[:1] and self.secret.pointer[0], int):
            # A row of a stage's configuration goes by its path, since its line may change.
            return self.holder.split('"')[1].lower()
        if self.notebook:
            return f"notebook/{self.notebook.lower()}"
        steps = self.secret.pointer[len(self.activity.pointer) if self.activity else 0 :]
        return "/".join(step.lower() for step in steps if isinstance(step, str) and step != "value")

    @property
    def field(self) -> tuple[Activity | None, str]:
        """What Studio edits as one: a default, an argument, a body or the headers."""
        steps = self.setting.split("/")
        return self.activity, "/".join(steps[: 3 if steps[1:2] and steps[1].endswith("parameters") else 2])

    @property
    def expired(self) -> bool:
        return bool(self.secret.expiry and has_passed(self.secret.expiry))


@rule(
    Group.SECRETS,
    ERROR,
    "A key, token, password or signed URL is in a definition",
    kinds=(*EVERY_KIND, ResourceKind.DEPLOYMENT, ResourceKind.VARIABLE_LIBRARY),
    security="8.5",
    advice=Advice(
        Impact.CREDENTIAL,
        "Replace the credential in {where}",
        "Anyone who can read the factory, the repository or its history can use it.",
    ),
)
def check(resource: Resource, context: RuleContext) -> Iterator[Violation]:
    sure = {
        (secret.pointer, secret.offset): secret for secret in scan(resource, context.factory).secrets if secret.sure
    }
    held = []
    for secret in sure.values():
        activity = _owner(resource, secret)
        held.append(_Held(activity, secret, f'"{activity.name}"' if activity else _holder(resource, secret)))
    yield from _violations(resource, held, _CHOOSE if resource.kind is ResourceKind.LINKED_SERVICE else _FETCH)
    if isinstance(resource, Pipeline) and any(activity.spec.notebook for activity in resource.activities):
        yield from _violations(resource, list(_in_notebooks(resource, context.factory)), _READ)


def _in_notebooks(pipeline: Pipeline, factory: Factory) -> Iterator[_Held]:
    """Each notebook once, at the first activity that runs it or pulls it in."""
    notebooks, seen = notebooks_of(factory), set()
    for activity in (activity for activity in pipeline.activities if activity.spec.notebook):
        notebook = notebooks.run_by(activity)
        for owner, cell in filter(None, notebooks.parts(notebook)) if notebook else ():
            if (owner.path, cell.number) not in seen:
                seen.add((owner.path, cell.number))
                sure = {secret.offset: secret for secret in scan_cell(factory, cell.text, code_of(cell)) if secret.sure}
                for secret in sure.values():
                    line = cell.text.count("\n", 0, secret.offset) + 1
                    holder = (
                        f'The notebook "{owner.name}" (cell {cell.number}, line {line}), which "{activity.name}" runs,'
                    )
                    yield _Held(activity, secret, holder, owner.name)


def _violations(resource: Resource, held: list[_Held], keep: str) -> Iterator[Violation]:
    """`keep` says how to use a secret from Key Vault there."""
    keep = _REFER if isinstance(resource, DeploymentFile) else keep
    held.sort(key=lambda one: (one.activity.key if one.activity else "", one.setting, one.secret.offset))
    # Keys and groups end up in fingerprints and baselines, so they name places and never depend on a value.
    repeats: Counter[tuple[Activity | None, str]] = Counter()
    alike = _alike(held)
    groups: dict[tuple[int, bool], str] = {}
    for other in held:
        activity, secret, holder, notebook = other
        repeats[activity, other.setting] += 1
        key = f"{other.setting}#{repeats[activity, other.setting]}"
        store = f"in Key Vault, and {keep}."
        if other.expired:
            message = f"{holder} holds a {secret.kind} that expired on {secret.expiry}, so it no longer works"
            remedy = f"Remove it. If a new one is needed, store that {store}"
        else:
            message = f"{holder} holds a {secret.kind} in plain text: {_HARM} it"
            remedy = f"Replace the credential, since the repository's history keeps it. Store the new one {store}"
        finding = id(alike.of(secret.value)), other.expired
        yield Violation(
            level=NOTE if other.expired else ERROR,
            message=message,
            remedy=remedy,
            evidence=STATIC,
            activity=activity,
            place=None
            if notebook
            else resource.place(*secret.pointer)._replace(offset=secret.offset, length=len(secret.written)),
            label="runs the notebook" if notebook else f"a {secret.kind}",
            key=key,
            group=groups.setdefault(finding, f"{activity.key if activity else ''}/{key}"),
            together=_together,
            details=other,
            cause=key if notebook else "",
            credential=secret.value,
        )


def _alike(held: list[_Held]) -> Components[object]:
    """The places of one value are one finding, and so are the values in one field."""
    joined: dict[object, list[object]] = {}
    for other in held:
        joined.setdefault(other.secret.value, []).append(other.field)
        joined.setdefault(other.field, []).append(other.secret.value)
    return Components(joined.__getitem__)


def _together(violations: list[Violation]) -> str:
    held = [violation.detail(_Held) for violation in violations]
    kinds = {other.secret.value: other.secret.kind for other in held}
    if len(kinds) == 1:
        return f"{violations[0].message} (and {len(violations) - 1} more like it)"
    noun = held[0].secret.kind if len(set(kinds.values())) == 1 else "credential"
    others = len({other.holder for other in held}) - 1
    who = f"{held[0].holder} and {others} more hold" if others else f"{held[0].holder} holds"
    state = "that have expired, so they no longer work" if held[0].expired else f"in plain text: {_HARM} them"
    return f"{who} {len(kinds)} {noun}s {state}"


def _owner(resource: Resource, secret: Secret) -> Activity | None:
    activities = resource.activities if isinstance(resource, Pipeline) else ()
    return next((one for one in reversed(activities) if secret.pointer[: len(one.pointer)] == one.pointer), None)


def _holder(resource: Resource, secret: Secret) -> str:
    if isinstance(resource, DeploymentFile):
        return (
            f'"{next(value.name for value in resource.values if value.pointer == secret.pointer)}" in {resource.name}'
        )
    nouns = {"parameters": "parameter", "variables": "variable", "globalParameters": "global parameter"}
    noun = nouns.get(str(secret.pointer[0])) if len(secret.pointer) > 1 else None
    return f'The {noun} "{secret.pointer[1]}"' if noun else f'"{resource.name}"'
