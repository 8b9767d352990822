"""Criterion E."""

import numpy as np

from ..arrays import Floats, Indices, Nu0
from ..classes.linear.protocol import Linear
from ..classes.linear.whitening import Information, WhitenedFeatures
from .base import MatrixCriterion
from .newton import NewtonObjective, PointsNewton, gram, inverse_root, least_eigenvalue, squared_norm
from .shortlist import GUIDES, ShortlistModel
from .swaps import InverseRoots

STEP_MARGIN = 1.05  # a step stops this much short of the boundary of the semidefinite cone


class _Newton(PointsNewton):
    """The greatest t with ``S = M - t K K^T`` positive semidefinite, by the HKM direction; W is the dual of S.

    Attributes
    ----------
    level, metric, slack, dual
        t, ``K K^T``, S and W.
    """

    def move_to(self, weights: Floats) -> None:
        super().move_to(weights)
        smallest = 1 / -least_eigenvalue(-gram(self.factor.T @ self.weighting))
        if starting := not self.pairs:
            self.pairs = len(self.base)
            self.level = smallest / 2
            self.metric = gram(self.weighting)
        information = self.information
        self.slack = information - self.level * self.metric
        self.slack_root = inverse_root(self.slack)
        self.slack_inverse = gram(self.slack_root)
        if starting:
            self.dual = self.slack_inverse / np.vdot(self.slack_inverse, self.metric)
        self.dual_root = np.linalg.cholesky(self.dual)
        self.effects = self.points @ self.dual_root
        self.scores = np.vecdot(self.effects, self.effects)
        self.unit = smallest
        self.excess = np.vdot(self.dual, information) - smallest

    def hessian(self) -> Floats:
        dual_per_level = self.dual @ self.metric @ self.slack_inverse
        self.coupling = np.vecdot(self.points @ dual_per_level, self.points)
        self.level_curvature = np.vdot(dual_per_level, self.metric)
        products = gram(self.effects) * gram(self.points @ self.slack_root)
        return products - np.outer(self.coupling, self.coupling / self.level_curvature)

    def proof(self) -> Floats:
        return self.dual_root

    def aim(self, barrier: float) -> Floats:
        self.dual_rhs = -self.dual
        if barrier:
            self.dual_rhs += barrier * self.slack_inverse - self.dual_change @ self.slack_change @ self.slack_inverse
        self.shift = np.vdot(self.dual_rhs, self.metric) / self.level_curvature
        return self.scores + np.vecdot(self.points @ self.dual_rhs, self.points) - self.shift * self.coupling

    def follow(self, change: Floats) -> float:
        self.level_change = self.coupling @ change / self.level_curvature - self.shift
        self.slack_change: Floats = (self.points.T * change) @ self.points - self.level_change * self.metric
        asymmetric = self.dual_rhs - self.dual @ self.slack_change @ self.slack_inverse
        self.dual_change: Floats = (asymmetric + asymmetric.T) / 2
        steps = (self.slack_root, self.slack_change), (inverse_root(self.dual), self.dual_change)
        return -min(least_eigenvalue(root.T @ step @ root) for root, step in steps) * STEP_MARGIN

    def slackness(self, length: float) -> float:
        if not length:
            return float(np.vdot(self.slack, self.dual))
        return float(np.vdot(self.slack + length * self.slack_change, self.dual + length * self.dual_change))

    def advance(self, length: float) -> None:
        self.level += length * self.level_change
        self.dual = self.dual + length * self.dual_change
        self.dual /= np.vdot(self.dual, self.metric)


class _Swaps(ShortlistModel):
    shortlist = 10
    cell_work = 40

    def losses(self, roots: InverseRoots) -> Floats:
        with np.errstate(over="ignore"):
            return self.unit * np.linalg.matrix_norm(roots.times(self.weighting), ord=2) ** 2

    def work(self, swaps_work: float, vector_work: float) -> float:
        rank = len(self.points)
        return super().work(
            swaps_work + rank**3 + self.shortlist * self.cell_work * min(rank, GUIDES) ** 2, vector_work
        )

    def _directions(self, weighting: Floats) -> Floats:
        """Return those that the plan knows least."""
        axes, sizes, _ = np.linalg.svd(weighting, full_matrices=False)
        return axes[:, :, :GUIDES] * sizes[:, None, :GUIDES]

    def _after(self, variances: Floats, rise: Floats, leaving: Floats, fall: Floats, coming: Floats) -> Floats:
        change = rise[..., None] * leaving[:, :, None] - fall[..., None] * coming[:, :, None]
        return np.linalg.eigvalsh(change + variances[:, None, None] * np.eye(variances.shape[1]))


class LeastEigenvalue(MatrixCriterion):
    """E: the variance of the worst contrast of unit length."""

    name = "E"
    loss_name = "1/lambda_min(M)"
    is_smooth = False
    order = np.inf
    swap_model = _Swaps

    def whiten(self, functions: Linear, nu0: Nu0) -> WhitenedFeatures:
        """A ridge is no remedy here: a direction that no point sees would decide the loss of every design."""
        whitened = functions.whitened(nu0, for_predictions=False)
        self._require_independent(functions, functions.whitened(0.0) if nu0 else whitened)
        return whitened

    def loss(self, whitened: WhitenedFeatures, information: Information) -> float:
        if information.null_space.size:
            return np.inf
        with np.errstate(over="ignore"):
            return squared_norm(whitened.to_features @ information.factor)

    def newton(self, points: Floats, base: Floats, weighting: Floats) -> NewtonObjective:
        return _Newton(points, base, weighting)

    def dual_value(self, whitened: WhitenedFeatures, proof: Floats, targets: Indices) -> float:
        return float(np.square(np.linalg.norm(self.weighting(whitened, targets).T @ proof)))
