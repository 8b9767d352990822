"""Cells that hold no number."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ..arrays import Floats, Mask
from ..errors import InputError
from .advice import Doubt, Remedy
from .grid import Grid
from .options import Options

PLACEHOLDERS = (-999, -9999, -99999)


def placeholder(values: Floats) -> int | None:
    """Return the number that stands for a gap, if one of the usual ones is ten times as low as any other."""
    least = np.fmin.reduce(values, axis=None)
    return int(least) if least in PLACEHOLDERS and values[values > least].min(initial=0) > least / 10 else None


def without_gaps(
    grid: Grid, values: Floats, options: Options, bad_cell: Callable[[int, int, str], InputError], *remedies: Remedy
) -> tuple[Mask, Mask]:
    """Mark the rows and columns that stay, or stop at the first gap with ``bad_cell(row, column, advice)``."""
    gaps = ~np.isfinite(values)
    if (options.missing or not (options.columns or options.long)) and (code := placeholder(values)):
        gaps |= values == code
        remedies = (*remedies, (f"Is {code} a true value?", {"columns": "*"}))
    if not gaps.any():
        return np.ones(len(values), dtype=bool), np.ones(values.shape[1], dtype=bool)
    whole: dict[str, Any] = {"rows": ~gaps.any(axis=1), "columns": ~gaps.any(axis=0)}
    words = {"rows": "functions", "columns": "points"} if options.long else {"rows": "rows", "columns": "columns"}
    shares = {kind: f"{(~stay).sum():,} of {len(stay):,} {words[kind]}" for kind, stay in whole.items()}
    dropped = (options.missing or "").removeprefix("drop-")
    if dropped and whole[dropped].any():
        grid.note(f"left out, as they have gaps: {shares[dropped]}.")
        return whole["rows"] | (dropped != "rows"), whole["columns"] | (dropped != "columns")
    cells = f"{gaps.sum():,} cells have" if gaps.sum() > 1 else "1 cell has"
    advice = f"{cells} no number, in {' and '.join(shares.values())}. Mend the file, or leave them out."
    least_loss_first = sorted(whole, key=lambda kind: -whole[kind].mean())
    drops = [
        (f"Drop those {words[kind]}?", {"missing": f"drop-{kind}"}) for kind in least_loss_first if whole[kind].any()
    ]
    row, column = np.unravel_index(gaps.argmax(), gaps.shape)
    raise Doubt(bad_cell(int(row), int(column), advice), *remedies, *drops)
