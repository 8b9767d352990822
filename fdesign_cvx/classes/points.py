"""Points that are given by their coordinates, and models evaluated on them."""

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from .. import checks
from ..arrays import Floats
from ..errors import InputError
from ..labels import Labels, axis_labels, is_frame, show
from ..results.record import Coordinates

if TYPE_CHECKING:
    import pandas as pd

MOST_CANDIDATES = 50_000_000


def located_points(points: Any) -> tuple[Any, Labels, Coordinates]:
    """Return the points as a model gets them, their labels and their coordinates.

    An array of shape (n,) or (n, dimension) labels each point by its position; a DataFrame by its index.
    """
    if is_frame(points):
        return points.copy(), axis_labels(points, 0, len(points)), frame_coordinates(points)
    if np.ndim(points) == 1:
        values = checks.vector("points", points)
        labels, coordinates = values.tolist(), {"x": values}
    else:
        values = np.array(checks.matrix("points", points, "a row for each point"), dtype=float)
        labels, coordinates = map(tuple, values.tolist()), {f"x{k}": column for k, column in enumerate(values.T)}
    if not len(values):
        raise InputError("points is empty; give at least one.")
    values.flags.writeable = False
    return values, tuple(labels), coordinates


def frame_coordinates(frame: "pd.DataFrame") -> Coordinates:
    return {str(name): column.to_numpy(copy=True) for name, column in frame.items()}


def call_model(model: Callable[..., ArrayLike], points: Any, parameters: Mapping[str, float]) -> Floats:
    """Return ``model(points, **parameters)``; any failure is an `InputError` that gives the parameter values."""

    def refuse(problem: str) -> InputError:
        setting = ", ".join(f"{name}={show(float(value))}" for name, value in parameters.items())
        return InputError(f"With {setting} the model {problem}.")

    try:
        with np.errstate(all="ignore"):
            values = np.asarray(model(points, **parameters))
    except Exception as error:
        raise refuse(f"raised {type(error).__name__}: {error}") from error
    if values.shape != (len(points),) or values.dtype.kind not in "biuf":
        raise refuse(f"returned {values.dtype} of shape {values.shape}; it must return {len(points)} real numbers")
    if not (finite := np.isfinite(values)).all():
        where = located_points(points)[1][finite.argmin()]
        raise refuse(f"returned {values[finite.argmin()]} at point {show(where)}; it must be finite at every point")
    return values.astype(float)


def candidate_grid(**levels: ArrayLike) -> "pd.DataFrame":
    """Return every combination of the factors' levels, as candidates for `LinearClass.from_formula`.

    Examples
    --------
    >>> candidate_grid(wood=["oak", "ash"], load=[0, 1, 2]).shape
    (6, 2)
    """
    import pandas as pd

    if not levels or any(np.ndim(values) != 1 or not np.size(values) for values in levels.values()):
        raise InputError("Give each factor a non-empty list of levels, as in candidate_grid(dose=[0, 1, 2]).")
    if (size := np.prod([float(np.size(values)) for values in levels.values()])) > MOST_CANDIDATES:
        raise InputError(f"The grid would have {size:,.0f} points; the limit is {MOST_CANDIDATES:,}. Use fewer levels.")
    return pd.MultiIndex.from_product(levels.values(), names=list(levels)).to_frame(index=False)
