"""Differences between members of a class, as rows of the matrix game."""

from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike

from .. import checks
from ..arrays import Floats, Indices, Nu0, blocks, reciprocal
from ..errors import InputError

HUGE = 1e300
EVERYWHERE = slice(None)


@dataclass(eq=False)
class Differences:
    """Some differences ``h = f - f'``, seen as rows ``(nu0(h) + h**2) / max_targets h**2`` of the matrix game.

    Build them with `Differences.of`. They can be indexed by arrays and slices, and joined with ``+``.

    Attributes
    ----------
    peaks, where
        Each one's largest absolute value over the targets, and the position of that target.
    offsets
        ``nu0(h) / peaks**2``.
    witnesses
        A row that identifies it to its class, for certificates and messages.
    others
        No difference left out has a larger V under the weights that were asked about.
    """

    peaks: Floats
    where: Indices
    offsets: Floats
    witnesses: np.ndarray
    _source: Floats
    others: float = np.inf

    _source_has_a_row_each: ClassVar[bool] = True

    @staticmethod
    def of(
        values: ArrayLike, nu0: Nu0, *, targets: ArrayLike | None = None, witnesses: ArrayLike | None = None
    ) -> "Differences":
        """Take differences as rows of ``values``, and of ``targets`` if those are not the points.

        Rows that vanish on the targets are dropped. The ``witnesses`` are by default the values themselves.
        """
        values = np.asarray(checks.matrix("differences", values, "one row each"), dtype=float)
        peaks, where = peaks_of(values if targets is None else checks.matrix("targets", targets, "one row each"))
        witnesses = values if witnesses is None else np.asarray(witnesses)
        squares = square_shapes(values.copy(), peaks)
        return Differences(peaks, where, offsets_of(values, peaks, nu0), witnesses, squares).visible()

    @property
    def width(self) -> int:
        """The number of points."""
        return self._source.shape[1]

    def __len__(self) -> int:
        return len(self.peaks)

    def __getitem__(self, rows: Any) -> Self:
        source = self._source[rows] if self._source_has_a_row_each else self._source
        return type(self)(self.peaks[rows], self.where[rows], self.offsets[rows], self.witnesses[rows], source)

    def __add__(self, other: Self) -> Self:
        def join(name: str) -> Any:
            return np.concatenate([getattr(self, name), getattr(other, name)])

        source = join("_source") if self._source_has_a_row_each else self._source
        return type(self)(join("peaks"), join("where"), join("offsets"), join("witnesses"), source)

    def visible(self) -> Self:
        """Drop the differences whose V is zero under all weights."""
        keep = self.offsets < HUGE
        return self if keep.all() else self[keep]

    def stored(self, most_cells: int) -> "Differences":
        """Return the same differences with their rows worked out, if those are computed on demand and are so few."""
        if self._source_has_a_row_each or not 0 < len(self) * self.width <= most_cells:
            return self
        squares = np.concatenate([self[block].squares() for block in blocks(len(self), self.width, 1 << 18)])
        return Differences(self.peaks, self.where, self.offsets, self.witnesses, squares)

    def squares(self, columns: Indices | slice = EVERYWHERE) -> Floats:
        """Return ``h**2 / peaks**2`` at some of the points."""
        return self._source[:, columns]

    def rows(self, columns: Indices | slice = EVERYWHERE) -> Floats:
        """Return the game's rows at some of the points."""
        return self.squares(columns) + self.offsets[:, None]

    def payoffs(self, weights: Floats) -> Floats:
        """Return ``1 / V`` of each difference. The weights need not sum to 1."""
        return self._source @ weights + self.offsets

    def value(self, weights: Floats) -> float:
        """Return the largest V among the differences; 0 if there are none."""
        return reciprocal(self.payoffs(weights).min(initial=np.inf))

    def mixed_squares(self, multipliers: Floats) -> Floats:
        """Return ``multipliers @ squares()``."""
        return np.concatenate([multipliers @ self.squares(block) for block in blocks(self.width, len(self), 1 << 16)])

    def scores(self, multipliers: Floats) -> Floats:
        """Return what a mixture of the rows pays at each point."""
        return self.mixed_squares(multipliers) + multipliers @ self.offsets


def subtract(table: Floats, pairs: Indices) -> Floats:
    """Return the differences of pairs of rows in double precision. A lone row number stands for that row."""
    result = table[pairs[:, 0]].astype(float, copy=False)
    if pairs.shape[1] == 2:
        result -= table[pairs[:, 1]]
    return result


def peaks_of(block: Floats) -> tuple[Floats, Indices]:
    """Return each row's largest absolute value, and its first position."""
    sizes = np.abs(block, dtype=float)
    where = sizes.argmax(axis=1)
    return sizes[np.arange(len(sizes)), where], where


def square_shapes(block: Floats, peaks: Floats) -> Floats:
    """Turn differences into ``h**2 / peaks**2``, in place. Squaring first could underflow or overflow."""
    with np.errstate(all="ignore"):
        shapes = np.divide(block, peaks[:, None], out=block)
        shapes *= shapes
    return shapes if shapes.max(initial=0) <= HUGE else np.minimum(shapes, HUGE, out=shapes)


def offsets_of(block: Floats | None, peaks: Floats, nu0: Nu0) -> Floats:
    """Return ``nu0(h) / peaks**2``, infinite where the peak is 0. Only a functional needs the ``block`` of h."""
    base: Any = nu0
    if callable(nu0):
        assert block is not None
        base = np.minimum(*(checks.vector("The result of nu0", nu0(sign * block), len(block)) for sign in (1, -1)))
        if base.min(initial=0) < 0:
            raise InputError(f"nu0 returned {base.min():g} for a difference; it must return values >= 0.")
    with np.errstate(all="ignore"):
        return np.where(peaks > 0, np.square(np.sqrt(base) / peaks), np.inf)
