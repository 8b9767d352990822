"""Pictures of a design in three or more factors, and of a mixture."""

from itertools import combinations
from typing import TYPE_CHECKING

import numpy as np

from ..arrays import Floats, spread_sample
from .canvas import DESIGN, REFERENCE, amount_name, amount_text, brief, canvas, colour_points, discs, panels
from .fonts import verbatim
from .scale import Scale

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MOST_PAIRED = 5  # factors; the panels of more would be too small to read
MOST_WRITTEN = 600  # cells of a matrix of runs that show their settings
MOST_ROWS = 500
MOST_DOTS = 5000
#: The corners of the triangle, one for each component.
CORNERS = np.array([[0.5, 3**0.5 / 2], [0, 0], [1, 0]])


def is_ternary(factors: dict[str, np.ndarray]) -> bool:
    """Say whether the factors are the three components of a mixture."""
    if len(factors) != 3 or any(column.dtype.kind not in "iuf" for column in factors.values()):
        return False
    shares = np.column_stack(list(factors.values()))
    return bool(shares.min() >= -1e-9 and np.allclose(shares.sum(axis=1), 1, atol=5e-3))  # 0.333 is a third


def ternary(
    factors: dict[str, np.ndarray],
    amounts: np.ndarray | None = None,
    values: Floats | None = None,
    label: str = "",
    ax: "Axes | None" = None,
) -> "Axes":
    """Draw blends in the triangle of three components, coloured by ``values``, with discs for the chosen ones."""
    ax = canvas(ax)
    x, y = (np.column_stack(list(factors.values())) @ CORNERS).T
    ax.fill(*CORNERS.T, facecolor="none", edgecolor=REFERENCE, linewidth=1)
    for component, name in enumerate(factors):
        tip, left, right = np.roll(CORNERS, -component, axis=0)
        for share in 0.2, 0.4, 0.6, 0.8:
            ends = share * tip + (1 - share) * np.array([left, right])
            ax.plot(*ends.T, color="0.88", linewidth=0.6, zorder=0)
            beside = ends[0] + 0.05 * (ends[0] - ends[1]) / (1 - share)
            ax.text(beside[0], beside[1], f"{share:g}", ha="center", va="center", fontsize="x-small", color=REFERENCE)
        title = f"{brief(name)} = 1"
        rise = 24 if component == 0 else -18  # in points, clear of a disc and its caption
        ax.annotate(
            title, tuple(tip), (0, rise), textcoords="offset points", ha="center", va="center", **verbatim(title)
        )
    shown = spread_sample(len(x), MOST_DOTS)
    colour_points(ax, x[shown], y[shown], None if values is None else values[shown], label, room=0.3)
    if amounts is not None:
        discs(ax, x, y, amounts)
    ax.set(aspect="equal", xlim=(-0.15, 1.15), ylim=(-0.15, 1.08))
    ax.set_axis_off()
    return ax


def many_factors(factors: dict[str, np.ndarray], amounts: np.ndarray, ax: "Axes | None" = None) -> "Axes":
    """Draw a design as it is seen along each pair of factors or, if they are many, as the matrix of its runs."""
    if is_ternary(factors):
        return ternary(factors, amounts, ax=ax)
    scales = [Scale.of_factor(name, column) for name, column in factors.items()]
    return (_pairs if len(scales) <= MOST_PAIRED else _matrix)(scales, amounts, canvas(ax))


def _pairs(scales: list[Scale], amounts: np.ndarray, ax: "Axes") -> "Axes":
    side = len(scales) - 1
    cells = [(second - 1, first) for first, second in combinations(range(len(scales)), 2)]
    for (row, column), panel in zip(cells, panels(ax, (side, side), cells, gap=0.04)):
        across = scales[column]
        up = scales[row + 1]
        across.mark(panel, "x")
        up.mark(panel, "y")
        discs(panel, across.places, up.places, amounts, largest=500 / side**1.5)
        panel.update_datalim([(across.places.min(), up.places.min()), (across.places.max(), up.places.max())])
        panel.margins(0.05 * (side + 1), 0.1 * (side + 1))
        for axis, scale in (panel.xaxis, across), (panel.yaxis, up):
            if scale.names is None and not scale.dated:
                axis.set_ticks([scale.places.min(), scale.places.max()])
        panel.tick_params(labelsize="small", labelbottom=row == side - 1, labelleft=column == 0)
        panel.xaxis.label.set_visible(row == side - 1)
        panel.yaxis.label.set_visible(column == 0)
    note = f"Discs: the {amount_name(amounts)} at\neach pair of settings"
    ax.text(1, 1, note, transform=ax.transAxes, ha="right", va="top", fontsize="small", color=DESIGN)
    return ax


def _matrix(scales: list[Scale], amounts: np.ndarray, ax: "Axes") -> "Axes":
    """A row for each chosen point and a column for each factor, from blue for its lowest setting to red."""
    chosen = np.argsort(-amounts, kind="stable")[: min(np.count_nonzero(amounts), MOST_ROWS)]
    chosen = chosen[np.lexsort([scale.places[chosen] for scale in reversed(scales)])]
    shades = [(scale.places[chosen] - scale.places.min()) / np.ptp(scale.places) for scale in scales]
    image = ax.imshow(np.transpose(shades), cmap="coolwarm", vmin=0, vmax=1, aspect="auto", interpolation="nearest")
    image.set_alpha(0.6)  # so that the settings can be read
    ax.figure.colorbar(image, ax=ax).set_ticks([0, 0.5, 1], labels=["low", "middle", "high"])
    names = [brief(scale.title, 16) for scale in scales]
    rotation = 90 * (sum(map(len, names)) > 50)
    ax.set_xticks(range(len(scales)), names, rotation=rotation, fontsize="small", **verbatim(names))
    support = np.count_nonzero(amounts)
    ax.set_ylabel("point" if support == len(chosen) else f"the heaviest {len(chosen):,} of {support:,} points")
    if len(chosen) <= 30 and len(chosen) * len(scales) <= MOST_WRITTEN:
        ax.set_yticks(range(len(chosen)), [amount_text(amount) for amount in amounts[chosen]], fontsize="x-small")
        ax.set_ylabel(f"{amount_name(amounts)} at each point")
        for column, scale in enumerate(scales):
            for row, place in enumerate(scale.places[chosen]):
                text = f"{place:.3g}" if scale.names is None else brief(scale.names[int(place)], 8)
                ax.text(column, row, text, ha="center", va="center", fontsize="xx-small", **verbatim(text))
    return ax
