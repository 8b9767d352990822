"""The sheet that goes to the bench."""

from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from ..arrays import Seed
from ..domain import Coordinates
from ..errors import InputError
from ..labels import Labels
from ..results.design import Bounded
from ..results.plan import Plan
from .cells import fold
from .formats import File, read_grid
from .output import write_csv
from .records import Records

OWN_COLUMNS = ("run", "point", "weight", "observation")
MOST_ROWS = 1_048_575  # what a spreadsheet can open


def write_sheet(design: Bounded, path: File, seed: Seed) -> None:
    """Write a design's points and weights; or a plan's new runs, in random order, with a column to fill in."""
    protect_observations(path)
    settings = setting_columns(design.points, design.coordinates)
    names = ["point", *settings]

    def described(position: int) -> list[Any]:
        return [design.points[position], *(values[position] for values in settings.values())]

    if not isinstance(design, Plan):
        rows = [[*described(k), design.weights[k]] for k in np.flatnonzero(design.weights).tolist()]
        return write_csv(path, [[*names, "weight"], *rows])
    if design.counts.sum() > MOST_ROWS:
        raise InputError(f"A run sheet holds at most {MOST_ROWS:,} runs; save the plan as .json.")
    order = np.random.default_rng(seed).permutation(np.repeat(np.arange(len(design.counts)), design.counts))
    rows = [[run, *described(k), ""] for run, k in enumerate(order.tolist(), 1)]
    write_csv(path, [["run", *names, "observation"], *rows])


def protect_observations(path: File) -> None:
    """Refuse to replace a run sheet that someone has begun to fill in, or has given a column of their own."""
    begun: Any = False
    with suppress(InputError):
        if Path(path).is_file():
            records = Records(read_grid(path, decimal="."), OWN_COLUMNS)
            column = records.find("observation")
            begun = records.filled(column).any() if column is not None else {"run", "point"} <= set(records.titles)
    if begun:
        raise InputError(f"{path} holds observations, which would be lost. Choose another name.")


def setting_columns(points: Labels, coordinates: Coordinates) -> dict[str, Any]:
    """Return the columns that describe the points, where their labels do not, by their names in a sheet."""
    if len(coordinates) == 1 and all(values.tolist() == list(points) for values in coordinates.values()):
        return {}
    return {f"{name} (setting)" if fold(name) in OWN_COLUMNS else name: values for name, values in coordinates.items()}
