"""Splitting text into cells."""

import csv
import io
from collections import defaultdict
from contextlib import suppress
from functools import partial
from itertools import chain, zip_longest
from pathlib import Path
from typing import IO, Any

import pandas as pd

from ..errors import InputError
from .cells import decimal_mark, is_code, is_number
from .grid import Grid

# The top of a file, where titles and names are, is split as text; pandas parses the rest in bulk.
TOP_CELLS = 4000
TOP_ROWS = 4
# Before 3.1, pandas rounds the last digit differently from `float`, so that equal rows above and below would differ.
_PANDAS = tuple(map(int, pd.__version__.split(".")[:2]))
EXACT: dict[str, Any] = {"float_precision": "round_trip"} if _PANDAS < (3, 1) else {}
SAMPLE_BYTES = 50_000  # enough to get past any preamble
SAMPLE_LINES = 10  # judged together, for their separator
SPACE_DISCOUNT = 4  # names and dates hold spaces too


def split_text(name: str, text: str, told: str | None, file: Path | None) -> Grid:
    """Return the cells of a text, which is also in ``file`` if that is given."""
    stream = io.TextIOWrapper(io.BytesIO(text.encode()), "utf-8")
    separator = _separator([*stream.readlines(SAMPLE_BYTES), stream.readline()])
    stream.seek(0)
    reader = csv.reader(iter(stream.readline, ""), delimiter=separator, skipinitialspace=True, strict=True)
    rows: list[list[str]] = []
    cells = 0
    try:
        while (cells < TOP_CELLS or len(rows) < TOP_ROWS) and (row := next(reader, None)) is not None:
            rows.append(row)
            cells += len(row)
        decimal = decimal_mark(name, chain(*rows), separator, told)
        if cells >= TOP_CELLS:
            # pandas parses a file on all cores, but miscounts lines to skip that hold quotes, or end in a lone return.
            is_plain = stream.newlines in ("\n", "\r\n") and '"' not in text[: stream.buffer.tell()]
            rest = _parse_rest(stream, file if is_plain else None, rows, separator, decimal or told)
            if rest is not None:
                return Grid.of(name, rows, told, rest, decimal, separator)
        return Grid.of(name, [*rows, *reader], told, separator=separator)
    except csv.Error as error:
        raise InputError(f"{name} cannot be split into cells ({error}). Is a quote left open?") from None


def _parse_rest(
    stream: IO[str], file: Path | None, rows: list[list[str]], separator: str, decimal: str | None
) -> pd.DataFrame | None:
    """Parse what follows the top ``rows``; None, with the stream where it was, if some row is longer than they are."""
    start = stream.tell()
    coded = dict.fromkeys(_text_columns(rows), object)
    parse = partial(
        pd.read_csv,
        sep=separator,
        decimal=decimal or ("," if separator == ";" else "."),  # so that a doubtful 1.234 stays text
        skipinitialspace=True,
        names=range(max(map(len, rows)) + 1),  # one to spare, which only a longer row fills
        skip_blank_lines=False,
        keep_default_na=False,
        na_values=[""],
        **EXACT,
    )
    as_at_the_top = {"dtype": defaultdict(lambda: float, coded), "skiprows": len(rows) if file else 0}
    for source, options in (file or stream, as_at_the_top), (stream, {"dtype": coded or None, "low_memory": False}):
        with suppress(ValueError):
            rest = parse(source, compression=None, **options)
            if type(rest.index) is pd.RangeIndex and rest.iloc[:, -1].isna().all():  # else cells were surplus
                return rest
        stream.seek(start)
    return None


def _text_columns(rows: list[list[str]]) -> list[int]:
    """Return the columns to be kept as they are written: those with words, or with codes such as 007."""
    coded = []
    for position, cells in enumerate(zip_longest(*rows, fillvalue="")):
        kinds = {is_number(cell) for cell in cells[-1 - len(cells) // 4 :] if cell}  # well below the header
        if False in kinds or sum(is_code(cell) and is_number(cell) for cell in cells) > 1:
            coded.append(position)
    return coded


def _separator(lines: list[str]) -> str:
    """Return the separator that leaves the most numbers in a stretch of lines, most of which it splits."""
    lines = [line[:500] for line in lines if line.strip()]
    ends = range(len(lines), 0, -max(SAMPLE_LINES, len(lines) // 4))
    stretches = [lines[:end][-SAMPLE_LINES:] for end in ends]

    def merit(separator: str, stretch: list[str]) -> tuple[bool, float]:
        rows = [next(csv.reader([line], delimiter=separator, skipinitialspace=True)) for line in stretch]
        numbers = [sum(map(is_number, row[:20])) for row in rows]
        split = sum(count > 1 for count in (numbers if separator == " " else map(len, rows)))
        return 2 * split >= len(rows), bool(split) * sum(numbers) / (SPACE_DISCOUNT if separator == " " else 1)

    return max("\t;,| ", key=lambda mark: max((merit(mark, stretch) for stretch in stretches), default=(False, 0)))
