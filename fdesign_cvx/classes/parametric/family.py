"""One model with the ranges of its parameters, evaluated for many parameter values at once."""

from collections.abc import Mapping
from numbers import Real
from typing import Any

import numpy as np

from ... import checks
from ...arrays import Floats, Indices, blocks
from ...domain import Domain
from ...errors import InputError
from ...labels import is_frame
from ..model import Model, call_model

MOST_PARAMETERS = 30
TAIL = 0.005  # of an unbounded distribution, cut off at each end


class Family:
    """The functions ``model(points, **parameters)`` over a box.

    Searches see the box as the unit cube, whose points are *places*. A positive range that spans a factor of ten or
    more is laid out on a log scale.

    Attributes
    ----------
    ranges, fixed
        ``(low, high)`` of each parameter that varies, and the value of each that does not.
    vectorised
        Whether the model gives the same values when each point comes with parameters of its own.
    """

    def __init__(self, name: str, model: Model, domain: Domain, ranges: Mapping[str, Any]) -> None:
        if not callable(model):
            raise InputError(f"The model must be a function, called as model(points, **parameters), not {model!r:.60}.")
        if not isinstance(ranges, Mapping):
            raise InputError("ranges must map each of the model's parameters to a range, as in {'rate': (0.1, 2)}.")
        self.name = name
        self.model = model
        self.domain = domain
        self.points = domain.inputs
        numbers = {key: value for key, value in ranges.items() if isinstance(value, Real)}
        self.fixed = {key: checks.number(f"Parameter {key}", value, least=-np.inf) for key, value in numbers.items()}
        self.ranges = {key: _interval(key, value) for key, value in ranges.items() if key not in numbers}
        if len(self.ranges) > MOST_PARAMETERS:
            raise InputError(
                f"{len(self.ranges)} parameters vary; the limit is {MOST_PARAMETERS}. Fix some at a number, or use "
                "LinearClass.from_model."
            )
        self.low, self.high = np.reshape(list(self.ranges.values()), (-1, 2)).T
        self._logged = (self.low > 0) & (self.high >= 10 * self.low)
        self._origin = self._warped(self.low)
        self._span = self._warped(self.high) - self._origin
        self.vectorised = self._probe()

    def parameters(self, places: Floats) -> Floats:
        """Return the parameter values at places in the unit cube. Spare columns are ignored."""
        values = self._origin + places[:, : len(self.low)] * self._span
        np.exp(values, out=values, where=self._logged)
        return values.clip(self.low, self.high)

    def places(self, parameters: Floats) -> Floats:
        """The inverse of `parameters`."""
        return ((self._warped(parameters[:, : len(self.low)]) - self._origin) / self._span).clip(0, 1)

    def named(self, parameters: Floats) -> dict[str, float]:
        """Return the model's keyword arguments for one member."""
        return dict(zip(self.ranges, parameters.tolist())) | self.fixed

    def values(self, parameters: Floats, columns: Indices) -> Floats:
        """Return each member's values at the points in its own row of ``columns``."""
        values = np.full(columns.shape, np.nan)
        if self.vectorised:
            for block in blocks(len(columns), columns.shape[1], 1 << 13):
                values[block] = self._at_once(parameters[block], columns[block])
        if not np.isfinite(values.sum()):  # one at a time, so that a failure is traced to its parameter values
            for row in np.flatnonzero(~np.isfinite(values).all(axis=1)):
                values[row] = call_model(self.model, self.domain, self.named(parameters[row]))[columns[row]]
        return values

    def _at_once(self, parameters: Floats, columns: Indices) -> Any:
        """Call the model with a long list of points and as long an array for each parameter; NaN if that fails."""
        flat = columns.ravel()
        points = self.points.iloc[flat].reset_index(drop=True) if is_frame(self.points) else self.points.take(flat, 0)
        arrays = dict(zip(self.ranges, parameters.T.repeat(columns.shape[1], axis=1)))
        try:
            with np.errstate(all="ignore"):
                values = np.asarray(self.model(points, **arrays, **self.fixed))
                return values.astype(float, casting="safe", copy=False).reshape(columns.shape)
        except Exception:
            return np.nan

    def _probe(self) -> bool:
        """Compare the two ways of calling the model, on the whole grid and on scraps of it."""
        rng = np.random.default_rng(0)
        parameters = self.parameters(rng.random((7, len(self.low))))
        expected = np.array([call_model(self.model, self.domain, self.named(row)) for row in parameters])
        rounding = 1e-14 * np.abs(expected).max()
        for rows, width in (7, min(len(self.points), 200)), (2, 1):
            columns = rng.integers(len(self.points), size=(rows, width))
            error = self._at_once(parameters[:rows], columns) - np.take_along_axis(expected[:rows], columns, axis=1)
            if not np.abs(error).max() <= rounding:
                return False
        return True

    def _warped(self, parameters: Floats) -> Floats:
        return np.log(parameters, out=parameters.copy(), where=self._logged)


def _interval(name: str, given: Any) -> tuple[float, float]:
    """Return ``(low, high)`` from a pair of numbers or from a SciPy distribution."""
    if quantile := getattr(given, "ppf", None) or getattr(given, "icdf", None):
        try:
            given = given.support() if np.isfinite(given.support()).all() else quantile([TAIL, 1 - TAIL])
        except TypeError:
            raise InputError(f"The distribution of {name} lacks its parameters, as in lognorm(0.5).") from None
    low, high = checks.vector(f"The range of {name}, (low, high),", given, 2).tolist()
    if not low < high:
        raise InputError(
            f"The range of {name}, ({low:g}, {high:g}), is empty. Give low < high, or one number to fix the parameter."
        )
    return low, high
