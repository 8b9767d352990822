"""The settings that the annealer chooses from, with the features of each as a product over groups of factors."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from ...arrays import Floats, Indices, Mask, blocks
from .kernels import Levels


class Group(NamedTuple):
    """Factors that are set together. The rows of its tables are its levels."""

    factors: Indices
    settings: Floats
    values: Floats  #: What each level contributes to each feature.
    sections: Indices  #: Sorted. A run by itself can move only between levels with the same number.


@dataclass(frozen=True, eq=False)
class Menu:
    """A plan is *chosen* from it as a matrix with a row for each run, which holds a level of each group."""

    groups: Sequence[Group]
    levels: Levels

    @classmethod
    def of(cls, groups: Sequence[Group]) -> Self:
        starts = np.cumsum([0, *(len(group.settings) for group in groups)])
        varies = np.array([(group.values != group.values[0]).any(axis=0) for group in groups])
        matters = np.array([(group.values != 1).any(axis=0) for group in groups])
        sections = np.concatenate([start + group.sections for start, group in zip(starts, groups)])
        first = np.searchsorted(sections, sections)
        size = np.searchsorted(sections, sections, side="right") - first
        values = np.ascontiguousarray(np.concatenate([group.values for group in groups]))
        return cls(groups, Levels(values, starts, _listed(varies), _listed(matters.T), first, size))

    def rows(self, chosen: Indices) -> Floats:
        """Return the model matrix of a plan."""
        rows = self.levels.values[chosen[:, 0]]
        for levels in chosen.T[1:]:
            rows *= self.levels.values[levels]
        return rows

    def settings(self, chosen: Indices) -> Floats:
        """Return the settings of a plan."""
        settings = np.empty((len(chosen), sum(len(group.factors) for group in self.groups)))
        for group, levels in zip(self.groups, (chosen - self.levels.starts[:-1]).T):
            settings[:, group.factors] = group.settings[levels]
        return settings

    def nearest(self, settings: Floats) -> Indices:
        """Return the plan whose levels are nearest to some settings."""
        chosen = np.empty((len(settings), len(self.groups)), np.intp)
        for position, group in enumerate(self.groups):
            scales = np.where(np.ptp(group.settings, axis=0) > 0, np.ptp(group.settings, axis=0), 1)
            for runs in blocks(len(settings), group.settings.size):
                gaps = (group.settings - settings[runs, None, group.factors]) / scales
                chosen[runs, position] = np.vecdot(gaps, gaps).argmin(axis=1)
        return chosen + self.levels.starts[:-1]


def _listed(table: Mask) -> Indices:
    """Return the positions of the true entries of each row, padded with -1."""
    order = np.argsort(~table, axis=1, kind="stable")[:, : max(1, table.sum(axis=1).max())]
    return np.where(np.take_along_axis(table, order, axis=1), order, -1)
