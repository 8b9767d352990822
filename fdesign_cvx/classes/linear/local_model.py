"""A non-linear model, linearised at one guess."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from ... import checks
from ...arrays import Floats, Nu0
from ...description import Description
from ...domain import Domain
from ...errors import InputError
from ...labels import show
from ...noise import Noise
from ..base import FunctionClass
from ..differences import Differences
from ..model import (
    Curve,
    Model,
    Output,
    Parameters,
    Quantities,
    axis_name,
    fingerprint,
    model_facts,
    model_name,
    predicted_output,
    require_possible,
    show_parameters,
)
from ..oracle import Oracle
from ..protocols import Sensitivities
from ..weighted import WeightedClass
from .gradient import GRADIENT_ERROR, Estimate, gradient
from .linear_class import LinearClass

ROUGHEST_PRECISION = 1e-6  # a noisy model's features are still told apart down to this, lest real ones be lost


def local_model(model: Model, points: Any, parameters: Any, targets: Any) -> "LocalModel | LocalResponses":
    """Return the class of `LinearClass.from_model`, which depends on how many responses the model has."""
    sites = LocalModel(model, points, parameters, targets=targets)
    return sites if sites.curve.responses == 1 else LocalResponses(sites, sites.curve.domain)


@dataclass(frozen=True, eq=False)
class Tangent:
    """An output's values and derivatives at a guess, each worked out once."""

    output: Output
    guess: Parameters

    @cached_property
    def values(self) -> Floats:
        return self.output(self.guess)

    @cached_property
    def gradient(self) -> Estimate:
        found = gradient(self.output, self.guess)
        if isinstance(self.output, Quantities) and not (moves := found.slopes.any(axis=1)).all():
            raise InputError(
                f"Near {show_parameters(self.guess)} the quantity {show(self.output.columns.name(int(moves.argmin())))}"
                " does not change with the parameters, so no design is better for it than another. Make it a smooth "
                "function of them, or leave it out."
            )
        return found


class LocalModel(LinearClass):
    """The features are the derivatives of a model in its parameters, at a guess.

    Attributes
    ----------
    curve
        From parameter values to the model's values at the points.
    """

    mean: Floats
    origin: tuple[Floats, Floats]
    responses = 1

    def __init__(self, model: Model, points: Any, parameters: Parameters, *, targets: Any = None) -> None:
        if not isinstance(parameters, Mapping) or not parameters:
            raise InputError("parameters must map each of the model's parameters to a guess, as in {'rate': 0.1}.")
        guess = {name: checks.number(f"Parameter {name}", value, least=-np.inf) for name, value in parameters.items()}
        curve = Curve.of(model, Domain.of(points), guess)
        self._linearise(curve, Tangent(predicted_output(curve, targets, guess), guess))
        self._fingerprint = fingerprint(self.origin)

    @classmethod
    def of_outputs(cls, curve: Curve, predicted: Output, guess: Parameters) -> Self:
        """Linearise a model and its targets that are already checked."""
        functions = cls.__new__(cls)
        functions._linearise(curve, Tangent(predicted, guess))
        functions._fingerprint = fingerprint(functions.origin)
        return functions

    def _with(self, curve: Curve, predicted: Tangent) -> Self:
        functions = type(self).__new__(type(self))
        functions._fingerprint = self._fingerprint
        functions._linearise(curve, predicted)
        return functions

    def _linearise(self, curve: Curve, predicted: Tangent) -> None:
        self.curve = curve
        self.model = curve.model
        self.guess = dict(predicted.guess)
        self._predicted = predicted
        observed = predicted if predicted.output is curve else Tangent(curve, self.guess)
        super().__init__(
            observed.gradient.slopes,
            targets=None if observed is predicted else predicted.gradient.slopes,
            points=curve.columns,
            target_points=predicted.output.columns,
            feature_names=tuple(self.guess),
            precision=float(np.clip(observed.gradient.error, GRADIENT_ERROR, ROUGHEST_PRECISION)),
            mean=observed.values,
        )
        self.origin = self.mean, predicted.values

    def at(self, points: Any, *, targets: Any = None) -> Self:
        """Return the same class measured at other points. It keeps its targets, unless others are given."""
        curve = self.curve.at(Domain.of(points))
        if targets is None:
            return self._with(curve, self._predicted)
        output = predicted_output(curve, None if targets is points else targets, self.guess)
        return self._with(curve, Tangent(output, self.guess))

    def around(self, parameters: Parameters) -> Self:
        """Return the same class, linearised at other values."""
        return self._with(self.curve, replace(self._predicted, guess=self.guess | dict(parameters)))

    def predict(self, parameters: Parameters) -> tuple[Floats, Floats]:
        """Return the model itself at the points and at the targets."""
        values = self.curve(parameters)
        return values, values if self._predicted.output is self.curve else self._predicted.output(parameters)

    def sensitivities(self) -> Sensitivities:
        return replace(super().sensitivities(), values=np.array([list(self.guess.values())]))

    def measured(self, noise: Noise) -> LinearClass:
        noise = noise.on_sites(len(self.points), 1)
        require_possible(noise, self.mean, self.domain, self.guess)
        return super().measured(noise)

    def describe(self) -> Description:
        return self.described_on(self._places())

    def described_on(self, places: str) -> Description:
        near = f"{model_name(self.model)}, with parameters near {show_parameters(self.guess)}"
        facts = {"class": "local model", "guess": self.guess, "model values": self._fingerprint}
        return Description(
            (f"The truth is {near}, on {places}",), facts | model_facts([self.model]), axis_name(self.model)
        )


class LocalResponses(FunctionClass):
    """A local model of which each run gives several responses.

    Attributes
    ----------
    sites
        The linear class that has a point for each response at each point.
    """

    takes_functional = False

    def __init__(self, sites: LinearClass, domain: Domain) -> None:
        super().__init__(domain, sites.target_domain)
        self.sites = sites
        self.responses = len(sites.points) // len(domain)
        self._game = WeightedClass(sites, np.ones((len(domain), self.responses)), domain)

    @property
    def _model(self) -> LocalModel:
        assert isinstance(self.sites, LocalModel)  # only the engines see a class after `measured`
        return self.sites

    def at(self, points: Any, *, targets: Any = None) -> Self:
        """Return the same class measured at other points. It keeps its targets, unless others are given."""
        sites = self._model.at(points, targets=targets)
        return type(self)(sites, sites.curve.domain)

    def measured(self, noise: Noise) -> Self:
        return type(self)(self.sites.measured(noise.on_sites(len(self.points), self.responses)), self.domain)

    def sensitivities(self) -> Sensitivities:
        flat = self.sites.sensitivities()
        shape = 1, len(self.points), self.responses
        means = None if flat.means is None else flat.means.reshape(shape)
        return replace(flat, gradients=flat.gradients.reshape(*shape, -1), means=means)

    def oracle(self, nu0: Nu0) -> Oracle:
        return self._game.oracle(nu0)

    def hardest(self, weights: Floats, nu0: Nu0) -> Differences:
        return self._game.hardest(weights, nu0)

    def differences(self, witnesses: np.ndarray) -> tuple[Floats, Floats]:
        """Return a row for each witness, which is a direction: the difference at the sites, and at the targets."""
        lengths = np.linalg.norm(witnesses, axis=1, keepdims=True)
        directions = witnesses / np.where(lengths > 0, lengths, 1)
        return directions @ self.sites.features.T, directions @ self.sites.targets.T

    def default_nu0(self, noise: float | None, runs: int) -> float:
        return self.sites.default_nu0(noise, runs)

    def largest_difference(self) -> float:
        return self.sites.largest_difference()

    def describe(self) -> Description:
        targets = "" if self.sites.predicts_points else f", to predict {self.target_domain.span('target')}"
        return self._model.described_on(f"{self.domain.span()} with {self.responses} responses each{targets}")

    def __repr__(self) -> str:
        parameters = len(self.sites.feature_names)
        return f"LocalResponses({len(self.points)} points, {self.responses} responses, {parameters} parameters)"
