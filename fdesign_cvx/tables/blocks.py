"""Cutting a grid into blocks of rows, and choosing the one that is the table."""

from collections.abc import Collection

import numpy as np

from ..arrays import Indices, Mask
from ..errors import argument
from ..labels import listing
from .advice import Doubt
from .cells import fold
from .grid import SAMPLE, Grid, as_slice
from .names import is_axis, is_corner, stem
from .options import Options, matches

MINOR = 4  # a block of another width, with this many times fewer numbers than the largest, is a footer or a legend
COMMENT = ("# ", "```")
SENTENCE = 3  # spaces, which a label seldom has


def one_block(grid: Grid, options: Options, expected: Collection[str]) -> Indices:
    """Return the rows of the block that was asked for, or else of the only one that matters; without its footer."""
    groups: list[list[Indices]] = []
    for piece in _cut(grid, _after_preamble(grid), has_titles=not expected):
        if groups and _continues(grid, groups[-1][0], piece, may_repeat=bool(expected or options.rows)):
            groups[-1].append(piece[1:])
        else:
            groups.append([piece])
    blocks = [np.concatenate(pieces) if len(pieces) > 1 else pieces[0] for pieces in groups]
    tables = _major(grid, blocks, expected) if len(blocks) > 1 else blocks
    titles = [_title(grid, table) for table in tables]
    if options.block is not None:
        numbered = [(str(number), title) for number, title in enumerate(titles, 1)]
        if (found := matches(numbered, str(options.block))).sum() != 1:
            known = listing((" ".join(names).strip() for names in numbered), 12)
            raise grid.refusal(f"{argument('block', options.block)} must name one of the tables: {known}.")
        return _without_footer(grid, tables[found.argmax()])
    if len(tables) > 1:
        places = [f"{title or 'one'} from row {table[0] + 1}" for title, table in zip(titles, tables)]
        remedies = [(f"{title or f'Table {k}'}?", {"block": k}) for k, title in enumerate(titles, 1)]
        raise Doubt(grid.refusal(f"it holds {len(tables)} tables: {listing(places, 12)}."), *remedies)
    return _without_footer(grid, tables[0])


def _after_preamble(grid: Grid) -> Indices:
    """Return the rows that hold anything but comments, or an instrument's settings above a blank row or the names."""
    rows = np.flatnonzero(grid.widths > 0)
    if not len(rows):
        raise grid.refusal("it holds no table.")
    prose = np.flatnonzero(~grid.is_wide(rows) & (grid.sizes[as_slice(rows)] == 0))
    if comments := [k for k in prose if grid.line(rows[k])[0].startswith(COMMENT)]:
        rows = np.delete(rows, comments)
    numbers = np.sort(grid.sizes[rows[: 3 * SAMPLE]])[-3:][0]  # in a row of the table, strays apart
    first = np.argmax(2 * grid.widths[rows[: 3 * SAMPLE]] > numbers)
    blanks = np.flatnonzero(np.diff(rows[: first + 1], prepend=-2) > 1)
    return rows[blanks[-1] if grid.sizes[rows[first]] else first :]


def _cut(grid: Grid, rows: Indices, has_titles: bool) -> list[Indices]:
    """Return the rows of each block. One starts at a row of names, or at a title that stands apart."""
    part = as_slice(rows)
    is_blank = grid.widths == 0
    after_blank = np.roll(is_blank, 1)[part]
    is_lone = grid.widths[part] == 1
    wide = grid.is_wide(rows)
    is_head = _rows_of_names(grid, rows, after_blank) | _repeats(grid, rows, rows[wide.argmax()], after_blank)
    if has_titles:
        is_head |= is_lone & ~wide & (after_blank | np.roll(is_blank, -1)[part])
    if not is_head[1:].any():
        return [rows]
    data = np.flatnonzero(~is_head & (wide | (~is_lone & (grid.sizes[part] > 0))))
    starts = []
    passed = 0  # rows of data above the last head
    for head in np.flatnonzero(is_head):
        above = int(np.searchsorted(data, head))
        # One row of numbers right above a header is a line of it, and no block.
        if above - passed > (0 if after_blank[head] else 1):
            starts.append(data[above - 1] + 1)  # captions go with the header below them
        passed = above
    return np.split(rows, starts)


def _rows_of_names(grid: Grid, rows: Indices, after_blank: Mask) -> Mask:
    """Mark the rows with distinct words where the next or the last has its numbers, unlike a row of ``BLQ``."""
    sizes = grid.sizes[as_slice(rows)]
    marked = np.zeros(len(rows), dtype=bool)
    for shift in 1, -1:
        theirs = np.roll(sizes, shift)
        for k in np.flatnonzero((2 * sizes < theirs) & (after_blank | (theirs > 1))).tolist():
            places = grid.wordy[rows[k]] & grid.numeric[rows[(k - shift) % len(rows)]]
            if 2 * places.sum() > theirs[k] and grid.widths[rows[k]] > 1:
                words = {text for text in grid.texts(rows[k], places) if any(map(str.isalpha, text))}
                marked[k] |= 2 * len(words) > theirs[k]
    marked[-1] &= after_blank[-1] or not sizes[-1]  # with a number, and nothing below it, it is data with gaps
    return marked


def _repeats(grid: Grid, rows: Indices, top: int, after_blank: Mask) -> Mask:
    """Mark where the ``top`` row recurs, whatever its corner holds; a second header of doses is known by this alone."""
    corner, *names = grid.texts(top, slice(None))
    if grid.numeric[top, 0] or not any(names):  # numbers alone may be a function that recurs
        return np.zeros(len(rows), dtype=bool)
    marked = grid.ends_like(top, rows)
    if grid.sizes[top]:  # a function may have the same numbers, so it takes two more signs
        is_apart = after_blank[marked]
        has_corner = np.array(grid.texts(rows[marked], 0)) == corner
        is_long = grid.sizes[top] > 2
        is_no_name = is_corner(corner) or not corner
        marked[marked] = (is_apart & has_corner) | (is_apart & is_long) | (has_corner & is_no_name)
    marked[marked] = [grid.texts(row, slice(1, None)) == names for row in rows[marked]]
    return marked


def _continues(grid: Grid, before: Indices, block: Indices, may_repeat: bool) -> bool:
    """Say whether a block is more of one before it, as in joined exports: the same header, no title, new rows."""
    before = before[grid.is_wide(before[:SAMPLE]).argmax() :]
    if grid.line(before[0]) != grid.line(block[0]):
        return False
    is_another_scan = grid.widths[block[0] - 1] == 0 and is_axis(grid.line(block[0])[0])
    old, new = ([grid.line(row)[0] for row in rows[1:4]] for rows in (before, block))
    return may_repeat or (old != new and not is_another_scan)


def _major(grid: Grid, blocks: list[Indices], expected: Collection[str]) -> list[Indices]:
    """Return the blocks that have most of the expected names, and are as wide as the largest or nearly as large."""
    wanted = set(map(fold, expected))
    hits = [len(wanted.intersection(fold(text) for row in rows[:5] for text in grid.line(row))) for rows in blocks]
    blocks = [rows for rows, found in zip(blocks, hits) if found == max(hits)]
    sizes = np.array([grid.sizes[as_slice(rows)].sum() for rows in blocks])
    widths = np.array([grid.widths[as_slice(rows)].max() for rows in blocks])
    is_major = (MINOR * sizes >= sizes.max()) | ((widths == widths[sizes.argmax()]) & (sizes > 0))
    return [rows for rows, major in zip(blocks, is_major) if major]


def _title(grid: Grid, rows: Indices) -> str:
    """Return the lone cell above a block, if there is one."""
    above = np.flatnonzero(grid.widths[: rows[grid.is_wide(rows[:SAMPLE]).argmax()]])[-1:]
    return grid.line(above[0])[0] if len(above) and grid.widths[above[0]] == 1 else ""


def _without_footer(grid: Grid, rows: Indices) -> Indices:
    """Drop the short rows at the end, from the first that is a ``key: value``, or prose, or stands apart."""
    wide = grid.is_wide(rows)
    has_pairs = grid.widths[rows[wide.argmax()]] <= 2
    end = len(rows)
    for position in range(len(rows) - 1, 0, -1):
        row = rows[position]
        cells = grid.line(row)
        is_setting = len(cells) <= 2 and (cells[0].endswith(":") or (": " in cells[0] and not has_pairs))
        if wide[position] and not is_setting and (len(cells) > 2 or has_pairs):
            break
        is_prose = not grid.sizes[row] and (":" in cells[0] or " ".join(cells).count(" ") >= SENTENCE)
        is_apart = not grid.widths[row - 1] and grid.wordy[row].any()
        if is_setting or (not wide[position] and (is_prose or (is_apart and not _is_like(grid, row, rows[:position])))):
            end = position
    return rows[:end]


def _is_like(grid: Grid, row: int, data: Indices) -> bool:
    """Say whether a short row may be a function with gaps: its name is like the last, or its numbers like the rest."""
    given = grid.numeric[row]
    above = grid.numbers[data[-SAMPLE:]][:, given]
    distances = np.fmin.reduce(np.abs(above - grid.numbers[row, given]))
    are_near = (distances <= np.fmax.reduce(above) - np.fmin.reduce(above)).all()
    return bool(given.any() and (are_near or stem(grid.line(row)[0]) == stem(grid.line(data[-1])[0])))
