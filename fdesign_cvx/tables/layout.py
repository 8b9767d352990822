"""Finding the table in a grid: its block, its row of names, and its rows of data."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..arrays import Indices, Mask
from ..errors import argument
from ..labels import listing
from .advice import Doubt
from .blocks import one_block, without_footer
from .cells import fold
from .grid import Grid, count
from .header import lines_below_names, row_of_names, rows_above_numbers
from .names import CORNER
from .options import Options, matches
from .signs import is_counting

MOST_ALIKE = 100  # rows that are compared in full with a header of numbers


@dataclass
class Layout:
    """Where a table lies in its grid.

    Attributes
    ----------
    rows, columns
        The positions of the data.
    names
        The position of each column's name, as a row and its columns; None if the table has no header.
    settings
        Further rows of the header that hold numbers, such as doses.
    """

    grid: Grid
    rows: Indices
    columns: Indices
    names: tuple[int, Indices] | None
    settings: Sequence[int] = ()

    @cached_property
    def titles(self) -> list[str]:
        """Each column's name as text."""
        return self.grid.texts(*self.names) if self.names else [""] * len(self.columns)

    @cached_property
    def numeric(self) -> Mask:
        """Which columns are meant to hold numbers."""
        return self.grid.mostly_numbers(self.rows)[self.columns]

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


def find_table(grid: Grid, options: Options, expected: Collection[str] = ()) -> Layout:
    """Find the header and the data among titles, units, blank rows, footers and other tables.

    ``expected`` are names that the header of a file of records may hold.
    """
    if grid.header:
        layout = _layout(grid, 0, np.flatnonzero(grid.widths[1:]) + 1)
    else:
        layout = _with_header(grid, one_block(grid, options, expected), options, expected)
    for condition in options.keep:
        layout = _kept(layout, condition)
    return layout


def _with_header(grid: Grid, block: Indices, options: Options, expected: Collection[str]) -> Layout:
    rows = without_footer(grid, block)
    if len(rows) < len(block) and options.block is None:
        grid.note(f"left out, as remarks below the table: rows {listing(block[len(rows) :] + 1)}.")
    if (top := row_of_names(grid, rows, options.header, expected)) is None:
        titles = min(rows_above_numbers(grid, rows), int(grid.is_wide(rows).argmax()))  # too short to be data
        return _layout(grid, None, rows[titles:])
    rows = rows[np.searchsorted(rows, top, side="right") :]
    lines = lines_below_names(grid, top, rows, told=bool(options.header), has_settings=not expected)
    if grid.numeric[top].sum() > 1 and not grid.wordy[top].any() and not options.header:
        last = np.flatnonzero(grid.numeric[top])[-1]
        alike = rows[grid.numbers[rows, last] == grid.numbers[top, last]][:MOST_ALIKE]
        if again := [row for row in alike if grid.line(row) == grid.line(top)]:
            problem = f"{grid.quote(again[0])} may be data, or the header again; if so, delete it."
            raise Doubt(grid.refusal(problem), ("Is it data?", {"header": True}))
    return replace(_layout(grid, top, rows[len(lines) :]), settings=[row for row in lines if grid.numeric[row].any()])


def _layout(grid: Grid, top: int | None, rows: Indices) -> Layout:
    if not len(rows):
        raise grid.refusal("it has names, but no rows of data.")
    counts = count(grid.filled, rows)
    if top is None:
        layout = Layout(grid, rows, np.flatnonzero(counts), None)
        stray = (2 * counts[layout.columns] < len(rows)) & (layout.columns == layout.columns[-1])
    else:
        layout = _named(grid, top, rows, np.flatnonzero((counts > 0) | grid.filled[top]))
        named = np.array(layout.titles) != ""
        stray = ~named & np.logical_or.accumulate(named)
    for column in layout.columns[stray & layout.numeric] if stray.any() else ():
        advice = "It stands outside the table. Is a name missing from the header, or is there a separator too many?"
        raise grid.bad_cell(rows[grid.filled[rows, column].argmax()], column, (None, None), advice)
    return layout


def _named(grid: Grid, top: int, rows: Indices, columns: Indices) -> Layout:
    """Put each name above its column: R writes none above the row names, and NumPy puts a # before the first."""
    named = grid.filled[top, columns]
    (corner,) = grid.texts(top, columns[:1])
    first = grid.block(rows, columns[:1])[:, 0]
    if corner == "#" and not grid.filled[rows, columns[-1]].any() and not is_counting(first):
        return Layout(grid, rows, columns[:-1], (top, columns[1:]))
    if len(columns) <= 2 or not named[:-1].all() or named[-1] or not grid.numeric[rows, columns[-1]].all():
        return Layout(grid, rows, columns, (top, columns))
    counts_up = not (first % 1).any() and (np.diff(first) > 0).all()
    if CORNER.fullmatch(fold(corner)):  # it belongs above the first text, or a second count
        second = grid.numbers[rows, columns[1]]
        is_early = counts_up and (np.isnan(second).all() or np.array_equal(first, second))
    else:
        is_early = counts_up or np.isnan(first).all()
    return Layout(grid, rows, columns, (top, np.roll(columns, 1) if is_early else columns))


def _kept(layout: Layout, condition: str) -> Layout:
    """Keep the rows that meet ``COLUMN=VALUE`` or ``COLUMN!=VALUE``."""
    name, equals, pattern = (part.strip() for part in condition.partition("="))
    if not equals:
        raise layout.grid.refusal(f"{argument('keep')} takes COLUMN=VALUE, as in EVID=0; not {condition!r}.")
    column = layout.columns[layout.require(name.removesuffix("!").strip())]
    codes, values = layout.grid.factorize(layout.rows, column)
    if not (kept := matches(values, pattern) != name.endswith("!")).any():
        raise layout.grid.refusal(f"no row has {condition}; that column holds {listing(values, 12)}.")
    return replace(layout, rows=layout.rows[kept[codes]])
