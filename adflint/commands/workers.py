"""Shares out work among copies of this process, where it is safe to make them.

What a worker does not deliver is done here, so the results and the errors are those of a run without workers.
"""

import gc
import os
import pickle
import signal
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, suppress
from typing import BinaryIO, Generic, NoReturn, Self, TypeVar

from adflint.linter.workspace import Item, Progress
from adflint.model.documents import ReadError
from adflint.model.factories import Factory
from adflint.model.gaps import Gap, Gaps
from adflint.model.pipelines import Pipeline

Result = TypeVar("Result")
_Done = tuple[Result, list[Gap], list[ReadError]]
# Each needs memory of its own, and a container may see many more cores than it is given.
_MOST_WORKERS = 3
# A byte names a batch, and a pipe holds them all.
_MOST_BATCHES = 256


def spare_cores() -> int:
    """None on Windows, which cannot fork, or where a fork may hang: on macOS, and beside another thread."""
    with suppress(OSError):
        if sys.platform == "linux" and hasattr(os, "memfd_create") and len(os.listdir("/proc/self/task")) == 1:
            return min(len(os.sched_getaffinity(0)) - 1, _MOST_WORKERS)
    return 0


class Workers(Generic[Item, Result]):
    """They start with the `with` block, which may do something else before it asks for the `results`.

    Each item comes with its factory. Results are pickled, but the factory's files, resources and activities in them
    come back as themselves.
    """

    def __init__(
        self, work: Callable[[Factory, Item], Result], items: Sequence[tuple[Factory, Item]], wanted: int
    ) -> None:
        self._work, self._items = work, items
        self._count = min(wanted, spare_cores(), len(items))
        factories = {factory for factory, _ in items if self._count}
        self._shared = {id(part): part for factory in factories for part in _parts(factory)}
        self._batch_size = len(items) // _MOST_BATCHES + 1
        self._queue: BinaryIO | None = None
        self._deliveries: dict[int, BinaryIO] = {}
        self._cleanup = ExitStack()

    def __enter__(self) -> Self:
        with ExitStack() as cleanup:
            # The system may have no more processes or pipes to give.
            with suppress(OSError):
                for _ in range(self._count):
                    self._queue = self._queue or self._filled_queue(cleanup)
                    self._fork(cleanup)
            self._cleanup = cleanup.pop_all()
        return self

    def __exit__(self, *error: object) -> None:
        self._cleanup.close()

    def results(self, progress: Progress, label: str) -> list[Result]:
        """In the order of the items. This process takes its share of those that are left."""
        done: dict[int, _Done[Result]] = {}
        taken = self._taken() if self._queue else iter(range(len(self._items)))
        own = -1
        for position, _ in enumerate(progress(self._items, label)):
            if own < position:
                own = next(taken, len(self._items))
            if own == position:
                done[position] = self._do(position)
        for worker, delivery in self._deliveries.items():
            with suppress(ChildProcessError):
                os.waitid(os.P_PID, worker, os.WEXITED | os.WNOWAIT)
            delivery.seek(0)
            # A worker that has died leaves nothing, or half.
            with suppress(EOFError, pickle.UnpicklingError):
                done |= _Unpickler(delivery, self._shared).load()
        results = []
        for position, (factory, _) in enumerate(self._items):
            result, gaps, errors = done.get(position) or self._do(position)
            factory.gaps.add(*gaps)
            factory.gaps.errors += errors
            results.append(result)
        return results

    def _do(self, position: int) -> _Done[Result]:
        """The gaps and errors on the way are kept apart, so that their order does not depend on who does the work."""
        factory, item = self._items[position]
        gaps, known = factory.gaps, len(factory.gaps.errors)
        own = factory.repository.gaps = Gaps()
        try:
            result = self._work(factory, item)
        finally:
            factory.repository.gaps = gaps
        errors, gaps.errors[known:] = gaps.errors[known:], []
        return result, list(own), errors

    def _filled_queue(self, cleanup: ExitStack) -> BinaryIO:
        reading, writing = os.pipe()
        with open(writing, "wb") as queue:
            queue.write(bytes(range(_MOST_BATCHES)))
        return cleanup.enter_context(open(reading, "rb", buffering=0))

    def _taken(self) -> Iterator[int]:
        """The positions of the items that fall to this process, in rising order."""
        while self._queue and (batch := self._queue.read(1)):
            yield from range(len(self._items))[batch[0] * self._batch_size :][: self._batch_size]

    def _fork(self, cleanup: ExitStack) -> None:
        # With a pipe, a worker that is done would have to stay, and keep its memory, until it is heard.
        delivery = cleanup.enter_context(os.fdopen(os.memfd_create("results"), "r+b"))
        # A worker never hears Ctrl-C. This process does, once it knows whom to stop.
        parent, mask = os.getpid(), signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
        try:
            worker = os.fork() or self._serve(parent, delivery)
            cleanup.callback(_stop, worker)
            self._deliveries[worker] = delivery
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)

    def _serve(self, parent: int, delivery: BinaryIO) -> NoReturn:
        try:
            # The collector would copy each page that it looks at.
            gc.freeze()
            done = {}
            for position in self._taken():
                if os.getppid() != parent:
                    break
                done[position] = self._do(position)
            _Pickler(delivery, self._shared).dump(done)
            delivery.close()
        finally:
            os._exit(0)


def _parts(factory: Factory) -> Iterator[object]:
    for resource in factory.resources:
        yield from (resource, resource.document, *(resource.activities if isinstance(resource, Pipeline) else ()))


def _stop(worker: int) -> None:
    with suppress(OSError):
        os.kill(worker, signal.SIGKILL)
        os.waitpid(worker, 0)


class _Pickler(pickle.Pickler):
    """An object that is older than the fork has the same id on both sides."""

    def __init__(self, file: BinaryIO, shared: dict[int, object]) -> None:
        super().__init__(file)
        self._shared = shared

    def persistent_id(self, one: object) -> int | None:
        return id(one) if id(one) in self._shared else None


class _Unpickler(pickle.Unpickler):
    def __init__(self, file: BinaryIO, shared: dict[int, object]) -> None:
        super().__init__(file)
        self._shared = shared

    def persistent_load(self, key: int) -> object:
        return self._shared[key]
