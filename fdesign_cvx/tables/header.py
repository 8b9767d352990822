"""Which rows of a block are its header: a row of names, and any lines of units or settings below it."""

import re
from collections.abc import Collection

import numpy as np

from ..arrays import Indices
from .advice import Doubt
from .cells import MISSING, fold
from .grid import SAMPLE, Grid
from .names import is_corner
from .suspects import SURE, names_the_rest, weight_as_names

NAMES_WITHIN = 20  # rows from the top of a block
SPOILT_NUMBER = re.compile(r"\d\.\d|^\W*\d+$")  # as "<0.1", which is no unit
UNITS_LABEL = re.compile(r"units?:?|:?-+:?|[(\[].*")  # what may stand where a row of data has its name


def split_header(grid: Grid, rows: Indices, told: bool | None, expected: Collection[str]) -> tuple[list[int], Indices]:
    """Return the row of names with any rows of settings, if the block has such; and its rows of data."""
    above = rows[: _count_above_numbers(grid, rows)]
    if told is False or (top := _row_of_names(grid, above, rows, told, expected)) is None:
        return [], rows[min(len(above), int(grid.is_wide(rows).argmax())) :]  # a title is too short to be data
    header = [top]
    rows = rows[np.searchsorted(rows, top, side="right") :]
    while len(rows) > 1:
        if not grid.sizes[rows[0]]:
            if not _holds_units(grid, rows[0], rows[1:SAMPLE]):
                break
        elif not expected and _holds_settings(grid, top, rows[:SAMPLE]):
            header.append(rows[0])
        else:
            break
        grid.note(f"row {rows[0] + 1} is taken for another line of the header.")
        rows = rows[1:]
    if grid.sizes[top] > 1 and not grid.wordy[top].any() and not told:
        _refuse_repeat(grid, top, rows)
    return header, rows


def _count_above_numbers(grid: Grid, rows: Indices) -> int:
    """Count the rows before the first that has numbers in most of the columns of numbers."""
    numeric = grid.numeric[rows[: 3 * SAMPLE]]
    counts = numeric.sum(axis=0)
    usual = 2 * counts > counts.max()
    is_data = 2 * numeric[:, usual].sum(axis=1) > usual.sum()
    return int(is_data.argmax()) if is_data.any() else len(rows)


def _row_of_names(
    grid: Grid, above: Indices, rows: Indices, told: bool | None, expected: Collection[str]
) -> int | None:
    """It holds the ``expected`` names; or it is the fullest row ``above`` the numbers; or the first row of numbers."""
    if expected:
        wanted = set(map(fold, expected))
        candidates = rows[:SAMPLE][grid.is_wide(rows[:SAMPLE])][:NAMES_WITHIN]
        if any(hits := [len(wanted.intersection(map(fold, grid.line(row)))) for row in candidates]):
            return int(candidates[np.argmax(hits)])
    below = rows[len(above) :][:SAMPLE]
    if (fullest := _fullest_row(grid, above[:SAMPLE], below)) is not None or not len(below):
        return fullest
    remedies = ("Is it names?", {"header": True}), ("Is it data?", {"header": False})
    is_names = told or names_the_rest(grid, *_lines(grid, below), grid.quote(below[0]), *remedies)
    return int(below[0]) if is_names else None


def _fullest_row(grid: Grid, above: Indices, below: Indices) -> int | None:
    """Of the rows above the numbers that reach over most of them, return the one with the most distinct names."""
    columns = grid.mostly_numbers(below) if len(below) else np.ones(grid.numbers.shape[1], dtype=bool)
    width = grid.filled[below].any(axis=0).sum()
    merits = {}
    for row in above.tolist():
        named = columns & (grid.wordy[row] | grid.numeric[row])
        corner = int(columns[0] and not grid.filled[row, 0])  # left empty above a column of ids, it counts as named
        if named.any() and 2 * (named.sum() + corner) > columns.sum():
            fits = grid.widths[row] <= width + 1  # prose may be longer than the data
            blanks = np.count_nonzero(grid.widths[:row] == 0)  # of two rows alike, the names come after a blank one
            merits[row] = (len(set(grid.texts(row, named))), fits, blanks)
    return max(merits, key=merits.__getitem__, default=None)  # or else the first, which is above the units


def _lines(grid: Grid, rows: Indices) -> tuple[np.ndarray, list[str] | None]:
    """Return the numbers of the first row and of those below it; and their names, if that row has a place for one."""
    first = rows[0]
    columns = grid.mostly_numbers(rows[1:])
    left = int(grid.filled[rows[1:]].any(axis=0).argmax())
    if grid.wordy[first, start := int(grid.filled[first].argmax())]:  # it may stand above the last of several labels
        left = max(left, start)
    is_named = not (columns[left] and grid.numeric[first, left])
    return grid.numbers[rows][:, columns & grid.numeric[first]], grid.texts(rows, left) if is_named else None


def _holds_settings(grid: Grid, top: int, rows: Indices) -> bool:
    """Say whether the first row gives each column's dose or replicate: it has no name, or the columns need more."""
    lines, names = _lines(grid, rows)
    is_unnamed = names and (is_corner(names[0]) or not names[0])
    are_grouped = 2 * len(set(grid.texts(top, grid.numeric[rows[0]]))) <= grid.sizes[rows[0]]
    return bool(is_unnamed or are_grouped) and weight_as_names(lines, names) >= SURE


def _holds_units(grid: Grid, row: int, data: Indices) -> bool:
    """Say whether a row without numbers holds units. Unlike data, it has no name of its own."""
    numbers = grid.mostly_numbers(data)
    names = grid.texts(row, ~numbers & grid.filled[row] & grid.wordy[data].any(axis=0))
    units = grid.texts(row, numbers & grid.filled[row])
    if not units or any(SPOILT_NUMBER.search(text) or text.lower() in MISSING - {"-", "--"} for text in units):
        return False
    if grid.widths[data[0]] == 1 and units[0][0] not in "([":  # in a lone column it may be a level, as "control"
        return False
    return all(UNITS_LABEL.fullmatch(fold(name)) for name in names)


def _refuse_repeat(grid: Grid, top: int, rows: Indices) -> None:
    """Stop at a row that has the very numbers of a header which is nothing but numbers."""
    if again := [row for row in rows[grid.ends_like(top, rows)][:SAMPLE] if grid.line(row) == grid.line(top)]:
        problem = f"{grid.quote(again[0])} may be data, or the header again; if so, delete it."
        raise Doubt(grid.refusal(problem), ("Is it data?", {"header": True}))
