"""A fitted curve, with limits that hold at every target at once."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from .. import checks, plots
from ..arrays import Floats
from ..domain import Coordinates
from ..labels import Labels, listing, show
from .record import Report, described_rows

if TYPE_CHECKING:
    from matplotlib.axes import Axes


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
    observed
        The mean observation at each target, and NaN where there is none.
    certified
        False where the limits rest on a search or an approximation, not on a proof.
    """

    targets: Labels
    estimate: Floats
    lower: Floats
    upper: Floats
    observed: Floats
    delta: float
    noise: float
    runs: int
    method: str
    assumes: str
    fit: Mapping[Hashable, Any] = field(default_factory=dict)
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
        measured = np.flatnonzero(~np.isnan(self.observed))
        curves, observed = (self.estimate, self.lower, self.upper), (measured, self.observed[measured])
        return plots.band(*curves, self.targets, observed=observed, coordinates=self.coordinates, ax=ax)

    def _headlines(self) -> list[str]:
        level = f"{100 * (1 - self.delta):.12g}%" + ("" if self.certified else " (approximate)")
        lines = [f"{level} simultaneous band from {self.runs} runs with noise {self.noise:.6g} ({self.method})"]
        if unknown := np.count_nonzero(np.isinf(self.upper)):
            lines.append(f"Unbounded at {unknown} of {len(self.targets)} targets, which these runs cannot estimate")
        else:
            lines.append(f"Widest: {self.width:.6g}, at {show(self.targets[int((self.upper - self.lower).argmax())])}")
        if self.fit:
            values = (f"{value:.6g}" if isinstance(value, float) else show(value) for value in self.fit.values())
            lines.append("Fit: " + listing(f"{show(name)} = {value}" for name, value in zip(self.fit, values)))
        return [*lines, f"Assumes that {self.assumes}"]

    def _table(self) -> tuple[Labels, dict[str, Any]]:
        columns = {"estimate": self.estimate, "lower": self.lower, "upper": self.upper}
        return described_rows(self.targets, self.coordinates, range(len(self.targets)), **columns)
