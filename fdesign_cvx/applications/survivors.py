"""What phased elimination knows between phases, for each kind of class."""

from abc import ABC, abstractmethod
from dataclasses import replace
from typing import Any

import numpy as np

from ..arrays import Floats, Indices
from ..backends.threads import serial_blas
from ..classes.finite import FiniteClass
from ..classes.linear.linear_class import LinearClass
from ..classes.parametric import ParametricClass
from ..inference import finite, parametric
from ..inference.linear import least_squares
from ..inference.observations import Observations
from ..inference.widths import union_radius
from ..noise import Normal
from .exploration import DESIGN_DRAWS, Choice, Exploration, explore, require_choosable

LEAST_NOISE = 1e-7  # of the largest mean: a table in single precision is no nearer to the truth


class Survivors(ABC):
    """The positions of the arms that may still be the best, ``alive``, and the pulls and rewards so far."""

    def __init__(self, size: int, noise: float, delta: float, first_accuracy: float = 0.5) -> None:
        self.first_accuracy = first_accuracy  # in units of the noise
        self.noise = noise
        self.delta = delta
        self.alive = np.arange(size)
        self.pulls = np.zeros(size, np.int64)
        self.totals = np.zeros(size)

    @abstractmethod
    def design(self, exploration: Exploration, horizon: int) -> Choice:
        """Return weights on all the arms, and their V for predicting the survivors."""

    @abstractmethod
    def eliminate(self, phase: int, counts: Indices, sums: Floats) -> None:
        """Drop the arms that a complete phase rules out. Its pulls are already among the totals."""

    @abstractmethod
    def estimates(self) -> Floats:
        """Return each arm's mean, by least squares on all the pulls."""

    def are_tied(self) -> bool:
        """Return whether no more pulls could change the choice."""
        return len(self.alive) == 1

    def best(self, estimates: Floats) -> int:
        """Return the position of the arm to recommend."""
        return int(self.alive[np.nan_to_num(estimates[self.alive], nan=-np.inf).argmax()])

    def accuracy(self, phase: int) -> float:
        """Return the error, in units of the noise, that a phase aims for."""
        return self.first_accuracy / 2 ** (phase - 1)

    def radius(self, phase: int) -> float:
        """Return how many standard errors a phase allows for."""
        return union_radius(4 * phase**2 * len(self.pulls), self.delta)

    def _pooled(self, counts: Indices, sums: Floats, noise: float) -> Observations:
        used = counts.nonzero()[0]
        return Observations(used, counts[used], sums[used] / counts[used], noise=Normal(noise), delta=self.delta)

    def _on_all_arms(self, choice: Choice) -> Choice:
        return Choice(np.bincount(self.alive, choice.weights, len(self.pulls)).astype(float), choice.value)

    def _cheaper_design(self, members: FiniteClass, exploration: Exploration, horizon: int) -> Choice:
        """Design on the survivors alone, and on all the arms; take the one whose phase can cost less regret.

        An arm that cannot be the best may still tell the most. But it costs its whole gap in every phase, while the
        survivors' gaps shrink.
        """
        table = members.members()[0]
        wanted = table[:, self.alive]
        nu0 = self.noise**2 / horizon
        own = FiniteClass(wanted, names=members.names, points=members.domain.take(self.alive))
        choices = [self._on_all_arms(explore(own, exploration, nu0))]
        if len(self.alive) < len(members.points):
            every = FiniteClass(
                table, targets=wanted, names=members.names, points=members.domain, target_points=own.domain
            )
            choices.append(explore(every, exploration, nu0))
        gaps = table.max(axis=1, keepdims=True) - table
        finite_choices = [choice for choice in choices if choice.value < np.inf] or choices[:1]
        return min(finite_choices, key=lambda choice: choice.value * float((gaps @ choice.weights).max()))


class LinearSurvivors(Survivors):
    """The lecture notes' rule: estimate from one phase, in the survivors' own span, and drop those that trail."""

    def __init__(self, arms: LinearClass, noise: float, delta: float) -> None:
        super().__init__(len(arms.points), noise, delta)
        self.arms = self.left = arms.take(self.alive)
        self.baseline = np.zeros(len(arms.points)) if arms.mean is None else arms.mean

    def are_tied(self) -> bool:
        features = self.left.features
        return bool((features == features[0]).all())

    def design(self, exploration: Exploration, horizon: int) -> Choice:
        return self._on_all_arms(explore(self.left, exploration))

    def eliminate(self, phase: int, counts: Indices, sums: Floats) -> None:
        estimates = self._fit(self.left, self.alive, counts, sums)
        self.alive = self.alive[estimates >= estimates.max() - 2 * self.noise * self.accuracy(phase)]
        self.left = self.arms.take(self.alive)

    def estimates(self) -> Floats:
        return self._fit(self.arms, np.arange(len(self.pulls)), self.pulls, self.totals)

    def _fit(self, arms: LinearClass, rows: Indices, counts: Indices, sums: Floats) -> Floats:
        data = self._pooled(counts[rows], (sums - counts * self.baseline)[rows], 1.0)
        return self.baseline[rows] + least_squares(arms.whitened(0.0), data).estimate


class TableSurvivors(Survivors):
    """Keep the rows that fit all the pulls nearly as well as the best, and the arms that are best in one of them."""

    def __init__(self, arms: FiniteClass, noise: float, delta: float) -> None:
        self.arms = arms
        self.table = arms.members()[0]
        noise, first_accuracy = _scales(arms, noise)
        super().__init__(len(arms.points), noise, delta / 2, first_accuracy)  # the other half of delta bounds the gaps
        self.is_best = self.table == self.table.max(axis=1, keepdims=True)
        self._keep(np.arange(len(self.table)))

    def _keep(self, rows: Indices) -> None:
        self.rows = rows
        self.alive = self.is_best[rows].any(axis=0).nonzero()[0]

    def are_tied(self) -> bool:
        return bool(self.is_best[self.rows].all(axis=0).any())

    def best(self, estimates: Floats) -> int:
        unbeaten = self.is_best[self.rows].all(axis=0)
        return int(unbeaten.argmax()) if unbeaten.any() else super().best(estimates)

    def radius(self, phase: int) -> float:
        return union_radius(len(self.table), self.delta)

    def design(self, exploration: Exploration, horizon: int) -> Choice:
        return self._cheaper_design(FiniteClass.of(self.arms, self.rows), exploration, horizon)

    def eliminate(self, phase: int, counts: Indices, sums: Floats) -> None:
        latest = self._pooled(counts, sums, self.noise)
        latest.explained_by(finite.misfits(self.table, latest).min(), advice=finite.ADVICE)
        misfits = self._misfits()
        self._keep(self.rows[misfits <= misfits.min() + self.radius(phase) ** 2])

    def estimates(self) -> Floats:
        return self.table[self.rows[self._misfits().argmin()]].astype(float)

    def _misfits(self) -> Floats:
        return finite.misfits(self.table[self.rows], self._pooled(self.pulls, self.totals, self.noise))


class ParametricSurvivors(Survivors):
    """Drop the arms whose band lies below another's, and design on members drawn from the ranges that are left."""

    def __init__(self, arms: ParametricClass, noise: float, delta: float) -> None:
        self.arms = self.narrowed = arms
        noise, first_accuracy = _scales(arms.draw(DESIGN_DRAWS), noise)
        super().__init__(len(arms.points), noise, delta, first_accuracy)

    def design(self, exploration: Exploration, horizon: int) -> Choice:
        return self._cheaper_design(self.narrowed.draw(DESIGN_DRAWS), exploration, horizon)

    def eliminate(self, phase: int, counts: Indices, sums: Floats) -> None:
        data = replace(self._pooled(self.pulls, self.totals, self.noise), delta=self.delta / (phase * (phase + 1)))
        with serial_blas():
            band = parametric.band(self.arms, data)
            self.alive = self.alive[band.upper[self.alive] >= band.lower[self.alive].max()]
            if not self.are_tied():
                self.narrowed = parametric.narrow(self.arms, data)

    def estimates(self) -> Floats:
        with serial_blas():
            return parametric.band(self.arms, self._pooled(self.pulls, self.totals, self.noise)).estimate


def _scales(members: FiniteClass, noise: float) -> tuple[float, float]:
    """Return a noise that is positive, and the members' largest difference in its units."""
    noise = max(noise, LEAST_NOISE * (float(np.abs(members.members()[0]).max()) or 1.0))
    return noise, members.largest_difference() / noise or 1.0


def survivors_of(arms: Any, noise: float, delta: float) -> Survivors:
    """Check the class, and start with every arm that can be the best."""
    require_choosable("arms", arms)
    if isinstance(arms, LinearClass):
        return LinearSurvivors(arms, noise, delta)
    if isinstance(arms, ParametricClass):
        return ParametricSurvivors(arms, noise, delta)
    return TableSurvivors(FiniteClass.of(arms), noise, delta)
