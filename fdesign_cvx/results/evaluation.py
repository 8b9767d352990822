"""The score of a given design."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

from .. import plots
from ..arrays import Floats
from ..domain import Coordinates
from ..labels import Labels, show
from .design import Scored
from .record import described_rows

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class Hardest(NamedTuple):
    """Where V is reached: the two members, as far as the class can name them, and the target."""

    members: tuple[Any, ...]
    target: Any

    def __str__(self) -> str:
        names = " against ".join(show(member) for member in self.members)
        return f"{names}, at {show(self.target)}" if names else f"at {show(self.target)}"


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Evaluation(Scored):
    """How well given weights do.

    Attributes
    ----------
    value
        The loss, which may be infinite.
    pointwise
        V at each target: for a linear class, the variance of the prediction there.
    hardest
        Where `pointwise` is largest; None if all the members agree on the targets.
    runs
        How many runs the design has, if it was given in whole runs.
    """

    pointwise: Floats
    hardest: Hardest | None
    targets: Labels
    runs: int | None = None
    coordinates: Coordinates = field(default_factory=dict)

    _find_optimum: Callable[[], float] | None = None

    @cached_property
    def optimum(self) -> float:
        """No weights have a smaller loss. It takes a solve, so it is worked out when first wanted."""
        assert self._find_optimum is not None
        return self._find_optimum()

    @property
    def efficiency(self) -> float:
        """``optimum / value``: the share of these runs that the best weights would need for the same loss."""
        if self.value == float("inf"):
            return 0.0
        return min(self.optimum / self.value, 1.0) if self.value > 0 else 1.0

    def __getstate__(self) -> dict[str, Any]:
        """Leave the class behind: it may be large, or hold a model that cannot be pickled."""
        solved = {"optimum": self.optimum} if 0 < self.value < float("inf") else {"optimum": 0.0}
        return vars(self) | solved | {"_find_optimum": None}

    def plot(self, *, optimum: float | None = None, ax: "Axes | None" = None) -> "Axes":
        """Draw V at each target, against the ``optimum`` V* if it is given, and return the Axes."""
        ax = plots.pointwise(self.pointwise, self.targets, optimum=optimum, coordinates=self.coordinates, ax=ax)
        return plots.canvas.named(ax, self.problem.axis)

    def _headlines(self) -> list[str]:
        lines = [*self.problem.lines, self._value_line(), *self._caveat_lines()]
        lines.append(f"Efficiency: {100 * self.efficiency:.4g}% of the best weights, with no limits on them")
        lines += self._error_lines(of_runs=self.runs is not None)
        return lines + ([f"Hardest: {self.hardest}"] if self.hardest else [])

    def _table(self) -> tuple[Labels, dict[str, Any]]:
        return described_rows(self.targets, self.coordinates, range(len(self.targets)), V=self.pointwise)
