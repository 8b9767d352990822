"""Splitting text into cells."""

import csv
import io
from contextlib import suppress
from itertools import chain, zip_longest
from pathlib import Path
from typing import IO, Any

import pandas as pd

from ..errors import InputError
from .cells import CODE, decimal_mark, is_number
from .grid import Grid

# The top of a file, where titles and names are, is split as text; pandas parses the rest in bulk.
TOP_CELLS = 4000
TOP_ROWS = 4
# Before 3.1, pandas rounds the last digit differently from `float`, so that equal rows above and below would differ.
_PANDAS = tuple(map(int, pd.__version__.split(".")[:2]))
EXACT: dict[str, Any] = {"float_precision": "round_trip"} if _PANDAS < (3, 1) else {}
MANY_COLUMNS = 2000  # from which pandas takes longer to apply their types than to judge them
SAMPLE_BYTES = 50_000  # enough to get past any preamble
SAMPLE_LINES = 10  # judged together, for their separator
SPACE_DISCOUNT = 4  # names and dates hold spaces too


def split_text(name: str, text: bytes, told: str | None, file: Path | None = None) -> Grid:
    """Return the cells of a text in UTF-8, which is also in ``file`` if that is given."""
    stream = io.TextIOWrapper(io.BytesIO(text), "utf-8")
    separator = _separator([*stream.readlines(SAMPLE_BYTES), stream.readline()])
    stream.seek(0)
    skips_spaces = separator == " " or b'"' in text  # elsewhere the grid strips them, which is faster
    dialect: dict[str, Any] = {"delimiter": separator, "skipinitialspace": skips_spaces}
    reader = csv.reader(iter(stream.readline, ""), strict=True, **dialect)
    rows: list[list[str]] = []
    cells = 0
    try:
        while (cells < TOP_CELLS or len(rows) < TOP_ROWS) and (row := next(reader, None)) is not None:
            rows.append(row)
            cells += len(row) - row.count("")
        if cells >= TOP_CELLS:
            decimal = decimal_mark(name, chain(*rows), separator, told)
            dialect["decimal"] = decimal or told or ("," if separator == ";" else ".")  # a doubtful 1.234 stays text
            # pandas parses a file on all cores, but miscounts lines to skip that hold quotes, or end in a lone return.
            is_plain = stream.newlines in ("\n", "\r\n") and b'"' not in text[: stream.buffer.tell()]
            if (rest := _parse_rest(stream, file if is_plain else None, rows, dialect)) is not None:
                return Grid.of(name, rows, told, rest, decimal, separator)
        return Grid.of(name, [*rows, *reader], told, separator=separator)
    except csv.Error as error:
        raise InputError(f"{name} cannot be split into cells ({error}). Is a quote left open?") from None


def _parse_rest(stream: IO[str], file: Path | None, rows: list[list[str]], dialect: Any) -> pd.DataFrame | None:
    """Parse what follows the top ``rows``; None, with the stream where it was, if some row is longer than they are."""
    start = stream.tell()
    names = range(max(map(len, rows)) + 1)  # one to spare, which only a longer row fills
    common = {
        "names": names,
        "skip_blank_lines": False,
        "keep_default_na": False,
        "na_values": [""],
        **dialect,
        **EXACT,
    }
    # Numbers are expected where the top has them. Failing that, each column's type is judged from all of it.
    types = _column_types(rows)
    expected = {"dtype": types, "skiprows": len(rows) if file else 0, "compression": None}
    judged = {"dtype": {column: str for column in types if types[column] is str} or None, "low_memory": False}
    attempts: list[tuple[Any, Any]] = [(file or stream, expected), (stream, judged)]
    for source, options in attempts if len(names) < MANY_COLUMNS else attempts[1:]:
        with suppress(ValueError):
            rest = pd.read_csv(source, **common, **options)
            if type(rest.index) is pd.RangeIndex and rest.pop(names[-1]).isna().all():  # else cells were surplus
                return rest
        stream.seek(start)
    return None


def _column_types(rows: list[list[str]]) -> dict[int, type]:
    """Return float for columns of numbers, and str where numbers must stay as written: as 007, or beside words."""
    types: dict[int, type] = {}
    for position, cells in enumerate(zip_longest(*rows, fillvalue="")):
        kinds = {is_number(cell.strip()) for cell in cells[-min(SAMPLE_LINES, 1 + len(cells) // 4) :] if cell.strip()}
        if True in kinds:
            has_codes = sum(map(is_number, filter(CODE.fullmatch, map(str.strip, cells)))) > 1
            types[position] = str if has_codes or False in kinds else float
    return types


def _separator(lines: list[str]) -> str:
    """Return the separator that leaves the most numbers in a stretch of lines, most of which it splits."""
    lines = [line[:500] for line in lines if line.strip()]
    stretches = (
        lines[-SAMPLE_LINES:],
        lines[: len(lines) // 2 + SAMPLE_LINES][-SAMPLE_LINES:],
    )  # the end may be a footer

    def merit(separator: str, stretch: list[str]) -> tuple[bool, float]:
        rows = [next(csv.reader([line], delimiter=separator, skipinitialspace=True)) for line in stretch]
        numbers = [sum(is_number(cell.strip()) for cell in row[:SAMPLE_LINES]) for row in rows]
        split = sum(count > 1 for count in (numbers if separator == " " else map(len, rows)))
        return 2 * split >= len(rows), bool(split) * sum(numbers) / (SPACE_DISCOUNT if separator == " " else 1)

    return max("\t;,| ", key=lambda mark: max(merit(mark, stretch) for stretch in stretches))
