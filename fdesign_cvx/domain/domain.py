"""A list of points, with their labels and their settings."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from .. import checks
from ..arrays import Floats, Indices
from ..errors import InputError
from ..labels import Labels, axis_labels, is_frame, show
from .region import Region

#: Columns that describe the points, such as doses or the settings of factors: one entry for each point.
Coordinates = Mapping[str, np.ndarray]


@dataclass(frozen=True, eq=False)
class Domain:
    """Points, as results name them and as models see them.

    Attributes
    ----------
    labels
        One for each point.
    coordinates
        Their settings, if they have any.
    inputs
        The points as a model is called with them: a vector, a matrix or a DataFrame. None if they are mere labels.
    region
        The `Region` that they stand for, or None if there are no other points than these.
    """

    labels: Labels
    coordinates: Coordinates = field(default_factory=dict)
    inputs: Any = None
    region: Region | None = None

    @classmethod
    def of(cls, points: Any) -> "Domain":
        """Take points by their settings. A DataFrame's index labels them; an array's rows label themselves.

        A `Region` is represented by a short list of its points.
        """
        if isinstance(points, Domain):
            return points
        if isinstance(points, Region):
            return replace(cls.within(points, points.representatives()), region=points)
        if isinstance(points, tuple) and len(points) == 2 and np.ndim(points[0]) == 0:
            raise InputError(
                f"The tuple {points} may mean a range or two points. For the range, give "
                f"Region({{'x': {points}}}); for two points, the list {list(points)}."
            )
        if is_frame(points):
            coordinates = {str(name): column.to_numpy(copy=True) for name, column in points.items()}
            return cls(axis_labels(points, 0, len(points)), coordinates, points.copy())
        if np.ndim(points) == 1:
            values = checks.vector("points", points)
            labels = tuple(values.tolist())
            coordinates = {"x": values}
        else:
            values = np.array(checks.matrix("points", points, "a row for each point"), dtype=float)
            labels = tuple(map(tuple, values.tolist()))
            coordinates = {f"x{axis}": column for axis, column in enumerate(values.T)}
        if not len(values):
            raise InputError("points is empty; give at least one.")
        values.flags.writeable = False
        return cls(labels, coordinates, values)

    @classmethod
    def within(cls, region: Region, settings: Floats) -> "Domain":
        """Take settings of a region as a plain list. With one factor they are a vector, and label themselves."""
        columns = region.columns(settings)
        if len(columns) > 1:
            return cls(range(len(settings)), columns, region.frame(settings))
        (values,) = columns.values()
        return cls(tuple(values.tolist()), columns, values)

    @classmethod
    def labelled(cls, labels: "Labels | Domain", coordinates: Coordinates | None = None) -> "Domain":
        """Take points by their labels."""
        if isinstance(labels, Domain):
            return labels
        return cls(labels if isinstance(labels, range) else tuple(labels), dict(coordinates or {}))

    @classmethod
    def along(cls, table: Any, axis: int, length: int, labels: "Labels | Domain | None" = None) -> "Domain":
        """Take the rows or the columns of a table as points, under its own labels unless others are given."""
        domain = cls.labelled(axis_labels(table, axis, length) if labels is None else labels)
        if len(domain) != length:
            raise InputError(f"There are {len(domain)} labels for {length} {('rows', 'columns')[axis]}; give one each.")
        return domain

    def __len__(self) -> int:
        return len(self.labels)

    @property
    def is_line(self) -> bool:
        """Whether the points are a vector of values, which label themselves."""
        return self.inputs is not None and np.ndim(self.inputs) == 1

    def extended(self, columns: Coordinates) -> Self:
        """Return these points, then more. Those of a table are numbered on, and have gaps in columns not given."""
        if is_frame(self.inputs):
            import pandas as pd

            more = pd.DataFrame(columns).rename(columns={str(name): name for name in self.inputs.columns})
            first = 1 + max((label for label in self.labels if isinstance(label, int)), default=len(self) - 1)
            more.index = pd.RangeIndex(first, first + len(more))
            longer = Domain.of(pd.concat([self.inputs, more]))
            return replace(self, labels=longer.labels, coordinates=longer.coordinates, inputs=longer.inputs)
        coordinates = {name: np.concatenate([old, columns[name]]) for name, old in self.coordinates.items()}
        inputs = np.column_stack(list(coordinates.values()))
        if self.is_line:
            return replace(self, labels=tuple(inputs[:, 0].tolist()), coordinates=coordinates, inputs=inputs[:, 0])
        return replace(self, labels=tuple(map(tuple, inputs.tolist())), coordinates=coordinates, inputs=inputs)

    def take(self, positions: Indices) -> Self:
        """Return some of the points."""
        labels = tuple(self.labels[position] for position in positions.tolist())
        coordinates = {name: column[positions] for name, column in self.coordinates.items()}
        inputs = None if self.inputs is None else self.inputs.take(positions, axis=0)
        return type(self)(labels, coordinates, inputs)

    def name(self, position: int) -> Hashable:
        """Name a point by its label or, where that is a mere row number, by its settings."""
        label = self.labels[position]
        if not (self.coordinates and isinstance(label, int)):
            return label
        return ", ".join(f"{name}={show(column[position])}" for name, column in self.coordinates.items())

    def span(self, kind: str = "point") -> str:
        """Say how many points there are, and which are the first and the last."""
        if self.region is not None:
            return f"the region {self.region}"
        return span(self.labels, kind)


def span(labels: Labels, kind: str) -> str:
    """Count some labelled things and name the two ends, by which a reader sees that no stray row or column got in."""
    count = f"{len(labels):,} {kind}{'s' * (len(labels) != 1)}"
    if labels == range(len(labels)):
        return count
    return f"{count} ({show(labels[0])}" + (f" to {show(labels[-1])})" if len(labels) > 1 else ")")
