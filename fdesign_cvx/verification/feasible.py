"""The feasible weights. Everything here works on floats and, in object arrays, on fractions."""

from collections.abc import Callable
from fractions import Fraction
from typing import Any

import numpy as np

from ..labels import Labels, show
from ..results import Limits

OVERSTEP = 2e-9  # of a bound
OVERSPEND = 1e-7  # of a constraint, as a share of what changes hands
Convert = Callable[[Any], np.ndarray]


def floats(values: Any) -> np.ndarray:
    return np.asarray(values, dtype=float)


def fractions(values: Any) -> np.ndarray:
    """Return the exact values of floating-point numbers."""
    return np.frompyfunc(Fraction, 1, 1)(floats(values))


def oversteps(limits: Limits | None, weights: np.ndarray, points: Labels) -> list[str]:
    """Describe each way in which the weights are not feasible."""
    problems = []
    if not abs(weights.sum() - 1) <= 1e-11:
        problems.append(f"The weights sum to {weights.sum():.12g}, not 1.")
    if limits is not None:
        for side, excess in ("lower", limits.lower - weights), ("upper", weights - limits.upper):
            if excess.max() > OVERSTEP:
                problems.append(f"The weight at {show(points[excess.argmax()])!r} oversteps its {side} bound.")
        if any(_is_broken(row - bound, weights) for row, bound in zip(limits.matrix, limits.bound)):
            problems.append("The weights break a linear constraint.")
    return problems


def _is_broken(excess: np.ndarray, weights: np.ndarray) -> bool:
    """``excess`` is each point's cost less the budget. A point without weight has no say in the tolerance."""
    spent = np.abs(excess) @ weights
    least = np.abs(excess[excess != 0]).min(initial=np.inf)
    return bool(excess @ weights > OVERSPEND * (spent + least))


def best_score(scores: np.ndarray, limits: Limits | None, prices: np.ndarray, convert: Convert = floats) -> Any:
    """Bound ``scores @ weights`` over the feasible weights, by weak duality with any non-negative prices."""
    if limits is None:
        return scores.max()
    total = 0
    if len(prices) == len(limits.bound) > 0:
        prices = convert(np.maximum(prices, 0))
        scores = scores - prices @ convert(limits.matrix)
        total = prices @ convert(limits.bound)
    lower, upper = convert(limits.lower), convert(limits.upper)
    total = total + scores @ lower
    left = 1 - lower.sum()
    for point in np.argsort(-scores):
        if left <= 0:
            break
        share = min(left, upper[point] - lower[point])
        total = total + share * scores[point]
        left = left - share
    return total
