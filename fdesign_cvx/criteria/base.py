"""What a criterion must say of itself."""

from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np

from ..arrays import Floats, Indices, Nu0, triangle_of
from ..classes.base import FunctionClass
from ..classes.linear.linearised import linearised
from ..classes.linear.protocol import Linear
from ..classes.linear.whitening import Information, WhitenedFeatures
from ..classes.protocols import Linearisable
from ..classes.scenarios import Scenarios, WhitenedScenarios
from ..description import Description
from ..errors import InputError, NotEstimableError, argument
from ..noise import Noise
from .bayesian import BayesianClass
from .newton import NewtonObjective
from .scenario_losses import ScenarioLoss
from .swaps import SwapModel


class Reduction(NamedTuple):
    """A problem in the form that the engines solve: a class with a constant noise, and a loss of its own.

    The ``description`` says what the reduction assumed, such as the scenarios that stand for a prior.
    """

    functions: FunctionClass
    criterion: "MatrixCriterion"
    description: Description = Description()


class Criterion(ABC):
    """A loss of the weights. Subclass it, and write `reduce`, to add your own.

    Attributes
    ----------
    name, loss_name
        What results call the criterion, and its value.
    """

    name: str
    loss_name = "loss"

    @abstractmethod
    def reduce(self, functions: FunctionClass, noise: Noise | None) -> Reduction:
        """Return a class on the same points, and a built-in criterion, whose loss under all weights is this one's.

        Any class has `LargestVariance`, which is its V. ``noise`` is None if it is the same everywhere.
        """

    def anchored(self, functions: FunctionClass, noise: Noise | None) -> "Criterion":
        """Return the criterion for ``functions.at(points)``, if the loss refers to the best on the class's own."""
        return self

    def default_nu0(self, functions: FunctionClass, noise: float | None, runs: int) -> float:
        """Return the ``nu0`` of a plan. Only a linear class has a use for one under every criterion."""
        return functions.default_nu0(noise, runs) if isinstance(functions, Linear) else 0.0

    def __repr__(self) -> str:
        return f"{type(self).__name__}()"


class MatrixCriterion(Criterion):
    """A convex function of the information matrix M, with all that the solver and the planner ask of it.

    Attributes
    ----------
    heeds_targets
        True if the loss depends on predictions alone, so that features may depend on each other.
    is_maximum
        True if the loss is the largest variance at a target, so that only a few targets matter at a time.
    is_smooth
        True if the loss has no kinks.
    splits_off_ridge
        True if the directions that no point has can be left out of the search, and added by `with_ridge_outside`.
    order
        Unless it `is_maximum`, the loss is this power mean of the eigenvalues of ``K^T M^-1 K``, up to a constant.
    swap_model
        What works out the effect of moving a run.
    """

    heeds_targets = False
    is_maximum = False
    is_smooth = True
    splits_off_ridge = False
    order = 1.0
    swap_model: type[SwapModel]

    def reduce(self, functions: FunctionClass, noise: Noise | None) -> Reduction:
        if not isinstance(functions, Linear):
            if not isinstance(functions, Linearisable):
                raise InputError(
                    f"The criterion {self.name!r} needs a class with parameters, which {type(functions).__name__} "
                    f"is not. Use {argument('criterion', 'G')}, or {argument('LinearClass.from_samples')}."
                )
            if (linear := linearised(functions)) is None:
                averaged = BayesianClass(functions, noise, self.mean_loss)
                return Reduction(averaged, self, averaged.describe())
            functions = linear
        return Reduction(functions if noise is None else functions.measured(noise), self)

    def mean_loss(self, scenarios: Scenarios, whitened: WhitenedScenarios) -> ScenarioLoss:
        """Return the mean of the loss over a prior."""
        raise InputError(
            f"Criterion {self.name} needs one guess of the parameters and one response. For a prior or several "
            f"responses, use {argument('criterion', 'D')}, 'A' or 'I'."
        )

    def whiten(self, functions: Linear, nu0: Nu0) -> WhitenedFeatures:
        """Return the class's coordinates; raise if dependent features rule the criterion out."""
        whitened = functions.whitened(nu0, for_predictions=self.heeds_targets)
        if not self.heeds_targets:
            self._require_independent(functions, whitened, f", or set {argument('nu0')} > 0")
        return whitened

    def _require_independent(self, functions: Linear, whitened: WhitenedFeatures, other_way: str = "") -> None:
        if len(whitened.aliased):
            raise NotEstimableError(
                f"Criterion {self.name} needs independent features, but on these points "
                f"{functions.describe_aliases(whitened)}. Drop those features, add points, or use "
                f"{argument('criterion', 'G')} or 'I'{other_way}."
            )

    def condensed(self, whitened: WhitenedFeatures, targets: Indices) -> WhitenedFeatures:
        """Return coordinates with as few targets as the loss needs; for a maximum, the given ones."""
        return whitened

    def with_ridge_outside(self, loss: float, whitened: WhitenedFeatures, nu0: float) -> float:
        """Turn a loss, or a bound, within the span of some coordinates into that for all the features."""
        return loss

    def smooth_equivalent(self, whitened: WhitenedFeatures) -> "MatrixCriterion | None":
        """Return a smooth criterion that has the same optimal weights, if there is one."""
        return None

    def weighting(self, whitened: WhitenedFeatures, targets: Indices) -> Floats:
        """Return K, where the loss is a function of ``K^T M^-1 K``. Only a maximum looks at the ``targets``."""
        return whitened.to_features.T

    def steepest_directions(self, whitened: WhitenedFeatures, factor: Floats, targets: Indices) -> Floats:
        """Return U such that weight at a point y helps about as ``|y @ U|**2``, where ``M^-1 = factor @ factor.T``."""
        guide = triangle_of(self.weighting(whitened, targets).T @ factor)
        return factor @ guide.T / np.abs(guide).max()

    @abstractmethod
    def loss(self, whitened: WhitenedFeatures, information: Information) -> float:
        """Return the loss of a design."""

    @abstractmethod
    def newton(self, points: Floats, base: Floats, weighting: Floats) -> NewtonObjective:
        """Return the objective of the interior-point method on some points."""

    @abstractmethod
    def dual_value(self, whitened: WhitenedFeatures, proof: Floats, targets: Indices) -> float:
        """Return a lower bound on the loss of any M with ``trace(M W) <= 1``, where ``W = proof @ proof.T``."""

    def multipliers(self, whitened: WhitenedFeatures, proof: Floats, targets: Indices) -> Floats:
        """Return the share of each column of ``proof`` in a certificate."""
        return np.ones(proof.shape[1])
