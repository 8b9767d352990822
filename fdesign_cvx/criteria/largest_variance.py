"""Criterion G, which for any class is V."""

import numpy as np

from ..arrays import Floats, Indices
from ..classes.base import FunctionClass
from ..classes.cutoff import heed_cutoff
from ..classes.linear.whitening import Information, WhitenedFeatures
from ..noise import Noise
from .base import MatrixCriterion, Reduction
from .determinant import Determinant
from .newton import MaximumNewton, NewtonObjective, PointsNewton, gram
from .shortlist import ShortlistModel
from .swaps import InverseRoots, column_squares
from .trace import TraceNewton

# Measured nanoseconds: to draw up a shortlist, for each move's effect on a target, and for each term of a product.
SHORTLIST_WORK = 2e4
TARGET_WORK = 6
PRODUCT_WORK = 0.06


class _Newton(PointsNewton, MaximumNewton):
    """The largest ``z^T M^-1 z`` over the columns z of the weighting; W mixes their c-criteria."""

    def move_to(self, weights: Floats) -> None:
        super().move_to(weights)
        self.targets = self.factor.T @ self.weighting
        effects = self.whitened @ self.targets
        variances = np.square(self.targets).sum(axis=0)
        self.set_terms(variances, np.square(effects, out=effects), unit=variances.max())

    def hessian(self) -> Floats:
        mixture = (self.targets * (2 * self.shares)) @ self.targets.T
        products = gram(self.whitened)
        products *= self.whitened @ mixture @ self.whitened.T
        heed_cutoff()
        products += self.slack_curvature()
        return products

    def proof(self) -> Floats:
        return self.factor @ self.targets * np.sqrt(self.shares)

    def follow(self, change: Floats) -> float:
        return max(self.follow_slacks(change), super().follow(change))


class _Swaps(ShortlistModel):
    shortlist = 80

    def losses(self, roots: InverseRoots) -> Floats:
        with np.errstate(over="ignore"):
            return self.unit * column_squares(roots.times(self.weighting)).max(axis=1)

    def work(self, swaps_work: float, vector_work: float) -> float:
        rank, targets = self.weighting.shape
        shortlist_work = SHORTLIST_WORK + self.shortlist * targets * (TARGET_WORK + PRODUCT_WORK * rank)
        return super().work(swaps_work + shortlist_work, vector_work)

    def _directions(self, weighting: Floats) -> Floats:
        return weighting

    def _after(self, variances: Floats, rise: Floats, leaving: Floats, fall: Floats, coming: Floats) -> Floats:
        return variances[:, None] + rise * leaving - fall * coming


class LargestVariance(MatrixCriterion):
    """G: the F-condition number V. For a linear class it is the largest variance of the prediction at a target."""

    name = "G"
    loss_name = "V"
    heeds_targets = True
    is_maximum = True
    is_smooth = False
    swap_model = _Swaps

    def reduce(self, functions: FunctionClass, noise: Noise | None) -> Reduction:
        return Reduction(functions if noise is None else functions.measured(noise), self)

    def default_nu0(self, functions: FunctionClass, noise: float | None, runs: int) -> float:
        return functions.default_nu0(noise, runs)

    def condensed(self, whitened: WhitenedFeatures, targets: Indices) -> WhitenedFeatures:
        return whitened.with_targets(whitened.targets[targets])

    def smooth_equivalent(self, whitened: WhitenedFeatures) -> MatrixCriterion | None:
        """Kiefer and Wolfowitz's theorem."""
        return Determinant() if whitened.predicts_points and not len(whitened.ridge) else None

    def weighting(self, whitened: WhitenedFeatures, targets: Indices) -> Floats:
        return whitened.target_rows(targets).T

    def loss(self, whitened: WhitenedFeatures, information: Information) -> float:
        return float(whitened.variances(information).max())

    def newton(self, points: Floats, base: Floats, weighting: Floats) -> NewtonObjective:
        return (TraceNewton if weighting.shape[1] == 1 else _Newton)(points, base, weighting)

    def dual_value(self, whitened: WhitenedFeatures, proof: Floats, targets: Indices) -> float:
        return float(self.multipliers(whitened, proof, targets).sum())

    def multipliers(self, whitened: WhitenedFeatures, proof: Floats, targets: Indices) -> Floats:
        if len(targets) != proof.shape[1]:  # a proof needs a column for each target
            return np.zeros(proof.shape[1])
        return np.square(np.vecdot(whitened.target_rows(targets), proof.T))
