"""A table with a row for each value, which names its function and its point."""

from functools import cache
from itertools import permutations, product

import numpy as np
import pandas as pd

from ..arrays import Floats, Indices
from ..errors import InputError
from ..labels import show
from .advice import Doubt, Remedy
from .cells import fold
from .gaps import without_gaps
from .grid import Grid
from .layout import Layout
from .names import AXIS, CORNER, IDENTIFIER, in_series
from .options import Options
from .records import Records

SPARSE = 2  # cells for each record, beyond which the functions do not share their points
MOST_CELLS = 10**6  # in a table that is mostly gaps
MOST_COLUMNS = 30  # in a file that is suspected of being long
MOST_KEYS = 8  # columns that are tried as the function or the point
PLANNED = 0.9  # the least correlation of planned times with actual ones
FEW_NUMBERS = 3  # columns of them: a function, a point and a value


def read_long(grid: Grid, options: Options) -> pd.DataFrame:
    """Return a row for each function and a column for each point, in the order met."""
    records = Records(grid, [*options.long, *"+".join(options.long).split("+")], header=True, options=options)
    functions, index = _keys(records, options.long[0])
    points, columns = _keys(records, options.long[1])
    column = records.require(options.long[2])

    rows_used, columns_used = options.select(grid.name, index, columns)
    if not (rows_used.all() and columns_used.all()):
        records.rows = records.rows[rows_used[functions] & columns_used[points]]
        functions, index = _keys(records, options.long[0])
        points, columns = _keys(records, options.long[1])
    numbers = grid.block(records.rows, records.layout.columns[[column]])[:, 0]
    if options.replicates == "separate":
        repeat = pd.Series(numbers).groupby([functions, points]).cumcount() + 1
        functions, index = pd.MultiIndex.from_arrays([index[functions].to_flat_index(), repeat]).factorize()

    cells = len(index) * len(columns)
    if cells > SPARSE * len(numbers) and (cells > MOST_CELLS or not options.missing):
        raise _uneven(records, options, (len(index), len(columns)))
    values: Floats = np.full(cells, np.nan)
    given = np.isfinite(numbers)
    places = functions * len(columns)
    places += points
    values[places] = numbers
    if not given.all():  # a gap, such as a dose, must not hide a value at the same place
        values[places[given]] = numbers[given]
    is_shared = np.count_nonzero(np.isfinite(values)) < np.count_nonzero(given)
    if options.replicates == "mean":
        values = _means(places, numbers, cells)
    elif is_shared and (differs := given & (values[places] != numbers)).any():
        first = int(differs.argmax())
        advice = f"{show(index[functions[first]])} has another value at {show(columns[points[first]])} further down."
        raise Doubt(records.bad_cell(first, column, advice), *_for_replicates(records, options))

    def bad_cell(function: int, point: int, advice: str) -> InputError:
        if len(record := np.flatnonzero(places == function * len(columns) + point)):
            return records.bad_cell(int(record[0]), column, advice)
        return grid.refusal(f"{show(index[function])!r} has no value at {show(columns[point])!r}. {advice}")

    values = values.reshape(len(index), len(columns))
    filters = [] if given.all() else _filters(records, column)
    rows_used, columns_used = without_gaps(grid, values, options, bad_cell, *filters)
    table = pd.DataFrame(values, index, columns, copy=False)
    return table if rows_used.all() and columns_used.all() else table.loc[rows_used, columns_used]


def _means(places: Indices, numbers: Floats, size: int) -> Floats:
    """Average the numbers at each place; one gap among them leaves a gap, since the others may be the higher ones."""
    counts = np.bincount(places, minlength=size)
    return np.bincount(places, numbers, size) / np.where(counts, counts, np.nan)


def _keys(records: Records, name: str) -> tuple[Indices, pd.Index]:
    """Return which of the distinct labels in a column, or in columns joined by ``+``, each record has; and those."""
    parts = [name] if records.find(name) is not None else name.split("+")
    columns = [records.require(part) for part in parts]
    if len(columns) == 1:
        codes, labels = records.grid.factorize(records.rows, records.complete(columns[0]))
    else:
        codes, labels = pd.MultiIndex.from_arrays([records.index(column) for column in columns]).factorize()
    return codes, labels.set_names(parts)


def _spare_keys(records: Records, options: Options) -> pd.DataFrame:
    """Return the columns that ``long`` does not name, and whose cells recur."""
    taken = set(map(fold, "+".join(options.long).split("+")))
    cells = _cells(records.layout)
    return cells[[title for title in _recurring(cells.nunique(), len(cells)) if fold(title) not in taken]]


def _recurring(sizes: pd.Series, records: int) -> list[str]:
    """Return the columns that may be keys, given how many distinct cells each has."""
    return list(sizes.index[(sizes > 1) & (2 * sizes <= records)])[:MOST_KEYS]


def _uneven(records: Records, options: Options, shape: tuple[int, int]) -> Doubt:
    function, point, value = options.long
    actual = _cells(records.layout)[records.titles[records.require(point.partition("+")[0])]]
    with np.errstate(all="ignore"):
        likeness = _spare_keys(records, options).corrwith(actual)
    planned = likeness.index[likeness > PLANNED]
    problem = (
        f"its {shape[0]:,} functions have few of the {shape[1]:,} values of {point} in common. "
        "Add a column with the planned or rounded values, or interpolate each function to the same ones."
    )
    remedies = [(f"Are the points in {other}?", {"long": f"{function},{other},{value}"}) for other in planned]
    return Doubt(records.grid.refusal(problem), *remedies)


def _for_replicates(records: Records, options: Options) -> list[Remedy]:
    function, point, value = options.long
    spare = _spare_keys(records, options)
    return [
        *((f"Does {other} tell them apart?", {"long": f"{function}+{other},{point},{value}"}) for other in spare),
        ("Average the replicates?", {"replicates": "mean"}),
        ("Is each replicate a function?", {"replicates": "separate"}),
    ]


def _filters(records: Records, column: int) -> list[Remedy]:
    """Suggest a column with one number in all the records that have a value, and in no other: as EVID is 0."""
    numbers = records.grid.numbers[records.rows][:, records.layout.columns]
    given = np.isfinite(numbers[:, column])
    marks = ((numbers == numbers[given.argmax()]) == given[:, None]).all(axis=0)
    conditions = [f"{records.titles[k]}={numbers[given.argmax(), k]:g}" for k in np.flatnonzero(marks)[:1]]
    return [("Are those records of something else?", {"keep": condition}) for condition in conditions]


def _cells(layout: Layout) -> pd.DataFrame:
    """Return the columns by name: floats for numbers, and for text whole numbers that stand for it."""
    grid = layout.grid
    columns = [
        grid.numbers[layout.rows, column] if is_numeric else grid.factorize(layout.rows, column)[0]
        for column, is_numeric in zip(layout.columns, layout.numeric)
    ]
    return pd.DataFrame(dict(zip(layout.titles if layout.names else map(str, layout.columns), columns)))


def refuse_long_form(layout: Layout, options: Options) -> None:
    """Stop if a table that is to be read as wide looks like records of single values."""
    if len(layout.titles) > MOST_COLUMNS:
        return
    used = [k for k, title in enumerate(layout.titles) if not options.excludes(title)]
    titles = [layout.titles[k] for k in used]
    if not used or (in_series(titles).mean() > 1 / 3 if layout.names else layout.numeric.all()):
        return
    axes = [title for title in titles if AXIS.fullmatch(fold(title))]
    leading = used[:2] if layout.numeric[used[0]] else used[:1]  # the first may only number the rows
    if not (axes or any(_may_be_id(layout, k) for k in leading)) and layout.numeric[used].sum() > FEW_NUMBERS:
        return
    cells = _cells(layout)
    if found := _likeliest_long(cells[list(dict.fromkeys(titles))] if layout.names else cells, axes):
        problem = "it seems to have a row for each value." + " If so, add a header." * (not layout.names)
        question = "Is {2} the value of each {0} at each {1}?".format(*found)
        remedies = [(question, {"long": ",".join(found)})] if layout.names else []
        if found[1] not in axes:
            remedies.append(("Is each row a function?", {"columns": "*"}))
        raise Doubt(layout.grid.refusal(problem), *remedies)


def _may_be_id(layout: Layout, column: int) -> bool:
    """Say whether a column has numbers that recur, and is sorted or named as an id."""
    title = layout.titles[column]
    cells = layout.grid.block(layout.rows, layout.columns[[column]])[:, 0]
    is_sorted = cells[0] < cells[-1] and (np.diff(cells) >= 0).all()
    return bool(title and (is_sorted or CORNER.fullmatch(fold(title))) and (cells[1:] == cells[0]).any())


def _likeliest_long(cells: pd.DataFrame, axes: list[str]) -> tuple[str, str, str] | None:
    """Return the columns of the function, the point and the value, if the cells have such."""
    sizes = cells.nunique()
    keys = _recurring(sizes, len(cells))
    ids = [key for key in keys if key not in axes and key and CORNER.fullmatch(fold(key))]

    @cache
    def distinct(pair: tuple[str, str]) -> int:
        return len(cells) - int(cells.duplicated(list(pair)).sum())

    def is_grid(pair: tuple[str, str]) -> bool:
        """Most functions meet most points; and only once, unless the point is named as an axis."""
        least = sizes[list(pair)].prod() / SPARSE
        is_crossed = least <= len(cells) and sizes[list(pair)].max() < distinct(pair) >= least
        return is_crossed and (distinct(pair) == len(cells) or pair[1] in axes)

    grids = sorted(filter(is_grid, permutations(keys, 2)), key=lambda pair: (-distinct(pair), pair[1] not in axes))
    uneven = [pair for pair in product(ids, axes) if 2 * distinct(pair) > len(cells)]
    for function, point in sorted([*grids, *uneven], key=lambda pair: 2 * distinct(pair) < len(cells)):
        numbers = cells.select_dtypes(float).drop(columns=[function, point], errors="ignore")
        values = [
            name for name in reversed(numbers.columns) if not IDENTIFIER.fullmatch(fold(name)) and sizes[name] > 1
        ]
        if values:  # the value varies within a function, and is seldom named as an axis
            varies = numbers[values].groupby(cells[function]).nunique().mean() > 2
            return function, point, max(values, key=lambda name: (varies[name], name not in axes, sizes[name]))
    return None
