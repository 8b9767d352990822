"""The scan by tiles: every pair meets a series of screens, each dearer and tighter than the last.

A pair's V is ``peak**2 / (nu0 + distance)``. Each screen bounds ``peak`` from above and ``distance`` from below, so
it can only keep too many pairs. `encoding` proves the bounds.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ...arrays import Floats, Indices
from ...backends.extrema import larger, smaller
from ...backends.jit import Integer, lean_kernel, subroutine
from .encoding import FINE, GROUPS, ONE_UNIT, TILE, Codes, Metric
from .exact import AGREEMENT, Denominator, Shortlist, keep, score_of

COARSE = np.float32(0.5)  # so few steps say little about a peak
MARGIN = 1 - 1e-5  # for the few single-precision operations in each comparison
HIGHEST_LEVEL = 1e30  # a higher floor could overflow in single precision
TO_SAVING = np.float32(256.5)  # less a bound, which is a difference plus one unit, it rounds down to a saving
CHUNK = 24 * TILE  # a strip's products with this many rows stay in the cache


class ScanThreshold(NamedTuple):
    """What a pair must beat to be of interest."""

    floor: float  #: Lower scores are not wanted.
    best: float  #: Some pair has at least this V.
    room: int  #: How many pairs are wanted.


class Strip(NamedTuple):
    """Up to a tile of rows, to be compared with all the others; or, if ``later_only``, with those after each."""

    rows: Indices
    later_only: bool
    #: The `_Chunk.savings` of each chunk, if they are kept. They do not depend on the weights, so later scans gain.
    memory: dict[int, np.ndarray] | None = None


class _Chunk(NamedTuple):
    """The ``products`` of a strip's coordinates with those of the rows from ``start`` on, and room to work."""

    rows: Indices
    later_only: bool
    start: int
    products: Floats
    savings: np.ndarray  #: For each pair, how far below 255 its codes' difference is known to be.
    lengths: Floats
    is_open: np.ndarray
    queue: Indices


def every_strip(size: int, *, remember: bool = False) -> list[Strip]:
    """Return strips that hold every pair once. The short ones come first, to raise the threshold cheaply."""
    starts = range(0, size, TILE)[::-1]
    return [Strip(np.arange(start, min(start + TILE, size)), True, {} if remember else None) for start in starts]


def hardest_of_strip(
    table: Codes, denominator: Denominator, metric: Metric, strip: Strip, threshold: ScanThreshold
) -> Shortlist:
    """Return the pairs with the highest scores.

    A pair's score is its V if it could be the hardest of all, and otherwise may be an upper bound on its V.
    """
    shortlist = Shortlist.with_room(threshold.room)
    count: Integer = 0
    best = threshold.best
    for chunk in _chunks(metric, strip):
        count, best = _screen(table, denominator, metric, chunk, shortlist, count, threshold.floor, best)
    return shortlist.first(count)


def candidates_of_strip(
    table: Codes, denominator: Denominator, metric: Metric, strip: Strip, floor: float
) -> Iterator[Shortlist]:
    """Yield, in batches, pairs among which are all whose V reaches the ``floor``, with upper bounds on their V."""
    shortlist = Shortlist.with_room(TILE * CHUNK + 1)
    for chunk in _chunks(metric, strip):
        yield shortlist.first(_screen(table, denominator, metric, chunk, shortlist, 0, floor, np.inf)[0])


def _chunks(metric: Metric, strip: Strip) -> Iterator[_Chunk]:
    own = metric.coordinates.T[strip.rows]
    room = np.empty(TILE, np.float32), np.empty(TILE, np.bool_), np.empty(TILE, np.uintp)
    for start in range(int(strip.rows[0]) if strip.later_only else 0, len(metric.norms), CHUNK):
        products = own @ metric.coordinates[:, start : start + CHUNK]
        memory = {} if strip.memory is None else strip.memory
        if start not in memory:
            memory[start] = np.zeros(products.shape, np.uint8)
        yield _Chunk(strip.rows, strip.later_only, start, products, memory[start], *room)


@subroutine
def _code_gap(codes: np.ndarray, i: Integer, j: Integer) -> np.float32:
    gap = codes.dtype.type(0)
    for x in range(codes.shape[1]):
        a, b = codes[i, x], codes[j, x]
        gap = larger(gap, codes.dtype.type(larger(a, b) - smaller(a, b)))
    return np.float32(gap) + ONE_UNIT


@subroutine
def _outline_gap(first: np.ndarray, i: Integer, second: np.ndarray, j: Integer) -> np.float32:
    """Bound the difference between any values within two outlines."""
    gap = np.uint16(255)
    for g in range(GROUPS):
        above = np.uint16(first[i, GROUPS + g] + second[j, g])
        below = np.uint16(first[i, g] + second[j, GROUPS + g])
        gap = larger(gap, larger(above, below))
    steps = 2 * (np.int32(gap) - 255)
    return np.float32(smaller(steps, 255)) + ONE_UNIT


@lean_kernel
def _screen(
    table: Codes,
    denominator: Denominator,
    metric: Metric,
    chunk: _Chunk,
    shortlist: Shortlist,
    count: Integer,
    floor: float,
    best: float,
) -> tuple[Integer, float]:
    """Add a chunk's pairs to a shortlist that has ``count``. Return its new count, and the best V.

    The first screens have no branches, which would mispredict. Unsigned indices need no check for a negative one.
    """
    targets, scale, _, order, codes, fine_codes, radii, outlines, tile_outlines = table
    values, support, weights, root_nu0 = denominator
    _, norms, nu0 = metric
    rows, later_only, first, products, savings, lengths, is_open, queue = chunk
    scores, pairs = shortlist
    for offset in range(0, products.shape[1], TILE):
        start = first + offset
        size = smaller(TILE, len(order) - start)
        for r in range(len(rows)):
            i = np.uintp(rows[r])
            floor = scores[0] if count == len(scores) else floor
            level = np.float32(smaller(floor, HIGHEST_LEVEL) * MARGIN)

            # By the radii, the tile's outline, and earlier scans.
            norm = norms[i]
            radius = radii[i] + ONE_UNIT
            cap = _outline_gap(outlines, i, tile_outlines, np.uintp(start // TILE))
            left = np.int32(0)
            for c in range(size):
                product = products[r, np.uintp(offset + c)]
                distance = norm + norms[np.uintp(start + c)] - product - product
                lengths[c] = length = nu0 + larger(distance, np.float32(0))
                known = np.float32(255) - np.float32(savings[r, np.uintp(offset + c)]) + ONE_UNIT
                bound = smaller(smaller(radius + radii[np.uintp(start + c)], cap), known)
                is_open[c] = passes = bound * bound >= level * length
                left = np.int32(left + passes)
            if left == 0:
                continue

            # By the pair's outlines.
            candidates = kept = 0
            for c in range(r + 1 if later_only and start == rows[0] else 0, size):
                queue[candidates] = c
                candidates += is_open[c]
            for k in range(candidates):
                queue[kept] = place = queue[k]
                bound = _outline_gap(outlines, i, outlines, np.uintp(start) + place)
                cell = np.uintp(offset) + place
                savings[r, cell] = larger(savings[r, cell], np.uint8(TO_SAVING - bound))
                kept += bound * bound >= level * lengths[place]

            # By its codes, its fine codes, and the table itself.
            for k in range(kept):
                j = np.uintp(start) + queue[k]
                length = lengths[queue[k]]
                bound = _code_gap(codes, i, j)
                savings[r, np.uintp(offset) + queue[k]] = np.uint8(TO_SAVING - bound)
                if bound * bound < level * length:
                    continue
                bound = _code_gap(fine_codes, i, j) / np.float32(FINE)
                if bound * bound < level * length:
                    continue
                a, b = order[i], order[j]
                score = bound * bound / (length * MARGIN)
                if score >= best or bound < COARSE:
                    peak = 0.0
                    for x in range(len(scale)):
                        peak = larger(peak, abs(np.float64(targets[a, x]) - targets[b, x]) * scale[x])
                    if peak == 0:
                        continue
                    score = score_of(values, a, b, peak, support, weights, root_nu0)
                    best = larger(best, score * AGREEMENT)
                if score > 0 and score >= floor:
                    count = keep(scores, pairs, count, score, a, b)
    return count, best
