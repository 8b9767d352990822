"""What every function class is."""

from abc import ABC, abstractmethod
from collections.abc import Hashable
from typing import Any

import numpy as np

from ..arrays import Floats, Nu0, reciprocal
from ..description import Description
from ..domain import Coordinates, Domain
from ..errors import InputError, argument
from ..labels import Labels
from ..noise import Noise
from ..results import Hardest
from .differences import Differences
from .oracle import Oracle
from .protocols import Listed

NEGLIGIBLE = 1e-4  # without a noise, a squared difference below this share of the largest hardly counts in a plan


class FunctionClass(ABC):
    """A class of functions on finitely many points. Subclass it and write `hardest` to add your own.

    Parameters
    ----------
    points
        The labels of the points that can be measured.
    targets
        The labels of the places that must be predicted; by default the points.
    coordinates
        Columns that describe the points, by name.

    Attributes
    ----------
    certified
        Set it to False if `hardest` is a search that may miss the hardest difference.
    takes_functional
        Set it to False if ``nu0`` must be a number.
    domain, target_domain
        The points and the targets, with their settings.
    predicts_points
        Whether what must be predicted is just what can be measured.
    """

    certified = True
    takes_functional = True

    def __init__(
        self, points: Labels | Domain, targets: Labels | Domain | None = None, coordinates: Coordinates | None = None
    ) -> None:
        self.domain = Domain.labelled(points, coordinates)
        self.target_domain = self.domain if targets is None else Domain.labelled(targets)
        self.predicts_points = targets is None

    def __init_subclass__(cls, **options: Any) -> None:
        """Enforce `typing.final`: the fast paths do not call such a method, so an override would go unheard."""
        super().__init_subclass__(**options)
        for name in vars(cls):
            if getattr(getattr(super(cls, cls), name, None), "__final__", False):
                raise TypeError(
                    f"{cls.__name__} overrides {name}, but its base is solved and checked straight from its data, so "
                    "that would be ignored. Subclass FunctionClass, or give the verbs `noise` or `targets`."
                )

    @abstractmethod
    def hardest(self, weights: Floats, nu0: Nu0) -> Differences:
        """Return differences among which one maximises ``max_targets h**2 / (nu0(h) + weights @ h**2)``.

        The more nearly hardest ones come with it, the fewer rounds a solve takes; the hardest for each target is
        ideal. The weights are non-negative, but need not sum to 1.
        """

    def oracle(self, nu0: Nu0) -> Oracle:
        """Start a run of questions with one ``nu0``. Override it to keep work from one question to the next."""
        return Oracle(self, nu0)

    def distributed_oracle(self, nu0: Nu0, client: Any) -> Oracle:
        """Return an oracle that works on a Dask cluster, if the class has a use for one."""
        return self.oracle(nu0)

    @property
    def points(self) -> Labels:
        return self.domain.labels

    @property
    def target_points(self) -> Labels:
        return self.target_domain.labels

    @property
    def coordinates(self) -> Coordinates:
        return self.domain.coordinates

    def describe(self) -> Description:
        """Say what the class is and what it assumes. Summaries show the lines; `verify` compares the facts."""
        name = type(self).__name__
        return Description((f"The truth is a member of {name}, on {self._places()}",), {"class": name})

    def _places(self, kind: str = "point") -> str:
        """Name the points, and the targets if they are others."""
        targets = "" if self.predicts_points else f", to predict {self.target_domain.span('target')}"
        return self.domain.span(kind) + targets

    def measured(self, noise: Noise) -> "FunctionClass":
        """Return the class as it is seen through a noise that is not constant; see `Noise`."""
        from .finite import FiniteClass
        from .weighted import WeightedClass

        if not noise.depends_on_mean:
            return WeightedClass(self, noise.precision(np.zeros((1, len(self.points)))).T)
        if isinstance(self, Listed):
            return FiniteClass.of(self).measured(noise)
        raise InputError(
            f"This {argument('noise')} depends on the mean, but {type(self).__name__} has only differences. Give "
            "one number for each point, or list the members in a FiniteClass."
        )

    def members_of(self, witness: np.ndarray) -> tuple[Hashable, ...]:
        """Name the members behind a row of `Differences.witnesses`, if they have names."""
        return ()

    def name_hardest(self, differences: Differences, row: int) -> Hardest:
        """Name one of the differences, and the target where it peaks."""
        members = self.members_of(differences.witnesses[row])
        return Hardest(members, self.target_domain.name(int(differences.where[row])))

    def worst(self, differences: Differences, weights: Floats) -> tuple[float, str]:
        """Return the largest V among some differences, and the name of the one that has it."""
        if not len(differences):
            return 0.0, ""
        payoffs = differences.payoffs(weights)
        return reciprocal(payoffs.min()), str(self.name_hardest(differences, int(payoffs.argmin())))

    def default_nu0(self, noise: float | None, runs: int) -> float:
        """Return the ``nu0`` of an experiment: the variance of the mean of its runs, else ``1e-4 * max h**2``."""
        if noise is not None:
            return noise * noise / runs
        largest = self.largest_difference()
        return NEGLIGIBLE * largest * largest

    def largest_difference(self) -> float:
        """Return the largest absolute difference between two members at a target."""
        return float(self.hardest(np.zeros(len(self.points)), 1.0).peaks.max(initial=0))


def require_class(functions: Any) -> None:
    """Check the first argument of every verb."""
    if not isinstance(functions, FunctionClass):
        raise InputError(
            f"Expected a function class, not {type(functions).__name__}. Wrap it: FiniteClass(table) if the rows "
            "are functions, or LinearClass(features) if the rows are points."
        )
