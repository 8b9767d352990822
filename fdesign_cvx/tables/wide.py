"""A table with a column for each point, or for each function: its labels, and its block of numbers."""

import re

import numpy as np
import pandas as pd

from ..arrays import Floats, Indices, Mask
from ..errors import InputError, argument
from ..labels import Labels, listing
from .advice import Doubt, Remedy
from .cells import fold
from .gaps import without_gaps
from .grid import Grid, as_slice
from .layout import Layout, find_table
from .long import refuse_long_form
from .names import AXIS, CORNER, IDENTIFIER, are_moments, in_series, quantities
from .options import Options, chosen, matches
from .signs import FEW, MOSTLY, is_counting, is_even, is_ordered
from .summaries import not_summaries
from .suspects import names_the_rest, refuse_strangers

QUANTITY = re.compile(r"\W{0,2}\d+([.,]\d+)?\s?\D{0,8}")  # a number with a unit, a bracket or a sign of its own
SCAN = 4  # times as many rows as columns, from which an unnamed axis is more likely the points
SAMPLE = 100  # rows or columns that show what the rest are like


def read_wide(grid: Grid, options: Options) -> pd.DataFrame:
    """Return the chosen numbers, as they lie in the file. Lines that the user chose by name are not questioned."""
    layout = find_table(grid, options)
    if not options.columns:
        refuse_long_form(layout, options)
    naming = _label_columns(layout, options)
    index = _index(layout, naming)
    others = np.flatnonzero(~naming)
    names = _column_names(layout, others, options)

    label_titles = [layout.titles[k] for k in np.flatnonzero(naming)]
    used_rows, used_columns = options.select(grid.name, index, names, label_titles)
    used_columns &= _hold_values(layout, others, used_columns, options)
    rows = layout.rows if used_rows.all() else layout.rows[used_rows]
    columns: Indices = others[used_columns]

    if not (options.rows or options.columns):
        _refuse_second_table(layout, naming)

    values = grid.block(rows, layout.columns[columns])
    frame = pd.DataFrame(values, index if used_rows.all() else index[used_rows], names[used_columns], copy=False)
    if not options.rows and not (stay := not_summaries(grid, frame, "row")).all():  # first, as totals often have gaps
        frame = frame[stay]
        rows = rows[stay]
    if not (options.rows or options.columns or options.transpose or options.labels):
        _refuse_transposed(grid, frame, bool(layout.names))
    frame, columns = _without_gaps(layout, options, frame, rows, columns)
    if not options.columns and not (stay := not_summaries(grid, frame.T, "column")).all():
        frame = frame.loc[:, stay]
        columns = columns[stay]

    row_role, column_role = ("point", "function") if options.transpose else ("function", "point")
    if not options.columns:
        refuse_strangers(grid, frame.T, "column", column_role)
    if not options.rows and (options.transpose or options.columns != ("*",)):  # features may be of any scale
        refuse_strangers(grid, frame, "row", row_role)
    if layout.names:
        frame.columns = _header(layout, columns)
    return frame


def _without_gaps(
    layout: Layout, options: Options, frame: pd.DataFrame, rows: Indices, columns: Indices
) -> tuple[pd.DataFrame, Indices]:
    """Return what stays of a frame, and of its ``columns``."""
    grid = layout.grid

    def bad_cell(row: int, column: int, advice: str) -> InputError:
        names = None if isinstance(frame.index, pd.RangeIndex) else frame.index[row], layout.titles[columns[column]]
        return grid.bad_cell(rows[row], layout.columns[columns[column]], names, advice)

    may_be_header = not layout.names and frame.iloc[0].isna().any()
    remedies = [("Is the first row names?", {"header": True})] if may_be_header else []
    whole_rows, whole_columns = without_gaps(grid, frame.to_numpy(), options, bad_cell, *remedies)
    if whole_rows.all() and whole_columns.all():
        return frame, columns
    return frame.loc[whole_rows, whole_columns], columns[whole_columns]


def _index(layout: Layout, naming: Mask) -> pd.Index:
    parts = [layout.grid.index(as_slice(layout.rows), column) for column in layout.columns[naming]]
    if not parts:
        return pd.RangeIndex(len(layout.rows))
    index = pd.MultiIndex.from_arrays(parts) if len(parts) > 1 else parts[0]
    return index.set_names([layout.titles[k] or None for k in np.flatnonzero(naming)])


def _column_names(layout: Layout, columns: Indices, options: Options) -> pd.Index:
    """Return the names by which columns are chosen. Without a header, those that are not labels count from 0."""
    if not layout.names:
        return pd.Index(columns) if options.labels else pd.RangeIndex(len(columns))
    return _header(layout, columns) if layout.settings else pd.Index([layout.titles[k] for k in columns])


def _header(layout: Layout, columns: Indices) -> pd.Index:
    """Return the first line of the header that tells some columns apart, or else all its lines together."""
    assert layout.names
    top, places = layout.names
    lines = [layout.grid.index(row, places[columns]) for row in (top, *layout.settings)]
    distinct = [line for line in lines if line.is_unique or len(lines) == 1]
    return distinct[0] if distinct else pd.MultiIndex.from_arrays(lines)


def _label_columns(layout: Layout, options: Options) -> Mask:
    """Mark the columns that name the rows: the text before the numbers, or an axis or an id, or else any text."""
    positions = np.arange(len(layout.columns))
    if options.labels:
        names: Labels = layout.titles if layout.names else range(len(positions))
        return chosen(layout.grid.name, "column", names, options.labels)
    numeric = layout.numeric
    if not numeric.any():
        advice = f"The file has no column of numbers. A list of candidates needs a {argument('formula')}."
        raise layout.grid.bad_cell(layout.rows[-1], layout.columns[-1], (None, None), advice)
    if layout.settings and (start := layout.grid.numeric[layout.settings[0], layout.columns].argmax()) > 1:
        return positions < start  # a point would have a setting
    text = np.array([not numeric[k] and not _is_spoilt(layout, k) for k in range(len(numeric))])
    if not numeric[0]:
        return text & (positions < numeric.argmax())
    if numeric.sum() > 1 and _first_names_rows(layout, options):
        if options.transpose and _is_id(layout) and AXIS.fullmatch(fold(layout.titles[1])):
            return positions == 1
        return (positions == 0) | (text & (positions <= numeric[1:].argmax()))
    complete = [k for k in positions[text] if layout.grid.filled[layout.rows, layout.columns[k]].all()]
    return np.isin(positions, complete[:1])


def _is_id(layout: Layout) -> bool:
    return bool(layout.names and IDENTIFIER.fullmatch(fold(layout.titles[0])))


def _first_names_rows(layout: Layout, options: Options) -> bool:
    """Say whether a first column of numbers names the rows; stop if it is unclear."""
    grid = layout.grid
    title = layout.titles[0]
    first = grid.numbers[layout.rows, layout.columns[0]]
    if _is_id(layout) or (options.transpose and AXIS.fullmatch(fold(title))):
        return True
    if options.columns:
        is_left_out = not any(matches([title], pattern)[0] for pattern in options.columns)
        return bool(layout.names and is_left_out and layout.numeric.all() and len(np.unique(first)) == len(first))
    if title[:1].isdigit() or options.excludes(title or "0"):
        return False
    columns = np.flatnonzero(layout.numeric)[:SAMPLE]
    lines = grid.block(layout.rows[:SAMPLE], layout.columns[columns]).T
    names = [layout.titles[k] for k in columns] if layout.names else None
    labels = {"labels": title or "0"}
    remedies: list[Remedy] = [("Does it name the rows?", labels), ("Is it data?", {"columns": "*"})]
    if not options.transpose:
        remedies.append(("Are its numbers the points?", labels | {"transpose": True}))
    return names_the_rest(grid, lines, names, f"column {title!r}" if title else "the first column", *remedies)


def _is_spoilt(layout: Layout, column: int) -> bool:
    """Say whether a column with few numbers or none is meant as data, and must not pass for names or remarks."""
    grid = layout.grid
    cells = as_slice(layout.rows), layout.columns[column]
    numbers = grid.numbers[cells][grid.numeric[cells]]
    if column < layout.numeric.argmax() and not (numbers % 1).any():
        is_suspect = False  # names come before the numbers, and may be whole numbers themselves
    else:
        is_suspect = len(numbers) > 0 or bool(grid.filled[cells].any() and not grid.wordy[cells].any())
    texts = grid.texts(layout.rows[:SAMPLE], layout.columns[column])
    if column == 0:
        return is_suspect and len(set(texts)) < len(texts)
    are_quantities = 2 * sum(bool(QUANTITY.fullmatch(text)) for text in texts) > len(texts)
    is_lost_point = len(set(texts)) == 1 and bool(in_series(layout.titles)[column])  # all empty, or all BLQ
    return is_suspect or are_quantities or is_lost_point


def _hold_values(layout: Layout, columns: Indices, used: Mask, options: Options) -> Mask:
    """Mark the columns that hold neither remarks nor, beside other labels, an id."""
    holds = np.array([layout.numeric[k] or _is_spoilt(layout, k) for k in columns], dtype=bool)
    holds &= (columns > 0) | (not _is_id(layout)) | bool(options.columns)
    if not (holds & used).any():
        raise layout.grid.refusal("none of the chosen columns holds numbers.")
    if remarks := [layout.titles[k] or f"column {k + 1}" for k in columns[used & ~holds]]:
        layout.grid.note(f"left out, as they hold no values: {listing(remarks)}.")
    return holds


def _refuse_transposed(grid: Grid, frame: pd.DataFrame, has_header: bool) -> None:
    """Instruments write a row for each time or wavelength, and these are seldom the functions."""
    top = frame.iloc[:SAMPLE, :SAMPLE]
    if (numbered := in_series(top.index.get_level_values(-1).tolist())).mean() >= MOSTLY:
        top = top[numbered]  # a row of something else, as "fat" above the wavelengths, must not hide them
    index = top.index.get_level_values(-1)
    steps = quantities(index.tolist())
    if not (are_moments(index) if steps is None else is_ordered(steps)):
        return
    has_points = has_header and (quantities(frame.columns[:2]) is not None or are_moments(frame.columns[:2]))
    corner = fold(index.name or "")
    is_named = bool(corner and CORNER.fullmatch(corner))
    if is_named and (steps is None or has_points or AXIS.fullmatch(corner) or corner.startswith("year")):
        is_scan = bool(AXIS.fullmatch(corner))
    elif steps is not None:
        is_tall = len(frame) > SCAN * frame.shape[1] and not is_counting(steps)
        is_scan = is_tall or not (has_points or _may_be_ids(steps))
        if is_named:  # "sample" may be said of the header, if the numbers run along the first column
            is_scan = is_scan and _are_curves(top.to_numpy()) and bool(is_even(steps) or not _may_be_ids(steps))
    else:  # days are often the functions, as when stations are to be chosen
        is_scan = not has_points and _are_curves(top.to_numpy())
        if not (is_scan or has_points):
            grid.note(f"each date or time is taken for a function; if a point, give {argument('transpose', True)}.")
    if is_scan:
        step = index.name if AXIS.fullmatch(corner) or (corner and not is_named) else "step of its first column"
        as_functions = {"labels": index.name} if index.name else {"rows": "*"}
        remedies = ("Are those points?", {"transpose": True}), ("Are they functions?", as_functions)
        raise Doubt(grid.refusal(f"it has a row for each {step}."), *remedies)


def _may_be_ids(steps: Floats) -> bool:
    """Ids are whole, not round, and go up by one; or unevenly, where some are left out."""
    strides = len(steps) >= FEW and abs(steps[1] - steps[0]) > 1 and is_even(steps)
    return bool((steps % 5).any() and not (steps % 1).any() and not strides)


def _are_curves(columns: Floats) -> bool:
    """Say whether columns run smoothly: a row is nearer to the next than to the mean of all."""
    columns = columns[np.isfinite(columns).all(axis=1)]
    return len(columns) > FEW and np.mean(np.diff(columns, axis=0) ** 2) < columns.var(axis=0).mean()


def _refuse_second_table(layout: Layout, naming: Mask) -> None:
    """Stop where the rows' names start again, further right or after a blank row, as for standard errors."""
    grid = layout.grid
    rows = layout.rows
    first = layout.columns[naming.argmax()]
    if not naming.any() or len(rows) < 2 or not grid.codes[as_slice(rows), first].all():
        return
    names = grid.texts(rows[:SAMPLE], first)
    for other in layout.columns[~naming & ~layout.numeric]:
        if grid.texts(rows[:SAMPLE], other) == names and other < layout.columns[layout.numeric][-1]:
            problem = f"column {other + 1} starts a second table. Delete one, or choose its {argument('columns')}."
            raise Doubt(grid.refusal(problem), ("Are both points?", {"columns": "*"}))
    below = rows[np.argmax(np.diff(rows) > 1) + 1 :]
    size = min(len(rows) - len(below), SAMPLE)
    if naming.sum() == 1 and len(set(names[:size])) > 1 and grid.texts(below[:size], first) == names[:size]:
        problem = f"row {below[0] + 1} starts a second table. Delete one, or give it a title."
        raise Doubt(grid.refusal(problem), ("Are both functions?", {"rows": "*"}))
