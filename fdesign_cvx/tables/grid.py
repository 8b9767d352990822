"""The cells of a file, in one form for every format."""

import logging
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from itertools import chain
from typing import Any, Self

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype

from ..arrays import Floats, Indices, Mask
from ..backends.threads import cores
from ..errors import InputError
from ..labels import show
from .cells import is_code, is_number, read_words, tidy

SAMPLE = 200  # rows that show what the rest are like
log = logging.getLogger("fdesign_cvx")


@dataclass
class Grid:
    """A rectangle of cells, at the positions that they have in the file.

    Attributes
    ----------
    numbers
        NaN where a cell is not a number.
    codes, words
        ``words[codes]`` is the text of each cell: empty (code 0) if the format gave a number. A word may recur.
    wordy
        Where a cell holds text that is neither a number nor a way to say that one is missing.
    header
        True if the format says that the first row holds names.
    """

    name: str
    numbers: Floats
    codes: Indices
    words: pd.Index
    wordy: Mask
    header: bool = False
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
        numbers, places, parts = _in_parts(rows, pd.DataFrame() if rest is None else rest, bool(separator))
        with ThreadPoolExecutor(cores()) as pool:
            kinds, lists, are_ids = zip(*pool.map(_listed, parts))
        words = pd.Index(pd.concat([pd.Series([""]), *lists]).str.strip())
        words = words.take(np.arange(len(words)))  # in one piece, or each later `take` joins them
        sizes = [1, *map(len, lists)]
        is_word = np.asarray(words != "")
        every_code = np.arange(len(words), dtype=np.int32) * is_word  # all empty texts have code 0
        own_codes = np.split(every_code, np.cumsum(sizes))[1:]  # those of each part

        values = np.full(len(words), np.nan)
        to_read = np.flatnonzero(~np.repeat([False, *are_ids], sizes))
        values[to_read], is_word[to_read] = read_words(name, words[to_read], decimal, separator, told)

        codes = np.zeros(numbers.shape, np.int32, order="F")
        wordy = np.zeros(numbers.shape, bool, order="F")
        for place, kind, own in zip(places, kinds, own_codes):
            codes[place] = own[kind]
            if is_word[own].all():
                wordy[place] = True
            else:
                wordy[place] = is_word[own][kind]
                numbers[place] = np.fmax(numbers[place], values[own][kind])  # whichever is not NaN
        return cls(name, numbers, codes, words, wordy)

    @cached_property
    def numeric(self) -> Mask:
        return np.isfinite(self.numbers)

    @cached_property
    def filled(self) -> Mask:
        return (self.codes > 0) | self.numeric

    @cached_property
    def widths(self) -> Indices:
        """How many cells of each row are filled."""
        return _count_across(self.filled)

    @cached_property
    def sizes(self) -> Indices:
        """How many cells of each row are numbers."""
        return _count_across(self.numeric)

    def ends_like(self, row: int, rows: Indices) -> Mask:
        """Mark the rows that may be copies of one: they have as many numbers, and its last cell."""
        last = np.flatnonzero(self.filled[row])[-1]
        marked = self.sizes[as_slice(rows)] == self.sizes[row]
        if self.numeric[row, last]:
            return marked & (self.numbers[as_slice(rows), last] == self.numbers[row, last])
        marked[marked] = self.words.take(self.codes[rows[marked], last]) == self.words[self.codes[row, last]]
        return marked

    def is_wide(self, rows: Indices) -> Mask:
        """Mark the rows that have over half the cells of the row in which the median cell lies, as a title has not."""
        widths = np.sort(self.widths[rows[:: 1 + len(rows) // SAMPLE]])
        usual = widths[np.searchsorted(widths.cumsum(), widths.sum() / 2)]
        return self.widths[as_slice(rows)] > usual // 2

    def mostly_numbers(self, rows: Indices) -> Mask:
        """Mark the columns that are meant to hold numbers, going by some rows."""
        return count(self.numeric, rows) >= np.maximum(count(self.wordy, rows), 1)

    def block(self, rows: Indices, columns: Indices) -> Floats:
        """Return the numbers in some rows and columns, both in rising order; without a copy if there are no gaps."""
        return self.numbers[:, as_slice(columns)][as_slice(rows)]

    def texts(self, rows: Any, columns: Any) -> list[str]:
        """Return some cells of one row or of one column as text."""
        codes = self.codes[rows, columns]
        numbers = self.numbers[rows, columns]
        texts = self.words.take(codes).to_numpy(object, copy=True)
        bare = (codes == 0) & ~np.isnan(numbers)
        texts[bare] = [f"{number:.15g}" for number in numbers[bare].tolist()]
        return texts.tolist()

    def index(self, rows: Any, columns: Any) -> pd.Index:
        """Return some cells as names: numbers, if all are and nothing is lost by it; else text."""
        numbers = self.numbers[rows, columns]
        codes = self.codes[rows, columns]
        if self.numeric[rows, columns].all() and not _must_stay_text(self.words.take(codes[codes > 0]), numbers):
            is_whole = (numbers == np.rint(numbers)).all() and np.abs(numbers).max(initial=0) < 2**63
            return pd.Index(numbers.astype(np.int64) if is_whole else numbers)
        return self.words.take(codes) if codes.all() else pd.Index(self.texts(rows, columns))

    def factorize(self, rows: Indices, column: int) -> tuple[Indices, pd.Index]:
        """Return which of the distinct names in a column each row has; and those names, in the order met."""
        part = as_slice(rows)
        if not (self.wordy[part, column].any() and self.codes[part, column].all()):
            return self.index(part, column).factorize()
        kinds, codes = pd.factorize(self.codes[part, column], size_hint=len(self.words))  # faster than by text
        merged, names = self.words.take(codes).factorize()
        return kinds if len(names) == len(codes) else merged[kinds], names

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
            log.warning("%s", self.refusal(remark))  # as an error, whose arguments each interface spells


def count(mask: Mask, rows: Indices) -> Indices:
    """Count the marked cells of each column in some rows."""
    return np.array([np.count_nonzero(column) for column in mask[as_slice(rows)].T])


def _count_across(mask: Mask) -> Indices:
    """Count the marked cells of each row, in the smallest type that holds twice as many."""
    return mask.view(np.int8).sum(axis=1, dtype=np.min_scalar_type(-2 * mask.shape[1] - 1))


def as_slice(positions: Indices) -> Indices | slice:
    """Return rising positions as a slice if they have no gap, since that copies nothing."""
    is_run = len(positions) and positions[-1] - positions[0] == len(positions) - 1
    return slice(positions[0], positions[-1] + 1) if is_run else positions


def _must_stay_text(spellings: pd.Index, numbers: Floats) -> bool:
    """Say whether names would lose something as numbers: as 007 would, or the sections 1.1 and 1.10."""
    distinct = spellings.unique().tolist()
    return any(map(is_code, distinct)) or len(distinct) == len(numbers) > len(np.unique(numbers))


def _in_parts(
    rows: Sequence[Sequence[Any]], rest: pd.DataFrame, is_text: bool
) -> tuple[Floats, list[Any], list[pd.Series]]:
    """Return the numbers that the format gave; and where its text is, and that text: of the rows, then by column."""
    lengths = np.array([len(row) for row in rows], dtype=int)
    width = max(lengths.max(initial=0), rest.shape[1])
    numbers = np.full((len(rows) + len(rest), width), np.nan, order="F")
    places: list[Any] = [np.nonzero(np.arange(width) < lengths[:, None])]
    parts = [pd.Series([*chain(*rows)], dtype=object)]
    for position, (_, column) in enumerate(rest.items()):
        if column.dtype.kind in "biuf":
            numbers[len(rows) :, position] = column.values
        else:
            places.append(np.s_[len(rows) :, position])
            parts.append(column)
    for k, cells in enumerate(parts):
        if not (is_text and infer_dtype(cells) == "string"):
            parts[k], numbers[places[k]] = _text_and_numbers(cells)
    return numbers, places, parts


def _text_and_numbers(cells: pd.Series) -> tuple[pd.Series, list[float]]:
    """Split cells of any type into their text, and the numbers that the format gave as such."""
    plain = [_plain(cell) for cell in cells.tolist()]
    texts = pd.Series([cell if isinstance(cell, str) else "" for cell in plain], dtype=str)
    return texts, [np.nan if isinstance(cell, str) else cell for cell in plain]


def _plain(cell: Any) -> str | float:
    if isinstance(cell, int | float) and not isinstance(cell, bool):
        return float(cell)
    if cell is None or cell is pd.NA or cell is pd.NaT:
        return ""
    return str(cell).removesuffix(" 00:00:00") if isinstance(cell, date) else tidy(str(cell))


def _listed(cells: pd.Series) -> tuple[Indices | slice, pd.Series, bool]:
    """Return where each cell is in a list of their texts, that list, and whether they are ids, which need no reading.

    Ids are names, or codes such as 007, that do not recur. Other texts are listed once, so that they are read once.
    """
    cells = (cells.fillna("") if cells.hasnans else cells).astype(str)
    if cells.name is not None and len(cells) > 10 * SAMPLE:  # a long column, and not the top rows
        top = cells.iloc[:SAMPLE].str.strip()
        are_names = top.map(is_number).mean() < 1 / 2 or top.str.fullmatch(r"0\d+").any()
        if are_names and top.is_unique and (cells == cells.iloc[0]).sum() == 1:
            return slice(None), cells, True
    kinds, texts = cells.factorize()
    return kinds, pd.Series(texts), False
