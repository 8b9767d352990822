"""The plans that the experimenter allows."""

from dataclasses import dataclass, replace
from math import lgamma
from typing import Any, Self

import numpy as np

from .. import checks
from ..arrays import Floats, Indices, Mask, pick, smallest
from ..criteria.swaps import Options
from ..errors import InfeasibleError, argument
from ..labels import Labels, show
from ..results import Limits
from ..results.plan import Plan
from ..solvers.limits import central_weights, constraint_rows
from .rounding import MOST_RUNS, apportion

ROUNDING = 1e-12  # the share of a constraint's terms by which it may be overstepped


@dataclass(frozen=True, eq=False)
class CountLimits:
    """Counts of existing and new runs together: they sum to ``total``, lie between ``existing`` and ``caps``, use at
    most ``max_points`` points, and have ``matrix @ counts <= bound``.
    """

    total: int
    existing: Indices
    caps: Indices
    max_points: int | None
    matrix: Floats
    bound: Floats

    @property
    def runs(self) -> int:
        """The number of new runs."""
        return self.total - int(self.existing.sum())

    def on(self, columns: Indices) -> Self:
        """Return the rules on some of the points, which must include all that have runs."""
        return replace(self, existing=self.existing[columns], caps=self.caps[columns], matrix=self.matrix[:, columns])

    def within(self, counts: Indices) -> Self:
        """Return the rules for plans that use no other points than this one, which must keep to `max_points`."""
        return replace(self, caps=self.caps * (counts > 0), max_points=None)

    def relaxed(self) -> Limits | None:
        """Return the same limits on weights, but for `max_points`, which is not convex."""
        if not (len(self.bound) or self.existing.any() or self.caps.min() < self.total):
            return None
        return Limits(self.existing / self.total, self.caps / self.total, self.matrix, self.bound / self.total)

    def slack(self, plans: Indices) -> Floats:
        """Return what a plan, or each of a stack, leaves of each constraint."""
        return self.bound - plans @ self.matrix.T + ROUNDING * (plans @ np.abs(self.matrix).T)

    def hold_for(self, counts: Indices) -> bool:
        """Say whether the constraints hold. Rounding and moves keep the other rules by themselves."""
        return not len(self.bound) or bool(self.slack(counts).min() >= 0)

    def log_size(self) -> float:
        """Bound the logarithm of the number of plans."""
        room, runs = self.caps - self.existing, self.runs
        slots = np.count_nonzero(room) + (runs - 1 if room.max() > 1 else 0)
        return lgamma(slots + 1) - lgamma(runs + 1) - lgamma(slots - runs + 1)

    def rounded(self, weights: Floats) -> Indices:
        """Return counts near the weights that keep every rule, except perhaps the constraints."""
        chosen = self.caps > 0 if self.max_points is None else self.chosen(weights)
        weights = weights * chosen
        if np.where(weights > 0, self.caps, self.existing).sum(dtype=float) < self.total:
            weights = weights + 1e-30 * chosen
        return apportion(weights, self.total, self.existing, self.caps)

    def chosen(self, weights: Floats) -> Mask:
        """Choose `max_points` points: the heaviest, and as many of the roomiest as it takes to hold the runs."""
        assert self.max_points is not None
        used, vacant = self.existing > 0, self.max_points - int(np.count_nonzero(self.existing))
        heaviest = smallest(np.where(used | (self.caps == 0), np.inf, -weights), vacant)
        for kept in range(vacant, -1, -1):
            chosen = used.copy()
            chosen[heaviest[:kept]] = True
            if kept < vacant:
                chosen[smallest(np.where(chosen, 1, -self.caps), vacant - kept)] = True
            if self.caps[chosen].sum() >= self.total:
                return chosen
        raise InfeasibleError(
            f"With {argument('max_points', self.max_points)}, {argument('max_per_point')} leaves room for "
            f"{self.caps[chosen].sum()} runs in all, not {self.total}; raise either, or ask for fewer runs."
        )

    def options(self, plans: Indices, sources: Indices, amounts: Indices) -> Options:
        """Find the points that can receive each amount from its source. The constraints are left aside."""
        held = pick(plans, sources)
        allowed = np.repeat((amounts <= held - self.existing[sources])[:, :, None], plans.shape[1], axis=2)
        allowed[np.arange(len(plans))[:, None], np.arange(sources.shape[1]), sources] = False
        if self.caps.min() < self.total:
            allowed &= amounts[:, :, None] <= (self.caps - plans)[:, None]
        if self.max_points is not None:
            full = np.count_nonzero(plans, axis=1)[:, None] >= self.max_points
            allowed &= ~(full & (amounts < held))[:, :, None] | (plans > 0)[:, None]
        return Options(sources, amounts, allowed)

    def excess(self, plans: Indices, options: Options) -> Floats:
        """Return by how much each move would leave the constraints overstepped."""
        sources, amounts, allowed = options
        excess, slack = np.zeros(allowed.shape), self.slack(plans)
        for row in (slack.min(axis=0) < 2 * amounts.max()).nonzero()[0]:  # entries are at most 1
            change = amounts[:, :, None] * (self.matrix[row] - self.matrix[row][sources, None])
            excess += np.maximum(change - slack[:, row, None, None], 0)
        return excess


def count_limits(
    points: Labels, runs: int, existing: Any, max_per_point: Any, max_points: Any, constraints: Any
) -> CountLimits:
    """Check the options, and raise if they plainly contradict each other."""
    if isinstance(existing, Plan):
        existing = existing.total_counts_on(points)
    made = np.zeros(len(points), np.int64) if existing is None else checks.counts("existing", existing, points)
    total = runs + checks.whole("The number of existing runs", made.sum(dtype=float), least=0, most=MOST_RUNS)
    if max_per_point is None or np.isscalar(max_per_point):
        cap = total if max_per_point is None else checks.whole("max_per_point", max_per_point)
        caps = np.full(len(points), min(cap, total))
    else:
        caps = np.minimum(checks.counts("max_per_point", max_per_point, points, total), total)
    if (over := made > caps).any():
        at = int(over.argmax())
        raise InfeasibleError(
            f"Point {show(points[at])!r} has {made[at]} existing runs, but {argument('max_per_point')}, which counts "
            f"them too, is {caps[at]}. Raise it, at least for that point."
        )
    if (room := (caps - made).sum(dtype=float)) < runs:
        raise InfeasibleError(
            f"{argument('max_per_point')} leaves room for {room:.0f} new runs, not {runs}; raise it or add points."
        )
    if max_points is not None:
        max_points = checks.whole("max_points", max_points)
        if (used := np.count_nonzero(made)) > max_points:
            raise InfeasibleError(
                f"The existing runs use {used} points, but {argument('max_points')}, which counts them too, is "
                f"{max_points}. Raise it."
            )
        if used == max_points:
            caps = np.where(made > 0, caps, 0)
    limits = CountLimits(total, made, caps, max_points, *constraint_rows(constraints, len(points)))
    if len(limits.bound):
        try:
            central_weights(limits.relaxed(), len(points))
        except InfeasibleError:
            raise InfeasibleError(
                f"No {total} runs meet the {argument('constraints')}, existing runs included, within the other limits; "
                "relax one of them, or change the number of runs."
            ) from None
    if max_points is None:
        return limits
    limits.chosen(caps.astype(float))  # raises unless the roomiest points hold the runs
    return limits if max_points < min(np.count_nonzero(caps), used + runs) else replace(limits, max_points=None)
