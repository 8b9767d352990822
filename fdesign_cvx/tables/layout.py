"""Finding the table in a grid: its row of names, and its rows of data."""

import re
from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from ..arrays import Floats, Indices, Mask
from .cells import fold
from .grid import Grid

#: Names of a column that identifies its rows.
IDENTIFIER = re.compile(r"|#|(\w+ )?(id|no\.?|nr\.?|number)|index|row ?(names?)?|unnamed: ?0|names?|labels?|run|point")
#: Names that may also stand in the corner of a table, where a row of names meets a column of them.
CORNER = re.compile(
    IDENTIFIER.pattern + r"|(curve|function|model|sample|subject|patient|year|time|dose|wavelength)s?( ?[(\[/\\].*)?"
)


@dataclass
class Layout:
    """Where a table lies in its grid.

    Attributes
    ----------
    rows, columns
        The positions of the data.
    names
        The position of each column's name, as a row and its columns; None if the table has no header.
    """

    grid: Grid
    rows: Indices
    columns: Indices
    names: tuple[int, Indices] | None

    def titles(self) -> list[str]:
        """Return each column's name as text."""
        return self.grid.texts(*self.names) if self.names else [""] * len(self.columns)

    def numeric_columns(self) -> Mask:
        """Say which columns are meant to hold numbers."""
        return _mostly_numbers(self.grid, self.rows)[self.columns]


def find_table(grid: Grid, header: bool | None = None, expected: Collection[str] = ()) -> Layout:
    """Find the header and the data among titles, units, blank rows and footnotes.

    A row that holds one of the ``expected`` names is the header. Else it is the fullest row above the numbers, or
    the first row of numbers if these look like names.
    """
    header = grid.header if header is None else header
    rows = np.flatnonzero(grid.filled.any(axis=1))
    if not len(rows):
        raise grid.refusal("it holds no table.")
    above, below = np.split(rows, [_first_numbers(grid, rows)])
    top = rows[0] if grid.header else _expected_row(grid, rows, expected)
    if top is None and header is not False:
        top = _fullest_row(grid, above, below)
    if top is None and len(below) and (header or (header is None and _is_header(grid, below))):
        top = below[0]
    if top is not None:
        rows = rows[rows > top]
        if len(rows) and rows[0] in above and _is_units(grid, rows[0], rows[1:]):
            rows = rows[1:]
    else:  # rows without numbers are titles only if they are too short to be data
        widths = grid.filled[rows].sum(axis=1)
        rows = rows[min(len(above), np.argmax(2 * widths > np.median(widths))) :]
    rows = _without_footnotes(grid, rows)
    if not len(rows):
        raise grid.refusal("it has names, but no rows of data.")
    used = _count(grid.filled, rows) > 0
    if top is None:
        return Layout(grid, rows, np.flatnonzero(used), None)
    columns = np.flatnonzero(used | grid.filled[top])
    # R writes no name above the row names, so that every name stands one column early.
    named = grid.filled[top, columns]
    if len(columns) > 2 and named[:-1].all() and not named[-1] and grid.filled[rows, columns[-1]].all():
        first = grid.numbers[rows, columns[0]]
        if grid.numeric[rows, columns[-1]].all() and (np.isnan(first).all() or is_running_number(first)):
            return Layout(grid, rows, columns, (top, np.roll(columns, 1)))
    return Layout(grid, rows, columns, (top, columns))


def _count(mask: Mask, rows: Indices) -> Indices:
    """Count the marked cells of each column, in some rows."""
    others = np.ones(len(mask), dtype=bool)
    others[rows] = False
    return np.count_nonzero(mask, axis=0) - np.count_nonzero(mask[others], axis=0)


def _mostly_numbers(grid: Grid, rows: Indices) -> Mask:
    return _count(grid.numeric, rows) >= np.maximum(_count(grid.wordy, rows), 1)


def _first_numbers(grid: Grid, rows: Indices) -> int:
    """Return how many rows come before the first that has numbers in most of the columns of numbers."""
    counts = np.count_nonzero(grid.numeric, axis=1)[rows]
    if not counts.any():
        return len(rows)
    bearing = rows[counts > 0]
    usual = 2 * _count(grid.numeric, bearing) >= min(len(bearing) + 1, 2 * _count(grid.numeric, bearing).max())
    return next((k for k, row in enumerate(rows) if 2 * grid.numeric[row, usual].sum() > usual.sum()), len(rows))


def _expected_row(grid: Grid, rows: Indices, expected: Collection[str]) -> int | None:
    wanted = set(map(fold, expected))
    hits = [len(wanted.intersection(map(fold, grid.texts(row, slice(None))))) for row in rows[:50] if wanted]
    return rows[np.argmax(hits)] if any(hits) else None


def _fullest_row(grid: Grid, above: Indices, below: Indices) -> int | None:
    """Of the rows above the numbers that reach over most of them, return the one with the most distinct names."""
    columns = _mostly_numbers(grid, below) if len(below) else np.ones(grid.numbers.shape[1], dtype=bool)
    spanning = [row for row in above[:50] if 2 * grid.filled[row, columns].sum() > columns.sum()]
    # Of two alike, the names come after a gap, if there is one, and before the units.
    gaps = np.cumsum(~grid.filled.any(axis=1))
    return max(spanning, key=lambda row: (len(set(grid.texts(row, slice(None))) - {""}), gaps[row]), default=None)


def _is_units(grid: Grid, row: int, data: Indices) -> bool:
    """Units are words or dashes above the numbers, and do not name a row as the data do."""
    numbers = _mostly_numbers(grid, data)
    units = grid.wordy[row] | np.isin(grid.words[grid.codes[row]], ["-", "--"])
    unnamed = not grid.wordy[row, ~numbers].any()
    return bool(units[numbers].any() and not grid.numeric[row].any() and (unnamed or grid.wordy[row, numbers].all()))


def _without_footnotes(grid: Grid, rows: Indices) -> Indices:
    """Drop comments, and last rows that are only a remark: of one cell, where the table has more."""
    widths = np.count_nonzero(grid.filled, axis=1)[rows]
    remark = (widths == 1) & ~grid.numeric.any(axis=1)[rows] & (np.median(widths) > 1 if len(rows) else False)
    last = np.logical_and.accumulate(remark[::-1])[::-1]
    for k in np.flatnonzero(remark):
        (text,) = grid.texts(rows[k], grid.filled[rows[k]])
        remark[k] = text.startswith(("# ", "```")) or (last[k] and _is_prose(text, rows[k] - rows[k - 1] > 1))
    return rows[~remark]


def _is_prose(text: str, after_gap: bool) -> bool:
    return after_gap or ":" in text or text.count(" ") > 2


def _is_header(grid: Grid, rows: Indices) -> bool:
    """Say whether the first row of numbers names the columns, as doses or wavelengths do; stop if it is unclear."""
    first, rest = rows[0], rows[1:200]
    numbers = _mostly_numbers(grid, rest)
    line = grid.numbers[first, numbers & grid.numeric[first]]
    if not len(rest) or not len(line) or len(np.unique(line)) < len(line):
        return False
    left = int(grid.filled[rest].any(axis=0).argmax())
    corner, *labels = grid.texts(rows[:200], left)
    labelled, ordered = not numbers[left], _is_ordered(line[None])[0]
    if labelled and CORNER.fullmatch(fold(corner)) and corner not in labels:
        return True
    if ordered and (grid.wordy[first, numbers].any() or (not corner and len(set(labels)) == len(labels))):
        return True
    signs = naming_signs(line, grid.numbers[rest][:, numbers & grid.numeric[first]])
    apart = labelled and ordered and len(line) > 2 and not (line % 1).any() and stem(corner) not in map(stem, labels)
    if signs > 1:
        grid.note(f"row {first + 1} is taken for the names of the columns; if it is data, give --no-header.")
    elif signs or apart:
        raise grid.refusal(
            f"row {first + 1} ({', '.join(grid.texts(first, grid.filled[first])[:4])}, ...) may be data, or the names "
            "of the columns. Give --no-header if it is data, or else --header."
        )
    return signs > 1


def naming_signs(line: Floats, others: Floats) -> int:
    """Count the ways in which a line of numbers, unlike every other line, is like a list of settings."""
    lines = np.vstack([line, others[np.isfinite(others).all(axis=1)]])
    if len(lines) < 2 or len(line) < 3 or len(np.unique(line)) < len(line):
        return 0
    with np.errstate(all="ignore"):
        steps, (low, high) = np.diff(lines), (lines[1:].min(), lines[1:].max())
        even = np.ptp(steps, axis=1) <= 1e-6 * np.abs(steps).max(axis=1)
        short = [(np.abs(lines - lines.round(places)) <= 1e-12 * np.abs(lines)).all(axis=1) for places in range(5)]
        far = line.max() - high > 2 * (high - low) > 0 or low - line.min() > 2 * (high - low) > 0
    ordered = _is_ordered(lines)
    varied = np.ptp(lines, axis=1)[1:] > 0  # a constant line, such as the zero function, is round and even by nature
    regular = (even[0] and not even[1:][varied].any()) or (len(line) > 5 and ordered[0] and not ordered[1:].any())
    rounder = any(short[k][0] and not short[k and k + 2][1:][varied].any() for k in range(3))
    if not ordered[0]:
        return int(rounder and far)
    return int(regular) + int(rounder) + int(far) if len(lines) > 2 else int(rounder and (regular or far))


def _is_ordered(lines: Floats) -> Mask:
    return (lines[:, 1:] > lines[:, :-1]).all(axis=1) | (lines[:, 1:] < lines[:, :-1]).all(axis=1)


def is_running_number(values: Floats) -> bool:
    return len(values) > 1 and values[0] in (0, 1) and bool((np.diff(values) == 1).all())


def stem(name: object) -> str:
    """Return a name without its numbers: what ``day 1`` and ``day 2.5`` have in common."""
    return re.sub(r"[-+]?[\d.,]*\d(e[-+]?\d+)?", "0", str(name).casefold())
