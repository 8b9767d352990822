"""A quick bound on all weights over a region: the equivalence theorem, at weights that are nearly optimal."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ...arrays import Floats, Indices, smallest, triangle_of
from ...domain.search import STARTS, maxima
from ...results import Certificate
from ...results.plan import Plan
from .problem import RegionProblem

FEWEST_STEPS, MOST_STEPS = 30, 150  # of the multiplicative algorithm
STEPS_WORK = 1.5e9  # between those, steps times rows times squared terms: about half a second
POOL_PER_TERM = 80  # extreme settings among which it moves the weight
POOL_WORK = 2e8  # their number times the squared terms, so that the fewest steps take about a second
MOST_TERMS = 250  # with more, so small a pool is no better than the plan itself
POOL_SHARE = 0.5  # of the free weight starts on them
SEARCH_SECONDS = 0.15  # with less left of a time limit, no bound is sought
LEAST_EFFICIENCY = 0.5  # a looser bound says nothing of the plan, and is not worth a search
NO_TARGETS: Indices = np.empty(0, np.intp)


class Bound(NamedTuple):
    """No weights do better than the ``value``."""

    value: float = 0.0
    certificate: Certificate | None = None


class Slope(NamedTuple):
    """A loss's gradient at some weights: a whitened row y gains ``|y @ root|**2``. ``worth`` is the dual value."""

    root: Floats
    proof: Floats
    multipliers: Floats
    worth: float


@dataclass(frozen=True, eq=False)
class EquivalenceBound:
    """For a plan on these ``points`` of a linear class, and all weights that are at least ``given`` there."""

    problem: RegionProblem
    plan: Plan
    points: Floats
    given: Floats

    def best(self, known: float) -> Bound:
        """Return the best bound that is cheap. ``known`` is that of the optimal weights, or 0."""
        listed = self.problem.listed
        if listed.loss.is_smooth:
            may_gain = bool(self.given.any()) or not known
            return self._searched(improves=may_gain and listed.whitened.rank <= MOST_TERMS)
        if (
            listed.loss.smooth_equivalent(listed.whitened) is None
            or not self.problem.region.contains(self.points).all()
        ):
            return Bound()
        # Under any weights, the mean variance at their own points is the rank.
        rank = Bound(float(listed.whitened.rank))
        return max(rank, self._searched(improves=False), key=lambda each: each.value) if self.given.any() else rank

    def _searched(self, *, improves: bool) -> Bound:
        problem = self.problem
        clock = problem.request.clock
        rng = problem.request.rng
        if clock.left < SEARCH_SECONDS:
            return Bound()
        own = self._rows(self.points)
        pool = self._rows(problem.region.representatives())

        def hope(slope: Slope) -> float:
            return self._value(slope, own, _gains(pool, slope).max())

        slope = self._slope(own, self.plan.weights)
        if improves and self.plan.value > hope(slope) * (1 + self.plan.tol):
            slope = max(slope, self._improved(own, pool), key=hope)
        if hope(slope) < LEAST_EFFICIENCY * self.plan.value:
            return Bound()
        near = self.points[smallest(-_gains(own, slope), STARTS)]
        found = maxima(problem.region, lambda at: _gains(self._rows(at), slope), rng, near=near, clock=clock)
        if clock.expired:  # an unfinished search would overstate the bound
            return Bound()
        witnesses = (problem.listed.whitened.to_features @ slope.proof).T
        return Bound(self._value(slope, own, found.values[0]), Certificate(witnesses, slope.multipliers))

    def _improved(self, own: Floats, pool: Floats) -> Slope:
        """Spread the free weight over many extreme settings, and then move it to where it gains most."""
        region = self.problem.region
        rank = own.shape[1]
        count = int(min(POOL_PER_TERM * rank, POOL_WORK / rank**2))
        pool = np.vstack([pool, self._rows(region.extremes(count // 2 + 1, self.problem.request.rng))])
        rows = np.vstack([own, pool])
        given = np.pad(self.given, (0, len(pool)))
        free = np.append((self.plan.weights - self.given).clip(0) * (1 - POOL_SHARE), np.zeros(len(pool)))
        free[len(own) :] = POOL_SHARE * (1 - given.sum()) / len(pool)
        power = 1 / (1 + self.problem.listed.loss.order)  # the longest step that is known to converge
        for _ in range(int(np.clip(STEPS_WORK / (len(rows) * rank**2), FEWEST_STEPS, MOST_STEPS))):
            slope = self._slope(rows, given + free)
            if self.problem.request.clock.left < SEARCH_SECONDS:
                break
            free *= _gains(rows, slope) ** power
            free *= (1 - given.sum()) / max(free.sum(), np.finfo(float).tiny)
        return slope

    def _rows(self, settings: Floats) -> Floats:
        return self.problem.features(settings) @ self.problem.listed.whitened.to_features

    def _slope(self, rows: Floats, weights: Floats) -> Slope:
        whitened = self.problem.listed.whitened
        criterion = self.problem.listed.loss
        factor = np.linalg.inv(triangle_of(np.vstack([rows * np.sqrt(weights)[:, None], whitened.ridge])))
        if criterion.is_smooth:
            root = criterion.steepest_directions(whitened, factor, NO_TARGETS)
            multipliers = criterion.multipliers(whitened, root, NO_TARGETS)
            return Slope(root, root, multipliers, criterion.dual_value(whitened, root, NO_TARGETS))
        # The points are targets too, and each gives its hardest direction.
        multipliers = weights * np.square(rows @ factor).sum(axis=1) ** 2
        return Slope(factor, factor @ (rows @ factor).T, multipliers, multipliers.sum())

    def _value(self, slope: Slope, own: Floats, most: float) -> float:
        """Return the bound, given the most that any setting gains."""
        fixed = self.given @ _gains(own, slope) + _gains(self.problem.listed.whitened.ridge, slope).sum()
        return float(slope.worth / ((1 - self.given.sum()) * most + fixed))


def _gains(rows: Floats, slope: Slope) -> Floats:
    return np.square(rows @ slope.root).sum(axis=1)
