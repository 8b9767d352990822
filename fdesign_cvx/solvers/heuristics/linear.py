"""A walk on a linear class that updates the information matrix, so that a step costs one pass over the points."""

import numpy as np

from ...arrays import Floats, Nu0
from ...classes.base import FunctionClass
from ...classes.differences import Differences
from ...classes.linear.linear_class import LinearOracle
from ...classes.linear.whitening import Information
from .walk import Ties, Walk, largest, room

ACCURATE = 1e3  # the condition number up to which M itself gives variances to within a tie
UPDATES = 20  # of rank one in a row, so that their rounding also stays within a tie


class LinearWalk(Walk):
    """A walk that can only `mix`, on a class whose targets are its points."""

    def __init__(self, functions: FunctionClass, nu0: Nu0, weights: Floats, rng: Ties = None) -> None:
        self.functions = functions
        self.nu0 = nu0
        self.weights = weights
        self.rng = rng
        self.oracle = oracle = functions.oracle(nu0)
        assert isinstance(oracle, LinearOracle)
        self.whitened, root = oracle.whitened, oracle.whitened.root(weights)
        self.ridge = self.whitened.ridge.T @ self.whitened.ridge
        self.matrix = root.T @ root
        self._refresh()
        self.value = float(self.variances.max())

    def _refresh(self) -> None:
        """Work out the variances afresh, and the factor of ``M**-1`` behind them."""
        sizes, axes = np.linalg.eigh(self.matrix)
        if len(sizes) and sizes[0] * ACCURATE > sizes[-1]:
            information = Information(axes / np.sqrt(sizes), axes[:, :0], np.nan)
            self.updates_left = UPDATES
        else:
            information = self.whitened.information(self.weights)
            self.updates_left = 0
        self.factor, self.variances = information.factor, self.whitened.variances(information)

    def _update(self, row: Floats, keep: float, add: float) -> None:
        """Apply Sherman and Morrison's formula for ``keep * M + add * row row^T``."""
        image = row @ self.factor
        direction = self.factor @ image
        growth = keep + add * float(image @ image)
        self.variances -= add / growth * np.square(self.whitened.points @ (self.whitened.basis @ direction))
        self.variances /= keep
        self.factor = (self.factor - add / (growth + (growth * keep) ** 0.5) * direction[:, None] * image) / keep**0.5
        self.updates_left -= 1

    def hardest_point(self) -> int:
        return largest(self.variances, self.rng)

    def mix(self, point: int, keep: float, add: float) -> None:
        row = self.whitened.points[point] @ self.whitened.basis
        self.weights = self.mixed(point, keep, add)
        self.matrix = keep * self.matrix + add * row[:, None] * row
        if ridge_returns := keep < 1 and len(self.whitened.ridge):
            self.matrix += (1 - keep) * self.ridge
        if (
            self.updates_left and not ridge_returns and add * self.variances[point] < keep
        ):  # a long step would cancel digits
            self._update(row, keep, add)
        else:
            self._refresh()
        self.value = float(self.variances.max())

    def met(self) -> Differences:
        return self.oracle.hardest(self.weights, room(self.functions))
