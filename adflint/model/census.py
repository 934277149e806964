"""What a definition holds, without where. It lets a rule pass over most definitions without walking them."""

import gc
from typing import NamedTuple

from adflint.model.documents import Json


class Census(NamedTuple):
    """`texts` holds every key and string, and `references` every object with a `referenceName`."""

    texts: set[str]
    references: list[dict[str, Json]]


def census_of(value: Json) -> Census:
    found, level = Census(set(), []), [value]
    while level:
        holders = [one for one in level if type(one) is not str]
        objects = [one for one in holders if type(one) is dict]
        found.texts.update([one for one in level if type(one) is str], *objects)
        found.references.extend([one for one in objects if "referenceName" in one])
        # All their members, at a tenth of the cost of a loop.
        level = gc.get_referents(*objects, *[one for one in holders if type(one) is list])
    return found
