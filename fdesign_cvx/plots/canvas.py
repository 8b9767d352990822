"""What all the pictures share: the Axes, the colours, and text that is never typeset."""

from collections.abc import Hashable
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Floats, Indices
from ..errors import InputError
from ..labels import Labels, show
from .fonts import legible, verbatim

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.axis import Axis

CLASS, DESIGN, REFERENCE = "#3274a1", "#d9541e", "0.35"
MOST_NAMED = 30  # points that get a caption or a name each
MOST_DISCS = 15_000
CAPTION_ROOM = 0.25  # inches between two discs, before the margins take their share


def canvas(ax: "Axes | None") -> "Axes":
    """Return ``ax``, or the Axes of a new figure."""
    if ax is not None:
        return ax
    import matplotlib.pyplot as plt

    return plt.subplots(figsize=(7.2, 4.4), layout="constrained")[1]


def series(name: str, data: ArrayLike, length: int | None = None) -> Floats:
    """Check a row of numbers, which unlike most inputs may be infinite."""
    try:
        values = np.asarray(data, dtype=float)
    except (TypeError, ValueError):
        raise InputError(f"{name} must be a row of numbers, not {data!r:.60}.") from None
    if values.ndim != 1 or not len(values) or length not in (None, len(values)):
        raise InputError(f"{name} must be a row of {length or 'some'} numbers, but has shape {values.shape}.")
    return values


def labels_of(data: Any, points: Labels | None) -> Labels | None:
    """Return ``points`` if they are given; else the index of a Series, or the columns of a DataFrame."""
    return data.axes[-1].tolist() if points is None and hasattr(data, "iloc") else points


def brief(label: Hashable, most: int = 24) -> str:
    """Return a label on one line, with the middle left out if it is long."""
    text = " ".join(show(label).split())
    return legible(text if len(text) <= most else f"{text[: most // 2]}…{text[1 - most // 2 :]}")


def amount_name(amounts: np.ndarray) -> str:
    return "weight" if amounts.dtype.kind == "f" else "runs"


def amount_text(amount: float) -> str:
    return f"{amount:.3g}" if isinstance(amount, float | np.floating) else f"{amount:,}"


def logarithmic(ax: "Axes", side: Literal["x", "y"], values: Floats) -> None:
    """Make an axis logarithmic, with plain numbers at its ticks. A zero among the ``values`` gets a place too."""
    from matplotlib import ticker

    axis, rescale = (ax.xaxis, ax.set_xscale) if side == "x" else (ax.yaxis, ax.set_yscale)
    least = values[values > 0].min()
    if not values.all():
        rescale("symlog", linthresh=10 ** np.floor(np.log10(least)), linscale=0.5)
    else:
        rescale("log")
        if values.max() < 300 * least:
            axis.set_major_locator(ticker.LogLocator(subs=(1, 2, 5)))
    axis.set(major_formatter=ticker.FormatStrFormatter("%g"), minor_formatter=ticker.NullFormatter())


def whole_ticks(axis: "Axis") -> None:
    from matplotlib import ticker

    axis.set_major_locator(ticker.MaxNLocator("auto", integer=True, min_n_ticks=1, steps=[1, 2, 5, 10]))


def legend(ax: "Axes", entries: dict[Any, Any]) -> None:
    """Name some artists above the Axes, where the names hide nothing. An entry is an artist, or a tuple of them."""
    names = [brief(name, 32) for name in entries]
    for name, entry in zip(names, entries.values()):
        artist = entry[-1] if isinstance(entry, tuple) else entry
        artist.set_label(name.replace("$", r"\$"))  # for a legend that the user makes after drawing more
    columns = max(1, min(4, 72 // (max(map(len, names)) + 5)))
    key = ax.legend(entries.values(), names, loc="lower left", bbox_to_anchor=(0, 1), ncols=columns, frameon=False)
    for text in key.get_texts():
        text.set(fontsize="small", **verbatim(names))


def panels(ax: "Axes", shape: tuple[int, int], cells: list[tuple[int, int]], gap: float) -> list["Axes"]:
    """Give the room of ``ax`` to a grid, and return Axes for some of its cells, each named by its row and column."""
    ax.set_axis_off()
    height, width = ((1 + gap) / count for count in shape)
    corners = ((column * width, 1 + gap - (row + 1) * height) for row, column in cells)
    return [ax.inset_axes((left, bottom, width - gap, height - gap)) for left, bottom in corners]


def colour_points(ax: "Axes", x: Floats, y: Floats, values: Floats | None, label: str, room: float = 1.0) -> None:
    """Draw points in grey, or coloured by ``values``; infinite ones are black. They fill ``room`` of a full picture."""
    from matplotlib import colormaps

    area = room * min(150.0, 1e5 / len(x))
    if values is None:
        ax.scatter(x, y, min(area, 12), "0.8", linewidths=0)
        return
    colours = colormaps["viridis"].with_extremes(bad="black")
    dots = ax.scatter(x, y, area, values, cmap=colours, linewidths=0, plotnonfinite=True)
    low, high = dots.get_clim()
    if low is not None and high - low < 1e-5 * abs(high):  # lest the colours show only the solver's tolerance
        dots.set_clim(high - 0.1 * abs(high), high)
    ax.figure.colorbar(dots, cax=ax.inset_axes((1.03, 0, 0.04, 1))).set_label(label, **verbatim(label))


def discs(ax: "Axes", x: Floats, y: Floats, amounts: np.ndarray, largest: float = 260) -> None:
    """Mark the chosen points with discs, whose areas are in proportion to the amounts."""
    places, totals = totals_by_place(x + 1j * y, amounts)
    top = heaviest(totals)[:MOST_DISCS]
    areas = totals[top] / totals.max() * min(largest, 20_000 / len(top))
    ax.scatter(places.real[top], places.imag[top], areas.clip(2), DESIGN, edgecolors="white", linewidths=0.4)
    if len(top) <= MOST_NAMED * min(1, largest / 150):
        clear = _stand_apart(ax, x, y, places)
        for place, total in zip(places[clear], totals[clear]):
            caption(ax, place.real, place.imag, total, rise=largest**0.5 / 2 + 1)


def _stand_apart(ax: "Axes", x: Floats, y: Floats, places: np.ndarray) -> np.ndarray:
    """Mark the places that have room for a caption. Side by side, a 1 and a 3 would read as 13."""
    is_near = np.ones((len(places), len(places)), bool)
    sides = (ax.xaxis, x, places.real, ax.bbox.width), (ax.yaxis, y, places.imag, ax.bbox.height)
    for axis, extent, chosen, pixels in sides:
        transform = axis.get_transform().transform
        inches = transform(chosen) / (np.ptp(transform(extent)) or 1) * pixels / ax.figure.dpi
        is_near &= np.abs(inches[:, None] - inches) < CAPTION_ROOM
    return is_near.sum(axis=1) == 1


def heaviest(amounts: np.ndarray) -> Indices:
    support = np.flatnonzero(amounts)
    return support[np.argsort(-amounts[support], kind="stable")]


def totals_by_place(places: np.ndarray, amounts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Add up the amounts of the chosen points that share a place."""
    distinct, which = np.unique(places[amounts > 0], return_inverse=True)
    return distinct, np.bincount(which, amounts[amounts > 0]).astype(amounts.dtype)


def caption(ax: "Axes", x: float, y: float, amount: float, rise: float) -> None:
    text = ax.annotate(amount_text(amount), (x, y), (0, rise), textcoords="offset points", ha="center", va="bottom")
    text.set(fontsize="small", bbox={"facecolor": "white", "alpha": 0.8, "linewidth": 0, "pad": 0.5})


def named(ax: "Axes", axis: str) -> "Axes":
    """Put the user's word for the points on an axis that has only the package's."""
    for side in ax.xaxis, ax.yaxis:
        if axis and side.get_label_text() in ("point", "x"):
            side.set_label_text(brief(axis, 60), **verbatim(axis))
    return ax
