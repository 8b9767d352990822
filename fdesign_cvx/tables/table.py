"""Reading a table of numbers with its labels."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from .. import checks
from ..errors import InputError, argument
from .advice import read_or_advise
from .formats import File, file_name, read_grid
from .grid import Grid
from .long import read_long
from .options import Options, as_tuple
from .wide import read_wide

Patterns = str | Sequence[str]
CHOICES = {"decimal": (".", ","), "missing": ("drop-rows", "drop-columns"), "replicates": ("mean", "separate")}


def read_table(
    path: File,
    *,
    columns: Patterns = (),
    rows: Patterns = (),
    exclude: Patterns = (),
    labels: Patterns = (),
    long: Patterns = (),
    keep: Patterns = (),
    missing: str | None = None,
    replicates: str | None = None,
    transpose: bool = False,
    header: bool | None = None,
    block: int | str | None = None,
    sheet: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
) -> pd.DataFrame:
    """Read a table of numbers, as people save them, into a labelled DataFrame.

    Titles, units and blank rows are passed over. What is unclear, such as a column that may not be a point, is an
    `InputError` that gives the arguments that settle it, each of which has been tried on the file.

    Parameters
    ----------
    path
        CSV, TSV, a workbook, Parquet, JSON Lines or ``.npy``; ``"-"`` is standard input.
    columns, rows
        Names, patterns such as ``"x_*"``, or ranges such as ``"0.5..8"``, of the file's columns or rows to use. These
        are then not questioned, so read a matrix of features with ``columns="*"``.
    exclude
        Names or patterns of columns to leave out; or of rows, where no column matches.
    labels
        The columns that name the rows. By default those of text, or a first column that is an identifier.
    long
        ``(function, point, value)``: the columns of a file with a row for each value. ``"a+b"`` joins two.
    keep
        ``"COLUMN=VALUE"`` or ``"COLUMN!=VALUE"``, or several: conditions that a row of the file must meet.
    missing
        ``"drop-rows"`` or ``"drop-columns"``, for cells that hold no number. With ``long``, rows are functions.
    replicates
        With ``long``, for several values of a function at a point: their ``"mean"``, or ``"separate"`` functions.
    transpose
        True if the file has a column for each function.
    header
        Whether the first row names the columns; by default, judged from the cells.
    block
        Which of several tables, one below another: its number from 1, or its title.
    sheet
        The sheet of a workbook that has several tables.
    decimal
        ``"."`` or ``","``, for a file in which every number, like 1,234, can be read either way.
    encoding
        That of a text file; by default UTF-8, UTF-16 or UTF-32 with a byte-order mark, or else Windows-1252.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "trial.csv")
    ...     _ = path.write_text("Trial 7\\n\\ncurve;low;high\\na;0,5;1\\nb;1,5;4\\n")
    ...     read_table(path).to_dict("index")
    {'a': {'low': 0.5, 'high': 1.0}, 'b': {'low': 1.5, 'high': 4.0}}
    """
    for name, value in ("decimal", decimal), ("missing", missing), ("replicates", replicates):
        if value is not None:
            checks.choice(name, value, CHOICES[name])
    keys = tuple(name.strip() for name in (long.split(",") if long and isinstance(long, str) else long))
    if len(keys) != 3 and (keys or replicates):
        raise InputError(f"{argument('long')} must name three columns, as in curve,dose,response; not {long!r}.")
    columns, rows, exclude, labels, keep = map(as_tuple, (columns, rows, exclude, labels, keep))
    options = Options(columns, rows, exclude, labels, keep, keys, transpose, header, block, missing, replicates)
    if file_name(path).lower().endswith(".npy"):
        table = _array(path, options)
        return table.T if transpose else table
    return read_or_advise(_read, read_grid(path, sheet=sheet, decimal=decimal, encoding=encoding), options)


def _read(grid: Grid, options: Options) -> pd.DataFrame:
    table = read_long(grid, options) if options.long else read_wide(grid, options)
    return table.T if options.transpose else table


def _array(path: File, options: Options) -> pd.DataFrame:
    try:
        values = np.load(Path(path), mmap_mode="r", allow_pickle=False)
    except (OSError, ValueError, EOFError) as error:
        raise InputError(f"{path} cannot be read as an array of numbers: {error}") from None
    if options.long or options.keep or options.missing or options.block:
        raise InputError(f"{path} is a plain array; only its rows and columns can be chosen.")
    table = pd.DataFrame(checks.matrix(str(path), values, "rows and columns of numbers"), copy=False)
    return options.part_of(str(path), table)
