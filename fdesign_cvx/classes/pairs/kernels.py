"""The compiled loops of the screened pair scan.

A pair's V is ``peak**2 / (nu0 + distance)``. Each screen bounds ``peak`` from above and ``distance`` from below, so
it can only keep too many pairs. Lengths are in *steps*: 1/255 of the widest range of a target.

* A code is a value's distance from its column's minimum, rounded to a whole step, so two rows differ by at most
  the difference of their codes plus one step. ``ROUNDING`` adds room for floating-point error, under 1e-12 steps.
  Fine codes are the same in two bytes.
* An outline gives, for each group of like targets, the range of a row's codes less those of a central row, halved
  and rounded outwards to fit a byte. The central row cancels in a difference, so twice the widest gap between two
  outlines bounds the difference of the codes. A tile's outline contains those of its rows.
* Coordinates ``y`` are centred values times ``sqrt(weights)`` in single precision, whose unit roundoff is u. With
  ``N = |y_i|**2 + |y_j|**2`` and s coordinates, rounding them moves the squared distance by at most ``4 u N``, their
  product ``2 y_i . y_j`` errs by at most ``s u N``, and putting the terms together by ``6 u N``. `Metric.norms` are
  shrunk by ``(2 s + 32) u``, which covers all three. Clipping large coordinates only shortens distances.
"""

import heapq
from typing import NamedTuple

import numpy as np

from ...arrays import Floats, Indices
from ...backends.jit import kernel

TILE = GROUPS = 64
STRETCH = 256  # the search for a peak finds the best stretch of targets, then the place within it
ROUNDING = np.float32(1.001)
FINE = 257  # fine steps to a step
COARSE = np.float32(0.5)  # so few steps say little about a peak
MARGIN = 1 - 1e-5  # for the few single-precision operations in each comparison
EPSILON = float(np.finfo(np.float32).eps)


class Codes(NamedTuple):
    """A table, and its targets as bytes. Rows of the coded arrays are in ``order``, so that a tile's are alike."""

    values: Floats
    targets: Floats
    scale: Floats  #: A factor for each target.
    step: float
    order: Indices
    codes: np.ndarray
    fine_codes: np.ndarray
    radii: Floats  #: How far each row's codes stray from the central row's.
    outlines: np.ndarray  #: For each row, 255 less the bottom of every group, then the top of every group.
    tile_outlines: np.ndarray


class Bar(NamedTuple):
    """What a pair must beat to be of interest."""

    floor: float  #: Lower scores are not wanted.
    best: float  #: Some pair has at least this V.
    room: int  #: How many pairs are wanted.


class Metric(NamedTuple):
    """One set of weights, and the rows' coordinates under it."""

    support: Indices
    weights: Floats
    root_nu0: float
    coordinates: Floats
    norms: Floats
    low: Floats  #: The corners of each tile's box.
    high: Floats


@kernel
def column_ranges(table: Floats) -> tuple[Floats, Floats]:
    low, high = table[0].astype(np.float64), table[0].astype(np.float64)
    for row in table:
        for x in range(len(row)):
            low[x] = row[x] if row[x] < low[x] else low[x]
            high[x] = row[x] if row[x] > high[x] else high[x]
    return low, high


@kernel
def extreme_rows(table: Floats) -> Indices:
    """Return the rows of each column's minimum and maximum. NumPy's argmax would copy the table."""
    low, high = column_ranges(table)
    rows = np.zeros((len(low), 2), np.intp)
    for i, row in enumerate(table):
        for x in range(len(row)):
            rows[x, 0] = i if row[x] == low[x] else rows[x, 0]
            rows[x, 1] = i if row[x] == high[x] else rows[x, 1]
    return rows


@kernel
def encode(
    targets: Floats, order: Indices, low: Floats, scale: Floats, step: float, codes: np.ndarray, fine: np.ndarray
) -> None:
    for i in range(len(order)):
        row, out, fine_out = targets[order[i]], codes[i], fine[i]
        for x in range(len(row)):
            steps = (row[x] - low[x]) * scale[x] / step
            out[x], fine_out[x] = np.int32(steps + 0.5), np.int32(FINE * steps + 0.5)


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
def outlines(codes: np.ndarray, centre: Indices, groups: Indices) -> tuple[Floats, np.ndarray]:
    """Return each row's radius and outline."""
    radii, result = np.empty(len(codes), np.float32), np.zeros((len(codes), 2 * GROUPS), np.uint8)
    for i in range(len(codes)):
        radius = 0
        for g in range(GROUPS):
            least, most = 255, -255
            for x in groups[g]:
                least, most = min(least, codes[i, x] - centre[x]), max(most, codes[i, x] - centre[x])
            result[i, g], result[i, GROUPS + g] = 255 - (least + 255) // 2, (most + 256) // 2
            radius = max(radius, most, -least)
        radii[i] = radius
    return radii, result


@kernel
def coordinates(table: Codes, support: Indices, centre: Floats, roots: Floats) -> tuple[Floats, Floats]:
    result, norms = np.empty((len(table.order), len(support)), np.float32), np.empty(len(table.order), np.float32)
    shrink = max(0.0, 1 - (len(support) + 16) * EPSILON)
    for i in range(len(result)):
        row, total = table.values[table.order[i]], 0.0
        for k in range(len(support)):
            result[i, k] = min(max((row[support[k]] - centre[k]) / table.step * roots[k], -1e12), 1e12)
            total += np.float64(result[i, k]) ** 2
        norms[i] = total * shrink - 1e-30 if shrink > 0.5 else -np.inf  # the constant covers underflow
    return result, norms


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
def scan_strip(
    table: Codes, metric: Metric, rows: Indices, first_tile: int, later_only: bool, bar: Bar
) -> tuple[Floats, Indices]:
    """Return the pairs with the highest scores between up to a tile of ``rows`` and the tiles from ``first_tile``.

    A pair's score is its V if it could be the hardest of all, and otherwise may be an upper bound on its V.
    """
    floor, best, room = bar
    nu0, zero = np.float32(min((metric.root_nu0 / table.step) ** 2, 1e30)), np.float32(0)
    codes, shapes, points = table.codes[rows], table.outlines[rows], metric.coordinates[rows]
    strip_outline, (box_low, box_high) = envelopes(shapes)[1], envelopes(points)
    products, lengths = np.empty((len(rows), TILE), np.float32), np.empty(TILE, np.float32)
    is_open, queue = np.empty(TILE, np.bool_), np.empty(TILE, np.intp)
    fine_codes = table.fine_codes
    heap = [(0.0, 0, 0) for _ in range(0)]
    for tile in range(first_tile, len(table.tile_outlines)):
        level = np.float32(min(floor, 1e30) * MARGIN)
        reach = _outline_gap(strip_outline, 0, table.tile_outlines, tile) + ROUNDING
        if reach * reach < level * (nu0 + _box_distance(box_low[0], box_high[0], metric.low[tile], metric.high[tile])):
            continue
        start, stop = tile * TILE, min(tile * TILE + TILE, len(table.order))
        if stop - start < TILE:
            products = np.empty((len(rows), stop - start), np.float32)
        np.dot(points, metric.coordinates[start:stop].T, products)
        other_codes, other_shapes = table.codes[start:stop], table.outlines[start:stop]
        norms, radii = metric.norms[start:stop], table.radii[start:stop]
        for r, i in enumerate(rows):
            # Four bounds on the peak, each dearer and tighter than the last; no branches, which would mispredict.
            norm, radius = metric.norms[i], table.radii[i] + ROUNDING
            cap, left = _outline_gap(shapes, r, table.tile_outlines, tile) + ROUNDING, np.int32(0)
            for c in range(len(norms)):
                lengths[c] = nu0 + max(norm + norms[c] - products[r, c] - products[r, c], zero)
                bound = min(radius + radii[c], cap)
                is_open[c] = bound * bound >= level * lengths[c]
                left = np.int32(left + is_open[c])
            if left == 0:
                continue
            candidates = kept = 0
            for c in range(max(0, i + 1 - start) if later_only else 0, len(norms)):
                queue[candidates] = c
                candidates += is_open[c]
            for k in range(candidates):
                queue[kept] = c = queue[k]
                kept += (_outline_gap(shapes, r, other_shapes, c) + ROUNDING) ** 2 >= level * lengths[c]
            for k in range(kept):
                c = queue[k]
                bound = _code_gap(codes, r, other_codes, c) + ROUNDING
                if bound * bound < level * lengths[c]:
                    continue
                bound = (_code_gap(fine_codes, i, fine_codes, start + c) + ROUNDING) / np.float32(FINE)
                if bound * bound < level * lengths[c]:
                    continue
                a, b, score = table.order[i], table.order[start + c], bound * bound / (lengths[c] * MARGIN)
                if score >= best or bound < COARSE:
                    score = _ratio(table, metric, a, b)
                    best = max(best, score)
                if score > 0 and score >= floor:
                    heapq.heappush(heap, (score, -min(a, b), -max(a, b)))
                    if len(heap) > room:
                        heapq.heappop(heap)
                        floor = heap[0][0]
    scores, pairs = np.empty(len(heap)), np.empty((len(heap), 2), np.intp)
    for k, (score, a, b) in enumerate(heap):
        scores[k], pairs[k, 0], pairs[k, 1] = score, -a, -b
    return scores, pairs
