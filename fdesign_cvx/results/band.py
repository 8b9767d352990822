"""A fitted curve, with limits that hold at every target at once."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from .. import checks, plots
from ..arrays import Floats, Indices
from ..description import Description
from ..domain import Coordinates, Domain
from ..labels import Labels, show
from ..noise import Noise
from .record import Report, described_rows

if TYPE_CHECKING:
    from matplotlib.axes import Axes

SHOWN_PARAMETERS = 40


class Measured(NamedTuple):
    """The distinct ``points`` that were measured, how many runs each had, and their mean observation."""

    points: Domain
    counts: Indices
    means: Floats


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Band(Report):
    """With probability ``1 - delta``, ``lower <= truth <= upper`` at all the targets together.

    Attributes
    ----------
    estimate, lower, upper
        One value for each target. Where the observations say nothing, they are NaN, ``-inf`` and ``inf``.
    assumes
        What must be true for the probability to hold.
    fit
        What was fitted: the nearest member's name, the coefficients or the parameters.
    standard_errors
        Of each coefficient or parameter in `fit` that was estimated; infinite if the runs do not determine it.
    at_limits
        The parameters in `fit` that a limit of their range stopped.
    coding
        In words, the coded units of the coefficients if they have any, as those of a formula on a `Region` do.
    natural_fit
        In that case, each coefficient in the factors' own units, with its standard error.
    region
        In words, the region of which the targets are a grid; None if they were listed.
    noise, noise_df
        The standard deviation of one run if it is constant, and otherwise the `Noise`. If it was estimated,
        ``noise_df`` holds the degrees of freedom; else None.
    observed
        The mean observation at each target, and NaN where there is none.
    measured
        The mean observations wherever they were made, at targets or not.
    certified
        False where the limits rest on a search or an approximation, not on a proof.
    """

    targets: Labels
    estimate: Floats
    lower: Floats
    upper: Floats
    observed: Floats
    measured: Measured
    delta: float
    noise: float | Noise
    noise_df: int | None = None
    runs: int
    method: str
    assumes: str
    fit: Mapping[Hashable, Any] = field(default_factory=dict)
    standard_errors: Mapping[Hashable, float] = field(default_factory=dict)
    at_limits: tuple[Hashable, ...] = ()
    coding: str = ""
    natural_fit: Mapping[Hashable, tuple[float, float]] = field(default_factory=dict)
    region: str | None = None
    problem: Description = field(default_factory=Description)
    certified: bool = True
    coordinates: Coordinates = field(default_factory=dict)

    @property
    def width(self) -> float:
        """The largest distance from `lower` to `upper`."""
        return float((self.upper - self.lower).max())

    def covers(self, curve: Any) -> bool:
        """Say whether a curve, given by its value at each target, lies inside the band everywhere."""
        values = checks.vector("curve", curve, len(self.targets))
        return bool(((self.lower <= values) & (values <= self.upper)).all())

    def plot(self, *, ax: "Axes | None" = None) -> "Axes":
        """Draw the estimate within the band, with the mean observations, and return the Axes."""
        positions = np.flatnonzero(~np.isnan(self.observed))
        settings = self.measured.points.coordinates
        is_on_same_axes = bool(self.coordinates) and set(self.coordinates) <= set(settings)
        ax = plots.band(
            self.estimate,
            self.lower,
            self.upper,
            self.targets,
            observed=(positions, self.observed[positions]),
            measured=(_with_named_responses(settings), self.measured.means) if is_on_same_axes else None,
            coordinates=_with_named_responses(self.coordinates),
            ax=ax,
        )
        return plots.canvas.named(ax, self.problem.axis)

    def _headlines(self) -> list[str]:
        level = f"{100 * (1 - self.delta):.12g}%" + ("" if self.certified else " (approximate)")
        return [
            f"{level} simultaneous band from {self._runs()} ({self.method})",
            *self.problem.lines,
            *self._noise_lines(),
            self._width_line(),
            *self._fit_lines(),
            *self._natural_lines(),
            f"Assumes that {self.assumes}",
        ]

    def _runs(self) -> str:
        points = self.measured.points
        kind = "observation" if "response" in points.coordinates else "run"
        places = len(set(points.labels))
        return f"{self.runs} {kind}{'s' * (self.runs != 1)} at {places} point{'s' * (places != 1)}"

    def _noise_lines(self) -> tuple[str, ...]:
        if isinstance(self.noise, Noise):
            return self.noise.describe().lines
        origin = "as given" if self.noise_df is None else f"estimated (degrees of freedom: {self.noise_df})"
        return (f"Noise: standard deviation {self.noise:.6g}, {origin}",)

    def _width_line(self) -> str:
        if unknown := np.count_nonzero(np.isinf(self.upper - self.lower) | np.isnan(self.estimate)):
            return f"Unbounded at {unknown} of {len(self.targets)} targets, which these runs cannot estimate"
        widest = Domain(self.targets, self.coordinates).name(int((self.upper - self.lower).argmax()))
        return f"Widest: {self.width:.6g}, at {show(widest)}"

    def _fit_lines(self) -> list[str]:
        lines = []
        for name, value in list(self.fit.items())[:SHOWN_PARAMETERS]:
            line = _estimate_line(name, value, self.standard_errors.get(name))
            if name in self.at_limits:
                line += ", at a limit of its range: the band holds only if the truth is not beyond it"
            lines.append(line)
        if hidden := len(self.fit) - len(lines):
            lines.append(f"... and {hidden} more; see fit and standard_errors")
        heading = f"Fit, in coded units ({self.coding}):" if self.coding else "Fit:"
        if len(lines) <= 1:
            return [f"{heading} {line}" for line in lines]
        return [heading, *(f"  {line}" for line in lines)]

    def _natural_lines(self) -> list[str]:
        if len(self.natural_fit) > SHOWN_PARAMETERS:
            return ["For the fit in the factors' own units, see natural_fit"]
        lines = [f"  {_estimate_line(name, *estimate)}" for name, estimate in self.natural_fit.items()]
        return ["The same, in the factors' own units:", *lines] if lines else []

    def _table(self) -> tuple[Labels, dict[str, Any]]:
        columns: dict[str, Any] = {"estimate": self.estimate, "lower": self.lower, "upper": self.upper}
        return described_rows(
            self.targets, self.coordinates, range(len(self.targets)), self.region is not None, **columns
        )


def coding_phrase(shares: Sequence[str]) -> str:
    """Say what coded units are, given the names of a mixture's shares."""
    return "a range runs from -1 to 1" + "; shares are pseudo-components" * bool(shares)


def _estimate_line(name: Hashable, value: Any, error: float | None) -> str:
    line = f"{show(name)} = " + (f"{value:.6g}" if isinstance(value, float) else show(value))
    return line if error is None else f"{line} (standard error {error:.4g})"


def _with_named_responses(coordinates: Coordinates) -> Coordinates:
    """Make the numbers of a model's responses text, so that each is drawn as a curve of its own."""
    if "response" not in coordinates:
        return coordinates
    return {**coordinates, "response": np.array([f"no. {number}" for number in coordinates["response"]])}
