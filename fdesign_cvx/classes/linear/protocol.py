"""What the solvers and the planner ask of a class that is linear in its features."""

from typing import Protocol, runtime_checkable

from ...arrays import Floats, Nu0
from ..base import FunctionClass
from .whitening import WhitenedFeatures


@runtime_checkable
class Linear(Protocol):
    """A class whose designs are judged by one information matrix."""

    features: Floats  #: A row for each point.
    targets: Floats  #: A row for each target.

    def after(self, rows: Floats) -> FunctionClass:
        """Return a class with the same targets, whose points are some rows of features and then its own."""

    def whitened(self, nu0: Nu0, *, for_predictions: bool = True) -> WhitenedFeatures:
        """Return well-conditioned coordinates. Those that serve only predictions may leave out unused directions."""

    def require_estimable(self, whitened: WhitenedFeatures) -> None:
        """Raise if no design can estimate every target."""

    def describe_aliases(self, whitened: WhitenedFeatures) -> str:
        """Say which features depend on which."""
