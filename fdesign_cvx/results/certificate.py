"""The evidence behind a bound, and the outcome of checking it."""

from dataclasses import dataclass, field
from fractions import Fraction

import numpy as np

from ..arrays import Floats
from .record import Record


@dataclass(frozen=True, eq=False)
class Limits(Record):
    """The designs allowed: ``lower <= weights <= upper`` and ``matrix @ weights <= bound``, with sum 1."""

    lower: Floats
    upper: Floats
    matrix: Floats
    bound: Floats


@dataclass(frozen=True, eq=False)
class Certificate(Record):
    """A mixture of differences that no design covers well: the proof of a lower bound.

    Attributes
    ----------
    witnesses
        One row for each difference, in the class's own terms: two row numbers of a table, a direction of a linear
        class, two parameter vectors, or the difference's values.
    multipliers
        The share of each difference in the mixture.
    prices
        The multipliers of the rows of `Limits.matrix`.
    """

    witnesses: np.ndarray
    multipliers: Floats
    prices: Floats = field(default_factory=lambda: np.empty(0))


@dataclass(frozen=True)
class Bracket:
    """Bounds recomputed by `verify`: ``lower <= optimum``, and ``upper`` is the design's own value.

    Attributes
    ----------
    problems
        Each way in which the design's claims fail on this data; empty if they hold.
    """

    lower: float | Fraction
    upper: float | Fraction
    problems: tuple[str, ...] = ()

    @property
    def holds(self) -> bool:
        """Whether the design is feasible, and its value, bound and status are as it says."""
        return not self.problems
