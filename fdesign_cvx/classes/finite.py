"""A class given as a table."""

from collections.abc import Hashable
from math import comb
from typing import Any, Self, final

import numpy as np
from numpy.typing import ArrayLike

from .. import checks
from ..arrays import Floats, Indices, Nu0, blocks, read_only
from ..description import Description
from ..domain import Domain
from ..domain.domain import span
from ..errors import InputError, argument
from ..labels import Labels, axis_labels, is_frame, listing, locate
from ..noise import Noise
from .base import FunctionClass
from .differences import Differences
from .oracle import Oracle

LAYOUT = "a row for each function, a column for each point"
MOST_FUNCTIONS = 2_000_000
# Below both of these, it is quicker to measure every pair once than to screen them in each scan.
PLAIN_PAIRS, PLAIN_CELLS = 60_000, 500_000_000


class FiniteClass(FunctionClass):
    """Finitely many functions, given by their values.

    Parameters
    ----------
    values : array or DataFrame, shape (functions, points)
        A large float32 or float64 array in C order, memory-mapped or not, is used in place, so leave it unchanged
        while the class is in use.
    targets : array or DataFrame, shape (functions, targets), optional
        The same functions where they must be predicted; by default ``values``.
    names, points, target_points : optional
        Labels for the rows, the columns and the targets, in place of a DataFrame's own.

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

    def __init__(
        self,
        values: ArrayLike,
        *,
        targets: ArrayLike | None = None,
        names: Labels | None = None,
        points: Labels | Domain | None = None,
        target_points: Labels | Domain | None = None,
    ) -> None:
        table = checks.matrix("values", values, LAYOUT)
        if self.paired and len(table) > MOST_FUNCTIONS:
            raise InputError(
                f"{len(table):,} functions make {len(table) ** 2 / 2:.1e} pairs; the limit is "
                f"{MOST_FUNCTIONS:,} functions. Use a sample of the rows, or {argument('LinearClass.from_samples')}."
            )
        self.values, self._origin = self.targets, self._target_origin = self._floats(table)
        self.names = Domain.along(values, 0, len(table), names).labels
        self._axis = str(getattr(getattr(values, "columns", None), "name", None) or "")
        domain = Domain.along(values, 1, table.shape[1], points)
        if targets is None:
            super().__init__(domain)
            return
        wanted = _target_table(values, targets)
        super().__init__(domain, Domain.along(targets, 1, wanted.shape[1], target_points))
        self.predicts_points = np.array_equal(wanted, table)
        if not self.predicts_points:
            self.targets, self._target_origin = self._floats(wanted)

    @classmethod
    def from_differences(cls, h: ArrayLike, *, targets: ArrayLike | None = None) -> Self:
        """Make the class whose differences are the rows of ``h``, and of ``targets`` where they must be predicted."""
        functions = cls.__new__(cls)
        functions.paired = False
        cls.__init__(functions, h, targets=targets)
        return functions

    @staticmethod
    def of(functions: Any, rows: Indices | None = None) -> "FiniteClass":
        """Return the table of a `Listed` class, or some of its ``rows``, under the same labels."""
        if isinstance(functions, FiniteClass) and rows is None:
            return functions
        values, targets = map(np.asarray, functions.members())
        names = functions.names if isinstance(functions, FiniteClass) else range(len(values))
        chosen = np.arange(len(values)) if rows is None else rows
        return FiniteClass(
            values[chosen],
            targets=None if functions.predicts_points else targets[chosen],
            names=[names[row] for row in chosen.tolist()],
            points=functions.domain,
            target_points=functions.target_domain,
        )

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
        if self.predicts_points:
            return values, values
        return values, self.targets + self._target_origin if np.any(self._target_origin) else self.targets

    def oracle(self, nu0: Nu0) -> Oracle:
        return self.distributed_oracle(nu0, None)

    def distributed_oracle(self, nu0: Nu0, client: Any) -> Oracle:
        pairs = len(self.values) * (len(self.values) - 1) // 2
        small = pairs <= PLAIN_PAIRS and pairs * max(self.values.shape[1], self.targets.shape[1]) <= PLAIN_CELLS
        if not self.paired or (small and client is None):
            from .pairs.plain import PlainOracle

            return PlainOracle(self, self.values, self.targets, nu0, self.paired)
        from .pairs.screened import ScreenedOracle

        return ScreenedOracle(self, self.values, self.targets, nu0, client)

    @final
    def hardest(self, weights: Floats, nu0: Nu0) -> Differences:
        return self.oracle(nu0).hardest(weights)

    def measured(self, noise: Noise) -> FunctionClass:
        if not noise.depends_on_mean:
            return super().measured(noise)
        values, targets = self.members()
        noise.require_possible(values, self.domain)
        stabilised = noise.scale * noise.stabilise(values.astype(float, copy=False))
        return FiniteClass(
            stabilised, targets=targets, names=self.names, points=self.domain, target_points=self.target_domain
        )

    def union_bound(self) -> tuple[FunctionClass, int]:
        own = FiniteClass(self.values) if self.paired else FiniteClass.from_differences(self.values)
        return own, comb(len(self.values), 1 + self.paired)

    def describe(self) -> Description:
        if self.paired:
            line = f"The truth is exactly one of {span(self.names, 'function')}"
        else:
            line = f"Two members differ by one of {span(self.names, 'row')}"
        facts = {"class": "finite" if self.paired else "differences", "functions": len(self.values)}
        return Description((f"{line}, on {self._places()}", *self._known_lines()), facts, self._axis)

    def _known_lines(self) -> list[str]:
        """Say where all the members agree, since no run is ever planned there."""
        if not self.paired or len(self.values) < 2:
            return []
        columns = np.flatnonzero(self.values[0] == self.values[-1])
        for block in blocks(len(self.values), len(columns)):
            columns = columns[(self.values[block, columns] == self.values[0, columns]).all(axis=0)]
            if not len(columns):
                return []
        known = listing([self.domain.name(int(column)) for column in columns])
        return [f"All the functions agree at {known}, so the class takes the value there as known"]

    def members_of(self, witness: np.ndarray) -> tuple[Hashable, ...]:
        return tuple(self.names[row] for row in witness)

    def largest_difference(self) -> float:
        high = self.targets.max(axis=0).astype(float)
        low = self.targets.min(axis=0)
        return float((high - low if self.paired else np.maximum(high, -low)).max())

    def __repr__(self) -> str:
        rows = "functions" if self.paired else "differences"
        return f"FiniteClass({len(self.values)} {rows}, {len(self.points)} points)"


def _target_table(values: Any, targets: Any) -> np.ndarray:
    """Check the targets, and put their rows in the order of the functions'."""
    table = checks.matrix("targets", targets, "a row for each function, a column for each target")
    if len(table) != (count := np.shape(values)[0]):
        raise InputError(f"targets has {len(table)} rows and values {count}; both need one each.")
    if is_frame(values) and is_frame(targets):
        names, own_names = (list(axis_labels(frame, 0, count)) for frame in (values, targets))
        if own_names != names:
            return table[locate(own_names, names, "row of targets")]
    return table
