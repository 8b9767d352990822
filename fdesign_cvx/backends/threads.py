"""How the package uses the machine's cores."""

import os
import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from typing import Any

from threadpoolctl import ThreadpoolController

from ..arrays import blocks

BLOCK_CELLS = 1 << 16  # of a table, for one call: the second cache holds them
THREAD_CELLS = 1 << 18  # a thread with fewer to do is slower to start than to finish


def cores() -> int:
    """Return how many threads to run: the cores that this process may use, or ``OMP_NUM_THREADS`` if fewer."""
    available = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    wanted = os.environ.get("OMP_NUM_THREADS", "")
    return max(1, min(available, int(wanted))) if wanted.isdigit() else available


def share_out(task: Callable[[slice], None], length: int, width: int, cells: int = BLOCK_CELLS) -> None:
    """Do a task for each block of about so many ``cells``, of ``length`` rows of ``width``, on all the cores."""
    parts = list(blocks(length, width, cells))
    threads = 1 if length * width < 2 * THREAD_CELLS else min(cores(), len(parts), length * width // THREAD_CELLS)
    if threads <= 1:
        for block in parts:
            task(block)
        return

    def take_turns(first: int) -> None:
        with serial_blas():
            for block in parts[first::threads]:
                task(block)

    with ThreadPoolExecutor(threads) as pool:
        helpers = pool.map(take_turns, range(1, threads))
        take_turns(0)
        list(helpers)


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
    if _held.libraries is not None:  # a caller further up this thread will lift the limits
        hold_new_libraries()
        yield
        return
    limited: list[tuple[Any, int]] = []
    _held.libraries = limited
    try:
        hold_new_libraries()
        yield
    finally:
        _held.libraries = None
        with _turn:
            for library, threads in limited:
                library.set_num_threads(threads)
            for library, _ in limited:
                if hasattr(library, "clear_controlling_thread"):  # from threadpoolctl 3.8
                    library.clear_controlling_thread()


def hold_new_libraries() -> None:
    """Within `serial_blas`, limit any BLAS that is not limited yet, such as one that was just loaded."""
    if _held.libraries is None:
        return
    with _turn:
        for library in _libraries("scipy.linalg" in sys.modules):
            if (threads := library.get_num_threads()) != 1:
                library.set_num_threads(1)
                if library.get_num_threads() == 1:
                    _held.libraries.append((library, threads))


class _Held(threading.local):
    libraries: list[tuple[Any, int]] | None = None  #: What this thread has limited, and the counts to restore.


_held = _Held()
_turn = threading.Lock()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_turn.acquire, after_in_parent=_turn.release, after_in_child=_turn.release)
