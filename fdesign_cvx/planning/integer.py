"""Integer programs: any plan that keeps the limits, and a plan that beats a given value."""

from itertools import count

import numpy as np
from scipy import sparse

from ..arrays import Floats, Indices, reciprocal
from ..backends import highs
from ..clock import Clock
from ..errors import DesignError, InfeasibleError, argument
from ..solvers.bounds import BestBounds
from .limits import CountLimits
from .moves import Game
from .search import PlanSearch

BATCH = 60  # rows added at a time
DEFAULT_SECONDS = 20  # for finding any plan at all
LEAST_SECONDS = 1  # the same, when the time limit is nearly spent
QUICK_ROUNDS = 12  # programs in a proof that was not asked for
QUICK_NODES = 500  # of each of those
GENERAL_WEIGHT = 1e-9  # a trace of the optimal weights: of rows that tie on a plan, it picks the harder in general
MOST_CELLS = 5_000_000  # of a program
MOST_RUNS = 100_000  # beyond this, one run is lost in the tolerances


def find_counts(limits: CountLimits, cover: Floats, seconds: float, nodes: int | None) -> tuple[Indices | None, bool]:
    """Look for counts within the limits with ``cover @ counts >= 1``. Say also whether it is proved that none exist."""
    size = len(limits.caps)
    costs, budgets = _tamed(limits)
    matrix = sparse.csr_array(np.vstack([np.ones(size), cover, -costs]))
    lower = np.r_[limits.total, np.ones(len(cover)), -budgets]
    upper = np.r_[limits.total, np.full(len(lower) - 1, np.inf)]
    least = limits.required
    most = limits.caps
    if limits.limits_support:  # a switch for each point: off, it has no runs; on, at least `min_per_point`
        identity = sparse.eye_array(size)
        below_cap = [-identity, sparse.diags_array(1.0 * most)]
        above_least = [identity, -limits.min_per_point * identity]
        matrix = sparse.block_array([[matrix, None], below_cap, above_least, [None, -np.ones((1, size))]])
        lower = np.r_[lower, np.zeros(2 * size), -limits.most_points]
        upper = np.r_[upper, np.full(2 * size + 1, np.inf)]
        least = np.r_[least, least > 0]
        most = np.r_[most, most > 0]
    whole = np.ones(len(most), bool)
    solution = highs.minimise(
        0.0 * whole, matrix, (lower, upper), (least, most), integer=whole, seconds=seconds, nodes=nodes
    )
    if solution.x is None:
        return None, solution.finished
    counts = np.rint(solution.x[:size]).astype(np.int64)
    return counts if limits.fit(counts) and limits.hold_for(counts) else None, False


def _tamed(limits: CountLimits) -> tuple[Floats, Floats]:
    """Return the constraints without huge entries, beside which the others would be lost in the solver's tolerance.

    One run at such a point breaks its constraint, or meets it, whatever the others do; so does a smaller entry.
    """
    costs = limits.matrix
    budgets = limits.bound[:, None]
    breaking = np.abs(budgets) - limits.total * costs.min(axis=1, keepdims=True, initial=0)
    costs = np.minimum(costs, np.where(breaking > 0, 2 * breaking, np.inf))
    meeting = np.abs(budgets) + limits.total * costs.max(axis=1, keepdims=True, initial=0)
    costs = np.maximum(costs, np.where(meeting > 0, -2 * meeting, -np.inf))
    exponents = -np.frexp(np.abs(costs).max(axis=1))[1]
    return np.ldexp(costs, exponents[:, None]), np.ldexp(limits.bound, exponents)


def any_plan(limits: CountLimits, relaxed: BestBounds) -> Indices:
    """Return counts that keep all the limits, for when exchanges have found none."""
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
    """Of points that the limits treat alike, keep only as many as one plan could need."""
    kinds = np.unique(np.vstack([limits.existing, limits.caps, limits.matrix]), axis=1, return_inverse=True)[1].ravel()
    order = kinds.argsort(kind="stable")
    earlier = np.arange(len(order)) - np.searchsorted(kinds[order], kinds[order])
    return np.sort(order[(earlier * limits.caps[order].astype(float) < limits.total) | (limits.existing[order] > 0)])


def prove_by_program(search: PlanSearch, game: Game, seconds: float) -> bool:
    """Ask for a plan that beats the best on a few differences, and add those it fails on, until there is none.

    Given infinite ``seconds``, it gives up after a fixed number of rounds and nodes.
    """
    limits = search.limits
    counts = search.counts
    clock = Clock(seconds)
    rows = game.hardest_rows(search.weights, BATCH)
    asked = None
    for _ in count() if clock.is_limited else range(QUICK_ROUNDS):
        if counts is None or clock.expired or rows.size > MOST_CELLS or limits.total > MOST_RUNS:
            break
        weights = counts / limits.total + GENERAL_WEIGHT * search.weights
        rows = np.unique(np.vstack([rows, game.hardest_rows(weights, BATCH)]), axis=0)
        before = search.value
        if asked == (len(rows), before):  # rounding errors have stalled it
            break
        asked = len(rows), before
        cover = _covering(rows, limits.total, reciprocal(before) * (1 + search.relaxed.tol))
        counts, proved = find_counts(limits, cover, max(clock.left, 0), None if clock.is_limited else QUICK_NODES)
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
