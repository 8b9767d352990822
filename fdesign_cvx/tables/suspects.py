"""Rows and columns of numbers that look as if they are not functions or points."""

import re
import shlex
from collections.abc import Callable, Hashable
from itertools import permutations
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype

from ..arrays import Floats, Mask
from ..errors import InputError
from ..labels import Labels, listing, show
from .cells import fold
from .grid import Grid
from .names import CORNER, in_families, is_running_number

STATISTICS: dict[str, list[Callable[..., Any]]] = {
    "total|totals|grand total|sum|summe|gesamt|all": [np.sum],
    "mean|average|avg|overall|mittelwert": [np.mean],
    "median": [np.median],
    "sd|std|stdev|std dev|standard deviation": [np.std, lambda values, axis: np.std(values, axis, ddof=1)],
    "min|minimum": [np.min],
    "max|maximum": [np.max],
}
SUMMARY = re.compile(rf"({'|'.join(STATISTICS)})\b", re.IGNORECASE)
TOTAL = re.compile(r"(grand )?totals?|sum|mean|average|avg|median|sd|std|stdev")
GAP = 4  # how many times further than all the other columns one must reach, to be on another scale


def without_summaries(grid: Grid, frame: pd.DataFrame, kind: str) -> tuple[pd.DataFrame, Mask]:
    """Drop the rows that are totals or averages, and mark those that stay; stop at any that is not sure."""
    with np.errstate(all="ignore"):
        sure, doubtful = _summaries(frame.to_numpy(), frame.index.get_level_values(0))
    if doubtful.any():
        raise _doubt(grid, kind, frame.index[doubtful].tolist(), "may only summarise the others")
    if not sure.any():
        return frame, ~sure
    grid.note(
        f"left out, as it only summarises the other {kind}s: {listing(n or 'the last' for n in frame.index[sure])}."
    )
    return frame[~sure], ~sure


def refuse_strangers(grid: Grid, frame: pd.DataFrame, kind: str) -> None:
    """Stop at columns that do not belong with the rest."""
    if (strange := _strangers(frame.to_numpy(), frame.columns.tolist())).any():
        raise _doubt(grid, kind, frame.columns[strange].tolist(), "may not be points, going by name or by scale")


def _doubt(grid: Grid, kind: str, names: list[Hashable], problem: str) -> InputError:
    options = " ".join(f"--exclude {shlex.quote(show(name))}" for name in names[:12])
    return grid.refusal(
        f"the {kind}{'s' * (len(names) > 1)} {listing(names, 12)} {problem}. Give {options}, "
        f"or name the {kind}s to use with --{kind}s PATTERN (--{kind}s '*' for all)."
    )


def _summaries(values: Floats, names: pd.Index) -> tuple[Mask, Mask]:
    """Mark the rows that surely summarise the others, by name and by value; and those that do so in one way only."""
    words = [""] * len(names) if is_numeric_dtype(names) else names.tolist()
    named = np.array([bool(SUMMARY.match(word)) for word in words])
    sure, doubtful = np.zeros((2, len(values)), dtype=bool)
    if (~named).sum() < 2:
        return sure, doubtful
    for row in np.flatnonzero(named)[-12:]:
        word = fold(words[row]).rstrip(":.")
        kinds = [kind for pattern, kinds in STATISTICS.items() if re.match(rf"({pattern})\b", word) for kind in kinds]
        sure[row] = any(agrees(values[row], statistic(values[~named], axis=0)) for statistic in kinds)
        doubtful[row] = not sure[row] and bool(TOTAL.fullmatch(word))
    # A sum with any other name. Among few rows, or rows that are mostly zero, that is no surprise.
    if not named.any() and len(values) > 3 and values.shape[1] > 2 and agrees(values[-1], values[:-1].sum(axis=0)):
        telling = np.count_nonzero(values[:-1, :50], axis=0).max() > 2
        (sure if names[-1] == "" else doubtful)[-1] = telling and np.ptp(values[-1]) > 0
    return sure, doubtful


def agrees(line: Floats, statistic: Floats) -> bool:
    """Compare where the line has numbers, allowing for their rounding."""
    given = np.isfinite(line)
    return bool(given.any() and np.abs(line - statistic)[given].max() <= 5e-3 * np.abs(statistic[given]).max())


def _strangers(values: Floats, names: Labels) -> Mask:
    """Mark the columns that do not belong with the rest: identifiers, and a few on quite another scale."""
    family = in_families(names)
    strange = np.zeros(len(names), dtype=bool)
    if family.all() or len(names) < 2:
        return strange
    for column in np.flatnonzero(~family).tolist():
        counts_rows = len(values) > 4 and is_running_number(values[:, column])
        strange[column] = counts_rows or bool(CORNER.fullmatch(fold(names[column])))
    high, low = values.max(axis=0), values.min(axis=0)
    centre = np.median(high / 2 + low / 2)
    reach = np.maximum(high - centre, centre - low)
    if 2 * family.sum() >= len(names):
        return strange | (reach > GAP * reach[family].max())
    ranked = np.sort(reach[~strange])[::-1]
    for count in range(min(len(ranked) // 3, len(ranked) - 3), 0, -1):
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
