"""Cutting a grid into blocks of rows, and choosing the one that is the table."""

from collections.abc import Collection
from itertools import pairwise

import numpy as np

from ..arrays import Indices, Mask
from ..errors import argument
from ..labels import listing
from .advice import Doubt
from .cells import fold
from .grid import Grid, as_slice, count, count_across
from .names import AXIS, CORNER, stem
from .options import Options, matches

SAMPLE = 500  # rows that show how wide the table is
MINOR = 4  # a block of another width, with this many times fewer numbers than the largest, is a footer or a legend
COMMENT = ("# ", "```")
SENTENCE = 3  # spaces, which a label seldom has


def one_block(grid: Grid, options: Options, expected: Collection[str]) -> Indices:
    """Return the rows of the block that was asked for, or else of the only one that matters."""
    blocks: list[Indices] = []
    for block in _cut(grid):
        if blocks and _continues(grid, blocks[-1], block, bool(expected or options.rows)):
            blocks[-1] = np.append(blocks[-1], block[1:])
        else:
            blocks.append(block)
    tables = blocks if len(blocks) == 1 else _major(grid, blocks, expected)
    titles = [_title(grid, rows) for rows in tables] if len(tables) > 1 or options.block else [""]
    if options.block is not None:
        numbered = [(str(number), title) for number, title in enumerate(titles, 1)]
        if (found := matches(numbered, str(options.block))).sum() != 1:
            known = listing((" ".join(names).strip() for names in numbered), 12)
            raise grid.refusal(f"{argument('block', options.block)} must name one of the tables: {known}.")
        return tables[found.argmax()]
    if len(tables) > 1:
        places = [f"{title or 'one'} from row {rows[0] + 1}" for title, rows in zip(titles, tables)]
        remedies = [(f"{title or f'Table {k}'}?", {"block": k}) for k, title in enumerate(titles, 1)]
        raise Doubt(grid.refusal(f"it holds {len(tables)} tables: {listing(places, 12)}."), *remedies)
    if others := [f"{rows[0] + 1} to {rows[-1] + 1}" for rows in blocks if rows is not tables[0]]:
        grid.note(f"left out, as they are apart from the table: rows {listing(others)}.")
    return tables[0]


def _continues(grid: Grid, before: Indices, block: Indices, may_repeat: bool) -> bool:
    """Say whether a block is more of the one before, as in joined exports: the same header, no title, new rows."""
    before = before[grid.is_wide(before).argmax() :]
    if grid.line(before[0]) != grid.line(block[0]) or len(without_footer(grid, before)) < len(before):
        return False
    is_another_scan = grid.widths[block[0] - 1] == 0 and AXIS.fullmatch(fold(grid.line(block[0])[0]))
    old, new = ([grid.line(row)[0] for row in rows[1:4]] for rows in (before, block))
    return may_repeat or (old != new and not is_another_scan)


def _major(grid: Grid, blocks: list[Indices], expected: Collection[str]) -> list[Indices]:
    """Return the blocks that have most of the expected names, and are as wide as the largest or nearly as large."""
    wanted = set(map(fold, expected))
    hits = [len(wanted.intersection(fold(text) for row in rows[:5] for text in grid.line(row))) for rows in blocks]
    blocks = [rows for rows, found in zip(blocks, hits) if found == max(hits)]
    sizes = np.array([grid.numeric[rows].sum() for rows in blocks])
    widths = np.array([grid.widths[rows].max() for rows in blocks])
    is_major = (MINOR * sizes >= sizes.max()) | ((widths == widths[sizes.argmax()]) & (sizes > 0))
    return [rows for rows, major in zip(blocks, is_major) if major]


def _title(grid: Grid, rows: Indices) -> str:
    """Return the lone cell above a block, if there is one."""
    above = np.flatnonzero(grid.widths[: rows[grid.is_wide(rows).argmax()]])[-1:]
    return grid.line(above[0])[0] if len(above) and grid.widths[above[0]] == 1 else ""


def _cut(grid: Grid) -> list[Indices]:
    """Return the rows of each block. One starts at a row of names, or at a title, that follows numbers."""
    rows = _without_comments(grid, _without_preamble(grid))
    part = as_slice(rows)
    wide = grid.is_wide(rows)
    has_numbers = grid.sizes[part] > 0
    is_prose = ~wide & ~has_numbers
    after_blank = np.roll(grid.widths == 0, 1)[part]
    counts = count(grid.numeric, rows)
    numbers = np.flatnonzero(2 * counts > counts.max())

    starts = _name_columns(grid, rows, numbers, after_blank) & (after_blank | np.append(has_numbers[1:], False))
    starts[1:] |= (after_blank & is_prose)[:-1] & (grid.widths[part][1:] > 1)
    starts |= _repeats_of_header(grid, rows, rows[wide.argmax()], after_blank)
    starts[:-1] |= starts[1:] & is_prose[:-1]  # a title goes with the header below it

    # A header may have several lines, so there must be data since the last start.
    is_data = wide & ~starts & (2 * count_across(grid.numeric[:, as_slice(numbers)])[part] >= max(len(numbers), 1))
    return np.split(rows, [end for start, end in pairwise([0, *np.flatnonzero(starts)]) if is_data[start:end].any()])


def _without_comments(grid: Grid, rows: Indices) -> Indices:
    prose = np.flatnonzero(~grid.is_wide(rows) & (grid.sizes[as_slice(rows)] == 0))
    comments = [k for k in prose if grid.line(rows[k])[0].startswith(COMMENT)]
    return np.delete(rows, comments) if comments else rows


def _without_preamble(grid: Grid) -> Indices:
    """Drop the narrow rows before a blank one or a row of names, as an instrument's settings, however many they are."""
    rows = np.flatnonzero(grid.widths > 0)
    if not len(rows):
        raise grid.refusal("it holds no table.")
    numbers = np.sort(grid.sizes[rows[:SAMPLE]])[-3:][0]  # in a row of the table, strays apart
    first_wide = np.argmax(2 * grid.widths[rows[:SAMPLE]] > numbers)
    if not grid.numeric[rows[first_wide]].any():
        return rows[first_wide:]
    blanks = np.flatnonzero(np.diff(rows[: first_wide + 1]) > 1)
    return rows[blanks[-1] + 1 :] if len(blanks) else rows


def _name_columns(grid: Grid, rows: Indices, numbers: Indices, after_blank: Mask) -> Mask:
    """Mark the rows with distinct words in most columns of ``numbers``, unlike a row of ``<0.1`` or of ``BLQ``."""
    marked = ((2 * count_across(grid.wordy[:, as_slice(numbers)]) > len(numbers)) & (grid.widths > 1))[as_slice(rows)]
    marked &= after_blank | (len(numbers) > 1)
    for k in np.flatnonzero(marked):
        words = {text for text in grid.texts(rows[k], numbers) if any(map(str.isalpha, text))}
        marked[k] = 2 * len(words) > len(numbers)
    return marked


def _repeats_of_header(grid: Grid, rows: Indices, top: int, after_blank: Mask) -> Mask:
    """Mark where the ``top`` row recurs; a second header of doses is known by this alone."""
    if not grid.wordy[top].any() and grid.filled[top, 0]:  # numbers alone may be a function that recurs
        return np.zeros(len(rows), dtype=bool)
    header = grid.line(top)
    is_names = not grid.numeric[top].any() or bool(CORNER.fullmatch(fold(grid.texts(top, [0])[0])))
    word = int(grid.numeric[top].argmin())
    marked = (grid.holds(word, grid.texts(top, [word])[0]) & (grid.sizes == grid.sizes[top]))[as_slice(rows)]
    marked &= is_names | after_blank
    marked[marked] = [grid.line(row) == header for row in rows[marked]]
    return marked


def without_footer(grid: Grid, rows: Indices) -> Indices:
    """Drop the short rows at the end, from the first that is a remark, a ``key: value``, or follows a blank row."""
    if not len(rows) or (usual := grid.usual_width(rows)) <= 1:
        return rows
    end = len(rows)
    for position in range(len(rows) - 1, 0, -1):
        row = rows[position]
        cells = grid.line(row)
        is_short = len(cells) <= max(1, usual / 2)
        is_pair = len(cells) == 2 < usual
        is_setting = (len(cells) <= 2 and cells[0].endswith(":")) or (is_pair and ": " in cells[0])
        if not (is_short or is_pair or is_setting):
            break
        if is_setting or (is_short and _is_remark(grid, row, rows[:position][-SAMPLE:])):
            end = position
    return rows[:end]


def _is_remark(grid: Grid, row: int, data: Indices) -> bool:
    """Say whether a short row is prose, or stands apart from the ``data`` and is unlike them."""
    cells = grid.line(row)
    if not grid.sizes[row] and (":" in cells[0] or " ".join(cells).count(" ") >= SENTENCE):
        return True
    return grid.widths[row - 1] == 0 and grid.wordy[row].any() and not _is_like_data(grid, row, data)


def _is_like_data(grid: Grid, row: int, data: Indices) -> bool:
    """Say whether a short row may be a function with gaps: its name is like the last, or its numbers like the rest."""
    if not (given := grid.numeric[row]).any():
        return False
    above = grid.numbers[data][:, given]
    low = np.fmin.reduce(above)
    high = np.fmax.reduce(above)
    are_near = (np.abs(grid.numbers[row, given] - (low + high) / 2) <= 2 * (high - low)).all()
    return bool(are_near) or stem(grid.line(row)[0]) == stem(grid.line(data[-1])[0])
