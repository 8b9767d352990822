"""The power of the test that a coefficient is zero."""

import numpy as np
from scipy import special

from ..arrays import Floats

LEVEL = 0.05
CERTAIN = 1e3  # an effect of so many standard errors is always found, and larger ones upset the series


def power(effects: Floats, freedom: Floats) -> Floats:
    """Return the chance that a two-sided t-test rejects, for effects in standard errors. It is NaN with no freedom.

    Examples
    --------
    >>> power(np.array([0, 2.8]), np.array([10, np.inf])).round(2)
    array([0.05, 0.8 ])
    """
    effects = np.minimum(np.abs(effects), CERTAIN)
    z = special.ndtri(1 - LEVEL / 2)
    chances = np.where(np.isinf(freedom), special.ndtr(effects - z) + special.ndtr(-effects - z), np.nan)
    estimated = (freedom > 0) & np.isfinite(freedom + effects)
    critical = special.fdtri(1, freedom[estimated], 1 - LEVEL)
    misses = special.ncfdtr(1, freedom[estimated], np.square(effects[estimated]), critical)
    chances[estimated] = 1 - np.nan_to_num(misses)  # a miss too rare to compute is NaN
    return chances
