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
from .cells import RESERVED, decimal_mark, is_code, may_be_numbers, tidy, to_number

SAMPLE = 2000  # rows that show what the rest are like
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
    filled, wordy
        Where a cell holds anything; and text that is neither a number nor a way to say that one is missing.
    header
        True if the format says that the first row holds names.
    """

    name: str
    numbers: Floats
    codes: Indices
    words: pd.Index
    filled: Mask
    wordy: Mask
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

        places: list[Any] = [np.nonzero(np.arange(shape[1]) < lengths[:, None])]
        parts = [pd.Series([*chain(*rows)], dtype=object)]
        for position, (_, column) in enumerate(rest.items()):
            if column.dtype.kind in "biuf":
                numbers[top:, position] = column.values
            else:
                places.append(np.s_[top:, position])
                parts.append(column)
        texts, given = zip(*(_text_and_numbers(cells, bool(separator)) for cells in parts))
        kinds, words = _vocabulary(texts)
        values = np.full(len(words), np.nan)
        is_reserved = words.isin(RESERVED)
        spelt = may_be_numbers(words) | is_reserved
        spellings = words[spelt].tolist()
        decimal = decimal or decimal_mark(name, spellings, separator, told) or "."
        values[spelt] = [to_number(word, decimal) for word in spellings]
        is_text = np.asarray(words != "")
        is_word = is_text & np.isnan(values) & ~is_reserved

        codes = np.zeros(shape, np.int32, order="F")
        filled, wordy = np.zeros((2, *shape[::-1]), bool).mT
        for place, part, bare in zip(places, kinds, given):
            codes[place] = part
            if len(part) and is_word[part.min() : part.max() + 1].all():  # a column of names needs no looking up
                part = part[0]
            numbers[place] = values[part] if bare is None else np.fmax(values[part], bare)
            filled[place] = is_text[part]
            wordy[place] = is_word[part]
        return cls(name, numbers, codes, words, filled | ~np.isnan(numbers), wordy)

    @cached_property
    def numeric(self) -> Mask:
        return np.isfinite(self.numbers)

    @cached_property
    def widths(self) -> Indices:
        """How many cells of each row are filled."""
        return count_across(self.filled)

    @cached_property
    def sizes(self) -> Indices:
        """How many cells of each row are numbers."""
        return count_across(self.numeric)

    def holds(self, column: int, text: str) -> Mask:
        """Mark the rows that have a text in a column."""
        return np.isin(self.codes[:, column], np.flatnonzero(self.words == text), kind="sort")

    def usual_width(self, rows: Indices) -> float:
        return float(np.median(self.widths[rows[:: 1 + len(rows) // SAMPLE]]))

    def is_wide(self, rows: Indices) -> Mask:
        """Mark the rows that have over half as many cells as most, which a title has not."""
        return self.widths[as_slice(rows)] > int(self.usual_width(rows) / 2)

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
        return kinds if len(names) == len(codes) else merged.take(kinds, out=kinds, mode="clip"), names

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


def count_across(mask: Mask) -> Indices:
    """Count the marked cells of each row, in the smallest type that holds twice as many."""
    return mask.view(np.int8).sum(axis=1, dtype=np.min_scalar_type(-2 * mask.shape[1] - 1))


def as_slice(positions: Indices) -> Indices | slice:
    """Return rising positions as a slice if they have no gap, since that copies nothing."""
    is_run = len(positions) and positions[-1] - positions[0] == len(positions) - 1
    return slice(positions[0], positions[-1] + 1) if is_run else positions


def _must_stay_text(spellings: pd.Index, numbers: Floats) -> bool:
    """Say whether names would lose something as numbers: as 007 would, or the sections 1.1 and 1.10."""
    if any(map(is_code, spellings[:SAMPLE].tolist())) or any(map(is_code, distinct := spellings.unique().tolist())):
        return True
    return len(distinct) == len(numbers) > len(np.unique(numbers))


def _text_and_numbers(cells: pd.Series, is_normalized: bool) -> tuple[pd.Series, Floats | None]:
    """Split cells of any type into their text, and the numbers that the format gave as such."""
    if is_normalized and infer_dtype(cells) == "string":
        return (cells.fillna("") if cells.hasnans else cells).astype(str), None
    plain = [_plain(cell) for cell in cells.tolist()]
    texts = pd.Series([cell if isinstance(cell, str) else "" for cell in plain], dtype=str)
    return texts, np.array([np.nan if isinstance(cell, str) else cell for cell in plain])


def _plain(cell: Any) -> str | float:
    if isinstance(cell, int | float) and not isinstance(cell, bool):
        return float(cell)
    if cell is None or cell is pd.NA or cell is pd.NaT:
        return ""
    return str(cell).removesuffix(" 00:00:00") if isinstance(cell, date) else tidy(str(cell))


def _vocabulary(texts: Sequence[pd.Series]) -> tuple[list[Indices], pd.Index]:
    """Return where each text is in a list of stripped words, and that list. The first word is empty.

    Short parts are listed together, and long ones each by itself, on all cores.
    """
    long = {k: part for k, part in enumerate(texts) if len(part) > 5 * SAMPLE}
    short = {k: part for k, part in enumerate(texts) if k not in long}
    found, distinct = pd.concat([pd.Series([""]), *short.values()], ignore_index=True).factorize()
    codes = dict(zip(short, np.split(found[1:], np.cumsum([len(part) for part in short.values()], dtype=int))))
    lists = [pd.Series(distinct)]
    with ThreadPoolExecutor(cores()) as pool:
        for k, (found, distinct) in zip(long, pool.map(_listed, long.values())):
            codes[k] = np.add(found, sum(map(len, lists)), dtype=np.int32)
            if (is_empty := distinct == "").any():
                codes[k][is_empty[found]] = 0
            lists.append(pd.Series(distinct))
    words = pd.Index(pd.concat(lists).str.strip())
    # In one piece, or each later `take` joins them.
    return [codes[k] for k in range(len(texts))], words.take(np.arange(len(words)))


def _listed(cells: pd.Series) -> tuple[Indices, pd.Index]:
    """List a text that recurs once, so that it is read once. Ids, and runs of them, are quicker listed as they come."""
    top = cells.array[:SAMPLE]
    is_new = top[1:] != top[:-1]
    if len(top.unique()) <= is_new.sum():  # a text comes back after others
        return cells.factorize()
    starts = np.ones(len(cells), dtype=bool)
    runs = pd.Index(cells)
    if not is_new.all():
        starts[1:] = cells.array[1:] != cells.array[:-1]
        runs = runs[starts]
    sample = np.random.default_rng(0).choice(len(runs), min(len(runs), SAMPLE), replace=False)
    return (np.cumsum(starts, dtype=np.int32) - 1, runs) if runs.take(sample).is_unique else cells.factorize()
