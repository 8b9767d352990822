"""A class given by a model and the ranges of its parameters."""

from collections.abc import Hashable, Mapping
from typing import Any, Self, final

import numpy as np

from ... import checks
from ...arrays import Floats, Nu0, Seed
from ...description import Description
from ...domain import Domain
from ...errors import InputError
from ..base import FunctionClass
from ..differences import Differences
from ..finite import FiniteClass
from ..model import Model, model_name
from ..oracle import Oracle
from .family import Family
from .members import Members
from .search import PairSearch
from .starts import random_starts

MOST_POINTS = 50_000
MOST_DRAWS = 20_000
MOST_CELLS = 500_000_000  # of a table of fresh members


class ParametricClass(FunctionClass):
    """The functions ``model(points, **parameters)``, for all parameters within their ranges.

    The hardest differences are found by a search over pairs of parameter values, nearly equal ones included. So a
    design's ``lower_bound`` is proved, but its ``value`` is the worst that the search found, and it is not
    ``certified``.

    Parameters
    ----------
    model
        Returns one number for each point. It is much quicker if it also works elementwise when every parameter is an
        array as long as the points, as NumPy formulas do.
    points : array of shape (points,) or (points, dimension), or DataFrame
        Where one can measure, and must predict.
    ranges
        For each parameter ``(low, high)``, a number that fixes it, or a SciPy distribution. V is a worst case, so a
        distribution only sets the range: its support if that is bounded, and otherwise its central 99%.
    draws
        The size of each model's sample, from which searches set out: by default 512, or 128 if a model is not
        elementwise.
    seed
        Of that sample.

    Attributes
    ----------
    families
        For each model its ``name``, the ``model``, the ``ranges`` that vary and the parameters that are ``fixed``.

    Examples
    --------
    >>> import numpy as np, fdesign_cvx as fd
    >>> ranges = {"top": (0.999, 1.001), "half": (1.999, 2.001)}
    >>> functions = fd.ParametricClass(fd.catalog.michaelis_menten, np.linspace(0, 4, 9), ranges)
    >>> fd.solve(functions, tol=1e-2).support
    [1.0, 4.0]
    """

    certified = False
    takes_functional = False

    def __init__(
        self, model: Model, points: Any, ranges: Mapping[str, Any], *, draws: int | None = None, seed: Seed = 0
    ) -> None:
        self._build({"": (model, ranges)}, points, draws, seed)

    @classmethod
    def from_rivals(
        cls,
        rivals: Mapping[str, tuple[Model, Mapping[str, Any]]],
        points: Any,
        *,
        draws: int | None = None,
        seed: Seed = 0,
    ) -> Self:
        """Make one class of several models, so that a design also tells them apart.

        ``rivals`` maps each model's name to ``(model, ranges)``.
        """
        pairs = rivals.values() if isinstance(rivals, Mapping) else ()
        if not pairs or not all(isinstance(pair, tuple | list) and len(pair) == 2 for pair in pairs):
            raise InputError("rivals must map each model's name to (model, ranges).")
        functions = cls.__new__(cls)
        functions._build(rivals, points, draws, seed)
        return functions

    def _build(self, rivals: Mapping[str, Any], points: Any, draws: int | None, seed: Seed) -> None:
        domain = Domain.of(points)
        if len(domain) > MOST_POINTS:
            raise InputError(f"There are {len(domain):,} points; the limit is {MOST_POINTS:,}. Use a coarser grid.")
        super().__init__(domain)
        self.families = tuple(Family(name, model, domain, ranges) for name, (model, ranges) in rivals.items())
        usual = 512 if all(family.vectorised for family in self.families) else 128
        self.draws = usual if draws is None else checks.whole("draws", draws, least=8, most=MOST_DRAWS)
        rng = np.random.default_rng(seed)
        self.space = Members(self.families, self.draws, rng)
        self._starts = random_starts(self.space, rng)

    def draw(self, count: int, *, seed: Seed = 0) -> FiniteClass:
        """Return ``count`` fresh members, with each parameter uniform over its range and rivals taking turns."""
        count, rng = checks.whole("count", count, most=MOST_CELLS // len(self.points)), np.random.default_rng(seed)
        values = np.empty((count, len(self.points)))
        for number, family in enumerate(self.families):
            rows = values[number :: len(self.families)]
            parameters = rng.uniform(family.low, family.high, (len(rows), len(family.low)))
            rows[:] = family.values(parameters, np.broadcast_to(np.arange(len(self.points)), rows.shape))
        return FiniteClass(values, points=self.domain)

    def oracle(self, nu0: Nu0) -> Oracle:
        assert not callable(nu0)
        return PairSearch(self, nu0, self.space, self._starts)

    @final
    def hardest(self, weights: Floats, nu0: Nu0) -> Differences:
        return self.oracle(nu0).hardest(weights)

    def members_of(self, witness: np.ndarray) -> tuple[Hashable, ...]:
        names = []
        for number, *parameters in witness.reshape(2, -1):
            family = self.families[int(number)]
            settings = ", ".join(f"{name}={value:.6g}" for name, value in zip(family.ranges, parameters))
            names.append(f"{family.name}({settings})")
        return tuple(names)

    def describe(self) -> Description:
        models = " or ".join(
            f"{family.name or model_name(family.model)} with {_box(family)}" for family in self.families
        )
        ranges = {family.name: {**family.ranges, **family.fixed} for family in self.families}
        return Description((f"The truth is {models}, on {self._places()}",), {"class": "parametric", "ranges": ranges})

    def __repr__(self) -> str:
        boxes = ((f"{family.name}: " if family.name else "") + _box(family) for family in self.families)
        return f"ParametricClass({'; '.join(boxes)}; {len(self.points)} points)"


def _box(family: Family) -> str:
    return ", ".join(f"{name} in [{low:.4g}, {high:.4g}]" for name, (low, high) in family.ranges.items())
