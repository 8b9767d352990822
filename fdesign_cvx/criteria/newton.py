"""A criterion, as the interior-point method sees it on a few points.

The information matrix is ``M = base + points.T @ diag(weights) @ points``. Every criterion's gradient in the weights
is ``-y^T W y`` for some matrix W, which is also its certificate; every Hessian is an entrywise product.
"""

import numpy as np
from scipy.linalg.lapack import dpotrf, dsyev, dtrtri

from ..arrays import Floats

SHRINK = 0.75  # M may lose this share in any direction in one step, which keeps the quadratic model useful


class NewtonObjective:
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
