"""The one test for a line that is unlike the others. A line is a row or a column, and a function or a point.

Each sign has a weight. Their sum says whether a first line is an axis, and whether any line is in doubt.
"""

import re
from collections import Counter
from typing import Any

import numpy as np

from ..arrays import Floats, Mask
from .cells import fold
from .names import CORNER, in_series, stem

WEAK = 2  # a sign that data often show by chance
STRONG = 3  # one that they seldom do
VOUCHED = -2 * STRONG  # a name such as "day 3", among others like it
#: The weight that puts a line in doubt. Functions differ among themselves more than points do.
DOUBT = {"point": STRONG, "first": 2 * WEAK, "function": 2 * STRONG}
SURE = STRONG + 2 * WEAK  # from which a first line that is in order is taken for an axis
GAP = {"point": 4, "first": 4, "function": 10}  # how many times further than all others a line reaches, on another scale
CELLS = 100  # of each line, that are compared
FEW = 4  # among so few cells or lines, a pattern may be chance
FEWER_DIGITS = 0.8  # of those of any other line
EVEN = 0.1  # the share by which equal steps may differ, once rounded
#: Lines that go by a word among others that go by a number.
CONTROL = re.compile(r"control|ctrl|baseline|placebo|vehicle|untreated|pre|post|start|end|initial|final")


@np.errstate(all="ignore")
def weigh(lines: Floats, names: list[str] | None, role: str) -> dict[str, Any]:
    """Return each sign that a line does not belong, with its weight for each line."""
    cells = lines[:, :CELLS]
    is_whole = (cells == np.rint(cells)).all(axis=1) & (np.ptp(cells, axis=1) > 0)
    is_fine = (cells != cells.round(2)).any()  # among coarse fractions, a few lines may be whole by chance
    is_long = cells.shape[1] > FEW
    whole = (_rare(is_whole) | (is_whole & is_fine)) & is_long | (is_whole & (is_whole.sum() == 1) & (cells.shape[1] > 2) & (role == "first"))
    far, apart = _on_another_scale(lines, in_series(names or []), GAP[role])
    signs = {
        "whole numbers among fractions": STRONG * whole,
        "a count": STRONG * _is_count(cells),
        "another scale": STRONG * far + STRONG * (far & apart),
        "the numbers of an axis": np.zeros(len(lines), dtype=int),
    }
    # A straight line among curves looks like an axis too, but it has a name, and lies among them.
    low, high = np.percentile(cells[1:], [5, 95])
    is_apart = cells[0].max() < low or high < cells[0].min()
    if role == "first" or (is_apart and (role == "function" or not in_series(names)[0])):
        signs["the numbers of an axis"][0] = _axis_weight(cells[:CELLS])
    return signs | _of_names(names) if names else signs


def _of_names(names: list[str]) -> dict[str, Any]:
    vouched = in_series(names)
    words = ["0" if is_vouched else fold(name) for name, is_vouched in zip(names, vouched)]
    ((_, series),) = Counter(map(stem, names)).most_common(1)
    outnumbered = vouched.any() and series >= 2 * (len(names) - series)
    is_word = np.array([not (CONTROL.match(word) or "0" in stem(word)) for word in words])
    is_blank = np.array([not word for word in words])
    return {
        "no name": 2 * STRONG * (is_blank & (2 * is_blank.sum() < len(names))),
        "the name of an axis or an id": 2 * STRONG * np.array([bool(word and CORNER.fullmatch(word)) for word in words]),
        "a word among numbered names": STRONG * (is_word & outnumbered),
        "a name like the rest": VOUCHED * vouched,
    }


def _axis_weight(cells: Floats) -> int:
    """Weigh the ways in which the first line, and no other, looks set rather than measured."""
    if np.ptp(cells[0]) == 0:
        return 0
    cells = cells[np.ptp(cells, axis=1) > 0]  # a constant is round and regular anyway
    length = cells.shape[1]
    ordered = is_ordered(cells)
    weight = WEAK * (ordered[0] and length > 2)
    if len(cells) > 1:
        decimals = sum(~np.isclose(cells, cells.round(places), rtol=1e-12, atol=0).all(axis=1) for places in range(5))
        digits = _digits(cells)
        weight += STRONG * (decimals[0] + 2 <= decimals[1:].min())
        weight += WEAK * (digits[0] < FEWER_DIGITS * digits[1:].min())
        weight += WEAK * (length >= FEW and _only_first((cells % 5 == 0).all(axis=1)))
    weight += STRONG * (length >= 2 * FEW and _only_first(ordered))
    weight += STRONG * (length > 2 and _only_first(is_even(cells)))
    weight += WEAK * (length >= FEW and _only_first(is_even(np.log(cells))))  # a series of dilutions
    return int(weight)


def _digits(cells: Floats) -> Floats:
    """Return each line's mean number of significant digits, counting up to seven."""
    seven = np.nan_to_num(np.rint(cells / 10 ** np.floor(np.log10(np.abs(cells))) * 1e6))
    return sum(seven % 10**place != 0 for place in range(1, 8)).sum(axis=1) / np.count_nonzero(cells, axis=1)


def _is_count(cells: Floats) -> Mask:
    """Mark the lines that count up by ones. A long one may pause, as months do, or start again, as days do."""
    steps = np.diff(cells)
    if cells.shape[1] <= 3 * FEW:
        return (steps == 1).all(axis=1) & np.isin(cells[:, 0], (0, 1)) & (cells.shape[1] > FEW)
    restarts = (steps <= -FEW) & (cells[:, 1:] == cells.min(axis=1, keepdims=True))
    return ((steps == 0) | (steps == 1) | restarts).all(axis=1) & (np.ptp(cells, axis=1) > 1)


def _on_another_scale(lines: Floats, vouched: Mask, gap: float) -> tuple[Mask, Mask]:
    """Mark the few lines that reach much further than the usual ones; and those that lie wholly outside these."""
    high = lines.max(axis=1)
    low = lines.min(axis=1)
    centre = np.median(high / 2 + low / 2)
    reach = np.maximum(high - centre, centre - low)
    if 2 * vouched.sum() >= len(lines) and not vouched.all():
        limit = gap * reach[vouched].max()
    else:  # the last wide gap in the top third, if the lines below it are alike
        ranked = np.sort(reach)[::-1]
        cuts = range(min(len(ranked) // 3, len(ranked) - 3), 0, -1)
        gaps = (k for k in cuts if ranked[k - 1] > gap * ranked[k] and 0 < ranked[k] <= gap * np.median(ranked[k:]))
        limit = next((ranked[k] for k in gaps), np.inf)
    far = reach > limit
    return far, (low > high[~far].max()) | (high < low[~far].min())


def _rare(marked: Mask) -> Mask:
    return marked & (FEW * marked.sum() <= len(marked))


def _only_first(marked: Mask) -> bool:
    return bool(marked[0] and not marked[1:].any())


def is_even(lines: Floats) -> Mask:
    """Mark the lines that move in equal steps."""
    steps = np.diff(lines)
    return np.ptp(steps, axis=-1) < EVEN * np.abs(steps).max(axis=-1)


def is_ordered(lines: Floats) -> Mask:
    """Mark the lines that rise all the way, or fall."""
    steps = np.diff(lines)
    return np.logical_or((steps > 0).all(axis=-1), (steps < 0).all(axis=-1))


def is_counting(line: Floats) -> bool:
    """Say whether a line is 0, 1, 2, ... or 1, 2, 3, ..."""
    return len(line) > 1 and line[0] in (0, 1) and bool((np.diff(line) == 1).all())
