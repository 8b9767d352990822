"""A request on a region, in the terms that the searches take."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ...arrays import Floats, spread_sample
from ...domain import Domain, Region
from ...errors import InputError, argument
from ...problem import Problem
from ...solvers.region import Listing
from .objective import Objective
from .request import Request, formula_of, linear_class
from .space import Space

GRID_LEVELS = 101, 21, 7, 5, 3  # of each range; odd, since variances peak at the middles as well as the ends
GRID_TARGETS = 750  # the most in a grid that starts the pool of a maximum
SAMPLED_TARGETS = 2000  # where no such grid is small enough
HARDER_TARGETS = 150  # that join the pool at a time


@dataclass(frozen=True, eq=False)
class RegionProblem:
    """All but `region`, `listing`, `made` and `space` need a class that `is_linear`."""

    request: Request

    @cached_property
    def region(self) -> Region:
        region = self.request.problem.functions.domain.region
        assert region is not None
        return region

    @cached_property
    def listing(self) -> Listing:
        return Listing(self.request.problem)

    @cached_property
    def made(self) -> Floats:
        """The settings of each row of the existing runs."""
        existing = self.request.existing
        made = self.region.settings(existing.functions.domain.take(existing.positions).coordinates)
        if np.isnan(made).any():
            name = self.region.names[np.isnan(made).any(axis=0).argmax()]
            raise InputError(
                f"A run in {argument('existing')} has a {name} that is none of its levels. Give {name} as a range, "
                "with steps if need be, or add the level."
            )
        return made

    @cached_property
    def space(self) -> Space:
        is_formula = formula_of(self.request.problem) is not None
        return Space(self.region, self.request.layout, self.rows, is_formula)

    @property
    def is_linear(self) -> bool:
        return self.request.problem.linear is not None

    @cached_property
    def listed(self) -> Problem:
        """The problem on the points that stand for the region, with the targets that a mean over it needs."""
        problem = self.request.problem
        return self.listing.on(problem.functions.domain) if self.listing.averages else problem

    def features(self, settings: Floats) -> Floats:
        """Return the features at some settings, as they are measured."""
        if not len(settings):
            return linear_class(self.listed).features[:0]
        if (model := formula_of(self.request.problem)) is not None:
            return model(self.region.columns(settings))
        return linear_class(self.listing.on(Domain.within(self.region, settings))).features

    def rows(self, settings: Floats) -> Floats:
        """Return the same in the coordinates of the `objective`."""
        return self.objective.rows(self.features(settings))

    @cached_property
    def objective(self) -> Objective:
        existing = self.features(self.made).repeat(self.request.existing.repeats, axis=0)
        objective = Objective.of(self.listed, self.request.layout, existing)
        if self.listing.picks_targets:
            objective.weighting = objective.rows(self._target_features(_first_targets(self.listing.target_region))).T
        return objective

    def harder_targets(self, factor: Floats) -> Floats:
        """Return the rows of the targets at which the variance peaks, given `Objective.inverse_root`."""
        whitened = np.linalg.lstsq(self.listed.whitened.to_features, self.objective.basis @ factor)[0]
        found = self.listing.largest_variances(self.listed, whitened)
        return self.objective.rows(self._target_features(found.settings[:HARDER_TARGETS]))

    def _target_features(self, settings: Floats) -> Floats:
        assert self.listing.target_region is not None
        targets = Domain.within(self.listing.target_region, settings)
        return linear_class(self.listing.on(targets, targets)).targets


def _first_targets(region: Any) -> Floats:
    """Return the finest small grid on a box, or else a sample."""
    for count in GRID_LEVELS if region.blend is None and region.condition is None else ():
        if np.prod([len(factor.spaced(count)) for factor in region.factors], dtype=float) <= GRID_TARGETS:
            return region.grid(count)
    settings = region.representatives()
    return settings[spread_sample(len(settings), SAMPLED_TARGETS)]
