"""From given runs to a problem on a list, and weights on it, that has their loss."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..arrays import Floats
from ..classes.runs import Runs
from ..domain import Domain
from ..errors import InputError
from ..problem import Problem
from ..results.blocks import adjusted_for_blocks
from .region import Listing


@dataclass(frozen=True, eq=False)
class Scoring:
    """Some runs, whose class holds the problem's points and perhaps more, and their weights on those."""

    problem: Problem
    runs: Runs
    weights: Floats

    def __post_init__(self) -> None:
        noise = self.problem.noise
        takes_blocks = self.problem.linear is not None and (noise is None or noise.is_constant)
        if self.runs.blocks is not None and not (takes_blocks and self.runs.is_whole):
            raise InputError("Only whole runs of a linear class with a constant noise can be scored in a block.")

    @property
    def domain(self) -> Domain:
        return self.runs.functions.domain

    @cached_property
    def listing(self) -> Listing:
        return Listing(self.problem)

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
        if self.runs.blocks is None:
            return listing.searched(self.domain, self.weights), self.weights
        found = listing.hardest_targets(*self._blocked(listing.on(self.domain, listing.first_targets)))
        return self._blocked(listing.on(self.domain, listing.with_first(found)))

    def _blocked(self, listed: Problem) -> tuple[Problem, Floats]:
        """Add a point for each run, less what its block takes. The old points stay, to keep every coordinate."""
        runs = self.runs
        if runs.blocks is None:
            return listed, self.weights
        linear = listed.linear
        assert linear is not None
        rows = adjusted_for_blocks(linear.features[runs.run_points], runs.run_blocks, runs.variance_ratio)
        weights = np.pad(np.full(len(rows), 1 / len(rows)), (0, len(linear.features)))
        return replace(listed, reduction=listed.reduction._replace(functions=linear.after(rows))), weights
