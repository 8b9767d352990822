"""From weights to whole numbers of runs."""

from typing import Any

import numpy as np

from .. import checks
from ..arrays import Floats, Indices
from ..errors import InputError
from ..results.design import Bounded

MOST_RUNS = 10**12
FUZZ = 1 - 1e-14  # 0.1 * 30 is a little over 3


def round_design(weights: Any, runs: float, *, method: str = "efficient", negligible: float | None = None) -> Indices:
    """Turn weights into a whole number of runs at each point.

    Parameters
    ----------
    weights
        A `Design`, or one non-negative number for each point. They need not sum to 1.
    runs
        The number of runs. For ``"ceiling"`` it need not be whole.
    method
        ``"efficient"`` (Pukelsheim and Rieder, 1992) gives counts that sum to ``runs`` and maximise the least
        ``counts / weights``, which bounds the loss of efficiency under every criterion. With fewer runs than
        weights it can only keep the heaviest, which may be useless: use `plan`.

        ``"ceiling"`` gives ``ceil(runs * weights)``: at most one more run for each point, and a variance of
        prediction that is nowhere above that of the weights divided by ``runs``.
    negligible
        A weight below this share of the largest gets no run, unless it is due half of one. By default ``1e-4``
        when an array is rounded efficiently, since other solvers leave dust; otherwise 0.

    Examples
    --------
    >>> round_design([1 / 6, 1 / 3, 1 / 2], 11)
    array([2, 4, 5])
    >>> round_design([1 / 6, 1 / 3, 1 / 2], 11, method="ceiling")
    array([2, 4, 6])
    """
    efficient = checks.choice("method", method, ("efficient", "ceiling")) == "efficient"
    runs = (
        checks.whole("runs", runs, least=0, most=MOST_RUNS)
        if efficient
        else checks.number("runs", runs, most=MOST_RUNS)
    )
    if negligible is None:
        negligible = 1e-4 if efficient and not isinstance(weights, Bounded) else 0.0
    shares = weights.weights if isinstance(weights, Bounded) else checks.vector("weights", weights)
    if not shares.any() or shares.min() < -1e-9 * shares.max():
        raise InputError("weights must be >= 0, and at least one must be positive.")
    shares = np.maximum(shares / shares.max(), 0)
    shares[(shares < checks.number("negligible", negligible, most=1)) & (runs * shares < shares.sum() / 2)] = 0
    if efficient:
        return apportion(shares, int(runs), np.zeros(len(shares), np.int64), np.full(len(shares), runs))
    return np.ceil(FUZZ * runs * shares / shares.sum()).astype(np.int64)


def apportion(weights: Floats, runs: int, lower: Indices, upper: Indices) -> Indices:
    """Round efficiently within bounds: start from ``lower``, and give each run to the least ``counts / weights``.

    The points with positive weight must have room for the runs.
    """
    counts = lower.copy()
    support = weights.nonzero()[0]
    shares = np.maximum(weights[support] / weights.max(), 1e-200)
    least = lower[support]
    most = upper[support]
    due = runs - lower.sum() + least.sum()

    def scaled(multiplier: float) -> Indices:
        return np.clip(np.ceil(multiplier * shares), least, most).astype(np.int64)

    # Bisect for two multipliers on either side of the runs, between which no point gains more than one.
    low = 1e-100
    high = 2 * runs / shares.min()
    below, above = (least, scaled(low)) if scaled(low).sum() >= due else (scaled(low), scaled(high))
    while (above - below).max() > 1:
        middle = np.sqrt(low) * np.sqrt(high)
        if (trial := scaled(middle)).sum() <= due:
            low, below = middle, trial
        else:
            high, above = middle, trial
    counts[support] = below
    queue = np.lexsort((-shares, below / shares, above == below))
    counts[support[queue[: due - below.sum()]]] += 1
    return counts
