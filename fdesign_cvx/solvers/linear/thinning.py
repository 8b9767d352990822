"""From an interior solution, which has some weight everywhere, to an equally good one on few points."""

from typing import NamedTuple

import numpy as np

from ...arrays import Floats, Indices, Mask, blocks
from ...backends.lapack import dgemm, dger, dpstrf, dtrsm
from ...criteria.newton import gram
from .program import NO_CAP, Program, ScoredSolution, Solution

TRIES = 3  # of each attempt, between which the remaining weights are solved for again
RECENTRING = 1e-3  # of such a solve, which starts close to its answer
MARGIN = 50  # by which it is finer than the tolerance
ROUNDING_WEIGHT = 1e-15  # a weight this close to its bound is on it
LEAST_MASS = 1e-9  # with less than this to move, solving again gains nothing
DEPENDENT = 1e-13  # a point's moments with less than this share of their square outside a span are in it
AT_BOUND = 1 - 1e-4  # a weight that went this share of its way to a bound was stopped by it
LEAST_PIVOT = 1e-9  # as a share of the largest entry of a change; smaller ones are rounding errors
PANEL = 32  # changes whose pivots are applied to the rest in one matrix product
TINY = 1e-300


class _Attempt(NamedTuple):
    """The drift above which a point is dropped, the share of the weight below which, and whether ties are broken."""

    drift: float
    dust: float
    to_a_vertex: bool


ATTEMPTS = (  # ever more careful
    _Attempt(drift=0.3, dust=1e-6, to_a_vertex=True),
    _Attempt(drift=0.8, dust=1e-9, to_a_vertex=True),
    _Attempt(drift=np.inf, dust=0.0, to_a_vertex=True),
    _Attempt(drift=0.8, dust=1e-9, to_a_vertex=False),
)


def thinned(program: Program, scored: ScoredSolution, evidence: ScoredSolution, tol: float) -> ScoredSolution:
    """Return a sparse solution whose value is at most ``1 + tol`` times the given one's, if there is one and time."""
    for attempt in ATTEMPTS:
        solution = scored.solution
        for tries in range(TRIES):
            if not program.has_time():
                return scored
            size = len(solution.columns)
            solution = _pruned(program, solution, attempt)
            sparse = program.revalued(solution, evidence)
            if sparse.value <= scored.value * (1 + tol):
                return sparse
            is_settled = tries > 0 and len(solution.columns) == size
            if is_settled or tries == TRIES - 1 or solution.weights[solution.columns].sum() < LEAST_MASS:
                break
            targets = scored.solution.targets
            solved = program.optimise(solution.weights, solution.columns, targets, RECENTRING, tol / MARGIN)
            if solved is None:
                return scored
            solution = solved
    return program.revalued(scored.solution, evidence)


def _pruned(program: Program, solution: Solution, attempt: _Attempt) -> Solution:
    """Drop the points that drift to a bound, then those that only tie, and then the dust."""
    solution = parked(program, solution, np.abs(solution.drift) > attempt.drift)
    if attempt.to_a_vertex:
        solution = _to_a_vertex(program, solution)
    above = solution.weights[solution.columns]
    if program.limits is not None:
        above -= program.limits.lower[solution.columns]
    is_dust = above < max(attempt.dust * above.sum(), ROUNDING_WEIGHT)
    return parked(program, solution._replace(drift=-np.ones(len(above))), is_dust)


def parked(program: Program, solution: Solution, leaving: Mask) -> Solution:
    """Put the ``leaving`` columns on the bounds that they drift to, and let the others make up the sum."""
    limits = program.limits
    weights = solution.weights.copy()
    gone = solution.columns[leaving]
    columns = solution.columns[~leaving]
    if limits is None:
        weights[gone] = 0
    else:
        weights[gone] = np.where(solution.drift[leaving] > 0, limits.upper[gone], limits.lower[gone])
    if (movable := weights[columns].sum()) > 0:
        weights[columns] *= max(1 - (weights.sum() - movable), TINY) / movable
    return solution._replace(weights=weights, columns=columns, drift=solution.drift[~leaving])


def _to_a_vertex(program: Program, solution: Solution) -> Solution:
    """Carathéodory: move along changes that keep the loss, the sum and the constraints, until none is left."""
    if len(solution.columns) < 2:
        return solution
    factor = program.whitened.information(solution.weights).factor
    weights = solution.weights.copy()
    kept = solution.columns[:0]
    # A batch leaves no more points than there are moments and constraints, so the work is linear in the points.
    for batch in blocks(len(solution.columns), cells=program.cheap_columns.start):
        kept = np.concatenate([kept, solution.columns[batch]])
        if program.has_time():
            kept = _reduce(program, factor, weights, kept)
    reduced = solution._replace(weights=weights, columns=kept, drift=np.zeros(len(kept)))
    return parked(program, reduced, leaving=np.zeros(len(kept), bool))  # which mends the sum


def _reduce(program: Program, factor: Floats, weights: Floats, columns: Indices) -> Indices:
    """Move the ``weights`` of the ``columns`` to a vertex, in place; return those left off their bounds."""
    limits = program.limits
    products = _moment_products(program, factor, weights, columns)
    lengths = np.sqrt(products.diagonal())  # a point that alone sees some direction would drown the others
    products /= lengths
    products /= lengths[:, None]
    triangle, pivots, rank, _ = dpstrf(products.T, tol=DEPENDENT, lower=1, overwrite_a=1)
    if rank == len(products):
        return columns
    columns = columns[pivots - 1]
    lengths = lengths[pivots - 1]
    recipes = dtrsm(1.0, triangle[:rank, :rank], triangle[rank:, :rank], side=1, lower=1)
    recipes = np.multiply(recipes, lengths[rank:, None], order="C")
    recipes /= lengths[:rank]

    lower = np.zeros(len(columns)) if limits is None else limits.lower[columns]
    upper = np.full(len(columns), NO_CAP) if limits is None else limits.upper[columns]
    before = weights[columns]
    after = lower + _Tableau(recipes, before - lower, upper - lower).exhausted()
    bounds = np.where(after < before, lower, upper)
    is_stopped = np.abs(after - before) > AT_BOUND * np.abs(bounds - before)
    weights[columns] = np.where(is_stopped, bounds, after)
    return columns[~is_stopped]


def _moment_products(program: Program, factor: Floats, weights: Floats, columns: Indices) -> Floats:
    """Return the inner products of what each point adds to the sum, the constraints and the part of M that counts.

    With few targets z, that is only M's action on the ``M^-1 z``; so one target needs no more points than features.
    """
    whitened = program.whitened
    rows = whitened.images(columns, factor)
    products = gram(rows)
    if program.criterion.heeds_targets and len(whitened.targets) < whitened.rank:
        products *= gram(rows @ np.linalg.qr((whitened.target_rows(slice(None)) @ factor).T)[0])
    else:
        products *= products
    products /= np.average(np.sqrt(products.diagonal()), weights=weights[columns] + TINY) ** 2 or 1
    products += 1 if program.limits is None else 1 + gram(program.limits.matrix[:, columns].T)
    return products


class _Tableau:
    """Weights between 0 and their ``caps``: first those of a basis, and then those that depend on it.

    Attributes
    ----------
    recipes
        For each dependent point, the weights on the `basis` that have the same effect as a unit weight on it.
    """

    def __init__(self, recipes: Floats, weights: Floats, caps: Floats) -> None:
        self.recipes = recipes
        self.weights = np.clip(weights, 0, caps)
        self.caps = caps
        self.rank = recipes.shape[1]
        self.basis: Indices = np.arange(self.rank)

    def exhausted(self) -> Floats:
        """Return weights with the same effect, of which only a basis is off its bounds."""
        for block in blocks(len(self.recipes), cells=PANEL):
            panel = self.recipes[block]
            first_pivots: dict[int, int] = {}
            for index, recipe in enumerate(panel):
                point = self.rank + block.start + index
                if (slot := self._shift(point, recipe)) is not None:
                    _pivot(panel, index, slot)
                    self.basis[slot] = point
                    first_pivots.setdefault(slot, index)
            # The panel now holds the recipes of the points that left, in whose terms the later ones are written.
            rest = self.recipes[block.stop :]
            if first_pivots and len(rest):
                slots = list(first_pivots)
                amounts = rest[:, slots]
                rest[:, slots] = 0
                dgemm(1.0, panel[list(first_pivots.values())].T, amounts.T, beta=1.0, c=rest.T, overwrite_c=1)
        return self.weights

    def _shift(self, point: int, recipe: Floats) -> int | None:
        """Move weight from the basis to a point until a bound is met; return the slot that met it, if one did."""
        weights = self.weights[self.basis]
        caps = self.caps[self.basis]
        sizes = np.abs(recipe)
        room = np.where(recipe > 0, weights, caps - weights) / (sizes + TINY)
        room[sizes <= LEAST_PIVOT * max(sizes.max(), 1)] = np.inf
        slot = int(room.argmin())
        own_room = self.caps[point] - self.weights[point]
        amount = min(room[slot], own_room)
        self.weights[self.basis] = np.minimum(np.maximum(weights - amount * recipe, 0), caps)
        self.weights[point] += amount
        return slot if amount < own_room else None


def _pivot(panel: Floats, index: int, slot: int) -> None:
    """Rewrite recipes in place for a basis whose ``slot`` the point at ``index`` takes; its row goes to the leaver."""
    leaver = -panel[index] / panel[index, slot]
    leaver[slot] = 1 / panel[index, slot]
    amounts = panel[:, slot].copy()
    panel[:, slot] = 0
    dger(1.0, leaver, amounts, a=panel.T, overwrite_a=1)
    panel[index] = leaver
