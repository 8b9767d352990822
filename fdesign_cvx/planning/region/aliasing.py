"""How much a plan confounds the effects of its factors: the measure that decides between plans of equal loss."""

from collections.abc import Iterable

import numpy as np

from ...arrays import Indices

#: A word that is one letter longer counts this much. So resolution comes first, and the fifth order still shows.
LETTER_WEIGHT = 0.01
MOST_ROWS = 1100  # all pairs of rows are compared, so plans with more count as equal


def aliasing(columns: Iterable[np.ndarray], counts: Indices) -> float:
    """Return ``sum(A_j * LETTER_WEIGHT**j)``, where A is the generalised word-length pattern of some runs.

    There is a column for each factor: numbers coded from -1 to 1, or else names. ``counts`` is how often each row is
    run. For a regular fraction, ``A_j`` is the number of words of length j in its defining relation.

    Examples
    --------
    The half fraction with ``C = AB`` has one word, of three letters:

    >>> a, b = np.array([[-1.0, 1, -1, 1], [-1, -1, 1, 1]])
    >>> round(aliasing([a, b, a * b], np.ones(4, int)) / LETTER_WEIGHT**3, 6)
    1.0
    """
    if len(counts) > MOST_ROWS:
        return 0.0
    products = np.ones((len(counts), len(counts)))
    for column in columns:
        if column.dtype.kind == "f":
            likeness = np.outer(column, column)
        else:
            levels, level = np.unique(column, return_inverse=True)
            likeness = len(levels) * np.equal.outer(level, level) - 1.0
        products *= 1 + LETTER_WEIGHT * likeness
    shares = counts / counts.sum()
    return float(shares @ (products - 1) @ shares)
