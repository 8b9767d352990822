"""Checking a design on a Hölder class. The limits here are those of the differences: twice the members'."""

from collections.abc import Callable

import numpy as np

from ..classes.holder import HolderClass
from .case import Case, Recomputed, recompute
from .finite import from_rows

ATTEMPTS = 4
ORDER_ONE = 30  # the factor by which an answer may differ from its unit
SETTINGS = {"max_threads": 1, "tol_feas": 1e-11, "tol_gap_rel": 1e-9, "tol_gap_abs": 1e-9}


@recompute.register
def _holder(functions: HolderClass, case: Case) -> Recomputed:
    assert not callable(case.nu0)
    places, limits = functions.places, (2 * functions.constant, 2 * functions.amplitude)
    shapes = Smooth(places[:, 0], *limits) if functions.beta == 2 else Rough(places, functions.beta, *limits)
    rows = shapes.differences(case.witnesses)
    value = shapes.value(case.effective_weights, case.nu0)
    return from_rows(case, None if rows is None else (rows, rows), value, shapes.rounding)


class Rough:
    """``|h(x) - h(y)| <= constant * |x - y|**beta`` with ``beta <= 1``, and ``|h| <= amplitude``."""

    rounding = 0.0

    def __init__(self, places: np.ndarray, beta: float, constant: float, amplitude: float) -> None:
        self.places = places
        self.beta = beta
        self.constant = constant
        self.amplitude = amplitude

    def differences(self, witnesses: np.ndarray) -> np.ndarray | None:
        """Return the cones with these tips and heights; the triangle inequality makes each a difference."""
        if witnesses.shape[1] != 2 or not np.isin(witnesses[:, 0], np.arange(len(self.places))).all():
            return None
        heights = np.minimum(witnesses[:, 1], self.amplitude)
        return np.array([np.maximum(top - self._falls(int(tip)), 0) for tip, top in zip(witnesses[:, 0], heights)])

    def value(self, weights: np.ndarray, nu0: float) -> float:
        return max(self._value_at(self._falls(tip), weights, nu0) for tip in range(len(weights)))

    def _value_at(self, falls: np.ndarray, weights: np.ndarray, nu0: float) -> float:
        """No difference of a given height is smaller than the cone; Newton's method finds the hardest height."""
        height = self.amplitude
        while (moment := weights @ (inside := falls * (falls < height))) > 0:
            if not (lower := (nu0 + weights @ inside**2) / moment) < height:
                break
            height = lower
        coverage = weights @ np.maximum(1 - falls / height, 0) ** 2 + nu0 / height / height
        return float(1 / coverage) if coverage > 1e-28 * weights.max() or nu0 else np.inf

    def _falls(self, tip: int) -> np.ndarray:
        return self.constant * np.linalg.norm(self.places - self.places[tip], axis=1) ** self.beta


class Smooth:
    """``|h''| <= constant`` on a line, and ``|h| <= amplitude`` at the points."""

    rounding = 1e-5  # the value comes from a conic solver's multipliers

    def __init__(self, places: np.ndarray, constant: float, amplitude: float) -> None:
        grid, self.ranks = np.unique(places, return_inverse=True)
        self.gaps = np.diff(grid)
        self.constant = constant
        self.amplitude = amplitude

    def differences(self, witnesses: np.ndarray) -> np.ndarray | None:
        """Return the values, shrunk if need be until they and the slopes beside them are within the limits."""
        if witnesses.shape[1] != 2 * len(self.gaps) + 2:
            return None
        values, slopes = np.hsplit(witnesses, 2)
        # Across a tiny gap, the rounding of values and slopes would pass for a large curvature.
        rises = np.abs(2 * np.diff(values) - self.gaps * (slopes[:, 1:] + slopes[:, :-1]))
        halves, bends = (
            np.maximum(change - 1e-12 * np.abs(part).max(axis=1, keepdims=True), 0) / self.gaps**power
            for change, part, power in [(rises, values, 2), (np.abs(np.diff(slopes)), slopes, 1)]
        )
        curvatures = (halves + np.hypot(halves, bends)).max(axis=1, initial=0)
        excess = np.maximum(curvatures / self.constant, np.abs(values).max(axis=1) / self.amplitude)
        return values[:, self.ranks] / np.maximum(excess, 1)[:, None]

    def value(self, weights: np.ndarray, nu0: float) -> float:
        """Bound V from above by the dual of the solver's problem.

        Take any G that is linear between the points and zero beyond them, with jumps J in its slope. By parts,
        ``J @ h <= constant * integral(|G|)``. So if ``h(x) = (a + J + b) @ h``, Cauchy and Schwarz give
        ``V(x) <= sum(a**2 / weights) + (constant * integral(|G|) + amplitude * sum(|b|))**2 / nu0``.
        """
        weights = np.bincount(self.ranks, weights)
        if not nu0:
            return float(1 / weights.min()) if weights.all() else np.inf
        programs = [self._program(weights, nu0, is_graded) for is_graded in (False, True)]
        worst = 0.0
        for target in np.eye(len(weights)):
            # Every bound is valid, so one that would raise the maximum is sought again in other units.
            bound = self.amplitude**2 / nu0
            for attempt in programs:
                unit = max(worst, 1.0)
                for _ in range(ATTEMPTS):
                    if bound <= worst * (1 + self.rounding / 10):
                        break
                    bound = min(bound, attempt(target, unit))
                    # The solver is accurate only if its answer is of order one.
                    if unit / ORDER_ONE < max(bound, 1.0) < ORDER_ONE * unit:
                        break
                    unit = max(bound, 1.0)
            worst = max(worst, bound)
        return worst

    def _program(self, weights: np.ndarray, nu0: float, is_graded: bool) -> Callable[[np.ndarray, float], float]:
        """Return a function that bounds V at a target, given roughly how large it is.

        G is measured in one unit; or, if it ``is_graded``, in a smaller one beside a long gap, where it is dear.
        """
        import cvxpy as cp

        size = len(weights)
        roots = np.sqrt(weights)
        typical = self.gaps.sum() / np.sqrt(size) / 10 or 1.0
        curving = self.constant / np.sqrt(nu0)
        reaching = self.amplitude / np.sqrt(nu0)
        gaps = np.pad(self.gaps, 1, constant_values=typical)  # G is zero on the two spare ones
        units = np.full(size + 2, typical)
        if is_graded:
            units = np.pad(np.minimum(typical, 1 / (curving * np.maximum(gaps[1:], gaps[:-1]))), 1, mode="edge")
        gap_units = np.maximum(units[1:], units[:-1])

        target = cp.Parameter(size)
        scaled = cp.Variable(size)  # a / sqrt(weights)
        rest = cp.Variable(size)  # b
        kernel = cp.Variable(size + 2)  # G
        slopes = cp.Variable(size + 1)
        spans = cp.Variable(size + 1)
        areas = cp.Variable(size + 1, nonneg=True)
        left = cp.multiply(units[:-1] / gap_units, kernel[:-1])
        right = cp.multiply(units[1:] / gap_units, kernel[1:])
        longer = np.maximum(gaps, gap_units)
        # A gap's mean of |G| is the least (span + middle**2 / span) / 2 with span >= |right - left| / 2.
        constraints = [
            cp.SOC(areas, cp.vstack([(left + right) / 2, areas - spans]), axis=0),
            cp.abs(right - left) <= 2 * spans,
            cp.multiply(roots, scaled) + cp.diff(slopes) + rest / max(reaching, 1) == target,
            cp.multiply(gap_units / longer, right - left) == cp.multiply(gaps / longer, slopes),
            kernel[[0, -1]] == 0,
            slopes[[0, -1]] == 0,
        ]
        bias = (curving * gaps * gap_units) @ areas + min(reaching, 1) * cp.norm1(rest)
        shrink = cp.Parameter(nonneg=True)
        problem = cp.Problem(cp.Minimize(cp.sum_squares(shrink * scaled) + cp.square(shrink * bias)), constraints)

        def attempt(place: np.ndarray, expected: float) -> float:
            target.value = place
            shrink.value = expected**-0.5
            # Step by step, since `problem.solve` would warn of an inaccuracy that `_bound` allows for.
            data, chain, inverse = problem.get_problem_data("CLARABEL", solver_opts={})
            solution = chain.invert(chain.solve_via_data(problem, data, solver_opts=dict(SETTINGS)), inverse)
            if solution.status in cp.settings.SOLUTION_PRESENT:
                problem.unpack(solution)
            if scaled.value is None:
                return np.inf
            a, b, heights, rises = (np.array(part.value) for part in (scaled, rest, kernel, slopes))
            # Heights lose accuracy across a short gap, and slopes across a long one. Either gives a valid bound.
            heights = np.pad((heights * units)[2:-2], 1)[:size]
            rises = rises[1:-1] - rises[1:-1] @ self.gaps / (self.gaps.sum() or 1)  # so that G returns to zero
            kernels = [(heights, np.diff(heights) / self.gaps), (np.r_[0, (rises * self.gaps).cumsum()], rises)]
            return min(self._bound(place, roots, nu0, a, b / max(reaching, 1), *each) for each in kernels)

        return attempt

    def _bound(self, target: np.ndarray, roots: np.ndarray, nu0: float, *parts: np.ndarray) -> float:
        """Recompute the bound, so that it holds however inaccurate the solver was."""
        scaled, rest, kernel, slopes = parts
        left = kernel[:-1]
        right = kernel[1:]
        total = np.abs(left) + np.abs(right)
        means = np.divide(left**2 + right**2, total, out=total, where=left * right < 0) / 2
        bias = self.constant * self.gaps @ means + self.amplitude * np.abs(rest).sum()
        # What the three parts miss of h(x) is at most this share of h's peak.
        missed = np.abs(roots * scaled + np.diff(slopes, prepend=0, append=0) + rest - target).sum()
        return float((scaled @ scaled + bias**2 / nu0) / (1 - missed) ** 2) if missed < 1 else np.inf
