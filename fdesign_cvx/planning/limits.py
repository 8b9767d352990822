"""The plans that the experimenter allows."""

from dataclasses import dataclass, replace
from functools import cached_property
from math import lgamma
from typing import Self

import numpy as np

from ..arrays import Floats, Indices, Mask, pick, smallest
from ..criteria.swaps import Options
from ..errors import InfeasibleError, argument
from ..results import Limits
from ..solvers.limits import weight_limits
from .rounding import apportion

OVERSTEP = 1e-12  # the share of a constraint's terms by which rounding errors may overstep it
TRACE_WEIGHT = 1e-30  # gives a point runs only once the points with real weights are full


@dataclass(frozen=True, eq=False)
class CountLimits:
    """Limits on the counts of the existing and the new runs together.

    They sum to ``total``, lie between ``existing`` and ``caps``, are either 0 or at least ``min_per_point``, use at
    most ``max_points`` points, and have ``matrix @ counts <= bound``, where no entry of the matrix exceeds 1 in size.
    """

    total: int
    existing: Indices
    caps: Indices
    max_points: int | None
    matrix: Floats
    bound: Floats
    min_per_point: int = 1

    @property
    def runs(self) -> int:
        """The number of new runs."""
        return self.total - int(self.existing.sum())

    @cached_property
    def required(self) -> Indices:
        """The fewest runs at each point: the existing ones, made up to `min_per_point`."""
        return np.maximum(self.existing, self.min_per_point * (self.existing > 0))

    @property
    def free_runs(self) -> int:
        """The number of new runs whose points are still to be chosen."""
        return self.total - int(self.required.sum())

    @property
    def limits_support(self) -> bool:
        """Whether a point may be opened or given up only with many runs at once."""
        return self.max_points is not None or self.min_per_point > 1

    @property
    def most_points(self) -> int:
        """The most points that a plan can use."""
        affordable = np.count_nonzero(self.existing) + self.free_runs // self.min_per_point
        return min(int(affordable), int(np.count_nonzero(self.caps)), self.max_points or self.total)

    def on(self, columns: Indices) -> Self:
        """Return the limits on some of the points, which must include all that have runs."""
        return replace(self, existing=self.existing[columns], caps=self.caps[columns], matrix=self.matrix[:, columns])

    def within(self, counts: Indices) -> Self:
        """Return the limits for plans that use no other points than this one, which must keep to `max_points`."""
        return replace(self, caps=self.caps * (counts > 0), max_points=None)

    def on_support(self, counts: Indices) -> Self:
        """Return limits that are convex, and that keep a plan on the points of this one."""
        least = self.min_per_point * (counts > 0) if self.min_per_point > 1 else 0
        return replace(self.within(counts), existing=np.maximum(self.existing, least), min_per_point=1)

    def relaxed(self) -> Limits | None:
        """Return the same limits on weights, but for those on the support, which are not convex."""
        if not (len(self.bound) or self.existing.any() or self.caps.min() < self.total):
            return None
        return weight_limits(self.existing / self.total, self.caps / self.total, self.matrix, self.bound / self.total)

    def slack(self, plans: Indices) -> Floats:
        """Return what a plan, or each of a stack, leaves of each constraint."""
        return self.bound - plans @ self.matrix.T + OVERSTEP * (plans @ np.abs(self.matrix).T)

    def hold_for(self, counts: Indices) -> bool:
        """Say whether the constraints hold. Rounding and moves keep the other limits by themselves."""
        return not len(self.bound) or bool(self.slack(counts).min() >= 0)

    def fit(self, counts: Indices) -> bool:
        """Say whether counts from elsewhere keep every limit but the constraints."""
        used = counts[counts > 0]
        within_bounds = ((self.existing <= counts) & (counts <= self.caps)).all() and counts.sum() == self.total
        return bool(within_bounds and used.min() >= self.min_per_point and len(used) <= self.most_points)

    def log_size(self) -> float:
        """Bound the logarithm of the number of plans."""
        room = self.caps - self.required
        runs = self.free_runs
        slots = np.count_nonzero(room) + (runs - 1 if runs and room.max() > 1 else 0)
        return lgamma(slots + 1) - lgamma(runs + 1) - lgamma(slots - runs + 1)

    def rounded(self, weights: Floats, points: int | None = None) -> Indices:
        """Return counts near the weights that keep every limit, except perhaps the constraints.

        Under `min_per_point` they are on about so many ``points``: by default, those that are due half of it.
        """
        chosen = self.caps > 0
        least = self.required
        if self.min_per_point > 1:
            due = weights * (self.total / weights.sum())
            chosen = self.chosen(weights, points or int(np.count_nonzero(2 * due + least >= self.min_per_point)))
            least = np.maximum(least, self.min_per_point * chosen)
        elif self.max_points is not None:
            chosen = self.chosen(weights, self.max_points)
        weights = weights * chosen
        if not weights.any() or np.where(weights > 0, self.caps, least).sum(dtype=float) < self.total:
            weights = weights + TRACE_WEIGHT * chosen
        return apportion(weights, self.total, least, self.caps)

    def dealt(self, weights: Floats) -> Indices:
        """Deal the new runs along the weights. With few runs `rounded` keeps the heaviest, which may be neighbours."""
        due = np.maximum(weights * self.total - self.existing, 0)
        if self.runs >= np.count_nonzero(weights) or not (self.runs and due.any()):
            return self.rounded(weights)
        return self.rounded(self.existing + np.diff(np.rint(due.cumsum() * self.runs / due.sum()), prepend=0))

    def rounded_down(self, weights: Floats) -> Indices:
        """Round down, and give the runs that are left to the largest remainders that the constraints can afford.

        The counts fall short of the total if they can afford none.
        """
        due = weights * self.total
        counts = np.clip(np.floor(due).astype(np.int64), self.required, self.caps)
        for _ in range(np.count_nonzero(self.caps)):
            if not (allowed := self.open_for_one_more(counts)).any():
                break
            counts[np.where(allowed, due - counts, -np.inf).argmax()] += 1
        return counts

    def chosen(self, weights: Floats, points: int) -> Mask:
        """Choose about so many points: the heaviest, and as many of the roomiest as it takes to hold the runs."""
        used = self.existing > 0
        spare_caps = np.where(used, 0, self.caps)
        room = self.caps[used].sum() + np.r_[0, np.sort(spare_caps)[::-1].cumsum(dtype=float)]
        most = self.most_points - int(np.count_nonzero(used))
        if room[most] < self.total:
            raise self._no_room(room[most])
        vacant = int(np.clip(points - np.count_nonzero(used), np.searchsorted(room, self.total), most))
        heaviest = smallest(np.where(spare_caps > 0, -weights, np.inf), vacant)
        for kept in range(vacant, -1, -1):
            chosen = used.copy()
            chosen[heaviest[:kept]] = True
            chosen[smallest(np.where(chosen, 1, -self.caps), vacant - kept)] = True
            if self.caps[chosen].sum() >= self.total:
                break
        return chosen

    def _no_room(self, room: float) -> InfeasibleError:
        if self.most_points == self.max_points:
            cause = argument("max_points", self.max_points)
        else:
            cause = argument("min_per_point", self.min_per_point)
        return InfeasibleError(
            f"With {cause}, {argument('max_per_point')} leaves room for {room:.0f} runs in all, not {self.total}; "
            "relax either, or ask for fewer runs."
        )

    def options(self, plans: Indices, sources: Indices, amounts: Indices) -> Options:
        """Find the points that can receive each amount from its source. The constraints are left aside."""
        held = pick(plans, sources)
        left = held - amounts
        can_leave = (left >= self.existing[sources]) & ((left == 0) | (left >= self.min_per_point))
        allowed = np.repeat(can_leave[:, :, None], plans.shape[1], axis=2)
        allowed[np.arange(len(plans))[:, None], np.arange(sources.shape[1]), sources] = False
        if self.caps.min() < self.total:
            allowed &= amounts[:, :, None] <= (self.caps - plans)[:, None]
        if self.limits_support:
            can_open = amounts >= self.min_per_point
            if self.max_points is not None:
                can_open &= (left == 0) | (np.count_nonzero(plans, axis=1)[:, None] < self.max_points)
            allowed &= can_open[:, :, None] | (plans > 0)[:, None]
        return Options(sources, amounts, allowed)

    def open_for_one_more(self, counts: Indices) -> Mask:
        """Find the points where a plan that is being built may make its next run, and can still be completed."""
        left = self.total - int(counts.sum())
        can_open = left >= self.min_per_point and np.count_nonzero(counts) < self.most_points
        allowed = (counts < self.caps) & ((counts > 0) | can_open) & (left > 0)
        if len(self.bound) and allowed.any():
            cheapest = self.matrix[:, allowed].min(axis=1)
            spare = self.slack(counts) - (left - 1) * cheapest
            allowed &= (self.matrix - OVERSTEP * np.abs(self.matrix) <= spare[:, None]).all(axis=0)
        return allowed

    def excess(self, plans: Indices, options: Options) -> Floats:
        """Return by how much each move would leave the constraints overstepped."""
        sources, amounts, allowed = options
        excess = np.zeros(allowed.shape)
        slack = self.slack(plans)
        within_reach = slack.min(axis=0) < 2 * amounts.max()  # since the entries are at most 1
        for row in within_reach.nonzero()[0]:
            change = amounts[:, :, None] * (self.matrix[row] - self.matrix[row][sources, None])
            excess += np.maximum(change - slack[:, row, None, None], 0)
        return excess
