"""Greedy's first picks on a table, found without looking at pairs, since on classifiers nearly all of them tie."""

from collections.abc import Iterator

import numpy as np

from ...arrays import Nu0
from ...classes.base import FunctionClass
from ...classes.differences import Differences
from ...classes.protocols import Tabular
from .walk import TIE, Ties


def opening_picks(functions: FunctionClass, nu0: Nu0, rng: Ties) -> Iterator[tuple[int, Differences]]:
    """Yield greedy's picks, each with its hardest difference, while V is the largest possible: ``max h**2 / nu0``.

    That needs two functions that agree at all the earlier picks, and are at the two ends of a widest column. The
    groups that agree only ever split, so one pass over the columns finds every such pick.
    """
    if callable(nu0) or not (isinstance(functions, Tabular) and functions.paired and functions.predicts_points):
        return
    from ...classes.pairs.on_demand import measure_pairs

    table = functions.values
    lows, highs = table.min(axis=0), table.max(axis=0)
    widths = highs.astype(float) - lows
    rows = np.arange(len(table))
    groups = np.zeros(len(table), np.intp)
    widest = np.flatnonzero(widths * TIE**0.5 > widths.max())
    for point in (widest if rng is None else rng.permutation(widest)).tolist():
        column = table[rows, point]
        bottom, top = column == lows[point], column == highs[point]
        if len(shared := np.intersect1d(groups[bottom], groups[top])):
            pair = sorted(rows[(end & (groups == shared[0])).argmax()] for end in (bottom, top))
            yield point, measure_pairs(table, table, np.array([pair]), nu0)
            _, groups, sizes = np.unique(groups + 1j * column, return_inverse=True, return_counts=True)
            rows, groups = rows[sizes[groups] > 1], groups[sizes[groups] > 1]
        if not len(rows):
            return
