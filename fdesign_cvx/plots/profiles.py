"""Pictures of what a design achieves at each point."""

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from .. import checks
from ..errors import InputError
from ..labels import Labels
from .canvas import CLASS, DESIGN, REFERENCE, canvas, legend, logarithmic, series
from .designs import MOST_NAMED, finish, plane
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

    An optimal design touches V* and stays below it. Over two factors, V is the colour of a `plane`.
    """
    values = series("values", values)
    if len(varying := factors(coordinates, len(values))) == 2:
        label = "V" if optimum is None else f"V (V* = {optimum:.4g})"
        return plane(varying, amounts, values=values, label=label, ax=ax)
    scale, ax = Scale.of_points(len(values), points, varying), canvas(ax)
    entries: dict[str, Any] = {}
    x, y = scale.outline(values)
    joined = (scale.names is None and len(varying) < 2) or len(values) > 2 * COLUMNS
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


def band(
    estimate: ArrayLike,
    lower: ArrayLike,
    upper: ArrayLike,
    points: Labels | None = None,
    *,
    observed: tuple[ArrayLike, ArrayLike] | None = None,
    coordinates: Coordinates | None = None,
    ax: "Axes | None" = None,
) -> "Axes":
    """Draw an estimate within its confidence band; an infinite limit runs off the picture.

    ``observed`` holds the position in ``points`` of each observation, and its value. Over two factors, the
    estimate is the colour of a `plane`.
    """
    estimate = series("estimate", estimate)
    size = len(estimate)
    lower, upper = series("lower", lower, size), series("upper", upper, size)
    where = np.asarray(observed[0] if observed else (), dtype=np.intp)
    seen = checks.vector("The observed values", observed[1] if observed else (), len(where))
    if not ((where >= 0) & (where < size)).all():
        raise InputError(f"observed must start with positions among the points, from 0 to {size - 1}.")
    if len(varying := factors(coordinates, size)) == 2:
        ax = plane(varying, values=estimate, label="estimate", ax=ax)
        measured = (Scale.of_factor(*factor).places[where] for factor in varying.items())
        legend(ax, {"observed": ax.scatter(*measured, color=DESIGN, marker="x")})
        return ax
    scale, ax = Scale.of_points(size, points, varying), canvas(ax)
    everything = np.concatenate([estimate, lower, upper, seen])
    finite = everything[np.isfinite(everything)] if np.isfinite(everything).any() else np.zeros(1)
    margin = 0.06 * (np.ptp(finite) or abs(finite[0]) or 1)
    view = finite.min() - margin, finite.max() + margin
    x, low, high = scale.envelope(lower.clip(*view), upper.clip(*view))
    entries: dict[str, Any] = {}
    joined = scale.names is None and len(varying) < 2 and size > 1
    (entries["estimate"],) = ax.plot(*scale.outline(estimate), "-" if joined else ".", color=CLASS)
    if joined or size > COLUMNS:
        entries["band"] = ax.fill_between(x, low, high, color=CLASS, alpha=0.25, linewidth=0)
    else:
        entries["band"] = ax.vlines(x[::2], low[::2], high[::2], color=CLASS, alpha=0.3, linewidth=min(6, 300 / size))
    if len(where):
        (entries["observations"],) = ax.plot(scale.places[where], seen, ".", color=DESIGN, alpha=0.7)
    ax.set(ylabel="value", ylim=view)
    finish(ax, scale, None, notable=where)
    legend(ax, entries)
    return ax
