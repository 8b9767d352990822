"""The one test for a line that does not belong. A line is a row or a column, and a function or a point.

It asks three things: is the line's name unlike the others, did a person set its numbers, and has it a scale of its own?
Most signs count only if few lines show them. Their weights were fitted to real and generated tables, on which a silent
misreading counted as two needless stops, and then rounded by judgement.
"""

from collections import Counter
from collections.abc import Callable
from itertools import compress
from typing import NamedTuple

import numpy as np

from ..arrays import Floats, Mask
from .cells import fold
from .names import CONTROL, DIGIT, HAS_UNIT, in_series, is_corner, stem


class Weight(NamedTuple):
    """How far a sign says that a line does not belong, and that a first line holds the names of the others."""

    as_stranger: int
    as_names: int


WEIGHTS = {
    "no name": Weight(9, 9),
    "the name of an axis or an id": Weight(9, 9),
    "an odd name": Weight(0, 2),
    "a word among numbered names": Weight(6, 0),
    "a word among numbers": Weight(2, 7),
    "a unit of its own": Weight(4, 4),
    "a name like the rest": Weight(-7, -11),
    "whole numbers among fractions": Weight(5, 2),
    "rounder numbers": Weight(1, 4),
    "a count": Weight(5, 2),
    "equal steps": Weight(0, 4),
    "the order of an axis": Weight(1, 5),
    "first, and in order": Weight(0, 2),
    "few distinct values": Weight(2, 1),
    "another scale": Weight(5, 5),
    "quite another scale": Weight(7, 4),
    "a range of its own": Weight(1, 3),
    "no overlap with the rest": Weight(1, 2),
    "a shape like the rest": Weight(-7, -2),
}
RARE = 1 / 3  # a sign that more of the lines show is the table's own way
CELLS = 100  # of each line, that are compared
FEW = 4  # among so few cells, a pattern may be chance
FAR = 4, 20  # times further than the rest that a line reaches on another scale, and on quite another
FEWER_DIGITS = 0.8  # of those of the usual line
EVEN = 0.1  # the share by which equal steps may differ, once rounded
DILUTION = 1.9  # the least ratio of two steps in a series, which is 2 before rounding
ALIKE = 0.998  # the correlation of two lines of one shape
BASELINES = 0, 1, 100  # where all curves may start


def signs_of(lines: Floats, names: list[str] | None) -> dict[str, Mask]:
    """Mark the lines that show each sign."""
    cells = lines[:, :CELLS]
    is_inner = np.arange(len(lines)) % (len(lines) - 1) > 0  # without names, strangers stand at the ends
    signs = _of_names(names) if names else {"a name like the rest": is_inner}
    is_misnamed = np.any([marked for sign, marked in signs.items() if WEIGHTS[sign].as_stranger > 0], axis=0)
    return signs | _of_settings(cells) | _of_scale(lines) | {"a shape like the rest": _is_alike(cells) & ~is_misnamed}


def _of_names(names: list[str]) -> dict[str, Mask]:
    words = list(map(fold, names))
    numbered = in_series(words)
    usual, count = Counter(map(stem, words)).most_common(1)[0]
    unnumbered = ["" if is_numbered else word for word, is_numbered in zip(words, numbered.tolist())]
    is_series = "0" in usual and 2 * count > len(words)
    starts = {word[:1] for word in compress(words, numbered)}
    is_plain = usual == "0" and (len(starts) > 1 or starts == {"a"})  # numbers or wells; not s1, s2
    # "30 min" belongs beside "1 h" or "1", and "week 1" beside "day 1"; but "T 600" does not beside wells.
    has_number = numbered | _found(DIGIT.match if is_plain else DIGIT.search, unnumbered)
    is_odd = is_series & ~has_number & ~_found(CONTROL.search, unnumbered)
    return {
        "no name": _rare(np.array(words) == ""),
        "the name of an axis or an id": _found(is_corner, unnumbered),
        "an odd name": is_odd,
        "a word among numbered names": is_odd & (count > 2),  # cifar10 and cifar100 set no rule for imagenet
        "a word among numbers": is_odd & is_plain,
        "a unit of its own": _rare(_found(HAS_UNIT.search, words)),
        "a name like the rest": numbered,
    }


def _of_settings(cells: Floats) -> dict[str, Mask]:
    """Mark the lines that look set by a person, as doses, ids and replicates are, rather than measured."""
    length = cells.shape[1]
    distinct = 1 + np.count_nonzero(np.diff(np.sort(cells)), axis=1)
    varies = (distinct > 1) & (length > 2)
    is_integer = cells == np.rint(cells)
    mostly_whole = ((is_integer & (cells != 0)).mean(axis=1) > 1 - RARE) & (distinct > FEW)
    whole = is_integer.all(axis=1) | mostly_whole
    is_chance = length <= FEW or np.count_nonzero(is_integer[~whole]) >= RARE * cells[~whole].size  # as among halves
    whole = _rare(whole & varies) & (not is_chance)
    is_dilution = is_even(np.log(cells)) & (np.ptp(np.log(cells[:, :2]), axis=1) > np.log(DILUTION))
    rounder = _rare(varies & _is_rounder(cells)) | _rare(varies & (cells % 5 == 0).all(axis=1))
    ordered = is_ordered(cells) & (length > 1)
    return {
        "whole numbers among fractions": whole,
        "rounder numbers": whole | rounder,
        "a count": _is_count(cells) & (length > FEW) & ~whole,
        "equal steps": _rare(varies & (is_even(cells) | is_dilution)),
        "the order of an axis": _rare(ordered) & (length > FEW),
        "first, and in order": ordered & (np.arange(len(cells)) == 0),
        "few distinct values": _rare(2 * distinct <= length) & ~np.isin(cells, BASELINES).all(axis=1),
    }


def _of_scale(lines: Floats) -> dict[str, Mask]:
    low = lines.min(axis=1)
    high = lines.max(axis=1)
    centre = np.median(high / 2 + low / 2)
    gap = _gap(np.maximum(high - centre, centre - low))
    cells = lines[:, :CELLS]
    inside = ((np.quantile(low, RARE) <= cells) & (cells <= np.quantile(high, 1 - RARE))).mean(axis=1)
    return {
        "another scale": gap > FAR[0],
        "quite another scale": gap > FAR[1],
        "a range of its own": _rare(inside < 1 - RARE) | _rare(inside == 0),
        "no overlap with the rest": _rare(inside == 0),
    }


def _found(find: Callable[[str], object], words: list[str]) -> Mask:
    return np.array([bool(find(word)) for word in words])


def _rare(marked: Mask) -> Mask:
    return marked & (marked.sum() <= max(1, RARE * len(marked)))


def _gap(reach: Floats) -> Floats:
    """Return the widest jump in reach, as a ratio, that sets each line apart from most of the others."""
    ranked = np.sort(reach)[::-1]
    gap = np.ones(len(reach))
    for count in np.flatnonzero(ranked[:-1] > FAR[0] * ranked[1:]) + 1:
        jump = ranked[count - 1] / ranked[count]
        # Curves that grow or decay jump all the time; what counts is a jump that is wider than the spread below it.
        if count <= min(RARE * len(reach), len(reach) - 3) and jump > ranked[count] / np.median(ranked[count:]):
            gap[reach > ranked[count]] = gap[reach > ranked[count]].clip(jump)
    return gap


def _is_alike(cells: Floats) -> Mask:
    """Mark the lines that are the next or the last but for a shift and a factor, as in a table made by a formula."""
    shapes = cells - cells.mean(axis=1, keepdims=True)
    shapes /= np.linalg.norm(shapes, axis=1, keepdims=True)
    alike = (np.vecdot(shapes[1:], shapes[:-1]) > ALIKE) & (cells.shape[1] >= FEW)
    return (np.append(alike, False) | np.append(False, alike)) & (alike.mean() > 1 / 2)  # two axes are alike too


def _is_rounder(cells: Floats) -> Mask:
    """Mark the lines that have fewer digits than the usual one, and not only because their numbers are smaller."""
    given = cells != 0
    powers = np.floor(np.log10(np.abs(cells)), where=given, out=np.zeros(cells.shape))
    seven = np.rint(cells / 10**powers * 1e6).astype(np.int32)
    digits = sum(np.count_nonzero(seven % 10**k, axis=1) for k in range(1, 8)) / given.sum(axis=1)
    last_place = powers.sum(axis=1) / given.sum(axis=1) - digits
    usual_digits, usual_place = np.median(np.nan_to_num([digits, last_place]), axis=1)
    return (digits <= FEWER_DIGITS * usual_digits) & (last_place > usual_place + 1 / 2)


def _is_count(cells: Floats) -> Mask:
    """Mark the lines that count up by ones. A long one may pause, as months do, or start again, as days do."""
    steps = np.diff(cells)
    restarts = (steps <= -FEW) & (cells[:, 1:] == cells.min(axis=1, keepdims=True))
    pauses = ((steps == 0) | restarts) & (cells.shape[1] > 3 * FEW)
    return ((steps == 1) | pauses).all(axis=1) & (np.ptp(cells, axis=1) > 1)


def is_even(lines: Floats) -> Mask:
    """Mark the lines that move in equal steps."""
    steps = np.diff(lines)
    return np.abs(steps - steps[..., :1]).max(axis=-1, initial=0) < EVEN * np.abs(steps).max(axis=-1, initial=0)


def is_ordered(lines: Floats) -> Mask:
    """Mark the lines that rise all the way, or fall."""
    steps = np.diff(lines)
    return np.logical_or((steps > 0).all(axis=-1), (steps < 0).all(axis=-1))


def is_counting(line: Floats) -> bool:
    """Say whether a line is 0, 1, 2, ... or 1, 2, 3, ..."""
    return len(line) > 1 and line[0] in (0, 1) and bool((np.diff(line) == 1).all())
