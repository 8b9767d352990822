"""How the runs of an experiment are grouped."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from ... import checks
from ...arrays import Floats, Indices, Mask
from ...errors import InputError, argument
from ...labels import listing
from ...results.blocks import adjusted_for_blocks

MOST_BLOCKS = 500
MOST_LISTED_RUNS = 1_000_000  # where each run has a row of its own: on a region, or beside centre points
MOST_VARIANCE_RATIO = 1e6
FEW_RUNS = 300  # up to here, adjusting for blocks is quickest as one product


@dataclass(frozen=True, eq=False)
class Layout:
    """The blocks of the existing runs and of the new ones, and which new runs are at the centre.

    Attributes
    ----------
    sizes
        Of the new blocks. Without blocks there is one entry: the number of new runs.
    earlier
        The block of each existing run, counted from 0.
    is_blocked
        False if all runs, existing ones included, are made under the same conditions.
    """

    sizes: Indices
    earlier: Indices
    is_blocked: bool = False
    hard_to_change: tuple[str, ...] = ()
    variance_ratio: float | None = None
    center: int = 0

    @classmethod
    def checked(
        cls, runs: int, factors: Sequence[str], blocks: Any, hard_to_change: Any, variance_ratio: Any, center: Any
    ) -> Self:
        """Check the options of `plan`, for an experiment with no existing runs."""
        center = checks.whole("center", center, least=0)
        if center >= runs:
            raise InputError(f"{argument('center', center)} counts among the {runs} runs, and leaves none to plan.")
        hard = _checked_names(hard_to_change, factors)
        if variance_ratio is not None:
            variance_ratio = checks.number("variance_ratio", variance_ratio, most=MOST_VARIANCE_RATIO)
        elif hard:
            variance_ratio = 1.0  # under fixed effects, a factor that is constant in each block could not be estimated
        if blocks is None and variance_ratio is not None:
            option = argument("hard_to_change" if hard else "variance_ratio")
            raise InputError(f"{option} needs {argument('blocks')}: how many runs are made together each time.")
        if blocks is not None and "block" in factors:
            raise InputError(f"A factor is called block, as is the column for {argument('blocks')}. Rename it.")
        sizes = np.array([runs]) if blocks is None else _checked_sizes(blocks, runs)
        return cls(sizes, np.zeros(0, np.intp), blocks is not None, hard, variance_ratio, center)

    @property
    def runs(self) -> int:
        """The number of new runs."""
        return int(self.sizes.sum())

    @property
    def total(self) -> int:
        return len(self.earlier) + self.runs

    @cached_property
    def starts(self) -> Indices:
        """Where each new block starts among the new runs, and then their number."""
        return np.append(0, self.sizes.cumsum())

    @cached_property
    def new_blocks(self) -> Indices:
        """The block of each new run, counted from 0."""
        return np.repeat(np.arange(len(self.sizes)), self.sizes)

    @cached_property
    def blocks(self) -> Indices:
        """The block of each run, the existing ones first."""
        return np.append(self.earlier, self.new_blocks + self.earlier.max(initial=-1) + 1)

    @cached_property
    def at_centre(self) -> Mask:
        """Which new runs are centre points. They are spread over the blocks, but fill whole plots one by one."""
        place = np.arange(self.runs) - self.leaders
        order = (
            np.arange(self.runs)
            if self.hard_to_change
            else np.argsort(place / self.sizes[self.new_blocks], kind="stable")
        )
        return np.isin(np.arange(self.runs), order[: self.center])

    def centre_turns(self, is_hard: Mask) -> Indices:
        """Count the centre points off, with a column for each factor. A hard factor counts their blocks instead."""
        return np.where(is_hard, self.new_blocks[self.at_centre, None], np.arange(self.center)[:, None])

    @cached_property
    def leaders(self) -> Indices:
        """For each new run, the first in its block."""
        return self.starts[self.new_blocks]

    @property
    def fixed_effects(self) -> int:
        """How many parameters the blocks add."""
        return int(self.blocks.max()) if self.is_blocked and self.variance_ratio is None else 0

    @cached_property
    def nuisance(self) -> tuple[Floats, float]:
        """The blocks' columns in the model matrix of all runs, and the prior precision of their coefficients."""
        if not self.is_blocked or self.variance_ratio == 0:
            return np.zeros((self.total, 0)), 0.0
        indicators = np.eye(self.blocks.max() + 1)[self.blocks]
        if self.variance_ratio is not None:
            return indicators, 1 / self.variance_ratio
        sizes = indicators.sum(axis=0)
        return indicators[:, :-1] - indicators[:, -1:] * sizes[:-1] / sizes[-1], 0.0

    def adjusted(self, rows: Floats) -> Floats:
        """Return a root of the information, given the features of all runs; or a stack of both."""
        if not self.is_blocked:
            return rows
        if self.total <= FEW_RUNS:
            return self._adjustment @ rows
        if rows.ndim > 2:
            return np.array([self.adjusted(plan) for plan in rows])
        return adjusted_for_blocks(rows, self.blocks, self.variance_ratio)

    @cached_property
    def _adjustment(self) -> Floats:
        return adjusted_for_blocks(np.eye(self.total), self.blocks, self.variance_ratio)

    def fields(self, run_points: Indices) -> dict[str, Any]:
        """Return what a `Plan` keeps of the layout, given each run's position among its points."""
        if not self.is_blocked:
            return {"center": self.center}
        return {
            "center": self.center,
            "run_points": run_points,
            "run_blocks": self.blocks,
            "hard_to_change": self.hard_to_change,
            "variance_ratio": self.variance_ratio,
        }


def _checked_sizes(blocks: Any, runs: int) -> Indices:
    if isinstance(blocks, str) or not np.iterable(blocks):
        raise InputError(f"{argument('blocks')} must list the size of each block, as in [4, 4, 4], not {blocks!r}.")
    sizes = np.array([checks.whole("The size of a block", size) for size in blocks], np.intp)
    if sizes.sum() != runs:
        raise InputError(
            f"The sizes in {argument('blocks')} add up to {sizes.sum()}, but there are {runs} runs. Change either."
        )
    if len(sizes) > MOST_BLOCKS:
        raise InputError(f"There are {len(sizes):,} {argument('blocks')}; the limit is {MOST_BLOCKS}.")
    return sizes


def _checked_names(names: Any, factors: Sequence[str]) -> tuple[str, ...]:
    if names is None:
        return ()
    names = tuple(names) if np.iterable(names) and not isinstance(names, str) else (names,)
    if unknown := [name for name in names if name not in factors]:
        known = f"the factors are {listing(factors, 30)}" if factors else "these points have no named factors"
        raise InputError(f"{argument('hard_to_change')} names {listing(unknown)}, but {known}.")
    return tuple(dict.fromkeys(names))
