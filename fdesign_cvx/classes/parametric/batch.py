"""A user's function, evaluated for many parameter values at once."""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from ...arrays import Floats, Indices, blocks
from ...errors import InputError, argument
from ...labels import is_frame
from ..cutoff import heed_cutoff
from ..model import Curve, Output, Parameters
from .interpolant import TINY_ERROR, interpolate
from .prior import Prior

CELLS = 1 << 13  # of one call, so that a formula's temporary arrays stay in the cache
FRAME_CELLS = 1 << 15  # where the points are a DataFrame, since each operation on one has a large fixed cost
PROBES = 7  # members on which the two ways of calling are compared
PROBED_COLUMNS = 200
AGREE = 1e-14
MOST_DERIVATIVES = 200_000_000
FORMULA_STEP = 1e-4  # of a parameter's scale; a difference of second order is then good to about eight digits
SOLVER_STEP = 3e-3  # for other models, whose values may be noisy; about five digits
LEAST_SCALE = 1e-3  # of its range, for a parameter whose value is near 0
FEW_DERIVATIVES = 300  # up to here, interpolating a costly model would save no calls
CHECKS = 24
RELATIVE_ERROR = 1e-3
REMEMBERED_ROWS = 20_000
REMEMBERED_CELLS = 4_000_000

#: From rows of parameter values to rows of values.
Table = Callable[[Floats], Floats]


class Batch:
    """An `Output` over the parameters of a ``prior``; the others are ``fixed``."""

    def __init__(self, output: Output, prior: Prior, fixed: Parameters) -> None:
        self.output = output
        self.prior = prior
        self.fixed = fixed
        self.width = len(output.columns)
        self._remembered: dict[bytes, Floats] = {}

    def named(self, parameters: Floats) -> dict[str, float]:
        """Return the keyword arguments for one member."""
        return {**dict(zip(self.prior.box.ranges, parameters.tolist())), **self.fixed}

    def row(self, parameters: Floats) -> Floats:
        """Return one member's values. Recent ones are remembered, since a call may be costly."""
        key = parameters.tobytes()
        if (values := self._remembered.get(key)) is None:
            if len(self._remembered) >= min(REMEMBERED_ROWS, REMEMBERED_CELLS // self.width):
                self._remembered.clear()
            values = self._remembered[key] = self.output(self.named(parameters))
        return values

    def table(self, parameters: Floats) -> Floats:
        """Return a whole row for each member."""
        return self.values(parameters, np.broadcast_to(np.arange(self.width), (len(parameters), self.width)))

    def values(self, parameters: Floats, columns: Indices) -> Floats:
        """Return each member's values at its own row of ``columns``."""
        values = np.full(columns.shape, np.nan)
        if self.is_elementwise:
            has_frame = isinstance(self.output, Curve) and is_frame(self.output.domain.inputs)
            for block in blocks(len(columns), columns.shape[1], FRAME_CELLS if has_frame else CELLS):
                heed_cutoff()
                values[block] = self._at_once(parameters[block], columns[block])
        if not np.isfinite(values.sum()):  # one at a time, so that a failure is traced to its parameter values
            for row in np.flatnonzero(~np.isfinite(values).all(axis=1)):
                heed_cutoff()
                values[row] = self.row(parameters[row])[columns[row]]
        return values

    @cached_property
    def prior_derivatives(self) -> tuple[Floats, Floats]:
        """The `derivatives` under the scenarios of the prior."""
        parameters = self.prior.scenarios.parameters
        is_costly = not self.is_elementwise and parameters.size > FEW_DERIVATIVES
        found = self._differenced(self._interpolated(parameters) if is_costly else self.table, parameters)
        for part in found:
            part.flags.writeable = False
        return found

    def derivatives(self, parameters: Floats) -> tuple[Floats, Floats]:
        """Return the `table`, and its derivatives in the parameters along a third axis."""
        return self._differenced(self.table, parameters)

    def _interpolated(self, parameters: Floats) -> Table:
        """Return a polynomial if it matches the model near some parameter values, and otherwise the `table`.

        Small values must be matched as well as large ones, since a noise may be proportional to them.
        """
        box = self.prior.box
        extremes = np.r_[parameters.argmin(axis=0), parameters.argmax(axis=0), 0, -1]
        checks = np.vstack([self.prior.typical(CHECKS), parameters[extremes]])
        expected = self.table(checks)
        sizes = np.abs(expected).max(axis=0)
        units = np.where(sizes > 0, sizes, 1)
        interpolant = interpolate(lambda places: self.table(box.parameters(places)), box.places(checks), units)

        def table(rows: Floats) -> Floats:
            return interpolant.table(box.places(rows))

        is_close = np.abs(table(checks) - expected) <= RELATIVE_ERROR * np.abs(expected)
        return table if interpolant.error <= TINY_ERROR and is_close.all() else self.table

    def _require_room(self, parameters: Floats) -> None:
        if (cells := parameters.size * self.width) > MOST_DERIVATIVES:
            raise InputError(
                f"{len(parameters):,} scenarios make {cells:,} derivatives; the limit is {MOST_DERIVATIVES:,}. Use "
                f"fewer points, or give fewer scenarios to {argument('ParametricClass.from_draws')}."
            )

    def _differenced(self, table: Table, parameters: Floats) -> tuple[Floats, Floats]:
        """Take the slopes of parabolas through three values, all of which lie in the box."""
        box = self.prior.box
        self._require_room(parameters)
        values = table(parameters)
        slopes = np.empty((*values.shape, len(box)))
        for axis, (low, high) in enumerate(box.ranges.values()):
            here = parameters[:, axis]
            least = 0.0 if box.is_logged[axis] else LEAST_SCALE * (high - low)
            step = (FORMULA_STEP if self.is_elementwise else SOLVER_STEP) * np.abs(here).clip(least, high - low)
            near = np.where(here + step <= high, step, -step)
            far = np.where((low <= here - step) & (here + step <= high), -near, 2 * near)
            secants = []
            for offset in near, far:
                moved = parameters.copy()
                moved[:, axis] += offset
                secants.append((table(moved) - values) / (moved[:, axis] - here)[:, None])
            slopes[..., axis] = secants[0] + (secants[0] - secants[1]) * (near / (far - near))[:, None]
        return values, slopes

    @cached_property
    def is_elementwise(self) -> bool:
        """Whether the values are the same when each point comes with parameters of its own."""
        rng = np.random.default_rng(0)
        parameters = self.prior.typical(PROBES)
        expected = np.array([self.row(row) for row in parameters])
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
