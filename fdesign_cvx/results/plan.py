"""Whole numbers of runs, with their value and a bound on the optimum."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..arrays import Floats, Indices
from ..labels import Labels
from .design import Bounded, Status
from .record import described_rows

VERDICTS = {
    Status.OPTIMAL: "optimal (no other plan is better)",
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
        The optimum over all weights within the same limits, `max_points` aside. Whole runs seldom reach it, so even
        the best plan of few runs can show a low efficiency.
    status
        ``"optimal"`` only if it is proved that no plan within the limits is better by more than `tol`; else
        ``"heuristic"`` or ``"time_limit"``.
    singular
        True where the runs estimate the targets of a linear class, but not all its parameters.
    """

    counts: Indices
    total_counts: Indices
    singular: bool = False

    def total_counts_on(self, points: Labels) -> Floats:
        """Return the existing and new runs on another list of points, matched as in `weights_on`."""
        return np.rint(self.weights_on(points) * self.total_counts.sum())

    def _amounts(self) -> Indices:
        return self.total_counts

    def _headlines(self) -> list[str]:
        runs, total = self.counts.sum(), self.total_counts.sum()
        size = f"{runs} run{'s' * int(runs != 1)}" + (f" beside {total - runs} existing," if total > runs else "")
        points = f"{np.count_nonzero(self.total_counts)} of {len(self.points)} points"
        warning = ["Singular: these runs estimate the targets, but not every parameter"] if self.singular else []
        lines = [*self.problem.lines, f"Plan of {size} on {points}: {VERDICTS[self.status]}", *self._bound_lines()]
        if self.efficiency < 1 - self.tol:
            lines.insert(
                len(self.problem.lines) + 3, "That bound is for fractional weights; whole runs may not reach it"
            )
        return [*lines, *self._error_lines(of_runs=True), *warning]

    def _table(self) -> tuple[Labels, dict[str, Any]]:
        existing = self.total_counts - self.counts
        columns = {"count": self.counts} | ({"existing": existing} if existing.any() else {})
        return described_rows(self.points, self.coordinates, np.flatnonzero(self.total_counts), **columns)
