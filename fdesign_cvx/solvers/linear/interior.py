"""A primal-dual interior-point method, with Mehrotra's corrector, for a criterion on a few points."""

from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

import numpy as np
from scipy.linalg.lapack import dgesv, dpotrf, dpotrs

from ...arrays import Floats, Indices
from ...criteria.newton import NewtonObjective
from ...results import Limits
from ..limits import affordable, score_bound

MOST_STEPS = 100
PATIENCE = 12  # steps without a smaller gap, after which rounding errors are taken to have won


class Iterate(NamedTuple):
    """Weights inside the limits, and the evidence that they are within ``gap`` of the optimum."""

    gap: float
    weights: Floats
    proof: Floats
    prices: Floats
    #: The share of its way to the lower (negative) or upper (positive) bound that a Newton step takes each weight.
    #: Whatever the scales, this tends to 0 for a weight that stays off its bounds, and to at least 1/2 for the rest.
    drift: Floats


def interior_point(
    objective: NewtonObjective,
    start: Floats,
    limits: Limits | None,
    recentring: float,
    tol: float,
    has_time: Callable[[], bool],
) -> Iterate:
    """Minimise the objective over weights that sum to 1, and return the best iterate.

    ``start`` must lie strictly within the bounds, but need not meet the constraints. ``recentring`` is a guess at its
    relative gap.
    """
    objective.move_to(start)
    path = _Path(objective, start, limits, recentring)
    best, waited = path.iterate(), 0
    with suppress(np.linalg.LinAlgError), np.errstate(all="ignore"):
        while (
            (best.gap > tol or (tol < 1 and not path.steps))
            and waited < PATIENCE
            and path.steps < MOST_STEPS
            and has_time()
        ):
            path.step()
            best, waited = (path.iterate(), 0) if path.gap < max(best.gap, tol) else (best, waited + 1)
    return best


class _Path:
    """The weights, with a price for each equation, and a slack and a dual for each bound and each inequality."""

    def __init__(self, objective: NewtonObjective, weights: Floats, limits: Limits | None, recentring: float) -> None:
        self.objective, self.weights, self.limits, self.steps = objective, weights, limits, 0
        size, self.slacks = len(weights), weights
        self.capped, self.rows, self.bound = np.empty(0, np.intp), np.ones((1, size)), np.ones(1)
        self.levels = np.array([objective.scores @ weights])  # the prices of the equations, the sum first
        if limits is not None:
            self.equations, self.opposites, self.inequalities = _equations(limits)
            order, self.capped = np.r_[self.equations, self.inequalities], np.flatnonzero(limits.upper < 1)
            self.rows, self.bound = np.vstack([self.rows, limits.matrix[order]]), np.r_[1, limits.bound[order]]
            self.levels = np.r_[self.levels, np.zeros(len(self.equations))]
            sizes, spare = np.abs(limits.matrix) @ weights, limits.bound - limits.matrix @ weights
            spare = np.maximum(spare, recentring * np.where(sizes > 0, sizes, 1))[self.inequalities]
            self.slacks = np.r_[weights - limits.lower, (limits.upper - weights)[self.capped], spare]
            self.slacks = np.maximum(self.slacks, 1e-14 * np.r_[affordable(limits), np.ones(len(self.slacks) - size)])
        self.upper, self.general = slice(size, size + len(self.capped)), slice(size + len(self.capped), None)
        self.slack_rows = slice(len(self.levels), None)
        self.pairs = len(self.slacks) + objective.pairs
        self.duals = recentring * (self.levels[0] or objective.unit) / len(self.slacks) / self.slacks
        self.drift = np.zeros(len(self.slacks))
        self._measure()

    def _measure(self) -> None:
        scores, self.prices = self.objective.scores, np.empty(0)
        self.shortfall = self.bound - self.rows @ self.weights
        overstep = 0.0
        if self.limits is not None:
            self.prices = np.empty(len(self.limits.bound))
            self.prices[self.equations], self.prices[self.opposites] = self.levels[1:], -self.levels[1:]
            self.prices[self.inequalities] = self.duals[self.general]
            self.prices = self.prices.clip(0)
            overstep = max(np.abs(self.shortfall[: len(self.levels)]).max(), -self.shortfall.min())
            self.shortfall[self.slack_rows] -= self.slacks[self.general]
        gain = score_bound(self.limits, scores, self.prices) - scores @ self.weights
        self.gap = float((abs(gain) + self.objective.excess) / self.objective.unit + 100 * overstep)

    def iterate(self) -> Iterate:
        drift = np.minimum(self.drift[: len(self.weights)], 0)
        if len(self.capped):
            drift[self.capped] -= np.minimum(self.drift[self.upper], 0)
        return Iterate(self.gap, self.weights, self.objective.proof(), self.prices, drift)

    def step(self) -> None:
        objective = self.objective
        self._factor()
        slackness = float(self.slacks @ self.duals) + objective.slackness(0)
        _, slack_change, dual_change, length = self._direction(0.0, 0.0)
        self.drift = slack_change / self.slacks
        hoped = (self.slacks + length * slack_change) @ (self.duals + length * dual_change)
        hoped += objective.slackness(length)
        # The barrier must not run far ahead of the true gap, which the criterion's curvature holds back.
        lag = min(1.0, 0.03 * self.gap * objective.unit / slackness)
        barrier = max(float(hoped / slackness) ** 3, lag) * slackness / self.pairs
        change, slack_change, dual_change, length = self._direction(barrier, slack_change * dual_change)
        objective.advance(length)
        self.weights = self.weights + length * change
        self.slacks, self.duals = self.slacks + length * slack_change, self.duals + length * dual_change
        self.levels = self.levels + length * self.level_change
        self.steps += 1
        objective.move_to(self.weights)
        self._measure()

    def _factor(self) -> None:
        """Factor the Hessian with the bounds folded in; the sum and the constraints go in its Schur complement."""
        size, self.stiffness = len(self.weights), self.duals / self.slacks
        for jitter in 1e-14, 1e-11, 1e-8:
            matrix = self.objective.hessian()
            diagonal = matrix.reshape(-1)[:: size + 1]
            diagonal += self.stiffness[:size] + jitter * diagonal
            if len(self.capped):
                diagonal[self.capped] += self.stiffness[self.upper]
            self.triangle, failed = dpotrf(matrix.T, lower=1, clean=0, overwrite_a=1)
            if not failed:
                break
        else:
            raise np.linalg.LinAlgError
        self.responses = dpotrs(self.triangle, self.rows.T, lower=1)[0]
        self.schur = self.rows @ self.responses
        if len(self.rows) > 1:
            give = np.r_[np.zeros(len(self.levels)), 1 / self.stiffness[self.general]]
            self.schur += np.diag(give + 1e-14 * self.schur.diagonal() + 1e-300)  # equations may repeat each other

    def _direction(self, barrier: float, correction: Floats | float) -> tuple[Floats, Floats, Floats, float]:
        """Return Newton's changes to the weights, slacks and duals, and how far they can be followed."""
        wanted = (barrier - correction) / self.slacks
        force = self.objective.aim(barrier) + wanted[: len(self.weights)] - self.levels @ self.rows[: len(self.levels)]
        surplus, shortfall = wanted - self.duals, self.shortfall.copy()
        if self.limits is not None:
            force[self.capped] -= wanted[self.upper]
            force -= self.duals[self.general] @ self.rows[self.slack_rows]
            shortfall[self.slack_rows] -= surplus[self.general] / self.stiffness[self.general]
        free = dpotrs(self.triangle, force, lower=1)[0]
        price_change = dgesv(self.schur, self.rows @ free - shortfall)[2]
        change = slack_change = free - self.responses @ price_change
        if self.limits is not None:
            general = (surplus[self.general] - price_change[self.slack_rows]) / self.stiffness[self.general]
            slack_change = np.concatenate([change, -change[self.capped], general])
        dual_change, self.level_change = surplus - self.stiffness * slack_change, price_change[: len(self.levels)]
        shrinking = -min((slack_change / self.slacks).min(), (dual_change / self.duals).min())
        if not np.isfinite(shrinking):
            raise np.linalg.LinAlgError
        return change, slack_change, dual_change, 1 / max(1.0, 1.005 * max(shrinking, self.objective.follow(change)))


def _equations(limits: Limits) -> tuple[Indices, Indices, Indices]:
    """Pair the rows that are each other's opposites, since they leave no interior; then return the other rows."""
    unpaired: dict[bytes, int] = {}
    pairs = []
    for index, row in enumerate(np.column_stack([limits.matrix, limits.bound])):
        if (opposite := unpaired.pop((0.0 - row).tobytes(), None)) is None:
            unpaired[(0.0 + row).tobytes()] = index
        else:
            pairs.append((opposite, index))
    first, second = np.array(pairs, dtype=np.intp).reshape(-1, 2).T
    return first, second, np.setdiff1d(np.arange(len(limits.bound)), pairs)
