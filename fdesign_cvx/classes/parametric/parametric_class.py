"""A class given by a model and the ranges of its parameters."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from copy import copy
from functools import cached_property
from typing import Any, Self, final

import numpy as np

from ... import checks
from ...arrays import Floats, Indices, Nu0, Seed
from ...clock import Clock
from ...description import Description
from ...domain import Domain
from ...errors import InputError, NotEstimableError, argument
from ...noise import Noise
from ..base import FunctionClass
from ..differences import Differences
from ..finite import FiniteClass
from ..model import Model, axis_name, model_facts
from ..oracle import Oracle
from ..protocols import Sensitivities
from ..weighted import WeightedClass
from .box import Ranges
from .family import Family
from .members import PROBES, Members, hypercube
from .prior import Draws, prior_of
from .search import PairSearch
from .starts import StartingPairs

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
        Returns one number for each point, or a row of them if a run gives several responses. It is quickest if it also
        works elementwise when every parameter is an array as long as the points, as NumPy formulas do. Any other
        model is interpolated over its ranges, where that can be done accurately.
    points : vector, matrix with a row for each point, DataFrame or Region
        Where one can measure.
    ranges
        For each parameter ``(low, high)``, a SciPy distribution, or a number if it is known. A distribution's range is
        its support if that is bounded, and otherwise its central 99%. V is the worst case over the ranges. As a prior,
        for `draw` and for the criteria D, A and I, a range is log-uniform if ``0 < 10 * low <= high`` and otherwise
        uniform, and a distribution is itself, cut to its range.
    targets
        What must be predicted, if not the curve at the points: other points, or a mapping from the name of each
        quantity of interest to a function of the parameters.
    draws
        The size of each model's sample, from which searches set out: by default 512, or 128 if a model is not
        elementwise.
    seed
        Of that sample.

    Attributes
    ----------
    families
        For each model its ``name``, the ``model``, the ``ranges`` that vary and the parameters that are ``fixed``.
    responses
        How many numbers a run gives.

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
            A column for each parameter. Every one is estimated, even if its column is constant. Such a column gives
            no range to fit within, so `confidence_band` then fits freely, as for `LinearClass.from_model`.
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
        super().__init__(first.domain, None if targets is first.domain and first.noise is None else targets)
        self.families = tuple(families)
        self.responses = first.curve.responses
        self._last_measured: tuple[Noise, Self] | None = None
        self._space: Members | None = None
        self._starts: StartingPairs | None = None
        usual = ELEMENTWISE_DRAWS if all(family.vectorised for family in families) else COSTLY_DRAWS
        self.draws = usual if draws is None else checks.whole("draws", draws, least=8, most=MOST_DRAWS)
        self._seed = seed if isinstance(seed, int) else int(np.random.default_rng(seed).integers(2**63))

    def _require_unknowns(self) -> None:
        if len(self.families) == 1 and not self.families[0].ranges:
            raise InputError(
                "Every parameter is fixed, so there is nothing to learn. Give a range for each one that is unknown; "
                f"or, to design at one guess, use {argument('LinearClass.from_model')}."
            )

    @property
    def space(self) -> Members:
        """The members as rows of numbers, for searches."""
        return self._space_within(Clock())

    def _space_within(self, clock: Clock) -> Members:
        """Members that were prepared in a hurry serve only until there is time again."""
        if self._space is None or (self._space.is_hurried and not clock.expired):
            self._space = Members(self.families, self.draws, np.random.default_rng(self._seed), clock)
        return self._space

    def _starts_within(self, clock: Clock) -> StartingPairs:
        members = self._space_within(clock)
        if self._starts is None or self._starts.members is not members:
            self._starts = StartingPairs(members, np.random.default_rng([self._seed, 1]))
        return self._starts

    @cached_property
    def sites(self) -> Self:
        """The class that has a point for each response at each point."""
        if self.responses == 1:
            return self
        sites = copy(self)
        sites.domain = self.families[0].curve.columns
        sites.responses = 1
        sites._last_measured = None
        sites.predicts_points = not self.families[0].targets[0]
        return sites

    def at(self, points: Any, *, targets: Any = None) -> Self:
        """Return the same class measured at other points. It keeps its targets, unless others are given."""
        domain = _checked_domain(points)
        return self._with([family.at(domain, domain if targets is points else targets) for family in self.families])

    def within(self, ranges: Mapping[str, Ranges]) -> Self:
        """Return the class of some of the models, each under its name, with its prior cut to smaller ranges."""
        return self._with([family.within(ranges[family.name]) for family in self.families if family.name in ranges])

    def measured(self, noise: Noise) -> Self:
        if self._last_measured is None or self._last_measured[0] is not noise:  # its survey is worth keeping
            self._last_measured = noise, self._with([family.measured(noise) for family in self.families])
        return self._last_measured[1]

    def _with(self, families: Sequence[Family]) -> Self:
        return self._of_families(families, self.draws, self._seed)

    def draw(self, count: int, *, seed: Seed = 0) -> FiniteClass:
        """Return ``count`` fresh members, drawn from the prior. Rivals take turns.

        With several responses, the table has a column for each at each point.
        """
        sites = self.sites
        targets = self.families[0].targets
        count = checks.whole("count", count, most=MOST_CELLS // (targets[-1] + 1))
        rng = np.random.default_rng(seed)
        table = self._table(
            np.arange(count) % len(self.families), lambda family, rows: family.prior.draw(len(rows), rng)
        )
        return FiniteClass(
            table[:, : len(sites.points)],
            targets=None if sites.predicts_points else table[:, targets],
            points=sites.domain,
            target_points=self.target_domain,
        )

    def sensitivities(self) -> Sensitivities | tuple[Sensitivities, ...]:
        """Return the derivatives under the scenarios of the prior; with rivals, those of each."""
        found = tuple(family.sensitivities() for family in self.families)
        return found if len(found) > 1 else found[0]

    def oracle(self, nu0: Nu0) -> Oracle:
        assert not callable(nu0)
        if self.responses > 1:
            return WeightedClass(self.sites, np.ones((len(self.points), self.responses)), self.domain).oracle(nu0)
        if not nu0:
            for family in self.families:
                family.require_estimable()
        return PairSearch(self, nu0, self._starts_within)

    def default_nu0(self, noise: float | None, runs: int) -> float:
        for family in self.families:
            try:
                family.require_estimable()
            except NotEstimableError:
                if not len(self.space.jumps):  # derivatives do not see what a jump reveals
                    raise
        return super().default_nu0(noise, runs)

    def largest_difference(self) -> float:
        """Return about the largest difference at a point, since ``nu0`` is in those units whatever the targets."""
        if not all(family.vectorised for family in self.families):  # a search would first have to interpolate
            rng = np.random.default_rng(self._seed)
            sites = np.tile(np.arange(len(self.sites.points)), (PROBES, 1))
            tables = [one.values(one.parameters(hypercube(PROBES, len(one.box), rng)), sites) for one in self.families]
            return float(np.ptp(np.vstack(tables), axis=0).max())
        if self.predicts_points:
            return super().largest_difference()
        return float(np.ptp(self.space.values(self.space.sample), axis=0).max())

    @final
    def hardest(self, weights: Floats, nu0: Nu0) -> Differences:
        return self.oracle(nu0).hardest(weights)

    def differences(self, witnesses: np.ndarray) -> tuple[Floats, Floats]:
        """Return a row for each witness: the difference at the sites, and at the targets."""
        members = witnesses.reshape(2 * len(witnesses), witnesses.shape[1] // 2)
        table = self._table(members[:, 0], lambda family, rows: members[rows, 1 : 1 + len(family.ranges)])
        h = table[::2] - table[1::2]
        return h[:, : len(self.sites.points)], h[:, self.families[0].targets]

    def _table(self, numbers: np.ndarray, parameters: Callable[[Family, Indices], Floats]) -> Floats:
        """Return all the columns of some members, given their families' numbers and a source of their parameters."""
        columns = np.arange(self.families[0].targets[-1] + 1)
        table = np.empty((len(numbers), len(columns)))
        for number, family in enumerate(self.families):
            rows = np.flatnonzero(numbers == number)
            table[rows] = family.values(parameters(family, rows), np.broadcast_to(columns, (len(rows), len(columns))))
        return table

    def members_of(self, witness: np.ndarray) -> tuple[Hashable, ...]:
        names = []
        for number, *parameters in witness.reshape(2, -1):
            family = self.families[int(number)]
            settings = ", ".join(f"{name}={value:.6g}" for name, value in zip(family.ranges, parameters))
            names.append(f"{family.name}({settings})")
        return tuple(names)

    def describe(self) -> Description:
        models = " or ".join(family.phrase() for family in self.families)
        responses = f" with {self.responses} responses each" * (self.responses > 1)
        targets = "" if self.sites.predicts_points else f", to predict {self.target_domain.span('target')}"
        facts = {
            "class": "parametric",
            "ranges": {family.name: {**family.ranges, **family.fixed} for family in self.families},
            "prior": {family.name: family.prior.facts() for family in self.families},
            "model values": {family.name: family.fingerprint for family in self.families},
        }
        line = f"The truth is {models}, on {self.domain.span()}{responses}{targets}"
        facts |= model_facts(family.model for family in self.families)
        return Description((line,), facts, axis_name(self.families[0].model))

    def __repr__(self) -> str:
        boxes = ((f"{family.name}: " if family.name else "") + str(family.box) for family in self.families)
        return f"ParametricClass({'; '.join(boxes)}; {len(self.points)} points)"


def _checked_domain(points: Any) -> Domain:
    domain = Domain.of(points)
    if len(domain) > MOST_POINTS:
        raise InputError(f"There are {len(domain):,} points; the limit is {MOST_POINTS:,}. Use a coarser grid.")
    return domain
