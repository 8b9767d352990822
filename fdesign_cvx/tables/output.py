"""Writing files: whole or not at all, and with text that stays text."""

import csv
import io
import os
import re
from collections.abc import Iterable
from math import isfinite
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import InputError
from ..labels import show
from .formats import File

# A spreadsheet would run such text as a formula, or turn it into a number or a date.
NOT_TEXT = re.compile(r"'*(\s*[=+\-@]|[\t\r]|\d[\d.,:/eE+-]*$)")


def write_bytes(path: File, data: bytes) -> None:
    """Replace a file in one step, so that a failure leaves the old one."""
    target = Path(path).resolve()
    draft = target.with_name(f".fdesign-{os.urandom(8).hex()}")
    try:
        with draft.open("xb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    except OSError as error:
        raise InputError(f"{path} cannot be written: {error.strerror}.") from None
    finally:
        if os.path.exists(draft):
            draft.unlink()


def write_csv(path: File, rows: Iterable[Iterable[Any]]) -> None:
    text = io.StringIO()
    csv.writer(text).writerows(map(sheet_cell, row) for row in rows)
    write_bytes(path, text.getvalue().encode("utf-8-sig"))  # without the mark, Excel garbles accents


def sheet_cell(value: Any) -> str:
    """Return a value as the text of a cell; an apostrophe guards text that a spreadsheet would change."""
    if isinstance(value, int | float | np.number):
        return "" if value != value else str(value).removesuffix(".0")
    text = show(value)
    return "'" + text if NOT_TEXT.match(text) else text


def plain(value: Any) -> Any:
    """Return nested arrays and containers in JSON's own types, with None for what is not finite."""
    if isinstance(value, np.ndarray):
        finite = value.dtype.kind in "biuf" and np.isfinite(value).all()
        return value.tolist() if finite else [plain(part) for part in value]
    if isinstance(value, dict):
        return {show(key): plain(part) for key, part in value.items()}
    if isinstance(value, list | tuple | range):
        return [plain(part) for part in value]
    if isinstance(value, np.number | np.bool_):
        value = value.item()
    return None if isinstance(value, float) and not isfinite(value) else value
