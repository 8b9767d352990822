"""Criteria A and I, which are both ``trace(K^T M^-1 K)``."""

import numpy as np

from ..arrays import Floats, Indices, triangle_of
from ..classes.linear.whitening import Information, WhitenedFeatures
from ..classes.scenarios import Scenarios, WhitenedScenarios, triangles_of
from .base import MatrixCriterion
from .newton import NewtonObjective, SmoothNewton, gram, row_squares
from .scenario_class import require_estimable, require_identifiable
from .scenario_losses import ScenarioLoss, TraceLoss
from .swaps import InverseRoots, SwapModel, Swaps, column_squares


class TraceNewton(SmoothNewton):
    """``trace(K^T M^-1 K)``, where K is the weighting: criteria A, I and c."""

    def move_to(self, weights: Floats) -> None:
        super().move_to(weights)
        self.targets = self.factor.T @ self.weighting
        self.effects = self.whitened @ self.targets
        self.scores = row_squares(self.effects)
        self.unit = float(np.vdot(self.targets, self.targets))

    def hessian(self) -> Floats:
        products = gram(self.whitened)
        products *= gram(self.effects * 2**0.5)
        return products

    def proof(self) -> Floats:
        return self.factor @ self.targets


class _Swaps(SwapModel):
    """Turned so that K is diagonal, which saves a product for every point."""

    def __init__(self, whitened: WhitenedFeatures, weighting: Floats, runs: int) -> None:
        super().__init__(whitened, weighting, runs)
        rank, width = self.weighting.shape
        axes, self.scales, _ = np.linalg.svd(self.weighting, full_matrices=width < rank)
        self.points = axes.T @ self.points
        self.weighting = np.eye(rank, len(self.scales)) * self.scales

    def losses(self, roots: InverseRoots) -> Floats:
        with np.errstate(over="ignore"):
            return self.unit * self._traces(roots)

    def scores(self, swaps: Swaps) -> tuple[Floats, Floats]:
        traces = self._traces(swaps.roots)
        effects = swaps.roots.times(swaps.points, transposed=True)[:, : len(self.scales)]
        effects *= self.scales[:, None] / np.sqrt(traces)[:, None, None]
        with np.errstate(over="ignore"):
            losses = self.unit * traces
        return losses, swaps.trace_changes(effects)

    def _traces(self, roots: InverseRoots) -> Floats:
        return column_squares(roots.times(self.weighting)).sum(axis=1)


class _Trace(MatrixCriterion):
    swap_model = _Swaps

    def newton(self, points: Floats, base: Floats, weighting: Floats) -> NewtonObjective:
        return TraceNewton(points, base, weighting)

    def dual_value(self, whitened: WhitenedFeatures, proof: Floats, targets: Indices) -> float:
        return float(np.square(np.linalg.norm(self.weighting(whitened, targets).T @ proof, "nuc")))


class TotalVariance(_Trace):
    """A: the sum of the parameters' variances."""

    name = "A"
    loss_name = "trace(M^-1)"
    splits_off_ridge = True

    def with_ridge_outside(self, loss: float, whitened: WhitenedFeatures, nu0: float) -> float:
        width, rank = whitened.to_features.shape
        return loss + (width - rank) / nu0

    def weighting(self, whitened: WhitenedFeatures, targets: Indices) -> Floats:
        width, rank = whitened.to_features.shape
        return (triangle_of(whitened.to_features) if rank < width else whitened.to_features).T

    def loss(self, whitened: WhitenedFeatures, information: Information) -> float:
        if information.null_space.size:
            return np.inf
        with np.errstate(over="ignore"):
            return float(np.square(whitened.to_features @ information.factor).sum())

    def mean_loss(self, scenarios: Scenarios, whitened: WhitenedScenarios) -> ScenarioLoss:
        require_identifiable(scenarios, whitened)
        return _mean_trace(scenarios, whitened, whitened.to_parameters.mT)


class MeanVariance(_Trace):
    """I: the variance of the prediction, averaged over the targets."""

    name = "I"
    loss_name = "mean variance"
    heeds_targets = True

    def condensed(self, whitened: WhitenedFeatures, targets: Indices) -> WhitenedFeatures:
        return whitened.with_few_targets()

    def weighting(self, whitened: WhitenedFeatures, targets: Indices) -> Floats:
        return whitened.target_root

    def loss(self, whitened: WhitenedFeatures, information: Information) -> float:
        return float(whitened.variances(information).mean())

    def mean_loss(self, scenarios: Scenarios, whitened: WhitenedScenarios) -> ScenarioLoss:
        require_estimable(scenarios, whitened)
        targets = scenarios.targets @ whitened.to_parameters / np.sqrt(scenarios.targets.shape[1])
        columns = min(targets.shape[1:])
        return _mean_trace(scenarios, whitened, triangles_of(targets)[:, :columns].mT)


def _mean_trace(scenarios: Scenarios, whitened: WhitenedScenarios, weighting: Floats) -> ScenarioLoss:
    return TraceLoss(whitened.rows, weighting, scenarios.sizes, np.zeros(len(scenarios)), scenarios.prior)
