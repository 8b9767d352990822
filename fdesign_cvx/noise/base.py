"""What a kind of noise must say of itself."""

from abc import ABC, abstractmethod
from typing import Self

import numpy as np

from ..arrays import Floats, Indices
from ..description import Description
from ..domain import Domain
from ..errors import InputError
from ..labels import show


class Noise(ABC):
    """Independent errors whose size depends on the mean. Subclass it, and write `deviation` and `stabilise`.

    A class of functions f is measured as ``scale * stabilise(f)``, on which every observation has the same noise,
    ``scale``. Its targets stay in the response's own units. In every method the last axis runs over the points.

    Attributes
    ----------
    limits
        The least and the most that a mean can be.
    """

    limits: tuple[float, float] = (-np.inf, np.inf)

    @abstractmethod
    def deviation(self, mean: Floats) -> Floats:
        """Return the standard deviation of one observation."""

    @abstractmethod
    def stabilise(self, mean: Floats) -> Floats:
        """Return ``g(mean)``, where ``g' = 1 / deviation``."""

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
        """Return twice the log-likelihood that ``mean`` loses to a perfect fit of one observation."""
        return np.square(self.stabilise(observed) - self.stabilise(mean))

    def sample(self, mean: Floats, rng: np.random.Generator) -> Floats:
        """Draw one observation for each mean."""
        return rng.normal(mean, self.deviation(mean))

    def at(self, positions: Indices) -> Self:
        """Return the noise at some of the points."""
        return self

    def describe(self) -> Description:
        return Description((f"Noise: {type(self).__name__}",), {"noise": {"kind": type(self).__name__}})

    def require_possible(self, mean: Floats, domain: Domain) -> None:
        """Raise if some mean lies outside the `limits`."""
        low, high = self.limits
        if (outside := (mean < low) | (mean > high)).any():
            place = tuple(np.argwhere(outside)[0].tolist())
            raise InputError(
                f"The mean at point {show(domain.name(place[-1]))} is {mean[place]:g}, but under "
                f"{type(self).__name__} noise it must lie between {low:g} and {high:g}."
            )
