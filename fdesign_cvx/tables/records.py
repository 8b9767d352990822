"""Files with a row for each record, and among them a formula's candidates."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ..arrays import Floats, Mask
from ..errors import InputError
from .advice import read_or_advise
from .cells import MISSING, fold
from .formats import File, read_grid
from .grid import Grid, as_slice
from .layout import find_table
from .names import IDENTIFIER
from .options import Options, as_tuple
from .summaries import ends_in_total

VARIABLE = re.compile(r"`([^`]+)`|([^\W\d][\w.]*)(?![\w(.])")
ALL_COLUMNS = re.compile(r"(?<![\w.`])\.(?![\w.`])|^\s*(linear|interactions|quadratic)\s*$")


class Records:
    """A table whose columns are asked for by name, in any case."""

    def __init__(
        self, grid: Grid, expected: Sequence[str], header: bool | None = None, options: Options | None = None
    ) -> None:
        self.grid = grid
        self.layout = find_table(grid, replace(options or Options(), header=header), expected)
        if ends_in_total(grid, rows := self.layout.rows):
            grid.note(f"left out, as it only summarises the other rows: row {grid.row_number(rows[-1])}.")
            self.layout.rows = rows[:-1]
        self.rows = self.layout.rows
        self.titles = self.layout.titles
        self.numeric = self.layout.numeric
        self.find = self.layout.find
        self.require = self.layout.require

    def filled(self, column: int) -> Mask:
        """Mark the records that hold something in a column, other than a sign that it is missing."""
        place = self.layout.columns[column]
        return self.grid.numeric[self.rows, place] | self.grid.wordy[self.rows, place]

    def numbers(self, column: int, advice: str = "It must be a number.") -> Floats:
        numbers = self.grid.numbers[self.rows, self.layout.columns[column]]
        if not (finite := np.isfinite(numbers)).all():
            raise self.bad_cell(int(finite.argmin()), column, advice)
        return numbers

    def labels(self, column: int) -> list[Any]:
        return self.index(column).tolist()

    def index(self, column: int) -> pd.Index:
        return self.grid.index(self.rows, self.complete(column))

    def complete(self, column: int) -> int:
        """Return the place in the grid of a column that must have no empty cell."""
        place = self.layout.columns[column]
        if not (filled := self.grid.filled[as_slice(self.rows), place]).all():
            raise self.bad_cell(int(filled.argmin()), column, "Fill it in, or delete the row.")
        return int(place)

    def bad_cell(self, record: int, column: int, advice: str) -> InputError:
        return self.grid.bad_cell(self.rows[record], self.layout.columns[column], (None, self.titles[column]), advice)


def read_candidates(
    path: File, formula: str, *, keep: str | Sequence[str] = (), block: int | str | None = None, **options: Any
) -> pd.DataFrame:
    """Read the candidates for a formula: a row for each, and a column of numbers or of levels for each factor.

    The formula serves only to find the header, and the columns that must be complete. ``keep``, ``block`` and the
    ``options`` (``sheet``, ``decimal`` and ``encoding``) are those of `read_table`.
    """
    terms = formula.rpartition("~")[2]
    grid = read_grid(path, **options)
    return read_or_advise(lambda *given: _candidates(terms, *given), grid, Options(keep=as_tuple(keep), block=block))


def _candidates(terms: str, grid: Grid, options: Options) -> pd.DataFrame:
    used = [quoted or plain for quoted, plain in VARIABLE.findall(terms)]
    records = Records(grid, used or ["."], header=True, options=options)
    spelling = {column: name for name in used if (column := records.find(name)) is not None}
    frame: dict[str, Any] = {}
    index = None
    for column, title in enumerate(records.titles):
        name = spelling.get(column, title)
        if column == 0 and column not in spelling and _names_rows(records):
            index = pd.Index(records.labels(0), name=title or None)
        elif column in spelling or (title and ALL_COLUMNS.search(terms) and records.filled(column).any()):
            is_factor = not records.numeric[column] or re.search(rf"C\(\s*`?{re.escape(name)}\b", terms)
            advice = f"It must be a number; or, if these are levels, write C({name}) in the formula."
            frame[name] = _levels(records, column) if is_factor else records.numbers(column, advice)
        elif title and title not in frame:
            frame[title] = grid.index(records.rows, records.layout.columns[column]).tolist()
    return pd.DataFrame(frame, index)


def _names_rows(records: Records) -> bool:
    if records.numeric[0] and not IDENTIFIER.fullmatch(fold(records.titles[0])):
        return False
    return len(set(records.grid.texts(records.rows, records.layout.columns[0])) - {""}) == len(records.rows)


def _levels(records: Records, column: int) -> list[Any]:
    """Return a factor's levels; a slip of the keyboard would silently add one, and with it a parameter."""
    levels = records.labels(column)
    spellings: dict[str, Any] = {}
    for level in dict.fromkeys(levels):
        if len(key := fold(level).rstrip(".")) > 2 and (other := spellings.setdefault(key, level)) != level:
            raise records.bad_cell(levels.index(level), column, f"Other rows have {other!r}; spell a level one way.")
        if fold(level) in MISSING - {"none", "-"} and level != "Na":  # no treatment, the low level, and sodium
            advice = "That marks a gap: fill it in, or delete the row. If it is a level, give it another name."
            raise records.bad_cell(levels.index(level), column, advice)
    return levels
