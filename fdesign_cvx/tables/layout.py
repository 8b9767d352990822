"""A table as it lies in its grid: its rows of data, and its columns with their names."""

from collections.abc import Collection

import numpy as np
import pandas as pd

from ..arrays import Floats, Indices, Mask
from ..errors import InputError, argument
from ..labels import listing
from .blocks import one_block
from .cells import fold
from .grid import Grid, as_slice, count
from .header import split_header
from .names import is_corner
from .options import Options, matches
from .signs import is_counting
from .summaries import ends_in_total


class Layout:
    """The header and the data, found among titles, units, blank rows, footers and other tables.

    ``expected`` are names that the header of a file of records may hold.

    Attributes
    ----------
    rows, columns
        The positions of the data in the grid. The methods count columns among these.
    header
        The row of names and any rows of settings, such as doses; empty if the table has no header.
    headings
        Where each column has its name in those rows.
    """

    def __init__(self, grid: Grid, options: Options, expected: Collection[str] = ()) -> None:
        self.grid = grid
        self.rows: Indices
        if grid.header:
            self.header, self.rows = [0], np.flatnonzero(grid.widths[1:]) + 1
        else:
            self.header, self.rows = split_header(grid, one_block(grid, options, expected), options.header, expected)
        if not len(self.rows):
            raise grid.refusal("it has names, but no rows of data.")
        if options.block is None:
            self._note_surroundings()
        counts = count(grid.filled, self.rows)
        self.columns: Indices = np.flatnonzero(counts + grid.filled[self.header[:1]].sum(axis=0))
        self.headings: Indices = self.columns
        if self.header:
            self._align_headings()
        self.titles = grid.texts(self.header[0], self.headings) if self.header else [""] * len(self.columns)
        self._refuse_strays(counts[self.columns])
        for condition in options.keep:
            self._keep(condition)
        if expected and ends_in_total(grid, self.rows):
            grid.note(f"left out, as it only summarises the other rows: row {grid.row_number(self.rows[-1])}.")
            self.rows = self.rows[:-1]
        #: Which columns are meant to hold numbers.
        self.numeric = grid.mostly_numbers(self.rows)[self.columns]

    def find(self, *names: str) -> int | None:
        """Return the column that has the first of these names, in any case, if one has."""
        for name in names:
            found = [k for k, title in enumerate(self.titles) if title == name]
            found = found or [k for k, title in enumerate(self.titles) if fold(title) == fold(name)]
            if len(found) > 1:
                raise self.grid.refusal(f"several columns are named {name!r}; give each its own name.")
            if found:
                return found[0]
        return None

    def require(self, name: str) -> int:
        if (column := self.find(name)) is None:
            raise self.grid.refusal(f"there is no column {name!r}; the columns are {listing(self.titles, 20)}.")
        return column

    def cells(self, column: int) -> tuple[Indices | slice, int]:
        """Return a column's place in the grid's arrays."""
        return as_slice(self.rows), int(self.columns[column])

    def values(self, column: int) -> Floats:
        """Return a column's numbers, with NaN for its other cells."""
        return self.grid.numbers[self.cells(column)]

    def texts(self, column: int, most: int | None = None) -> list[str]:
        return self.grid.texts(self.rows[:most], self.columns[column])

    def filled(self, column: int) -> Mask:
        """Mark the rows that hold something in a column, other than a sign that it is missing."""
        return self.grid.numeric[self.cells(column)] | self.grid.wordy[self.cells(column)]

    def numbers(self, column: int, advice: str = "It must be a number.") -> Floats:
        if not (finite := self.grid.numeric[self.cells(column)]).all():
            raise self.bad_cell(int(finite.argmin()), column, advice)
        return self.values(column)

    def labels(self, column: int) -> pd.Index:
        return self.grid.index(self.rows, self.complete(column))

    def complete(self, column: int) -> int:
        """Return the place in the grid of a column that must have no empty cell."""
        if not (filled := self.grid.filled[self.cells(column)]).all():
            raise self.bad_cell(int(filled.argmin()), column, "Fill it in, or delete the row.")
        return int(self.columns[column])

    def bad_cell(self, row: int, column: int, advice: str, row_name: object = None) -> InputError:
        return self.grid.bad_cell(self.rows[row], self.columns[column], (row_name, self.titles[column]), advice)

    def _note_surroundings(self) -> None:
        """Tell of any numbers above the table, and of whatever is below it."""
        start = self.header[0] if self.header else self.rows[0]
        end = self.rows[-1] + 1
        for rows in np.flatnonzero(self.grid.sizes[:start]), end + np.flatnonzero(self.grid.widths[end:]):
            if len(rows):
                span = f"rows {rows[0] + 1} to {rows[-1] + 1}" if len(rows) > 1 else f"row {rows[0] + 1}"
                self.grid.note(f"left out, as no part of the table: {span}.")

    def _align_headings(self) -> None:
        """Put each name above its column: R writes none above the row names, and NumPy puts a # before the first."""
        corner, *others = self.grid.texts(self.header[0], self.columns)
        first = self.values(0)
        if corner == "#" and not self.filled(-1).any() and not is_counting(first):
            self.headings = self.columns[1:]
            self.columns = self.columns[:-1]
        elif len(others) > 1 and corner and all(others[:-1]) and not others[-1] and np.isfinite(self.values(-1)).all():
            counts_up = not (first % 1).any() and (np.diff(first) > 0).all()
            if is_corner(corner):  # it belongs above the first text, or a second count
                is_early = counts_up and (np.isnan(self.values(1)).all() or np.array_equal(first, self.values(1)))
            else:
                is_early = counts_up or np.isnan(first).all()
            self.headings = np.roll(self.columns, int(is_early))

    def _refuse_strays(self, counts: Indices) -> None:
        """Stop at numbers to the right of a name that have none; or, without names, at a few beyond the rest."""
        is_named = np.array(self.titles) != ""
        is_stray = ~is_named & np.logical_or.accumulate(is_named)
        is_stray[-1] |= not self.header and 2 * counts[-1] < len(self.rows)
        for column in np.flatnonzero(is_stray).tolist():
            if 2 * (given := np.isfinite(self.values(column))).sum() >= max(self.filled(column).sum(), 1):
                advice = "It stands outside the table. Does the header lack a name, or is there a separator too many?"
                raise self.bad_cell(int(given.argmax()), column, advice)

    def _keep(self, condition: str) -> None:
        """Keep the rows that meet ``COLUMN=VALUE`` or ``COLUMN!=VALUE``."""
        name, equals, pattern = (part.strip() for part in condition.partition("="))
        if not equals:
            raise self.grid.refusal(f"{argument('keep')} takes COLUMN=VALUE, as in EVID=0; not {condition!r}.")
        codes, values = self.grid.factorize(self.rows, self.columns[self.require(name.removesuffix("!").strip())])
        if not (kept := matches(values, pattern) != name.endswith("!")).any():
            raise self.grid.refusal(f"no row has {condition}; that column holds {listing(values, 12)}.")
        self.rows = self.rows[kept[codes]]
