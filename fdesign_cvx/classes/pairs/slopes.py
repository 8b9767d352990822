"""What `cuts` decides from a sample of its two sets: the slope of a cut, and the direction in which to halve a set.

A sample has `SAMPLE` upper rows, then as many lower ones. Only `aim` bears on the proof.
"""

import math

import numpy as np

from ...arrays import Floats
from ...backends.jit import Integer, long_subroutine, stage, subroutine
from .encoding import EPSILON
from .ranges import highest

SAMPLE = 64  # rows of each set that choose a slope
STEPS = 40  # of Frank-Wolfe, for one slope
STEPS_IF_INSEPARABLE = 10  # once no slope can clear the sets
CLEARANCE = 0.3  # of the margin: a slope that clears the sample by this much may clear the sets
DISCOUNT = 0.9  # of a squared length along the hard direction, when a set is halved
TINY = 1e-60  # keeps a denominator from zero
#: Where the sample's two sets start and end. Plain integers would have each loop compiled anew for their values.
UPPER = np.intp(0)
LOWER = np.intp(SAMPLE)
END = np.intp(2 * SAMPLE)


@stage
def draw(rows: Floats, start: Integer, stop: Integer, sample: Floats, first: Integer) -> None:
    """Copy evenly spaced rows of a range into the sample, from its column ``first`` on."""
    for k in range(len(sample)):
        for n in range(SAMPLE):
            sample[k, np.uintp(first + n)] = rows[k, np.uintp(start + n * (stop - start) // SAMPLE)]


@subroutine
def allowance_for(slope: Floats, t: float) -> float:
    return (len(slope) + 7) * EPSILON * (1 + math.sqrt(t))


@long_subroutine
def aim(mixture: Floats, nu0: float, t: float, slope: Floats) -> float:
    """Set the slope at which Cauchy-Schwarz is tight for a mixture of differences, and return its margin."""
    axes = len(slope) - 1
    length = nu0 + TINY
    for k in range(axes):
        length += mixture[k] * mixture[k]
    factor = math.sqrt(t / length) * (1 - EPSILON)
    used = 0.0
    for k in range(axes):
        slope[k] = -factor * mixture[k]
        used += np.float64(slope[k]) * slope[k]
    slope[axes] = 1
    spare = t * (1 - 1e-14) - used  # it may cancel, and must not be rounded up
    return math.sqrt(nu0 * spare if spare > 0 else 0.0) - allowance_for(slope, t)


@stage
def _step(mixture: Floats, sample: Floats, i: Integer, j: Integer, nu0: float, t: float, is_first: bool) -> bool:
    """Move a mixture towards a pair, so as to maximise ``z - sqrt(t (nu0 + |y|**2))``. Say if that is positive."""
    axes = len(mixture) - 1
    length = nu0
    along = 0.0
    stride = 0.0
    for k in range(axes):
        move = sample[k, i] + sample[k, j] - mixture[k]
        length += mixture[k] * mixture[k]
        along += mixture[k] * move
        stride += move * move
    rise = (sample[axes, i] + sample[axes, j] - mixture[axes]) / math.sqrt(t + TINY)
    share = 1.0 if rise > 0 or is_first else 0.0
    if rise * rise < stride and not is_first:
        share = (rise * math.sqrt(abs(length * stride - along * along) / (stride - rise * rise)) - along) / stride
        share = (share if share < 1 else 1.0) if share > 0 else 0.0
    for k in range(axes + 1):
        mixture[k] += share * (sample[k, i] + sample[k, j] - mixture[k])
    return mixture[axes] > math.sqrt(t * abs(length + share * (2 * along + share * stride)))


@stage
def choose_slope(
    sample: Floats, residuals: Floats, mixture: Floats, best: Floats, slope: Floats, nu0: float, t: float, is_new: bool
) -> tuple[float, Integer]:
    """Set the slope that comes nearest to clearing the sample. Return its margin, and the steps taken."""
    least = np.inf
    steps = 0
    limit = STEPS
    i: Integer = -1
    j: Integer = -1
    while steps < limit:
        steps += 1
        margin = aim(mixture, nu0, t, slope)
        previous = i, j
        i = highest(sample, UPPER, LOWER, slope, residuals)
        j = highest(sample, LOWER, END, slope, residuals)
        excess = residuals[i] + residuals[j] - margin
        if excess < least:
            least = excess
            for k in range(len(best)):
                best[k] = mixture[k]
        if _step(mixture, sample, i, j, nu0, t, is_new and steps == 1):
            limit = STEPS_IF_INSEPARABLE
        if excess < -CLEARANCE * margin or (i == previous[0] and j == previous[1]):
            break
    return aim(best, nu0, t, slope), steps


@long_subroutine
def chord(sample: Floats, first: Integer, mixture: Floats, slope: Floats) -> float:
    """Point the slope along a long chord of one set's sample, and return the chord's squared length.

    Lengths along the mixture count for less, since hard pairs lie that way and would straddle a cut across it.
    """
    axes = len(slope) - 1
    size = TINY
    for k in range(axes):
        size += mixture[k] * mixture[k]
    near = far = first
    longest = overlap = 0.0
    for _ in range(2):
        near = far
        longest = -1.0
        for i in range(first, first + SAMPLE):
            length = along = 0.0
            for k in range(axes):
                gap = sample[k, i] - sample[k, near]
                length += gap * gap
                along += gap * mixture[k]
            length -= DISCOUNT * along * along / size
            if length > longest:
                longest, far, overlap = length, i, along
    for k in range(axes):
        slope[k] = sample[k, far] - sample[k, near] - DISCOUNT * overlap / size * mixture[k]
    slope[axes] = 0
    return longest
