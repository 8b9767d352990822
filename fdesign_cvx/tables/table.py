"""Reading a table of numbers with its labels."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from .. import checks
from ..errors import InputError
from .formats import File, file_name, read_grid
from .layout import find_table
from .records import read_long
from .selection import Selection
from .wide import read_wide

Patterns = str | Sequence[str]


def read_table(
    path: File,
    *,
    columns: Patterns = (),
    rows: Patterns = (),
    exclude: Patterns = (),
    labels: Patterns = (),
    long: Patterns = (),
    transpose: bool = False,
    header: bool | None = None,
    sheet: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
) -> pd.DataFrame:
    """Read a table of numbers, as people save them, into a labelled DataFrame.

    Titles, units and blank rows are passed over. What is unclear, such as a column that may not be a point, is an
    `InputError` that names the option that settles it; ``--columns`` there is ``columns=`` here.

    Parameters
    ----------
    path
        CSV, TSV, a workbook, Parquet, JSON Lines or ``.npy``; ``"-"`` is standard input.
    columns, rows
        Names or patterns, such as ``"x_*"``, of the file's columns or rows to use. These are then not questioned, so
        read a matrix of features with ``columns="*"``.
    exclude
        Names or patterns of columns to leave out; or of rows, where no column matches.
    labels
        The columns that name the rows. By default those of text, or a first column that is an identifier.
    long
        ``(function, point, value)``: the columns of a file with a row for each value. ``"a+b"`` joins two.
    transpose
        True if the file has a column for each function.
    header
        Whether the first row names the columns; by default, judged from the cells.
    sheet
        The sheet of a workbook that has several tables.
    decimal
        ``"."`` or ``","``, for a file in which every number, like 1,234, can be read either way.
    encoding
        The code page of a text file that is not Unicode; by default Windows-1252.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "trial.csv")
    ...     _ = path.write_text("Trial 7\\n\\ncurve;low;high\\na;0,5;1\\nb;1,5;4\\n")
    ...     read_table(path).to_dict("index")
    {'a': {'low': 0.5, 'high': 1.0}, 'b': {'low': 1.5, 'high': 4.0}}
    """
    patterns = (
        [given] if isinstance(given, str) else list(map(str, given)) for given in (rows, columns, exclude, labels)
    )
    selection = Selection(file_name(path), *patterns)
    if decimal is not None:
        checks.choice("decimal", decimal, (".", ","))
    if selection.file.lower().endswith(".npy"):
        frame = selection.of(_array(path))
    else:
        grid = read_grid(path, sheet=sheet, decimal=decimal, encoding=encoding)
        frame = read_long(grid, long, selection) if long else read_wide(find_table(grid, header), selection, transpose)
    return frame.T if transpose else frame


def _array(path: File) -> pd.DataFrame:
    try:
        values = np.load(Path(path), mmap_mode="r", allow_pickle=False)
    except (OSError, ValueError, EOFError) as error:
        raise InputError(f"{path} cannot be read as an array of numbers: {error}") from None
    return pd.DataFrame(checks.matrix(str(path), values, "rows and columns of numbers"), copy=False)
