"""The problem that a verb solves: checked once, and then shown, saved and verified as one."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from . import checks
from .arrays import Floats, Indices, Nu0
from .classes.base import FunctionClass, require_class
from .classes.linear.protocol import Linear
from .classes.linear.whitening import WhitenedFeatures
from .classes.protocols import Estimated, Predictive
from .criteria import Criterion, MatrixCriterion, Reduction, checked_criterion
from .criteria.scenario_class import ScenarioClass
from .description import Description
from .errors import InputError, argument
from .noise import Noise
from .noise.checked import checked_noise
from .results import Hardest, Limits
from .results.design import Bounded


@dataclass(frozen=True, eq=False)
class Problem:
    """A class, how it is measured, what is minimised, and over which weights.

    Attributes
    ----------
    functions, noise, criterion, nu0, limits
        As the user stated them.
    reduction
        The same loss in the form that the engines solve.
    """

    functions: FunctionClass
    noise: Noise | None
    criterion: Criterion
    nu0: Nu0
    reduction: Reduction
    limits: Limits | None = None

    @classmethod
    def checked(cls, functions: Any, *, noise: Any = None, criterion: Any = "G", nu0: Any = 0.0, runs: int = 1) -> Self:
        """Check the arguments that every verb takes. If ``nu0`` is None, it is that of a plan of so many ``runs``."""
        require_class(functions)
        noise = checked_noise(noise, functions.domain)
        criterion = checked_criterion(criterion, functions)
        reduction = criterion.reduce(functions, None if noise is None or noise.is_constant else noise)
        if nu0 is None:
            nu0 = criterion.default_nu0(functions, None if noise is None else noise.scale, runs)
        if not callable(nu0):
            nu0 = checks.number("nu0", nu0)
        elif not reduction.functions.takes_functional:
            raise InputError(f"{argument('nu0')} must be a number here; only finite classes take a function.")
        return cls(functions, noise, criterion, nu0, reduction)

    @classmethod
    def of_design(
        cls,
        functions: Any,
        design: Any,
        *,
        noise: Any = None,
        criterion: Any = None,
        nu0: Any = None,
        runs: int | None = None,
    ) -> Self:
        """Return the problem on which to score a design. What is not given is taken from a `Design` or a `Plan`."""
        if isinstance(design, Bounded):
            criterion = design.stated_criterion if criterion is None else criterion
            nu0 = design.nu0 if nu0 is None else nu0
            noise = design.noise if noise is None else noise
        if nu0 is None and (noise is None or runs is None):
            nu0 = 0.0
        return cls.checked(
            functions, noise=noise, criterion="G" if criterion is None else criterion, nu0=nu0, runs=runs or 1
        )

    def on_a_list(self, method: str) -> Self:
        """Return the problem for a method that picks among listed points; raise if it is on a region."""
        if self.functions.domain.region is not None:
            raise InputError(f"{method} picks among listed points, which a Region has not. Give it a candidate_grid.")
        return self

    def within(self, limits: Limits | None) -> Self:
        """Return the same problem over other weights."""
        return replace(self, limits=limits)

    def pilot(self) -> Self | None:
        """Return a problem whose answer may stand in for this one's when time is short, if there is one."""
        functions = self.measured.pilot() if isinstance(self.measured, ScenarioClass) else None
        return None if functions is None else replace(self, reduction=self.reduction._replace(functions=functions))

    @property
    def measured(self) -> FunctionClass:
        """The class that the engines see."""
        return self.reduction.functions

    @property
    def loss(self) -> MatrixCriterion:
        """The criterion that the engines see."""
        return self.reduction.criterion

    @cached_property
    def linear(self) -> Linear | None:
        """The measured class, if one information matrix says all about a design."""
        # A check of the whole protocol is slow beside a tiny solve, so most classes are told by one method.
        return self.measured if hasattr(self.measured, "whitened") and isinstance(self.measured, Linear) else None

    @cached_property
    def whitened(self) -> WhitenedFeatures:
        """The coordinates of a `linear` problem."""
        assert self.linear is not None
        return self.loss.whiten(self.linear, self.nu0)

    def hardest_target(self, variances: Floats, among: Indices | None = None) -> Hardest:
        """Say where the variance of a `linear` problem is largest, given that at all targets or ``among`` some."""
        position = variances.argmax() if among is None else among[variances.argmax()]
        return Hardest((), self.measured.target_domain.name(int(position)))

    def standard_error(self, weights: Floats, value: float, runs: float) -> float | None:
        """Return the largest standard error at a target, in the response's units, if the problem has a noise."""
        if self.noise is None or not self.noise.scale:
            return None
        if self.criterion is self.loss and self.loss.is_maximum:
            largest = value
        elif self.linear is not None:
            largest = self.whitened.variances(self.whitened.information(weights)).max()
        elif isinstance(self.measured, Predictive):
            largest = self.measured.largest_variance(weights, self.nu0)
        else:
            return None
        return float(self.noise.scale * np.sqrt(largest / runs))

    def on_new_cases(self, error: float | None, counts: Floats | Indices) -> float | None:
        """Raise the standard error of whole runs to what cases that the class has not seen would show."""
        if error is None or self.noise is None or not isinstance(self.functions, Estimated):
            return error
        return max(error, self.functions.left_out_error(counts, self.noise))

    def describe(self) -> Description:
        """Return what summaries show of the problem, and what `verify` compares."""
        description = self.functions.describe()
        if (region := self.functions.domain.region) is not None:
            description += Description(facts=region.describe().facts)
        if self.noise is not None:
            description += self.noise.describe()
        return description + self.reduction.description

    def settings(self) -> dict[str, Any]:
        """Return the fields in which every result states its problem."""
        return {
            "problem": self.describe(),
            "noise": self.noise,
            "criterion": self.criterion.name,
            "objective": self.criterion,
            "nu0": self.nu0,
            "certified": self.measured.certified,
        }
