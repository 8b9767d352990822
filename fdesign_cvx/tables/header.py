"""Which rows of a block are its header: a row of names, and any lines of units or settings below it."""

import re
from collections.abc import Collection

import numpy as np

from ..arrays import Indices
from .advice import Doubt
from .cells import MISSING, fold
from .grid import Grid
from .names import CORNER
from .signs import is_ordered
from .suspects import is_axis, names_the_rest

SAMPLE = 200  # rows that show what the data are like
NAMES_WITHIN = 20  # rows from the top of a block
SPOILT_NUMBER = re.compile(r"\d\.\d|^\W*\d+$")  # as "<0.1", which is no unit
UNITS_LABEL = re.compile(r"units?:?|:?-+:?|[(\[].*")  # what may stand where a row of data has its name


def row_of_names(grid: Grid, rows: Indices, told: bool | None, expected: Collection[str]) -> int | None:
    """Return the row that names the columns, if there is one.

    It holds the ``expected`` names; or it is the fullest row above the numbers; or it is the first row of numbers.
    """
    if told is False:
        return None
    wanted = set(map(fold, expected))
    candidates = rows[:SAMPLE][grid.is_wide(rows[:SAMPLE])][:NAMES_WITHIN] if wanted else rows[:0]
    if any(hits := [len(wanted.intersection(map(fold, grid.line(row)))) for row in candidates]):
        return int(candidates[np.argmax(hits)])
    above, below = np.split(rows, [rows_above_numbers(grid, rows)])
    if (fullest := _fullest_row(grid, above, below)) is not None:
        return fullest
    return int(below[0]) if len(below) and (told or _numbers_are_names(grid, below[:SAMPLE])) else None


def rows_above_numbers(grid: Grid, rows: Indices) -> int:
    """Count the rows before the first that has numbers in most of the columns of numbers."""
    numeric = grid.numeric[rows[: 3 * SAMPLE]]
    counts = numeric.sum(axis=0)
    usual = (counts > 0) & ((2 * counts > numeric.any(axis=1).sum()) | (counts == counts.max()))
    is_data = 2 * numeric[:, usual].sum(axis=1) > usual.sum()
    return int(is_data.argmax()) if is_data.any() else len(rows)


def _fullest_row(grid: Grid, above: Indices, below: Indices) -> int | None:
    """Of the rows above the numbers that reach over most of them, return the one with the most distinct names."""
    columns = grid.mostly_numbers(below) if len(below) else np.ones(grid.numbers.shape[1], dtype=bool)
    names = {row: columns & (grid.wordy[row] | grid.numeric[row]) for row in above[:SAMPLE].tolist()}
    has_corner = ~grid.filled[:, 0] & columns[0]  # left empty above a column of ids
    spanning = [
        row for row, named in names.items() if named.any() and 2 * (named.sum() + has_corner[row]) > columns.sum()
    ]
    # Prose may be longer than the data. Of two rows alike, the names come after a blank one, and before the units.
    fits = grid.widths <= grid.filled[below[:SAMPLE]].any(axis=0).sum() + 1
    blanks = np.cumsum(grid.widths == 0)
    return max(spanning, key=lambda row: (len(set(grid.texts(row, names[row]))), fits[row], blanks[row]), default=None)


def _numbers_are_names(grid: Grid, rows: Indices) -> bool:
    """Say whether the first row names the columns, as doses or wavelengths do; stop if it is unclear."""
    first = rows[0]
    numbers = grid.mostly_numbers(rows[1:])
    lines = grid.numbers[rows][:, numbers & grid.numeric[first]]
    left = _left(grid, rows[1:])
    has_name = grid.wordy[first, numbers].any() or not grid.filled[first, left]  # above numbers, or in the corner
    if has_name and lines.shape[1] > 1 and is_ordered(lines[0]):
        return True
    labels = grid.texts(rows, left) if grid.wordy[first, left] or not numbers[left] else None
    remedies = ("Is it names?", {"header": True}), ("Is it data?", {"header": False})
    return bool(lines.size) and names_the_rest(grid, lines, labels, grid.quote(first), *remedies)


def _left(grid: Grid, data: Indices) -> int:
    """Return the table's first column, where its rows have their names."""
    return int(grid.filled[data].any(axis=0).argmax())


def lines_below_names(grid: Grid, top: int, rows: Indices, told: bool, has_settings: bool) -> Indices:
    """Return the first rows, which continue the header with units or, if it ``has_settings``, with numbers."""
    for count, row in enumerate(rows[:-1]):
        data = rows[count + 1 : SAMPLE]
        if grid.numeric[row].any():
            continues = has_settings and _holds_settings(grid, top, row, data, told)
        else:
            continues = _holds_units(grid, row, data)
        if not continues:
            return rows[:count]
        grid.note(f"row {row + 1} is taken for another line of the header.")
    return rows[:-1]


def _holds_settings(grid: Grid, top: int, row: int, data: Indices, told: bool) -> bool:
    """Say whether a row gives each column's dose or replicate. Unlike data, it has no name of its own."""
    numbers = grid.mostly_numbers(data)
    left = _left(grid, data)
    if grid.wordy[row, start := int(grid.filled[row].argmax())]:  # its name may stand above the last of several labels
        left = max(left, start)
    numbers[:left] = False
    corner, name, *labels = grid.texts([top, row, *data], left)
    has_labels = not numbers[left] or bool(CORNER.fullmatch(fold(corner)))
    numbers[left] &= not has_labels
    lines = grid.numbers[[row, *data]][:, numbers]
    if lines.shape[1] < 3 or not np.isfinite(lines[0]).all():
        return False
    unnamed = has_labels and bool(CORNER.fullmatch(fold(name))) and labels.count(name) <= len(labels) // 3
    grouped = 2 * len(set(grid.texts(top, numbers))) <= lines.shape[1]  # the names alone do not tell the columns apart
    if not (unnamed or grouped):
        return False
    verdict = is_axis(lines, None)
    if unnamed:
        return grouped or verdict is not False or bool(name and is_ordered(lines[0]))
    if verdict is None and not told:
        problem = f"{grid.quote(row)} may be data, or a second line of the header; if so, join the lines."
        raise Doubt(grid.refusal(problem), ("Is it data?", {"header": True}))
    return bool(verdict)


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
