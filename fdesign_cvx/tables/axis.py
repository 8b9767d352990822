"""Telling an axis, such as doses or wavelengths, from the data beside it. A line is a row or a column."""

import numpy as np

from ..arrays import Floats, Mask

UNCLEAR = 1  # one sign of an axis may be chance,
SURE = 2  # but two hardly are
SAMPLE = np.s_[:50, :100]  # the lines, and the cells of each, that are compared
SHORT = 4  # in a line of fewer cells, most patterns arise by chance
LONG = 8  # in one of this many, none does
FAR = 2  # times the spread of the data
ALONE = 2.5  # times the distance from any other line to its nearest neighbour
FEWER_DIGITS = 0.6  # of those of any other line


def axis_signs(line: Floats, others: Floats, is_hinted: bool = False) -> int:
    """Count the ways in which a line, unlike every other, looks set by a person rather than measured.

    It may be rounder, regular, far from the data, or a count or scan. ``is_hinted`` says that its name is odd too.
    """
    others = others[:, np.isfinite(line)][SAMPLE]
    line = line[np.isfinite(line)][SAMPLE[1]]
    others = others[np.isfinite(others).all(axis=1) & (others != line).any(axis=1)]
    if not len(others) or len(set(line)) < 2:
        return 0
    lines = np.vstack([line, others[np.ptp(others, axis=1) > 0]])  # a constant is round and regular anyway
    ordered = is_ordered(line)
    with np.errstate(all="ignore"):
        rounder = len(lines) > 1 and _is_rounder(lines)
        far = max(line.max() - others.max(), others.min() - line.min()) > FAR * np.ptp(others) > 0
        unusual = len(set(line)) > 2 and _is_unusual(lines)
        hinted = is_hinted and len(lines) > 1 and _has_fewer_digits(lines, 0.8)
    if not ordered:
        return UNCLEAR if (rounder and far and len(set(line)) == len(line)) or unusual else 0
    counts = is_counting(line)
    if len(line) == 2 or (len(others) == 1 and len(line) < LONG):
        return rounder * ((counts or far) + (counts and len(line) > 2)) or int(unusual)
    regular = _only_first(is_even(lines)) or (len(line) > SHORT + 1 and _only_first(is_ordered(lines)))
    scans = len(line) >= LONG and _only_first(is_ordered(lines)) and is_even(line, tolerance=0.1)
    signs = sum([rounder, far, regular, scans or (counts and len(line) > SHORT and (regular or line[0] == 0))])
    return int(signs + hinted if signs else unusual or (counts and line[0] == 0))


def _is_rounder(lines: Floats) -> bool:
    """Say whether only the first line is whole, or it has two decimals fewer than any other."""
    places = (0, 0), (1, 3), (2, 4)
    return any(_is_round(lines[:1], own)[0] and not _is_round(lines[1:], other).any() for own, other in places)


def _is_unusual(lines: Floats) -> bool:
    """Say whether only the first line is short in digits, in fives, a dilution series, or sorted and like no other."""
    if len(lines) < 3 or lines.shape[1] < SHORT:
        return len(lines) > 3 and _has_fewer_digits(lines, 0.5)
    in_fives = _only_first(_is_round(lines / 5, 0))
    diluted = _only_first(is_even(np.log(lines), tolerance=0.01))
    is_sorted = len(set(np.sign(np.diff(lines[0]))) - {0}) == 1
    return in_fives or diluted or _has_fewer_digits(lines, FEWER_DIGITS) or (is_sorted and _is_alone(lines))


def _is_alone(lines: Floats) -> bool:
    """Say whether the first line is much further from its nearest neighbour, in relative terms, than any other is."""
    distances = np.nan_to_num(np.abs(lines[:, None] - lines) / (np.abs(lines[:, None]) + np.abs(lines))).mean(axis=2)
    nearest = np.where(distances > 0, distances, np.inf).min(axis=1)
    return bool(len(lines) > SHORT and nearest[0] > max(0.2, ALONE * nearest[1:].max()))


def _has_fewer_digits(lines: Floats, share: float) -> bool:
    """Say whether the first line has less than a share of any other's significant digits."""
    twelve_digits = np.nan_to_num(np.rint(lines / 10 ** np.floor(np.log10(np.abs(lines))) * 1e11))
    used = twelve_digits[..., None] % 10.0 ** np.arange(1, 13) != 0
    digits = used.sum(axis=(1, 2)) / np.count_nonzero(lines, axis=1)
    return bool(digits[0] < share * digits[1:].min())


def _only_first(marked: Mask) -> bool:
    return bool(marked[0] and not marked[1:].any())


def _is_round(lines: Floats, places: int) -> Mask:
    return np.asarray(np.isclose(lines, lines.round(places), rtol=1e-12, atol=0).all(axis=1))


def is_even(lines: Floats, tolerance: float = 1e-6) -> Mask:
    """Mark the lines that move in equal steps."""
    steps = np.diff(lines)
    return np.ptp(steps, axis=-1) < tolerance * np.abs(steps).max(axis=-1)


def is_ordered(lines: Floats) -> Mask:
    """Mark the lines that rise all the way, or fall."""
    rises = (lines[..., 1:] > lines[..., :-1]).all(axis=-1)
    return np.logical_or(rises, (lines[..., 1:] < lines[..., :-1]).all(axis=-1))


def is_counting(line: Floats) -> bool:
    """Say whether a line is 0, 1, 2, ... or 1, 2, 3, ..."""
    return len(line) > 1 and line[0] in (0, 1) and bool((np.diff(line) == 1).all())
