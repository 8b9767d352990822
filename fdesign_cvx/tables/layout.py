"""Finding the table in a grid: its row of names, and its rows of data."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..arrays import Indices, Mask
from ..labels import listing
from .cells import MISSING, fold
from .grid import Grid
from .names import CORNER, is_ordered, is_running_number, naming_signs, stem

#: The label of a row that gives the setting of each column.
AXIS = re.compile(r"(time|dose|wavelength)s?( ?[(\[].*)?")
NO_UNIT = re.compile(r"\d\.\d|^\W*\d+$")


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

    @cached_property
    def titles(self) -> list[str]:
        """Each column's name as text."""
        return self.grid.texts(*self.names) if self.names else [""] * len(self.columns)

    @cached_property
    def numeric(self) -> Mask:
        """Which columns are meant to hold numbers."""
        return _mostly_numbers(self.grid, self.rows)[self.columns]


def find_table(grid: Grid, header: bool | None = None, expected: Collection[str] = ()) -> Layout:
    """Find the header and the data among titles, units, blank rows and footnotes.

    A row that holds one of the ``expected`` names is the header. Else it is the fullest row above the numbers, or
    the first row of numbers if these look like names.
    """
    rows: Indices = np.flatnonzero(grid.filled.any(axis=1))
    if not len(rows):
        raise grid.refusal("it holds no table.")
    above, below = np.split(rows, [_first_numbers(grid, rows)])
    if grid.header or header is False:
        top = rows[0] if grid.header else None
    elif (top := _expected_row(grid, rows, expected)) is None and (top := _fullest_row(grid, above, below)) is None:
        top = below[0] if len(below) and (header or _is_header(grid, below)) else None
    if top is not None:
        rows = _below_header(grid, top, rows[rows > top])
    else:  # rows without numbers are titles only if they are too short to be data
        rows = rows[min(len(above), _is_wide(grid, rows).argmax()) :]
    if not len(rows := _without_footnotes(grid, rows)):
        raise grid.refusal("it has names, but no rows of data.")
    counts = _count(grid.filled, rows)
    if top is None:
        layout = Layout(grid, rows, np.flatnonzero(counts), None)
        stray = (2 * counts[layout.columns] < len(rows)) & (layout.columns == layout.columns[-1])
    else:
        layout = _named(grid, top, rows, np.flatnonzero((counts > 0) | grid.filled[top]))
        named = np.array(layout.titles) != ""
        stray = ~named & np.logical_or.accumulate(named)
    for column in layout.columns[stray & layout.numeric]:
        advice = "It stands outside the table's columns. Is a name missing, or is there a separator too many?"
        raise grid.bad_cell(rows[grid.filled[rows, column].argmax()], column, (None, None), advice)
    return layout


def _named(grid: Grid, top: int, rows: Indices, columns: Indices) -> Layout:
    """Put each name above its column: R writes none above the row names, and NumPy puts a # before the first."""
    named, (corner,) = grid.filled[top, columns], grid.texts(top, columns[:1])
    first, last = grid.numbers[rows, columns[0]], grid.numeric[rows, columns[-1]]
    if corner == "#" and not grid.filled[rows, columns[-1]].any() and not is_running_number(first):
        return Layout(grid, rows, columns[:-1], (top, columns[1:]))
    short = len(columns) > 2 and named[:-1].all() and not named[-1] and last.all()
    early = short and not CORNER.fullmatch(fold(corner)) and (np.isnan(first).all() or is_running_number(first))
    return Layout(grid, rows, columns, (top, np.roll(columns, 1) if early else columns))


def _is_wide(grid: Grid, rows: Indices) -> Mask:
    """Mark the rows that have over half as many cells as most, which a title has not."""
    widths = grid.filled.sum(axis=1, dtype=np.int32)[rows]
    return 2 * widths > np.median(widths)


def _count(mask: Mask, rows: Indices) -> Indices:
    """Count the marked cells of each column, in some rows."""
    others = np.ones(len(mask), dtype=bool)
    others[rows] = False
    return mask.sum(axis=0, dtype=np.int32) - mask[others].sum(axis=0)


def _mostly_numbers(grid: Grid, rows: Indices) -> Mask:
    return _count(grid.numeric, rows) >= np.maximum(_count(grid.wordy, rows), 1)


def _first_numbers(grid: Grid, rows: Indices) -> int:
    """Return how many rows come before the first that has numbers in most of the columns of numbers."""
    counts = grid.numeric.sum(axis=0, dtype=np.int32)
    usual = 2 * counts >= np.clip(grid.numeric.any(axis=1).sum() + 1, 1, max(1, 2 * counts.max()))
    if not usual.any():
        return len(rows)
    return next((k for k, row in enumerate(rows) if 2 * grid.numeric[row, usual].sum() > usual.sum()), len(rows))


def _expected_row(grid: Grid, rows: Indices, expected: Collection[str]) -> int | None:
    if not (wanted := set(map(fold, expected))):
        return None
    rows = rows[_is_wide(grid, rows)][:50]
    hits = [len(wanted.intersection(map(fold, grid.texts(row, slice(None))))) for row in rows]
    return rows[np.argmax(hits)] if any(hits) else None


def _fullest_row(grid: Grid, above: Indices, below: Indices) -> int | None:
    """Of the rows above the numbers that reach over most of them, return the one with the most distinct names."""
    columns = _mostly_numbers(grid, below) if len(below) else np.ones(grid.numbers.shape[1], dtype=bool)
    names = {row: columns & (grid.wordy[row] | grid.numeric[row]) for row in above[:50]}
    spanning = [row for row, named in names.items() if 2 * named.sum() > columns.sum()]
    # Of two alike, the names come after a gap, if there is one, and before the units.
    gaps = np.cumsum(~grid.filled[: above.max(initial=0) + 1].any(axis=1))
    return max(spanning, key=lambda row: (len(set(grid.texts(row, names[row]))), gaps[row]), default=None)


def _below_header(grid: Grid, top: int, rows: Indices) -> Indices:
    """Drop a second line of the header, and its repeats where exports were joined."""
    if grid.header or len(rows) < 2:
        return rows
    if _continues_header(grid, rows[0], rows[1:]):
        grid.note(f"row {rows[0] + 1} is taken for a second line of the header.")
        rows = rows[1:]
    if not (words := np.flatnonzero(grid.wordy[top])).size:
        return rows
    alike = rows[grid.codes[rows, words[0]] == grid.codes[top, words[0]]]
    same = [row for row in alike if np.array_equal(grid.numbers[row], grid.numbers[top], equal_nan=True)]
    return rows[~np.isin(rows, [row for row in same if grid.texts(row, words) == grid.texts(top, words)])]


def _continues_header(grid: Grid, row: int, data: Indices) -> bool:
    """Say whether a row holds units, or the setting of each column. Unlike data, it has no name of its own."""
    numbers = _mostly_numbers(grid, data)
    names = [fold(text) for text in grid.texts(row, ~numbers & grid.filled[row])]
    if grid.numeric[row].any():
        ordered = numbers.sum() > 2 and is_ordered(grid.numbers[[row]][:, numbers])[0]
        return bool(ordered and len(names) == 1 and AXIS.fullmatch(names[0]))
    cells = grid.texts(row, numbers & grid.filled[row])
    spoilt = any(NO_UNIT.search(text) or text.lower() in MISSING - {"-", "--"} for text in cells)
    unnamed = all(re.fullmatch(r"units?:?|-+|[(\[].*", name) for name in names)
    lone = grid.filled[data[0]].sum() == 1 and not re.match(r"[(\[]", "".join(cells))  # may be a level, like "control"
    return bool(cells) and unnamed and not spoilt and not lone


def _without_footnotes(grid: Grid, rows: Indices) -> Indices:
    """Drop comments, and last rows that are only a remark: of one cell, where the table has more."""
    widths = grid.filled.sum(axis=1, dtype=np.int32)[rows]
    if not len(rows) or np.median(widths) <= 1:
        return rows
    remark = (widths == 1) & ~np.asarray(grid.numeric.any(axis=1))[rows]
    last = np.logical_and.accumulate(remark[::-1])[::-1]
    for k in np.flatnonzero(remark):
        (text,) = grid.texts(rows[k], grid.filled[rows[k]])
        remark[k] = text.startswith(("# ", "```")) or (last[k] and _is_prose(text, rows[k] - rows[k - 1] > 1))
    if (remark & last).any():
        grid.note(f"left out, as remarks below the table: rows {listing(rows[remark & last] + 1)}.")
    return rows[~remark]


def _is_prose(text: str, after_gap: bool) -> bool:
    return after_gap or ":" in text or text.count(" ") > 2


def _is_header(grid: Grid, rows: Indices) -> bool:
    """Say whether the first row of numbers names the columns, as doses or wavelengths do; stop if it is unclear."""
    first, rest = rows[0], rows[1:200]
    numbers = _mostly_numbers(grid, rest)
    line = grid.numbers[first, numbers & grid.numeric[first]]
    if not len(rest) or not len(line):
        return False
    left = int(grid.filled[rest].any(axis=0).argmax())
    corner, *labels = grid.texts(rows[:200], left)
    labelled, ordered = not numbers[left], len(line) > 1 and is_ordered(line[None])[0]
    if labelled and CORNER.fullmatch(fold(corner)) and corner not in labels:
        return True
    if ordered and (grid.wordy[first, numbers].any() or (not corner and len(set(labels)) == len(labels))):
        return True
    signs = naming_signs(line, grid.numbers[rest][:, numbers & grid.numeric[first]])
    stems = set(map(stem, labels))
    if labelled and ordered and stem(corner) not in stems:  # a table that names its rows mostly names its columns too
        odd_one_out = len(stems) == 1 < len(labels)
        regular = len(line) > 2 and (not (line % 1).any() or np.allclose(np.diff(line), line[1] - line[0], 1e-3, 0))
        signs = signs + (odd_one_out or len(line) > 3) if signs else int(odd_one_out or regular)
    if signs > 1:
        grid.note(f"row {first + 1} is taken for the names of the columns; if it is data, give --no-header.")
    elif signs:
        raise grid.refusal(
            f"row {first + 1} ({', '.join(grid.texts(first, grid.filled[first])[:4])}, ...) may be data, or the names "
            "of the columns. Give --no-header if it is data, or else --header."
        )
    elif ordered:
        grid.note(f"row {first + 1} is taken for data; if it names the columns, give --header.")
    return signs > 1
