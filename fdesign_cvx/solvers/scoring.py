"""From given runs to a problem on a list, and weights on it, that has their loss."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from ..arrays import Floats, Indices
from ..classes.runs import Runs
from ..domain import Domain
from ..errors import InputError
from ..problem import Problem
from ..results.blocks import adjusted_for_blocks
from .region import Listing


@dataclass(frozen=True, eq=False)
class Scoring:
    """Weights on a ``domain`` that holds the problem's points, and perhaps more.

    Attributes
    ----------
    run_points, run_blocks
        With blocks, each run's position in the domain, and its block.
    """

    problem: Problem
    domain: Domain
    weights: Floats
    run_points: Indices | None = None
    run_blocks: Indices | None = None
    variance_ratio: float | None = None

    @cached_property
    def listing(self) -> Listing:
        return Listing(self.problem)

    def in_blocks(self, runs: Runs, variance_ratio: float | None) -> Self:
        """Return the scoring of the same runs, when each block has an effect of its own."""
        assert runs.blocks is not None
        noise = self.problem.noise
        if self.problem.linear is None or (runs.amounts % 1).any() or not (noise is None or noise.is_constant):
            raise InputError("Only whole runs of a linear class with a constant noise can be scored in a block.")
        counts = runs.amounts.astype(np.intp)
        run_points = runs.positions.repeat(counts)
        return replace(
            self, run_points=run_points, run_blocks=runs.blocks.repeat(counts), variance_ratio=variance_ratio
        )

    def averaged(self) -> Problem:
        """Return the problem whose mean over the targets is that over their region."""
        return self._blocked(self.listing.on(self.domain))[0]

    def at_hardest_targets(self) -> tuple[Problem, Floats]:
        """Return the problem with targets among which a region's hardest are, and the weights on its points."""
        listing = self.listing
        if listing.target_region is None:
            return self._blocked(
                self.problem if self.domain is self.problem.functions.domain else listing.on(self.domain)
            )
        if self.run_points is None:
            return listing.searched(self.domain, self.weights), self.weights
        found = listing.hardest_targets(*self._blocked(listing.on(self.domain, listing.first_targets)))
        return self._blocked(listing.on(self.domain, listing.with_first(found)))

    def _blocked(self, listed: Problem) -> tuple[Problem, Floats]:
        """Add a point for each run, less what its block takes. The old points stay, to keep every coordinate."""
        if self.run_points is None or self.run_blocks is None:
            return listed, self.weights
        linear = listed.linear
        assert linear is not None
        rows = adjusted_for_blocks(linear.features[self.run_points], self.run_blocks, self.variance_ratio)
        weights = np.pad(np.full(len(rows), 1 / len(rows)), (0, len(linear.features)))
        return replace(listed, reduction=listed.reduction._replace(functions=linear.after(rows))), weights
