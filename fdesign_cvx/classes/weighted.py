"""A class whose observations are not all worth the same. Its oracle is unchanged: only the weights are."""

from collections.abc import Hashable
from typing import Any, Self

import numpy as np

from ..arrays import Floats, Indices, Nu0
from ..domain import Domain
from .base import FunctionClass
from .differences import EVERYWHERE, Differences
from .oracle import Oracle


class WeightedClass(FunctionClass):
    """A run at point i observes the sites ``i * r`` to ``i * r + r - 1`` of another class, each with its precision.

    ``precision`` has the shape (points, r). With one site for each point, the ``domain`` is that of ``sites``.
    """

    def __init__(self, sites: FunctionClass, precision: Floats, domain: Domain | None = None) -> None:
        super().__init__(sites.domain if domain is None else domain, sites.target_domain)
        self.sites = sites
        self.precision = precision
        self.certified = sites.certified
        self.takes_functional = sites.takes_functional

    def hardest(self, weights: Floats, nu0: Nu0) -> Differences:
        return self.oracle(nu0).hardest(weights)

    def oracle(self, nu0: Nu0) -> Oracle:
        return WeightedOracle(self, self.sites.oracle(nu0))

    def distributed_oracle(self, nu0: Nu0, client: Any) -> Oracle:
        return WeightedOracle(self, self.sites.distributed_oracle(nu0, client))

    def members_of(self, witness: np.ndarray) -> tuple[Hashable, ...]:
        return self.sites.members_of(witness)

    def default_nu0(self, noise: float | None, runs: int) -> float:
        return self.sites.default_nu0(noise, runs)

    def largest_difference(self) -> float:
        return self.sites.largest_difference()


class WeightedOracle(Oracle):
    """Weights go in times the precision, and so do the rows that come out."""

    def __init__(self, functions: WeightedClass, sites: Oracle) -> None:
        super().__init__(functions, sites.nu0)
        self.sites = sites
        self.precision = functions.precision
        self.worth_asking = sites.worth_asking
        self.guess_margin = sites.guess_margin
        self.lists_cheaply = sites.lists_cheaply

    def hardest(self, weights: Floats, count: int = 1, floor: float = 0.0, *, varied: bool = False) -> Differences:
        self._share_clocks()
        found = self.sites.hardest(_on_sites(weights, self.precision), count, floor, varied=varied)
        return WeightedDifferences(found, self.precision)

    def guess(self, weights: Floats, near: Differences | None, count: int, floor: float = 0.0) -> Differences | None:
        near = near.sites if isinstance(near, WeightedDifferences) else None
        self._share_clocks()
        found = self.sites.guess(_on_sites(weights, self.precision), near, count, floor)
        return None if found is None else WeightedDifferences(found, self.precision)

    def pointwise(self, weights: Floats) -> Floats:
        return self.sites.pointwise(_on_sites(weights, self.precision))

    def ceiling(self, weights: Floats) -> float:
        return self.sites.ceiling(_on_sites(weights, self.precision))

    def _share_clocks(self) -> None:
        self.sites.clock = self.clock
        self.sites.cutoff = self.cutoff


class WeightedDifferences(Differences):
    """Differences at the sites, seen as rows over the points."""

    def __init__(self, sites: Differences, precision: Floats) -> None:
        super().__init__(sites.peaks, sites.where, sites.offsets, sites.witnesses, precision, sites.others)
        self.sites = sites
        self.precision = precision

    @property
    def width(self) -> int:
        return len(self.precision)

    def __getitem__(self, rows: Any) -> Self:
        return type(self)(self.sites[rows], self.precision)

    def __add__(self, other: Self) -> Self:
        return type(self)(self.sites + other.sites, self.precision)

    def squares(self, columns: Indices | slice = EVERYWHERE) -> Floats:
        sites = np.arange(self.precision.size).reshape(self.precision.shape)[columns]
        squares = self.sites.squares(sites.ravel()).reshape(len(self), *sites.shape)
        return np.vecdot(squares, self.precision[columns])

    def payoffs(self, weights: Floats) -> Floats:
        return self.sites.payoffs(_on_sites(weights, self.precision))

    def mixed_squares(self, multipliers: Floats) -> Floats:
        return np.vecdot(self.sites.mixed_squares(multipliers).reshape(self.precision.shape), self.precision)


def _on_sites(weights: Floats, precision: Floats) -> Floats:
    return (weights[:, None] * precision).ravel()
