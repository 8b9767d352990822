"""Telling names from data."""

import re
from collections import Counter

import numpy as np

from ..arrays import Floats, Mask
from ..labels import Labels

#: Names of a column that identifies its rows.
IDENTIFIER = re.compile(r"|#|(\w+ )?(id|no\.?|nr\.?|number)|index|row ?(names?)?|unnamed: ?0|names?|labels?|run|point")
#: Names of the quantity that is set at a point, with or without a unit.
AXIS = re.compile(r"(time|dose|wavelength|wavenumber|conc\.?|concentration)s?( ?[(\[/\\].*)?")
#: Names that may stand in the corner of a table, where a row of names meets a column of them.
CORNER = re.compile(
    rf"{IDENTIFIER.pattern}|{AXIS.pattern}|(curve|function|model|sample|subject|patient|year)s?( ?[(\[/\\].*)?"
)


def are_settings(line: Floats, others: Floats, hinted: bool = False) -> bool | None:
    """Say whether a line of numbers lists settings, such as doses, or is data like the others; None if unclear.

    One sign may be chance, and two hardly are. ``hinted`` is a second sign from elsewhere, for a line with few digits.
    """
    others = others[np.isfinite(others).all(axis=1) & (others != line).any(axis=1)]
    levels = len(np.unique(line))
    if not len(others) or levels < 2:
        return False
    sample = np.vstack([line, others[np.ptp(others, axis=1) > 0][:50]])[:, :100]
    with np.errstate(all="ignore"):
        signs = _signs(line, others) if levels == len(line) else 0
        if signs > 1 or (signs and hinted and _is_shorter(sample, 0.8)):
            return True
        return None if signs or (levels > 2 and _stands_out(sample)) else False


def _signs(line: Floats, others: Floats) -> int:
    """Count the ways in which distinct numbers, unlike every other line, are like a list of settings."""
    low, high = others.min(), others.max()
    far = max(line.max() - high, low - line.min()) > 2 * (high - low) > 0
    varying = others[np.ptp(others, axis=1) > 0]  # a constant, such as the zero function, is round and even anyway
    rounder = len(varying) > 0 and any(
        _is_round(line[None], places)[0] and not _is_round(varying, finer).any()
        for places, finer in ((0, 0), (1, 3), (2, 4))
    )
    if not is_ordered(line[None])[0]:
        return int(rounder and far)
    counting = is_running_number(line)
    if len(line) == 2 or len(others) == 1:  # where lines are few or short, chance does more
        return int(rounder and (counting or far)) + int(rounder and counting and len(line) > 2)
    regular = _is_even(line[None])[0] and not _is_even(varying).any()
    regular = regular or (len(line) > 5 and not is_ordered(varying).any())
    return int(regular) + int(rounder) + int(far) + int(counting and len(line) > 4 and (regular or line[0] == 0))


def _stands_out(lines: Floats) -> bool:
    """Say whether only the first line is short in digits, in fives, a dilution series, or ordered and apart."""
    if len(lines) < 3 or lines.shape[1] < 4:
        return len(lines) > 3 and _is_shorter(lines, 0.5)
    patterns = _is_round(lines / 5, 0), _is_even(np.log(lines), 1e-2)
    steps = np.diff(lines[0])
    apart = ((steps >= 0).all() or (steps <= 0).all()) and len(lines) > 4 and _is_alone(lines)
    return apart or _is_shorter(lines, 0.6) or any(has[0] and not has[1:].any() for has in patterns)


def _is_alone(lines: Floats) -> bool:
    """Say whether the first line is much further from its nearest neighbour, in relative terms, than any other is."""
    distances = np.nan_to_num(np.abs(lines[:, None] - lines) / (np.abs(lines[:, None]) + np.abs(lines))).mean(axis=2)
    nearest = np.where(distances > 0, distances, np.inf).min(axis=1)
    return bool(nearest[0] > max(0.2, 2.5 * nearest[1:].max()))


def _is_shorter(lines: Floats, share: float) -> bool:
    """Say whether the first line has less than a share of any other's significant digits."""
    twelve = np.nan_to_num(np.rint(lines / 10 ** np.floor(np.log10(np.abs(lines))) * 1e11))
    digits = (twelve[..., None] % 10.0 ** np.arange(1, 13) != 0).sum(axis=(1, 2)) / np.count_nonzero(lines, axis=1)
    return bool(digits[0] < share * digits[1:].min(initial=12))


def _is_round(lines: Floats, places: int) -> Mask:
    return np.asarray((np.abs(lines - lines.round(places)) <= 1e-12 * np.abs(lines)).all(axis=1))


def _is_even(lines: Floats, tolerance: float = 1e-6) -> Mask:
    steps = np.diff(lines)
    return np.ptp(steps, axis=1) < tolerance * np.abs(steps).max(axis=1)


def is_ordered(lines: Floats) -> Mask:
    """Mark the lines that rise all the way, or fall."""
    return np.logical_or((lines[:, 1:] > lines[:, :-1]).all(axis=1), (lines[:, 1:] < lines[:, :-1]).all(axis=1))


def is_running_number(values: Floats) -> bool:
    return len(values) > 1 and values[0] in (0, 1) and bool((np.diff(values) == 1).all())


def stem(name: object) -> str:
    """Return a name without its numbers: what ``day 1`` and ``day 2.5`` have in common."""
    return re.sub(r"[-+]?[\d.,]*\d(e[-+]?\d+)?", "0", str(name).casefold())


def in_families(names: Labels) -> Mask:
    """Mark the names that differ from others only in a number, as ``day 1`` does; numbers are one family."""
    stems = list(map(stem, names))
    sizes = Counter(stems)
    return np.array([name == "0" or ("0" in name and sizes[name] > 1) for name in stems])
