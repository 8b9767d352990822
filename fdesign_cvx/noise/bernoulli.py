"""Binary responses."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Floats, Indices, Mask
from ..description import Description
from .base import Noise


@dataclass(frozen=True)
class Bernoulli(Noise):
    """Each run gives 0 or 1, and the mean is the probability of 1.

    Examples
    --------
    >>> Bernoulli().deviation(np.array([0.0, 0.1, 0.5]))
    array([0. , 0.3, 0.5])
    """

    limits = (0.0, 1.0)
    possible = "0 or 1; for a share, say of how many runs in a column 'count' beside the points"
    has_likelihood = True

    def deviation(self, mean: Floats) -> Floats:
        return np.sqrt(mean * (1 - mean))

    def stabilise(self, mean: Floats) -> Floats:
        return 2 * np.arcsin(np.sqrt(mean))

    def deviance(self, mean: Floats, observed: Floats) -> Floats:
        from scipy.special import rel_entr

        return 2 * (rel_entr(observed, mean) + rel_entr(1 - observed, 1 - mean))

    def sample(self, mean: Floats, rng: np.random.Generator) -> Floats:
        return (rng.random(mean.shape) < mean).astype(float)

    def sample_mean(self, mean: Floats, counts: Indices, rng: np.random.Generator) -> Floats:
        return rng.binomial(counts, mean) / counts

    def can_observe(self, observed: Floats) -> Mask:
        return (observed == 0) | (observed == 1)

    def describe(self) -> Description:
        return Description(("Noise: each run is 0 or 1, and the mean is a probability",), super().describe().facts)
