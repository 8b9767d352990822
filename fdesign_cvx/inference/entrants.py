"""The plan, and the simple ways to spend the same runs."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np

from .. import checks
from ..arrays import Floats, Indices, Nu0, spaced, spread_sample
from ..classes.base import FunctionClass
from ..classes.finite import FiniteClass
from ..classes.linear.linear_class import LinearClass
from ..criteria import Criterion
from ..errors import InputError
from ..noise import Noise
from ..planning import plan, round_design
from ..problem import Problem
from ..results.plan import Plan
from ..solvers.evaluate import weights_of

PLAN, RANDOM = "plan", "random"
MOST_PIVOTED = 2000  # rows that stand for a table in its QR factorisation
#: For each name, what makes that design.
Makers = dict[Any, Callable[[], Any]]


@dataclass(frozen=True)
class ComparisonSettings:
    """The terms that every design is held to."""

    runs: int
    noise: Noise | None
    nu0: Nu0
    criterion: Criterion
    max_per_point: int | None
    max_points: int | None
    time_limit: float | None
    rng: np.random.Generator
    plans: dict[FunctionClass, Plan] = field(default_factory=dict)

    @classmethod
    def checked(
        cls, functions: Any, runs: Any, noise: Any, nu0: Any, criterion: Any, seed: Any, **limits: Any
    ) -> "ComparisonSettings":
        runs = checks.whole("runs", runs)
        problem = Problem.checked(functions, noise=noise, criterion=criterion, nu0=nu0, runs=runs)
        for name in "max_per_point", "max_points":
            limits[name] = None if limits[name] is None else checks.whole(name, limits[name])
        return cls(runs, problem.noise, problem.nu0, problem.criterion, **limits, rng=np.random.default_rng(seed))

    def problem(self, functions: FunctionClass) -> Problem:
        """Return the problem of one class on these terms."""
        return Problem.checked(functions, noise=self.noise, criterion=self.criterion, nu0=self.nu0)

    def entrants(self, functions: FunctionClass, designs: Any, known: FiniteClass | None) -> Makers:
        """Return what makes the `Plan`, and each rival's counts. Pivoted QR needs features or ``known`` members."""
        size = len(functions.points)
        distinct = min(size, self.runs, self.max_points or size)
        makers: Makers = {
            PLAN: partial(self._planned, functions),
            "equally spaced": lambda: self._dealt(equally_spaced(size, distinct), size),
            RANDOM: lambda: self._dealt(self.rng.choice(size, distinct, replace=False), size),
        }
        if (table := functions if isinstance(functions, LinearClass | FiniteClass) else known) is not None:
            makers["pivoted QR"] = lambda: self._dealt(self._pivots(table)[:distinct], size)
        own = own_designs(functions, designs, makers)
        return makers | {name: partial(self._rounded, make) for name, make in own.items()}

    def _planned(self, functions: FunctionClass) -> Plan:
        limits = {"max_per_point": self.max_per_point, "max_points": self.max_points}
        options: dict[str, Any] = limits | {"nu0": self.nu0, "criterion": self.criterion, "time_limit": self.time_limit}
        if functions not in self.plans:
            self.plans[functions] = plan(functions, self.runs, noise=self.noise, seed=self.rng, **options)
        return self.plans[functions]

    def _rounded(self, make: Callable[[], Floats]) -> Indices:
        return round_design(make(), self.runs)

    def _dealt(self, chosen: Indices, size: int) -> Indices:
        """Give the runs to the chosen points in turn."""
        counts, (each, rest) = np.zeros(size, np.int64), divmod(self.runs, len(chosen))
        counts[chosen] = each + (np.arange(len(chosen)) < rest)
        return counts

    def _pivots(self, table: LinearClass | FiniteClass) -> Indices:
        """Return the points in the order of a pivoted QR factorisation, as far as they show more than noise."""
        from scipy.linalg import qr

        floor = (self.noise.scale if self.noise else 0.0) / np.sqrt(self.runs)
        if isinstance(table, LinearClass):
            curves, floor = table.features.T, 0.0 if table.samples is None else floor
        else:
            curves = table.values[spread_sample(len(table.values), MOST_PIVOTED)]
            curves = (curves - table.paired * curves.mean(axis=0, dtype=float)) / np.sqrt(len(curves))
        triangle, order = qr(curves, pivoting=True, mode="r", check_finite=False)
        sizes, fewest = np.abs(np.diag(triangle)), -(-self.runs // (self.max_per_point or self.runs))
        return order[: max(fewest, np.count_nonzero(sizes > max(floor, 1e-12 * sizes[0])))]


def equally_spaced(size: int, count: int) -> Indices:
    """Return positions from the first to the last; a lone one is in the middle."""
    return spaced(size, count) if count > 1 else np.array([size // 2])


def own_designs(functions: FunctionClass, designs: Any, taken: Any) -> Makers:
    """Check the user's designs, and return what makes the weights of each."""
    designs = {} if designs is None else designs
    if not isinstance(designs, Mapping):
        raise InputError("designs must map a name to each design, as in {'mine': weights}.")

    def weights(name: Any) -> Floats:
        design = designs[name](functions) if callable(designs[name]) else designs[name]
        try:
            return weights_of(design, functions.points)
        except InputError as error:
            raise InputError(f"Design {name!r} cannot be used. {error}") from None

    for name, design in designs.items():
        if name in taken:
            raise InputError(f"{name!r} is the name of a built-in design; give yours another.")
        if not callable(design):
            weights(name)  # fail before any time is spent
    return {name: partial(weights, name) for name in designs}
