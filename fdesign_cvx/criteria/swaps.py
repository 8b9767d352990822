"""The effect of moving runs from one point to another: M changes by rank two, so it has a closed form.

Everything here works on a stack of plans at once, so that small problems do not pay NumPy's overhead for each.
"""

from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np

from ..arrays import Floats, Indices, Mask, pick
from ..classes.linear.whitening import WhitenedFeatures

JITTER = 1e-9  # added to M, so that moves into and out of singular plans can be ranked
LOW_RANK = 3  # with this many features for each row, a low-rank term is the cheaper form
LEAST_KEPT = 1e-13  # rounding may make it seem that a run takes away more information than there is


class Options(NamedTuple):
    """In plan ``p``, ``amounts[p, i]`` runs may leave ``sources[p, i]`` for any ``j`` with ``allowed[p, i, j]``."""

    sources: Indices
    amounts: Indices
    allowed: Mask


class InverseRoots:
    """For each plan, a matrix H with ``H^T H = M^-1``, where ``M = I + rows^T rows``.

    With far fewer rows than features, as in placing sensors, H is kept as the identity less a low-rank term.
    """

    def __init__(self, rows: Floats) -> None:
        count, rank = rows.shape[1:]
        self.rows = rows
        self.axes = None
        if LOW_RANK * count < rank:
            _, sizes, self.axes = np.linalg.svd(rows, full_matrices=False)
            self.matrix = self.axes.mT * (1 - 1 / np.hypot(1, sizes))[:, None]
            self.log_det = np.log1p(sizes * sizes).sum(axis=1)
        else:
            triangle = np.linalg.cholesky(rows.mT @ rows + np.eye(rank))
            self.matrix = np.linalg.inv(triangle)
            self.log_det = 2 * np.log(triangle.diagonal(axis1=1, axis2=2)).sum(axis=1)

    def times(self, vectors: Floats, *, transposed: bool = False) -> Floats:
        if self.axes is None:
            return (self.matrix.mT if transposed else self.matrix) @ vectors
        image = self.matrix @ (self.axes @ vectors)
        return np.subtract(vectors, image, out=image)


class Swaps:
    """The terms of Woodbury's identity for moving ``a`` runs from point i to point j, with ``d_ij = y_i M^-1 y_j``.

    They only guide a search, so single precision will do.

    Attributes
    ----------
    points, leverages
        ``H y`` and ``d_jj`` for each point.
    kept, gained, cross
        ``1 / a - d_ii``, ``1 / a + d_jj`` and ``d_ij``.
    ratio
        ``kept * gained + cross**2``: the factor by which det M changes, over ``a**2``.
    """

    def __init__(self, roots: InverseRoots, points: Floats, options: Options) -> None:
        self.roots = roots
        self.options = options
        self.points = roots.times(points)
        self.leverages = column_squares(self.points)
        inverse = 1 / options.amounts
        kept = np.maximum(inverse - pick(self.leverages, options.sources), LEAST_KEPT * inverse)
        self.kept = kept[:, :, None].astype(np.float32)
        inverse = inverse[:, :1] if (inverse == 1).all() else inverse
        self.gained = inverse[:, :, None].astype(np.float32) + self.leverages[:, None].astype(np.float32)
        single = self.points.astype(np.float32)
        self.cross = pick(single.mT, options.sources) @ single
        self.ratio = self.cross * self.cross
        self.ratio += self.kept * self.gained

    def trace_changes(self, effects: Floats) -> Floats:
        """Return how each move changes ``trace(K^T M^-1 K)``, given ``effects = K^T M^-1 y`` for each point y."""
        effects = effects.astype(np.float32)
        sizes = column_squares(effects)
        changes = (-2 * pick(effects.mT, self.options.sources)) @ effects
        changes *= self.cross
        changes += self.gained * pick(sizes, self.options.sources)[:, :, None]
        changes -= self.kept * sizes[:, None]
        changes /= self.ratio
        return changes


class SwapModel(ABC):
    """A criterion on some points, in coordinates where the ridge is the identity and a run adds ``y y^T``.

    Attributes
    ----------
    points, weighting
        A column for each point, and for each column of K.
    unit
        What turns a variance in these coordinates into a loss.
    cell_work
        Roughly the nanoseconds that `losses` spends on each number.
    """

    cell_work = 8

    def __init__(self, whitened: WhitenedFeatures, weighting: Floats, runs: int) -> None:
        triangle = np.linalg.cholesky(whitened.ridge.T @ whitened.ridge + JITTER * np.eye(whitened.rank))
        basis = np.linalg.inv(triangle)
        peak = np.abs(weighting).max()
        self.log_det = whitened.log_det + 2 * np.log(triangle.diagonal()).sum()
        self.points = basis @ whitened.rows(slice(None)).T / np.sqrt(runs)
        self.weighting = basis @ weighting / peak
        with np.errstate(over="ignore"):
            self.unit = peak * peak

    def roots(self, points: Indices, amounts: Indices) -> InverseRoots:
        """Factor some plans, each given as a row of points and a row of the runs there."""
        return InverseRoots(self.points.T[points] * np.sqrt(amounts)[:, :, None])

    @abstractmethod
    def losses(self, roots: InverseRoots) -> Floats:
        """Return each plan's loss, but for the jitter, which only lowers it."""

    @abstractmethod
    def scores(self, swaps: Swaps) -> tuple[Floats, Floats]:
        """Return the `losses`, and a score for each move: within a plan, the lowest is the most promising."""

    def work(self, swaps_work: float, vector_work: float) -> float:
        """Estimate the nanoseconds of a step, from those of making the `Swaps` and of one product with H."""
        return 2 * swaps_work + self.weighting.shape[1] * vector_work


def column_squares(stack: Floats) -> Floats:
    """Return the squared length of each column of each matrix."""
    return np.einsum("pij,pij->pj", stack, stack)
