"""The picture of a fitted curve within its confidence band."""

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from .. import checks
from ..arrays import Floats, Indices
from ..errors import InputError
from ..labels import Labels, show
from .canvas import DESIGN, MOST_NAMED, canvas, labels_of, legend, panels, series
from .designs import finish, plane
from .many_factors import CORNERS, is_ternary, ternary
from .scale import COLUMNS, Coordinates, Scale, factors

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MOST_GROUPS = 8  # levels of a second factor that get a band each


def band(
    estimate: ArrayLike,
    lower: ArrayLike,
    upper: ArrayLike,
    points: Labels | None = None,
    *,
    observed: tuple[ArrayLike, ArrayLike] | None = None,
    measured: tuple[Coordinates, ArrayLike] | None = None,
    coordinates: Coordinates | None = None,
    ax: "Axes | None" = None,
) -> "Axes":
    """Draw an estimate within its confidence band; an infinite limit runs off the picture.

    ``observed`` holds the position in ``points`` of each observed mean, and its value; ``measured`` says the same by
    coordinates, which need not be those of any point. Of two factors, one with a few named levels gets a band for each
    level; otherwise, as for three components, the estimate and the band's half-width each colour a panel. With more
    factors, the targets are put in the order of their estimates.
    """
    points = labels_of(estimate, points)
    estimate = series("estimate", estimate)
    size = len(estimate)
    lower, upper = series("lower", lower, size), series("upper", upper, size)
    varying = factors(coordinates, size)
    settings, where, seen = _with_observations(varying, size, observed, measured)
    ax = canvas(ax)
    grouping = _grouping(settings)
    if is_ternary(varying) or (len(varying) == 2 and grouping is None):
        observed_settings = {name: column[where] for name, column in settings.items()}
        return _surfaces(varying, estimate, (upper - lower) / 2, observed_settings, ax)

    groups = {"estimate": np.ones(max([size, *map(len, settings.values())]), bool)}
    if grouping is not None:
        levels = enumerate(grouping.names or ())
        groups = {f"{grouping.title} = {show(name)}": grouping.places == place for place, name in levels}
        del settings[grouping.title]
    if len(settings) > 2:
        scale = Scale("targets, in the order of their estimates", estimate.argsort().argsort().astype(float))
        where, seen = where[where < size], seen[where < size]
    else:
        scale = Scale.of_factor(*settings.popitem()) if settings else Scale.of_points(size, points, None)
    view = _view(np.concatenate([estimate, lower, upper, seen]))
    joined = scale.names is None
    places = scale.places.copy()
    entries = {}
    for number, (name, members) in enumerate(groups.items()):
        places[members[: len(places)]] += 0 if joined else 0.6 * ((number + 0.5) / len(groups) - 0.5)  # side by side
        if len(rows := np.flatnonzero(members[:size])):
            limits = lower[rows].clip(*view), upper[rows].clip(*view)
            entries[name] = _ribbon(ax, Scale("", places[rows]), estimate[rows], *limits, joined, f"C{number}")
    if len(where):
        colour = DESIGN if len(groups) == 1 else "black"
        dot = 9 if len(where) <= MOST_NAMED else 6
        (entries["observed means"],) = ax.plot(places[where], seen, ".", color=colour, alpha=0.7, ms=dot, zorder=3)
    ax.set(ylabel="value", ylim=view)
    finish(ax, scale, None, notable=where)
    legend(ax, entries)
    return ax


def _with_observations(
    varying: dict[str, np.ndarray], size: int, observed: Any, measured: Any
) -> tuple[dict[str, np.ndarray], Indices, Floats]:
    """Return the settings of the targets and then of any ``measured``; where among them the means are; the means."""
    if measured is not None and varying and all(name in measured[0] for name in varying):
        seen = checks.vector("The measured values", measured[1])
        settings = {name: np.concatenate([column, measured[0][name]]) for name, column in varying.items()}
        return settings, size + np.arange(len(seen)), seen
    where = np.asarray(observed[0] if observed else (), dtype=np.intp)
    seen = checks.vector("The observed values", observed[1] if observed else (), len(where))
    if not ((where >= 0) & (where < size)).all():
        raise InputError(f"observed must start with positions among the points, from 0 to {size - 1}.")
    return dict(varying), where, seen


def _grouping(settings: dict[str, np.ndarray]) -> Scale | None:
    """Of two factors, return one whose few named levels can have a band each."""
    scales = [Scale.of_factor(*factor) for factor in settings.items()] if len(settings) == 2 else []
    few = [scale for scale in scales if scale.names is not None and len(scale.names) <= MOST_GROUPS]
    return min(few, key=lambda scale: len(scale.names or ()), default=None)


def _surfaces(
    varying: dict[str, np.ndarray], estimate: Floats, reach: Floats, measured: dict[str, np.ndarray], ax: "Axes"
) -> "Axes":
    """Draw the estimate and the half-width side by side, with crosses where there are observations."""
    surfaces = {"estimate": estimate, "half-width of the band": reach}
    for (title, values), panel in zip(surfaces.items(), panels(ax, (1, 2), [(0, 0), (0, 1)], gap=0.24)):
        if len(varying) == 2:
            plane(varying, values=values, label="", ax=panel)
            scales = (Scale.of_factor(name, np.r_[column, measured[name]]) for name, column in varying.items())
            x, y = (scale.places[len(values) :] for scale in scales)
        else:
            ternary(varying, values=values, ax=panel)
            x, y = (np.column_stack(list(measured.values())) @ CORNERS).T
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
