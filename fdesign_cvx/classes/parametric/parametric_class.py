"""A class given by a model and the ranges of its parameters."""

from collections.abc import Hashable, Mapping, Sequence
from functools import cached_property
from typing import Any, Self, final

import numpy as np

from ... import checks
from ...arrays import Floats, Nu0, Seed
from ...description import Description
from ...domain import Domain
from ...errors import InputError, argument
from ..base import FunctionClass
from ..differences import Differences
from ..finite import FiniteClass
from ..model import Model, model_name
from ..oracle import Oracle
from ..protocols import Sensitivities
from .box import Ranges
from .family import Family
from .members import Members
from .prior import Draws, prior_of
from .search import PairSearch
from .starts import Starts, random_starts

MOST_POINTS = 50_000
MOST_DRAWS = 20_000
ELEMENTWISE_DRAWS = 512
COSTLY_DRAWS = 128  # where each member takes a call of its own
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
        self,
        model: Model,
        points: Any,
        ranges: Mapping[str, Any],
        *,
        targets: Any = None,
        draws: int | None = None,
        seed: Seed = 0,
    ) -> None:
        family = Family.of("", model, _checked_domain(points), *prior_of(ranges), targets)
        self._build([family], draws, seed)
        self._require_unknowns()

    @classmethod
    def from_rivals(
        cls,
        rivals: Mapping[str, tuple[Model, Mapping[str, Any]]],
        points: Any,
        *,
        targets: Any = None,
        draws: int | None = None,
        seed: Seed = 0,
    ) -> Self:
        """Make one class of several models, so that a design also tells them apart.

        ``rivals`` maps each model's name to ``(model, ranges)``. A quantity among the ``targets`` may map each
        model's name to a function of its own.
        """
        pairs = rivals.values() if isinstance(rivals, Mapping) else ()
        if not pairs or not all(isinstance(pair, tuple | list) and len(pair) == 2 for pair in pairs):
            raise InputError("rivals must map each model's name to (model, ranges).")
        domain = _checked_domain(points)
        families = [
            Family.of(name, model, domain, *prior_of(ranges), targets) for name, (model, ranges) in rivals.items()
        ]
        if len({family.curve.responses for family in families}) > 1:
            counts = ", ".join(f"{family.name} has {family.curve.responses}" for family in families)
            raise InputError(f"Rival models must have as many responses as each other, but {counts}.")
        functions = cls._of_families(families, draws, seed)
        functions._require_unknowns()
        return functions

    @classmethod
    def from_draws(
        cls, model: Model, points: Any, draws: Any, *, weights: Any = None, targets: Any = None, seed: Seed = 0
    ) -> Self:
        """Make the class whose prior is a list of scenarios, or a sample from a posterior.

        Means over the prior are taken over the rows. Worst cases, such as V, are taken over the smallest box that
        holds them.

        Parameters
        ----------
        draws : DataFrame
            A column for each parameter. Every one is estimated, even if its column is constant.
        weights
            The rows' probabilities, up to a factor; by default they are equal.

        Examples
        --------
        >>> import pandas as pd, fdesign_cvx as fd
        >>> draws = pd.DataFrame({"top": [1, 2], "half": [0.5, 3]})
        >>> fd.ParametricClass.from_draws(fd.catalog.michaelis_menten, [1, 2, 4], draws)
        ParametricClass(top in [1, 2], half in [0.5, 3]; 3 points)
        """
        family = Family.of("", model, _checked_domain(points), Draws.of(draws, weights), {}, targets)
        return cls._of_families([family], None, seed)

    @classmethod
    def _of_families(cls, families: Sequence[Family], draws: int | None, seed: Seed) -> Self:
        functions = cls.__new__(cls)
        functions._build(families, draws, seed)
        return functions

    def _build(self, families: Sequence[Family], draws: int | None, seed: Seed) -> None:
        first = families[0]
        targets = first.predicted.output.columns
        super().__init__(first.domain, None if targets is first.domain else targets)
        self.families = tuple(families)
        self.responses = first.curve.responses
        usual = ELEMENTWISE_DRAWS if all(family.vectorised for family in families) else COSTLY_DRAWS
        self.draws = usual if draws is None else checks.whole("draws", draws, least=8, most=MOST_DRAWS)
        self._seed = seed if isinstance(seed, int) else int(np.random.default_rng(seed).integers(2**63))

    def _require_unknowns(self) -> None:
        if len(self.families) == 1 and not self.families[0].ranges:
            raise InputError(
                "Every parameter is fixed, so there is nothing to learn. Give a range for each one that is unknown; "
                f"or, to design at one guess, use {argument('LinearClass.from_model')}."
            )

    @cached_property
    def space(self) -> Members:
        """The members as rows of numbers, for searches."""
        return Members(self.families, self.draws, np.random.default_rng(self._seed))

    @cached_property
    def _starts(self) -> Starts:
        return random_starts(self.space, np.random.default_rng([self._seed, 1]))

    def at(self, points: Any, *, targets: Any = None) -> Self:
        """Return the same class measured at other points. It keeps its targets, unless others are given."""
        domain = _checked_domain(points)
        families = [family.at(domain, domain if targets is points else targets) for family in self.families]
        return self._of_families(families, self.draws, self._seed)

    def within(self, ranges: Mapping[str, Ranges]) -> Self:
        """Return the class of some of the models, each under its name, with its prior cut to smaller ranges."""
        families = [family.within(ranges[family.name]) for family in self.families if family.name in ranges]
        return self._of_families(families, self.draws, self._seed)

    def draw(self, count: int, *, seed: Seed = 0) -> FiniteClass:
        """Return ``count`` fresh members, drawn from the prior. Rivals take turns."""
        if self.responses > 1:
            raise InputError(f"A table has one value at each point, but the model has {self.responses} responses.")
        count = checks.whole("count", count, most=MOST_CELLS // max(len(self.points), len(self.target_points)))
        rng = np.random.default_rng(seed)
        values = np.empty((count, len(self.points)))
        targets = None if self.predicts_points else np.empty((count, len(self.target_points)))
        for number, family in enumerate(self.families):
            rows = slice(number, None, len(self.families))
            parameters = family.prior.draw(len(values[rows]), rng)
            values[rows] = family.observed.table(parameters)
            if targets is not None:
                targets[rows] = family.predicted.table(parameters)
        return FiniteClass(values, targets=targets, points=self.domain, target_points=self.target_domain)

    def sensitivities(self) -> Sensitivities | tuple[Sensitivities, ...]:
        """Return the derivatives under the scenarios of the prior; with rivals, those of each."""
        found = tuple(family.sensitivities() for family in self.families)
        return found if len(found) > 1 else found[0]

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
            f"{family.name or model_name(family.model)} with {', '.join(family.prior.phrases())}"
            for family in self.families
        )
        ranges = {family.name: {**family.ranges, **family.fixed} for family in self.families}
        return Description((f"The truth is {models}, on {self._places()}",), {"class": "parametric", "ranges": ranges})

    def __repr__(self) -> str:
        boxes = ((f"{family.name}: " if family.name else "") + str(family.box) for family in self.families)
        return f"ParametricClass({'; '.join(boxes)}; {len(self.points)} points)"


def _checked_domain(points: Any) -> Domain:
    domain = Domain.of(points)
    if len(domain) > MOST_POINTS:
        raise InputError(f"There are {len(domain):,} points; the limit is {MOST_POINTS:,}. Use a coarser grid.")
    return domain
