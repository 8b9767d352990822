"""The runs that are diagnosed, and the information that they hold."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from .. import checks
from ..arrays import Floats, Indices
from ..classes.base import FunctionClass
from ..classes.protocols import Sensitivities
from ..classes.runs import is_settings, with_runs
from ..errors import InputError, argument
from ..noise import Noise
from ..noise.checked import checked_noise
from ..results.blocks import adjusted_for_blocks
from ..results.design import Bounded
from ..results.plan import Plan


@dataclass(frozen=True)
class Experiment:
    """``counts`` runs at each of some ``positions`` among the points of a class; with ``blocks``, one run each."""

    functions: FunctionClass
    positions: Indices
    counts: Floats
    noise: Noise
    blocks: Indices | None = None
    variance_ratio: float | None = None

    @classmethod
    def checked(cls, functions: FunctionClass, design: Any, noise: Any, variance_ratio: Any) -> "Experiment":
        """Take any form of a design that is in whole runs."""
        if isinstance(design, Plan):
            noise = design.noise if noise is None else noise
            variance_ratio = design.variance_ratio if variance_ratio is None else variance_ratio
        noise = checked_noise(noise, functions.domain)
        if noise is None or not noise.scale:
            raise InputError(f"A diagnosis needs the {argument('noise')}: the standard deviation of one observation.")
        placed, positions, counts, blocks = _placed(functions, design)
        if (counts % 1).any() or not counts.any():
            raise InputError("A diagnosis needs whole runs, not weights. Give a plan, counts, or a row for each run.")
        if len(placed.points) > len(functions.points) and noise.at(positions[:0]) is not noise:
            raise InputError(f"The {argument('noise')} is given for each point, but some runs are at none of them.")
        if blocks is None:
            if variance_ratio is not None:
                raise InputError(f"{argument('variance_ratio')} is that of blocks, but the design has none.")
            return cls(placed, positions[counts > 0], counts[counts > 0], noise)
        if not noise.is_constant:
            raise InputError(f"Blocks need a {argument('noise')} that is the same for every run.")
        ratio = None if variance_ratio is None else checks.number("variance_ratio", variance_ratio)
        repeats = counts.astype(np.intp)
        return cls(placed, positions.repeat(repeats), np.ones(repeats.sum()), noise, blocks.repeat(repeats), ratio)

    @property
    def runs(self) -> int:
        return int(self.counts.sum())

    @property
    def distinct_runs(self) -> int:
        """How many runs are no repeat of another, in the same block."""
        return len(set(zip(self.positions, self.positions if self.blocks is None else self.blocks)))

    def rows(self, found: Sensitivities) -> Floats:
        """Return the gradients of the observations over their noise, of shape (scenarios, observations, parameters)."""
        scenarios, points, responses, _ = found.gradients.shape
        if found.means is None and self.noise.depends_on_mean:
            raise InputError(f"This {argument('noise')} depends on the mean, which features alone do not give.")
        means = np.zeros((1, points, responses)) if found.means is None else found.means
        self.noise.require_possible(means.mT, self.functions.domain)
        precision = self.noise.on_sites(points, responses).precision(means.reshape(len(means), -1))
        worth = precision.reshape(-1, points, responses)[:, self.positions] * self.counts[:, None]
        rows = found.gradients[:, self.positions] * (np.sqrt(worth) / self.noise.scale)[..., None]
        return rows.reshape(scenarios, len(self.positions) * responses, -1)

    def adjusted(self, rows: Floats) -> Floats:
        """Take from `rows` what the blocks absorb."""
        if self.blocks is None:
            return rows
        if rows.shape[:2] != (1, len(self.blocks)):
            raise InputError("Blocks are for a linear model with one response; drop the column 'block'.")
        return adjusted_for_blocks(rows[0], self.blocks, self.variance_ratio)[None]


def _placed(functions: FunctionClass, design: Any) -> tuple[FunctionClass, Indices, Floats, Indices | None]:
    """Return the class on all the points that are run; and the positions, counts and blocks of the runs."""
    if isinstance(design, Bounded) or is_settings(functions, design):
        runs = with_runs(functions, design)
        return runs.functions, runs.positions, runs.amounts, runs.blocks
    counts = checks.per_point("design", design, functions.points)
    return functions, np.arange(len(counts)), counts, None
