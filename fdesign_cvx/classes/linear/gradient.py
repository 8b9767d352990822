"""A model's derivatives in its parameters, by finite differences."""

from collections.abc import Mapping
from functools import cache

import numpy as np

from ...arrays import Floats
from ...domain import Domain
from ...errors import InputError
from ..model import Model, call_model

EPSILON = np.finfo(float).eps
GRADIENT_ERROR = 1e-10  # what the differences aim for, as a share of the largest derivative


def gradient(model: Model, domain: Domain, parameters: Mapping[str, float]) -> Floats:
    """Return the model's derivative in each parameter at each point."""
    size = np.abs(call_model(model, domain, parameters)).max()
    return np.column_stack([_derivative(model, domain, parameters, name, size) for name in parameters])


def _derivative(model: Model, domain: Domain, parameters: Mapping[str, float], name: str, size: float) -> Floats:
    """A parameter's value need not tell its scale (it may be 0, or a date), so try steps of many sizes."""
    value = parameters[name]

    @cache
    def central(exponent: int) -> Floats:
        above, below = value + 2.0**exponent, value - 2.0**exponent
        rise = call_model(model, domain, {**parameters, name: above}) - call_model(
            model, domain, {**parameters, name: below}
        )
        return rise / (above - below)

    def extrapolated(exponent: int) -> Floats:
        return (4 * central(exponent - 1) - central(exponent)) / 3

    best: Floats = np.zeros(len(domain))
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
    return best if least_error < 0.1 else np.zeros(len(domain))
