"""Files with a row for each record: candidates, and tables in long form."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from ..arrays import Floats
from ..errors import InputError
from ..labels import listing, show
from .cells import MISSING, fold
from .formats import File, read_grid
from .grid import Grid
from .layout import Layout, find_table
from .names import IDENTIFIER
from .selection import Selection
from .suspects import TOTAL, agrees


class Records:
    """A table whose columns are asked for by name, in any case."""

    def __init__(self, grid: Grid, expected: Sequence[str], header: bool | None = None) -> None:
        self.grid = grid
        self.layout: Layout = find_table(grid, header, expected)
        self.titles, self.rows = self.layout.titles, self.layout.rows
        if self._ends_in_total():
            grid.note(f"left out, as it only summarises the other rows: row {grid.row_number(self.rows[-1])}.")
            self.rows = self.layout.rows = self.rows[:-1]
        self.numeric = self.layout.numeric

    def _ends_in_total(self) -> bool:
        """Say whether the last row is called a total or a mean, and is one wherever it has a number."""
        grid, rows, last = self.grid, self.rows[:-1], self.rows[-1]
        words = [fold(text).rstrip(":") for text in grid.texts(last, grid.wordy[last])]
        if len(words) != 1 or not TOTAL.fullmatch(words[0]) or len(rows) < 2:
            return False
        sums = np.nansum(grid.numbers[rows], axis=0)
        return any(agrees(grid.numbers[last], sums / count) for count in (1, len(rows)))

    def find(self, *names: str) -> int | None:
        """Return the column that has the first of these names, if any has."""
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

    def filled(self, column: int) -> np.ndarray:
        """Mark the records that hold something in a column, other than a sign that it is missing."""
        place = self.layout.columns[column]
        return self.grid.numeric[self.rows, place] | self.grid.wordy[self.rows, place]

    def numbers(self, column: int, advice: str = "It must be a number.") -> Floats:
        numbers = self.grid.numbers[self.rows, self.layout.columns[column]]
        if not (finite := np.isfinite(numbers)).all():
            raise self.bad_cell(int(finite.argmin()), column, advice)
        return numbers

    def labels(self, column: int) -> list[Any]:
        if not (filled := self.grid.filled[self.rows, self.layout.columns[column]]).all():
            raise self.bad_cell(int(filled.argmin()), column, "Fill it in, or delete the row.")
        return self.grid.labels(self.rows, self.layout.columns[column])

    def bad_cell(self, record: int, column: int, advice: str) -> InputError:
        return self.grid.bad_cell(self.rows[record], self.layout.columns[column], (None, self.titles[column]), advice)


def read_long(grid: Grid, long: str | Sequence[str], selection: Selection) -> pd.DataFrame:
    """Return a row for each function and a column for each point, in the order met."""
    names = [name.strip() for name in (long.split(",") if isinstance(long, str) else long)]
    if len(names) != 3:
        raise InputError(f"--long takes three column names, as in curve,dose,response; not {long!r}.")
    records = Records(grid, [*names, *"+".join(names).split("+")], header=True)
    axes = []
    for name in names[:2]:
        parts = [name] if records.find(name) is not None else name.split("+")
        keys = [pd.Index(records.labels(records.require(part)), dtype=object) for part in parts]
        codes, labels = (pd.MultiIndex.from_arrays(keys) if len(keys) > 1 else keys[0]).factorize()
        axes.append((codes, pd.Index(labels.tolist()).set_names(parts)))
    (functions, index), (points, columns) = axes
    numbers = records.numbers(column := records.require(names[2]))
    if len(index) * len(columns) > max(10 * len(numbers), 10**6):
        raise grid.refusal("the functions have few points in common. Interpolate them to one set of points.")
    values = np.full((len(index), len(columns)), np.nan)
    values[functions, points] = numbers
    if (differs := values[functions, points] != numbers).any():
        first = int(differs.argmax())
        pair = f"{show(index[functions[first]])} has another value at {show(columns[points[first]])} further down"
        raise records.bad_cell(first, column, f"{pair}. Average them, or join two columns, as in --long a+b,x,y.")
    frame = selection.of(pd.DataFrame(values, index, columns, copy=False))
    if len(gaps := np.argwhere(np.isnan(frame.to_numpy()))):
        raise grid.refusal(
            f"{show(frame.index[gaps[0, 0]])!r} has no value at {show(frame.columns[gaps[0, 1]])!r} ({len(gaps):,} "
            "missing in all). Every function needs every point: check the spelling, interpolate, or use --exclude."
        )
    return frame


def read_candidates(path: File, formula: str, **options: Any) -> pd.DataFrame:
    """Read the candidates for a formula: a row for each, and a column of numbers or of levels for each factor.

    The formula serves only to find the header, and the columns that must be complete. ``options`` are the ``sheet``,
    ``decimal`` and ``encoding`` of `read_table`.
    """
    terms = formula.rpartition("~")[2]
    used = [quoted or plain for quoted, plain in re.findall(r"`([^`]+)`|([^\W\d]\w*)(?![\w(.])", terms)]
    records = Records(read_grid(path, **options), used, header=True)
    spelling = {column: name for name in used if (column := records.find(name)) is not None}
    frame, index = {}, None
    for column, title in enumerate(records.titles):
        if column in spelling:
            is_factor = not records.numeric[column] or re.search(rf"C\(\s*`?{re.escape(spelling[column])}\b", terms)
            advice = f"It must be a number; or, if these are levels, write C({spelling[column]}) in the formula."
            frame[spelling[column]] = _levels(records, column) if is_factor else records.numbers(column, advice)
        elif column == 0 and (IDENTIFIER.fullmatch(fold(title)) or not records.numeric[0]) and _names_rows(records):
            index = pd.Index(records.labels(0), name=title or None)
        elif title and title not in frame:
            frame[title] = records.grid.labels(records.rows, records.layout.columns[column])
    return pd.DataFrame(frame, index)


def _names_rows(records: Records) -> bool:
    texts = set(records.grid.texts(records.rows, records.layout.columns[0]))
    return len(texts - {""}) == len(records.rows)


def _levels(records: Records, column: int) -> list[Any]:
    """Return a factor's levels; a slip of the keyboard would silently add one, and with it a parameter."""
    levels = records.labels(column)
    spellings: dict[str, Any] = {}
    for level in dict.fromkeys(levels):
        if len(key := fold(level).rstrip(".")) > 2 and (other := spellings.setdefault(key, level)) != level:
            raise records.bad_cell(levels.index(level), column, f"Other rows have {other!r}; spell a level one way.")
        if key in MISSING - {"none", "na", "-"} and key:
            raise records.bad_cell(levels.index(level), column, "Fill it in, or delete the row.")
    return levels
