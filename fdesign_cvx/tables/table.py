"""Reading a table of numbers with its labels."""

import re
import shlex
from collections.abc import Hashable, Sequence
from fnmatch import fnmatchcase
from pathlib import Path

import numpy as np
import pandas as pd

from .. import checks
from ..arrays import Floats, Indices, Mask
from ..errors import InputError
from ..labels import Labels, listing, show
from .cells import fold
from .formats import File, file_name, read_grid
from .grid import log
from .layout import CORNER, IDENTIFIER, Layout, find_table, naming_signs
from .records import read_long
from .suspects import in_families, long_form, strangers, summaries

Patterns = str | Sequence[str]
QUANTITY = re.compile(r"\W{0,2}\d[\d.,]*\s?\D{0,8}")  # a number with a unit, a bracket or a sign of its own


def read_table(
    path: File,
    *,
    columns: Patterns = (),
    rows: Patterns = (),
    exclude: Patterns = (),
    labels: Patterns = (),
    long: Patterns = (),
    transpose: bool = False,
    header: bool | None = None,
    sheet: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
) -> pd.DataFrame:
    """Read a table of numbers, as people save them, into a labelled DataFrame.

    Titles, units and blank rows are passed over. What is unclear, such as a column that may not be a point, is an
    `InputError` that names the option that settles it; ``--columns`` there is ``columns=`` here.

    Parameters
    ----------
    path
        CSV, TSV, a workbook, Parquet, JSON Lines or ``.npy``; ``"-"`` is standard input.
    columns, rows
        Names or patterns, such as ``"x_*"``, of the file's columns or rows to use. These are then not questioned, so
        read a matrix of features with ``columns="*"``.
    exclude
        Names or patterns of columns to leave out; or of rows, where no column matches.
    labels
        The columns that name the rows. By default those of text, or a first column that is an identifier.
    long
        ``(function, point, value)``: the columns of a file with a row for each value. ``"a+b"`` joins two.
    transpose
        True if the file has a column for each function.
    header
        Whether the first row names the columns; by default, judged from the cells.
    sheet
        The sheet of a workbook that has several tables.
    decimal
        ``"."`` or ``","``, for a file in which every number, like 1,234, can be read either way.
    encoding
        The code page of a text file that is not Unicode; by default Windows-1252.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "trial.csv")
    ...     _ = path.write_text("Trial 7\\n\\ncurve;low;high\\na;0,5;1\\nb;1,5;4\\n")
    ...     read_table(path).to_dict("index")
    {'a': {'low': 0.5, 'high': 1.0}, 'b': {'low': 1.5, 'high': 4.0}}
    """
    name = file_name(path)
    columns, rows, exclude, labels = ([p] if isinstance(p, str) else list(p) for p in (columns, rows, exclude, labels))
    if decimal is not None:
        checks.choice("decimal", decimal, (".", ","))
    if name.lower().endswith(".npy"):
        frame = _array(path)
        frame = frame.iloc[_selection(name, frame.index, frame.columns, rows, columns, exclude)]
    elif long:
        frame = read_long(read_grid(path, sheet=sheet, decimal=decimal, encoding=encoding), long)
        frame = frame.iloc[_selection(name, frame.index, frame.columns, rows, columns, exclude)]
    else:
        layout = find_table(read_grid(path, sheet=sheet, decimal=decimal, encoding=encoding), header)
        frame = _wide(layout, rows, columns, exclude, labels, transpose)
    if long and np.isnan(values := frame.to_numpy()).any():
        row, column = np.argwhere(np.isnan(values))[0]
        raise InputError(
            f"{name}: {show(frame.index[row])} has no value at {show(frame.columns[column])}, one of "
            f"{np.isnan(values).sum():,} such gaps. Every function needs every point: interpolate, or use --exclude."
        )
    return frame.T if transpose else frame


def _array(path: File) -> pd.DataFrame:
    try:
        values = np.load(Path(path), mmap_mode="r", allow_pickle=False)
    except (OSError, ValueError, EOFError) as error:
        raise InputError(f"{path} cannot be read as an array of numbers: {error}") from None
    return pd.DataFrame(checks.matrix(str(path), values, "rows and columns of numbers"), copy=False)


def _matches(names: Labels, pattern: str) -> Mask:
    """Mark the names that equal a pattern or, if none does, that match it in any case."""
    parts = [[show(part) for part in (*name, name)] if isinstance(name, tuple) else [show(name)] for name in names]
    exact = np.array([pattern in texts for texts in parts], dtype=bool)
    if exact.any():
        return exact
    return np.array([any(fnmatchcase(text.lower(), pattern.lower()) for text in texts) for texts in parts], dtype=bool)


def _chosen(file: str, kind: str, names: Labels, patterns: list[str]) -> Mask:
    chosen = np.full(len(names), not patterns)
    for pattern in patterns:
        if not (found := _matches(names, pattern)).any():
            raise InputError(f"{file}: no {kind} matches {pattern!r}; the {kind}s are {listing(names, 12)}.")
        chosen |= found
    return chosen


def _selection(
    file: str, row_names: Labels, column_names: Labels, rows: list[str], columns: list[str], exclude: list[str]
) -> tuple[Indices | slice, Indices | slice]:
    """Return the rows and the columns to use; a slice for all, so that nothing is copied."""
    kept_rows, kept_columns = _chosen(file, "row", row_names, rows), _chosen(file, "column", column_names, columns)
    for pattern in exclude:
        if (found := _matches(column_names, pattern)).any():
            kept_columns &= ~found
        elif (found := _matches(row_names, pattern)).any():
            kept_rows &= ~found
        else:
            raise InputError(f"{file}: no column or row matches {pattern!r}; the columns are {listing(column_names)}.")
    if not (kept_rows.any() and kept_columns.any()):
        raise InputError(f"{file}: --exclude leaves nothing of the table.")
    first, second = (slice(None) if kept.all() else np.flatnonzero(kept) for kept in (kept_rows, kept_columns))
    return first, second


def _wide(
    layout: Layout, rows: list[str], columns: list[str], exclude: list[str], labels: list[str], transpose: bool
) -> pd.DataFrame:
    grid, titles = layout.grid, layout.titles()
    names: Labels = titles if layout.names else range(len(titles))
    naming = _chosen(grid.name, "column", names, labels) if labels else _label_columns(layout, columns, exclude)
    if not layout.names and not labels:  # the columns of numbers count from 0
        names = [-1 if label else k for k, label in zip(np.cumsum(~naming) - 1, naming)]
    parts = [grid.labels(layout.rows, column) for column in layout.columns[naming]]
    index = pd.RangeIndex(len(layout.rows))
    if parts:
        index = pd.MultiIndex.from_arrays(parts) if len(parts) > 1 else pd.Index(parts[0])
        index.names = [title or None for title, label in zip(titles, naming) if label]
    kept_rows, kept_columns = _selection(grid.name, index, names, rows, columns, exclude)
    kept = np.arange(len(names))[kept_columns]
    kept = _value_columns(layout, kept[~naming[kept]], bool(columns))
    index, places = index[kept_rows], (layout.rows[kept_rows], layout.columns[kept])
    if not columns and layout.names:
        _refuse_long_form(layout, np.union1d(kept, np.flatnonzero(naming)))

    header: Labels = grid.labels(layout.names[0], layout.names[1][kept]) if layout.names else [names[k] for k in kept]
    values = np.ascontiguousarray(grid.numbers.T[places[1]][:, places[0]].T)
    used_rows = ~_summaries(grid.name, values, index.tolist(), "row", bool(rows))
    if not (finite := np.isfinite(values) | ~used_rows[:, None]).all():
        row, column = np.argwhere(~finite)[0]
        cell = index[row] if parts else None, titles[kept[column]]
        advice = "Every cell needs a finite number: mend it, or use --exclude (or --labels, if the column holds names)."
        raise grid.bad_cell(places[0][row], places[1][column], cell, advice)
    frame = pd.DataFrame(values, index, pd.Index(header), copy=False)
    return _screened(grid.name, frame if used_rows.all() else frame[used_rows], bool(rows), bool(columns), transpose)


def _label_columns(layout: Layout, columns: list[str], exclude: list[str]) -> Mask:
    """Mark the columns that name the rows: the text before the numbers, or an identifier, or else any text."""
    grid, titles, numeric = layout.grid, layout.titles(), layout.numeric_columns()
    if not numeric.any():
        raise grid.refusal("it holds no column of numbers. For a list of candidates, give a --formula.")
    naming = ~np.logical_or.accumulate(numeric)
    naming[1:] &= [not _is_quantities(layout, k) for k in range(1, numeric.argmax())] + [False] * (~naming[1:]).sum()
    if naming.any() or len(titles) == 1:
        return naming
    first, title = layout.grid.numbers[layout.rows, layout.columns[0]], fold(titles[0])
    words = (k for k in np.flatnonzero(~numeric) if grid.filled[layout.rows, layout.columns[k]].all())
    text = next((k for k in words if not _is_quantities(layout, k)), None)
    if layout.names and IDENTIFIER.fullmatch(title):
        naming[0] = True
    elif columns or any(_matches(titles[:1], pattern)[0] for pattern in exclude):
        left_out = columns and not any(_matches(titles[:1], pattern)[0] for pattern in columns)
        naming[0] = bool(layout.names and left_out and text is None and len(np.unique(first)) == len(first))
    elif layout.names and CORNER.fullmatch(title):
        naming[0] = True
    elif not (layout.names and in_families(titles)[0]):
        others = grid.numbers.T[layout.columns[numeric][1:50]][:, layout.rows]
        signs = naming_signs(first, others) if np.isfinite(first).all() else 0
        shown = repr(titles[0]) if layout.names else "1"
        if signs == 1:
            raise grid.refusal(
                f"column {shown} may name the rows, or be data. "
                f"Give --labels {shlex.quote(titles[0] or '0')} if it names them, or else --columns '*'."
            )
        if signs:
            grid.note(f"column {shown} is taken for the names of the rows; if it is data, give --columns '*'.")
            naming[0] = True
    if text is not None and not naming.any():
        naming[text] = True
    return naming


def _is_quantities(layout: Layout, column: int) -> bool:
    texts = layout.grid.texts(layout.rows[:50], layout.columns[column])
    return 2 * sum(bool(QUANTITY.fullmatch(text)) for text in texts) > len(texts)


def _value_columns(layout: Layout, kept: Indices, chosen: bool) -> Indices:
    """Drop the columns of remarks, and refuse cells that stand outside the table."""
    grid, titles, numeric = layout.grid, layout.titles(), layout.numeric_columns()
    remarks = [k for k in kept[~numeric[kept]] if not _is_quantities(layout, k)]
    if remarks:
        grid.note(f"left out, as they hold no numbers: {listing(titles[k] or f'column {k + 1}' for k in remarks)}.")
    if not len(kept := np.setdiff1d(kept, remarks)):
        raise grid.refusal("none of the chosen columns holds numbers.")
    filled = grid.filled[layout.rows, layout.columns[last := kept[-1]]]
    if not titles[last] and (2 * filled.sum() < len(filled) or any(titles)) and not chosen:
        advice = "The other rows end before it, or it has no name. Is there a separator too many?"
        raise grid.bad_cell(layout.rows[filled.argmax()], layout.columns[last], (None, None), advice)
    return kept


def _refuse_long_form(layout: Layout, kept: Indices) -> None:
    titles, numeric = layout.titles(), layout.numeric_columns()
    if len(kept) > 6 or numeric[kept].sum() > 3 or in_families([titles[k] for k in kept]).any():
        return
    grid, rows, places = layout.grid, layout.rows, layout.columns
    cells = {titles[k]: (grid.numbers if numeric[k] else grid.codes)[rows, places[k]] for k in kept}
    if found := long_form(pd.DataFrame(cells)):
        raise grid.refusal(
            f"it seems to have a row for each value. If so, give --long {shlex.quote(','.join(found))} (function, "
            "point, value); if each column of numbers is a point, give --columns '*'."
        )


def _summaries(file: str, values: Floats, names: list[Hashable], kind: str, chosen: bool) -> Mask:
    """Mark the totals and averages among the rows of ``values``; stop at any that is not sure."""
    if chosen:
        return np.zeros(len(names), dtype=bool)
    with np.errstate(all="ignore"):
        sure, doubtful = summaries(values, names)
    if doubtful.any():
        raise _doubt(file, kind, [names[k] for k in np.flatnonzero(doubtful)], "may only summarise the others")
    if sure.any():
        left_out = listing(names[k] or "the last" for k in np.flatnonzero(sure))
        log.warning("%s: left out, as it only summarises the other %ss: %s.", file, kind, left_out)
    return sure


def _screened(file: str, frame: pd.DataFrame, rows: bool, columns: bool, transpose: bool) -> pd.DataFrame:
    """Drop the columns that are totals, and stop at numbers that look as if they are not points."""
    if (summary := _summaries(file, frame.to_numpy().T, frame.columns.tolist(), "column", columns)).any():
        frame = frame.loc[:, ~summary]
    points = frame.T if transpose else frame
    if (
        not (rows if transpose else columns)
        and (strange := strangers(points.to_numpy(), points.columns.tolist())).any()
    ):
        problem = "may not be points: by name or by scale, they stand apart from the rest"
        raise _doubt(file, "row" if transpose else "column", points.columns[strange].tolist(), problem)
    return frame


def _doubt(file: str, kind: str, names: list[Hashable], problem: str) -> InputError:
    options = " ".join(f"--exclude {shlex.quote(show(name))}" for name in names[:12])
    return InputError(
        f"{file}: the {kind}{'s' * (len(names) > 1)} {listing(names, 12)} {problem}. Leave them out with {options}, "
        f"or name the {kind}s to use with --{kind}s PATTERN (--{kind}s '*' for all)."
    )
