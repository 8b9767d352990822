"""For ``beta = 2`` the hardest difference at x is a quadratic spline, found by a second-order cone program.

Values g and slopes p at two knots a ``gap`` apart belong to a function with ``|g''| <= K`` exactly if::

    |defect| + bend**2 / K <= K,  where  bend = (p1 - p0) / gap,  defect = 4 (g1 - g0 - gap (p0 + p1) / 2) / gap**2

With ``g = h / h(x)``, K is ``constant / h(x)``, so ``1 / V = nu0 (K / constant)**2 + weights @ g**2`` is convex.
"""

import clarabel
import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from ...arrays import Floats, Indices, Mask
from ...backends.threads import share_out
from ...errors import DesignError

# For each attempt: the share by which the two bounds on V may differ, and a factor on the unit of length.
ATTEMPTS = (1e-7, 1), (1e-7, 1), (1e-7, 1), (1e-7, 0.1), (1e-7, 10), (1e-5, 1), (1e-5, 0.1), (1e-5, 10), (1e-5, 0.01)
SETTINGS = {"verbose": False, "max_threads": 1, "tol_gap_abs": 1e-10, "tol_gap_rel": 1e-9, "tol_feas": 1e-9}
KNOT_CELLS = 10_000  # a knot costs the solver about as much as a pass over so many cells of a table


class Splines:
    """Functions on a line with ``|h''| <= constant``, and ``|h| <= amplitude`` at the points.

    A witness is the values at the distinct points, in ascending order, and then the slopes there.
    """

    at_once = 16  # targets between two looks at the clock
    accuracy = 2 * max(ATTEMPTS)[0]  # of V

    def __init__(self, places: Floats, constant: float, amplitude: float) -> None:
        self.grid, self.ranks = np.unique(places, return_inverse=True)
        self.constant = constant
        self.amplitude = amplitude

    def hardest_at(self, targets: Indices, weights: Floats, nu0: float) -> tuple[Floats, Floats]:
        """Return the witness of the hardest difference at each target, and its V there."""
        weights = np.bincount(self.ranks, weights).astype(float)
        witnesses = np.empty((len(targets), 2 * len(weights)))

        def find(block: slice) -> None:
            witnesses[block] = [self._hardest(rank, weights, nu0) for rank in self.ranks[targets[block]]]

        share_out(find, len(targets), KNOT_CELLS * int(np.count_nonzero(weights)), cells=1)
        heights = witnesses[np.arange(len(targets)), self.ranks[targets]]
        with np.errstate(divide="ignore", over="ignore"):
            squares = np.square(witnesses[:, : len(weights)] / heights[:, None])
            return witnesses, 1 / (np.square(np.sqrt(nu0) / heights) + squares @ weights)

    def values(self, witnesses: Floats) -> Floats:
        """Return the differences at all the points."""
        return witnesses[:, self.ranks]

    def reach(self, known: Indices, limits: Floats) -> Floats:
        """Return the largest ``|h|`` at each point, given ``limits`` on it at the ``known`` ones."""
        ranks, firsts = np.unique(self.ranks[known], return_index=True)
        knots = self.grid[ranks]
        x = self.grid[self.ranks]
        before = x - knots[np.maximum(knots.searchsorted(x, "right") - 1, 0)]
        after = knots[np.minimum(knots.searchsorted(x), len(knots) - 1)] - x
        return (
            np.interp(x, knots, limits[firsts], left=np.inf, right=np.inf) + self.constant * np.abs(before * after) / 2
        )

    def conflicts(self, positions: Indices, lower: Floats, upper: Floats) -> Floats:
        """Return by how much the limits at each position are out of reach of a chord between two others."""
        x = self.grid[self.ranks[positions]]
        excess = np.empty(len(positions))
        for i, here in enumerate(x):
            left, right = np.ix_(x <= here, x > here)
            before = here - x[left]
            after = x[right] - here
            floor, ceiling = ((end[left] * after + end[right] * before) / (before + after) for end in (lower, upper))
            sag = self.constant * before * after / 2
            excess[i] = (np.maximum(lower[i] - ceiling, floor - upper[i]) - sag).max(initial=-np.inf)
        return excess

    def _hardest(self, target: int, weights: Floats, nu0: float) -> Floats:
        size = len(self.grid)
        if not nu0 or size == 1:  # any shape is allowed if it is low enough, and a spike is the hardest
            height = (self.constant * np.diff(self.grid) ** 2 / 4).min(initial=self.amplitude)
            return height * np.eye(1, 2 * size, target)[0]
        # Points without weight need no knot, and no point needs a limit, unless the spline breaks the amplitude there.
        is_knot = weights > 0
        is_knot[[0, target, -1]] = True
        is_limited = np.zeros(size, bool)
        cost = np.inf
        attempts = list(ATTEMPTS)
        while attempts:
            knots = (is_knot | is_limited).nonzero()[0]
            accuracy, stretch = attempts[0]
            width, unit = self._units(weights.sum(), nu0, cost)
            slope, bends, defects, least = self._solve(
                knots, target, weights, is_limited, nu0, stretch * width, unit, is_careful=cost < np.inf
            )
            values, slopes, curvature = _spline(self.grid[knots], bends, defects, self.grid)
            tilt = slope - slopes[target]
            values += 1 - values[target] + tilt * (self.grid - self.grid[target])
            # Scaled until it meets a limit, the spline is a member whatever the solver's error.
            height = 1 / max(curvature / self.constant, np.abs(values).max() / self.amplitude)
            if (reached := float(nu0 / height**2 + weights @ values**2)) < cost:
                cost = reached
                witness = height * np.concatenate([values, slopes + tilt])
            if abs(cost - least) < accuracy * cost:
                return witness
            is_over = height * np.abs(values) > self.amplitude * (1 - 1e-9)
            if (is_over & ~is_limited).any():
                is_limited |= is_knot if (is_over & is_knot & ~is_limited).any() else True
            else:
                attempts.pop(0)
        raise DesignError(f"The hardest difference at {self.grid[target]:g} was not found accurately; raise nu0.")

    def _units(self, total_weight: float, nu0: float, cost: float) -> tuple[float, float]:
        """Return units of length and of cost, since the solver is accurate only if its answer is of order one.

        They are those of a bump that has the least ``cost`` known so far, or at first, of a typical bump under even
        weights.
        """
        length = self.grid[-1] - self.grid[0]
        if cost < np.inf:
            return min(max((nu0 / cost) ** 0.25 / self.constant**0.5, np.diff(self.grid).min()), length), cost
        width = (50 * nu0 * length / (total_weight or 1)) ** 0.2 / self.constant**0.4
        width = min(max(width, length / len(self.grid)), length)
        return width, nu0 / min(self.constant * width**2, self.amplitude) ** 2 + total_weight * width / length / 4

    def _solve(
        self,
        knots: Indices,
        target: int,
        weights: Floats,
        is_limited: Mask,
        nu0: float,
        width: float,
        cost: float,
        *,
        is_careful: bool,
    ) -> tuple[float, Floats, Floats, float]:
        """Return the slope at the target, each gap's bend and defect, and a lower bound on ``1 / V``."""
        count = len(knots)
        tip = int(knots.searchsorted(target))
        gaps = np.diff(self.grid[knots]) / width
        steepness = self.constant * width**2
        costs = np.concatenate([weights[knots], np.zeros(3 * count - 2), [nu0 / steepness**2]])
        order = np.arange(len(costs) + 1)
        settings = clarabel.DefaultSettings()
        settings.iterative_refinement_enable = is_careful  # it takes a third of the time, and is seldom needed
        for name, value in SETTINGS.items():
            setattr(settings, name, value)
        quadratic = sparse.csc_array((2 * costs / cost, order[:-1], order))
        matrix, bound, cones = _constraints(gaps, tip, is_limited[knots].nonzero()[0], self.amplitude / steepness)
        solution = clarabel.DefaultSolver(quadratic, np.zeros(len(costs)), matrix, bound, cones, settings).solve()
        x = np.array(solution.x)
        # The solver excuses a residual that is small beside x. Where x is large, that alone can spoil the dual bound.
        pulls = matrix.data * np.array(solution.z)[matrix.indices]
        residual = quadratic.data * x + np.add.reduceat(pulls, matrix.indptr[:-1])
        least = solution.obj_val_dual - np.abs(residual) @ np.abs(x)
        bends, defects = x[2 * count : -1].reshape(2, -1) / width**2
        return x[count + tip] / width, bends, defects, least * cost


def _constraints(gaps: Floats, target: int, limited: Indices, ceiling: float) -> tuple[sparse.csc_array, Floats, list]:
    """Return Clarabel's ``bound - matrix @ x in cones``, for x made of g, p, the bends, the defects and K.

    Bends and defects are variables of their own, so that nothing is divided by a gap, which may be tiny.
    """
    count = len(gaps) + 1
    g = np.arange(count - 1)  # at each gap's left end
    p = count + g
    bend = 2 * count + g
    defect = 3 * count - 1 + g
    k = np.full(count - 1, 4 * count - 2)
    ties = 1 + 2 * g
    limits = 2 * count - 1 + 2 * np.arange(len(limited))
    cones = 2 * count - 1 + 2 * len(limited) + 6 * g
    one = np.ones(count - 1)
    share = np.full(len(limited), 1 / max(ceiling, 1))

    terms: list[tuple[ArrayLike, ArrayLike, ArrayLike]] = [([0], [target], [-1.0])]  # rows, columns, coefficients
    terms += [(ties, p + 1, one), (ties, p, -one), (ties, bend, -gaps)]
    terms += [(ties + 1, g + 1, one), (ties + 1, g, -one), (ties + 1, defect, -(gaps**2) / 4)]
    terms += [(ties + 1, p + 1, -gaps / 2), (ties + 1, p, -gaps / 2)]
    for side, sign in enumerate([1, -1]):
        terms += [(limits + side, limited, sign * share), (limits + side, 0 * limited + k[0], ceiling * share)]
        # K (K - defect) >= bend**2 says that (2 K - defect, defect, 2 bend) is in the cone; likewise for -defect.
        rows = cones + 3 * side
        terms += [(rows, k, 2 * one), (rows, defect, -sign * one), (rows + 1, defect, one), (rows + 2, bend, 2 * one)]
    rows, columns, entries = map(np.concatenate, zip(*terms))
    order = np.lexsort([rows, columns])
    starts = columns[order].searchsorted(np.arange(4 * count))
    matrix = sparse.csc_array((-entries[order], rows[order], starts), shape=(cones[-1] + 6, 4 * count - 1))
    kinds = [clarabel.ZeroConeT(2 * count - 1), clarabel.NonnegativeConeT(2 * len(limited))]
    return matrix, np.eye(1, matrix.shape[0])[0], kinds + [clarabel.SecondOrderConeT(3)] * (2 * len(gaps))


def _spline(knots: Floats, bends: Floats, defects: Floats, grid: Floats) -> tuple[Floats, Floats, float]:
    """Return values and slopes on the grid, both zero at its start, and the largest curvature.

    Each gap is bridged by two parabolas that curve equally and oppositely.
    """
    gaps = np.diff(knots)
    sizes = (np.abs(defects) + np.hypot(defects, 2 * bends)) / 2
    slopes = np.append(0, (bends * gaps).cumsum())
    values = np.append(0, (gaps * (slopes[1:] + slopes[:-1]) / 2 + defects * gaps**2 / 4).cumsum())
    first = np.copysign(np.maximum(sizes, 1e-300), defects)
    gap = knots[1:-1].searchsorted(grid, "right")
    along = grid - knots[gap]
    beyond = np.maximum(along - (gaps * (1 + bends / first) / 2)[gap], 0)
    curve = values[gap] + slopes[gap] * along + first[gap] * (along**2 / 2 - beyond**2)
    return curve, slopes[gap] + first[gap] * (along - 2 * beyond), sizes.max()
