"""Whole numbers of runs, with their value and a bound on the optimum."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from ..arrays import Floats, Indices, Seed
from ..errors import InputError
from ..labels import Labels, listing
from .design import Bounded, Status
from .record import described_rows

if TYPE_CHECKING:
    import pandas as pd

MOST_SHEET_ROWS = 10_000_000

VERDICTS = {
    Status.OPTIMAL: "optimal (no other plan is better)",
    Status.CONVERGED: "converged (a search found no better weights)",
    Status.HEURISTIC: "heuristic (the best found)",
    Status.TIME_LIMIT: "time_limit (the best found in the time)",
}


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Plan(Bounded):
    """How many runs to make at each point.

    `weights`, `support`, `value` and `efficiency` describe the existing and the new runs together.

    Attributes
    ----------
    counts
        The new runs at each point.
    total_counts
        The existing runs and the new ones.
    lower_bound
        No weights within the same limits do better, `max_points`, `min_per_point` and blocks aside. Whole runs seldom
        reach it, so even the best plan of few runs can show a low efficiency. On a region it rests on a search.
    status
        ``"optimal"`` only if it is proved that no plan within the limits is better by more than `tol`; on a
        region, ``"converged"`` if it meets the searched bound; else ``"heuristic"`` or ``"time_limit"``.
    singular
        True where the runs estimate the targets of a linear class, but not all its parameters.
    center
        How many of the new runs were required to be at the centre.
    run_points, run_blocks
        For a plan in blocks, each run's position in `points`, and its block, counted from 0; else None. The existing
        runs come first, in blocks of their own.
    hard_to_change
        The factors that keep one setting throughout each new block.
    variance_ratio
        The variance of a block's effect over that of the noise; None if the effects are fixed.
    """

    counts: Indices
    total_counts: Indices
    singular: bool = False
    center: int = 0
    run_points: Indices | None = None
    run_blocks: Indices | None = None
    hard_to_change: tuple[str, ...] = ()
    variance_ratio: float | None = None

    def run_order(self, seed: Seed = 0) -> tuple[Indices, Indices | None]:
        """Return the new runs in a random order: their positions in `points`, and their blocks if they have any.

        A block's runs stay together. Blocks of one size trade places at random, so the sizes keep their stated order.
        """
        rng = np.random.default_rng(seed)
        runs = int(self.counts.sum())
        if runs > MOST_SHEET_ROWS:
            raise InputError(f"A run sheet has at most {MOST_SHEET_ROWS:,} rows, not {runs:,}; use to_frame().")
        if self.run_points is None or self.run_blocks is None:
            return rng.permutation(np.repeat(np.arange(len(self.counts)), self.counts)), None
        names, block, sizes = np.unique(self.run_blocks[-runs:], return_inverse=True, return_counts=True)
        for size in np.unique(sizes):
            names[sizes == size] = rng.permutation(names[sizes == size])
        order = np.lexsort([rng.random(runs), names[block]])
        return self.run_points[-runs:][order], names[block][order]

    def run_sheet(self, seed: Seed = 0) -> "pd.DataFrame":
        """Return a row for each new run, in the order in which to make them.

        The columns are the factors (or ``point``, if the points are mere labels), and ``block`` if there are blocks.
        Runs and blocks are numbered from 1. The order is that of `run_order`.

        Examples
        --------
        >>> import fdesign_cvx as fd
        >>> line = fd.LinearClass.from_formula("dose", fd.candidate_grid(dose=[0, 5, 10]))
        >>> sorted(fd.plan(line, 4, criterion="D").run_sheet()["dose"])
        [0, 0, 10, 10]
        """
        import pandas as pd

        positions, blocks = self.run_order(seed)
        columns: dict[str, Any] = {name: values[positions] for name, values in self.coordinates.items()}
        columns = columns or {"point": [self.points[position] for position in positions.tolist()]}
        if blocks is not None:
            columns["block"] = blocks + 1
        return pd.DataFrame(columns, index=pd.RangeIndex(1, len(positions) + 1, name="run"))

    def total_counts_on(self, points: Labels) -> Floats:
        """Return the existing and new runs on another list of points, matched as in `weights_on`."""
        return np.rint(self.weights_on(points) * self.total_counts.sum())

    def _amounts(self) -> Indices:
        return self.total_counts

    def _headlines(self) -> list[str]:
        runs, total = self.counts.sum(), self.total_counts.sum()
        size = f"{runs} run{'s' * int(runs != 1)}" + (f" beside {total - runs} existing," if total > runs else "")
        size += f" ({self.center} at the centre)" * bool(self.center)
        warning = ["Singular: these runs estimate the targets, but not every parameter"] if self.singular else []
        bounds = self._bound_lines()
        if self.is_on_region and not self.lower_bound:  # there was no time to seek one
            del bounds[1]
        if 0 < self.efficiency < 1 - self.tol:
            weights = "fractional weights" + " without blocks" * (self.run_blocks is not None)
            reach = "the best split plot may be far from it" if self.hard_to_change else "whole runs may not reach it"
            bounds.insert(2, f"That bound is for {weights}; {reach}")
        verdict = f"Plan of {size} on {self._size()}: {VERDICTS[self.status]}"
        return [*self.problem.lines, verdict, *self._block_lines(), *bounds, *self._error_lines(of_runs=True), *warning]

    def _block_lines(self) -> list[str]:
        if self.run_blocks is None:
            return []
        sizes = np.unique(self.run_blocks[-self.counts.sum() :], return_counts=True)[1]
        size = f"{sizes.min()} to {sizes.max()}" if np.ptp(sizes) else f"{sizes[0]}"
        line = f"In {len(sizes)} block{'s' * (len(sizes) != 1)} of {size}"
        if earlier := len(np.unique(self.run_blocks)) - len(sizes):
            line += f", beside {earlier} of existing runs"
        if self.variance_ratio is None:
            line += ", with fixed effects; predictions are for the average block"
        else:
            line += f", with random effects of {self.variance_ratio:g} times the noise's variance"
        return [line] + [f"Constant within a block: {listing(self.hard_to_change)}"] * bool(self.hard_to_change)

    def _table(self) -> tuple[Labels, dict[str, Any]]:
        existing = self.total_counts - self.counts
        columns = {"count": self.counts} | ({"existing": existing} if existing.any() else {})
        rows = np.flatnonzero(self.total_counts)
        return described_rows(self.points, self.coordinates, rows, self.is_on_region, **columns)
