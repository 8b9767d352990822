"""The state that every method shares: the best weights, the best proof, the clock and the history."""

import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ..arrays import Floats, reciprocal
from ..classes.base import FunctionClass
from ..classes.differences import Differences
from ..classes.oracle import Oracle, OutOfTime
from ..clock import Clock
from ..errors import InfeasibleError, argument
from ..problem import Problem
from ..results import Certificate, Design, Limits, Status, Step
from .incumbent import Incumbent
from .limits import best_response, central_weights, is_feasible, score_bound

Progress = Callable[[Step], None]


@dataclass
class BestBounds(Incumbent):
    """A bracket ``lower_bound <= optimum <= value`` that only recomputed bounds can tighten.

    Attributes
    ----------
    value_is_bound
        True if there was no time to score the weights, so that ``value`` only bounds their loss from above.
    """

    problem: Problem
    method: str = "auto"
    tol: float = 1e-6
    clock: Clock = field(default_factory=Clock)
    progress: Progress | None = None

    solver: str = ""
    lower_bound: float = 0.0
    value_is_bound: bool = False
    certificate: Certificate | None = None
    history: list[Step] = field(default_factory=list)

    @property
    def functions(self) -> FunctionClass:
        return self.problem.measured

    @property
    def limits(self) -> Limits | None:
        return self.problem.limits

    @property
    def weights(self) -> Floats | None:
        return self.choice

    @property
    def closed(self) -> bool:
        return self.proves(self.value)

    def proves(self, value: float) -> bool:
        """Say whether a loss is within the tolerance of the bound."""
        return value <= self.lower_bound * (1 + self.tol)

    def offer_weights(self, weights: Floats, value: float, hardest: str = "", *, prefer: bool = False) -> None:
        """Keep feasible weights if they are better; or, if they are ``prefer``red, as long as they are optimal."""
        good = value <= self.value or (prefer and self.proves(value))
        if good and is_feasible(self.limits, weights):
            self.keep(weights, value, hardest)
            self.value_is_bound = False

    def offer_unscored(self, oracle: Oracle, weights: Floats) -> None:
        """Keep feasible weights if the oracle's cheap bound on their loss beats the best so far."""
        if not (self.functions.certified and is_feasible(self.limits, weights)):
            return
        ceiling = oracle.ceiling(weights)
        if self.weights is None or ceiling < self.value:
            self.keep(weights, ceiling, "")
            self.value_is_bound = True

    def offer_bound(self, bound: float, certificate: Certificate) -> None:
        """Keep a proof if it is stronger."""
        if self.lower_bound < bound < np.inf:
            self.lower_bound = float(bound)
            self.certificate = certificate

    def evaluate(self, weights: Floats, found: Differences, *, prefer: bool = False) -> float:
        """Offer weights, given the oracle's hardest differences for them, and return their value."""
        self._revise(found)
        value, hardest = self.functions.worst(found, weights)
        self.offer_weights(weights, value, hardest, prefer=prefer)
        return value

    def _revise(self, found: Differences) -> None:
        if not self.functions.certified and self.weights is not None:
            self.revise(*self.functions.worst(found, self.weights))

    def prove(self, mixture: Differences, multipliers: Floats, prices: Floats) -> tuple[float, Floats]:
        """Offer the bound that a mixture of rows proves. Return it, and what the mixture pays at each point."""
        self._revise(mixture)
        scores = mixture.scores(multipliers)
        bound = reciprocal(score_bound(self.limits, scores, prices))
        self.offer_bound(bound, Certificate(mixture.witnesses, multipliers, prices))
        return bound, scores

    def start(self) -> Floats:
        """Return feasible weights to start from."""
        return central_weights(self.limits, len(self.functions.points))

    def covering(self, weights: Floats, found: Differences) -> Floats:
        """Mix feasible weights with others until every one of the differences has a finite V."""
        while len(found) and (payoffs := found.payoffs(weights)).min() == 0:
            row = int(payoffs.argmin())
            scores = found[[row]].rows()[0]
            remedy = weights if self.limits is None else best_response(self.limits, 1.0 * (scores > 0))[0]
            if not scores @ remedy > 0:
                raise InfeasibleError(
                    f"Every design has an infinite value: no point that may be measured shows the difference "
                    f"{self.functions.name_hardest(found, row)}. Allow such a point, or set {argument('nu0')} > 0."
                )
            weights = 0.9 * weights + 0.1 * remedy
        return weights

    def settle(self, oracle: Oracle, candidates: list[Floats], known: Differences) -> None:
        """Before giving up, try an even mixture of the known differences, and the candidates they do not rule out."""
        if not self.closed:
            self.prove(known, np.full(len(known), 1 / len(known)), np.empty(0))
        for weights in candidates:
            if self.closed:
                return
            least = known.value(weights)
            if least >= self.value:
                continue
            try:
                self.evaluate(weights, oracle.hardest(weights, 1, least) + known)
            except OutOfTime:
                self.offer_unscored(oracle, weights)

    def record(self, t: float | None = None, verdict: str | None = None, value: float | None = None) -> None:
        """Add a step to the history: by default, the bracket as it stands."""
        value = self.value if value is None else value
        self.history.append(Step(self.clock.elapsed, value, min(self.lower_bound, value), t, verdict))
        if self.progress is not None:
            self.progress(self.history[-1])

    def settings(self) -> dict[str, Any]:
        """Return the problem and its proof, as the fields that a design and a plan share."""
        domain = self.problem.functions.domain
        places = {"points": domain.labels, "coordinates": domain.coordinates, "limits": self.limits}
        return self.problem.settings() | places | {"tol": self.tol, "certificate": self.certificate}

    def _earned_status(self) -> Status:
        # A search that was cut short can close the bracket merely by finding nothing harder.
        if self.value_is_bound or (self.clock.expired and not self.functions.certified):
            return Status.TIME_LIMIT
        if self.closed:
            return Status.OPTIMAL if self.functions.certified else Status.CONVERGED
        return Status.TIME_LIMIT if self.clock.expired else Status.INACCURATE

    def design(self, status: Status | None = None) -> Design:
        """Return the best weights so far, with the status that the bracket earns unless one is given."""
        assert self.weights is not None
        is_unknown = self.value_is_bound and self.value == np.inf
        return Design(
            **self.settings(),
            weights=self.weights,
            value=self.value,
            value_is_bound=self.value_is_bound,
            lower_bound=min(self.lower_bound, self.value),
            standard_error=None if is_unknown else self.problem.standard_error(self.weights, self.value, 1),
            status=status or self._earned_status(),
            method=self.method,
            solver=self.solver,
            hardest=self.hardest,
            history=tuple(self.history),
        )


def print_progress(step: Step) -> None:
    """Write a step to standard error."""
    print(f"{step.seconds:7.1f} s  {step.lower_bound:.7g} <= optimum <= {step.value:.7g}", file=sys.stderr)
