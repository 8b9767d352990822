"""The rows that a measure is defined on: a table's own, their differences from one of them, or all differences."""

from collections.abc import Hashable
from typing import Any, NamedTuple

import numpy as np

from ..arrays import Floats, Indices, distinct_rows
from ..classes.differences import subtract
from ..classes.finite import FiniteClass
from ..errors import InputError
from ..labels import locate

MOST_CELLS = 20_000_000  # of the table
MOST_PAIR_CELLS = 8_000_000  # beyond this, only a sample of the pairs is searched


class Rows(NamedTuple):
    """Distinct rows ``(h / unit)**2``, and the one or two row numbers of the table behind each."""

    squares: Floats
    members: Indices
    unit: float
    complete: bool = True  #: False if they are a sample, which can only prove lower bounds.

    def level(self, scale: float) -> float:
        """Return a size in the units of `squares`."""
        return min(max(scale / self.unit, 1e-150), 1e150) ** 2


def require_table(functions: Any) -> None:
    if not isinstance(functions, FiniteClass):
        raise InputError(
            f"Complexity measures need a FiniteClass, not {type(functions).__name__}. Make one from a table of "
            "members; if they are a sample of a larger class, the lower bound holds for that class too."
        )
    if functions.values.size > MOST_CELLS:
        raise InputError(
            f"The table has {functions.values.size:,} cells; the limit is {MOST_CELLS:,}. A part of it gives a "
            "lower bound."
        )


def own_rows(functions: FiniteClass) -> Rows:
    """Return the table's rows themselves."""
    table = functions.members()[0] if functions.paired else functions.values
    return _rows(table, np.arange(len(table))[:, None])


def centred_rows(functions: FiniteClass, center: Hashable) -> Rows:
    """Return each function less the one named ``center``."""
    size = len(functions.members()[0])
    row = locate(functions.names, [center], "function")[0]
    return _rows(functions.values, np.column_stack([np.arange(size), np.full(size, row)]))


def difference_rows(functions: FiniteClass, rng: np.random.Generator) -> Rows:
    """Return all the differences; or, if they are too many, those from the first function and a sample."""
    if not functions.paired:
        return own_rows(functions)
    kept = distinct_rows(functions.values)
    room = MOST_PAIR_CELLS // len(functions.points)
    if complete := len(kept) * (len(kept) - 1) // 2 <= max(room, len(kept)):
        pairs = np.column_stack(np.triu_indices(len(kept), min(1, len(kept) - 1)))
    else:
        pairs = rng.integers(len(kept), size=(max(room, len(kept)), 2))
        pairs[: len(kept)] = np.arange(len(kept))[:, None] * [0, 1]
    return _rows(functions.values, kept[pairs])._replace(complete=complete)


def _rows(table: Floats, members: Indices) -> Rows:
    sizes = np.abs(subtract(table, members))
    unit = float(np.ldexp(1.0, np.frexp(sizes.max())[1]))  # a power of two, so that ties stay ties
    kept = distinct_rows(sizes)
    return Rows(np.square(sizes[kept] / unit), members[kept], unit)
