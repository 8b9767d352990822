"""A table with a column for each point: its labels, and its block of numbers."""

import re
import shlex

import numpy as np
import pandas as pd

from ..arrays import Indices, Mask
from ..labels import Labels, listing
from .cells import fold
from .layout import Layout
from .names import AXIS, CORNER, IDENTIFIER, are_settings, in_families, is_ordered
from .selection import Selection, matches
from .suspects import long_form, refuse_strangers, without_summaries

QUANTITY = re.compile(r"\W{0,2}\d+([.,]\d+)?\s?\D{0,8}")  # a number with a unit, a bracket or a sign of its own
MEND = "Every cell needs a finite number: mend it, or use --exclude (or --labels, if the column holds names)."
HEADER = " If the row holds names, give --header."


def read_wide(layout: Layout, selection: Selection, transposed: bool) -> pd.DataFrame:
    """Return the chosen numbers, as they lie in the file."""
    grid, titles = layout.grid, layout.titles
    names: Labels = titles if layout.names else range(len(titles))
    naming = selection.chosen("column", names, selection.labels) if selection.labels else _naming(layout, selection)
    if not layout.names and not selection.labels:  # the columns of numbers count from 0
        names = np.where(naming, -1, np.cumsum(~naming) - 1).tolist()
    index = _index(layout, naming)
    chosen_rows, chosen_columns = selection.masks(index, names)
    kept = _value_columns(layout, np.flatnonzero(chosen_columns & ~naming))
    if not selection.columns:
        _refuse_long_form(layout, np.union1d(kept, np.flatnonzero(naming)))
    if not (selection.rows or selection.columns):
        _refuse_second_table(layout, naming)
        if not (transposed or selection.labels):
            _refuse_transposed(layout, index)
    header = grid.labels(layout.names[0], layout.names[1][kept]) if layout.names else [names[k] for k in kept]
    rows, columns = layout.rows[chosen_rows], layout.columns[kept]
    frame = pd.DataFrame(grid.block(rows, columns), index[chosen_rows], pd.Index(header), copy=False)

    if not selection.rows:
        frame, used = without_summaries(grid, frame, "row")
        rows = rows[used]
    if not (finite := np.isfinite(frame.to_numpy())).all():
        row, column = np.argwhere(~finite)[0]
        cell = frame.index[row] if naming.any() else None, titles[kept[column]]
        raise grid.bad_cell(rows[row], columns[column], cell, MEND if row or layout.names else MEND + HEADER)
    if not selection.columns:
        _refuse_placeholders(layout, frame, rows, columns)
        frame = without_summaries(grid, frame.T, "column")[0].T
    if not (selection.rows if transposed else selection.columns):
        refuse_strangers(grid, frame.T if transposed else frame, "row" if transposed else "column")
    return frame


def _index(layout: Layout, naming: Mask) -> pd.Index:
    parts = [layout.grid.labels(layout.rows, column) for column in layout.columns[naming]]
    if not parts:
        return pd.RangeIndex(len(layout.rows))
    index = pd.MultiIndex.from_arrays(parts) if len(parts) > 1 else pd.Index(parts[0])
    return index.set_names([layout.titles[k] or None for k in np.flatnonzero(naming)])


def _naming(layout: Layout, selection: Selection) -> Mask:
    """Mark the columns that name the rows: the text before the numbers, or an identifier, or else any text."""
    numeric, naming = layout.numeric, np.zeros(len(layout.columns), dtype=bool)
    if not numeric.any():
        raise layout.grid.refusal("it holds no column of numbers. For a list of candidates, give a --formula.")
    words = [k for k in np.flatnonzero(~numeric).tolist() if not _is_spoilt_data(layout, k)]
    complete = [k for k in words if layout.grid.filled[layout.rows, layout.columns[k]].all()]
    if not numeric[0]:
        naming[[k for k in words if k < numeric.argmax()]] = True
    elif numeric.sum() > 1 and _first_names_rows(layout, selection):
        naming[0] = True
        naming[[k for k in words if k <= numeric[1:].argmax()]] = True
    else:
        naming[complete[:1]] = True
    return naming


def _first_names_rows(layout: Layout, selection: Selection) -> bool:
    """Say whether a first column of numbers names the rows; stop if it is unclear."""
    grid, title = layout.grid, layout.titles[0]
    first = grid.numbers[layout.rows, layout.columns[0]]
    if layout.names and IDENTIFIER.fullmatch(fold(title)):
        return True
    if selection.columns:
        left_out = not any(matches([title], pattern)[0] for pattern in selection.columns)
        return bool(layout.names and left_out and layout.numeric.all() and len(np.unique(first)) == len(first))
    if any(matches([title or 0], pattern)[0] for pattern in selection.exclude):
        return False
    if layout.names and (CORNER.fullmatch(fold(title)) or in_families(layout.titles)[0]):
        return bool(CORNER.fullmatch(fold(title)))
    others = grid.block(layout.rows[:1000], layout.columns[layout.numeric][1:50]).T
    verdict = np.isfinite(first).all() and are_settings(first[:1000], others)
    shown = f"column {title!r}" if title else "the first column"
    if verdict is None:
        options = f"--labels {shlex.quote(title or '0')} if it names them, or else --columns '*'"
        raise grid.refusal(f"{shown} may name the rows, or be data. Give {options}.")
    if verdict:
        grid.note(f"{shown} is taken for the names of the rows; if it is data, give --columns '*'.")
    return bool(verdict)


def _is_spoilt_data(layout: Layout, column: int) -> bool:
    """Say whether a column with few numbers or none is meant as data, and must not pass for names or remarks."""
    grid, cells = layout.grid, (layout.rows, layout.columns[column])
    numbers, filled = grid.numbers[cells][grid.numeric[cells]], grid.filled[cells]
    if column < layout.numeric.argmax() and not (numbers % 1).any():
        suspect = False  # names come before the numbers, and may be whole numbers themselves
    else:
        suspect = len(numbers) > 0 or (filled.any() and not grid.wordy[cells].any())
    texts = grid.texts(layout.rows[:50], cells[1])
    quantities = 2 * sum(bool(QUANTITY.fullmatch(text)) for text in texts) > len(texts)
    if column == 0:
        return suspect and len(set(texts)) < len(texts)
    return suspect or quantities or (not filled.any() and bool(in_families(layout.titles)[column]))


def _value_columns(layout: Layout, kept: Indices) -> Indices:
    """Drop the columns of remarks."""
    grid, titles = layout.grid, layout.titles
    if remarks := [k for k in kept[~layout.numeric[kept]] if not _is_spoilt_data(layout, k)]:
        grid.note(f"left out, as they hold no numbers: {listing(titles[k] or f'column {k + 1}' for k in remarks)}.")
    if not len(kept := np.setdiff1d(kept, remarks)):
        raise grid.refusal("none of the chosen columns holds numbers.")
    return kept


def _refuse_long_form(layout: Layout, kept: Indices) -> None:
    grid, numeric = layout.grid, layout.numeric[kept]
    titles = [layout.titles[k] if layout.names else str(k) for k in kept]
    if len(kept) > 12 or (in_families(titles).any() if layout.names else numeric.all()):
        return
    cells = [
        (grid.numbers if number else grid.codes)[layout.rows, k] for number, k in zip(numeric, layout.columns[kept])
    ]
    if found := long_form(pd.DataFrame(dict(zip(titles, cells)))):
        option = f"give --long {shlex.quote(','.join(found))}" if layout.names else "add a header and give --long"
        raise grid.refusal(
            f"it seems to have a row for each value. If so, {option} (function, point, value); if each column of "
            "numbers is a point, give --columns '*'."
        )


def _refuse_placeholders(layout: Layout, frame: pd.DataFrame, rows: Indices, columns: Indices) -> None:
    values = frame.to_numpy()
    if (least := values.min()) in (-999, -9999, -99999) and values[values > least].min(initial=0) > least / 10:
        row, column = np.argwhere(values == least)[0]
        advice = "If that stands for a missing number, mend it; if not, give --columns '*'."
        raise layout.grid.bad_cell(rows[row], columns[column], (None, frame.columns[column]), advice)


def _refuse_transposed(layout: Layout, index: pd.Index) -> None:
    """Instruments write a row for each time or wavelength, and these are seldom the functions."""
    if AXIS.fullmatch(fold(index.name)) and index.dtype.kind in "if" and is_ordered(index.to_numpy()[None])[0]:
        raise layout.grid.refusal(
            f"it has a row for each {index.name}. If these are the points, give --transpose; if each row is a "
            f"function, give --labels {shlex.quote(str(index.name))}."
        )


def _refuse_second_table(layout: Layout, naming: Mask) -> None:
    """Stop where the rows' names start again, after a gap or further right, as for a table of standard errors."""
    grid, rows, column = layout.grid, layout.rows, layout.columns[naming.argmax()]
    if not naming.any() or len(rows) < 2 or not (names := grid.codes[rows, column]).all():
        return
    for other in layout.columns[~naming & ~layout.numeric]:
        if np.array_equal(grid.codes[rows, other], names) and other < layout.columns[layout.numeric][-1]:
            raise grid.refusal(f"column {other + 1} starts a second table. Keep one, or give --columns PATTERN.")
    size = int(np.argmax(np.diff(rows) > 1)) + 1
    if naming.sum() == 1 and len(set(names[:size])) > 1 and np.array_equal(names[:size], names[size : 2 * size]):
        raise grid.refusal(f"row {rows[size] + 1} starts a second table. Keep one, or give --rows '*' to use both.")
