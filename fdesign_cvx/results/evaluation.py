"""The score of a given design."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

from .. import plots
from ..arrays import Floats, Nu0
from ..labels import Labels, show
from .design import LOSS_NAMES
from .record import Coordinates, Report, described_rows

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
class Evaluation(Report):
    """How well given weights do.

    Attributes
    ----------
    value
        The loss, which may be infinite.
    pointwise
        V at each target: for a linear class, the variance of the prediction there.
    hardest
        Where `pointwise` is largest; None if all the members agree on the targets.
    """

    value: float
    pointwise: Floats
    hardest: Hardest | None
    targets: Labels
    nu0: Nu0
    criterion: str = "G"
    certified: bool = True
    coordinates: Coordinates = field(default_factory=dict)

    def plot(self, *, optimum: float | None = None, ax: "Axes | None" = None) -> "Axes":
        """Draw V at each target, against the ``optimum`` V* if it is given, and return the Axes."""
        return plots.pointwise(self.pointwise, self.targets, optimum=optimum, coordinates=self.coordinates, ax=ax)

    def _headlines(self) -> list[str]:
        nu0 = "a function" if callable(self.nu0) else f"{self.nu0:.6g}"
        found = "" if self.certified else " (the worst that a search found)"
        lines = [f"{LOSS_NAMES[self.criterion]} = {self.value:.7g} with nu0 = {nu0}{found}"]
        return lines + ([f"Hardest: {self.hardest}"] if self.hardest else [])

    def _table(self) -> tuple[Labels, dict[str, Any]]:
        return described_rows(self.targets, self.coordinates, range(len(self.targets)), V=self.pointwise)
