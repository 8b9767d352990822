"""Telling names from data."""

import re
from collections import Counter

import numpy as np

from ..arrays import Floats, Mask
from ..labels import Labels

#: Names of a column that identifies its rows.
IDENTIFIER = re.compile(r"|#|(\w+ )?(id|no\.?|nr\.?|number)|index|row ?(names?)?|unnamed: ?0|names?|labels?|run|point")
#: Names that may also stand in the corner of a table, where a row of names meets a column of them.
CORNER = re.compile(
    IDENTIFIER.pattern + r"|(curve|function|model|sample|subject|patient|year|time|dose|wavelength)s?( ?[(\[/\\].*)?"
)


def naming_signs(line: Floats, others: Floats) -> int:
    """Count the ways in which a line of numbers, unlike every other line, is like a list of settings.

    One sign may be chance, and two hardly are. Where lines are few or short, chance does more.
    """
    lines = np.vstack([line, others[np.isfinite(others).all(axis=1)]])
    if len(lines) < 2 or len(line) < 2 or len(np.unique(line)) < len(line):
        return 0
    with np.errstate(all="ignore"):
        steps, low, high = np.diff(lines), lines[1:].min(), lines[1:].max()
        even = np.ptp(steps, axis=1) <= 1e-6 * np.abs(steps).max(axis=1)
        short = [(np.abs(lines - lines.round(places)) <= 1e-12 * np.abs(lines)).all(axis=1) for places in range(5)]
        far = max(line.max() - high, low - line.min()) > 2 * (high - low) > 0
    ordered, counting = is_ordered(lines), is_running_number(line)
    rest = 1 + np.flatnonzero(steps[1:].any(axis=1))  # a constant, such as the zero function, is round and even anyway
    regular = (even[0] and not even[rest].any()) or (len(line) > 5 and ordered[0] and not ordered[rest].any())
    rounder = len(rest) > 0 and any(short[k][0] and not short[k and k + 2][rest].any() for k in range(3))
    if not ordered[0]:
        return int(rounder and far)
    if len(line) == 2 or len(lines) == 2:
        return int(rounder and (counting or far)) + int(rounder and counting and len(line) > 2)
    return int(regular) + int(rounder) + int(far) + int(counting and len(line) > 4 and (regular or line[0] == 0))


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
