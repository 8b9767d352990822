"""Files that say something about points: filled-in run sheets, designs, observations, costs and noises."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from ..arrays import Floats, Indices
from ..classes.base import FunctionClass
from ..errors import argument
from ..labels import listing
from .cells import fold
from .formats import File, read_grid
from .gaps import placeholders
from .grid import Grid
from .point_records import AMOUNT, OBSERVATION, PointRecords

COST = ("cost", "costs", "price")
NOISE = ("noise", "sd", "sigma", "std", "standard deviation")


def read_observations(
    path: File, functions: FunctionClass, *, response: str | None = None, **options: Any
) -> tuple[Indices | pd.DataFrame, Floats]:
    """Return where each observation was made, and the observations.

    The places are positions among the class's points; or, where some runs are off that list or come in blocks, a
    DataFrame with a row of settings for each. ``response`` names the column of observations.
    """
    records = PointRecords(read_grid(path, **options), functions, [response] if response else OBSERVATION)
    column = records.results(response)
    others = [records.titles[k] for k in records.other_numbers() if k != column]
    if not records.filled(column).any():
        advice = f", or give {argument('response', others[0])}" if others else ""
        raise records.grid.refusal(
            f"the column {records.titles[column]!r} is still empty; fill in what was measured{advice}."
        )
    if others and not response:
        records.grid.note(f"the observations are in {records.titles[column]!r}; not used: {listing(others)}.")
    records.keep_filled(column)
    places = records.places()
    values = records.numbers(column, "It must be a number; or empty, to leave the run out.")
    if placeholders(values):
        raise records.bad_cell(int(values.argmin()), column, "That marks a gap; empty the cell to leave the run out.")
    return places, values


def read_amounts(grid: Grid, functions: FunctionClass, response: str | None = None) -> Floats | pd.DataFrame:
    """Return the weight or the count of each point, from a list of either, or from a list of runs.

    Where some runs are off the class's list or come in blocks, it is a DataFrame of their settings instead.
    """
    records = PointRecords(grid, functions, [response] if response else AMOUNT)
    observed = records.require(response) if response else records.find_value(OBSERVATION)
    column = _amount_column(records, observed)
    if column is None and observed is not None and records.filled(observed).any():
        records.keep_filled(observed)
    amounts = None if column is None else _not_negative(records, column)
    size = len(functions.points)
    if amounts is not None and len(records.titles) == 1 and len(amounts) == size:
        return amounts
    places = records.places()
    if not isinstance(places, pd.DataFrame):
        return np.bincount(places, amounts, size).astype(float)
    return places if amounts is None else with_amounts(places, amounts)


def with_amounts(settings: pd.DataFrame, amounts: Floats) -> pd.DataFrame:
    """Add a column of counts or weights to some settings, under a name that no factor has."""
    names = ("weight", "count") if (amounts % 1).any() else ("count", "weight")
    return settings.assign(**{next((name for name in names if name not in settings), names[0]): amounts})


def _amount_column(records: PointRecords, observed: int | None) -> int | None:
    """Return the column of counts or weights; None if each record is one run."""
    column = records.find_value(AMOUNT)
    if column is not None or observed is not None or not (others := records.other_numbers()):
        return None if column == observed else column
    if records.header:
        title = records.titles[others[0]]
        raise records.grid.refusal(
            f"the column {title!r} may be amounts or results. Name it 'count' or 'weight'; or, for results, give "
            f"{argument('response', title)}."
        )
    return records.value_column(AMOUNT)


def _not_negative(records: PointRecords, column: int) -> Floats:
    numbers = records.numbers(column)
    if numbers.min() < 0:
        raise records.bad_cell(int(numbers.argmin()), column, "It must be >= 0.")
    return numbers


def read_costs(path: File, functions: FunctionClass, **options: Any) -> Floats:
    """Return the cost of one run at each point."""
    return _per_point(read_grid(path, **options), functions, COST)


def read_noise(path: File, functions: FunctionClass, **options: Any) -> Floats:
    """Return the standard deviation of one observation at each point."""
    return _per_point(read_grid(path, **options), functions, NOISE)


def _per_point(grid: Grid, functions: FunctionClass, names: Sequence[str]) -> Floats:
    """Return one number for each point, from the column with one of these names."""
    records = PointRecords(grid, functions, names)
    if own := [name for name in records.factors if fold(name) in names]:  # the list of candidates has a column for it
        column = records.factors.pop(own[0])
    else:
        column = records.value_column(names)
    positions = records.positions()
    size = len(functions.points)
    if ((given := np.bincount(positions, minlength=size)) != 1).any():
        wrong = listing(functions.domain.name(k) for k in np.flatnonzero(given != 1).tolist())
        raise grid.refusal(f"each point needs one {names[0]}, but these have none or several: {wrong}.")
    return np.bincount(positions, records.numbers(column), size).astype(float)
