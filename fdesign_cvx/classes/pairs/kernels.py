"""The compiled loops that compare pairs of rows.

A pair's V is ``peak**2 / (nu0 + distance)``. Each screen bounds ``peak`` from above and ``distance`` from below, so
it can only keep too many pairs. `encoding` proves the bounds.
"""

import heapq
from typing import Any, NamedTuple

import numpy as np

from ...arrays import Floats, Indices
from ...backends.jit import kernel
from .encoding import EPSILON, FINE, GROUPS, ROUNDING, TILE, Codes, Metric

STRETCH = 256  # the search for a peak finds the best stretch of targets, then the place within it
COARSE = np.float32(0.5)  # so few steps say little about a peak
MARGIN = 1 - 1e-5  # for the few single-precision operations in each comparison


class ScanThreshold(NamedTuple):
    """What a pair must beat to be of interest."""

    floor: float  #: Lower scores are not wanted.
    best: float  #: Some pair has at least this V.
    room: int  #: How many pairs are wanted.


@kernel
def _code_gap(first: np.ndarray, i: int, second: np.ndarray, j: int) -> np.float32:
    gap = first.dtype.type(0)
    for x in range(first.shape[1]):
        a, b = first[i, x], second[j, x]
        gap = max(gap, first.dtype.type(max(a, b) - min(a, b)))
    return np.float32(gap)


@kernel
def _outline_gap(first: np.ndarray, i: int, second: np.ndarray, j: int) -> np.float32:
    """Bound the difference between any codes within two outlines."""
    gap = np.uint16(255)
    for g in range(GROUPS):
        above = np.uint16(first[i, GROUPS + g] + second[j, g])
        below = np.uint16(first[i, g] + second[j, GROUPS + g])
        gap = max(gap, max(above, below))
    return min(np.float32(2 * (np.int32(gap) - 255)), np.float32(255))


@kernel
def _box_distance(low: Floats, high: Floats, other_low: Floats, other_high: Floats) -> float:
    total = 0.0
    for k in range(len(low)):
        a, b, c, d = np.float64(low[k]), np.float64(high[k]), other_low[k], other_high[k]
        total += max(max(a - d, c - b) - EPSILON * (abs(a) + abs(b) + abs(c) + abs(d)) - 1e-30, 0.0) ** 2
    return total


@kernel
def _coverage(first: Floats, second: Floats, peak: float, support: Indices, weights: Floats) -> float:
    total = 0.0
    if len(support) == len(first):  # with no index to follow, the loop vectorises
        for x in range(len(first)):
            total += weights[x] * ((np.float64(first[x]) - second[x]) / peak) ** 2
    else:
        for k, x in enumerate(support):
            total += weights[k] * ((np.float64(first[x]) - second[x]) / peak) ** 2
    return total


@kernel
def coverages(values: Floats, pairs: Indices, peaks: Floats, support: Indices, weights: Floats) -> Floats:
    """Return ``weights @ h**2 / peak**2`` for each pair."""
    totals = np.empty(len(pairs))
    for k in range(len(pairs)):
        totals[k] = _coverage(values[pairs[k, 0]], values[pairs[k, 1]], peaks[k], support, weights)
    return totals


@kernel
def mixture(values: Floats, pairs: Indices, peaks: Floats, shares: Floats) -> Floats:
    """Return ``shares @ (h**2 / peak**2)`` at each point."""
    totals = np.zeros(values.shape[1])
    for k in range(len(pairs)):
        first, second, peak, share = values[pairs[k, 0]], values[pairs[k, 1]], peaks[k], shares[k]
        for x in range(len(totals) if share else 0):
            totals[x] += share * ((np.float64(first[x]) - second[x]) / peak) ** 2
    return totals


@kernel
def _peak(first: Floats, second: Floats, scale: Floats) -> float:
    bits = np.int64(0)
    for x in range(len(scale)):
        # Non-negative doubles are ordered as their bit patterns are, and an integer maximum vectorises.
        size = abs(np.float64(first[x]) - second[x]) * scale[x]
        bits = max(bits, np.float64(size).view(np.int64))
    return np.int64(bits).view(np.float64)


@kernel
def peaks(targets: Floats, pairs: Indices) -> tuple[Floats, Indices]:
    """Return each pair's largest absolute difference, and its first position."""
    sizes, where, ones = np.zeros(len(pairs)), np.zeros(len(pairs), np.intp), np.ones(STRETCH)
    for k in range(len(pairs)):
        first, second, x = targets[pairs[k, 0]], targets[pairs[k, 1]], 0
        for start in range(0, len(first), STRETCH):
            size = _peak(first[start:], second[start:], ones[: len(first) - start])
            if size > sizes[k]:
                sizes[k], x = size, start
        while abs(np.float64(first[x]) - second[x]) < sizes[k]:
            x += 1
        where[k] = x
    return sizes, where


@kernel
def _ratio(table: Codes, metric: Metric, a: int, b: int) -> float:
    """Return a pair's V from the table itself, or 0 if its rows agree on the targets."""
    peak = _peak(table.targets[a], table.targets[b], table.scale)
    if peak == 0:
        return 0.0
    coverage = _coverage(table.values[a], table.values[b], peak, metric.support, metric.weights)
    return 1 / ((metric.root_nu0 / peak) ** 2 + coverage)


@kernel
def envelopes(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the smallest and largest entries of each tile of rows."""
    low, high = rows[::TILE].copy(), rows[::TILE].copy()
    for i in range(len(rows)):
        row, least, most = rows[i], low[i // TILE], high[i // TILE]
        for x in range(len(row)):
            least[x] = row[x] if row[x] < least[x] else least[x]
            most[x] = row[x] if row[x] > most[x] else most[x]
    return low, high


@kernel
def _keep(heap: list[Any], score: float, a: int, b: int, floor: float, room: int) -> float:
    """Add a pair to the best so far, and return the new floor. Ties are scrambled, lest all that stay share a row."""
    heapq.heappush(heap, (score, (a + 1) * (b + 1) * 7919 % 65521, min(a, b), max(a, b)))
    if len(heap) <= room:
        return floor
    heapq.heappop(heap)
    return heap[0][0]


@kernel
def _unpacked(heap: list[Any]) -> tuple[Floats, Indices]:
    scores, pairs = np.empty(len(heap)), np.empty((len(heap), 2), np.intp)
    for k, (score, _, a, b) in enumerate(heap):
        scores[k], pairs[k, 0], pairs[k, 1] = score, a, b
    return scores, pairs


@kernel
def scan_strip(
    table: Codes, metric: Metric, rows: Indices, own_tile: int, threshold: ScanThreshold
) -> tuple[Floats, Indices]:
    """Return the pairs with the highest scores between up to a tile of ``rows`` and the rest of the table.

    If the rows are a tile, they meet only later rows; else ``own_tile`` is -1. A pair's score is its V if it could be
    the hardest of all, and otherwise may be an upper bound on its V. Each screen is dearer and tighter than the last;
    the first ones have no branches, which would mispredict.
    """
    floor, best, room = threshold
    codes, outlines, points = table.codes[rows], table.outlines[rows], metric.coordinates[rows]
    strip_outline, (low, high), fine_codes = envelopes(outlines)[1], envelopes(points), table.fine_codes
    lengths, is_open, queue = np.empty(TILE, np.float32), np.empty(TILE, np.bool_), np.empty(TILE, np.intp)
    heap = [(0.0, 0, 0, 0) for _ in range(0)]  # empty, in a form that tells numba its type
    for tile in range(max(0, own_tile), len(table.tile_outlines)):
        level = np.float32(min(floor, 1e30) * MARGIN)
        reach = _outline_gap(strip_outline, 0, table.tile_outlines, tile) + ROUNDING
        if reach * reach < level * (metric.nu0 + _box_distance(low[0], high[0], metric.low[tile], metric.high[tile])):
            continue
        start, stop = tile * TILE, min(tile * TILE + TILE, len(table.order))
        products = np.dot(points, metric.coordinates[start:stop].T)
        other_codes, other_outlines = table.codes[start:stop], table.outlines[start:stop]
        norms, radii = metric.norms[start:stop], table.radii[start:stop]
        for r, i in enumerate(rows):
            # By the radii, and the tile's outline.
            norm, radius = metric.norms[i], table.radii[i] + ROUNDING
            cap, left = _outline_gap(outlines, r, table.tile_outlines, tile) + ROUNDING, np.int32(0)
            for c in range(len(norms)):
                lengths[c] = metric.nu0 + max(norm + norms[c] - products[r, c] - products[r, c], np.float32(0))
                bound = min(radius + radii[c], cap)
                is_open[c] = bound * bound >= level * lengths[c]
                left = np.int32(left + is_open[c])
            if left == 0:
                continue
            # By the pair's outlines.
            candidates = kept = 0
            for c in range(max(0, i + 1 - start) if own_tile >= 0 else 0, len(norms)):
                queue[candidates] = c
                candidates += is_open[c]
            for k in range(candidates):
                queue[kept] = c = queue[k]
                kept += (_outline_gap(outlines, r, other_outlines, c) + ROUNDING) ** 2 >= level * lengths[c]
            # By its codes, its fine codes, and the table itself.
            for k in range(kept):
                c = queue[k]
                if (_code_gap(codes, r, other_codes, c) + ROUNDING) ** 2 < level * lengths[c]:
                    continue
                bound = (_code_gap(fine_codes, i, fine_codes, start + c) + ROUNDING) / np.float32(FINE)
                if bound * bound < level * lengths[c]:
                    continue
                a, b, score = table.order[i], table.order[start + c], bound * bound / (lengths[c] * MARGIN)
                if score >= best or bound < COARSE:
                    score = _ratio(table, metric, a, b)
                    best = max(best, score)
                if score > 0 and score >= floor:
                    floor = _keep(heap, score, a, b, floor, room)
    return _unpacked(heap)
