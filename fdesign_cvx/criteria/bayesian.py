"""Bayesian criteria: the mean of a local loss over a prior. One scenario with several responses is a special case."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np

from ..arrays import Floats
from ..classes.scenarios import Parametric, Scenarios, WhitenedScenarios
from ..description import Description
from ..noise import Noise
from ..results import Certificate
from .scenario_class import ScenarioClass, ScenarioProblem
from .scenario_losses import ScenarioLoss

MeanLoss = Callable[[Scenarios, WhitenedScenarios], ScenarioLoss]

PILOT_SCENARIOS = 8  # for each rival; a design for so few is seldom much worse under the whole prior


class BayesianClass(ScenarioClass):
    """The scenarios of a `Linearisable` class's prior. It is `certified` if they are the prior itself."""

    def __init__(self, model: Any, noise: Noise | None, mean_loss: MeanLoss) -> None:
        super().__init__(model, noise)
        self.mean_loss = mean_loss
        self.certified = not isinstance(model, Parametric) or is_listed(model)
        self._problems: dict[float, ScenarioProblem] = {}

    @cached_property
    def scenarios(self) -> Scenarios:
        return Scenarios.of(self.model, self.noise)

    def problem(self, nu0: float, weights: Floats | None = None) -> ScenarioProblem:
        if nu0 not in self._problems:
            whitened = WhitenedScenarios.of(self.scenarios.with_ridge(nu0))
            self._problems[nu0] = ScenarioProblem(self.scenarios, whitened, self.mean_loss(self.scenarios, whitened))
        return self._problems[nu0]

    def witnessed(self, certificate: Certificate) -> Scenarios:
        return self.scenarios

    def pilot(self) -> ScenarioClass | None:
        return PilotClass(self.model, self.noise, self.mean_loss) if isinstance(self.model, Parametric) else None

    def describe(self) -> Description:
        """Say over which scenarios the loss and its bound hold."""
        if isinstance(self.model, Parametric):
            counts = [len(family.prior.scenarios.weights) for family in self.model.families if family.ranges]
        else:
            counts = [len(self.scenarios)]
        if counts == [1]:
            return Description()
        line = (
            f"The loss, its bound and the variances behind any standard error are means over {sum(counts):,} scenarios"
        )
        facts: dict[str, Any] = {"scenarios": sum(counts)}
        if self.certified:
            line += ", which are the prior"
        else:
            line += " that stand for the prior"
            facts["caveat"] = "Not proved: the mean over the whole prior may differ from that over these scenarios"
        return Description((line + ", in which the rivals count equally" * (len(counts) > 1),), facts)


class PilotClass(BayesianClass):
    """A few typical members of a `Parametric` class, which stand for its prior."""

    @cached_property
    def scenarios(self) -> Scenarios:
        families = self.model.families
        members = np.zeros((len(families), PILOT_SCENARIOS, 1 + max(len(family.ranges) for family in families)))
        for number, family in enumerate(families):
            members[number, :, 0] = number
            members[number, :, 1 : 1 + len(family.ranges)] = family.prior.typical(PILOT_SCENARIOS)
        return Scenarios.at(self.model, np.concatenate(members), self.noise)

    def pilot(self) -> None:
        return None


def is_listed(model: Parametric) -> bool:
    """Say whether a class's prior is a list of scenarios."""
    return all(family.prior.is_listed or not family.ranges for family in model.families)
