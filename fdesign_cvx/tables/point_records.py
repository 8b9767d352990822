"""Records that each say where a run was made: by a point's label, or by the settings of the factors."""

import re
from collections.abc import Sequence
from math import isnan
from typing import Any

import numpy as np
import pandas as pd

from ..arrays import Indices
from ..classes.base import FunctionClass
from ..classes.protocols import Evaluable
from ..errors import InputError, argument
from ..labels import listing, show
from .cells import fold
from .grid import Grid
from .layout import Layout
from .matching import SEVERAL, UNKNOWN, differs, find_labels, index_of, loose
from .names import is_identifier
from .options import Options
from .sheets import column_name, setting_columns

POINT = ("point", "points")
BLOCK = ("block", "blocks", "whole plot")
AMOUNT = ("count", "counts", "weight", "weights", "runs", "n", "replicates")
OBSERVATION = ("observation", "observations", "y", "response", "value", "result", "measurement", "reading")
UNIT = re.compile(r"\s*[(\[].*[)\]]$")


class PointRecords(Layout):
    """The rows of a file of runs, amounts or costs.

    Attributes
    ----------
    settings
        The factors' values at the class's points, by heading.
    factors, point, block
        The file's columns for those factors that it has, for the label and for the block.
    """

    def __init__(self, grid: Grid, functions: FunctionClass, wanted: Sequence[str]) -> None:
        self.functions = functions
        self.points = functions.points
        self.settings = {column_name(name): values for name, values in functions.coordinates.items()}
        expected = [*POINT, *BLOCK, *AMOUNT, *OBSERVATION, *wanted, *self.settings]
        super().__init__(grid, Options(header=False if self._starts_with_point(grid, expected) else None), expected)
        self.titles = [title.removeprefix("'") for title in self.titles]
        found = {column_name(name): self._factor_column(name) for name in functions.coordinates}
        self.factors = {name: column for name, column in found.items() if column is not None}
        self.block = self.find_value(BLOCK)
        self._labels_are_settings = len(self.settings) == 1 and not setting_columns(self.points, functions.coordinates)
        self.point = self.find_value(POINT)
        if self.point is None:
            self.point = self._likeliest_point_column(wanted)
        if self._labels_are_settings:
            if self.point is not None and not self.factors:
                self.factors = dict.fromkeys(self.settings, self.point)
            self.point = None

    def find_value(self, names: Sequence[str]) -> int | None:
        """Return the column with one of these names, unless it is a factor."""
        found = (self.find(name) for name in names)
        return next((column for column in found if column is not None and column not in self.factors.values()), None)

    def other_numbers(self) -> list[int]:
        """Return the columns of numbers that neither place a run nor count the rows."""
        placing = {self.point, self.block, *self.factors.values()}
        return [k for k in np.flatnonzero(self.numeric).tolist() if k not in placing and not self._is_identifier(k)]

    def value_column(self, names: Sequence[str], advice: str = "") -> int:
        """Return the column with one of these names, or else the only other column of numbers."""
        if (column := self.find_value(names)) is not None:
            return column
        others = [k for k in self.other_numbers() if fold(self.titles[k]) not in AMOUNT]
        if len(others) != 1:
            found = f"the columns are {listing(self.titles, 12)}" if self.header else "it has no header"
            place = "the settings" if self.settings else "the columns 'point'"
            raise self.grid.refusal(f"it needs {place} and {names[0]!r}, but {found}.{advice}")
        return others[0]

    def results(self, response: str | None) -> int:
        """Return the column of observations: the one named ``response``, or else the one that looks like it."""
        if response is not None:
            return self.require(response)
        return self.value_column(OBSERVATION, f" Name the column of results with {argument('response')}.")

    def keep_filled(self, column: int) -> None:
        """Leave out the runs that have no observation yet."""
        infinite = ["inf" in text.lower() for text in self.texts(column)]
        if not (filled := self.filled(column) | infinite).all():
            self._note(~filled, "left out, as they have no observation")
            self.rows = self.rows[filled]

    def positions(self) -> Indices:
        """Return the position of each record's point, which must be one of the class's."""
        return self._listed(*self._found())

    def places(self) -> Indices | pd.DataFrame:
        """Return `positions`; or a row of settings for each record, if runs are off the list or come in blocks."""
        labelled, found = self._found()
        blocks = [] if self.block is None else self.labels(self.block).tolist()
        in_blocks = len(set(blocks)) > 1
        on_region = self.functions.domain.region is not None
        is_open = isinstance(self.functions, Evaluable) and bool(self.factors)
        if is_open and (on_region or (found == UNKNOWN).any()):
            frame = self._settings(labelled, found)
            if not on_region:
                self._note(found == UNKNOWN, "taken at their own settings, which no candidate has")
        else:
            positions = self._listed(labelled, found, trust_settings=is_open)
            if not in_blocks:
                return positions
            frame = settings_at(self.functions, positions)
        return frame.assign(block=blocks) if in_blocks else frame

    def _found(self) -> tuple[Indices, Indices]:
        """Return the position that each label names; and that, or where the settings disagree, the one they name."""
        if self.point is None and not self.factors:
            needs = f"the columns {listing(self.settings, 12)}" if self.settings else "a column 'point'"
            raise self.grid.refusal(f"it needs {needs}, but the columns are {listing(self.titles, 12)}.")
        labelled = np.full(len(self.rows), UNKNOWN)
        if self.point is not None and self.functions.domain.region is None:
            labelled = self._by_label(self.point)
        if not self.factors:
            return labelled, labelled
        agrees = labelled >= 0
        for name, column in self.factors.items():
            agrees &= ~np.array(list(map(differs, self._cells(column), self.settings[name][labelled.clip(0)].tolist())))
        return labelled, labelled if agrees.all() else np.where(agrees, labelled, self._by_settings())

    def _listed(self, labelled: Indices, found: Indices, *, trust_settings: bool = False) -> Indices:
        """Return ``found``, once it is clear that each record is at one of the points."""
        changed = (labelled != found) & (self.point is not None)
        if (wrong := (found < 0) | (changed & (not trust_settings))).any():
            record = int(wrong.argmax())
            raise self._unlisted(record, int(labelled[record]), int(found[record]))
        if 0 < 2 * changed.sum() < len(changed):  # if more are, the labels are those of another list
            self._note(changed, "taken at their settings, which are not those of their 'point'")
        return found

    def _unlisted(self, record: int, labelled: int, found: int) -> InputError:
        cells = {name: self._cells(column)[record] for name, column in self.factors.items()}
        if self.point is not None and labelled == SEVERAL:
            return self.bad_cell(record, self.point, "Several points have that name; give each its own.")
        if self.point is not None and labelled == UNKNOWN:
            return self.bad_cell(record, self.point, f"There is no such point; the points are {listing(self.points)}.")
        if self.point is not None:
            name = next(name for name, cell in cells.items() if differs(cell, self.settings[name][labelled]))
            fact = f"Point {show(self.points[labelled])} has {name} = {show(self.settings[name][labelled])}."
            return self.bad_cell(
                record, self.factors[name], f"{fact} To go by the settings, delete the column 'point'."
            )
        missing = [name for name in self.settings if name not in self.factors]
        which = "no candidate has" if found == UNKNOWN else f"without {listing(missing)}, several candidates have"
        setting = ", ".join(f"{name} = {show(cell)}" for name, cell in cells.items())
        return self.grid.refusal(f"row {self.grid.row_number(self.rows[record])}: {which} {setting}.")

    def _settings(self, labelled: Indices, found: Indices) -> pd.DataFrame:
        """Return each record's settings as the class spells them. Those that the file lacks come from the label."""
        columns: dict[str, Any] = {}
        on_list = (found >= 0) & (self.functions.domain.region is None)
        for name, values in self.functions.coordinates.items():
            column = self.factors.get(column_name(name))
            if column is None:
                if (labelled >= 0).all():
                    columns[name] = values[labelled]
            elif values.dtype.kind in "iuf":
                columns[name] = np.where(on_list, values[found.clip(0)], self._numbers_or(column, values, labelled))
            else:
                columns[name] = self._levels(column, values)
        return pd.DataFrame(columns)

    def _numbers_or(self, column: int, values: np.ndarray, labelled: Indices) -> np.ndarray:
        """Return a factor's numbers; an empty cell beside a label has that point's setting."""
        numbers = self.values(column)
        as_planned = np.array([cell == "" for cell in self._cells(column)]) & (labelled >= 0)
        numbers = np.where(as_planned, values[labelled.clip(0)], numbers)
        if not (finite := np.isfinite(numbers)).all():
            raise self.bad_cell(int(finite.argmin()), column, "It must be a number.")
        return numbers

    def _levels(self, column: int, values: np.ndarray) -> list[Any]:
        levels = list(dict.fromkeys(values.tolist()))
        positions = self._by_label(column, levels)
        if (positions < 0).any():
            advice = f"There is no such level; the levels are {listing(levels, 12)}."
            raise self.bad_cell(int((positions < 0).argmax()), column, advice)
        return [levels[position] for position in positions.tolist()]

    def _by_label(self, column: int, labels: Sequence[Any] | None = None) -> Indices:
        """Find each cell of a column among some labels, by default the points'."""
        labels = self.points if labels is None else labels
        return find_labels(labels, self.texts(column), self._cells(column))

    def _by_settings(self) -> Indices:
        """Find the candidate with each record's settings. Among candidates that are alike, it is the first."""
        known, given = [], []
        for name, column in self.factors.items():
            codes, levels = pd.factorize(self.settings[name], use_na_sentinel=False)
            known.append(codes.tolist())
            given.append(self._by_label(column, levels.tolist()).tolist())
        index = index_of(zip(*known), keep_first=len(self.factors) == len(self.settings))
        return np.array([index.get(codes, UNKNOWN) for codes in zip(*given)])

    def _factor_column(self, name: str) -> int | None:
        """Find a factor by its heading in our sheets, to which a unit may have been added."""
        column = self.find(column_name(name))
        if column is None and self.find(*POINT) is None:  # a file of the user's own calls a factor "weight" just that
            column = self.find(name)
        if column is not None:
            return column
        with_unit = [
            k
            for k, title in enumerate(self.titles)
            if fold(UNIT.sub("", title)) == fold(column_name(name)) and title not in self.settings
        ]
        return with_unit[0] if len(with_unit) == 1 else None

    def _starts_with_point(self, grid: Grid, expected: list[str]) -> bool:
        """Such a file has no header, even where a point, like "day 1", looks like a name."""
        if not grid.filled.any():
            return False
        row, column = np.argwhere(grid.filled)[0]
        (text,) = grid.texts([row], column)
        return fold(text) not in map(fold, expected) and loose(text) in map(loose, self.points)

    def _likeliest_point_column(self, wanted: Sequence[str]) -> int | None:
        """Prefer a column that names points; and then one that is no identifier, which may do so by chance."""
        if self.functions.domain.region is not None and len(self.settings) > 1:
            return None
        taken = {self.block, *self.factors.values(), *map(self.find_value, (wanted, AMOUNT, OBSERVATION, ("run",)))}
        free = [k for k in range(len(self.titles)) if k not in taken and not (self.factors and self.numeric[k])]
        if self._labels_are_settings and not self.factors:
            free = [k for k in free if not self._is_identifier(k)]
        known = set(map(loose, self.points)) if free else set()
        naming = [k for k in free if 2 * sum(loose(cell) in known for cell in self._cells(k)) > len(self.rows)]
        if self._labels_are_settings and self.header and not naming:
            # A run may be at any number, so nothing would show up a wrong guess.
            free = [k for k in free if self.numeric[k]]
            return free[0] if len(free) == 1 else None
        return min(naming if naming or self.factors else free, key=self._is_identifier, default=None)

    def _is_identifier(self, column: int) -> bool:
        return bool(self.titles[column] and is_identifier(self.titles[column]))

    def _cells(self, column: int) -> list[Any]:
        numbers = self.values(column).tolist()
        return [text if isnan(number) else number for text, number in zip(self.texts(column), numbers)]

    def _note(self, records: np.ndarray, remark: str) -> None:
        self.grid.note(f"{remark}: rows {listing(self.grid.row_number(self.rows[records]))}.")


def settings_at(functions: Any, positions: Indices) -> pd.DataFrame:
    """Return some points of a class or of a design as rows of settings; or of labels, if they have no settings."""
    columns = {name: values[positions] for name, values in functions.coordinates.items()}
    return pd.DataFrame(columns or {"point": [functions.points[position] for position in positions.tolist()]})
