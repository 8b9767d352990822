"""Criterion D."""

import numpy as np

from ..arrays import Floats, Indices
from ..classes.base import FunctionClass
from ..classes.linear.whitening import Information, WhitenedFeatures
from ..classes.scenarios import Parametric, Scenarios, WhitenedScenarios
from ..description import Description
from ..noise import Noise
from .base import MatrixCriterion, Reduction
from .newton import NewtonObjective, SmoothNewton, gram, row_squares
from .scenario_class import determinant_loss
from .scenario_losses import ScenarioLoss
from .swaps import InverseRoots, SwapModel, Swaps


class _Newton(SmoothNewton):
    """``-log det M``."""

    def move_to(self, weights: Floats) -> None:
        super().move_to(weights)
        self.scores = row_squares(self.whitened)
        self.unit = len(self.base)

    def hessian(self) -> Floats:
        products = gram(self.whitened)
        return np.multiply(products, products, out=products)

    def proof(self) -> Floats:
        return self.factor


class _Swaps(SwapModel):
    def losses(self, roots: InverseRoots) -> Floats:
        with np.errstate(over="ignore"):
            return np.exp(-(roots.log_det + self.log_det) / len(self.points))

    def scores(self, swaps: Swaps) -> tuple[Floats, Floats]:
        growth = swaps.ratio * -np.square(swaps.options.amounts[:, :, None], dtype=np.float32)
        return self.losses(swaps.roots), growth

    def work(self, swaps_work: float, vector_work: float) -> float:
        return swaps_work


class Determinant(MatrixCriterion):
    """D: the geometric mean of the variances along the axes of the parameters' confidence ellipsoid."""

    name = "D"
    loss_name = "det(M)^(-1/d)"
    splits_off_ridge = True
    order = 0.0
    swap_model = _Swaps

    def steepest_directions(self, whitened: WhitenedFeatures, factor: Floats, targets: Indices) -> Floats:
        return factor

    def loss(self, whitened: WhitenedFeatures, information: Information) -> float:
        if information.null_space.size:
            return np.inf
        with np.errstate(over="ignore"):
            return float(np.exp(-information.log_det / whitened.rank))

    def with_ridge_outside(self, loss: float, whitened: WhitenedFeatures, nu0: float) -> float:
        width, rank = whitened.to_features.shape
        return float(loss ** (rank / width) * nu0 ** (rank / width - 1))

    def reduce(self, functions: FunctionClass, noise: Noise | None) -> Reduction:
        reduction = super().reduce(functions, noise)
        if isinstance(functions, Parametric) and functions.families[0].has_quantities:
            remark = Description(("Criterion D is for all the parameters; Ds, for the targets alone",))
            return reduction._replace(description=reduction.description + remark)
        return reduction

    def mean_loss(self, scenarios: Scenarios, whitened: WhitenedScenarios) -> ScenarioLoss:
        return determinant_loss(scenarios, whitened)

    def newton(self, points: Floats, base: Floats, weighting: Floats) -> NewtonObjective:
        return _Newton(points, base, weighting)

    def dual_value(self, whitened: WhitenedFeatures, proof: Floats, targets: Indices) -> float:
        log_det = 2 * np.linalg.slogdet(proof)[1] - whitened.log_det
        return float(whitened.rank * np.exp(log_det / whitened.rank))
