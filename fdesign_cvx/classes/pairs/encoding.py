"""Compact forms of a table, from which a pair's V can be bounded cheaply, and the compiled loops that make them.

Lengths are in *steps*: 1/255 of the widest range of a target.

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

from typing import NamedTuple

import numpy as np

from ...arrays import Floats, Indices
from ...backends.jit import kernel

TILE = GROUPS = 64
FINE = 257  # fine steps to a step
ROUNDING = np.float32(1.001)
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


class Metric(NamedTuple):
    """One set of weights, and the rows' coordinates under it."""

    support: Indices
    weights: Floats
    root_nu0: float
    nu0: np.float32  #: In squared steps.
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
