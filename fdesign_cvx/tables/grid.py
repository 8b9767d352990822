"""The cells of a file, in one form for every format."""

import logging
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from itertools import chain
from typing import Any, Self

import numpy as np
import pandas as pd

from ..arrays import Floats, Indices, Mask
from ..errors import InputError
from ..labels import show
from .cells import MISSING, decimal_mark, is_code, tidy, to_number

log = logging.getLogger("fdesign_cvx")


@dataclass
class Grid:
    """A rectangle of cells, at the positions that they have in the file.

    Attributes
    ----------
    numbers
        NaN where a cell is not a number.
    codes, words
        ``words[codes]`` is the text of each cell: empty (code 0) if the cell is, or if the format gave a number.
    header
        True if the format says that the first row holds names.
    """

    name: str
    numbers: Floats
    codes: Indices
    words: np.ndarray
    header: bool | None = None

    @classmethod
    def of(
        cls,
        name: str,
        rows: Sequence[Sequence[Any]],
        told: str | None,
        rest: pd.DataFrame | None = None,
        decimal: str | None = None,
        separator: str = "",
    ) -> Self:
        """Join some rows of cells and a DataFrame of further rows, whose numeric columns are taken in bulk.

        ``decimal`` is the mark if it is known; else the cells decide, and where they cannot, the one ``told``.
        """
        rest = pd.DataFrame() if rest is None else rest
        lengths = np.array([len(row) for row in rows], dtype=int)
        top, shape = len(rows), (len(rows) + len(rest), max(lengths.max(initial=0), rest.shape[1]))
        numbers, codes = np.empty(shape, order="F"), np.zeros(shape, np.int32, order="F")
        numbers[:top] = numbers[:, rest.shape[1] :] = np.nan

        # Each distinct cell is read once. For each part of the grid, `parts` says where in `cells` to find it.
        cells = ["", *chain(*rows)]
        parts: list[tuple[Any, Any]] = [(np.nonzero(np.arange(shape[1]) < lengths[:, None]), slice(1, len(cells)))]
        for position, (_, column) in enumerate(rest.items()):
            if column.dtype.kind in "biuf":
                numbers[top:, position] = column.values
            else:
                kinds, distinct = column.factorize()
                parts.append((np.s_[top:, position], np.where(kinds < 0, 0, kinds + len(cells))))
                cells += distinct.tolist()
        kinds, distinct = pd.factorize(np.array(list(map(_text, cells)), dtype=object), use_na_sentinel=False)
        words = np.array([cell if isinstance(cell, str) else "" for cell in distinct], dtype=object)
        decimal = decimal or decimal_mark(name, words, separator, told) or "."
        values = np.array([to_number(cell, decimal) if isinstance(cell, str) else cell for cell in distinct])
        worded = np.where(words != "", np.arange(len(words)), 0)
        for place, part in parts:
            numbers[place], codes[place] = values[kinds[part]], worded[kinds[part]]
        return cls(name, numbers, codes, words)

    @cached_property
    def numeric(self) -> Mask:
        return np.isfinite(self.numbers)

    @cached_property
    def filled(self) -> Mask:
        return (self.codes > 0) | ~np.isnan(self.numbers)

    @cached_property
    def widths(self) -> Indices:
        """How many cells of each row are filled."""
        return self.filled.sum(axis=1, dtype=np.int32)

    @cached_property
    def wordy(self) -> Mask:
        """Where a cell holds text that is neither a number nor a way to say that one is missing."""
        wordy = self.filled & ~self.numeric
        absent = np.array([len(word) < 10 and (word.lower() in MISSING or not word) for word in self.words.tolist()])
        wordy.T[wordy.T] = ~absent[self.codes.T[wordy.T]]  # column by column, as the cells lie in memory
        return wordy

    def mostly_numbers(self, rows: Indices) -> Mask:
        """Mark the columns that are meant to hold numbers, going by some rows."""
        return count(self.numeric, rows) >= np.maximum(count(self.wordy, rows), 1)

    def block(self, rows: Indices, columns: Indices) -> Floats:
        """Return the numbers in some rows and columns, both in rising order; without a copy if there are no gaps."""
        first, second = (slice(k[0], k[-1] + 1) if k[-1] - k[0] == len(k) - 1 else k for k in (rows, columns))
        return self.numbers[:, second][first]

    def texts(self, rows: Any, columns: Any) -> list[str]:
        """Return some cells of one row or of one column as text."""
        codes, numbers = self.codes[rows, columns], self.numbers[rows, columns]
        texts, bare = self.words[codes], (codes == 0) & ~np.isnan(numbers)
        texts[bare] = [f"{number:.15g}" for number in numbers[bare].tolist()]
        return texts.tolist()

    def labels(self, rows: Any, columns: Any) -> list[Hashable]:
        """Return some cells as names: numbers, if all are and nothing is lost by it; else text."""
        numbers, codes = self.numbers[rows, columns], self.codes[rows, columns]
        if not np.isfinite(numbers).all():
            return list(self.texts(rows, columns))
        spellings = self.words[np.unique(codes)]
        sections = len(spellings) == len(codes) > len(np.unique(numbers))  # as 1.1 and 1.10
        if sections or any(map(is_code, spellings)):
            return list(self.texts(rows, columns))
        whole = (numbers % 1 == 0).all() and np.abs(numbers).max(initial=0) < 2**63
        return numbers.astype(np.int64).tolist() if whole else numbers.tolist()

    def row_number(self, row: Any) -> Any:
        """Return a row's number as the user sees it; where the format holds the names, they take up no row."""
        return row if self.header else row + 1

    def refusal(self, problem: str) -> InputError:
        return InputError(f"{self.name}: {problem}")

    def bad_cell(self, row: int, column: int, names: tuple[Any, Any], advice: str) -> InputError:
        """Return the error for a cell, by its position in the file and by the names of its row and column."""
        row_name, column_name = (f" ({show(name)})" if name not in (None, "") else "" for name in names)
        (text,) = self.texts([row], column)
        holds = f"holds {text!r:.60}" if text else "is empty"
        return self.refusal(f"row {self.row_number(row)}{row_name}, column {column + 1}{column_name} {holds}. {advice}")

    def note(self, remark: str) -> None:
        """Tell the user what was made of the file. It reaches standard error unless logging is set up otherwise."""
        log.warning("%s: %s", self.name, remark)


def count(mask: Mask, rows: Indices) -> Indices:
    """Count the marked cells of each column in some rows, without copying most of a large grid."""
    if 2 * len(rows) < len(mask):
        return mask[rows].sum(axis=0)
    return mask.sum(axis=0, dtype=np.int32) - np.delete(mask, rows, axis=0).sum(axis=0)


def _text(cell: Any) -> str | float:
    """Return a cell of any type as tidy text or as a float."""
    if isinstance(cell, str):
        return tidy(cell)
    if isinstance(cell, int | float):
        return str(cell) if isinstance(cell, bool) else float(cell)
    if isinstance(cell, date):
        return str(cell).removesuffix(" 00:00:00")
    return "" if cell is None else str(cell)
