"""Calling a user's model."""

from collections.abc import Callable, Mapping

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Floats
from ..domain import Domain
from ..errors import InputError
from ..labels import show

#: Called as ``model(points, **parameters)``.
Model = Callable[..., ArrayLike]


def call_model(model: Model, domain: Domain, parameters: Mapping[str, float]) -> Floats:
    """Return the model at every point; any failure is an `InputError` that gives the parameter values."""

    def refuse(problem: str) -> InputError:
        return InputError(f"With {show_parameters(parameters)} the model {problem}.")

    try:
        with np.errstate(all="ignore"):
            values = np.asarray(model(domain.inputs, **parameters))
    except Exception as error:
        raise refuse(f"raised {type(error).__name__}: {error}") from error
    if values.shape != (len(domain),) or values.dtype.kind not in "biuf":
        raise refuse(f"returned {values.dtype} of shape {values.shape}; it must return {len(domain)} real numbers")
    if not (finite := np.isfinite(values)).all():
        where = int(finite.argmin())
        raise refuse(f"returned {values[where]} at point {show(domain.name(where))}; it must be finite at every point")
    return values.astype(float)


def model_name(model: Model) -> str:
    """Return what a summary calls a model."""
    name = getattr(model, "__name__", "")
    return "the model" if not name or name == "<lambda>" else name


def show_parameters(parameters: Mapping[str, float]) -> str:
    return ", ".join(f"{name}={show(float(value))}" for name, value in parameters.items())
