"""Bands for smooth functions, from the minimax linear estimate at each target (Donoho, 1994).

Let h be the hardest difference at x under the counts, and ``N = nu0 + counts @ h**2``. Since no small change makes h
harder, averaging the means with weights ``counts * h * h(x) / N`` has a bias of at most ``nu0 * h(x) / (2 N)`` for
every member of the class.
"""

import numpy as np

from ..arrays import blocks
from ..classes.holder import HolderClass
from ..errors import InputError
from ..labels import show
from ..results.band import Band
from .observations import FALSE_ALARM, FIXED_POINTS, NOISE, Observations
from .widths import union_radius

TRADES = (1.5, 12)  # values of nu0 to try, in units of (noise * radius)**2; a larger one averages more widely


def band(functions: HolderClass, data: Observations) -> Band:
    _require_smooth(functions, data)
    size = len(functions.points)
    radius, counts = union_radius(2 * size, data.delta), data.counts_on(size)
    estimate, reach = np.zeros(size), np.full(size, np.inf)
    for nu0 in np.multiply(TRADES, (data.noise * radius) ** 2):
        for block in blocks(size, size, 1 << 20):
            targets = np.arange(block.start, block.stop)
            h = functions.shapes.values(functions.shapes.hardest_at(targets, counts, nu0)[0])
            heights, h = h[targets - block.start, targets], h[:, data.positions]
            energies = np.square(h) @ data.counts
            gains = heights / (nu0 + energies)
            averages = gains * (h @ (data.counts * data.means))
            reaches = gains * (nu0 / 2 + radius * data.noise * np.sqrt(energies))
            better = reaches < reach[block]  # a choice that does not look at the observations
            estimate[block][better], reach[block][better] = averages[better], reaches[better]
    estimate, lower, upper = np.clip(
        [estimate, estimate - reach, estimate + reach], -functions.amplitude, functions.amplitude
    )
    assumes = f"the truth has the stated smoothness and amplitude, and {NOISE}{FIXED_POINTS}"
    return data.band(functions, estimate, lower, upper, method="minimax local average", assumes=assumes)


def _require_smooth(functions: HolderClass, data: Observations) -> None:
    """Raise if the means are too large, or change too fast, for noise to account for."""
    slack = union_radius(2 * len(data.means), FALSE_ALARM * data.delta) * data.noise / np.sqrt(data.counts)
    # The shapes are those of differences, which may be twice a member.
    rough = functions.shapes.conflicts(data.positions, 2 * (data.means - slack), 2 * (data.means + slack))
    large = np.abs(data.means) - slack - functions.amplitude
    for excess, limit in (large, "amplitude"), (rough, "constant"):
        if excess.max() > 1e-12 * functions.amplitude:
            point = show(functions.points[data.positions[excess.argmax()]])
            raise InputError(
                f"No member of the class explains the observations at {point}. Raise the class's {limit}, which is "
                f"{getattr(functions, limit):g}, or check the noise."
            )


def narrow(functions: HolderClass, data: Observations) -> HolderClass:
    raise InputError(
        "Observations do not make a HolderClass smoother, so there is nothing to narrow. Give the runs already made to "
        "plan(..., existing=counts)."
    )
