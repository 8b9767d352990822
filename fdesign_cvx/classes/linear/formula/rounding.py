"""Factors that are tied to each other but for how they were typed, such as shares of 0.333."""

from collections.abc import Sequence

import numpy as np

from ....arrays import Floats, spread_sample, triangle_of
from .expression import Columns

MOST_DECIMALS = 12
LOOKED_AT = 2000  # rows, which show how a column was typed
FEWEST_DIGITS_SPANNED = 50  # a column that spans fewer of its last digits, such as 0, 1, 2, holds exact levels
INVOLVED = 0.05  # a factor with less of a share in a tie is not named


def untyped(columns: Columns, factors: Sequence[str]) -> tuple[dict[str, Floats], list[str]]:
    """Move factors onto the linear relations that they meet but for their last digits. Also name those in one."""
    count = len(columns[factors[0]])
    if count > LOOKED_AT:
        some = spread_sample(count, LOOKED_AT)
        if not untyped({name: columns[name][some] for name in factors}, factors)[1]:
            return {}, []
    table = np.column_stack([columns[name] for name in factors]).astype(float)
    if len(table) < len(factors) + 2:
        return {}, []
    spans = np.ptp(table, axis=0)
    digits = np.minimum([_last_digit(column) for column in table.T], np.where(spans, spans, 1) / FEWEST_DIGITS_SPANNED)
    centred = (table - table.mean(axis=0)) / digits
    _, sizes, axes = np.linalg.svd(triangle_of(centred))
    ties = np.array([axis for axis in axes[sizes < np.sqrt(len(table))] if _is_rounding(centred, axis)])
    if not len(ties):
        return {}, []
    moved = table - (centred @ ties.T @ ties) * digits
    involved = np.abs(ties).max(axis=0) > INVOLVED
    return dict(zip(factors, moved.T, strict=True)), [name for name, is_in in zip(factors, involved) if is_in]


def _is_rounding(centred: Floats, axis: Floats) -> bool:
    return bool(np.abs(centred @ axis).max() <= np.abs(axis).sum())


def _last_digit(column: Floats) -> float:
    """Return the place value of the last decimal that was typed."""
    column = column[spread_sample(len(column), LOOKED_AT)]
    for decimals in range(MOST_DECIMALS):
        if np.allclose(column, column.round(decimals), rtol=1e-14, atol=0):
            return 10.0**-decimals
    return 10.0**-MOST_DECIMALS * (np.abs(column).max() or 1.0)
