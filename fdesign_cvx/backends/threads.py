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


@contextmanager
def serial_blas() -> Iterator[None]:
    """Hold BLAS to one thread. Its threads spin between calls, which slows many small products up to a hundredfold.

    A limit may belong to the process or to one thread, and threadpoolctl lets only the thread that set it lift it.
    So each caller undoes just what it did itself.
    """
    limited = []
    with _turn:
        for library in _libraries("scipy.linalg" in sys.modules):
            if (threads := library.get_num_threads()) != 1:
                library.set_num_threads(1)
                if library.get_num_threads() == 1:
                    limited.append((library, threads))
    try:
        yield
    finally:
        with _turn:
            for library, threads in limited:
                library.set_num_threads(threads)
            for library, _ in limited:
                if hasattr(library, "clear_controlling_thread"):  # from threadpoolctl 3.8
                    library.clear_controlling_thread()


_turn = threading.Lock()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_turn.acquire, after_in_parent=_turn.release, after_in_child=_turn.release)
