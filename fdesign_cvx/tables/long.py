"""A table with a row for each value, which names its function and its point."""

from dataclasses import replace

import numpy as np
import pandas as pd

from ..arrays import Floats, Indices
from ..errors import InputError
from ..labels import listing, show
from .advice import Doubt, Remedy
from .cells import fold
from .gaps import placeholders, without_gaps
from .grid import Grid
from .keys import SPARSE, cells_of, recurring
from .layout import Layout
from .options import Options

MOST_CELLS = 10**6  # in a table that is mostly gaps
PLANNED = 0.9  # the least correlation of planned times with actual ones


def read_long(grid: Grid, options: Options) -> pd.DataFrame:
    """Return a row for each function and a column for each point, in the order met."""
    records = Layout(grid, replace(options, header=True), [*options.long, *"+".join(options.long).split("+")])
    functions, index = _keys(records, options.long[0])
    points, columns = _keys(records, options.long[1])
    column = records.require(options.long[2])

    rows_used, columns_used = options.select(grid.name, index, columns)
    if not (rows_used.all() and columns_used.all()):
        records.rows = records.rows[rows_used[functions] & columns_used[points]]
        functions, index = _keys(records, options.long[0])
        points, columns = _keys(records, options.long[1])
    numbers = records.values(column)
    if options.replicates == "separate":
        repeat = pd.Series(numbers).groupby([functions, points]).cumcount() + 1
        functions, index = pd.MultiIndex.from_arrays([index[functions].to_flat_index(), repeat]).factorize()

    cells = len(index) * len(columns)
    if cells > SPARSE * len(numbers) and (cells > MOST_CELLS or not options.missing):
        raise _uneven(records, options, (len(index), len(columns)))
    places = functions * len(columns)
    places += points
    given = np.isfinite(numbers)
    is_complete = given.all()
    if options.replicates == "mean":
        values = _means(places, numbers, cells, options)
    else:
        values = np.full(cells, np.nan)
        valued = slice(None) if is_complete else given  # a gap, such as a dose, must not hide a value at its place
        values[places[valued]] = numbers[valued]
        is_shared = np.count_nonzero(np.isfinite(values)) < np.count_nonzero(given)
        if is_shared and (differs := given & (values[places] != numbers)).any():
            first = int(differs.argmax())
            function, point = show(index[functions[first]]), show(columns[points[first]])
            problem = records.bad_cell(first, column, f"{function} has another value at {point} further down.")
            raise Doubt(problem, *_for_replicates(records, options))
        if not is_complete and len(hidden := records.rows[~given & np.isfinite(values[places])]):
            grid.note(f"left out, as others have the value that they lack: rows {listing(grid.row_number(hidden))}.")

    def bad_cell(function: int, point: int, advice: str) -> InputError:
        if len(record := np.flatnonzero(places == function * len(columns) + point)):
            return records.bad_cell(int(record[numbers[record].argmin()]), column, advice)  # NaN counts as least
        return grid.refusal(f"{show(index[function])!r} has no value at {show(columns[point])!r}. {advice}")

    values = values.reshape(len(index), len(columns))
    filters = [] if is_complete else _filters(records, column)
    rows_used, columns_used = without_gaps(grid, values, options, bad_cell, *filters)
    table = pd.DataFrame(values, index, columns, copy=False)
    return table if rows_used.all() and columns_used.all() else table.loc[rows_used, columns_used]


def _means(places: Indices, numbers: Floats, size: int, options: Options) -> Floats:
    """Average the numbers at each place; one gap among them leaves a gap, since the others may be the higher ones."""
    counts = np.bincount(places, minlength=size)
    numbers = np.where(np.isin(numbers, placeholders(numbers, options)), np.nan, numbers)
    return np.bincount(places, numbers, size) / np.where(counts, counts, np.nan)


def _keys(records: Layout, name: str) -> tuple[Indices, pd.Index]:
    """Return which of the distinct labels in a column, or in columns joined by ``+``, each record has; and those."""
    parts = [name] if records.find(name) is not None else name.split("+")
    columns = [records.require(part) for part in parts]
    if len(columns) == 1:
        codes, labels = records.grid.factorize(records.rows, records.complete(columns[0]))
    else:
        codes, labels = pd.MultiIndex.from_arrays([records.labels(column) for column in columns]).factorize()
    return codes, labels.set_names(parts)


def _spare_keys(cells: pd.DataFrame, options: Options) -> pd.DataFrame:
    """Return the columns that ``long`` does not name, and whose cells recur."""
    taken = set(map(fold, "+".join(options.long).split("+")))
    return cells[[title for title in recurring(cells) if fold(title) not in taken]]


def _uneven(records: Layout, options: Options, shape: tuple[int, int]) -> Doubt:
    function, point, value = options.long
    cells = cells_of(records)
    actual = cells[records.titles[records.require(point.partition("+")[0])]]
    likeness = _spare_keys(cells, options).corrwith(actual)
    planned = likeness.index[likeness > PLANNED]
    problem = (
        f"its {shape[0]:,} functions have few of the {shape[1]:,} values of {point} in common. "
        "Add a column with the planned or rounded values, or interpolate each function to the same ones."
    )
    remedies = [(f"Are the points in {other}?", {"long": f"{function},{other},{value}"}) for other in planned]
    return Doubt(records.grid.refusal(problem), *remedies)


def _for_replicates(records: Layout, options: Options) -> list[Remedy]:
    function, point, value = options.long
    spare = _spare_keys(cells_of(records), options)
    return [
        *((f"Does {other} tell them apart?", {"long": f"{function}+{other},{point},{value}"}) for other in spare),
        ("Average the replicates?", {"replicates": "mean"}),
        ("Is each replicate a function?", {"replicates": "separate"}),
    ]


def _filters(records: Layout, column: int) -> list[Remedy]:
    """Suggest a column with one number in all the records that have a value, and in no other: as EVID is 0."""
    numbers = records.grid.block(records.rows, records.columns)
    given = np.isfinite(numbers[:, column])
    marks = ((numbers == numbers[given.argmax()]) == given[:, None]).all(axis=0)
    conditions = [f"{records.titles[k]}={numbers[given.argmax(), k]:g}" for k in np.flatnonzero(marks)[:1]]
    return [("Are those records of something else?", {"keep": condition}) for condition in conditions]
