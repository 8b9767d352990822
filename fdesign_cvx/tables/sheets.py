"""The sheet that goes to the bench."""

import csv
import io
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
from .formats import File
from .spreadsheet import MOST_ROWS, sheet_cell, write_rows

OWN_COLUMNS = ("run", "block", "point", "weight", "observation")
UNSTAMPED_START = b"\xef\xbb\xbfrun,point,"


def write_sheet(design: Bounded, path: File, seed: Seed = 0, *, overwrite: bool = False) -> None:
    """Write a design's points and weights; or a plan's new runs, in random order, with a column to fill in."""
    settings = setting_columns(design.points, design.coordinates)
    names = ["point", *settings]

    def described(position: int) -> list[Any]:
        return [design.points[position], *(values[position] for values in settings.values())]

    if not isinstance(design, Plan):
        rows = [[*described(k), design.weights[k]] for k in np.flatnonzero(design.weights).tolist()]
        return write_rows(path, [[*names, "weight"], *rows], overwrite=overwrite)
    if design.counts.sum() > MOST_ROWS:
        raise InputError(f"A run sheet holds at most {MOST_ROWS:,} runs; save the plan as .json.")
    order = np.random.default_rng(seed).permutation(np.repeat(np.arange(len(design.counts)), design.counts))
    rows = [[run, *described(k), ""] for run, k in enumerate(order.tolist(), 1)]
    overwrite = overwrite or is_blank_sheet(path, design.points, design.coordinates, seed)
    write_rows(path, [["run", *names, "observation"], *rows], overwrite=overwrite)


def setting_columns(points: Labels, coordinates: Coordinates) -> dict[str, Any]:
    """Return the columns that describe the points, where their labels do not, by their names in a sheet."""
    if len(coordinates) == 1 and all(values.tolist() == list(points) for values in coordinates.values()):
        return {}
    return {f"{name} (setting)" if fold(name) in OWN_COLUMNS else name: values for name, values in coordinates.items()}


def is_blank_sheet(path: File, points: Labels, coordinates: Coordinates, seed: Seed) -> bool:
    """Say whether a file is an untouched run sheet for these points, from a release that did not stamp its files.

    Such a sheet has Windows line ends. It is untouched if it is just what its own runs would give, in the same order.
    """
    try:
        data = Path(path).read_bytes() if Path(path).is_file() else b""
        if not (data.startswith(UNSTAMPED_START) and data.endswith(b",\r\n")):
            return False
        cells = [[cell.lstrip("'") for cell in row] for row in csv.reader(io.StringIO(data.decode("utf-8-sig")))]
        position_of = {_bare(label): position for position, label in enumerate(points)}
        runs = sorted(position_of[row[1]] for row in cells[1:])
    except (OSError, ValueError, LookupError, csv.Error):
        return False
    settings = setting_columns(points, coordinates)

    def written(seed: Seed) -> list[list[str]]:
        order = enumerate(np.random.default_rng(seed).permutation(runs).tolist(), 1)
        rows = [[run, points[k], *(values[k] for values in settings.values()), ""] for run, k in order]
        return [list(map(_bare, row)) for row in [["run", "point", *settings, "observation"], *rows]]

    return cells == written(0) or (isinstance(seed, int) and cells == written(seed))


def _bare(value: Any) -> str:
    return sheet_cell(value).lstrip("'")
