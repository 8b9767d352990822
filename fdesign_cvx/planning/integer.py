"""Integer programs: any plan that keeps the rules, and a plan that beats a given value."""

import time
from itertools import count

import numpy as np
from scipy import sparse

from ..arrays import Floats, Indices, reciprocal
from ..backends import highs
from ..errors import DesignError, InfeasibleError, argument
from ..solvers.bounds import BestBounds
from .game_loss import GameLoss
from .limits import CountLimits
from .search import PlanSearch

BATCH = 60  # rows added at a time
LEAST_SECONDS, DEFAULT_SECONDS = 5, 20  # for finding any plan at all
QUICK_ROUNDS, QUICK_NODES = 12, 500
MOST_CELLS = 5_000_000
MOST_RUNS = 100_000  # beyond this, one run is lost in the tolerances


def find_counts(limits: CountLimits, cover: Floats, seconds: float, nodes: int | None) -> tuple[Indices | None, bool]:
    """Look for counts within the rules with ``cover @ counts >= 1``. Say also whether it is proved that none exist."""
    size = len(limits.caps)
    matrix = sparse.csr_array(np.vstack([np.ones(size), cover, -limits.matrix]))
    lower = np.r_[limits.total, np.ones(len(cover)), -limits.bound]
    upper = np.r_[limits.total, np.full(len(lower) - 1, np.inf)]
    least, most = limits.existing, limits.caps
    if limits.max_points is not None:  # a switch for each point, without which it has no runs
        switches = [[-sparse.eye_array(size), sparse.diags_array(1.0 * most)], [None, -np.ones((1, size))]]
        matrix = sparse.block_array([[matrix, None], *switches])
        lower, upper = np.r_[lower, np.zeros(size), -limits.max_points], np.r_[upper, np.full(size + 1, np.inf)]
        least, most = np.r_[least, least > 0], np.r_[most, most > 0]
    whole = np.ones(len(most), bool)
    solution = highs.minimise(
        0.0 * whole, matrix, (lower, upper), (least, most), integer=whole, seconds=seconds, nodes=nodes
    )
    if solution.x is None:
        return None, solution.finished
    counts = np.rint(solution.x[:size]).astype(np.int64)
    sound = counts.sum() == limits.total and np.count_nonzero(counts) <= (limits.max_points or size)
    return counts if sound and limits.hold_for(counts) else None, False


def any_plan(limits: CountLimits, relaxed: BestBounds) -> Indices:
    """Return counts that keep all the rules, for when exchanges have found none."""
    columns = _representatives(limits)
    seconds = max(relaxed.clock.left, LEAST_SECONDS) if relaxed.clock.is_limited else DEFAULT_SECONDS
    found, proved = find_counts(limits.on(columns), np.empty((0, len(columns))), seconds, None)
    if found is not None:
        return np.bincount(columns, found, len(limits.caps)).astype(np.int64)
    wanted = f"the constraints and the other limits together with {limits.total} whole runs in all"
    if proved:
        raise InfeasibleError(f"No plan meets {wanted}; relax one of them.")
    raise DesignError(
        f"The search found no plan that meets {wanted}; relax one of them, or give a longer {argument('time_limit')}."
    )


def _representatives(limits: CountLimits) -> Indices:
    """Of points that the rules treat alike, keep only as many as one plan could need."""
    kinds = np.unique(np.vstack([limits.existing, limits.caps, limits.matrix]), axis=1, return_inverse=True)[1].ravel()
    order = kinds.argsort(kind="stable")
    earlier = np.arange(len(order)) - np.searchsorted(kinds[order], kinds[order])
    return np.sort(order[(earlier * limits.caps[order].astype(float) < limits.total) | (limits.existing[order] > 0)])


def prove_by_program(search: PlanSearch, plan_loss: GameLoss, seconds: float) -> bool:
    """Ask for a plan that beats the best on a few differences, and add those it fails on, until there is none.

    Given infinite ``seconds``, it gives up after a fixed number of rounds and nodes.
    """
    limits, relaxed, counts = search.limits, search.relaxed, search.counts
    deadline, timed = time.perf_counter() + seconds, seconds < np.inf
    rows, asked = plan_loss.hardest_rows(search.weights, BATCH), None
    for _ in count() if timed else range(QUICK_ROUNDS):
        left = deadline - time.perf_counter()
        if counts is None or left <= 0 or rows.size > MOST_CELLS or limits.total > MOST_RUNS:
            break
        weights = counts / limits.total + 1e-9 * search.weights  # of rows that tie, take the harder in general
        rows = np.unique(np.vstack([rows, plan_loss.hardest_rows(weights, BATCH)]), axis=0)
        if asked == (asked := (len(rows), before := search.value)):  # rounding errors have stalled it
            break
        cover = _covering(rows, limits.total, reciprocal(before) * (1 + relaxed.tol))
        counts, proved = find_counts(limits, cover, left, None if timed else QUICK_NODES)
        if proved:
            return True
        if counts is not None and search.offer(counts) < before:
            search.improve(counts, effort=0.1)
            counts = search.counts
    return search.closed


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
