"""Pictures of where to measure. Integer ``amounts`` are shown as runs, and others as weights."""

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from .. import checks
from ..arrays import Floats, Indices
from ..errors import InputError
from ..labels import Labels
from .canvas import (
    CLASS,
    DESIGN,
    MOST_NAMED,
    amount_name,
    amount_text,
    brief,
    canvas,
    caption,
    colour_points,
    discs,
    heaviest,
    labels_of,
    series,
    totals_by_place,
)
from .fonts import verbatim
from .many_factors import many_factors
from .scale import Coordinates, Scale, factors

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MOST_CURVES = 60
PLANE_CELLS = 120  # along each side; one point of each cell is drawn
CROWDED = 0.03  # stems nearer than this share of the width have no room for captions side by side
STRIP = 0.22  # the share of the height that a design gets beneath another picture


def weights(
    amounts: Any,
    points: Labels | None = None,
    *,
    coordinates: Coordinates | None = None,
    ax: "Axes | None" = None,
) -> "Axes":
    """Draw a design: as stems over one numeric factor, as a `plane` over two, and as named bars over labels.

    Three components that sum to 1 get a triangle; up to five factors, a panel for each pair; more, the matrix of runs.

    Examples
    --------
    >>> [name.get_text() for name in weights([3, 0, 5], ["oak", "ash", "elm"]).get_yticklabels()]
    ['oak', 'elm']
    """
    points = labels_of(amounts, points)
    amounts = checked_amounts(amounts, points=points)
    varying = factors(coordinates, len(amounts))
    if len(varying) == 2:
        return plane(varying, amounts, ax=ax)
    if len(varying) > 2:
        return many_factors(varying, amounts, ax)
    scale = Scale.of_points(len(amounts), points, varying)
    ax = canvas(ax)
    if scale.names is None:
        scale.mark(ax)
        ax.set_ylim(0, 1.1 * _stems(ax, scale, amounts))
        return ax
    shown = np.sort(heaviest(amounts)[:MOST_NAMED])
    names = [brief(scale.names[int(place)], 40) for place in scale.places[shown]]
    bars = ax.barh(range(len(shown)), amounts[shown], min(0.75, 0.08 * (len(shown) + 1)), color=DESIGN)
    ax.bar_label(bars, list(map(amount_text, amounts[shown])), padding=2, fontsize="small")
    ax.set_yticks(range(len(shown)), names, fontsize="small", **verbatim(names))
    ax.set_ylabel(brief(scale.title, 48), **verbatim(str(scale.title)))
    support = np.count_nonzero(amounts)
    note = f" (the largest {len(shown)} of {support:,})" if support > len(shown) else ""
    ax.set(xlabel=amount_name(amounts) + note, xmargin=0.12, ylim=(len(shown) - 0.3, -0.7))
    _tick_amounts(ax.xaxis, amounts)
    return ax


def curves(
    values: ArrayLike,
    amounts: ArrayLike | None = None,
    points: Labels | None = None,
    *,
    coordinates: Coordinates | None = None,
    ax: "Axes | None" = None,
) -> "Axes":
    """Draw the rows of a table as curves, with the chosen points beneath.

    Of many rows, 60 are drawn, over the range of them all.
    """
    from matplotlib.collections import LineCollection

    table = checks.matrix("values", values, "a row for each function, a column for each point")
    count, size = table.shape
    points = labels_of(values, points)
    scale = Scale.of_points(size, points, coordinates)
    ax = canvas(ax)
    rows = np.sort(np.random.default_rng(0).choice(count, min(count, MOST_CURVES), replace=False))
    lines = [np.column_stack(scale.outline(table[row])) for row in rows]
    opacity = min(1, 2.5 / np.sqrt(len(rows)))
    ax.add_collection(LineCollection(lines, colors=CLASS, linewidths=0.9, alpha=opacity))
    if size <= MOST_NAMED:
        ax.plot(*np.concatenate(lines).T, ".", color=CLASS, markersize=3, alpha=opacity)
    if count > len(rows):
        ax.fill_between(*scale.envelope(table.min(axis=0), table.max(axis=0)), color=CLASS, alpha=0.1, linewidth=0)
    ax.set_ylabel("value")
    finish(ax, scale, None if amounts is None else checked_amounts(amounts, size, points))
    return ax


def plane(
    coordinates: Coordinates,
    amounts: ArrayLike | None = None,
    *,
    values: ArrayLike | None = None,
    label: str = "V",
    ax: "Axes | None" = None,
) -> "Axes":
    """Draw points that have two coordinates. The chosen ones get discs, with areas in proportion to ``amounts``.

    ``values`` colour the points, on a scale named ``label``; infinite ones are black.
    """
    columns = {name: np.asarray(column) for name, column in coordinates.items()}
    if len(columns) != 2 or len(shapes := {column.shape for column in columns.values()}) > 1 or len(shapes.pop()) != 1:
        raise InputError("A plane needs two coordinates, each with one entry for each point.")
    across, up = (Scale.of_factor(name, column) for name, column in columns.items())
    size = len(across.places)
    ax = canvas(ax)
    across.mark(ax, "x")
    up.mark(ax, "y")
    shades = np.zeros(size) if values is None else series("values", values, size)
    shown = _one_for_each_cell(ax, across, up, shades)
    colour_points(ax, across.places[shown], up.places[shown], None if values is None else shades[shown], label)
    if amounts is not None:
        discs(ax, across.places, up.places, checked_amounts(amounts, size))
    ax.margins(0.1)
    return ax


def checked_amounts(amounts: Any, size: int | None = None, points: Labels | None = None) -> np.ndarray:
    """Return counts as integers and weights as floats. A Series is matched to the ``points`` by its labels."""
    if points is not None and hasattr(amounts, "iloc") and list(amounts.index) != list(points):
        values = checks.per_point("amounts", amounts, points)
    else:
        values = checks.vector("amounts", amounts, size)
    if not values.any() or values.min() < 0:
        raise InputError("amounts must be weights or counts: none negative, and at least one positive.")
    return values.astype(np.int64) if np.asarray(amounts).dtype.kind in "biu" else values


def finish(ax: "Axes", scale: Scale, amounts: np.ndarray | None, notable: ArrayLike = ()) -> None:
    """Label the points of a picture, and give the design, if any, a strip beneath it with a scale on the right."""
    scale.mark(ax, "x", notable if amounts is None else heaviest(amounts))
    ax.autoscale_view()
    if amounts is None:
        return
    height = ax.yaxis.get_transform()
    low, high = height.transform(ax.get_ylim())
    ticks = [tick for tick in ax.get_yticks() if low <= height.transform([tick])[0] <= high]
    ax.set_yticks(ticks, minor=False)
    ax.set_yticks([], minor=True)
    ax.set_ylim(*height.inverted().transform([high - (high - low) / (0.95 - STRIP), high]))
    strip = ax.twinx()
    top = _stems(strip, scale, amounts)
    strip.set(ylim=(0, top / STRIP), yticks=[0, top], yticklabels=["0", amount_text(top)])
    strip.set_ylabel(amount_name(amounts), y=STRIP / 2, color=DESIGN)
    strip.tick_params(axis="y", colors=DESIGN)
    if len(chosen := scale.places[amounts > 0]) <= MOST_NAMED:
        strip.vlines(chosen, 0, top / STRIP, color=DESIGN, linewidth=0.7, alpha=0.35)
    ax.figure.sca(ax)


def _stems(ax: "Axes", scale: Scale, amounts: np.ndarray) -> Any:
    """Draw the amounts as stems, and return the height of the tallest."""
    places, totals = totals_by_place(scale.places, amounts)
    places, totals = Scale("", places).outline(totals)
    few = len(places) <= 4 * MOST_NAMED
    ax.vlines(places, 0, totals, color=DESIGN, linewidth=2 if few else 1)
    if few:
        ax.plot(places, totals, "o", color=DESIGN, markersize=5)
    ax.update_datalim([(scale.places.min(), 0), (scale.places.max(), 0)])
    ax.autoscale_view(scaley=False)
    ax.set_ylabel(amount_name(amounts))
    _tick_amounts(ax.yaxis, amounts)
    if amounts.dtype.kind == "i" and len(places) <= MOST_NAMED // 2:
        # Neighbours take turns, so that their captions do not run together.
        seen = ax.xaxis.get_transform().transform(np.r_[scale.places.min(), places, scale.places.max()])
        crowded = np.diff(seen[:-1], prepend=-np.inf)[1:] < CROWDED * np.ptp(seen)
        raised = False
        for number, (place, total) in enumerate(zip(places, totals)):
            raised = bool(number and crowded[number] and not raised)
            caption(ax, place, total, total, rise=4 + 10 * raised)
    return totals.max()


def _one_for_each_cell(ax: "Axes", across: Scale, up: Scale, shades: Floats) -> Indices:
    """Return the point of the highest shade in each cell of a fine grid, highest last."""
    cells = np.zeros(len(shades), np.intp)
    for axis, scale in (ax.xaxis, across), (ax.yaxis, up):
        seen = axis.get_transform().transform(scale.places)
        cells = cells * PLANE_CELLS + ((seen - seen.min()) / (np.ptp(seen) or 1) * (PLANE_CELLS - 1)).astype(np.intp)
    order = np.argsort(shades)
    best = np.full(PLANE_CELLS**2, -1)
    np.maximum.at(best, cells[order], np.arange(len(order)))
    return order[np.sort(best[best >= 0])]


def _tick_amounts(axis: Any, amounts: np.ndarray) -> None:
    axis.get_major_locator().set_params(integer=amounts.dtype.kind == "i")
