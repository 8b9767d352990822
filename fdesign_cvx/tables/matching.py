"""Knowing a label again after a trip through a spreadsheet, or a colleague's keyboard."""

from collections.abc import Hashable, Iterable, Sequence
from math import isclose, isnan
from typing import Any

import numpy as np

from ..arrays import Indices
from ..labels import show
from .cells import fold, tidy, to_number
from .spreadsheet import sheet_cell

SEVERAL = -1  # in place of a position
UNKNOWN = -2
SHOWN_WITHIN = 1e-6  # relative: a spreadsheet saves a number as it shows it


def find_labels(labels: Sequence[Any], texts: Sequence[str], cells: Sequence[Any]) -> Indices:
    """Return the position of the label in each cell: as we write it, or else as it may have been typed or rounded.

    ``texts`` are the cells as they are spelt, and ``cells`` have numbers in place of those that spell one.
    """
    exact = index_of(tidy(sheet_cell(label)) for label in labels)
    positions = np.array([exact.get(text, exact.get("'" + text, UNKNOWN)) for text in texts])
    if (positions == UNKNOWN).any():
        alike = index_of(map(loose, labels))
        for record in np.flatnonzero(positions == UNKNOWN).tolist():
            key = loose(cells[record])
            positions[record] = alike[key] if key in alike else _rounded_from(key, alike)
    return positions


def loose(label: Any) -> Hashable:
    """Return what stays of a label when its case, its spacing and its last digits do not count."""
    text = show(label).lstrip("'")
    number = label if isinstance(label, float) else to_number(text)
    return fold(text) if isnan(number) else float(f"{number:.12g}")


def index_of(keys: Iterable[Hashable], *, keep_first: bool = False) -> dict[Hashable, int]:
    """Map each key to its position; one that recurs to `SEVERAL`, or to its first."""
    index: dict[Hashable, int] = {}
    for position, key in enumerate(keys):
        if index.setdefault(key, position) != position and not keep_first:
            index[key] = SEVERAL
    return index


def _rounded_from(key: Hashable, index: dict[Hashable, int]) -> int:
    """Return the position of the one number that a cell may be a rounding of."""
    if not isinstance(key, float) or not key % 1:
        return UNKNOWN
    near = [position for other, position in index.items() if isinstance(other, float) and not differs(key, other)]
    return near[0] if len(near) == 1 else UNKNOWN


def differs(cell: Any, setting: Any) -> bool:
    """Say whether a cell holds another setting. An empty one does not."""
    if isinstance(cell, float) and isinstance(setting, float):
        return not isclose(cell, setting, rel_tol=SHOWN_WITHIN, abs_tol=1e-15)
    return "" not in (cell, setting) and loose(cell) != loose(setting)
