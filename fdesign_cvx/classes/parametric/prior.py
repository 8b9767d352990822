"""What is believed of a model's parameters before the experiment, and rules that average over it."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from itertools import compress
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from ... import checks
from ...arrays import GOLDEN_RATIO, Floats, spaced
from ...errors import InputError, argument
from ...labels import is_frame
from .box import Box, Ranges
from .quadrature import gauss_rule, node_counts, sobol_shares

TAIL = 0.005  # of an unbounded distribution, cut off at each end
FINE_NODES = 200  # of the discrete measure from which a Gauss rule is built
QUARTILES = np.array([0.25, 0.5, 0.75])
CONSTANT_MARGIN = 1e-3  # of its value: the room for derivatives on either side of a column of draws that never varies

#: From rows of parameter values to a model's values and its derivatives.
Derivatives = Callable[[Floats], tuple[Floats, Floats]]


class Scenarios(NamedTuple):
    """Parameter values, a row for each scenario, and their probabilities."""

    parameters: Floats
    weights: Floats


class Prior(ABC):
    """A distribution on a ``box`` of parameters."""

    box: Box
    #: True if the scenarios are the prior itself, and do not merely stand for it.
    is_listed = False
    #: The parameters that are to be estimated, though nothing says how far they may be from their one value.
    constants: tuple[str, ...] = ()

    def tuned_to(self, derivatives: Derivatives) -> "Prior":
        """Return the same prior, with as many `scenarios` as a model with these derivatives needs."""
        return self

    @property
    @abstractmethod
    def scenarios(self) -> Scenarios:
        """A rule for means over the prior. It is the same on every call."""

    @abstractmethod
    def draw(self, count: int, rng: np.random.Generator) -> Floats:
        """Return random parameter values, a row for each draw."""

    @abstractmethod
    def typical(self, count: int) -> Floats:
        """Return a few plausible parameter values, the same on every machine."""

    @abstractmethod
    def within(self, ranges: Ranges) -> "Prior":
        """Return the prior cut to smaller ranges."""

    @abstractmethod
    def phrases(self) -> list[str]:
        """Say what is assumed of the parameters that vary."""

    @abstractmethod
    def facts(self) -> Any:
        """Return plain data that tell this prior from another on the same box."""


@dataclass(frozen=True)
class Marginal:
    """One parameter's range, with a SciPy distribution or else uniform on the scale of a `Box`.

    That is the box of the ``whole`` range, if this one was cut from it: a cut does not change the kind of prior.
    """

    low: float
    high: float
    distribution: Any = None
    whole: Box | None = None

    @classmethod
    def of(cls, name: str, given: Any) -> "Marginal":
        """Take a pair of numbers, or a SciPy distribution of either generation."""
        distribution = None
        if hasattr(given, "ppf") or hasattr(given, "icdf"):
            distribution = given
            try:
                is_bounded = np.isfinite(given.support()).all()
                given = given.support() if is_bounded else _quantiles(given, np.array([TAIL, 1 - TAIL]))
            except TypeError:
                raise InputError(f"The distribution of {name} lacks its parameters, as in lognorm(0.5).") from None
        low, high = checks.vector(f"The range of {name}, (low, high),", given, 2).tolist()
        if not low < high:
            raise InputError(
                f"The range of {name}, ({low:g}, {high:g}), is empty. Give low < high, or one number to fix the "
                "parameter."
            )
        return cls(low, high, distribution)

    @property
    def axis(self) -> Box:
        return Box({"": (self.low, self.high)})

    @property
    def kind(self) -> str:
        if self.distribution is None:
            return "log-uniform" if (self.whole or self.axis).is_logged[0] else "uniform"
        family = getattr(self.distribution, "dist", self.distribution)
        name = getattr(family, "name", None) or type(family).__name__
        return f"distributed as {name} with median {self.quantiles(np.array([0.5]))[0]:.4g}"

    def cut(self, low: float, high: float) -> "Marginal":
        return replace(self, low=low, high=high, whole=self.whole or self.axis)

    def quantiles(self, shares: Floats) -> Floats:
        if self.distribution is None:
            axis = self.whole or self.axis
            first, last = axis.places(np.array([[self.low], [self.high]], float))
            return axis.parameters(first + shares[:, None] * (last - first))[:, 0].clip(self.low, self.high)
        below, above = self.distribution.cdf(np.array([np.nextafter(self.low, -np.inf), self.high]))
        return _quantiles(self.distribution, below + shares * (above - below)).clip(self.low, self.high)

    def gauss_rule(self, count: int) -> tuple[Floats, Floats]:
        """Return ``count`` nodes and their weights, for polynomials on the scale of the box."""
        shares, masses = np.polynomial.legendre.leggauss(FINE_NODES)
        places = self.axis.places(self.quantiles((shares + 1) / 2)[:, None])[:, 0]
        nodes, weights = gauss_rule(places, masses / 2, count)
        return self.axis.parameters(nodes[:, None])[:, 0], weights


class Independent(Prior):
    """Each parameter follows a `Marginal` of its own."""

    def __init__(self, marginals: Mapping[str, Marginal], derivatives: Derivatives | None = None) -> None:
        self.marginals = dict(marginals)
        self.box = Box({name: (marginal.low, marginal.high) for name, marginal in marginals.items()})
        self._derivatives = derivatives

    def tuned_to(self, derivatives: Derivatives) -> "Independent":
        return Independent(self.marginals, derivatives)

    @cached_property
    def scenarios(self) -> Scenarios:
        dimension = len(self.marginals)
        if not dimension:
            return Scenarios(np.empty((1, 0)), np.ones(1))
        derivatives = self._derivatives
        counts = None
        if derivatives is not None:
            counts = node_counts(lambda shares: derivatives(self._quantiles(shares))[1], dimension)
        if counts is None:
            shares = sobol_shares(dimension)
            return Scenarios(self._quantiles(shares), np.full(len(shares), 1 / len(shares)))
        nodes, weights = zip(*map(Marginal.gauss_rule, self.marginals.values(), counts))
        grid = np.stack(np.meshgrid(*nodes, indexing="ij"), axis=-1)
        return Scenarios(grid.reshape(-1, dimension), reduce(np.multiply.outer, weights).ravel())

    def draw(self, count: int, rng: np.random.Generator) -> Floats:
        return self._quantiles(rng.random((count, len(self.marginals))))

    def typical(self, count: int) -> Floats:
        strides = np.sqrt(np.arange(len(self.marginals)) + GOLDEN_RATIO)  # irrational, so that no two values coincide
        return self._quantiles(np.outer(np.arange(1, count + 1), strides) % 1)

    def within(self, ranges: Ranges) -> "Independent":
        cut = {name: self.marginals[name].cut(*ends) for name, ends in ranges.items()}
        return Independent(self.marginals | cut, self._derivatives)

    def phrases(self) -> list[str]:
        return [f"{name} {one.kind} in [{one.low:.4g}, {one.high:.4g}]" for name, one in self.marginals.items()]

    def facts(self) -> Any:
        return {name: marginal.quantiles(QUARTILES).tolist() for name, marginal in self.marginals.items()}

    def _quantiles(self, shares: Floats) -> Floats:
        parameters = np.empty(shares.shape)
        for axis, marginal in enumerate(self.marginals.values()):
            parameters[:, axis] = marginal.quantiles(shares[:, axis])
        return parameters


class Draws(Prior):
    """Listed parameter values, in the smallest box that holds them."""

    is_listed = True

    def __init__(self, box: Box, scenarios: Scenarios, constants: tuple[str, ...] = ()) -> None:
        self.box = box
        self.constants = constants
        self._scenarios = scenarios

    @classmethod
    def of(cls, draws: Any, weights: Any) -> "Draws":
        """Check a DataFrame with a column for each parameter, and a weight for each row."""
        if not is_frame(draws) or not draws.columns.is_unique:
            raise InputError("draws must be a DataFrame with one column for each parameter, and a row for each draw.")
        parameters = np.array(checks.matrix("draws", draws, "a row for each draw"), dtype=float)
        shares = np.ones(len(parameters)) if weights is None else checks.vector("weights", weights, len(parameters))
        if shares.min() < 0 or not shares.any():
            raise InputError(f"{argument('weights')} must be >= 0, and some must be positive.")
        parameters = parameters[shares > 0]
        low = parameters.min(axis=0)
        high = parameters.max(axis=0)
        margin = CONSTANT_MARGIN * np.where(low, np.abs(low), 1) * (low == high)
        ranges = zip((low - margin).tolist(), (high + margin).tolist())
        box = Box(dict(zip(map(str, draws.columns), ranges)))
        constants = tuple(compress(box.ranges, low == high))
        return cls(box, Scenarios(parameters, shares[shares > 0] / shares.sum()), constants)

    @property
    def scenarios(self) -> Scenarios:
        return self._scenarios

    def draw(self, count: int, rng: np.random.Generator) -> Floats:
        return rng.choice(self.scenarios.parameters, count, p=self.scenarios.weights)

    def typical(self, count: int) -> Floats:
        return self.scenarios.parameters[np.resize(spaced(len(self.scenarios.weights), count), count)]

    def within(self, ranges: Ranges) -> Prior:
        box = Box({**self.box.ranges, **ranges})
        parameters, weights = self.scenarios
        inside = ((box.low <= parameters) & (parameters <= box.high)).all(axis=1)
        if not inside.any():
            return Independent({name: Marginal(*ends) for name, ends in box.ranges.items()})
        return Draws(box, Scenarios(parameters[inside], weights[inside] / weights[inside].sum()))

    def phrases(self) -> list[str]:
        parts = [
            f"{name} at {(low + high) / 2:.6g} (estimated; worst cases keep it within {CONSTANT_MARGIN:.1%})"
            if name in self.constants
            else f"{name} in [{low:.4g}, {high:.4g}]"
            for name, (low, high) in self.box.ranges.items()
        ]
        return [f"{', '.join(parts)} as in {len(self.scenarios.weights):,} listed draws"]

    def facts(self) -> Any:
        parameters, weights = self.scenarios
        places = self.box.places(parameters)
        return {"draws": len(weights), "moments": (places.T * weights @ places).tolist()}


def prior_of(ranges: Any) -> tuple[Independent, dict[str, float]]:
    """Return the prior of the parameters that vary, and the values of those that are known."""
    if not isinstance(ranges, Mapping):
        raise InputError("ranges must map each of the model's parameters to a range, as in {'rate': (0.1, 2)}.")
    known = {name: value for name, value in ranges.items() if isinstance(value, Real)}
    fixed = {name: checks.number(f"Parameter {name}", value, least=-np.inf) for name, value in known.items()}
    return Independent({name: Marginal.of(name, given) for name, given in ranges.items() if name not in known}), fixed


def _quantiles(distribution: Any, shares: Floats) -> Floats:
    inverse = distribution.ppf if hasattr(distribution, "ppf") else distribution.icdf
    return np.asarray(inverse(shares), dtype=float)
