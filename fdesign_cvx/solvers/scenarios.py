"""Minimising a loss over scenarios: the interior-point method on a working set of points, and a bound over all."""

from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..arrays import Floats, Indices, reciprocal, smallest, spread_sample, support_of, union
from ..classes.cutoff import cut_off_at
from ..classes.oracle import OutOfTime
from ..clock import Clock
from ..criteria.scenario_class import ScenarioClass, ScenarioProblem
from ..criteria.scenario_losses import mixed_squares
from ..criteria.scenario_newton import MeanNewton, WorstNewton
from ..errors import DesignError, InfeasibleError, InputError, argument
from ..results import Limits
from .bounds import BestBounds
from .limits import FEASIBLE, affordable, best_response, is_feasible, net_scores, score_bound, spread_weights
from .linear.interior import interior_point

PILOT_SHARE = 1 / 3  # of a time limit
PILOT_TOL = 0.01  # the pilot's few scenarios are no nearer to the prior than this
FIRST_POINTS = 20  # and three more for each parameter
NEW_POINTS = 8  # of each kind join the working set in a round
MOST_CELLS = 200_000_000  # of the working set's information matrices, or of its Hessian
COLD = 0.5  # a cold start moves this far towards equal weights
RECENTRING_PER_GAP = 3  # and a warm one this far
LEAST_RECENTRING = 1e-4
GAP_REDUCTION = 100  # what a round aims for, beside the gap that it starts from or else the tolerance
LOOSEST_TOL = 1e-3  # with less accuracy, the points that are leaving could not be told from the rest
PATIENCE = 8  # rounds in which the gap may fail to shrink
LEAVING = 0.3, 0.8  # ever more careful limits on the share of its weight that a Newton step takes from a point
THINNINGS = 3  # dropping some points may show that others are idle too


class Solution(NamedTuple):
    """Weights on all the points, found by moving those in ``columns``; the rest is as in `Iterate`."""

    weights: Floats
    columns: Indices
    shares: Floats
    prices: Floats
    drift: Floats


def solve_scenarios(bounds: BestBounds, cutoff: Clock) -> None:
    """Close the bracket, or run out of time. If no weights are scored by the ``cutoff``, leave a pilot's."""
    start = None
    try:
        start = _pilot_weights(bounds, cutoff) if cutoff.is_limited else None
        with cut_off_at(cutoff):
            _search(bounds, start)
    except (OutOfTime, KeyboardInterrupt) as stop:
        if bounds.weights is None:
            bounds.keep(bounds.start() if start is None else start, np.inf, "")
            bounds.value_is_bound = True
        if isinstance(stop, KeyboardInterrupt):
            raise


def _pilot_weights(bounds: BestBounds, cutoff: Clock) -> Floats | None:
    if (problem := bounds.problem.pilot()) is None:
        return None
    pilot = BestBounds(problem, tol=PILOT_TOL, clock=bounds.clock.share(PILOT_SHARE))
    with suppress(OutOfTime, DesignError), cut_off_at(cutoff):  # the problem itself will say what is wrong with it
        _search(pilot, None)
    return pilot.weights


def _search(bounds: BestBounds, start: Floats | None) -> None:
    """For a worst case, add the scenarios that each solution neglects."""
    functions = bounds.functions
    nu0 = bounds.problem.nu0
    assert isinstance(functions, ScenarioClass)
    assert not callable(nu0)
    bounds.solver = "interior point"
    problem = functions.problem(nu0)
    weights = _finite_start(problem, bounds.limits, _first_weights(problem, bounds.limits) if start is None else start)
    solved = None
    while True:
        problem = functions.problem(nu0, weights)
        if bounds.weights is not None:
            bounds.revise(*problem.score(bounds.weights))
        bounds.offer_weights(weights, *problem.score(weights), prefer=True)
        bounds.record()
        if bounds.closed or problem is solved or (solved is not None and bounds.clock.expired):
            return
        weights = _Rounds(problem, bounds).solve(_finite_start(problem, bounds.limits, weights))
        solved = problem


def _first_weights(problem: ScenarioProblem, limits: Limits | None) -> Floats:
    _, points, _, width = problem.loss.rows.shape
    weights: Floats = np.zeros(points)
    sample = spread_sample(points, FIRST_POINTS + 3 * width)
    weights[sample] = 1 / len(sample)
    if limits is None:
        return weights
    return best_response(limits, weights + np.random.default_rng(0).random(points) / points)[0]


def _finite_start(problem: ScenarioProblem, limits: Limits | None, weights: Floats) -> Floats:
    """Mix feasible weights with others until the loss is finite in every scenario."""
    mixed = 1
    while (assessment := problem.loss.assess(weights)).terms.max() == np.inf:
        scores = problem.loss.blind_scores(assessment) * (weights == 0)
        remedy = best_response(limits, scores)[0]
        if not scores @ remedy > 0:
            raise InfeasibleError(
                f"Every design has an infinite value: with {problem.score(weights)[1]}, the points that the bounds "
                f"and constraints allow cannot estimate the model. Allow more points, or set {argument('nu0')} > 0."
            )
        weights = (mixed * weights + remedy) / (mixed + 1)
        mixed += 1
    return weights


def _inside(limits: Limits) -> Floats:
    """Return widely spread weights that lie strictly between 0 and their upper bounds."""
    return spread_weights(limits).clip(
        FEASIBLE * affordable(limits) * limits.upper, (1 - LEAST_RECENTRING) * limits.upper
    )


@dataclass
class _Rounds:
    """The search for the best weights under fixed scenarios. Every bound that it finds goes to ``bounds``."""

    problem: ScenarioProblem
    bounds: BestBounds

    def __post_init__(self) -> None:
        self.loss = self.problem.loss
        self.limits = self.bounds.limits
        self.lower = np.zeros(self.loss.rows.shape[1]) if self.limits is None else self.limits.lower
        self.mass = 1 - self.lower.sum()
        self.tol = min(self.bounds.tol, LOOSEST_TOL)
        self.finest = self.tol / GAP_REDUCTION
        if self.limits is not None and len(self.limits.bound):  # constraints are met only as the gap closes
            self.finest = min(self.finest, FEASIBLE)

    def solve(self, weights: Floats) -> Floats:
        """Return sparse feasible weights that are optimal, or else the best that were found."""
        columns = support_of(weights - self.lower)
        if self.mass < FEASIBLE or not len(columns) or self.bounds.clock.expired:
            self._prove(self._as_it_is(weights))
            return weights
        best = weights
        least = self.problem.score(weights)[0]
        gap = least_gap = 1.0
        waited = 0
        while waited <= PATIENCE and not self.bounds.clock.expired:
            accuracy = max(gap / GAP_REDUCTION, self.finest) if self.limits is None else self.finest
            solution = self._optimise(weights, columns, gap, accuracy)
            value, scores = self._prove(solution)
            gap = value * reciprocal(self.bounds.lower_bound) - 1
            if gap <= self.tol / 4 and accuracy == self.finest:
                return self._thinned(solution)
            if value < least:
                best = solution.weights
                least = value
            waited = 0 if gap < least_gap else waited + 1
            least_gap = min(gap, least_gap)
            weights = solution.weights
            if self.limits is None and not waited:  # after a round without progress none go, so rounds cannot cycle
                columns = self._still_needed(weights, columns, accuracy)
            columns = union(columns, self._promising(scores, columns))
        return best

    def _as_it_is(self, weights: Floats) -> Solution:
        shares = self.problem.shares(self.loss.assess(weights))
        return Solution(weights, np.empty(0, np.intp), shares, np.empty(0), np.empty(0))

    def _optimise(self, weights: Floats, columns: Indices, gap: float, accuracy: float) -> Solution:
        """Share among the ``columns`` what is left after the lower bounds. The less the gap, the warmer the start."""
        count, _, _, width = self.loss.rows.shape
        if len(columns) * max(len(columns), count * width**2) > MOST_CELLS:
            raise InputError(
                f"The search needs to move {len(columns):,} weights at once under {count:,} scenarios, which takes "
                f"over {MOST_CELLS:,} numbers. Use fewer scenarios, or looser limits on the weights."
            )
        limits = self._limits_on(columns)
        is_warm = limits is None and self.loss.prior is not None
        recentring = float(np.clip(RECENTRING_PER_GAP * gap, LEAST_RECENTRING, COLD)) if is_warm else COLD
        room = np.ones(len(columns)) if limits is None else limits.upper
        centre = room / len(columns) if limits is None else _inside(limits)
        above = (weights - self.lower)[columns].clip(0)
        start = (1 - recentring) * np.minimum(above / above.sum(), room) + recentring * centre
        newton = WorstNewton if self.loss.prior is None else MeanNewton
        objective = newton(self.loss, columns, self.lower, self.mass, start)
        best = interior_point(objective, start, limits, recentring, accuracy, lambda: not self.bounds.clock.expired)
        if best.gap > 10 * accuracy and recentring < COLD and not self.bounds.clock.expired:
            return self._optimise(weights, columns, 1.0, accuracy)
        weights = self.lower.copy()
        weights[columns] += self.mass * best.weights.clip(0) / best.weights.clip(0).sum()
        # The method's prices are for its own objective, and a tangent plane is that of the loss's reciprocal.
        value = self.loss.value(self.loss.assess(weights).terms, best.proof) if len(best.prices) else 1.0
        prices = best.prices / self.mass / (value if self.loss.is_logarithmic else value**2)
        return Solution(weights, columns, best.proof, prices, best.drift)

    def _limits_on(self, columns: Indices) -> Limits | None:
        if (limits := self.limits) is None:
            return None
        room = np.minimum((limits.upper - limits.lower)[columns] / self.mass, 2)
        spare = (limits.bound - limits.matrix @ limits.lower) / self.mass
        return Limits(np.zeros(len(columns)), room, limits.matrix[:, columns], spare)

    def _prove(self, solution: Solution) -> tuple[float, Floats]:
        """Offer the bound that the tangent plane proves. Return the loss, and what each point would add."""
        assessment = self.loss.assess(solution.weights)
        if assessment.terms.max() == np.inf:
            return np.inf, self.loss.blind_scores(assessment)
        directions = self.loss.tangent(assessment, solution.shares)
        scores = mixed_squares(self.loss.rows, directions, solution.shares)
        bound = reciprocal(score_bound(self.limits, scores, solution.prices))
        self.bounds.offer_bound(bound, self.problem.certificate(directions, solution.shares, solution.prices))
        value = float(self.loss.value(assessment.terms)) if is_feasible(self.limits, solution.weights) else np.inf
        if self.loss.prior is not None and value < np.inf:  # else other scenarios may be worse
            self.bounds.offer_weights(solution.weights, value)
            self.bounds.record()
        return value, net_scores(self.limits, scores, solution.prices)

    def _still_needed(self, weights: Floats, columns: Indices, accuracy: float) -> Indices:
        """Drop the points whose weight is only the barrier's doing, unless some scenario depends on them."""
        heavy = weights > accuracy
        return support_of(weights * heavy) if self.problem.score(weights * heavy)[0] < np.inf else columns

    def _promising(self, scores: Floats, columns: Indices) -> Indices:
        """Return new points: the best, the best local peaks, since on a grid the best are all alike, and a sample."""
        level = scores[columns].max()
        scores = scores.copy()
        sides = np.pad(scores, 1, constant_values=-np.inf)
        is_peak = (scores >= sides[:-2]) & (scores > sides[2:])
        scores[columns] = -np.inf
        if self.limits is not None:
            scores[self.limits.upper <= self.limits.lower] = -np.inf
        count = max(NEW_POINTS, len(columns) // 4)
        peaks = np.flatnonzero(is_peak)
        better = np.flatnonzero(scores > level)
        new = union(
            smallest(-scores, count),
            peaks[smallest(-scores[peaks], 2 * count)],
            better[spread_sample(len(better), count)],
        )
        return new[scores[new] > -np.inf]

    def _thinned(self, solution: Solution) -> Floats:
        """From an interior solution, which has some weight everywhere, return an optimal one without idle points."""
        for leaving in LEAVING:
            for _ in range(THINNINGS):
                staying = solution.drift > -leaving
                weights = self.lower.copy()
                weights[solution.columns[staying]] = solution.weights[solution.columns[staying]]
                if staying.all():
                    return solution.weights
                if not staying.any() or self.problem.score(weights)[0] == np.inf:
                    break
                sparse = self._optimise(weights, solution.columns[staying], self.tol, self.finest)
                value = self.problem.score(sparse.weights)[0]
                if not (
                    is_feasible(self.limits, sparse.weights) and value <= self.bounds.lower_bound * (1 + self.tol / 2)
                ):
                    break
                solution = sparse
        return solution.weights
