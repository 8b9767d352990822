"""What a kind of noise must say of itself."""

from abc import ABC, abstractmethod
from typing import Self

import numpy as np

from ..arrays import Floats, Indices, Mask
from ..description import Description
from ..domain import Domain
from ..errors import InputError
from ..labels import show

NODES = 12  # of the quadrature in `Noise.deviance`: three digits even where the variance changes tenfold
MOST_DRAWN = 100  # the mean of more runs than this is about Gaussian, so they are not drawn one by one


class Noise(ABC):
    """Independent errors whose size depends on the mean. Subclass it, and write `deviation` and `stabilise`.

    A class of functions f is measured as ``scale * stabilise(f)``, on which every observation has the same noise,
    ``scale``. Its targets stay in the response's own units. In every method the last axis runs over the points.

    Attributes
    ----------
    possible
        What an observation can be, in words, for when `can_observe` fails.
    has_likelihood
        True if `deviance` comes from the true likelihood, so that a likelihood ratio proves a band.

    Examples
    --------
    >>> import numpy as np, fdesign_cvx as fd
    >>> class Overdispersed(fd.noise.Noise):
    ...     limits = (0.0, np.inf)
    ...
    ...     def deviation(self, mean):
    ...         return np.sqrt(3 * mean)
    ...
    ...     def stabilise(self, mean):
    ...         return 2 * np.sqrt(mean / 3)
    >>> Overdispersed().deviance(np.array([4.0]), np.array([7.0])).round(3)
    array([0.612])
    """

    possible = "a value that this noise can give"
    has_likelihood = False

    @abstractmethod
    def deviation(self, mean: Floats) -> Floats:
        """Return the standard deviation of one observation."""

    @abstractmethod
    def stabilise(self, mean: Floats) -> Floats:
        """Return ``g(mean)``, where ``g' = 1 / deviation``."""

    @property
    def limits(self) -> tuple[float, float]:
        """The least and the most that a mean can be."""
        return -np.inf, np.inf

    @property
    def scale(self) -> float:
        """The noise in whose units V is stated: a standard error is ``scale * sqrt(V / runs)``."""
        return 1.0

    @property
    def depends_on_mean(self) -> bool:
        return True

    @property
    def is_constant(self) -> bool:
        """Whether it is the same at every point, whatever the mean."""
        return False

    def precision(self, mean: Floats) -> Floats:
        """Return what an observation is worth beside one with the noise `scale`.

        Where the deviation vanishes the mean is at one of its `limits`, and cannot move, so the worth is 0.
        """
        deviation = self.deviation(mean)
        return np.square(np.divide(self.scale, deviation, out=np.zeros(deviation.shape), where=deviation > 0))

    def deviance(self, mean: Floats, observed: Floats) -> Floats:
        """Return twice the log-likelihood that ``mean`` loses to a perfect fit of one observation.

        It is Wedderburn's quasi-likelihood, ``2 * integral((observed - t) / deviation(t)**2, t = mean..observed)``,
        for which the average of a point's runs says all that they do. Override it only with a closed form of that.
        """
        gap = observed - mean
        total = np.zeros(gap.shape)
        nodes, weights = np.polynomial.legendre.leggauss(NODES)
        for share, weight in zip((nodes + 1) / 2, weights):
            # An observation may lie beyond the limits of a mean; the variance there is taken from the mean's own.
            between = mean + share * gap
            deviation = self.deviation(np.where(self.can_be_mean(between), between, mean))
            with np.errstate(divide="ignore", over="ignore"):
                scaled = np.divide(gap, deviation, out=np.zeros(gap.shape), where=gap != 0)
                total += weight * (1 - share) * scaled**2
        return total

    def sample(self, mean: Floats, rng: np.random.Generator) -> Floats:
        """Draw one observation for each mean."""
        return rng.normal(mean, self.deviation(mean))

    def sample_mean(self, mean: Floats, counts: Indices, rng: np.random.Generator) -> Floats:
        """Draw the average of ``counts`` observations for each mean."""
        drawn = np.minimum(counts, MOST_DRAWN)
        total = sum((self.sample(mean, rng) - mean) * (run < drawn) for run in range(drawn.max()))
        return mean + total / np.sqrt(drawn * counts)

    def can_be_mean(self, mean: Floats) -> Mask:
        """Say which values lie within the `limits`."""
        low, high = self.limits
        return (low <= mean) & (mean <= high)

    def can_observe(self, observed: Floats) -> Mask:
        """Say which values one run can give."""
        return np.ones(observed.shape, bool)

    def at(self, positions: Indices) -> Self:
        """Return the noise at some of the points."""
        return self

    def on_sites(self, points: int, responses: int) -> Self:
        """Return the noise of each response at each point, as one list in which the responses vary fastest."""
        return self

    def describe(self) -> Description:
        return Description((f"Noise: {type(self).__name__}",), {"noise": {"kind": type(self).__name__}})

    def require_possible(self, mean: Floats, domain: Domain) -> None:
        """Raise if some mean lies outside the `limits`."""
        if (outside := ~self.can_be_mean(mean)).any():
            place = tuple(np.argwhere(outside)[0].tolist())
            raise InputError(
                f"The mean at point {show(domain.name(place[-1]))} is {mean[place]:g}, but {self._rule_for_means()}."
            )

    def _rule_for_means(self) -> str:
        low, high = self.limits
        return f"under {type(self).__name__} noise it must lie between {low:g} and {high:g}"
