"""Criterion maximin D."""

from collections.abc import Callable, Hashable
from dataclasses import replace
from functools import cache, partial
from typing import Any

import numpy as np

from ..arrays import Floats, smallest, support_of
from ..classes.base import FunctionClass
from ..classes.scenarios import Parametric, Scenarios, WhitenedScenarios, member_name, triangles_of
from ..description import Description
from ..errors import InputError, argument
from ..noise import Noise
from ..results import Certificate
from .base import Criterion, Reduction
from .bayesian import PilotClass, is_listed
from .determinant import Determinant
from .local_optima import LocalOptima, levels_of
from .scenario_class import ScenarioClass, ScenarioProblem, determinant_loss
from .worst_members import FLAT, first_places, highest_places

FIRST_MEMBERS = 16  # spread over the prior, from which the worst case is first taken
NEW_DRAWS = 12  # of a listed prior join the worst case at a time


class MaximinDeterminant(Criterion):
    """Maximin D: one over the worst local D-efficiency.

    The efficiency at some parameter values is ``(det M / det M*)**(1 / parameters)``, where M* belongs to the best
    design for those values, with no limits on its weights. The worst is searched for in the class's ranges; for
    `ParametricClass.from_draws` it is the worst of the draws, and is proved.

    Examples
    --------
    >>> import numpy as np, fdesign_cvx as fd
    >>> ranges = {"top": (0.9, 1.1), "half": (100, 500)}
    >>> functions = fd.ParametricClass(fd.catalog.michaelis_menten, np.linspace(0, 2000, 201), ranges)
    >>> round(1 / fd.solve(functions, criterion="maximin D").value, 2)
    0.88
    """

    name = "maximin D"
    loss_name = "1 / worst D-efficiency"

    def __init__(self, worst_case: "Callable[[float], WorstCase] | None" = None) -> None:
        self._worst_case = worst_case

    def anchored(self, functions: FunctionClass, noise: Noise | None) -> Criterion:
        noise = None if noise is None or noise.is_constant else noise
        return self if self._worst_case else MaximinDeterminant(cache(partial(WorstCase, functions, noise)))

    def reduce(self, functions: FunctionClass, noise: Noise | None) -> Reduction:
        if not isinstance(functions, Parametric):
            raise InputError(
                f"The criterion 'maximin D' needs ranges or draws of a model's parameters, which a "
                f"{type(functions).__name__} lacks. Use a ParametricClass, or {argument('criterion', 'D')}."
            )
        reduced = MaximinClass(functions, noise, self._worst_case or cache(partial(WorstCase, functions, noise)))
        return Reduction(reduced, Determinant(), reduced.describe())


class WorstCase:
    """The members that designs were found to serve worst, and their local optima. It outlives a list of points."""

    def __init__(self, functions: Any, noise: Noise | None, nu0: float) -> None:
        self.optima = LocalOptima(functions, noise, nu0)
        self.families = {number: family for number, family in enumerate(functions.families) if family.ranges}
        self.width = max((len(family.ranges) for family in self.families.values()), default=0)
        self.is_listed = is_listed(functions)
        if not self.families:
            raise InputError("Every parameter is fixed, so there is nothing to estimate; give some a range.")
        self.sample = np.vstack([self._sample(number) for number in self.families])
        self.members = np.unique(np.random.default_rng(0).permutation(self.sample)[:FIRST_MEMBERS], axis=0)

    def widen(self, functions: Any, noise: Noise | None, weights: Floats) -> None:
        """Add the members that these weights on the points of ``functions`` serve worse than all that are known."""
        support = support_of(weights)
        inefficiency = partial(self._inefficiency, functions, noise, support, weights[support])
        known = inefficiency(self.members).max()
        if known == np.inf:
            return
        if self.is_listed:
            suspects = self.sample
        else:
            suspects = np.vstack([self._searched(number, inefficiency, known) for number in self.families])
        heights = inefficiency(suspects, is_final=self.is_listed)
        if self.is_listed:
            known = inefficiency(self.members, is_final=True).max()
        worst = smallest(-heights, NEW_DRAWS)
        worse = worst[heights[worst] > known + (0 if self.is_listed else FLAT)]
        self.members = np.unique(np.vstack([self.members, suspects[worse]]), axis=0)

    def _sample(self, number: int) -> Floats:
        family = self.families[number]
        if self.is_listed:
            return np.unique(self._padded(number, family.prior.scenarios.parameters), axis=0)
        return self._at_places(number, first_places(len(family.ranges))[0])

    def _searched(self, number: int, inefficiency: Callable[[Floats], Floats], floor: float) -> Floats:
        dimension = len(self.families[number].ranges)
        places = highest_places(lambda places: inefficiency(self._at_places(number, places)), dimension, floor)
        return self._at_places(number, places)

    def _at_places(self, number: int, places: Floats) -> Floats:
        return self._padded(number, self.families[number].parameters(places))

    def _padded(self, number: int, parameters: Floats) -> Floats:
        members = np.zeros((len(parameters), 1 + self.width))
        members[:, 0] = number
        members[:, 1 : 1 + parameters.shape[1]] += parameters
        return members

    def _inefficiency(
        self,
        functions: Any,
        noise: Noise | None,
        support: np.ndarray,
        weights: Floats,
        members: Floats,
        *,
        is_final: bool = False,
    ) -> Floats:
        """Return ``-log`` of the efficiency for each of the members, which are sorted by rival."""
        levels = levels_of(self.optima.best(members) if is_final else self.optima.listed(members))
        scenarios = Scenarios.at(functions, members, noise and noise.at(support), functions.domain.take(support))
        rows = scenarios.with_ridge(self.optima.nu0) * np.sqrt(weights[:, None, None])
        sizes = np.abs(np.linalg.diagonal(triangles_of(rows.reshape(len(rows), -1, self.width))))
        with np.errstate(divide="ignore"):
            log_det = 2 * np.log(np.where(np.linalg.diagonal(scenarios.present), sizes, 1)).sum(axis=1)
        return levels - log_det / scenarios.sizes


class MaximinClass(ScenarioClass):
    """The members of a `Parametric` class, each with its D-efficiency."""

    def __init__(self, model: Any, noise: Noise | None, worst_case: Callable[[float], WorstCase]) -> None:
        super().__init__(model, noise)
        self.worst_case = worst_case
        self.certified = is_listed(model)
        self._searched: set[tuple[float, bytes, bytes]] = set()
        self._problems: dict[float, ScenarioProblem] = {}

    def problem(self, nu0: float, weights: Floats | None = None) -> ScenarioProblem:
        worst_case = self.worst_case(nu0)
        if weights is not None:
            support = support_of(weights)
            if (question := (nu0, support.tobytes(), weights[support].tobytes())) not in self._searched:
                worst_case.widen(self.model, self.noise, weights)
                self._searched.add(question)
        members = worst_case.members
        if nu0 not in self._problems or len(self._problems[nu0].scenarios) < len(members):
            levels = levels_of(worst_case.optima.best(members))
            scenarios = Scenarios.at(self.model, members, self.noise)
            whitened = WhitenedScenarios.of(scenarios.with_ridge(nu0))
            loss = determinant_loss(scenarios, whitened)
            loss = replace(loss, offsets=loss.offsets + levels, prior=None)
            self._problems[nu0] = ScenarioProblem(scenarios, whitened, loss)
        return self._problems[nu0]

    def pilot(self) -> ScenarioClass:
        return PilotClass(self.model, self.noise, determinant_loss)

    def witnessed(self, certificate: Certificate) -> Scenarios:
        width = max(len(family.ranges) for family in self.model.families)
        return Scenarios.at(self.model, certificate.witnesses[:, : 1 + width], self.noise, self.domain)

    def members_of(self, witness: np.ndarray) -> tuple[Hashable, ...]:
        return (member_name(self.model, witness),)

    def describe(self) -> Description:
        if not self.certified:
            return Description(("The efficiency is the worst over the parameters' ranges",))
        count = sum(len(family.prior.scenarios.weights) for family in self.model.families)
        return Description((f"The efficiency is the worst over the {count:,} listed scenarios",), {"scenarios": count})
