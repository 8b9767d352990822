"""What a complexity measure returns."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any

from ..arrays import Floats
from ..labels import Labels, show
from ..results.record import Record, Report

EXACT = 1 + 1e-6


@dataclass(frozen=True, eq=False)
class Witness(Record):
    """The proof of a lower bound, which the measure's definition checks directly.

    Attributes
    ----------
    points, members
        Some points, and for each the names of two functions whose difference is large there; or the name of one
        row that is large itself.
    scale
        The ``e`` of the definition, which is at least the scale that was asked for.
    gap, weights
        For the disagreement coefficient: how large those rows are at least, and a weight for every point.
    """

    points: tuple[Hashable, ...]
    members: tuple[tuple[Hashable, ...], ...]
    scale: float
    gap: float | None = None
    weights: Floats | None = None


@dataclass(frozen=True, eq=False, repr=False)
class Measure(Report):
    """A complexity measure: ``lower <= measure <= upper``, and `witness` proves the first."""

    name: str
    lower: float
    upper: float
    witness: Witness

    @property
    def exact(self) -> bool:
        """Whether the bounds meet; for the disagreement coefficient, to six digits."""
        return self.upper <= self.lower * EXACT

    def _headlines(self) -> list[str]:
        value = f"{self.lower:.6g}" if self.exact else f"between {self.lower:.6g} and {self.upper:.6g}"
        return [f"{self.name}: {value}", f"Witness at scale {self.witness.scale:.6g}"]

    def _table(self) -> tuple[Labels, dict[str, Any]]:
        return self.witness.points, {"members": [" - ".join(map(show, names)) for names in self.witness.members]}
