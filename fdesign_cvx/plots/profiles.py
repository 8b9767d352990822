"""Pictures of what a design achieves at each point."""

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from ..labels import Labels
from .canvas import CLASS, MOST_NAMED, REFERENCE, canvas, labels_of, legend, logarithmic, series
from .designs import checked_amounts, finish, plane
from .fraction import fraction_of_space
from .many_factors import is_ternary, ternary
from .scale import COLUMNS, Coordinates, Scale, factors

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def pointwise(
    values: ArrayLike,
    points: Labels | None = None,
    *,
    optimum: float | None = None,
    amounts: ArrayLike | None = None,
    coordinates: Coordinates | None = None,
    ax: "Axes | None" = None,
) -> "Axes":
    """Draw V at each point against the ``optimum`` V*, with the design's ``amounts`` beneath.

    An optimal design touches V* and stays below it. Over two factors, V is the colour of a `plane`, and over
    three components that of a triangle; over more, the picture is a `fraction_of_space`.
    """
    points = labels_of(values, points)
    values = series("values", values)
    amounts = None if amounts is None else checked_amounts(amounts, len(values), points)
    varying = factors(coordinates, len(values))
    label = "V" if optimum is None else f"V (V* = {optimum:.4g})"
    if len(varying) == 2:
        return plane(varying, amounts, values=values, label=label, ax=ax)
    if is_ternary(varying):
        return ternary(varying, amounts, values, label, ax)
    if len(varying) > 2:
        return fraction_of_space(values, optimum=optimum, ax=ax)
    scale = Scale.of_points(len(values), points, varying)
    ax = canvas(ax)
    entries: dict[str, Any] = {}
    x, y = scale.outline(values)
    joined = scale.names is None or len(values) > 2 * COLUMNS
    dots = "." if len(values) <= MOST_NAMED or not joined else ""
    ax.plot(x, y, dots + "-" * joined, color=CLASS, markersize=8 if len(values) <= 200 else 2)
    if (infinite := y == np.inf).any():
        top = np.full(infinite.sum(), 0.98)
        (entries["infinite"],) = ax.plot(x[infinite], top, "^", color="black", transform=ax.get_xaxis_transform())
    if optimum is not None:
        entries[f"V* = {optimum:.4g}"] = ax.axhline(optimum, color=REFERENCE, linestyle="--", linewidth=1)
    finite = y[np.isfinite(y)]
    typical = optimum or (np.median(finite) if len(finite) else 0)
    if finite.max(initial=0) > 30 * typical > 0:
        view = np.array([max(typical / 100, min(typical, finite.min())) / 1.5, 1.5 * finite.max()])
        logarithmic(ax, "y", view)
        ax.set_ylim(*view)
    else:
        ax.set_ylim(0, (1.15 if infinite.any() else 1.05) * finite.max(initial=optimum or 0) or 1)
    ax.set_ylabel("V")
    finish(ax, scale, amounts, notable=np.argsort(-values) if scale.names else ())
    if entries:
        legend(ax, entries)
    return ax
