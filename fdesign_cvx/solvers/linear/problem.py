"""A design problem on a linear class: solving it on a few points, and judging the answer on all."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from ...arrays import Floats, Indices, reciprocal, triangle_of
from ...classes.linear.frame import Frame, Information
from ...errors import InputError
from ...results import Limits
from ..limits import FEASIBLE, is_feasible, net_scores, restrict, score_bound
from .interior import interior_point
from .objectives import Determinant, LargestVariance, LeastEigenvalue, Objective, Trace, gram

MOST_COLUMNS = 12_000
COLD = 0.5  # the looseness of a start that owes little to the last solution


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


class Trial(NamedTuple):
    """A solution, with bounds that hold for the whole problem."""

    solution: Solution
    information: Information
    value: float
    bound: float
    scores: Floats  #: What each point would add, less what it uses of the constraints.
    variances: Floats  #: At every target, for criterion G.
    multipliers: Floats

    @property
    def gap(self) -> float:
        return self.value * reciprocal(self.bound) - 1


@dataclass(frozen=True)
class Problem:
    """``plain`` says that the criterion is G and that Kiefer and Wolfowitz's theorem makes it the same as D."""

    frame: Frame
    criterion: str
    limits: Limits | None
    plain: bool
    has_time: Callable[[], bool]

    @property
    def picks_targets(self) -> bool:
        return self.criterion == "G" and not self.plain

    @property
    def weighting(self) -> Floats:
        """K, for the criteria that are functions of ``K^T M^-1 K``."""
        return self.frame.target_root if self.criterion == "I" else self.frame.to_features.T

    def part(self, columns: Indices, targets: Indices) -> Self:
        """Return the problem on some points, which must include all that have weight, and some targets."""
        points = self.frame.points[columns]
        frame = replace(self.frame, points=points)
        if self.criterion == "G":
            kept = points if self.plain else frame.targets[targets]
            frame = replace(frame, targets=kept, blind=np.zeros(len(kept), bool))
        return replace(self, frame=frame, limits=self.limits and restrict(self.limits, columns))

    def optimise(self, weights: Floats, columns: Indices, targets: Indices, looseness: float, tol: float) -> Solution:
        """Move the weights in ``columns``, and hold the others. The less the ``looseness``, the warmer the start."""
        if len(columns) > MOST_COLUMNS:
            raise InputError(
                f"The search needs to move {len(columns):,} weights at once, in matrices of "
                f"{len(columns) ** 2 * 8e-9:.1f} GB each; the limit is {MOST_COLUMNS:,}. Use fewer features or points."
            )
        held = weights.copy()
        held[columns] = 0
        mass = 1 - held.sum()
        limits, centre = None, np.full(len(columns), 1 / len(columns))
        if self.limits is not None:
            lower, upper = self.limits.lower[columns] / mass, np.minimum(self.limits.upper[columns] / mass, 2)
            spare = (self.limits.bound - self.limits.matrix @ held) / mass
            limits = Limits(lower, upper, self.limits.matrix[:, columns], spare)
            centre = lower + (upper - lower) * np.clip((1 - lower.sum()) / ((upper - lower).sum() or 1), 1e-9, 0.999)
            # The constraints are met only as the gap closes, and a rough solution must meet them too.
            tol = min(tol, 10 * FEASIBLE) if len(spare) and tol < np.inf else tol
        start = (1 - looseness) * weights[columns] / mass + looseness * centre

        # The method runs in coordinates where M starts as the identity, also in directions that no point sees.
        weights = held.copy()
        weights[columns] = mass * start
        factor, unseen, _ = self.frame.information(weights)
        axes = np.hstack([factor, unseen])
        base = gram(axes.T @ np.vstack([self.frame.root(held), unseen.T]).T)
        objective = self._objective(self.frame.rows(columns) @ axes * mass**0.5, base, axes, targets)
        best = interior_point(objective, start, limits, looseness, tol, self.has_time)
        if best.gap > 10 * tol and looseness < COLD and self.has_time():
            return self.optimise(weights, columns, targets, COLD, tol)
        weights[columns] = np.maximum(best.weights, 0)
        weights[columns] *= mass / weights[columns].sum()
        return Solution(weights, columns, targets, axes @ best.proof, best.prices / mass, best.drift)

    def _objective(self, points: Floats, base: Floats, axes: Floats, targets: Indices) -> Objective:
        if self.plain or self.criterion == "D":
            return Determinant(points, base, axes)
        weighting = axes.T @ (self.frame.target_rows(targets).T if self.picks_targets else self.weighting)
        weighting /= np.abs(weighting).max()
        kind = LeastEigenvalue if self.criterion == "E" else LargestVariance if self.picks_targets else Trace
        return (Trace if len(targets) == 1 and self.picks_targets else kind)(points, base, weighting)

    def judge(self, solution: Solution) -> Trial:
        """Recompute the value and the bound, in one pass over the points and, for G, one over the targets."""
        frame, information = self.frame, self.frame.information(solution.weights)
        root, variances = solution.proof, frame.variances(information) if self.criterion == "G" else np.empty(0)
        if self.plain and not information.unseen.size:
            # Mixing the targets as the design mixes the points gives W = M^-1, whose scores are the variances.
            root, scores, support = information.factor, variances, solution.columns
            proof = gram(root) @ frame.rows(support).T * np.sqrt(solution.weights[support])
            solution = solution._replace(targets=support, proof=proof)
        else:
            root = triangle_of(root.T).T if root.shape[1] > len(root) else root
            scores = frame.squared_norms(frame.points, root)
        worth, multipliers = self._worth(solution)
        best = score_bound(self.limits, scores, solution.prices) + np.square(frame.ridge @ root).sum()
        value = variances.max() if self.criterion == "G" else frame.loss(self.criterion, information)
        feasible = abs(solution.weights.sum() - 1) < 1e-12 and is_feasible(self.limits, solution.weights)
        return Trial(
            solution,
            information,
            float(value) if feasible else np.inf,
            worth / float(best) if best > 0 else 0.0,
            net_scores(self.limits, scores, solution.prices),
            variances,
            multipliers,
        )

    def _worth(self, solution: Solution) -> tuple[float, Floats]:
        """Return the least loss of any M with ``trace(M W) <= 1``, and the certificate's multipliers."""
        proof, rank = solution.proof, self.frame.rank
        multipliers = np.ones(proof.shape[1])
        with np.errstate(over="ignore"):
            if self.criterion == "G":
                if len(solution.targets) != proof.shape[1]:
                    return 0.0, multipliers
                multipliers = np.square(np.vecdot(self.frame.target_rows(solution.targets), proof.T))
                worth = multipliers.sum()
            elif self.criterion == "D":
                worth = rank * np.exp((2 * np.linalg.slogdet(proof)[1] - self.frame.log_det) / rank)
            else:
                worth = np.square(np.linalg.norm(self.weighting.T @ proof, "fro" if self.criterion == "E" else "nuc"))
        return float(worth), multipliers
