"""The signs that a line is unlike the others. A line is a row or a column, and a function or a point.

One sum of their weights says whether a first line holds names, and whether any line is in doubt.
"""

import re
from typing import Any

import numpy as np

from ..arrays import Floats, Mask
from .cells import fold
from .names import CORNER, HAS_UNIT, in_series, stem

FAINT = 1  # a sign that only tips the balance
WEAK = 2  # a sign that data often show by chance
STRONG = 3  # one that they seldom do
VOUCHED = 3  # how many times less the signs count under a name such as "day 3", among others like it
GAP = {"names": 4, "point": 4, "function": 10}  # times further than all others that a line reaches, on another scale
CELLS = 100  # of each line, that are compared
FEW = 4  # among so few cells or lines, a pattern may be chance
MOSTLY = 2 / 3  # the share of lines or cells that sets a rule, which the rest then break
FEWER_DIGITS = 0.8  # of those of any other line
EVEN = 0.1  # the share by which equal steps may differ, once rounded
#: Lines that go by a word among others that go by a number.
CONTROL = re.compile(r"control|ctrl|baseline|placebo|vehicle|untreated|pre|post|start|end|initial|final")


@np.errstate(all="ignore")
def weigh(lines: Floats, names: list[str] | None, role: str) -> dict[str, Any]:
    """Return each sign, with its weight for each line.

    The ``role`` is that of the lines, ``"point"`` or ``"function"``; or ``"names"``, to ask if the first holds those.
    """
    cells = lines[:, :CELLS]
    vouched = in_series(names) if names else np.zeros(len(lines), dtype=bool)
    far, apart = _on_another_scale(lines, GAP[role])
    axis = np.zeros(len(lines))
    if role == "names":
        axis[0] = _axis_weight(cells[:CELLS])
    elif role == "function" and cells.shape[1] >= FEW and _lies_outside(cells):  # a straight curve lies among them
        axis[0] = _axis_weight(cells[:CELLS]) + FAINT
    signs = {
        "whole numbers among fractions": STRONG * _is_whole(cells, role == "names"),
        "a count": STRONG * (_is_count(cells) & ~vouched),
        "another scale": STRONG * far + STRONG * (far & apart),
        "the numbers of an axis": axis,
        "another quantity": STRONG * (_is_other_quantity(cells, names or []) & ~vouched & (role == "point")),
        **(_of_names(names, vouched) if names else {}),
    }
    return {sign: np.where(vouched, weights / VOUCHED, weights) for sign, weights in signs.items()}


def _of_names(names: list[str], vouched: Mask) -> dict[str, Any]:
    words = ["0" if is_vouched else fold(name) for name, is_vouched in zip(names, vouched)]
    is_blank = np.array([not word for word in words])
    is_corner = np.array([bool(CORNER.fullmatch(word)) for word in words]) & ~is_blank
    is_word = np.array([not (CONTROL.match(word) or "0" in stem(word)) for word in words])
    return {
        "no name": 2 * STRONG * (is_blank & (is_blank.mean() < 1 / 2)),
        "the name of an axis or an id": 2 * STRONG * is_corner,
        "a word among numbered names": STRONG * (is_word & (vouched.mean() >= MOSTLY)),
    }


def _is_whole(cells: Floats, is_suspect: bool) -> Mask:
    """Mark the lines of whole numbers, if that is no chance. Less is asked if the first line ``is_suspect`` anyway."""
    whole = (cells == np.rint(cells)).all(axis=1) & (np.ptp(cells, axis=1) > 0)
    if is_suspect and cells.shape[1] > 2 and _only_first(whole):
        return whole
    is_fine = (cells != cells.round(2)).any()  # among coarse fractions, many lines may be whole
    return whole & (cells.shape[1] > FEW) & (is_fine or FEW * whole.sum() <= len(cells))


def _is_other_quantity(cells: Floats, names: list[str]) -> Mask:
    """Mark the lines with two of three things that the others lack: a unit, mostly whole numbers, and their range."""
    unit = np.array([bool(HAS_UNIT.search(name)) for name in names or [""]])
    whole = (cells == np.rint(cells)).mean(axis=1)
    low = np.percentile(cells.min(axis=1), 25)
    high = np.percentile(cells.max(axis=1), 75)
    hints = [
        unit & (unit.mean() <= 1 - MOSTLY),
        (whole >= MOSTLY) & (np.median(whole) < 1 - MOSTLY) & (np.ptp(cells, axis=1) > FEW) & (cells.shape[1] > FEW),
        ((low <= cells) & (cells <= high)).mean(axis=1) < MOSTLY,
    ]
    return np.sum(np.broadcast_arrays(*hints), axis=0) >= 2


def _is_count(cells: Floats) -> Mask:
    """Mark the lines that count up by ones. A long one may pause, as months do, or start again, as days do."""
    steps = np.diff(cells)
    if cells.shape[1] <= 3 * FEW:
        return (steps == 1).all(axis=1) & np.isin(cells[:, 0], (0, 1)) & (cells.shape[1] > FEW)
    restarts = (steps <= -FEW) & (cells[:, 1:] == cells.min(axis=1, keepdims=True))
    return ((steps == 0) | (steps == 1) | restarts).all(axis=1) & (np.ptp(cells, axis=1) > 1)


def _on_another_scale(lines: Floats, gap: float) -> tuple[Mask, Mask]:
    """Mark the few lines that reach much further than the usual ones; and those that lie wholly outside these."""
    high = lines.max(axis=1)
    low = lines.min(axis=1)
    centre = np.median(high / 2 + low / 2)
    reach = np.maximum(high - centre, centre - low)
    ranked = np.sort(reach)[::-1]
    jumps = np.flatnonzero(ranked[:-1] > gap * ranked[1:]) + 1
    jumps = jumps[jumps <= min(len(ranked) // 3, len(ranked) - 3)]
    # Curves that grow or decay jump all the time; what counts is a jump that is wider than the spread below it.
    wide = [k for k in jumps if ranked[k - 1] / ranked[k] > ranked[k] / np.median(ranked[k:])]
    far = reach > (ranked[wide[-1]] if wide else np.inf)
    return far, (low > high[~far].max()) | (high < low[~far].min())


def _lies_outside(cells: Floats) -> bool:
    """Say whether the first line lies mostly above the others, or below."""
    low, high = np.percentile(cells[1:], [5, 95])
    return not low <= np.median(cells[0]) <= high


def _axis_weight(cells: Floats) -> int:
    """Weigh the ways in which the first line, and no other, looks set by a person rather than measured."""
    if np.ptp(cells[0]) == 0:
        return 0
    cells = cells[np.ptp(cells, axis=1) > 0]  # a constant is round and regular anyway
    length = cells.shape[1]
    rounded = np.array([cells.round(places) for places in range(5)])
    decimals = (~np.isclose(cells, rounded, rtol=1e-12, atol=0)).any(axis=2).sum(axis=0)
    digits = _digits(cells)
    weak = [
        length > 2 and is_ordered(cells[0]),
        length > 2 and _only_first(is_even(cells)),
        length == FEW and cells[0, 0] == 0 and is_counting(cells[0]),  # as pandas numbers a few columns
        length >= FEW and _only_first(is_even(np.log(cells))),  # a series of dilutions
        length >= FEW and _only_first((cells % 5 == 0).all(axis=1)),
        _only_first(FEWER_DIGITS * digits <= digits[0]) and not is_counting(cells[0]),  # a count is a sign of its own
    ]
    strong = [length >= 2 * FEW and _only_first(is_ordered(cells)), _only_first(decimals < decimals[0] + 2)]
    return WEAK * sum(map(bool, weak)) + STRONG * sum(map(bool, strong))


def _digits(cells: Floats) -> Floats:
    """Return each line's mean number of significant digits, counting up to seven."""
    seven = np.nan_to_num(np.rint(cells / 10 ** np.floor(np.log10(np.abs(cells))) * 1e6))
    used = seven[..., None] % 10 ** np.arange(1, 8) != 0
    return used.sum(axis=(1, 2)) / np.count_nonzero(cells, axis=1)


def _only_first(marked: Mask) -> bool:
    return bool(len(marked) > 1 and marked[0] and not marked[1:].any())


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
