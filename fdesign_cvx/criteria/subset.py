"""Criterion Ds."""

import numpy as np

from ..arrays import Floats, Indices
from ..classes.base import FunctionClass
from ..classes.linear.linearised import target_span
from ..classes.linear.whitening import IN_SPAN, Information, WhitenedFeatures
from ..classes.protocols import Linearisable
from ..classes.scenarios import UNSEEN, Scenarios, WhitenedScenarios, triangles_of
from ..errors import InputError
from ..noise import Noise
from .base import MatrixCriterion, Reduction
from .newton import NewtonObjective, SmoothNewton, gram
from .scenario_class import require_estimable
from .scenario_losses import ScenarioLoss, SubsetLoss
from .swaps import InverseRoots, SwapModel, Swaps


class _Newton(SmoothNewton):
    """``log det(K^T M^-1 K)``, where K is the weighting."""

    def move_to(self, weights: Floats) -> None:
        super().move_to(weights)
        self.axes = np.linalg.qr(self.factor.T @ self.weighting)[0]
        self.effects = self.whitened @ self.axes
        self.scores = np.vecdot(self.effects, self.effects)
        self.unit = self.axes.shape[1]

    def hessian(self) -> Floats:
        of_interest = gram(self.effects)
        return of_interest * (2 * gram(self.whitened) - of_interest)

    def proof(self) -> Floats:
        return self.factor @ self.axes


class _Swaps(SwapModel):
    """The loss is the determinant of the nuisance parameters' information, over that of all the information."""

    def __init__(self, whitened: WhitenedFeatures, weighting: Floats, runs: int) -> None:
        super().__init__(whitened, weighting, runs)
        self.size = weighting.shape[1]
        axes, triangle = np.linalg.qr(self.weighting, mode="complete")
        self.log_volume = 2 * np.log(np.abs(triangle.diagonal())).sum()
        self.nuisance_axes = axes[:, self.size :]
        self.nuisance_points = self.nuisance_axes.T @ self.points

    def losses(self, roots: InverseRoots) -> Floats:
        return self._losses(roots, InverseRoots(roots.rows @ self.nuisance_axes))

    def scores(self, swaps: Swaps) -> tuple[Floats, Floats]:
        nuisance = Swaps(InverseRoots(swaps.roots.rows @ self.nuisance_axes), self.nuisance_points, swaps.options)
        return self._losses(swaps.roots, nuisance.roots), nuisance.ratio / swaps.ratio

    def _losses(self, roots: InverseRoots, nuisance: InverseRoots) -> Floats:
        with np.errstate(over="ignore"):
            return self.unit * np.exp((self.log_volume + nuisance.log_det - roots.log_det) / self.size)


class SubsetDeterminant(MatrixCriterion):
    """Ds: criterion D for the targets alone, with the other parameters as nuisances.

    The loss is ``det(K^T M^-1 K)**(1 / s)``, where the s columns of K are an orthonormal basis of the targets' span.

    Examples
    --------
    >>> import numpy as np, fdesign_cvx as fd
    >>> curvature = fd.LinearClass(np.vander([-1, -0.5, 0, 0.5, 1], 3), targets=[[1, 0, 0]])
    >>> design = fd.solve(curvature, criterion="D")
    >>> design.criterion, design.weights.round(3)
    ('Ds', array([0.25, 0.  , 0.5 , 0.  , 0.25]))
    """

    name = "Ds"
    loss_name = "det(K^T M^-1 K)^(1/s)"
    heeds_targets = True
    order = 0.0
    swap_model = _Swaps
    #: K, in the features' own coordinates. Only the criterion of a `Reduction` has one.
    span: Floats

    def reduce(self, functions: FunctionClass, noise: Noise | None) -> Reduction:
        reduction = super().reduce(functions, noise)
        loss = SubsetDeterminant()
        if isinstance(reduction.functions, Linearisable):
            loss.span = target_span(reduction.functions)
        return reduction._replace(criterion=loss)

    def weighting(self, whitened: WhitenedFeatures, targets: Indices) -> Floats:
        return whitened.to_features.T @ self.span

    def steepest_directions(self, whitened: WhitenedFeatures, factor: Floats, targets: Indices) -> Floats:
        return factor @ np.linalg.qr(factor.T @ self.weighting(whitened, targets))[0]

    def loss(self, whitened: WhitenedFeatures, information: Information) -> float:
        axes, triangle = np.linalg.qr(whitened.to_features.T @ self.span)
        if whitened.inestimable.any() or np.linalg.norm(information.null_space.T @ axes) > IN_SPAN:
            return np.inf
        sizes = np.linalg.svdvals(information.factor.T @ axes) * np.abs(triangle.diagonal())
        with np.errstate(over="ignore"):
            return float(np.exp(2 * np.log(sizes).mean()))

    def mean_loss(self, scenarios: Scenarios, whitened: WhitenedScenarios) -> ScenarioLoss:
        require_estimable(scenarios, whitened)
        # The rank is read where the coordinates are well conditioned, and the span in the parameters' own.
        images = np.linalg.svdvals(triangles_of(_unit_rows(scenarios.targets @ whitened.to_parameters)))
        ranks = (images > UNSEEN * images[:, :1]).sum(axis=1)
        if not ranks.all():
            name = scenarios.name(int(ranks.argmin()))
            raise InputError(f"With {name} no target depends on the parameters, so Ds has nothing to estimate.")
        axes = np.linalg.svd(triangles_of(_unit_rows(scenarios.targets)))[2].mT
        span = (axes * (np.arange(axes.shape[2]) < ranks[:, None, None]))[:, :, : ranks.max()]
        weighting = whitened.to_parameters.mT @ span
        return SubsetLoss(whitened.rows, weighting, ranks, np.zeros(len(scenarios)), scenarios.prior)

    def newton(self, points: Floats, base: Floats, weighting: Floats) -> NewtonObjective:
        return _Newton(points, base, weighting)

    def dual_value(self, whitened: WhitenedFeatures, proof: Floats, targets: Indices) -> float:
        size = self.span.shape[1]
        return float(size * np.exp(2 * np.linalg.slogdet(self.weighting(whitened, targets).T @ proof)[1] / size))


def _unit_rows(tables: Floats) -> Floats:
    peaks = np.abs(tables).max(axis=-1, keepdims=True)
    return tables / np.where(peaks > 0, peaks, 1)
