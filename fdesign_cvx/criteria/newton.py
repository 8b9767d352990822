"""A criterion, as the interior-point method sees it on a few points.

The information matrix is ``M = base + points.T @ diag(weights) @ points``. Every criterion's gradient in the weights
is ``-y^T W y`` for some matrix W, which is also its certificate; every Hessian is an entrywise product.
"""

from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np

from ..arrays import Floats
from ..backends.lapack import dpotrf, dsyev, dtrmm, dtrtri

SHRINK = 0.75  # M may lose this share in any direction in one step, which keeps the quadratic model useful
HEADROOM = 0.5  # the level of a maximum starts this far above its largest term, relative to the loss
LARGE_RANK = 40  # from here, products that heed symmetry and triangles are the faster
WORKSPACE = 40  # for each row; with the default of 3, LAPACK cannot work in blocks
LONG_ROWS = 200  # from this length, working out half of a Gram matrix saves more than mirroring it costs


class LowRank(NamedTuple):
    """The matrix ``root.T @ root``."""

    root: Floats


class NewtonObjective(ABC):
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

    @abstractmethod
    def move_to(self, weights: Floats) -> None:
        """Update the attributes. Raises `LinAlgError` if M is not positive definite."""

    @abstractmethod
    def hessian(self) -> Floats | LowRank:
        """Return the second derivatives in the weights, with the criterion's own variables eliminated."""

    @abstractmethod
    def proof(self) -> Floats:
        """Return U with ``W = U @ U.T``."""

    @abstractmethod
    def follow(self, change: Floats) -> float:
        """Complete a step from its change in the weights, and return the reciprocal of its greatest length."""

    def aim(self, barrier: float) -> Floats:
        """Return the scores after a step that keeps the weights. A positive barrier corrects the last `follow`."""
        return self.scores

    def slackness(self, length: float) -> float:
        """Return the sum of the products of the complementary pairs, after a step."""
        return 0.0

    def advance(self, length: float) -> None:  # noqa: B027  (a smooth criterion has nothing to do)
        """Take the step in the criterion's own variables."""


class PointsNewton(NewtonObjective):
    """A criterion of one information matrix.

    Attributes
    ----------
    information, factor, whitened
        M, F with ``F @ F.T = M^-1``, and ``points @ F``.
    """

    def __init__(self, points: Floats, base: Floats, weighting: Floats) -> None:
        self.points = points
        self.base = base
        self.weighting = weighting

    def move_to(self, weights: Floats) -> None:
        self.weights = weights
        if len(self.base) < LARGE_RANK or weights.min() < 0:
            self.information = self.base + (self.points.T * weights) @ self.points
            self.factor = inverse_root(self.information)
            self.whitened = self.points @ self.factor
        else:
            scaled = self.points * np.sqrt(weights)[:, None]
            self.information = self.base + scaled.T @ scaled
            self.factor = inverse_root(self.information)
            self.whitened = dtrmm(1.0, self.factor, self.points.T, trans_a=1).T

    def follow(self, change: Floats) -> float:
        if len(self.base) >= LONG_ROWS and (change > -SHRINK * self.weights).all() and self.weights.min() > 0:
            return 0.0  # M loses no greater share than some weight does
        return -least_eigenvalue((self.whitened.T * change) @ self.whitened) / SHRINK


class SmoothNewton(PointsNewton):
    """One with no variables of its own, which any method can move, and a shallow copy keeps as it is."""


class MaximumNewton(NewtonObjective):
    """The largest of several smooth terms, as the least level with ``term + slack = level`` for each.

    Attributes
    ----------
    terms, slopes
        The value of each term, and how fast it falls with the weight at each point, of shape (points, terms).
    shares
        The duals of the slacks. They sum to 1, and mix the terms into one smooth criterion.
    """

    headroom = HEADROOM
    guess: Floats | None = None

    def warm_start(self, shares: Floats, recentring: float) -> None:
        """Before the first move, take earlier shares; they are moved so far towards central ones."""
        self.guess = shares / shares.sum()
        self.headroom = recentring

    def set_terms(self, terms: Floats, slopes: Floats, unit: float) -> None:
        """Take the terms at new weights."""
        self.terms = terms
        self.slopes = slopes
        self.unit = unit
        if not self.pairs:
            self.pairs = len(terms)
            self.level = terms.max() + self.headroom * unit
            self.slacks = self.level - terms
            self.shares = 1 / self.slacks / (1 / self.slacks).sum()
            if self.guess is not None:
                self.shares = (1 - self.headroom) * self.guess + self.headroom * self.shares
        self.scores = slopes @ self.shares
        self.excess = terms.max() - self.shares @ terms

    def slack_curvature(self) -> Floats:
        """Return what eliminating the level and the slacks adds to the Hessian of the mixture."""
        self.slack_diagonal = self.shares / self.slacks
        self.mean_slope = self.slopes @ self.slack_diagonal / self.slack_diagonal.sum()
        self.centred_slopes = self.slopes - self.mean_slope[:, None]
        return gram(self.centred_slopes * np.sqrt(self.slack_diagonal))

    def aim(self, barrier: float) -> Floats:
        self.residual = self.terms + self.slacks - self.level
        complementarity = barrier - self.slack_change * self.share_change if barrier else 0.0
        self.share_rhs = complementarity / self.slacks - self.shares + self.slack_diagonal * self.residual
        return self.scores + self.centred_slopes @ self.share_rhs

    def follow_slacks(self, change: Floats) -> float:
        """Do what `follow` does, for the slacks and the shares."""
        shift = self.share_rhs.sum() / self.slack_diagonal.sum()
        margin_change = shift + change @ self.centred_slopes
        self.level_change = shift - change @ self.mean_slope
        self.slack_change: Floats = margin_change - self.residual
        self.share_change: Floats = self.share_rhs - self.slack_diagonal * margin_change
        return float(-min((self.slack_change / self.slacks).min(), (self.share_change / self.shares).min()))

    def slackness(self, length: float) -> float:
        if not length:
            return float(self.slacks @ self.shares)
        return float((self.slacks + length * self.slack_change) @ (self.shares + length * self.share_change))

    def advance(self, length: float) -> None:
        self.level += length * self.level_change
        self.slacks = self.slacks + length * self.slack_change
        self.shares = self.shares + length * self.share_change
        self.shares /= self.shares.sum()


def gram(rows: Floats) -> Floats:
    """Return ``rows @ rows.T``. Without the copy NumPy computes one half and mirrors it."""
    return rows @ (rows.T if rows.shape[1] >= LONG_ROWS else rows.T.copy())


def row_squares(rows: Floats) -> Floats:
    """Return each row's squared length. `numpy.vecdot` calls BLAS for each row, which is slow for short ones."""
    return np.einsum("ij,ij->i", rows, rows)


def inverse_root(matrix: Floats) -> Floats:
    """Return F with ``F @ F.T`` the inverse of a positive definite matrix."""
    triangle, failed = dpotrf(matrix)
    if failed:
        raise np.linalg.LinAlgError
    return dtrtri(triangle)[0]


def least_eigenvalue(matrix: Floats) -> float:
    return dsyev(matrix, compute_v=0, lwork=WORKSPACE * len(matrix))[0][0]


def squared_norm(matrix: Floats) -> float:
    """Return the square of the largest singular value, in a third of the time of an SVD."""
    peak = np.abs(matrix).max()
    if not 0 < peak < np.inf:
        return float(peak)
    with np.errstate(over="ignore"):
        return float(-least_eigenvalue(-gram(matrix / peak)) * peak * peak)
