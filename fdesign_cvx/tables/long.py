"""A table with a row for each value, which names its function and its point."""

from itertools import permutations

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
FEW_NUMBERS = 3  # columns of them: a function, a point and a value


def read_long(grid: Grid, options: Options) -> pd.DataFrame:
    """Return a row for each function and a column for each point, in the order met."""
    records = Records(grid, [*options.long, *"+".join(options.long).split("+")], header=True, options=options)
    functions, index = _keys(records, options.long[0])
    points, columns = _keys(records, options.long[1])
    column = records.require(options.long[2])

    rows_used, columns_used = options.select(grid.name, index, columns)
    if not (used := rows_used[functions] & columns_used[points]).all():
        records.rows = records.rows[used]
        functions, index = _keys(records, options.long[0])
        points, columns = _keys(records, options.long[1])
    numbers = grid.numbers[records.rows, records.layout.columns[column]]
    if options.replicates == "separate":
        repeat = pd.Series(numbers).groupby([functions, points]).cumcount() + 1
        functions, index = pd.MultiIndex.from_arrays([index[functions].to_flat_index(), repeat]).factorize()

    cells = len(index) * len(columns)
    if cells > SPARSE * len(numbers) and (cells > MOST_CELLS or not options.missing):
        raise Doubt(
            grid.refusal(
                f"its {len(index):,} functions have few of the {len(columns):,} values of {options.long[1]} in common. "
                "Add a column with the planned or rounded values, or interpolate each function to the same ones."
            ),
            *_other_keys(records, options, "{function},{other},{value}", "Are the points in {other}?"),
        )
    values = np.full(cells, np.nan)
    given = np.isfinite(numbers)
    places = functions * len(columns) + points
    values[places] = numbers
    if not given.all():  # a gap, such as a dose, must not hide a value at the same place
        values[places[given]] = numbers[given]
    if options.replicates == "mean":
        values = _means(places, numbers, cells)
    elif (differs := given & (values[places] != numbers)).any():
        first = int(differs.argmax())
        advice = f"{show(index[functions[first]])} has another value at {show(columns[points[first]])} further down."
        raise Doubt(
            records.bad_cell(first, column, advice),
            *_other_keys(records, options, "{function}+{other},{point},{value}", "Does {other} tell them apart?")[:8],
            ("Average the replicates?", {"replicates": "mean"}),
            ("Is each replicate a function?", {"replicates": "separate"}),
        )

    def bad_cell(function: int, point: int, advice: str) -> InputError:
        if len(record := np.flatnonzero(places == function * len(columns) + point)):
            return records.bad_cell(int(record[0]), column, advice)
        return grid.refusal(f"{show(index[function])!r} has no value at {show(columns[point])!r}. {advice}")

    values = values.reshape(len(index), len(columns))
    filters = [] if given.all() else _filters(records, column)
    rows_used, columns_used = without_gaps(grid, values, options, bad_cell, *filters)
    return pd.DataFrame(values, index, columns, copy=False).loc[rows_used, columns_used]


def _means(places: Indices, numbers: Floats, size: int) -> Floats:
    """Average the numbers at each place; one gap among them leaves a gap, since the others may be the higher ones."""
    counts = np.bincount(places, minlength=size)
    return np.bincount(places, numbers, size) / np.where(counts, counts, np.nan)


def _keys(records: Records, name: str) -> tuple[Indices, pd.Index]:
    """Return which of the distinct labels in a column, or in columns joined by ``+``, each record has; and those."""
    parts = [name] if records.find(name) is not None else name.split("+")
    place = records.layout.columns[records.require(parts[0])]
    if len(parts) == 1 and records.grid.wordy[records.rows, place].all():  # the same, without handling each text
        codes, words = pd.factorize(records.grid.codes[records.rows, place])
        return codes, records.grid.words.take(words).rename(name)
    keys = [records.index(records.require(part)) for part in parts]
    codes, labels = (pd.MultiIndex.from_arrays(keys) if len(keys) > 1 else keys[0]).factorize()
    return codes, labels.set_names(parts)


def _other_keys(records: Records, options: Options, form: str, question: str) -> list[Remedy]:
    """Suggest each unused column whose cells recur, in its place in a ``form`` of the option ``long``."""
    function, point, value = options.long
    taken = set(map(fold, "+".join(options.long).split("+")))
    cells = _cells(records.layout)
    others = [title for title in cells if fold(title) not in taken and 1 < cells[title].nunique() <= len(cells) / 2]
    forms = {other: form.format(function=function, point=point, value=value, other=other) for other in others}
    if "+" not in form:  # the planned times go with the actual ones
        actual = cells.get(records.titles[records.find(point) or 0])
        forms = {other: forms[other] for other in others if cells[other].corr(actual) > 0.9}
    return [(question.format(other=other), {"long": long}) for other, long in forms.items()]


def _filters(records: Records, column: int) -> list[Remedy]:
    """Suggest a column with one number in all the records that have a value, and in no other: as EVID is 0."""
    numbers = records.grid.numbers[records.rows][:, records.layout.columns]
    given = np.isfinite(numbers[:, column])
    marks = ((numbers == numbers[given.argmax()]) == given[:, None]).all(axis=0)
    conditions = [f"{records.titles[k]}={numbers[given.argmax(), k]:g}" for k in np.flatnonzero(marks)[:1]]
    return [("Are those records of something else?", {"keep": condition}) for condition in conditions]


def _cells(layout: Layout) -> pd.DataFrame:
    """Return the columns by name: floats for numbers, and for text whole numbers that stand for it."""
    sources = (layout.grid.numbers if numeric else layout.grid.codes for numeric in layout.numeric)
    columns = (source[layout.rows, column] for source, column in zip(sources, layout.columns))
    return pd.DataFrame(dict(zip(layout.titles if layout.names else map(str, layout.columns), columns)))


def refuse_long_form(layout: Layout, used: Indices) -> None:
    """Stop if the ``used`` columns of a table that is to be read as wide look like records of single values."""
    titles = [layout.titles[k] for k in used]
    if len(used) > MOST_COLUMNS or (in_series(titles).mean() > 1 / 3 if layout.names else layout.numeric.all()):
        return
    axes = [title for title in titles if AXIS.fullmatch(fold(title))]
    first = layout.grid.numbers[layout.rows, layout.columns[used[0]]]
    has_id = bool(titles[0] and CORNER.fullmatch(fold(titles[0])) and (first[1:] == first[0]).any())
    if not (axes or has_id) and layout.numeric[used].sum() > FEW_NUMBERS:
        return
    cells = _cells(layout)
    if found := _likeliest_long(cells[list(dict.fromkeys(titles))] if layout.names else cells, axes):
        problem = "it seems to have a row for each value." + " If so, add a header." * (not layout.names)
        question = "Is {2} the value of each {0} at each {1}?".format(*found)
        remedies = [(question, {"long": ",".join(found)})] if layout.names else []
        if found[1] not in axes:
            remedies.append(("Is each row a function?", {"columns": "*"}))
        raise Doubt(layout.grid.refusal(problem), *remedies)


def _likeliest_long(cells: pd.DataFrame, axes: list[str]) -> tuple[str, str, str] | None:
    """Return the function, point and value: the keys that cross in the most pairs, or else an id and an axis."""
    sizes = cells.nunique()
    keys = list(cells.columns[(sizes > 1) & (2 * sizes <= len(cells))])[:8]
    pairs = {pair: len(cells) - cells.duplicated(list(pair)).sum() for pair in permutations(keys, 2)}
    crossed = [
        (function, point)
        for (function, point), count in pairs.items()
        if max(sizes[function], sizes[point]) < count >= sizes[function] * sizes[point] / SPARSE
        and (count == len(cells) or point in axes)
    ]
    crossed.sort(key=lambda pair: (-pairs[pair], pair[1] not in axes))
    ids = [key for key in keys if key not in axes and key and CORNER.fullmatch(fold(key))]
    uneven = [(key, axis) for key in ids for axis in axes if cells.duplicated([key, axis]).mean() < 1 / 2]
    for function, point in sorted([*crossed, *uneven], key=lambda pair: cells.duplicated(list(pair)).mean() > 1 / 2):
        numbers = cells.select_dtypes(float).drop(columns=[function, point], errors="ignore")
        values = [name for name in numbers if not IDENTIFIER.fullmatch(fold(name)) and sizes[name] > 1]
        if values:  # a second axis is the value only if nothing else varies within a function
            varies = numbers[values].groupby(cells[function]).nunique().mean() > 2
            return (
                function,
                point,
                max(reversed(values), key=lambda name: (varies[name], name not in axes, sizes[name])),
            )
    return None
