"""Files that say something about points: filled-in run sheets, designs, observations and costs."""

from collections.abc import Hashable, Iterator
from math import isclose, isnan
from typing import Any

import numpy as np

from ..arrays import Floats, Indices
from ..classes.base import FunctionClass
from ..labels import listing, show
from .cells import fold, tidy, to_number
from .formats import File, read_grid
from .grid import Grid
from .names import IDENTIFIER
from .records import Records
from .sheets import setting_columns
from .spreadsheet import sheet_cell

POINT = ("point", "points")
AMOUNT = ("count", "counts", "weight", "weights", "runs", "n", "replicates")
OBSERVATION = ("observation", "observations", "y", "response", "value", "result", "measurement", "reading")
COST = ("cost", "costs", "price")


def _key(label: Any) -> Hashable:
    """Return what stays of a label after a trip through a spreadsheet, or a colleague's keyboard."""
    text = show(label).lstrip("'")
    number = label if isinstance(label, float) else to_number(text)
    return fold(text) if isnan(number) else float(f"{number:.12g}")


class PointRecords(Records):
    """Records that each name a point: by its label, or by the settings of its factors."""

    def __init__(self, grid: Grid, functions: FunctionClass, wanted: tuple[str, ...]) -> None:
        self.points = functions.points
        self.settings = setting_columns(functions.points, functions.coordinates)
        expected = [*POINT, *AMOUNT, *OBSERVATION, *wanted, *self.settings]
        super().__init__(grid, expected, False if self._starts_with_point(grid, expected) else None)
        self.titles = [title.removeprefix("'") for title in self.titles]
        self.factors = {name: column for name in self.settings if (column := self.find(name)) is not None}
        self.point = self.find(*POINT)
        if self.point is None:
            self.point = self._likeliest_point_column(wanted)

    def _starts_with_point(self, grid: Grid, expected: list[str]) -> bool:
        """Such a file has no header, even where a point, like "day 1", looks like a name."""
        if not grid.filled.any():
            return False
        row, column = np.argwhere(grid.filled)[0]
        (text,) = grid.texts([row], column)
        return fold(text) not in map(fold, expected) and _key(text) in map(_key, self.points)

    def _likeliest_point_column(self, wanted: tuple[str, ...]) -> int | None:
        """Prefer a column that names points; and then one that is no identifier, which may do so by chance."""
        taken = {*self.factors.values(), *map(self.find_value, (wanted, AMOUNT, OBSERVATION, ("run",)))}
        free = [k for k in range(len(self.titles)) if k not in taken and not (self.factors and self.numeric[k])]
        known = set(map(_key, self.points)) if free else set()
        naming = [k for k in free if 2 * sum(_key(cell) in known for cell in self._cells(k)) > len(self.rows)]
        return min(naming if naming or self.factors else free, key=self._is_identifier, default=None)

    def _is_identifier(self, column: int) -> bool:
        return bool(self.titles[column] and IDENTIFIER.fullmatch(fold(self.titles[column])))

    def _cells(self, column: int) -> list[Any]:
        place = self.layout.columns[column]
        numbers = self.grid.numbers[self.rows, place].tolist()
        return [text if isnan(number) else number for text, number in zip(self.grid.texts(self.rows, place), numbers)]

    def find_value(self, names: tuple[str, ...]) -> int | None:
        """Return the column with one of these names, unless it is a factor."""
        found = (self.find(name) for name in names)
        return next((column for column in found if column is not None and column not in self.factors.values()), None)

    def other_numbers(self) -> list[int]:
        """Return the columns of numbers that neither name the point nor count the rows."""
        naming = {self.point, *self.factors.values()}
        return [k for k in np.flatnonzero(self.numeric).tolist() if k not in naming and not self._is_identifier(k)]

    def value_column(self, names: tuple[str, ...]) -> int:
        """Return the column with one of these names, or else the only other column of numbers."""
        if (column := self.find_value(names)) is not None:
            return column
        others = [k for k in self.other_numbers() if fold(self.titles[k]) not in AMOUNT]
        if len(others) != 1:
            found = f"the columns are {listing(self.titles, 12)}" if self.layout.names else "it has no header"
            raise self.grid.refusal(f"it needs the columns 'point' and {names[0]!r}, but {found}.")
        return others[0]

    def keep_filled(self, column: int) -> None:
        """Leave out the runs that have no observation yet."""
        infinite = ["inf" in text.lower() for text in self.grid.texts(self.rows, self.layout.columns[column])]
        if not (filled := self.filled(column) | infinite).all():
            rows = self.grid.row_number(self.rows[~filled])
            self.grid.note(f"left out, as they have no observation: rows {listing(rows)}.")
            self.rows = self.rows[filled]

    def positions(self) -> Indices:
        """Return the position of each record's point."""
        if self.point is None and not self.factors:
            raise self.grid.refusal(f"it needs a column 'point', but the columns are {listing(self.titles, 12)}.")
        found = np.fromiter(self._by_settings() if self.point is None else self._by_label(self.point), dtype=np.intp)
        # A setting that was changed at the bench, or a list of candidates that was, must not pass unseen.
        for name, column in self.factors.items():
            for record, (cell, setting) in enumerate(zip(self._cells(column), self.settings[name][found].tolist())):
                if _differs(cell, setting):
                    advice = f"Point {show(self.points[found[record]])} has {name} = {show(setting)}."
                    raise self.bad_cell(record, column, f"{advice} To go by the settings, delete the column 'point'.")
        return found

    def _by_label(self, column: int) -> Iterator[int]:
        texts = self.grid.texts(self.rows, self.layout.columns[column])
        exact, loose = _index(tidy(sheet_cell(label)) for label in self.points), None
        for record, (text, cell) in enumerate(zip(texts, self._cells(column))):
            if (position := exact.get(text, exact.get("'" + text))) is None:
                loose = loose or _index(map(_key, self.points))
                position = loose[key] if (key := _key(cell)) in loose else _rounded_from(key, loose)
            if position is None:
                raise self.bad_cell(record, column, f"There is no such point; the points are {listing(self.points)}.")
            if position < 0:
                raise self.bad_cell(record, column, "Several points have that name; give each its own.")
            yield position

    def _by_settings(self) -> Iterator[int]:
        missing = [name for name in self.settings if name not in self.factors]
        keyed = ([_key(value) for value in self.settings[name].tolist()] for name in self.factors)
        index = _index(zip(*keyed), repeats=not missing)
        for row, cells in zip(self.rows, zip(*map(self._cells, self.factors.values()))):
            if (position := index.get(tuple(map(_key, cells)), -2)) < 0:
                setting = ", ".join(f"{name} = {show(cell)}" for name, cell in zip(self.factors, cells))
                which = "no candidate has" if position == -2 else f"without {listing(missing)}, several candidates have"
                raise self.grid.refusal(f"row {self.grid.row_number(row)}: {which} {setting}.")
            yield position


def _index(keys: Any, repeats: bool = False) -> dict[Hashable, int]:
    """Map each key to its position; one that recurs to -1 or, if ``repeats`` are alike, to its first."""
    index: dict[Hashable, int] = {}
    for position, key in enumerate(keys):
        if index.setdefault(key, position) != position and not repeats:
            index[key] = -1
    return index


def _rounded_from(key: Hashable, index: dict[Hashable, int]) -> int | None:
    """Return the position of the one number that a cell may be a rounding of."""
    near = [index[other] for other in index if isinstance(other, float) and not _differs(key, other)]
    return near[0] if isinstance(key, float) and key % 1 and len(near) == 1 else None


def _differs(cell: Any, setting: Any) -> bool:
    if isinstance(cell, float) and isinstance(setting, float):
        return not isclose(cell, setting, rel_tol=1e-6, abs_tol=1e-15)  # a spreadsheet saves a number as it shows it
    return "" not in (cell, setting) and _key(cell) != _key(setting)


def read_observations(path: File, functions: FunctionClass, **options: Any) -> tuple[Indices, Floats]:
    """Return the position of each observation's point, and the observations."""
    records = PointRecords(read_grid(path, **options), functions, OBSERVATION)
    column = records.value_column(OBSERVATION)
    if not records.filled(column).any():
        raise records.grid.refusal(f"the column {records.titles[column]!r} is still empty; fill in what was measured.")
    records.keep_filled(column)
    return records.positions(), records.numbers(column)


def read_amounts(grid: Grid, functions: FunctionClass) -> Floats:
    """Return the weight or the count of each point, from a list of either, or from a list of runs."""
    records = PointRecords(grid, functions, AMOUNT)
    column, observed, size = records.find_value(AMOUNT), records.find_value(OBSERVATION), len(functions.points)
    if column is None and observed is None and (others := records.other_numbers()):
        if records.layout.names:
            raise grid.refusal(
                f"the column {records.titles[others[0]]!r} may be amounts or results. "
                "Name it 'count', 'weight' or 'observation'."
            )
        column = records.value_column(AMOUNT)
    if column is None:
        if observed is not None and records.filled(observed).any():
            records.keep_filled(observed)
        return np.bincount(records.positions(), minlength=size).astype(float)
    amounts = records.numbers(column)
    if amounts.min() < 0:
        raise records.bad_cell(int(amounts.argmin()), column, "It must be >= 0.")
    if len(records.titles) == 1 and len(amounts) == size:
        return amounts
    return np.bincount(records.positions(), amounts, size).astype(float)


def read_costs(path: File, functions: FunctionClass, **options: Any) -> Floats:
    """Return the cost of one run at each point."""
    records = PointRecords(read_grid(path, **options), functions, COST)
    if (own := [name for name in records.settings if fold(name) in COST]) and own[0] in records.factors:
        column = records.factors.pop(own[0])  # the list of candidates has a column for it
    else:
        column = records.value_column(COST)
    positions, size = records.positions(), len(functions.points)
    if ((given := np.bincount(positions, minlength=size)) != 1).any():
        wrong = listing(functions.points[k] for k in np.flatnonzero(given != 1).tolist())
        raise records.grid.refusal(f"each point needs one cost, but these have none or several: {wrong}.")
    return np.bincount(positions, records.numbers(column), size).astype(float)
