"""Criterion G, which for any class is V."""

import numpy as np

from ..arrays import Floats, Indices
from ..classes.base import FunctionClass
from ..classes.linear.whitening import Information, WhitenedFeatures
from ..noise import Noise
from .base import MatrixCriterion, Reduction
from .determinant import Determinant
from .newton import NewtonObjective, gram
from .shortlist import ShortlistModel
from .swaps import InverseRoots, column_squares
from .trace import TraceNewton


class _Newton(NewtonObjective):
    """The least t with ``z^T M^-1 z + slack = t`` for each column z of the weighting; W mixes their c-criteria."""

    def move_to(self, weights: Floats) -> None:
        super().move_to(weights)
        self.half = self.factor.T @ self.weighting
        self.effects = self.whitened @ self.half
        self.variances, self.slopes = np.square(self.half).sum(axis=0), np.square(self.effects)
        self.unit = self.variances.max()
        if not self.pairs:
            self.pairs, self.level = len(self.variances), 1.5 * self.unit
            self.slacks = self.level - self.variances
            self.shares = 1 / self.slacks / (1 / self.slacks).sum()
        self.scores, self.excess = self.slopes @ self.shares, self.unit - self.shares @ self.variances

    def hessian(self) -> Floats:
        self.stiffness = self.shares / self.slacks
        self.mean_slope = self.slopes @ self.stiffness / self.stiffness.sum()
        self.centred = self.slopes - self.mean_slope[:, None]
        curvature = gram(self.whitened) * gram(self.effects * np.sqrt(2 * self.shares))
        return curvature + gram(self.centred * np.sqrt(self.stiffness))

    def proof(self) -> Floats:
        return self.factor @ self.half * np.sqrt(self.shares)

    def aim(self, barrier: float) -> Floats:
        self.residual = self.variances + self.slacks - self.level
        wanted = barrier - self.slack_change * self.share_change if barrier else 0.0
        self.push = wanted / self.slacks - self.shares + self.stiffness * self.residual
        return self.scores + self.centred @ self.push

    def follow(self, change: Floats) -> float:
        shift = self.push.sum() / self.stiffness.sum()
        opening = shift + change @ self.centred
        self.level_change = shift - change @ self.mean_slope
        self.slack_change: Floats = opening - self.residual
        self.share_change: Floats = self.push - self.stiffness * opening
        shrinking = -min((self.slack_change / self.slacks).min(), (self.share_change / self.shares).min())
        return max(shrinking, super().follow(change))

    def slackness(self, length: float) -> float:
        if not length:
            return float(self.slacks @ self.shares)
        return float((self.slacks + length * self.slack_change) @ (self.shares + length * self.share_change))

    def advance(self, length: float) -> None:
        self.level += length * self.level_change
        self.slacks, self.shares = self.slacks + length * self.slack_change, self.shares + length * self.share_change
        self.shares /= self.shares.sum()


class _Swaps(ShortlistModel):
    shortlist = 80

    def losses(self, roots: InverseRoots) -> Floats:
        with np.errstate(over="ignore"):
            return self.unit * column_squares(roots.times(self.weighting)).max(axis=1)

    def work(self, swaps_work: float, vector_work: float) -> float:
        rank, targets = self.weighting.shape
        return super().work(swaps_work + 2e4 + self.shortlist * targets * (6 + 0.06 * rank), vector_work)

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
