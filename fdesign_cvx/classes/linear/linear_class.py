"""Linear models."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, final

import numpy as np
from numpy.typing import ArrayLike

from ... import checks
from ...arrays import Floats, Indices, Nu0, read_only, smallest
from ...description import Description
from ...domain import Domain
from ...domain.domain import span
from ...errors import InputError, NotEstimableError, argument
from ...labels import Labels, axis_labels, is_frame, listing, locate, show
from ...noise import Noise
from ..base import FunctionClass
from ..differences import Differences
from ..model import Model
from ..oracle import Oracle
from ..protocols import Sensitivities
from .whitening import WhitenedFeatures, whiten, whiten_in_span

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
    points, target_points, feature_names : optional
        Labels for the rows, the targets and the columns, in place of a DataFrame's own.
    precision : optional
        The relative error of the features; by default that of their dtype.
    mean : optional
        The expected response at each point, which a noise that depends on the mean needs.
    log_det_shift : optional
        What to add to ``log det M``, for features that are not in the units in which D is to be reported.

    Attributes
    ----------
    feature_names
        The labels of the columns.
    precision
        The rounding error of the features as they were given, which decides whether they are dependent.
    samples
        For `from_samples`, the curves; else None.
    origin
        For `from_model`, the model at the guess, at the points and at the targets; else None.
    defect
        Why the points cannot estimate a model that was meant to be estimated whole; None if nothing is amiss.

    Examples
    --------
    >>> import numpy as np, fdesign_cvx as fd
    >>> parabola = fd.LinearClass(np.vander(np.linspace(-1, 1, 21), 3))
    >>> fd.solve(parabola, criterion="D").support
    [0, 10, 20]
    """

    takes_functional = False
    samples: Floats | None = None
    origin: tuple[Floats, Floats] | None = None
    defect: str | None = None

    def __init__(
        self,
        features: ArrayLike,
        *,
        targets: ArrayLike | None = None,
        points: Labels | Domain | None = None,
        target_points: Labels | Domain | None = None,
        feature_names: Labels | None = None,
        precision: float | None = None,
        mean: Floats | None = None,
        log_det_shift: float = 0.0,
    ) -> None:
        table = checks.matrix("features", features, "a row for each point, a column for each feature")
        if table.shape[1] > MOST_FEATURES:
            raise InputError(
                f"There are {table.shape[1]:,} features; the limit is {MOST_FEATURES:,}. Use fewer, or transpose the "
                "table if its columns are the points."
            )
        self.precision = precision or float(np.finfo(table.dtype if table.dtype.kind == "f" else float).eps)
        self.features = self.targets = read_only(np.asarray(table, dtype=float))
        self.feature_names = Domain.along(features, 1, table.shape[1], feature_names).labels
        self.mean = None if mean is None else checks.vector("mean", mean, len(table))
        self.log_det_shift = log_det_shift
        domain = Domain.along(features, 0, len(table), points)
        if targets is None:
            super().__init__(domain)
            return
        wanted = _target_table(features, targets)
        super().__init__(domain, Domain.along(targets, 0, len(wanted), target_points))
        self.predicts_points = np.array_equal(wanted, self.features)
        if not self.predicts_points:
            self.targets = wanted

    @staticmethod
    def from_formula(formula: str, candidates: Any, *, targets: Any = None) -> "LinearClass":
        """Make the model of a Wilkinson formula, such as ``"wood * load + I(load**2)"``, over some settings.

        ``candidates`` is a DataFrame, whose text columns are levels, or a `Region`. So is ``targets``, the settings to
        predict. The formulas ``"linear"``, ``"interactions"`` and ``"quadratic"`` stand for the usual models in all the
        factors; for a mixture, Scheffé's.

        A formula is Python code, and is run: never take one from a source that you do not trust.
        """
        from .formula_class import FormulaClass

        return FormulaClass(formula, candidates, targets=targets)

    @staticmethod
    def from_model(model: Model, points: Any, parameters: Mapping[str, float], *, targets: Any = None) -> Any:
        """Linearise ``model(points, **parameters)`` at one guess: the classical locally optimal design.

        ``points`` may be a `Region`. ``targets`` are other points at which to predict, or map the name of each quantity
        of interest to a function of the parameters. The model may return a column for each of several responses.
        """
        from .local_model import local_model

        return local_model(model, points, parameters, targets)

    @staticmethod
    def from_samples(values: ArrayLike, *, targets: Any = None) -> "LinearClass":
        """Make the ellipsoid that sample curves span, for a truth that is like the rows but is not one of them.

        ``values`` has a row for each curve and a column for each point. The features are a square root of the sample
        covariance, so with ``nu0 = noise**2 / runs``, ``nu0 * V`` is the posterior variance of a Gaussian process.

        ``targets`` are other columns of the same cases, such as a mean score or a fat content, to predict in place of
        the curve. With no more cases than points, a fitted prior then widens the covariance, against overfitting.
        """
        from .gaussian import GaussianClass

        return GaussianClass.of_samples(values, targets=targets)

    @staticmethod
    def from_kernel(kernel: Any, points: Any) -> "LinearClass":
        """Make a Gaussian process with mean zero on some points.

        ``kernel`` is their covariance matrix, or a function that returns it from the points, such as one of
        scikit-learn's kernels. With ``nu0 = noise**2 / runs``, ``nu0 * V`` is the largest posterior variance.
        """
        from .gaussian import GaussianClass

        return GaussianClass.of_kernel(kernel, points)

    def take(self, rows: Indices) -> "LinearClass":
        """Return the plain linear class of some of the points, which are also its targets."""
        points = self.domain.take(rows)
        return LinearClass(
            self.features[rows], points=points, feature_names=self.feature_names, precision=self.precision
        )

    def measured(self, noise: Noise) -> "LinearClass":
        if self.mean is not None:
            noise.require_possible(self.mean, self.domain)
        elif noise.depends_on_mean:
            raise InputError(
                f"This {argument('noise')} depends on the mean, which features alone do not give. Give one number for "
                f"each point, or a model and a guess to {argument('LinearClass.from_model')}."
            )
        precision = noise.precision(np.zeros(len(self.points)) if self.mean is None else self.mean)
        weighted = self._with_features(self.features * np.sqrt(precision)[:, None], self.domain)
        weighted.defect = self.defect
        return weighted

    def after(self, rows: Floats) -> "LinearClass":
        """Return a class with the same targets, whose points are some rows of features and then its own."""
        return self._with_features(np.vstack([rows, self.features]))

    def _with_features(self, features: Floats, points: Domain | None = None) -> "LinearClass":
        return LinearClass(
            features,
            targets=self.targets,
            points=points,
            target_points=self.target_domain,
            feature_names=self.feature_names,
            precision=self.precision,
            log_det_shift=self.log_det_shift,
        )

    def sensitivities(self) -> Sensitivities:
        return Sensitivities(
            self.features[None, :, None],
            means=None if self.mean is None else self.mean[None, :, None],
            targets=None if self.predicts_points else self.targets[None],
            parameters=tuple(self.feature_names),
        )

    def whitened(self, nu0: Nu0, *, for_predictions: bool = True) -> WhitenedFeatures:
        """Return well-conditioned coordinates. Those that serve only predictions may leave out unused directions."""
        assert not callable(nu0)
        if self.defect is not None and not nu0:
            raise NotEstimableError(
                f"{self.defect}; or set {argument('nu0')} > 0, or say what to predict in {argument('targets')}."
            )
        targets = None if self.predicts_points else self.targets
        whitened = (whiten_in_span if for_predictions else whiten)(self.features, targets, nu0, self.precision)
        return replace(whitened, log_det=whitened.log_det + self.log_det_shift)

    def require_estimable(self, whitened: WhitenedFeatures) -> None:
        """Raise if some target lies outside the span of the points."""
        if len(whitened.aliased) and whitened.inestimable.any():
            names = listing(self.target_domain.name(target) for target in whitened.inestimable.nonzero()[0].tolist())
            raise NotEstimableError(
                f"No design can estimate target {names}: on the points, but not there, "
                f"{self.describe_aliases(whitened)}. Add points, drop the target, or set {argument('nu0')} > 0."
            )

    def describe_aliases(self, whitened: WhitenedFeatures, kind: str = "feature") -> str:
        """Say which features depend on which."""
        sentences = []
        for recipe in np.abs(whitened.aliased[:6]):
            *causes, aliased = (
                self.feature_names[column] for column in np.flatnonzero(recipe > 1e-6 * recipe.max()).tolist()
            )
            cause = f"a combination of {listing(causes)}" if causes else "zero"
            sentences.append(f"{kind} {show(aliased)} is {cause}")
        return "; ".join(sentences) + ("; ..." if len(whitened.aliased) > 6 else "")

    @final
    def oracle(self, nu0: Nu0) -> Oracle:
        return LinearOracle(self, nu0)

    @final
    def hardest(self, weights: Floats, nu0: Nu0) -> Differences:
        return self.oracle(nu0).hardest(weights)

    def default_nu0(self, noise: float | None, runs: int) -> float:
        return 0.0  # the coefficients have no scale, so any ridge would be arbitrary

    def union_bound(self) -> tuple[FunctionClass, int]:
        return LinearClass(self.features), self.features.shape[1]

    def describe(self) -> Description:
        line = f"The truth is linear in {span(self.feature_names, 'feature')}, on {self._places()}"
        return Description((line,), {"class": "linear", "features": len(self.feature_names)})

    def largest_difference(self) -> float:
        return float(np.linalg.norm(self.targets, axis=1).max())

    def __repr__(self) -> str:
        return f"LinearClass({len(self.features)} points, {self.features.shape[1]} features)"


def _target_table(features: Any, targets: Any) -> Floats:
    """Check the targets, and put their columns in the order of the features'."""
    table = checks.matrix("targets", targets, "a row for each target, as in [[0, 1]]").astype(float)
    if table.shape[1] != (width := np.shape(features)[1]):
        raise InputError(f"targets has {table.shape[1]} columns, but there are {width} features.")
    if is_frame(features) and is_frame(targets):
        names, own_names = (axis_labels(frame, 1, width) for frame in (features, targets))
        if own_names != names:
            return table[:, locate(own_names, names, "target column")]
    return table


class LinearOracle(Oracle):
    """At a target z the hardest difference is the direction ``M^-1 z``; witnesses are directions."""

    def __init__(self, functions: LinearClass, nu0: Nu0) -> None:
        super().__init__(functions, nu0)
        self.whitened = functions.whitened(nu0)
        self.linear = functions

    def hardest(self, weights: Floats, count: int = 1, floor: float = 0.0, *, varied: bool = False) -> Differences:
        whitened = self.whitened
        self.linear.require_estimable(whitened)
        information = whitened.information(weights)
        variances = whitened.variances(information)
        chosen = smallest(-variances, max(1, min(count, 2_000_000 // len(weights))))
        targets = whitened.targets[chosen] @ whitened.basis
        directions = targets @ information.factor @ information.factor.T
        null_space = variances[chosen] == np.inf
        directions[null_space] = targets[null_space] @ information.null_space @ information.null_space.T
        directions /= np.abs(directions).max(axis=1, keepdims=True, initial=np.finfo(float).tiny)
        values = directions @ whitened.basis.T @ whitened.points.T
        at_targets = None if whitened.predicts_points else directions @ whitened.basis.T @ whitened.targets.T
        values[np.ix_(null_space, weights > 0)] = 0  # as they are, but for rounding
        ridges = np.square(directions @ whitened.ridge.T).sum(axis=1)
        return Differences.of(
            values, lambda _: ridges, targets=at_targets, witnesses=directions @ whitened.to_features.T
        )

    def pointwise(self, weights: Floats) -> Floats:
        return self.whitened.variances(self.whitened.information(weights))
