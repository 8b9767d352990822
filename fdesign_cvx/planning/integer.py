"""Integer programs: any plan that keeps the rules, and a plan that beats a given value."""

from itertools import count

import numpy as np
from scipy import sparse

from ..arrays import Floats, Indices, reciprocal, smallest
from ..backends import highs
from ..errors import DesignError, InfeasibleError
from ..solvers.search import Search
from .exchange import Exchange
from .game_moves import GameObjective
from .rules import Rules

BATCH = 60  # rows added at a time
QUICK_ROUNDS, QUICK_NODES = 12, 1000
MOST_CELLS = 5_000_000
MOST_RUNS = 100_000  # beyond this, one run is lost in the tolerances


def find_counts(rules: Rules, cover: Floats, seconds: float, nodes: int | None) -> tuple[Indices | None, bool]:
    """Look for counts within the rules with ``cover @ counts >= 1``. Say also whether it is proved that none exist."""
    size = len(rules.caps)
    matrix = sparse.csr_array(np.vstack([np.ones(size), cover, -rules.matrix]))
    lower = np.r_[rules.total, np.ones(len(cover)), -rules.bound]
    upper = np.r_[rules.total, np.full(len(lower) - 1, np.inf)]
    least, most = rules.existing, rules.caps
    if rules.max_points is not None:  # a switch for each point, without which it has no runs
        switches = [[-sparse.eye_array(size), sparse.diags_array(1.0 * most)], [None, -np.ones((1, size))]]
        matrix = sparse.block_array([[matrix, None], *switches])
        lower, upper = np.r_[lower, np.zeros(size), -rules.max_points], np.r_[upper, np.full(size + 1, np.inf)]
        least, most = np.r_[least, least > 0], np.r_[most, most > 0]
    whole = np.ones(len(most), bool)
    solution = highs.minimise(
        0.0 * whole, matrix, (lower, upper), (least, most), integer=whole, seconds=seconds, nodes=nodes
    )
    if solution.x is None:
        return None, solution.finished
    counts = np.rint(solution.x[:size]).astype(np.int64)
    sound = counts.sum() == rules.total and np.count_nonzero(counts) <= (rules.max_points or size)
    return counts if sound and rules.hold_for(counts) else None, False


def any_plan(rules: Rules, relaxed: Search) -> Indices:
    """Return counts that keep all the rules, for when exchanges have found none."""
    timed = 0 < relaxed.seconds_left < np.inf
    seconds, nodes = (max(relaxed.seconds_left, 5), None) if timed else (np.inf, 20 * QUICK_NODES)
    counts, proved = find_counts(rules, rules.matrix[:0], seconds, nodes)
    if counts is not None:
        return counts
    limits = f"the constraints and the other limits together with {rules.total} whole runs in all"
    if proved:
        raise InfeasibleError(f"No plan meets {limits}; relax one of them.")
    raise DesignError(f"The search found no plan that meets {limits}; relax one of them, or give a longer time_limit.")


def prove_optimal(exchange: Exchange, objective: GameObjective, *, quick: bool) -> bool:
    """Ask for a plan that beats the best on a few differences, and add those it fails on, until there is none.

    A ``quick`` attempt gives up after a fixed amount of work; any other, when the time is over.
    """
    rules, relaxed, counts = exchange.rules, exchange.relaxed, exchange.counts
    rows, asked = np.empty((0, len(rules.caps))), None
    for _ in range(QUICK_ROUNDS) if quick else count():
        if counts is None or relaxed.seconds_left <= 0 or rows.size > MOST_CELLS or rules.total > MOST_RUNS:
            break
        hardest = objective.pool[smallest(objective.pool.payoffs(counts / rules.total), BATCH)]
        rows = np.unique(np.vstack([rows, hardest.rows()]), axis=0)
        if asked == (asked := (len(rows), exchange.value)):  # rounding errors have stalled it
            break
        cover = _covering(rows, rules.total, reciprocal(exchange.value) * (1 + relaxed.tol))
        counts, proved = find_counts(rules, cover, relaxed.seconds_left, QUICK_NODES if quick else None)
        if proved:
            return True
        if counts is not None and exchange.offer(counts) == exchange.value:
            exchange.improve(counts, effort=0.1)
            counts = exchange.counts
    return False


def _covering(rows: Floats, total: int, level: float) -> Floats:
    """Restate ``rows @ counts / total >= level`` with entries in [0, 1]; a level of 0 asks for anything positive.

    Counts are whole, so one run that meets a row by itself is as good as any better one. That tightens the program.
    """
    floors = rows.min(axis=1, keepdims=True)
    if not level:
        return 1.0 * (rows[floors[:, 0] == 0] > 0)
    open_rows = floors[:, 0] < level
    needs = total * (level - floors[open_rows])
    return np.minimum(rows[open_rows] - floors[open_rows], needs) / needs
