"""The locally D-optimal designs of a model, against which maximin D measures efficiencies."""

from collections.abc import Callable
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from ..arrays import Floats, blocks
from ..classes.scenarios import Scenarios, WhitenedScenarios
from ..domain import Domain
from ..noise import Noise
from .local_designs import local_designs
from .scenario_class import require_identifiable

LINE_POINTS = 600  # stand for one range; half as many again crowd to its low end, where rates and doses bend most
CLOSEST = 1e-6  # of a range: the least step away from a setting
REGION_POINTS = 2000  # stand for several factors
RADII = np.geomspace(0.1, CLOSEST, 9)  # of the neighbourhoods in which a design's settings are improved
MOST_ZOOMS = 20
ZOOMED_TOGETHER = 8  # the members of a batch share their neighbours, so its cost is quadratic
SETTLED = 1e-9  # a smaller gain in log det M ends the zoom
DUST = 1e-6  # a smaller weight is the interior-point method's doing
BLOCK_CELLS = 1 << 21


class LocalOptimum(NamedTuple):
    """Weights on some of a ``domain``'s points, and their ``log det M / parameters``."""

    domain: Domain
    points: np.ndarray
    weights: Floats
    level: float


class LocalOptima:
    """The best design for each member of a `Parametric` class, on its points or its region. Each is found once.

    A member is a row: the number of a rival, and then its parameter values.
    """

    def __init__(self, functions: Any, noise: Noise | None, nu0: float) -> None:
        self.functions = functions
        self.noise = noise
        self.nu0 = nu0
        self.region = functions.domain.region
        self._listed: dict[bytes, LocalOptimum] = {}
        self._zoomed: dict[bytes, LocalOptimum] = {}

    @cached_property
    def candidates(self) -> Domain:
        """The class's points, or a long list that stands for its region."""
        if (region := self.region) is None:
            return self.functions.domain
        if len(region.factors) > 1:
            return Domain.within(region, region.representatives(REGION_POINTS))
        crowded = region.low + np.geomspace(CLOSEST, 1, LINE_POINTS // 2)[:, None] * (region.high - region.low)
        settings = np.vstack([region.representatives(), region.grid(LINE_POINTS), region.nearest(crowded)])
        return Domain.within(region, np.unique(settings[region.contains(settings)], axis=0))

    def listed(self, members: Floats) -> list[LocalOptimum]:
        """Return the optima on the `candidates`, which are near enough to guide a search."""
        return _remembered(self._listed, members, lambda new: self._solve(new, self.candidates))

    def best(self, members: Floats) -> list[LocalOptimum]:
        """Return the optima; on a region, with their settings moved to where they are best."""
        return self.listed(members) if self.region is None else _remembered(self._zoomed, members, self._zoom)

    def _solve(self, members: Floats, domain: Domain) -> list[LocalOptimum]:
        found = []
        for block in blocks(len(members), len(domain) * members.shape[1], BLOCK_CELLS):
            scenarios = Scenarios.at(self.functions, members[block], self.noise, domain)
            size = scenarios.sizes[0]
            whitened = WhitenedScenarios.of(scenarios.with_ridge(self.nu0)[..., :size])
            require_identifiable(scenarios, whitened)
            points, weights, log_det = local_designs(whitened.rows)
            levels = ((log_det + whitened.log_det) / size).tolist()
            found += [LocalOptimum(domain, *design) for design in zip(points, weights, levels)]
        return found

    def _zoom(self, members: Floats) -> list[LocalOptimum]:
        found = []
        for block in blocks(len(members), 1, ZOOMED_TOGETHER):
            optima = self.listed(members[block])
            for _ in range(MOST_ZOOMS):
                before = levels_of(optima)
                optima = self._solve(members[block], self._around(optima))
                if (levels_of(optima) - before).max() < SETTLED:
                    break
            found += optima
        return found

    def _around(self, optima: list[LocalOptimum]) -> Domain:
        """Return the designs' settings with neighbours: along the axes, and along any edge that cuts across them."""
        region = self.region
        everywhere = region.settings(optima[0].domain.coordinates)
        used = everywhere[np.unique(np.concatenate([one.points[one.weights > DUST] for one in optima]))]
        near = np.vstack([region.around(used, radius) for radius in RADII])
        if region.condition is not None:
            steps = np.random.default_rng(0).normal(size=(len(RADII), 4 * len(region.factors), *used.shape))
            goals = (used + steps * RADII[:, None, None, None] * (region.high - region.low)).reshape(-1, used.shape[1])
            edge = region.nearest(region.towards(np.tile(region.centre, (len(goals), 1)), region.nearest(goals)))
            near = np.vstack([near, edge[region.contains(edge)]])
        return Domain.within(region, np.unique(near, axis=0))


def levels_of(optima: list[LocalOptimum]) -> Floats:
    """Return each design's ``log det M / parameters``."""
    return np.array([optimum.level for optimum in optima])


def _remembered(
    known: dict[bytes, LocalOptimum], members: Floats, solve: Callable[[Floats], list[LocalOptimum]]
) -> list[LocalOptimum]:
    """Solve for the members that are not yet known, a rival at a time."""
    new = np.unique(members[[member.tobytes() not in known for member in members]], axis=0)
    for rival in np.unique(new[:, 0]):
        own = new[new[:, 0] == rival]
        known.update(zip((member.tobytes() for member in own), solve(own)))
    return [known[member.tobytes()] for member in members]
