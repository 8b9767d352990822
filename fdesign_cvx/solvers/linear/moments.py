"""A criterion on very many points, seen through the few distinct entries of the information matrix."""

import numpy as np

from ...arrays import Floats
from ...backends.lapack import dpstrf
from ...criteria.newton import LowRank, NewtonObjective


def moment_count(rank: int) -> int:
    """Return the number of distinct entries of an information matrix."""
    return rank * (rank + 1) // 2


def basis_points(rank: int) -> Floats:
    """Return the unit vectors and their sums in pairs, whose outer products span all symmetric matrices."""
    units = np.eye(rank)
    first, second = np.triu_indices(rank, 1)
    return np.vstack([units, units[first] + units[second]])


class MomentObjective(NewtonObjective):
    """Turns weights on any ``points`` into signed weights with the same M on the `basis_points`.

    The ``inner`` objective is the criterion on those. So the Hessian's rank is at most their number, and a step takes
    time linear in the points and in the targets, whatever the criterion.
    """

    def __init__(self, inner: NewtonObjective, points: Floats) -> None:
        self.inner = inner
        coordinates = points.T.copy()
        first, second = np.triu_indices(len(coordinates), 1)
        # A pair's outer product also adds to two diagonal entries, which the unit vectors take back.
        on_units = coordinates * (2 * coordinates - coordinates.sum(axis=0))
        self.to_basis = np.vstack([on_units, coordinates[first] * coordinates[second]])

    def move_to(self, weights: Floats) -> None:
        self.inner.move_to(self.to_basis @ weights)
        self.scores = self.inner.scores @ self.to_basis
        self.unit = self.inner.unit
        self.excess = self.inner.excess
        self.pairs = self.inner.pairs

    def hessian(self) -> LowRank:
        triangle, pivots, rank, _ = dpstrf(self.inner.hessian())
        root = np.triu(triangle[:rank])[:, np.argsort(pivots)]
        return LowRank(root @ self.to_basis)

    def proof(self) -> Floats:
        return self.inner.proof()

    def follow(self, change: Floats) -> float:
        return self.inner.follow(self.to_basis @ change)

    def aim(self, barrier: float) -> Floats:
        return self.inner.aim(barrier) @ self.to_basis

    def slackness(self, length: float) -> float:
        return self.inner.slackness(length)

    def advance(self, length: float) -> None:
        self.inner.advance(length)
