"""Rows and columns of numbers that look as if they are not functions or points."""

import re
import shlex
from collections import Counter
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
from .names import AXIS, CORNER, IDENTIFIER, in_families, is_running_number, stem

STATISTICS: dict[str, list[Callable[[Floats], Any]]] = {
    "(sub|grand )?totals?|sum|summe|gesamt|all": [lambda rows: rows.sum(0)],
    "mean|average|avg|overall|mittelwert": [lambda rows: rows.mean(0)],
    "median": [lambda rows: np.median(rows, 0)],
    "sd|std|stdev|standard deviation": [lambda rows: rows.std(0), lambda rows: rows.std(0, ddof=1)],
    "se|sem|std error|standard error": [lambda rows: rows.std(0, ddof=1) / np.sqrt(len(rows))],
    "n|count": [lambda rows: np.isfinite(rows).sum(0)],
    "min|minimum": [lambda rows: rows.min(0)],
    "max|maximum": [lambda rows: rows.max(0)],
}
SUMMARY = re.compile(rf"({'|'.join(STATISTICS)})\b", re.IGNORECASE)
TOTAL = re.compile(r"(sub|grand )?totals?|sum|mean|average|avg|median|sd|std|stdev")
#: Points that go by a word among others that go by a number.
CONTROL = re.compile(r"control|ctrl|baseline|placebo|vehicle|untreated|pre|post|start|end|initial|final")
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
    options = " ".join(f"--exclude {shlex.quote(show(name))}" for name in list(dict.fromkeys(names))[:12])
    return grid.refusal(
        f"the {kind}{'s' * (len(names) > 1)} {listing(names, 12)} {problem}. Give {options}, "
        f"or name the {kind}s to use with --{kind}s PATTERN (--{kind}s '*' for all)."
    )


def _summaries(values: Floats, names: pd.Index) -> tuple[Mask, Mask]:
    """Mark the rows that surely summarise the others, by name and by value; and those that do so in one way only."""
    words = [""] * len(names) if is_numeric_dtype(names) else names.tolist()
    named = np.fromiter(map(SUMMARY.match, words), bool, len(words))
    sure, doubtful = np.zeros((2, len(values)), dtype=bool)
    if (~named).sum() < 2:
        return sure, doubtful
    for row in np.flatnonzero(named)[-12:]:
        word = fold(words[row]).rstrip(":.")
        kinds = [kind for pattern, kinds in STATISTICS.items() if re.match(rf"({pattern})\b", word) for kind in kinds]
        sure[row] = any(agrees(values[row], statistic(values[~named])) for statistic in kinds)
        doubtful[row] = not sure[row] and bool(TOTAL.fullmatch(word))
    if not (sure | doubtful).any() and (row := _unnamed_summary(values[:, :50], names)) is not None:
        (sure if names[row] == "" else doubtful)[row] = True
    return sure, doubtful


def _unnamed_summary(values: Floats, names: pd.Index) -> int | None:
    """Return which of the last rows, whatever it is called, is the sum or the mean of all before it."""
    unlabelled = isinstance(names, pd.RangeIndex)
    for row in range(max(len(values) - 3, 3), len(values)):
        line, before = values[row], values[:row]
        if len(line) < 3 or np.ptp(line) == 0 or np.count_nonzero(before[:1000], axis=0).max() < 3:
            continue  # among few numbers, or mostly zeros, it would be no surprise
        total, spread = before.sum(axis=0), before[:1000].std(axis=0).max()
        slack = np.clip(0 if unlabelled else _rounding(line), 0.001 * spread, 0.05 * spread)
        is_mean = row > 3 and np.abs(line - total / row).max() < slack
        if (is_mean or agrees(line, total)) and (unlabelled or not in_families(names)[row]):
            return row
    return None


def agrees(line: Floats, statistic: Floats) -> bool:
    """Compare where the line has numbers, allowing for their rounding."""
    line, statistic = line[given := np.isfinite(line)], statistic[given]
    size = np.abs(statistic).max(initial=0)
    slack = np.clip(_rounding(line), 0.005 * size, 0.05 * size)
    return bool(given.any() and np.abs(line - statistic).max() <= slack < np.inf)


def _rounding(line: Floats) -> float:
    """Return half a unit in the last decimal place that the numbers use."""
    return next((0.51 / 10**places for places in range(7) if np.array_equal(line, line.round(places))), 0.0)


def _strangers(values: Floats, names: Labels) -> Mask:
    """Mark the columns that do not belong with the rest: by name, as whole numbers among fractions, or by scale."""
    family, top = in_families(names), values[:1000]
    whole = (top == np.rint(top)).all(axis=0) & (np.ptp(top, axis=0) > 0)
    whole &= len(top) > 4 and 4 * whole.sum() <= len(names)
    strange = whole & (~family | ((top.min(axis=0) >= 1900) & (top.max(axis=0) <= 2100)))  # years, under any name
    if family.all() or len(names) < 2:
        return strange
    ((_, series),) = Counter(map(stem, names)).most_common(1)
    outnumbered = series >= max(4, 2 * (len(names) - series))
    for column in np.flatnonzero(~family).tolist():
        name, counts_rows = fold(names[column]), len(values) > 4 and is_running_number(values[:, column])
        odd_name = CORNER.fullmatch(name) or (outnumbered and not CONTROL.match(name) and "0" not in stem(name))
        strange[column] |= bool(odd_name) or counts_rows
    return strange | _on_another_scale(values, family, strange)


def _on_another_scale(values: Floats, family: Mask, ignored: Mask) -> Mask:
    """Mark the few columns that reach much further than a family of names does, or else than all the rest."""
    high, low = values.max(axis=0), values.min(axis=0)
    centre = np.median(high / 2 + low / 2)
    reach = np.maximum(high - centre, centre - low)
    if 2 * family.sum() >= len(family):
        return reach > GAP * reach[family].max()
    ranked = np.sort(reach[~ignored])[::-1]
    for count in range(min(len(ranked) // 3, len(ranked) - 3), 0, -1):
        if ranked[count - 1] > GAP * ranked[count] and 0 < ranked[count] <= GAP * np.median(ranked[count:]):
            return (reach > ranked[count]) & ~family
    return np.zeros_like(family)


def long_form(frame: pd.DataFrame) -> tuple[str, str, str] | None:
    """Return the function, point and value columns, if a table has a row for each pair from two of its columns."""
    numbers = [name for name in frame if frame[name].dtype.kind == "f"]
    axes = [name for name in numbers if AXIS.fullmatch(fold(name))]
    if not axes and (len(numbers) > 3 or frame.shape[1] > 6):
        return None
    sizes = frame.nunique()
    for function, point in permutations(frame.columns[(sizes > 1) & (2 * sizes <= len(frame))], 2):
        values = [name for name in numbers if name not in (function, point) and not IDENTIFIER.fullmatch(fold(name))]
        crossed = sizes[function] * sizes[point] <= 2 * len(frame)
        if values and crossed and (point in axes if axes else not frame.duplicated([function, point]).any()):
            return function, point, max(reversed(values), key=sizes.get)
    return None
