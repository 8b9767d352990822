"""The smallest ellipsoid around some points."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Floats
from .design import Design
from .record import Record


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Ellipsoid(Record):
    """The points x with ``(x - center) @ shape @ (x - center) <= 1``.

    Attributes
    ----------
    log_volume
        The natural logarithm of `volume`, which itself overflows in many dimensions.
    efficiency
        No ellipsoid around the points has less than this share of the volume.
    design
        The D-optimal design that proves it. Its support is the points that touch the ellipsoid.
    """

    center: Floats
    shape: Floats
    log_volume: float
    efficiency: float
    design: Design

    @property
    def volume(self) -> float:
        with np.errstate(over="ignore"):
            return float(np.exp(self.log_volume))

    def __repr__(self) -> str:
        return (
            f"Ellipsoid around {len(self.design.points)} points, touching {len(self.design.support)}\n"
            f"center = {np.array2string(self.center, precision=6)}\n"
            f"volume = {self.volume:.7g}; proved: none is smaller than {self.volume * self.efficiency:.7g}"
        )
