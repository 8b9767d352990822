"""The class that the engines see when a loss has one information matrix for each scenario."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..arrays import Floats, Nu0
from ..classes.base import FunctionClass
from ..classes.differences import Differences
from ..classes.linear.whitening import IN_SPAN
from ..classes.oracle import Oracle
from ..classes.scenarios import Scenarios, WhitenedScenarios
from ..errors import NotEstimableError, argument
from ..noise import Noise
from ..results import Certificate
from .scenario_losses import Assessment, DeterminantLoss, ScenarioLoss, mixed_squares


@dataclass(frozen=True, eq=False)
class ScenarioProblem:
    """Some scenarios, their coordinates, and the loss over them."""

    scenarios: Scenarios
    whitened: WhitenedScenarios
    loss: ScenarioLoss

    def certificate(self, directions: Floats, shares: Floats, prices: Floats) -> Certificate:
        """State a tangent plane. A witness is one of `Scenarios.members`, and then U in the parameters' units."""
        natural = (self.whitened.to_parameters @ directions).reshape(len(shares), -1)
        return Certificate(np.hstack([self.scenarios.members, natural]), shares.copy(), prices)

    def shares(self, assessment: Assessment) -> Floats:
        """Return how much each scenario counts in the loss of some weights."""
        if self.loss.prior is not None:
            return self.loss.prior
        return 1.0 * (np.arange(len(self.scenarios)) == assessment.terms.argmax())

    def score(self, weights: Floats) -> tuple[float, str]:
        """Return the loss, and the scenario that decides it if one does."""
        terms = self.loss.assess(weights).terms
        value = float(self.loss.value(terms))
        is_decided = self.loss.prior is None or value == np.inf
        return value, self.scenarios.name(int(terms.argmax())) if is_decided else ""

    def variances(self, assessment: Assessment) -> Floats:
        """Return the variance at each target: its mean over the prior or, for a worst case, its largest."""
        prior = self.loss.prior
        counted = np.ones(len(self.scenarios), bool) if prior is None else prior > 0
        targets = self.scenarios.targets[counted] @ self.whitened.to_parameters[counted]
        each = np.square(targets @ assessment.inverses.factor[counted]).sum(axis=2)
        variances = each.max(axis=0) if prior is None else prior[counted] @ each
        outside = np.linalg.norm(targets @ assessment.null_space[counted], axis=2)
        missed = outside > IN_SPAN * np.linalg.norm(targets, axis=2)
        missed |= self.whitened.misses(self.scenarios.targets)[counted]
        return np.where(missed.any(axis=0), np.inf, variances)


class ScenarioClass(FunctionClass):
    """A model under a loss over scenarios. Its rows are tangent planes, so that its V is that loss.

    Attributes
    ----------
    model, noise
        The class as the user stated it, and its noise unless that is constant.
    """

    takes_functional = False

    def __init__(self, model: Any, noise: Noise | None) -> None:
        super().__init__(model.domain, None if model.predicts_points else model.target_domain)
        self.model = model
        self.noise = noise

    @abstractmethod
    def problem(self, nu0: float, weights: Floats | None = None) -> ScenarioProblem:
        """Return scenarios that decide the loss of these weights, and of all that were asked about before."""

    @abstractmethod
    def witnessed(self, certificate: Certificate) -> Scenarios:
        """Return the scenarios that a certificate is about."""

    def pilot(self) -> "ScenarioClass | None":
        """Return a class with about the same best designs that takes far less time to score, if there is one."""
        return None

    def scores(self, certificate: Certificate, nu0: float) -> Floats:
        """Return the sensitivity function of a certificate, which may come from other points of the same class."""
        rows = self.witnessed(certificate).with_ridge(nu0)
        count, _, _, width = rows.shape
        directions = certificate.witnesses[:, 1 + width :].reshape(count, width, -1)
        return mixed_squares(rows, directions, certificate.multipliers)

    def hardest(self, weights: Floats, nu0: Nu0) -> Differences:
        assert not callable(nu0)
        problem = self.problem(nu0, weights)
        loss = problem.loss
        assessment = loss.assess(weights)
        if assessment.terms.max() == np.inf:
            plane = loss.blind_scores(assessment) * (weights == 0)
        elif (value := loss.value(assessment.terms)) == 0:
            return Differences.of(np.zeros((1, len(weights))), 0.0)
        else:
            shares = problem.shares(assessment)
            plane = mixed_squares(loss.rows, loss.tangent(assessment, shares), shares)
            plane /= value * (plane @ weights)  # this is 1, but for rounding
        where = self.at_targets(problem.variances(assessment)).argmax(axis=0, keepdims=True)
        worst = problem.scenarios.members[[assessment.terms.argmax()]]
        return Differences(np.ones(1), where, np.zeros(1), worst, plane[None])

    def oracle(self, nu0: Nu0) -> Oracle:
        return _ScenarioOracle(self, nu0)

    def largest_variance(self, weights: Floats, nu0: float) -> float:
        """Return the largest variance at a target: its prior mean, or its largest in a worst case's scenarios."""
        return float(self.oracle(nu0).pointwise(weights).max())

    def at_targets(self, variances: Floats) -> Floats:
        """Return one variance for each target: the largest, where a target has several responses."""
        return variances.reshape(len(self.target_points), -1).max(axis=1)


class _ScenarioOracle(Oracle):
    functions: ScenarioClass

    def pointwise(self, weights: Floats) -> Floats:
        assert not callable(self.nu0)
        problem = self.functions.problem(self.nu0, weights)
        return self.functions.at_targets(problem.variances(problem.loss.assess(weights)))


def determinant_loss(scenarios: Scenarios, whitened: WhitenedScenarios) -> DeterminantLoss:
    """Return the prior mean of ``-log det M / parameters``."""
    require_identifiable(scenarios, whitened)
    sizes = scenarios.sizes
    return DeterminantLoss(whitened.rows, scenarios.present, sizes, -whitened.log_det / sizes, scenarios.prior)


def require_identifiable(scenarios: Scenarios, whitened: WhitenedScenarios) -> None:
    """Raise if in some scenario no design can estimate every parameter."""
    if (short := whitened.ranks < scenarios.sizes).any():
        first = int(short.argmax())
        raise NotEstimableError(
            f"With {scenarios.name(first)} the model is not identifiable: the points can tell only "
            f"{whitened.ranks[first]} of its {scenarios.sizes[first]} parameters apart. Leave out such values, fix a "
            f"parameter, add points, or use {argument('criterion', 'I')}."
        )


def require_estimable(scenarios: Scenarios, whitened: WhitenedScenarios) -> None:
    """Raise if in some scenario no design can estimate a target."""
    if (missed := whitened.misses(scenarios.targets)).any():
        scenario, target = np.argwhere(missed)[0].tolist()
        domain = scenarios.functions.target_domain
        raise NotEstimableError(
            f"With {scenarios.name(scenario)} no design can estimate target "
            f"{domain.name(target * len(domain) // missed.shape[1])}: it changes with parameters that the points "
            f"cannot tell apart. Add points, drop the target, fix a parameter, or set {argument('nu0')} > 0."
        )
