"""The members of one or more families, as rows of numbers."""

from collections.abc import Iterator, Sequence

import numpy as np

from ...arrays import Floats, Indices
from ...errors import InputError
from .family import Family


class Members:
    """A member is a row: the number of its family, then its place in that family's unit cube.

    Attributes
    ----------
    sample
        Members that fill each cube: a Latin hypercube, with a share of its coordinates moved to the faces.
    resolution, blur
        The relative rounding error of the models' values, and a relative difference that is safely above it.
    """

    def __init__(self, families: Sequence[Family], draws: int, rng: np.random.Generator) -> None:
        self.families, self.size = families, families[0].observed.width
        self.dimension = max(1, *(len(family.ranges) for family in families))
        count = draws * len(families)
        strata = rng.permuted(np.tile(np.arange(count), (self.dimension, 1)), axis=1).T
        places = (strata + rng.random(strata.shape)) / count
        # The hardest members tend to be extreme in several parameters at once.
        places = np.where(rng.random(places.shape) < np.linspace(-0.3, 1, count)[:, None], places.round(), places)
        self.sample = rng.permutation(np.column_stack([np.arange(count) % len(families), places]))
        values = self.values(self.sample[:32])
        spread, size = np.ptp(values, axis=0).max(), np.abs(values).max()
        with np.errstate(over="ignore"):
            single = spread and (values == values.astype(np.float32)).all() and (values % 1).any()
        self.resolution = float(np.finfo(np.float32 if single else float).eps)
        self.blur = self.resolution ** (2 / 3)
        if 8 * self.resolution * size < spread < 300 * self.blur * size:
            raise InputError(
                f"The members differ by only {spread:.3g} in values as large as {size:.3g}, which is too close to "
                "rounding error. Widen the ranges, subtract a constant from the model, or use LinearClass.from_model."
            )
        # A long step's bias is the same for two close members, and cancels; rounding error would not.
        self._step = min(1e-2, np.cbrt(self.resolution * size / spread)) if spread else 1e-5

    def values(self, members: Floats, columns: Indices | None = None) -> Floats:
        """Return the members' values: everywhere, at some points, or each at its own row of points."""
        columns = np.arange(self.size) if columns is None else columns
        columns = np.broadcast_to(columns, (len(members), columns.shape[-1]))
        values = np.empty(columns.shape)
        for family, rows in self._by_family(members):
            values[rows] = family.values(family.parameters(members[rows, 1:]), columns[rows])
        return values

    def slopes(self, members: Floats, columns: Indices) -> tuple[Floats, Floats]:
        """Return `values`, and their derivatives by place, of shape (members, dimension, columns)."""
        steps = np.where(members[:, 1:] > 0.7, -self._step, self._step)  # inwards: the model may fail outside its box
        axes = np.arange(1, self.dimension + 1)
        moved = members[:, None].repeat(self.dimension + 1, axis=1)
        moved[:, axes, axes] += steps
        columns = columns.repeat(self.dimension + 1, axis=0) if columns.ndim == 2 else columns
        values = self.values(moved.reshape(-1, self.dimension + 1), columns).reshape(*moved.shape[:2], -1)
        return values[:, 0], (values[:, 1:] - values[:, :1]) / steps[:, :, None]

    def to_parameters(self, members: Floats) -> Floats:
        """Replace each place by its parameter values, padded with zeros."""
        result = members * (np.arange(self.dimension + 1) == 0)
        for family, rows in self._by_family(members):
            result[rows, 1 : len(family.ranges) + 1] = family.parameters(members[rows, 1:])
        return result

    def from_parameters(self, parameters: Floats) -> Floats:
        """The inverse of `to_parameters`."""
        members = parameters.copy()
        for family, rows in self._by_family(members):
            members[rows, 1 : len(family.ranges) + 1] = family.places(parameters[rows, 1:])
        return members

    def _by_family(self, members: Floats) -> Iterator[tuple[Family, Indices | slice]]:
        for number, family in enumerate(self.families):
            yield family, slice(None) if len(self.families) == 1 else np.flatnonzero(members[:, 0] == number)
