"""The proof for a small problem: list every plan, and strike out those that some difference shows to be no better."""

import numpy as np

from ..arrays import Floats, Indices, reciprocal
from .exchange import Exchange
from .game_moves import GameObjective
from .rules import ROUNDING, Rules

MOST_CELLS = 3_000_000
MOST_JUDGED = 60


def can_be_listed(rules: Rules) -> bool:
    slots = min(int(np.count_nonzero(rules.caps - rules.existing)), rules.runs)
    return bool(rules.log_size() <= np.log(MOST_CELLS / slots))


def prove_by_listing(exchange: Exchange, objective: GameObjective) -> bool:
    """Judge the most hopeful plan that is left, until none is. Say whether that point was reached."""
    rules, counts = exchange.rules, exchange.counts
    assert counts is not None
    points, amounts = _all_plans(rules)

    def totals(row: Floats) -> Floats:
        return np.vecdot(row[points], amounts) + row @ rules.existing

    for row, bound in zip(rules.matrix, rules.bound):
        kept = totals(row) <= bound + ROUNDING * totals(np.abs(row))
        points, amounts = points[kept], amounts[kept]
    hopes = np.full(len(points), np.inf)  # each plan's payoff is at most this
    for _ in range(MOST_JUDGED):
        batch = np.clip(10 * MOST_CELLS // (points.size + 10 * len(counts)), 10, 1000)
        for row in objective.hardest_rows(counts / rules.total, batch):
            hopes = np.minimum(hopes, totals(row) / rules.total)
            kept = hopes > reciprocal(exchange.value) * (1 + exchange.relaxed.tol)
            points, amounts, hopes = points[kept], amounts[kept], hopes[kept]
        if not len(hopes) or exchange.relaxed.seconds_left <= 0:
            break
        counts = rules.existing.copy()
        np.add.at(counts, points[hopes.argmax()], amounts[hopes.argmax()])
        exchange.offer(counts)
    return not len(hopes)


def _all_plans(rules: Rules) -> tuple[Indices, Indices]:
    """Return each plan, constraints aside, as a row of points and a row of the new runs there, padded with zeros."""
    open_points = np.flatnonzero(rules.caps > rules.existing)
    room = (rules.caps - rules.existing)[open_points]
    ahead = np.r_[room[::-1].cumsum()[::-1], 0]  # the room from each point on
    points = amounts = np.zeros((1, 0), np.int64)
    first, left = np.array([0]), np.array([rules.runs])
    while left.any():
        last = np.searchsorted(-ahead, -left, side="right") - 1
        parent, point = _ranges(first * (left > 0), last * (left > 0))
        left = left[parent]
        step, amount = _ranges(np.maximum(left > 0, left - ahead[point + 1]), np.minimum(left, room[point]))
        points = np.column_stack([points[parent[step]], open_points[point[step]]])
        amounts = np.column_stack([amounts[parent[step]], amount])
        first, left = point[step] + 1, left[step] - amount
    distinct = np.count_nonzero(rules.existing) + ((amounts > 0) & (rules.existing[points] == 0)).sum(axis=1)
    kept = distinct <= (rules.max_points or len(rules.caps))
    return points[kept], amounts[kept]


def _ranges(first: Indices, last: Indices) -> tuple[Indices, Indices]:
    """Return every pair ``i, value`` with ``first[i] <= value <= last[i]``."""
    lengths = last - first + 1
    owners = np.repeat(np.arange(len(first)), lengths)
    return owners, np.arange(len(owners)) + (first + lengths - lengths.cumsum())[owners]
