"""The cells of a file, in one form for every format."""

import logging
from collections.abc import Hashable, Iterable, Sequence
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
from .cells import MISSING, TRUTH, decimal_mark, is_code, tidy, to_number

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
    is_quiet: bool = False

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
        top = len(rows)
        shape = (top + len(rest), max(lengths.max(initial=0), rest.shape[1]))
        numbers = np.empty(shape, order="F")
        numbers[:top] = numbers[:, rest.shape[1] :] = np.nan
        codes = np.zeros(shape, np.int32, order="F")

        # Each distinct cell is read once. For each part of the grid, `parts` says where in `cells` to find it.
        cells = ["", *chain(*rows)]
        parts: list[tuple[Any, Any]] = [(np.nonzero(np.arange(shape[1]) < lengths[:, None]), slice(1, len(cells)))]
        for position, (_, column) in enumerate(rest.items()):
            if column.dtype.kind in "biuf":
                numbers[top:, position] = column.values
            else:
                kinds, distinct = column.factorize()
                parts.append((np.s_[top:, position], np.where(kinds < 0, 0, kinds + len(cells))))
                cells += distinct.to_numpy(object).tolist()
        kinds, words, values = _distinct(cells)
        spelt = ~np.strings.isalpha(words.astype("U1")) | _among(words, TRUTH)  # the rest are names, and may be many
        spelt &= words != ""
        decimal = decimal or decimal_mark(name, words[spelt], separator, told) or "."
        values[spelt] = [to_number(word, decimal) for word in words[spelt]]
        worded = np.where(words != "", np.arange(len(words)), 0)
        for place, part in parts:
            numbers[place] = values[kinds[part]]
            codes[place] = worded[kinds[part]]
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
        wordy = (self.codes > 0) & ~self.numeric
        absent = np.flatnonzero(_among(self.words, MISSING))
        return wordy & ~np.isin(self.codes.T, absent).T if len(absent) else wordy

    def is_wide(self, rows: Indices) -> Mask:
        """Mark the rows that have over half as many cells as most, which a title has not."""
        return 2 * self.widths[rows] > np.median(self.widths[rows])

    def mostly_numbers(self, rows: Indices) -> Mask:
        """Mark the columns that are meant to hold numbers, going by some rows."""
        return count(self.numeric, rows) >= np.maximum(count(self.wordy, rows), 1)

    def block(self, rows: Indices, columns: Indices) -> Floats:
        """Return the numbers in some rows and columns, both in rising order; without a copy if there are no gaps."""
        first, second = (slice(k[0], k[-1] + 1) if k[-1] - k[0] == len(k) - 1 else k for k in (rows, columns))
        return self.numbers[:, second][first]

    def texts(self, rows: Any, columns: Any) -> list[str]:
        """Return some cells of one row or of one column as text."""
        return self._spelt(self.codes[rows, columns], self.numbers[rows, columns]).tolist()

    def labels(self, rows: Any, columns: Any) -> list[Hashable]:
        """Return some cells as names: numbers, if all are and nothing is lost by it; else text."""
        return self.label_array(rows, columns).tolist()

    def label_array(self, rows: Any, columns: Any) -> np.ndarray:
        numbers = self.numbers[rows, columns]
        codes = self.codes[rows, columns]
        if not np.isfinite(numbers).all():
            return self._spelt(codes, numbers)
        spellings = self.words[pd.unique(codes)]
        are_sections = len(spellings) == len(codes) > len(np.unique(numbers))  # as 1.1 and 1.10
        if are_sections or any(map(is_code, spellings)):
            return self._spelt(codes, numbers)
        is_whole = (numbers == np.rint(numbers)).all() and np.abs(numbers).max(initial=0) < 2**63
        return numbers.astype(np.int64) if is_whole else numbers

    def _spelt(self, codes: Indices, numbers: Floats) -> np.ndarray:
        texts = self.words[codes]
        bare = (codes == 0) & ~np.isnan(numbers)
        texts[bare] = [f"{number:.15g}" for number in numbers[bare].tolist()]
        return texts

    def line(self, row: int) -> list[str]:
        """Return what a row holds, as text."""
        return self.texts(row, self.filled[row])

    def quote(self, row: int) -> str:
        return f"row {self.row_number(row)} ({', '.join(self.line(row)[:4])}, ...)"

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
        if not self.is_quiet:
            log.warning("%s: %s", self.name, remark)


def count(mask: Mask, rows: Indices) -> Indices:
    """Count the marked cells of each column in some rows, without copying most of a large grid."""
    if 2 * len(rows) < len(mask):
        return mask[rows].sum(axis=0)
    return mask.sum(axis=0, dtype=np.int32) - np.delete(mask, rows, axis=0).sum(axis=0)


def _among(words: np.ndarray, known: Iterable[str]) -> Mask:
    """Mark the words that are known, in any usual case."""
    spellings = {form for word in known for form in (word, word.upper(), word.title(), word.replace("nan", "NaN"))}
    return np.fromiter(map(spellings.__contains__, words.tolist()), bool, len(words))


def _distinct(cells: list[Any]) -> tuple[Indices, np.ndarray, Floats]:
    """Return which distinct cell each one is; and of those the text, and the number if the format gave one."""
    if set(map(type, cells)) == {str} and (joined := "".join(cells)).isascii() and "\0" not in joined:
        kinds, words = pd.factorize(np.fromiter(map(str.strip, cells), object))  # the same, several times faster
        return kinds, words, np.full(len(words), np.nan)
    kinds, distinct = pd.factorize(np.fromiter(map(_text, cells), object), use_na_sentinel=False)
    is_text = np.array([isinstance(cell, str) for cell in distinct])
    return kinds, np.where(is_text, distinct, ""), np.where(is_text, np.nan, distinct).astype(float)


def _text(cell: Any) -> str | float:
    """Return a cell of any type as tidy text or as a float."""
    if isinstance(cell, str):
        return tidy(cell)
    if isinstance(cell, int | float):
        return str(cell) if isinstance(cell, bool) else float(cell)
    if isinstance(cell, date):
        return str(cell).removesuffix(" 00:00:00")
    return "" if cell is None else str(cell)
