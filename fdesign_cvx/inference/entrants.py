"""The plan, and the simple ways to spend the same runs."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from .. import checks
from ..arrays import Floats, Indices, Nu0, spaced, spread_sample
from ..classes.base import FunctionClass
from ..classes.finite import FiniteClass
from ..classes.linear.gaussian import GaussianClass
from ..classes.linear.linear_class import LinearClass
from ..classes.runs import AMOUNTS, Runs
from ..criteria import Criterion
from ..errors import InputError
from ..noise import Noise
from ..planning import plan, round_design
from ..problem import Problem
from ..results.design import Bounded
from ..results.plan import Plan
from ..solvers.evaluate import evaluate, scorer
from .grid import with_listed_points
from .observations import responses_of

PLAN, RANDOM = "plan", "random"
MOST_PIVOTED = 2000  # rows that stand for a table in its QR factorisation
LEAST_PIVOT = 1e-12  # a pivot below this share of the first is a rounding error


class Entry(NamedTuple):
    """A design: a weight or a count for each point of ``functions``, which is the class on points that hold it."""

    functions: FunctionClass
    amounts: Floats | Indices

    @classmethod
    def of(cls, functions: FunctionClass, design: Any) -> "Entry":
        """Take any form of a design."""
        if isinstance(design, Entry):
            return design
        runs = Runs.of(functions, design)
        if runs.blocks is not None and runs.blocks.any():
            raise InputError("It is in blocks, which the other designs are not; score it with evaluate.")
        if not runs.amounts.any():
            raise InputError("It has no runs; give at least one.")
        return cls(runs.functions, runs.totals)


#: For each name, what makes that design.
Makers = dict[Any, Callable[[], Entry | Bounded]]


def loss_of_entries(problem: Problem) -> Callable[[Entry], float]:
    """Return what scores designs for a problem, whether or not they keep to its listed points."""
    on_list = scorer(problem) if problem.functions.domain.region is None else None

    def loss(entry: Entry) -> float:
        if on_list is not None and entry.functions is problem.functions:
            return on_list(entry.amounts.astype(float))
        import pandas as pd

        support = np.flatnonzero(entry.amounts)
        settings = entry.functions.domain.take(support).coordinates
        amount = next(name for name in AMOUNTS if name not in settings)
        runs = pd.DataFrame({**settings, amount: entry.amounts[support]})
        terms: dict[str, Any] = {"nu0": problem.nu0, "noise": problem.noise, "criterion": problem.criterion}
        return evaluate(problem.functions, runs, **terms).value

    return loss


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
        """Return what makes the `Plan`, and each rival. Pivoted QR needs features or ``known`` members."""
        listed = with_listed_points(functions)
        size = len(listed.points)
        distinct = min(size, self.runs, self.max_points or size)
        makers: Makers = {
            PLAN: partial(self._planned, functions),
            "equally spaced": lambda: self._dealt(listed, equally_spaced(size, distinct)),
            RANDOM: lambda: self._dealt(listed, self.rng.choice(size, distinct, replace=False)),
        }
        table = listed if isinstance(listed, LinearClass | FiniteClass) else known
        if table is not None and responses_of(functions) == 1:
            makers["pivoted QR"] = lambda: self._dealt(listed, self._pivots(table)[:distinct])
        own = own_designs(functions, designs, makers)
        return makers | {name: partial(self._rounded, make) for name, make in own.items()}

    def _planned(self, functions: FunctionClass) -> Plan:
        if functions not in self.plans:
            self.plans[functions] = plan(
                functions,
                self.runs,
                noise=self.noise,
                nu0=self.nu0,
                criterion=self.criterion,
                max_per_point=self.max_per_point,
                max_points=self.max_points,
                time_limit=self.time_limit,
                seed=self.rng,
            )
        return self.plans[functions]

    def _rounded(self, make: Callable[[], Entry]) -> Entry:
        functions, amounts = make()
        return Entry(functions, round_design(amounts / amounts.sum(), self.runs))

    def _dealt(self, functions: FunctionClass, chosen: Indices) -> Entry:
        """Give the runs to the chosen points in turn."""
        each, rest = divmod(self.runs, len(chosen))
        counts = np.zeros(len(functions.points), np.int64)
        counts[chosen] = each + (np.arange(len(chosen)) < rest)
        return Entry(functions, counts)

    def _pivots(self, table: LinearClass | FiniteClass) -> Indices:
        """Return the points in the order of a pivoted QR factorisation, as far as they show more than noise."""
        from scipy.linalg import qr

        if isinstance(table, LinearClass):
            means = np.zeros(len(table.points)) if table.mean is None else table.mean
            curves = table.features.T
        else:
            means = table.values[spread_sample(len(table.values), MOST_PIVOTED)].astype(float)
            curves = (means - table.paired * means.mean(axis=0)) / np.sqrt(len(means))
        floor = 0.0
        if self.noise is not None and not self.noise.is_constant:
            variances = np.square(self.noise.deviation(np.atleast_2d(means)) / self.noise.scale).mean(axis=0)
            curves = curves / np.sqrt(np.where(variances > 0, variances, np.inf))
        if self.noise is not None and isinstance(table, GaussianClass | FiniteClass):  # mere features have no scale
            floor = self.noise.scale / np.sqrt(self.runs)
        triangle, order = qr(curves, pivoting=True, mode="r", check_finite=False)
        sizes = np.abs(np.diag(triangle))
        fewest = -(-self.runs // (self.max_per_point or self.runs))
        return order[: max(fewest, np.count_nonzero(sizes > max(floor, LEAST_PIVOT * sizes[0])))]


def equally_spaced(size: int, count: int) -> Indices:
    """Return positions from the first to the last; a lone one is in the middle."""
    return spaced(size, count) if count > 1 else np.array([size // 2])


def own_designs(functions: FunctionClass, designs: Any, taken: Any) -> dict[Any, Callable[[], Entry]]:
    """Check the user's designs, and return what makes each."""
    designs = {} if designs is None else designs
    if not isinstance(designs, Mapping):
        raise InputError("designs must map a name to each design, as in {'mine': weights}.")

    def entry(name: Any) -> Entry:
        design = designs[name](functions) if callable(designs[name]) else designs[name]
        try:
            return Entry.of(functions, design)
        except InputError as error:
            raise InputError(f"Design {name!r} cannot be used. {error.template}") from None

    for name, design in designs.items():
        if name in taken:
            raise InputError(f"{name!r} is the name of a built-in design; give yours another.")
        if not callable(design):
            entry(name)  # fail before any time is spent
    return {name: partial(entry, name) for name in designs}
