"""Whether a table lies the other way round, with a row for each point."""

import numpy as np
import pandas as pd

from ..arrays import Floats
from ..errors import argument
from .advice import Doubt
from .cells import fold
from .grid import SAMPLE, Grid
from .names import are_moments, in_series, is_axis, is_corner, quantities
from .signs import FEW, RARE, is_counting, is_even, is_ordered

TALL = 4  # times as many rows as columns, from which an unnamed axis is more likely the points


def refuse_transposed(grid: Grid, frame: pd.DataFrame, has_header: bool) -> None:
    """Stop if the rows are the steps of an axis: instruments write a row for each time, which is seldom a function."""
    top = frame.iloc[:SAMPLE, :SAMPLE]
    if (numbered := in_series(top.index.get_level_values(-1).tolist())).mean() >= 1 - RARE:
        top = top[numbered]  # a row of something else, as "fat" above the wavelengths, must not hide them
    index = top.index.get_level_values(-1)
    steps = quantities(index.tolist())
    corner = fold(index.name or "")
    if not (are_moments(index) if steps is None else is_ordered(steps)) or corner.startswith("year"):
        return
    has_points = has_header and (quantities(frame.columns[:2]) is not None or are_moments(frame.columns[:2]))
    are_ids = steps is not None and _are_ids(steps)
    is_tall = steps is not None and len(frame) > TALL * frame.shape[1] and not is_counting(steps)
    is_titled = bool(corner) and not is_corner(corner)  # as cycles are, which count up as ids do
    may_be_axis = is_tall or (not has_points and (is_titled or not are_ids))
    # Days are often functions, as when stations are to be chosen; and "sample" may be said of the header.
    needs_curves = steps is None or are_ids or is_corner(corner)
    if is_axis(corner) or (may_be_axis and (not needs_curves or _are_curves(top.to_numpy()))):
        as_functions = {"labels": index.name} if index.name else {"rows": "*"}
        remedies = ("Are those points?", {"transpose": True}), ("Are they functions?", as_functions)
        raise Doubt(grid.refusal(f"it has a row for each {index.name or 'step of its first column'}."), *remedies)
    if may_be_axis and steps is None:
        grid.note(f"each date or time is taken for a function; if a point, give {argument('transpose', True)}.")


def _are_ids(steps: Floats) -> bool:
    """Ids are whole, not round, and go up by one; or unevenly, where some are left out."""
    strides = len(steps) >= FEW and abs(steps[1] - steps[0]) > 1 and is_even(steps)
    return bool((steps % 5).any() and not (steps % 1).any() and not strides)


def _are_curves(columns: Floats) -> bool:
    """Say whether columns run smoothly: a row is nearer to the next than to the mean of all."""
    columns = columns[np.isfinite(columns).all(axis=1)]
    return len(columns) > FEW and np.mean(np.diff(columns, axis=0) ** 2) < columns.var(axis=0).mean()
