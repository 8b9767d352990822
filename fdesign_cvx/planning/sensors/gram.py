"""A matrix of covariances, of which a few rows are wanted at a time."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ...arrays import Floats, Indices

LOW_RANK = 150  # up to here a row is worked out about as quickly as a large matrix is stored
SMALL_CELLS = 1_000_000  # a matrix up to this size is stored whatever its rank
MOST_CELLS = 25_000_000  # and one beyond this size never is


@dataclass(frozen=True)
class Gram:
    """The matrix ``left @ right.T``; or ``left`` itself, if there is no ``right``."""

    left: Floats
    right: Floats | None = None

    @classmethod
    def of(cls, left: Floats, right: Floats, most_cells: int = MOST_CELLS) -> Self:
        """Multiply the factors out, if that saves time and there is room."""
        cells = len(left) * len(right)
        if cells <= (SMALL_CELLS if left.shape[1] <= LOW_RANK else most_cells):
            return cls(left @ right.T)
        return cls(left, right)

    @property
    def row_work(self) -> int:
        """The multiplications for each entry of a row."""
        return 0 if self.right is None else self.left.shape[1]

    def __getitem__(self, rows: Indices | int) -> Floats:
        return self.left[rows] if self.right is None else self.left[rows] @ self.right.T

    def diagonal(self) -> Floats:
        return self.left.diagonal() if self.right is None else np.vecdot(self.left, self.right)

    def on(self, rows: Indices, columns: Indices) -> Self:
        """Return some of the rows and columns, each given in rising order."""
        left = self.left if len(rows) == len(self.left) else self.left[rows]
        if self.right is not None:
            return self.of(left, self.right[columns], SMALL_CELLS)
        return type(self)(left if len(columns) == left.shape[1] else left.take(columns, axis=1))

    def transposed(self) -> Self:
        if self.right is None:
            return type(self)(np.ascontiguousarray(self.left.T))
        return type(self)(self.right, self.left)
