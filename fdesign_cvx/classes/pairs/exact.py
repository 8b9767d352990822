"""Compiled loops that read pairs from the table itself, in double precision, and keep the hardest."""

from typing import NamedTuple

import numpy as np

from ...arrays import Floats, Indices, smallest
from ...backends.extrema import larger, smaller
from ...backends.jit import Integer, lean_kernel, subroutine
from ..differences import HUGE

STRETCH = 512  # the search for a peak finds the best stretch of targets, then the place within it
AGREEMENT = 1 - 1e-9  # the kernels and NumPy round a pair's V differently
LARGEST_SCORE = 1e307  # stands for infinity, which the jitter could not move
JITTER = 1e-13  # of a score, to scramble ties: else all the pairs that stay would share a row
JITTER_STEPS = 65536
LEAST_PEAK = 1e-300  # its reciprocal is finite


class Denominator(NamedTuple):
    """What makes ``nu0 + weights @ h**2`` for a pair of rows."""

    values: Floats
    support: Indices
    weights: Floats  #: On the support.
    root_nu0: float


class Shortlist(NamedTuple):
    """The pairs with the highest scores so far. Once it is full, it is a heap with the lowest score first."""

    scores: Floats
    pairs: Indices

    @classmethod
    def with_room(cls, room: int) -> "Shortlist":
        return cls(np.empty(room), np.empty((room, 2), np.intp))

    def first(self, count: Integer) -> "Shortlist":
        return Shortlist(self.scores[:count], np.sort(self.pairs[:count], axis=1))

    def joined(self, *others: "Shortlist") -> "Shortlist":
        return Shortlist(*map(np.concatenate, zip(self, *others)))

    def top(self, count: int) -> "Shortlist":
        """Return the pairs with the highest scores, highest first."""
        kept = smallest(-self.scores, count)
        return Shortlist(self.scores[kept], self.pairs[kept])


@subroutine
def keep(scores: Floats, pairs: Indices, count: Integer, score: float, a: Integer, b: Integer) -> Integer:
    """Offer a pair to a `Shortlist` that has ``count``, and return how many it has then."""
    score = smaller(score, LARGEST_SCORE)
    score *= 1 + JITTER / JITTER_STEPS * ((a + 1) * (b + 1) * 7919 & JITTER_STEPS - 1)
    is_full = count == len(scores)
    if is_full and score <= scores[0]:
        return count
    place = 0 if is_full else count
    while True:
        if is_full:  # it takes the place of the lowest, and sinks
            other = 2 * place + 1
            other += other + 1 < count and scores[other + 1] < scores[other]
            if other >= count or scores[other] >= score:
                break
        else:  # it starts at the end, and rises
            other = (place - 1) >> 1
            if place == 0 or scores[other] <= score:
                break
        scores[place] = scores[other]
        pairs[place, 0] = pairs[other, 0]
        pairs[place, 1] = pairs[other, 1]
        place = other
    scores[place] = score
    pairs[place, 0] = a
    pairs[place, 1] = b
    return count + (not is_full)


@subroutine
def score_of(
    values: Floats, a: Integer, b: Integer, peak: float, support: Indices, weights: Floats, root_nu0: float
) -> float:
    """Return the V of two rows that differ by ``peak`` at a target. Squaring first could underflow or overflow."""
    offset = root_nu0 / peak
    payoff = offset * offset
    for k in range(len(support)):
        x = np.uintp(support[k])
        shape = (np.float64(values[a, x]) - values[b, x]) / peak
        payoff += weights[k] * shape * shape
    return 1 / payoff


@lean_kernel
def fill_squares(values: Floats, pairs: Indices, peaks: Floats, start: int, out: Floats) -> None:
    """Write ``h**2 / peak**2`` at as many points, from ``start`` on, as there is room for."""
    for k in range(len(pairs)):
        a, b = pairs[k, 0], pairs[k, 1]
        peak = peaks[k]
        for n in range(out.shape[1]):
            x = np.uintp(start + n)
            shape = (np.float64(values[a, x]) - values[b, x]) / peak
            out[k, n] = smaller(shape * shape, HUGE)


@lean_kernel
def fill_coverages(values: Floats, pairs: Indices, peaks: Floats, weights: Floats, totals: Floats) -> None:
    """Write ``weights @ h**2 / peak**2``. A division in the inner loop would take most of the time."""
    for k in range(len(pairs)):
        a, b = pairs[k, 0], pairs[k, 1]
        scale = 1 / larger(peaks[k], LEAST_PEAK)
        total = 0.0
        for x in range(len(weights)):
            shape = (np.float64(values[a, x]) - values[b, x]) * scale
            total += weights[x] * shape * shape
        unit = peaks[k] * scale
        totals[k] = total / (unit * unit)


@lean_kernel
def fill_centred(values: Floats, rows: Indices, support: Indices, centre: Floats, factors: Floats, out: Floats) -> None:
    """Write ``(values - centre) * factors`` for some rows on the support."""
    for i in range(len(rows)):
        row = np.uintp(rows[i])
        for k in range(len(support)):
            out[i, k] = (values[row, np.uintp(support[k])] - centre[k]) * factors[k]


@lean_kernel
def fill_peaks(targets: Floats, pairs: Indices, peaks: Floats, where: Indices) -> None:
    """Find each pair's largest absolute difference, and its first position."""
    width = targets.shape[1]
    for start in range(0, width, STRETCH):  # outermost, so that rows which pairs share stay in the cache
        stop = smaller(start + STRETCH, width)
        for k in range(len(pairs)):
            a, b = pairs[k, 0], pairs[k, 1]
            size = 0.0
            for x in range(np.uintp(start), np.uintp(stop)):
                size = larger(size, abs(np.float64(targets[a, x]) - targets[b, x]))
            if start == 0 or size > peaks[k]:
                peaks[k] = size
                where[k] = start
    for k in range(len(pairs)):
        a, b = pairs[k, 0], pairs[k, 1]
        place = np.uintp(where[k])
        while abs(np.float64(targets[a, place]) - targets[b, place]) < peaks[k]:
            place += np.uintp(1)
        where[k] = place
