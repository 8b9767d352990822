"""Running the jobs of a scan on threads or on a Dask cluster, in order and within a time limit."""

from collections import deque
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

from ...backends.threads import cores, serial_blas
from ...clock import Clock
from ..oracle import OutOfTime

CLUSTER_JOBS = 16  # for each worker of a cluster, where every job costs a round trip
QUEUED = 2  # jobs for each worker: few, so that each starts from recent findings and Ctrl-C is prompt

#: Given the data, it prepares what a scan's pieces share, and returns the function that does one of them.
Scanner = Callable[[Any], Callable[[Any, Any], Any]]


class Workers:
    """This process's threads, or those of a Dask ``client``, all of which can read the ``data``."""

    def __init__(self, data: Any, client: Any = None) -> None:
        self.data = data
        self.cluster = None
        if client is not None:
            from ...backends.cluster import Cluster

            self.cluster = Cluster(client, data)

    def run(
        self, scanner: Scanner, pieces: Sequence[Any], state: Callable[[], Any], cutoff: Clock, batch: int = 1
    ) -> Generator[Any, None, None]:
        """Yield the result of each piece, in order, so that timing changes nothing.

        A piece is given the ``state()`` of the scan when its turn comes, and threads take a ``batch`` of them at a
        time. Close the iterator to cancel the rest.

        Raises
        ------
        OutOfTime
            If the ``cutoff`` expires first.
        """
        threads = self.cluster.threads() if self.cluster else cores()
        size = max(1, -(-len(pieces) // (CLUSTER_JOBS * threads))) if self.cluster else batch
        waiting = deque(pieces[start : start + size] for start in range(0, len(pieces), size))
        running: deque[Any] = deque()
        with serial_blas(), ThreadPoolExecutor(threads) as pool:
            submit: Any
            if self.cluster:
                submit = partial(self.cluster.submit, _prepare_and_do, scanner)
            else:
                submit = partial(pool.submit, partial(_do, scanner(self.data)))
            try:
                while waiting or running:
                    if cutoff.expired:
                        raise OutOfTime
                    while waiting and len(running) < QUEUED * threads:
                        running.append(submit(waiting.popleft(), state()))
                    yield from _result(running[0], cutoff)
                    running.popleft()
            finally:
                for job in running:
                    job.cancel()


def _result(job: Any, cutoff: Clock) -> list[Any]:
    try:
        return job.result(max(cutoff.left, 1e-3) if cutoff.is_limited else None)
    except TimeoutError:
        if cutoff.expired:
            raise OutOfTime from None
        raise


def _do(scan: Callable[[Any, Any], Any], pieces: Sequence[Any], state: Any) -> list[Any]:
    with serial_blas():
        return [scan(piece, state) for piece in pieces]


def _prepare_and_do(data: Any, scanner: Scanner, pieces: Sequence[Any], state: Any) -> list[Any]:
    """A job that needs nothing from another. If jobs shared a preparation, Dask would run them all where it lies."""
    with serial_blas():
        return _do(scanner(data), pieces, state)
