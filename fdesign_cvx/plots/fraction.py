"""The fraction-of-design-space plot, which shows precision over any number of factors."""

from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import spaced
from .canvas import CLASS, REFERENCE, canvas, legend, series
from .scale import COLUMNS

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def fraction_of_space(
    values: ArrayLike, *, label: str = "V", optimum: float | None = None, ax: "Axes | None" = None
) -> "Axes":
    """Draw, for each share of the targets, the value that so many do not exceed. Low and flat is good.

    Examples
    --------
    >>> fraction_of_space([3, 1, 2]).lines[0].get_ydata().tolist()
    [1.0, 2.0, 3.0]
    """
    ordered = np.sort(series("values", values))
    shown = spaced(len(ordered), COLUMNS)
    ax = canvas(ax)
    (line,) = ax.plot(shown / max(len(ordered) - 1, 1), ordered[shown], color=CLASS, marker="." * (len(shown) <= 30))
    entries = {f"median {ordered[len(ordered) // 2]:.3g}, worst {ordered[-1]:.3g}": line}
    if optimum is not None:
        entries[f"V* = {optimum:.4g}"] = ax.axhline(optimum, color=REFERENCE, linestyle="--", linewidth=1)
    highest = ordered[np.isfinite(ordered)].max(initial=optimum or 0)
    ax.set(xlabel="fraction of the design space", ylabel=label, xlim=(0, 1), ylim=(0, 1.05 * highest or 1))
    legend(ax, entries)
    return ax
