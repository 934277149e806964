"""How much two definitions or activities are alike, to find what one was cloned or renamed from."""

from collections import Counter
from collections.abc import Hashable, Iterable, Set
from typing import Generic, TypeVar

from adflint.commands.diff.settings import activity_settings, leaves, notable, own_settings
from adflint.model.documents import Json
from adflint.model.memory import memoized
from adflint.model.pipelines import Activity, Pipeline
from adflint.model.resources import Resource

_Owner = TypeVar("_Owner", bound=Activity | Resource)
# The share of their settings that a clone and its original have in common.
ALIKE = 0.5
# Only so many of those with a setting are tried, which keeps the search linear.
_MOST_HOLDERS, _MOST_TRIED = 50, 5


@memoized
def chosen_settings(owner: Activity | Resource) -> dict[str, Json]:
    """Its `leaves`, less those that nobody chose."""
    return notable(
        leaves(activity_settings(owner) if isinstance(owner, Activity) else own_settings(owner.properties), {})
    )


@memoized
def traits(owner: Activity | Resource) -> frozenset[Hashable]:
    own = {(owner.type.lower(), path, repr(leaf)) for path, leaf in chosen_settings(owner).items()}
    steps = owner.activities if isinstance(owner, Pipeline) else ()
    return frozenset(own).union(*map(traits, steps), (step.key for step in steps))


def likeness(one: Set[Hashable], other: Set[Hashable]) -> float:
    """From 0 to 1."""
    return 2 * len(one & other) / ((len(one) + len(other)) or 1)


class Originals(Generic[_Owner]):
    """Things that others may have been made from. Of two that fit as well, the one that was entered first counts."""

    def __init__(self, owners: Iterable[_Owner] = ()) -> None:
        self._holders: dict[Hashable, list[_Owner]] = {}
        self._positions: dict[_Owner, int] = {}
        for owner in owners:
            self.add(owner)

    def add(self, owner: _Owner) -> None:
        self._positions[owner] = len(self._positions)
        for trait in traits(owner):
            self._holders.setdefault(trait, []).append(owner)

    def closest(self, owner: _Owner, least: float = ALIKE) -> _Owner | None:
        own = traits(owner)
        shared = Counter(other for trait in own for other in self._holders.get(trait, [])[:_MOST_HOLDERS])
        tried = sorted(
            shared, key=lambda other: (-shared[other] / (len(own) + len(traits(other))), self._positions[other])
        )
        best = max(tried[:_MOST_TRIED], key=lambda other: likeness(own, traits(other)), default=None)
        return best if best and likeness(own, traits(best)) >= least else None


def paired_by_likeness(old: Iterable[_Owner], new: Iterable[_Owner], least: float = ALIKE) -> dict[_Owner, _Owner]:
    """Two are paired if each is the other's closest, among those that are left."""
    before, after = list(old), list(new)
    found: dict[_Owner, _Owner] = {}
    for _ in range(_MOST_TRIED if before and after else 0):
        earlier, later = Originals(before), Originals(after)
        pairs = {
            one: twin for one in before if (twin := later.closest(one, least)) and earlier.closest(twin, least) is one
        }
        found |= pairs
        taken = set(pairs.values())
        before, after = [one for one in before if one not in pairs], [one for one in after if one not in taken]
        if not pairs:
            break
    return found
