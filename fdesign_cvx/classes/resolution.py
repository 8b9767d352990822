"""Whether a grid of scenarios is fine enough to stand for a prior."""

from typing import TYPE_CHECKING

import numpy as np

from ..arrays import Floats, blocks, spread_sample

if TYPE_CHECKING:
    from .parametric.batch import Batch

LEAST_OVERLAP = 0.7  # with less, designs for steep logistic curves began to lose over 0.1% under the true prior
MOST_LINES = 12  # of the grid are tried along each axis
BLOCK_CELLS = 1 << 21


def is_resolved(curves: "Batch", grid: Floats) -> bool:
    """Say whether neighbouring scenarios want their runs in much the same places.

    If they do not, a design serves each node of the grid and neglects the values between, as when a steep curve's
    position is vague. ``grid`` has an axis for each parameter, and the parameter values along the last.
    """
    if not curves.is_elementwise:  # too costly to try, and more scenarios would be costlier still
        return True
    return all(_least_overlap(curves, np.moveaxis(grid, axis, -2)) >= LEAST_OVERLAP for axis in range(grid.ndim - 1))


def _least_overlap(curves: "Batch", grid: Floats) -> float:
    """Return Bhattacharyya's coefficient between neighbours' leverages: its median along the worst of some lines."""
    lines = grid.reshape(-1, *grid.shape[-2:])
    lines = lines[np.r_[spread_sample(len(lines), MOST_LINES), -1]]
    overlaps = []
    for block in blocks(len(lines), lines[0].size * curves.width, BLOCK_CELLS):
        gradients = curves.derivatives(lines[block].reshape(-1, grid.shape[-1]))[1]
        leverages = np.square(np.linalg.qr(gradients)[0]).mean(axis=2).reshape(*lines[block].shape[:2], -1)
        overlaps.append(np.median(np.sqrt(leverages[:, 1:] * leverages[:, :-1]).sum(axis=2), axis=1).min())
    return float(min(overlaps))
