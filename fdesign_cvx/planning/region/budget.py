"""How long a search goes on."""

from dataclasses import dataclass

from ...clock import Clock

CALL_SECONDS = 1.5e-4  # what Python adds to any step
LONG_EFFORT = 30  # given time, a search ends after this many times the default work


@dataclass
class Budget:
    """Seconds of work, reckoned from sizes and not measured, so that a seed gives one result; and the real clock."""

    seconds: float
    clock: Clock

    def spend(self, seconds: float) -> None:
        self.seconds -= seconds + CALL_SECONDS

    @property
    def left(self) -> float:
        return min(self.seconds, self.clock.left)

    def share(self, fraction: float) -> "Budget":
        """Hand part of what is left to a stage."""
        part = fraction * max(self.seconds, 0.0)
        self.seconds -= part
        return Budget(part, self.clock.share(fraction))
