"""Giving up work that lies far below the verb, such as a model's derivatives, once time has run out.

Only a caller that has an answer to fall back on sets a cutoff.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from ..clock import Clock
from .oracle import OutOfTime

_cutoff: ContextVar[Clock | None] = ContextVar("cutoff", default=None)


@contextmanager
def cut_off_at(clock: Clock) -> Iterator[None]:
    """Within the block, and in this thread, let `heed_cutoff` raise once the clock has expired."""
    token = _cutoff.set(clock if clock.is_limited else _cutoff.get())  # no limit lifts none that is already set
    try:
        yield
    finally:
        _cutoff.reset(token)


def heed_cutoff() -> None:
    """Raise `OutOfTime` if the cutoff has passed. Call it between the pieces of a long job."""
    if (clock := _cutoff.get()) is not None and clock.expired:
        raise OutOfTime
