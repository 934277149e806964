"""What a definition holds, without where. It lets a rule pass over most definitions without walking them."""

import gc
from typing import NamedTuple

from adflint.model.documents import Json


class Census(NamedTuple):
    """`texts` holds every key and string, and `references` every object with a `referenceName`."""

    texts: set[str]
    references: list[dict[str, Json]]


def census_of(value: Json) -> Census:
    texts, references = found = Census(set(), [])
    level = [value]
    while level:
        holders: list[Json] = []
        for one in level:
            if type(one) is str:
                texts.add(one)
            elif type(one) is dict:
                holders.append(one)
                texts.update(one)
                if "referenceName" in one:
                    references.append(one)
            elif type(one) is list:
                holders.append(one)
        # All their members, at a tenth of the cost of a loop.
        level = gc.get_referents(*holders)
    return found
