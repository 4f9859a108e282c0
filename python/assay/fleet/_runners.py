"""Runs a job over batches of traces, in order, with only a few under way at a time."""

import collections
import concurrent.futures
import contextlib
import itertools
from collections.abc import Iterator, Sequence
from typing import Any, Protocol

from assay._core import Error
from assay.fleet._members import Member
from assay.fleet._work import Job, Piece

BATCHES_AHEAD = 4  # For each worker.
WAIT_FOR_WORKERS_SECONDS = 60
CRASH = "the process that was reading it died, perhaps for want of memory"


class Pool(Protocol):
    size: int

    def submit(self, job: Job, batch: Sequence[Member]) -> Any: ...

    def result(self, future: Any) -> Piece | None:
        """None if a worker died of it, or beside it."""

    def close(self) -> None: ...


class LocalPool:
    """loky's processes need no `if __name__ == "__main__"`, and take functions from a notebook."""

    def __init__(self, size: int) -> None:
        self.size = size
        self._executor = self._start()

    def _start(self) -> Any:
        import loky

        return loky.ProcessPoolExecutor(self.size)

    def submit(self, job: Job, batch: Sequence[Member]) -> Any:
        try:
            return self._executor.submit(job, batch)
        except concurrent.futures.BrokenExecutor:
            self.close()
            self._executor = self._start()
            return self._executor.submit(job, batch)

    def result(self, future: "concurrent.futures.Future[Piece]") -> Piece | None:
        try:
            return future.result()
        except concurrent.futures.BrokenExecutor:
            return None

    def close(self) -> None:
        self._executor.shutdown(kill_workers=True)


class DaskPool:
    """Dask itself runs again what a lost worker had. It gives up only on a task that has killed several."""

    def __init__(self, scheduler: Any) -> None:
        try:
            import distributed
        except ImportError:
            raise Error("a scheduler needs Dask: install assay-trace with its extra [dask]") from None
        self._death = distributed.KilledWorker
        with contextlib.ExitStack() as owned:
            self._client = scheduler
            if isinstance(scheduler, str):
                self._client = owned.enter_context(distributed.Client(scheduler, set_as_default=False))
            self._client.wait_for_workers(1, timeout=WAIT_FOR_WORKERS_SECONDS)
            self.size = sum(self._client.nthreads().values())
            self._owned = owned.pop_all()

    def submit(self, job: Job, batch: Sequence[Member]) -> Any:
        return self._client.submit(job, batch, pure=False)

    def result(self, future: Any) -> Piece | None:
        try:
            piece: Piece = future.result()
        except self._death:
            return None
        return piece

    def close(self) -> None:
        self._owned.close()


def batches_of(members: Sequence[Member]) -> Iterator[Sequence[Member]]:
    """Enough traces in each to hide the cost of a task, and enough batches to keep the workers even."""
    size = max(1, min(len(members) // 64, 16))
    return (members[first : first + size] for first in range(0, len(members), size))


def run(pool: Pool, job: Job, members: Sequence[Member]) -> Iterator[Piece]:
    waiting = batches_of(members)
    started: collections.deque[tuple[Sequence[Member], Any]] = collections.deque()
    while True:
        room = BATCHES_AHEAD * pool.size - len(started)
        started.extend((batch, pool.submit(job, batch)) for batch in itertools.islice(waiting, room))
        if not started:
            return
        batch, future = started.popleft()
        if piece := pool.result(future):
            yield piece
            continue
        # A death takes its neighbours with it. Once all is quiet, each suspect runs alone, so only the cause is blamed.
        rest = [(each, pool.result(future)) for each, future in started]
        started.clear()
        for each, piece in [(batch, None), *rest]:
            if piece:
                yield piece
            else:
                yield from (pool.result(pool.submit(job, [one])) or Piece.failure(one, CRASH) for one in each)
