"""For ``beta = 2`` the hardest difference at x is a quadratic spline, found by a second-order cone program.

Values g and slopes p at two knots a ``gap`` apart belong to a function with ``|g''| <= K`` exactly if::

    |defect| + bend**2 / K <= K,  where  bend = (p1 - p0) / gap,  defect = 4 (g1 - g0 - gap (p0 + p1) / 2) / gap**2

With ``g = h / h(x)``, K is ``constant / h(x)``, so ``1 / V = nu0 (K / constant)**2 + weights @ g**2`` is convex.
"""

import clarabel
import numpy as np
from scipy import sparse

from ...arrays import Floats, Indices
from ...errors import DesignError

ACCURACY = 1e-5  # a program whose two bounds are further apart than this share has failed


class Splines:
    """Functions on a line with ``|h''| <= constant``, and ``|h| <= amplitude`` at the points.

    A witness is the values at the distinct points, in ascending order, and then the slopes there.
    """

    def __init__(self, places: Floats, constant: float, amplitude: float) -> None:
        self.grid, self.ranks = np.unique(places, return_inverse=True)
        self.constant, self.amplitude = constant, amplitude
        self.settings = {"verbose": False, "tol_gap_abs": 1e-10, "tol_gap_rel": 1e-9, "tol_feas": 1e-9}

    def hardest_at(self, targets: Indices, weights: Floats, nu0: float) -> tuple[Floats, Floats]:
        """Return the witness of the hardest difference at each target, and its V there."""
        weights = np.bincount(self.ranks, weights)
        witnesses = np.array([self._hardest(rank, weights, nu0) for rank in self.ranks[targets]])
        heights = witnesses[np.arange(len(targets)), self.ranks[targets]]
        with np.errstate(divide="ignore", over="ignore"):
            squares = np.square(witnesses[:, : len(weights)] / heights[:, None])
            return witnesses, 1 / (np.square(np.sqrt(nu0) / heights) + squares @ weights)

    def values(self, witnesses: Floats) -> Floats:
        """Return the differences at all the points."""
        return witnesses[:, self.ranks]

    def _hardest(self, target: int, weights: Floats, nu0: float) -> Floats:
        size = len(self.grid)
        if not nu0 or size == 1:  # any shape is allowed if it is low enough, and a spike is the hardest
            return self._largest_multiple(np.eye(1, size, target)[0], np.zeros(size))[0]
        # Points without weight need no knot, unless the spline breaks the amplitude there.
        for knots in np.union1d(weights.nonzero()[0], [0, target, size - 1]), np.arange(size):
            values, slopes, least = self._solve(knots, int(knots.searchsorted(target)), weights[knots], nu0)
            witness, height = self._largest_multiple(*_interpolate(self.grid[knots], values, slopes, self.grid))
            error = (nu0 / height**2 + weights @ (witness[:size] / height) ** 2) / least - 1
            if error < 1e-7 or (len(knots) == size and error < ACCURACY):
                return witness
        raise DesignError(
            f"The hardest smooth difference at {self.grid[target]:g} could not be found accurately. Merge points that "
            "nearly coincide, or choose another nu0."
        )

    def _largest_multiple(self, values: Floats, slopes: Floats) -> tuple[Floats, float]:
        """Scale a shape until it meets a limit of the class, so that it is a member whatever the solver's error."""
        curvature = _curvatures(self.grid, values, slopes)[0].max(initial=0)
        factor = 1 / max(curvature / self.constant, np.abs(values).max() / self.amplitude)
        return factor * np.r_[values, slopes], factor

    def _solve(self, knots: Indices, target: int, weights: Floats, nu0: float) -> tuple[Floats, Floats, float]:
        """Return g and p at the knots, and a lower bound on ``1 / V``. The variables are g, p and K."""
        length, count = np.ptp(self.grid), len(knots)
        # The width of a typical bump is the unit of length, and its cost the unit of cost.
        width = np.clip(
            (50 * nu0 * length / (weights.sum() or 1)) ** 0.2 / self.constant**0.4, length / len(self.grid), length
        )
        gaps, steepness = np.diff(self.grid[knots]) / width, self.constant * width**2
        costs = np.r_[weights, np.zeros(count), nu0 / steepness**2]
        unit = costs[-1] * max(1, steepness / self.amplitude) ** 2 + weights.sum() * width / length / 4
        matrix, bound, cones = _constraints(gaps, target, self.amplitude / steepness)
        settings = clarabel.DefaultSettings()
        for name, value in self.settings.items():
            setattr(settings, name, value)
        order = np.arange(len(costs) + 1)
        quadratic = sparse.csc_array((2 * costs / unit, order[:-1], order))
        solution = clarabel.DefaultSolver(quadratic, np.zeros(len(costs)), matrix, bound, cones, settings).solve()
        x = np.array(solution.x) / solution.x[target]
        return x[:count], x[count:-1] / width, solution.obj_val_dual * unit


def _constraints(gaps: Floats, target: int, ceiling: float) -> tuple[sparse.csc_array, Floats, list]:
    """Return Clarabel's ``bound - matrix @ x in cones``: ``g[target] = 1``, ``|g| <= ceiling * K``, and the gaps'."""
    count, ones = len(gaps) + 1, np.ones(len(gaps))
    g, k = np.arange(count), np.full(count, 2 * count)
    defect = np.column_stack([-4 / gaps**2, 4 / gaps**2, -2 / gaps, -2 / gaps, 0 * ones])
    bend = np.column_stack([0 * ones, 0 * ones, -1 / gaps, 1 / gaps, 0 * ones])
    last = np.eye(5)[4]
    # K (K - defect) >= bend**2 says that (2 K - defect, defect, 2 bend) is in the cone; likewise for -defect.
    entries = np.stack([2 * last - defect, defect, 2 * bend, 2 * last + defect, defect, 2 * bend], axis=1)
    entries *= np.minimum(gaps, 1)[:, None, None]
    columns = np.column_stack([g[:-1], g[1:], count + g[:-1], count + g[1:], k[1:]]).repeat(6, axis=0)
    scale = max(ceiling, 1)
    data = np.r_[-1, np.tile([1 / scale, ceiling / scale, -1 / scale, ceiling / scale], count), entries.ravel()]
    indices = np.r_[target, np.column_stack([g, k, g, k]).ravel(), columns.ravel()]
    starts = np.r_[0, 1 + 2 * np.arange(2 * count), 1 + 4 * count + 5 * np.arange(len(columns) + 1)]
    matrix = sparse.csr_array((-data, indices, starts)).tocsc()
    matrix.eliminate_zeros()
    cones = [clarabel.ZeroConeT(1), clarabel.NonnegativeConeT(2 * count)]
    return matrix, np.eye(1, matrix.shape[0])[0], cones + [clarabel.SecondOrderConeT(3)] * (2 * len(gaps))


def _curvatures(knots: Floats, values: Floats, slopes: Floats) -> tuple[Floats, Floats, Floats]:
    """Return the least K that bridges each gap, with the gap's defect and bend."""
    gaps = np.diff(knots)
    defects, bends = (4 * np.diff(values) / gaps - 2 * (slopes[1:] + slopes[:-1])) / gaps, np.diff(slopes) / gaps
    return (np.abs(defects) + np.hypot(defects, 2 * bends)) / 2, defects, bends


def _interpolate(knots: Floats, values: Floats, slopes: Floats, grid: Floats) -> tuple[Floats, Floats]:
    """Bridge each gap by two parabolas, which curve equally and oppositely; return values and slopes on the grid."""
    sizes, defects, bends = _curvatures(knots, values, slopes)
    first = np.copysign(np.maximum(sizes, 1e-300), defects)
    turns = np.diff(knots) * (1 + bends / first) / 2
    gap = knots[1:-1].searchsorted(grid, "right")
    along = grid - knots[gap]
    beyond = np.maximum(along - turns[gap], 0)
    curve = values[gap] + slopes[gap] * along + first[gap] * (along**2 / 2 - beyond**2)
    return curve, slopes[gap] + first[gap] * (along - 2 * beyond)
