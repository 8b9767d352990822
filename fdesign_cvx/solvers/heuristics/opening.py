"""Greedy's first picks on a table, found without looking at pairs, since on classifiers nearly all of them tie."""

from collections.abc import Iterator

import numpy as np

from ...arrays import Nu0
from ...classes.finite import FiniteClass
from ...classes.oracle import FunctionClass
from .walk import TIE


def opening_picks(functions: FunctionClass, nu0: Nu0) -> Iterator[tuple[int, float]]:
    """Yield greedy's picks, each with its score, while that is the largest possible: ``max h**2 / nu0``.

    Such a score needs two functions that agree at all the earlier picks, and are at the two ends of a widest column.
    The groups that agree only ever split, so one pass over the columns finds every such pick.
    """
    if callable(nu0) or not (isinstance(functions, FiniteClass) and functions.paired):
        return
    table = functions.values
    lows, highs = table.min(axis=0), table.max(axis=0)
    widths, groups = highs.astype(float) - lows, np.zeros(len(table), np.intp)
    if functions.targets is not table or not (widest := float(widths.max())):
        return
    for point in np.flatnonzero(widths * TIE**0.5 >= widest).tolist():
        column = table[:, point]
        if np.isin(groups[column == lows[point]], groups[column == highs[point]]).any():
            yield point, widest / nu0 * widest
            groups = np.unique(groups + 1j * column, return_inverse=True)[1]
