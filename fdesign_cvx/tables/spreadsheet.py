"""Rows of cells as a CSV file or a workbook, with text that stays text."""

import csv
import io
import re
from collections.abc import Iterable, Mapping, Sequence
from math import isfinite
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import InputError
from ..labels import show
from .formats import File
from .output import write_bytes

SHEETS = (".csv", ".xlsx")
MOST_ROWS = 1_048_575  # what a spreadsheet can open, below a header
LARGEST_WHOLE = 10**15  # a spreadsheet keeps fifteen digits

_MONTH = (
    "jan(uary)?|feb(ruary)?|mar(ch)?|apr(il)?|may|june?|july?|aug(ust)?|sep(t|tember)?|oct(ober)?|nov(ember)?"
    "|dec(ember)?|mär|mrz|mai|okt|dez|ene|abr|ago|dic"
)
_TRUTH = "true|false|wahr|falsch|vrai|faux|verdadero|vero|falso"
#: Text that a spreadsheet would change. Apostrophes are passed over, so that one in a label is not taken for the guard.
CONVERTED = re.compile(
    rf"""'*(
        [\t\r] | \s*[=+\-@]                                         # a formula
        | \s*({_TRUTH} | \#[a-z/0]+[!?]?)\s*$                       # a truth value, or an error such as #N/A
        | (?=.*\d) ([\d\s.,:/+\-%()$€£¥] | (?<=[\d.])[et](?=[\d+-]) # a number, a share, a price, a date or a time
                   | {_MONTH} | (?<=[\d\s])[ap]m | (?<=\s)[ap])+$
    )""",
    re.IGNORECASE | re.VERBOSE,
)


def write_columns(path: File, columns: Mapping[Any, Any], *, title: str | None = None, overwrite: bool = False) -> None:
    """Write named columns: as a workbook with one sheet of this ``title`` if the name ends in .xlsx, else as CSV."""
    rows = [list(columns), *zip(*columns.values())]
    is_workbook = Path(path).suffix.lower() == ".xlsx"
    write_bytes(path, _workbook(rows, title) if is_workbook else _csv(rows), overwrite=overwrite)


def sheet_cell(value: Any) -> str:
    """Return a value as the text of a CSV cell; an apostrophe guards text that a spreadsheet would change.

    Examples
    --------
    >>> [sheet_cell(value) for value in (2.0, "5 mg", "5%", "MARCH1", "=A1")]
    ['2', '5 mg', "'5%", "'MARCH1", "'=A1"]
    """
    if _is_number(value):
        return "" if value != value else str(value).removesuffix(".0")
    text = show(value)
    return "'" + text if CONVERTED.match(text) else text


def _is_number(value: Any) -> bool:
    if isinstance(value, int | np.integer):
        return abs(int(value)) < LARGEST_WHOLE
    return isinstance(value, float | np.floating | np.bool_)


def _csv(rows: Iterable[Sequence[Any]]) -> bytes:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(map(sheet_cell, row) for row in rows)
    return text.getvalue().encode("utf-8-sig")  # without the mark, Excel garbles accents


def _workbook(rows: Sequence[Sequence[Any]], title: str | None) -> bytes:
    from xlsxwriter import Workbook

    if len(rows) - 1 > MOST_ROWS:
        raise InputError(f"A workbook holds at most {MOST_ROWS:,} rows, not {len(rows) - 1:,}; write a .csv file.")
    data = io.BytesIO()
    with Workbook(data, {"in_memory": True}) as book:
        sheet = book.add_worksheet(title)
        heading = book.add_format({"bold": True, "bottom": 1, "num_format": "@"})
        text = book.add_format({"num_format": "@"})  # it stays text even when the cell is edited
        for row, values in enumerate(rows):
            for column, value in enumerate(values):
                if _is_number(value) and isfinite(value):
                    sheet.write(row, column, np.asarray(value).item())
                elif value == value and value != "":
                    sheet.write_string(row, column, show(value), text if row else heading)
        sheet.freeze_panes(1, 0)
        sheet.repeat_rows(0)
        sheet.hide_gridlines(0)  # a printed sheet needs its lines
        sheet.autofit()
    return data.getvalue()
