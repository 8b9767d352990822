"""A table with a column for each point, or for each function: its labels, and its block of numbers."""

import re
from typing import NamedTuple

import numpy as np
import pandas as pd

from ..arrays import Indices, Mask
from ..errors import InputError, argument
from ..labels import listing
from .advice import Doubt, Remedy
from .direction import refuse_transposed
from .gaps import without_gaps
from .grid import SAMPLE, Grid, as_slice
from .keys import refuse_long_form
from .layout import Layout
from .names import in_series, is_axis, is_identifier
from .options import Options, chosen, matches
from .summaries import not_summaries
from .suspects import names_the_rest, refuse_strangers

QUANTITY = re.compile(r"\W{0,2}\d+([.,]\d+)?\s?\D{0,8}")  # a number with a unit, a bracket or a sign of its own
BELOW_LIMIT = re.compile(r"<.*|BLQ|BQL|N\.?D\.?", re.IGNORECASE)


class Part(NamedTuple):
    """Some numbers with their names, and which of the layout's rows and columns they are."""

    frame: pd.DataFrame
    rows: Indices
    columns: Indices

    def only(self, rows: Mask | None = None, columns: Mask | None = None) -> "Part":
        """Return the marked rows and columns; if those are all, no copy."""
        down, across = (slice(None) if mask is None or mask.all() else mask for mask in (rows, columns))
        return Part(self.frame.loc[down, across], self.rows[down], self.columns[across])


def read_wide(grid: Grid, options: Options) -> pd.DataFrame:
    """Return the chosen numbers, as they lie in the file. Lines that the user chose by name are not questioned."""
    layout = Layout(grid, options)
    if not options.columns:
        refuse_long_form(layout, options)
    holds_values = np.array([layout.numeric[k] or _is_spoilt(layout, k) for k in range(len(layout.titles))])
    naming = _label_columns(layout, holds_values, options)
    try:
        part = _checked(layout, _chosen(layout, naming, holds_values, options), naming, options)
    except Doubt as doubt:
        if naming[0] and layout.numeric[0] and not (options.labels or _is_id(layout)):
            labels = [layout.titles[k] or str(k) for k in np.flatnonzero(naming)]
            for _, arguments in doubt.remedies:
                if "columns" in arguments:  # which alone would take that first column for data
                    arguments["labels"] = labels if len(labels) > 1 else labels[0]
        raise
    if layout.header:
        part.frame.columns = _header(layout, part.columns)
    return part.frame


def _checked(layout: Layout, part: Part, naming: Mask, options: Options) -> Part:
    """Return what stays without summaries and gaps; stop at any doubt."""
    grid = layout.grid
    if not (options.rows or options.columns):
        _refuse_second_table(layout, naming)

    # Summaries go before any gaps do: a total may have gaps itself, or count a line that is dropped for them.
    if not options.rows:
        part = part.only(rows=not_summaries(grid, part.frame, "row"))
    if options.missing and not options.columns:
        part = part.only(columns=not_summaries(grid, part.frame.T, "column"))
    if not (options.rows or options.columns or options.transpose or options.labels):
        refuse_transposed(grid, part.frame, bool(layout.header))

    def bad_cell(row: int, column: int, advice: str) -> InputError:
        name = part.frame.index[row] if naming.any() else None
        return layout.bad_cell(part.rows[row], part.columns[column], advice, name)

    top = part.frame.iloc[:SAMPLE]
    may_be_header = not layout.header and (top.iloc[0].isna() & top.notna().any()).any()
    remedies = [("Is the first row names?", {"header": True})] if may_be_header else []
    part = part.only(*without_gaps(grid, part.frame.to_numpy(), options, bad_cell, *remedies))

    row_role, column_role = ("point", "function") if options.transpose else ("function", "point")
    if not options.columns:
        part = part.only(columns=not_summaries(grid, part.frame.T, "column"))
        refuse_strangers(grid, part.frame.T, "column", column_role)
    if not options.rows and (options.transpose or options.columns != ("*",)):  # features may be of any scale
        refuse_strangers(grid, part.frame, "row", row_role)
    return part


def _chosen(layout: Layout, naming: Mask, holds_values: Mask, options: Options) -> Part:
    """Return the numbers that the options choose, under the names that they go by there."""
    grid = layout.grid
    titles = np.array(layout.titles, dtype=object)
    levels = [grid.index(*layout.cells(k)).rename(titles[k] or None) for k in np.flatnonzero(naming).tolist()]
    levels = levels or [pd.RangeIndex(len(layout.rows))]
    index = pd.MultiIndex.from_arrays(levels) if len(levels) > 1 else levels[0]
    others = np.flatnonzero(~naming)
    if layout.header:
        names = _header(layout, others) if len(layout.header) > 1 else pd.Index(titles[others])
    else:
        names = pd.Index(others) if options.labels else pd.RangeIndex(len(others))

    used_rows, used = options.select(grid.name, index, names, titles[naming])
    is_spare = ~holds_values[others] | ((others == 0) & _is_id(layout) & (not options.columns))
    if remarks := [titles[k] or f"column {k + 1}" for k in others[used & is_spare]]:
        grid.note(f"left out, as they hold no values: {listing(remarks)}.")
    if not (used := used & ~is_spare).any():
        raise grid.refusal("none of the chosen columns holds numbers.")
    rows = np.flatnonzero(used_rows)
    columns = np.flatnonzero(used)
    down, across = map(as_slice, (rows, columns))  # a slice of a RangeIndex is one still, and says "no names"
    values = grid.block(layout.rows[down], layout.columns[others[across]])
    return Part(pd.DataFrame(values, index[down], names[across], copy=False), rows, others[across])


def _header(layout: Layout, columns: Indices) -> pd.Index:
    """Return the first line of the header that tells some columns apart, or else all its lines together."""
    grid = layout.grid
    places = layout.headings[columns]
    lines = [grid.index(row, places) for row in layout.header]
    if not any(line.is_unique for line in lines) and (above := layout.header[0] - 1) >= 0:
        # The row above may name groups of columns, each over its first.
        firsts = np.maximum.accumulate(np.arange(grid.numbers.shape[1]) * grid.filled[above])
        if pd.MultiIndex.from_arrays(grouped := [grid.index(above, firsts[places]), *lines]).is_unique:
            lines = grouped
    distinct = [line for line in lines if line.is_unique or len(lines) == 1]
    return distinct[0] if distinct else pd.MultiIndex.from_arrays(lines)


def _label_columns(layout: Layout, holds_values: Mask, options: Options) -> Mask:
    """Mark the columns that name the rows: the text before the numbers, or an axis or an id, or else any text."""
    positions = np.arange(len(layout.columns))
    if options.labels:
        return chosen(layout.grid.name, "column", layout.titles if layout.header else positions, options.labels)
    numeric = layout.numeric
    if not numeric.any():
        advice = f"The file has no column of numbers. A list of candidates needs a {argument('formula')}."
        raise layout.bad_cell(-1, -1, advice)
    if len(layout.header) > 1 and (start := layout.grid.numeric[layout.header[1], layout.columns].argmax()) > 1:
        return positions < start  # a point would have a setting
    if not numeric[0]:
        is_untitled = (np.array(layout.titles) == "") & bool(layout.header)  # so may be a well's number, among text
        text = ~holds_values & (positions < (numeric & ~is_untitled).argmax())
        return text | (is_untitled & (positions < positions[text].max(initial=0)))
    if numeric.sum() > 1 and _first_names_rows(layout, options):
        if options.transpose and _is_id(layout) and is_axis(layout.titles[1]):
            return positions == 1
        return (positions == 0) | (~holds_values & (positions <= numeric[1:].argmax()))
    return np.isin(positions, [k for k in positions[~holds_values] if layout.filled(k).all()][:1])


def _is_id(layout: Layout) -> bool:
    return bool(layout.header and is_identifier(layout.titles[0]))


def _first_names_rows(layout: Layout, options: Options) -> bool:
    """Say whether a first column of numbers names the rows; stop if it is unclear."""
    title = layout.titles[0]
    if _is_id(layout) or (options.transpose and is_axis(title)):
        return True
    if options.columns:
        is_left_out = not any(matches([title], pattern)[0] for pattern in options.columns)
        return bool(layout.header and is_left_out and layout.numeric.all() and pd.Index(layout.values(0)).is_unique)
    if title[:1].isdigit() or options.excludes(title or "0"):
        return False
    columns = np.flatnonzero(layout.numeric)[:SAMPLE]
    lines = layout.grid.block(layout.rows[:SAMPLE], layout.columns[columns]).T
    names = [layout.titles[k] for k in columns] if layout.header else None
    labels = {"labels": title or "0"}
    remedies: list[Remedy] = [("Does it name the rows?", labels), ("Is it data?", {"columns": "*"})]
    if not options.transpose:
        remedies.append(("Are its numbers the points?", labels | {"transpose": True}))
    return names_the_rest(layout.grid, lines, names, f"column {title!r}" if title else "the first column", *remedies)


def _is_spoilt(layout: Layout, column: int) -> bool:
    """Say whether a column with few numbers or none is meant as data, and must not pass for names or remarks."""
    numbers = layout.values(column)[layout.grid.numeric[layout.cells(column)]]
    texts = layout.texts(column, SAMPLE)
    # Names come before the numbers, and may be whole numbers themselves.
    has_values = bool((numbers % 1).any() if column < layout.numeric.argmax() else len(numbers))
    if column == 0:
        return has_values and len(set(texts)) < len(texts)
    are_gaps = any(texts) and not layout.filled(column).any()
    are_quantities = 2 * sum(bool(QUANTITY.fullmatch(text)) for text in texts) > len(texts)
    is_lost_point = len(set(texts)) == 1 and bool(BELOW_LIMIT.fullmatch(texts[0]) or in_series(layout.titles)[column])
    return has_values or are_gaps or are_quantities or is_lost_point


def _refuse_second_table(layout: Layout, naming: Mask) -> None:
    """Stop where the rows' names start again, further right or after a blank row, as for standard errors."""
    grid = layout.grid
    rows = layout.rows
    first = int(naming.argmax())
    if not naming.any() or len(set(names := layout.texts(first, SAMPLE))) < 2:
        return
    for other in np.flatnonzero(~naming & ~layout.numeric).tolist():
        if layout.texts(other, SAMPLE) == names and layout.numeric[other:].any():
            problem = f"column {layout.columns[other] + 1} starts a second table."
            advice = f"Delete one, or choose its {argument('columns')}."
            raise Doubt(grid.refusal(f"{problem} {advice}"), ("Are both points?", {"columns": "*"}))
    size = int(np.argmax(np.diff(rows) > 1)) + 1
    again = grid.texts(rows[size : size + min(size, SAMPLE)], layout.columns[first])
    if naming.sum() == 1 and len(set(again)) > 1 and again == names[:size]:
        problem = f"row {rows[size] + 1} starts a second table. Delete one, or give it a title."
        raise Doubt(grid.refusal(problem), ("Are both functions?", {"rows": "*"}))
