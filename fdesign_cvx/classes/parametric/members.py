"""The members of one or more families, as rows of numbers."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

import numpy as np

from ...arrays import Floats, Indices, spaced, union
from ...clock import Clock
from ...errors import InputError, argument
from .family import Family
from .interpolant import NEARLY_AS_GOOD, SOLVER_ERROR, Interpolant, interpolate
from .survey import LINES, Ruler, Survey

PROBES = 48  # members of each family that show the size of its values, and check its interpolant
FACE_SHARES = (-0.3, 1)  # the chance that a coordinate is moved to a face rises through a sample from one to the other
LEAST_SPREAD = 300  # times the blur
SURVEYED_COLUMNS = 1024
SURVEYED_MEMBERS = 64  # for each of the draws
SURVEYED_CELLS = 6_000_000
NET_SIZES = (0.75, 3)  # the least and the most members of a net, for each of the draws
NET_PER_LENGTH = 0.25  # and between those, for each unit of `Survey.length`
LONGEST_STEP = 1e-2  # of a finite difference, in places
LEAST_STEP = 2.0**-44  # as a share of the place
NEEDED_ERROR = SOLVER_ERROR / NEARLY_AS_GOOD  # doing without an interpolant takes far more calls than all its terms


class Members:
    """A member is a row: the number of its family, then its place in that family's unit cube.

    Values come from the model or, if it takes a call for each member, from a polynomial that has been checked
    against it.

    Attributes
    ----------
    size, targets
        The sites are the columns below ``size``; the ``targets`` are columns too.
    sample
        Members from all over each cube, the more where its model changes quickly, and many of them on its faces.
    net
        More such members, so many that every member is near one as a curve if the parameters are few.
    jumps
        Pairs of members, of shape (pairs, 2, 1 + dimension), that are close in their parameters but not as curves.
    is_rough
        Whether some model has jumps, kinks, narrow peaks or waves.
    units
        For each column, how far the members spread at the sites or at the targets, whichever it is among.
    resolution, blur
        The relative error of the values, and a relative difference that is above it.
    is_hurried
        True if the clock ran out while a costly model was being interpolated or surveyed. An interpolant then stays
        however inaccurate it is: it only guides a search, whose findings are `confirmed`.
    """

    def __init__(self, families: Sequence[Family], draws: int, rng: np.random.Generator, clock: Clock) -> None:
        self.families = families
        self.size = families[0].observed.width
        self.targets = families[0].targets
        self.dimension = max(1, *(len(family.ranges) for family in families))
        self.interpolants: dict[int, Interpolant] = {}
        self._rulers: dict[tuple[int, int], Ruler] = {}

        probes = self._spread_out(PROBES, rng)
        self._gauge(probes)
        self._interpolate(probes, clock)
        varied = [number for number, family in enumerate(families) if family.ranges]
        surveys = {number: self._survey(number, draws, rng, clock) for number in varied}
        self.is_hurried = clock.expired and any(family.is_costly for family in families)
        self.is_rough = any(survey.is_rough for survey in surveys.values())
        self.sample = self._spread_out(draws, rng)
        self.net = self._net(surveys, draws, rng)
        jumps = [self._of_family(number, survey.jumps) for number, survey in surveys.items()]
        self.jumps = np.concatenate([np.empty((0, 2, 1 + self.dimension)), *jumps])

    def values(self, members: Floats, columns: Indices | None = None, *, exact: bool = False) -> Floats:
        """Return the members' values: at the sites, at some columns, or each at its own row of columns.

        If ``exact``, they come from the model itself.
        """
        columns = np.arange(self.size) if columns is None else columns
        columns = np.broadcast_to(columns, (len(members), columns.shape[-1]))
        values = np.empty(columns.shape)
        for number, family, rows in self._by_family(members):
            if number in self.interpolants and not exact:
                values[rows] = self.interpolants[number](members[rows, 1:], columns[rows])
            else:
                values[rows] = family.values(family.parameters(members[rows, 1:]), columns[rows])
        return values

    def confirmed(self, members: Floats) -> Floats:
        """Return all the members' columns from the model itself, and give up any interpolant that they refute."""
        values = self.values(members, np.arange(len(self.units)), exact=True)
        for number, _, rows in () if self.is_hurried else self._by_family(members):
            if number in self.interpolants and self.interpolants[number].is_refuted_by(members[rows, 1:], values[rows]):
                del self.interpolants[number]
        return values

    def slopes(self, members: Floats, columns: Indices) -> tuple[Floats, Floats]:
        """Return `values`, and their derivatives by place, of shape (members, dimension, columns)."""
        places = members[:, 1:]
        steps = np.maximum(self._step * self.scales(members), LEAST_STEP * places)
        steps[places > 0.7] *= -1  # inwards: the model may fail outside its box
        axes = np.arange(1, self.dimension + 1)
        moved = members[:, None].repeat(self.dimension + 1, axis=1)
        moved[:, axes, axes] += steps
        columns = columns.repeat(self.dimension + 1, axis=0) if columns.ndim == 2 else columns
        values = self.values(moved.reshape(-1, self.dimension + 1), columns).reshape(*moved.shape[:2], -1)
        return values[:, 0], (values[:, 1:] - values[:, :1]) / steps[:, :, None]

    def scales(self, members: Floats) -> Floats:
        """Return, for each axis, the distance from each member over which its model changes much. It is at most 1."""
        return self._read(Ruler.scale, members, np.ones((len(members), self.dimension)))

    def readings(self, members: Floats) -> Floats:
        """Return the members' places on rulers along which the model changes about evenly."""
        return self._read(Ruler.reading, members, members[:, 1:].copy())

    def to_parameters(self, members: Floats) -> Floats:
        """Replace each place by its parameter values, padded with zeros."""
        result = members * (np.arange(self.dimension + 1) == 0)
        for _, family, rows in self._by_family(members):
            result[rows, 1 : len(family.ranges) + 1] = family.parameters(members[rows, 1:])
        return result

    def from_parameters(self, parameters: Floats) -> Floats:
        """The inverse of `to_parameters`."""
        members = parameters.copy()
        for _, family, rows in self._by_family(members):
            members[rows, 1 : len(family.ranges) + 1] = family.box.places(parameters[rows, 1:])
        return members

    def _gauge(self, probes: Floats) -> None:
        """Learn how large the values are, how far they spread, and how precise they are."""
        self.units = np.ones(self.targets[-1] + 1)
        means = self.values(probes, np.arange(len(self.units)))
        for columns in self.targets, np.arange(self.size):
            values = means[:, columns]
            spread = np.ptp(values, axis=0).max()
            self.units[columns] = spread or np.abs(values).max() or 1.0
        self._magnitude = float(np.abs(means / self.units).max()) or 1.0
        size = np.abs(values).max()
        self.resolution = self._rounding(probes)
        self.blur = self.resolution ** (2 / 3)
        if 8 * self.resolution * size < spread < LEAST_SPREAD * self.blur * size:
            raise InputError(
                f"The members differ by only {spread:.3g} in values as large as {size:.3g}, which is too close to "
                "rounding error. Widen the ranges, subtract a constant from the model, or use "
                f"{argument('LinearClass.from_model')}."
            )
        # A long step's bias is the same for two close members, and cancels; rounding error would not.
        self._step = min(LONGEST_STEP, np.cbrt(self.resolution * max(size / self.units[0], 1)))

    def _rounding(self, probes: Floats) -> float:
        """Return the machine epsilon of the precision in which the models seem to work."""
        parts = self._by_family(probes)
        means = np.vstack([family.observed.table(family.parameters(probes[rows, 1:])) for _, family, rows in parts])
        with np.errstate(over="ignore"):
            is_single = (means == means.astype(np.float32)).all()
        # A model with a few levels, such as 0 and 0.5, is exact in any precision.
        is_varied = (means % 1).any() and len(np.unique(means)) > PROBES / 2
        return float(np.finfo(np.float32 if is_single and is_varied else float).eps)

    def _interpolate(self, probes: Floats, clock: Clock) -> None:
        """Let a polynomial stand in for each costly model that it matches at the probes."""
        columns = np.arange(len(self.units))
        for number, family, rows in self._by_family(probes):
            if family.is_costly:
                checks = probes[rows, 1 : len(family.ranges) + 1]
                interpolant = interpolate(
                    partial(self._curves, number, columns), checks, self.units, clock, NEEDED_ERROR
                )
                if interpolant.is_accurate or clock.expired:
                    self.interpolants[number] = interpolant
                    self.resolution = max(self.resolution, min(interpolant.error, SOLVER_ERROR) / self._magnitude)
                    self.blur = max(self.blur, self.resolution)

    def _survey(self, number: int, draws: int, rng: np.random.Generator, clock: Clock) -> Survey:
        family = self.families[number]
        box = family.box
        columns = union(spaced(self.size, SURVEYED_COLUMNS), self.targets[spaced(len(self.targets), SURVEYED_COLUMNS)])
        anchors = np.vstack([hypercube(LINES, len(box), rng) for _ in box.ranges])
        survey = Survey(
            lambda places: self._curves(number, columns, places) / self.units[columns],
            box,
            anchors,
            budget=min(SURVEYED_MEMBERS * draws, SURVEYED_CELLS // len(columns)),
            blur=self.blur * self._magnitude,
            rng=rng,
            clock=clock if family.is_costly and number not in self.interpolants else Clock(),
        )
        self._rulers |= {(number, axis): ruler for axis, ruler in enumerate(survey.rulers) if not ruler.is_even}
        return survey

    def _net(self, surveys: dict[int, Survey], draws: int, rng: np.random.Generator) -> Floats:
        """Add members on the surveyed lines to a sample, if the curves travel far along them."""
        length = max((survey.length for survey in surveys.values()), default=0)
        count = round(draws * np.clip(NET_PER_LENGTH * length, *NET_SIZES) / len(self.families))
        on_lines = [self._of_family(number, survey.places_on_lines(count // 3)) for number, survey in surveys.items()]
        return np.vstack([self._spread_out(count - count // 3 or 1, rng), *on_lines])

    def _spread_out(self, count: int, rng: np.random.Generator) -> Floats:
        """Return ``count`` members of each family, evenly spread on the rulers that there are so far."""
        numbers = np.arange(count * len(self.families)) % len(self.families)
        members = np.column_stack([numbers, hypercube(len(numbers), self.dimension, rng)])
        self._read(Ruler.places, members, members[:, 1:])
        return rng.permutation(members)

    def _read(self, method: Callable[[Ruler, Floats], Floats], members: Floats, out: Floats) -> Floats:
        """Overwrite ``out`` on the axes that have a ruler."""
        for (number, axis), ruler in self._rulers.items():
            rows = members[:, 0] == number
            out[rows, axis] = method(ruler, members[rows, 1 + axis])
        return out

    def _curves(self, number: int, columns: Indices, places: Floats) -> Floats:
        return self.values(self._of_family(number, places), columns)

    def _of_family(self, number: int, places: Floats) -> Floats:
        members = np.zeros((*places.shape[:-1], 1 + self.dimension))
        members[..., 0] = number
        members[..., 1 : 1 + places.shape[-1]] = places
        return members

    def _by_family(self, members: Floats) -> Iterator[tuple[int, Family, Indices | slice]]:
        for number, family in enumerate(self.families):
            yield number, family, slice(None) if len(self.families) == 1 else np.flatnonzero(members[:, 0] == number)


def hypercube(count: int, dimension: int, rng: np.random.Generator) -> Floats:
    """Return a Latin hypercube with some coordinates on the faces: the hardest members tend to be extreme."""
    strata = rng.permuted(np.tile(np.arange(count), (dimension, 1)), axis=1).T
    places = (strata + rng.random(strata.shape)) / count
    return np.where(rng.random(places.shape) < np.linspace(*FACE_SHARES, count)[:, None], places.round(), places)
