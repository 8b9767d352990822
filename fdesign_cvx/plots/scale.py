"""Where the points go along an axis, and how a million of them are drawn in the time of a thousand."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Floats, Indices
from ..errors import InputError
from ..labels import Labels
from .canvas import brief, logarithmic, whole_ticks
from .fonts import verbatim

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Coordinates = Mapping[str, ArrayLike]
COLUMNS = 1000  # about the width of a figure in pixels
MOST_TICKS = 36


def factors(coordinates: Coordinates | None, size: int) -> dict[str, np.ndarray]:
    """Return the coordinates that vary."""
    columns = {name: np.asarray(column) for name, column in ({} if coordinates is None else coordinates).items()}
    for name, column in columns.items():
        if column.shape != (size,):
            raise InputError(
                f"Coordinate {name!r} has shape {column.shape}; it needs an entry for each of {size} points."
            )
    return {name: column for name, column in columns.items() if _varies(column)}


def _varies(column: np.ndarray) -> bool:
    """A column of numbers with gaps is no factor: its extremes are NaN."""
    return bool(column.min() < column.max()) if column.dtype.kind in "biufmM" else len(set(column.tolist())) > 1


@dataclass(frozen=True)
class Scale:
    """The place of each point on an axis. ``names`` are those of the places 0, 1, 2, ..., if they are not numbers."""

    title: str
    places: Floats
    names: Labels | None = None
    dated: bool = False

    @classmethod
    def of_points(cls, size: int, points: Labels | None, coordinates: Coordinates | None) -> "Scale":
        """Place the points by their only factor, or else by their labels."""
        if len(varying := factors(coordinates, size)) == 1:
            return cls.of_factor(*varying.popitem())
        labels = range(size) if points is None else points if isinstance(points, range | tuple) else list(points)
        if len(labels) != size:
            raise InputError(f"There are {len(labels)} points, but {size} values; give one for each point.")
        return cls._measured("point", labels) or cls("point", np.arange(size, dtype=float), labels)

    @classmethod
    def of_factor(cls, title: str, settings: np.ndarray) -> "Scale":
        """Place the points by one factor; equal settings share a place."""
        if scale := cls._measured(title, settings):
            return scale
        levels: dict[Any, int] = {}
        places = [levels.setdefault(setting, len(levels)) for setting in settings.tolist()]
        return cls(title, np.array(places, dtype=float), list(levels))

    @classmethod
    def _measured(cls, title: str, labels: Any) -> "Scale | None":
        from matplotlib.dates import date2num

        if isinstance(labels[0], tuple | bool | np.bool_):
            return None
        dated = isinstance(labels[0], date | np.datetime64)
        try:
            places = date2num(labels) if dated else np.array(labels, dtype=float)
        except (TypeError, ValueError):
            return None
        return cls(title, places, dated=dated) if np.isfinite(places).all() else None

    @cached_property
    def order(self) -> Indices:
        return np.argsort(self.places, kind="stable")

    def outline(self, values: Floats) -> tuple[Floats, Floats]:
        """Return a line through the values, cut down to the lowest and highest in each column of pixels."""
        kept = self.order
        if len(kept) > 2 * COLUMNS:
            columns = self._columns
            ends = [values[columns].argmin(axis=1), values[columns].argmax(axis=1)]
            kept = np.r_[kept[0], np.take_along_axis(columns, np.sort(ends, axis=0).T, axis=1).ravel(), kept[-1]]
        return self.places[kept], values[kept]

    def envelope(self, lower: Floats, upper: Floats) -> tuple[Floats, Floats, Floats]:
        """Return places, and limits there that enclose the given ones."""
        columns = self._columns
        ends = columns[:, [0, -1]].ravel()
        return self.places[ends], lower[columns].min(axis=1).repeat(2), upper[columns].max(axis=1).repeat(2)

    @cached_property
    def _columns(self) -> Indices:
        """The points from left to right, in at most `COLUMNS` equal groups."""
        depth = -(-len(self.order) // COLUMNS)
        return np.pad(self.order, (0, -len(self.order) % depth), mode="edge").reshape(-1, depth)

    def mark(self, ax: "Axes", side: Literal["x", "y"] = "x", notable: ArrayLike = ()) -> None:
        """Label an axis. Where not all the names fit, the ``notable`` points come first."""
        from matplotlib import dates

        axis = ax.xaxis if side == "x" else ax.yaxis
        axis.set_label_text(brief(self.title, 60), **verbatim(str(self.title)))
        if self.names is not None:
            ticks = self._ticks(len(self.names), np.asarray(notable, dtype=np.intp), MOST_TICKS // (1 + (side == "y")))
            texts = [brief(self.names[tick]) for tick in ticks]
            level = len(self.names) <= MOST_TICKS and len(texts) * (max(map(len, texts)) + 2) <= 70
            axis.set_ticks(ticks, texts, rotation=90 * (side == "x" and not level), fontsize="small", **verbatim(texts))
        elif self.dated:
            axis.set_major_locator(locator := dates.AutoDateLocator())
            axis.set_major_formatter(dates.ConciseDateFormatter(locator))
        elif self._is_geometric():
            logarithmic(ax, side, self.places)
        elif (self.places % 1 == 0).all():
            whole_ticks(axis)

    def _is_geometric(self) -> bool:
        """Say whether the places are spread far more evenly by ratio, as dilutions are."""
        positive = np.sort(self.places[self.places > 0])
        if self.places.min() < 0 or len(positive) < 4 or positive[-1] < 100 * positive[0]:
            return False
        by_difference, by_ratio = (np.diff(x).max() / np.ptp(x) for x in (positive, np.log(positive)))
        return bool(2 * by_ratio < by_difference)

    def _ticks(self, count: int, notable: Indices, most: int) -> list[int]:
        if count <= most:
            return list(range(count))
        ticks: list[int] = []
        for place in self.places[notable[:COLUMNS]] if len(notable) else np.linspace(0, count - 1, most // 3):
            if all(abs(place - tick) >= count / (1.3 * most) for tick in ticks):
                ticks.append(round(place))
        return sorted(ticks)
