"""From a verb's ``noise`` argument to a `Noise`."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from .. import checks
from ..domain import Domain
from ..errors import InputError, argument
from ..labels import show
from .base import Noise
from .normal import Normal


def checked_noise(noise: Any, domain: Domain) -> Noise | None:
    """Take a `Noise`, a standard deviation, one for each point, a row with one for each response, or None.

    Only the class knows how many responses it has, so `Noise.on_sites` checks those.
    """
    for name in ("sd", "cv") if isinstance(noise, Normal) else ():
        if np.ndim(part := getattr(noise, name)) == 1:
            checks.vector(f"{name} (one for each point)", part, len(domain))
    if noise is None or isinstance(noise, Noise):
        return noise
    if isinstance(noise, type) and issubclass(noise, Noise):
        raise InputError(f"{argument('noise')} is the class {noise.__name__}; call it, as in {noise.__name__}(...).")
    dimensions = 1 if isinstance(noise, Mapping) else np.asarray(noise, dtype=object).ndim
    if dimensions == 0:
        return Normal(checks.number("noise", noise))
    if dimensions == 2:
        return Normal(noise)
    if not isinstance(noise, Mapping) and len(noise) != len(domain):
        raise InputError(
            f"{argument('noise')} must be {len(domain)} numbers, one for each point, but has {len(noise)}. For a model "
            "with several responses, one for each of those goes in a row, as in [[0.1, 2]]."
        )
    deviations = checks.per_point("noise", noise, domain.labels)
    if not deviations.all():
        point = show(domain.name(int(deviations.argmin())))
        raise InputError(f"{argument('noise')} is zero or missing at point {point}; give each point a positive one.")
    return Normal(deviations if np.ptp(deviations) else deviations[0])
