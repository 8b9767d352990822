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
from .cells import MISSING, decimal_mark, tidy, to_number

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
        cls, name: str, rows: Sequence[Sequence[Any]], rest: pd.DataFrame, decimal: str | None, told: str | None
    ) -> Self:
        """Join some rows of cells and a DataFrame of further rows, whose numeric columns are taken in bulk."""
        lengths = np.array([len(row) for row in rows], dtype=int)
        shape = len(rows) + len(rest), max(lengths.max(initial=0), rest.shape[1])
        numbers, codes = np.full(shape, np.nan, order="F"), np.zeros(shape, np.int32, order="F")
        numeric = np.array([dtype.kind in "biuf" for dtype in rest.dtypes], dtype=bool)
        bulk, loose = np.flatnonzero(numeric), np.flatnonzero(~numeric)
        numbers[len(rows) :, bulk] = rest.iloc[:, bulk].to_numpy(float, na_value=np.nan)

        cells = list(chain(*rows, rest.iloc[:, loose].to_numpy(object, na_value="").ravel()))
        found, distinct = pd.factorize(np.array([_text(cell) for cell in cells], dtype=object))
        words = np.array(["", *(cell if isinstance(cell, str) else "" for cell in distinct)], dtype=object)
        decimal = decimal or decimal_mark(name, words, "", told) or "."
        values = [to_number(cell, decimal) if isinstance(cell, str) else cell for cell in distinct]
        worded = np.where(words != "", np.arange(len(words)), 0)[found + 1]
        in_rows = np.arange(shape[1]) < lengths[:, None]
        for target, flat in (numbers, np.array([np.nan, *values])[found + 1]), (codes, worded):
            target[: len(rows)][in_rows] = flat[: lengths.sum()]
            target[len(rows) :, loose] = flat[lengths.sum() :].reshape(len(rest), len(loose))
        return cls(name, numbers, codes, words)

    @cached_property
    def numeric(self) -> Mask:
        return np.isfinite(self.numbers)

    @cached_property
    def filled(self) -> Mask:
        return (self.codes > 0) | ~np.isnan(self.numbers)

    @cached_property
    def wordy(self) -> Mask:
        """Where a cell holds text that is neither a number nor a way to say that one is missing."""
        wordy = self.filled & ~self.numeric
        absent = np.array([word.lower() in MISSING or not word for word in self.words])
        wordy[wordy] = ~absent[self.codes[wordy]]
        return wordy

    def texts(self, rows: Any, columns: Any) -> list[str]:
        """Return some cells of one row or of one column as text."""
        texts, numbers = self.words[self.codes[rows, columns]], self.numbers[rows, columns]
        bare = (texts == "") & ~np.isnan(numbers)
        texts[bare] = [f"{number:.15g}" for number in numbers[bare].tolist()]
        return texts.tolist()

    def labels(self, rows: Any, columns: Any) -> list[Hashable]:
        """Return some cells as numbers, if all are and nothing is lost by it, as it is in 007; else as text."""
        texts, numbers = self.texts(rows, columns), self.numbers[rows, columns]
        distinct = set(texts)
        if not np.isfinite(numbers).all() or len(distinct) != len(np.unique(numbers)) or any(map(_is_code, distinct)):
            return list(texts)
        return numbers.astype(np.int64).tolist() if (numbers % 1 == 0).all() else numbers.tolist()

    def refusal(self, problem: str) -> InputError:
        return InputError(f"{self.name}: {problem}")

    def bad_cell(self, row: int, column: int, names: tuple[Any, Any], advice: str) -> InputError:
        """Return the error for a cell, by its position in the file and by the names of its row and column."""
        row_name, column_name = (f" ({show(name)})" if name not in (None, "") else "" for name in names)
        (text,) = self.texts([row], column)
        holds = f"holds {text!r:.60}" if text else "is empty"
        return self.refusal(f"row {row + 1}{row_name}, column {column + 1}{column_name} {holds}. {advice}")

    def note(self, remark: str) -> None:
        """Tell the user what was made of the file. It reaches standard error unless logging is set up otherwise."""
        log.warning("%s: %s", self.name, remark)


def _text(cell: Any) -> str | float:
    """Return a cell of any type as tidy text or as a float."""
    if isinstance(cell, str):
        return tidy(cell)
    if isinstance(cell, int | float):
        return str(cell) if isinstance(cell, bool) else float(cell)
    if isinstance(cell, date):
        return str(cell).removesuffix(" 00:00:00")
    return "" if cell is None else str(cell)


def _is_code(text: str) -> bool:
    return (
        (text[:1] == "0" and text[1:2].isdigit())
        or text.isalpha()
        or text.endswith("%")
        or (len(text) > 15
        and text.isdigit())
    )
