"""Finding the table in a grid: its row of names, and its rows of data."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..arrays import Indices, Mask
from ..labels import listing
from .cells import fold
from .grid import Grid, count
from .header import is_header, past_second_line, without_repeats
from .names import CORNER, is_running_number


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
        return self.grid.mostly_numbers(self.rows)[self.columns]


def find_table(grid: Grid, header: bool | None = None, expected: Collection[str] = ()) -> Layout:
    """Find the header and the data among titles, units, blank rows and footnotes.

    A row that holds one of the ``expected`` names is the header. Else it is the fullest row above the numbers, or
    the first row of numbers if these look like names.
    """
    rows: Indices = np.flatnonzero(grid.widths)
    if not len(rows):
        raise grid.refusal("it holds no table.")
    rows = rows if grid.header else _without_preamble(grid, rows)
    above, below = np.split(rows, [_first_numbers(grid, rows)])
    if grid.header or header is False:
        top = rows[0] if grid.header else None
    elif (top := _expected_row(grid, rows, expected)) is None and (top := _fullest_row(grid, above, below)) is None:
        top = below[0] if len(below) and (header or is_header(grid, below)) else None
    if top is not None:
        rows = rows[rows > top]
        if not grid.header and len(rows) > 1:
            top, rows = past_second_line(grid, top, rows, told=bool(header))
            rows = without_repeats(grid, top, rows, told=bool(header))
    else:  # rows without numbers are titles only if they are too short to be data
        rows = rows[min(len(above), _is_wide(grid, rows).argmax()) :]
    if not len(rows := _without_footnotes(grid, rows)):
        raise grid.refusal("it has names, but no rows of data.")
    counts = count(grid.filled, rows)
    if top is None:
        layout = Layout(grid, rows, np.flatnonzero(counts), None)
        stray = (2 * counts[layout.columns] < len(rows)) & (layout.columns == layout.columns[-1])
    else:
        layout = _named(grid, top, rows, np.flatnonzero((counts > 0) | grid.filled[top]))
        named = np.array(layout.titles) != ""
        stray = ~named & np.logical_or.accumulate(named)
    for column in layout.columns[stray & layout.numeric]:
        advice = "It stands outside the table. Is a name missing from the header, or is there a separator too many?"
        raise grid.bad_cell(rows[grid.filled[rows, column].argmax()], column, (None, None), advice)
    return layout


def _named(grid: Grid, top: int, rows: Indices, columns: Indices) -> Layout:
    """Put each name above its column: R writes none above the row names, and NumPy puts a # before the first."""
    named, (corner,) = grid.filled[top, columns], grid.texts(top, columns[:1])
    first, last = grid.numbers[rows, columns[0]], grid.numeric[rows, columns[-1]]
    if corner == "#" and not grid.filled[rows, columns[-1]].any() and not is_running_number(first):
        return Layout(grid, rows, columns[:-1], (top, columns[1:]))
    short = len(columns) > 2 and named[:-1].all() and not named[-1] and last.all()
    counts_up = not (first % 1).any() and (np.diff(first) > 0).all()
    if CORNER.fullmatch(fold(corner)):  # it belongs above the first text, or a second count
        second = grid.numbers[rows, columns[1 if short else 0]]
        early = short and counts_up and (np.isnan(second).all() or np.array_equal(first, second))
    else:
        early = short and (counts_up or np.isnan(first).all())
    return Layout(grid, rows, columns, (top, np.roll(columns, 1) if early else columns))


def _is_wide(grid: Grid, rows: Indices) -> Mask:
    """Mark the rows that have over half as many cells as most, which a title has not."""
    return 2 * grid.widths[rows] > np.median(grid.widths[rows])


def _without_preamble(grid: Grid, rows: Indices) -> Indices:
    """Drop the narrow rows before a gap or a row of names, as an instrument's settings, however many they are."""
    numbers = np.sort(grid.numeric[rows[:500]].sum(axis=1))[-3:][0]  # in a row of the table, whatever strays there are
    first_wide = np.argmax(2 * grid.widths[rows] > numbers)
    if not grid.numeric[rows[first_wide]].any():
        return rows[first_wide:]
    gaps = np.flatnonzero(np.diff(rows[: first_wide + 1]) > 1)
    return rows[gaps[-1] + 1 :] if len(gaps) else rows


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
    columns = grid.mostly_numbers(below) if len(below) else np.ones(grid.numbers.shape[1], dtype=bool)
    names = {row: columns & (grid.wordy[row] | grid.numeric[row]) for row in above[:50]}
    spanning = [row for row, named in names.items() if 2 * named.sum() > columns.sum()]
    # Of two alike, the names come after a gap, if there is one, and before the units.
    gaps = np.cumsum(grid.widths == 0)
    return max(spanning, key=lambda row: (len(set(grid.texts(row, names[row]))), gaps[row]), default=None)


def _without_footnotes(grid: Grid, rows: Indices) -> Indices:
    """Drop comments, and the remarks below a table: short rows without numbers, from a gap or a sentence on."""
    if not len(rows) or np.median(grid.widths[rows]) <= 1:
        return rows
    wordy = ~np.asarray(grid.numeric.any(axis=1))[rows] & ((grid.widths[rows] == 1) | ~_is_wide(grid, rows))
    last = np.logical_and.accumulate(wordy[::-1])[::-1]
    comment, footnote = np.zeros((2, len(rows)), dtype=bool)
    for k in np.flatnonzero(wordy):
        text = " ".join(grid.texts(rows[k], grid.filled[rows[k]]))
        comment[k] = text.startswith(("# ", "```"))
        footnote[k] = last[k] and (footnote[k - 1] or rows[k] - rows[k - 1] > 1 or ":" in text or text.count(" ") > 2)
    if footnote.any():
        grid.note(f"left out, as remarks below the table: rows {listing(rows[footnote] + 1)}.")
    return rows[~comment & ~footnote]
