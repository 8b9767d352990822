"""A class given as a table."""

from collections.abc import Hashable
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from .. import checks
from ..arrays import Floats, Nu0, read_only
from ..errors import InputError
from ..labels import axis_labels, is_frame, locate
from .differences import Differences
from .oracle import FunctionClass, Oracle
from .pairs.plain import PlainOracle

LAYOUT = "a row for each function, a column for each point"
MOST_FUNCTIONS = 2_000_000
# Below both of these, NumPy scans every pair in less time than it takes to load the compiled kernels.
PLAIN_PAIRS, PLAIN_CELLS = 200_000, 30_000_000


class FiniteClass(FunctionClass):
    """Finitely many functions, given by their values.

    Parameters
    ----------
    values : array or DataFrame, shape (functions, points)
        A large float32 or float64 array in C order, memory-mapped or not, is used in place, so leave it unchanged
        while the class is in use.
    targets : array or DataFrame, shape (functions, targets), optional
        The same functions where they must be predicted; by default ``values``.

    Attributes
    ----------
    names, points
        The labels of the rows and of the columns.

    Examples
    --------
    >>> import fdesign_cvx as fd
    >>> fd.solve(fd.FiniteClass([[0, 0, 0], [1, -3, 2]])).weights
    array([0., 1., 0.])
    """

    #: False if the rows are the differences themselves.
    paired = True

    def __init__(self, values: ArrayLike, *, targets: ArrayLike | None = None) -> None:
        table = checks.matrix("values", values, LAYOUT)
        if self.paired and len(table) > MOST_FUNCTIONS:
            raise InputError(
                f"{len(table):,} functions make {len(table) ** 2 / 2:.1e} pairs; the limit is "
                f"{MOST_FUNCTIONS:,} functions. Use a sample of the rows, or LinearClass.from_samples."
            )
        self.values, self._origin = self.targets, self._target_origin = self._floats(table)
        self.names = axis_labels(values, 0, len(table))
        target_points = None
        if targets is not None:
            table = checks.matrix("targets", targets, "a row for each function, a column for each target")
            if len(table) != len(self.values):
                raise InputError(f"targets has {len(table)} rows and values {len(self.values)}; both need one each.")
            if is_frame(values) and is_frame(targets) and list(names := axis_labels(targets, 0, 0)) != list(self.names):
                table = table[locate(names, self.names, "row of targets")]
            self.targets, self._target_origin = self._floats(table)
            target_points = axis_labels(targets, 1, table.shape[1])
        super().__init__(axis_labels(values, 1, self.values.shape[1]), target_points)

    @classmethod
    def from_differences(cls, h: ArrayLike, *, targets: ArrayLike | None = None) -> Self:
        """Make the class whose differences are the rows of ``h``, and of ``targets`` where they must be predicted."""
        functions = cls.__new__(cls)
        functions.paired = False
        cls.__init__(functions, h, targets=targets)
        return functions

    def _floats(self, table: np.ndarray) -> tuple[Floats, Any]:
        """Return a read-only float table, and the row that was subtracted so that large integers stay exact."""
        origin: Any = 0
        if self.paired and table.dtype.kind in "iu" and max(int(table.max()), -int(table.min())) > 2**53:
            origin = table.min(axis=0)
            table = (table - origin).view(np.uint64)
        narrow = table.dtype.itemsize <= 2 or table.dtype == np.float32
        return read_only(np.ascontiguousarray(table, dtype=np.float32 if narrow else np.float64)), origin

    def members(self) -> tuple[Floats, Floats]:
        """Return every member's values at the points and at the targets."""
        if not self.paired:
            raise InputError("This needs the functions themselves; use FiniteClass(values), not from_differences.")
        values = self.values + self._origin if np.any(self._origin) else self.values
        if self.targets is self.values:
            return values, values
        return values, self.targets + self._target_origin if np.any(self._target_origin) else self.targets

    def oracle(self, nu0: Nu0, client: Any = None) -> Oracle:
        pairs = len(self.values) * (len(self.values) - 1) // 2
        small = pairs <= PLAIN_PAIRS and pairs * max(self.values.shape[1], self.targets.shape[1]) <= PLAIN_CELLS
        if not self.paired or (small and client is None):
            return PlainOracle(self, self.values, self.targets, nu0, self.paired)
        from .pairs.screened import ScreenedOracle

        return ScreenedOracle(self, self.values, self.targets, nu0, client)

    def hardest(self, weights: Floats, nu0: Nu0) -> Differences:
        return self.oracle(nu0).hardest(weights)

    def members_of(self, witness: np.ndarray) -> tuple[Hashable, ...]:
        return tuple(self.names[row] for row in witness)

    def largest_difference(self) -> float:
        high, low = self.targets.max(axis=0).astype(float), self.targets.min(axis=0)
        return float((high - low if self.paired else np.maximum(high, -low)).max())

    def __repr__(self) -> str:
        rows = "functions" if self.paired else "differences"
        return f"FiniteClass({len(self.values)} {rows}, {len(self.points)} points)"
