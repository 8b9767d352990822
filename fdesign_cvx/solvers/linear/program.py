"""A design problem on a linear class: solving it on a few points, and judging the answer on all."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from ...arrays import Floats, Indices, reciprocal, triangle_of
from ...classes.linear.whitening import Information, WhitenedFeatures
from ...criteria import MatrixCriterion
from ...criteria.newton import MaximumNewton, NewtonObjective, SmoothNewton, gram
from ...errors import InputError
from ...results import Limits
from ..limits import FEASIBLE, affordable, is_feasible, net_scores, restrict, score_bound, spread_weights
from .interior import Iterate, interior_point
from .moments import MomentObjective, basis_points, moment_count
from .quasi_newton import quasi_newton
from .screen import Screen

MOST_COLUMNS = 12_000  # in a dense Hessian, which then takes over 1 GB
MOST_MOMENT_CELLS = 5_000_000  # points times moments; a step holds three such tables
POINTS_PER_MOMENT = 3  # with so many, a step through the moments is the cheaper one
FEW_COLUMNS = 300  # a dense step on so few points costs little, and is more accurate
MANY_COLUMNS = 320  # on fewer, a Newton step costs no more than a few quasi-Newton ones
COLD = 0.5  # the recentring of a start that owes little to the last solution
RECENTRING_PER_GAP = 3  # a warm start moves this far towards uniform weights
LEAST_RECENTRING = 1e-5
RETRY_GAP = 10  # a warm start that ends this many times above its tolerance is run again, cold
CONSTRAINED_TOL = 10 * FEASIBLE  # constraints are met only as the gap closes, and a rough solution must meet them too
OFF_LOWER_BOUND = 1e-9  # the least share of its room that a central weight takes,
OFF_UPPER_BOUND = 0.999  # and the greatest
NO_CAP = 2.0  # weights sum to 1, so this cap never binds
SUM_ROUNDING = 1e-12


class Solution(NamedTuple):
    """Weights on all the points, found by moving those in ``columns`` with an eye on ``targets``."""

    weights: Floats
    columns: Indices
    targets: Indices
    proof: Floats  #: U, where ``W = U @ U.T`` is the certificate. For G it has a column for each of the targets.
    prices: Floats
    drift: Floats  #: See `Iterate.drift`.

    def proved_by(self, other: "Solution") -> "Solution":
        """Take another solution's certificate, which holds for any weights."""
        return self._replace(targets=other.targets, proof=other.proof, prices=other.prices)


class ScoredSolution(NamedTuple):
    """A solution, with bounds that hold for the whole problem."""

    solution: Solution
    information: Information
    value: float
    bound: float
    scores: Floats  #: What each point would add, less what it uses of the constraints.
    variances: Floats  #: At every target, for criterion G.
    multipliers: Floats
    among: Indices | None  #: The targets that have ``variances``, if a screen has ruled out the rest.

    @property
    def gap(self) -> float:
        return relative_gap(self.value, self.bound)


@dataclass(frozen=True)
class Program:
    """A criterion to minimise over the feasible weights.

    ``equivalent`` is a smooth criterion with the same optimum, which is then solved in its place.
    """

    whitened: WhitenedFeatures
    criterion: MatrixCriterion
    limits: Limits | None
    equivalent: MatrixCriterion | None
    has_time: Callable[[], bool]

    @property
    def g_equals_d(self) -> bool:
        return self.equivalent is not None

    @property
    def picks_targets(self) -> bool:
        return self.criterion.is_maximum and not self.g_equals_d

    @property
    def is_plain(self) -> bool:
        """Whether the loss is smooth and the weights are free, which first-order methods need."""
        return self.limits is None and (self.equivalent or self.criterion).is_smooth

    @property
    def cheap_columns(self) -> range:
        """The sizes of working set for which a step goes through the moments, in time linear in the points."""
        moments = moment_count(self.whitened.rank)
        rows = 0 if self.limits is None else len(self.limits.bound)
        return range(max(POINTS_PER_MOMENT * moments + rows, FEW_COLUMNS), MOST_MOMENT_CELLS // max(moments, 1))

    def part(self, columns: Indices, targets: Indices) -> Self:
        """Return the problem on some points, which must include all that have weight, and some targets."""
        whitened = self.whitened
        if self.criterion.is_maximum:
            whitened = self.criterion.condensed(whitened, columns if self.g_equals_d else targets)
        return replace(self, whitened=whitened.on(columns), limits=self.limits and restrict(self.limits, columns))

    def optimise(
        self,
        weights: Floats,
        columns: Indices,
        targets: Indices,
        recentring: float,
        tol: float,
        last: ScoredSolution | None = None,
    ) -> Solution | None:
        """Move the weights in ``columns``, and hold the others; None if time runs out before any step.

        The less the ``recentring``, the warmer the start. Criterion G also starts from the ``last`` multipliers.
        """
        if len(columns) > MOST_COLUMNS and len(columns) not in self.cheap_columns:
            raise InputError(
                f"The search needs to move {len(columns):,} weights at once, in matrices of "
                f"{len(columns) ** 2 * 8e-9:.1f} GB each; the limit is {MOST_COLUMNS:,}. Use fewer features or points."
            )
        held = weights.copy()
        held[columns] = 0
        mass = 1 - held.sum()
        limits = self.limits and limits_within(self.limits, columns, held, mass)
        centre = 1 / len(columns) if limits is None else central_start(limits)
        if limits is not None and len(limits.bound) and tol < np.inf:
            tol = min(tol, CONSTRAINED_TOL)
        start = (1 - recentring) * weights[columns] / mass + recentring * centre

        # The method runs in coordinates where M starts as the identity, also in directions that no point sees.
        weights = held.copy()
        weights[columns] = mass * start
        factor, null_space, _ = self.whitened.information(weights)
        if not self.has_time():
            return None
        axes = np.hstack([factor, null_space])
        base = gram(axes.T @ np.vstack([self.whitened.root(held), null_space.T]).T)
        objective = self._objective(self.whitened.images(columns, axes * mass**0.5), base, axes, targets)
        if last is not None and recentring < COLD and isinstance(objective, MaximumNewton):
            shares = np.zeros(len(self.whitened.targets))
            shares[last.solution.targets] = last.multipliers
            if shares[targets].any():
                objective.warm_start(shares[targets], recentring)
        if not self.has_time():
            return None
        best = self._minimise(objective, start, limits, recentring, tol)
        if best.weights is start and not self.has_time():
            return None
        if best.gap > RETRY_GAP * tol and recentring < COLD and self.has_time():
            return self.optimise(weights, columns, targets, COLD, tol)
        weights[columns] = np.maximum(best.weights, 0)
        weights[columns] *= mass / weights[columns].sum()
        return Solution(weights, columns, targets, axes @ best.proof, best.prices / mass, best.drift)

    def _minimise(
        self, objective: NewtonObjective, start: Floats, limits: Limits | None, recentring: float, tol: float
    ) -> Iterate:
        """Try quasi-Newton steps where they are much cheaper than Newton's, and use those if that fails."""
        if limits is None and isinstance(objective, SmoothNewton) and len(start) >= MANY_COLUMNS and tol < np.inf:
            best, is_done = quasi_newton(objective, start, recentring, tol, self.has_time)
            if is_done or not self.has_time():
                return best
            recentring = warm_recentring(best.gap)
            start = (1 - recentring) * best.weights + recentring / len(start)
        return interior_point(objective, start, limits, recentring, tol, self.has_time)

    def _objective(self, points: Floats, base: Floats, axes: Floats, targets: Indices) -> NewtonObjective:
        criterion = self.equivalent or self.criterion
        weighting = axes.T @ criterion.weighting(self.whitened, targets)
        weighting /= np.abs(weighting).max()
        if len(points) in self.cheap_columns:
            return MomentObjective(criterion.newton(basis_points(len(base)), base, weighting), points)
        return criterion.newton(points, base, weighting)

    def evaluate(self, solution: Solution, screen: Screen | None = None) -> ScoredSolution:
        """Recompute the value and the bound, in one pass over the points and, for G, one over the targets.

        A ``screen`` spares most of the first, and then only its suspects have scores; so there must be no limits.
        """
        whitened = self.whitened
        information = self._information(solution)
        if self.g_equals_d and not information.null_space.size:
            # Mixing the targets as the design mixes the points gives W = M^-1, whose scores are the variances.
            root = information.factor
            scores = variances = self._scores(root, solution.columns, screen)
            support = solution.columns
            among = None if screen is None else screen.suspects
            proof = whitened.images(support, gram(root)).T * np.sqrt(solution.weights[support])
            solution = solution._replace(targets=support, proof=proof)
        else:
            root = solution.proof
            root = triangle_of(root.T).T if root.shape[1] > len(root) else root
            scores = self._scores(root, solution.columns, screen)
            variances = whitened.variances(information) if self.criterion.is_maximum else np.empty(0)
            among = None
        with np.errstate(over="ignore"):
            dual_value = self.criterion.dual_value(whitened, solution.proof, solution.targets)
            multipliers = self.criterion.multipliers(whitened, solution.proof, solution.targets)
        best = score_bound(self.limits, scores, solution.prices) + np.square(whitened.ridge @ root).sum()
        value = variances.max() if self.criterion.is_maximum else self.criterion.loss(whitened, information)
        return ScoredSolution(
            solution,
            information,
            float(value) if self._is_feasible(solution) else np.inf,
            dual_value / float(best) if best > 0 else 0.0,
            net_scores(self.limits, scores, solution.prices),
            variances,
            multipliers,
            among,
        )

    def revalued(self, solution: Solution, evidence: ScoredSolution) -> ScoredSolution:
        """Score other weights beside a proof that has been scored. Only a maximum then needs a pass."""
        solution = solution.proved_by(evidence.solution)
        if self.criterion.is_maximum:
            return self.evaluate(solution)
        information = self._information(solution)
        value = self.criterion.loss(self.whitened, information) if self._is_feasible(solution) else np.inf
        return evidence._replace(solution=solution, information=information, value=value)

    def _information(self, solution: Solution) -> Information:
        within = solution.columns if self.limits is None else None  # only limits hold weight elsewhere
        return self.whitened.information(solution.weights, within)

    def _is_feasible(self, solution: Solution) -> bool:
        total = (solution.weights[solution.columns] if self.limits is None else solution.weights).sum()
        return abs(total - 1) < SUM_ROUNDING and is_feasible(self.limits, solution.weights)

    def _scores(self, root: Floats, members: Indices, screen: Screen | None) -> Floats:
        if screen is None:
            return self.whitened.squared_norms(self.whitened.points, root)
        return screen.highest_scores(root, members)


def relative_gap(value: float, bound: float) -> float:
    """Return how far a value is above a bound; zero if both have overflowed, or underflowed."""
    return 0.0 if value <= bound else value * reciprocal(bound) - 1


def warm_recentring(gap: float) -> float:
    """Return how far towards uniform weights to move a start that has this relative gap."""
    return min(max(RECENTRING_PER_GAP * gap, LEAST_RECENTRING), COLD)


def limits_within(limits: Limits, columns: Indices, held: Floats, mass: float) -> Limits:
    """Return the limits on the shares of the ``mass`` that the ``held`` weights leave to the ``columns``."""
    lower = limits.lower[columns] / mass
    upper = np.minimum(limits.upper[columns] / mass, NO_CAP)
    spare = (limits.bound - limits.matrix @ held) / mass
    return Limits(lower, upper, limits.matrix[:, columns], spare)


def central_start(limits: Limits) -> Floats:
    """Return weights that are spread widely, and lie strictly within the bounds."""
    room = limits.upper - limits.lower
    above = spread_weights(limits) - limits.lower
    return limits.lower + above.clip(OFF_LOWER_BOUND * affordable(limits) * room, OFF_UPPER_BOUND * room)
