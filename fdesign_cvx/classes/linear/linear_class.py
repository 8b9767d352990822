"""Linear models."""

from collections.abc import Callable, Mapping
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from ... import checks
from ...arrays import Floats, Nu0, read_only, smallest
from ...errors import InputError, NotEstimableError
from ...labels import axis_labels, is_frame, listing, locate, show
from ...results import Hardest
from ..differences import Differences
from ..oracle import FunctionClass, Oracle
from ..points import call_model, frame_coordinates, located_points
from .features import GRADIENT_ERROR, gradient, sample_features
from .formula import formula_features
from .frame import Frame, make_frame, narrow_frame

MOST_FEATURES = 5000


class LinearClass(FunctionClass):
    """Linear functions of some features: differences are ``u . x`` with ``norm(u) <= 1``.

    ``nu0`` is then a ridge: the information matrix is ``M = sum(weights * x x^T) + nu0 I``, and V at a target z is
    the variance of the prediction there, ``z^T M^-1 z``.

    Parameters
    ----------
    features : array or DataFrame, shape (points, features)
        A large float64 array is used in place, so leave it unchanged while the class is in use.
    targets : array or DataFrame, shape (targets, features), optional
        The feature vectors to predict; by default ``features``. One target gives the c-optimal design.

    Attributes
    ----------
    feature_names
        The labels of the columns.
    precision
        The rounding error of the features as they were given, which decides whether they are dependent.
    samples, mean
        For `from_samples`, the curves and their mean; else None.
    origin
        For `from_model`, the model at the guess, at the points and at the targets; else None.

    Examples
    --------
    >>> import numpy as np, fdesign_cvx as fd
    >>> parabola = fd.LinearClass(np.vander(np.linspace(-1, 1, 21), 3))
    >>> fd.solve(parabola, criterion="D").support
    [0, 10, 20]
    """

    criteria = ("G", "D", "A", "E", "I")
    takes_functional = False
    samples: Floats | None = None
    mean: Floats | None = None
    origin: tuple[Floats, Floats] | None = None

    def __init__(self, features: ArrayLike, *, targets: ArrayLike | None = None) -> None:
        table = checks.matrix("features", features, "a row for each point, a column for each feature")
        if table.shape[1] > MOST_FEATURES:
            raise InputError(
                f"There are {table.shape[1]:,} features; the limit is {MOST_FEATURES:,}. Use fewer, or transpose the "
                "table if its columns are the points."
            )
        self.precision = float(np.finfo(table.dtype if table.dtype.kind == "f" else float).eps)
        self.features = self.targets = read_only(np.asarray(table, dtype=float))
        self.feature_names = axis_labels(features, 1, table.shape[1])
        target_points = None
        if targets is not None:
            self.targets = checks.matrix("targets", targets, "a row for each target, as in [[0, 1]]").astype(float)
            if self.targets.shape[1] != table.shape[1]:
                raise InputError(
                    f"targets has {self.targets.shape[1]} columns, but there are {table.shape[1]} features."
                )
            if is_frame(features) and is_frame(targets) and (names := axis_labels(targets, 1, 0)) != self.feature_names:
                self.targets = self.targets[:, locate(names, self.feature_names, "target column")]
            target_points = axis_labels(targets, 0, len(self.targets))
        super().__init__(axis_labels(features, 0, len(table)), target_points)

    @classmethod
    def from_formula(cls, formula: str, candidates: Any, *, targets: Any = None) -> Self:
        """Make the model of a Wilkinson formula, such as ``"wood * load + I(load**2)"``, over a DataFrame.

        Text columns are factors. ``targets`` is a DataFrame of settings to predict.

        A formula is Python code, and is run: never take one from a source that you do not trust.
        """
        features, target_features = formula_features(formula, candidates, targets)
        functions = cls(features, targets=target_features)
        functions.coordinates = dict(frame_coordinates(candidates))
        functions._target_coordinates = {} if targets is None else frame_coordinates(targets)
        return functions

    @classmethod
    def from_model(
        cls, model: Callable[..., ArrayLike], points: ArrayLike, parameters: Mapping[str, float], *, targets: Any = None
    ) -> Self:
        """Linearise ``model(points, **parameters)`` at one guess: the classical locally optimal design.

        ``targets`` are other points at which to predict.
        """
        if not isinstance(parameters, Mapping) or not parameters:
            raise InputError("parameters must map each of the model's parameters to a guess, as in {'rate': 0.1}.")
        guess = {name: checks.number(f"Parameter {name}", value, least=-np.inf) for name, value in parameters.items()}
        points, labels, coordinates = located_points(points)
        places, target_labels, settings = (points, labels, coordinates) if targets is None else located_points(targets)
        functions = cls(
            gradient(model, points, guess), targets=None if targets is None else gradient(model, places, guess)
        )
        functions.origin = call_model(model, points, guess), call_model(model, places, guess)
        functions.points, functions.target_points, functions.coordinates = labels, target_labels, dict(coordinates)
        functions._target_coordinates = settings
        functions.feature_names, functions.precision = tuple(guess), GRADIENT_ERROR
        return functions

    @classmethod
    def from_samples(cls, values: ArrayLike) -> Self:
        """Make the ellipsoid that sample curves span, for a truth that is like the rows but is not one of them.

        ``values`` has a row for each curve and a column for each point. The features are a square root of the sample
        covariance, so with ``nu0 = noise**2 / runs``, ``nu0 * V`` is the posterior variance of a Gaussian process.
        """
        table = checks.matrix("values", values, "a row for each curve, a column for each point")
        if min(len(table) - 1, table.shape[1]) > MOST_FEATURES:
            raise InputError(
                f"{len(table):,} curves on {table.shape[1]:,} points can make over {MOST_FEATURES:,} features, which "
                f"is the limit. Use a sample of {MOST_FEATURES:,} curves, or fewer points."
            )
        features, mean = sample_features(table)
        functions = cls(features)
        functions.points = functions.target_points = axis_labels(values, 1, table.shape[1])
        functions.samples, functions.mean = read_only(table), mean
        return functions

    def frame(self, nu0: Nu0, criterion: str = "G") -> Frame:
        """Return well-conditioned coordinates; raise if dependent features rule the criterion out."""
        assert not callable(nu0)
        frame = (narrow_frame if criterion in "GI" else make_frame)(self.features, self.targets, nu0, self.precision)
        unridged = self.frame(0.0) if nu0 and criterion == "E" else frame
        if criterion in "DAE" and len(unridged.aliased):
            way_out = "use criterion 'G' or 'I'" + ("" if criterion == "E" else ", or set nu0 > 0")
            raise NotEstimableError(
                f"Criterion {criterion} needs independent features, but on these points "
                f"{self.describe_aliases(unridged)}. Drop those features, add points, or {way_out}."
            )
        return frame

    def require_estimable(self, frame: Frame) -> None:
        """Raise if some target lies outside the span of the points."""
        if len(frame.aliased) and frame.blind.any():
            names = listing(self.target_points[target] for target in frame.blind.nonzero()[0].tolist())
            raise NotEstimableError(
                f"No design can estimate target {names}: on the points, but not there, {self.describe_aliases(frame)}. "
                "Add points, drop the target, or set nu0 > 0."
            )

    def describe_aliases(self, frame: Frame, kind: str = "feature") -> str:
        """Say which features depend on which."""
        sentences = []
        for recipe in np.abs(frame.aliased[:6]):
            *causes, aliased = (
                self.feature_names[column] for column in np.flatnonzero(recipe > 1e-6 * recipe.max()).tolist()
            )
            cause = f"a combination of {listing(causes)}" if causes else "zero"
            sentences.append(f"{kind} {show(aliased)} is {cause}")
        return "; ".join(sentences) + ("; ..." if len(frame.aliased) > 6 else "")

    def name_target(self, position: int) -> Hardest:
        """Name a target by its label or, where that is a mere row number, by its settings."""
        label, settings = self.target_points[position], self.target_coordinates
        if settings and isinstance(self.target_points, range):
            label = ", ".join(f"{name}={show(column[position])}" for name, column in settings.items())
        return Hardest((), label)

    def oracle(self, nu0: Nu0, client: Any = None) -> Oracle:
        return LinearOracle(self, nu0)

    def hardest(self, weights: Floats, nu0: Nu0) -> Differences:
        return self.oracle(nu0).hardest(weights)

    def default_nu0(self, noise: float | None, runs: int) -> float:
        return 0.0 if self.mean is None else super().default_nu0(noise, runs)

    def largest_difference(self) -> float:
        return float(np.linalg.norm(self.targets, axis=1).max())

    def __repr__(self) -> str:
        return f"LinearClass({len(self.features)} points, {self.features.shape[1]} features)"


class LinearOracle(Oracle):
    """At a target z the hardest difference is the direction ``M^-1 z``; witnesses are directions."""

    def __init__(self, functions: LinearClass, nu0: Nu0) -> None:
        super().__init__(functions, nu0)
        self.frame, self.linear = functions.frame(nu0), functions

    def hardest(self, weights: Floats, count: int = 1, floor: float = 0.0, *, varied: bool = False) -> Differences:
        frame = self.frame
        self.linear.require_estimable(frame)
        information = frame.information(weights)
        variances = frame.variances(information)
        chosen = smallest(-variances, max(1, min(count, 2_000_000 // len(weights))))
        targets = frame.targets[chosen] @ frame.basis
        directions = targets @ information.factor @ information.factor.T
        unseen = variances[chosen] == np.inf
        directions[unseen] = targets[unseen] @ information.unseen @ information.unseen.T
        directions /= np.abs(directions).max(axis=1, keepdims=True, initial=np.finfo(float).tiny)
        values = directions @ frame.basis.T @ frame.points.T
        at_targets = None if frame.targets is frame.points else directions @ frame.basis.T @ frame.targets.T
        values[np.ix_(unseen, weights > 0)] = 0  # as they are, but for rounding
        ridges = np.square(directions @ frame.ridge.T).sum(axis=1)
        return Differences.of(values, lambda _: ridges, targets=at_targets, witnesses=directions @ frame.to_features.T)

    def pointwise(self, weights: Floats) -> Floats:
        return self.frame.variances(self.frame.information(weights))
