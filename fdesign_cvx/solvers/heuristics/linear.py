"""A walk on a linear class that updates the information matrix, so that a step costs one pass over the points."""

import numpy as np

from ...arrays import Floats, Nu0
from ...classes.differences import Differences
from ...classes.linear.frame import Information
from ...classes.linear.linear_class import LinearClass, LinearOracle
from .walk import TIE, Walk, room

ACCURATE = 1e3  # the condition number up to which M itself gives variances to within a tie


class LinearWalk(Walk):
    """A walk that can only `mix`, on a class whose targets are its points."""

    def __init__(self, functions: LinearClass, nu0: Nu0, weights: Floats) -> None:
        self.functions, self.weights = functions, weights
        self.oracle = oracle = LinearOracle(functions, nu0)
        self.frame, root = oracle.frame, oracle.frame.root(weights)
        self.ridge, self.matrix = self.frame.ridge.T @ self.frame.ridge, root.T @ root
        self._find()

    def _find(self) -> None:
        sizes, axes = np.linalg.eigh(self.matrix)
        if len(sizes) and sizes[0] * ACCURATE > sizes[-1]:
            self.information = Information(axes / np.sqrt(sizes), axes[:, :0], np.nan)
        else:
            self.information = self.frame.information(self.weights)
        variances = self.frame.variances(self.information)
        self.value = float(variances.max())
        self._point = int((variances * TIE >= self.value).argmax())

    @property
    def point(self) -> int:
        return self._point

    def mix(self, keep: float, add: float) -> None:
        row = self.frame.rows(slice(self.point, self.point + 1))
        self.weights = self.mixed(keep, add)
        self.matrix = keep * self.matrix + (1 - keep) * self.ridge + add * row.T * row
        self._find()

    def met(self) -> Differences:
        return self.oracle.hardest(self.weights, room(self.functions))
