"""Cells that hold no number."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ..arrays import Floats, Mask
from ..errors import InputError
from .advice import Doubt, Remedy
from .grid import Grid
from .options import Options

PLACEHOLDERS = (-99, -99.9, -99.99, -999, -999.9, -999.99, -9999, -99999)


def placeholders(values: Floats, options: Options | None = None) -> list[float]:
    """Return the usual numbers for a gap that are there, and ten times as low as any other; unless they are wanted."""
    are_wanted = options and "*" in options.columns and not options.missing
    if are_wanted or np.fmin.reduce(values, axis=None) not in PLACEHOLDERS:
        return []
    least = np.nanmin(values[~np.isin(values, PLACEHOLDERS)], initial=0)
    return [code for code in PLACEHOLDERS if code < 10 * least and code in values]


def without_gaps(
    grid: Grid, values: Floats, options: Options, bad_cell: Callable[[int, int, str], InputError], *remedies: Remedy
) -> tuple[Mask, Mask]:
    """Mark the rows and columns that stay, or stop at the first gap with ``bad_cell(row, column, advice)``."""
    gaps = ~np.isfinite(values)
    if codes := placeholders(values, options):
        gaps |= np.isin(values, codes)
    if not gaps.any():
        return np.ones(len(values), dtype=bool), np.ones(values.shape[1], dtype=bool)
    kinds = ("functions", "points") if options.long else ("rows", "columns")

    def shares(*marks: Any) -> str:
        return " and ".join(f"{mark.sum():,} of {len(mark):,} {kind}" for mark, kind in zip(marks, kinds) if mark.any())

    empty_rows = gaps.all(axis=1)  # these go either way
    empty_columns = gaps.all(axis=0)
    lost: dict[str, Any] = {
        "drop-rows": (gaps[:, ~empty_columns].any(axis=1), empty_columns),
        "drop-columns": (empty_rows, gaps[~empty_rows].any(axis=0)),
    }
    shapes = {way: [np.count_nonzero(~marks) for marks in both] for way, both in lost.items()}
    if options.missing and all(shapes[options.missing]):
        rows, columns = lost[options.missing]
        grid.note(f"left out, as they have gaps: {shares(rows, columns)}.")
        return ~rows, ~columns
    cells = f"{gaps.sum():,} cells have" if gaps.sum() > 1 else "1 cell has"
    advice = f"{cells} no number, in {shares(gaps.any(axis=1), gaps.any(axis=0))}. Mend the file, or leave them out."
    ways = [(way, axis) for axis, way in enumerate(lost) if 1 < shapes[way][axis] < gaps.shape[axis]]
    ways.sort(key=lambda way: -np.prod(shapes[way[0]]))  # the least loss first
    drops = [(f"Drop those {kinds[axis]}?", {"missing": way}) for way, axis in ways]
    waivers = [(f"Is {code} a true value?", {"columns": "*"}) for code in codes[:1]]
    row, column = np.unravel_index(gaps.argmax(), gaps.shape)
    raise Doubt(bad_cell(int(row), int(column), advice), *remedies, *drops, *waivers)
