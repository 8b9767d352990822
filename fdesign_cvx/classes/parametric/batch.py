"""A user's function, evaluated for many parameter values at once."""

from functools import cached_property

import numpy as np

from ...arrays import Floats, Indices, blocks
from ..model import Output, Parameters
from .prior import Prior

CELLS = 1 << 13  # of one call, so that a formula's temporary arrays stay in the cache
PROBES = 7  # members on which the two ways of calling are compared
PROBED_COLUMNS = 200
AGREE = 1e-14


class Batch:
    """An `Output` over the parameters of a ``prior``; the others are ``fixed``."""

    def __init__(self, output: Output, prior: Prior, fixed: Parameters) -> None:
        self.output = output
        self.prior = prior
        self.fixed = fixed
        self.width = len(output.columns)

    def named(self, parameters: Floats) -> dict[str, float]:
        """Return the keyword arguments for one member."""
        return {**dict(zip(self.prior.box.ranges, parameters.tolist())), **self.fixed}

    def table(self, parameters: Floats) -> Floats:
        """Return a whole row for each member."""
        return self.values(parameters, np.broadcast_to(np.arange(self.width), (len(parameters), self.width)))

    def values(self, parameters: Floats, columns: Indices) -> Floats:
        """Return each member's values at its own row of ``columns``."""
        values = np.full(columns.shape, np.nan)
        if self.is_elementwise:
            for block in blocks(len(columns), columns.shape[1], CELLS):
                values[block] = self._at_once(parameters[block], columns[block])
        if not np.isfinite(values.sum()):  # one at a time, so that a failure is traced to its parameter values
            for row in np.flatnonzero(~np.isfinite(values).all(axis=1)):
                values[row] = self.output(self.named(parameters[row]))[columns[row]]
        return values

    @cached_property
    def is_elementwise(self) -> bool:
        """Whether the values are the same when each point comes with parameters of its own."""
        rng = np.random.default_rng(0)
        parameters = self.prior.draw(PROBES, rng)
        expected = np.array([self.output(self.named(row)) for row in parameters])
        for rows, width in (PROBES, min(self.width, PROBED_COLUMNS)), (2, 1):
            columns = rng.integers(self.width, size=(rows, width))
            error = self._at_once(parameters[:rows], columns) - np.take_along_axis(expected[:rows], columns, axis=1)
            if not np.abs(error).max() <= AGREE * np.abs(expected).max():
                return False
        return True

    def _at_once(self, parameters: Floats, columns: Indices) -> Floats | float:
        try:
            with np.errstate(all="ignore"):
                return self.output.elementwise(dict(zip(self.prior.box.ranges, parameters.T)), self.fixed, columns)
        except Exception:
            return np.nan
