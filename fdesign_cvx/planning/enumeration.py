"""The proof for a small problem: list every plan, and strike out those that are shown to be no better."""

import numpy as np

from ..arrays import Indices, blocks, reciprocal, smallest
from .exchange import Exchange
from .game_moves import GameObjective
from .linear_objective import LinearObjective
from .rules import ROUNDING, Rules

MOST_CELLS = 3_000_000
MOST_WORK = 1e8  # for scoring all the plans of a linear class, roughly in nanoseconds
MOST_JUDGED = 60


def prove_by_listing(exchange: Exchange) -> bool:
    """If the plans are few enough, leave the best of them all in ``exchange``. Say whether that was done."""
    rules, objective = exchange.rules, exchange.objective
    slots = min(int(np.count_nonzero(rules.caps - rules.existing)), rules.runs)
    if rules.log_size() > np.log(MOST_CELLS / slots):
        return False
    if isinstance(objective, GameObjective):
        return _strike_out(exchange, objective)
    return isinstance(objective, LinearObjective) and _score_all(exchange, objective)


def _score_all(exchange: Exchange, objective: LinearObjective) -> bool:
    """Bound the loss of every plan from below, and judge those that may be the best."""
    rules, rank = exchange.rules, objective.frame.rank
    made = rules.existing.nonzero()[0]
    targets = len(objective.hard) if objective.criterion == "G" else rank
    cells = rank * (targets + min(rules.runs, len(rules.caps)) + len(made) + rank)
    if rules.log_size() > np.log(MOST_WORK / (1000 + cells * (40 if objective.criterion == "E" else 8))):
        return False
    points, amounts = _all_plans(rules)
    points = np.hstack([points, np.tile(made, (len(points), 1))])
    amounts = np.hstack([amounts, np.tile(rules.existing[made], (len(points), 1))])
    moves = objective.moves(np.arange(len(rules.caps)), rules.total)
    floors = np.empty(len(points))
    for block in blocks(len(points), cells):
        floors[block] = moves.floors(points[block], amounts[block])
    for best in smallest(floors, MOST_JUDGED):
        if floors[best] * (1 + exchange.relaxed.tol) > exchange.value:
            return True
        exchange.offer(np.bincount(points[best], amounts[best], len(rules.caps)).astype(np.int64))
    return len(floors) <= MOST_JUDGED


def _strike_out(exchange: Exchange, objective: GameObjective) -> bool:
    """Judge the most hopeful plan that the hard differences leave, until they leave none."""
    rules, counts = exchange.rules, exchange.counts
    assert counts is not None
    points, amounts = _all_plans(rules)
    hopes = np.full(len(points), np.inf)  # each plan's payoff is at most this
    for _ in range(MOST_JUDGED):
        batch = np.clip(10 * MOST_CELLS // (points.size + 10 * len(counts)), 10, 1000)
        for row in objective.hardest_rows(counts / rules.total, batch):
            hopes = np.minimum(hopes, (np.vecdot(row[points], amounts) + row @ rules.existing) / rules.total)
            kept = hopes > reciprocal(exchange.value) * (1 + exchange.relaxed.tol)
            points, amounts, hopes = points[kept], amounts[kept], hopes[kept]
        if not len(hopes) or exchange.relaxed.seconds_left <= 0:
            break
        counts = rules.existing.copy()
        np.add.at(counts, points[hopes.argmax()], amounts[hopes.argmax()])
        exchange.offer(counts)
    return not len(hopes)


def _all_plans(rules: Rules) -> tuple[Indices, Indices]:
    """Return each plan as a row of points and a row of the new runs there, padded with zeros."""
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
    for row, bound in zip(rules.matrix, rules.bound):
        spent, size = (np.vecdot(costs[points], amounts) + costs @ rules.existing for costs in (row, np.abs(row)))
        kept &= spent <= bound + ROUNDING * size
    return points[kept], amounts[kept]


def _ranges(first: Indices, last: Indices) -> tuple[Indices, Indices]:
    """Return every pair ``i, value`` with ``first[i] <= value <= last[i]``."""
    lengths = last - first + 1
    owners = np.repeat(np.arange(len(first)), lengths)
    return owners, np.arange(len(owners)) + (first + lengths - lengths.cumsum())[owners]
