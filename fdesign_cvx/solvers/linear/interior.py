"""A primal-dual interior-point method, with Mehrotra's corrector, for a criterion on a few points.

It minimises a convex loss of the weights subject to equations (their sum, and any constraint with equal limits) and
inequalities (lower bounds, caps and the other constraints). Each inequality has a slack and a dual, and the method
follows the central path, on which all their products equal one barrier parameter.
"""

from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from ...arrays import Floats, Indices
from ...classes.cutoff import heed_cutoff
from ...classes.oracle import OutOfTime
from ...criteria.newton import NewtonObjective
from ...results import Limits
from ..limits import affordable, score_bound
from .systems import factored

MOST_STEPS = 100
PATIENCE = 12  # steps without a smaller gap, after which rounding errors are taken to have won
SMALLEST_SLACK = 1e-14  # a start must lie strictly inside
OVERSTEP_PENALTY = 100  # an overstepped constraint counts this many times in the gap, so that it is met first
LEAST_BARRIER_SHARE = 0.03  # of the true gap: the criterion's curvature holds that back, and the barrier must wait
STEP_MARGIN = 1.005  # a step stops this factor short of the boundary


class Iterate(NamedTuple):
    """Weights inside the limits, and the evidence that they are within ``gap`` of the optimum."""

    gap: float
    weights: Floats
    proof: Floats
    prices: Floats
    #: The share of its way to the lower (negative) or upper (positive) bound that a Newton step takes each weight.
    #: Whatever the scales, this tends to 0 for a weight that stays off its bounds, and to at least 1/2 for the rest.
    drift: Floats


class _Step(NamedTuple):
    """Newton's change to each variable, and how far it can be followed."""

    weights: Floats
    slacks: Floats
    duals: Floats
    equation_prices: Floats
    length: float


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
    relative gap. ``has_time`` is asked between steps, and a step is given up at the cutoff.
    """
    objective.move_to(start)
    path = _CentralPath(objective, start, limits, recentring)
    best = path.iterate()
    stalled = 0
    with suppress(np.linalg.LinAlgError, OutOfTime), np.errstate(all="ignore"):
        for steps in range(MOST_STEPS):
            needs_drift = steps == 0 and tol < 1  # which takes a step, even from an optimal start
            if (best.gap <= tol and not needs_drift) or stalled >= PATIENCE or not has_time():
                break
            path.step()
            if path.gap < max(best.gap, tol):
                best = path.iterate()
                stalled = 0
            else:
                stalled += 1
    return best


class _CentralPath:
    """The weights, with a price for each equation, and a slack and a dual for each inequality.

    Attributes
    ----------
    rows, bound
        The sum, then the other equations, then the general inequalities.
    slacks, duals
        Those of the lower bounds, then of the caps, then of the general inequalities.
    """

    def __init__(self, objective: NewtonObjective, weights: Floats, limits: Limits | None, recentring: float) -> None:
        self.objective = objective
        self.weights = weights
        self.limits = limits
        self.rows = np.ones((1, len(weights)))
        self.bound = np.ones(1)
        self.equation_prices = np.array([objective.scores @ weights])
        self.capped: Indices = np.empty(0, np.intp)
        self.slacks = weights
        if limits is not None:
            self._add_limits(limits, recentring)

        first_general = len(weights) + len(self.capped)
        self.of_lower_bounds = slice(len(weights))
        self.of_caps = slice(len(weights), first_general)
        self.of_general = slice(first_general, None)
        self.equation_rows = slice(len(self.equation_prices))
        self.general_rows = slice(len(self.equation_prices), None)

        barrier = recentring * (self.equation_prices[0] or objective.unit) / len(self.slacks)
        self.duals = barrier / self.slacks
        self.drift = np.zeros(len(self.slacks))
        self._measure()

    def _add_limits(self, limits: Limits, recentring: float) -> None:
        self.equations, self.opposites, self.inequalities = _paired_rows(limits)
        order = np.r_[self.equations, self.inequalities]
        self.rows = np.vstack([self.rows, limits.matrix[order]])
        self.bound = np.r_[1, limits.bound[order]]
        self.equation_prices = np.r_[self.equation_prices, np.zeros(len(self.equations))]
        self.capped = np.flatnonzero(limits.upper < 1)

        # A constraint that the start oversteps gets a slack all the same, and the steps make up the difference.
        sizes = np.abs(limits.matrix) @ self.weights
        spare = np.maximum(limits.bound - limits.matrix @ self.weights, recentring * np.where(sizes > 0, sizes, 1))
        smallest = SMALLEST_SLACK * affordable(limits)
        self.slacks = np.r_[
            np.maximum(self.weights - limits.lower, smallest),
            np.maximum(limits.upper - self.weights, smallest)[self.capped],
            np.maximum(spare, SMALLEST_SLACK)[self.inequalities],
        ]

    def _measure(self) -> None:
        """Work out the constraints' prices and residuals, and the relative gap that they prove."""
        self.residuals = self.bound - self.rows @ self.weights
        self.prices: Floats = np.empty(0)
        overstep = 0.0
        if self.limits is not None:
            prices = np.empty(len(self.limits.bound))
            prices[self.equations] = self.equation_prices[1:]
            prices[self.opposites] = -self.equation_prices[1:]
            prices[self.inequalities] = self.duals[self.of_general]
            self.prices = prices.clip(0)
            overstep = max(np.abs(self.residuals[self.equation_rows]).max(), -self.residuals.min())
            self.residuals[self.general_rows] -= self.slacks[self.of_general]
        scores = self.objective.scores
        gain = score_bound(self.limits, scores, self.prices) - scores @ self.weights
        self.gap = float((abs(gain) + self.objective.excess) / self.objective.unit + OVERSTEP_PENALTY * overstep)

    def iterate(self) -> Iterate:
        drift = np.minimum(self.drift[self.of_lower_bounds], 0)
        if len(self.capped):
            drift[self.capped] -= np.minimum(self.drift[self.of_caps], 0)
        return Iterate(self.gap, self.weights, self.objective.proof(), self.prices, drift)

    def step(self) -> None:
        """Take a predictor step with no barrier to see how low the barrier can go, and then the real step."""
        self._factor()
        predictor = self._newton_step(barrier=0.0, correction=0.0)
        self.drift = predictor.slacks / self.slacks
        step = self._newton_step(self._next_barrier(predictor), correction=predictor.slacks * predictor.duals)
        heed_cutoff()
        self.objective.advance(step.length)
        self.weights = self.weights + step.length * step.weights
        self.slacks = self.slacks + step.length * step.slacks
        self.duals = self.duals + step.length * step.duals
        self.equation_prices = self.equation_prices + step.length * step.equation_prices
        self.objective.move_to(self.weights)
        self._measure()

    def _next_barrier(self, predictor: _Step) -> float:
        """Mehrotra's rule: shrink the barrier by the cube of the predictor's progress."""
        objective, length = self.objective, predictor.length
        now = float(self.slacks @ self.duals) + objective.slackness(0)
        predicted = (self.slacks + length * predictor.slacks) @ (self.duals + length * predictor.duals)
        predicted += objective.slackness(length)
        least_share = min(1.0, LEAST_BARRIER_SHARE * self.gap * objective.unit / now)
        return max(float(predicted / now) ** 3, least_share) * now / (len(self.slacks) + objective.pairs)

    def _factor(self) -> None:
        """Factor Newton's system, in which the bounds only add to the diagonal of the Hessian."""
        self.barrier_diagonal = self.duals / self.slacks
        bounds = self.barrier_diagonal
        slack_diagonal = np.zeros(len(self.rows))
        if self.limits is not None:
            bounds = bounds[self.of_lower_bounds].copy()
            bounds[self.capped] += self.barrier_diagonal[self.of_caps]
            slack_diagonal[self.general_rows] = 1 / self.barrier_diagonal[self.of_general]
        hessian = self.objective.hessian()
        heed_cutoff()
        self.system = factored(hessian, bounds, self.rows, slack_diagonal)

    def _newton_step(self, barrier: float, correction: Floats | float) -> _Step:
        """Aim for ``slacks * duals == barrier``, less the second-order ``correction`` that a predictor showed."""
        heed_cutoff()
        aimed_duals = (barrier - correction) / self.slacks
        dual_residuals = aimed_duals - self.duals
        rhs = self.objective.aim(barrier) + aimed_duals[self.of_lower_bounds]
        rhs -= self.equation_prices @ self.rows[self.equation_rows]
        residuals = self.residuals
        general_diagonal = self.barrier_diagonal[self.of_general]
        if self.limits is not None:
            rhs[self.capped] -= aimed_duals[self.of_caps]
            rhs -= self.duals[self.of_general] @ self.rows[self.general_rows]
            residuals = residuals.copy()
            residuals[self.general_rows] -= dual_residuals[self.of_general] / general_diagonal

        weights, prices = self.system.solve(rhs, residuals)
        slacks = weights
        if self.limits is not None:
            general = (dual_residuals[self.of_general] - prices[self.general_rows]) / general_diagonal
            slacks = np.concatenate([weights, -weights[self.capped], general])
        duals = dual_residuals - self.barrier_diagonal * slacks

        shrinking = -min((slacks / self.slacks).min(), (duals / self.duals).min())
        if not np.isfinite(shrinking):
            raise np.linalg.LinAlgError
        length = 1 / max(1.0, STEP_MARGIN * max(shrinking, self.objective.follow(weights)))
        return _Step(weights, slacks, duals, prices[self.equation_rows], length)


def _paired_rows(limits: Limits) -> tuple[Indices, Indices, Indices]:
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
