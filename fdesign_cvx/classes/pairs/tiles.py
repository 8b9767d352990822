"""Preparing a table for the screened scan, and the jobs that threads or a cluster run on it."""

from collections.abc import Sequence

import numpy as np
import scipy.linalg  # noqa: F401  (the kernels call SciPy's BLAS, which must be loaded for serial_blas to see it)

from ...arrays import Floats, Indices, Nu0, blocks, distinct_rows
from ...backends.threads import serial_blas
from ..differences import Differences, peaks_of
from . import encoding
from .encoding import GROUPS, TILE, Codes, Metric
from .kernels import ScanThreshold, envelopes, scan_strip
from .plain import measure_pairs, subtract

SKETCH = 24
Strips = Sequence[int | Indices]
Found = list[tuple[Floats, Indices]]


def arrange(values: Floats, targets: Floats) -> tuple[Indices, Indices]:
    """Return the distinct rows, so ordered that a tile's are alike, and the targets in groups of like ones."""
    rows = distinct_rows(values, targets)  # no screen can tell equal rows from nearly equal ones
    size = -(-targets.shape[1] // GROUPS)
    some_rows, some_columns = (np.linspace(0, length - 1, SKETCH).astype(int) for length in targets.shape)
    by_row, by_column = targets[rows[:, None], some_columns], targets[some_rows].T.astype(float)
    columns = _cluster(by_column - by_column.mean(axis=1, keepdims=True), size)
    padded = np.pad(columns, (0, GROUPS * size - len(columns)), mode="edge")
    return rows[_cluster(by_row.astype(float) - by_row[0], TILE)], padded.reshape(GROUPS, size)


def _cluster(sketch: Floats, size: int) -> Indices:
    """Order rows by halving them along their widest direction, down to runs of ``size``."""
    sketch = sketch / (np.abs(sketch).max() or 1)
    order, pending = np.arange(len(sketch)), [(0, len(sketch))]
    while pending:
        start, stop = pending.pop()
        if stop - start > size:
            part = sketch[order[start:stop]]
            part -= part.sum(axis=0) / len(part)
            axis = (part @ part[np.vecdot(part, part).argmax()]) @ part  # a step of power iteration
            order[start:stop] = order[start:stop][np.argsort(part @ axis)]
            middle = start + size * ((stop - start + size) // (2 * size))
            pending += [(start, middle), (middle, stop)]
    return order


def encode(values: Floats, targets: Floats, order: Indices, groups: Indices, scale: Floats) -> Codes:
    """Round the targets, each column times its ``scale``, to bytes."""
    low, high = encoding.column_ranges(targets)
    step = max(float(((high - low) * scale).max()) / 255, 1e-300)
    codes = np.zeros((len(order), -(-targets.shape[1] // 128) * 128), np.uint8)  # padded to whole vectors
    fine = np.zeros(codes.shape, np.uint16)
    encoding.encode(targets, order, low, scale, step, codes, fine)
    centre = codes[:: 1 + len(codes) // 256].mean(axis=0).astype(np.intp)
    radii, outlines = encoding.outlines(codes, centre, groups)
    return Codes(values, targets, scale, step, order, codes, fine, radii, outlines, envelopes(outlines)[1])


def measure(table: Codes, support: Indices, weights: Floats, nu0: Nu0) -> Metric:
    """Place the rows so that their squared distances are the denominators of V."""
    if not len(support):
        support, weights = np.zeros(1, np.intp), np.zeros(1)
    sample = table.order[:: 1 + len(table.order) // 32]
    centre = table.values[sample[:, None], support].mean(axis=0, dtype=float)
    coordinates, norms = encoding.coordinates(table, support, centre, np.sqrt(weights))
    root_nu0 = 0.0 if callable(nu0) else nu0**0.5
    in_steps = np.float32(min(root_nu0 / table.step, 1e15) ** 2)
    return Metric(support, weights, root_nu0, in_steps, coordinates, norms, *envelopes(coordinates))


def measure_and_scan(
    table: Codes, support: Indices, weights: Floats, nu0: Nu0, strips: Strips, threshold: ScanThreshold
) -> Found:
    """A job that needs nothing from another. If jobs shared one metric, Dask would run them all where it lies."""
    return scan(table, measure(table, support, weights, nu0), nu0, strips, threshold)


def scan(table: Codes, metric: Metric, nu0: Nu0, strips: Strips, threshold: ScanThreshold) -> Found:
    """Return the scores and the hardest pairs of each strip."""
    return [_scan_one(table, metric, nu0, strip, threshold) for strip in strips]


def _scan_one(
    table: Codes, metric: Metric, nu0: Nu0, strip: int | Indices, threshold: ScanThreshold
) -> tuple[Floats, Indices]:
    """A strip is a tile against the tiles after it, or some rows against all."""
    own_tile = strip if isinstance(strip, int) else -1
    rows = np.arange(strip * TILE, min(strip * TILE + TILE, len(table.order))) if isinstance(strip, int) else strip
    with serial_blas():
        if not callable(nu0):
            return scan_strip(table, metric, rows, own_tile, threshold)
        # The kernel takes a functional as 0, which only raises V; so none of the pairs that it finds can be let go.
        pairs = scan_strip(table, metric, rows, own_tile, threshold._replace(room=2**62))[1]
    return _rescored(table, metric, measure_pairs(table.values, table.targets, pairs, nu0))


def _rescored(table: Codes, metric: Metric, found: Differences) -> tuple[Floats, Indices]:
    """Return the pairs' V, with each target times its scale, and the pairs."""
    weights = np.zeros(table.values.shape[1])
    weights[metric.support] = metric.weights
    peaks = found.peaks.copy()
    if (table.scale != 1).any():
        for block in blocks(len(found), len(table.scale)):
            peaks[block] = peaks_of(subtract(table.targets, found.witnesses[block]) * table.scale)[0]
    with np.errstate(divide="ignore", over="ignore"):
        return (peaks / found.peaks) ** 2 / found.payoffs(weights), found.witnesses
