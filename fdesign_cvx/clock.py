"""The time that a verb has taken, and has left."""

from dataclasses import dataclass, field, replace
from math import inf
from time import perf_counter
from typing import Any, Self

from . import checks

GRACE = 0.25  # scoring the last answer may overrun a limit by this share of it
LEAST_GRACE = 0.4  # or by so many seconds, which is enough to score any small problem


@dataclass(frozen=True)
class Clock:
    """A limit in seconds, which counts from when the clock was made."""

    limit: float = inf
    started: float = field(default_factory=perf_counter)

    @classmethod
    def start(cls, time_limit: Any) -> Self:
        """Check a verb's ``time_limit``, where None and infinity both mean no limit."""
        unlimited = time_limit is None or (isinstance(time_limit, float) and time_limit == inf)
        return cls(inf if unlimited else checks.number("time_limit", time_limit))

    @property
    def elapsed(self) -> float:
        return perf_counter() - self.started

    @property
    def left(self) -> float:
        return self.limit - self.elapsed

    @property
    def expired(self) -> bool:
        return self.left <= 0

    @property
    def is_limited(self) -> bool:
        return self.limit < inf

    def with_grace(self) -> Self:
        """Return the clock by which the last answer must be scored."""
        return replace(self, limit=self.limit + max(GRACE * self.limit, LEAST_GRACE))

    def share(self, fraction: float) -> Self:
        """Return the clock of a stage that may use this fraction of the time that is left."""
        return replace(self, limit=self.elapsed + fraction * self.left)
