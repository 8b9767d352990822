"""The protocol between function classes and everything that uses them."""

from abc import ABC, abstractmethod
from collections.abc import Hashable
from types import MappingProxyType
from typing import Any

import numpy as np

from .. import checks
from ..arrays import Floats, Nu0, reciprocal
from ..errors import InputError
from ..labels import Labels
from ..results import Hardest
from ..results.record import Coordinates
from .differences import Differences


class FunctionClass(ABC):
    """A class of functions on finitely many points. Subclass it and write `hardest` to add your own.

    Parameters
    ----------
    points
        The labels of the points that can be measured.
    targets
        The labels of the places that must be predicted; by default the points.

    Attributes
    ----------
    certified
        Set it to False if `hardest` is a search that may miss the hardest difference.
    """

    certified = True
    criteria: tuple[str, ...] = ("G",)
    takes_functional = True
    _target_coordinates: Coordinates = MappingProxyType({})

    def __init__(self, points: Labels, targets: Labels | None = None, coordinates: Coordinates | None = None) -> None:
        self.points: Labels = points if isinstance(points, range) else tuple(points)
        self.target_points = self.points if targets is None else targets
        self.coordinates = dict(coordinates or {})

    @abstractmethod
    def hardest(self, weights: Floats, nu0: Nu0) -> Differences:
        """Return differences among which one maximises ``max_targets h**2 / (nu0(h) + weights @ h**2)``.

        The more nearly hardest ones come with it, the fewer rounds a solve takes; the hardest for each target is
        ideal. The weights are non-negative, but need not sum to 1.
        """

    def oracle(self, nu0: Nu0, client: Any = None) -> "Oracle":
        """Start a run of questions with one ``nu0``. Override it to keep work from one question to the next."""
        return Oracle(self, nu0)

    def members_of(self, witness: np.ndarray) -> tuple[Hashable, ...]:
        """Name the members behind a row of `Differences.witnesses`, if they have names."""
        return ()

    def name_hardest(self, differences: Differences, row: int) -> Hardest:
        """Name one of the differences, and the target where it peaks."""
        return Hardest(self.members_of(differences.witnesses[row]), self.target_points[differences.where[row]])

    def worst(self, differences: Differences, weights: Floats) -> tuple[float, str]:
        """Return the largest V among some differences, and the name of the one that has it."""
        if not len(differences):
            return 0.0, ""
        payoffs = differences.payoffs(weights)
        return reciprocal(payoffs.min()), str(self.name_hardest(differences, int(payoffs.argmin())))

    @property
    def target_coordinates(self) -> Coordinates:
        """The columns that describe the targets, as `coordinates` describe the points."""
        return self.coordinates if self.target_points is self.points else self._target_coordinates

    def default_nu0(self, noise: float | None, runs: int) -> float:
        """Return the ``nu0`` of an experiment: the variance of the mean of its runs, else ``1e-4 * max h**2``."""
        return noise * noise / runs if noise is not None else 1e-4 * (largest := self.largest_difference()) * largest

    def largest_difference(self) -> float:
        """Return the largest absolute difference between two members at a target."""
        return float(self.hardest(np.zeros(len(self.points)), 1.0).peaks.max(initial=0))


class Oracle:
    """A run of questions to one class with one ``nu0``."""

    #: The dearer a question, the more spare differences a solver should ask for in the hope of saving one.
    worth_asking = 0

    def __init__(self, functions: FunctionClass, nu0: Nu0) -> None:
        self.functions, self.nu0 = functions, nu0

    def hardest(self, weights: Floats, count: int = 1, floor: float = 0.0, *, varied: bool = False) -> Differences:
        """Return differences that include a hardest one.

        The rest are hints: about ``count`` are wanted; some difference is known to have ``V >= floor``; and
        ``varied`` ones are of more use than the very next hardest.
        """
        found = self.functions.hardest(weights, self.nu0)
        if not isinstance(found, Differences) or found.width != len(weights):
            name = type(self.functions).__name__
            raise InputError(f"{name}.hardest must return Differences.of(rows, nu0), with a column for each point.")
        return found

    def guess(self, weights: Floats, near: Differences | None, count: int, floor: float = 0.0) -> Differences | None:
        """Return hard differences found cheaply, from ``near`` if given; None if nothing is cheaper than `hardest`."""
        return None

    def pointwise(self, weights: Floats) -> Floats:
        """Return V at each target, from the differences that `hardest` returns."""
        found = self.hardest(weights)
        with np.errstate(all="ignore"):
            ratios = 1 / found.payoffs(weights)
            if self.functions.target_points is self.functions.points:
                return np.fmax.reduce(found.squares() * ratios[:, None], axis=0, initial=0.0)  # 0 / 0 counts as 0
        values = np.zeros(len(self.functions.target_points))
        np.maximum.at(values, found.where, ratios)
        return values


def checked_problem(functions: Any, nu0: Any, criterion: Any = "G") -> Nu0:
    """Check the arguments that every verb takes, and return ``nu0``."""
    if not isinstance(functions, FunctionClass):
        raise InputError(
            f"Expected a function class, not {type(functions).__name__}. Wrap it: FiniteClass(table) if the rows "
            "are functions, or LinearClass(features) if the rows are points."
        )
    name = type(functions).__name__
    checks.choice(f"The criterion for a {name}", criterion, functions.criteria)
    if callable(nu0) and not functions.takes_functional:
        raise InputError(f"nu0 must be a number for a {name}; only finite classes take a function.")
    return nu0 if callable(nu0) else checks.number("nu0", nu0)
