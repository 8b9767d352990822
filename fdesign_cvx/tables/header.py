"""Rows that may be names rather than data: a header of numbers, its second line, and its repeats."""

import re

import numpy as np

from ..arrays import Indices
from ..errors import InputError
from .cells import MISSING, fold
from .grid import Grid
from .names import AXIS, CORNER, are_settings, is_ordered, stem

NO_UNIT = re.compile(r"\d\.\d|^\W*\d+$")


def is_header(grid: Grid, rows: Indices) -> bool:
    """Say whether the first row of numbers names the columns, as doses or wavelengths do; stop if it is unclear."""
    first, rest = rows[0], rows[1:200]
    numbers = grid.mostly_numbers(rest)
    line = grid.numbers[first, numbers & grid.numeric[first]]
    if not len(rest) or not len(line):
        return False
    left = int(grid.filled[rest].any(axis=0).argmax())
    corner, *labels = grid.texts(rows[:200], left)
    labelled, ordered = not numbers[left], len(line) > 1 and is_ordered(line[None])[0]
    if labelled and CORNER.fullmatch(fold(corner)) and corner not in labels:
        return True
    if ordered and (grid.wordy[first, numbers].any() or (not corner and len(set(labels)) == len(labels))):
        return True
    stems = list(map(stem, labels))
    hinted = labelled and ordered and stem(corner) not in stems  # a table that names its rows mostly names its columns
    starts = {name[:3] for name in stems}
    odd_one_out = hinted and len(labels) > 1 and len(starts) == 1 and stem(corner)[:3] not in starts
    others = grid.numbers[rest][:, numbers & grid.numeric[first]]
    verdict = are_settings(line, others, odd_one_out or (hinted and len(line) > 3))
    whole = hinted and len(line) > 2 and not (line % 1).any()
    if verdict:
        grid.note(f"row {first + 1} is taken for the names of the columns; if it is data, give --no-header.")
    elif verdict is None or odd_one_out or whole:
        raise _unclear(grid, first, "the names of the columns", "Give --no-header if it is data, or else --header.")
    elif ordered:
        grid.note(f"row {first + 1} is like the rows below it, and is taken for data; if it is not, give --header.")
    return bool(verdict)


def past_second_line(grid: Grid, top: int, rows: Indices, told: bool) -> tuple[int, Indices]:
    """Return the row of names and the rows of data, where the header may have a second line."""
    row, data = rows[0], rows[1:200]
    continues = _holds_settings(grid, top, row, data) if grid.numeric[row].any() else _holds_units(grid, row, data)
    if continues is None and not told:
        raise _unclear(grid, row, "a second line of the header", "Give --header if it is data, or else join the lines.")
    if not continues:
        return top, rows
    grid.note(f"row {row + 1} is taken for a second line of the header.")
    one_name = len(set(grid.texts(top, grid.numeric[row]))) == 1  # as "dose", above each of the doses
    return row if one_name else top, rows[1:]


def without_repeats(grid: Grid, top: int, rows: Indices, told: bool) -> Indices:
    """Drop the header where it recurs, as in exports that were joined."""
    words, last = grid.wordy[top], np.flatnonzero(grid.filled[top])[-1]
    cells, column = (grid.codes, words.argmax()) if words.any() else (grid.numbers, last)
    repeats = [
        row
        for row in rows[cells[rows, column] == cells[top, column]]
        if np.array_equal(grid.numbers[row], grid.numbers[top], equal_nan=True)
        and np.array_equal(grid.codes[row, ~grid.numeric[top]], grid.codes[top, ~grid.numeric[top]])
    ]
    if repeats and not words.any() and not told:
        raise _unclear(grid, repeats[0], "the header again", "Give --header if it is data, or else delete it.")
    return rows[~np.isin(rows, repeats)] if words.any() else rows


def _holds_settings(grid: Grid, top: int, row: int, data: Indices) -> bool | None:
    """Say whether a row below the names gives the setting of each column; None if unclear."""
    numbers = grid.mostly_numbers(data)
    if numbers.sum() < 3 or not grid.numeric[row, numbers].all():
        return False
    line, titles = grid.numbers[row, numbers], grid.texts(top, numbers)
    names = [fold(text) for text in grid.texts(row, ~numbers & grid.filled[row])]
    if len(names) == 1 and AXIS.fullmatch(names[0]) and is_ordered(line[None])[0]:
        return True
    unnamed = not names and grid.wordy[data][:, ~numbers].any()
    if unnamed or 2 * len(set(titles)) <= len(titles):  # or the names are those of groups of columns
        return are_settings(line, grid.numbers[data][:, numbers], hinted=bool(unnamed))
    return False


def _holds_units(grid: Grid, row: int, data: Indices) -> bool:
    """Say whether a row without numbers holds units. Unlike data, it has no name of its own."""
    numbers = grid.mostly_numbers(data)
    names = [fold(text) for text in grid.texts(row, ~numbers & grid.filled[row])]
    cells = grid.texts(row, numbers & grid.filled[row])
    spoilt = any(NO_UNIT.search(text) or text.lower() in MISSING - {"-", "--"} for text in cells)
    unnamed = all(re.fullmatch(r"units?:?|:?-+:?|[(\[].*", name) for name in names)
    lone = grid.widths[data[0]] == 1 and not re.match(r"[(\[]", "".join(cells))  # may be a level, like "control"
    return bool(cells) and unnamed and not spoilt and not lone


def _unclear(grid: Grid, row: int, alternative: str, advice: str) -> InputError:
    start = ", ".join(grid.texts(row, grid.filled[row])[:4])
    return grid.refusal(f"row {row + 1} ({start}, ...) may be data, or {alternative}. {advice}")
