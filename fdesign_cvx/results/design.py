"""Weights on the points, with their value and a bound on the optimum."""

from dataclasses import dataclass, field
from enum import StrEnum
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from .. import checks, plots
from ..arrays import Floats, Indices, Nu0, Seed
from ..description import Description
from ..domain import Coordinates, Domain
from ..errors import InputError
from ..labels import Labels
from ..noise import Noise
from .certificate import Certificate, Limits
from .record import Report, described_rows

if TYPE_CHECKING:
    from matplotlib.axes import Axes


SHOWN_CURVES = 200
BACKDROP_POINTS = 1000  # that stand for a region in a picture


class Status(StrEnum):
    """Why a search ended. Each member equals its text."""

    OPTIMAL = "optimal"
    CONVERGED = "converged"
    TIME_LIMIT = "time_limit"
    INACCURATE = "inaccurate"
    HEURISTIC = "heuristic"

    def __repr__(self) -> str:
        return repr(self.value)


class Step(NamedTuple):
    """One entry of a history. ``t`` and ``verdict`` belong to the bisection."""

    seconds: float
    value: float
    lower_bound: float
    t: float | None = None
    verdict: str | None = None


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Scored(Report):
    """A loss, with the problem that it belongs to.

    Attributes
    ----------
    problem
        What was understood of the class and the noise.
    criterion, objective
        The criterion's name, and the `criteria.Criterion` itself.
    certified
        False where `value` holds only for the members that a search found.
    value_is_bound
        True if time ran out before the weights were scored: `value` and `standard_error` are then proved upper
        bounds, and `evaluate` gives the exact ones.
    standard_error
        Given a noise, the largest standard error of the fitted response at a target, in the response's units. For
        weights it is that of one run: divide it by the root of the number of runs. For whole runs on few sample
        curves it is no less than the error on those curves, each left out in turn.
    """

    value: float
    nu0: Nu0
    problem: Description = field(default_factory=Description)
    noise: Noise | None = None
    criterion: str = "G"
    objective: Any = None
    certified: bool = True
    value_is_bound: bool = False
    standard_error: float | None = None

    @property
    def stated_criterion(self) -> Any:
        """The criterion as a verb takes it: the object if it is at hand, else its name."""
        return self.objective if getattr(self.objective, "name", None) == self.criterion else self.criterion

    @property
    def is_on_region(self) -> bool:
        return "region" in self.problem.facts

    @property
    def _loss_name(self) -> str:
        return getattr(self.stated_criterion, "loss_name", "loss")

    def _value_line(self) -> str:
        nu0 = "a function" if callable(self.nu0) else f"{self.nu0:.6g}"
        return f"{self._loss_name} {'<=' if self.value_is_bound else '='} {self.value:.7g} with nu0 = {nu0}"

    def _caveat_lines(self) -> list[str]:
        """Say what keeps the value from being proved."""
        facts = self.problem.facts
        if self.value_is_bound:
            return [f"Time ran out before the weights were scored, so {self._loss_name} may be much lower"]
        if self.certified or (self.is_on_region and "caveat" not in facts and self.criterion != "G"):
            return []
        searched = f"Not proved: {self._loss_name} is the worst that a search found, and may be higher"
        return [facts.get("caveat", searched)]

    def _error_lines(self, *, of_runs: bool) -> list[str]:
        if self.standard_error is None:
            return []
        line = f"Worst standard error of a prediction: {self.standard_error:.4g}" + " / sqrt(runs)" * (not of_runs)
        return [line + ", if the truth is one of the rows" * (self.problem.facts.get("class") == "finite")]


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Bounded(Scored):
    """A choice of where to measure, with ``lower_bound <= optimum <= value``.

    Attributes
    ----------
    points
        The labels of all the points.
    weights
        One for each point; they sum to 1, and are exactly zero off the support.
    value
        The loss of this very choice, recomputed from the data.
    lower_bound
        No feasible weights have a smaller loss; `certificate` proves it.
    hardest
        The difference, or the target, at which `value` is reached.
    """

    points: Labels
    weights: Floats
    lower_bound: float
    status: Status
    tol: float = 1e-6
    certificate: Certificate | None = None
    limits: Limits | None = None
    hardest: str = ""
    coordinates: Coordinates = field(default_factory=dict)

    @property
    def efficiency(self) -> float:
        """``lower_bound / value``: at least this share of the best possible precision, if `certified`."""
        return self.lower_bound / self.value if self.value > 0 else 1.0

    @property
    def support(self) -> list[Any]:
        """The labels of the points with positive weight."""
        return [self.points[position] for position in np.flatnonzero(self.weights).tolist()]

    def weights_on(self, points: Labels) -> Floats:
        """Return the weights on another list of points, by label; or by position, if either has no labels."""
        if points == self.points or tuple(points) == tuple(self.points):
            return self.weights
        numbered = range(len(points)) in (points, self.points) and len(points) == len(self.points)
        if numbered and set(points) != set(self.points):
            return self.weights
        return checks.per_point("design", dict(zip(self.support, self.weights[self.weights > 0])), points)

    def plot(self, functions: Any = None, *, ax: "Axes | None" = None) -> "Axes":
        """Draw the chosen points, and return the Axes.

        Given the class of ``functions``, draw them beneath its curves or, if it has none to show, beneath V at each
        point. Points with two coordinates are drawn in the plane.
        """
        return plots.canvas.named(self._draw(functions, ax), self.problem.axis)

    def _draw(self, functions: Any, ax: "Axes | None") -> "Axes":
        amounts = self._amounts()
        where: dict[str, Any] = {"coordinates": self.coordinates, "ax": ax}
        if self.is_on_region:
            return self._draw_on_region(functions, ax)
        points = tuple(getattr(functions, "points", ()))
        if points and points == tuple(self.points)[: len(points)] and len(points) < len(self.points):
            functions = None  # the other points are existing runs, where the class has no values
        if functions is not None and points != tuple(self.points):
            raise InputError("plot takes the function class that the design was made for, with the same points.")
        dimension = len(plots.scale.factors(self.coordinates, len(amounts)))
        if dimension < 2 and (table := _curves_of(functions)) is not None and table.shape[1] == len(amounts):
            return plots.curves(table, amounts, self.points, **where)
        if functions is not None and dimension < 3 and functions.predicts_points:
            measured = functions if self.noise is None or self.noise.is_constant else functions.measured(self.noise)
            values = measured.oracle(self.nu0).pointwise(self.weights)
            proved = self.criterion == "G" and self.status == Status.OPTIMAL
            optimum = self.lower_bound if proved else None
            return plots.pointwise(values, self.points, optimum=optimum, amounts=amounts, **where)
        return plots.weights(amounts, self.points, **where)

    def _draw_on_region(self, functions: Any, ax: "Axes | None") -> "Axes":
        """Draw the chosen settings; given the class, within its region, and beneath its curves if it has any."""
        region = getattr(getattr(functions, "domain", None), "region", None)
        if region is None:
            return plots.weights(self._amounts(), self.points, coordinates=self.coordinates, ax=ax)
        grid = region.representatives(BACKDROP_POINTS)
        settings = np.vstack([region.settings(self.coordinates), grid])
        amounts = np.pad(self._amounts(), (0, len(grid)))
        where: dict[str, Any] = {"coordinates": region.columns(settings), "ax": ax}
        if len(region.factors) == 1 and hasattr(functions, "draw"):
            curves = _curves_of(functions.at(Domain.within(region, settings)))
            if curves is not None and curves.shape[1] == len(amounts):
                return plots.curves(curves, amounts, **where)
        return plots.weights(amounts, **where)

    def _size(self) -> str:
        used = np.count_nonzero(self.weights)
        return f"{used} setting{'s' * int(used != 1)}" if self.is_on_region else f"{used} of {len(self.points)} points"

    def _amounts(self) -> np.ndarray:
        """Return what `plot` shows at each point: weights, or whole runs."""
        return self.weights

    def _bound_lines(self) -> list[str]:
        lines = [self._value_line()]
        evidence = "Found by a search" if self.is_on_region else "Proved"
        lines.append(f"{evidence}: no weights do better than {self.lower_bound:.7g}")
        if self.certified or self.is_on_region:
            lines[-1] += f" (efficiency {np.floor(self.efficiency * 1e6 + 1e-3) / 1e4:g}%)"
        lines += self._caveat_lines()
        if self.value == np.inf and not self.value_is_bound:
            lines.append("Singular: these points cannot tell all the members apart")
        return lines + ([f"Hardest: {self.hardest}"] if self.hardest else [])


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Design(Bounded):
    """The share of the effort that each point gets.

    Attributes
    ----------
    status
        ``"optimal"`` only if ``value <= lower_bound * (1 + tol)`` is proved, and ``"converged"`` if that rests
        on a search; else ``"time_limit"``, ``"inaccurate"`` or ``"heuristic"``.
    history
        A `Step` for each round of the method.
    picks
        From `greedy`, the labels of the points in the order in which they were picked.
    """

    method: str
    solver: str = ""
    history: tuple[Step, ...] = ()
    picks: tuple[Any, ...] = ()

    def sample(self, n: int, *, seed: Seed = 0) -> Indices:
        """Draw ``n`` points independently from the design, and return their positions in `points`."""
        support = np.flatnonzero(self.weights)
        size = checks.whole("n", n, least=0, most=10**9)
        return np.random.default_rng(seed).choice(support, size, p=self.weights[support])

    def _headlines(self) -> list[str]:
        kind = "F-design" if self.criterion == "G" else f"{self.criterion}-design"
        size = self._size()
        return [
            *self.problem.lines,
            f"{kind} on {size}: {self.status} ({self.method})",
            *self._bound_lines(),
            *self._error_lines(of_runs=False),
        ]

    def _table(self) -> tuple[Labels, dict[str, Any]]:
        return described_rows(
            self.points, self.coordinates, np.flatnonzero(self.weights), self.is_on_region, weight=self.weights
        )


def _curves_of(functions: Any) -> Floats | None:
    """Return some members of a class as rows, if it has any to show."""
    if hasattr(functions, "draw"):
        functions = functions.draw(SHOWN_CURVES)
    return functions.members()[0] if getattr(functions, "paired", False) else getattr(functions, "samples", None)
