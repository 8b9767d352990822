"""What a few observations leave unknown of many coefficients."""

import numpy as np

from ...arrays import Floats, blocks

CANCELLED = 1e-5  # a variance below this share of its prior has lost too many digits to be a difference
BLOCK_CELLS = 1 << 18


class Posterior:
    """Coefficients with a standard normal prior, after observing ``rows @ coefficients`` with a noise of 1.

    Their covariance is ``M^-1``, where ``M = I + rows^T rows``. That differs from the identity only along the rows'
    own `axes`, so time and memory follow the few rows and not the many coefficients.

    Attributes
    ----------
    remaining
        The standard deviation that is left along each axis.
    """

    def __init__(self, rows: Floats) -> None:
        self.directions, self.sizes, self.axes = np.linalg.svd(rows, full_matrices=False)
        self.remaining = 1 / np.hypot(1, self.sizes)

    @property
    def log_det(self) -> float:
        """``log det M``."""
        return float(-2 * np.log(self.remaining).sum())

    def variances(self, vectors: Floats) -> Floats:
        """Return ``z^T M^-1 z`` for each row z."""
        priors = np.vecdot(vectors, vectors)
        variances = priors - np.square(vectors @ self.axes.T) @ np.square(self.sizes * self.remaining)
        doubtful = np.flatnonzero(variances < CANCELLED * priors)
        for block in blocks(len(doubtful), vectors.shape[1], BLOCK_CELLS):
            images = self.root_times(vectors[doubtful[block]])
            variances[doubtful[block]] = np.vecdot(images, images)
        return variances

    def root_times(self, vectors: Floats) -> Floats:
        """Return ``M^-1/2 z`` for each row z."""
        return vectors - (vectors @ self.axes.T * (1 - self.remaining)) @ self.axes

    def times(self, vectors: Floats) -> Floats:
        """Return ``M^-1 z`` for each row z."""
        return vectors - (vectors @ self.axes.T * np.square(self.sizes * self.remaining)) @ self.axes

    def fit(self, seen: Floats) -> tuple[Floats, float]:
        """Return the mean of the coefficients given what was seen, and how many standard deviations out that lay."""
        along = seen @ self.directions
        surprises = along * self.remaining
        distance = np.linalg.norm(np.r_[surprises, seen - self.directions @ along])
        return (surprises * self.sizes * self.remaining) @ self.axes, float(distance)
