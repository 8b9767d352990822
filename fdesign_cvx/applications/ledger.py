"""What an environment returns: kept as it comes, then checked."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np

from .. import checks
from ..arrays import Floats
from ..errors import InputError
from ..results.record import Report

RANGE_TOLERANCE = 1e-6  # of a range: single precision may overstep its ends by this much


class Ledger(list[Any]):
    """The observations so far. Any exception that leaves its ``with`` block carries them, and keeps its own type."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: Any, error: BaseException | None, traceback: Any) -> None:
        if error is not None:
            note = f"The observations made so far ({len(self):,}) are this exception's `observations`."
            # Through its dictionary, since the user's exception may be frozen.
            vars(error).update(observations=tuple(self), __notes__=[*getattr(error, "__notes__", ()), note])


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Run(Report):
    """The outcome of an algorithm, with its ``observations``: named tuples, in the order they were made."""

    observations: tuple[Any, ...]


class RewardRange(NamedTuple):
    """The interval in which every reward lies. The algorithms work on rewards scaled to [0, 1]."""

    low: float
    high: float

    @classmethod
    def of(cls, limits: Any) -> Self:
        """Check the option."""
        low, high = checks.vector("reward_range", limits, 2).tolist()
        if not low < high:
            raise InputError(f"reward_range must be (low, high) with low < high, not {limits!r}.")
        return cls(low, high)

    @property
    def width(self) -> float:
        return self.high - self.low

    def nu0(self, rounds: int) -> float:
        """Return the largest variance that the mean of some rewards can have."""
        return (self.width / 2) ** 2 / rounds

    def scaled(self, reward: Any, source: Hashable) -> float:
        """Check and scale one reward; ``source`` is the observation that holds it."""
        try:
            share = (float(np.asarray(reward).item()) - self.low) / self.width
        except (TypeError, ValueError):
            share = np.nan
        if not -RANGE_TOLERANCE <= share <= 1 + RANGE_TOLERANCE:
            raise InputError(f"The reward in {source} must be one finite number within {self._advice}")
        return 0.0 if share < RANGE_TOLERANCE else 1.0 if share > 1 - RANGE_TOLERANCE else share

    def scaled_means(self, means: Floats, name: str) -> Floats:
        """Check and scale the mean rewards that a class predicts."""
        shares = (means.astype(float) - self.low) / self.width
        if (outside := np.abs(shares - 0.5) > 0.5 + RANGE_TOLERANCE).any():
            raise InputError(f"{name} has the mean reward {means[outside][0]:g}, outside {self._advice}")
        return shares.clip(0, 1)

    @property
    def _advice(self) -> str:
        return f"reward_range=({self.low:g}, {self.high:g}); widen the range if such rewards can occur."


def require_callable(name: str, function: Any, form: str) -> None:
    """Check a part of the environment."""
    if not callable(function):
        raise InputError(f"{name} must be a function, {form}, not {type(function).__name__}.")
