"""Rows and columns of numbers that look as if they are not functions or points."""

import re
from collections import Counter
from itertools import permutations

import numpy as np
import pandas as pd

from ..arrays import Floats, Mask
from ..labels import Labels
from .cells import fold
from .layout import CORNER, is_running_number, stem

STATISTICS = {
    "total|totals|grand total|sum|summe|gesamt|all": [np.sum],
    "mean|average|avg|overall|mittelwert": [np.mean],
    "median": [np.median],
    "sd|std|stdev|std dev|standard deviation": [np.std, lambda values, axis: np.std(values, axis, ddof=1)],
    "min|minimum": [np.min],
    "max|maximum": [np.max],
}
SUMMARY = re.compile(rf"({'|'.join(STATISTICS)})\b")
TOTAL = re.compile(r"(grand )?totals?|sum|mean|average|avg|median|sd|std|stdev")
GAP = 4  # how many times further than all the other columns one must reach, to be on another scale


def summaries(values: Floats, names: Labels) -> tuple[Mask, Mask]:
    """Mark the rows that surely summarise the others, by name and by value; and those that do so in one way only."""
    words = [
        fold(name[0] if isinstance(name, tuple) else name).rstrip(":.") if not isinstance(name, int | float) else "0"
        for name in names
    ]
    named = np.array([bool(SUMMARY.match(word)) for word in words])
    sure, doubtful = np.zeros((2, len(values)), dtype=bool)
    if (~named).sum() < 2:
        return sure, doubtful
    for row in np.flatnonzero(named)[-12:]:
        kinds = next(kinds for pattern, kinds in STATISTICS.items() if re.match(rf"({pattern})\b", words[row]))
        sure[row] = any(_agrees(values[row], statistic(values[~named], axis=0)) for statistic in kinds)
        doubtful[row] = not sure[row] and bool(TOTAL.fullmatch(words[row]))
    if not named.any() and min(values.shape) > 2 and len(values) > 3 and (values[:-1, :50] != 0).sum(axis=0).max() > 2:
        is_sum = _agrees(values[-1], values[:-1].sum(axis=0)) and values[-1].any()
        (doubtful if words[-1] else sure)[-1] = is_sum
    return sure, doubtful


def _agrees(line: Floats, statistic: Floats) -> bool:
    """Compare where the line has numbers, allowing for their rounding."""
    given = np.isfinite(line)
    return bool(given.any() and np.abs(line - statistic)[given].max() <= 5e-3 * np.abs(statistic[given]).max())


def in_families(names: Labels) -> Mask:
    """Mark the names that differ from others only in a number, as ``day 1`` does; numbers are one family."""
    stems = list(map(stem, names))
    sizes = Counter(stems)
    return np.array([name == "0" or ("0" in name and sizes[name] > 1) for name in stems])


def strangers(values: Floats, names: Labels) -> Mask:
    """Mark the columns that do not belong with the rest: identifiers, and a few on quite another scale."""
    family = in_families(names)
    strange = np.zeros(len(names), dtype=bool)
    if family.all() or len(names) < 2:
        return strange
    for column in np.flatnonzero(~family):
        counts_rows = len(values) > 4 and is_running_number(values[:, column])
        strange[column] = counts_rows or bool(CORNER.fullmatch(fold(names[column])))
    high, low = values.max(axis=0), values.min(axis=0)
    centre = np.median(high / 2 + low / 2)
    reach = np.maximum(high - centre, centre - low)
    if 2 * family.sum() >= len(names):
        return strange | (reach > GAP * reach[family].max())
    ranked = np.sort(reach[~strange])[::-1]
    for count in range(len(ranked) // 3, 0, -1):
        if ranked[count - 1] > GAP * ranked[count] and 0 < ranked[count] <= GAP * np.median(ranked[count:]):
            return strange | ((reach > ranked[count]) & ~family)
    return strange


def long_form(frame: pd.DataFrame) -> tuple[str, str, str] | None:
    """Return the function, point and value columns, if a narrow table has a row for each pair of two of them."""
    sizes = frame.nunique()
    for function, point in permutations(frame.columns[(sizes > 1) & (2 * sizes <= len(frame))], 2):
        values = [name for name in frame if name not in (function, point) and frame[name].dtype.kind == "f"]
        crossed = sizes[function] * sizes[point] <= 2 * len(frame)
        if values and crossed and not frame.duplicated([function, point]).any():
            return function, point, values[-1]
    return None
