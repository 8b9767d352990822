"""Bands for smooth functions, from the minimax linear estimate at each target (Donoho, 1994).

Let h be the hardest difference at x under the counts, and ``N = nu0 + counts @ h**2``. Since no small change makes h
harder, averaging the means with weights ``counts * h * h(x) / N`` has a bias of at most ``nu0 * h(x) / (2 N)`` for
every member of the class.
"""

import numpy as np

from ..arrays import Floats, blocks
from ..classes.holder import HolderClass
from ..errors import InputError
from ..labels import show
from ..results.band import Band
from .observations import FALSE_ALARM, FIXED_POINTS, NOISE, Observations
from .widths import union_radius

TRADES = (1.5, 12)  # values of nu0 to try, in units of (noise * radius)**2; a larger one averages more widely


def band(functions: HolderClass, data: Observations) -> Band:
    size = len(functions.points)
    radius, counts = union_radius(2 * size, data.delta), data.counts_on(size)
    estimate, errors, reach = np.zeros(size), np.zeros(size), np.full(size, np.inf)
    for nu0 in np.multiply(TRADES, (data.noise * radius) ** 2):
        for block in blocks(size, size, 1 << 20):
            targets = np.arange(block.start, block.stop)
            h = functions.shapes.values(functions.shapes.hardest_at(targets, counts, nu0)[0])
            heights, h = h[targets - block.start, targets], h[:, data.positions]
            energies = np.square(h) @ data.counts
            gains = heights / (nu0 + energies)
            spreads = gains * data.noise * np.sqrt(energies)
            reaches = gains * nu0 / 2 + radius * spreads
            better = reaches < reach[block]  # a choice that does not look at the observations
            for kept, new in (estimate, gains * (h @ (data.counts * data.means))), (errors, spreads), (reach, reaches):
                kept[block][better] = new[better]
    _require_smooth(functions, data, estimate, reach - radius * errors, errors)
    estimate, lower, upper = np.clip(
        [estimate, estimate - reach, estimate + reach], -functions.amplitude, functions.amplitude
    )
    assumes = f"the truth has the stated smoothness and amplitude, and {NOISE}{FIXED_POINTS}"
    return data.band(functions, estimate, lower, upper, method="minimax local average", assumes=assumes)


def _require_smooth(functions: HolderClass, data: Observations, estimate: Floats, bias: Floats, errors: Floats) -> None:
    """Raise if a mean is further from its neighbours' average, or from zero, than bias and noise can account for."""
    radius, at = union_radius(4 * len(data.means), FALSE_ALARM * data.delta), data.positions
    excess = np.maximum(
        np.abs(data.means - estimate[at]) - bias[at] - radius * errors[at], np.abs(data.means) - functions.amplitude
    )
    if (excess := excess * np.sqrt(data.counts) / data.noise).max() > radius:
        raise InputError(
            f"No member of the class explains the observations at {show(functions.points[at[excess.argmax()]])}. "
            "Raise the class's constant or amplitude, or check the noise."
        )


def narrow(functions: HolderClass, data: Observations) -> HolderClass:
    raise InputError(
        "Observations do not make a HolderClass smoother, so there is nothing to narrow. Give the runs already made to "
        "plan(..., existing=counts)."
    )
