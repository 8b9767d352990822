"""The dual simplex method's pivots on a dense tableau, compiled.

Each row of a tableau gives a basic variable in terms of the free ones, and ends with its value. Below them come the
reduced costs, and then the stand-ins for them that the ratio test uses.
"""

import numpy as np

from ..arrays import Floats, Indices
from .extrema import larger
from .jit import Integer, lean_kernel

FEASIBLE = 1e-11
SMALLEST_PIVOT = 1e-9
SOLVED, UNFINISHED, STUCK = range(3)


@lean_kernel
def pivot(
    tableau: Floats, basic: Indices, free: Indices, edges: Floats, row: Floats, least_cost: float, steps: int
) -> int:
    """Exchange variables in place until no basic one is negative, at most ``steps`` times. Return how that ended.

    The variable that leaves has the steepest edge. ``edges`` has each row's sum of squares, and is kept up to date;
    ``row`` is room for one row.
    """
    height = np.uintp(len(basic))
    width = np.uintp(len(free))
    stand_ins = np.uintp(len(basic) + 1)
    for _ in range(steps):
        leaving: Integer = height
        steepest = 0.0
        for i in range(height):
            value = tableau[i, width]
            slope = value * value / (1 + edges[i])
            if value < -FEASIBLE and slope >= steepest:
                leaving = i
                steepest = slope
        if leaving == height:
            return SOLVED

        entering: Integer = width
        cheapest = 0.0
        for j in range(width):
            gain = (tableau[leaving, j] - SMALLEST_PIVOT) / larger(tableau[stand_ins, j], least_cost)
            if gain > cheapest:
                entering = j
                cheapest = gain
        if entering == width:
            return STUCK

        # With the pivot's row and column so changed, the whole exchange is one rank-one update.
        entry = tableau[leaving, entering]
        for j in range(len(row)):
            row[j] = tableau[leaving, j] / entry
        row[entering] = 1 - 1 / entry
        for i in range(len(tableau)):
            factor = entry + 1 if i == leaving else tableau[i, entering]
            squares = 0.0
            for j in range(len(row)):
                tableau[i, j] = new = tableau[i, j] - factor * row[j]
                squares += new * new
            edges[i] = squares
        basic[leaving], free[entering] = free[entering], basic[leaving]
    return UNFINISHED
