"""Gaussian errors: constant, different at each point, or growing with the mean."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from .. import checks
from ..arrays import Floats, Indices
from ..description import Description
from ..domain import Domain
from ..errors import InputError
from ..labels import show
from .base import Noise


@dataclass(frozen=True, eq=False)
class Normal(Noise):
    """Gaussian errors with the variance ``sd**2 + (cv * mean)**2``.

    Parameters
    ----------
    sd
        The additive part: a number, or one for each point.
    cv
        The proportional part, as a coefficient of variation: 0.1 is 10% of the mean.

    Examples
    --------
    >>> Normal(sd=0.3, cv=0.1).deviation(np.array([0.0, 4.0]))
    array([0.3, 0.5])
    """

    sd: Any = 0.0
    cv: float = 0.0

    def __post_init__(self) -> None:
        sd = checks.number("sd", self.sd) if np.ndim(self.sd) == 0 else checks.vector("sd", self.sd)
        if np.ndim(sd) and not np.all(sd > 0):
            raise InputError(f"sd is {np.min(sd):g} at position {np.argmin(sd)}; each point's must be positive.")
        object.__setattr__(self, "sd", sd)
        object.__setattr__(self, "cv", checks.number("cv", self.cv))

    @property
    def scale(self) -> float:
        if np.ndim(self.sd):
            largest = self.sd.max()  # taken out, since the squares might overflow
            return float(largest * np.sqrt(np.square(self.sd / largest).mean()))
        return 1.0 if self._is_proportional else self.sd

    @property
    def depends_on_mean(self) -> bool:
        return self.cv > 0

    @property
    def is_constant(self) -> bool:
        return not self.cv and not np.ndim(self.sd)

    @property
    def _is_proportional(self) -> bool:
        return self.cv > 0 and not np.any(self.sd)

    def deviation(self, mean: Floats) -> Floats:
        return np.hypot(self.sd, self.cv * mean)

    def stabilise(self, mean: Floats) -> Floats:
        if not self.cv:
            return mean / self.sd
        if self._is_proportional:
            return np.log(mean) / self.cv
        return np.arcsinh(self.cv * mean / self.sd) / self.cv

    def at(self, positions: Indices) -> Self:
        return replace(self, sd=self.sd[positions]) if np.ndim(self.sd) else self

    def describe(self) -> Description:
        parts = []
        if np.ndim(self.sd):
            parts.append(f"from {self.sd.min():.6g} to {self.sd.max():.6g}, by point")
        elif not self._is_proportional:
            parts.append(f"{self.sd:.6g}")
        if self.cv:
            parts.append(f"{100 * self.cv:.6g}% of the mean")
        facts = {"kind": "Normal", "sd": np.asarray(self.sd).tolist(), "cv": self.cv}
        return Description((f"Noise: independent, with standard deviation {' and '.join(parts)}",), {"noise": facts})

    def require_possible(self, mean: Floats, domain: Domain) -> None:
        if self._is_proportional and (mean <= 0).any():
            place = tuple(np.argwhere(mean <= 0)[0].tolist())
            raise InputError(
                f"The mean at point {show(domain.name(place[-1]))} is {mean[place]:g}, but a noise that is purely "
                "proportional needs a positive one. Give it an additive part too, or leave that point out."
            )
