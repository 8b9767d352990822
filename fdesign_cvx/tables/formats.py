"""From a file to its grid of cells."""

import io
import json
import re
import sys
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_list_like, is_object_dtype

from ..errors import InputError, argument
from .cells import normalized
from .delimited import split_text
from .grid import Grid

File = str | PathLike[str]
WORKBOOK = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
PARQUET = b"PAR1"
FORMATS = "CSV, TSV, xlsx, xls, ods, Parquet, JSON Lines or .npy"
ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252"]
BINARY = re.compile("\0.?\0|[\1-\10]")
ZEROED = re.compile(rb"[\d.]\0+[\d.]")
JSON_START = re.compile(r'\s*(\{\s*"|\[\s*\{\s*"|\[\s*\[)')
EXACT_DIGITS = 15  # a float holds any whole number of this length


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
    name = file_name(path)
    data = data or read_bytes(path)
    if data.startswith(WORKBOOK):
        return _workbook(name, data, sheet, decimal)
    if sheet is not None:
        raise InputError(f"{name} is not a workbook, and has no sheets; leave out {argument('sheet')}.")
    if data.startswith(PARQUET):
        return _named(name, _parquet(name, data), decimal)
    utf8 = data if data.isascii() and not encoding else normalized(decoded(name, data, encoding)).encode()
    start = utf8[:1000].decode(errors="ignore")
    if BINARY.search(start):
        raise InputError(f"{name} is not a table. Save it as {FORMATS}, or give its {argument('encoding')}.")
    if name.lower().endswith((".json", ".jsonl", ".ndjson")) or JSON_START.match(start):
        return _json(name, utf8.decode(), decimal)
    text = utf8.replace(b"\0", b"")  # fixed-width exports pad with these
    if len(text) < len(utf8) and ZEROED.search(utf8):
        raise InputError(f"{name} is damaged: it has zero bytes among the digits of a number. Save it again.")
    is_on_disk = text == data and path != "-" and Path(path).is_file()
    return split_text(name, text, decimal, Path(path).resolve() if is_on_disk else None)


def decoded(name: str, data: bytes, encoding: str | None = None) -> str:
    from charset_normalizer import from_bytes

    # A few accents among numbers say nothing of a language. With no sample to judge, the first that fits is taken.
    pages = [encoding.lower().removesuffix("-sig")] if encoding else ENCODINGS
    match = from_bytes(data, steps=1, chunk_size=0, cp_isolation=pages, preemptive_behaviour=False).best()
    if match is None:
        expected = encoding or "Unicode or Windows-1252"
        raise InputError(f"{name} is not a table in {expected}. Give its {argument('encoding')}, or save it as UTF-8.")
    return str(match)


def _workbook(name: str, data: bytes, sheet: str | None, told: str | None) -> Grid:
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    grids = {}
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        if sheet is not None and sheet not in book.sheet_names:
            raise InputError(f"{name} has no sheet {sheet!r}; its sheets are {', '.join(book.sheet_names)}.")
        visible = [about.name for about in book.sheets_metadata if about.visible == SheetVisibleEnum.Visible]
        for title in [sheet] if sheet else visible or book.sheet_names:
            cells = book.get_sheet_by_name(title, load_merged_cells=False)
            grids[title] = Grid.of(name, cells.to_python(skip_empty_area=False, preserve_errors=True), told)
    except CalamineError as error:
        raise InputError(f"{name} is not a workbook that can be read ({error}). Save it as {FORMATS}.") from None
    tables = [title for title, grid in grids.items() if np.count_nonzero(grid.sizes) > 1]
    if len(tables) > 1:
        raise InputError(f"{name} has tables on the sheets {', '.join(tables)}. Choose one with {argument('sheet')}.")
    return grids[tables[0]] if tables else max(grids.values(), key=lambda grid: grid.filled.sum())


def _parquet(name: str, data: bytes) -> pd.DataFrame:
    try:
        frame = pd.read_parquet(io.BytesIO(data))
    except ImportError:
        raise InputError(f"{name} is a Parquet file; to read it, pip install pyarrow.") from None
    except (ValueError, OSError) as error:
        raise InputError(f"{name} is a damaged Parquet file: {error}") from None
    if frame.index.name is None and frame.index.equals(pd.RangeIndex(len(frame))):
        return frame
    return frame.reset_index(names=[level or "" for level in frame.index.names], allow_duplicates=True)


def _json(name: str, text: str, told: str | None) -> Grid:
    """Read JSON Lines, an array of the same rows, or the design that ``--json`` printed."""
    parse = json.JSONDecoder(parse_int=lambda digits: int(digits) if len(digits) <= EXACT_DIGITS else digits).decode
    rows: Any = []
    try:
        rows = _json_rows(parse(text))
    except ValueError:
        for number, line in enumerate(text.split("\n"), 1):
            try:
                rows += [parse(line)] if line.strip() else []
            except json.JSONDecodeError as error:
                raise InputError(f"{name}: line {number} is not JSON ({error.msg}).") from None
    kinds = set(map(type, rows)) if isinstance(rows, list) else None
    if kinds == {list}:
        return Grid.of(name, rows, told)
    if kinds != {dict}:
        raise InputError(f"{name} is JSON, but not a table: give one object, or one array, for each row.")
    spread = [{key: dict(enumerate(v)) if isinstance(v, list) else v for key, v in row.items()} for row in rows]
    return _named(name, pd.json_normalize(spread), told)


def _json_rows(whole: Any) -> Any:
    """Return the rows of one JSON value. One that holds plain cells is itself a row: a single line of JSON Lines."""
    if isinstance(whole, dict) and is_list_like(whole.get("design")):
        return whole["design"]
    cells = whole.values() if isinstance(whole, dict) else whole
    return [whole] if is_list_like(cells) and not all(map(is_list_like, cells)) else whole


def _named(name: str, frame: pd.DataFrame, told: str | None) -> Grid:
    for position in np.flatnonzero(frame.dtypes.map(is_object_dtype)):
        frame.isetitem(position, frame.iloc[:, position].map(lambda cell: str(cell) if is_list_like(cell) else cell))
    grid = Grid.of(name, [list(frame.columns)], told, frame)
    grid.header = True
    return grid
