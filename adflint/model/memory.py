"""Keeps what has been worked out about a part of the model for as long as that part lives."""

from collections.abc import Callable
from functools import wraps
from typing import TypeVar

Owner = TypeVar("Owner")
Result = TypeVar("Result")


def remembered(work_out: Callable[[Owner], Result]) -> Callable[[Owner], Result]:
    """For a function of one factory, resource, list or document.

    The result is stored on that object. A weak dictionary would never let go, since results refer back to it.
    """
    name = f"{work_out.__module__}.{work_out.__qualname__}"

    @wraps(work_out)
    def recall(owner: Owner) -> Result:
        known: dict[str, Result] = owner.__dict__
        if name not in known:
            known[name] = work_out(owner)
        return known[name]

    return recall
