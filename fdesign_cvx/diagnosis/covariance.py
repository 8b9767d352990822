"""The covariance of a model's estimates, under each of its scenarios."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Floats

INDEPENDENT = 1e-9  # among columns of unit length, a smaller singular value is a derivative's error, not information
IN_SPAN = 1e-6  # the share of a contrast that may lie outside what the runs see, by the same errors


@dataclass(frozen=True)
class Covariance:
    """The inverse of ``rows^T rows`` for a stack of matrices, with what it takes to tell an inestimable contrast.

    Attributes
    ----------
    root : shape (scenarios, parameters, parameters)
        ``root @ root.mT`` is the covariance of whatever can be estimated.
    null_space
        Of the same shape, with a zero column for each direction that is seen. It applies to contrasts over `lengths`.
    """

    root: Floats
    null_space: Floats
    lengths: Floats
    rank: int

    @classmethod
    def of(cls, rows: Floats) -> "Covariance":
        """``rows`` has the shape (scenarios, observations, parameters), and a noise of 1."""
        lengths = np.linalg.norm(rows, axis=1, keepdims=True)
        lengths[lengths == 0] = 1
        missing = max(0, rows.shape[2] - rows.shape[1])
        _, sizes, axes = np.linalg.svd(np.pad(rows / lengths, ((0, 0), (0, missing), (0, 0))), full_matrices=False)
        seen = (sizes > INDEPENDENT * sizes.max(axis=1, keepdims=True))[:, None]
        root = np.divide(axes.mT, sizes[:, None], out=np.zeros(axes.shape), where=seen) / lengths.mT
        return cls(root, axes.mT * ~seen, lengths, int(seen.sum(axis=2).max()))

    def variances(self, contrasts: Floats) -> Floats:
        """Return the variance of each row of ``contrasts`` in each scenario; infinite if it is inestimable."""
        scaled = contrasts / self.lengths
        unseen = np.linalg.norm(scaled @ self.null_space, axis=2) > IN_SPAN * np.linalg.norm(scaled, axis=2)
        return np.where(unseen, np.inf, np.square(contrasts @ self.root).sum(axis=2))


def rank_of(rows: Floats) -> int:
    return Covariance.of(rows[None]).rank
