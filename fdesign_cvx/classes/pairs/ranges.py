"""Compiled loops over a range of the rows of `cuts`, which are stored as columns so that the loops vectorise.

Unsigned indices need no check for a negative one.
"""

import numpy as np

from ...arrays import Floats, Indices
from ...backends.jit import Integer, long_subroutine, stage
from .tiles import MARGIN

RUN = 2048  # residuals that stay in the fastest cache while the axes pass by


@long_subroutine
def highest(rows: Floats, start: Integer, stop: Integer, slope: Floats, residuals: Floats) -> Integer:
    """Fill in the residuals of a range of rows, and return the place of the highest."""
    top = np.int64(-(2**63))
    for first in range(start, stop, RUN):
        begin = np.uintp(first)
        end = np.uintp(first + RUN if first + RUN < stop else stop)
        for i in range(begin, end):
            residuals[i] = 0
        for k in range(len(slope)):
            factor = slope[k]
            for i in range(begin, end):
                residuals[i] += factor * rows[k, i]
        for i in range(begin, end):
            # An integer that is ordered as the float is, with the place in its low half. Its maximum vectorises.
            bits = np.int64(np.float32(residuals[i]).view(np.int32))
            key = ((bits ^ (bits >> 31 & 0x7FFFFFFF)) << 32) + np.int64(i)
            top = key if key > top else top
    return top & 0xFFFFFFFF


@long_subroutine
def count_above(residuals: Floats, start: Integer, stop: Integer, level: float) -> Integer:
    count = 0
    for i in range(np.uintp(start), np.uintp(stop)):
        count += residuals[i] > level
    return count


@long_subroutine
def partition(
    rows: Floats, start: Integer, stop: Integer, residuals: Floats, level: float, misplaced: Indices
) -> Integer:
    """Move the rows whose residuals are above a level to the front of their range, and return where they end."""
    middle = start + count_above(residuals, start, stop, level)
    early = late = np.uintp(0)
    for i in range(np.uintp(start), np.uintp(middle)):
        misplaced[0, early] = i
        early += np.uintp(residuals[i] <= level)
    for i in range(np.uintp(middle), np.uintp(stop)):
        misplaced[1, late] = i
        late += np.uintp(residuals[i] > level)
    for k in range(len(rows)):
        for n in range(early):
            first, second = misplaced[0, n], misplaced[1, n]
            rows[k, first], rows[k, second] = rows[k, second], rows[k, first]
    return middle


@stage
def fill_excesses(
    rows: Floats, i: Integer, start: Integer, stop: Integer, nu0: float, t: float, allowance: float, out: Floats
) -> Integer:
    """Fill in a number for each row of a range, positive if its V with row i may exceed t. Return how many are."""
    axes = len(rows) - 2
    begin, end = np.uintp(start), np.uintp(stop)
    for j in range(begin, end):
        out[j] = nu0
    for k in range(axes):
        own = rows[k, i]
        for j in range(begin, end):
            out[j] += (own + rows[k, j]) * (own + rows[k, j])
    top = np.float32(rows[axes, i] + allowance)
    level = np.float32(t * MARGIN)
    count = np.int32(0)
    for j in range(begin, end):
        rise = top + rows[axes, j]
        out[j] = excess = rise * abs(rise) - level * out[j]
        count = np.int32(count + (excess > 0))
    return count
