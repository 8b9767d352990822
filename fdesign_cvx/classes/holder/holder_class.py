"""The Hölder class of the paper's Example 2, on a grid."""

from typing import TYPE_CHECKING, Any, final

from ... import checks
from ...arrays import Floats, Nu0
from ...description import Description
from ...domain import Domain
from ...errors import InputError
from ..base import FunctionClass
from ..differences import Differences
from ..oracle import Oracle
from .cones import Cones
from .each_target import EachTarget

if TYPE_CHECKING:
    from .splines import Splines

MOST_POINTS = 5_000
MOST_SPLINE_POINTS = 500


class HolderClass(FunctionClass):
    """All functions of a given smoothness, with ``|f| <= amplitude`` at the points.

    Parameters
    ----------
    points : array of shape (points,) or (points, dimension), or DataFrame
        Distances between them are Euclidean, so put the coordinates on comparable scales.
    beta, constant
        For ``0 < beta <= 1``, ``|f(x) - f(y)| <= constant * |x - y|**beta``. For ``beta = 2``, in one dimension,
        ``|f'(x) - f'(y)| <= constant * |x - y|``.
    amplitude
        It and ``constant`` limit the members; their differences may have twice each.

    Notes
    -----
    The optimal V grows like ``nu0**(-d / (2 beta + d))`` in d dimensions, until it reaches the number of points. With
    ``nu0 = 0`` every point must be measured equally.

    Examples
    --------
    >>> import numpy as np, fdesign_cvx as fd
    >>> round(fd.solve(fd.HolderClass(np.linspace(0, 1, 81), beta=1), nu0=1e-3).value, 2)
    11.39
    """

    takes_functional = False

    def __init__(self, points: Any, *, beta: float, constant: float = 1.0, amplitude: float = 1.0) -> None:
        super().__init__(Domain.of(points))
        self.places = places_of(self.domain)
        self.beta = checks.number("beta", beta, strict=True)
        self.constant = checks.number("constant", constant, strict=True)
        self.amplitude = checks.number("amplitude", amplitude, strict=True)
        count, dimension = self.places.shape
        if not (self.beta <= 1 or (self.beta == 2 and dimension == 1)):
            raise InputError(
                f"beta={self.beta:g} in {dimension} dimension{'s' * (dimension > 1)} is not supported: use beta <= 1, "
                "or beta=2 in one dimension. catalog.two_stage_design gives good weights for any beta."
            )
        if count > (most := MOST_POINTS if self.beta <= 1 else MOST_SPLINE_POINTS):
            raise InputError(
                f"There are {count:,} points; the limit for beta={self.beta:g} is {most:,}. Use a coarser grid, or "
                "catalog.two_stage_design."
            )
        #: Finds the hardest difference at each target.
        self.shapes: Cones | Splines
        if self.beta <= 1:
            self.shapes = Cones(self.places, self.beta, 2 * self.constant, 2 * self.amplitude)
        else:
            from . import splines

            self.shapes = splines.Splines(self.places[:, 0], 2 * self.constant, 2 * self.amplitude)

    def oracle(self, nu0: Nu0) -> Oracle:
        return EachTarget(self, nu0)

    @final
    def hardest(self, weights: Floats, nu0: Nu0) -> Differences:
        return self.oracle(nu0).hardest(weights, len(weights))

    def largest_difference(self) -> float:
        return 2 * self.amplitude

    def describe(self) -> Description:
        smoothness = {"beta": self.beta, "constant": self.constant, "amplitude": self.amplitude}
        limits = ", ".join(f"{name}={value:g}" for name, value in smoothness.items())
        line = f"The truth is any Hölder-smooth function with {limits}, on {self._places()}"
        return Description((line,), {"class": "holder", **smoothness})

    def __repr__(self) -> str:
        limits = f"beta={self.beta:g}, constant={self.constant:g}, amplitude={self.amplitude:g}"
        return f"HolderClass({len(self.points)} points, {limits})"


def places_of(domain: Domain) -> Floats:
    """Return the points' coordinates as the rows of a matrix."""
    points = domain.inputs
    table = points[:, None] if points.ndim == 1 else checks.matrix("points", points, "a row for each point")
    return table.astype(float)
