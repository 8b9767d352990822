"""What is left of the information in some runs when each block has an effect of its own."""

import numpy as np

from ..arrays import Floats, Indices


def adjusted_for_blocks(rows: Floats, blocks: Indices, variance_ratio: float | None) -> Floats:
    """Return R such that ``R.T @ R`` is the information on the parameters, given the features of each run.

    Fixed effects (no ``variance_ratio``) sum to zero over the runs, so that predictions are for the average block.
    Random ones give generalised least squares, with the covariance ``I + variance_ratio * Z Z^T``.

    Examples
    --------
    A slope that is confounded with the blocks cannot be estimated:

    >>> rows = np.array([[1.0, -1], [1, -1], [1, 1], [1, 1]])
    >>> adjusted_for_blocks(rows, np.array([0, 0, 1, 1]), None)[:, 1]
    array([0., 0., 0., 0.])
    """
    _, block, sizes = np.unique(blocks, return_inverse=True, return_counts=True)
    means = np.zeros((len(sizes), rows.shape[1]))
    np.add.at(means, block, rows / sizes[block, None])
    if variance_ratio is None:
        return rows - means[block] + rows.mean(axis=0)
    shrinkage = 1 - 1 / np.sqrt(1 + variance_ratio * sizes)
    return rows - shrinkage[block, None] * means[block]
