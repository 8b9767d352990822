"""Predicting a curve from a few noisy values, by regression on sample curves."""

import numpy as np

from ...arrays import Floats

EXACT = 1e-6  # the error of a count that cannot vary, as a share of the noise's scale; the regression divides by it
NO_SIGNAL = 1e-13  # a direction with this share of the largest spread is a rounding error
OWN_DIRECTION = 1e-12  # a curve with a leverage within this of 1 has a direction to itself


class Regression:
    """The posterior mean of a Gaussian process that has the sample curves' mean and covariance.

    ``values`` holds the curves where they are measured, with standard ``errors``, and ``targets`` where they are
    predicted. It is a ridge regression of the one on the other, so its errors on left-out curves have a closed form.
    """

    def __init__(self, values: Floats, targets: Floats, errors: Floats) -> None:
        count = len(values)
        self.errors = errors
        self.value_mean = values.mean(axis=0, dtype=float)
        self.mean = targets.mean(axis=0, dtype=float)
        self.centred = targets - self.mean
        self.whitened = self._whiten(values)
        rows, sizes, axes = np.linalg.svd(self.whitened / np.sqrt(count - 1), full_matrices=False)
        # Centring leaves directions that are only rounding error, which little noise would let pass for a signal.
        rank = min(count - 1, int(np.count_nonzero(sizes > NO_SIGNAL * sizes[0])))
        self.rows = rows[:, :rank]
        self.axes = axes[:rank]
        #: The share of the variance along each of the `axes` that the noise hides.
        self.unexplained = np.hypot(1, sizes[:rank]) ** -2
        self.parts = self.rows.T @ self.centred
        #: What one standard error along each of the `axes` adds to the prediction.
        self.gain = self.parts * (sizes[:rank] * self.unexplained / np.sqrt(count - 1))[:, None]

    def predict(self, seen: Floats) -> Floats:
        """Return the curve at the targets, for one row of noisy values or several."""
        return self.mean + self.response(seen - self.value_mean)

    def response(self, changes: Floats) -> Floats:
        """Return how the prediction changes with the values."""
        return changes / self.errors @ self.axes.T @ self.gain

    def distance(self, seen: Floats) -> float:
        """Return the Mahalanobis distance of noisy values from the mean."""
        shift = self._whiten(seen)
        along = self.axes @ shift
        return float(np.linalg.norm(np.r_[along * np.sqrt(self.unexplained), shift - along @ self.axes]))

    def left_out(self) -> tuple[Floats, Floats]:
        """Return each sample curve less its prediction from the others, and its `distance` from them; without noise."""
        count, rank = self.rows.shape
        residuals = self.rows @ (self.parts * self.unexplained[:, None])
        spare = np.square(self.rows) @ self.unexplained  # 1 - leverage, free of cancellation
        if rank < count - 1:
            outside = 1 - 1 / count - np.vecdot(self.rows, self.rows)
            shared = outside > OWN_DIRECTION  # else these terms are rounding errors
            residuals += (self.centred - self.rows @ self.parts) * shared[:, None]
            spare += outside * shared
        return residuals / spare[:, None], np.sqrt(np.maximum((count - 1) / spare - count, 0))

    def left_out_rms(self) -> Floats:
        """Return the root mean square of those errors at each target, with the noise averaged in."""
        residuals = self.left_out()[0]
        return np.hypot.reduce(np.vstack([residuals / np.sqrt(len(residuals)), self.gain]))

    def _whiten(self, values: Floats) -> Floats:
        return (values - self.value_mean) / self.errors
