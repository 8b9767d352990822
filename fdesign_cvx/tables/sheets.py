"""The sheet that goes to the bench."""

from codecs import BOM_UTF8
from collections import Counter
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from ..arrays import Indices, Seed
from ..domain import Coordinates
from ..errors import InputError
from ..labels import Labels, listing
from ..results.design import Bounded
from ..results.plan import Plan
from .cells import fold
from .formats import File
from .spreadsheet import MOST_ROWS, write_columns

OWN_COLUMNS = ("run", "point", "weight", "observation")
WORKSHEET = "Run sheet"


def write_sheet(design: Bounded, path: File, seed: Seed = 0, *, overwrite: bool = False) -> None:
    """Write a design's points and weights; or a plan's new runs, in random order, with a column to fill in."""
    columns: dict[str, Any]
    if not isinstance(design, Plan):
        support = np.flatnonzero(design.weights)
        columns = _described(design, support) | {"weight": design.weights[support]}
        return write_columns(path, columns, overwrite=overwrite)
    if design.counts.sum() > MOST_ROWS:
        raise InputError(f"A run sheet holds at most {MOST_ROWS:,} runs; save the plan as .json.")
    positions, blocks = design.run_order(seed)
    columns = {"run": range(1, len(positions) + 1)}
    if blocks is not None:
        columns["block"] = blocks + 1
    columns |= _described(design, positions)
    columns["observation"] = [""] * len(positions)
    write_columns(path, columns, title=WORKSHEET, overwrite=overwrite)


def _described(design: Bounded, positions: Indices) -> dict[str, Any]:
    """Return the columns that say where some runs are. A region has no list of points for a label to refer to."""
    if "region" in design.problem.facts:
        return {column_name(name): values[positions] for name, values in design.coordinates.items()}
    settings = setting_columns(design.points, design.coordinates)
    labels = [design.points[position] for position in positions.tolist()]
    uses = Counter(design.points)
    if not settings and (shared := [label for label in dict.fromkeys(labels) if uses[label] > 1]):
        raise InputError(f"A sheet could not tell apart the points named {listing(shared)}; give each its own name.")
    return {"point": labels} | {name: values[positions] for name, values in settings.items()}


def column_name(factor: str) -> str:
    """Return a factor's heading, which must not be one of the sheet's own."""
    return f"{factor} (setting)" if fold(factor) in OWN_COLUMNS else factor


def setting_columns(points: Labels, coordinates: Coordinates) -> dict[str, Any]:
    """Return the columns that describe the points, where their labels do not, by their headings."""
    if len(coordinates) == 1 and all(values.tolist() == list(points) for values in coordinates.values()):
        return {}
    return {column_name(name): values for name, values in coordinates.items()}


def has_own_encoding(path: File) -> bool:
    """Say whether a file starts with the mark of UTF-8, as the sheets that we write do."""
    if not Path(path).is_file():  # a pipe can be read only once
        return False
    with suppress(OSError), Path(path).open("rb") as file:
        return file.read(len(BOM_UTF8)) == BOM_UTF8
    return False


def own_worksheet(path: File) -> str | None:
    """Return the name of the run sheet in a workbook that we wrote, which may since have gained other sheets."""
    if Path(path).suffix.lower() != ".xlsx":
        return None
    from python_calamine import CalamineError, CalamineWorkbook

    with suppress(OSError, CalamineError):  # the reader will say what is wrong with the file
        if WORKSHEET in CalamineWorkbook.from_path(str(path)).sheet_names:
            return WORKSHEET
    return None
