"""A costly model on an interval, solved once on a fine grid and read off between its points.

A search of a region asks about hundreds of lists of points. A solver of differential equations charges for each
member, and hardly for its points, so one call on the grid serves all the lists.
"""

from functools import cached_property

import numpy as np

from ...arrays import Floats, Indices
from ...domain import Domain
from ...errors import InputError
from ..model import Curve, Output
from .batch import Batch

FIRST_POINTS = 33
MOST_POINTS = 1024
STENCIL = 4  # neighbours through which a cubic is laid
REFINING_MEMBERS = 12  # on whose curves the grid is refined
CHECKING_MEMBERS = 12  # others, on which it is then checked: a kink may move with the parameters
GOAL = 3e-6  # of a value
ACCEPTED = 1e-4
SMALL_VALUE = 1e-2  # of a curve's largest; errors in smaller values count against this
NARROWEST = 1e-9  # of the interval; a cell that is still not smooth then holds a jump


class Tabulated(Batch):
    """A curve whose values are interpolated from those of the same model on a ``grid``."""

    is_elementwise = False

    def __init__(self, curve: Curve, grid: Batch) -> None:
        super().__init__(curve, grid.prior, grid.fixed)
        self.grid = grid
        self._nodes = _points_of(grid.output)
        self._neighbours, self._weights = _stencils(self._nodes, _points_of(curve))

    def row(self, parameters: Floats) -> Floats:
        return self._read(self.grid.row(parameters)[None])[0]

    def table(self, parameters: Floats) -> Floats:
        return self._read(np.reshape([self.grid.row(row) for row in parameters], (-1, self.grid.width)))

    def values(self, parameters: Floats, columns: Indices) -> Floats:
        return np.take_along_axis(self.table(parameters), columns, axis=1)

    @cached_property
    def prior_derivatives(self) -> tuple[Floats, Floats]:
        self._require_room(self.prior.scenarios.parameters)
        values, slopes = self.grid.prior_derivatives
        return self._read(values), self._read(slopes)

    def _read(self, table: Floats) -> Floats:
        """Replace the second axis, which has the grid's columns, by one with the curve's."""
        by_point = table.reshape(len(table), len(self._nodes), np.prod(table.shape[1:]) // len(self._nodes))
        return _cubic(by_point, self._neighbours, self._weights).reshape(len(table), self.width, *table.shape[2:])


def tabulate(batch: Batch) -> Batch | None:
    """Return the model on a grid, if it is costly, its points are an interval, and cubics can follow it."""
    curve = batch.output
    assert isinstance(curve, Curve)
    region = curve.domain.region
    if region is None or len(region.factors) > 1 or region.count < np.inf or batch.is_elementwise:
        return None
    members = batch.prior.typical(REFINING_MEMBERS + CHECKING_MEMBERS)
    nodes = region.factors[0].spaced(FIRST_POINTS)
    try:
        while (is_rough := _rough_cells(batch, nodes, members[:REFINING_MEMBERS], GOAL)).any():
            nodes = np.union1d(nodes, _middles(nodes)[is_rough])
            if len(nodes) > MOST_POINTS:
                return None
        if _rough_cells(batch, nodes, members[REFINING_MEMBERS:], ACCEPTED).any():
            return None
    except InputError:  # the model fails where the region's condition forbids runs
        return None
    return _on(batch, nodes)


def covers(grid: Batch, curve: Curve) -> bool:
    """Say whether a curve's points lie within the grid's interval."""
    if curve.domain.inputs.ndim > 1:
        return False
    points = _points_of(curve)
    nodes = _points_of(grid.output)
    return bool(nodes[0] <= points.min() and points.max() <= nodes[-1])


def _rough_cells(batch: Batch, nodes: Floats, members: Floats, tolerance: float) -> np.ndarray:
    """Say, for each cell between two nodes, whether the cubic misses some member at its middle."""
    middles = _middles(nodes)
    both = np.union1d(nodes, middles)
    table = _on(batch, both).table(members).reshape(len(members), len(both), -1)
    expected = table[:, 1::2]
    errors = np.abs(_cubic(table[:, ::2], *_stencils(nodes, middles)) - expected)
    sizes = np.abs(expected) + SMALL_VALUE * np.abs(table).max(axis=1, keepdims=True)
    is_wide = np.diff(nodes) > NARROWEST * max(np.ptp(nodes), np.abs(nodes).max())
    return (errors > tolerance * sizes).any(axis=(0, 2)) & is_wide


def _on(batch: Batch, nodes: Floats) -> Batch:
    assert isinstance(batch.output, Curve)
    moved = Batch(batch.output.at(Domain.of(nodes)), batch.prior, batch.fixed)
    moved.is_elementwise = False
    return moved


def _stencils(nodes: Floats, points: Floats) -> tuple[Indices, Floats]:
    """Return the nodes nearest to each point, and their weights in Lagrange's formula."""
    firsts = (np.searchsorted(nodes, points) - STENCIL // 2).clip(0, len(nodes) - STENCIL)
    neighbours = firsts[:, None] + np.arange(STENCIL)
    near = nodes[neighbours]
    is_own = np.eye(STENCIL, dtype=bool)
    gaps = np.where(is_own, 1, near[:, :, None] - near[:, None])
    return neighbours, np.where(is_own, 1, (points[:, None] - near)[:, None] / gaps).prod(axis=2)


def _cubic(table: Floats, neighbours: Indices, weights: Floats) -> Floats:
    """Interpolate along the second of three axes."""
    return np.einsum("mpsc,ps->mpc", table[:, neighbours], weights)


def _middles(nodes: Floats) -> Floats:
    return (nodes[:-1] + nodes[1:]) / 2


def _points_of(curve: Output) -> Floats:
    assert isinstance(curve, Curve)
    return np.asarray(curve.domain.inputs, float)
