"""Array types, and small array routines that several layers need."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.floating[Any]]
Indices = NDArray[np.integer[Any]]
Mask = NDArray[np.bool_]
Seed = int | np.random.Generator | None
#: A constant, or a function from a block of differences (rows) to one value each.
Nu0 = float | Callable[[Floats], ArrayLike]

GOLDEN_RATIO = (1 + 5**0.5) / 2
CACHE_CELLS = 1 << 15
COPIED_CELLS = 250_000
FEWEST_ABOVE = 8  # of a sample lie above a level that is read off it; with fewer, the level is a matter of chance


def blocks(length: int, width: int = 1, cells: int = CACHE_CELLS) -> Iterator[slice]:
    """Cut ``length`` rows of ``width`` cells into slices of about ``cells`` cells, by default a cache's worth."""
    step = max(1, cells // max(1, width))
    return (slice(start, min(start + step, length)) for start in range(0, length, step))


def read_only(table: np.ndarray) -> np.ndarray:
    """Return a table to keep: a copy, safe from its owner's later changes, unless it is large."""
    kept = table.copy(order="K") if table.size <= COPIED_CELLS else table.view()
    kept.flags.writeable = False
    return kept


def smallest(values: Floats, count: int) -> Indices:
    """Return the positions of the ``count`` smallest values, smallest first."""
    if count == 1 and len(values):
        return np.array([values.argmin()])
    if count >= len(values):
        return np.argsort(values, kind="stable")
    chosen = np.sort(np.argpartition(values, count)[:count])
    return chosen[np.argsort(values[chosen], kind="stable")]


def support_of(weights: Floats | Indices) -> Indices:
    """Return the positions of the positive weights. NumPy finds them far faster in a mask than among floats."""
    return (weights > 0).nonzero()[0]


def union(*parts: Indices) -> Indices:
    """Return the sorted distinct positions, several times faster than `numpy.union1d`, which hashes them."""
    merged = np.concatenate(parts)
    merged.sort()
    is_first = np.ones(len(merged), bool)
    is_first[1:] = merged[1:] != merged[:-1]
    return merged[is_first]


def round_robin(ranked: Indices, groups: Indices, count: int) -> Indices:
    """Take ``count`` of the ranked items: every group's first before any group's second, and so on."""
    if len(ranked) <= count:
        return ranked
    keys = groups[ranked]
    order = _stable_order(keys)
    sizes = np.bincount(keys)
    turns = np.empty(len(ranked), np.intp)
    turns[order] = np.arange(len(ranked)) - (sizes.cumsum() - sizes)[keys[order]]
    return ranked[_stable_order(turns)[:count]]


def _stable_order(numbers: Indices) -> Indices:
    """Sort whole numbers in the shortest type that holds them: up to two bytes, NumPy takes linear time."""
    return numbers.astype(np.min_scalar_type(numbers.max())).argsort(kind="stable")


def first_copies(*tables: np.ndarray) -> Indices:
    """Return, for each row, the position of the first row that equals it in all the tables."""
    # Equal rows have equal sums, so only rows whose sum recurs need comparing. Unlike BLAS, einsum rounds all alike.
    probe = np.random.default_rng(0).uniform(0.5, 1, tables[0].shape[1]) / tables[0].shape[1]
    sums = np.einsum("ij,j->i", tables[0], probe.astype(np.result_type(tables[0].dtype, np.float32)))
    _, group, sizes = np.unique(sums, return_inverse=True, return_counts=True)
    firsts = np.arange(len(sums))
    seen: dict[int, list[int]] = {}
    for row in np.flatnonzero(sizes[group] > 1).tolist():
        contents = _contents(tables, row)
        alike = seen.setdefault(hash(contents), [])
        firsts[row] = next((other for other in alike if _contents(tables, other) == contents), row)
        if firsts[row] == row:
            alike.append(row)
    return firsts


def _contents(tables: tuple[np.ndarray, ...], row: int) -> bytes:
    return b"".join((table[row] + 0).tobytes() for table in tables)  # adding 0 turns -0.0 into 0.0


def distinct_rows(*tables: np.ndarray) -> Indices:
    """Return the position of the first of each set of rows that are equal in all the tables."""
    firsts = first_copies(*tables)
    return np.flatnonzero(firsts == np.arange(len(firsts)))


def spaced(size: int, count: int) -> Indices:
    """Return at most ``count`` evenly spaced positions among ``size``, both ends included."""
    return np.linspace(0, size - 1, min(size, count)).round().astype(np.intp)


def golden_sequence(count: int) -> Floats:
    """Return distinct numbers in [0, 1), any stretch of which is evenly spread. Saved fingerprints depend on them."""
    turns = np.arange(count) * (GOLDEN_RATIO - 1)
    return turns - np.floor(turns)  # several times quicker than % 1


def spread_sample(count: int, size: int) -> Indices:
    """Return about ``size`` of ``count`` positions. Even steps would fall in line with a grid; these do not."""
    if count <= size:
        return np.arange(count)
    return union((golden_sequence(size) * count).astype(np.intp))


def promising(scores: Floats, count: int) -> Indices:
    """Return about the ``count`` highest scorers, and the best of as many stretches: on a grid the first are alike."""
    stride = len(scores) // count
    if stride < 2:
        return np.arange(len(scores))
    stretches = scores[: len(scores) // stride * stride].reshape(-1, stride)
    local_best = stretches.argmax(axis=1) + stride * np.arange(len(stretches))
    sample = np.sort(scores[spread_sample(len(scores), count)])
    high = np.flatnonzero(scores >= sample[-min(max(2 * count // stride, FEWEST_ABOVE), len(sample))])
    return union(local_best, high if len(high) <= count else high[np.argpartition(-scores[high], count)[:count]])


def pick(stack: np.ndarray, positions: Indices) -> np.ndarray:
    """Return ``stack[p, positions[p]]`` for each layer ``p``."""
    return stack[np.arange(len(stack))[:, None], positions]


def triangle_of(table: Floats) -> Floats:
    """Return the R of a QR factorisation, a block of rows at a time."""
    triangle: Any = np.empty((0, table.shape[1]))
    for block in blocks(len(table), table.shape[1], max(CACHE_CELLS, 8 * table.shape[1] ** 2)):
        triangle = np.linalg.qr(np.vstack([triangle, table[block]]), mode="r")
    return triangle


def reciprocal(value: float) -> float:
    """Return ``1 / value`` for a non-negative value, with ``1 / 0 = inf``."""
    return 1 / float(value) if value > 0 else np.inf
