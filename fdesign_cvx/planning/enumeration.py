"""The proof for a small problem: list every plan, and strike out those that are shown to be no better."""

import numpy as np

from ..arrays import Indices, blocks, reciprocal, smallest
from .game_loss import GameLoss
from .limits import ROUNDING, CountLimits
from .linear_loss import LinearLoss
from .search import PlanSearch

MOST_CELLS = 3_000_000
MOST_WORK = 1e8  # for scoring all the plans of a linear class, roughly in nanoseconds
MOST_JUDGED = 60


def prove_by_listing(search: PlanSearch) -> bool:
    """If the plans are few enough, leave the best of them all in ``search``. Say whether that was done."""
    limits, plan_loss = search.limits, search.plan_loss
    slots = min(int(np.count_nonzero(limits.caps - limits.existing)), limits.runs)
    if limits.log_size() > np.log(MOST_CELLS / slots):
        return False
    if isinstance(plan_loss, GameLoss):
        return _strike_out(search, plan_loss)
    return isinstance(plan_loss, LinearLoss) and _score_all(search, plan_loss)


def _score_all(search: PlanSearch, plan_loss: LinearLoss) -> bool:
    """Bound the loss of every plan from below, and judge those that may be the best."""
    limits, rank = search.limits, plan_loss.whitened.rank
    made = limits.existing.nonzero()[0]
    targets = len(plan_loss.hard) if plan_loss.criterion.is_maximum else rank
    cells = rank * (targets + min(limits.runs, len(limits.caps)) + len(made) + rank)
    if limits.log_size() > np.log(MOST_WORK / (1000 + cells * plan_loss.criterion.swap_model.cell_work)):
        return False
    points, amounts = _all_plans(limits)
    points = np.hstack([points, np.tile(made, (len(points), 1))])
    amounts = np.hstack([amounts, np.tile(limits.existing[made], (len(points), 1))])
    moves = plan_loss.moves(np.arange(len(limits.caps)), limits.total)
    floors = np.empty(len(points))
    for block in blocks(len(points), cells):
        floors[block] = moves.floors(points[block], amounts[block])
    for best in smallest(floors, MOST_JUDGED):
        if floors[best] * (1 + search.relaxed.tol) > search.value:
            return True
        search.offer(np.bincount(points[best], amounts[best], len(limits.caps)).astype(np.int64))
    return len(floors) <= MOST_JUDGED


def _strike_out(search: PlanSearch, plan_loss: GameLoss) -> bool:
    """Judge the most hopeful plan that the hard differences leave, until they leave none."""
    limits, counts = search.limits, search.counts
    assert counts is not None
    points, amounts = _all_plans(limits)
    hopes = np.full(len(points), np.inf)  # each plan's payoff is at most this
    for _ in range(MOST_JUDGED):
        batch = np.clip(10 * MOST_CELLS // (points.size + 10 * len(counts)), 10, 1000)
        for row in plan_loss.hardest_rows(counts / limits.total, batch):
            hopes = np.minimum(hopes, (np.vecdot(row[points], amounts) + row @ limits.existing) / limits.total)
            kept = hopes > reciprocal(search.value) * (1 + search.relaxed.tol)
            points, amounts, hopes = points[kept], amounts[kept], hopes[kept]
        if not len(hopes) or search.relaxed.clock.expired:
            break
        counts = limits.existing.copy()
        np.add.at(counts, points[hopes.argmax()], amounts[hopes.argmax()])
        search.offer(counts)
    return not len(hopes)


def _all_plans(limits: CountLimits) -> tuple[Indices, Indices]:
    """Return each plan as a row of points and a row of the new runs there, padded with zeros."""
    open_points = np.flatnonzero(limits.caps > limits.existing)
    room = (limits.caps - limits.existing)[open_points]
    ahead = np.r_[room[::-1].cumsum()[::-1], 0]  # the room from each point on
    points = amounts = np.zeros((1, 0), np.int64)
    first, left = np.array([0]), np.array([limits.runs])
    while left.any():
        last = np.searchsorted(-ahead, -left, side="right") - 1
        parent, point = _ranges(first * (left > 0), last * (left > 0))
        left = left[parent]
        step, amount = _ranges(np.maximum(left > 0, left - ahead[point + 1]), np.minimum(left, room[point]))
        points = np.column_stack([points[parent[step]], open_points[point[step]]])
        amounts = np.column_stack([amounts[parent[step]], amount])
        first, left = point[step] + 1, left[step] - amount
    distinct = np.count_nonzero(limits.existing) + ((amounts > 0) & (limits.existing[points] == 0)).sum(axis=1)
    kept = distinct <= (limits.max_points or len(limits.caps))
    for row, bound in zip(limits.matrix, limits.bound):
        spent, size = (np.vecdot(costs[points], amounts) + costs @ limits.existing for costs in (row, np.abs(row)))
        kept &= spent <= bound + ROUNDING * size
    return points[kept], amounts[kept]


def _ranges(first: Indices, last: Indices) -> tuple[Indices, Indices]:
    """Return every pair ``i, value`` with ``first[i] <= value <= last[i]``."""
    lengths = last - first + 1
    owners = np.repeat(np.arange(len(first)), lengths)
    return owners, np.arange(len(owners)) + (first + lengths - lengths.cumsum())[owners]
