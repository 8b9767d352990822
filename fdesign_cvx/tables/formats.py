"""From a file to its grid of cells."""

import csv
import io
import json
import re
import sys
import warnings
from contextlib import suppress
from itertools import chain, islice, zip_longest
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_list_like, is_object_dtype

from ..errors import InputError
from .cells import decimal_mark, is_code, is_number
from .grid import Grid

File = str | PathLike[str]
WORKBOOK, PARQUET = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0"), b"PAR1"
FORMATS = "CSV, TSV, xlsx, xls, ods, Parquet, JSON Lines or .npy"
# The top of a text file, where titles and names are, is split as text; pandas parses the rest in bulk.
TOP_CELLS, TOP_ROWS = 4000, 4


def file_name(path: File) -> str:
    return "standard input" if path == "-" else str(path)


def read_bytes(path: File) -> bytes:
    """Return what a file holds; ``-`` is standard input."""
    try:
        data = sys.stdin.buffer.read() if path == "-" else Path(path).read_bytes()
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from None
    if not data:
        raise InputError(f"{file_name(path)} is empty.")
    return data


def read_grid(
    path: File,
    *,
    data: bytes | None = None,
    sheet: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
) -> Grid:
    """Return the cells of a file, whose ``data`` may have been read already."""
    name, data = file_name(path), data or read_bytes(path)
    if data.startswith(WORKBOOK):
        return _workbook(name, data, sheet, decimal)
    if sheet is not None:
        raise InputError(f"{name} is not a workbook, and has no sheets; leave out --sheet.")
    if data.startswith(PARQUET):
        return _named(name, _parquet(name, data), decimal)
    text = decoded(name, data, encoding)
    if _is_json(name, text):
        return _json(name, text.read(), decimal)
    try:
        return _delimited(path, text, decimal)
    except (csv.Error, pd.errors.ParserError) as error:
        raise InputError(
            f"{name} cannot be split into cells ({str(error).strip()}). Is a quote left open, or a row too long?"
        ) from None


def decoded(name: str, data: bytes, encoding: str | None = None) -> io.TextIOWrapper:
    """Return bytes as a stream of text."""
    from charset_normalizer import from_bytes

    # Among all the code pages, a few accents in a table of numbers are too little to go by; and bytes that are valid
    # UTF-8 are so by design.
    pages = ["utf_8", "utf_16", "utf_32", encoding or "cp1252"]
    matches = from_bytes(data[:4096] if data.isascii() else data, cp_isolation=pages, threshold=1e9)
    match = max(matches, key=lambda match: "utf_8" in match.could_be_from_charset, default=None)
    if match is None or re.search("\0.?\0|[\1-\10]", str(match)[:1000]):
        raise InputError(f"{name} is not a table that can be read. Save it as {FORMATS}, or give its --encoding.")
    return io.TextIOWrapper(io.BytesIO(data), "utf-8-sig" if match.encoding == "utf_8" else match.encoding)


def _is_json(name: str, text: io.TextIOWrapper) -> bool:
    start = "".join(text.read(100).split())
    text.seek(0)
    return name.lower().endswith((".json", ".jsonl", ".ndjson")) or start.startswith(('{"', '[{"', "[["))


def _delimited(path: File, text: io.TextIOWrapper, told: str | None) -> Grid:
    lines = [*text.readlines(50_000), *islice(text, 20)]  # past any preamble
    name, separator = file_name(path), _separator([line[:2000] for line in lines if line.strip()][-10:])
    text.seek(0)
    rows, cells = [], 0
    for row in csv.reader(text, delimiter=separator, skipinitialspace=True, strict=True):
        rows.append(row)
        if (cells := cells + len(row)) > TOP_CELLS and len(rows) >= TOP_ROWS:
            break
    decimal = decimal_mark(name, chain(*rows), separator, told)
    if not text.read(1):
        return Grid.of(name, rows, told, decimal=decimal)
    # pandas parses a file on all cores, but miscounts blank lines that end in a lone carriage return.
    source = Path(path).resolve() if path != "-" and Path(path).is_file() and text.newlines in ("\n", "\r\n") else text
    text.seek(0)
    with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):  # a grid takes mixed columns
        rest = pd.read_csv(
            source,
            encoding=text.encoding,
            compression=None,
            sep=separator,
            decimal=decimal or told or ("," if separator == ";" else "."),  # so that a doubtful 1.234 stays text
            skipinitialspace=True,
            skiprows=len(rows),
            names=range(max(map(len, rows)) + 1),  # one to spare, so that a row with a cell too many is named
            index_col=False,
            dtype=dict.fromkeys(_coded_columns(rows), object) or None,
            skip_blank_lines=False,
            keep_default_na=False,
            na_values=[""],
        )
    return Grid.of(name, rows, told, rest, decimal, separator)


def _coded_columns(rows: list[list[str]]) -> list[int]:
    """Return the columns in which numbers are names, to be kept as they are written: as 007, or beside words."""
    coded = []
    for position, cells in enumerate(zip_longest(*rows, fillvalue="")):
        kinds = {is_number(cell) for cell in cells[-1 - len(cells) // 4 :] if cell}  # well below the header
        if len(kinds) > 1 or sum(is_code(cell) and is_number(cell) for cell in cells) > 1:
            coded.append(position)
    return coded


def _separator(lines: list[str]) -> str:
    """Choose, of the separators that split most lines, the one that leaves the most numbers."""

    def merit(separator: str) -> tuple[bool, int]:
        rows = [next(csv.reader([line], delimiter=separator, skipinitialspace=True)) for line in lines]
        numbers = [sum(map(is_number, row[:20])) for row in rows]
        # Names hold spaces too, so spaces separate only what is plainly numbers.
        split = sum(count > 1 for count in (numbers if separator == " " else map(len, rows)))
        return 2 * split >= len(rows), sum(numbers) if split and separator != " " else 0

    return max("\t;,| ", key=merit)


def _workbook(name: str, data: bytes, sheet: str | None, told: str | None) -> Grid:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        if sheet is not None and sheet not in book.sheet_names:
            raise InputError(f"{name} has no sheet {sheet!r}; its sheets are {', '.join(book.sheet_names)}.")
        sheets = {
            title: book.get_sheet_by_name(title, load_merged_cells=False).to_python(
                skip_empty_area=False, preserve_errors=True
            )
            for title in (book.sheet_names if sheet is None else [sheet])
        }
    except CalamineError as error:
        raise InputError(f"{name} is not a workbook that can be read ({error}). Save it as {FORMATS}.") from None
    grids = {title: Grid.of(name, rows, told) for title, rows in sheets.items()}
    tables = [title for title, grid in grids.items() if grid.numeric.any(axis=1).sum() > 1]
    if len(tables) > 1:
        raise InputError(f"{name} has tables on the sheets {', '.join(tables)}. Choose one with --sheet.")
    return grids[tables[0]] if tables else max(grids.values(), key=lambda grid: grid.filled.sum())


def _parquet(name: str, data: bytes) -> pd.DataFrame:
    try:
        frame = pd.read_parquet(io.BytesIO(data))
    except ImportError:
        raise InputError(f"{name} is a Parquet file; to read it, pip install 'fdesign-cvx[parquet]'.") from None
    except (ValueError, OSError) as error:
        raise InputError(f"{name} is a damaged Parquet file: {error}") from None
    if isinstance(frame.index, pd.RangeIndex):
        return frame
    return frame.reset_index(names=[level or "" for level in frame.index.names], allow_duplicates=True)


def _json(name: str, text: str, told: str | None) -> Grid:
    """Read JSON Lines, an array of the same rows, or the design that ``--json`` printed."""
    records: Any = []
    with suppress(ValueError):
        whole = json.loads(text)
        records = whole.get("design") if isinstance(whole, dict) else whole
    if records == []:
        for number, line in enumerate(text.split("\n"), 1):
            try:
                records += [json.loads(line)] if line.strip() else []
            except ValueError as error:
                raise InputError(f"{name}: line {number} is not JSON ({getattr(error, 'msg', error)}).") from None
    kinds = set(map(type, records)) if isinstance(records, list) else None
    if kinds == {list}:
        return Grid.of(name, records, told)
    if kinds != {dict}:
        raise InputError(f"{name} is JSON, but not a table: give one object, or one array, for each row.")
    spread = [{key: dict(enumerate(v)) if isinstance(v, list) else v for key, v in row.items()} for row in records]
    return _named(name, pd.json_normalize(spread), told)


def _named(name: str, frame: pd.DataFrame, told: str | None) -> Grid:
    for position in np.flatnonzero(frame.dtypes.map(is_object_dtype)):
        frame.isetitem(position, frame.iloc[:, position].map(lambda cell: str(cell) if is_list_like(cell) else cell))
    grid = Grid.of(name, [list(frame.columns)], told, frame)
    grid.header = True
    return grid
