"""A non-linear model, linearised at one guess."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np

from ... import checks
from ...arrays import Floats
from ...description import Description
from ...domain import Domain
from ...errors import InputError
from ..model import Model, call_model, model_name, show_parameters
from .gradient import GRADIENT_ERROR, gradient
from .linear_class import LinearClass


class LocalModel(LinearClass):
    """The features are the derivatives of ``model`` in its parameters, at the ``guess``."""

    mean: Floats
    origin: tuple[Floats, Floats]

    def __init__(self, model: Model, points: Any, parameters: Mapping[str, float], *, targets: Any = None) -> None:
        if not isinstance(parameters, Mapping) or not parameters:
            raise InputError("parameters must map each of the model's parameters to a guess, as in {'rate': 0.1}.")
        self.model = model
        self.guess = {
            name: checks.number(f"Parameter {name}", value, least=-np.inf) for name, value in parameters.items()
        }
        domain = Domain.of(points)
        target_domain = None if targets is None else Domain.of(targets)
        super().__init__(
            gradient(model, domain, self.guess),
            targets=None if target_domain is None else gradient(model, target_domain, self.guess),
            points=domain,
            target_points=target_domain,
            feature_names=tuple(self.guess),
            precision=GRADIENT_ERROR,
            mean=call_model(model, domain, self.guess),
        )
        self.origin = self.mean, call_model(model, self.target_domain, self.guess)

    def at(self, points: Any) -> Self:
        return type(self)(self.model, points, self.guess, targets=self.target_domain)

    def describe(self) -> Description:
        near = f"{model_name(self.model)}, with parameters near {show_parameters(self.guess)}"
        return Description(
            (f"The truth is {near}, on {self._places()}",), {"class": "local model", "guess": self.guess}
        )
