"""What a list of candidates gains from having factors: good starts, centre points, and a way to break ties."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ...arrays import Floats, Indices
from ...classes.base import FunctionClass
from ...classes.linear.formula import FormulaModel
from ...classes.linear.formula.variables import Categorical
from ...classes.runs import factors_of
from ...domain import Region
from ...domain.region import MOST_FACTORS
from ...errors import InputError, argument
from .aliasing import aliasing
from .classical import classical_plans
from .layout import Layout
from .space import coded_values, require_middle

FEW_LEVELS = 4  # a number with more is searched as a range
ODD_RUNS = 3  # a classical plan is tried if it misses the number of runs by no more


@dataclass(frozen=True, eq=False)
class Grid:
    """The first ``count`` points of a class, by the levels of its factors. Not every combination need be listed."""

    functions: FunctionClass
    count: int

    @cached_property
    def names(self) -> tuple[str, ...]:
        return factors_of(self.functions)

    @cached_property
    def _factorised(self) -> list[tuple[np.ndarray, Indices]]:
        columns = (self.functions.coordinates[name][: self.count] for name in self.names)
        return [
            np.unique(each if each.dtype.kind in "iuf" else each.astype(str), return_inverse=True) for each in columns
        ]

    @property
    def levels(self) -> list[np.ndarray]:
        """Those of each factor, sorted."""
        return [levels for levels, _ in self._factorised]

    @cached_property
    def codes(self) -> Indices:
        """A row for each candidate, with the position of each factor's level."""
        return np.column_stack([codes for _, codes in self._factorised])

    @cached_property
    def is_complete(self) -> bool:
        """Whether there are as many candidates as combinations of levels."""
        return bool(self.names) and np.prod([len(levels) for levels in self.levels], dtype=float) == self.count

    def aliasing(self, counts: Indices) -> float:
        used = np.flatnonzero(counts)
        columns = self.functions.coordinates
        return aliasing(
            [coded_values(columns[name][used], levels) for name, levels in zip(self.names, self.levels)], counts[used]
        )

    def nearest(self, codes: Indices) -> Indices:
        """Return the candidate nearest to each row of level positions."""
        distinct, row = np.unique(codes, axis=0, return_inverse=True)
        if self.is_complete:
            shape = [len(levels) for levels in self.levels]
            candidate_at = np.zeros(shape, np.intp).ravel()
            candidate_at[np.ravel_multi_index(self.codes.T, shape)] = np.arange(self.count)
            return candidate_at[np.ravel_multi_index(codes.T, shape)]
        scales = np.maximum(self.codes.max(axis=0), 1)
        return np.array([np.square((self.codes - code) / scales).sum(axis=1).argmin() for code in distinct])[row]

    def classical_plans(self, runs: int) -> Iterator[Indices]:
        """Yield the candidate of each run, in plans on the factors' ends and in plans on up to all their levels."""
        sizes = np.array([len(levels) for levels in self.levels])
        if not self.is_complete or not 1 < len(sizes) < runs:
            return
        is_number = np.array([levels.dtype.kind in "iuf" for levels in self.levels])
        for needed in sorted({tuple(np.where(is_number, sizes.clip(0, most), sizes).tolist()) for most in (2, 3)}):
            for coded in classical_plans(needed, runs):
                if abs(len(coded) - runs) <= ODD_RUNS:
                    yield self.nearest(np.rint((coded + 1) / 2 * (sizes - 1)).astype(np.intp))

    def centres(self, layout: Layout) -> Indices:
        """Return the candidate of each centre point. A factor that has no middle takes its levels in turn."""
        if not layout.center:
            return np.zeros(0, np.intp)
        has_middle = np.array([levels.dtype.kind in "iuf" and len(levels) > 2 for levels in self.levels], bool)
        require_middle(has_middle)
        turns = layout.centre_turns(np.isin(self.names, layout.hard_to_change))
        codes: Indices = np.mod(turns, [len(each) for each in self.levels]).astype(np.intp)
        for position in np.flatnonzero(has_middle):
            codes[:, position] = np.abs(coded_values(self.levels[position], self.levels[position])).argmin()
        centres = self.nearest(codes)
        if (self.codes[centres] != codes)[:, has_middle].any():
            middle = ", ".join(
                f"{self.names[at]}={self.levels[at][codes[0, at]]:g}" for at in np.flatnonzero(has_middle)
            )
            raise InputError(f"{argument('center')} needs a candidate at the centre, {middle}; add it to the list.")
        return centres

    def region(self, model: FormulaModel) -> Region | None:
        """Return the box round a complete grid, in which many levels of a number make a range."""
        if not self.is_complete or len(self.names) > MOST_FACTORS:
            return None
        variables = model.variables.values()
        as_names = {name for each in variables if isinstance(each, Categorical) for name in each.expression.factors}
        factors: dict[str, Any] = {}
        steps = {}
        for name, levels in zip(self.names, self.levels):
            if levels.dtype.kind not in "iuf":
                factors[name] = list(dict.fromkeys(self.functions.coordinates[name][: self.count].tolist()))
            elif len(levels) <= FEW_LEVELS or name in as_names:
                factors[name] = levels.tolist()
            else:
                factors[name] = (float(levels[0]), float(levels[-1]))
                if np.allclose(np.diff(levels), levels[1] - levels[0], atol=0):
                    steps[name] = float(np.ptp(levels)) / (len(levels) - 1)
        return Region(factors, steps=steps)

    def rounded(self, region: Region, settings: Floats) -> Indices:
        """Return the candidate nearest to each setting of the `region`."""
        codes = [
            np.abs(values[:, None] - levels).argmin(axis=1)
            if levels.dtype.kind in "iuf"
            else np.searchsorted(levels, values.astype(str))
            for values, levels in zip(region.columns(settings).values(), self.levels)
        ]
        return self.nearest(np.column_stack(codes))
