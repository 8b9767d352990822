"""The information that runs in blocks leave for the model's own parameters."""

import numpy as np


def within_blocks(features: np.ndarray, blocks: np.ndarray, variance_ratio: float | None) -> np.ndarray:
    """Return rows R, one for each run, with ``R^T R = X^T C X``.

    For random effects, C is the inverse of the runs' covariance. For fixed ones it removes all differences among the
    blocks' means, and keeps the overall mean.
    """
    _, blocks, sizes = np.unique(blocks, return_inverse=True, return_counts=True)
    means = np.zeros((len(sizes), features.shape[1]))
    np.add.at(means, blocks, features / sizes[blocks, None])
    deviations = features - means[blocks]
    if variance_ratio is None:
        return deviations + features.mean(axis=0)
    return deviations + (means / np.sqrt(1 + variance_ratio * sizes)[:, None])[blocks]
