"""The minimum-volume enclosing ellipsoid, which is the dual of the D-optimal design."""

from math import lgamma

import numpy as np
from numpy.typing import ArrayLike

from .. import checks
from ..arrays import blocks, triangle_of
from ..classes.linear.linear_class import LinearClass
from ..errors import InputError
from ..labels import axis_labels
from ..results.ellipsoid import Ellipsoid
from .solve import solve


def enclosing_ellipsoid(points: ArrayLike, *, centered: bool = False, tol: float = 1e-6) -> Ellipsoid:
    """Find the ellipsoid of least volume that contains every point.

    Parameters
    ----------
    points : array or DataFrame, shape (points, dimensions)
    centered
        Whether the centre must be the origin.
    tol
        The volume is proved to be within a factor ``1 + tol`` of the least, unless the cloud is so thin that
        rounding the shape to double precision costs more; `Ellipsoid.efficiency` says.

    Examples
    --------
    >>> import fdesign_cvx as fd
    >>> fd.enclosing_ellipsoid([[0, 0], [0, 2], [2, 0], [2, 2]]).center.round(6)
    array([1., 1.])
    """
    table = checks.matrix("points", points, "a row for each point")
    count, dimension = table.shape
    origin = np.zeros(dimension) if centered else table[0].astype(float)
    # A free ellipsoid is a slice of a centred one around the points lifted to height 1.
    lifted = np.ones((count, dimension + (not centered)))
    offsets = np.subtract(table, origin, out=lifted[:, -dimension:])
    names = ("a constant",) * (not centered) + tuple(axis_labels(points, 1, dimension))
    functions = LinearClass(lifted, points=axis_labels(points, 0, count), feature_names=names)
    if len((whitened := functions.whitened(0.0)).aliased):
        raise InputError(
            f"The points lie in a flat, so no ellipsoid is smallest: {functions.describe_aliases(whitened, 'column')}. "
            "Drop those columns, or add points."
        )
    design = solve(functions, tol=checks.number("tol", tol, most=1, strict=True) / dimension)

    support = design.weights.nonzero()[0]
    mean = np.zeros(dimension) if centered else design.weights[support] @ offsets[support]
    triangle = triangle_of((offsets[support] - mean) * np.sqrt(dimension * design.weights[support, None]))
    center = origin + mean
    root = np.linalg.inv(triangle)
    with np.errstate(over="ignore"):
        shape = root @ root.T
    if not 1e-300 < shape.diagonal().min() <= shape.diagonal().max() < 1e300:
        raise InputError("The ellipsoid's shape is beyond floating point in these units; rescale the points.")
    # Grow it until it holds every point, with room for the rounding errors of whoever checks that.
    reach = 0.0
    rounding = (dimension + 2) * np.finfo(float).eps
    for block in blocks(count, dimension):
        rows = table[block] - center
        sizes = np.vecdot(rows @ shape, rows) + rounding * np.square(np.abs(rows) @ np.sqrt(shape.diagonal()))
        reach = max(reach, sizes.max())
    # The design's own ellipsoid, before it grew, is no larger than any that holds the points.
    least = dimension / 2 * np.log(np.pi) - lgamma(dimension / 2 + 1) + np.log(np.abs(triangle.diagonal())).sum()
    growth = dimension / 2 * np.log(reach)
    return Ellipsoid(
        center=center,
        shape=shape / reach,
        log_volume=float(least + growth),
        efficiency=min(1.0, float(np.exp(-growth))),
        design=design,
    )
