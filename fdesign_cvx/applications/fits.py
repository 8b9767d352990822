"""Regression oracles for contextual bandits: least squares over each kind of class, or the user's own estimator."""

from collections.abc import Callable, Hashable, Sequence
from copy import deepcopy
from typing import Any, Protocol

import numpy as np

from .. import checks
from ..arrays import Floats
from ..classes.finite import FiniteClass
from ..classes.linear.linear_class import LinearClass
from ..errors import InputError, argument
from ..inference.linear import least_squares
from ..inference.observations import Observations
from ..noise import Normal
from .places import Place

SCREENED = 200  # random parameters, of which the best start a descent
DESCENTS = 3
#: From a context to a row of inputs for each action.
Features = Callable[[Any], Any]


class Fit(Protocol):
    """Mean rewards, fitted to the rounds so far. ``member`` names the fit within its class, if it can."""

    member: Any

    def predict(self, place: Place) -> Floats:
        """Return the mean reward of each action."""


def least_squares_fit(places: Sequence[Place]) -> Fit:
    """Return the member of the places' class that fits their rewards best."""
    functions = places[0].functions
    if isinstance(functions, FiniteClass):
        return TableFit(places)
    return LinearFit(places) if isinstance(functions, LinearClass) else ModelFit(places)


class TableFit:
    """The row with the least sum of squares."""

    def __init__(self, places: Sequence[Place]) -> None:
        losses = sum(np.square(_residuals(place, place.functions.members()[0])).sum(axis=1) for place in places)
        self.row = int(np.argmin(losses))
        self.member = places[0].functions.names[self.row]

    def predict(self, place: Place) -> Floats:
        return place.functions.members()[0][self.row].astype(float)


class LinearFit:
    """Ordinary least squares, with the same coefficients in every context."""

    def __init__(self, places: Sequence[Place]) -> None:
        counts = np.concatenate([place.counts[place.counts > 0] for place in places])
        sums = np.concatenate([place.sums[place.counts > 0] for place in places])
        tried = LinearClass(np.vstack([place.functions.features[place.counts > 0] for place in places]))
        data = Observations(np.arange(len(counts)), counts, sums / counts, noise=Normal(1.0), delta=0.5)
        self.coefficients = least_squares(tried.whitened(0.0), data).coefficients
        self.member = dict(zip(places[0].functions.feature_names, self.coefficients.tolist()))

    def predict(self, place: Place) -> Floats:
        return place.functions.features @ self.coefficients


class ModelFit:
    """Least squares over the ranges of each rival model, by descents from the best of many random parameters."""

    def __init__(self, places: Sequence[Place]) -> None:
        families = places[0].functions.families
        fits = [self._descend(places, rival) for rival in range(len(families))]
        self.rival = int(np.argmin([loss for loss, _ in fits]))
        self.position = fits[self.rival][1]
        family = families[self.rival]
        parameters = family.named(family.parameters(self.position[None])[0])
        self.member: dict[Hashable, Any] = ({"model": family.name} if family.name else {}) | parameters

    def predict(self, place: Place) -> Floats:
        return _curves(place, self.rival, self.position[None])[0]

    @staticmethod
    def _descend(places: Sequence[Place], rival: int) -> tuple[float, Floats]:
        """Return the least loss of one model, and where in its unit cube that is."""
        from scipy.optimize import least_squares as descend

        def residuals(positions: Floats) -> Floats:
            return np.hstack([_residuals(place, _curves(place, rival, positions)) for place in places])

        starts = np.random.default_rng(0).random((SCREENED, len(places[0].functions.families[rival].ranges)))
        losses = np.square(residuals(starts)).sum(axis=1)
        unit = np.sqrt(losses.max()) or 1.0  # the descent's tolerances are absolute
        ends = starts[np.argsort(losses)[:DESCENTS]]
        if ends.size:  # else every parameter is known
            ends = np.array([descend(lambda x: residuals(x[None])[0] / unit, end, bounds=(0, 1)).x for end in ends])
        losses = np.square(residuals(ends)).sum(axis=1)
        return float(losses.min()), ends[losses.argmin()]


def _curves(place: Place, rival: int, positions: Floats) -> Floats:
    family = place.functions.families[rival]
    actions = np.arange(len(place.counts))
    return family.values(family.parameters(positions), np.broadcast_to(actions, (len(positions), len(actions))))


def _residuals(place: Place, curves: Floats) -> Floats:
    """Return for each curve the numbers whose squares sum to its loss at a place, less a constant."""
    tried = place.counts.nonzero()[0]
    counts = place.counts[tried]
    return np.sqrt(counts) * (curves[:, tried] - place.sums[tried] / counts)


class RegressorFit:
    """A copy of the user's estimator, fitted to a row of inputs and a reward for each round."""

    def __init__(self, regressor: Any, features: Features | None, rounds: Sequence[tuple[Place, int, float]]) -> None:
        self.features = features
        self.member = deepcopy(regressor)
        inputs = {place: inputs_of(place, features) for place in dict.fromkeys(place for place, _, _ in rounds)}
        rows = np.array([inputs[place][action] for place, action, _ in rounds])
        self.member.fit(rows, np.array([reward for _, _, reward in rounds]))

    def predict(self, place: Place) -> Floats:
        predictions = np.ravel(self.member.predict(inputs_of(place, self.features)))
        return checks.vector("The result of the regressor's predict", predictions, len(place.counts))


def inputs_of(place: Place, features: Features | None) -> Floats:
    """Return what a regressor sees of each action in a context."""
    if features is None:
        if not isinstance(place.functions, LinearClass):
            raise InputError(
                f"A {argument('regressor')} needs {argument('features')}, a function from a context to a row of inputs "
                "for each action. Only a LinearClass has its own."
            )
        return place.functions.features
    inputs = checks.matrix("The result of features(context)", features(place.context), "a row for each action")
    if len(inputs) != len(place.counts):
        raise InputError(f"features(context) has {len(inputs)} rows, but there are {len(place.counts)} actions.")
    return inputs
