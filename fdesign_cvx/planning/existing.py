"""The runs that have been made, placed among the points of a class."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from .. import checks
from ..arrays import Indices
from ..classes.base import FunctionClass
from ..classes.runs import is_settings, with_runs
from ..results.plan import Plan


@dataclass(frozen=True, eq=False)
class ExistingRuns:
    """A number of runs for each row of a table.

    Attributes
    ----------
    functions
        The class on its own points, and then on those of the runs that are not among them.
    positions, amounts, blocks
        For each row, its point, its number of runs, and its block if they were made in blocks.
    variance_ratio
        That of an earlier plan in random blocks.
    """

    functions: FunctionClass
    positions: Indices
    amounts: Indices
    blocks: Indices | None = None
    variance_ratio: float | None = None

    @classmethod
    def checked(cls, functions: FunctionClass, existing: Any) -> Self:
        """Take the ``existing`` of `plan`."""
        if existing is None:
            return cls(functions, np.zeros(0, np.intp), np.zeros(0, np.intp))
        is_in_blocks = isinstance(existing, Plan) and existing.run_blocks is not None
        if is_in_blocks or functions.domain.region is not None or is_settings(functions, existing):
            placed = with_runs(functions, existing, "existing")
            rows = range(1, len(placed.amounts) + 1)
            amounts = checks.counts("existing", placed.amounts, rows) if rows else placed.positions
            variance_ratio = existing.variance_ratio if is_in_blocks else None
            return cls(placed.functions, placed.positions, amounts, placed.blocks, variance_ratio)
        if isinstance(existing, Plan):
            existing = existing.total_counts_on(functions.points)
        counts = checks.counts("existing", existing, functions.points)
        return cls(functions, np.flatnonzero(counts), counts[counts > 0])

    @property
    def total(self) -> int:
        return int(self.amounts.sum())

    @property
    def counts(self) -> Indices:
        """The runs at each point."""
        counts = np.zeros(len(self.functions.points), np.int64)
        np.add.at(counts, self.positions, self.amounts)
        return counts

    @property
    def run_points(self) -> Indices:
        """The point of each run."""
        return np.repeat(self.positions, self.amounts)

    @property
    def run_blocks(self) -> Indices:
        """The block of each run, counted from 0. Unless they say otherwise, they were all made together."""
        if self.blocks is None:
            return np.zeros(self.total, np.intp)
        return np.unique(np.repeat(self.blocks, self.amounts), return_inverse=True)[1]

    def caps(self, candidates: FunctionClass, max_per_point: Any, total: int) -> Any:
        """Return ``max_per_point`` such that no new run goes to a point that is not one of the candidates."""
        listed = len(candidates.points)
        if listed == len(self.functions.points):
            return max_per_point
        if max_per_point is None or np.isscalar(max_per_point):
            caps = np.full(listed, total if max_per_point is None else checks.whole("max_per_point", max_per_point))
        else:
            caps = checks.counts("max_per_point", max_per_point, candidates.points, total)
        return np.append(caps, self.counts[listed:])
