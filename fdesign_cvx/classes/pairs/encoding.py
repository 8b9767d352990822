"""Compact forms of a table, from which a pair's V can be bounded cheaply.

Lengths are in *steps*: 1/255 of the widest range of a target.

* A fine code is a value's distance from its column's minimum, rounded down to 1/257 of a step, and a code is its high
  byte. Either way, two rows differ by at most the difference of their codes plus one unit of them. A byte's unit is
  256/257 of a step, so counting it as a whole one is safe. ``ONE_UNIT`` adds room for floating-point error.
* An outline gives, for each group of like targets, the range of a row's codes less those of a central row, halved
  and rounded outwards to fit a byte. The central row cancels in a difference, so twice the widest gap between two
  outlines bounds the difference of the codes. A tile's outline contains those of its rows.
* Coordinates ``y`` are centred values times ``sqrt(weights)`` in single precision, whose unit roundoff is u. With
  ``N = |y_i|**2 + |y_j|**2`` and s coordinates, rounding them moves the squared distance by at most ``4 u N``, their
  product ``2 y_i . y_j`` errs by at most ``s u N``, the norms by as much again, and putting the terms together by
  ``6 u N``. `Metric.norms` are shrunk by ``(2 s + 32) u``, which covers all four. Clipping large coordinates only
  shortens distances, and so does projecting them on principal axes. That is done in double precision, and its error
  is covered by taking N from the coordinates as they were before.
"""

from typing import NamedTuple

import numpy as np

from ...arrays import Floats, Indices, distinct_rows, spaced
from ...backends.threads import BLOCK_CELLS, share_out
from .exact import Denominator, fill_centred

TILE = 64  # rows that are screened together
GROUPS = 64  # of targets, in an outline: one vector of bytes
VECTOR = 128  # codes are padded to a multiple of this, so that their loops have no remainder
FINE = 257  # fine steps to a step
ONE_UNIT = np.float32(1.001)
EPSILON = float(np.finfo(np.float32).eps)
SKETCH = 24  # rows or columns that stand for the rest in clustering
CENTRE_SAMPLE = 64  # any centre is valid, and the mean of this many rows is near enough to the best
PROBES = 64  # rows in whose span the principal axes are sought
AXES_SAMPLE = 256  # rows that rank them
LOST_PER_NU0 = 1e-4  # this much of nu0, which is in every denominator, may always lie beyond them
DENSE_SUPPORT = 100  # from here on, projecting the coordinates may save more than it costs
DENSE_ROWS = 1500
LOST_IF_DENSE = 1e-3  # the share of their variance that the screens can spare
SMALLEST_UNIT = 1e-290  # the root of a weight over it must be finite; a larger unit only shortens distances
LARGEST_COORDINATE = 1e12  # sums of their squares must fit in single precision
UNDERFLOW = 1e-30  # more than a squared length can lose to it


class Layout(NamedTuple):
    """What every scan needs to know of a table, whatever the weights."""

    order: Indices  #: The distinct rows, so ordered that a tile's are alike.
    groups: Indices  #: A column for each group of like targets.
    low: Floats  #: Each target's least value.
    ranges: Floats


class Codes(NamedTuple):
    """The targets as bytes. Rows of the coded arrays are in ``order``."""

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
    """The rows' coordinates under one set of weights, in steps."""

    coordinates: Floats  #: A column for each row.
    norms: Floats
    nu0: np.float32


def arrange(values: Floats, targets: Floats) -> Layout:
    """Put like rows together, and like targets."""
    rows = distinct_rows(values, targets)  # no screen can tell equal rows from nearly equal ones
    by_row = targets[rows[:, None], spaced(targets.shape[1], SKETCH)].astype(float)
    order = rows[_cluster(by_row - by_row[0], TILE)]

    size = -(-targets.shape[1] // GROUPS)
    by_column = targets[spaced(len(targets), SKETCH)].T.astype(float)
    columns = _cluster(by_column - by_column.mean(axis=1, keepdims=True), size)
    groups = np.pad(columns, (0, GROUPS * size - len(columns)), mode="edge").reshape(GROUPS, size)

    low = targets.min(axis=0).astype(float)
    return Layout(order, groups.T.copy(), low, targets.max(axis=0) - low)


def _cluster(sketch: Floats, size: int) -> Indices:
    """Order rows by halving them along their widest direction, down to runs of ``size``."""
    sketch = (sketch / (np.abs(sketch).max() or 1)).astype(np.float32, order="C")
    order = np.arange(len(sketch))
    pending = [(0, len(sketch))]
    while pending:
        start, stop = pending.pop()
        if stop - start > size:
            members = order[start:stop]
            part = sketch.take(members, axis=0)
            sample = part[:: 1 + len(part) // AXES_SAMPLE]
            sample = sample - sample.sum(axis=0) / len(sample)
            axis = (sample @ sample[np.vecdot(sample, sample).argmax()]) @ sample  # a step of power iteration
            half = size * ((stop - start + size) // (2 * size))
            members[:] = members[np.argpartition(part @ axis, half)]
            pending += [(start, start + half), (start + half, stop)]
    return order


def encode(targets: Floats, layout: Layout, scale: Floats) -> Codes:
    """Round the targets, each column times its ``scale``, to bytes."""
    order = layout.order
    width = targets.shape[1]
    step = max(float((layout.ranges * scale).max()) / 255, 1e-300)
    factors = scale * (FINE / step)
    fine = np.zeros((len(order), -(-width // VECTOR) * VECTOR), np.uint16)
    codes = np.empty(fine.shape, np.uint8)

    def round_down(block: slice) -> None:
        rows = targets[order[block]].astype(float, copy=False)
        rows -= layout.low
        rows *= factors
        fine[block, :width] = rows
        codes[block] = fine[block] >> 8

    share_out(round_down, len(order), width)
    radii, outlines = _outline(codes, layout.groups)
    padded = np.pad(outlines, ((0, -len(order) % TILE), (0, 0)))
    tile_outlines = padded.reshape(-1, TILE, 2 * GROUPS).max(axis=1)
    return Codes(targets, scale, step, order, codes, fine, radii, outlines, tile_outlines)


def _outline(codes: np.ndarray, groups: Indices) -> tuple[Floats, np.ndarray]:
    """Return each row's radius and outline."""
    centre = codes[spaced(len(codes), CENTRE_SAMPLE)].mean(axis=0).astype(np.int16)[groups]
    radii = np.empty(len(codes), np.float32)
    outlines = np.empty((len(codes), 2 * GROUPS), np.uint8)

    def draw(block: slice) -> None:
        grouped = codes[block].take(groups, axis=1) - centre
        least, most = grouped.min(axis=1), grouped.max(axis=1)
        radii[block] = np.maximum(most, -least).max(axis=1)
        outlines[block, :GROUPS] = 255 - ((least + 255) >> 1)
        outlines[block, GROUPS:] = (most + 256) >> 1

    share_out(draw, len(codes), groups.size, 4 * BLOCK_CELLS)  # its cells are small
    return radii, outlines


def places(denominator: Denominator, rows: Indices, centre: Floats, unit: float = 1.0) -> Floats:
    """Return the y of some rows in double precision: their values less a centre, times the roots of the weights."""
    values, support, weights, _ = denominator
    result = np.empty((len(rows), len(support)))
    fill_centred(values, rows, support, centre, np.sqrt(weights) / unit, result)
    return result


def centre_of(denominator: Denominator, order: Indices) -> Floats:
    """Return a point among the rows, on the support."""
    sample = denominator.values[order[spaced(len(order), CENTRE_SAMPLE)][:, None], denominator.support].astype(float)
    return sample[0] + (sample - sample[0]).mean(axis=0)


def principal_axes(denominator: Denominator, order: Indices, lost: float) -> tuple[Floats, bool]:
    """Return orthonormal columns, and whether they hold all but a share ``lost`` of the variance of y.

    They are the fewest that do; or else the best `PROBES` of them.
    """
    _, support, _, root_nu0 = denominator
    sample = places(denominator, order[spaced(len(order), AXES_SAMPLE)], centre_of(denominator, order))
    unit = max(float(np.abs(sample).max()), root_nu0) or 1.0
    sample /= unit
    basis = np.linalg.qr(sample[spaced(len(sample), PROBES)].T)[0] if len(support) > PROBES else np.eye(len(support))
    reduced = sample @ basis
    variances, axes = np.linalg.eigh(reduced.T @ reduced)
    total = np.vdot(sample, sample)
    allowed = max(lost * total, LOST_PER_NU0 * len(sample) * (root_nu0 / unit) ** 2)
    count = 1 + int(np.count_nonzero(total - variances[::-1].cumsum() > allowed))
    return basis @ axes[:, ::-1][:, :count], count <= len(variances)


def measure(table: Codes, denominator: Denominator) -> Metric:
    """Place the rows so that their squared distances are the denominators of V, or a little less."""
    _, support, _, root_nu0 = denominator
    axes = None
    if len(support) >= DENSE_SUPPORT and len(table.order) >= DENSE_ROWS:
        leading, suffice = principal_axes(denominator, table.order, LOST_IF_DENSE)
        axes = leading if suffice else None
    centre = centre_of(denominator, table.order)
    width = len(support) if axes is None else axes.shape[1]
    error = (width + 16) * EPSILON
    coordinates = np.empty((width, len(table.order)), np.float32)
    norms = np.empty(len(table.order), np.float32)

    def place(block: slice) -> None:
        rows = places(denominator, table.order[block], centre, max(table.step, SMALLEST_UNIT))
        with np.errstate(over="ignore"):
            squares = np.vecdot(rows, rows)
        if squares.max() > LARGEST_COORDINATE**2:
            rows.clip(-LARGEST_COORDINATE, LARGEST_COORDINATE, out=rows)
            squares = np.vecdot(rows, rows)
        rows = rows if axes is None else rows @ axes
        coordinates[:, block] = rows.T
        norms[block] = np.vecdot(rows, rows) - error * squares - UNDERFLOW

    share_out(place, len(table.order), len(support))
    if error > 0.1:  # so long a sum has no useful error bound
        norms[:] = -np.inf
    return Metric(coordinates, norms, np.float32(min(root_nu0 / table.step, 1e15) ** 2))
