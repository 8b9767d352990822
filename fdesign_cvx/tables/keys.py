"""Which columns of a file of records may be the function, the point and the value."""

from itertools import product

import pandas as pd

from .advice import Doubt, Remedy
from .layout import Layout
from .names import in_series, is_axis, is_corner, is_identifier
from .options import Options

SPARSE = 2  # cells for each record, beyond which the functions do not share their points
MOST_COLUMNS = 60  # in a file that is suspected of being long
MOST_KEYS = 8  # columns that are tried as the function or the point
FEW_NUMBERS = 3  # columns of them: a function, a point and a value
MANY_NUMBERS = 12  # columns of them that are more likely points, as months are, unless an id comes first


def cells_of(layout: Layout) -> pd.DataFrame:
    """Return the columns by name: floats for numbers, and for text whole numbers that stand for it."""
    columns = [
        layout.values(k) if is_numeric else layout.grid.factorize(layout.rows, layout.columns[k])[0]
        for k, is_numeric in enumerate(layout.numeric)
    ]
    return pd.DataFrame(dict(zip(layout.titles if layout.header else map(str, layout.columns), columns)))


def recurring(cells: pd.DataFrame) -> list[str]:
    """Return the columns that may be keys, since their cells recur: the first few, and any that are named as such."""
    sizes = cells.nunique()
    keys = sizes.index[(sizes > 1) & (2 * sizes <= len(cells))]
    return [key for k, key in enumerate(keys) if k < MOST_KEYS or is_corner(key)]


def refuse_long_form(layout: Layout, options: Options) -> None:
    """Stop if a table that is to be read as wide looks like records of single values."""
    if len(layout.titles) > MOST_COLUMNS or (not layout.header and layout.numeric.all()):
        return
    used = [k for k, title in enumerate(layout.titles) if not options.excludes(title)]
    titles = [layout.titles[k] for k in used]
    axes = [title for title in titles if is_axis(title)]
    if not used or in_series(titles).mean() > 1 / 2:  # then those are the points
        return
    numbers = [k for k in used if layout.numeric[k] and (layout.titles[k] or not layout.header)]  # but row numbers
    ids = numbers if len(numbers) < MANY_NUMBERS else used[:1]
    if not (axes or len(numbers) <= FEW_NUMBERS or any(_may_be_id(layout, k) for k in ids)):
        return
    cells = cells_of(layout)
    if not (found := _likeliest_long(cells[list(dict.fromkeys(titles))] if layout.header else cells)):
        return
    function, point, values = found
    readings = [(function, point, value) for value in values[:2]]
    if point not in axes:  # then nothing says which key is the point, nor that the table is long
        readings.insert(1, (point, function, values[0]))
    remedies = [_as_long(*reading) for reading in readings if layout.header]
    remedies += [] if point in axes else [("Is each row a function?", {"columns": "*"})]
    problem = "it seems to have a row for each value." + " If so, add a header." * (not layout.header)
    raise Doubt(layout.grid.refusal(problem), *remedies)


def _as_long(function: str, point: str, value: str) -> Remedy:
    return f"Is {value} the value of each {function} at each {point}?", {"long": f"{function},{point},{value}"}


def _may_be_id(layout: Layout, column: int) -> bool:
    """Say whether a column has numbers that recur, and is sorted or named as an id."""
    title = layout.titles[column]
    cells = layout.values(column)
    is_sorted = title and cells[0] < cells[-1] and pd.Index(cells, copy=False).is_monotonic_increasing
    return bool((is_sorted or is_corner(title)) and (cells[1:] == cells[0]).any())


def _likeliest_long(cells: pd.DataFrame) -> tuple[str, str, list[str]] | None:
    """Return the columns of the function and the point, if the cells have such; and of values, the likeliest first."""
    sizes = cells.nunique()
    keys = recurring(cells)
    ranks = {}
    for function, point in product(keys, dict.fromkeys([*keys, *filter(is_axis, cells)])):
        pairs = len(cells) - int(cells.duplicated([function, point]).sum())
        # Most functions meet most points; and only once, unless the point is named as an axis.
        is_crossed = SPARSE * pairs >= sizes[function] * sizes[point] and pairs > max(sizes[function], sizes[point])
        is_grid = is_crossed and point in keys and (pairs == len(cells) or is_axis(point))
        tells_apart = 2 * pairs >= len(cells)
        if is_grid or (tells_apart and is_axis(point) and is_corner(function) and not is_axis(function)):
            ranks[function, point] = (tells_apart, is_grid, pairs, is_axis(point))
    measured = [name for name in cells.select_dtypes(float).columns if not is_identifier(name) and sizes[name] > 1]
    for function, point in sorted(ranks, key=ranks.__getitem__, reverse=True):
        if values := [name for name in reversed(measured) if name not in (function, point)]:
            # Unlike a covariate, the value varies within a function; and it is seldom named as an axis.
            varies = cells[values].groupby(cells[function]).nunique().mean() > 2
            values.sort(key=lambda name: (varies[name], not is_axis(name), sizes[name]), reverse=True)
            return function, point, [values[0], *(name for name in values[1:] if varies[name])]
    return None
