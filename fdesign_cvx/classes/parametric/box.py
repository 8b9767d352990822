"""The ranges of a model's parameters, laid out as the unit cube."""

from collections.abc import Mapping

import numpy as np

from ...arrays import Floats
from ...errors import InputError, argument

MOST_PARAMETERS = 30
LOG_SCALE_RATIO = 10  # a positive range that spans this factor is laid out on a log scale

Ranges = Mapping[str, tuple[float, float]]


class Box:
    """Searches see the box as the unit cube, whose points are *places*."""

    def __init__(self, ranges: Ranges) -> None:
        if len(ranges) > MOST_PARAMETERS:
            raise InputError(
                f"{len(ranges)} parameters vary; the limit is {MOST_PARAMETERS}. Fix some at a number, or use "
                f"{argument('LinearClass.from_model')}."
            )
        self.ranges = dict(ranges)
        self.low, self.high = np.array(list(ranges.values()), dtype=float).reshape(-1, 2).T
        self.is_logged = (self.low > 0) & (self.high >= LOG_SCALE_RATIO * self.low)
        self._origin = self._warped(self.low)
        self._span = self._warped(self.high) - self._origin

    def __len__(self) -> int:
        return len(self.ranges)

    def __str__(self) -> str:
        return ", ".join(f"{name} in [{low:.4g}, {high:.4g}]" for name, (low, high) in self.ranges.items())

    def parameters(self, places: Floats) -> Floats:
        """Return the parameter values at places in the unit cube. Spare columns are ignored."""
        values = self._origin + places[:, : len(self)] * self._span
        np.exp(values, out=values, where=self.is_logged)
        return values.clip(self.low, self.high)

    def places(self, parameters: Floats) -> Floats:
        """The inverse of `parameters`."""
        return ((self._warped(parameters[:, : len(self)]) - self._origin) / self._span).clip(0, 1)

    def _warped(self, parameters: Floats) -> Floats:
        return np.log(parameters, out=parameters.copy(), where=self.is_logged)
