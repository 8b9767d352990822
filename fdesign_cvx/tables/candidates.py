"""A formula's candidates: a row for each, and a column for each factor."""

import re
from collections.abc import Sequence
from functools import partial
from typing import Any

import pandas as pd

from .advice import read_or_advise
from .cells import MISSING, fold
from .formats import File, read_grid
from .grid import Grid
from .layout import Layout
from .names import is_identifier
from .options import Options, as_tuple

VARIABLE = re.compile(r"`([^`]+)`|([^\W\d][\w.]*)(?![\w(.])")
ALL_COLUMNS = re.compile(r"(?<![\w.`])\.(?![\w.`])|^\s*(linear|interactions|quadratic)\s*$")


def read_candidates(
    path: File, formula: str, *, keep: str | Sequence[str] = (), block: int | str | None = None, **options: Any
) -> pd.DataFrame:
    """Read the candidates for a formula: a row for each, and a column of numbers or of levels for each factor.

    The formula serves only to find the header, and the columns that must be complete. ``keep``, ``block`` and the
    ``options`` (``sheet``, ``decimal`` and ``encoding``) are those of `read_table`.
    """
    terms = formula.rpartition("~")[2]
    chosen = Options(keep=as_tuple(keep), header=True, block=block)
    return read_or_advise(partial(_candidates, terms), read_grid(path, **options), chosen)


def _candidates(terms: str, grid: Grid, options: Options) -> pd.DataFrame:
    used = [quoted or plain for quoted, plain in VARIABLE.findall(terms)]
    records = Layout(grid, options, used or ["."])
    spelling = {column: name for name in used if (column := records.find(name)) is not None}
    frame: dict[str, Any] = {}
    index = None
    for column, title in enumerate(records.titles):
        name = spelling.get(column, title)
        if column == 0 and column not in spelling and _names_rows(records):
            index = records.labels(0).rename(title or None)
        elif column in spelling or (title and ALL_COLUMNS.search(terms) and records.filled(column).any()):
            is_factor = not records.numeric[column] or re.search(rf"C\(\s*`?{re.escape(name)}\b", terms)
            advice = f"It must be a number; or, if these are levels, write C({name}) in the formula."
            frame[name] = _levels(records, column) if is_factor else records.numbers(column, advice)
        elif title and title not in frame:
            frame[title] = grid.index(*records.cells(column)).tolist()
    return pd.DataFrame(frame, index)


def _names_rows(records: Layout) -> bool:
    if records.numeric[0] and not is_identifier(records.titles[0]):
        return False
    return len(set(records.texts(0)) - {""}) == len(records.rows)


def _levels(records: Layout, column: int) -> list[Any]:
    """Return a factor's levels; a slip of the keyboard would silently add one, and with it a parameter."""
    levels = records.labels(column).tolist()
    spellings: dict[str, Any] = {}
    for level in dict.fromkeys(levels):
        if len(key := fold(level).rstrip(".")) > 2 and (other := spellings.setdefault(key, level)) != level:
            raise records.bad_cell(levels.index(level), column, f"Other rows have {other!r}; spell a level one way.")
        if fold(level) in MISSING - {"none", "-"} and level != "Na":  # no treatment, the low level, and sodium
            advice = "That marks a gap: fill it in, or delete the row. If it is a level, give it another name."
            raise records.bad_cell(levels.index(level), column, advice)
    return levels
