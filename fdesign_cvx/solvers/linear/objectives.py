"""The criteria, as the interior-point method sees them on a few points.

The information matrix is ``M = base + points.T @ diag(weights) @ points``. Every criterion's gradient in the weights
is ``-y^T W y`` for some matrix W, which is also its certificate; every Hessian is an entrywise product.
"""

import numpy as np
from scipy.linalg.lapack import dpotrf, dsyev, dtrtri

from ...arrays import Floats

SHRINK = 0.75  # M may lose this share in any direction in one step, which keeps the quadratic model useful


class Objective:
    """A criterion at the current weights. G and E have variables of their own, which they eliminate and update.

    Attributes
    ----------
    scores
        ``y^T W y`` at each point.
    unit
        The change in the objective that amounts to a relative change of 1 in the loss.
    excess
        The part of the duality gap that is due to the criterion's own variables.
    pairs
        How many complementary pairs those variables make.
    """

    scores: Floats
    unit: float
    excess = 0.0
    pairs = 0

    def __init__(self, points: Floats, base: Floats, weighting: Floats) -> None:
        self.points, self.base, self.weighting = points, base, weighting

    def move_to(self, weights: Floats) -> None:
        """Update the attributes. Raises `LinAlgError` if M is not positive definite."""
        self.factor = inverse_root(self.base + (self.points.T * weights) @ self.points)
        self.whitened = self.points @ self.factor

    def hessian(self) -> Floats:
        raise NotImplementedError

    def proof(self) -> Floats:
        """Return U with ``W = U @ U.T``."""
        raise NotImplementedError

    def aim(self, barrier: float) -> Floats:
        """Return the scores after a step that keeps the weights. A positive barrier corrects the last `follow`."""
        return self.scores

    def follow(self, change: Floats) -> float:
        """Complete a step from its change in the weights, and return the reciprocal of its greatest length."""
        return -least_eigenvalue((self.whitened.T * change) @ self.whitened) / SHRINK

    def slackness(self, length: float) -> float:
        """Return the sum of the products of the complementary pairs, after a step."""
        return 0.0

    def advance(self, length: float) -> None:
        """Take the step in the criterion's own variables."""


class Determinant(Objective):
    """``-log det M``."""

    def move_to(self, weights: Floats) -> None:
        super().move_to(weights)
        self.scores, self.unit = np.vecdot(self.whitened, self.whitened), len(self.base)

    def hessian(self) -> Floats:
        products = gram(self.whitened)
        return np.multiply(products, products, out=products)

    def proof(self) -> Floats:
        return self.factor


class Trace(Objective):
    """``trace(K^T M^-1 K)``, where K is the weighting: criteria A, I and c."""

    def move_to(self, weights: Floats) -> None:
        super().move_to(weights)
        self.half = self.factor.T @ self.weighting
        self.effects = self.whitened @ self.half
        self.scores, self.unit = np.vecdot(self.effects, self.effects), float(np.vdot(self.half, self.half))

    def hessian(self) -> Floats:
        products = gram(self.whitened)
        products *= gram(self.effects * 2**0.5)
        return products

    def proof(self) -> Floats:
        return self.factor @ self.half


class LargestVariance(Objective):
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


class LeastEigenvalue(Objective):
    """The greatest t with ``S = M - t K K^T`` positive semidefinite, by the HKM direction; W is the dual of S."""

    def move_to(self, weights: Floats) -> None:
        super().move_to(weights)
        smallest = 1 / -least_eigenvalue(-gram(self.factor.T @ self.weighting))
        if starting := not self.pairs:
            self.pairs, self.level, self.metric = len(self.base), smallest / 2, gram(self.weighting)
        information = self.base + (self.points.T * weights) @ self.points
        self.slack = information - self.level * self.metric
        self.slack_root = inverse_root(self.slack)
        self.inverse = gram(self.slack_root)
        if starting:
            self.dual = self.inverse / np.vdot(self.inverse, self.metric)
        self.dual_root = np.linalg.cholesky(self.dual)
        self.effects = self.points @ self.dual_root
        self.scores, self.unit = np.vecdot(self.effects, self.effects), smallest
        self.excess = np.vdot(self.dual, information) - smallest

    def hessian(self) -> Floats:
        bridge = self.dual @ self.metric @ self.inverse
        self.coupling, self.stiffness = np.vecdot(self.points @ bridge, self.points), np.vdot(bridge, self.metric)
        products = gram(self.effects) * gram(self.points @ self.slack_root)
        return products - np.outer(self.coupling, self.coupling / self.stiffness)

    def proof(self) -> Floats:
        return self.dual_root

    def aim(self, barrier: float) -> Floats:
        wanted = barrier * self.inverse - self.dual_change @ self.slack_change @ self.inverse if barrier else 0.0
        self.push = wanted - self.dual
        self.shift = np.vdot(self.push, self.metric) / self.stiffness
        return self.scores + np.vecdot(self.points @ self.push, self.points) - self.shift * self.coupling

    def follow(self, change: Floats) -> float:
        self.level_change = self.coupling @ change / self.stiffness - self.shift
        self.slack_change: Floats = (self.points.T * change) @ self.points - self.level_change * self.metric
        lopsided = self.push - self.dual @ self.slack_change @ self.inverse
        self.dual_change: Floats = (lopsided + lopsided.T) / 2
        roots = (self.slack_root, self.slack_change), (inverse_root(self.dual), self.dual_change)
        return -min(least_eigenvalue(root.T @ step @ root) for root, step in roots) * 1.05

    def slackness(self, length: float) -> float:
        if not length:
            return float(np.vdot(self.slack, self.dual))
        return float(np.vdot(self.slack + length * self.slack_change, self.dual + length * self.dual_change))

    def advance(self, length: float) -> None:
        self.level += length * self.level_change
        self.dual = self.dual + length * self.dual_change
        self.dual /= np.vdot(self.dual, self.metric)


def gram(rows: Floats) -> Floats:
    """Return ``rows @ rows.T``. Without the copy NumPy computes one half and mirrors it, which takes longer."""
    return rows @ rows.T.copy()


def inverse_root(matrix: Floats) -> Floats:
    """Return F with ``F @ F.T`` the inverse of a positive definite matrix."""
    triangle, failed = dpotrf(matrix)
    if failed:
        raise np.linalg.LinAlgError
    return dtrtri(triangle)[0]


def least_eigenvalue(matrix: Floats) -> float:
    return dsyev(matrix, compute_v=0)[0][0]
