"""Every combination of some factors' levels."""

from collections.abc import Sized
from math import prod
from typing import TYPE_CHECKING, Any

import numpy as np

from ..errors import InputError

if TYPE_CHECKING:
    import pandas as pd

MOST_CELLS = 100_000_000  # 0.8 GB


def candidate_grid(**levels: Any) -> "pd.DataFrame":
    """Return every combination of the factors' levels, as candidates for `LinearClass.from_formula`.

    Examples
    --------
    >>> candidate_grid(wood=["oak", "ash"], load=[0, 1, 2]).shape
    (6, 2)
    """
    import pandas as pd

    counts = [_count(values) for values in levels.values()]
    if prod(counts) * len(counts) > MOST_CELLS:
        raise InputError(
            f"The grid would have {prod(counts):,} points of {len(counts)} factors; the limit is {MOST_CELLS:,} cells. "
            "Use fewer levels, or a Region, which needs no list."
        )
    if not (counts and all(counts) and all(np.ndim(values) == 1 for values in levels.values())):
        raise InputError("Give each factor a non-empty list of levels, as in candidate_grid(dose=[0, 1, 2]).")
    return pd.MultiIndex.from_product(levels.values(), names=list(levels)).to_frame(index=False)


def _count(values: Any) -> int:
    """Count levels without listing them, since a `range` may be huge."""
    return len(values) if isinstance(values, Sized) and getattr(values, "ndim", 1) == 1 else 0
