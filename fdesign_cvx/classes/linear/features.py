"""Features from a model's gradient, and from sample curves."""

from collections.abc import Callable, Mapping
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ...arrays import Floats, triangle_of
from ...errors import InputError
from ..points import call_model

EPSILON = np.finfo(float).eps
GRADIENT_ERROR = 1e-10  # what the differences aim for, as a share of the largest derivative


def gradient(model: Callable[..., ArrayLike], points: Any, parameters: Mapping[str, float]) -> Floats:
    """Return the model's derivative in each parameter at each point."""
    size = np.abs(call_model(model, points, parameters)).max()
    return np.column_stack([_derivative(model, points, parameters, name, size) for name in parameters])


def _derivative(
    model: Callable[..., ArrayLike], points: Any, parameters: Mapping[str, float], name: str, size: float
) -> Floats:
    """A parameter's value need not tell its scale (it may be 0, or a date), so try steps of many sizes."""
    value = parameters[name]

    @cache
    def central(exponent: int) -> Floats:
        above, below = value + 2.0**exponent, value - 2.0**exponent
        rise = call_model(model, points, {**parameters, name: above}) - call_model(
            model, points, {**parameters, name: below}
        )
        return rise / (above - below)

    def extrapolated(exponent: int) -> Floats:
        return (4 * central(exponent - 1) - central(exponent)) / 3

    best: Floats = np.zeros(len(points))
    natural, least_error, failure = int(np.frexp(value)[1]) - 10, np.inf, None
    for exponent in sorted(range(natural - (39 if value else 120), natural + 90, 3), key=lambda e: abs(e - natural)):
        try:
            with np.errstate(all="ignore"):
                estimate = extrapolated(exponent - 1)
                change = np.abs(estimate - extrapolated(exponent)).max() + 4 * EPSILON * size / 2.0**exponent
                error = change / np.abs(estimate).max()
        except InputError as outside_the_domain:
            failure = failure or outside_the_domain
            continue
        if error < least_error:
            best, least_error = estimate, error
        if least_error < GRADIENT_ERROR:
            break
    if least_error > 1e-3 and failure is not None and not central.cache_info().currsize:
        raise InputError(f"The model has no derivative in {name}. {failure}")
    return best if least_error < 0.1 else np.zeros(len(points))


def sample_features(values: Floats) -> tuple[Floats, Floats]:
    """Return a square root of the rows' sample covariance, with a row for each point, and their mean."""
    if len(values) < 2:
        raise InputError("from_samples needs at least two sample curves (rows).")
    shifted = values - values[0].astype(float)
    centred = shifted - shifted.mean(axis=0)
    _, spreads, axes = np.linalg.svd(triangle_of(centred), full_matrices=False)
    kept = spreads > spreads[0] * max(values.shape) * EPSILON
    kept[0] = True
    return axes[kept].T * (spreads[kept] / np.sqrt(len(values) - 1)), values[0] + shifted.mean(axis=0)
