"""How a long piece of work lets its caller show progress."""

from collections.abc import Iterable, Sequence
from typing import Protocol, TypeVar

Item = TypeVar("Item")


class Progress(Protocol):
    def __call__(self, items: Sequence[Item], label: str) -> Iterable[Item]: ...


def silently(items: Sequence[Item], label: str) -> Iterable[Item]:
    return items
