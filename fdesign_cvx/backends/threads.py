"""How the package uses the machine's cores."""

import os
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

from threadpoolctl import ThreadpoolController


def cores() -> int:
    """Return how many threads to run: the cores that this process may use, or ``OMP_NUM_THREADS`` if fewer."""
    available = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    wanted = os.environ.get("OMP_NUM_THREADS", "")
    return max(1, min(available, int(wanted))) if wanted.isdigit() else available


@cache
def _libraries(scipy_is_loaded: bool) -> Any:
    """SciPy brings a second BLAS, so the list is made again once that is loaded."""
    return ThreadpoolController().select(user_api="blas").lib_controllers


class _SerialBlas:
    """The limit is process-wide, so the first caller in sets it and the last one out lifts it."""

    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        self.lock = threading.Lock()
        self.callers = 0
        self.saved: dict[str, tuple[Any, int]] = {}

    @contextmanager
    def __call__(self) -> Iterator[None]:
        with self.lock:
            self.callers += 1
            for library in _libraries("scipy.linalg" in sys.modules):
                if library.filepath not in self.saved:
                    self.saved[library.filepath] = library, library.get_num_threads()
                    library.set_num_threads(1)
        try:
            yield
        finally:
            with self.lock:
                self.callers -= 1
                while self.callers == 0 and self.saved:
                    library, threads = self.saved.popitem()[1]
                    library.set_num_threads(threads)


#: A context in which BLAS uses one thread. Its threads spin between calls, which slows many small products, and
#: threads of our own, by a factor of up to a hundred.
serial_blas = _SerialBlas()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=serial_blas.reset)
