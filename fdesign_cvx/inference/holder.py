"""Bands for smooth functions, from the minimax linear estimate at each target (Donoho, 1994).

Let h be the hardest difference at x under the runs' weights, and ``N = nu0 + weights @ h**2``. Since no small change
makes h harder, averaging the means with the factors ``weights * h * h(x) / N`` has a bias of at most
``nu0 * h(x) / (2 N)`` for every member of the class.
"""

from dataclasses import replace

import numpy as np

from ..arrays import Floats, blocks
from ..classes.holder import HolderClass
from ..errors import InputError, argument
from ..labels import show
from ..results.band import Band
from .observations import FALSE_ALARM, Observations

TRADES = (1.5, 12)  # values of nu0 to try, in units of (noise * radius)**2; a larger one averages more widely
REFINEMENTS = 2  # of the bound on a noise that depends on the mean: each takes the bound from the last band


def band(functions: HolderClass, data: Observations) -> Band:
    """A noise that depends on the mean is taken as the largest within the amplitude, and then within the band."""
    data = bounded = data.with_noise_of_repeats()
    if data.noise.depends_on_mean:
        amplitude = np.full(len(data.means), functions.amplitude)
        bounded = data.with_noise_within(-amplitude, amplitude)
    _require_smooth(functions, bounded)
    estimate, lower, upper = _local_averages(functions, bounded)
    for _ in range(REFINEMENTS if data.noise.depends_on_mean else 0):
        bounded = data.with_noise_within(lower[data.positions], upper[data.positions])
        estimate, lower, upper = _local_averages(functions, bounded)
    return data.band(
        functions,
        estimate,
        lower,
        upper,
        method="minimax local average",
        assumes=f"the truth has the stated smoothness and amplitude, and {data.proof_assumption}",
        certified=not data.noise.depends_on_mean,
    )


def _local_averages(functions: HolderClass, data: Observations) -> Floats:
    """Return the estimate, and its lower and upper limits."""
    size = len(functions.points)
    margin = data.noise.scale * data.union_radius(2 * size)
    weights = data.weights
    estimate = np.zeros(size)
    reach = np.full(size, np.inf)
    for nu0 in np.multiply(TRADES, margin**2):
        for block in blocks(size, size, 1 << 20):
            targets = np.arange(block.start, block.stop)
            hardest = functions.shapes.values(functions.shapes.hardest_at(targets, data.spread(weights, size), nu0)[0])
            measured = hardest[:, data.positions]
            energies = np.square(measured) @ weights
            gains = hardest[targets - block.start, targets] / (nu0 + energies)
            reaches = gains * (nu0 / 2 + margin * np.sqrt(energies))
            better = reaches < reach[block]  # a choice that does not look at the observations
            estimate[block][better] = (gains * (measured @ (weights * data.means)))[better]
            reach[block][better] = reaches[better]
    return np.clip([estimate, estimate - reach, estimate + reach], -functions.amplitude, functions.amplitude)


def _require_smooth(functions: HolderClass, data: Observations) -> None:
    """Raise if the means are too large, or change too fast, for noise to account for."""
    slack = replace(data, delta=FALSE_ALARM * data.delta).union_radius(2 * len(data.means)) * data.errors(data.means)
    # The shapes are those of differences, which may be twice a member.
    rough = functions.shapes.conflicts(data.positions, 2 * (data.means - slack), 2 * (data.means + slack))
    large = np.abs(data.means) - slack - functions.amplitude
    for excess, limit in (large, "amplitude"), (rough, "constant"):
        if excess.max() > 1e-12 * functions.amplitude:
            point = show(functions.domain.name(int(data.positions[excess.argmax()])))
            raise InputError(
                f"No member of the class explains the observations at {point}. Raise the class's {limit}, which is "
                f"{getattr(functions, limit):g}, or check the noise."
            )


def narrow(functions: HolderClass, data: Observations) -> HolderClass:
    raise InputError(
        "Observations do not make a HolderClass smoother, so there is nothing to narrow. Give the runs already made to "
        f"plan as {argument('existing')}."
    )
