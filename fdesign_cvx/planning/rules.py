"""The plans that the experimenter allows."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from .. import checks
from ..arrays import Floats, Indices, Mask, smallest
from ..errors import InfeasibleError
from ..labels import Labels, show
from ..results import Limits
from ..solvers.limits import constraint_rows
from .rounding import MOST_RUNS, apportion

ROUNDING = 1e-12  # the share of a constraint's terms by which it may be overstepped


@dataclass(frozen=True, eq=False)
class Rules:
    """Counts of existing and new runs together: they sum to ``total``, lie between ``existing`` and ``caps``, use at
    most ``max_points`` points, and have ``matrix @ counts <= bound``.
    """

    total: int
    existing: Indices
    caps: Indices
    max_points: int | None
    matrix: Floats
    bound: Floats

    def on(self, columns: Indices) -> Self:
        """Return the rules on some of the points, which must include all that have runs."""
        return replace(self, existing=self.existing[columns], caps=self.caps[columns], matrix=self.matrix[:, columns])

    def relaxed(self) -> Limits | None:
        """Return the same limits on weights, but for `max_points`, which is not convex."""
        if not (len(self.bound) or self.existing.any() or self.caps.min() < self.total):
            return None
        return Limits(self.existing / self.total, self.caps / self.total, self.matrix, self.bound / self.total)

    def slack(self, counts: Indices) -> Floats:
        """Return what is left of each constraint."""
        used = counts.nonzero()[0]
        terms = self.matrix[:, used] * counts[used]
        return self.bound - terms.sum(axis=1) + ROUNDING * np.abs(terms).sum(axis=1)

    def hold_for(self, counts: Indices) -> bool:
        """Say whether the constraints hold. Rounding and moves keep to the other rules by themselves."""
        return not len(self.bound) or bool(self.slack(counts).min() >= 0)

    def rounded(self, weights: Floats) -> Indices:
        """Return counts near the weights that keep every rule, except perhaps the constraints."""
        weights = weights + 1e-30 if self.caps[weights > 0].sum() < self.total + self.existing.sum() else weights
        if self.max_points is not None:
            weights = np.where(self._chosen(weights), weights + 1e-30, 0)
        return apportion(weights, self.total, self.existing, self.caps)

    def _chosen(self, weights: Floats) -> Mask:
        """Choose `max_points` points: the heaviest, and as many of the roomiest as it takes to hold the runs."""
        assert self.max_points is not None
        used, vacant = self.existing > 0, self.max_points - np.count_nonzero(self.existing)
        heaviest = smallest(np.where(used | (self.caps == 0), np.inf, -weights), vacant)
        for kept in range(vacant, -1, -1):
            chosen = used.copy()
            chosen[heaviest[:kept]] = True
            if kept < vacant:
                chosen[smallest(np.where(chosen, 1, -self.caps), vacant - kept)] = True
            if self.caps[chosen].sum() >= self.total:
                return chosen
        raise InfeasibleError(
            f"With max_points={self.max_points}, max_per_point leaves room for {self.caps[chosen].sum()} runs in all, "
            f"not {self.total}; raise either, or ask for fewer runs."
        )

    def openings(self, counts: Indices, sources: Indices, amounts: Indices) -> Mask:
        """Say, for each amount taken from a source, which points can receive it. Constraints are left aside."""
        allowed = amounts[:, None] <= self.caps - counts
        allowed[np.arange(len(sources)), sources] = False
        if self.max_points is not None and np.count_nonzero(counts) >= self.max_points:
            allowed[amounts < counts[sources]] &= counts > 0
        return allowed

    def excess(self, counts: Indices, sources: Indices, amounts: Indices) -> Floats:
        """Return by how much each move would overstep the constraints."""
        excess, slack = np.zeros((len(sources), len(counts))), self.slack(counts)
        for row in (slack < 2 * amounts.max()).nonzero()[0]:  # entries are at most 1
            entries = self.matrix[row]
            excess += np.maximum(amounts[:, None] * (entries - entries[sources, None]) - slack[row], 0)
        return excess


def make_rules(
    points: Labels, runs: int, existing: Any, max_per_point: Any, max_points: Any, constraints: Any
) -> Rules:
    """Check the options, and raise if they plainly contradict each other."""
    made = np.zeros(len(points), np.int64) if existing is None else checks.counts("existing", existing, points)
    total = runs + checks.whole("The number of existing runs", made.sum(dtype=float), least=0, most=MOST_RUNS)
    if max_per_point is None or np.isscalar(max_per_point):
        cap = total if max_per_point is None else checks.whole("max_per_point", max_per_point)
        caps = np.full(len(points), min(cap, total))
    else:
        caps = np.minimum(checks.counts("max_per_point", max_per_point, points, total), total)
    if (over := made > caps).any():
        at = over.argmax()
        raise InfeasibleError(
            f"Point {show(points[at])!r} has {made[at]} existing runs, but max_per_point, which counts them too, is "
            f"{caps[at]}. Raise it, at least for that point."
        )
    if (room := (caps - made).sum(dtype=float)) < runs:
        raise InfeasibleError(
            f"max_per_point leaves room for {room:.0f} new runs, not {runs}; raise it, or add points."
        )
    if max_points is not None:
        max_points = checks.whole("max_points", max_points)
        if (used := np.count_nonzero(made)) > max_points:
            raise InfeasibleError(
                f"The existing runs use {used} points, but max_points, which counts them too, is {max_points}; raise it."
            )
        if used == max_points:
            caps = np.where(made > 0, caps, 0)
    rules = Rules(total, made, caps, max_points, *constraint_rows(constraints, len(points)))
    if max_points is None:
        return rules
    rules._chosen(caps.astype(float))
    return rules if max_points < min(np.count_nonzero(caps), used + runs) else replace(rules, max_points=None)
