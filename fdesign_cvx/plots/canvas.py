"""What all the pictures share: the Axes, the colours, and text that is never typeset."""

from collections.abc import Hashable
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Floats
from ..errors import InputError
from ..labels import Labels, show

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.axis import Axis

CLASS, DESIGN, REFERENCE = "#3274a1", "#d9541e", "0.35"
#: Matplotlib would read "$5 to $9" as mathematics.
VERBATIM: dict[str, Any] = {"parse_math": False, "usetex": False}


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
    return text if len(text) <= most else f"{text[: most // 2]}…{text[1 - most // 2 :]}"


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
    """Name some artists above the Axes, where the names hide nothing."""
    names = [brief(name, 32) for name in entries]
    columns = max(1, min(4, 72 // (max(map(len, names)) + 5)))
    key = ax.legend(entries.values(), names, loc="lower left", bbox_to_anchor=(0, 1), ncols=columns, frameon=False)
    for text in key.get_texts():
        text.set(fontsize="small", **VERBATIM)
