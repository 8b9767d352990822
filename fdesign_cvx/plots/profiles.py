"""Pictures of what a design achieves at each point."""

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from .. import checks
from ..arrays import Floats, Indices
from ..errors import InputError
from ..labels import Labels, show
from .canvas import CLASS, DESIGN, MOST_NAMED, REFERENCE, canvas, labels_of, legend, logarithmic, panels, series
from .designs import checked_amounts, finish, plane
from .fraction import fraction_of_space
from .many_factors import CORNERS, is_ternary, ternary
from .scale import COLUMNS, Coordinates, Scale, factors

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MOST_GROUPS = 8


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
    points, values = labels_of(values, points), series("values", values)
    amounts = None if amounts is None else checked_amounts(amounts, len(values), points)
    varying = factors(coordinates, len(values))
    label = "V" if optimum is None else f"V (V* = {optimum:.4g})"
    if len(varying) == 2:
        return plane(varying, amounts, values=values, label=label, ax=ax)
    if is_ternary(varying):
        return ternary(varying, amounts, values, label, ax)
    if len(varying) > 2:
        return fraction_of_space(values, optimum=optimum, ax=ax)
    scale, ax = Scale.of_points(len(values), points, varying), canvas(ax)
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

    ``observed`` holds the position in ``points`` of each observed mean, and its value. Of two factors, one with
    a few named levels gets a band for each level; otherwise, as for three components, the estimate and the band's
    half-width each colour a panel. With more factors, the targets are put in the order of their estimates.
    """
    points, estimate = labels_of(estimate, points), series("estimate", estimate)
    size = len(estimate)
    lower, upper = series("lower", lower, size), series("upper", upper, size)
    where = np.asarray(observed[0] if observed else (), dtype=np.intp)
    seen = checks.vector("The observed values", observed[1] if observed else (), len(where))
    if not ((where >= 0) & (where < size)).all():
        raise InputError(f"observed must start with positions among the points, from 0 to {size - 1}.")
    varying, ax = factors(coordinates, size), canvas(ax)
    groups: dict[str, Any] = {"estimate": slice(None)}
    if len(varying) == 2:
        scales = [Scale.of_factor(*factor) for factor in varying.items()]
        grouping = min(scales, key=lambda scale: len(scale.names) if scale.names else np.inf)
        if grouping.names is None or len(grouping.names) > MOST_GROUPS:
            return _surfaces(varying, estimate, (upper - lower) / 2, where, ax)
        groups = {f"{grouping.title} = {show(name)}": grouping.places == k for k, name in enumerate(grouping.names)}
        varying.pop(grouping.title)
    if is_ternary(varying):
        return _surfaces(varying, estimate, (upper - lower) / 2, where, ax)
    if len(varying) > 2:
        scale = Scale("targets, in the order of their estimates", estimate.argsort().argsort().astype(float))
    else:
        scale = Scale.of_points(size, points, varying)
    view = _view(np.concatenate([estimate, lower, upper, seen]))
    joined, entries = scale.names is None, {}
    places = scale.places.copy()
    for number, (name, rows) in enumerate(groups.items()):
        places[rows] += 0 if joined else 0.6 * ((number + 0.5) / len(groups) - 0.5)  # bars stand side by side
        limits = lower[rows].clip(*view), upper[rows].clip(*view)
        entries[name] = _ribbon(ax, Scale("", places[rows]), estimate[rows], *limits, joined, f"C{number}")
    if len(where):
        colour = DESIGN if len(groups) == 1 else "black"
        (entries["observed means"],) = ax.plot(places[where], seen, ".", color=colour, alpha=0.7)
    ax.set(ylabel="value", ylim=view)
    finish(ax, scale, None, notable=where)
    legend(ax, entries)
    return ax


def _surfaces(varying: dict[str, np.ndarray], estimate: Floats, reach: Floats, where: Indices, ax: "Axes") -> "Axes":
    """Draw the estimate and the half-width side by side, with crosses where there are observations."""
    surfaces = {"estimate": estimate, "half-width of the band": reach}
    for (title, values), panel in zip(surfaces.items(), panels(ax, (1, 2), [(0, 0), (0, 1)], gap=0.24)):
        if len(varying) == 2:
            plane(varying, values=values, label="", ax=panel)
            x, y = (Scale.of_factor(*factor).places[where] for factor in varying.items())
        else:
            ternary(varying, values=values, ax=panel)
            x, y = (np.column_stack(list(varying.values()))[where] @ CORNERS).T
        panel.scatter(x, y, color=DESIGN, marker="x")
        panel.set_title(title)
    return ax


def _view(values: Floats) -> tuple[float, float]:
    """Return limits a little beyond the finite values."""
    finite = values[np.isfinite(values)] if np.isfinite(values).any() else np.zeros(1)
    margin = 0.06 * (np.ptp(finite) or abs(finite[0]) or 1)
    return finite.min() - margin, finite.max() + margin


def _ribbon(ax: "Axes", scale: Scale, middle: Floats, lower: Floats, upper: Floats, joined: bool, colour: str) -> Any:
    """Draw a line within a shaded band or, if the points are not ``joined``, dots on bars. Return both artists."""
    joined = len(middle) > (1 if joined else COLUMNS)
    (line,) = ax.plot(*scale.outline(middle), "-" if joined else ".", color=colour)
    x, low, high = scale.envelope(lower, upper)
    if joined:
        return ax.fill_between(x, low, high, color=colour, alpha=0.25, linewidth=0), line
    return ax.vlines(x[::2], low[::2], high[::2], color=colour, alpha=0.3, linewidth=min(6, 300 / len(middle))), line
