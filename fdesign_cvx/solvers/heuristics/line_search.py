"""The best share of the weight to move to the hardest point."""

from collections.abc import Callable

import numpy as np

from ...arrays import Floats
from .linear import LinearWalk
from .walk import Walk

CLOSE = 1 + 1e-9
MOST_CUTS = 50  # a table needs two or three; a smooth class gains digits with each


def line_search(walk: Walk, point: int) -> float:
    """Return the share that minimises V; for a linear class that predicts its points, that maximises ``det M``."""
    if walk.value == 0:
        return 0.0
    if isinstance(walk, LinearWalk):
        return _fedorov_share(walk, point)
    corner = walk.mixed(point, 0.0, 1.0)
    known = walk.hardest + walk.pool
    share = 0.0
    for _ in range(MOST_CUTS):  # each 1 / V is linear in the share, so add the lines that are missing
        share = _highest(known.payoffs(walk.weights), known.payoffs(corner))
        weights = (1 - share) * walk.weights + share * corner
        if share == 0:
            break
        claim = known.payoffs(weights).min()
        found = walk.oracle.hardest(weights, min(walk.count, 100), 1 / max(claim, 1e-300))
        if found.payoffs(weights).min(initial=np.inf) * CLOSE >= claim:
            break
        known += found
    return share


def _fedorov_share(walk: LinearWalk, point: int) -> float:
    """Along the segment, ``det M`` is proportional to ``prod(1 + share * rates)``."""
    whitened = walk.whitened
    corner = np.vstack([whitened.rows(slice(point, point + 1)), whitened.ridge]) @ walk.factor
    rates = np.linalg.eigvalsh(corner.T @ corner).clip(0) - 1
    return _last_rise(lambda share: (rates / (1 + share * rates)).sum() > 0)


def _highest(starts: Floats, ends: Floats) -> float:
    """Return where in [0, 1] the lowest of some lines is highest."""
    slopes = ends - starts
    return _last_rise(lambda share: slopes[(starts + share * slopes).argmin()] > 0)


def _last_rise(rises: Callable[[float], bool]) -> float:
    """Maximise a concave function on [0, 1] by bisection."""
    low, high = 0.0, 1.0
    for _ in range(44):
        middle = (low + high) / 2
        low, high = (middle, high) if rises(middle) else (low, middle)
    return 1.0 if high == 1 else low
