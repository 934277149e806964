"""What the edits of a factory do to its data: which steps touch other tables, and what nothing writes any more."""

from collections.abc import Container, Iterator, Sequence
from functools import partial
from typing import NamedTuple

from adflint.accesses.locations import YES, overlap
from adflint.accesses.modes import Verb
from adflint.commands.diff.changes import Change, Rank, effect
from adflint.commands.diff.definitions import a_type
from adflint.commands.diff.renames import Twins
from adflint.commands.diff.touches import Touched, Touches, steps_in_words, touch_changes, touched_by
from adflint.commands.lineage import End
from adflint.graphs.references import own_uses
from adflint.graphs.valueflow import forward_slice
from adflint.languages.expressions.references import ReadKind
from adflint.model.pipelines import Activity, Pipeline
from adflint.model.resources import Resource
from adflint.service.products import ResourceKind

# Settings that cannot change a name.
_NO_NAMES = ("policy.", "concurrency")
STORES = (ResourceKind.DATASET, ResourceKind.DATA_FLOW)


class StepPair(NamedTuple):
    """Two versions of a step, of which one may be missing. Unless it `is_edited`, it only gets other values."""

    old: Activity | None
    new: Activity | None
    is_edited: bool


def touches_data(step: Activity) -> bool:
    return not (step.spec.is_control or step.spec.is_request or step.spec.sends_message)


def steps_to_compare(
    old: Pipeline, new: Pipeline, twins: Twins, told: Sequence[Change], edited: Container[Resource | None]
) -> list[StepPair]:
    """Those that are new, gone or edited, use an `edited` dataset, or read what an edit gives."""
    changes = [change for change in told if change.path and not change.path.startswith(_NO_NAMES)]
    own = {new.find(change.subject) for change in changes if change.subject}
    stores = ((step, use) for step in new.active for use in own_uses(step) if use.kind in STORES)
    own |= {step for step, use in stores if twins.new.find(use.kind, use.name) in edited}
    earlier = {twin: step for step, twin in twins.activities(old).items() if step.enabled and twin.enabled}
    seeds = [step for step in new.active if step in own or step not in earlier]
    if any(not change.subject for change in changes):
        seeds += [
            step for step in new.active if step.references(ReadKind.PARAMETER) or step.references(ReadKind.VARIABLE)
        ]
    fed, kept = forward_slice(seeds, new.active), set(earlier.values())
    pairs = [
        StepPair(earlier.get(step), step, step in own or step not in earlier) for step in new.active if step in fed
    ]
    pairs += [StepPair(step, None, True) for step in old.active if step not in kept]
    return [pair for pair in pairs if any(map(touches_data, filter(None, pair[:2])))]


def step_changes(pair: StepPair, before: Touches, after: Touches, twins: Twins) -> Iterator[Change]:
    """A step with no old version has been switched on."""
    old, new, is_edited = pair
    if old is None:
        assert new
        words = after.of(new).changing.words
        yield from [effect(f'"{new.name}" now {words}', subject=new.name)] * bool(words)
        return
    was, now = before.of(old), after.of(new) if new else Touched({})
    if new is None or not touches_data(new):
        # What is only read harms nothing.
        twin = twins.activities(old.pipeline).get(old)
        name = (twin or old).name
        if work := was.changing.words or was.only(lambda touch, _: touch.verb is Verb.CALL).words:
            state = f"is now {a_type(new)}" if new else "is switched off" if twin else "is removed"
            yield effect(f'"{name}" {state}, and no longer {work}', Rank.WORK, name)
        return
    if old.spec.is_call or new.spec.is_call:
        was, now = was.changing, now.changing
    # An edit of a procedure or a notebook is told there.
    for verb, text in touch_changes(*((was, now) if is_edited else (was.direct, now.direct))):
        yield effect(f'"{new.name}" {text}', subject=new.name)._replace(path="source" if verb is Verb.READ else "sink")


def orphans(removed: Pipeline, before: Touches, after: Touches) -> Iterator[Change]:
    """What a removed pipeline wrote, if nothing else does, and the steps that still read it."""
    lost = {end.key: end for step in removed.active for end in before.of(step).that(Verb.WRITE)}
    unread = []
    for end in lost.values():
        if after.users(end, partial(_shares, end, "writes")):
            continue
        if readers := after.users(end, partial(_shares, end, "reads")):
            still = f"{steps_in_words(readers)} still read{'s' * (len(readers) == 1)} it"
            yield effect(f"nothing writes {end.label} any more, and {still}", Rank.WORK)
        else:
            unread.append(end)
    if words := touched_by(unread).only(lambda touch, _: touch.verb is Verb.WRITE).words:
        yield effect(f"nothing {words} any more, which no step here is known to read", Rank.WORK)


def _shares(lost: End, how: str, other: End) -> bool:
    if other.how != how or other.is_deleted or other.kind is not lost.kind:
        return False
    # Two linked services may lead to one server.
    one, two = (end.location._replace(server=end.location.server._replace(connection=())) for end in (lost, other))
    return other.key == lost.key or overlap(one, two) is YES
