"""Pictures of how something falls with effort, with a line for each method."""

from collections.abc import Mapping
from itertools import cycle
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Floats
from ..errors import InputError
from .canvas import REFERENCE, canvas, legend, logarithmic, series, whole_ticks
from .scale import Scale

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def convergence(values: Mapping[str, ArrayLike], *, optimum: float | None = None, ax: "Axes | None" = None) -> "Axes":
    """Draw a line for each name, through its values at steps 1, 2, ..., with the ``optimum`` V* drawn in.

    Examples
    --------
    >>> import fdesign_cvx as fd
    >>> design = fd.solve(fd.FiniteClass([[0, 0], [1, 1], [2, 0]]))
    >>> ax = convergence({"value": [step.value for step in design.history]}, optimum=design.value)
    """
    lines = _named("values", values)
    ax = canvas(ax)
    entries = _lines(ax, {name: (np.arange(1.0, len(line) + 1), line) for name, line in lines.items()}, 100)
    if optimum is not None:
        entries[f"V* = {optimum:.4g}"] = ax.axhline(optimum, color=REFERENCE, linestyle="--", linewidth=1)
    ax.set(xlabel="step", ylabel="V")
    legend(ax, entries)
    return ax


def error_against_runs(runs: ArrayLike, errors: Mapping[str, ArrayLike], *, ax: "Axes | None" = None) -> "Axes":
    """Draw the error of each named design against the number of ``runs``. ``errors`` may be a DataFrame."""
    runs = series("runs", runs)
    lines = _named("errors", errors, len(runs))
    ax = canvas(ax)
    entries = _lines(ax, {name: (runs, line) for name, line in lines.items()}, 10)
    ax.set(xlabel="runs", ylabel="error")
    legend(ax, entries)
    return ax


def _named(name: str, lines: Any, length: int | None = None) -> dict[str, Floats]:
    if not hasattr(lines, "items") or not len(lines.keys()):
        raise InputError(f"{name} must map the name of each line to its numbers, as in {{'greedy': [9, 5, 4]}}.")
    return {key: series(f"{name}[{key!r}]", line, length) for key, line in lines.items()}


def _lines(ax: "Axes", lines: dict[str, tuple[Floats, Floats]], wide: float) -> dict[str, Any]:
    """Draw the lines. The effort is logarithmic if it spans a ratio of more than ``wide``."""
    artists = {}
    for (name, (x, y)), marker in zip(lines.items(), cycle("os^vD")):
        (artists[name],) = ax.plot(*Scale("", x).outline(y), marker=marker * (len(x) <= 40), markersize=4)
    whole_ticks(ax.xaxis)
    efforts, values = (np.concatenate(part) for part in zip(*lines.values()))
    if efforts.max() > wide * efforts.min() > 0:
        logarithmic(ax, "x", efforts)
    values = values[np.isfinite(values) & (values != 0)]  # a first lower bound is often 0
    if len(values) and values.max() > 10 * values.min() > 0:
        logarithmic(ax, "y", values)
    return artists
