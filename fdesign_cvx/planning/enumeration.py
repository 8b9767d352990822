"""The proof for a small problem: list every plan, and strike out those that are shown to be no better."""

import numpy as np

from ..arrays import Indices, reciprocal, smallest
from .limits import OVERSTEP, CountLimits
from .moves import Game
from .search import TIED, PlanSearch

MOST_CELLS = 3_000_000  # of the list
MOST_WORK = 1e8  # for scoring all the plans, roughly in nanoseconds
MOST_EVALUATED = 60  # plans whose true loss is worked out before the proof is given up
STRIKING_CELLS = 30_000_000  # that the rows of one round may visit
ROW_CELLS = 10  # making a row costs as much as this many cells for each point
ROWS_PER_ROUND = 10, 1000


def prove_by_scoring(search: PlanSearch) -> bool:
    """If the plans are few enough, bound the loss of each from below, and evaluate those that may be the best.

    Say whether that has left the best of them all in ``search``.
    """
    limits = search.limits
    if not _can_be_listed(limits) or np.exp(limits.log_size()) * search.plan_loss.listing_work(limits) > MOST_WORK:
        return False
    points, amounts = _all_plans(limits)
    fixed = limits.required.nonzero()[0]
    points = np.hstack([points, np.tile(fixed, (len(points), 1))])
    amounts = np.hstack([amounts, np.tile(limits.required[fixed], (len(points), 1))])
    floors = search.plan_loss.floors(points, amounts)
    margin = 1 + search.relaxed.tol
    for best in smallest(floors, MOST_EVALUATED):
        may_tie = search.tie_break is not None and floors[best] <= search.value * TIED
        if floors[best] * margin > search.value and not may_tie:
            return True
        search.offer(np.bincount(points[best], amounts[best], len(limits.caps)).astype(np.int64))
    return len(floors) <= MOST_EVALUATED or floors[best] * margin > search.value


def prove_by_striking_out(search: PlanSearch, game: Game) -> bool:
    """If the plans are few enough, evaluate the most hopeful that the game's rows leave, until they leave none."""
    limits = search.limits
    counts = search.counts
    if counts is None or not _can_be_listed(limits):
        return False
    points, amounts = _all_plans(limits)
    hopes = np.full(len(points), np.inf)  # each plan's payoff is at most this
    for _ in range(MOST_EVALUATED):
        batch = np.clip(STRIKING_CELLS // (points.size + ROW_CELLS * len(counts)), *ROWS_PER_ROUND)
        for row in game.hardest_rows(counts / limits.total, batch):
            hopes = np.minimum(hopes, (np.vecdot(row[points], amounts) + row @ limits.required) / limits.total)
            kept = hopes > reciprocal(search.value) * (1 + search.relaxed.tol)
            points, amounts, hopes = points[kept], amounts[kept], hopes[kept]
        if not len(hopes) or search.relaxed.clock.expired:
            break
        counts = limits.required.copy()
        np.add.at(counts, points[hopes.argmax()], amounts[hopes.argmax()])
        search.offer(counts)
    return not len(hopes)


def _can_be_listed(limits: CountLimits) -> bool:
    width = min(int(np.count_nonzero(limits.caps - limits.required)), limits.free_runs)
    return bool(limits.log_size() <= np.log(MOST_CELLS / max(width, 1)))


def _all_plans(limits: CountLimits) -> tuple[Indices, Indices]:
    """Return each plan as a row of points and a row of the runs there beyond those required, padded with zeros."""
    points, amounts = _within_caps(limits.caps - limits.required, limits.free_runs)
    is_opened = (amounts > 0) & (limits.required[points] == 0)
    kept = np.count_nonzero(limits.required) + is_opened.sum(axis=1) <= limits.most_points
    kept &= ~(is_opened & (amounts < limits.min_per_point)).any(axis=1)
    for row, bound in zip(limits.matrix, limits.bound):
        spent, size = (np.vecdot(costs[points], amounts) + costs @ limits.required for costs in (row, np.abs(row)))
        kept &= spent <= bound + OVERSTEP * size
    return points[kept], amounts[kept]


def _within_caps(caps: Indices, runs: int) -> tuple[Indices, Indices]:
    """List the ways to place some runs. Each pass gives every partial plan its next point, and the runs there."""
    open_points = np.flatnonzero(caps)
    room = caps[open_points]
    room_ahead = np.r_[room[::-1].cumsum()[::-1], 0]  # from each point on
    points = amounts = np.zeros((1, 0), np.int64)
    first = np.array([0])  # the earliest point that each partial plan may take next
    left = np.array([runs])
    while left.any():
        last = np.searchsorted(-room_ahead, -left, side="right") - 1  # after this point the runs would not fit
        parent, point = _ranges(first * (left > 0), last * (left > 0))
        left = left[parent]
        step, amount = _ranges(np.maximum(left > 0, left - room_ahead[point + 1]), np.minimum(left, room[point]))
        points = np.column_stack([points[parent[step]], open_points[point[step]]])
        amounts = np.column_stack([amounts[parent[step]], amount])
        first = point[step] + 1
        left = left[step] - amount
    return points, amounts


def _ranges(first: Indices, last: Indices) -> tuple[Indices, Indices]:
    """Return every pair ``i, value`` with ``first[i] <= value <= last[i]``."""
    lengths = last - first + 1
    owners = np.repeat(np.arange(len(first)), lengths)
    return owners, np.arange(len(owners)) + (first + lengths - lengths.cumsum())[owners]
