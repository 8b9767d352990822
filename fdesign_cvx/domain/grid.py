"""Every combination of some factors' levels."""

from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from ..errors import InputError

if TYPE_CHECKING:
    import pandas as pd

MOST_CANDIDATES = 50_000_000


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
